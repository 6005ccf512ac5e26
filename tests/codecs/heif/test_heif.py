"""Reading AVIF against Pillow and libavif, and HEIC, which they do not read, against libvips."""

import shutil
import struct
import subprocess
from itertools import product

import numpy as np
import pytest
from calls import AS_ARRAYS
from pictures import assert_close, assert_same, image, read
from PIL import Image, ImageOps

# Pillow rounds the interpolated chroma, and converts it with coefficients that have 6 bits after the point.
PILLOWS_ROUNDING = 2


def test_a_real_heic_decodes_as_in_libvips(warpline, data, tmp_path):
    name = "heic/rainbow-451x461.heic"
    if not shutil.which("vips"):
        pytest.skip("no vips")
    subprocess.run(["vips", "copy", data / "formats" / name, tmp_path / "vips.png"], check=True)
    warpline.resize(data / "formats" / name, "-o", "a.npy", "--scale", 1)
    assert_same(read(tmp_path / "a.npy"), read(tmp_path / "vips.png"))


def test_a_real_avif_decodes_as_in_pillow(warpline, data, tmp_path):
    path = data / "formats/avif/hopper.avif"
    warpline.resize(path, "-o", "a.npy", "--scale", 1)
    assert_close(read(tmp_path / "a.npy"), read(path), PILLOWS_ROUNDING)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_subsampled_colour_is_as_in_pillow_at_any_size_and_turn(warpline, inputs, out, mode):
    for orientation, size in product(range(1, 9), [(1, 1), (2, 3), (3, 2), (34, 22), (33, 21)]):
        exif = Image.Exif()
        exif[0x0112] = orientation
        image(size, mode).save(inputs / f"{orientation}-{size[0]}.avif", exif=exif, speed=10)
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    for path in inputs.iterdir():
        assert_close(
            read(out / f"{path.stem}.npy"),
            np.asarray(ImageOps.exif_transpose(Image.open(path))),
            PILLOWS_ROUNDING,
            path,
        )


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("subsampling", ["yuv420", "yuv422"])
def test_every_matrix_and_range_is_as_in_libavif(warpline, inputs, out, bits, subsampling):
    imagecodecs = pytest.importorskip("imagecodecs")
    levels = np.random.default_rng(0).integers(0, 2**bits, (21, 33, 4), np.uint16)
    plain = imagecodecs.avif_encode(levels, level=90, bitspersample=bits, pixelformat=subsampling)
    at = plain.index(b"nclx") + 8
    for matrix, extent in product([1, 2, 4, 5, 6, 7, 9], [0, 0x80]):
        (inputs / f"{matrix}-{extent}.avif").write_bytes(
            plain[:at] + bytes([0, matrix, extent]) + plain[at + 3 :]
        )
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    for path in inputs.iterdir():
        # libavif rounds to the file's depth.
        expected = imagecodecs.avif_decode(path.read_bytes())
        assert_close(read(out / f"{path.stem}.npy") / 65535 * (2**bits - 1), expected, 0.55, path)


def test_the_files_own_crop_keeps_the_chroma_in_its_place(warpline, inputs, out):
    image((34, 22)).save(inputs / "a.avif")
    whole, file = read(inputs / "a.avif"), (inputs / "a.avif").read_bytes()
    # A `clap` box takes the place of `pixi`. The boxes around it grow, and the picture's data moves.
    start = file.index(b"pixi") - 4
    crop = struct.pack(">I4s8I", 40, b"clap", 30, 1, 18, 1, 0, 1, 0, 1)
    cropped = bytearray(file[:start] + crop + file[start + 16 :])
    offset = file.index(struct.pack(">I", file.index(b"mdat") + 4), file.index(b"iloc"))
    for at in [offset, *(file.index(box) - 4 for box in [b"meta", b"iprp", b"ipco"])]:
        struct.pack_into(">I", cropped, at, struct.unpack_from(">I", file, at)[0] + 24)
    (inputs / "a.avif").write_bytes(cropped)
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    # The outermost pixels have lost their neighbours.
    assert_close(read(out / "a.npy")[1:-1, 1:-1], whole[3:-3, 3:-3], PILLOWS_ROUNDING)


