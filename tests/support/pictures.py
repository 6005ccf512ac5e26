"""Test pictures, and what Pillow makes of them."""

import os
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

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


def tree(folder, with_records=True):
    """The bytes of every file, hidden ones too, by relative path."""
    paths = [p for p in folder.rglob("*") if p.is_file() and (with_records or p.suffix != ".records")]
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths}


def shard_of(name, count):
    return pytest.importorskip("xxhash").xxh3_64_intdigest(os.fsencode(name)) % count


def from_opencv(path):
    array = cv2.imread(path, cv2.IMREAD_UNCHANGED)
    return array if array.ndim == 2 else array[..., [2, 1, 0, 3][: array.shape[2]]]


def assert_close(actual, expected, levels, note=""):
    assert actual.shape == expected.shape, note
    np.testing.assert_allclose(actual.astype(float), expected, rtol=0, atol=levels, err_msg=str(note))


def codes(records):
    """The `error_code` of each input of a report by its file name, or None."""
    return {os.path.basename(name): record.get("error_code") for name, record in records.items()}


def srgb_encoded(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055)


def photo(rng, width, height):
    small = Image.fromarray(rng.integers(0, 256, (height // 9 + 1, width // 9 + 1, 3), np.uint8))
    smooth = np.asarray(small.resize((width, height), Image.Resampling.BICUBIC))
    return Image.fromarray(smooth ^ rng.integers(0, 8, smooth.shape, np.uint8))


def save_pngs(folder, *names):
    """Saves the same PNG under each name, whatever its extension."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        image().save(folder / name, "PNG")


def oriented(orientation):
    """EXIF that holds this orientation alone."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def flattened(picture, background):
    under = Image.new("RGB", picture.size, background)
    under.paste(picture.convert("RGB"), mask=picture.convert("RGBA").getchannel("A"))
    return under
