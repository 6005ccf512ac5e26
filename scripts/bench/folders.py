"""The benchmark folders: crops of real photos, mirror-tiled where too small, as JPEG 90 with 4:2:0
unless a picture says otherwise.
"""

import os
import random
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import workers
from harness import Harness
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

Size = tuple[int, int]

# ImageNet's, by which the training jobs normalise.
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Picture:
    size: Size
    suffix: str = ".jpg"
    progressive: bool = False
    # Pillow's default, for a PNG.
    level: int = 6
    content: Literal["photo", "screenshot", "icon"] = "photo"
    # These two are for a JPEG.
    quality: int = 90
    subsampling: str = "4:2:0"


@dataclass(frozen=True)
class Folder:
    name: str
    pictures: list[Picture]
    # The box that the results fit inside.
    target: Size
    gpu_files: int
    files_per_core: int
    peer_files_per_core: int
    # Of the GPU peers, which need pictures of one size.
    peer_batch: int = 0
    output: str = "jpg"

    @property
    def is_alike(self) -> bool:
        return len(set(self.pictures)) == 1

    @property
    def source(self) -> Size:
        assert self.is_alike
        return self.pictures[0].size


def mixture() -> list[Picture]:
    """Each size in both orientations, and of each 60% baseline JPEG, 30% progressive JPEG and 10% PNG."""
    sizes = [(160, 120), (500, 375), (800, 600), (1280, 720), (1920, 1080), (2048, 1536), (3264, 2448)]
    pictures = [
        picture
        for width, height in [*sizes, (4032, 3024)]
        for size in ((width, height), (height, width))
        for picture in [Picture(size)] * 6
        + [Picture(size, progressive=True)] * 3
        + [Picture(size, ".png", level=3)]
    ]
    random.Random(0).shuffle(pictures)
    return pictures


def web_mixture() -> list[Picture]:
    """Of each ten files, three are icons, two are screenshots and five are photos, all under 0.3 MP."""
    pictures = []
    for index in range(16):
        side = (16, 32, 48, 64, 96, 128, 192, 256)[index % 8]
        size = (200 + 28 * index, 150 + 20 * index)
        pictures += [
            *(Picture((side, side), suffix, content="icon") for suffix in (".png", ".png", ".webp")),
            *[Picture(size, ".png", content="screenshot")] * 2,
            *[Picture(size)] * 2,
            Picture(size, progressive=True),
            Picture(size, ".png"),
            Picture(size, ".webp"),
        ]
    random.Random(0).shuffle(pictures)
    return pictures


def like_imagenet() -> list[Picture]:
    """500 by 280 to 500 pixels, three in four at quality 96 with 4:4:4."""
    rng = random.Random(0)
    sizes = [(500, rng.randint(280, 500)) for _ in range(600)]
    return [
        Picture(size, quality=96, subsampling="4:4:4") if index % 4 else Picture(size)
        for index, size in enumerate(sizes)
    ]


def stored_as(folder: Folder, count: int, suffix: str, progressive: bool = False) -> list[Picture]:
    return [Picture(folder.source, suffix, progressive)] * count


SMALL = Folder("small", [Picture((500, 375))] * 600, (224, 168), 400_000, 600, 160, peer_batch=200)
HD = Folder("hd", [Picture((1920, 1080))] * 600, (640, 360), 96_000, 75, 18, peer_batch=50)
CAMERA = Folder("camera", [Picture((4032, 3024))] * 120, (1024, 768), 18_000, 15, 3, peer_batch=20)
# A peer's time leaves out its start and the wait for its last process, and warpline's does not. So a run must
# be long beside its largest file.
MIXED = Folder("mixed", mixture(), (640, 640), 35_200, 200, 30)
TRAIN = Folder("train", like_imagenet(), (224, 224), 300_000, 600, 160)
FOLDERS = {folder.name: folder for folder in (SMALL, HD, CAMERA, MIXED)}
FORMAT_FOLDERS = [
    Folder(
        "progressive small", stored_as(SMALL, 600, ".jpg", progressive=True), SMALL.target, 340_000, 600, 160
    ),
    Folder("progressive hd", stored_as(HD, 120, ".jpg", progressive=True), HD.target, 55_000, 75, 18),
    Folder("progressive camera", stored_as(CAMERA, 24, ".jpg", progressive=True), CAMERA.target, 8400, 15, 3),
    Folder("PNG small, to PNG", stored_as(SMALL, 240, ".png"), SMALL.target, 130_000, 300, 60, output="png"),
    Folder("PNG hd, to PNG", stored_as(HD, 48, ".png"), HD.target, 24_000, 48, 8, output="png"),
    Folder("hd JPEG to PNG", stored_as(HD, 120, ".jpg"), HD.target, 60_000, 75, 12, output="png"),
    Folder("web", web_mixture(), (128, 128), 190_000, 960, 160),
]


