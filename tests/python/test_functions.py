"""Each function against its reference, on every kind of array that is installed."""

import array as buffers
import inspect
import io
import re
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import scipy.fft
import scipy.special
from calls import subcommands
from matches import synthetic
from package import Foreign, host, maker, wl
from pictures import assert_close, assert_same, image, photo, pillow_resize
from PIL import Image

KINDS = ["numpy", "torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda", "jax-cuda", "warpline-cuda"]


@pytest.fixture(params=KINDS)
def make(request):
    if request.param.endswith("cuda"):
        request.getfixturevalue("on_gpu")
    return maker(request.param)


@pytest.fixture
def call(make):
    """Calls a function on that kind of array, checks that it gives the same kind, and returns NumPy's."""

    def call(function, *arrays, **options):
        given = [make(one) for one in arrays]
        results = function(*given, **options)
        for result in results if isinstance(results, tuple) else [results]:
            assert type(result) is type(given[0])
            assert result.device == given[0].device
        for before, after in zip(arrays, given, strict=True):
            assert_same(host(after), before, "an input was changed")
        return tuple(map(host, results)) if isinstance(results, tuple) else host(results)

    return call


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def test_resize_crop_and_rotate_are_pillows(call):
    picture = image((61, 47))
    pixels = np.array(picture)
    assert_same(call(wl.resize, pixels, size=(30, 20), fit="fill"), pillow_resize(picture, (30, 20)))
    assert_same(
        call(wl.resize, pixels, size=(None, 94), filter="bicubic"),
        pillow_resize(picture, (122, 94), "bicubic"),
    )
    small, large = call(wl.resize, pixels, size=[(9, 9), "80x80"], fit="fill")
    assert_same(small, pillow_resize(picture, (9, 9)))
    assert_same(large, pillow_resize(picture, (80, 80)))
    assert_same(call(wl.crop, pixels, size=(20, 10), at=(3, 4)), pixels[4:14, 3:23])
    assert_same(
        call(wl.crop, pixels, size=2, at=(-2, 0), background=(1, 2, 3)),
        np.tile(np.uint8([1, 2, 3]), (2, 2, 1)),
    )
    assert_same(call(wl.rotate, pixels, angle=90, flip="horizontal"), np.rot90(pixels)[:, ::-1])
    assert_same(call(wl.rotate, pixels, angle=0), pixels)


def test_a_fourth_channel_is_alpha_only_in_an_image(call):
    picture = image(mode="RGBA")
    bands = np.dstack([pillow_resize(band, (20, 15)) for band in picture.split()])
    assert_same(call(wl.resize, np.array(picture), scale=0.5), bands)
    assert_same(call(wl.resize, np.array(picture), scale=0.5, image=True), pillow_resize(picture, (20, 15)))


@pytest.mark.parametrize(("kind", "norm"), [(1, "ortho"), (2, "backward"), (3, "forward"), (4, "ortho")])
def test_dct_and_idct_are_scipys(call, kind, norm):
    values = floats(2, 3, 20, 33)
    for ours, theirs in [(wl.dct, scipy.fft.dctn), (wl.idct, scipy.fft.idctn)]:
        expected = theirs(values.astype(float), kind, axes=(-2, -1), norm=norm)
        assert_close(
            call(ours, values, type=kind, axes=(-2, -1), norm=norm), expected, 1e-5 * abs(expected).max()
        )
    exact = call(wl.dct, values.astype(float), type=kind, axes=-1, norm=norm, basis="sin")
    assert_close(exact, scipy.fft.dst(values.astype(float), kind, norm=norm), 1e-12)


def test_polar_is_opencvs(call):
    x, y = floats(30, 40), floats(30, 40, seed=1)
    magnitude, angle = call(wl.polar, x, y, planar=True, signed=True)
    assert_close(magnitude, np.hypot(x, y), 1e-5)
    assert_close(angle, np.arctan2(y, x), 1e-5)
    gray = np.array(image(mode="L"))
    sobel = np.hypot(cv2.Sobel(gray, cv2.CV_32F, 1, 0), cv2.Sobel(gray, cv2.CV_32F, 0, 1))
    assert_close(call(wl.polar, gray, mode="gradient", only="magnitude"), sobel, 1e-3)
    pairs, preview = call(wl.polar, gray, mode="gradient", preview=True)
    assert (pairs.shape, preview.shape, preview.dtype) == ((30, 40, 2), (30, 40, 3), np.uint8)


