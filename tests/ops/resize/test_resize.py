"""The pixels of `resize`, against Pillow and OpenCV, on each device."""

import io
from fractions import Fraction

import cv2
import numpy as np
import pytest
from pictures import (
    FILTERS,
    MODES,
    assert_same,
    image,
    inside,
    label,
    noise,
    outside,
    pillow_resize,
    read,
    scaled,
    size_flags,
    tree,
)
from PIL import Image, ImageOps


def random_sizes(rng, count, longest):
    sides = np.exp(rng.uniform(0, np.log(longest), (count * 2, 2))).astype(int)
    return list(dict.fromkeys(map(tuple, sides.tolist())))[:count]


def by_planes(array, size, name):
    """Pillow's mode F on each channel."""
    planes = [
        pillow_resize(Image.fromarray(p.astype(np.float32)), size, name) for p in np.moveaxis(array, 2, 0)
    ]
    return np.stack(planes, 2)


@pytest.mark.parametrize("name", FILTERS)
def test_random_sizes_equal_pillow_in_every_mode(on_device, inputs, out, name):
    rng = np.random.default_rng(FILTERS.index(name))
    pictures = {
        f"{mode}{i}": image(size, mode, i)
        for mode in MODES
        for i, size in enumerate([*random_sizes(rng, 14, 700), (64, 48), (3, 420)])
    }
    sizes = [*random_sizes(rng, 9, 400), (64, 48), (64, 20), (31, 48)]
    for stem, picture in pictures.items():
        picture.save(inputs / f"{stem}.png", compress_level=0)
    on_device.resize(
        inputs, "-o", out, *size_flags(sizes), "--fit", "fill", "--filter", name, "--format", "npy"
    )
    for stem, picture in pictures.items():
        for size in sizes:
            assert_same(
                read(out / f"{stem}-{label(size)}.npy"), pillow_resize(picture, size, name), (stem, size)
            )


@pytest.mark.parametrize(
    ("source", "asked", "expected"),
    [
        ((941, 941), "10x10", (10, 10)),
        ((2000, 4), "100x", (100, 1)),
        ((1, 1), "37x37", (37, 37)),
        ((33000, 2), "1000x", (1000, 1)),
        ((33000, 2), "x3", (49500, 3)),
        ((2, 33000), "x1000", (1, 1000)),
        ((399, 399), "100x100", (100, 100)),
        ((401, 401), "100x100", (100, 100)),
        ((4, 5), "2x", (2, 3)),
    ],
)
def test_hard_sizes(on_device, inputs, out, source, asked, expected):
    for mode in MODES:
        image(source, mode).save(inputs / f"{mode}.png", compress_level=0)
    on_device.resize(inputs, "-o", out, "--size", asked)
    for mode in MODES:
        assert_same(read(out / f"{mode}.png"), pillow_resize(image(source, mode), expected), mode)


@pytest.mark.parametrize("dtype", ["u1", "i8", "f2", "?"])
def test_nearest_picks_0_2_4_and_keeps_the_type(on_device, inputs, out, dtype):
    np.save(inputs / "a.npy", np.arange(5).reshape(1, 5).astype(dtype))
    on_device.resize(inputs, "-o", out, "--size", "3x", "--filter", "nearest")
    assert_same(read(out / "a.npy"), np.array([[0, 2, 4]], dtype))


@pytest.mark.parametrize("flags", [[], ["--linear"]])
def test_a_white_disc_on_transparent_black_stays_white(on_device, inputs, out, flags):
    y, x = np.mgrid[-100:100, -100:100]
    disc = np.repeat((np.hypot(x, y) < 70)[..., None], 4, 2)
    for dtype in (np.uint8, np.uint16):
        cv2.imwrite(inputs / f"{dtype.__name__}.png", disc.astype(dtype) * np.iinfo(dtype).max)
    on_device.resize(inputs, "-o", out, "--size", "33x33", "--format", "npy", *flags)
    for dtype in (np.uint8, np.uint16):
        result, top = read(out / f"{dtype.__name__}.npy"), np.iinfo(dtype).max
        assert ((result[..., 3] > 0) & (result[..., 3] < top)).any()
        assert (result[result[..., 3] > 0][:, :3] == top).all()


