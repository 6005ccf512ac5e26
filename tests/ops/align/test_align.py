"""`homography --reference`, against published truth, known warps and OpenCV."""

import json

import cv2
import numpy as np
import pytest
from alignments import fit_of, fit_of_arrays, texture
from PIL import Image, ImageOps

WARP = np.array([[0.97, 0.06, 11.3], [-0.05, 1.02, -7.6], [1.1e-5, -0.8e-5, 1]])


def load(path):
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))


def corner_error(found, truth, shape):
    right, bottom = shape[1] - 1, shape[0] - 1
    corners = np.array([[[0, 0], [right, 0], [right, bottom], [0, bottom]]], float)
    errors = cv2.perspectiveTransform(corners, np.array(found)) - cv2.perspectiveTransform(corners, truth)
    return np.linalg.norm(errors, axis=-1).mean()


def seen_through(reference, matrix, size=None, noise=2.0, seed=0):
    """A picture that `matrix` aligns to the reference."""
    flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    picture = cv2.warpPerspective(reference, matrix, size or reference.shape[1::-1], flags=flags)
    return (
        (picture + np.random.default_rng(seed).normal(0, noise, picture.shape))
        .round()
        .clip(0, 255)
        .astype(np.uint8)
    )


def opencv_fit(picture, reference):
    sift = cv2.SIFT_create()
    (own, own_descriptors), (theirs, their_descriptors) = (
        sift.detectAndCompute(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), None)
        for path in (picture, reference)
    )
    pairs = cv2.BFMatcher().knnMatch(own_descriptors, their_descriptors, k=2)
    rows = np.array(
        [own[a.queryIdx].pt + theirs[a.trainIdx].pt for a, b in pairs if a.distance < 0.8 * b.distance]
    )
    return cv2.findHomography(rows[:, :2], rows[:, 2:], cv2.USAC_MAGSAC, 3)[0]


@pytest.fixture
def pair(tmp_path, inputs):
    Image.fromarray(texture(1)).save(tmp_path / "reference.png")
    Image.fromarray(seen_through(texture(1), WARP, (380, 320))).save(inputs / "a.png")
    return inputs, "--reference", tmp_path / "reference.png"


@pytest.mark.slow
def test_oxford_pairs_are_solved_as_well_as_by_opencv(on_device, data):
    solved = []
    for name in ("graf", "boat", "leuven"):
        folder = data / "homography/oxford" / name
        shape = load(folder / "img1.jpg").shape
        for number in range(2, 7):
            images, truth = (
                (folder / "img1.jpg", folder / f"img{number}.jpg"),
                np.loadtxt(folder / f"H1to{number}p"),
            )
            fit, theirs = fit_of(on_device, *images), corner_error(opencv_fit(*images), truth, shape)
            ours = corner_error(fit["matrix"], truth, shape) if fit["reliable"] else None

            if theirs < 20:
                assert ours is not None, (name, number)
                assert ours < max(5, 1.5 * theirs), (name, number)
                solved.append((ours, theirs))
            else:
                assert ours is None or ours < 5, (name, number)
    ours, theirs = np.median(solved, axis=0)

    assert len(solved) >= 13
    assert ours <= theirs


@pytest.mark.parametrize(
    "name",
    ["dog_12mp.jpg", "harbour_9mp.jpg", "leaf_8mp.jpg", "retina_2mp.jpg", "van_3mp.jpg", "kodim23.png"],
)
@pytest.mark.slow
def test_a_known_warp_is_found_within_a_tenth_of_a_pixel(on_device, data, tmp_path, name):
    reference = load(data / "photos" / name)
    Image.fromarray(seen_through(reference, WARP)).save(tmp_path / "a.jpg", quality=90)
    fit = fit_of(on_device, "a.jpg", data / "photos" / name)

    assert corner_error(fit["matrix"], WARP, reference.shape) < 0.1


