"""`dct` and `idct` beside SciPy, CuPy, JAX and cuFFT."""

import os
import shutil
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import folders
import numpy as np
import scipy.fft
from folders import FOLDERS, label
from harness import Harness, print_table
from PIL import Image

CASES = [(64, (1024, 1024)), (48, (1920, 1080)), (6, (4032, 3024)), (4, (4096, 4096)), (64, (1013, 1009))]
HD_COEFFICIENTS = b"\1" * (1920 * 1080 * 3 * 4)


def scipy_script(source: Path, target: Path) -> None:
    np.save(target, scipy.fft.dctn(np.asarray(Image.open(source), np.float32), axes=(0, 1), norm="ortho"))


def write_alone(source: Path, target: Path) -> None:
    target.write_bytes(HD_COEFFICIENTS)


def fresh_inputs(harness: Harness) -> Path:
    inputs = harness.work / "dct-inputs"
    shutil.rmtree(inputs, ignore_errors=True)
    inputs.mkdir(parents=True)
    return inputs


def rates(harness: Harness) -> None:
    count = 40 * harness.cores
    inputs = folders.make(FOLDERS["hd"], count, harness.photos, harness.work)
    rows = harness.rates_of("dct", inputs, write_alone, {"Pillow and SciPy": scipy_script})
    print_table([[f"{count} hd JPEGs to coefficients", "Images a second"], *rows])


def cpu(harness: Harness) -> None:
    """The transform alone: warpline's compute stage over a folder, and SciPy on one array of it all."""
    settings = {
        "One array, one core": (False, 1),
        "One array, all cores": (False, harness.cores),
        "The batch, all cores": (True, harness.cores),
    }
    rows = [
        ["f32 on the CPU, ms: warpline / SciPy", *(f"{count} of {label(size)}" for count, size in CASES)],
        *([name] for name in settings),
    ]
    for count, (width, height) in CASES:
        batch = np.random.default_rng(0).random((count, height, width), np.float32)
        inputs = fresh_inputs(harness)
        for index, array in enumerate(batch):
            np.save(inputs / f"{index}.npy", array)
        for row, (is_batch, threads) in zip(rows[1:], settings.values(), strict=True):
            path, data = (inputs, batch) if is_batch else (inputs / "0.npy", batch[:1])
            runs = [harness.warpline("dct", path, "--device", "cpu", "--threads", threads) for _ in range(3)]
            ours = min(run["stages"]["compute"]["busy_seconds"] for run in runs) / min(threads, len(data))
            peer = partial(scipy.fft.dctn, data, axes=(1, 2), norm="ortho", workers=threads)
            row.append(f"{ours * 1e3:.1f} / {min(timeit.repeat(peer, repeat=3, number=1)) * 1e3:.1f}")
    print_table(rows)


def sizes(harness: Harness) -> None:
    if "cuda" not in harness.devices:
        return
    photo = Image.open(next(folders.make(FOLDERS["hd"], 1, harness.photos, harness.work).iterdir()))
    rows = [["500 JPEGs near 500x375, cold driver cache", "Whole process", "Peak device memory"]]
    mixed = [(475 + i % 50, 350 + (i // 50 * 5 + i) % 50) for i in range(500)]
    for name, boxes in {"One size": [(500, 375)] * 500, f"{len(set(mixed))} sizes": mixed}.items():
        inputs = fresh_inputs(harness)
        for index, box in enumerate(boxes):
            photo.crop((0, 0, *box)).save(inputs / f"{index}.jpg", quality=90)
        runs = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as cache:
                runs.append(
                    harness.warpline(
                        "dct", inputs, "--device", "cuda", env=os.environ | {"CUDA_CACHE_PATH": cache}
                    )
                )
        run = sorted(runs, key=lambda record: record["process_seconds"])[1]
        rows.append([name, f"{run['process_seconds']:.2f} s", f"{run['peak_device_bytes'] / 1e6:.0f} MB"])
    print_table(rows)


def kernels(harness: Harness) -> None:
    if "cuda" not in harness.devices:
        return
    ours = [
        *((count, f"f32:{height},{width}", "") for count, (width, height) in CASES),
        (16, "f32:1080,1920,3", ""),
        (64, "f32:1024,1024", " --block 8"),
    ]
    rows = [
        [
            "f32, multiples of the floor",
            *(f"{count} of {label(size)}" for count, size in CASES),
            "16 of 1920x1080, RGB",
            "`--block 8`",
        ]
    ]
    for command in ("dct", "idct"):
        records = [harness.kernel(count, array, command + flags) for count, array, flags in ours]
        rows.append([f"warpline `{command}`", *(f"{record['times_floor']:.2f}" for record in records)])
    try:
        import gpu_peers

        for name, peer in gpu_peers.TRANSFORMS.items():
            times = [
                peer(*case) / record["floor_seconds"] for case, record in zip(CASES, records, strict=False)
            ]
            rows.append([name, *(f"{time:.1f}" for time in times), "", ""])
    except ImportError as error:
        print(f"some GPU peers are left out: {error}", file=sys.stderr)
    print_table(rows)
