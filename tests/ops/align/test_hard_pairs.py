"""Stars, cells, dim frames and misleading pairs under default options, against the truth and the peers."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
import scenes
from align_bench import ecc_error, gray_photo, judge, phase_correlation_error, seeded_pair
from alignments import fit_of, fit_of_arrays, fit_of_scene, shift, texture

KINDS = list(scenes.kinds([]))


@pytest.fixture
def photos(data):
    return [
        cv2.imread(str(data / "photos" / name), cv2.IMREAD_GRAYSCALE)
        for name in ("van_3mp.jpg", "palms_3mp.jpg", "lamps_3mp.jpg", "lake_3mp.jpg")
    ]


def greatest_error(on_device, pairs, folder):
    """Returns the greatest true error of a pair that is called reliable."""
    found = judge(on_device.command()[0], on_device.device, pairs, folder / "pairs")
    return max((error for error, _ in found), default=0)


@pytest.mark.parametrize("hot", [0, 500])
@pytest.mark.parametrize("count", [30, 300, 3000])
def test_stars_align_under_any_turn(on_device, count, hot):
    rng = np.random.default_rng(count + hot)
    sky = scenes.Sky(rng, (600, 800), count, hot)
    truth = scenes.motion(rng, sky.shape, 40, 180)
    scene = scenes.Scene(sky.frame(truth), sky.frame(np.eye(3)), truth)
    fit = fit_of_scene(on_device, scene)
    assert (fit["match"], fit["model"]) == ("stars", "rigid")
    assert scene.error_of(fit["matrix"]) < 0.1


@pytest.mark.parametrize("name", ["stars", "stars_hot"])
def test_the_sample_star_fields_have_their_shift(on_device, data, name):
    fit = fit_of(on_device, data / f"cases/{name}_moved.png", data / f"cases/{name}_ref.png")
    np.testing.assert_allclose(fit["matrix"], shift(-12.3, 7.6), atol=0.02)


@pytest.mark.parametrize("moved", [0, 0.7, 15])
def test_hot_pixels_as_wide_as_stars_do_not_hold_the_sky_still(on_device, moved):
    sky = scenes.Sky(np.random.default_rng(1), (500, 700), 60, 300)
    truth = shift(moved, -moved)
    picture, reference = (cv2.GaussianBlur(sky.frame(matrix), (0, 0), 0.8) for matrix in (truth, np.eye(3)))
    scene = scenes.Scene(picture, reference, truth)
    assert scene.error_of(fit_of_scene(on_device, scene)["matrix"]) < 0.3


@pytest.mark.slow
def test_dim_blobs_align_as_well_as_by_phase_correlation(on_device):
    pairs = [scenes.blobs(np.random.default_rng(seed)) for seed in range(7)]
    ours = [scene.error_of(fit_of_scene(on_device, scene)["matrix"]) for scene in pairs]
    assert np.mean(ours) < min(0.3, 1.2 * np.mean([phase_correlation_error(scene) for scene in pairs]))


@pytest.mark.slow
def test_dark_bursts_align_about_as_well_as_by_ecc(on_device, photos):
    pairs = [scenes.dark_burst(np.random.default_rng(seed), photos[seed % 4]) for seed in range(8)]
    ours = [scene.error_of(fit_of_scene(on_device, scene)["matrix"]) for scene in pairs]
    assert np.mean(ours) < 1.5 * np.mean([ecc_error(scene) for scene in pairs])


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_hard_pair_is_right_or_refused(on_device, photos, tmp_path, kind):
    pairs = [seeded_pair(photos, kind, 1, seed) for seed in range(5)]
    assert greatest_error(on_device, pairs, tmp_path) < 5


@pytest.mark.slow
def test_a_fit_that_other_evidence_contradicts_is_right_or_refused(on_device, data, tmp_path):
    seeds = {
        # A faint tilt, or features that agree in one part alone.
        "Tilted in the dark": [(3, 18), (3, 60), (3, 211), (3, 546), (4, 534), (4, 602)],
        # Blur moves neighbouring matches alike, and differently on each level.
        "Out of focus": [(3, 111), (3, 361), (3, 569)],
        # A fit along stripes leads out of the picture.
        "Repeating patterns": [(4, 120), (4, 122)],
    }
    photos = [gray_photo(path) for path in sorted((data / "photos").glob("*_3mp.jpg"))]
    pairs = [seeded_pair(photos, kind, *seed) for kind in seeds for seed in seeds[kind]]
    assert greatest_error(on_device, pairs, tmp_path) < 5


@pytest.mark.slow
def test_a_homography_does_not_bend_to_fit_both_a_stamp_and_the_scene(on_device):
    detail = texture(6, (600, 800))[..., 0] * np.clip((260 - np.arange(600)) / 40, 0, 1)[:, None]
    rng, truth = np.random.default_rng(0), shift(0.5, -11)
    pictures = (
        scenes.exposed(rng, with_a_date_stamp(20 + 0.4 * scenes.view_of(detail, matrix, (480, 640))), 3)
        for matrix in (truth, np.eye(3))
    )
    scene = scenes.Scene(*pictures, truth)
    fit = fit_of_scene(on_device, scene)
    assert not fit["reliable"] or scene.error_of(fit["matrix"]) < 1


@pytest.mark.slow
def test_a_focus_stack_is_refused_far_apart_and_followed_step_by_step(on_device, data):
    folder = data / "homography/focus"
    frames = [folder / f"pcb_00{number}.jpg" for number in (5, 6, 7, 8)]
    steps = [fit_of(on_device, later, earlier)["matrix"] for earlier, later in pairwise(frames)]
    blank = cv2.imread(str(frames[0]))
    chain = scenes.Scene(blank, blank, np.linalg.multi_dot(steps))
    far = fit_of(on_device, frames[3], frames[0])
    assert not far["reliable"] or chain.error_of(far["matrix"]) < 5


@pytest.mark.slow
def test_agreement_tells_a_revised_page_from_a_true_one(on_device):
    rng = np.random.default_rng(0)
    template = scenes.page(1, 2, 360)
    true, revised, other = (
        fit_of_arrays(on_device, scenes.scanned(rng, page)[0], template)
        for page in (template, scenes.page(1, 2, 360, 65), scenes.page(1, 3, 360))
    )
    assert true["agreement"] > 0.95
    assert revised["agreement"] < 0.85
    assert (other["reliable"], other["agreement"] < 0.5) == (False, True)
    assert "--region" in other["reason"]


def test_a_region_chooses_the_part_that_lines_up(on_device):
    reference = texture(1)
    picture = np.vstack([np.roll(reference, 9, 1)[:120], np.roll(reference, -14, 1)[120:]])
    for region, moved in [("20,0,360,110", -9), ("30,130,340,170", 14)]:
        fit = fit_of_arrays(on_device, picture, reference, "--region", region, "--mask")
        scene = scenes.Scene(picture, reference, shift(moved, 0))
        assert scene.error_of(fit["matrix"]) < 0.3
        points = np.array(fit["points"])[np.array(fit["inlier_mask"], bool)]
        assert np.abs(points[:, 2:] - points[:, :2] - [moved, 0]).max() < 3.1
    arguments = "homography", "picture.npy", "--reference", "reference.npy", "--no-warp", "--region"
    assert "which is 400x300" in on_device.on(*arguments, "300,0,101,50", code=2).stderr
    assert "at least 16x16" in on_device.on(*arguments, "0,0,15,50", code=2).stderr


def with_a_date_stamp(light):
    stamp = cv2.putText(
        np.zeros(light.shape, np.uint8), "2026-03-14 CAM 02", (20, 450), cv2.FONT_HERSHEY_DUPLEX, 1, 255, 2
    )
    return np.maximum(light, stamp)


def within_a_rim(light):
    y, x = np.ogrid[-240:240, -320:320]
    return (light + 120) * np.clip(230 - np.hypot(x, y), 0, 1)


def with_a_sensor_pattern(light):
    return light + np.random.default_rng(0).normal(0, 4, light.shape)


def with_hot_pixels(light):
    return np.where(np.random.default_rng(0).random(light.shape) < 0.001, 255, light)


@pytest.mark.parametrize("seen", [with_a_date_stamp, within_a_rim, with_a_sensor_pattern, with_hot_pixels])
def test_what_is_fixed_to_the_camera_does_not_hold_a_dim_scene_still(on_device, seen):
    rng = np.random.default_rng(2)
    dim = cv2.GaussianBlur(texture(4, (600, 800))[..., 0], (0, 0), 3) * 0.3
    truth = shift(11, -7)
    pictures = (
        scenes.exposed(rng, seen(scenes.view_of(dim, matrix, (480, 640))), 4) for matrix in (truth, np.eye(3))
    )
    scene = scenes.Scene(*pictures, truth)
    assert scene.error_of(fit_of_scene(on_device, scene)["matrix"]) < 0.5


def test_a_sky_that_moves_counts_before_the_ground_that_stays(on_device):
    rng = np.random.default_rng(3)
    sky = scenes.Sky(rng, (600, 800), 300)
    truth = scenes.motion(rng, sky.shape, 20, 2)
    ground = 1000 + 20 * texture(5, (220, 800))[..., 0].astype(float)
    pictures = (
        scenes.exposed(rng, np.vstack([sky.light(matrix)[:380], ground]), 40, np.uint16)
        for matrix in (truth, np.eye(3))
    )
    scene = scenes.Scene(*pictures, truth)
    assert scene.error_of(fit_of_scene(on_device, scene)["matrix"]) < 0.3
    still = fit_of_scene(on_device, scene, "--region", "0,390,800,210")
    np.testing.assert_allclose(still["matrix"], np.eye(3), atol=0.1)


@pytest.mark.parametrize("match", ["features", "intensity", "stars"])
@pytest.mark.parametrize("model", ["translation", "rigid", "similarity", "affine", "homography"])
def test_each_match_gives_the_model_that_is_asked_for(on_device, match, model):
    sky = scenes.Sky(np.random.default_rng(5), (300, 400), 300)
    sky.peaks, sky.width = sky.peaks.clip(2000, 6000), 2
    scene = scenes.Scene(sky.frame(shift(6.4, -3.1)), sky.frame(np.eye(3)), shift(6.4, -3.1))
    fit = fit_of_scene(on_device, scene, "--match", match, "--model", model)
    matrix = np.array(fit["matrix"])
    assert (fit["match"], fit["model"]) == (match, model)
    assert scene.error_of(matrix) < 0.15
    linear = matrix[:2, :2]
    assert (matrix[2, :2] == 0).all() == (model != "homography")
    assert (linear == np.eye(2)).all() == (model == "translation")
    if model in ("rigid", "similarity"):
        assert linear[1] == pytest.approx([-linear[0, 1], linear[0, 0]], abs=1e-12)
        assert (abs(np.linalg.det(linear) - 1) < 1e-12) == (model == "rigid")


def test_a_model_that_is_too_simple_is_refused(on_device):
    reference = texture(1)
    turned = cv2.warpAffine(reference, cv2.getRotationMatrix2D((200, 150), 6, 1), (400, 300))
    assert not fit_of_arrays(on_device, turned, reference, "--model", "translation")["reliable"]
