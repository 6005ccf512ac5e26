"""A file with all its pixels is read, and one that has lost some is not."""

import re
import struct
import zlib

import numpy as np
import pytest
from archives import pixels
from calls import FOLDER_TO_ARRAYS
from formats import chunk, png_with, saved
from pictures import assert_same, codes, image, photo, read
from PIL import Image

tifffile = pytest.importorskip("tifffile")
END = b"\xff\xd9"
FORMS = {
    "plain": {},
    "fine": {"quality": 97, "subsampling": 0},
    "own-codes": {"optimize": True},
    "restarts": {"restart_marker_rows": 2},
    "progressive": {"progressive": True},
}


def jpeg(form, size=(320, 240)):
    return saved(photo(np.random.default_rng(0), *size), "JPEG", **FORMS[form])


def starts_of_scans(content):
    return [found.start() for found in re.finditer(b"\xff\xda", content)]


@pytest.mark.parametrize("form", FORMS)
def test_padding_a_trailer_and_a_missing_end_only_warn(on_device, inputs, out, form):
    whole, rng = jpeg(form), np.random.default_rng(0)
    body = whole[:-2]
    variants = [
        body,
        body + b"\xff",
        whole + b"a trailer",
        body + b"a trailer" * 9,
        body + bytes(900),
        body + jpeg("plain"),
    ]
    variants += [body + rng.bytes(3000) for _ in range(5)]
    variants += [body + filler * count + END for filler in (b"\0", b"\x55") for count in (20, 700)]
    if form != "progressive":
        variants.append(body + b"written by a camera " * 5 + END)
    for number, content in enumerate(variants):
        (inputs / f"{number}.jpg").write_bytes(content)
    assert all("warnings" in record for record in on_device.report(*FOLDER_TO_ARRAYS).values())
    for number in range(len(variants)):
        assert_same(read(out / f"{number}.npy"), pixels(whole), number)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("filler", ["zeros", "ones", "random"])