@pytest.mark.slow
def test_different_photos_have_no_reliable_fit(on_device, data, out):
    photos = sorted((data / "photos").iterdir())
    # All pairs take the CPU a minute.
    for reference in photos if on_device.device == "cuda" else photos[2::7]:
        records = on_device.records(
            "homography", *photos, "--reference", reference, "--no-warp", "-o", out, code=1
        )
        assert [r.get("error_code") for r in records] == [
            None if p == reference else "unreliable" for p in photos
        ]


@pytest.mark.parametrize(("degrees", "zoom"), [(180, 1), (90, 0.5), (-37, 2.5)])
def test_turned_and_zoomed_pictures_align(on_device, degrees, zoom):
    reference = texture(2, (600, 600))
    matrix = np.vstack([cv2.getRotationMatrix2D((150, 150), degrees, 1 / zoom), [0, 0, 1]])
    matrix[:2, 2] += 150
    fit = fit_of_arrays(on_device, seen_through(reference, matrix, (300, 300)), reference)
    assert corner_error(fit["matrix"], matrix, (300, 300)) < 0.1 * max(1, 1 / zoom)


@pytest.mark.parametrize(
    "change", [lambda p: p.astype(np.uint16) * 3 + 20000, lambda p: p[..., 1] / 255.0, lambda p: p // 8]
)
def test_range_and_type_do_not_matter(on_device, change):
    fit = fit_of_arrays(on_device, change(seen_through(texture(3), WARP)), texture(3))
    assert corner_error(fit["matrix"], WARP, (300, 400)) < 0.3


def test_holes_of_nan_are_passed_over(on_device):
    picture = seen_through(texture(3), WARP).astype(np.float32)
    picture[40:60, 100:130], picture[200, 200] = np.nan, np.inf
    assert corner_error(fit_of_arrays(on_device, picture, texture(3))["matrix"], WARP, (300, 400)) < 0.1


def test_a_form_of_repeated_boxes_aligns_by_its_few_words(on_device):
    form = np.full((1100, 850), 255, np.uint8)
    for y in range(200, 1000, 40):
        for x in range(60, 780, 40):
            cv2.rectangle(form, (x, y), (x + 28, y + 28), 0, 2)
    cv2.putText(
        form, "Request for leave, part 7B", (60, 110), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 0, 2, cv2.LINE_AA
    )
    fit = fit_of_arrays(on_device, seen_through(form, WARP, noise=4), form)
    assert corner_error(fit["matrix"], WARP, form.shape) < 0.2


def form_with_rows(top, filled_by=None):
    """Only its title, a thin strip, matches anything."""
    form = np.full((2200, 1700), 255, np.uint8)
    cv2.putText(form, "APPLICATION FORM 27-B", (150, 125), cv2.FONT_HERSHEY_DUPLEX, 1.5, 0, 2, cv2.LINE_AA)
    for y in range(top, 2050, 78):
        cv2.putText(
            form, "Item description / Amount", (100, y + 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2, cv2.LINE_AA
        )
        for x in range(700, 1520, 62):
            cv2.rectangle(form, (x, y), (x + 50, y + 50), 0, 2)
        for box in range(filled_by.integers(3, 14) if filled_by else 0):
            letter, x = filled_by.choice(list("ACDEFGH123456")), 708 + 62 * box + int(filled_by.integers(6))
            cv2.putText(form, letter, (x, y + 40), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.2, 40, 2, cv2.LINE_AA)
    return form


def fit_of_scan(warpline, top, seed, *options):
    """The fit, and its error."""
    rng = np.random.default_rng(seed)
    matrix = np.vstack([cv2.getRotationMatrix2D((850, 1100), rng.uniform(-2, 2), 1), [0, 0, 1]])
    matrix[:2, 2] += rng.uniform(-25, 25, 2)
    scan = seen_through(form_with_rows(top, rng), matrix, noise=4, seed=seed)
    fit = fit_of_arrays(warpline, scan, form_with_rows(top), *options)
    return fit, fit["reliable"] and corner_error(fit["matrix"], matrix, scan.shape)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_fit_spreads_from_a_title_over_a_filled_form(on_device, seed):
    fit, error = fit_of_scan(on_device, 240, seed)
    assert fit["reliable"]
    assert error < 0.3


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_a_title_far_from_the_rest_is_not_trusted_for_it(on_device, seed):
    assert "too small a part" in fit_of_scan(on_device, 1700, seed, "--match", "features")[0]["reason"]
    fit, error = fit_of_scan(on_device, 1700, seed)
    assert fit["match"] == "intensity"
    assert error < 0.3


def test_one_wrong_match_far_from_a_title_does_not_vouch_for_the_rest(on_device):
    reference, moved = form_with_rows(1700), form_with_rows(1700)
    for form, y in [(reference, 1500), (moved, 1460)]:
        cv2.ellipse(form, (400, y), (9, 6), 30, 0, 250, 0, -1, cv2.LINE_AA)
    pictures = seen_through(moved, WARP, noise=3), reference
    assert not fit_of_arrays(on_device, *pictures, "--match", "features")["reliable"]
    assert corner_error(fit_of_arrays(on_device, *pictures)["matrix"], WARP, reference.shape) < 0.3


def test_an_image_left_from_an_earlier_run_is_named(warpline, pair, out):
    warpline.run("homography", *pair, "-o", out)
    Image.new("L", (50, 50)).save(pair[0] / "a.png")
    assert f"{out / 'a.png'} is left" in warpline.run("homography", *pair, "-o", out, code=1).stderr


@pytest.mark.parametrize("period", [16, 23.37, 40, 91.5])
@pytest.mark.parametrize("shape", ["lines", "checks", "dots"])
@pytest.mark.slow
def test_a_periodic_grid_is_right_or_refused(on_device, period, shape):
    y, x = np.mgrid[:900, :1100] * (2 * np.pi / period)
    wave = {
        "lines": np.maximum(np.cos(x), np.cos(y)) - 0.8,
        "checks": np.sin(x) * np.sin(y),
        "dots": np.cos(x) + np.cos(y) - 1,
    }
    grid = (128 + 127 * np.tanh(wave[shape] * period / 4)).astype(np.uint8)
    for seed, turn in enumerate([0, 0.04]):
        matrix = np.array([[1, turn, 133.3], [-turn, 1, 121.7], [0, 0, 1]])
        picture = seen_through(grid, matrix, (640, 480), seed=seed, noise=3 * seed)
        fit = fit_of_arrays(on_device, picture, grid[:600, :800])
        assert not fit["reliable"] or corner_error(fit["matrix"], matrix, (480, 640)) < 1


@pytest.mark.parametrize(
    "picture", [np.full((200, 300), 200, np.uint8), np.zeros((1, 1), np.uint8), texture(1)[:5]]
)
def test_a_blank_or_tiny_picture_is_refused(on_device, picture):
    for culprit, pictures in [
        ("image", (picture, texture(1))),
        ("reference", (texture(1), picture)),
        ("reference", (picture, picture)),
    ]:
        reason = fit_of_arrays(on_device, *pictures)["reason"]
        assert reason.startswith(f"the {culprit} has next to no features")


def test_a_mirror_image_is_refused(on_device):
    assert not fit_of_arrays(on_device, texture(1)[:, ::-1], texture(1))["reliable"]


@pytest.mark.parametrize("options", [[], ["--filter", "lanczos", "--border", "reflect"]])
def test_the_image_is_the_warp_by_the_matrix_in_its_record(on_device, pair, out, options):
    on_device.on("homography", *pair, "-o", out, *options)
    on_device.on(
        "homography",
        pair[0] / "a.png",
        "--matrix",
        out / "a.json",
        "--size",
        "400x300",
        "-o",
        "b.png",
        *options,
    )
    aligned = load(out / "a.png").astype(int)
    assert np.abs(aligned - load(out.parent / "b.png")).max() <= 1
    assert np.abs(aligned - texture(1))[40:260, 40:360].mean() < 2


def test_an_unreliable_input_gets_its_record_and_no_image(on_device, pair, out):
    Image.fromarray(texture(5)).save(pair[0] / "b.png")
    good, bad = on_device.records("homography", *pair, "-o", out, "--preview", code=1)
    assert (good["status"], bad["error_code"]) == ("ok", "unreliable")
    assert sorted(map(str, out.iterdir())) == sorted(good["outputs"] + bad["outputs"])
    assert bad["outputs"] == [str(out / "b.preview.png"), str(out / "b.json")]
    assert json.loads((out / "b.json").read_text())["matrix"] is None
    preview = load(out / "a.preview.png")
    assert preview.shape == (320, 780, 3)
    assert (preview == [0, 255, 0]).all(-1).sum() > 1000


def test_the_mask_is_of_the_listed_points_under_the_matrix(on_device, pair):
    fit = fit_of(on_device, pair[0] / "a.png", pair[2], "--mask", "--threshold", 0.2)
    points, mask = np.array(fit["points"]), np.array(fit["inlier_mask"], bool)
    errors = np.linalg.norm(
        cv2.perspectiveTransform(points[None, :, :2], np.array(fit["matrix"]))[0] - points[:, 2:], axis=1
    )
    assert len(mask) == fit["matches"] > fit["inliers"] == mask.sum()
    assert errors[mask].max() <= 0.2001
    assert errors[~mask].min() >= 0.1999
    assert fit["rms"] == pytest.approx(np.sqrt(np.mean(errors[mask] ** 2)), rel=1e-3)


def test_a_fit_repeats_whatever_the_threads_and_other_inputs(on_device, pair, out):
    Image.fromarray(texture(1)[20:, 9:]).save(pair[0] / "b.png")
    on_device.on("homography", *pair, "-o", out, "--no-warp", "--threads", 1)
    assert sorted(path.name for path in out.iterdir()) == ["a.json", "b.json"]
    assert json.loads((out / "a.json").read_text()) == fit_of(
        on_device, pair[0] / "a.png", pair[2], "--threads", 5
    )


def test_a_folder_of_references_pairs_by_name(on_device, pair, out, tmp_path):
    (tmp_path / "references").mkdir()
    for name, seed in [("a.png", 1), ("b.png", 6)]:
        Image.fromarray(texture(seed)).save(tmp_path / "references" / name)
    Image.fromarray(texture(6)[20:, 9:]).save(pair[0] / "b.png")
    on_device.on("homography", pair[0], "--reference", "references", "-o", out, "--size", "100x50")
    assert np.array_equal(load(out / "b.png")[20:, 9:], texture(6)[20:50, 9:100])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--matrix", "1,0,0,0,1,0,0,0,1"], "no use with --reference"),
        (["--columns", "0,1,2,3"], "no use with --reference"),
        (["--no-warp", "--filter", "bicubic"], "no use with --no-warp"),
        (["--no-warp", "--format", "png"], "written as JSON"),
        (["--size", "auto"], "--matrix"),
    ],
)
def test_options_that_have_no_use_are_refused(warpline, pair, out, options, message):
    assert message in warpline.run("homography", *pair, "-o", out, *options, code=2).stderr
    assert not out.exists()


def test_a_bad_reference_stops_the_run_and_a_good_one_is_never_overwritten(warpline, pair, out):
    arguments = [pair[0] / "a.png", *pair[1:]]
    assert "reference.png" in warpline.run("homography", *arguments, "-o", pair[2], code=2).stderr
    pair[2].write_bytes(pair[2].read_bytes()[:9000])
    assert f"--reference {pair[2]}" in warpline.run("homography", *pair, "-o", out, code=2).stderr
    assert not out.exists()
