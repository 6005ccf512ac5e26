"""`homography` on tables of matches: fits and verdicts, against the truth and OpenCV, on each device."""

import json

import cv2
import numpy as np
import pytest
from matches import CORNERS, TRUTH, corner_error, errors, exact, fit, synthetic
from pictures import tree


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize(
    ("method", "inliers"), [("msac", 100), ("ransac", 250), ("lmeds", 450), ("lsq", 700)]
)
def test_each_method_is_near_least_squares_on_the_true_inliers(on_device, method, inliers, precision):
    tables = np.array([synthetic(700, inliers, seed=seed) for seed in range(6)])
    fits = fit(on_device, tables, "--method", method, "--precision", precision, "--mask")
    for table, found in zip(tables, fits, strict=True):
        true = table[errors(TRUTH, table) < 3]
        reference = cv2.findHomography(true[:, :2].copy(), true[:, 2:].copy())[0]
        assert errors(found["matrix"], exact(CORNERS, reference)).mean() < (1e-3 if method == "lsq" else 0.25)
        distances = errors(found["matrix"], table)
        assert found == {
            "version": 1,
            "reliable": True,
            "matrix": found["matrix"],
            "matches": 700,
            "inliers": np.sum(distances <= 3),
            "rms": pytest.approx(np.sqrt(np.mean(distances[distances <= 3] ** 2))),
            "model": "homography",
            "error": found["error"],
            "inlier_mask": (distances <= 3).astype(int).tolist(),
        }
        assert found["matrix"][2][2] == 1


def test_three_percent_of_inliers_are_found_in_ten_million_samples(on_gpu):
    assert corner_error(fit(on_gpu, synthetic(2000, 60), "--iterations", 10_000_000)["matrix"]) < 1


def test_a_seed_repeats_whatever_the_threads_and_the_company(on_device):
    table = synthetic(1500, 200)
    alone = fit(on_device, table, "--seed", 7, "--threads", 1)
    assert fit(on_device, table, "--seed", 7, "--threads", 4) == alone
    assert fit(on_device, [synthetic(1500, 900), table] * 3, "--seed", 7)[3] == alone
    few = synthetic(60, 40)
    outcomes = {
        fit(on_device, few, "--iterations", 2, "--method", "ransac", "--seed", seed, code=None)["reliable"]
        for seed in (0, 1, 2, 3, 4, 5)
    }
    assert outcomes == {False, True}


