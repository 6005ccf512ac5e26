"""`homography --matrix` and `--corners`, against SciPy, OpenCV and Pillow, on each device."""

import json

import cv2
import numpy as np
import pytest
import scipy.ndimage
from matches import CORNERS, apply, exact
from pictures import MODES, assert_same, image, label, noise, read, tree
from PIL import Image

# Rounding, and positions in 1/2048 of a pixel. The manual promises 1.
BYTE_ERROR = 0.63
MATRIX = np.array([[0.9, 0.2, -7.3], [-0.15, 1.1, 12.6], [1e-3, -5e-4, 1]])


def spelled(matrix):
    return ",".join(map(str, np.ravel(matrix)))


def warp(warpline, array, *flags):
    warpline.on("homography", warpline.save("a.npy", array), "-o", "r.npy", *flags)
    return read(warpline.folder / "r.npy")


def sampled(array, matrix, size, mode="grid-constant", offset=(0, 0)):
    pixels = np.mgrid[: size[1], : size[0]].reshape(2, -1)[::-1].T + offset
    places = apply(np.linalg.inv(matrix), pixels).T[::-1]
    return scipy.ndimage.map_coordinates(array.astype(float), places, order=1, mode=mode, cval=255).reshape(
        size[::-1]
    )


@pytest.mark.parametrize(
    ("border", "mode"), [("constant", "grid-constant"), ("replicate", "nearest"), ("reflect", "reflect")]
)
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_plain_bilinear_is_exact_sampling(on_device, inputs, out, border, mode, dtype):
    rng = np.random.default_rng(0)
    shapes = [(1, 1, 1, 3), (2, 70, 90, 1), (1, 33, 50, 2), (2, 70, 91, 3), (1, 64, 64, 4)]
    sources = [noise(rng, shape).astype(dtype) for shape in shapes]
    for i, source in enumerate(sources):
        np.save(inputs / f"{i}.npy", source)
    for size in [(131, 97), (132, 70)]:
        flags = ["--matrix", spelled(MATRIX), "--size", label(size), "--no-antialias", "--border", border]
        flags += ["--background", 255]
        on_device.on("homography", inputs, "-o", out, *flags)
        for i, source in enumerate(sources):
            result = read(out / f"{i}.npy")
            for n, c in np.ndindex(source.shape[::3]):
                expected = sampled(source[n, ..., c], MATRIX, size, mode)
                np.testing.assert_allclose(
                    result[n, ..., c], expected, rtol=0, atol=BYTE_ERROR if dtype == np.uint8 else 1e-9
                )


@pytest.mark.parametrize(
    "command",
    [
        ["homography", "--matrix", spelled(MATRIX), "--filter", "lanczos"],
        ["polar", "--mode", "unwrap", "--filter", "bicubic"],
        ["polar", "--mode", "unwrap", "--log"],
    ],
)
def test_a_stack_gets_the_bytes_of_its_pictures_alone(on_device, out, command):
    stack = noise(np.random.default_rng(2), (11, 80, 90, 3))
    on_device.on(*command, on_device.save("stack.npy", stack), "-o", out)
    for number in [0, 3, 7, 10]:
        on_device.on(*command, on_device.save("one.npy", stack[number]), "-o", out)
        assert_same(read(out / "one.npy"), read(out / "stack.npy")[number])


def test_the_conventions_are_opencvs(on_device):
    source = cv2.blur(noise(np.random.default_rng(1), (70, 90, 3)), (5, 5))
    flags = ["--no-antialias", "--border", "replicate", "--matrix", spelled(-3 * MATRIX)]
    for inverse, cv_flags in ([], 0), (["--inverse"], cv2.WARP_INVERSE_MAP):
        expected = cv2.warpPerspective(
            source, MATRIX, (90, 70), flags=cv2.INTER_LINEAR | cv_flags, borderMode=cv2.BORDER_REPLICATE
        )
        assert np.abs(warp(on_device, source, *flags, *inverse).astype(int) - expected).max() <= 2


