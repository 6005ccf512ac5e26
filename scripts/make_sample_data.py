"""Draws the pictures in sample_data/. Run it with .venv/bin/python."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

FOLDER = Path(__file__).resolve().parents[1] / "sample_data"
Plane = NDArray[np.float64]


def grid(width: int, height: int) -> tuple[Plane, Plane]:
    """Coordinates from the centre, with the shorter side running from -1 to 1."""
    y, x = np.indices((height, width), np.float64)
    half = min(width, height) / 2
    return (x - width / 2) / half, (y - height / 2) / half


def picture(*planes: Plane) -> Image.Image:
    return Image.fromarray(np.round(np.clip(np.dstack(planes), 0, 1) * 255).astype(np.uint8))


def hills(width: int, height: int) -> Image.Image:
    x, y = grid(width, height)
    sun = np.exp(-((np.hypot(x - 0.4, y + 0.4) / 0.16) ** 6))
    planes = [0.8 + 0.5 * y + sun, 0.6 + 0.2 * y + sun, 0.6 - 0.3 * y]
    for ridge in range(4):
        below = y > 0.2 * ridge + 0.12 * np.sin(2.3 * x + 2 * ridge) + 0.02 * np.sin(11 * x + ridge)
        planes = [
            np.where(below, tint * (4 - ridge), p) for tint, p in zip((0.07, 0.1, 0.13), planes, strict=True)
        ]
    return picture(*planes)


def main() -> None:
    (FOLDER / "shapes").mkdir(parents=True, exist_ok=True)
    hills(1920, 1080).save(FOLDER / "hills.jpg", quality=85)

    sideways = Image.Exif()
    sideways[0x0112] = 6
    hills(900, 1200).transpose(Image.Transpose.ROTATE_90).save(
        FOLDER / "phone.jpg", quality=85, exif=sideways
    )

    x, y = grid(800, 800)
    ring = (0.2 - np.abs(np.hypot(x, y) - 0.7)) * 400
    picture(x * 0 + 0.9, np.round(x * 4) / 10 + 0.5, x * 0 + 0.2, ring).save(
        FOLDER / "shapes/ring.png", optimize=True
    )


if __name__ == "__main__":
    main()
