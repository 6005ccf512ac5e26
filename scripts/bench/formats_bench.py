"""Folders of other formats than baseline JPEG, and the PNG decoder alone."""

import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import folders
import numpy as np
import resize_bench
import resize_peers
import tables
from folders import FORMAT_FOLDERS, Folder
from harness import ONE_CORE, Harness, file_by_file
from PIL import Image
from tables import Row, Table, figure


def rates(harness: Harness) -> list[Table]:
    devices = [f"warpline `--device {device}`" for device in harness.devices]
    rows = [["Images a second", *devices, "OpenCV, area", "Pillow, Lanczos"]]
    return [rows + [folder_row(harness, folder) for folder in FORMAT_FOLDERS]]


def folder_row(harness: Harness, folder: Folder) -> Row:
    counts = [harness.count(device, folder.gpu_files, folder.files_per_core) for device in harness.devices]
    # A PNG of a photo takes about two bytes a pixel, and a JPEG under half a byte.
    harness.touch_memory(
        max(counts) * (np.prod(folder.target) * (2 if folder.output == "png" else 0.5) + 8192)
    )
    ours = [
        resize_bench.resize(harness, folder, resize_bench.whole(folder, count), "--device", device)
        for device, count in zip(harness.devices, counts, strict=True)
    ]
    count = resize_bench.whole(folder, harness.per_core(folder.peer_files_per_core))
    peers = [
        harness.peer_rate(
            file_by_file(partial(peer, folder.target), folder.output), folders.make(harness, folder, count)
        )
        for peer in (resize_peers.opencv, resize_peers.pillow)
    ]
    return [
        resize_bench.title(folder),
        *(figure(record["process_rate"]) for record in ours),
        *map(figure, peers),
    ]


def png_reading(harness: Harness) -> list[Table]:
    """The decoder alone, on one thread, with files that Pillow or OpenCV wrote."""
    photos = [Image.open(path).convert("RGB") for path in folders.photos(harness, "*_3mp.jpg")]
    hd = [photo.resize((1920, 1080)) for photo in photos]
    kinds: dict[str, tuple[list[Image.Image], Callable[[Image.Image, Path], object]]] = {
        "Photos, hd": (hd, Image.Image.save),
        "Photos, small": ([photo.resize((500, 375)) for photo in photos], Image.Image.save),
        "Photos of 12 MP": ([Image.open(folders.photos(harness, "*_12mp.jpg")[0])], Image.Image.save),
        "Gray photos, hd": ([photo.convert("L") for photo in hd], Image.Image.save),
        "Photos with a palette, hd": ([photo.quantize() for photo in hd], Image.Image.save),
        "Photos, hd, from OpenCV": (hd, lambda photo, path: cv2.imwrite(str(path), np.asarray(photo))),
        "Photos in 16 bits, hd, from OpenCV": (photos[:4], save_in_16_bits),
        "Pages of text": ([folders.page_of_text(seed) for seed in range(3)], Image.Image.save),
    }
    columns: dict[str, dict[str, str]] = {
        name: {} for name in ("warpline", "OpenCV", "Pillow", "OpenCV / warpline")
    }
    for kind, (pictures, save) in kinds.items():
        distinct = harness.emptied(harness.scratch / "png")
        paths = [distinct / f"{index}.png" for index in range(len(pictures))]
        for picture, path in zip(pictures, paths, strict=True):
            save(picture, path)
        ours, opencv, pillow = seconds_to_decode(harness, kind, paths)
        for column, value in zip(
            columns.values(), (ours * 1e3, opencv * 1e3, pillow * 1e3, opencv / ours), strict=True
        ):
            column[kind] = figure(value)
    return [tables.of_columns("Milliseconds to decode a PNG", columns)]


def save_in_16_bits(photo: Image.Image, path: Path) -> None:
    cv2.imwrite(str(path), cv2.resize(np.asarray(photo, np.uint16) * np.uint16(257), (1920, 1080)))


def seconds_to_decode(harness: Harness, name: str, paths: list[Path]) -> tuple[float, float, float]:
    """The mean for a file in warpline, OpenCV and Pillow, each in the best of three runs."""
    count = 4 * len(paths)
    inputs = folders.link(harness, name, paths, count)
    ours = harness.stage_seconds("decode", "resize", inputs, "--size", "64x64", *ONE_CORE) / count

    def best(decode: Callable[[Path], object]) -> float:
        return sum(min(timeit.repeat(partial(decode, path), repeat=3, number=1)) for path in paths) / len(
            paths
        )

    return (
        ours,
        best(lambda path: cv2.imread(str(path), cv2.IMREAD_UNCHANGED)),
        best(lambda path: Image.open(path).load()),
    )
