"""Folder-to-folder resizing as people script it, with a process for each core."""

import time
from collections.abc import Callable
from multiprocessing import Pool
from pathlib import Path

import cv2
from folders import Size
from PIL import Image

Peer = Callable[[Path, Path, Size], None]


def pillow(source: Path, target: Path, size: Size) -> None:
    Image.open(source).resize(size, Image.Resampling.LANCZOS).save(target, quality=90)


def opencv(source: Path, target: Path, size: Size) -> None:
    pixels = cv2.imread(str(source))
    assert pixels is not None
    cv2.imwrite(
        str(target), cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), [cv2.IMWRITE_JPEG_QUALITY, 90]
    )


def images_per_second(peer: Peer, sources: list[Path], out: Path, size: Size, cores: int) -> float:
    """The processes' start-up is left out."""
    out.mkdir()
    tasks = [(source, out / source.name, size) for source in sources]
    cv2.setNumThreads(0)
    with Pool(cores) as pool:
        pool.starmap(peer, tasks[:cores], chunksize=1)
        start = time.perf_counter()
        pool.starmap(peer, tasks, chunksize=max(1, len(tasks) // (cores * 50)))
        return len(tasks) / (time.perf_counter() - start)
