"""The options of JPEG, PNG and WebP outputs, against Pillow."""

import io

import cv2
import numpy as np
import pytest
from archives import pixels
from calls import COPY
from formats import saved
from pictures import MODES, assert_same, from_opencv, image, noise, read, tree
from PIL import Image, ImageDraw, ImageFont


@pytest.mark.parametrize("option", ["optimize", "progressive"])
def test_jpeg_options_keep_the_pixels_and_shrink_the_file(on_device, inputs, out, option):
    for mode in ["L", "RGB"]:
        image((200, 150), mode).save(inputs / f"{mode}.png")
    on_device.resize(inputs, "-o", out, *COPY, "--format", "jpg", f"--{option}")
    for mode in ["L", "RGB"]:
        plain = saved(image((200, 150), mode), "JPEG", quality=90)
        assert (out / f"{mode}.jpg").stat().st_size < len(plain)
        assert_same(read(out / f"{mode}.jpg"), pixels(plain))
        assert ("progressive" in Image.open(out / f"{mode}.jpg").info) == (option == "progressive")


def test_lossless_webp_keeps_every_sample(warpline, inputs, out):
    for mode in MODES:
        image(mode=mode).save(inputs / f"{mode}.png")
    warpline.resize(inputs, "-o", out, *COPY, "--format", "webp", "--lossless")
    for mode in MODES:
        assert_same(
            read(out / f"{mode}.webp"), np.asarray(image(mode=mode).convert(mode.replace("L", "RGB")))
        )


@pytest.mark.parametrize(
    ("flags", "options"), [([], {}), (["--quality", 40, "--optimize"], {"quality": 40, "method": 6})]
)
def test_lossy_webp_is_as_good_and_as_small_as_pillows(warpline, data, out, flags, options):
    photo = Image.open(data / "photos/kodim23.png")
    warpline.resize(data / "photos/kodim23.png", "-o", out, *COPY, "--format", "webp", *flags)
    theirs = saved(photo, "WEBP", **{"quality": 90, **options})
    assert (out / "kodim23.webp").stat().st_size == pytest.approx(len(theirs), rel=0.02)
    assert (
        cv2.PSNR(read(out / "kodim23.webp"), np.asarray(photo))
        > cv2.PSNR(pixels(theirs), np.asarray(photo)) - 0.1
    )


def test_webp_stays_webp_with_its_alpha_and_has_a_longest_side(warpline, inputs, out):
    image(mode="RGBA").save(inputs / "a.WEBP", "WEBP")
    image((16384, 1)).save(inputs / "long.webp", "PNG")
    records = warpline.report("in", "-o", out, *COPY, code=1)
    assert_same(read(out / "a.WEBP")[..., 3], read(inputs / "a.WEBP")[..., 3])
    assert "16383" in records["in/long.webp"]["error"]


@pytest.mark.parametrize("flags", [[], ["--optimize"]])
def test_png_holds_any_picture_exactly(warpline, inputs, out, flags):
    rng = np.random.default_rng(0)
    arrays = {}
    for number in range(48):
        dtype, channels = [np.uint8, np.uint16][number % 2], [1, 3, 4][number % 3]
        array = noise(rng, (*rng.integers(1, [30, 900]), channels), dtype)
        # Smooth along either axis, both or neither, so that every filter wins somewhere.
        for axis in [(), (0,), (1,), (0, 1)][number // 6 % 4]:
            array = np.cumsum(array % 3, axis, dtype=dtype)
        arrays[number] = array[..., 0] if channels == 1 else array
        np.save(inputs / f"{number}.npy", array)
    np.save(inputs / "48.npy", arrays.setdefault(48, noise(rng, (700, 700, 3))))
    warpline.resize(inputs, "-o", out, *COPY, "--format", "png", *flags)
    for number, array in arrays.items():
        assert_same(from_opencv(out / f"{number}.png"), array, number)


def test_png_is_nearly_as_small_as_pillows_and_smaller_if_optimized(warpline, data, tmp_path):
    for name, flags in [("quick", []), ("small", ["--optimize"])]:
        warpline.resize(
            *(data / "photos").glob("*_3mp.jpg"), "-o", name, "--size", "400x", "--format", "png", *flags
        )
    small = tree(tmp_path / "small")
    for name, content in tree(tmp_path / "quick").items():
        pillows = len(saved(Image.open(io.BytesIO(content)), "PNG"))
        assert len(small[name]) < len(content) <= 1.15 * pillows, name


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_png_of_text_and_shapes_is_exact_and_nearly_as_small_as_pillows(warpline, inputs, out, mode):
    rng = np.random.default_rng(0)
    pages = {name: Image.new(mode, (900, 700), "white") for name in ["blank", "text", "shapes"]}
    for top in range(0, 700, 22):
        line = "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz     "), 90))
        ImageDraw.Draw(pages["text"]).text((9, top), line, "navy", ImageFont.load_default(16))
        left, color = int(rng.integers(800)), f"#{rng.integers(1 << 24):06x}"
        ImageDraw.Draw(pages["shapes"]).ellipse((left, top, left + 250, top + 150), color)
    for name, page in pages.items():
        page.save(inputs / f"{name}.png")
    warpline.resize(inputs, "-o", out, *COPY)
    for name, content in tree(out).items():
        assert_same(read(out / name), read(inputs / name), name)
        assert len(content) <= 1.15 * (inputs / name).stat().st_size, name
