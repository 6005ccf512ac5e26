"""Palettes, resolution and lossless compression go from an input into its outputs."""

import numpy as np
import pytest
from calls import COPY
from formats import psd_bytes
from pictures import assert_same, codes, image, oriented, pillow_resize, read
from PIL import ExifTags, Image, ImageOps

CARRIERS = ["jpg", "png", "tiff", "bmp"]


def mask(colors=5):
    picture = Image.fromarray(np.random.default_rng(0).integers(0, colors, (30, 40), np.uint8)).convert("P")
    picture.putpalette(np.random.default_rng(1).integers(0, 250, 3 * colors, np.uint8).tobytes())
    return picture


def assert_has_palette(path, indices, source):
    picture = Image.open(path)
    assert picture.mode == "P", path
    assert_same(np.asarray(picture), indices, path)
    count = 3 * (np.asarray(source).max().item() + 1)
    assert picture.getpalette()[:count] == source.getpalette()[:count]


@pytest.mark.parametrize("extension", ["png", "tiff", "bmp"])
@pytest.mark.parametrize(
    ("call", "moved"),
    [
        ("resize --scale 1", lambda a: a),
        ("resize --scale 2 --filter nearest", lambda a: a.repeat(2, 0).repeat(2, 1)),
        ("resize --size 30x30 --fit cover", lambda a: a[:, 5:35]),
        (
            "resize --size 40x32 --fit contain --background 3",
            lambda a: np.pad(a, [(1, 1), (0, 0)], constant_values=3),
        ),
        (
            "homography --matrix 1,0,1,0,1,0,0,0,1 --filter nearest --background 0",
            lambda a: np.pad(a, [(0, 0), (1, 0)])[:, :-1],
        ),
        ("tensor slice --axis 1 --start 2 --length 9", lambda a: a[:, 2:11]),
        ("tensor transpose --axes 1,0,2", np.transpose),
    ],
)
def test_moved_pixels_keep_their_palette_and_indices(on_device, inputs, out, extension, call, moved):
    for kind in ["png", "tiff", "bmp", "gif", "tga"]:
        mask().save(inputs / f"{kind}.{kind}", optimize=False)
    colors = np.resize(mask().getpalette(), (256, 3)).astype(np.uint8).T.tobytes()
    (inputs / "psd.psd").write_bytes(psd_bytes(np.asarray(mask()), mode=2, colors=colors))
    on_device.on(*call.split(), "in", "-o", out, "--format", extension)
    for path in inputs.iterdir():
        assert_has_palette(out / f"{path.stem}.{extension}", moved(np.asarray(mask())), mask())


def test_a_palette_is_turned_upright_and_keeps_its_transparency_and_padding(on_device, inputs, out):
    mask().save(inputs / "a.png", transparency=bytes([255, 0, 128]), exif=oriented(6))
    upright = ImageOps.exif_transpose(Image.open(inputs / "a.png"))
    expected = ImageOps.expand(upright.convert("RGBA"), (1, 0), "white")
    for extension, mode in [("png", "P"), ("tiff", "RGBA")]:
        on_device.resize("in", "-o", out, "--size", "32x40", "--fit", "contain", "--format", extension)
        result = Image.open(out / f"a.{extension}")
        assert result.mode == mode
        assert_same(np.asarray(result.convert("RGBA")), np.asarray(expected))


def test_a_palette_is_expanded_where_values_are_computed_or_asked_for(on_device, inputs, out):
    mask().save(inputs / "a.png")
    on_device.resize("in", "-o", out, "--scale", 0.5)
    assert_same(read(out / "a.png"), pillow_resize(mask().convert("RGB"), (20, 15)))
    for flags in [["--channels", "rgb"], ["--format", "npy"]]:
        (record,) = on_device.report("in", "-o", out, *COPY, *flags).values()
        assert_same(read(on_device.folder / record["outputs"][0]), np.asarray(mask().convert("RGB")))


def test_channels_index_reads_indices_as_gray(on_device, inputs, out):
    mask().save(inputs / "a.png")
    mask().save(inputs / "b.gif", optimize=False)
    Image.fromarray(np.asarray(mask())).save(inputs / "gray.png")
    image().save(inputs / "rgb.png")
    job = ["in", "-o", "out/all.npy", "--stack", "--scale", 0.5, "--filter", "nearest", "--channels", "index"]
    assert codes(on_device.report(*job, code=1))["rgb.png"] == "mismatch"
    assert_same(read(out / "all.npy")[..., 0], np.stack([pillow_resize(mask(), (20, 15), "nearest")] * 3))


def dpi_of(path):
    dpi = Image.open(path).info.get("dpi", (0, 0))
    # Pillow reads a TIFF that names none as 1.
    return pytest.approx([float(each) for each in dpi], abs=0.02) if dpi[0] > 1 else None


