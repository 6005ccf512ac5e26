"""The packages, unpacked away from the checkout: the program, its manual, and the library."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from conftest import BINARY, ROOT
from PIL import Image

CPACK = BINARY.parent / "CPackConfig.cmake"
pytestmark = [pytest.mark.unsanitized, pytest.mark.skipif(not CPACK.exists(), reason="not a build folder")]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def unpacked(generator, folder):
    run("cpack", "--config", CPACK, "-G", generator, "-B", folder / "made")
    if generator == "DEB":
        run("dpkg-deb", "-x", next(folder.glob("made/*.deb")), folder)
        return folder / "usr"
    run("tar", "-xf", next(folder.glob("made/*.tar.gz")), "-C", folder)
    return next(folder.glob("warpline-*")).rename(folder / "moved elsewhere")


def check_thumbnails(out):
    sources = sorted((ROOT / "sample_data").rglob("*.png"))
    assert sources
    for source in sources:
        made = Image.open(out / source.relative_to(ROOT / "sample_data"))
        assert max(made.size) == 640
        assert np.array_equal(made, Image.open(source).resize(made.size, Image.LANCZOS))


def check_manual(prefix):
    page = run(
        "man", "--warnings", "-l", prefix / "share/man/man1/warpline.1", env=os.environ | {"LC_ALL": "C"}
    )
    assert page.stderr == ""
    assert all(word in page.stdout for word in ["--no-enlarge", "tensor boxes", "--reference", "EXIT"])
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _warpline warpline "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}" """
    completion = prefix / "share/bash-completion/completions/warpline"
    for typed, offered in {
        "ho": "homography",
        "tensor arg": "argmax",
        "resize a.jpg --no-en": "--no-enlarge",
        "resize --fit co": "cover contain",
    }.items():
        assert (
            run("bash", "-c", script, "-", completion, "warpline", *typed.split()).stdout.strip() == offered
        )


def check_library(prefix, folder):
    source = shutil.copytree(prefix / "share/doc/warpline/examples", folder / "mine")
    run("cmake", "-S", source, "-B", source / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", source / "build")
    shown = dict(line.split(": ", 1) for line in run(source / "build/example_on_host").stdout.splitlines())
    expected = {
        "resize": [6],
        "dct": [12, -4, -5, 3],
        "idct": [3, 4, 5, 12],
        "polar": [5, 13],
        "warp": [4, 3, 12, 5],
        "slice": [4, 12],
        "transpose": [3, 5, 4, 12],
        "argmax": [1, 1],
        "multiply": [9, 16, 25, 144],
        "pick": [5, 12],
        "shift": [7],
    }
    for name, values in expected.items():
        assert list(map(float, shown[name].split())) == pytest.approx(values), name
    assert shown["a missing axis"] == "mismatch"
    run(source / "build/example_thumbnails", ROOT / "sample_data", folder / "by library")
    check_thumbnails(folder / "by library")


def test_both_packages_run_the_main_job_and_serve_a_program_of_ones_own(tmp_path):
    for generator in ["DEB", "TGZ"]:
        folder = tmp_path / generator
        prefix = unpacked(generator, folder)
        run(
            prefix / "bin/warpline", "resize", ROOT / "sample_data", "-o", folder / "out", "--size", "640x640"
        )
        check_thumbnails(folder / "out")
        check_manual(prefix)
        check_library(prefix, folder)
    assert "libjpeg" in run("dpkg-deb", "-f", next(tmp_path.glob("DEB/made/*.deb")), "Depends").stdout
