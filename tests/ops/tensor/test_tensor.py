"""`tensor` against NumPy, on each device."""

import itertools
import re
import shlex

import numpy as np
import pytest
from conftest import ROOT
from detections import suppressed
from pictures import assert_same, image, oriented, read, tree
from scipy import special

TYPES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]


def random_array(rng, shape, dtype):
    """Few distinct values, so that there are ties."""
    values = rng.integers(-60, 60, shape) if dtype != "?" else rng.integers(0, 2, shape)
    if dtype[0] in "fc":
        values = values / 7 + (1j * rng.integers(-3, 3, shape) if dtype[0] == "c" else 0)
    return np.asarray(values).astype(dtype)


def random_shape(rng, rank):
    shape = rng.choice([1, 1, 2, 3, 4, 5, 16, 17, 33, 64, 130], rank)
    while np.prod(shape, dtype=float) > 60_000:
        shape[rng.integers(rank)] = rng.integers(1, 4)
    return [int(length) for length in shape]


def check(warpline, arrays, flags, reference, seconds=None):
    """Runs a folder of `arrays`, with a paired folder of `seconds`."""
    for i, array in enumerate(arrays):
        warpline.save(f"in/{i}.npy", array)
        if seconds:
            warpline.save(f"with/{i}.npy", seconds[i])
    warpline.on("tensor", *flags, "in", "-o", "out", *(["--with", "with"] if seconds else []))
    for i, array in enumerate(arrays):
        expected = reference(array, seconds[i]) if seconds else reference(array)
        assert_same(read(warpline.folder / f"out/{i}.npy"), np.asarray(expected), (array.dtype, array.shape))


@pytest.mark.parametrize(
    ("axis", "start", "length"), [(0, 1, 2), (1, 0, 16), (-1, 3, 1), (-1, 5, 37), (2, -4, 4), (-2, 2, 0)]
)
def test_slice(on_device, axis, start, length):
    rng = np.random.default_rng(0)
    arrays = []
    for dtype, rank in itertools.product(TYPES, [3, 4, 8]):
        shape = random_shape(rng, rank - 1)
        shape.insert(axis % rank, max(-start, start + length) + rng.choice([0, 1, 6]))
        arrays.append(random_array(rng, shape, dtype))
    arrays.append(np.zeros((50, 50, 50, 0, 50, 50), "f4"))
    flags = ["slice", "--axis", axis, "--start", start, "--length", length]
    check(on_device, arrays, flags, lambda x: x.take(np.arange(start, start + length), axis))


@pytest.mark.parametrize(
    "axes",
    [
        "0",
        "1,0",
        "0,2,1",
        "1,0,2",
        "-1,1,0",
        "0,3,1,2",
        "0,2,3,1",
        "4,1,2,0,3",
        "7,6,5,4,3,2,1,0",
        "2,3,7,0,1,6,4,5",
    ],
)
def test_transpose(on_device, axes):
    rng = np.random.default_rng(1)
    order = [int(axis) for axis in axes.split(",")]
    arrays = [random_array(rng, random_shape(rng, len(order)), dtype) for dtype in TYPES * 4]
    arrays.append(np.zeros([2] * (len(order) - 1) + [0], "u1"))
    check(on_device, arrays, ["transpose", "--axes", axes], lambda x: x.transpose(order))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_argmax(on_device, axis):
    rng = np.random.default_rng(2)
    shapes = [(3, 70_001), (70_001, 3), (5, 3000, 7), (70, 3, 1500), (300, 80)]
    arrays = [random_array(rng, random_shape(rng, rank), dtype) for dtype in TYPES for rank in (2, 3, 6)]
    for shape, dtype in itertools.product(shapes, ["u1", "f2", "f4", "i8"]):
        arrays.append(random_array(rng, shape, dtype))
        arrays[-1].flat[rng.integers(0, arrays[-1].size, 9)] = 100
    for array in [array.copy() for array in arrays if array.dtype.kind in "fc"]:
        array.flat[rng.integers(0, array.size, 6)] = [np.nan, np.nan, np.nan, np.inf, -np.inf, -0.0]
        arrays.append(array)
    arrays += [np.zeros((2, 2, 0, 2), "f4"), np.full((3, 4), -np.inf)]
    check(on_device, arrays, ["argmax", "--axis", axis, "--values"], lambda x: x.argmax(axis))
    for i, array in enumerate(arrays):
        expected = np.take_along_axis(array, array.argmax(axis, keepdims=True), axis).squeeze(axis)
        assert_same(read(on_device.folder / f"out/{i}.max.npy"), expected)


