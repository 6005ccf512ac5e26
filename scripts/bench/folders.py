"""The benchmark folders: crops of real photos, mirror-tiled where too small, as JPEG 90 with 4:2:0."""

import shutil
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Size = tuple[int, int]


@dataclass(frozen=True)
class Folder:
    name: str
    source: Size
    target: Size
    files_per_core: int
    gpu_files: int
    peer_batch: int
    distinct: int = 600


FOLDERS = {
    folder.name: folder
    for folder in [
        Folder("small", (500, 375), (224, 168), files_per_core=2000, gpu_files=400_000, peer_batch=200),
        Folder("hd", (1920, 1080), (640, 360), files_per_core=300, gpu_files=140_000, peer_batch=50),
        Folder("camera", (4032, 3024), (1024, 768), files_per_core=48, gpu_files=26_000, peer_batch=20),
    ]
}


def label(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


@lru_cache(maxsize=1)
def load(photo: Path) -> NDArray[np.uint8]:
    return np.asarray(ImageOps.exif_transpose(Image.open(photo)).convert("RGB"))


def write_crop(photo: Path, size: Size, seed: int, path: Path, profile: bytes = b"") -> None:
    pixels, rng = load(photo), np.random.default_rng(seed)
    for axis, wanted in enumerate(reversed(size)):
        length = pixels.shape[axis]
        start = rng.integers(length - wanted + 1 if length >= wanted else length)
        places = (start + np.arange(wanted)) % (2 * length)
        pixels = pixels.take(np.minimum(places, 2 * length - 1 - places), axis)
    Image.fromarray(pixels).save(path, quality=90, subsampling="4:2:0", icc_profile=profile)


def make(folder: Folder, count: int, photos: Path, work: Path) -> Path:
    """A folder of `count` hard links to the distinct crops, which are kept between runs."""
    crops = work / f"{folder.name}-crops"
    paths = [crops / f"{index}.jpg" for index in range(folder.distinct)]
    if not all(path.exists() for path in paths):
        sources = sorted(photos.glob("*.jpg"))
        if not sources:
            raise SystemExit(f"no JPEG photos in {photos}; name a folder of them with --photos")
        crops.mkdir(parents=True, exist_ok=True)
        tasks = [
            (sources[index % len(sources)], folder.source, index, path) for index, path in enumerate(paths)
        ]
        with Pool() as pool:
            pool.starmap(write_crop, sorted(tasks))
    return link(paths, count, work / folder.name)


def link(paths: list[Path], count: int, inputs: Path) -> Path:
    """Fills the folder `inputs` with `count` hard links to `paths`."""
    shutil.rmtree(inputs, ignore_errors=True)
    inputs.mkdir()
    for index in range(count):
        (inputs / f"{index:06}.jpg").hardlink_to(paths[index % len(paths)])
    return inputs
