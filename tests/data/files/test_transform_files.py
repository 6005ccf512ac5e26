"""An inverse undoes a transform without being told its options or its depth."""

import json

import cv2
import numpy as np
import pytest
from pictures import assert_close, assert_same, from_opencv, image, noise, read, tree

DEEP = noise(np.random.default_rng(0), (30, 40, 3), np.uint16)
SPECTRUM = "polar --mode spectrum"


@pytest.fixture(autouse=True)
def _pictures(inputs):
    image().save(inputs / "a.png")
    cv2.imwrite(inputs / "deep.png", DEEP[..., ::-1])


def assert_are_back(folder):
    assert_same(read(folder / "a.png"), np.asarray(image()))
    assert_same(from_opencv(folder / "deep.png"), DEEP)


@pytest.mark.parametrize(
    ("forward", "inverse"),
    [
        ("dct", "idct"),
        ("dct --type 1", "idct"),
        ("dct --type 4 --norm forward --basis cos,sin --block 8", "idct --block 8"),
        ("dct --axes -1,0", "idct"),
        (SPECTRUM, f"{SPECTRUM} --inverse"),
        (f"{SPECTRUM} --degrees --signed", f"{SPECTRUM} --inverse"),
    ],
)
def test_through_files_and_in_a_chain(on_device, tmp_path, forward, inverse):
    on_device.on(*forward.split(), "in", "-o", "coef")
    on_device.on(*inverse.split(), "coef", "-o", "back")
    assert_are_back(tmp_path / "back")
    on_device.on("run", "in", "-o", "chain", "--step", forward, "--step", inverse)
    assert tree(tmp_path / "chain") == tree(tmp_path / "back")


def test_a_file_is_written_only_where_needed_and_a_rerun_removes_its_own(warpline, out):
    job = ["dct", "in", "-o", out]
    assert "a.transform.json" in warpline.run(*job, "--type", 4, "--dry-run").stdout
    warpline.run(*job, "--type", 4, "--block", 8)
    entry = {"transform": "dct", "type": 4, "norm": "ortho", "basis": ["cos"], "block": 8}
    assert json.loads((out / "a.transform.json").read_text()) == {"version": 1, "results": {"npy": entry}}
    warpline.run(*job, "--keep", "8x8", "--axes", "0,1", "--precision", "f64")
    assert set(tree(out)) == {"a.npy", "deep.npy", "deep.transform.json"}


@pytest.mark.parametrize(("npy", "tiff"), [("--block 8", ""), ("", "--block 8"), ("--type 4", "--type 3")])
def test_results_in_two_formats_each_keep_their_options(warpline, tmp_path, npy, tiff):
    for _ in range(2):
        warpline.run("dct", "in", "-o", "coef", *npy.split())
        warpline.run("dct", "in", "-o", "coef", "--format", "tiff", *tiff.split())
    for suffix in ["npy", "tiff"]:
        warpline.run("idct", f"coef/a.{suffix}", f"coef/deep.{suffix}", "-o", suffix)
        assert_are_back(tmp_path / suffix)


def test_two_inputs_of_one_stem_share_the_file(warpline, inputs, out):
    image().save(inputs / "a.bmp")
    warpline.run("polar", "in", "-o", out, "--mode", "unwrap", "--log")
    assert set(json.loads((out / "a.transform.json").read_text())["results"]) == {"bmp", "png"}


def test_a_slice_passes_the_file_on(warpline, tmp_path):
    warpline.run("dct", "in/deep.png", "-o", "all.npy", "--stack", "--block", 8)
    warpline.run("tensor", "slice", "all.npy", "-o", "top.npy", "--axis", 1, "--start", 0, "--length", 16)
    warpline.run("idct", "top.npy", "-o", "back.png")
    assert_same(from_opencv(tmp_path / "back.png"), DEEP[:16])


@pytest.mark.parametrize(("forward", "inverse"), [("dct", "idct"), (SPECTRUM, f"{SPECTRUM} --inverse")])
def test_a_band_of_data_comes_back_as_one(on_device, tmp_path, forward, inverse):
    tifffile = pytest.importorskip("tifffile")
    bands = noise(np.random.default_rng(1), (20, 30, 4), np.uint8)
    tifffile.imwrite(tmp_path / "bands.tif", bands, photometric="rgb", extrasamples=[0])
    chain = ["run", "bands.tif", "--step", forward, "--step", inverse]
    assert "is data" in on_device.on(*chain, "-o", "chain.jpg", code=1).stderr
    on_device.on(*forward.split(), "bands.tif", "-o", "c.npy")
    on_device.on(*inverse.split(), "c.npy", "-o", "back.tif", "--depth", 8)
    with tifffile.TiffFile(tmp_path / "back.tif") as file:
        assert file.pages[0].extrasamples == (0,)
        assert_same(file.asarray(), bands)


def test_an_inverse_as_a_float_tiff_is_still_the_picture(on_device, tmp_path):
    on_device.on("dct", "in", "-o", "coef")
    on_device.on("idct", "coef", "-o", "floats", "--format", "tiff")
    on_device.on("resize", "floats", "-o", "back", "--scale", 1, "--format", "png")
    assert_are_back(tmp_path / "back")


