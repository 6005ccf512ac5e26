"""`audit` against imagehash, OpenCV and NumPy, on each device."""

import json
import re

import cv2
import numpy as np
import pytest
import tifffile
from archives import tar_bytes
from calls import json_lines
from pictures import MODES, image, photo, tree
from PIL import Image, ImageOps

imagehash = pytest.importorskip("imagehash")


def audit(warpline, *arguments, code=0):
    return json_lines(warpline.on("audit", *arguments, code=code).stdout)


def assert_moments(record, samples):
    samples = samples.reshape(-1, record["channels"]).astype(float)
    np.testing.assert_allclose(record["mean"], np.nanmean(samples, 0), rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(record["std"], np.nanstd(samples, 0), rtol=1e-9, atol=1e-12)


def assert_figures(record, picture):
    assert (record["width"], record["height"], record["channels"]) == (*picture.size, len(picture.getbands()))
    assert record["phash"] == str(imagehash.phash(picture)), record["input"]
    assert record["sharpness"] == pytest.approx(
        cv2.Laplacian(np.asarray(picture.convert("L")), cv2.CV_64F).var(), 1e-9
    )
    assert_moments(record, np.asarray(picture) / 255)


def test_pictures_of_any_size_and_channels(on_device, inputs):
    for i, size in enumerate([(40, 30), (32, 32), (241, 33), (7, 9), (2100, 40), (5, 600)]):
        for mode in MODES:
            image(size, mode, i).save(inputs / f"{i}{mode}.png")
        image(size, "RGB", i).save(inputs / f"{i}.jpg")
    for name, level in {"black": 0, "gray": 77, "white": 255}.items():
        Image.new("RGB", (50, 1), (level,) * 3).save(inputs / f"{name}.bmp")
    Image.new("L", (1, 1), 9).save(inputs / "dot.bmp")
    Image.fromarray(np.asarray(image((64, 1), "L")).repeat(48, 0)).save(inputs / "stripes.png")
    before = tree(on_device.folder)
    records = audit(on_device, inputs)
    assert [record["input"] for record in records] == [str(path) for path in sorted(inputs.iterdir())]
    for record in records:
        assert (record["status"], record["outputs"], record["frames"]) == ("ok", [], 1)
        assert "duplicate_of" not in record
        assert_figures(record, Image.open(record["input"]))
    assert tree(on_device.folder) == before


@pytest.mark.slow
def test_real_photos(on_device, data):
    records = audit(on_device, data / "photos")
    assert len(records) == len(list((data / "photos").iterdir()))
    for upright, stored in zip(records, audit(on_device, data / "photos", "--no-orient"), strict=True):
        picture = Image.open(upright["input"])
        assert stored["phash"] == str(imagehash.phash(picture))
        assert_figures(upright, ImageOps.exif_transpose(picture))


def test_other_depths_and_bands_are_on_the_same_scale(on_device, inputs):
    picture = photo(np.random.default_rng(0), 70, 50)
    rgb = np.asarray(picture)
    holed = (rgb / 255).astype("f4")
    holed[3, 4] = np.nan
    bands = np.dstack([rgb[..., ::-1], rgb])
    cv2.imwrite(inputs / "a.png", rgb[..., ::-1].astype("u2") * 257)
    tifffile.imwrite(inputs / "b.tif", holed, photometric="rgb")
    tifffile.imwrite(inputs / "c.tif", bands, photometric="minisblack", planarconfig="contig")
    np.save(inputs / "d", np.stack([rgb, rgb // 2]))
    tifffile.imwrite(inputs / "e.tif", rgb[..., 0].astype("i2") * 100 - 50, extratags=[(42113, "s", 0, "50")])
    picture.quantize(20).save(inputs / "f.png")
    deep, floats, banded, batch, signed, palette = audit(on_device, inputs)
    assert_figures(deep, picture)
    assert_moments(floats, holed)
    assert_moments(banded, bands / 255)
    assert banded["phash"] == str(imagehash.phash(picture.getchannel("B")))
    assert_figures(batch, picture)
    assert batch["frames"] == 2
    assert_moments(signed, np.where(rgb[..., 0] == 1, np.nan, rgb[..., 0] * 100.0 - 50) / 32767)
    assert_figures(palette, picture.quantize(20).convert("RGB"))


def test_every_frame_is_decoded_and_a_bad_file_fails_alone(on_device, inputs):
    for name in ["good.gif", "good.tif", "late.gif"]:
        image().save(inputs / name, save_all=True, append_images=[image(seed=1), image(seed=2)])
    image().save(inputs / "cut.jpg")
    for name in ["cut.jpg", "late.gif"]:
        (inputs / name).write_bytes((inputs / name).read_bytes()[:-200])
    cut, gif, pages, late = audit(on_device, inputs, code=1)
    assert [record.get("error_code") for record in (cut, gif, pages, late)] == [
        "damaged",
        None,
        None,
        "damaged",
    ]
    assert "phash" not in late
    assert [(record["format"], record["frames"]) for record in (gif, pages)] == [("gif", 3), ("tiff", 3)]
    assert_figures(pages, image())


@pytest.mark.parametrize("bits", [0, 6, 26])
def test_duplicates_name_the_first_near_input(on_device, inputs, tmp_path, bits):
    rng = np.random.default_rng(1)
    originals = [photo(rng, 96, 64) for _ in range(6)]
    for i in range(30):
        originals[rng.integers(6)].resize(rng.integers(40, 90, 2).tolist()).save(
            inputs / f"{i:02}.jpg", quality=20 + i
        )
    (inputs / "05.jpg").write_bytes(b"junk")
    members = [
        ("x.jpg", (inputs / "00.jpg").read_bytes()),
        ("x.cls", b"1"),
        ("y.jpg", (inputs / "01.jpg").read_bytes()),
    ]
    (tmp_path / "s.tar").write_bytes(tar_bytes(members))
    assert on_device.on("audit", "s.tar", "in", "--duplicates", bits, "-o", "a.jsonl", code=1).stdout == ""
    records = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert [record["input"] for record in records[:3]] == ["s.tar/x.jpg", "s.tar/y.jpg", "in/00.jpg"]
    good = [(record, int(record["phash"], 16)) for record in records if record["status"] == "ok"]
    assert len(good) == 31
    for i, (record, own) in enumerate(good):
        near = (other["input"] for other, earlier in good[:i] if (own ^ earlier).bit_count() <= bits)
        assert record["duplicate_of"] == next(near, None)


def test_the_summary_is_over_all_pixels_as_rgb(on_device, inputs):
    pictures = [image((40, 30)), image((9, 5), "L").point(lambda v: v // 3), image((20, 20), "RGBA")]
    for i, picture in enumerate(pictures):
        picture.save(inputs / f"{i}.png")
    done = on_device.on("audit", inputs, "-o", "a.jsonl", "--bench-json", "-")
    pixels = np.vstack([np.asarray(picture.convert("RGB")).reshape(-1, 3) for picture in pictures]) / 255
    assert_moments({**json.loads(done.stdout)["audit"], "channels": 3}, pixels)
    shown = re.search(r"mean (\S+), std (\S+)", done.stderr).groups()
    assert shown == tuple(
        ",".join(f"{value:.6f}" for value in values) for values in (pixels.mean(0), pixels.std(0))
    )


def test_no_file_of_the_users_is_replaced(warpline, inputs, tmp_path):
    image().save(inputs / "a.png")
    (tmp_path / "notes.jsonl").write_text("mine")
    for name in ["notes.jsonl", "in/a.png", "in"]:
        warpline.run("audit", inputs, "-o", name, code=2)
    assert (tmp_path / "notes.jsonl").read_text() == "mine"
    for _ in range(2):
        warpline.run("audit", inputs, "-o", "a.jsonl")
