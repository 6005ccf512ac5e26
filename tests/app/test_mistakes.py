"""A mistyped call writes nothing, and its message says what to type."""

import shlex
import subprocess

import numpy as np
import pytest
from PIL import Image

RESIZE = "resize a.png -o out --size 4x4"


@pytest.fixture(autouse=True)
def files(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    points = np.random.default_rng(0).uniform(0, 999, (4000, 2))
    np.savetxt(tmp_path / "t.csv", np.hstack([points, points + 3]), delimiter=",")


@pytest.mark.parametrize(
    ("call", "advice"),
    [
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
    ],
)
def test_the_message_says_what_to_type(warpline, tmp_path, call, advice):
    assert advice in warpline.run(*shlex.split(call), code=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "t.csv"]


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