def label(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


@lru_cache(maxsize=1)
def load(photo: Path) -> NDArray[np.uint8]:
    return np.asarray(ImageOps.exif_transpose(Image.open(photo)).convert("RGB"))


def page_of_text(seed: int) -> Image.Image:
    page, rng = Image.new("RGB", (1600, 1200), "white"), np.random.default_rng(seed)
    for top in range(0, 1200, 22):
        line = "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz     "), 150))
        ImageDraw.Draw(page).text((20, top), line, (0, 0, top % 200), ImageFont.load_default(16))
    return page


def drawn(crop: Image.Image, content: str, seed: int) -> Image.Image:
    """An icon is a round crop in a few colours. A screenshot is text with the crop in a corner."""
    if content == "icon":
        icon, disc = crop.quantize(16).convert("RGBA"), Image.new("L", crop.size)
        ImageDraw.Draw(disc).ellipse((0, 0, *crop.size), 255)
        icon.putalpha(disc)
        return icon
    if content == "screenshot":
        screenshot = page_of_text(seed).crop((0, 0, *crop.size))
        screenshot.paste(crop.reduce(3))
        return screenshot
    return crop


def write_crop(photo: Path, picture: Picture, seed: int, path: Path, profile: bytes = b"") -> None:
    pixels, rng = load(photo), np.random.default_rng(seed)
    for axis, wanted in enumerate(reversed(picture.size)):
        length = pixels.shape[axis]
        start = rng.integers(length - wanted + 1 if length >= wanted else length)
        places = (start + np.arange(wanted)) % (2 * length)
        pixels = pixels.take(np.minimum(places, 2 * length - 1 - places), axis)
    image = drawn(Image.fromarray(pixels), picture.content, seed)
    if picture.suffix == ".png":
        image.save(path, compress_level=picture.level)
    elif picture.suffix == ".webp":
        image.save(path)
    else:
        image.save(
            path,
            quality=picture.quality,
            subsampling=picture.subsampling,
            progressive=picture.progressive,
            icc_profile=profile,
        )


def photos(harness: Harness, pattern: str = "*.jpg") -> list[Path]:
    if found := sorted(harness.photos.glob(pattern)):
        return found
    raise FileNotFoundError(f"no {pattern} in {harness.photos}; name a folder of photos with --photos")


def crops(harness: Harness, folder: Folder) -> list[Path]:
    """The distinct files, which are kept between runs."""
    kept = harness.work / f"{folder.name}-{len(folder.pictures)}-crops"
    names = [f"{index:03}{picture.suffix}" for index, picture in enumerate(folder.pictures)]
    if not kept.exists():
        sources, partial = photos(harness), harness.emptied(harness.scratch / "crops")
        tasks = [
            (sources[index % len(sources)], picture, index, partial / names[index])
            for index, picture in enumerate(folder.pictures)
        ]
        # In the order of the photos, so that a worker seldom loads another.
        workers.call_each(write_crop, sorted(tasks, key=lambda task: task[0]), harness.cores)
        partial.rename(kept)
    return [kept / name for name in names]


def make(harness: Harness, folder: Folder, count: int) -> Path:
    return link(harness, folder.name, crops(harness, folder), count)


def link(harness: Harness, name: str, paths: list[Path], count: int) -> Path:
    """A folder of `count` hard links to `paths` in turn. A run makes it once for each name and count."""
    inputs = harness.scratch / f"{name}-{count}"
    if not inputs.exists():
        partial = harness.emptied(harness.scratch / "links")
        # Strings, since making a Path takes longer than making the link.
        prefix, sources = str(partial), [(str(path), path.suffix) for path in paths]
        for index in range(count):
            source, suffix = sources[index % len(sources)]
            os.link(source, f"{prefix}/{index:06}{suffix}")
        partial.rename(inputs)
    return inputs
