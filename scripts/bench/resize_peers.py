"""The CPU peers of `resize`. Each fits a picture inside a box, and writes plain JPEG 90 with 4:2:0.

Pillow and OpenCV write a PNG with their defaults instead, if the target is named so.
"""

import os
import re
import shutil
import subprocess
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
from folders import Size, label
from harness import Peer, file_by_file
from PIL import Image

VIPS_JPEG = {"Q": 90, "subsample_mode": "on", "keep": "none"}
# Left alone, ImageMagick would keep all the chroma at this quality and spend a pass on optimised codes.
MAGICK_JPEG = "-format jpg -quality 90 -sampling-factor 4:2:0 -define jpeg:optimize-coding=false"


def inside(box: Size, width: int, height: int) -> Size:
    scale = min(box[0] / width, box[1] / height)
    return int(width * scale + 0.5), int(height * scale + 0.5)


def pillow(box: Size, source: Path, target: Path) -> None:
    image: Image.Image = Image.open(source)
    if image.mode == "RGBA" and target.suffix == ".jpg":
        image = image.convert("RGB")
    image.resize(inside(box, *image.size), Image.Resampling.LANCZOS).save(target, quality=90)


def opencv(box: Size, source: Path, target: Path) -> None:
    pixels = cv2.imread(str(source))
    assert pixels is not None
    resized = cv2.resize(pixels, inside(box, *pixels.shape[1::-1]), interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(target), resized, [cv2.IMWRITE_JPEG_QUALITY, 90] if target.suffix == ".jpg" else [])


@cache
def vips_image() -> Any:  # noqa: ANN401
    """Loaded by each worker, since libvips' threads do not survive a fork."""
    import pyvips

    pyvips.concurrency_set(1)
    pyvips.cache_set_max(0)
    return pyvips.Image


def vips_resize(box: Size, source: Path, target: Path) -> None:
    image = vips_image().new_from_file(str(source), access="sequential")
    scale = min(box[0] / image.width, box[1] / image.height)
    image.resize(scale, kernel="lanczos3").jpegsave(str(target), **VIPS_JPEG)


def vips_thumbnail(box: Size, source: Path, target: Path) -> None:
    vips_image().thumbnail(str(source), box[0], height=box[1]).jpegsave(str(target), **VIPS_JPEG)


def mogrify_command() -> list[str]:
    return ["magick", "mogrify"] if shutil.which("magick") else ["mogrify"]


def imagemagick_version() -> str | None:
    try:
        text = subprocess.run([*mogrify_command(), "-version"], capture_output=True, text=True).stdout
    except OSError:
        return None
    found = re.search(r"ImageMagick (\S+ Q\S+)", text)
    return found[1] if found else None


def mogrify(box: Size, reading: list[str], sources: list[Path], out: Path) -> None:
    resize = ["-filter", "Lanczos", "-resize", label(box)]
    writing = ["-path", str(out), *MAGICK_JPEG.split(), "-interlace", "none"]
    command = [*mogrify_command(), *reading, *writing, *resize, *map(str, sources)]
    subprocess.run(command, check=True, env=os.environ | {"MAGICK_THREAD_LIMIT": "1"})


def peers(box: Size) -> dict[str, Peer]:
    shrink = ["-define", f"jpeg:size={label(box)}"]
    return {
        "Pillow, Lanczos (the same pixels)": file_by_file(partial(pillow, box)),
        "OpenCV, area": file_by_file(partial(opencv, box)),
        "libvips `resize`, Lanczos": file_by_file(partial(vips_resize, box)),
        "libvips `thumbnail`, shrinking on load from 4x": file_by_file(partial(vips_thumbnail, box)),
        "ImageMagick, Lanczos": partial(mogrify, box, []),
        "ImageMagick `jpeg:size`, shrinking on load": partial(mogrify, box, shrink),
    }