@pytest.mark.parametrize("name", FILTERS)
def test_float_and_16_bit_arrays_follow_mode_f(on_device, inputs, out, name):
    rng = np.random.default_rng(7)
    # Away from the ends of the range, so that 16 bits are not clamped between the passes.
    arrays = {
        f"{dtype}-{channels}": rng.uniform(20000, 45000, (*random_sizes(rng, 1, 200)[0], channels)).astype(
            dtype
        )
        for dtype in ("u2", "f4", "f8", "i4")
        for channels in range(1, 5)
    }
    sizes = [(17, 90), (130, 6)]
    for stem, array in arrays.items():
        np.save(inputs / f"{stem}.npy", array)
    on_device.resize(inputs, "-o", out, *size_flags(sizes), "--fit", "fill", "--filter", name)
    for stem, array in arrays.items():
        for size in sizes:
            result = read(out / f"{stem}-{label(size)}.npy")
            assert result.dtype == (
                np.float32 if array.dtype == np.int32 and name != "nearest" else array.dtype
            )
            # 16 bits are rounded twice, and the second pass can amplify the first half level.
            tolerance = 1.5 if array.dtype == np.uint16 else 1e-5 * 25000
            np.testing.assert_allclose(result, by_planes(array, size, name), rtol=0, atol=tolerance)


def test_16_bits_use_the_22_bit_weights_exactly(on_device, inputs, out):
    row = noise(np.random.default_rng(1), (1, 300), np.uint16)
    np.save(inputs / "a.npy", row)
    on_device.resize(inputs, "-o", out, "--size", "70x")
    distance = (np.arange(300) + 0.5 - (np.arange(70)[:, None] + 0.5) * (300 / 70)) / (300 / 70)
    weights = np.sinc(distance) * np.sinc(distance / 3) * (abs(distance) < 3)
    fixed = np.round(weights / weights.sum(1, keepdims=True) * 2**22).astype(np.int64)
    assert_same(read(out / "a.npy")[0], np.clip((fixed @ row[0] + 2**21) >> 22, 0, 65535).astype(np.uint16))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("memory", ["1G", "100K"])
def test_a_batch_streams_and_its_channels_are_independent(on_device, inputs, out, order, memory):
    batch = noise(np.random.default_rng(2), (23, 40, 50, 4))
    np.save(inputs / "a.npy", np.asarray(batch, order=order))
    np.save(inputs / "empty.npy", batch[:0])
    on_device.resize(inputs, "-o", out, "--size", "20x20", "--memory", memory)
    expected = [[pillow_resize(Image.fromarray(one[..., c]), (20, 16)) for c in range(4)] for one in batch]
    assert_same(read(out / "a.npy"), np.moveaxis(np.array(expected), 1, 3))
    assert read(out / "empty.npy").shape == (0, 16, 20, 4)


