"""Test pictures, and what Pillow makes of them."""

from fractions import Fraction

import numpy as np
from PIL import Image

FILTERS = ["lanczos", "bicubic", "bilinear", "hamming", "box", "nearest"]
MODES = {"L": (), "LA": (2,), "RGB": (3,), "RGBA": (4,)}


def noise(rng, shape, dtype=np.uint8):
    """Random samples with many extremes, so that filters overshoot and clamp."""
    top = np.iinfo(dtype).max
    return np.clip(rng.integers(-top // 3, top + top // 3, shape), 0, top).astype(dtype)


def image(size=(40, 30), mode="RGB", seed=0):
    return Image.fromarray(noise(np.random.default_rng(seed), (size[1], size[0], *MODES[mode])))


def pillow_resize(picture, size, name="lanczos"):
    return np.asarray(picture.resize(size, Image.Resampling[name.upper()]))


def scaled(size, factor):
    return tuple(max(1, int(side * factor + Fraction(1, 2))) for side in size)


def inside(size, box):
    return scaled(size, min(Fraction(box[0], size[0]), Fraction(box[1], size[1])))


def outside(size, box):
    return scaled(size, max(Fraction(box[0], size[0]), Fraction(box[1], size[1])))


def label(size):
    return f"{size[0]}x{size[1]}"


def size_flags(sizes):
    return [word for size in sizes for word in ("--size", label(size))]


def read(path):
    return np.load(path) if path.suffix == ".npy" else np.asarray(Image.open(path))


def assert_same(actual, expected, note=""):
    np.testing.assert_array_equal(actual, expected, err_msg=str(note), strict=True)


def tree(folder):
    """The bytes of every file, hidden ones too, by relative path."""
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
