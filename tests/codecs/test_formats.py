"""Decoding, encoding, orientation and conversions, against Pillow, OpenCV and NumPy."""

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from calls import AS_ARRAYS, COPY
from formats import chunk, psd_bytes, saved
from pictures import MODES, assert_same, flattened, from_opencv, image, noise, oriented, pillow_resize, read
from PIL import Image, ImageOps

NOT_READ = {"testorig12.jpg"}


def as_rgba(array):
    array = np.atleast_3d(array)
    has_alpha = array.shape[2] % 2 == 0
    color = array[..., :-1] if has_alpha else array
    alpha = array[..., -1:] if has_alpha else np.full_like(array[..., :1], np.iinfo(array.dtype).max)
    return np.concatenate([np.broadcast_to(color, (*array.shape[:2], 3)), alpha], 2)


@pytest.mark.parametrize("kind", ["jpeg", "png", "bmp", "gif", "pnm", "tga", "hdr", "webp"])
def test_real_files_decode_as_the_references_do(warpline, data, out, kind):
    folder = data / "formats" / kind
    paths = sorted(folder.iterdir())
    refused = NOT_READ & {path.name for path in paths}
    records = warpline.report(folder, "-o", out, *AS_ARRAYS, "--name", "{name}", code=1 if refused else 0)
    for path in paths:
        if path.name in refused:
            assert records[str(path)]["error_code"] == "unsupported"
            continue
        ours = read(out / f"{path.name}.npy")
        if ours.dtype == np.float32:
            assert_same(ours, from_opencv(path) if kind == "hdr" else read(path), path)
        elif ours.dtype == np.uint16:
            # Pillow has no 16-bit colour, and OpenCV ignores a gray image's tRNS.
            expected = from_opencv(path)
            compared = 3 if expected.ndim == 2 else 4
            assert_same(as_rgba(ours)[..., :compared], as_rgba(expected)[..., :compared], path)
        else:
            expected = np.array(ImageOps.exif_transpose(Image.open(path)).convert("RGBA"))
            ours = as_rgba(ours)
            if path.name == "tbbn0g04.png":
                # Pillow does not scale the transparent level of a 4-bit file, which here is white.
                expected[expected[..., 0] == 255, 3] = 0
            if path.name == "pal4rle.bmp":
                # Pillow drops the last pixel of a literal run of odd length.
                expected = as_rgba(from_opencv(path))
            difference = np.abs(ours.astype(int) - expected).max()
            assert difference <= (1 if path.name == "rgb16-565.bmp" else 0), path


def test_psd_and_odd_pnm_files(warpline, inputs, out):
    (inputs / "a.psd").write_bytes(psd_bytes(np.asarray(image())))
    (inputs / "b.pgm").write_bytes(b"P5 #c\n3 #d\n1 15\n\x00\x07\x0f")
    (inputs / "c.ppm").write_bytes(b"P3 1 1 1000 0 500\n1000")
    (inputs / "d.pfm").write_bytes(b"PF\n1 2\n1.0\n" + np.arange(6, dtype=">f4").tobytes())
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    assert_same(read(out / "a.npy"), read(inputs / "a.psd"))
    assert_same(read(out / "b.npy"), read(inputs / "b.pgm"))
    assert read(out / "c.npy").tolist() == [[[0, 32768, 65535]]]
    assert read(out / "d.npy").tolist() == [[[3, 4, 5]], [[0, 1, 2]]]