def test_tables_of_many_sizes_in_one_run(on_device, out):
    counts = [4, 5, 15, 16, 17, 127, 129, 513, 20_000]
    for count in counts:
        on_device.save(f"in/{count}.npy", synthetic(count, max(count * 2 // 3, min(count, 5)), sigma=0))
    on_device.on("homography", "in", "-o", out)
    for count in counts:
        assert corner_error(json.loads((out / f"{count}.json").read_text())["matrix"]) < 1e-4, count


def on_a_line(count, rng, sigma=0.0):
    along = rng.random(count) * 900
    return exact(np.c_[along, 0.6 * along + 40]) + rng.normal(0, sigma, (count, 4))


def noise(count, rng):
    return rng.random((count, 4)) * 800


def unreliable_tables():
    rng = np.random.default_rng(1)
    nodes = np.mgrid[:6, :6].reshape(2, -1).T * 50.0
    grid = np.mgrid[:10, :10].reshape(2, -1).T * 50.0
    return {
        "none": (np.zeros((0, 4)), "at least 4"),
        "three": (synthetic(3, 3), "at least 4"),
        "three, repeated": (np.tile(synthetic(3, 3), (5, 1)), "distinct"),
        "collinear": (on_a_line(50, rng), "collinear"),
        "collinear with noise": (on_a_line(50, rng, 0.7), "collinear"),
        "three of four in line": (np.r_[on_a_line(3, rng), synthetic(1, 1, 0)], "collinear"),
        "a line among outliers": (np.r_[on_a_line(80, rng, 0.3), noise(80, rng)], "collinear"),
        "one target": (np.c_[noise(27, rng)[:, :2], np.full((27, 2), 99)], "distinct"),
        "one target among outliers": (
            np.r_[np.c_[noise(27, rng)[:, :2], np.full((27, 2), 99)], noise(30, rng)],
            "chance",
        ),
        "one target with jitter": (np.c_[noise(27, rng)[:, :2], rng.normal(99, 0.3, (27, 2))], "no wider"),
        "noise within the threshold": (rng.random((200, 4)), "--threshold"),
        "four, crossed": (np.c_[CORNERS, CORNERS[[0, 1, 3, 2]]], "horizon"),
        "a grid matched to neighbours": (np.c_[grid, grid + 50 * rng.integers(-1, 2, grid.shape)], "pattern"),
        "noise": (noise(300, rng), "chance"),
        "a grid matched at random": (np.c_[nodes, rng.permutation(nodes)], "chance"),
    }


def test_unreliable_tables_fail_with_a_reason_and_a_record(on_device, out):
    tables = unreliable_tables()
    for name, (table, _) in tables.items():
        on_device.save(f"in/{name}.npy", table)
    records = on_device.records("homography", "in", "-o", out, "--mask", code=1)
    assert {(r["status"], r["error_code"], len(r["outputs"])) for r in records} == {
        ("failed", "unreliable", 1)
    }
    for name, (table, reason) in tables.items():
        record = json.loads((out / f"{name}.json").read_text())
        assert (record["reliable"], record["matrix"], record["inlier_mask"]) == (
            False,
            None,
            [0] * len(table),
        ), name
        assert reason in record["reason"], name


@pytest.mark.parametrize("count", [5, 8, 30])
def test_small_tables_of_noise_are_not_reliable(on_device, count):
    fits = fit(
        on_device, np.random.default_rng(2).random((100, count, 4)) * 800, "--iterations", 3000, code=1
    )
    assert not any(found["reliable"] for found in fits)


def solvable_tables():
    rng = np.random.default_rng(3)
    far = synthetic(300, 150, 0) + 1e6
    wild = np.r_[synthetic(300, 150, 0), [[1e12, 3, 4, 5], [1, 2, 3, -1e200]]]
    return {
        "four": exact(CORNERS),
        "the unit square": np.array([[0, 0, 0, 0], [1, 0, 2, 0], [1, 1, 2.5, 1], [0, 1, 0, 1.5]]),
        "mirrored": synthetic(200, 100, 0) * [1, 1, 1, -1],
        "far from the origin": far,
        "wild outliers": wild,
        "a sentinel": np.r_[synthetic(100, 100, 0), [[5, 6, 3.4e38, 3.4e38]]],
        "a thin strip": exact(rng.random((100, 2)) * [1000, 25]),
        "repeated rows": np.tile(synthetic(40, 25, 0), (3, 1)),
    }


@pytest.mark.parametrize("name", solvable_tables())
def test_awkward_tables_are_solved(on_device, name):
    table = solvable_tables()[name]
    found = fit(on_device, table, "--mask")
    assert found["inliers"] >= 0.49 * len(table)
    assert np.median(errors(found["matrix"], table[np.array(found["inlier_mask"]) == 1])) < 1e-5


def test_tables_padded_with_zeros(on_device):
    tables = [np.r_[synthetic(50, 40, seed=seed), np.zeros((1998, 4))] for seed in range(4)]
    assert all(corner_error(found["matrix"]) < 2 for found in fit(on_device, tables))


def test_a_matrix_whose_last_entry_is_zero_has_unit_norm(on_device):
    truth = np.array([[1, 0.2, 30], [0.1, 1, -20], [1e-3, 5e-4, 0]])
    table = exact(np.random.default_rng(4).uniform(200, 900, (60, 2)), truth)
    table[40:, 2:] = table[:20, :2]
    np.testing.assert_allclose(fit(on_device, table)["matrix"], truth / np.linalg.norm(truth), atol=1e-8)


def real_pairs(data):
    for path in sorted(data.glob("homography/homogr/*_pts.txt")):
        rows = np.loadtxt(path)
        yield tuple(rows[rows[:, 6] == label][:, [0, 1, 3, 4]] for label in (0, 1))
    for path in sorted(data.glob("homography/evd/*_pts.txt")):
        rows = np.loadtxt(path, usecols=(0, 1, 2, 3, 8))
        yield rows[:, :4], rows[rows[:, 4] == 1, :4]


def test_real_matches_are_fitted_no_worse_than_by_magsac(on_device, data, out):
    pairs = list(real_pairs(data))
    assert len(pairs) == 16
    for i, (table, _) in enumerate(pairs):
        on_device.save(f"in/{i}.npy", table)
    on_device.on("homography", "in", "-o", out, code=None)
    ours, theirs = [], []
    for i, (table, checks) in enumerate(pairs):
        matrix = json.loads((out / f"{i}.json").read_text())["matrix"]
        ours.append(errors(matrix, checks).mean() if matrix else np.inf)
        theirs.append(
            errors(
                cv2.findHomography(table[:, :2].copy(), table[:, 2:].copy(), cv2.USAC_MAGSAC, 3)[0], checks
            ).mean()
        )
    assert np.median(ours) <= np.median(theirs)
    assert np.sum(np.array(ours) > 15) <= 1


def test_a_fit_goes_to_a_file_or_through_a_chain(warpline):
    table = synthetic(50, 40)
    printed = fit(warpline, table)
    warpline.on("homography", "m.npy", "-o", "fit.json")
    assert json.loads((warpline.folder / "fit.json").read_text()) == printed
    wide = warpline.save("wide.npy", np.c_[table, np.ones(50)])
    assert json.loads(warpline.on("homography", wide, "--columns", "0,1,2,3").stdout) == printed
    warpline.on(
        "run",
        wide,
        "-o",
        "out",
        "--step",
        "tensor slice --axis 1 --start 0 --length 4",
        "--step",
        "homography",
    )
    assert json.loads((warpline.folder / "out/wide.json").read_text()) == printed


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("m.npy nan.npy", 2, "give -o a folder"),
        ("m.npy -o r.png", 2, "--matrix"),
        ("m.npy -o out --format npy", 2, "JSON"),
        ("m.npy --report -", 2, "standard output"),
        ("m.npy --threshold 0", 2, "--threshold"),
        ("m.npy --confidence 99", 2, "--confidence"),
        ("m.npy --columns 0,1,2", 2, "four"),
        ("m.npy --filter nearest", 2, "needs --matrix"),
        ("m.npy --channels gray", 2, "--channels"),
        ("m.npy --columns 0,1,2,4", 1, "no column 4"),
        ("nan.npy -o out", 1, "row 2: column 1"),
        ("wide.npy -o out", 1, "--columns"),
    ],
)
def test_errors(warpline, out, flags, code, message):
    table = synthetic(9, 9)
    warpline.save("m.npy", table)
    warpline.save("wide.npy", np.c_[table, table])
    table[2, 1] = np.nan
    warpline.save("nan.npy", table)
    assert message in warpline.on("homography", *flags.split(), code=code).stderr
    assert not tree(out)
