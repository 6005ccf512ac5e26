"""`--model` on tables, a fit's expected `error`, and its `rival`."""

import cv2
import numpy as np
import pytest
from matches import CORNERS, TRUTH, apply, errors, exact, fit, synthetic
from scipy.linalg import orthogonal_procrustes

COSINE, SINE = np.cos(2.5), np.sin(2.5)
MOTIONS = {
    "translation": np.array([[1, 0, 30.5], [0, 1, -20.25], [0, 0, 1]]),
    "rigid": np.array([[COSINE, -SINE, 900], [SINE, COSINE, 400], [0, 0, 1]]),
    "similarity": np.array([[0.7 * COSINE, -0.7 * SINE, 900], [0.7 * SINE, 0.7 * COSINE, 400], [0, 0, 1]]),
    "affine": np.array([[0.9, 0.3, 30], [-0.15, 1.2, 20], [0, 0, 1]]),
    "homography": TRUTH,
}
LEAST_MATCHES = {"translation": 1, "rigid": 2, "similarity": 2, "affine": 3}


def table_of(matrix, count, outliers, seed, spread=CORNERS[2]):
    rng = np.random.default_rng(seed)
    true = exact(CORNERS[2] / 2 + (rng.random((count, 2)) - 0.5) * spread, matrix)
    true[:, 2:] += rng.normal(0, 0.5, (count, 2))
    return np.vstack([true, rng.random((outliers, 4)) * np.tile(CORNERS[2], 2)])


def least_squares(model, table):
    sources, targets = table[:, :2] - table[:, :2].mean(0), table[:, 2:] - table[:, 2:].mean(0)
    turn, trace = orthogonal_procrustes(sources, targets)
    linear = {
        "translation": np.eye(2),
        "rigid": turn,
        "similarity": turn * trace / (sources**2).sum(),
        "affine": np.linalg.lstsq(sources, targets)[0],
    }[model].T
    return np.vstack([np.c_[linear, table[:, 2:].mean(0) - linear @ table[:, :2].mean(0)], [0, 0, 1]])


@pytest.mark.parametrize("model", LEAST_MATCHES)
def test_least_squares_is_that_of_numpy_and_scipy(on_device, model):
    table = table_of(MOTIONS[model], 40, 0, 1)
    found = fit(on_device, table, "--model", model, "--method", "lsq")
    assert found["model"] == model
    assert found["matrix"][2] == [0, 0, 1]
    np.testing.assert_allclose(found["matrix"], least_squares(model, table), atol=1e-6)


@pytest.mark.parametrize("method", ["msac", "ransac"])
@pytest.mark.parametrize("model", LEAST_MATCHES)
def test_a_model_is_found_among_outliers(on_device, model, method):
    table = table_of(MOTIONS[model], 60, 400, 2)
    found = fit(on_device, table, "--model", model, "--method", method)
    assert errors(found["matrix"], exact(CORNERS, least_squares(model, table[:60]))).max() < 0.2


@pytest.mark.parametrize(("model", "least"), LEAST_MATCHES.items())
def test_a_model_needs_only_its_own_number_of_matches(on_device, model, least):
    table = exact(CORNERS[:least], MOTIONS[model])
    np.testing.assert_allclose(fit(on_device, table, "--model", model)["matrix"], MOTIONS[model], atol=1e-6)
    assert f"at least {least} match" in fit(on_device, table[1:], "--model", model, code=1)["reason"]


def test_points_on_a_line_fix_a_similarity_and_no_affine_map(on_device):
    table = exact(np.linspace([0, 0], [900, 500], 30), MOTIONS["similarity"])
    assert errors(fit(on_device, table, "--model", "similarity")["matrix"], table).max() < 1e-6
    assert "collinear" in fit(on_device, table, "--model", "affine", code=1)["reason"]


@pytest.mark.parametrize("model", MOTIONS)
def test_unrelated_matches_fit_no_model(on_device, model):
    tables = [table_of(TRUTH, 0, 200, seed) for seed in range(20)]
    assert not any(
        found["reliable"] for found in fit(on_device, tables, "--model", model, "--iterations", 3000, code=1)
    )


def test_a_model_that_is_too_simple_suggests_a_richer_one(on_device):
    table = table_of(MOTIONS["rigid"], 40, 0, 1)
    assert "a richer --model" in fit(on_device, table, "--model", "translation", code=1)["reason"]


@pytest.mark.parametrize("spread", [CORNERS[2], 300])
@pytest.mark.parametrize("model", MOTIONS)
def test_the_error_is_about_the_true_one(on_device, model, spread):
    tables = np.array([table_of(MOTIONS[model], 40, 40, seed, spread) for seed in range(60)])
    ratios = []
    for table, found in zip(tables, fit(on_device, tables, "--model", model), strict=True):
        (left, top), (right, bottom) = table[:, :2].min(0), table[:, :2].max(0)
        box = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        ratios.append(errors(found["matrix"], exact(box, MOTIONS[model])).max() / found["error"])
    assert 0.7 < np.median(ratios) < 1.6
    assert np.mean(np.abs(np.log(ratios)) < np.log(3)) >= 0.85


def test_matches_in_one_spot_are_not_trusted_for_the_frame(on_device, data):
    rng = np.random.default_rng(3)
    junk = [np.vstack([400 + 4 * rng.random((30, 4)), table_of(TRUTH, 0, 30, seed)]) for seed in range(40)]
    true = [table_of(TRUTH, 30, 30, seed, 20) for seed in range(40)]
    assert not any(found["reliable"] for found in fit(on_device, junk + true, code=1))
    on_device.on("homography", data / "cases/junk_cluster.csv", code=1)
    assert (
        fit(on_device, table_of(MOTIONS["translation"], 30, 30, 0, 20), "--model", "translation")["error"]
        < 0.3
    )


def test_a_second_set_of_matches_is_told_as_a_rival(on_device):
    other = cv2.getPerspectiveTransform(
        np.float32(CORNERS), np.float32(apply(TRUTH, CORNERS) + np.array([90, -60]))
    )
    found = fit(on_device, np.vstack([table_of(TRUTH, 120, 100, 4), table_of(other, 70, 0, 5)]))
    assert errors(found["matrix"], exact(CORNERS)).max() < 1
    assert errors(found["rival"]["matrix"], exact(CORNERS, other)).max() < 2
    assert found["rival"]["inliers"] == pytest.approx(70, abs=2)
    assert not any(
        "rival" in one for one in fit(on_device, [synthetic(400, 120, 1, seed) for seed in range(30)])
    )