def test_the_tensor_operations_are_numpys(call):
    values = floats(4, 5, 6)
    assert_same(call(wl.slice, values, axis=1, start=1, length=3), values[:, 1:4])
    assert_same(call(wl.slice, values, axis=0, start=0, length=0), values[:0])
    assert_same(call(wl.tensor.transpose, values, axes=(2, 0, 1)), values.transpose(2, 0, 1))
    indices, maxima = call(wl.argmax, values, axis=-1, values=True)
    assert_same(indices, values.argmax(-1))
    assert_same(maxima, values.max(-1))
    assert_same(call(wl.multiply, values, values[0, 0]), values * values[0, 0])
    assert_same(call(wl.pick, values, np.array([3, 0]), axis=1), values[:, [3, 0]])
    assert_same(call(wl.topk, values, k=2, axis=2), np.argsort(-values, 2)[..., :2])
    assert_close(call(wl.softmax, values, axis=1), scipy.special.softmax(values, 1), 1e-6)
    assert_close(call(wl.sigmoid, values), scipy.special.expit(values), 1e-6)
    with pytest.raises(wl.InputError):
        call(wl.pick, values, np.array([9]))


def test_boxes_are_decoded_and_suppressed(call):
    anchors = np.float32([[20, 20, 10, 10], [21, 20, 10, 10], [60, 50, 20, 10]])
    corners = call(wl.boxes, np.zeros((3, 4), "f4"), anchors, net_size=(100, 100), image_size=(100, 100))
    assert_close(
        corners, np.hstack([anchors[:, :2] - anchors[:, 2:] / 2, anchors[:, :2] + anchors[:, 2:] / 2]), 0
    )
    kept = call(wl.nms, corners, np.float32([0.25, 0.5, 0.75]), iou=0.5)
    assert kept.tolist() == [[*corners[2], 0.75, 0], [*corners[1], 0.5, 0]]


def test_fits_and_warps_are_opencvs(make, call):
    table = synthetic(200, 150)
    fit = wl.find_homography(make(table), mask=True)
    theirs, _ = cv2.findHomography(table[fit.inlier_mask, :2], table[fit.inlier_mask, 2:])
    points = table[None, :, :2]
    assert (fit.reliable, fit.matches, fit.inliers, fit.reason) == (True, 200, fit.inlier_mask.sum(), None)
    assert_close(cv2.perspectiveTransform(points, fit.matrix), cv2.perspectiveTransform(points, theirs), 0.1)
    fits = wl.find_homography(make(np.stack([table, synthetic(200, 0)])))
    assert [(one.reliable, one.matrix is None, bool(one.reason)) for one in fits] == [
        (True, False, False),
        (False, True, True),
    ]

    pixels = np.array(photo(np.random.default_rng(0), 260, 200))
    moved, reference = pixels[7:167, 12:232].copy(), pixels[:160, :220].copy()
    shift = np.float64([[1, 0, 12], [0, 1, 7], [0, 0, 1]])
    assert_same(call(wl.homography, moved, matrix=shift)[7:, 12:], reference[7:, 12:])
    found = wl.align(make(moved), make(reference))
    assert_close(found.matrix, shift, 0.1)
    assert_same(call(wl.homography, moved, reference), call(wl.homography, moved, matrix=found))
    with pytest.raises(wl.InputError) as refusal:
        call(wl.homography, moved * 0, reference)
    assert refusal.value.code == "unreliable"
    table[5, 1] = np.nan
    with pytest.raises(wl.InputError, match="not finite"):
        wl.find_homography(make(table))


STRIDED = {
    "stepped": lambda a: a[1::2, :, ::3],
    "transposed": lambda a: a.swapaxes(0, 2),
    "offset": lambda a: a[1:],
    "inner": lambda a: a[:, 1:-1, 1:],
}


