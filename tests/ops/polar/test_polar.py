"""`polar` on values, gradients and spectra, against NumPy and OpenCV, on each device."""

import cv2
import numpy as np
import pytest
from pictures import MODES, assert_same, flattened, image, noise, read, tree
from PIL import Image

PI = np.longdouble("3.14159265358979323846264338327950288")
FLOATS = [np.float32, np.float64]
SHAPES = [(), (1,), (0,), (7,), (1, 1), (3, 0, 5), (129, 17), (2, 1, 3, 67), (5000,)]


def exact_polar(x, y, *, degrees=False, signed=False):
    x, y = x.astype(np.longdouble) + 0, y.astype(np.longdouble) + 0
    angle = np.arctan2(y, x)
    if not signed:
        angle = np.where(angle < 0, angle + 2 * PI, angle)
    return np.hypot(x, y), angle * (180 / PI if degrees else 1)


def assert_ulps(actual, expected, dtype, of=None):
    assert (actual.dtype, actual.shape) == (dtype, expected.shape)
    unit = np.spacing(np.abs(expected if of is None else of).astype(dtype))
    errors = np.abs(actual - expected) / unit
    assert np.all(errors <= 4), np.max(errors)


def assert_polar(result, x, y, dtype, **options):
    for actual, expected in zip(np.moveaxis(result, -1, 0), exact_polar(x, y, **options), strict=True):
        assert_ulps(actual, expected, dtype)


def flags_of(**options):
    return [f"--{name}" for name, value in options.items() if value]


def compute(warpline, array, *flags):
    warpline.on("polar", warpline.save("a.npy", array), "-o", "r.npy", *flags)
    return read(warpline.folder / "r.npy")


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("degrees", [False, True])
def test_accuracy_over_the_whole_range(on_device, dtype, signed, degrees):
    rng = np.random.default_rng(0)
    info = np.finfo(dtype)
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp - 2, (50_000, 2))
    near = np.ldexp(rng.uniform(-1, 1, exponents.shape), exponents[:, :1])
    pairs = np.concatenate(
        [rng.normal(size=(200_000, 2)), np.ldexp(rng.uniform(-1, 1, near.shape), exponents), near]
    )
    pairs = pairs.astype(dtype)
    result = compute(on_device, pairs, *flags_of(degrees=degrees, signed=signed))
    assert_polar(result, *pairs.T, dtype, degrees=degrees, signed=signed)
    half, angles = dtype(180 if degrees else np.pi), result[:, 1]
    assert np.all((angles > -half) & (angles <= half) if signed else (angles >= 0) & (angles < 2 * half))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("degrees", [False, True])
def test_inverse_accuracy_for_any_angle(on_device, dtype, degrees):
    rng = np.random.default_rng(1)
    angles = (rng.uniform(-1, 1, (5, 40_000)) * [[7], [400], [7000], [2e6], [1e30]]).astype(dtype).ravel()
    magnitudes = np.ldexp(rng.uniform(-1, 1, angles.shape), rng.integers(-100, 100, angles.shape)).astype(
        dtype
    )
    result = compute(on_device, np.stack([magnitudes, angles], -1), "--inverse", *flags_of(degrees=degrees))
    exact = angles.astype(np.longdouble)
    radians = np.fmod(exact, 360) * PI / 180 if degrees else exact
    assert_ulps(result[:, 0], magnitudes * np.cos(radians), dtype, of=magnitudes)
    assert_ulps(result[:, 1], magnitudes * np.sin(radians), dtype, of=magnitudes)


