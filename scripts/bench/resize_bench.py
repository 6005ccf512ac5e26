"""`resize` beside Pillow, OpenCV, libvips, ImageMagick, nvJPEG, torch and NPP."""

import math
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import folders
import numpy as np
import resize_peers
import tables
from folders import CAMERA, FOLDERS, HD, Folder, label
from harness import ONE_CORE, Harness, Record, json_of, optional
from PIL import Image
from tables import Row, Table, figure

# The arguments of warpline_kernel_bench: a count, an array, and the size to make.
OTHER_KERNEL_CASES = {
    "Four channels": (128, "u8:1080,1920,4", "640x360"),
    "Rows that are not 8-byte aligned": (128, "u8:1080,1919,3", "640x360"),
    "A reduction of 18x": (24, "u8:3024,4032,3", "224x168"),
}


def resize(harness: Harness, folder: Folder, count: int, *flags: str) -> Record:
    inputs = folders.make(harness, folder, count)
    return harness.warpline(
        "resize", inputs, "--size", label(folder.target), "--format", folder.output, *flags
    )


def title(folder: Folder) -> str:
    source = f"{label(folder.source)} to" if folder.is_alike else "to inside"
    return f"{folder.name}: {source} {label(folder.target)}"


def rates(harness: Harness) -> list[Table]:
    columns = {title(FOLDERS[name]): folder_rates(harness, FOLDERS[name]) for name in harness.folders}
    return [tables.of_columns("Images a second", columns)]


def whole(folder: Folder, count: int) -> int:
    """Rounded up so that everyone gets the same mixture."""
    return count if folder.is_alike else math.ceil(count / len(folder.pictures)) * len(folder.pictures)


def folder_rates(harness: Harness, folder: Folder) -> dict[str, str]:
    gpu_files = whole(folder, harness.scaled(folder.gpu_files))
    cpu_files = whole(folder, harness.per_core(folder.files_per_core))
    peer_files = whole(folder, harness.per_core(folder.peer_files_per_core))
    measured = {}

    def measure(count: int, flags: str, note: str = "") -> None:
        measured[f"warpline `{flags}`{note}"] = resize(harness, folder, count, *flags.split())["process_rate"]

    if harness.has_gpu:
        # The driver is slow on its first start.
        resize(harness, folder, 1, "--device", "cuda")
        # A result takes under half a byte a pixel, and a file at least a page or two more.
        harness.touch_memory(gpu_files * (math.prod(folder.target) / 2 + 8192))
        measure(gpu_files, "--device cuda")
    measure(cpu_files, "--device cpu")
    measure(cpu_files, "--device cpu --draft", ", shrinking on load")
    if harness.has_gpu and folder.is_alike:
        with optional("nvJPEG, with torchvision,"):
            script = Path(__file__).with_name("jpeg_peers.py")
            crops = folders.crops(harness, folder)[0].parent
            measured |= json_of(sys.executable, script, folder.name, crops, harness.emptied(harness.out))
    for name, peer in resize_peers.peers(folder.target).items():
        with optional(name):
            measured[name] = harness.peer_rate(peer, folders.make(harness, folder, peer_files))
    counts = {
        **({"Files for warpline with a GPU": gpu_files} if harness.has_gpu else {}),
        "Files for warpline on the CPU": cpu_files,
        "Files for a CPU peer": peer_files,
        "Files that differ, at most": len(folder.pictures),
    }
    return {name: figure(rate) for name, rate in measured.items()} | {n: f"{c:,}" for n, c in counts.items()}


def cpu(harness: Harness) -> list[Table]:
    """The filter alone on one core: warpline's compute stage, beside Pillow and OpenCV."""
    count, photo = 16, Image.open(folders.crops(harness, HD)[0])
    rows = [["Milliseconds from hd to 640x360, on one core", "warpline", "Pillow", "OpenCV, area"]]
    for name, picture in {"RGB8": photo.convert("RGB"), "8-bit gray": photo.convert("L")}.items():
        inputs, pixels = harness.emptied(harness.scratch / "frames"), np.asarray(picture)
        for index in range(count):
            np.save(inputs / f"{index}.npy", pixels)
        ours = harness.stage_seconds("compute", "resize", inputs, "--size", label(HD.target), *ONE_CORE)
        peers: list[Callable[[], object]] = [
            partial(picture.resize, HD.target, Image.Resampling.LANCZOS),
            partial(cv2.resize, pixels, HD.target, interpolation=cv2.INTER_AREA),
        ]
        seconds = [ours, *(min(timeit.repeat(peer, repeat=3, number=count)) for peer in peers)]
        rows.append([name, *(figure(total / count * 1e3) for total in seconds)])
    return [rows]


def flat(harness: Harness) -> list[Table]:
    """White pictures, whose bits repeat, so that a decoder that starts midway never falls into step."""
    if not harness.has_gpu:
        return []
    rows = [["White images a second, `--device cuda`", "The standard codes", "Optimised codes", "Files"]]
    whites = harness.emptied(harness.scratch / "white")
    for folder in (HD, CAMERA):
        count, cells = harness.scaled(folder.gpu_files // 4), []
        for optimize in (False, True):
            white = whites / f"white-{folder.name}-{optimize}.jpg"
            Image.new("RGB", folder.source, "white").save(white, quality=90, optimize=optimize)
            inputs = folders.link(harness, white.stem, [white], count)
            record = harness.warpline("resize", inputs, "--size", label(folder.target), "--device", "cuda")
            cells.append(figure(record["decoded"]["gpu"] / record["process_seconds"]))
        rows.append([title(folder), *cells, f"{count:,}"])
    return [rows]


def kernels(harness: Harness) -> list[Table]:
    if not harness.has_gpu:
        return []
    cases = [(128, HD), (24, CAMERA)]
    ours = [
        harness.kernel(
            count, f"u8:{f.source[1]},{f.source[0]},3", f"resize --size {label(f.target)} --fit fill"
        )
        for count, f in cases
    ]
    others = [["Other cases", "Arguments of `warpline_kernel_bench`", "Multiple of the floor"]]
    for name, (count, array, size) in OTHER_KERNEL_CASES.items():
        step = f"resize --size {size}"
        multiple = harness.kernel(count, array, step)["times_floor"]
        others.append([name, f"`{count} {array} '{step}'`", figure(multiple)])

    def row(name: str, times: list[float]) -> Row:
        pairs = zip(times, ours, strict=True)
        return [name, *(f"{figure(t / our['floor_seconds'])} ({figure(t * 1e3)} ms)" for t, our in pairs)]

    rows = [
        ["Multiples of the floor", *(f"{count} of {title(folder)}" for count, folder in cases)],
        row("The floor", [record["floor_seconds"] for record in ours]),
        row("warpline, Lanczos", [record["seconds"] for record in ours]),
    ]
    with optional("torch, with NPP,"):
        import gpu_peers

        for name, peer in gpu_peers.RESIZERS.items():
            with optional(name):
                rows.append(row(name, [peer(count, folder.source, folder.target) for count, folder in cases]))
    return [rows, others]