def as_float(array):
    return array if array.dtype.kind in "fc" else array.astype("f4" if array.itemsize <= 2 else "f8")


def test_multiply(on_device):
    rng = np.random.default_rng(3)
    lefts, rights = [], []
    for types in itertools.product(TYPES, repeat=2):
        shape = random_shape(rng, rng.integers(0, 9))
        for arrays, dtype in zip([lefts, rights], types, strict=True):
            own = [1 if rng.random() < 0.3 else length for length in shape]
            array = random_array(rng, own[rng.integers(0, len(own) + 1) * (rng.random() < 0.3) :], dtype)
            # Complex products are exact for whole numbers, however they are evaluated.
            is_rounded = dtype[0] in "fc" and "c" in "".join(types)
            arrays.append(np.asarray(array.round()) if is_rounded else array)
    halves = np.arange(65536).astype("u2").view("f2")
    lefts += [np.zeros((0, 3)), np.ones((4, 1)), halves]
    rights += [np.ones(3), np.zeros(0), np.array([[1], [0.37], [1.7], [1e-3]], "f2")]
    with np.errstate(all="ignore"):
        check(on_device, lefts, ["multiply"], lambda x, y: as_float(x) * as_float(y), rights)


@pytest.mark.parametrize("axis", [None, 1, -1])
def test_pick(on_device, axis):
    rng = np.random.default_rng(4)
    arrays, indices = [], []
    for dtype, shape in itertools.product(TYPES, [(), (0,), (7,), (2, 3)]):
        arrays.append(random_array(rng, random_shape(rng, rng.integers(2, 6)), dtype))
        length, kind = min(arrays[-1].shape[axis or 0], 127), rng.choice(TYPES[1:9])
        indices.append(np.asarray(rng.integers(-length * (kind[0] == "i"), length, shape)).astype(kind))
    check(
        on_device,
        arrays,
        ["pick", *([] if axis is None else ["--axis", axis])],
        lambda x, i: x.take(i, axis or 0),
        indices,
    )


def decoded(deltas, anchors, net, size, shift=(0, 0)):
    deltas, scale = deltas.astype(np.float64), np.divide(net, size)
    center = (anchors[:, :2] + deltas[..., :2] * anchors[:, 2:]) / scale + shift
    growth = deltas[..., 2:]
    half = anchors[:, 2:] * np.where(growth < 1, np.exp(growth), np.e * growth) / scale / 2
    return np.clip(np.concatenate([center - half, center + half], -1), 0, np.tile(size, 2) - 1)


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(0,), (1,), (3, 1, 777), (0, 5), (90_001,)])
def test_boxes(on_device, dtype, shape):
    rng = np.random.default_rng(5)
    deltas = rng.normal(size=(*shape, 4)).astype(dtype)
    deltas.flat[5:6] = 2 if dtype == "i1" else np.nan
    anchors = rng.uniform(10, 300, (shape[-1], 4))
    flags = ["--net-size", "400x300", "--image-size", "642x375", "--shift", "-3.5,8", "--memory", "8M"]
    on_device.on(
        "tensor",
        "boxes",
        on_device.save("d.npy", deltas),
        "--with",
        on_device.save("a.npy", anchors),
        "-o",
        "r.npy",
        *flags,
    )
    result = read(on_device.folder / "r.npy")
    assert (result.dtype, result.shape) == ("f8" if dtype == "f8" else "f4", deltas.shape)
    expected = decoded(deltas, anchors, (400, 300), (642, 375), (-3.5, 8))
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-11 if dtype == "f8" else 1e-3)


