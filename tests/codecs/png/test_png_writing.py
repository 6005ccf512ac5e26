"""Writing PNG: the pixels, the size beside Pillow's, and the same bytes on both devices."""

import numpy as np
import pytest
from devices import bench, counts, run_on_both
from pictures import assert_same, photo, read
from PIL import Image, ImageDraw, ImageFont

UNCHANGED = ["--scale", 1, "--filter", "nearest"]


def page_of_text(size):
    page, rng = Image.new("RGB", size, "white"), np.random.default_rng(0)
    for top in range(0, size[1], 20):
        line = "".join(rng.choice(list("etaoinshrdlucmfw    "), size[0] // 8))
        ImageDraw.Draw(page).text((10, top), line, "black", ImageFont.load_default(15))
    return page


def real_pictures(data):
    for path in sorted((data / "photos").glob("*_3mp.jpg"))[::2]:
        picture = Image.open(path).convert("RGB")
        yield picture.crop((300, 300, 1100, 900))
        yield picture.reduce(3)
    small = picture.reduce(4)
    screenshot = Image.new("RGB", (1280, 800), (240, 240, 245))
    screenshot.paste((30, 60, 120), (0, 0, 1280, 50))
    screenshot.paste(page_of_text((600, 300)), (200, 100))
    yield screenshot.copy()
    screenshot.paste(small, (700, 420))
    yield from (screenshot, page_of_text((900, 700)), small.convert("L"), small.convert("L").convert("RGB"))
    yield small.quantize()


def test_photos_text_and_screenshots_are_about_as_small_as_pillows(on_device, data, inputs, out):
    for number, picture in enumerate(real_pictures(data)):
        picture.save(inputs / f"{number}.png")
    assert bench(on_device, inputs, "-o", out, *UNCHANGED)["encoded"] == counts(on_device.device, number + 1)
    for path in inputs.iterdir():
        assert_same(read(out / path.name), read(path), path)
        assert (out / path.name).stat().st_size < 1.15 * path.stat().st_size, path.name


def test_optimised_files_are_smaller_and_left_to_the_threads(on_device, inputs, out, tmp_path):
    page_of_text((400, 300)).save(inputs / "page.png")
    on_device.resize(inputs, "-o", tmp_path / "quick", *UNCHANGED)
    assert bench(on_device, inputs, "-o", out, *UNCHANGED, "--optimize")["encoded"] == {"cpu": 1, "gpu": 0}
    assert_same(read(out / "page.png"), read(inputs / "page.png"), "page")
    assert (out / "page.png").stat().st_size < (tmp_path / "quick/page.png").stat().st_size


def test_optimising_never_makes_a_file_larger(warpline, inputs, out, tmp_path):
    Image.new("RGB", (1920, 1080), (10, 200, 30)).save(inputs / "flat.png")
    photo(np.random.default_rng(0), 640, 480).convert("L").save(inputs / "gray.png")
    warpline.resize(inputs, "-o", tmp_path / "quick", *UNCHANGED)
    warpline.resize(inputs, "-o", out, *UNCHANGED, "--optimize")
    for path in out.iterdir():
        assert path.stat().st_size <= (tmp_path / "quick" / path.name).stat().st_size


@pytest.mark.parametrize(
    "flags", [UNCHANGED, ["--scale", 0.7, "--depth", 16, "--metadata", "keep", "--color", "srgb"]]
)
def test_all_real_files_give_the_same_pngs_on_cuda(warpline, on_gpu, data, inputs, flags):
    photo(np.random.default_rng(0), 300, 200).quantize().save(inputs / "palette.png")
    for number, path in enumerate(
        sorted(path for path in data.rglob("*") if path.suffix in {".png", ".tif", ".tiff", ".bmp", ".gif"})
    ):
        (inputs / f"{number}{path.suffix}").symlink_to(path)
    assert len(run_on_both(warpline, on_gpu, inputs, "--format", "png", *flags)) > 50
