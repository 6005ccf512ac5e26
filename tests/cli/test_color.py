"""Colour profiles and metadata, against Pillow."""

import io
import json
import struct

import numpy as np
import pytest
from pictures import assert_close, assert_same, from_opencv, image, pillow_resize, read
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

COPY = ["--scale", 1]
CARRIERS = ["jpg", "png", "webp", "tiff"]
SRGB = ImageCms.createProfile("sRGB")
XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6" exif:GPSLatitude="48,51.5N"/></x:xmpmeta>'


def in_srgb(picture, profile):
    mode = "RGB" if picture.mode == "CMYK" else picture.mode
    return ImageCms.profileToProfile(picture, io.BytesIO(profile), SRGB, outputMode=mode)


def made_profile(kind, space, connection, tag, content):
    """An ICC profile of version 2 with one tag."""
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3i",
        144 + len(content),
        0x02100000,
        kind,
        space,
        connection,
        b"acsp",
        63190,
        65536,
        54061,
    )
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, tag, 144, len(content)) + content


def printers_profile():
    corners = np.random.default_rng(0).integers([120, 116, 116], [220, 140, 140], (16, 3), np.uint8)
    # Versions of Little CMS compensate differently for a black that is not black.
    corners[0], corners[15] = (255, 128, 128), (0, 128, 128)
    ramp = bytes(range(256))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + (np.eye(3) * 65536).astype(">i4").tobytes()
    return made_profile(b"prtr", b"CMYK", b"Lab ", b"A2B0", table + ramp * 4 + corners.tobytes() + ramp * 3)


@pytest.fixture
def adobe(data):
    return Image.open(data / "formats/jpeg/rocket_adobe_rgb.jpg").info["icc_profile"]


@pytest.mark.parametrize("extension", CARRIERS)
def test_a_profile_is_carried_and_values_are_left_alone(on_device, inputs, out, adobe, extension):
    for kind in [*CARRIERS, "avif"]:
        image().save(inputs / f"{kind}.{kind}", icc_profile=adobe)
    on_device.resize(inputs, "-o", out, *COPY, "--format", extension)
    assert [Image.open(path).info["icc_profile"] for path in out.iterdir()] == [adobe] * 5
    if extension == "png":
        assert_same(read(out / "png.png"), np.asarray(image()))


def test_dropped_profiles_are_counted_unless_srgb(warpline, data, out):
    names = ["rocket_adobe_rgb.jpg", "pil_sample_rgb.jpg", "cat_progressive.jpg"]
    job = [*(data / "formats/jpeg" / name for name in names), "-o", out, *COPY, "--format", "npy"]
    assert ", 1 with a non-sRGB" in warpline.resize(*job).stderr
    assert "non-sRGB" not in warpline.resize(*job, "--color", "srgb").stderr


@pytest.mark.parametrize("name", ["rocket_adobe_rgb.jpg", "apple_gainmap_old.jpg", "portrait_2.jpg"])
def test_srgb_converts_on_load_as_pillow_does(on_device, data, tmp_path, name):
    photo = Image.open(data / "formats/jpeg" / name)
    job = [data / "formats/jpeg" / name, "--color", "srgb", "--no-orient"]
    on_device.resize(*job, "-o", "whole.png", *COPY)
    on_device.resize(*job, "-o", "small.png", "--size", "50x40", "--fit", "fill")
    whole = Image.open(tmp_path / "whole.png")
    assert_close(np.asarray(whole), np.asarray(in_srgb(photo, photo.info["icc_profile"])), 1)
    assert np.abs(np.asarray(whole, int) - photo).max() > 10
    assert_same(read(tmp_path / "small.png"), pillow_resize(whole, (50, 40)))
    assert "icc_profile" not in whole.info


def test_every_colour_of_a_wide_profile_is_pillows(on_device, inputs, out, adobe):
    levels = np.arange(0, 256, 3, np.uint8)
    cube = Image.fromarray(np.stack(np.meshgrid(levels, levels, levels), -1).reshape(len(levels), -1, 3))
    cube.save(inputs / "a.jpg", icc_profile=adobe)
    job = [inputs, "-o", out, *COPY, "--color", "srgb", "--format", "png", "--bench-json", "-"]
    assert json.loads(on_device.resize(*job).stdout)["decoded"]["gpu"] == (on_device.device == "cuda")
    assert_close(read(out / "a.png"), np.asarray(in_srgb(Image.open(inputs / "a.jpg"), adobe)), 1)


def test_floats_outside_the_gamut_stop_at_zero(warpline, inputs, out, adobe):
    tifffile = pytest.importorskip("tifffile")
    tifffile.imwrite(
        inputs / "a.tif", np.asarray(image(), np.float32) / 255, photometric="rgb", iccprofile=adobe
    )
    warpline.resize(inputs, "-o", out, *COPY, "--color", "srgb", "--format", "npy")
    assert_close(np.minimum(255 * read(out / "a.npy"), 255), np.asarray(in_srgb(image(), adobe)), 1)


def test_srgb_keeps_alpha_gray_and_16_bits(warpline, inputs, out, adobe):
    image(mode="RGBA").save(inputs / "alpha.png", icc_profile=adobe)
    linear = made_profile(b"mntr", b"GRAY", b"XYZ ", b"kTRC", b"curv" + struct.pack(">4xIH2x", 1, 256))
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    Image.fromarray(ramp).save(inputs / "ramp.tif", icc_profile=linear)
    image().save(inputs / "broken.jpg", icc_profile=adobe[:200])
    records = warpline.report("in", "-o", out, *COPY, "--color", "srgb", "--format", "png")
    assert_close(read(out / "alpha.png"), np.asarray(in_srgb(image(mode="RGBA"), adobe)), 1)
    assert_same(read(out / "alpha.png")[..., 3], np.asarray(image(mode="RGBA"))[..., 3])
    light = ramp / 65535
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    assert_close(from_opencv(out / "ramp.png"), 65535 * encoded, 1)
    assert_same(read(out / "broken.png"), read(inputs / "broken.jpg"))
    assert "profile is broken" in records["in/broken.jpg"]["warnings"][0]


