"""Which files are read, what the outputs are called, and that nothing is lost."""

import os
import resource
import signal
import subprocess
import time
from unittest.mock import ANY

import numpy as np
import pytest
from pictures import image, read, save_pngs, tree

SIZE = ["--size", "8x8"]


def test_a_walk_mirrors_the_tree_in_order_and_passes_over_the_rest(warpline, inputs, tmp_path):
    save_pngs(inputs, "b.JPEG", "a/z.png", "a/deep/y.gif", "c.tar.bmp")
    save_pngs(inputs, ".hidden.png", "._b.jpg", ".git/x.png", "b.preview.png", "Thumbs.db", "out/old.png")
    save_pngs(tmp_path, "elsewhere/direct.txt")
    os.mkfifo(inputs / "pipe.png")
    (inputs / "loop").symlink_to(inputs)
    (inputs / "link.png").symlink_to(inputs / "a/z.png")
    done = warpline.resize("in", "-o", "in/out", *SIZE, "elsewhere/direct.txt", "--dry-run")
    assert done.stdout.splitlines() == [
        "in/a/deep/y.gif -> in/out/a/deep/y.png",
        "in/a/z.png -> in/out/a/z.png",
        "in/b.JPEG -> in/out/b.JPEG",
        "in/c.tar.bmp -> in/out/c.tar.bmp",
        "in/link.png -> in/out/link.png",
        "elsewhere/direct.txt -> in/out/direct.png",
    ]
    assert "8 passed over" in done.stderr
    assert list(tree(inputs / "out")) == ["old.png"]
    warpline.resize("in", "-o", "in/out", *SIZE, "elsewhere/direct.txt")
    assert {f"in/out/{name}" for name in tree(inputs / "out")} == {
        "in/out/old.png",
        *done.stdout.split()[2::3],
    }


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["-o", "out", "--size", "8x", "--size", "x4"], {"a-8x.jpeg", "a-x4.jpeg"}),
        (["-o", "out", *SIZE, "--format", "jpg"], {"a.jpeg"}),
        (["-o", "out", *SIZE, "--name", "{name}", "--format", "npy"], {"a.jpeg.npy"}),
        (["-o", "out", "--scale", ".5", "--name", "{size}/x_{stem}"], {".5/x_a.jpeg"}),
        (["-o", "out/new/b.PNG", *SIZE], {"new/b.PNG"}),
        (["-o", "out/b.png/", *SIZE], {"b.png/a.jpeg"}),
    ],
)
def test_names(warpline, inputs, out, flags, names):
    save_pngs(inputs, "a.jpeg")
    warpline.resize(*flags, "in/a.jpeg")
    assert set(tree(out)) == names