def test_the_manuals_detector_example(on_device):
    rng = np.random.default_rng(6)
    anchors = rng.uniform(20, 380, (500, 4)).astype("f4")
    on_device.save("anchors.npy", anchors)
    outputs = {name: rng.normal(0, 1, (500, 8)).astype("f4") for name in "ab"}
    for name, output in outputs.items():
        on_device.save(f"raw/{name}.npy", output)
    manual = (ROOT / "docs/tensor.md").read_text()
    script = re.search(r"## Example.*?```sh\n(.*?)```", manual, re.DOTALL)[1].replace("\\\n", "")
    for line in script.splitlines():
        if words := shlex.split(line, comments=True):
            on_device.on(*words[1:])
    for name, output in outputs.items():
        scores = special.softmax(output[:, 5:], 1) * special.expit(output[:, 4:5])
        boxes = decoded(output[:, :4], anchors, (1248, 384), (1242, 375))
        expected = suppressed(boxes, scores, 0.4, 0.3)
        assert 20 < len(expected) < (scores.max(1) >= 0.3).sum()
        np.testing.assert_allclose(read(on_device.folder / f"found/{name}.npy"), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("flags", "reference"),
    [
        ("slice --axis 1 --start 3 --length 50", lambda x, y: x[:, 3:53]),
        ("slice --axis 0 --start 3 --length 50", lambda x, y: x[3:53]),
        ("transpose --axes 0,2,1", lambda x, y: x.transpose(0, 2, 1)),
        ("transpose --axes 2,0,1", lambda x, y: x.transpose(2, 0, 1)),
        ("argmax --axis 1", lambda x, y: x.argmax(1)),
        ("argmax --axis 0", lambda x, y: x.argmax(0)),
        ("multiply --with y.npy", lambda x, y: x * y),
        ("multiply --with row.npy", lambda x, y: x * y[0]),
        ("pick --with i.npy --axis 2", lambda x, y: x[..., ::-1]),
        ("pick --with i.npy", lambda x, y: x[60::-1]),
    ],
)
def test_large_arrays_in_pieces_and_on_threads(on_device, flags, reference):
    rng = np.random.default_rng(7)
    x, y = rng.random((301, 70, 61), "f4"), rng.random((301, 1, 61), "f4")
    for name, array in {"x": x, "y": y, "row": y[0], "i": np.arange(61)[::-1]}.items():
        on_device.save(f"{name}.npy", array)
    for limits in (["--memory", "2M"], ["--threads", 4]):
        on_device.on("tensor", *flags.split(), "x.npy", "-o", "r.npy", *limits)
        assert_same(read(on_device.folder / "r.npy"), reference(x, y))


def test_images_are_arrays(on_device):
    picture, mask = image((40, 30), "RGBA"), image((30, 40), "RGBA", seed=1)
    picture.save(on_device.folder / "a.png")
    mask.save(on_device.folder / "mask.png", exif=oriented(6))
    on_device.on("tensor", "slice", "a.png", "-o", "crop.png", "--axis", 1, "--start", 5, "--length", 9)
    assert_same(read(on_device.folder / "crop.png"), np.asarray(picture)[:, 5:14])
    on_device.on("tensor", "multiply", "a.png", "--with", "mask.png", "-o", "out")
    assert_same(
        read(on_device.folder / "out/a.npy"), np.asarray(picture, "f4") * np.rot90(np.asarray(mask), -1)
    )


def test_a_missing_or_bad_partner_fails_its_input_alone(warpline, inputs, out):
    for name in ("good", "lonely", "cut", "far"):
        warpline.save(f"in/sub/{name}.npy", np.arange(5))
    image().save(inputs / "photo.png")
    for name, index in {"sub/good": -5, "sub/cut": 0, "sub/far": 5, "photo": 2}.items():
        warpline.save(f"with/{name}.npy", [index])
    cut = warpline.folder / "with/sub/cut.npy"
    cut.write_bytes(cut.read_bytes()[:-1])
    errors = warpline.on("tensor", "pick", "in", "--with", "with", "-o", out, code=1).stderr
    assert sorted(tree(out)) == ["photo.npy", "sub/good.npy"]
    assert "lonely.npy: --with with/sub/lonely.npy: cannot open" in errors
    assert "cut.npy: --with with/sub/cut.npy: npy: the file ends early" in errors
    assert "far.npy: the index 5 of --with is out of bounds" in errors