@pytest.mark.parametrize("enlarge", [True, False])
@pytest.mark.parametrize("name", ["lanczos", "nearest"])
@pytest.mark.parametrize("fit", ["inside", "outside", "cover", "contain"])
def test_fits(on_device, inputs, out, fit, name, enlarge):
    pictures = {label(size): image(size, "RGBA") for size in [(101, 40), (33, 90), (20, 15), (50, 31)]}
    boxes = [(50, 50), (31, 64), (7, 2)]
    for stem, picture in pictures.items():
        picture.save(inputs / f"{stem}.png")
    flags = [
        "--fit",
        fit,
        "--filter",
        name,
        "--background",
        "#102030",
        *([] if enlarge else ["--no-enlarge"]),
    ]
    on_device.resize(inputs, "-o", out, *size_flags(boxes), *flags)
    for stem, picture in pictures.items():
        for box in boxes:
            size = (inside if fit in ("inside", "contain") else outside)(picture.size, box)
            width, height = size if enlarge else min(size, picture.size)
            expected = Image.fromarray(pillow_resize(picture, (width, height), name))
            if fit == "cover":
                left, top = max(0, (width - box[0]) // 2), max(0, (height - box[1]) // 2)
                expected = expected.crop((left, top, left + min(width, box[0]), top + min(height, box[1])))
            if fit == "contain":
                expected, middle = Image.new("RGBA", box, "#102030"), expected
                expected.paste(middle, ((box[0] - width) // 2, (box[1] - height) // 2))
            assert_same(read(out / f"{stem}-{label(box)}.png"), np.asarray(expected), (stem, box))


def test_a_transparent_background_pads_with_alpha(on_device, inputs, out):
    image((8, 4)).save(inputs / "a.png")
    on_device.resize(inputs, "-o", out, "--size", "8x8", "--fit", "contain", "--background", "transparent")
    assert read(out / "a.png")[:, 0, 3].tolist() == [0, 0, 255, 255, 255, 255, 0, 0]
    on_device.resize(
        inputs, "-o", out, "--size", "8x8", "--fit", "contain", "--background", "none", "--channels", "rgb"
    )
    assert read(out / "a.png").shape == (8, 8, 3)


def test_scales_round_half_up(warpline, inputs, out):
    image((100, 10)).save(inputs / "a.png")
    scales = ["0.285", "0.25", "0.001", "1.50"]
    warpline.resize(inputs, "-o", out, *(word for scale in scales for word in ("--scale", scale)))
    for scale in scales:
        assert Image.open(out / f"a-{scale}.png").size == scaled((100, 10), Fraction(scale))


def test_bilinear_without_antialiasing_is_within_a_level_of_opencv(on_device, inputs, out):
    picture, sizes = image((211, 150)), [(50, 33), (105, 75), (7, 140), (400, 301)]
    picture.save(inputs / "a.png")
    on_device.resize(
        inputs, "-o", out, *size_flags(sizes), "--fit", "fill", "--filter", "bilinear", "--no-antialias"
    )
    for size in sizes:
        expected = cv2.resize(np.asarray(picture), size, interpolation=cv2.INTER_LINEAR)
        assert np.abs(read(out / f"a-{label(size)}.png").astype(int) - expected).max() <= 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_linear_light(on_device, inputs, out, dtype):
    top = np.iinfo(dtype).max
    array = noise(np.random.default_rng(3), (60, 80, 3), dtype)
    levels = np.arange(top + 1, dtype=dtype).reshape(-1, 256)
    np.save(inputs / "a.npy", array)
    np.save(inputs / "levels.npy", levels.repeat(4, 0).repeat(4, 1))
    on_device.resize(inputs, "-o", out, "--scale", "0.25", "--filter", "box", "--linear")
    light = np.where(array / top <= 0.04045, array / top / 12.92, ((array / top + 0.055) / 1.055) ** 2.4)
    light = light.reshape(15, 4, 20, 4, 3).mean((1, 3))
    expected = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055) * top
    assert np.abs(read(out / "a.npy") - expected).max() < 0.6
    assert_same(read(out / "levels.npy"), levels)


def test_draft_keeps_the_size_and_nearly_the_picture(on_device, data, tmp_path):
    for name, flags in [("exact", []), ("draft", ["--draft"])]:
        on_device.resize(data / "photos/dog_12mp.jpg", "-o", f"{name}.png", "--size", "301x", *flags)
    exact, draft = read(tmp_path / "exact.png"), read(tmp_path / "draft.png")
    assert draft.shape == exact.shape == (401, 301, 3)
    assert 0 < np.abs(draft.astype(int) - exact).mean() < 2


def test_the_main_job_gives_pillows_pictures(on_device, data, out):
    on_device.resize(data / "photos", "-o", out, "--size", "640x640")
    for path in sorted((data / "photos").iterdir()):
        upright = ImageOps.exif_transpose(Image.open(path))
        expected = Image.fromarray(pillow_resize(upright, inside(upright.size, (640, 640))))
        encoded = io.BytesIO()
        expected.save(encoded, Image.open(path).format, quality=90)
        assert_same(read(out / path.name), np.asarray(Image.open(encoded)), path.name)


def test_files_are_the_same_whatever_the_device_threads_and_memory(on_device, data, tmp_path):
    job = [data / "photos", data / "formats/png", data / "formats/hdr", "--size", "300x300"]
    on_device.run("resize", *job, "-o", "plain", "--device", "cpu", "--threads", 1)
    on_device.resize(*job, "-o", "other", "--threads", 7, "--memory", "40M")
    assert tree(tmp_path / "other") == tree(tmp_path / "plain")