@pytest.mark.parametrize(
    ("forward", "inverse", "advice"),
    [
        (f"{SPECTRUM} --degrees", "idct", "use polar --inverse with --mode spectrum"),
        ("polar --mode unwrap --log", "idct", "use polar --inverse with --mode unwrap"),
        ("dct --type 4", "polar --inverse --unit", "use idct"),
        ("dct --type 4", f"{SPECTRUM} --inverse", "use idct"),
        ("dct --type 4", "polar --mode unwrap --inverse", "use idct"),
    ],
)
def test_the_inverse_of_another_transform_is_refused(warpline, tmp_path, forward, inverse, advice):
    warpline.run(*forward.split(), "in/a.png", "-o", "c.npy")
    for call in [[*inverse.split(), "c.npy"], ["run", "in/a.png", "--step", forward, "--step", inverse]]:
        (record,) = warpline.records(*call, "-o", "back.tif", code=1)
        assert record["error_code"] == "mismatch"
        assert advice in record["error"]
        assert not (tmp_path / "back.tif").exists()


def test_the_gradient_of_a_strip_can_be_wrapped_back(warpline, tmp_path):
    steps = ["polar --mode unwrap", "polar --only magnitude", "polar --mode unwrap --inverse"]
    warpline.run("run", "in/a.png", "-o", "edges.npy", *(f"--step={step}" for step in steps))
    assert read(tmp_path / "edges.npy").shape == (30, 30)


def test_a_users_file_of_that_name_is_never_removed(warpline, out):
    warpline.run("dct", "in/a.png", "-o", out, "--type", 4)
    older = (out / "a.npy").read_bytes()
    with open(out / "a.transform.json", "a") as file:
        file.write("\n")
    assert "--overwrite" in warpline.run("dct", "in/a.png", "-o", out, code=1).stderr
    assert (out / "a.npy").read_bytes() == older
    (out / "a.transform.json").write_text("notes")
    warpline.run("dct", "in/a.png", "-o", out)
    assert "a.transform.json" in warpline.run("idct", out, "-o", "back", code=1).stderr


def test_the_command_line_holds_even_where_it_gives_a_default(on_device, tmp_path):
    on_device.on("dct", "in/deep.png", "-o", "c.npy", "--type", 3)
    on_device.on("idct", "c.npy", "-o", "told.npy", "--type", 2)
    on_device.on("idct", "c.npy", "-o", "narrow.png", "--depth", 8)
    (tmp_path / "c.transform.json").unlink()
    on_device.on("idct", "c.npy", "-o", "plain.npy")
    assert_same(read(tmp_path / "told.npy"), read(tmp_path / "plain.npy"))
    assert_close(read(tmp_path / "narrow.png"), DEEP / 257, 0.501)


def test_it_follows_a_filter_and_separate_planes(on_device, tmp_path):
    on_device.save("ones.npy", np.ones(1, np.float32))
    on_device.on("dct", "in", "-o", "coef", "--type", 4)
    on_device.on("tensor", "multiply", "coef", "-o", "filtered", "--with", "ones.npy")
    on_device.on("idct", "filtered", "-o", "back")
    assert_are_back(tmp_path / "back")
    for part in ["magnitude", "angle"]:
        on_device.on(*SPECTRUM.split(), "in", "-o", part, "--only", part, "--degrees")
    on_device.on(*SPECTRUM.split(), "--inverse", "magnitude", "--with", "angle", "-o", "joined")
    assert_are_back(tmp_path / "joined")
    field = np.random.default_rng(0).normal(size=(5, 6, 2))
    on_device.on("polar", on_device.save("field.npy", field), "-o", "p.npy", "--planar", "--degrees")
    on_device.on("polar", "p.magnitude.npy", "--with", "p.angle.npy", "--inverse", "-o", "xy.npy")
    assert_close(read(tmp_path / "xy.npy"), field, 1e-12)


def test_a_float_image_comes_back_with_white_at_one(on_device, tmp_path):
    cv2.imwrite(tmp_path / "a.pfm", np.asarray(image(), np.float32)[..., ::-1] / 255)
    on_device.on("dct", "a.pfm", "-o", "c.npy")
    on_device.on("idct", "c.npy", "-o", "back.png")
    assert_same(read(tmp_path / "back.png"), np.asarray(image()))


def test_an_unwrapped_disc(on_device, tmp_path):
    disc = ["--center", "18,14", "--radius", 12, "--log"]
    on_device.on("polar", "--mode", "unwrap", "in/a.png", "-o", "strip.png", *disc)
    on_device.on("polar", "--mode", "unwrap", "--inverse", "strip.png", "-o", "plain.png")
    (tmp_path / "strip.transform.json").unlink()
    on_device.on("polar", "--mode", "unwrap", "--inverse", "strip.png", "-o", "told.png", *disc)
    assert_same(read(tmp_path / "plain.png"), read(tmp_path / "told.png"))


@pytest.mark.parametrize(
    ("shape", "flags"), [((9,), []), ((5, 6), []), ((5, 6, 3), ["--axes", -2, "--type", 4])]
)
def test_a_stack_has_one_for_all_its_rows(on_device, tmp_path, shape, flags):
    rows = np.random.default_rng(0).normal(size=(3, *shape))
    for number, row in enumerate(rows):
        on_device.save(f"rows/{number}.npy", row)
    on_device.on("dct", "rows", "-o", "all.npy", "--stack", *flags)
    on_device.on("idct", "all.npy", "-o", "back.npy")
    assert_close(read(tmp_path / "back.npy"), rows, 1e-12)


def test_resume_heeds_it_on_both_sides(warpline, out):
    def redone(*call):
        return [record["input"] for record in warpline.records(*call, "--resume") if record["status"] == "ok"]

    forward, inverse = ["dct", "in", "-o", "out"], ["idct", "out", "-o", "back", "--format", "npy"]
    assert [len(redone(*call)) for call in (forward, inverse, forward, inverse)] == [2, 2, 0, 0]
    (out / "deep.transform.json").unlink()
    assert redone(*inverse) == ["out/deep.npy"]
    assert redone(*forward) == ["in/deep.png"]