@pytest.mark.parametrize("name", ["nearest", "bilinear", "bicubic", "lanczos"])
def test_whole_pixel_moves_are_exact(on_device, inputs, out, name):
    for mode in MODES:
        picture = image(mode=mode)
        if "A" in mode:
            picture.putalpha(picture.getchannel("A").point(lambda alpha: max(alpha, 1)))
        picture.save(inputs / f"{mode}.png")
    on_device.on("homography", inputs, "-o", out, "--matrix", "-1 0 39; 0 1 0; 0 0 1", "--filter", name)
    for path in inputs.iterdir():
        assert_same(read(out / path.name), read(path)[:, ::-1])


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "lanczos"])
def test_noise_shrunk_five_times_is_pillows_resize(on_device, name):
    source = np.random.default_rng(2).uniform(0, 255, (200, 300)).astype(np.float32)
    result = warp(
        on_device, source, "--matrix", "0.2,0,-0.4,0,0.2,-0.4,0,0,1", "--size", "60x40", "--filter", name
    )
    expected = np.asarray(Image.fromarray(source).resize((60, 40), Image.Resampling[name.upper()]))
    np.testing.assert_allclose(result[3:-3, 3:-3], expected[3:-3, 3:-3], atol=0.01)
    assert result.std() < 16


def test_points_behind_the_horizon_are_background(on_device):
    # The picture beyond x = 50 is behind, and would land mirrored on the left.
    matrix = np.array([[1, 0, 100], [0, 1, 0], [0, 0, 1]]) @ [[1, 0, 0], [0, 1, -20], [-0.02, 0, 1]]
    for sign in (1, -1):
        result = warp(
            on_device,
            np.zeros((40, 200), np.uint8),
            "--matrix",
            spelled(sign * matrix),
            "--border",
            "replicate",
        )
        assert np.all(result[:, :50] == 255)
        assert not result[:, 51:].any()


def test_a_map_that_mirrors_shows_the_side_that_lands_on_the_canvas(on_device):
    matrix = [[1, 0, 0], [0, -1, 39], [-0.02, 0, 1]]
    assert not warp(on_device, np.zeros((40, 200), np.uint8), "--matrix", spelled(matrix))[:, 5:].any()


def test_sides_beyond_32767(on_device):
    source = noise(np.random.default_rng(3), (2, 70_000))
    matrix = [[1, 0, 0.25], [0, 1, 0], [0, 0, 1]]
    np.testing.assert_allclose(
        warp(on_device, source, "--matrix", spelled(matrix)),
        sampled(source, matrix, (70_000, 2)),
        atol=BYTE_ERROR,
    )


def test_size_auto_holds_the_whole_picture(on_device):
    source = noise(np.random.default_rng(4), (70, 90))
    result = warp(on_device, source, "--matrix", spelled(MATRIX), "--size", "auto", "--no-antialias")
    offset = json.loads((on_device.folder / "r.json").read_text())["offset"]
    corners = apply(MATRIX, [[0, 0], [89, 0], [89, 69], [0, 69]])
    assert offset == np.floor(corners.min(0)).tolist()
    assert result.shape[::-1] == tuple(np.ceil(corners.max(0)) - offset + 1)
    np.testing.assert_allclose(
        result, sampled(source, MATRIX, result.shape[::-1], offset=offset), atol=BYTE_ERROR
    )
    assert_same(warp(on_device, source, "--matrix", "1,0,-5,0,1,9,0,0,1", "--size", "auto"), source)


def test_corners_map_to_the_corner_pixels(on_device):
    source = noise(np.random.default_rng(5), (70, 90))
    corners = np.array([[10.5, 5], [80, 12], [75, 66], [3, 50.25]], np.float32)
    flags = ["--corners", " ".join(map(spelled, corners)), "--no-antialias"]
    matrix = cv2.getPerspectiveTransform(corners, np.array([[0, 0], [49, 0], [49, 59], [0, 59]], np.float32))
    np.testing.assert_allclose(
        warp(on_device, source, *flags, "--size", "50x60"), sampled(source, matrix, (50, 60)), atol=BYTE_ERROR
    )
    assert warp(on_device, source, *flags, "--aspect", "1:2").shape == (149, 75)
    assert_same(warp(on_device, source, "--corners", "4,3 40,3 40,20 4,20"), source[3:21, 4:41])


