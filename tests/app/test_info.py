"""`info` on folders, and what it tells of how a file is stored."""

import pytest
from calls import json_lines
from pictures import image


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