@pytest.mark.parametrize("make", ["numpy", "torch-cpu", "torch-cuda", "cupy-cuda"], indirect=True)
@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "f2", "f4", "f8", "c8", "c16"])
def test_inputs_and_out_may_have_any_strides(make, dtype):
    values = (floats(7, 5, 11) * 50 + 99).clip(0).astype(dtype)
    for name, view in STRIDED.items():
        expected = view(values).transpose(1, 0, 2)
        assert_same(host(wl.transpose(view(make(values)), axes=(1, 0, 2))), expected, name)
        if dtype != "?":
            assert_same(host(wl.transpose(Foreign(view(make(values))), axes=(1, 0, 2))), expected, name)
        whole, filled = make(np.zeros_like(values)), np.zeros_like(values)
        view(filled)[...] = view(values)
        out = view(whole)
        assert wl.transpose(make(expected.copy()), axes=(1, 0, 2), out=out) is out
        assert_same(host(whole), filled, name)


@pytest.mark.parametrize(
    "make", ["numpy", "torch-cpu", "torch-cuda", "cupy-cuda", "warpline-cuda"], indirect=True
)
def test_out_may_be_the_input_and_is_checked(make):
    values = floats(64, 64)
    given = make(values.copy())
    assert wl.transpose(given, axes=(1, 0), out=given) is given
    assert_same(host(given), values.T)
    out = make(np.zeros_like(values))
    # The tables and the jobs of one call serve the next, whose contents and addresses may differ.
    for seed in range(40):
        values = floats(64, 64, seed=seed)
        wl.dct(make(values), out=out)
        assert_close(host(out), scipy.fft.dctn(values, norm="ortho"), 1e-4)
    for wrong in [values[:5], values.astype(float)]:
        with pytest.raises(wl.UsageError, match="`out` is"):
            wl.dct(given, out=make(wrong))


def test_odd_arrays_on_the_host_give_the_same_and_share_nothing():
    values = floats(6, 8)
    expected = wl.dct(values)
    frozen = values.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + values.tobytes(), "f4", offset=1).reshape(6, 8)
    backwards = values[::-1, ::-1].copy()[::-1, ::-1]
    for odd in [
        frozen,
        unaligned,
        backwards,
        values.astype(">f4"),
        np.asfortranarray(values),
        memoryview(values),
        Foreign(frozen),
    ]:
        assert_same(wl.dct(odd), expected)
    assert_same(wl.dct(np.broadcast_to(values[0], (6, 8))), wl.dct(np.tile(values[0], (6, 1))))
    assert_same(wl.dct(buffers.array("f", values[0])), wl.dct(values[0]))
    assert_same(wl.resize(image(), size=(9, 9), fit="fill"), pillow_resize(image(), (9, 9)))
    for same in [wl.rotate(frozen, angle=0), wl.resize(frozen, scale=1), wl.transpose(frozen, axes=(0, 1))]:
        assert same.flags.writeable
        assert not np.shares_memory(same, frozen)


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_a_pil_image_with_alpha_is_resized_as_by_pillow(mode):
    noise = np.random.default_rng(0).integers(0, 256, (20, 30, len(mode)), np.uint8)
    picture = Image.fromarray(noise)
    expected = np.asarray(picture.resize((9, 9), Image.LANCZOS))
    assert_same(wl.resize(picture, size=(9, 9), fit="fill"), expected)
    assert_same(wl.Pipeline().resize(size=(9, 9), fit="fill")(picture), expected)


def test_an_open_file_is_read_whole():
    assert_same(wl.read(io.BytesIO(wl.encode(image(), "png"))), np.asarray(image()))


def test_threads_may_call_one_function_at_once(make):
    inputs = [floats(16 + seed % 3, 24, seed=seed) for seed in range(60)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda values: host(wl.dct(make(values))), inputs))
    for values, result in zip(inputs, results, strict=True):
        assert_close(result, scipy.fft.dctn(values, norm="ortho"), 1e-4)


