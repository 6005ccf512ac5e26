"""AVIF files, as Pillow's libavif reads them."""

import numpy as np
import pytest
from pictures import assert_close, photo, tree
from PIL import Image, ImageCms


def error_of(path, picture):
    return np.sqrt(
        np.mean((np.asarray(Image.open(path).convert(picture.mode), float) - np.asarray(picture)) ** 2)
    )


@pytest.fixture
def picture(inputs):
    smooth = photo(np.random.default_rng(0), 17, 13).resize((67, 45), Image.Resampling.BICUBIC)
    smooth.save(inputs / "a.png")
    return smooth


def test_it_is_as_good_as_pillows_file_of_the_same_size(warpline, data, out, tmp_path):
    detail = Image.open(data / "photos/kodim19.png").crop((150, 300, 341, 429))
    detail.save(tmp_path / "a.png")
    peers = []
    for quality in range(10, 101, 10):
        detail.save(tmp_path / "peer.avif", quality=quality)
        peers.append(((tmp_path / "peer.avif").stat().st_size, error_of(tmp_path / "peer.avif", detail)))
    sizes = []
    for flags in [["--quality", 40], [], ["--quality", 90]]:
        warpline.resize("a.png", "-o", out, "--scale", 1, "--format", "avif", *flags)
        sizes.append((out / "a.avif").stat().st_size)
        assert error_of(out / "a.avif", detail) < 1.1 * np.interp(sizes[-1], *zip(*peers, strict=True))
    assert sizes == sorted(set(sizes))


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_any_size_keeps_its_channels(warpline, picture, inputs, out, mode):
    picture.putalpha(picture.getchannel("G").transpose(Image.Transpose.ROTATE_180))
    crops = [picture.convert(mode).crop((0, 0, *size)) for size in [(1, 1), (3, 2), (16, 15), (67, 45)]]
    for i, crop in enumerate(crops):
        crop.save(inputs / f"{i}.png")
    warpline.resize("in", "-o", out, "--scale", 1, "--format", "avif", "--quality", 100, "--subsampling", 444)
    warpline.resize(out, "-o", "back", "--scale", 1)
    for i, crop in enumerate(crops):
        for path in [out / f"{i}.avif", warpline.folder / f"back/{i}.png"]:
            assert Image.open(path).has_transparency_data == ("A" in mode)
            assert_close(np.asarray(Image.open(path).convert(mode)), np.asarray(crop), 3, path)


def test_the_profile_and_the_metadata_are_carried(warpline, picture, inputs, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif[315], exif[274] = "A camera", 6
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"></x:xmpmeta>'
    picture.save(inputs / "a.jpg", icc_profile=profile, exif=exif, xmp=xmp)
    for choice in ["strip", "keep"]:
        warpline.resize("in/a.jpg", "-o", "a.avif", "--scale", 1, "--metadata", choice)
        written = Image.open(tmp_path / "a.avif")
        assert (written.size, written.info["icc_profile"]) == ((45, 67), profile)
        assert (written.getexif().get(315), written.info.get("xmp")) == (
            ("A camera", xmp) if choice == "keep" else (None, None)
        )


def test_the_bytes_do_not_depend_on_the_device_or_the_threads(on_device, picture, tmp_path):
    flags = ["--size", "30x", "--size", "60x", "--format", "avif,webp,jpg"]
    on_device.resize("in", "-o", "one", *flags)
    on_device.run("resize", "in", "-o", "two", *flags, "--threads", 1, "--device", "cpu")
    assert len(tree(tmp_path / "one")) == 6
    assert tree(tmp_path / "one") == tree(tmp_path / "two")
