"""Reading HEIC and AVIF. Decoders upsample colour differently, so subsampled files are held to libvips."""

import shutil
import subprocess

import numpy as np
import pytest
from pictures import assert_close, assert_same, image, read
from PIL import Image, ImageOps

AS_ARRAYS = ["--scale", 1, "--format", "npy"]


@pytest.mark.parametrize("name", ["heic/rainbow-451x461.heic", "avif/hopper.avif"])
def test_real_files_decode_as_in_libvips(warpline, data, tmp_path, name):
    if not shutil.which("vips"):
        pytest.skip("no vips")
    subprocess.run(["vips", "copy", data / "formats" / name, tmp_path / "vips.png"], check=True)
    warpline.resize(data / "formats" / name, "-o", "a.npy", "--scale", 1)
    assert_same(read(tmp_path / "a.npy"), read(tmp_path / "vips.png"))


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