@pytest.mark.parametrize("dtype", FLOATS)
def test_known_values(on_device, dtype):
    pairs = [
        (3, 4),
        (1, -1e-30),
        (0, 0),
        (-0.0, -0.0),
        (1e30, 1e30),
        (1e-30, 1e-30),
        (-1, -0.0),
        (-1, -1e-30),
    ]
    radians, degrees, signed = (
        compute(on_device, np.array(pairs, dtype), *flags) for flags in ([], ["--degrees"], ["--signed"])
    )
    np.testing.assert_allclose(radians[0], [5, 0.927295], rtol=1e-6)
    assert 6.28 < radians[1, 1] < dtype(2 * np.pi)
    assert 359.9 < degrees[1, 1] < 360
    assert radians[2:4].tobytes() == bytes(radians[2:4].nbytes)
    np.testing.assert_allclose(radians[4:6, 0], [2**0.5 * 1e30, 2**0.5 * 1e-30], rtol=1e-6)
    assert signed[6, 1] == dtype(np.pi)
    assert -dtype(np.pi) < signed[7, 1] < -3.14
    right_angles = compute(on_device, np.array([0, 90, 180, -90], dtype), "--inverse", "--unit", "--degrees")
    assert right_angles.tolist() == [[1, 0], [0, 1], [-1, 0], [0, -1]]


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_and_infinities_are_numpys(on_device, dtype):
    special = np.array([np.nan, np.inf, -np.inf, 0, 1, -1, np.finfo(dtype).max], dtype)
    x, y = np.meshgrid(special, special[:-1])
    pairs = np.stack([x, y], -1)
    with np.errstate(all="ignore"):
        angle = np.arctan2(y, x)
        expected = np.stack([np.hypot(x, y), np.where(angle < 0, angle + 2 * np.pi, angle)], -1)
        cartesian = np.stack([x * np.cos(y), x * np.sin(y)], -1)
    np.testing.assert_allclose(compute(on_device, pairs), expected, rtol=1e-6, atol=1e-37)
    np.testing.assert_allclose(compute(on_device, pairs, "--inverse"), cartesian, rtol=1e-6)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("given", ["interleaved", "complex", "planar"])
def test_every_packing_gives_the_same_numbers(on_device, dtype, given):
    rng = np.random.default_rng(2)
    fields = [rng.normal(size=(*shape, 2)).astype(dtype) for shape in SHAPES]
    for i, pairs in enumerate(fields):
        x, y = pairs[..., 0], pairs[..., 1]
        on_device.save(
            f"in/{i}.npy", {"interleaved": pairs, "complex": x + dtype(1) * y * 1j, "planar": x}[given]
        )
        on_device.save(f"y/{i}.npy", y)
    source = ["in", *(["--with", "y"] if given == "planar" else [])]
    for name, flags in {
        "both": [],
        "planar": ["--planar"],
        "m": ["--only", "magnitude"],
        "a": ["--only", "angle"],
    }.items():
        on_device.on("polar", *source, "-o", name, *flags)
    on_device.on("polar", "both", "-o", "back", "--inverse")
    on_device.on("polar", "both", "-o", "apart", "--inverse", "--planar")
    on_device.on("polar", "m", "--with", "a", "-o", "joined", "--inverse")
    on_device.on("polar", "m", "--with", "a", "-o", "planes", "--inverse", "--planar")
    on_device.on("polar", "a", "-o", "unit", "--inverse", "--unit")
    for i, pairs in enumerate(fields):

        def stacked(*names, i=i):
            return np.stack([read(on_device.folder / f"{name.format(i)}.npy") for name in names], -1)

        both, back = stacked("both/{}")[..., 0], stacked("back/{}")[..., 0]
        assert_polar(both, pairs[..., 0], pairs[..., 1], dtype)
        assert_same(stacked("planar/{}.magnitude", "planar/{}.angle"), both)
        assert_same(stacked("m/{}", "a/{}"), both)
        np.testing.assert_allclose(back, pairs, atol=50 * np.finfo(dtype).eps, strict=True)
        assert_same(stacked("joined/{}")[..., 0], back)
        assert_same(stacked("apart/{}.x", "apart/{}.y"), back)
        assert_same(stacked("planes/{}.x", "planes/{}.y"), back)
        assert_same(stacked("unit/{}")[..., 0] * both[..., :1], back)


def test_conventions_are_opencvs(on_device):
    x, y = np.random.default_rng(3).integers(-300, 300, (2, 40, 50)).astype(np.int16)
    result = compute(on_device, x, "--with", on_device.save("y.npy", y), "--degrees")
    expected = cv2.cartToPolar(x.astype(np.float32), y.astype(np.float32), angleInDegrees=True)
    np.testing.assert_allclose(result, np.stack(expected, -1), atol=0.05, strict=True)
    assert compute(on_device, x, "--with", on_device.save("y.npy", y.astype(np.float64))).dtype == np.float64


@pytest.mark.parametrize("order", ["C", "F"])
def test_large_planes_stream_side_by_side(on_device, order):
    x, y = np.random.default_rng(4).normal(size=(2, 1501, 301)).astype(np.float32)
    second = on_device.save("y.npy", np.asarray(y, ">f4", order))
    whole = compute(on_device, x, "--with", second, "--threads", 1)
    assert_polar(whole, x, y, np.float32)
    assert_same(compute(on_device, np.asarray(x, order=order), "--with", second, "--memory", "1M"), whole)


