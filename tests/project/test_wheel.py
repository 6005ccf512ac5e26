"""The wheel, installed in a clean environment away from the checkout."""

import platform
import re
import subprocess
import sys
import tarfile

import pytest
from archives import tar_bytes
from conftest import BINARY, ROOT
from pictures import assert_same, image, pillow_resize, read

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.skipif(not (BINARY.parent / "libraries.cmake").exists(), reason="not a build folder"),
]

USE = """
import warpline as wl
small = wl.Pipeline().resize(size=(20, 15))
[batch] = wl.Loader("a.tar", small)
wl.write("by-python.png", batch.images[0])
assert wl.read(wl.encode(batch.images[0], "avif")).shape == (15, 20, 3)
print(open("/proc/self/maps").read())
"""
TYPED = """
import warpline as wl
pipeline = wl.Pipeline().random_resized_crop(size=(2, 2)).resize(scale=2, filter="box").normalize(0, 1)
for batch in wl.Loader("a", pipeline, batch_size=2):
    wl.dct(batch.images, type=2, axes=(-2, -1), out=wl.tensor.sigmoid(wl.read("a.jpg")))
wl.resize(pipeline, filter="cubic")
wl.Pipeline().crop(sise=(2, 2))
"""


def test_the_wheel_needs_only_numpy_and_has_the_command_and_types(tmp_path):
    def run(*command, code=0):
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    # This Python has no package, so the build gets only what it declares.
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/warpline"
    run(ROOT / "scripts/wheel", BINARY.parent, "made", python)
    [wheel] = (tmp_path / "made").iterdir()
    assert "manylinux" in wheel.name
    # On Debian 12, it asks for no more than the glibc of Ubuntu 22.04.
    assert platform.libc_ver()[1] != "2.36" or "manylinux_2_35" in wheel.name
    assert wheel.stat().st_size < 60e6
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", wheel)
    assert sorted(path.name.split("-")[0] for path in tmp_path.glob("env/lib/*/*/*.dist-info")) == [
        "numpy",
        "warpline",
    ]

    image().save(tmp_path / "a.png")
    (tmp_path / "a.tar").write_bytes(tar_bytes([("a.png", (tmp_path / "a.png").read_bytes())]))
    loaded = set(re.findall(r" (/\S+/)(lib[\w+-]+)\S*\.so", run(python, "-I", "-c", USE).stdout))
    ours = {name.split("-")[0] for folder, name in loaded if "/warpline" in folder}
    assert {"libjpeg", "libpng16", "libarchive", "libheif", "libaom"} <= ours
    assert not ours & {name for folder, name in loaded if not folder.startswith(str(tmp_path))} - {
        "libbz2",
        "liblzma",
    }
    run(command, "resize", "a.png", "-o", "by-command.png", "--size", "20x15")
    for name in ["by-python.png", "by-command.png"]:
        assert_same(read(tmp_path / name), pillow_resize(image(), (20, 15)))
    run(command, "resize", "a.tar", "-o", "b.tar", "--size", "20x15")
    with tarfile.open(tmp_path / "b.tar") as archive:
        assert archive.extractfile("a.png").read() == (tmp_path / "by-command.png").read_bytes()
    assert "--size" in run(command, "resize", "a.png", "-o", "b.png", code=2).stderr

    checked = run(
        sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "-c", TYPED, code=1
    )
    assert re.findall(r"^<string>:(\d+): error", checked.stdout, re.M) == ["6", "7"], checked.stdout
