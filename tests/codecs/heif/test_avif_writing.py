"""AVIF files, as Pillow's libavif reads them."""

from itertools import product

import numpy as np
import pytest
from formats import chunk
from pictures import assert_close, photo, read, tree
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


def save_hdr(path, samples, primaries=9, transfer=16):
    plain = pytest.importorskip("imagecodecs").png_encode(samples)
    path.write_bytes(plain[:33] + chunk(b"cICP", bytes([primaries, transfer, 0, 1])) + plain[33:])


def at_full_depth(path):
    return np.atleast_3d(pytest.importorskip("imagecodecs").avif_decode(path.read_bytes()))


@pytest.mark.parametrize("transfer", [16, 18])
@pytest.mark.parametrize("subsampling", [420, 422, 444])
def test_hdr_is_named_and_has_12_bits(warpline, inputs, out, transfer, subsampling):
    pictures = {}
    for (height, width), channels in product([(1, 1), (2, 3), (45, 67)], [1, 2, 3, 4]):
        # The channels differ by constants, so subsampling loses nothing.
        gray = np.random.default_rng(0).integers(0, 38000, (height, width, 1))
        samples = pictures[f"{width}-{channels}"] = (gray + 9000 * np.arange(channels)).astype(np.uint16)
        save_hdr(inputs / f"{width}-{channels}.png", samples, transfer=transfer)
    flags = ["--scale", 1, "--format", "avif", "--quality", 100, "--subsampling", subsampling]
    assert not any("warnings" in record for record in warpline.report("in", "-o", out, *flags).values())
    warpline.resize(out, "-o", "back", "--scale", 1)
    for name, samples in pictures.items():
        assert b"nclx" + bytes([0, 9, 0, transfer]) in (out / f"{name}.avif").read_bytes()
        # Y, Cb, Cr and the result are each rounded to 12 bits.
        assert_close(at_full_depth(out / f"{name}.avif"), samples / 65535 * 4095, 2, name)
        assert b"cICP" + bytes([9, transfer]) in (warpline.folder / f"back/{name}.png").read_bytes()


def test_hdr_follows_the_options_and_each_of_several_formats(warpline, inputs, out, tmp_path):
    # In PQ this is the reference white, which tone mapping brings to 243.
    white = np.full((16, 16, 3), 38055, np.uint16)
    save_hdr(inputs / "a.png", white)
    job = ["in/a.png", "--scale", 0.5, "--quality", 100]
    record = warpline.report(*job, "-o", out, "--format", "jpg,avif,png")["in/a.png"]
    assert "warnings" not in record
    assert_close(at_full_depth(out / "a.avif"), white[:8, :8] / 65535 * 4095, 0.5)
    assert_close(read(out / "a.jpg"), np.full((8, 8, 3), 243), 1)
    for flags, codes, level in [
        (["--color", "srgb"], b"\0\1\0\x0d", 243),
        (["--depth", 8], b"\0\x09\0\x10", 148),
    ]:
        warpline.resize(*job, "-o", "b.avif", *flags)
        assert b"nclx" + codes in (tmp_path / "b.avif").read_bytes()
        assert_close(at_full_depth(tmp_path / "b.avif"), np.full((8, 8, 3), level), 1)


def test_asking_for_16_bits_tells_what_avif_holds(warpline, inputs, picture):
    save_hdr(inputs / "hdr.png", np.full((16, 16, 3), 38055, np.uint16))
    job = ["in", "-o", "out", "--scale", 1, "--depth", 16, "--format"]
    assert "avif holds 8 bits, or 12 for PQ and HLG" in warpline.resize(*job, "avif", code=2).stderr
    assert "PQ" not in warpline.resize(*job, "jpg", code=2).stderr
    records = warpline.report(*job, "avif,png")
    assert "warnings" not in records.pop("in/hdr.png")
    (plain,) = records.values()
    assert "no more unless PQ or HLG is kept" in plain["warnings"][0]


def test_reserved_primaries_do_not_cost_hdr_its_curve(warpline, inputs, tmp_path):
    save_hdr(inputs / "a.png", np.full((16, 16, 3), 38055, np.uint16), primaries=200)
    warpline.resize("in/a.png", "-o", "a.avif", "--scale", 1)
    warpline.resize("a.avif", "-o", "back.png", "--scale", 1)
    assert b"cICP\1\x10" in (tmp_path / "back.png").read_bytes()


def test_the_bytes_do_not_depend_on_the_device_or_the_threads(on_device, picture, tmp_path):
    flags = ["--size", "30x", "--size", "60x", "--format", "avif,webp,jpg"]
    on_device.resize("in", "-o", "one", *flags)
    on_device.run("resize", "in", "-o", "two", *flags, "--threads", 1, "--device", "cpu")
    assert len(tree(tmp_path / "one")) == 6
    assert tree(tmp_path / "one") == tree(tmp_path / "two")