def test_an_overwritten_sector_fails(on_device, inputs, out, form, filler):
    """A sector that happens to decode to as many blocks as it replaced leaves no sign, and is rare."""
    whole, rng = jpeg(form, (640, 480)), np.random.default_rng(0)
    for at in range(1024, len(whole) - 512, 512 * (len(whole) // 51200 + 1)):
        sector = {"zeros": bytes(512), "ones": b"\xff" * 512, "random": rng.bytes(512)}[filler]
        (inputs / f"{at}.jpg").write_bytes(whole[:at] + sector + whole[at + 512 :])
    records = on_device.report(*FOLDER_TO_ARRAYS, code=1)
    passed = [name for name, code in codes(records).items() if code != "damaged"]
    spoilt = [
        name
        for name in passed
        if np.abs(read(out / f"{name[:-4]}.npy") - pixels(whole).astype(int)).max() > 16
    ]
    assert [name for name in spoilt if "warnings" in records[f"in/{name}"]] == []
    assert len(spoilt) <= (
        0 if (filler, form) in [("zeros", "plain"), ("zeros", "fine")] else len(records) // 25
    )


@pytest.mark.parametrize("form", FORMS)
def test_a_file_whose_end_is_lost_fails_whatever_follows(on_device, inputs, form):
    whole, rng = jpeg(form), np.random.default_rng(0)
    for percent in (30, 60, 90):
        kept = whole[: len(whole) * percent // 100]
        for name, tail in {
            "none": b"",
            "end": END,
            "zeros": bytes(len(whole)),
            "junk": rng.bytes(len(whole)),
        }.items():
            (inputs / f"{percent}-{name}.jpg").write_bytes(kept + tail)
    for number, start in enumerate(starts_of_scans(whole)[1:]):
        (inputs / f"scan{number}.jpg").write_bytes(whole[:start])
    verdicts = codes(on_device.report(*FOLDER_TO_ARRAYS, code=1))
    assert verdicts == dict.fromkeys(verdicts, "damaged")


def test_a_jpeg_that_lacks_a_component_fails(warpline, data, inputs):
    whole = (data / "formats/jpeg/flower_small.q85_420_non_interleaved.jpg").read_bytes()
    for number, start in enumerate(starts_of_scans(whole)[1:]):
        (inputs / f"{number}.jpg").write_bytes(whole[:start] + END)
    assert codes(warpline.report(*FOLDER_TO_ARRAYS, code=1)) == {"0.jpg": "damaged", "1.jpg": "damaged"}


def test_other_formats_without_their_end_or_with_a_trailer(warpline, inputs, out):
    picture = image().quantize(200)
    png, gif, webp = saved(picture, "PNG"), saved(picture, "GIF"), saved(picture, "WEBP", lossless=True)
    text = chunk(b"tEXt", b"Comment\0" + bytes(40))
    variants = [
        png[:-12],
        png[:-5],
        png[:-12] + text[:20],
        png[:-12] + b"junk" * 9,
        png + b"junk",
        gif[:-1],
        gif + b"junk",
        webp + b"junk",
    ]
    for number, content in enumerate(variants):
        (inputs / f"{number}.png").write_bytes(content)
    assert all("warnings" in record for record in warpline.report(*FOLDER_TO_ARRAYS).values())
    for number in range(len(variants)):
        assert_same(read(out / f"{number}.npy"), np.asarray(picture.convert("RGB")), number)


def test_transparency_before_the_palette_counts(warpline, inputs, out):
    clear = struct.pack(">3H", *np.asarray(image())[0, 0])
    (inputs / "rgb.png").write_bytes(png_with(image(), (b"tRNS", clear), (b"PLTE", bytes(6))))
    (inputs / "indexed.png").write_bytes(png_with(image().quantize(9), (b"tRNS", b"\0\x80")))
    warpline.resize(*FOLDER_TO_ARRAYS)
    for path in inputs.iterdir():
        assert_same(read(out / f"{path.stem}.npy"), np.asarray(Image.open(path).convert("RGBA")), path)


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("tag", ["ColorMap", "InterColorProfile"])
def test_a_tiff_whose_cut_tail_held_its_palette_or_profile_fails(warpline, inputs, tag, big):
    colors = np.random.default_rng(0).integers(0, 65536, (3, 256), np.uint16)
    options = {"colormap": colors} if tag == "ColorMap" else {"iccprofile": bytes(600)}
    path = inputs / "a.tif"
    tifffile.imwrite(path, np.asarray(image(mode="L")), bigtiff=big, **options)
    with tifffile.TiffFile(path) as file:
        entry = file.pages[0].tags[tag]
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, entry.offset + (12 if big else 8), len(content))
    content += content[entry.valueoffset :][: entry.valuebytecount]
    path.write_bytes(content)
    warpline.resize(*FOLDER_TO_ARRAYS)
    path.write_bytes(content[:-100])
    assert codes(warpline.report(*FOLDER_TO_ARRAYS, code=1)) == {"a.tif": "damaged"}


@pytest.mark.parametrize("below", [True, False])
def test_a_tiffs_thumbnail_gives_way_to_its_picture(warpline, inputs, out, below):
    with tifffile.TiffWriter(inputs / "a.tif") as file:
        file.write(np.asarray(image((8, 6))), subfiletype=1, subifds=1 if below else None)
        file.write(np.asarray(image()))
    assert "warnings" not in warpline.report(*FOLDER_TO_ARRAYS)["in/a.tif"]
    assert_same(read(out / "a.npy"), np.asarray(image()))


def test_sound_files_of_other_kinds_are_unsupported_in_plain_words(warpline, inputs):
    (inputs / "lossless.jpg").write_bytes(jpeg("plain").replace(b"\xff\xc0", b"\xff\xc3", 1))
    (inputs / "XYZE.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 1 +X 1\n\1\1\1\x80")
    (inputs / "CgBI.png").write_bytes(png_with(image(), (b"CgBI", zlib.compress(b"")[:4])))
    tifffile.imwrite(inputs / "raw.tif", np.zeros((4, 4), np.uint16), photometric="cfa")
    for name, record in warpline.report(*FOLDER_TO_ARRAYS, code=1).items():
        assert (record["error_code"], name[3:].split(".")[0] in record["error"]) == ("unsupported", True), (
            record
        )


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [("WEBP", "RGB", {}), ("WEBP", "RGBA", {}), ("WEBP", "RGB", {"lossless": True}), ("AVIF", "RGB", {})],
)
def test_a_download_that_stopped_ends_in_zeros(warpline, inputs, out, kind, mode, options):
    grain = Image.fromarray(np.random.default_rng(0).integers(0, 256, (50, 80, 4), np.uint8))
    picture = grain.convert(mode).resize((320, 200))
    half_flat = Image.new(mode, (1200, 1600))
    half_flat.paste(picture)
    suffix = kind.lower()
    half_flat.save(inputs / f"flat.{suffix}", **options)
    picture.save(inputs / f"whole.{suffix}", **options)
    whole = (inputs / f"whole.{suffix}").read_bytes()
    (inputs / f"stopped.{suffix}").write_bytes(whole[:-3000] + bytes(3000))
    records = warpline.report(*FOLDER_TO_ARRAYS, code=1)
    assert records[f"in/stopped.{suffix}"]["error_code"] == "damaged"
    assert {path.name for path in out.iterdir()} == {"flat.npy", "whole.npy"}