@pytest.mark.parametrize("extension", CARRIERS)
@pytest.mark.parametrize(
    ("call", "dpi"),
    [
        ("resize --scale 1", [300, 200]),
        ("resize --scale 0.5 --draft", [150, 100]),
        ("resize --size 80x15 --fit fill", [600, 100]),
        ("resize --size 15x15 --fit cover", [150, 100]),
        ("resize --size 20x90 --fit contain", [150, 100]),
        ("resize --scale 0.5 --dpi 72", [72, 72]),
        ("resize --scale 0.5 --dpi none", None),
        ("homography --matrix 0,2,0,-2,0,80,0,0,1", [400, 600]),
        ("polar --mode unwrap", None),
    ],
)
def test_resolution_is_scaled_with_the_picture(on_device, inputs, out, extension, call, dpi):
    for kind in CARRIERS:
        image().save(inputs / f"{kind}.{kind}", dpi=(300, 200))
    on_device.on(*call.split(), "in", "-o", out, "--format", extension)
    assert [dpi_of(path) for path in out.iterdir()] == [dpi] * 4


def test_resolution_in_other_forms(on_device, inputs, out):
    exif = oriented(6)
    exif.update(
        {ExifTags.Base.XResolution: 100, ExifTags.Base.YResolution: 50, ExifTags.Base.ResolutionUnit: 3}
    )
    image().save(inputs / "exif.jpg", exif=exif)
    image().save(inputs / "webp.webp", exif=exif)
    for dpi in [72, 96]:
        for kind in CARRIERS:
            image().save(inputs / f"{dpi}{kind}.{kind}", dpi=(dpi, dpi))
    image().save(inputs / "ratio.tiff", x_resolution=2, y_resolution=1, resolution_unit=1)
    on_device.resize("in", "-o", out, "--scale", 2, "--format", "png", "--metadata", "keep")
    assert {path.stem: dpi_of(path) for path in out.iterdir() if dpi_of(path) is not None} == {
        "exif": [254, 508],
        "webp": [254, 508],
    }
    tags = Image.open(out / "exif.png").getexif()
    assert [tags[tag] for tag in (0x011A, 0x011B, 0x0128)] == [254, 508, 2]
    across, down = Image.open(out / "ratio.png").info["aspect"]
    assert across == 2 * down


def test_a_lossless_webp_stays_so_unless_a_quality_is_given(on_device, inputs, out):
    image().save(inputs / "lossless.webp", lossless=True)
    image().save(inputs / "lossy.webp")
    on_device.resize("in", "-o", out, "--scale", 0.5)
    assert_same(read(out / "lossless.webp"), pillow_resize(image(), (20, 15)))
    assert b"VP8L" not in (out / "lossy.webp").read_bytes()
    on_device.resize("in", "-o", out, "--scale", 0.5, "--quality", 90)
    assert b"VP8L" not in (out / "lossless.webp").read_bytes()


@pytest.mark.parametrize(
    ("mode", "stored", "flags", "written"),
    [
        ("RGB", None, [], "raw"),
        ("RGB", "tiff_lzw", [], "tiff_adobe_deflate"),
        ("I;16", "packbits", [], "tiff_adobe_deflate"),
        ("F", "tiff_adobe_deflate", [], "tiff_adobe_deflate"),
        ("RGBA", None, ["--compression", "lzw"], "tiff_lzw"),
        ("L", "tiff_lzw", ["--compression", "none"], "raw"),
        ("1", "group3", [], "group4"),
        ("1", "group4", ["--scale", 0.5, "--filter", "nearest"], "group4"),
        ("1", "group4", ["--scale", 0.5], "tiff_adobe_deflate"),
        ("1", "group4", ["--compression", "deflate"], "tiff_adobe_deflate"),
    ],
)
def test_a_compressed_tiff_stays_compressed(on_device, inputs, out, mode, stored, flags, written):
    image((333, 250), "RGB" if "RGB" in mode else "L").convert(mode).save(
        inputs / "a.tif", compression=stored
    )
    size = [] if "--scale" in flags else COPY
    on_device.resize("in", "-o", out, *size, *flags)
    on_device.resize("in", "-o", out, *size, *(flags if not size else []), "--format", "npy")
    result = Image.open(out / "a.tif")
    assert result.info["compression"] == written
    assert_same(np.asarray(result.convert("L") if result.mode == "1" else result), read(out / "a.npy"))


@pytest.mark.parametrize(("unit", "jpeg_density"), [("um", (40000, 40000)), ("nm", (1, 1))])
def test_imagejs_unit_gives_the_resolution(warpline, tmp_path, unit, jpeg_density):
    tifffile = pytest.importorskip("tifffile")
    pixels = np.zeros((8, 8), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pixels, imagej=True, resolution=(4, 4), metadata={"unit": unit})
    warpline.run("resize", "a.tif", "-o", "b.tif", "--scale", 0.5)
    assert Image.open(tmp_path / "b.tif").info["dpi"][0] == pytest.approx(
        50800 * (1000 if unit == "nm" else 1)
    )
    warpline.run("resize", "a.tif", "-o", "b.jpg", "--scale", 1)
    assert Image.open(tmp_path / "b.jpg").info["jfif_density"] == jpeg_density


@pytest.mark.parametrize("photometric", [0, 1])
def test_a_fax_keeps_its_polarity(warpline, tmp_path, photometric):
    fax = Image.fromarray(np.tri(16, dtype=bool))
    fax.save(tmp_path / "a.tif", compression="group4", tiffinfo={262: photometric})
    warpline.run("resize", "a.tif", "-o", "b.tif", "--scale", 1)
    assert Image.open(tmp_path / "b.tif").tag_v2[262] == photometric
    assert np.array_equal(Image.open(tmp_path / "b.tif"), Image.open(tmp_path / "a.tif"))
