"""Real folders: writing PNG, training arrays, archives, and a site's pictures."""

import io
import os
import subprocess
import time
from functools import partial
from pathlib import Path

import folders
import numpy as np
import workers
from folders import CAMERA, MEAN, SMALL, STD
from harness import ONE_CORE, Harness, file_by_file, rates_header
from PIL import Image, ImageCms
from tables import Table, figure

WIDTHS = (1600, 800, 400)


def png(harness: Harness) -> list[Table]:
    """The encoder alone, on one thread."""
    photos = [Image.open(path).convert("RGB") for path in folders.photos(harness, "*_3mp.jpg")]
    rows = [
        ["PNG against Pillow's default", "Speed", "Size", "Speed with `--optimize`", "Size with `--optimize`"]
    ]
    for name, pictures in {
        "Photos of 3 MP": photos[::4],
        "Photos reduced to a third": [photo.reduce(3) for photo in photos],
        "Pages of text": [folders.page_of_text(seed) for seed in range(3)],
        "Screenshots": [folders.drawn(photo.resize((1280, 800)), "screenshot", 0) for photo in photos[::3]],
    }.items():
        inputs = harness.emptied(harness.scratch / "png")
        seconds, size = 0.0, 0
        for index, picture in enumerate(pictures):
            np.save(inputs / str(index), np.asarray(picture))
            file, start = io.BytesIO(), time.perf_counter()
            picture.save(file, "PNG")
            seconds, size = seconds + time.perf_counter() - start, size + file.tell()
        rows.append([f"{name}, {len(pictures)} files"])
        for flags in ([], ["--optimize"]):
            record = harness.warpline("resize", inputs, "--scale", 1, "--format", "png", *ONE_CORE, *flags)
            ours = sum(path.stat().st_size for path in harness.out.iterdir())
            rows[-1] += [
                f"{seconds / record['stages']['encode']['busy_seconds']:.1f}x",
                f"{ours / size:.2f}x",
            ]
    return [rows]


def pillow_rows(sources: list[Path], out: Path) -> None:
    """Writes each picture at its place in the one file, which its name gives."""
    with open(os.open(out / "all.npy", os.O_WRONLY | os.O_CREAT), "wb") as file:
        for source in sources:
            pixels = np.asarray(Image.open(source).resize((224, 224), Image.Resampling.LANCZOS), np.float32)
            planes = np.ascontiguousarray(pixels.transpose(2, 0, 1)) / np.float32(255)
            row = (planes - np.array(MEAN, "f")[:, None, None]) / np.array(STD, "f")[:, None, None]
            os.pwrite(file.fileno(), row.data, int(source.stem) * row.nbytes)


def write_rows(path: Path, row_bytes: int, rows: range) -> None:
    row = b"\1" * row_bytes
    with open(os.open(path, os.O_WRONLY | os.O_CREAT), "wb") as file:
        for number in rows:
            os.pwrite(file.fileno(), row, number * row_bytes)


def writing_rate(harness: Harness, row_bytes: int, count: int) -> float:
    """Rows a second, with a process on each core writing into the one file."""
    path, cores = harness.emptied(harness.out) / "all.npy", harness.cores
    start = time.perf_counter()
    workers.call_each(
        write_rows, [(path, row_bytes, range(core, count, cores)) for core in range(cores)], cores
    )
    return count / (time.perf_counter() - start)


def stack(harness: Harness) -> list[Table]:
    inputs = partial(folders.make, harness, SMALL)
    counts = {device: harness.count(device, gpu=48_000, per_core=400) for device in harness.devices}
    job = ["--stack", "--size", "224x224", "--fit", "fill"]
    normalise = ["--mean", ",".join(map(str, MEAN)), "--std", ",".join(map(str, STD)), "--layout", "chw"]
    variants = {"u8": [], "Normalised f16": [*normalise, "--dtype", "f16"], "Normalised f32": normalise}
    rows = [["small files a second, into one array of 224x224", *variants, "Files"]]
    harness.touch_memory(max(counts.values()) * 224 * 224 * 3 * 4)
    for device, count in counts.items():
        runs = [
            harness.warpline("resize", inputs(count), *job, *flags, "--device", device, name="all.npy")
            for flags in variants.values()
        ]
        rows.append(
            [f"warpline `--device {device}`", *(figure(r["process_rate"]) for r in runs), f"{count:,}"]
        )
    for name, *cells in harness.peer_rows(inputs, {"Pillow and NumPy": pillow_rows}, per_core=150):
        rows.append([name, "", "", *cells])
    count = harness.scaled(8000)
    alone = (figure(writing_rate(harness, 224 * 224 * 3 * size, count)) for size in (1, 2, 4))
    return [[*rows, ["Writing the file alone, on all cores", *alone, f"{count:,}"]]]


def archives(harness: Harness) -> list[Table]:
    rows = [["small files a second, to 224x168", "Folder to folder", "Tar to tar", "Files"]]
    for device in harness.devices:
        count = harness.count(device, gpu=120_000, per_core=SMALL.files_per_core)
        folder, archive = folders.make(harness, SMALL, count), harness.scratch / "small.tar"
        subprocess.run(["tar", "--hard-dereference", "-cf", archive, "-C", folder, "."], check=True)
        harness.touch_memory(count * 20_000)
        flags = ["--size", folders.label(SMALL.target), "--device", device]
        runs = [
            [harness.warpline("resize", inputs, *flags)["process_rate"] for inputs in (folder, archive)]
            for _ in range(5)
        ]
        rates = np.median(runs, 0)
        rows.append([f"warpline `--device {device}`", *map(figure, rates), f"{count:,}"])
        archive.unlink()
    return [rows]


def pillow_sizes(source: Path, target: Path) -> None:
    photo: Image.Image = Image.open(source)
    ImageCms.profileToProfile(
        photo, io.BytesIO(photo.info["icc_profile"]), ImageCms.createProfile("sRGB"), inPlace=True
    )
    for width in WIDTHS:
        small = photo.resize((width, round(width * photo.height / photo.width)), Image.Resampling.LANCZOS)
        small.save(target.with_stem(f"{target.stem}-{width}"), quality=90)


def site(harness: Harness) -> list[Table]:
    """A phone's photos, in Display P3, to three sizes in sRGB."""
    profile = Image.open(harness.photos.parent / "formats/jpeg/apple_gainmap_old.jpg").info["icc_profile"]
    sources, folder = folders.photos(harness), harness.emptied(harness.scratch / "phone")
    phone = [folder / photo.name for photo in sources]
    tasks = [(photo, CAMERA.pictures[0], seed, phone[seed], profile) for seed, photo in enumerate(sources)]
    workers.call_each(folders.write_crop, tasks, harness.cores)
    inputs = partial(folders.link, harness, "phone", phone)
    sizes = [word for width in WIDTHS for word in ("--size", f"{width}x")]
    rows = [
        rates_header("12 MP photos in Display P3 to three sizes in sRGB"),
        *harness.warpline_rows(inputs, "resize", *sizes, "--color", "srgb", gpu=3200, per_core=6),
        *harness.peer_rows(inputs, {"Pillow with `ImageCms`": file_by_file(pillow_sizes)}, per_core=1),
    ]
    return [rows]
