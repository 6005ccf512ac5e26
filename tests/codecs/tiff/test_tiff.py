"""Reading TIFF, against tifffile and Pillow."""

import io
import itertools
import os

import cv2
import numpy as np
import pytest
from pictures import assert_close, assert_same, image, noise, read, srgb_encoded
from PIL import Image, ImageOps

tifffile = pytest.importorskip("tifffile")
AS_ARRAYS = ["--scale", 1, "--format", "npy", "--name", "{name}"]


def expected_of(path):
    """Pillow knows what samples mean, and tifffile reads those that it has no mode for."""
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        if page.photometric not in (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB):
            picture = ImageOps.exif_transpose(Image.open(path))
            return np.asarray(picture.convert("L" if picture.mode == "1" else "RGB"))
        array = page.asarray()
    if page.planarconfig == 2 and array.ndim == 3:
        array = np.moveaxis(array, 0, 2)
    if tuple(page.extrasamples) == (1,):
        top, alpha = np.iinfo(array.dtype).max, array[..., -1:].astype(np.int64)
        array[..., :-1] = np.where(
            alpha > 0,
            np.minimum(array[..., :-1] * np.int64(top) // np.maximum(alpha, 1), top),
            array[..., :-1],
        )
    return array.astype(np.float32) if array.dtype in (np.int8, np.int16) else array


def test_real_files_decode_as_the_references_do(warpline, data, out):
    pytest.importorskip("imagecodecs")
    paths = sorted((data / "formats/tiff").iterdir())
    warpline.resize(*paths, "-o", out, *AS_ARRAYS, "--frames", "first")
    for path in paths:
        assert_same(read(out / f"{path.name}.npy"), expected_of(path), path)


def test_every_type_and_arrangement(warpline, inputs, out):
    pytest.importorskip("imagecodecs")
    rng = np.random.default_rng(0)
    arrays = {}
    types = ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", "f8"]
    for number, (dtype, channels, cut) in enumerate(itertools.product(types, range(1, 5), ["tile", "strip"])):
        array = rng.uniform(0 if dtype[0] == "u" else -120, 120, (37, 45, channels)).astype(dtype).squeeze()
        in_planes = channels > 1 and rng.random() < 0.5
        tifffile.imwrite(
            inputs / f"{number}.tif",
            np.moveaxis(array, 2, 0) if in_planes else array,
            photometric="rgb" if channels > 2 else "minisblack",
            planarconfig=None if channels == 1 else "separate" if in_planes else "contig",
            extrasamples=["unassalpha"] * (1 - channels % 2),
            byteorder=str(rng.choice(["<", ">"])),
            bigtiff=rng.random() < 0.3,
            compression=[None, "zlib", "lzw", "packbits", "zstd"][rng.integers(5)],
            **({"tile": (16, 32)} if cut == "tile" else {"rowsperstrip": 5}),
        )
        arrays[f"{number}.tif.npy"] = array.astype(np.float32) if dtype in ("i1", "i2", "f2") else array
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    for name, array in arrays.items():
        assert_same(read(out / name), array, name)


@pytest.mark.parametrize("bits", [2, 4, 10, 12, 14])
def test_odd_depths_fill_the_range(warpline, inputs, out, bits):
    pytest.importorskip("imagecodecs")
    dtype = np.uint8 if bits < 8 else np.uint16
    levels = np.random.default_rng(bits).integers(0, 2**bits, (5, 13)).astype(dtype)
    tifffile.imwrite(inputs / "a.tif", levels, bitspersample=bits)
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    assert_same(read(out / "a.tif.npy"), np.round(levels / (2**bits - 1) * np.iinfo(dtype).max).astype(dtype))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_also_where_libtiff_converts_the_colours(warpline, inputs, out, orientation):
    tags = {0x0112: orientation}
    image().save(inputs / "rgb.tif", tiffinfo=tags)
    image().convert("YCbCr").save(inputs / "ycbcr.tif", tiffinfo=tags, compression="tiff_lzw")
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(inputs / "rgb.tif").copy()))
    assert_same(read(out / "rgb.tif.npy"), expected)
    # The way through 8-bit YCbCr and back rounds twice.
    assert_close(read(out / "ycbcr.tif.npy"), expected, 4)


