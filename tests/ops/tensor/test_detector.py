"""`softmax`, `sigmoid`, `topk` and `nms` against SciPy, NumPy and torch, on each device."""

import numpy as np
import pytest
from detections import suppressed
from pictures import assert_same, codes, read
from scipy import special

REAL_TYPES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
# With the axis 1, these have short and long lines, alone and side by side.
SHAPES = [(3, 130), (50, 200, 1), (2, 101, 3), (1, 128, 40), (1, 300, 70), (2, 4100), (1, 17000, 2)]


def run_all(warpline, arrays, *flags):
    for i, array in enumerate(arrays):
        warpline.save(f"in/{i}.npy", array)
    warpline.on("tensor", *flags, "in", "-o", "out")
    return [read(warpline.folder / f"out/{i}.npy") for i in range(len(arrays))]


def failures(warpline, *arguments):
    return {record["input"]: record for record in warpline.records(*arguments, "-o", "out", code=1)}


def logits(rng):
    arrays = [rng.normal(0, 8, shape).astype(dtype) for shape in SHAPES for dtype in ("f4", "f8")]
    arrays += [np.abs(rng.normal(0, 3, (4, 7, 5))).astype(dtype) for dtype in REAL_TYPES]
    arrays += [
        np.zeros((0, 3), "f4"),
        np.zeros((2, 1), "f4"),
        np.array([[1e30, -1e30, 1e30], [800, 801, 700]], "f4"),
    ]
    masked = rng.normal(size=(5, 9000)).astype("f4")
    masked[0, :8000], masked[1], masked[2, 8999], masked[3, 4] = -np.inf, -np.inf, np.inf, np.nan
    return [*arrays, masked, masked.T.copy()[None], masked[:, :9].copy()]


def assert_probabilities(actual, array, reference):
    assert (actual.dtype, actual.shape) == ("f8" if array.dtype == "f8" else "f4", array.shape)
    with np.errstate(invalid="ignore"):
        expected = reference(array.astype("f8"))
    # A difference of logits of up to 64 is rounded to 2^-19 in f32, and the power inherits that.
    np.testing.assert_allclose(actual, expected, rtol=1e-13 if array.dtype == "f8" else 5e-6, atol=1e-37)


def test_softmax(on_device):
    arrays = logits(np.random.default_rng(0))
    for actual, array in zip(run_all(on_device, arrays, "softmax", "--axis", 1), arrays, strict=True):
        assert_probabilities(actual, array, lambda x: special.softmax(x, 1))


def test_sigmoid(on_device):
    arrays = [*logits(np.random.default_rng(1)), np.array(-80, "f4"), np.array([-700, -1e300, 1e300, 0.0])]
    for actual, array in zip(run_all(on_device, arrays, "sigmoid"), arrays, strict=True):
        assert_probabilities(actual, array, special.expit)


def largest(array, k, axis):
    """A stable sort of the reversed lines, read backwards, has NaN first, and the first of ties."""
    order = np.flip(np.argsort(np.flip(array, axis), axis, kind="stable"), axis)
    return (array.shape[axis] - 1 - order).take(range(k), axis)


@pytest.mark.parametrize("k", [1, 5, 100, 130])
def test_topk(on_device, k):
    rng = np.random.default_rng(k)
    shapes = [shape for shape in [*SHAPES, (40, k), (3, k + 2, 50)] if shape[1] >= k]
    arrays = [rng.normal(size=shape).astype("f4") for shape in shapes]
    arrays += [
        rng.integers(-9, 9, shapes[i % len(shapes)]).astype(dtype) for i, dtype in enumerate(REAL_TYPES * 2)
    ]
    arrays += [
        rng.choice([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, -1], (3, 140)).astype(t)
        for t in ("f2", "f4", "f8")
    ]
    arrays += [
        np.array([[2**63 - 2, 2**63 - 1, -(2**63)] * 50]),
        np.arange(20000.0)[None],
        np.zeros((0, 200)),
    ]
    found = run_all(on_device, arrays, "topk", "--k", k, "--axis", 1, "--values")
    for i, (indices, array) in enumerate(zip(found, arrays, strict=True)):
        assert_same(indices, largest(array, k, 1), (array.dtype, array.shape))
        assert_same(read(on_device.folder / f"out/{i}.max.npy"), np.take_along_axis(array, indices, 1))


def test_a_k_beyond_the_axis_fails_that_input_alone(on_device):
    for name, array in {
        "short": np.zeros((9, 4)),
        "long": np.zeros((9, 5)),
        "complex": np.zeros(9, "c8"),
    }.items():
        on_device.save(f"in/{name}.npy", array)
    records = failures(on_device, "tensor", "topk", "in", "--k", 5, "--axis", -1)
    assert codes(records) == {"short.npy": "mismatch", "long.npy": None, "complex.npy": "mismatch"}
    assert "--k 5 is more than the 4 values along axis 1" in records["in/short.npy"]["error"]


