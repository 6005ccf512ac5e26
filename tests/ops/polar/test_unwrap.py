"""`polar --mode unwrap` and its sampler, against OpenCV, SciPy and the definitions, on each device."""

import cv2
import numpy as np
import pytest
import scipy.ndimage
from pictures import MODES, assert_same, image, noise, read
from PIL import Image

FILTERS = ["nearest", "bilinear", "bicubic", "lanczos"]
SCIPY_BORDERS = {"constant": "grid-constant", "replicate": "nearest", "reflect": "reflect"}


def unwrap(warpline, source, *flags):
    if isinstance(source, np.ndarray):
        path = warpline.save("a.npy", source)
    else:
        source.save(path := warpline.folder / "a.png")
    warpline.on("polar", path, "-o", f"r{path.suffix}", "--mode", "unwrap", *flags)
    return read(warpline.folder / f"r{path.suffix}")


def grid(size, center, radius, log=False):
    """The source's y and x for each pixel of an unwrapped picture."""
    steps = np.arange(size[0]) / size[0]
    radii = np.expm1(steps * np.log(radius)) if log else steps * radius
    angles = 2 * np.pi * np.arange(size[1])[:, None] / size[1]
    return np.array([center[1] + radii * np.sin(angles), center[0] + radii * np.cos(angles)])


def smooth(shape):
    values = scipy.ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 3, mode="wrap")
    return (128 + 30 * values / values.std()).astype(np.float32)


@pytest.mark.parametrize("border", SCIPY_BORDERS)
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_plain_bilinear_is_exact_sampling(on_device, inputs, out, border, log, dtype):
    rng = np.random.default_rng(1)
    shapes = [(1, 1, 1), (1, 9, 2), (8, 1, 3), (37, 52, 4), (90, 61, 3)]
    arrays = [
        noise(rng, shape, np.uint16 if dtype == np.uint16 else np.uint8).astype(dtype) for shape in shapes
    ]
    for i, array in enumerate(arrays):
        np.save(inputs / f"{i}.npy", array)
    flags = [
        "--center",
        "3.3,20.6",
        "--radius",
        150.5,
        "--size",
        "171x77",
        "--border",
        border,
        "--background",
        "none",
    ]
    on_device.on("polar", inputs, "-o", out, "--mode", "unwrap", "--no-antialias", *flags, *["--log"] * log)
    places = grid((171, 77), (3.3, 20.6), 150.5, log)
    for i, array in enumerate(arrays):
        planes = np.moveaxis(array, -1, 0).astype(np.float64)
        expected = np.stack(
            [scipy.ndimage.map_coordinates(p, places, order=1, mode=SCIPY_BORDERS[border]) for p in planes],
            -1,
        )
        result = read(out / f"{i}.npy")
        assert result.dtype == dtype
        np.testing.assert_allclose(
            result, expected, rtol=0, atol={np.float32: 1e-3, np.float64: 1e-9}.get(dtype, 0.52)
        )


@pytest.mark.parametrize("log", [False, True])
def test_the_grid_is_opencvs_both_ways(on_device, log):
    source = smooth((120, 150))
    cv_flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS | (cv2.WARP_POLAR_LOG if log else 0)
    flags = [
        "--center",
        "70,61.5",
        "--radius",
        55.5,
        "--no-antialias",
        "--background",
        "black",
        *["--log"] * log,
    ]
    expected = cv2.warpPolar(source, (0, 0), (70, 61.5), 55.5, cv_flags)
    np.testing.assert_allclose(unwrap(on_device, source, *flags), expected, atol=0.5, strict=True)
    back = cv2.warpPolar(expected, (150, 120), (70, 61.5), 55.5, cv_flags | cv2.WARP_INVERSE_MAP)
    # OpenCV takes positions to 1/32 of a pixel, which shows where the rim meets the background.
    errors = np.abs(unwrap(on_device, expected, *flags, "--inverse", "--size", "150x120") - back)
    assert errors.max() < 5
    assert np.quantile(errors, 0.9) < 0.3


def test_nearest_copies_pixels(on_device):
    source = noise(np.random.default_rng(2), (40, 50), np.uint16)
    result = unwrap(
        on_device, source, "--filter", "nearest", "--center", "20.21,18.13", "--radius", 45, "--size", "31x50"
    )
    assert_same(
        result,
        scipy.ndimage.map_coordinates(
            source, grid((31, 50), (20.21, 18.13), 45), order=0, mode="grid-constant", cval=0
        ),
    )


def keys(x):
    x = np.abs(x)
    return np.where(
        x < 1, (1.5 * x - 2.5) * x * x + 1, np.where(x < 2, ((-0.5 * x + 2.5) * x - 4) * x + 2, 0)
    )


