"""Colour profiles and HDR, against Pillow."""

import io
import json
import struct
import zlib

import numpy as np
import pytest
from calls import COPY
from formats import CARRIERS, png_with
from pictures import assert_close, assert_same, from_opencv, image, pillow_resize, read, srgb_encoded
from PIL import ExifTags, Image, ImageCms

SRGB = ImageCms.createProfile("sRGB")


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


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_srgb_converts_the_colours_beside_several_bands(on_device, inputs, out, adobe, dtype, white):
    tifffile = pytest.importorskip("tifffile")
    stored = (np.dstack([image(), image(mode="LA", seed=1)]) * (white / 255)).astype(dtype)
    tifffile.imwrite(
        inputs / "a.tif",
        stored,
        photometric="rgb",
        planarconfig="contig",
        extrasamples=[0, 0],
        iccprofile=adobe,
    )
    expected = np.asarray(in_srgb(image(), adobe))
    on_device.resize(inputs, "-o", out, *COPY, "--color", "srgb")
    with tifffile.TiffFile(out / "a.tif") as file:
        assert "InterColorProfile" not in file.pages[0].tags
        assert_close(np.minimum(file.asarray()[..., :3] * (255 / white), 255), expected, 1)
        assert_same(file.asarray()[..., 3:], stored[..., 3:])
    on_device.resize(inputs, "-o", out, *COPY, "--color", "srgb", "--channels", "rgb", "--format", "npy")
    assert_close(np.minimum(read(out / "a.npy") * (255 / white), 255), expected, 1)


def test_srgb_converts_the_gray_beside_several_bands(warpline, inputs, out, adobe):
    tifffile = pytest.importorskip("tifffile")
    linear = made_profile(b"mntr", b"GRAY", b"XYZ ", b"kTRC", b"curv" + bytes(8))
    stored = np.asarray(image(), np.uint16) * 257
    for name, profile in [("gray", linear), ("unfit", adobe)]:
        tifffile.imwrite(
            inputs / f"{name}.tif",
            stored,
            photometric="minisblack",
            planarconfig="contig",
            iccprofile=profile,
        )
    records = warpline.report("in", "-o", out, *COPY, "--color", "srgb", "--format", "npy")
    assert_close(read(out / "gray.npy")[..., 0] / 257, 255 * srgb_encoded(stored[..., 0] / 65535), 1)
    assert_same(read(out / "gray.npy")[..., 1:], stored[..., 1:])
    assert "not for this kind of picture" in records["in/unfit.tif"]["warnings"][0]
    assert_same(read(out / "unfit.npy"), stored)


def test_srgb_keeps_alpha_gray_and_16_bits(warpline, inputs, out, adobe):
    image(mode="RGBA").save(inputs / "alpha.png", icc_profile=adobe)
    linear = made_profile(b"mntr", b"GRAY", b"XYZ ", b"kTRC", b"curv" + struct.pack(">4xIH2x", 1, 256))
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    Image.fromarray(ramp).save(inputs / "ramp.tif", icc_profile=linear)
    levels = (ramp // 256).astype(np.uint8)
    Image.fromarray(levels).save(inputs / "gray.png", icc_profile=linear)
    Image.fromarray(np.dstack([levels, levels.T])).save(inputs / "gray_alpha.png", icc_profile=linear)
    image().save(inputs / "broken.jpg", icc_profile=adobe[:200])
    records = warpline.report("in", "-o", out, *COPY, "--color", "srgb", "--format", "png")
    assert_close(read(out / "alpha.png"), np.asarray(in_srgb(image(mode="RGBA"), adobe)), 1)
    assert_same(read(out / "alpha.png")[..., 3], np.asarray(image(mode="RGBA"))[..., 3])
    assert_close(from_opencv(out / "ramp.png"), 65535 * srgb_encoded(ramp / 65535), 1)
    assert_close(read(out / "gray.png"), 255 * srgb_encoded(levels / 255), 0.6)
    assert_same(read(out / "gray_alpha.png"), np.dstack([read(out / "gray.png"), levels.T]))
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


def to_xyz(*points):
    *corners, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in points)
    return np.transpose(corners) * np.linalg.solve(np.transpose(corners), white)


D65 = (0.3127, 0.329)
REC709 = [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06), D65]
ADOBE = [(0.64, 0.33), (0.21, 0.71), (0.15, 0.06), D65]
P3 = [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06), D65]
REC2020 = [(0.708, 0.292), (0.17, 0.797), (0.131, 0.046), D65]


