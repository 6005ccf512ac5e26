"""`info` on files and folders, and what it tells of how a file is stored."""

import subprocess

import numpy as np
import pytest
from calls import json_lines
from pictures import image, oriented


def test_a_folder_is_walked(warpline, inputs):
    (inputs / "sub").mkdir()
    image().convert("1").save(inputs / "a.tif", dpi=(204, 98))
    image().convert("CMYK").save(inputs / "b.jpg", dpi=(300, 300))
    image().save(inputs / "c.gif", save_all=True, append_images=[image(seed=1)])
    image(mode="LA").save(inputs / "sub/d.png")
    image().convert("LAB").save(inputs / "sub/e.tif", save_all=True, append_images=[image()] * 2)
    image().save(inputs / "sub/f.webp")
    (inputs / "notes.txt").write_text("passed over")
    records = json_lines(warpline.run("info", "in", "--json").stdout)
    assert [
        [record[key] for key in ("input", "frames", "resolution", "color_mode", "alpha")]
        for record in records
    ] == [
        ["in/a.tif", 1, pytest.approx([204, 98]), "bilevel", False],
        ["in/b.jpg", 1, [300, 300], "cmyk", False],
        ["in/c.gif", 2, None, "palette", False],
        ["in/sub/d.png", 1, None, "gray", True],
        ["in/sub/e.tif", 3, None, "lab", False],
        ["in/sub/f.webp", 1, None, "rgb", False],
    ]
    text = warpline.run("info", "in").stdout.splitlines()
    assert text[0] == "in/a.tif: tiff, u8, 40x30, gray, stored as bilevel, 204x98 dpi"
    assert text[2].endswith("stored as palette, 2 frames")


def test_a_band_is_not_called_alpha(warpline, data):
    assert ", 2 channels" in warpline.run("info", data / "cases/tiff_two_bands.tif").stdout


def test_an_empty_folder_is_a_wrong_call(warpline, inputs):
    assert "found no file" in warpline.run("info", inputs, code=2).stderr


def test_a_photo_is_described_upright_and_a_missing_file_fails_alone(warpline, inputs):
    image((40, 30)).save(inputs / "a.jpg", exif=oriented(6))
    np.save(inputs / "b.npy", np.zeros(7, np.complex64))
    done = warpline.run("info", "in/a.jpg", "in/b.npy", "gone", "--json", code=1)
    photo, array, missing = json_lines(done.stdout)
    assert (photo["format"], photo["width"], photo["height"], photo["shape"]) == ("jpg", 30, 40, [30, 40, 3])
    assert (array["dtype"], array["shape"]) == ("c64", [7])
    assert missing["error_code"] == "unreadable"
    assert "30x40, RGB" in warpline.run("info", "in/a.jpg").stdout


def test_every_command_gives_the_version_that_info_begins_with(warpline):
    version = warpline.run("--version").stdout
    assert version.startswith("warpline ")
    assert warpline.run("info").stdout.startswith(version)
    assert warpline.run("resize", "--version").stdout == version


def test_a_full_standard_output_is_an_error(warpline):
    with open("/dev/full", "w") as full:
        assert subprocess.run(warpline.command("info"), stdout=full).returncode == 1