def test_every_format_cut_short_fails_alone(warpline, inputs, out):
    picture = image((90, 70))
    for name in ["a.jpg", "a.png", "a.bmp", "a.gif", "a.tga", "a.ppm", "a.tif", "a.webp", "a.avif"]:
        picture.save(inputs / name)
    picture.save(inputs / "progressive.jpg", progressive=True)
    picture.save(inputs / "rle.tga", compression="tga_rle")
    picture.save(inputs / "lossless.webp", lossless=True)
    picture.save(inputs / "lzw.tif", compression="tiff_lzw")
    np.save(inputs / "a.npy", picture)
    cv2.imwrite(inputs / "a.hdr", np.asarray(picture, np.float32))
    cv2.imwrite(inputs / "a.pfm", np.asarray(picture, np.float32))
    (inputs / "a.psd").write_bytes(psd_bytes(np.asarray(picture)))
    for path in list(inputs.iterdir()):
        whole = path.read_bytes()
        for percent in (0, 25, 50, 90, 99):
            (inputs / f"cut{percent}-{path.name}").write_bytes(whole[: len(whole) * percent // 100])
    records = warpline.report("in", "-o", out, *AS_ARRAYS, "--name", "{name}", code=1)
    assert len(records) == 17 * 6
    for name, record in records.items():
        assert record.get("error_code") == ("damaged" if "cut" in name else None), record
    assert len(list(out.iterdir())) == 17


def test_real_files_cut_short_fail_or_lose_no_pixel(warpline, data, inputs, out):
    """A cut may fall after the first frame, or in what follows the pixels."""
    paths = [
        path
        for path in sorted((data / "formats").glob("*/*"))
        if path.name not in NOT_READ | {"grayscale.jxl"}
    ]
    for path in paths:
        whole = path.read_bytes()
        for percent in (25, 50, 90, 100):
            (inputs / f"{percent}-{path.name}").write_bytes(whole[: len(whole) * percent // 100])
    records = warpline.report("in", "-o", out, *AS_ARRAYS, "--name", "{name}", "--frames", "first", code=1)
    assert len(records) == 4 * len(paths)
    for name, record in records.items():
        percent, original = name[3:].split("-", 1)
        if record["status"] == "ok":
            assert_same(read(out / f"{name[3:]}.npy"), read(out / f"100-{original}.npy"), name)
        else:
            assert (record["error_code"], percent != "100") == ("damaged", True), record


def test_the_two_real_files_that_are_not_read_say_why(warpline, data):
    files = [data / "formats/jxl/grayscale.jxl", data / "formats/jpeg/testorig12.jpg"]
    jxl, deep = warpline.report(*files, "-o", "out", *COPY, code=1).values()
    assert "JPEG XL" in jxl["error"]
    assert "precision 12" in deep["error"]


def test_a_bad_checksum_fails_and_stray_bytes_only_warn(warpline, inputs, out):
    for name in ("crc.png", "stray.jpg"):
        image().save(inputs / name)
    png, jpeg = bytearray((inputs / "crc.png").read_bytes()), (inputs / "stray.jpg").read_bytes()
    png[200] ^= 1
    (inputs / "crc.png").write_bytes(png)
    (inputs / "stray.jpg").write_bytes(jpeg.replace(b"\xff\xdb", b"xx\xff\xdb", 1) + b"trailer")
    image().save(inputs / "really-png.jpg", "PNG")
    (inputs / "text.png").write_text("this is not a picture at all")
    records = warpline.report("in", "-o", out, *COPY, code=1)
    assert records["in/crc.png"]["error_code"] == "damaged"
    assert records["in/text.png"]["error_code"] == "unsupported"
    assert "extraneous" in records["in/stray.jpg"]["warnings"][0]
    assert Image.open(out / "really-png.jpg").format == "JPEG"


def test_damage_inside_a_whole_file_fails(warpline, inputs):
    bmp = saved(image().quantize(256), "BMP")
    bmp[46:50] = struct.pack("<I", 2)
    (inputs / "short-palette.bmp").write_bytes(bmp)

    gif = saved(image().quantize(256), "GIF")
    first_block = 13 + 768 + 11
    (inputs / "short-frame.gif").write_bytes(gif[: first_block + 1 + gif[first_block]] + b"\0;")

    start = saved(image((4, 4), "L"), "PNG")[:33] + chunk(b"IDAT", zlib.compress(bytes(20))[:-4])
    (inputs / "late-checksum.png").write_bytes(start + chunk(b"IDAT", b"oops") + chunk(b"IEND", b""))
    (inputs / "claims-much.pgm").write_bytes(b"P5 400000000 1 255\n")

    records = warpline.report("in", "-o", "out", "--size", "9x9", code=1)
    assert [record.get("error_code") for record in records.values()] == ["damaged"] * 4


def test_uncommon_layouts_decode_as_in_pillow(warpline, inputs, out):
    tga = saved(image(), "TGA")
    tga[17] |= 0x10
    (inputs / "right-to-left.tga").write_bytes(tga)
    gif = saved(image().quantize(256), "GIF")
    gif[6:10] = struct.pack("<HH", 50, 45)
    (inputs / "small-frame.gif").write_bytes(gif)
    image(mode="L").save(inputs / "gray.bmp")
    image().convert("1").save(inputs / "bilevel.bmp")
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    for path in inputs.iterdir():
        expected = Image.open(path).convert("L" if path.suffix == ".bmp" else "RGB")
        assert_same(read(out / f"{path.stem}.npy"), np.asarray(expected), path)


def bmp_bytes(pixels, header_bytes, masks=(), profile=b""):
    """`pixels` has a number of 16 or 32 bits for each, in rows that need no padding."""
    compression = 0 if not masks else 6 if (len(masks), header_bytes) == (4, 40) else 3
    info = struct.pack(
        "<IiiHHI20x", header_bytes, pixels.shape[1], -len(pixels), 1, 8 * pixels.itemsize, compression
    )
    info = bytearray((info + struct.pack(f"<{len(masks)}I", *masks)).ljust(header_bytes, b"\0"))
    if profile:
        info[56:60], info[112:120] = b"DEBM", struct.pack("<II", len(info) + pixels.nbytes, len(profile))
    return struct.pack("<2s8xI", b"BM", 14 + len(info)) + info + pixels.tobytes() + profile


@pytest.mark.parametrize(
    ("header_bytes", "dtype", "masks"),
    [
        (40, "u2", ()),
        (64, "u4", ()),
        (40, "u2", (0xF00, 0xF0, 0xF, 0xF000)),
        (52, "u4", (0xFF000000, 0xFF0000, 0xFF00)),
        (56, "u2", (0xF800, 0x7E0, 0x1F, 0)),
        (56, "u4", (0xFF0000, 0xFF00, 0xFF, 0xFF000000)),
        (108, "u4", (0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000)),
    ],
)
def test_bmp_headers_and_bit_fields(warpline, inputs, out, header_bytes, dtype, masks):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (5, 6), dtype)
    (inputs / "a.bmp").write_bytes(bmp_bytes(pixels, header_bytes, masks))
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    masks = masks or {"u2": (0x7C00, 0x3E0, 0x1F), "u4": (0xFF0000, 0xFF00, 0xFF)}[dtype]
    expected = np.stack([np.round((pixels & mask) / mask * 255) for mask in masks if mask], 2)
    assert_same(read(out / "a.npy"), expected.astype(np.uint8))


def test_a_bmps_profile_is_carried(warpline, data, inputs, out):
    profile = Image.open(data / "formats/jpeg/rocket_adobe_rgb.jpg").info["icc_profile"]
    (inputs / "a.bmp").write_bytes(bmp_bytes(np.zeros((2, 2), "u4"), 124, profile=profile))
    warpline.resize(inputs, "-o", out, *COPY, "--format", "png")
    assert Image.open(out / "a.png").info["icc_profile"] == profile


def test_a_stereo_pair_warns_and_a_gain_map_does_not(warpline, data):
    files = [data / "formats/jpeg/sugarshack.mpo", data / "formats/jpeg/apple_gainmap_old.jpg"]
    assert ["warnings" in record for record in warpline.report(*files, "-o", "out", *COPY).values()] == [
        True,
        False,
    ]


@pytest.mark.parametrize("flags", [[], ["--no-orient"]])
def test_orientation_is_applied_before_resizing(on_device, inputs, out, flags):
    for orientation in range(1, 9):
        image((131, 70)).save(inputs / f"{orientation}.jpg", exif=oriented(orientation))
        image((131, 70), "LA").save(inputs / f"{orientation}p.png", exif=oriented(orientation))
    on_device.resize(inputs, "-o", out, "--size", "40x30", "--fit", "fill", "--format", "png", *flags)
    for path in inputs.iterdir():
        picture = Image.open(path) if flags else ImageOps.exif_transpose(Image.open(path))
        assert_same(read(out / f"{path.stem}.png"), pillow_resize(picture, (40, 30)), path)
        assert not Image.open(out / f"{path.stem}.png").getexif()


@pytest.mark.parametrize(("channels", "mode"), [("gray", "L"), ("rgb", "RGB"), ("rgba", "RGBA")])
def test_channels_are_converted_on_load(on_device, inputs, out, channels, mode):
    for source in MODES:
        image((200, 150), source).save(inputs / f"{source}.png")
    on_device.resize(inputs, "-o", out, "--size", "160x", "--channels", channels, "--background", "10,200,90")
    for source in MODES:
        picture = image((200, 150), source)
        loaded = (picture if mode == "RGBA" else flattened(picture, (10, 200, 90))).convert(mode)
        assert_same(read(out / f"{source}.png"), pillow_resize(loaded, (160, 120)), source)


@pytest.mark.parametrize(("quality", "subsampling"), [(None, None), (1, "420"), (55, "422"), (100, "444")])
def test_jpeg_outputs_decode_as_pillows_do(on_device, inputs, out, quality, subsampling):
    for mode in MODES:
        image((37, 29), mode).save(inputs / f"{mode}.png")
    flags = ["--quality", quality, "--subsampling", subsampling] if quality else []
    on_device.resize(inputs, "-o", out, *COPY, "--format", "jpg", *flags)
    for mode in MODES:
        opaque = flattened(image((37, 29), mode), "white").convert(mode.rstrip("A"))
        encoded = saved(opaque, "JPEG", quality=quality or 90, subsampling=":".join(subsampling or "420"))
        assert_same(read(out / f"{mode}.jpg"), np.asarray(Image.open(io.BytesIO(encoded))), mode)


@pytest.mark.parametrize("extension", ["png", "tiff", "bmp", "npy"])
def test_lossless_outputs(warpline, inputs, out, extension):
    for mode in MODES:
        image((37, 29), mode).save(inputs / f"{mode}.png")
    warpline.resize(inputs, "-o", out, *COPY, "--format", extension)
    for mode in MODES:
        expected = image((37, 29), mode).convert("RGBA" if (mode, extension) == ("LA", "bmp") else mode)
        assert_same(read(out / f"{mode}.{extension}"), np.asarray(expected), mode)


def test_depth_scales(on_device, inputs, tmp_path):
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    color = noise(np.random.default_rng(0), (9, 7, 3), np.uint16)
    Image.fromarray(ramp).save(inputs / "ramp.png")
    cv2.imwrite(inputs / "color.png", color[..., ::-1])
    image(mode="L").save(inputs / "narrow.png")
    on_device.resize(inputs, "-o", "8", *COPY, "--depth", 8)
    on_device.resize(inputs, "-o", "16", *COPY, "--depth", 16)
    on_device.resize(inputs, "-o", "kept", *COPY, "--format", "tiff")
    assert_same(read(tmp_path / "8/ramp.png"), np.round(ramp / 257).astype(np.uint8))
    assert_same(read(tmp_path / "16/narrow.png"), np.asarray(image(mode="L"), np.uint16) * 257)
    assert_same(from_opencv(tmp_path / "16/color.png"), color)
    assert_same(from_opencv(tmp_path / "kept/color.tiff"), color)


def test_float_images_have_white_at_one_and_arrays_are_in_levels(on_device, inputs, out):
    values = np.array([[-1, 0, 0.25, 1, 1.75, np.nan]], np.float32)
    Image.fromarray(values).save(inputs / "image.pfm")
    np.save(inputs / "fine.npy", np.array([[0.4, 0.6, 200.7]]))
    np.save(inputs / "dark.npy", np.array([[0.1, 0.9]], np.float16))
    np.save(inputs / "bright.npy", np.array([[-5, 100, 4000]]))
    records = on_device.report("in", "-o", out, *COPY, "--format", "png", code=1)
    assert [name for name, record in records.items() if record["status"] == "ok"] == ["in/fine.npy"]
    assert "--depth 16" in records["in/bright.npy"]["error"]
    records = on_device.report("in", "-o", out, *COPY, "--format", "png", "--depth", 8)
    assert read(out / "image.png").tolist() == [[0, 0, 64, 255, 255, 0]]
    assert read(out / "fine.png").tolist() == [[0, 1, 201]]
    assert read(out / "bright.png").tolist() == [[0, 100, 255]]
    assert "warnings" not in records["in/fine.npy"]
    assert "0..1," in records["in/image.pfm"]["warnings"][0]
    assert "multiply by 255" in records["in/dark.npy"]["warnings"][0]
    assert "0..255" in records["in/bright.npy"]["warnings"][0]
    on_device.resize(inputs / "image.pfm", "-o", out, *COPY)
    assert_same(read(out / "image.tiff"), values)


def test_npy_versions_orders_and_types(warpline, inputs, out):
    arrays = {}
    for number, dtype in enumerate(["u1", ">u2", "<i2", ">i8", ">f2", ">f4", "<f8", ">f8", "?", "u8"]):
        for order in "CF":
            shape = [(5, 7), (5, 7, 3), (2, 5, 7, 1)][number % 3]
            array = np.asarray(
                np.random.default_rng(number).uniform(0, 200, shape).astype(dtype), order=order
            )
            arrays[f"{number}{order}.npy"] = array.astype(array.dtype.newbyteorder("="))
            with (inputs / f"{number}{order}.npy").open("wb") as file:
                np.lib.format.write_array(file, array, version=(1 + number % 3, 0))
    warpline.resize(inputs, "-o", out, *COPY, "--filter", "nearest")
    for name, array in arrays.items():
        assert_same(read(out / name), array, name)


@pytest.mark.parametrize(
    ("array", "code", "words"),
    [
        (np.zeros((3, 20, 20)), "mismatch", "transpose"),
        (np.zeros(9), "mismatch", "(9,)"),
        (np.zeros((0, 9)), "mismatch", "no pixels"),
        (np.zeros((2, 4, 4, 3), np.uint8), "mismatch", "--format npy"),
        (np.zeros((4, 4), complex), "unsupported", "complex"),
        (np.zeros((4, 4), object), "unsupported", "object"),
        (np.zeros((4, 4), "u1,f4"), "unsupported", "structured"),
    ],
)
def test_arrays_that_are_no_picture(warpline, inputs, array, code, words):
    np.save(inputs / "a.npy", array)
    record = warpline.report("in/a.npy", "-o", "a.png", *COPY, code=1)["in/a.npy"]
    assert record["error_code"] == code
    assert words in record["error"]