def shown(light, primaries):
    """In sRGB, from linear light."""
    return 255 * srgb_encoded((light @ (np.linalg.inv(to_xyz(*REC709)) @ to_xyz(*primaries)).T).clip(0, 1))


def gama(gamma):
    return b"gAMA", struct.pack(">I", round(100000 / gamma))


def chrm(primaries):
    return b"cHRM", np.round(np.roll(primaries, 1, 0) * 100000).astype(">u4").tobytes()


def muted(mode="RGB"):
    """Colours that lie within sRGB in any of these spaces."""
    return Image.fromarray(np.asarray(image()) // 6 + 110).convert(mode)


@pytest.mark.parametrize("mode", ["RGB", "L", "P"])
@pytest.mark.parametrize(
    ("chunks", "gamma", "primaries"),
    [
        ([gama(1)], 1, REC709),
        ([gama(1.8), chrm(ADOBE)], 1.8, ADOBE),
        ([chrm(P3)], None, P3),
        ([(b"cICP", bytes([12, 13, 0, 1])), gama(1)], None, P3),
        ([(b"cICP", bytes([9, 8, 0, 1]))], 1, REC2020),
        ([(b"sRGB", b"\0"), gama(1)], None, REC709),
        ([gama(2.2), chrm(REC709)], None, REC709),
    ],
)
def test_every_way_that_a_png_names_its_colours_is_applied_or_carried(
    on_device, inputs, tmp_path, mode, chunks, gamma, primaries
):
    (inputs / "a.png").write_bytes(png_with(muted(mode), *chunks))
    levels = np.asarray(muted(mode).convert("RGB")) / 255
    expected = shown(levels**gamma if gamma else ((levels + 0.055) / 1.055) ** 2.4, primaries)
    for extension in ["png", "tiff", "bmp", "webp"]:
        on_device.resize(
            "in/a.png", "-o", f"in/{extension}.{extension}", *COPY, *["--lossless"] * (extension == "webp")
        )
        assert_same(np.asarray(Image.open(inputs / f"{extension}.{extension}").convert("RGB")) / 255, levels)
    on_device.resize("in", "-o", "out", *COPY, "--color", "srgb", "--format", "png")
    for path in (tmp_path / "out").iterdir():
        assert_close(np.asarray(Image.open(path).convert("RGB")), expected, 1.5, path)
        assert "icc_profile" not in Image.open(path).info


def test_a_narrow_range_is_widened(warpline, inputs, out):
    (inputs / "a.png").write_bytes(png_with(image(), (b"cICP", bytes([1, 13, 0, 0]))))
    warpline.resize("in", "-o", out, *COPY)
    assert_close(read(out / "a.png"), ((np.asarray(image()) - 16.0) / 219 * 255).clip(0, 255), 0.5)


def pq(nits):
    power = (nits / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(
        scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.abs(12 * scene - 0.28466892)) + 0.55991073
    )


@pytest.mark.parametrize(("transfer", "signal"), [(16, pq), (18, hlg)])
@pytest.mark.parametrize("flags", [["--format", "tiff"], ["--color", "srgb"]])
def test_hdr_is_carried_into_png_and_else_tone_mapped(on_device, inputs, out, transfer, signal, flags):
    nits = np.array([[0, 1, 10, 36.5, 150, 203, 400, 1000]])
    stored = np.round(65535 * signal(nits)).astype(np.uint16)
    cicp = bytes([9, transfer, 0, 1])
    (inputs / "a.png").write_bytes(png_with(Image.fromarray(stored), (b"cICP", cicp)))
    on_device.resize("in", "-o", "kept.png/", *COPY)
    assert b"cICP" + cicp in (on_device.folder / "kept.png/a.png").read_bytes()
    assert_same(read(on_device.folder / "kept.png/a.png"), stored)
    on_device.resize("in", "-o", out, *COPY, *flags)
    (mapped,) = read(next(out.iterdir())) / 257
    assert_close(mapped[:5], 255 * srgb_encoded(nits[0, :5] / 203), 0.1)
    assert 240 < mapped[5] < mapped[6] < mapped[7] < 255


PADDINGS = [
    ["resize", "--size", "20x20", "--fit", "contain"],
    ["crop", "--size", "20x20"],
    ["rotate", "--angle", 45],
]


@pytest.mark.parametrize(("transfer", "signal"), [(16, pq), (18, hlg)])
@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
@pytest.mark.parametrize("job", PADDINGS, ids=lambda job: job[0])
def test_hdr_is_padded_relative_to_reference_white(on_device, tmp_path, transfer, signal, kind, job):
    black = Image.fromarray(np.zeros((8, 16), kind))
    (tmp_path / "a.png").write_bytes(png_with(black, (b"cICP", bytes([9, transfer, 0, 1]))))
    top = np.iinfo(kind).max
    for background, level in [
        ("white", top * signal(203)),
        ("gray", top * signal(203 * 0.21586)),
        (200, 200),
    ]:
        on_device.on(*job, "a.png", "-o", "b.png", "--background", background)
        assert read(tmp_path / "b.png")[0, 0] == np.round(level), background


@pytest.mark.parametrize("transfer", [16, 18])
@pytest.mark.parametrize(
    ("mode", "flags"), [("RGB", []), ("P", ["--filter", "nearest"]), ("RGBA", ["--channels", "rgb"])]
)
def test_a_background_in_hdr_is_the_colour_named(on_device, tmp_path, transfer, mode, flags):
    # The picture with alpha is transparent and needs no padding, so it shows what is laid under it.
    picture = Image.new(mode, (20, 20)) if mode == "RGBA" else image((16, 8)).quantize(5).convert(mode)
    (tmp_path / "a.png").write_bytes(png_with(picture, (b"cICP", bytes([9, transfer, 0, 1]))))
    for background, shown_as in [([], [243] * 3), (["--background", "200,120,80"], [200, 120, 80])]:
        on_device.on(*PADDINGS[0], "a.png", "-o", "b.png", *flags, *background)
        assert Image.open(tmp_path / "b.png").mode == mode[:3]
        on_device.resize("b.png", "-o", "c.npy", *COPY, "--channels", "rgb")
        # One level of 8-bit PQ is two or three of sRGB.
        assert_close(read(tmp_path / "c.npy")[0, 0], np.array(shown_as), 3)


def test_the_default_padding_follows_the_inputs_depth_also_where_it_is_tone_mapped(warpline, inputs, out):
    for kind in ["uint8", "uint16"]:
        picture = Image.fromarray(np.full((8, 16), np.iinfo(kind).max // 2, kind))
        (inputs / f"{kind}.png").write_bytes(png_with(picture, (b"cICP", bytes([9, 16, 0, 1]))))
    for flags, corners in [([], [255, 0]), (["--background", "white"], [255, 255])]:
        warpline.on(*PADDINGS[0], "in", "-o", out, "--color", "srgb", "--depth", 8, *flags)
        assert [read(out / name)[0, 0] for name in ["uint8.png", "uint16.png"]] == corners


def test_a_profile_that_libpng_would_drop_is_carried_and_a_broken_one_is_named(warpline, inputs, out, adobe):
    odd = adobe[:64] + b"\xff\xff\0\0" + adobe[68:] + b"\0"
    (inputs / "odd.png").write_bytes(png_with(image(), (b"iCCP", b" a name \0\0" + zlib.compress(odd))))
    (inputs / "broken.png").write_bytes(png_with(image(), (b"iCCP", b"a\0\0junk")))
    records = warpline.report("in", "-o", out, *COPY, "--format", "jpg")
    assert Image.open(out / "odd.jpg").info["icc_profile"] == odd
    assert "profile is broken" in records["in/broken.png"]["warnings"][0]


@pytest.mark.parametrize("extension", CARRIERS)
def test_exifs_adobe_rgb_becomes_a_profile_and_is_not_applied_twice(on_device, inputs, tmp_path, extension):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    if extension == "tiff":
        # Pillow misplaces a third level of directories in a TIFF, so this has the word that some cameras use.
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 2}
    muted().save(inputs / f"a.{extension}", exif=exif.tobytes())
    stored = Image.open(inputs / f"a.{extension}")
    expected = shown((np.asarray(stored) / 255) ** (563 / 256), ADOBE)
    on_device.resize("in", "-o", "kept", *COPY, "--format", "png")
    assert_close(
        np.asarray(in_srgb(stored, Image.open(tmp_path / "kept/a.png").info["icc_profile"])), expected, 1.5
    )
    for source, target in [("in", "once"), ("once", "twice")]:
        on_device.resize(
            source, "-o", target, *COPY, "--format", "png", "--color", "srgb", "--metadata", "keep"
        )
        assert_close(read(tmp_path / target / "a.png"), expected, 1.5)