def detections(rng, count, classes, dtype="f4"):
    """The few distinct values give ties, overlaps at the threshold and empty boxes."""
    starts = rng.integers(0, 10 + count**0.5, (count, 2))
    boxes = np.hstack([starts, starts + rng.integers(0, 12, (count, 2))])
    return boxes.astype(dtype), (rng.integers(0, 50, (count, classes) if classes else count) / 50).astype(
        dtype
    )


def run_nms(warpline, pairs, *flags):
    for i, (_, scores) in enumerate(pairs):
        warpline.save(f"scores/{i}.npy", scores)
    return run_all(warpline, [boxes for boxes, _ in pairs], "nms", "--with", "scores", *flags)


@pytest.mark.parametrize(("iou", "min_score"), [(0, None), (0.5, None), (0.3, 0.7), (1, 0.1), (0.5, 2)])
def test_nms(on_device, iou, min_score):
    rng = np.random.default_rng(2)
    cases = [(0, 0), (0, 3), (1, 1), (33, 0), (200, 80), (1500, 0), (2100, 3), (300, 2, "f8")]
    pairs = [detections(rng, *case) for case in cases]
    found = run_nms(on_device, pairs, "--iou", iou, *(["--min-score", min_score] if min_score else []))
    for rows, pair in zip(found, pairs, strict=True):
        assert_same(rows, suppressed(*pair, iou, min_score or -np.inf), pair[1].shape)


def test_a_batch_of_one_and_scores_of_another_type(on_device):
    boxes, scores = detections(np.random.default_rng(6), 300, 3)
    pairs = [
        (boxes[None], scores[None]),
        (boxes[None], scores.max(1)[None]),
        (boxes.astype("f8"), scores),
        (boxes, scores.astype("f2")),
    ]
    for rows, (own, own_scores) in zip(
        run_nms(on_device, pairs, "--iou", 0.5, "--min-score", 0.7), pairs, strict=True
    ):
        if own.ndim == 3:
            own, own_scores = own[0], own_scores[0]
        assert_same(rows, suppressed(own, own_scores, 0.5, 0.7))
        assert own_scores.dtype.type(0.7) in rows[:, 4]


def test_a_bad_box_or_score_fails_that_input_alone(on_device):
    boxes, scores = detections(np.random.default_rng(3), 40, 2)
    scores[:] = 0.5
    for name in ["good", "inverted", "nan", "score", "unused", "fewer"]:
        own, own_scores = boxes.copy(), scores[: 39 if name == "fewer" else 40].copy()
        own[[7, 30], 2] = {"inverted": -1, "nan": np.nan, "unused": np.nan}.get(name, 99)
        own_scores[[7, 30]] = {"score": [0.9, np.nan], "unused": 0}.get(name, 0.5)
        on_device.save(f"in/{name}.npy", own)
        on_device.save(f"scores/{name}.npy", own_scores)
    records = failures(on_device, "tensor", "nms", "in", "--with", "scores", "--iou", 0.5, "--min-score", 0.1)
    assert sorted(path.stem for path in (on_device.folder / "out").iterdir()) == ["good", "unused"]
    assert "row 7 is inverted, NaN" in records["in/inverted.npy"]["error"]
    assert "row 7 is inverted, NaN" in records["in/nan.npy"]["error"]
    assert "row 7 of --with has a score that is NaN" in records["in/score.npy"]["error"]
    assert "(40, 4), and the scores of --with have (39, 2)" in records["in/fewer.npy"]["error"]


def test_nothing_is_planned_on_the_length_of_detections(warpline):
    boxes, scores = detections(np.random.default_rng(4), 5, 0)
    warpline.save("a.npy", boxes)
    warpline.save("s.npy", scores)
    step = ["--step", "tensor nms --with s.npy --iou 0.5"]
    assert (
        "last step"
        in warpline.run("run", "a.npy", "-o", "o", *step, "--step", "tensor sigmoid", code=2).stderr
    )
    assert "differ in length" in warpline.run("run", "a.npy", "-o", "o.npy", *step, "--stack", code=2).stderr


def test_against_torch(on_device):
    torch, vision = pytest.importorskip("torch"), pytest.importorskip("torchvision")
    rng = np.random.default_rng(5)
    starts = rng.uniform(0, 1200, (16848, 2))
    boxes = np.hstack([starts, starts + rng.uniform(5, 200, (16848, 2))]).astype("f4")
    scores = (rng.permutation(3 * 16848).reshape(-1, 3) / 65536).astype("f4")
    (rows,) = run_nms(on_device, [(boxes, scores)], "--iou", 0.4)
    best, classes = torch.from_numpy(scores).max(1)
    kept = vision.ops.batched_nms(torch.from_numpy(boxes), best, classes, 0.4)
    assert_same(rows, np.column_stack([boxes, best, classes])[kept].astype("f4"))
    (indices,) = run_all(on_device, [scores], "topk", "--k", 100, "--axis", 0)
    assert_same(indices, torch.from_numpy(scores).topk(100, 0).indices.numpy())