@pytest.mark.parametrize(
    ("shape", "corners"),
    [
        ((30, 40), "-9,-9 50,-9 50,40 -9,40"),
        ((30, 40), "-9,10 50,10 50,15 -9,15"),
        ((30, 40), "39,29 50,29 50,40 39,40"),
        ((30, 40), "0,0 1,0 1,1 0,1"),
        ((2, 2), ".1,.1 .9,.1 .9,.9 .1,.9"),
        ((1, 1), "-.5,-.5 .5,-.5 .5,.5 -.5,.5"),
    ],
    ids=["around", "across", "one pixel shared", "whole pixels", "tiny", "one pixel"],
)
def test_corners_need_only_hold_some_of_the_picture(warpline, shape, corners):
    result = warp(
        warpline, np.full(shape, 7, np.uint8), f"--corners={corners}", "--size", "9x9", "--filter", "nearest"
    )
    assert 7 in result


def test_a_matrix_from_each_kind_of_file(warpline):
    source = noise(np.random.default_rng(6), (70, 90)).astype(np.float32)
    expected = warp(warpline, source, "--matrix", spelled(MATRIX))
    np.savetxt(warpline.folder / "h.txt", MATRIX, header="a matrix, 3 x 3")
    warpline.save("h.npy", np.asfortranarray(MATRIX))
    warpline.on("homography", warpline.save("m.npy", exact(CORNERS / 10, MATRIX)), "-o", "h.json")
    for name in ("h.txt", "h.npy", "h.json"):
        np.testing.assert_allclose(warp(warpline, source, "--matrix", name), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--matrix", "1,2,3"], 2, "nine numbers"),
        (["--matrix", "1,2,3,4,5,6,7,8,9"], 2, "singular"),
        (["--matrix", "1,0,0,0,1,0,0,0,nan"], 2, "finite"),
        (["--matrix", "failed.json"], 2, "not reliable"),
        (["--matrix", "r.json", "--size", "auto"], 2, "would overwrite"),
        (["--matrix", "r.json", "--seed", "1"], 2, "for fitting"),
        (["--matrix", "r.json", "--aspect", "1:1"], 2, "--corners"),
        (["--corners", "0,0 9,0 9,9"], 2, "four points"),
        (["--corners", "corners.csv"], 2, "four points"),
        (["--corners", "0,0 9,0 0,9 9,9"], 2, "crossed"),
        (["--corners", "0,0 0,9 9,9 9,0"], 2, "mirror"),
        (["--corners", "41,5 90,8 85,60 44,50"], 1, "wholly outside the 40x30 picture"),
        (["--corners", "30,50 60,20 70,30 40,60"], 1, "wholly outside the 40x30 picture"),
        (["--corners", "45,15 60,-20 90,15 60,50"], 1, "wholly outside the 40x30 picture"),
        (["--corners", ".1,.1 .9,.1 .9,.9 .1,.9"], 1, "must be in pixels"),
        (["--corners", "0,0 1.02,0 1,1 -.1,1", "--size", "99x99"], 1, "must be in pixels"),
        (["--matrix", "1,0,0,0,1,0,-0.1,0,1", "--size", "auto"], 1, "horizon"),
        (["--matrix", "1e4,0,0,0,1e4,0,0,0,1", "--size", "auto"], 1, "--max-pixels"),
    ],
)
def test_errors(warpline, flags, code, message):
    image().save(warpline.folder / "a.png")
    (warpline.folder / "failed.json").write_text('{"reliable": false, "matrix": null}')
    (warpline.folder / "r.json").write_text(json.dumps({"matrix": MATRIX.tolist()}))
    before = tree(warpline.folder)
    assert message in warpline.on("homography", "a.png", "-o", "r.png", *flags, code=code).stderr
    assert tree(warpline.folder) == before
