"""The small inputs of cases/ in the test data, each with the result that its README gives."""

import numpy as np
import pytest
from pictures import assert_close, assert_same, read
from PIL import Image, ImageOps

tifffile = pytest.importorskip("tifffile")


@pytest.fixture
def case(on_device, data):
    """Resizes one of them, and returns its output's path, or its record if it is to fail or warn."""

    def run(name, *flags, code=0, warns=False):
        size = [] if "--scale" in flags else ["--scale", 1]
        (record,) = on_device.report(data / "cases" / name, "-o", "out", *size, *flags, code=code).values()
        assert ("warnings" in record) == warns, record
        return record if code else on_device.folder / record["outputs"][0]

    return run


@pytest.mark.parametrize(
    ("name", "flags", "pixel", "levels"),
    [
        ("tga_32_no_alpha_bits.tga", [], (200, 100, 50), 0),
        ("psd_adobe_profile.psd", ["--color", "srgb"], (0, 181, 42), 1),
        ("psd_32_bit.psd", [], (188, 188, 188), 0),
        ("png_gama_1.0.png", ["--color", "srgb"], (137, 137, 137), 0),
        ("png_gama_1.0.png", [], (64, 64, 64), 0),
        ("png_cicp_p3.png", ["--color", "srgb"], (216, 69, 51), 1),
        ("png_cicp_pq.png", ["--format", "jpg"], (245, 245, 245), 10),
        ("jpeg_dcf_adobergb.jpg", ["--color", "srgb", "--format", "png"], (0, 181, 42), 2),
        ("hdr_mid_gray.hdr", ["--format", "jpg"], (118, 118, 118), 0),
    ],
)
def test_flat_colours(case, name, flags, pixel, levels):
    result = read(case(name, *flags))
    assert_close(result, np.broadcast_to(pixel, (*result.shape[:2], 3)), levels)


def test_bands_and_alpha(case):
    with tifffile.TiffFile(case("tiff_two_bands.tif", "--scale", 0.5)) as file:
        assert (file.asarray() == (200, 0)).all()
        assert file.pages[0].extrasamples == (0,)
    colors = np.unique(read(case("tiff_cmyk_alpha.tif")).reshape(-1, 4), axis=0).tolist()
    assert [color for color in colors if color[3] != 0] == [[255, 0, 0, 255]]
    assert len(colors) == 2


def test_colours_that_are_carried_and_metadata_that_is_not(case):
    assert b"Adobe RGB" in Image.open(case("jpeg_dcf_adobergb.jpg")).info["icc_profile"].replace(b"\0", b"")
    assert "icc_profile" in Image.open(case("png_gama_1.0.png")).info
    assert b"gain" not in case("jpeg_gain_map.jpg", "--metadata", "keep").read_bytes()


@pytest.mark.parametrize(
    ("name", "words"), [("psd_no_merged_picture.psd", "merged picture"), ("jpeg_lossless.jpg", "lossless")]
)
def test_what_is_not_read(case, name, words):
    record = case(name, code=1)
    assert (record["error_code"], words in record["error"]) == ("unsupported", True)


@pytest.mark.parametrize(
    "name", ["psd_gray.psd", "png_rgb_trns_before_plte.png", "avif_gray_limited_range.avif"]
)
def test_pillows_pixels(case, data, name):
    assert_same(
        read(case(name, "--channels", "rgba")), np.asarray(Image.open(data / "cases" / name).convert("RGBA"))
    )


def test_a_mirrored_avif_of_10_bits(case, data):
    """It has no `nclx` box, so its chroma is repeated, unlike Pillow's. Only the gray is compared."""
    expected = ImageOps.exif_transpose(Image.open(data / "cases/avif_10_bit_mirrored.avif")).convert("L")
    gray = read(case("avif_10_bit_mirrored.avif", "--depth", 8, "--channels", "gray"))
    assert np.abs(gray - np.asarray(expected, int)).mean() < 1


@pytest.mark.parametrize(
    ("name", "end"),
    [("jpeg_no_eoi.jpg", b"\xff\xd9"), ("jpeg_no_eoi_trailer.jpg", b"\xff\xd9"), ("png_no_iend.png", b"")],
)
def test_files_without_their_end(case, data, tmp_path, name, end):
    (tmp_path / "whole").write_bytes((data / "cases" / name.replace("_trailer", "")).read_bytes() + end)
    assert_same(read(case(name, "--format", "npy", warns=True)), read(tmp_path / "whole"))


def test_resolution(case, data):
    assert Image.open(case("dpi_300.jpg", "--scale", 0.5)).info["dpi"] == (150, 150)
    fax, given = case("fax_204x98.tif"), data / "cases/fax_204x98.tif"
    assert Image.open(fax).info["dpi"] == (204, 98)
    assert_same(read(fax), read(given))
    assert fax.stat().st_size < 1.2 * given.stat().st_size


def test_values(case):
    with tifffile.TiffFile(case("geotiff_nodata.tif", "--scale", 0.5)) as file:
        assert (np.unique(file.asarray()).tolist(), file.pages[0].nodata) == ([-9999, 100], -9999)
    mask = Image.open(case("palette_mask.png", "--scale", 0.5, "--filter", "nearest"))
    assert (mask.mode, np.unique(mask).tolist()) == ("P", [0, 1, 2])
    ramp = read(case("tiff_12_in_16.tif", "--format", "jpg"))
    assert (ramp.min(), ramp.max()) == (0, 255)
    assert Image.open(case("tiff_thumbnail_then_subifd.tif")).size == (48, 32)
