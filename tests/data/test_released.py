"""What users stored with release 0.1.0 opens whole. It is in released/f41712e/ of the test data."""

import json
import shutil

import numpy as np
import pytest
from pictures import assert_close, assert_same, from_opencv, read, tree


@pytest.fixture
def stored(data, tmp_path):
    shutil.copytree(data / "released/f41712e", tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in [tmp_path, *tmp_path.rglob("*/")]:
        path.chmod(0o755)
    return tmp_path


@pytest.mark.parametrize(
    ("call", "original"),
    [
        ("idct dct.npy", "in/a.png"),
        ("idct dct.tif", "in/a.png"),
        ("idct dct-type4-block8.npy --type 4 --block 8", "in/a.png"),
        ("idct dct-deep.npy --depth 16", "deep.png"),
        ("polar spectrum.npy --mode spectrum --inverse", "in/a.png"),
    ],
)
def test_transforms_give_back_every_pixel(on_device, stored, call, original):
    on_device.on(*call.split(), "-o", "back.png")
    assert_same(from_opencv(stored / "back.png"), from_opencv(stored / original))


def test_coefficients_of_16_bits_are_not_clipped_unasked(on_device, stored):
    assert "--depth 16" in on_device.on("idct", "dct-deep.npy", "-o", "back.png", code=1).stderr


@pytest.mark.parametrize("name", ["fit.json", "warped.json"])
def test_a_fit_and_a_warp_give_their_matrix(on_device, stored, name):
    on_device.on("homography", "in/a.png", "-o", "again.png", "--matrix", name, "--size", "auto")
    assert_close(read(stored / "again.png"), read(stored / "warped.png"), 1)
    assert json.loads((stored / "again.json").read_text()) == json.loads((stored / "warped.json").read_text())


def test_the_same_table_gives_the_same_fit(warpline, stored):
    old, new = (
        json.loads((stored / "fit.json").read_text()),
        json.loads(warpline.run("homography", "matches.csv").stdout),
    )
    np.testing.assert_allclose(new["matrix"], old["matrix"], atol=1e-6)
    assert old.keys() <= new.keys()


def test_a_stack_and_its_index_are_what_the_same_command_gives(on_device, stored):
    before = tree(stored)
    on_device.resize("in", "-o", "stack.npy", "--stack", "--size", "16x16", "--fit", "cover")
    assert tree(stored) == before


def test_resume_records_mark_their_outputs_as_our_own(on_device, stored):
    def statuses(size):
        return {
            r["status"] for r in on_device.report("in", "-o", "resumed", "--size", size, "--resume").values()
        }

    records = (stored / "resumed/.warpline/all.v1.records").read_bytes()
    before, pixels = tree(stored / "resumed", with_records=False), read(stored / "resumed/a.png")
    assert [statuses("48x"), statuses("48x")] == [{"ok"}, {"skipped"}]
    # A PNG is compressed in another way than in that release, so only its pixels are the same.
    after = tree(stored / "resumed", with_records=False)
    assert after == before | {"a.png": after["a.png"]}
    assert np.array_equal(read(stored / "resumed/a.png"), pixels)
    (stored / "resumed/.warpline/all.v1.records").write_bytes(records)
    assert statuses("24x") == {"ok"}
    assert read(stored / "resumed/b.jpg").shape[1] == 24
