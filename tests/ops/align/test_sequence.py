"""`homography --sequence`, against known motions."""

import json

import cv2
import numpy as np
import pytest
import scenes
import tifffile
from alignments import shift, texture
from archives import tar_bytes
from calls import json_lines
from PIL import Image

SCENE = texture(7, (420, 1100))


def view(left, top=0):
    return SCENE[top : top + 200, left : left + 260]


def save_views(folder, places):
    for number, place in enumerate(places):
        Image.fromarray(view(*place)).save(folder / f"{number}.png")


def fits_in(folder, count):
    return [json.loads((folder / f"{number}.json").read_text()) for number in range(count)]


def assert_placed(fit, place, tolerance=0.1):
    corners = scenes.corners_of(view(0))
    assert np.abs(scenes.mapped(np.array(fit["matrix"]), corners) - corners - place).max() < tolerance


def drifting_cells(count):
    rng = np.random.default_rng(0)
    places, looks = rng.uniform(20, 180, (14, 2)), (rng.uniform(3000, 9000, 14), rng.uniform(3, 7, 14))
    drift = np.vstack([[0, 0], rng.normal(1, 1.5, (count - 1, 2)).cumsum(0)])
    return np.array(
        [
            scenes.exposed(rng, 500 + scenes.spots((200, 200), places - moved, *looks), 150, np.uint16)
            for moved in drift
        ]
    ), drift


def test_a_pan_is_followed_beyond_its_first_frame_in_the_order_of_its_numbers(on_device, inputs, out):
    places = [(70 * number, 5 * number) for number in range(12)]
    save_views(inputs, places)
    on_device.on("homography", inputs, "--sequence", "-o", out)
    fits = fits_in(out, 12)
    for fit, place in zip(fits, places, strict=True):
        assert_placed(fit, place)
    assert fits[0]["matrix"] == np.eye(3).tolist()
    assert 0 == fits[0]["error"] < fits[1]["error"] < fits[11]["error"]
    assert np.array_equal(Image.open(out / "0.png"), view(0))
    assert np.abs(np.asarray(Image.open(out / "2.png"), int) - view(0))[11:, 141:].max() <= 1


def test_a_stack_of_pages_keeps_its_depth_and_its_pixel_size(on_device, tmp_path):
    pages, drift = drifting_cells(8)
    metadata = {"axes": "TYX", "unit": "um", "finterval": 2.5}
    tifffile.imwrite(
        tmp_path / "cells.tif", pages, imagej=True, resolution=(1 / 0.325, 1 / 0.325), metadata=metadata
    )
    on_device.on("homography", "cells.tif", "--sequence", "-o", "steady.tif")
    fits = json.loads((tmp_path / "steady.json").read_text())
    assert (
        np.abs(
            [np.array(fit["matrix"]) - shift(*moved) for fit, moved in zip(fits, drift, strict=True)]
        ).max()
        < 0.1
    )
    with tifffile.TiffFile(tmp_path / "steady.tif") as steady:
        assert (steady.imagej_metadata["unit"], steady.imagej_metadata["finterval"]) == ("um", 2.5)
        assert [page.resolution for page in steady.pages] == [pytest.approx((1 / 0.325, 1 / 0.325))] * 8
        result = steady.asarray()
    assert (result.dtype, result.shape) == (np.uint16, pages.shape)
    assert result[:, 30:170, 30:170].std(0).mean() < 150 < pages[:, 30:170, 30:170].std(0).mean() / 2


def test_the_channels_of_one_moment_move_together(on_device, tmp_path):
    pages, drift = drifting_cells(4)
    tifffile.imwrite(
        tmp_path / "cells.tif", np.stack([pages, 0 * pages], 1), imagej=True, metadata={"axes": "TCYX"}
    )
    fits = json.loads(on_device.on("homography", "cells.tif", "--sequence", "--no-warp").stdout)
    assert fits[::2] == fits[1::2]
    assert np.array(fits[6]["matrix"]) == pytest.approx(shift(*drift[3]), abs=0.1)


@pytest.mark.parametrize("name", ["cells.ome.tif", "cells.tif"])
@pytest.mark.parametrize("axes", ["TCYX", "CTYX", "TZCYX", "ZCTYX", "CZYX"])
def test_ome_and_tifffile_name_the_pages_of_one_moment_in_any_order(warpline, tmp_path, name, axes):
    pages, drift = drifting_cells(3)
    moving = "T" if "T" in axes else "Z"
    shape = [3 if axis == moving else 2 for axis in axes[:-2]]
    places = np.indices(shape).reshape(len(shape), -1)
    moments = places[axes.index(moving)]
    # Only the first page of each moment has anything to align by.
    stack = pages[moments] * (places.sum(0) == moments)[:, None, None]
    tifffile.imwrite(
        tmp_path / name,
        stack.reshape(*shape, *pages[0].shape),
        photometric="minisblack",
        metadata={"axes": axes},
    )
    fits = json.loads(warpline.on("homography", name, "--sequence", "--no-warp").stdout)
    for fit, moment in zip(fits, moments, strict=True):
        assert np.array(fit["matrix"]) == pytest.approx(shift(*drift[moment]), abs=0.1)