@pytest.mark.parametrize("compression", ["jpeg", "tiff_lzw", "tiff_adobe_deflate", "packbits", "group4"])
def test_a_strip_that_ends_early_fails(warpline, inputs, compression):
    image((200, 60), "L").convert("1" if compression == "group4" else "L").save(
        inputs / "a.tif", compression=compression
    )
    with tifffile.TiffFile(inputs / "a.tif", mode="r+b") as file:
        counts = file.pages[0].tags["StripByteCounts"]
        counts.overwrite([count // 2 for count in counts.value])
    assert warpline.report("in", "-o", "out", *AS_ARRAYS, code=1)["in/a.tif"]["error_code"] == "damaged"


def test_damage_that_libtiff_lets_through_fails(warpline, inputs):
    file = io.BytesIO()
    tifffile.imwrite(file, np.asarray(image((300, 200))) // 16, compression="zlib")
    whole = file.getvalue()
    for at in range(2000, len(whole) - 2000, 5000):
        (inputs / f"{at}.tif").write_bytes(whole[:at] + bytes(512) + whole[at + 512 :])
    image((64, 64), "L").save(inputs / "narrow-jpeg.tif", compression="jpeg")
    with tifffile.TiffFile(inputs / "narrow-jpeg.tif", mode="r+b") as narrow:
        narrow.pages[0].tags["ImageWidth"].overwrite(99)
    assert {r.get("error_code") for r in warpline.report("in", "-o", "out", *AS_ARRAYS, code=1).values()} == {
        "damaged"
    }


def test_uncommon_meanings_of_samples(warpline, inputs, out):
    rgba, ramp = np.asarray(image(mode="RGBA")), np.linspace(0, 1, 12, dtype=np.float32).reshape(3, 4)
    tifffile.imwrite(inputs / "spare.tif", rgba, photometric="rgb", extrasamples=["unspecified"])
    cv2.imwrite(inputs / "opencv.tif", rgba[..., [2, 1, 0, 3]])
    tifffile.imwrite(inputs / "negative.tif", ramp, photometric="miniswhite")
    tifffile.imwrite(inputs / "padded.tif", np.full((64, 64), 7, np.uint8), compression="zlib")
    with tifffile.TiffFile(inputs / "padded.tif", mode="r+b") as padded:
        padded.pages[0].tags["ImageLength"].overwrite(60)
    warpline.resize("in", "-o", out, *AS_ARRAYS, env={**os.environ, "MALLOC_PERTURB_": "17"})
    assert_same(read(out / "spare.tif.npy"), rgba)
    assert_same(read(out / "opencv.tif.npy"), rgba)
    assert_same(read(out / "negative.tif.npy"), 1 - ramp)
    assert_same(read(out / "padded.tif.npy"), np.full((60, 64), 7, np.uint8))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_lab_has_the_right_white(warpline, inputs, out, dtype):
    top, unit = np.iinfo(dtype).max, np.iinfo(dtype).max // 256 + 1
    lab = np.array([[[100, 0, 0], [60, 0, 0], [60, 30, -20], [80, -20, 40]]])
    tifffile.imwrite(
        inputs / "a.tif",
        np.round(lab * [top / 100, unit, unit]).astype(int).astype(dtype),
        photometric="cielab",
    )
    warpline.resize(inputs, "-o", out, *AS_ARRAYS, "--depth", 8)
    d50 = [0.9642, 1, 0.8249]
    xyz = ((lab[..., :1] + 16) / 116 + lab[..., [1, 0, 2]] * [1 / 500, 0, -1 / 200]) ** 3 * d50
    srgb_under_d50 = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
    light = xyz @ np.linalg.inv(srgb_under_d50).T
    assert_close(read(out / "a.tif.npy"), 255 * srgb_encoded(light), 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_exact_through_a_tiff(on_device, inputs, out, tmp_path, dtype):
    values = np.random.default_rng(0).normal(0, 1e4, (9, 11, 3)).astype(dtype)
    values[0, :4, 0] = [np.inf, -0.0, np.nan, np.finfo(dtype).smallest_subnormal]
    np.save(inputs / "a.npy", values)
    on_device.resize(inputs, "-o", "tiff", "--scale", 1, "--format", "tiff")
    on_device.resize("tiff", "-o", out, *AS_ARRAYS)
    assert tifffile.imread(tmp_path / "tiff/a.tiff").tobytes() == values.tobytes()
    assert read(out / "a.tiff.npy").tobytes() == values.tobytes()


def test_numeric_results_come_back_from_tiff(on_device, inputs, out, tmp_path):
    for mode in ["L", "LA", "RGB", "RGBA"]:
        image(mode=mode).save(inputs / f"{mode}.png")
    on_device.on("dct", inputs, "-o", "coef", "--format", "tiff")
    on_device.on("idct", "coef", "-o", out)
    for path in inputs.iterdir():
        assert_same(read(out / path.name), read(path), path)

    on_device.on("polar", inputs / "L.png", "-o", "spectrum.tiff", "--mode", "spectrum")
    on_device.on("polar", "spectrum.tiff", "-o", "back.png", "--mode", "spectrum", "--inverse")
    assert_same(read(tmp_path / "back.png"), read(inputs / "L.png"))

    field = noise(np.random.default_rng(0), (6, 7, 2)).astype(np.float32)
    on_device.on("polar", on_device.save("field.npy", field), "-o", "polar.tiff")
    on_device.on("polar", "polar.tiff", "-o", "xy.npy", "--inverse")
    assert_close(read(tmp_path / "xy.npy"), field, 1e-3)


def test_signed_samples_are_not_inverted(warpline, inputs, out):
    values = np.array([[-300, 0, 7]], np.int16)
    tifffile.imwrite(inputs / "a.tif", values, photometric="miniswhite")
    assert "as they are stored" in warpline.resize(inputs, "-o", out, "--scale", 1, "--format", "npy").stderr
    assert np.array_equal(np.load(out / "a.npy"), values)
