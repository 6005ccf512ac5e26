"""A mistyped call writes nothing, and its message says what to type."""

import shlex
import subprocess

import numpy as np
import pytest
from archives import tar_bytes
from PIL import Image

RESIZE = "resize a.png -o out --size 4x4"


@pytest.fixture(autouse=True)
def _files(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    points = np.random.default_rng(0).uniform(0, 999, (4000, 2))
    np.savetxt(tmp_path / "t.csv", np.hstack([points, points + 3]), delimiter=",")


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("", "name a command"),
        ("resise a.png -o out", "did you mean resize?"),
        ("thumbnail a.png", "type warpline resize --size WxH"),
        ("a.png -o out", "one of resize, dct"),
        ("tensor argmx a.png -o out", "did you mean argmax?"),
        ("resize a.png --ouput out --size 4x4", "did you mean --output?"),
        ("resize a.png -o out --szie=4x4", "did you mean --size?"),
        ("resize a.png -o out -resize 50%", "--size WxH"),
        ("resize a.png -output o --size 4x4", "two dashes: --output"),
        ("resize a.png b.png --size 4x4", "type -o before"),
        (f"{RESIZE} --report --bench", "--report FILE"),
        (f"{RESIZE} -q 80", "--quality 80"),
        (f"{RESIZE} --format npy --mean 0.5 0.5 0.5", "--mean A,B,C"),
        (f"{RESIZE} --format npy --mean 0.5, 0.5", "--mean A,B,C"),
        ("dct a.png -o out --axes 0 1", "with no spaces"),
        ("run a.png -o out --step 'resize --sise 4x4'", "did you mean --size?"),
        ("homography t.csv -o out --method lsq --seed 1", "no use with --method lsq"),
        ("homography t.csv -o out --no-orient", "no use with tables"),
        ("homography t.csv --no-clobber", "no use without -o"),
        ("nms a.png -o out", "type tensor nms"),
        ("rotate a.png -o out --angle=", "--angle needs a value"),
        ("rotate a.png -o out --degrees 90", "type --angle"),
        (f"{RESIZE} --report new/", "is a folder"),
        (f"{RESIZE} --flip", "it is one of warpline rotate"),
        (f"{RESIZE} --qualty 80", "did you mean --quality?"),
        (f"{RESIZE} --fit cover --fit fill", "--fit is given 2 times"),
        (f"{RESIZE} -o more", "-o is given 2 times"),
        (f"{RESIZE} --scale 2", "--size and --scale cannot be given together"),
        (f"{RESIZE} -q -v", "cannot be given together"),
        (f"{RESIZE} --fit", "--fit needs a value"),
        (f"{RESIZE} --linear=maybe", "--linear takes no value"),
        (f"{RESIZE} -z", "'-z' is not an option"),
        ("resize a.png -o out --scale 2 --fit cover", "--fit has no use without --size"),
        ("tensor topk a.png -o out --axis 0", "--k is required, as in --k K"),
        ("run a.png -o out --step 'crop --size 2x2 --size 3x3'", "--size is given 2 times"),
        ("run a.png -o out --step 'crop --size 2x2 b.png'", "'b.png' is not an option"),
        ("run a.png -o out --step audit", "a step begins with"),
    ],
)
def test_the_message_says_what_to_type(warpline, tmp_path, call, advice):
    assert advice in warpline.run(*shlex.split(call), code=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "t.csv"]


@pytest.mark.parametrize("flag", ["--fix", "--tile", "--fast", "--enlarge", "--sharpen", "--blur", "--rate"])
def test_a_different_word_gets_no_suggestion(warpline, flag):
    assert "did you mean" not in warpline.run(*RESIZE.split(), flag, code=2).stderr


def test_calls_that_only_look_mistyped_work(warpline, tmp_path):
    (tmp_path / "2024").mkdir()
    (tmp_path / "a.png").rename(tmp_path / "2024/a.png")
    warpline.run("resize", "-oout", "--scale", 2, "2024", "-q", "--name", "-size")
    assert (tmp_path / "out/-size.png").exists()


def test_help_is_a_command_too(warpline):
    assert warpline.run("help", "tensor", "pick").stdout == warpline.run("tensor", "pick", "--help").stdout


def test_a_long_result_that_cannot_be_printed_fails(warpline, tmp_path):
    with open("/dev/full", "w") as full:
        command = warpline.command("homography", tmp_path / "t.csv", "--mask")
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "standard output: No space left" in done.stderr


def test_a_second_file_has_its_warnings_shown(warpline, tmp_path):
    Image.new("L", (1, 1)).save(tmp_path / "b.png")
    (tmp_path / "b.png").write_bytes((tmp_path / "b.png").read_bytes() + b"more")
    done = warpline.run("tensor", "multiply", "a.png", "--with", "b.png", "-o", "out")
    assert "a.png: --with b.png: PNG: 4 bytes follow" in done.stderr


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("", "{name}"),
        ("--size 2x", "{name}-{size}"),
        ("--size 2x --name {size}/{stem}", "{size}/{name}"),
        ("--size 2x --name {size}", "{name}-{size}"),
    ],
)
@pytest.mark.parametrize(("source", "code"), [("a.png a.jpg", 2), ("a.tar", 1)])
def test_the_name_advised_for_a_clash_mends_it(warpline, tmp_path, source, code, flags, name):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg")
    members = [(member, (tmp_path / member).read_bytes()) for member in ["a.png", "a.jpg"]]
    (tmp_path / "a.tar").write_bytes(tar_bytes(members))
    call = f"resize {source} -o out --format webp --size 4x {flags}"
    assert f"'{name}'" in warpline.run(*call.split(), code=code).stderr
    warpline.run(*call.partition("--name")[0].split(), "--name", name)


@pytest.mark.parametrize(
    ("mode", "transform", "wrong", "advice", "right"),
    [
        ("RGB", "dct", (8, 8), "(H, W, C) is (H, W, 1)", (8, 8, 1)),
        ("L", "dct", (8, 8, 1), "gray picture, which takes (H, W)", (8, 8)),
        ("RGB", "polar --mode spectrum", (8, 8, 1), "(H, W, C, 2) is (H, W, 1, 2)", (8, 8, 1, 2)),
        ("L", "polar --mode spectrum", (8, 8), "if gray (H, W, 2)", (8, 8, 2)),
        ("L", "polar --mode spectrum", (8, 8, 1, 2), "spectrum takes one of (H, W, 2)", (8, 8, 2)),
    ],
)
def test_the_shape_advised_for_a_mask_mends_it(warpline, tmp_path, mode, transform, wrong, advice, right):
    Image.new(mode, (8, 8)).save(tmp_path / "a.png")
    inverse = "idct" if transform == "dct" else f"{transform} --inverse"
    steps = [f"--step={step}" for step in [transform, "tensor multiply --with mask.npy", inverse]]
    np.save(tmp_path / "mask.npy", np.ones(wrong))
    # A mask that does not end in 1 or 2 suits no spectrum, so that chain is refused before it runs.
    code = 2 if transform != "dct" and wrong[-1] > 2 else 1
    assert advice in warpline.run("run", "a.png", "-o", "b.png", *steps, code=code).stderr
    np.save(tmp_path / "mask.npy", np.ones(right))
    warpline.run("run", "a.png", "-o", "b.png", *steps)
