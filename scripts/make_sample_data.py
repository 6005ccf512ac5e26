"""Draws the pictures in sample_data/. Run it with .venv/bin/python."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

FOLDER = Path(__file__).resolve().parents[1] / "sample_data"
Plane = NDArray[np.float64]
# Where the corners of the board's square lie in board.jpg, clockwise from the top left.
BOARD_CORNERS = [(250, 70), (790, 150), (730, 660), (150, 560)]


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


def board(side: int) -> Image.Image:
    """A dartboard on a blue square."""
    x, y = grid(side, side)
    radius = np.hypot(x, y)
    is_odd = (np.floor(np.arctan2(y, x) / np.pi * 10 + 0.5) % 2 == 1)[..., None]
    red, green, black, cream = (0.8, 0.15, 0.15), (0.1, 0.55, 0.3), (0.12, 0.12, 0.12), (0.95, 0.9, 0.75)
    plain, scoring = np.where(is_odd, black, cream), np.where(is_odd, red, green)
    rings = {0.06: red, 0.13: green, 0.44: plain, 0.52: scoring, 0.76: plain, 0.84: scoring, 0.92: black}
    colors = np.full((side, side, 3), (0.25, 0.45, 0.7))
    for edge, color in reversed(rings.items()):
        colors = np.where(radius[..., None] < edge, np.asarray(color), colors)
    return picture(*np.moveaxis(colors, 2, 0))


def askew(square: Image.Image, width: int, height: int) -> Image.Image:
    """The square with its corners at BOARD_CORNERS, drawn at twice the size for smooth edges."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * square.width
    rows = []
    for (x, y), (u, v) in zip(2 * np.array(BOARD_CORNERS) + 1, corners, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -x * u, -y * u], [0, 0, 0, x, y, 1, -x * v, -y * v]]
    matrix = np.linalg.solve(rows, corners.ravel()).tolist()
    size = (2 * width, 2 * height)
    return square.transform(size, Image.Transform.PERSPECTIVE, matrix, fillcolor="#ddd8d0").reduce(2)


def main() -> None:
    (FOLDER / "shapes").mkdir(parents=True, exist_ok=True)
    hills(1920, 1080).save(FOLDER / "hills.jpg", quality=85)
    askew(board(1400), 960, 720).save(FOLDER / "board.jpg", quality=85)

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
