"""`rotate` against NumPy, Pillow and SciPy, on each device."""

import numpy as np
import pytest
from pictures import MODES, assert_close, assert_same, image, photo, read
from PIL import Image
from scipy import ndimage

FLIPS = {None: lambda x: x, "horizontal": np.fliplr, "vertical": np.flipud}


@pytest.mark.parametrize("flip", FLIPS)
@pytest.mark.parametrize("angle", [0, 90, 180, -90, 450])
def test_quarter_turns_are_exact(on_device, inputs, out, angle, flip):
    for mode in MODES:
        image((37, 21), mode).save(inputs / f"{mode}.png")
    image().quantize(9).save(inputs / "mask.png")
    np.save(inputs / "labels", np.arange(35).reshape(5, 7) << 40)
    on_device.on("rotate", inputs, "-o", out, "--angle", angle, *(["--flip", flip] if flip else []))
    for path in inputs.iterdir():
        assert_same(read(out / path.name), FLIPS[flip](np.rot90(read(path), angle // 90)), path.name)


@pytest.mark.parametrize(
    ("angle", "flip"), [(30, None), (-2.5, "horizontal"), (135, "vertical"), (400.25, None)]
)
def test_other_angles_warp_onto_pillows_canvas(on_device, inputs, out, angle, flip):
    picture = photo(np.random.default_rng(0), 91, 60)
    picture.save(inputs / "a.png")
    on_device.on("rotate", inputs, "-o", out, "--angle", angle, *(["--flip", flip] if flip else []))
    assert [path.name for path in out.iterdir()] == ["a.png"]
    actual = FLIPS[flip](read(out / "a.png"))
    # Pillow truncates, and does not blend the edge with the background.
    inside = ndimage.binary_erosion(
        np.asarray(Image.new("1", picture.size, 1).rotate(angle, expand=True)), iterations=2
    )
    expected = np.asarray(picture.rotate(angle, Image.Resampling.BILINEAR, expand=True))
    assert actual.shape == expected.shape
    assert_close(actual[inside], expected[inside] + 0.5, 1.5)
    assert (actual[~ndimage.binary_dilation(inside, iterations=5)] == 255).all()


def test_the_resolution_turns_too(warpline, inputs, out):
    image().save(inputs / "a.tif", dpi=(200, 100))
    warpline.on("rotate", inputs, "-o", out, "--angle", 90)
    assert Image.open(out / "a.tif").info["dpi"] == (100, 200)


def test_it_needs_an_angle_or_a_flip(warpline, inputs, out):
    assert "needs --angle" in warpline.run("rotate", inputs, "-o", out, code=2).stderr
