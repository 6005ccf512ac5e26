"""Files of which only the first frame or picture can be read, against Pillow."""

import json

import numpy as np
import pytest
from calls import COPY, json_lines
from formats import saved
from pictures import assert_close, assert_same, image, read
from PIL import Image
from sequences import EACH, animate

FIRST = ["--frames", "first"]


def assert_refused(done):
    (record,) = map(json.loads, done.stdout.splitlines())
    assert (record["error_code"], "--frames first" in record["error"]) == ("unsupported", True), record


@pytest.fixture
def animation(inputs):
    frames = [image(seed=seed) for seed in range(4)]
    animate(inputs / "a.avif", frames, quality=100, subsampling="4:4:4")
    assert Image.open(inputs / "a.avif").n_frames == 4
    return inputs / "a.avif"


@pytest.mark.parametrize(
    "flags", [[], ["--format", "webp"], ["--format", "jpg,png"], ["--format", "jpg", *EACH]], ids=" ".join
)
def test_an_animated_avif_fails_where_an_animation_would_be_kept(warpline, animation, out, flags):
    assert_refused(warpline.resize(animation, "-o", out, *COPY, *flags, "--report", "-", code=1))
    assert not list(out.glob("*"))
    (record,) = warpline.report(animation, "-o", out, *COPY, *flags, *FIRST).values()
    assert "warnings" not in record


def test_an_animated_avif_gives_its_first_frame_where_any_animation_does(warpline, animation, out):
    (record,) = warpline.report(animation, "-o", out, *COPY, "--format", "npy,jpg").values()
    assert "several frames" in record["warnings"][0]
    assert_close(read(out / "a.npy"), read(animation), 1)
    assert "several frames" in warpline.on("audit", animation).stdout


def test_unread_frames_are_not_combined_or_used_as_an_operand(warpline, animation):
    assert_refused(warpline.on("combine", animation, "-o", "mean.png", "--report", "-", code=1))
    warpline.on("combine", animation, "-o", "mean.png", *FIRST)
    ones = warpline.save("ones.npy", np.ones((30, 40, 3), np.float32))
    done = warpline.on("tensor", "multiply", ones, "--with", animation, "-o", "b.npy", code=2)
    assert "--frames first" in done.stderr


@pytest.mark.parametrize("extension", ["jpg", "tiff", "npy"])
def test_further_pictures_in_a_pnm_fail_in_any_format(warpline, inputs, out, extension):
    (inputs / "two.ppm").write_bytes(saved(image(), "PPM") + saved(image(seed=1), "PPM"))
    job = [inputs / "two.ppm", "-o", out, *COPY, "--format", extension]
    assert_refused(warpline.resize(*job, "--report", "-", code=1))
    assert not list(out.glob("*"))
    warpline.resize(*job, *FIRST)
    if extension != "jpg":
        assert_same(read(next(out.iterdir())), np.asarray(image()))


def test_a_line_break_after_a_pnm_is_no_page(warpline, inputs, out):
    (inputs / "padded.ppm").write_bytes(saved(image(), "PPM") + b"\n")
    (record,) = warpline.report(inputs, "-o", out, *COPY, "--format", "npy").values()
    assert "warnings" not in record


def test_info_counts_the_frames_that_cannot_be_read(warpline, inputs, animation):
    image().save(inputs / "still.avif")
    (inputs / "three.ppm").write_bytes(b"\n".join(saved(image((9, side)), "PPM") for side in (5, 6, 7)))
    (inputs / "cut.ppm").write_bytes((2 * saved(image(), "PPM"))[:-9])
    views = saved(image(), "MPO", save_all=True, append_images=[image(seed=1)])
    # Pillow gives the second picture no type, so this makes it a view of a stereo pair.
    entries = views.index(b"\0\0\3\0", views.index(b"MPF\0") + 16)
    (inputs / "stereo.jpg").write_bytes(views[: entries + 16] + b"\2\0\2\0" + views[entries + 20 :])
    lines = json_lines(warpline.run("info", "--json", "in").stdout)
    assert {line["input"]: line["frames"] for line in lines} == {
        "in/a.avif": 4,
        "in/still.avif": 1,
        "in/three.ppm": 3,
        "in/cut.ppm": 2,
        "in/stereo.jpg": 2,
    }
