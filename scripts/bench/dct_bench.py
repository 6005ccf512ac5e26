"""`dct` and `idct` beside SciPy, CuPy, JAX and cuFFT."""

import os
import tempfile
import timeit
from functools import partial
from pathlib import Path

import folders
import numpy as np
import scipy.fft
from folders import HD, label
from harness import Harness, file_by_file, optional, rates_header
from PIL import Image
from tables import Table, figure

CASES = [(64, (1024, 1024)), (48, (1920, 1080)), (6, (4032, 3024)), (4, (4096, 4096)), (64, (1013, 1009))]
HD_COEFFICIENTS = b"\1" * (1920 * 1080 * 3 * 4)


def scipy_script(source: Path, target: Path) -> None:
    np.save(target, scipy.fft.dctn(np.asarray(Image.open(source), np.float32), axes=(0, 1), norm="ortho"))


def write_alone(source: Path, target: Path) -> None:
    target.write_bytes(HD_COEFFICIENTS)


def rates(harness: Harness) -> list[Table]:
    inputs, gpu, per_core = partial(folders.make, harness, HD), 960, 24
    harness.touch_memory(max(harness.count(d, gpu, per_core) for d in harness.devices) * len(HD_COEFFICIENTS))
    rows = [
        rates_header("hd JPEGs to 25 MB coefficient files"),
        *harness.warpline_rows(inputs, "dct", gpu=gpu, per_core=per_core),
        *harness.peer_rows(inputs, {"Pillow and SciPy": file_by_file(scipy_script)}, per_core=8),
        *harness.peer_rows(inputs, {"Writing the files alone": file_by_file(write_alone)}, per_core),
    ]
    return [rows]


def cpu(harness: Harness) -> list[Table]:
    """The transform alone: warpline's compute stage over a folder, and SciPy on one array of it all."""
    settings = {
        "One array, one core": (False, 1),
        "One array, all cores": (False, harness.cores),
        "The batch, all cores": (True, harness.cores),
    }
    rows = [
        ["ms: warpline / SciPy", *(f"{count} of {label(size)}" for count, size in CASES)],
        *([name] for name in settings),
    ]
    for count, (width, height) in CASES:
        batch = np.random.default_rng(0).random((count, height, width), np.float32)
        inputs = harness.emptied(harness.scratch / "dct")
        for index, array in enumerate(batch):
            np.save(inputs / f"{index}.npy", array)
        for row, (is_batch, threads) in zip(rows[1:], settings.values(), strict=True):
            path, data = (inputs, batch) if is_batch else (inputs / "0.npy", batch[:1])
            busy = harness.stage_seconds("compute", "dct", path, "--device", "cpu", "--threads", threads)
            ours = busy / min(threads, len(data))
            peer = partial(scipy.fft.dctn, data, axes=(1, 2), norm="ortho", workers=threads)
            row.append(f"{ours * 1e3:.1f} / {min(timeit.repeat(peer, repeat=3, number=1)) * 1e3:.1f}")
    return [rows]


def sizes(harness: Harness) -> list[Table]:
    if not harness.has_gpu:
        return []
    photo = Image.open(folders.crops(harness, HD)[0])
    rows = [["2,000 JPEGs near 500x375, in seconds", "`dct`", "`polar --mode spectrum`"]]
    mixed = [(490 + i % 21, 365 + i // 21) for i in range(441)]
    for name, boxes in {"One size": [(500, 375)], f"{len(mixed)} sizes": mixed}.items():
        crops = harness.emptied(harness.scratch / "sizes")
        for index, box in enumerate(boxes):
            photo.crop((0, 0, *box)).save(crops / f"{index}.jpg", quality=90)
        inputs = folders.link(harness, name.replace(" ", "-"), sorted(crops.iterdir()), 2000)
        rows.append([name])
        for command in (["dct"], ["polar", "--mode", "spectrum"]):
            seconds = []
            for _ in range(3):
                with tempfile.TemporaryDirectory() as cache:
                    cold = os.environ | {"CUDA_CACHE_PATH": cache}
                    flags = ["--channels", "gray", "--device", "cuda"]
                    seconds.append(harness.warpline(*command, inputs, *flags, env=cold)["process_seconds"])
            rows[-1].append(f"{sorted(seconds)[1]:.2f}")
    return [rows]


def kernels(harness: Harness) -> list[Table]:
    if not harness.has_gpu:
        return []
    planes = [*CASES, (12, (3840, 2160))]
    columns = {f"{n} of {label(size)}": (n, f"f32:{size[1]},{size[0]}", "") for n, size in planes} | {
        "16 of 1920x1080, RGB": (16, "f32:1080,1920,3", ""),
        "64 of 1024x1024, `--block 8`": (64, "f32:1024,1024", " --block 8"),
    }
    rows = [["Multiples of the floor", *columns]]
    for command in ("dct", "idct"):
        records = [harness.kernel(count, array, command + flags) for count, array, flags in columns.values()]
        rows.append([f"warpline `{command}`", *(figure(record["times_floor"]) for record in records)])
    floors = [record["floor_seconds"] for record in records[: len(planes)]]
    with optional("torch, with CuPy and JAX,"):
        import gpu_peers

        for name, peer in gpu_peers.TRANSFORMS.items():
            with optional(name):
                cells = [figure(peer(*case) / floor) for case, floor in zip(planes, floors, strict=True)]
                rows.append([name, *cells, *[""] * (len(columns) - len(planes))])
    return [rows]