KERNELS = {
    "bilinear": lambda x: np.maximum(1 - np.abs(x), 0),
    "bicubic": keys,
    "lanczos": lambda x: np.where(np.abs(x) < 3, np.sinc(x) * np.sinc(x / 3), 0),
}


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(("size", "antialias"), [((7, 40), True), ((25, 11), True), ((9, 13), False)])
def test_filters_are_stretched_where_the_map_shrinks(on_device, name, size, antialias):
    source = np.random.default_rng(3).uniform(0, 255, (101, 101))
    flags = [
        "--filter",
        name,
        "--radius",
        18,
        "--size",
        f"{size[0]}x{size[1]}",
        *["--no-antialias"] * (not antialias),
    ]
    result = unwrap(on_device, source, *flags)
    pixels = np.mgrid[:101, :101].reshape(2, -1)
    places = grid(size, (50, 50), 18)
    for row, column in np.ndindex(result.shape):
        angle = 2 * np.pi * row / size[1]
        axes = np.array([[np.sin(angle), np.cos(angle)], [np.cos(angle), -np.sin(angle)]])
        steps = np.array([1, column * 2 * np.pi / size[1]]) * 18 / size[0] * antialias
        offsets = axes.T @ np.diag(1 / np.maximum(steps, 1)) @ axes @ (pixels - places[:, row, column, None])
        weights = KERNELS[name](offsets).prod(0)
        assert result[row, column] == pytest.approx(weights @ source.ravel() / weights.sum(), abs=1e-4)


@pytest.mark.parametrize(("size", "most"), [("40x125", 15), ("2x9", 3)])
def test_shrunk_noise_is_smooth(on_device, size, most):
    source = np.random.default_rng(4).integers(0, 256, (500, 500), np.uint8)
    flags = ["--radius", 200, "--size", size, "--border", "reflect"]
    assert unwrap(on_device, source, *flags)[:, 1:].std() < most
    assert unwrap(on_device, source, *flags, "--no-antialias")[:, 1:].std() > 20


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("side", [64, 101])
def test_a_constant_image_returns_with_no_seam(on_device, name, log, side):
    color = (10, 200, 90)
    flags = ["--filter", name, *["--log"] * log]
    strip = unwrap(on_device, Image.new("RGB", (side, side), color), *flags)
    assert strip.shape == (round(np.pi * side / 2), round(side / 2), 3)
    assert np.all(strip == color)
    assert np.all(
        unwrap(on_device, Image.fromarray(strip), *flags, "--inverse", "--border", "replicate") == color
    )
    back = unwrap(on_device, Image.fromarray(strip), *flags, "--inverse")
    assert back.shape == (side, side, 3)
    last = grid(strip.shape[1::-1], (0, 0), side / 2, log)[1].max()
    radii = np.hypot(*(np.mgrid[:side, :side] - (side - 1) / 2))
    assert np.all(back[radii < last - 0.01] == color)
    assert np.all(back[radii > side / 2 + 0.01] == 255)


def test_a_smooth_picture_returns_across_the_seam(on_device):
    source = smooth((200, 200))
    strip = unwrap(on_device, source, "--size", "200x900", "--filter", "bicubic")
    back = unwrap(on_device, strip, "--inverse", "--size", "200x200", "--filter", "bicubic")
    assert np.abs(back - source)[np.hypot(*(np.mgrid[:200, :200] - 99.5)) < 97].max() < 1


@pytest.mark.parametrize("name", FILTERS)
def test_hidden_colour_does_not_bleed(on_device, name):
    pixels = np.where(np.random.default_rng(5).random((60, 60, 1)) < 0.5, (255, 0, 0, 0), (0, 200, 50, 255))
    result = unwrap(
        on_device,
        Image.fromarray(pixels.astype(np.uint8)),
        "--filter",
        name,
        "--radius",
        50,
        "--background",
        "transparent",
    )
    assert np.all(result[result[..., 3] > 0][:, :3] == (0, 200, 50))
    assert not result[:, -3:, 3].any()


@pytest.mark.parametrize("mode", MODES)
def test_a_transparent_background_gives_alpha(on_device, mode):
    result = unwrap(on_device, image((20, 20), mode), "--radius", 40, "--background", "transparent")
    assert result.shape == (126, 40, 4 if "RGB" in mode else 2)
    assert not result[:, 20:].any()


def test_a_batch_is_unwrapped_picture_by_picture(on_device):
    batch = noise(np.random.default_rng(6), (5, 200, 300, 3))
    result = unwrap(on_device, batch, "--memory", "1M")
    assert_same(unwrap(on_device, batch, "--threads", 3), result)
    assert_same(unwrap(on_device, batch[3]), result[3])


@pytest.mark.parametrize("border", SCIPY_BORDERS)
@pytest.mark.parametrize(
    "flags", ["--radius 1e12", "--radius 1e12 --log", "--center -1e12,1e12", "--radius 1e-6 --inverse"]
)
def test_extreme_geometry_stays_in_bounds(on_device, border, flags):
    source = np.full((5, 6), 255, np.uint8)
    assert np.all(
        unwrap(on_device, source, "--size", "4x7", "--filter", "lanczos", "--border", border, *flags.split())
        == 255
    )


def test_the_output_is_bounded(warpline):
    warpline.save("a.npy", np.zeros((9, 9)))
    assert (
        "--max-pixels"
        in warpline.on("polar", "a.npy", "-o", "r.npy", "--mode", "unwrap", "--radius", 1e6, code=1).stderr
    )


def test_wide_labels_keep_their_values(warpline):
    assert np.all(unwrap(warpline, np.full((9, 9), 2**24 + 1, np.int32), "--filter", "nearest") == 2**24 + 1)


def test_the_default_canvas_holds_a_disc_that_is_off_centre(warpline):
    strip = np.zeros((63, 20), np.uint8)
    expected = unwrap(warpline, strip, "--inverse", "--center", "70,30", "--radius", 20, "--size", "91x51")
    assert_same(unwrap(warpline, strip, "--inverse", "--center", "70,30"), expected)
