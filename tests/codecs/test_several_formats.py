"""Several formats that are written from one decode."""

import pytest
from pictures import image, tree
from PIL import Image
from sequences import animate, moving_patch


@pytest.mark.parametrize("flags", [["--format", "jpg,webp"], ["--format", "jpg", "--format", "webp"]])
def test_several_formats_have_the_bytes_of_each_alone(on_device, inputs, out, tmp_path, flags):
    image().save(inputs / "a.jpg")
    image(mode="RGBA").save(inputs / "b.png")
    animate(inputs / "c.gif", moving_patch("RGB"))
    sizes = ["--size", "20x15", "--size", "8x6", "--name", "{stem}-{size}"]
    on_device.resize(inputs, "-o", out, *sizes, *flags)
    for extension in ["jpg", "webp"]:
        on_device.resize(inputs, "-o", "alone", *sizes, "--format", extension)
    assert len(tree(out)) == 12
    assert tree(out) == tree(tmp_path / "alone")
    assert Image.open(out / "c-8x6.webp").n_frames == 4
