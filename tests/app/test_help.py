"""What `--help` says of a command is true of that command."""

import re

import numpy as np
import pytest
from pictures import image, tree


def help_on(warpline, command, flag):
    """Returns the option's entry on one line, or nothing if it is not listed."""
    text = warpline.run(*command.split(), "--help").stdout
    entry = re.search(rf"^  (?:-\w,)?{flag} .*(?:\n {{3,}}.*)*", text, re.M)
    return " ".join(entry[0].split()) if entry else ""


@pytest.mark.parametrize(
    ("command", "arguments", "stated", "written"),
    [
        ("resize", "a.bmp --scale 1", "(the input's,", "a.bmp"),
        ("resize", "a.npy --scale 1", "(the input's,", "a.npy"),
        ("resize", "a.pfm --scale 1", "tiff for HDR and PFM", "a.tiff"),
        ("dct", "a.bmp", "(npy)", "a.npy"),
        ("idct", "a.npy", "(png)", "a.png"),
        ("polar", "a.bmp", "(npy,", "a.npy"),
        ("polar", "a.npy --mode spectrum --inverse", "png for the inverse of a spectrum", "a.png"),
        ("polar", "a.bmp --mode unwrap", "as in resize for --mode unwrap", "a.bmp"),
        ("tensor transpose", "a.bmp --axes 1,0,2", "(npy)", "a.npy"),
        ("run", "a.bmp --step dct --step idct", "the last step", "a.png"),
    ],
)
def test_the_default_format(warpline, tmp_path, out, command, arguments, stated, written):
    image().save(tmp_path / "a.bmp")
    image().convert("F").save(tmp_path / "a.pfm")
    np.save(tmp_path / "a.npy", np.zeros((4, 4, 2), np.float32))
    assert stated in help_on(warpline, command, "--format")
    warpline.run(*command.split(), *arguments.split(), "-o", out)
    assert set(tree(out)) == {written}


@pytest.mark.parametrize("option", ["--resume", "--stack", "--name x", "--shard 0/2"])
def test_combine_lists_no_option_that_it_refuses(warpline, tmp_path, option):
    image().save(tmp_path / "a.png")
    flag = option.split()[0]
    assert help_on(warpline, "resize", flag)
    assert not help_on(warpline, "combine", flag)
    refusal = warpline.run("combine", "a.png", "-o", "b.png", *option.split(), code=2).stderr
    assert flag in refusal
    assert "not an option" not in refusal


def test_combine_offers_no_archive(warpline):
    assert not re.search(r"\btar\b", warpline.run("combine", "--help").stdout)


@pytest.mark.parametrize("flag", ["--type", "--norm", "--basis", "--axes", "--block"])
def test_the_defaults_of_idct_yield_to_the_transform_file(warpline, flag):
    assert "transform file" in help_on(warpline, "idct", flag)
    assert "transform file" not in help_on(warpline, "dct", flag)
