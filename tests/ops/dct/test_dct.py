"""`dct` and `idct` against SciPy and OpenCV, on each device."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import scipy.fft
from pictures import MODES, assert_same, image, noise, read, tree
from PIL import Image, ImageOps

BOUNDS = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-14}


def reference(array, axes, *, command="dct", kind=2, norm="ortho", bases=("cos",), block=None):
    """SciPy in long double, an axis and a tile at a time."""
    result = array.astype(np.longdouble)
    for axis, basis in zip(axes, itertools.cycle(bases)):
        function = getattr(scipy.fft, command if basis == "cos" else command.replace("dct", "dst"))
        tiles = np.split(result, range(block, result.shape[axis], block) if block else [], axis)
        result = np.concatenate([function(tile, kind, axis=axis, norm=norm) for tile in tiles], axis)
    return result


def assert_close(actual, expected, dtype, note=""):
    assert (actual.dtype, actual.shape) == (dtype, expected.shape), note
    assert np.linalg.norm((actual - expected).ravel()) <= BOUNDS[actual.dtype] * np.linalg.norm(
        expected.ravel()
    ), note


def save_random(inputs, shapes):
    rng = np.random.default_rng(0)
    arrays = {
        f"{i}-{dtype}.npy": rng.normal(size=shape).astype(dtype)
        for i, shape in enumerate(shapes)
        for dtype in BOUNDS
    }
    for name, array in arrays.items():
        np.save(inputs / name, array)
    return arrays


@pytest.mark.parametrize("basis", ["cos", "sin"])
@pytest.mark.parametrize("kind", [1, 2, 3, 4])
def test_every_length(on_device, inputs, out, kind, basis):
    lengths = [*range(2 if (kind, basis) == (1, "cos") else 1, 131), 1009, 4099, 10007]
    arrays = save_random(inputs, [(5, length) for length in lengths])
    on_device.on("dct", inputs, "-o", out, "--type", kind, "--basis", basis, "--axes", -1)
    for name, array in arrays.items():
        assert_close(
            read(out / name), reference(array, [1], kind=kind, bases=[basis]), array.dtype, array.shape
        )


@pytest.mark.parametrize("command", ["dct", "idct"])
@pytest.mark.parametrize("norm", ["ortho", "backward", "forward"])
@pytest.mark.parametrize("kind", [1, 2, 3, 4])
def test_types_and_norms_on_pictures(on_device, inputs, out, command, norm, kind):
    arrays = save_random(inputs, [(479, 639), (12, 34, 3), (3, 9, 10, 2)])
    flags = ["--type", kind, "--norm", norm, "--basis", "sin,cos", "--format", "npy"]
    on_device.on(command, inputs, "-o", out, *flags)
    for name, array in arrays.items():
        axes = [1, 2] if array.ndim == 4 else [0, 1]
        expected = reference(array, axes, command=command, kind=kind, norm=norm, bases=["sin", "cos"])
        assert_close(read(out / name), expected, array.dtype, array.shape)


@pytest.mark.parametrize(
    "length",
    [257, 479, 512, 720, 1013, 1022, 1024, 1080, 1280, 1920, 2039, 2048, 2160, 3024, 3840, 4032, 4096],
)
def test_lengths_with_kernels_of_their_own(on_device, inputs, tmp_path, length):
    arrays = save_random(inputs, [(length, 22), (length, 7, 3), (5, length), (3, length, 3), (4, length, 4)])
    for command, basis in itertools.product(["dct", "idct"], ["cos", "sin"]):
        on_device.on(command, inputs, "-o", "out", "--basis", basis, "--format", "npy")
        for name, array in arrays.items():
            expected = reference(array, [0, 1], command=command, bases=[basis])
            assert_close(read(tmp_path / "out" / name), expected, array.dtype, array.shape)


@pytest.mark.parametrize("axes", ["0", "2", "-1,0", "3,1,2", "0,1,2,3"])
def test_one_to_four_axes(on_device, inputs, out, axes):
    arrays = save_random(inputs, [(7, 19, 6, 37), (1, 2, 1, 3), (40, 3, 17, 1), (2, 3, 4, 5, 6)])
    on_device.on("dct", inputs, "-o", out, f"--axes={axes}", "--memory", "64K")
    for name, array in arrays.items():
        assert_close(read(out / name), reference(array, map(int, axes.split(","))), array.dtype, array.shape)


@pytest.mark.parametrize("command", ["dct", "idct"])
def test_lines_too_long_for_shared_memory(on_device, inputs, out, command):
    arrays = save_random(inputs, [(2, 33000), (33000, 2), (200003,), (13000, 6), (6, 27000)])
    on_device.on(command, inputs, "-o", out, "--format", "npy")
    for name, array in arrays.items():
        assert_close(
            read(out / name), reference(array, range(array.ndim), command=command), array.dtype, array.shape
        )


@pytest.mark.slow
def test_ten_million_points(on_device, inputs, out):
    array = np.random.default_rng(0).normal(size=10**7).astype(np.float32)
    np.save(inputs / "a.npy", array)
    on_device.on("dct", inputs, "-o", out)
    assert_close(read(out / "a.npy"), scipy.fft.dct(array.astype(np.float64), norm="ortho"), np.float32)


def test_new_cufft_plans_work_on_a_gpu_that_others_keep_busy(on_gpu, inputs):
    save_random(inputs, [(2, 40_000 + extra) for extra in range(38)])
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda i: on_gpu.on("dct", inputs, "-o", i, "--type", 4, "--axes", 1), range(8)))
    assert all("76 done" in run.stderr for run in runs)


def test_known_values_and_opencv(on_device, inputs, out):
    picture = image((1024, 1024), "L")
    picture.save(inputs / "picture.png", compress_level=0)
    np.save(inputs / "three.npy", np.array([1, 2, 3]))
    np.save(inputs / "ones.npy", np.ones((8, 8), np.uint8))
    np.save(inputs / "none.npy", np.ones((0, 8, 8, 3)))
    on_device.on("dct", inputs, "-o", out)
    np.testing.assert_allclose(read(out / "three.npy"), [3.4641, -1.4142, 0], atol=1e-4)
    np.testing.assert_allclose(read(out / "ones.npy").ravel(), [8] + [0] * 63, atol=1e-6)
    assert_close(read(out / "picture.npy"), cv2.dct(np.asarray(picture, np.float64)), np.float32)
    assert read(out / "none.npy").shape == (0, 8, 8, 3)


@pytest.mark.parametrize(("precision", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_precision_can_be_chosen_for_any_input(on_device, inputs, out, precision, dtype):
    array = noise(np.random.default_rng(0), (20, 30))
    for name in ("u1", "u2", "i8", "f2", "f4", "f8"):
        np.save(inputs / f"{name}.npy", array.astype(name))
    on_device.on("dct", inputs, "-o", out, "--precision", precision)
    for path in inputs.iterdir():
        assert_close(read(out / path.name), reference(array, [0, 1]), dtype, path)


@pytest.mark.parametrize(("block", "kind"), [(8, 2), (8, 4), (5, 2), (16, 3), (12, 1), (1, 2)])
def test_blocks_and_their_smaller_edges(on_device, inputs, tmp_path, block, kind):
    arrays = save_random(inputs, [(64, 64), (3, 5), (43, 210, 3), (2, 35, 51, 4), (19, 100, 2)])
    flags = ["--block", block, "--type", kind, "--basis", "cos,sin"]
    on_device.on("dct", inputs, "-o", "out", *flags)
    on_device.on("idct", inputs, "-o", "back", *flags, "--format", "npy")
    for (name, array), (command, folder) in itertools.product(
        arrays.items(), [("dct", "out"), ("idct", "back")]
    ):
        axes = [1, 2] if array.ndim == 4 else [0, 1]
        expected = reference(array, axes, command=command, kind=kind, bases=["cos", "sin"], block=block)
        assert_close(read(tmp_path / folder / name), expected, array.dtype, array.shape)


@pytest.mark.parametrize("block", [None, 8])
def test_keep_zeroes_the_high_coefficients(on_device, inputs, out, block):
    image((30, 20)).save(inputs / "a.png")
    np.save(inputs / "line.npy", np.arange(20.0) ** 2)
    on_device.on("dct", inputs, "-o", out, "--keep", "5x3", *(["--block", block] if block else []))
    rows, columns = np.arange(20) % (block or 99), np.arange(30) % (block or 99)
    kept = ((rows < 3)[:, None] & (columns < 5))[..., None]
    result = read(out / "a.npy")
    assert_close(result, reference(np.asarray(image((30, 20))), [0, 1], block=block) * kept, np.float32)
    assert not (result * ~kept).any()
    assert_close(
        read(out / "line.npy"), reference(np.arange(20.0) ** 2, [0], block=block) * (rows < 5), np.float64
    )


@pytest.mark.parametrize("command", ["dct", "idct"])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_nan_stays_in_its_own_line(on_device, inputs, out, axis, command):
    arrays = {}
    for side, dtype in [(70, np.float64), (70, np.float32), (479, np.float32), (512, np.float32)]:
        array = np.random.default_rng(0).normal(size=(side, side)).astype(dtype)
        array[3, 9], array[40, 20] = np.nan, np.inf
        np.save(inputs / f"{len(arrays)}.npy", array)
        arrays[f"{len(arrays)}.npy"] = array
    on_device.on(command, inputs, "-o", out, "--axes", axis, "--format", "npy")
    for name, array in arrays.items():
        result, clean = read(out / name), np.isfinite(array).all(axis)
        assert not np.isfinite(result.compress(~clean, 1 - axis)).any()
        expected = reference(array.compress(clean, 1 - axis), [axis], command=command)
        assert_close(result.compress(clean, 1 - axis), expected, array.dtype)


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_small_line_keeps_its_digits_beside_a_large_one(on_device, inputs, out, axis, kind):
    random, arrays = np.random.default_rng(kind), {}
    for side, dtype in [
        (70, "f8"),
        (70, "f4"),
        (67, "f4"),
        (479, "f4"),
        (512, "f4"),
        (70, "u1"),
        (512, "u1"),
    ]:
        scales = random.choice([0, 1, 255] if dtype == "u1" else [0, 1e-30, 1e-3, 0.2, 1, 30, 1e30], side)
        array = (
            random.random((side, side)).round(2 if dtype != "u1" else 0) * np.expand_dims(scales, axis)
        ).astype(dtype)
        np.save(inputs / f"{len(arrays)}.npy", array)
        arrays[f"{len(arrays)}.npy"] = array
    on_device.on("dct", inputs, "-o", out, "--axes", axis, "--type", kind)
    for name, array in arrays.items():
        expected = scipy.fft.dct(array.astype(np.float64), kind, axis=axis, norm="ortho")
        errors = np.linalg.norm(read(out / name) - expected, axis=axis)
        assert (
            errors <= (1e-13 if array.dtype == np.float64 else 1e-5) * np.linalg.norm(expected, axis=axis)
        ).all()


@pytest.mark.parametrize("length", [70, 512, 1000])
def test_a_line_near_the_greatest_float_stays_finite_beside_a_small_one(on_device, inputs, out, length):
    lines = np.random.default_rng(0).choice([-1, 1], (8, length)) * np.tile([[5e37], [1]], (4, 1))
    np.save(inputs / "a.npy", lines.astype(np.float32))
    on_device.on("dct", inputs, "-o", out, "--axes", 1)
    expected = scipy.fft.dct(lines, axis=1, norm="ortho")
    errors = np.linalg.norm(read(out / "a.npy") - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert errors.max() < 1e-5


def test_an_impulse_keeps_its_digits_beside_noise(on_device, inputs, out):
    random = np.random.default_rng(0)
    for length in [1009, 2048, 4000, 44100]:
        lines = random.uniform(-1, 1, (16, length)).astype(np.float32)
        lines[::2] = 0
        lines[::2, length // 3] = 2.0 ** np.arange(-2, 6)
        np.save(inputs / f"{length}.npy", lines)
    on_device.on("dct", inputs, "-o", out, "--axes", 1)
    for path in inputs.iterdir():
        expected = scipy.fft.dct(read(path).astype(np.float64), axis=1, norm="ortho")
        errors = np.linalg.norm(read(out / path.name) - expected, axis=1) / np.linalg.norm(expected, axis=1)
        assert errors.max() < (1e-6 if on_device.device == "cpu" else 1e-5), path.name


@pytest.mark.parametrize("flags", [[], ["--block", 8], ["--type", 4]])
def test_pictures_come_back_in_every_mode(on_device, inputs, tmp_path, flags):
    for mode in MODES:
        image((67, 45), mode).save(inputs / f"{mode}.png")
    on_device.on("dct", inputs, "-o", "coef", "--preview", *flags)
    assert "warning" not in on_device.on("idct", "coef", "-o", "back", *flags).stderr
    for mode in MODES:
        assert_same(read(tmp_path / f"back/{mode}.png"), read(inputs / f"{mode}.png"), mode)
        assert read(tmp_path / f"coef/{mode}.preview.png").shape == (45, 67)


@pytest.mark.slow
def test_every_photo_comes_back(on_device, data, tmp_path):
    on_device.on("dct", data / "photos", "-o", "coef")
    on_device.on("idct", "coef", "-o", "back", "--format", "bmp")
    for path in (data / "photos").iterdir():
        assert np.array_equal(
            read(tmp_path / f"back/{path.stem}.bmp"), ImageOps.exif_transpose(Image.open(path))
        ), path


@pytest.mark.parametrize("flags", [[], ["--block", 8], ["--type", 1]])
def test_idct_clamps_only_when_told_to(on_device, inputs, tmp_path, flags):
    levels = {"wide": np.linspace(-300, 3000, 400).reshape(20, 20).round(), "dark": np.full((20, 20), 0.3)}
    for stem, array in levels.items():
        np.save(inputs / f"{stem}.npy", array.astype(np.float32))
    on_device.on("dct", inputs, "-o", "coef", *flags)
    for depth, code, kind in [([], 1, "error"), (["--depth", 8], 0, "warning")]:
        assert not (tmp_path / "back").exists()
        messages = on_device.on("idct", "coef", "-o", "back", *flags, *depth, code=code).stderr
        assert f"{kind}: coef/wide.npy: its values are not within 0..255" in messages
        assert f"{kind}: coef/dark.npy: its values reach only 0.3," in messages
    assert_same(read(tmp_path / "back/wide.png"), levels["wide"].clip(0, 255).astype(np.uint8))
    on_device.on("idct", "coef/wide.npy", "-o", "deep.png", "--depth", 16, *flags)
    assert_same(read(tmp_path / "deep.png"), levels["wide"].clip(0).astype(np.uint16))


def test_results_repeat_exactly_whatever_the_threads_and_memory(on_device, inputs, tmp_path):
    save_random(inputs, [(9, 33, 47, 3)])
    for kind in (2, 4):
        on_device.on("dct", inputs, "-o", f"a/{kind}", "--type", kind, "--threads", 1)
        on_device.on("dct", inputs, "-o", f"b/{kind}", "--type", kind, "--threads", 8, "--memory", "300K")
    image((700, 500)).save(tmp_path / "big.png", compress_level=0)
    for folder, threads in (("a", 1), ("b", 5)):
        on_device.on("dct", "big.png", "-o", folder, "--threads", threads)
    assert tree(tmp_path / "a") == tree(tmp_path / "b")


def test_coefficients_as_tiff_with_a_preview(warpline, inputs, tmp_path):
    image(mode="L").save(inputs / "a.png")
    warpline.on("dct", "in/a.png", "-o", "r.tiff", "--preview")
    assert_close(read(tmp_path / "r.tiff"), reference(np.asarray(image(mode="L")), [0, 1]), np.float32)
    assert read(tmp_path / "r.preview.png")[0, 0] == 255


@pytest.mark.parametrize(
    ("call", "array", "code", "words"),
    [
        ("dct", np.zeros((4, 4), complex), 1, "complex"),
        ("dct --axes 2", np.zeros((4, 4)), 1, "out of range"),
        ("dct --axes 1,-1", np.zeros((4, 4)), 1, "twice"),
        ("dct --axes 1,1", np.zeros((4, 4)), 2, "twice"),
        ("dct --type 1", np.zeros((1, 4)), 1, "at least 2"),
        ("dct --type 1 --block 8", np.zeros((8, 9)), 1, "last tile"),
        ("dct", np.zeros((3, 9, 9)), 1, "--axes"),
        ("dct", np.zeros(0), 1, "empty"),
        ("dct --preview", np.zeros(5), 1, "one picture"),
        ("dct --format jpg", np.zeros((4, 4)), 2, "round"),
        ("dct --depth 8", np.zeros((4, 4)), 2, "round"),
        ("dct --basis cos,sin,cos", np.zeros((4, 4)), 2, "--basis"),
        ("dct --name {stem}-{size}", np.zeros((4, 4)), 2, "neither"),
        ("dct --keep 4", np.zeros((4, 4)), 2, "WIDTHxHEIGHT"),
        ("idct --keep 4x4", np.zeros((4, 4)), 2, "--keep"),
        ("idct", np.zeros(5), 1, "--format npy"),
        ("idct", np.zeros((2, 4, 4, 3)), 1, "--format npy"),
    ],
)
def test_bad_input_names_the_cause(warpline, inputs, out, call, array, code, words):
    np.save(inputs / "a.npy", array)
    assert words in warpline.on(*call.split(), inputs, "-o", out, code=code).stderr
    assert not out.exists()