def sobel(gray):
    return [cv2.Sobel(gray.astype(np.float64), cv2.CV_64F, *order) for order in ((1, 0), (0, 1))]


@pytest.mark.parametrize("mode", MODES)
def test_gradient_of_images(on_device, inputs, out, mode):
    rng = np.random.default_rng(5)
    sizes = [(1, 1), (1, 9), (9, 1), (2, 2), (128, 32), (129, 33), (257, 100), *rng.integers(3, 300, (6, 2))]
    pictures = [image(size, mode, seed) for seed, size in enumerate(sizes)]
    for i, picture in enumerate(pictures):
        picture.save(inputs / f"{i}.png")
    options = {"degrees": mode in ("RGB", "LA"), "signed": mode in ("L", "LA")}
    on_device.on("polar", inputs, "-o", out, *flags_of(**options))
    on_device.on("polar", inputs, "-o", out, "--planar", *flags_of(**options))
    for i, picture in enumerate(pictures):
        flat = flattened(picture, "white")
        result = read(out / f"{i}.npy")
        assert_polar(result, *sobel(np.asarray(flat.convert("L"))), np.float32, **options)
        assert_same(np.stack([read(out / f"{i}.{part}.npy") for part in ("magnitude", "angle")], -1), result)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32, np.float64])
def test_gradient_of_batches(on_device, dtype):
    batch = (noise(np.random.default_rng(6), (3, 300, 401, 1), np.uint16) / 257).astype(dtype)
    if dtype == np.float64:
        batch = batch.round()
    result = compute(on_device, batch, "--mode", "gradient", "--threads", 3)
    for picture, gradient in zip(batch, result, strict=True):
        assert_polar(gradient, *sobel(picture[..., 0]), np.float64 if dtype == np.float64 else np.float32)
    assert_same(compute(on_device, batch, "--mode", "gradient", "--memory", "4M"), result)


def fft_axes(array):
    return (1, 2) if array.ndim == 4 else (0, 1)


def assert_close_in_norm(actual, expected, dtype):
    assert actual.shape == expected.shape
    bound = 1e-6 if dtype == np.float32 else 1e-14
    assert np.linalg.norm((actual - expected).ravel()) <= bound * np.linalg.norm(expected.ravel()), (
        actual.shape
    )


def as_complex(polar):
    return polar[..., 0] * np.exp(1j * polar[..., 1].astype(np.longdouble))


@pytest.mark.parametrize("dtype", FLOATS)
def test_spectra_and_their_inverse(on_device, dtype):
    rng = np.random.default_rng(7)
    shapes = [
        (1, 1),
        (1, 8),
        (7, 1, 3),
        (2, 2),
        (3, 3, 1),
        (33, 64, 4),
        (101, 67),
        (240, 321, 3),
        (3, 9, 5, 3),
        (0, 4, 4, 1),
    ]
    for i, shape in enumerate(shapes):
        on_device.save(f"in/{i}.npy", rng.normal(size=shape).astype(dtype))
        on_device.save(f"edited/{i}.npy", rng.uniform(0, 6, (*shape, 2)).astype(dtype))
    on_device.on("polar", "in", "-o", "out", "--mode", "spectrum")
    on_device.on("polar", "edited", "-o", "back", "--mode", "spectrum", "--inverse", "--format", "npy")
    for i in range(len(shapes)):
        array, spectrum, edited, back = (
            read(on_device.folder / f"{name}/{i}.npy") for name in ("in", "out", "edited", "back")
        )
        assert spectrum.dtype == back.dtype == dtype
        assert_close_in_norm(
            as_complex(spectrum), np.fft.fft2(array.astype(np.longdouble), axes=fft_axes(array)), dtype
        )
        assert_close_in_norm(back, np.fft.ifft2(as_complex(edited), axes=fft_axes(array)).real, dtype)


def test_spectrum_and_back_returns_every_pixel(on_device, inputs, out):
    for mode in MODES:
        image((203, 96), mode).save(inputs / f"{mode}.png")
    on_device.on("polar", inputs, "-o", "spectra", "--mode", "spectrum", "--degrees", "--preview")
    on_device.on("polar", "spectra", "-o", out, "--mode", "spectrum", "--degrees", "--inverse")
    for path in inputs.iterdir():
        assert_same(read(out / path.name), read(path))
    deep = noise(np.random.default_rng(8), (90, 131), np.uint16)
    Image.fromarray(deep).save(on_device.folder / "deep.png")
    on_device.on("polar", "deep.png", "-o", "s.npy", "--mode", "spectrum", "--planar")
    on_device.on(
        "polar",
        "s.magnitude.npy",
        "--with",
        "s.angle.npy",
        "-o",
        "b.png",
        "--mode",
        "spectrum",
        "--inverse",
        "--depth",
        16,
    )
    assert_same(read(on_device.folder / "b.png"), deep)