@pytest.mark.parametrize(
    ("second", "output"), [("y/a.npy", "y/a.npy"), ("y", "y"), ("y/a.npy", "link"), ("empty", "empty")]
)
def test_a_file_of_with_is_never_overwritten(warpline, second, output):
    warpline.save("in/a.npy", np.ones(3))
    warpline.save("y/a.npy", np.ones(3))
    (warpline.folder / "link").symlink_to("y")
    (warpline.folder / "empty").mkdir()
    before = tree(warpline.folder)
    assert (
        "would overwrite"
        in warpline.on("tensor", "multiply", "in/a.npy", "--with", second, "-o", output, code=2).stderr
    )
    assert tree(warpline.folder) == before


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("", 2, "one of slice"),
        ("reshape", 2, "one of slice"),
        ("slice --axis 0 --start 0", 2, "--length"),
        ("slice --axis 0 --start -1 --length 2", 2, "past the end"),
        ("slice --axis 0 --start 0 --length 1 --format jpg", 2, "would round"),
        ("transpose --axes 0,0", 2, "once"),
        ("transpose --axes 0,2", 2, "once"),
        ("argmax --axis 8", 2, "--axis"),
        ("argmax --axis 0 --format tiff", 2, "would round"),
        ("multiply --with a.npy --format png", 2, "would round"),
        ("pick --with a.npy", 2, "must be integers"),
        ("boxes --with a.npy --net-size 4x4 --image-size 4x4", 2, "(K, 4)"),
        ("boxes --with k.npy --net-size 4 --image-size 4x4", 2, "WIDTHxHEIGHT"),
        ("slice --axis 1 --start 2 --length 2", 1, "out of bounds"),
        ("slice --axis 1 --start -4 --length 2", 1, "out of bounds"),
        ("slice --axis 2 --start 0 --length 1", 1, "out of range"),
        ("slice --axis 0 --start 0 --length 1 --format png", 1, "would round"),
        ("transpose --axes 0,1,2", 1, "(2, 3) has 2"),
        ("multiply --with k.npy", 1, "does not broadcast"),
        ("pick --with low.npy", 1, "index -3"),
        ("pick --with high.npy", 1, f"index {2**64 - 1}"),
        ("boxes --with k.npy --net-size 4x4 --image-size 4x4", 1, "(..., 2, 4)"),
    ],
)
def test_errors(warpline, out, flags, code, message):
    for name, array in {
        "a": np.ones((2, 3)),
        "k": np.ones((2, 4)),
        "low": [0, -3],
        "high": np.uint64(2**64 - 1),
    }.items():
        warpline.save(f"{name}.npy", array)
    assert message in warpline.on("tensor", *flags.split(), "a.npy", "-o", out, code=code).stderr
    assert not tree(out)


@pytest.mark.parametrize(("shape", "message"), [((3, 0), "no maximum"), ((1,) * 9, "more than 8 axes")])
def test_shapes_that_have_no_result(warpline, shape, message):
    assert (
        message
        in warpline.on(
            "tensor", "argmax", warpline.save("a.npy", np.ones(shape)), "-o", "r.npy", "--axis", 1, code=1
        ).stderr
    )


def test_a_slice_of_the_first_axis_reads_only_its_rows(warpline):
    array = np.random.default_rng(8).random((4000, 200))
    for order in "CF":
        source = warpline.save("a.npy", np.asarray(array, order=order))
        flags = ["--axis", 0, "--start", -900, "--length", 800, "--memory", "1M"]
        assert "--memory" not in warpline.on("tensor", "slice", source, "-o", "r.npy", *flags).stderr
        assert_same(read(warpline.folder / "r.npy"), array[-900:-100])


def test_channels_applies_to_a_second_image(warpline):
    picture, mask = image(), image(mode="L")
    picture.save(warpline.folder / "a.png")
    mask.save(warpline.folder / "mask.png")
    warpline.on("tensor", "multiply", "a.png", "--with", "mask.png", "-o", "r.npy", "--channels", "rgb")
    assert_same(read(warpline.folder / "r.npy"), np.asarray(picture, "f4") * np.asarray(mask)[..., None])


def test_an_output_never_becomes_another_inputs_partner(warpline, inputs):
    for name in ("a", "a_"):
        image().save(inputs / f"{name}.png")
    warpline.save("w/a.npy", 2)
    assert (
        "w/a_.npy"
        in warpline.on(
            "tensor", "multiply", inputs, "--with", "w", "-o", "w", "--name", "{stem}_", code=2
        ).stderr
    )


@pytest.mark.parametrize(
    ("shape", "flags", "message"),
    [
        ((5, 5, 2), "-o r.bmp", "does not hold"),
        ((1, 5, 5, 3), "-o r.png", "does not hold"),
        ((5, 9), "-o r.png --max-pixels 44", "--max-pixels"),
    ],
)
def test_an_image_file_holds_the_result_as_it_is(warpline, shape, flags, message):
    source = warpline.save("a.npy", np.ones(shape, "u1"))
    assert (
        message
        in warpline.on(
            "tensor", "slice", source, "--axis", 1, "--start", 0, "--length", shape[1], *flags.split(), code=1
        ).stderr
    )