def test_each_file_of_frames_is_a_sequence_of_its_own(on_device, inputs, out):
    save_views(inputs, [(0, 0), (20, 10)])
    frames = [Image.fromarray(view(600 + 15 * number)) for number in range(5)]
    frames[0].save(inputs / "0b.png", save_all=True, append_images=frames[1:])
    on_device.on("homography", inputs, "--sequence", "-o", out)
    assert_placed(fits_in(out, 2)[1], (20, 10))
    for number, fit in enumerate(json.loads((out / "0b.json").read_text())):
        assert_placed(fit, (15 * number, 0))
    assert Image.open(out / "0b.png").n_frames == 5


@pytest.mark.parametrize("threads", [1, 4])
def test_bad_frames_fail_alone_and_the_rest_are_joined_across_them(on_device, inputs, out, threads):
    places = [(10 * number, 0) for number in range(8)]
    save_views(inputs, places)
    (inputs / "0.png").write_bytes((inputs / "0.png").read_bytes()[:900])
    (inputs / "3.png").write_bytes(b"no picture")
    for number in (5, 6):
        Image.fromarray(view(800 + number)).save(inputs / f"{number}.png")
    done = on_device.on(
        "homography", inputs, "--sequence", "-o", out, "--report", "-", "--threads", threads, code=1
    )
    records = json_lines(done.stdout)
    codes = ["damaged", None, None, "unsupported", None, "unreliable", "unreliable", None]
    assert [record.get("error_code") for record in records] == codes
    assert "--reference" not in done.stderr
    assert_placed(json.loads((out / "7.json").read_text()), (60, 0))
    assert_placed(records[7]["results"][0], (60, 0))
    assert not (out / "5.png").exists()


@pytest.mark.parametrize("order", [range(6), [0, 5, 2, 3, 1, 4]])
def test_the_tiles_of_a_grid_are_joined_in_any_order(on_device, inputs, out, order):
    places = [(160 * (number % 3), 120 * (number // 3)) for number in order]
    save_views(inputs, places)
    on_device.on("homography", inputs, "--sequence", "--no-warp", "-o", out)
    for fit, place in zip(fits_in(out, 6), places, strict=True):
        assert_placed(fit, place)


@pytest.mark.slow
def test_the_small_errors_of_a_slow_drift_do_not_add_up(on_device, tmp_path):
    rng = np.random.default_rng(1)
    scene = cv2.GaussianBlur(SCENE[..., 0].astype(np.float32), (0, 0), 1.5)
    pattern = rng.normal(0, 3, (128, 128))
    motions = [shift(0.15 * number, 0) for number in range(70)]
    pages = [
        scenes.exposed(rng, scenes.view_of(scene, motion, pattern.shape) + pattern, 2) for motion in motions
    ]
    tifffile.imwrite(tmp_path / "a.tif", np.array(pages))
    fits = json.loads(on_device.on("homography", "a.tif", "--sequence", "--no-warp").stdout)
    for fit, page, motion in zip(fits, pages, motions, strict=True):
        assert scenes.Scene(page, pages[0], motion).error_of(fit["matrix"]) < 0.3


def test_a_chain_whose_errors_add_up_is_refused(on_device, inputs, out):
    rng = np.random.default_rng(0)
    for number in range(10):
        cv2.imwrite(str(inputs / f"{number}.png"), scenes.exposed(rng, view(90 * number), 10))
    done = on_device.on(
        "homography",
        inputs,
        "--sequence",
        "--no-warp",
        "-o",
        out,
        "--model",
        "homography",
        "--threshold",
        1,
        code=1,
    )
    assert "the errors add up" in done.stderr
    for number, fit in enumerate(fits_in(out, 10)):
        if fit["reliable"]:
            assert_placed(fit, (90 * number, 0), 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["homography", "in", "--sequence", "--reference", "in/0.png"], "--reference"),
        (["homography", "in", "--sequence", "--resume"], "no --resume"),
        (["homography", "in", "--sequence", "--shard", "0/2"], "no --shard"),
        (["homography", "in", "--sequence", "--mask"], "no use with --sequence"),
        (["homography", "in", "--sequence", "--matrix", "1,0,0,0,1,0,0,0,1"], "no use with --sequence"),
        (["homography", "a.tar", "--sequence"], "unpack it"),
        (["run", "in", "--step", "resize --scale 0.5", "--step", "homography --sequence"], "only step"),
    ],
)
def test_what_cannot_be_a_sequence_is_refused(warpline, inputs, out, tmp_path, arguments, message):
    save_views(inputs, [(0, 0)])
    (tmp_path / "a.tar").write_bytes(tar_bytes([("0.png", (inputs / "0.png").read_bytes())]))
    assert message in warpline.run(*arguments, "-o", out, code=2).stderr
    assert not out.exists()
