"""EXIF and XMP, against Pillow."""

import struct

import pytest
from calls import COPY
from formats import CARRIERS, saved
from pictures import assert_same, image, read
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6" exif:GPSLatitude="48,51.5N"/></x:xmpmeta>'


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


@pytest.mark.parametrize("extension", CARRIERS)
def test_no_copy_of_the_uncropped_picture_is_kept(warpline, inputs, out, extension):
    thumbnail, preview = (bytes(saved(image(seed=seed), "JPEG")) for seed in (1, 2))
    strip = b"raw thumbnail" * 3
    entry = struct.Struct("<HHII").pack
    exif = b"II*\0\x08\0\0\0\1\0" + entry(0x8769, 4, 1, 26) + struct.pack("<I", 44)
    exif += b"\1\0" + entry(0x927C, 7, len(preview) + 8, 98) + bytes(4)
    start = 98 + len(preview) + 8
    exif += b"\4\0" + entry(0x111, 4, 1, start) + entry(0x117, 4, 1, len(strip))
    exif += entry(0x201, 4, 1, start + len(strip)) + entry(0x202, 4, 1, len(thumbnail)) + bytes(4)
    exif += b"Note" + preview + b"etoN" + strip + thumbnail
    xmp = (
        '<x:xmpmeta><rdf:Description xmlns:m="http://ns.adobe.com/hdr-gain-map/1.0/" m:Version="1.0"'
        ' dc:title="Kept" xmlns:xmp="http://ns.adobe.com/xap/1.0/">'
        "<xmp:Thumbnails><rdf:Alt><a/>secret</rdf:Alt></xmp:Thumbnails>"
        "<xmp:Rating>5</xmp:Rating></rdf:Description></x:xmpmeta>"
    )
    image().save(inputs / "a.jpg", exif=b"Exif\0\0" + exif, xmp=xmp.encode())
    warpline.resize(
        "in", "-o", out, "--size", "9x9", "--fit", "cover", "--metadata", "keep", "--format", extension
    )
    content = (out / f"a.{extension}").read_bytes()
    assert [part for part in (thumbnail[-60:], preview[-60:], strip) if part in content] == []
    assert b"Note" + bytes(len(preview)) + b"etoN" in content
    assert Image.open(out / f"a.{extension}").info["xmp"] == (
        b'<x:xmpmeta><rdf:Description dc:title="Kept" xmlns:xmp="http://ns.adobe.com/xap/1.0/">'
        b"<xmp:Rating>5</xmp:Rating></rdf:Description></x:xmpmeta>"
    )