def test_names_are_literal_bytes(warpline, tmp_path, out):
    names = [
        "50%d[1] {stem}.png",
        "-dash.png",
        os.fsdecode(b"\xff\xfe.png"),
        "\x1b[2J\n.png",
        "n" * 251 + ".png",
    ]
    bare = ["[a,b]", "info"]
    save_pngs(tmp_path, *names, *bare)
    arguments = [*bare, "-o", "out", *SIZE, "--", *names]
    expected = [*(f"{name}.png" for name in bare), *names]
    assert [record["outputs"] for record in warpline.report(*arguments).values()] == [
        [f"out/{name}"] for name in expected
    ]
    assert set(tree(out)) == set(expected)
    assert "\x1b" not in warpline.resize("-v", *arguments).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in -o out --size 8x8 --format jpg", "--name '{name}'"),
        ("in/a.png in/sub/a.png -o out --size 8x8", "parent folder"),
        ("in/a.png in/a.png -o out --size 8x8", "once"),
        ("in/a.png -o out --size 8x8 --size 9x9 --name x", "{size}"),
        ("in -o in --size 8x8", "overwrite the input"),
        ("in -o in --size 8x8 --no-clobber", "overwrite the input"),
        ("in -o folder-link --size 8x8", "overwrite the input"),
        ("in -o new/../in --size 8x8", "overwrite the input"),
        ("in -o new/../folder-link/sub/.. --size 8x8", "overwrite the input"),
        ("in -o new/../late-link --size 8x8", "overwrite the input"),
        ("scans -o scans --size 8x8 --format tiff", "a.tiff"),
        ("in -o out --size 8x8 --report soft.png", "overwrite the input"),
        ("in -o out --size 8x8 --report output-link", "twice"),
        ("clash -o out --size 8x8 --report soft.png --trace in", "cannot write"),
        ("in -o out --size 8x8 --report - --trace -", "standard output"),
        ("in/a.png -o soft.png --size 8x8", "overwrite the input"),
        ("in/a.png -o hard.png --size 8x8", "overwrite the input"),
        ("soft.png -o in/a.png --size 8x8", "overwrite the input"),
        ("in/a.jpg in/a.bmp -o in --size 8x8 --format bmp", "overwrite the input"),
        ("in -o out --size 8x8 --report in/a.png", "overwrite the input"),
        ("in -o out --size 8x8 --report out/a.png", "twice"),
        ("in -o out --size 8x8 --trace t --bench-json ./t", "twice"),
        ("in -o out --size 8x8 --report in", "cannot write"),
        ("in/a.jpg clash -o out --size 8x8", "both a file and a folder"),
        ("in -o one.png --size 8x8", "one input file"),
        ("in/a.png -o one.png --size 8x8 --size 9x9", "folder"),
        ("in/a.png -o one.png --size 8x8 --format jpg", "contradicts"),
        ("in/a.png -o one.png --size 8x8 --name x", "--name"),
        ("in/a.png -o one.json --size 8x8", "not written"),
        ("in/a.png -o one.pdf --size 8x8", "-o one.pdf/"),
        ("in -o all.ZIP --size 8x8", "not written"),
        ("in/a.png -o table.csv --size 8x8", "not written"),
        ("in/a.png -o out --size 8x8 --trace in/a.jpg", "an image or an array"),
        ("in/a.png -o out --size 8x8 --bench-json new.npy --overwrite", "an image or an array"),
        ("in/a.png -o out --size 8x8 --overwrite --no-clobber", "contradicts"),
        ("in/a.png -o in/a.png --size 8x8 --overwrite", "overwrite the input"),
        ("in -o out --size 8x8 --format png --compression lzw", "TIFF"),
        ("in -o out --size 8x8 --format webp --dpi 300", "BMP"),
        ("in -o out --size 8x8 --dpi 0", "none"),
        ("in -o - --size 8x8", "takes one input"),
        ("in -o hard.png/x --size 8x8", "not a folder"),
        ("missing.png -o out --size 8x8", "missing.png"),
        ("empty -o out --size 8x8", "no usable input"),
        ("in -o out --size 8x8 --name ../{stem}", "inside the output folder"),
        ("in -o out --size 8x8 --name {steam}", "{stem}"),
        ("in -o out", "--size"),
        ("in --size 8x8", "--output"),
        ("in -o out --size 640", "640x640"),
        ("in -o out --size 0x5", "from 1"),
        ("in -o out --size x", "WIDTHxHEIGHT"),
        ("in -o out --scale nan", "factor"),
        ("in -o out --size 8x --fit cover", "both sides"),
        ("in -o out --size 8x8 --filter cubic", "bicubic"),
        ("in -o out --size 8x8 --quality 0", "1 to 100"),
        ("in -o out --size 8x8 --format png --quality 80", "JPEG"),
        ("in -o out --size 8x8 --format jpg --depth 16", "8 bits"),
        ("in -o out --size 8x8 --format jpg --lossless", "WebP"),
        ("in -o out --size 8x8 --format webp --progressive", "JPEG"),
        ("in -o out --size 8x8 --format bmp --optimize", "PNG"),
        ("in -o out --size 8x8 --format npy --metadata keep", "TIFF"),
        ("in -o out --size 8x8 --shard 2/2", "below N"),
        ("in -o out --size 8x8 --shard 1", "0/8"),
        ("in -o out --size 8x8 --root in", "--files-from"),
        ("-o out --size 8x8", "INPUT"),
        ("-o out --size 8x8 --files-from gone", "cannot read"),
        ("in -o out --size 8x8 --device gpu", "cuda"),
        ("in -o out --size 8x8 --threads 0", "--threads"),
        ("in -o out --size 8x8 --frobnicate", "--frobnicate"),
    ],
)
def test_a_wrong_call_or_plan_writes_nothing(warpline, inputs, tmp_path, arguments, words):
    save_pngs(
        tmp_path, "in/a.png", "in/a.jpg", "in/sub/a.png", "clash/a.jpg/b.png", "scans/a.png", "scans/a.tiff"
    )
    (tmp_path / "late-link").symlink_to("new/../in")
    (tmp_path / "output-link").symlink_to("out/a.png")
    (tmp_path / "empty").mkdir()
    (tmp_path / "folder-link").symlink_to("in")
    (tmp_path / "soft.png").symlink_to("in/a.png")
    (tmp_path / "hard.png").hardlink_to(inputs / "a.png")
    before = tree(tmp_path), sorted(tmp_path.rglob("*"))
    assert words in warpline.run("resize", *arguments.split(), code=2).stderr
    assert (tree(tmp_path), sorted(tmp_path.rglob("*"))) == before


