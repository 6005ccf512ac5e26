"""A million small files, and the same run again under `--resume`."""

import io
import multiprocessing
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import tables
from harness import Harness
from PIL import Image
from tables import Table, figure

FILES_IN_A_FOLDER = 1000


def write_folder(folder: Path) -> None:
    """JPEGs of 64x48, told apart by the bytes after their end."""
    file = io.BytesIO()
    Image.effect_mandelbrot((64, 48), (-2, -1, 1, 1), 50).convert("RGB").save(file, "JPEG")
    folder.mkdir()
    for index in range(FILES_IN_A_FOLDER):
        with open(f"{folder}/photo_{index:04}.jpg", "wb", buffering=0) as photo:
            photo.write(file.getvalue() + f"{folder.name} {index}".encode())


def seconds_to_read(harness: Harness, *trees: Path) -> float:
    """With `cat`, on every core."""
    read = ["sh", "-c", 'find "$@" -type f -exec cat {} + >/dev/null', "sh"]
    parts = [part for tree in trees for part in tree.iterdir()]
    start = time.perf_counter()
    with ThreadPoolExecutor(harness.cores) as pool:
        shares = [parts[core :: harness.cores] for core in range(min(harness.cores, len(parts)))]
        list(pool.map(lambda share: subprocess.run([*read, *map(str, share)], check=True), shares))
    return time.perf_counter() - start


def column(harness: Harness, inputs: Path, count: int) -> dict[str, str]:
    job = ["resize", inputs, "--size", "16x16", "--resume"]
    run, again = harness.warpline(*job), harness.warpline(*job, again=True)
    assert (run["files"], again["skipped"]) == (count, count)
    return {
        "The first run, s": figure(run["process_seconds"]),
        "The first run: before the first read, s": figure(run["startup_seconds"]),
        "The first run: peak memory, bytes a file": figure(run["peak_host_bytes"] / count),
        "Again, unchanged, s": figure(again["process_seconds"]),
        "Again: peak memory, bytes a file": figure(again["peak_host_bytes"] / count),
        "`cat` of the inputs and outputs, s": figure(seconds_to_read(harness, inputs, harness.out)),
    }


def scale(harness: Harness) -> list[Table]:
    inputs, columns = harness.emptied(harness.scratch / "many"), {}
    # Not forked, so that this part may follow those that start CUDA.
    with ProcessPoolExecutor(harness.cores, multiprocessing.get_context("spawn")) as pool:
        for size in map(harness.scaled, (100, 1000)):
            wanted = (inputs / f"class{index:04}" for index in range(size))
            list(pool.map(write_folder, [folder for folder in wanted if not folder.exists()]))
            count = size * FILES_IN_A_FOLDER
            columns[f"{count:,} files"] = column(harness, inputs, count)
    harness.emptied(inputs)
    return [tables.of_columns("JPEGs of 64x48 to inside 16x16, with `--resume`", columns)]
