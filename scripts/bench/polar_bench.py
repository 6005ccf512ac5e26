"""`polar` on the CPU and folder to folder, beside OpenCV, SciPy and NumPy."""

import timeit
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import folders
import numpy as np
import scipy.fft
from folders import HD
from harness import ONE_CORE, Harness, file_by_file, rates_header
from tables import Table, figure

HD_FIELD = b"\1" * (1920 * 1080 * 2 * 4)


def gray_of(source: Path) -> Any:  # noqa: ANN401
    return cv2.cvtColor(np.asarray(cv2.imread(str(source))), cv2.COLOR_BGR2GRAY)


def save_gradient(gray: Any, target: Path) -> None:  # noqa: ANN401
    x, y = cv2.Sobel(gray, cv2.CV_32F, 1, 0), cv2.Sobel(gray, cv2.CV_32F, 0, 1)
    np.save(target, cv2.merge(cv2.cartToPolar(x, y)))


def opencv_gradient(source: Path, target: Path) -> None:
    save_gradient(gray_of(source), target)


def opencv_luma_gradient(source: Path, target: Path) -> None:
    """Skips the JPEG's colour, which is quicker but is not the gray of its pixels."""
    save_gradient(cv2.imread(str(source), cv2.IMREAD_GRAYSCALE), target)


def write_alone(source: Path, target: Path) -> None:
    target.write_bytes(HD_FIELD)


def gradient_rates(harness: Harness) -> list[Table]:
    inputs, gpu, per_core = partial(folders.make, harness, HD), 2000, 48
    peers = {
        "OpenCV: `imread`, `cvtColor`, `Sobel`, `cartToPolar`": file_by_file(opencv_gradient),
        "The same, decoding luma alone (other numbers)": file_by_file(opencv_luma_gradient),
    }
    harness.touch_memory(max(harness.count(d, gpu, per_core) for d in harness.devices) * len(HD_FIELD))
    rows = [
        rates_header("hd JPEGs to 17 MB gradient files"),
        *harness.warpline_rows(inputs, "polar", gpu=gpu, per_core=per_core),
        *harness.peer_rows(inputs, peers, per_core=20),
        *harness.peer_rows(inputs, {"Writing the files alone": file_by_file(write_alone)}, per_core),
    ]
    return [rows]


def opencv_spectrum(source: Path, target: Path) -> None:
    real, imaginary = cv2.split(cv2.dft(gray_of(source).astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT))
    np.save(target, cv2.merge(cv2.cartToPolar(real, imaginary)))


def scipy_spectrum(source: Path, target: Path) -> None:
    spectrum = scipy.fft.fft2(gray_of(source).astype(np.float32))
    np.save(target, np.stack([np.abs(spectrum), np.angle(spectrum)], -1))


def spectrum_rates(harness: Harness) -> list[Table]:
    inputs, gpu, per_core = partial(folders.make, harness, HD), 1600, 24
    flags = ["--mode", "spectrum", "--channels", "gray"]
    peers = {
        "OpenCV: `dft`, `cartToPolar`": file_by_file(opencv_spectrum),
        "SciPy's `fft2`, NumPy's `abs` and `angle`": file_by_file(scipy_spectrum),
    }
    harness.touch_memory(max(harness.count(d, gpu, per_core) for d in harness.devices) * len(HD_FIELD))
    rows = [
        rates_header("hd JPEGs to 17 MB spectra of their gray"),
        *harness.warpline_rows(inputs, "polar", *flags, gpu=gpu, per_core=per_core),
        *harness.peer_rows(inputs, peers, per_core=12),
    ]
    return [rows]


def opencv_unwrap(source: Path, target: Path) -> None:
    pixels = np.asarray(cv2.imread(str(source)))
    strip = cv2.warpPolar(pixels, (540, 1696), (959.5, 539.5), 540, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS)
    cv2.imwrite(str(target), strip, [cv2.IMWRITE_JPEG_QUALITY, 90])


def unwrap_rates(harness: Harness) -> list[Table]:
    inputs, flags = partial(folders.make, harness, HD), ["--mode", "unwrap", "--no-antialias"]
    rows = [
        rates_header("hd JPEGs unwrapped to 540x1696 JPEGs, bilinear"),
        *harness.warpline_rows(inputs, "polar", *flags, gpu=20_000, per_core=24),
        *harness.peer_rows(inputs, {"OpenCV `warpPolar`": file_by_file(opencv_unwrap)}, per_core=36),
    ]
    return [rows]


def numpy_polar(x: Any, y: Any) -> object:  # noqa: ANN401
    return np.hypot(x, y), np.arctan2(y, x)


def cpu(harness: Harness) -> list[Table]:
    """The arithmetic alone: warpline's compute stage, and NumPy on contiguous planes."""
    rows = [["2^24 points on one core, arithmetic alone, ms", "warpline", "NumPy `hypot` and `arctan2`"]]
    inputs = harness.emptied(harness.scratch / "pairs")
    noise = np.random.default_rng(0).normal(size=(2, 1 << 24))
    for dtype in (np.float32, np.float64):
        planes = noise.astype(dtype)
        np.save(inputs / "a.npy", np.ascontiguousarray(planes.T))
        ours = harness.stage_seconds("compute", "polar", inputs, *ONE_CORE)
        peer = min(timeit.repeat(partial(numpy_polar, *planes), repeat=3, number=1))
        rows.append([f"f{planes.itemsize * 8}", figure(ours * 1e3), figure(peer * 1e3)])
    return [rows]