def test_bad_inputs_fail_alone_by_name_and_cause(on_device, inputs, out):
    save_pngs(inputs, "good.png", "blocked.png")
    (inputs / "empty.jpg").touch()
    (inputs / "dangling.png").symlink_to("nowhere")
    (out / "blocked.png").mkdir(parents=True)
    os.mkfifo(inputs / "pipe")
    arguments = ["in", "missing.png", "in/pipe", "-o", "out", *SIZE]
    records = on_device.report(*arguments, code=1)
    assert {name: record.get("error_code") for name, record in records.items()} == {
        "in/blocked.png": "write_failed",
        "in/dangling.png": "unreadable",
        "in/empty.jpg": "damaged",
        "in/good.png": None,
        "missing.png": "unreadable",
        "in/pipe": "unreadable",
    }
    assert records["in/good.png"] == {
        "version": 1,
        "input": "in/good.png",
        "status": "ok",
        "outputs": ["out/good.png"],
        "results": [ANY],
    }
    assert list(tree(out)) == ["good.png"]
    assert "in/empty.jpg: the file is empty" in on_device.resize(*arguments, "-q", code=1).stderr


def test_older_files_are_kept_by_no_clobber_and_replaced_by_overwrite(warpline, inputs, out):
    save_pngs(inputs, "a.png", "b.png")
    out.mkdir()
    (out / "a.png").write_text("old")
    records = warpline.report("in", "-o", out, *SIZE, "--no-clobber")
    assert [record["status"] for record in records.values()] == ["skipped", "ok"]
    assert (out / "a.png").read_text() == "old"
    assert "1 replaced" in warpline.resize("in", "-o", out, *SIZE, "--overwrite").stderr
    assert read(out / "a.png").shape == (6, 8, 3)


def test_fail_fast_skips_the_rest(warpline, inputs, out):
    save_pngs(inputs, "a.png", "c.png")
    (inputs / "b.png").touch()
    records = warpline.report("in", "-o", out, *SIZE, "--fail-fast", "--threads", 1, code=1)
    assert [record["status"] for record in records.values()] == ["ok", "failed", "skipped"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--size", "900000x900000"],
        ["--scale", "1e30"],
        [*SIZE, "--max-pixels", 1199],
        ["--size", "41x", "--max-pixels", 1200],
    ],
)
def test_max_pixels_bounds_inputs_and_outputs(warpline, inputs, flags):
    save_pngs(inputs, "a.png")
    assert warpline.report("in", "-o", "out", *flags, code=1)["in/a.png"]["error_code"] == "too_large"


def test_a_failed_write_leaves_the_older_outputs_of_that_input(warpline, inputs, out):
    save_pngs(inputs, "a.png")
    arguments = ["in", "-o", out, *SIZE, "--size", "300x300"]
    warpline.resize(*arguments)
    before = tree(out)
    record = warpline.report(
        *arguments,
        "--filter",
        "box",
        "--channels",
        "gray",
        code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )["in/a.png"]
    assert record["error_code"] == "write_failed"
    assert tree(out) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_only_whole_files(on_device, inputs, out, tmp_path, number):
    image((600, 600)).save(inputs / "0.png")
    for index in range(1, 3000):
        (inputs / f"{index}.png").hardlink_to(inputs / "0.png")
    arguments = ["resize", inputs, "-o", out, "--size", "500x", "--device", on_device.device, "--threads", 3]
    with subprocess.Popen(on_device.command(*arguments, "--report", tmp_path / "report")) as process:
        while process.poll() is None and not (out.exists() and any(out.glob("*.png"))):
            time.sleep(0.002)
        process.send_signal(number)
    assert process.returncode == 128 + number
    written = list(out.iterdir())
    assert 0 < len(written) < 3000
    assert all(np.array_equal(read(path), read(written[0])) for path in written)
    report = (tmp_path / "report").read_text()
    assert (report.count("\n"), report.count('"ok"')) == (3000, len(written))