def test_alpha_and_every_orientation_are_as_in_pillow(warpline, inputs, out):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif.update({0x0112: orientation, 0x010F: "Maker"})
        picture = image((64, 48), "RGBA" if orientation % 2 else "RGB")
        picture.save(inputs / f"{orientation}.avif", exif=exif, quality=100, subsampling="4:4:4")
    warpline.resize(inputs, "-o", out, "--scale", 1, "--metadata", "keep")
    for path in inputs.iterdir():
        assert_close(
            read(out / f"{path.stem}.png"), np.asarray(ImageOps.exif_transpose(Image.open(path))), 1, path
        )
        exif = Image.open(out / f"{path.stem}.png").getexif()
        assert (exif.get(0x0112, 1), exif[0x010F]) == (1, "Maker")


def test_ten_bits_fill_sixteen_and_named_primaries_become_a_profile(warpline, inputs, out):
    imagecodecs = pytest.importorskip("imagecodecs")
    levels = np.random.default_rng(0).integers(0, 1024, (32, 48, 3), np.uint16)
    (inputs / "deep.avif").write_bytes(imagecodecs.avif_encode(levels, level=100, bitspersample=10))
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    assert_same(read(out / "deep.npy"), np.round(levels / 1023 * 65535).astype(np.uint16))

    orange = np.full((32, 32, 3), (200, 120, 60), np.uint8)
    (inputs / "p3.avif").write_bytes(imagecodecs.avif_encode(orange, level=100, primaries=12, transfer=13))
    warpline.resize(inputs / "p3.avif", "-o", out, *AS_ARRAYS, "--color", "srgb")
    p3_to_srgb = np.array([[1.2249, -0.2247, 0], [-0.042, 1.0419, 0], [-0.0197, -0.0786, 1.0979]])
    light = ((orange / 255 + 0.055) / 1.055) ** 2.4 @ p3_to_srgb.T
    assert_close(read(out / "p3.npy"), 255 * (1.055 * light ** (1 / 2.4) - 0.055), 1)


@pytest.mark.parametrize("bits", [8, 10])
def test_turns_apply_at_any_depth_and_to_alpha_that_lacks_its_own(warpline, inputs, out, bits):
    imagecodecs = pytest.importorskip("imagecodecs")
    levels = np.random.default_rng(0).integers(0, 2**bits, (32, 48, 4), np.uint16 if bits > 8 else np.uint8)
    plain = imagecodecs.avif_encode(levels, level=100, bitspersample=bits)
    turns = {
        b"irot\1": np.rot90(levels),
        b"irot\2": np.rot90(levels, 2),
        b"imir\0": levels[::-1],
        b"imir\1": levels[:, ::-1],
    }
    for number, box in enumerate(turns):
        # The colours alone have a `pixi` box of three channels, and a file can do without it.
        (inputs / f"{number}.avif").write_bytes(plain.replace(b"pixi\0\0\0\0\3", box + bytes(4)))
    warpline.resize(inputs, "-o", out, *AS_ARRAYS)
    for number, turned in enumerate(turns.values()):
        assert_close(
            read(out / f"{number}.npy"), turned / (2**bits - 1) * np.iinfo(levels.dtype).max, 0.5, number
        )


@pytest.mark.parametrize("extent", ["limited", "full"])
@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_gray_fills_the_range(warpline, inputs, out, extent, mode):
    image((64, 48), mode).save(inputs / "a.avif", quality=100, subsampling="4:0:0", range=extent)
    warpline.resize(inputs, "-o", out, *AS_ARRAYS, "--channels", "rgba")
    assert_close(read(out / "a.npy"), np.asarray(Image.open(inputs / "a.avif").convert("RGBA")), 1)


def test_hdr_is_named_in_a_png_and_tone_mapped_elsewhere(warpline, inputs, out):
    imagecodecs = pytest.importorskip("imagecodecs")
    white = np.full((16, 16, 3), 594, np.uint16)
    (inputs / "a.avif").write_bytes(
        imagecodecs.avif_encode(white, level=100, bitspersample=10, primaries=9, transfer=16)
    )
    for extension in ["png", "jpg"]:
        warpline.resize(inputs, "-o", out, "--scale", 1, "--format", extension)
    assert b"cICP\x09\x10\0\1" in (out / "a.png").read_bytes()
    assert read(out / "a.jpg").min() > 235


def test_a_missing_decoder_is_named(warpline, inputs, faults):
    image().save(inputs / "a.avif")
    record = warpline.report("in", "-o", "out", *AS_ARRAYS, code=1, env=faults("no-plugins"))["in/a.avif"]
    assert (record["error_code"], "libheif-plugin-dav1d" in record["error"]) == ("unsupported", True)