@pytest.mark.parametrize("extension", ["jpg", "tiff"])
def test_cmyk_goes_through_its_profile(on_device, inputs, out, extension):
    inks = Image.frombytes("CMYK", (40, 30), image(mode="RGBA").tobytes())
    inks.save(inputs / f"profiled.{extension}", icc_profile=printers_profile())
    inks.save(inputs / f"plain.{extension}")
    done = on_device.resize(inputs, "-o", out, *COPY, "--format", "png")
    stored = Image.open(inputs / f"plain.{extension}")
    assert_same(read(out / "plain.png"), np.asarray(stored.convert("RGB")))
    assert_close(read(out / "profiled.png"), np.asarray(in_srgb(stored, printers_profile())), 1)
    assert "icc_profile" not in Image.open(out / "profiled.png").info
    assert "non-sRGB" not in done.stderr


def save_photos(folder):
    for number, kind in enumerate(CARRIERS):
        exif = Image.Exif()
        exif.endian = "<>"[number % 2]
        exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Model: "Camera 1"})
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.ExposureTime: 0.125, ExifTags.Base.ExifImageWidth: 40}
        exif[ExifTags.IFD.GPSInfo] = {
            ExifTags.GPS.GPSLatitude: (48.0, 51.0, 30.0),
            ExifTags.GPS.GPSMapDatum: "WGS-84",
        }
        options = {"xmp": XMP}
        if kind == "png":
            options["pnginfo"] = PngImagePlugin.PngInfo()
            options["pnginfo"].add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
        if kind == "tiff":
            exif[700] = XMP
        image().save(folder / f"{kind}.{kind}", exif=exif.tobytes(), **options)


@pytest.mark.parametrize("extension", CARRIERS)
def test_metadata_is_stripped_by_default(on_device, inputs, out, extension):
    save_photos(inputs)
    on_device.resize(inputs, "-o", out, "--scale", 0.5, "--format", extension)
    for kind in CARRIERS:
        assert Image.open(out / f"{kind}.{extension}").size == (15, 20)
        content = (out / f"{kind}.{extension}").read_bytes()
        assert not any(word in content for word in (b"Camera", b"WGS", b"GPS"))


@pytest.mark.parametrize("extension", CARRIERS)
@pytest.mark.parametrize(("flags", "orientation", "width"), [([], 1, 15), (["--no-orient"], 6, 20)])
def test_kept_metadata_describes_the_output(on_device, inputs, out, extension, flags, orientation, width):
    save_photos(inputs)
    on_device.resize(inputs, "-o", out, "--scale", 0.5, "--format", extension, "--metadata", "keep", *flags)
    for kind in CARRIERS:
        picture = Image.open(out / f"{kind}.{extension}")
        exif = picture.getexif()
        assert (exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model]) == (orientation, "Camera 1")
        assert exif.get_ifd(ExifTags.IFD.Exif) == {
            ExifTags.Base.ExposureTime: 0.125,
            ExifTags.Base.ExifImageWidth: width,
        }
        assert exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] == (48, 51, 30)
        assert picture.info["xmp"] == XMP.replace(b'"6"', b'"%d"' % orientation)
        assert ImageOps.exif_transpose(picture).size == (15, 20)


def test_a_cameras_exif_keeps_its_makers_notes_and_loses_its_thumbnail(warpline, data, tmp_path):
    warpline.resize(data / "formats/jpeg/flower.jpg", "-o", "a.jpg", "--size", "48x", "--metadata", "keep")
    before, after = (
        Image.open(path).getexif() for path in (data / "formats/jpeg/flower.jpg", tmp_path / "a.jpg")
    )
    assert after.get_ifd(ExifTags.IFD.Exif) == {**before.get_ifd(ExifTags.IFD.Exif), 0xA002: 48, 0xA003: 36}
    assert (bool(before.get_ifd(ExifTags.IFD.IFD1)), after.get_ifd(ExifTags.IFD.IFD1)) == (True, {})


def test_metadata_with_no_room_is_dropped_with_a_warning(warpline, inputs, out):
    image().save(inputs / "a.webp", xmp=b" " * 70000)
    record = warpline.report("in", "-o", out, *COPY, "--format", "jpg", "--metadata", "keep")["in/a.webp"]
    assert "70000 bytes of XMP" in record["warnings"][0]


def test_an_orientation_that_was_not_applied_is_not_erased(warpline, inputs, out):
    image().save(inputs / "a.jpg", xmp=XMP)
    warpline.resize(inputs, "-o", out, *COPY, "--metadata", "keep")
    assert Image.open(out / "a.jpg").info["xmp"] == XMP


def test_exif_that_leads_back_to_itself_is_copied_once(warpline, inputs, out):
    loop = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 5000) + struct.pack("<HHII", 0x8769, 4, 1, 8) * 5000
    image().save(inputs / "a.jpg", exif=loop + bytes(4))
    warpline.resize(inputs, "-o", out, *COPY, "--format", "tiff", "--metadata", "keep")
    assert_same(read(out / "a.tiff"), read(inputs / "a.jpg"))
