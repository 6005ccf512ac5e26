"""What all commands share: the types they give, the files they take, their defaults and their records."""

import json
import os

import cv2
import numpy as np
import pytest
from calls import COPY
from matches import TRUTH, errors, fit, synthetic
from pictures import assert_same, image, noise, pillow_resize, read, tree
from PIL import Image

SHIFT = "1,0,1,0,1,0,0,0,1"
REAL_TYPES = ["b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
WARPED = {"u1": "u1", "u2": "u2", **dict.fromkeys(["u4", "u8", "i4", "i8"], "f8")}


@pytest.mark.parametrize(
    ("call", "exceptions"),
    [
        ("resize --scale 2", {"u1": "u1", "u2": "u2"}),
        ("resize --scale 2 --filter nearest", {name: name for name in REAL_TYPES}),
        ("dct", {}),
        ("idct --format npy", {}),
        ("polar --mode gradient", {}),
        ("polar --mode spectrum", {}),
        ("polar --mode unwrap", WARPED),
        ("polar --inverse --unit", {}),
        (f"homography --matrix {SHIFT}", WARPED),
    ],
)
def test_results_are_f32_or_f64_as_the_manuals_tables_say(on_device, out, call, exceptions):
    for name in [*REAL_TYPES, "c8", "c16"]:
        on_device.save(f"in/{name}.npy", np.ones((8, 9, 3), name))
    on_device.on(*call.split(), "in", "-o", out, code=1)
    types = {path.stem: read(path).dtype.str[1:] for path in out.glob("*.npy")}
    assert types == {**dict.fromkeys(REAL_TYPES, "f4"), "f8": "f8", **exceptions}


@pytest.mark.parametrize(
    ("call", "taken"),
    [
        ("dct", "a.NPY b.tif c.jpg"),
        ("idct", "a.NPY b.tif"),
        ("polar --inverse", "a.NPY b.tif"),
        ("polar --inverse --mode spectrum", "a.NPY b.tif"),
        ("polar --inverse --mode unwrap", "a.NPY b.tif c.jpg"),
        ("homography", "a.NPY d.csv e.TSV f.txt"),
    ],
)
def test_a_walk_takes_the_kinds_that_the_command_reads(warpline, inputs, call, taken):
    for name in ["a.NPY", "b.tif", "c.jpg", "d.csv", "e.TSV", "f.txt", "g.json"]:
        (inputs / name).touch()
    (inputs / "device.npy").symlink_to(os.devnull)
    done = warpline.on(*call.split(), "in", "-o", "out", "--dry-run")
    assert [line.split()[0] for line in done.stdout.splitlines()] == [f"in/{name}" for name in taken.split()]
    assert f"{8 - len(taken.split())} passed over" in done.stderr


def test_a_format_that_is_not_written_becomes_tiff_or_png(on_device, inputs, out):
    for name in ["a.tga", "b.ppm", "c.gif", "d.avif"]:
        image().save(inputs / name)
    cv2.imwrite(inputs / "e.hdr", np.ones((4, 4, 3), np.float32))
    on_device.resize("in", "-o", out, *COPY)
    assert sorted(tree(out)) == ["a.png", "b.png", "c.png", "d.png", "e.tiff"]


def test_a_formats_options_reach_only_its_own_outputs(on_device, inputs, tmp_path):
    for name in ["a.jpg", "b.png", "c.webp"]:
        image().save(inputs / name)
    on_device.resize("in", "-o", "plain", *COPY)
    for flags, changed in [
        (["--quality", 30], {"a.jpg", "c.webp"}),
        (["--subsampling", 444], {"a.jpg"}),
        (["--lossless"], {"c.webp"}),
    ]:
        on_device.resize("in", "-o", "other", *COPY, *flags)
        assert {
            name for name, _ in tree(tmp_path / "other").items() - tree(tmp_path / "plain").items()
        } == changed


def test_16_bits_are_scaled_where_the_format_holds_8(on_device, tmp_path):
    deep = noise(np.random.default_rng(0), (9, 7), np.uint16)
    Image.fromarray(deep).save(tmp_path / "a.png")
    on_device.resize("a.png", "-o", "r.bmp", *COPY)
    assert_same(read(tmp_path / "r.bmp"), np.round(deep / 257).astype(np.uint8))


def test_padding_is_white_and_no_enlarge_holds_for_a_factor(on_device, tmp_path):
    image((8, 4)).save(tmp_path / "a.png")
    on_device.resize("a.png", "-o", "padded.png", "--size", "8x8", "--fit", "contain")
    assert (read(tmp_path / "padded.png")[[0, 1, 6, 7]] == 255).all()
    on_device.resize("a.png", "-o", "same.png", "--scale", 3, "--no-enlarge")
    assert_same(read(tmp_path / "same.png"), read(tmp_path / "a.png"))


def test_draft_leaves_other_formats_exact(on_device, tmp_path):
    image((160, 120)).save(tmp_path / "a.png")
    on_device.resize("a.png", "-o", "r.png", "--size", "16x", "--draft")
    assert_same(read(tmp_path / "r.png"), pillow_resize(image((160, 120)), (16, 12)))


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png", "a.avif"])
def test_of_an_animation_an_array_takes_the_first_frame_with_a_warning(warpline, tmp_path, name):
    frames = [Image.new("RGB", (16, 16), color) for color in ["black", "white"]]
    frames[0].save(tmp_path / name, save_all=True, append_images=frames[1:])
    assert "first" in warpline.resize(name, "-o", "r.npy", *COPY).stderr
    assert read(tmp_path / "r.npy")[..., :3].max() < 4


def test_big_endian_complex_numbers_in_fortran_order(on_device, tmp_path):
    array = np.arange(12).reshape(3, 4) * (1 + 2j)
    on_device.save("a.npy", np.asarray(array, ">c16", "F"))
    on_device.on("tensor", "transpose", "a.npy", "-o", "r.npy", "--axes", "1,0")
    assert_same(read(tmp_path / "r.npy"), array.T)


def test_the_threshold_decides_the_inliers(on_device):
    table = synthetic(300, 200, sigma=1)
    for threshold in [1, 8]:
        found = fit(on_device, table, "--threshold", threshold, "--confidence", 0.9999)
        assert found["inliers"] == np.sum(errors(found["matrix"], table) <= threshold)
        assert found["inliers"] == pytest.approx(np.sum(errors(TRUTH, table) <= threshold), rel=0.2)


def test_the_options_of_every_command_go_on_run(on_device, inputs, out):
    image().save(inputs / "a.png")
    steps = ["--step", "homography --corners '4,3 35,3 35,26 4,26'", "--step", "resize --size 8x6"]
    on_device.on("run", "in", "-o", out / "all.npy", *steps, "--channels", "gray", "--stack")
    expected = pillow_resize(image().convert("L").crop((4, 3, 36, 27)), (8, 6))
    assert_same(read(out / "all.npy"), expected[None, ..., None])


def test_the_bench_table_yields_standard_output_to_a_result(warpline):
    done = warpline.on("homography", warpline.save("m.npy", synthetic(20, 20)), "--bench")
    assert json.loads(done.stdout)["reliable"]
    assert "compute" in done.stderr


def test_verbose_names_every_file_and_quiet_none(warpline, inputs):
    image().save(inputs / "a.png")
    job = ["in", "-o", "out", *COPY]
    assert "in/a.png" in warpline.resize(*job, "-v").stderr
    assert "in/a.png" not in warpline.resize(*job).stderr
    assert warpline.resize(*job, "-q").stderr == ""


def test_every_json_record_has_its_version(warpline, tmp_path):
    image().save(tmp_path / "a.png")
    warpline.on(
        "homography", "a.png", "-o", "r.png", "--matrix", SHIFT, "--size", "auto", "--trace", "t.json"
    )
    texts = [(tmp_path / name).read_text() for name in ["r.json", "t.json"]]
    texts += [warpline.run("info", "--json", *names, code=None).stdout for names in [[], ["a.png"], ["gone"]]]
    assert [json.loads(text)["version"] for text in texts] == [1] * 5


def test_a_gpu_can_be_named_by_its_number(on_gpu, tmp_path):
    image().save(tmp_path / "a.png")
    done = on_gpu.run("resize", "a.png", "-o", "r.png", *COPY, "--device", "cuda:0", "--bench-json", "-")
    assert json.loads(done.stdout)["device"] == "cuda:0"


def test_auto_picks_one_device_for_floats_whatever_the_shard_and_the_work_left(on_gpu, inputs, out):
    image((1920, 1080)).save(inputs / "0.jpg")
    for index in range(1, 100):
        (inputs / f"{index}.jpg").hardlink_to(inputs / "0.jpg")

    def device(*flags):
        steps = ["--step", "dct", "--step", "tensor slice --axis 0 --start 0 --length 1"]
        done = on_gpu.run("run", "in", "-o", out, *steps, "--threads", 2, "--bench-json", "-", *flags)
        return json.loads(done.stdout)["device"]

    whole = device("--resume")
    (out / "0.npy").unlink()
    assert [whole, device("--resume"), device("--shard", "0/40")] == ["cuda:0"] * 3