def test_a_photo_returns_from_its_spectrum_whatever_the_threads(on_device, data):
    photo = data / "photos/retina_2mp.jpg"
    for threads in (1, 5):
        on_device.on("polar", photo, "-o", f"{threads}.npy", "--mode", "spectrum", "--threads", threads)
    assert_same(read(on_device.folder / "1.npy"), read(on_device.folder / "5.npy"))
    on_device.on("polar", "5.npy", "-o", "back.bmp", "--mode", "spectrum", "--inverse")
    assert_same(read(on_device.folder / "back.bmp"), read(photo))


def test_previews(warpline):
    def preview(array, *flags):
        compute(warpline, array, "--preview", *flags)
        return read(warpline.folder / "r.preview.png")

    third = 2 * np.pi / 3
    polar = np.array([[(2, 0), (2, third), (2, 2 * third), (1, 0), (0, 1), (np.nan, np.nan)]])
    pairs = np.stack([polar[..., 0] * np.cos(polar[..., 1]), polar[..., 0] * np.sin(polar[..., 1])], -1)
    colors = preview(pairs)
    assert colors[0, :3].argmax(-1).tolist() == [0, 1, 2]
    assert 0 < colors[0, 3, 0] < colors[0, 0, 0]
    assert not colors[0, 4:].any()
    for flags in (["--degrees", "--signed"], ["--planar"]):
        np.testing.assert_allclose(preview(pairs, *flags), colors, atol=1)
    np.testing.assert_allclose(preview(polar, "--inverse"), colors, atol=1)
    assert preview(pairs, "--only", "magnitude").tolist() == [[255, 255, 255, 128, 0, 0]]

    y, x = np.mgrid[:21, :30]
    spectrum = preview(5 + np.cos(2 * np.pi * (3 * x / 30 + 2 * y / 21)), "--mode", "spectrum")
    assert np.argwhere(spectrum > 128).tolist() == [[8, 12], [10, 15], [12, 18]]
    assert not preview(np.zeros((4, 5)), "--mode", "spectrum").any()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--planar --only angle", "drop either"),
        ("--inverse --only angle", "--planar"),
        ("--unit", "--inverse"),
        ("--inverse --unit --with a.npy", "angles alone"),
        ("--mode gradient --inverse", "no inverse"),
        ("--mode gradient --with a.npy", "--mode values"),
        ("--mode spectrum --inverse --preview", "one picture"),
        ("--radius 5", "needs --mode unwrap"),
        ("--mode unwrap --degrees", "no use"),
        ("--mode unwrap --radius 0", "--radius"),
        ("--mode unwrap --radius 1 --log", "above 1"),
        ("--mode unwrap --center 3", "X,Y"),
        ("--format png", "would round"),
        ("--depth 16", "would round"),
        ("--with missing.npy", "missing.npy"),
    ],
)
def test_wrong_calls(warpline, out, flags, message):
    warpline.save("a.npy", np.ones((3, 2)))
    assert message in warpline.on("polar", "a.npy", "-o", out, *flags.split(), code=2).stderr
    assert not out.exists()


@pytest.mark.parametrize(
    ("array", "flags", "message"),
    [
        (np.ones((4, 3)), "", "--with"),
        (np.ones((4, 3)), "--inverse", "--unit"),
        (np.ones((4, 3)), "--with y.npy", "(4, 2)"),
        (np.ones(4, complex), "--inverse", "complex"),
        (np.ones((4, 4), complex), "--mode spectrum", "complex"),
        (np.ones((4, 2)), "--preview", "one picture"),
        (np.ones((4, 2)), "--mode spectrum --inverse", "spectrum"),
        (np.ones((4, 4, 4)), "--mode gradient", "--channels gray"),
        (np.ones((4, 4, 9)), "--mode gradient", "tensor transpose"),
    ],
)
def test_unsuitable_inputs_fail_by_name(warpline, out, array, flags, message):
    warpline.save("y.npy", np.ones((4, 2)))
    errors = warpline.on("polar", warpline.save("bad.npy", array), "-o", out, *flags.split(), code=1).stderr
    assert "bad.npy" in errors
    assert message in errors
    assert not tree(out)