PIXELS = np.zeros((8, 8, 3), np.uint8)
WRONG_CALLS = {
    "did you mean `size`": lambda: wl.resize(PIXELS, sise=(4, 4)),
    "`size`": lambda: wl.resize(PIXELS),
    "`size` takes": lambda: wl.resize(PIXELS, size=4),
    "in whole pixels": lambda: wl.resize(PIXELS, size=(4.5, 4)),
    "`scale` contradicts `size`": lambda: wl.resize(PIXELS, size=(4, 4), scale=2),
    "`fit` needs `size`": lambda: wl.resize(PIXELS, scale=2, fit="fill"),
    "`filter`": lambda: wl.resize(PIXELS, scale=2, filter=Image.BICUBIC),
    "`no_enlarge` takes True or False": lambda: wl.resize(PIXELS, scale=2, no_enlarge="no"),
    "`type`": lambda: wl.dct(PIXELS, type=5),
    "needs `with_`": lambda: wl.multiply(PIXELS),
    "needs `axis`": lambda: wl.softmax(PIXELS),
    "`k`": lambda: wl.topk(PIXELS, k=1.5, axis=0),
    "`read` decodes": lambda: wl.dct("a.jpg"),
    "not NoneType": lambda: wl.dct(None),
    "mask": lambda: wl.dct(np.ma.array([1.0])),
    "can be written": lambda: wl.sigmoid(floats(2), out=np.broadcast_to(np.float32(0), 2)),
    "no `out`": lambda: wl.nms(floats(0, 4), floats(0), iou=0.5, out=floats(0, 6)),
    "`norm` takes": lambda: wl.dct(PIXELS, norm=None),
    "`short_side`": lambda: wl.Pipeline().resize(256),
    "mode P": lambda: wl.resize(image().quantize(4), scale=2),
    "mode CMYK": lambda: wl.encode(image().convert("CMYK"), "jpg"),
    "`matrix` is None": lambda: wl.homography(PIXELS, matrix=None),
    "share memory": lambda: wl.sigmoid(
        floats(2), out=np.lib.stride_tricks.as_strided(floats(2), strides=[0])
    ),
    "as keywords": lambda: wl.dct(PIXELS, 2),
}
BAD_DATA = [
    ("mismatch", lambda: wl.resize(floats(5), scale=2)),
    ("mismatch", lambda: wl.resize(PIXELS[:0], scale=2)),
    ("mismatch", lambda: wl.softmax(PIXELS, axis=3)),
    ("mismatch", lambda: wl.crop(PIXELS, size=(9, 9))),
    ("mismatch", lambda: wl.dct(np.float32(1))),
    ("mismatch", lambda: wl.multiply(PIXELS, floats(2))),
    ("too_large", lambda: wl.resize(PIXELS, size=(10**6, 10**6))),
    ("unsupported", lambda: wl.dct(np.array(["a"]))),
]


@pytest.mark.parametrize("words", WRONG_CALLS)
def test_a_wrong_call_names_the_keyword(words):
    with pytest.raises(wl.UsageError, match=words) as refusal:
        WRONG_CALLS[words]()
    assert isinstance(refusal.value, ValueError)
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize(("code", "attempt"), BAD_DATA)
def test_bad_data_has_its_code(code, attempt):
    with pytest.raises(wl.InputError) as failure:
        attempt()
    assert failure.value.code == code
    assert "--" not in str(failure.value)


def test_every_flag_of_every_operation_is_a_keyword(warpline):
    def flags(*command):
        return set(re.findall(r"^ +(?:-\w,)?--([\w-]+)", warpline.run(*command, "--help").stdout, re.M))

    def commands(*parent):
        return [(*parent, name) for name in subcommands(warpline.run(*parent, "--help").stdout)]

    shared = flags("run")
    for command in commands() + commands("tensor"):
        if command not in [("tensor",), ("run",), ("info",), ("audit",), ("combine",)]:
            keywords = {name.replace("-", "_").replace("with", "with_") for name in flags(*command) - shared}
            for function in [getattr(wl, command[-1]), getattr(wl.Pipeline, command[-1])]:
                assert keywords <= set(inspect.signature(function).parameters), command
                assert all(f"\n{name}: " in function.__doc__ for name in keywords)
