"""--resume: what is skipped, what is redone, and what a kill leaves."""

import fcntl
import os
import shutil
import subprocess
import time

import numpy as np
import pytest
from pictures import image, shard_of, tree

JOB = ["in", "-o", "out", "--resume"]
SIZES = ["--size", "16x", "--size", "8x"]
ALL = ["a.jpg", "b.png", "sub/c.webp", "sub/d.npy"]


@pytest.fixture
def redone(warpline, inputs):
    """Runs with --resume, and returns the inputs that were not skipped."""
    (inputs / "sub").mkdir()
    for seed, name in enumerate(ALL[:3]):
        image(seed=seed).save(inputs / name)
    np.save(inputs / ALL[3], image())

    def run(*flags, job=JOB, **options):
        records = warpline.report(*job, *flags, **options)
        return [name.split("/", 1)[1] for name, record in records.items() if record["status"] != "skipped"]

    return run


def test_an_unchanged_folder_is_skipped_and_not_touched(redone, out):
    assert redone(*SIZES) == ALL
    before = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    assert redone(*SIZES, "--threads", 3, "--quality", 90, "--memory", "1G") == []
    assert {path: path.stat().st_mtime_ns for path in out.rglob("*")} == before


def test_outputs_of_a_plain_run_are_not_trusted(redone):
    redone(*SIZES, job=JOB[:-1])
    assert redone(*SIZES) == ALL


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([*SIZES, "--quality", 50], ["a.jpg", "sub/c.webp"]),
        ([*SIZES, "--progressive"], ["a.jpg"]),
        ([*SIZES, "--lossless"], ["sub/c.webp"]),
        ([*SIZES, "--optimize"], ALL[:3]),
        ([*SIZES, "--mean", 1], ["sub/d.npy"]),
        ([*SIZES, "--filter", "box"], ALL),
        ([*SIZES, "--channels", "gray"], ALL),
        ([*SIZES, "--color", "srgb"], ALL),
        ([*SIZES, "--size", "4x"], ALL),
        (["--size", "8x", "--size", "16x"], []),
        (["--size", "8x", "--name", "{stem}-{size}"], []),
        (["--size", "9x", "--name", "{stem}-8x"], ALL),
    ],
)
def test_a_changed_option_redoes_the_inputs_that_it_bears_on(
    warpline, redone, out, tmp_path, flags, expected
):
    redone(*SIZES)
    assert redone(*flags) == expected
    assert redone(*flags) == []
    warpline.resize("in", "-o", "plain", *flags)
    assert tree(tmp_path / "plain").items() <= tree(out).items()


def test_content_decides_and_not_size_or_time(redone, inputs, out):
    def flip_a_bit(path):
        status, content = path.stat(), bytearray(path.read_bytes())
        content[-1] ^= 1
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    redone(*SIZES)
    before = tree(out)
    os.utime(inputs / "a.jpg", (0, 0))
    flip_a_bit(out / "b-8x.png")
    (out / "sub/c-16x.webp").unlink()
    assert redone(*SIZES) == ["b.png", "sub/c.webp"]
    assert tree(out) == before
    flip_a_bit(inputs / "sub/d.npy")
    image(seed=9).save(inputs / "a.jpg")
    assert redone(*SIZES) == ["a.jpg", "sub/d.npy"]


def test_records_survive_a_move_and_changed_line_ends(redone, tmp_path, inputs, out):
    redone(*SIZES)
    shutil.copytree(inputs, tmp_path / "photos", copy_function=shutil.copy)
    out.rename(tmp_path / "site")
    records = tmp_path / "site/.warpline/all.v1.records"
    records.write_bytes(records.read_bytes().replace(b"\n", b"\r\n"))
    assert redone(*SIZES, job=["photos", "-o", tmp_path / "site", "--resume"]) == []


def test_damaged_records_only_cost_their_own_inputs(redone, out):
    redone("--size", "8x")
    records = out / ".warpline/all.v1.records"
    whole = records.read_bytes()
    records.write_bytes(b"\0\xff<<<<<<<\n" + whole[:-20])
    assert len(redone("--size", "8x")) == 1
    assert records.read_bytes() == whole


def test_records_of_the_first_release_mark_outputs_that_are_then_made_once_more(warpline, inputs, out):
    """This line was written by that release, and must never change."""
    np.save(inputs / "a.npy", np.arange(48, dtype=np.uint8).reshape(4, 4, 3))
    (out / ".warpline").mkdir(parents=True)
    (out / ".warpline/all.v1.records").write_text("afa06f4425e5b58b 327a1ff062f6ca25bd24152e66695e77\n")
    (out / "a.npy").write_text("what that release computed")
    for status in ["ok", "skipped"]:
        assert warpline.report(*JOB, "--size", "2x2")["in/a.npy"]["status"] == status
    assert np.load(out / "a.npy").shape == (2, 2, 3)


def test_a_default_that_follows_the_input_is_told_from_the_option(redone, inputs):
    image().save(inputs / "lossless.webp", lossless=True)
    image().save(inputs / "lzw.tif", compression="tiff_lzw")
    image().save(inputs / "plain.tif")
    redone(*SIZES)
    assert redone(*SIZES) == []
    assert redone(*SIZES, "--quality", 90, "--compression", "none") == ["lossless.webp", "lzw.tif"]


def test_a_failed_input_is_tried_again_and_a_dry_run_lists_what_is_left(warpline, redone, inputs, out):
    (inputs / "b.png").write_bytes(b"")
    assert warpline.resize(*JOB, *SIZES, "--dry-run").stdout.count("\n") == 8
    assert not out.exists()
    assert redone(*SIZES, code=1) == ALL
    assert redone(*SIZES, code=1) == ["b.png"]
    assert warpline.resize(*JOB, *SIZES, "--dry-run").stdout.split()[2::3] == [
        "out/b-16x.png",
        "out/b-8x.png",
    ]


def test_second_arrays_matrices_and_steps_count_by_content(warpline):
    def are_redone(*arguments):
        return [record["status"] == "ok" for record in warpline.records(*arguments, *JOB)]

    for name in ["in/a.npy", "in/b.npy", "with/a.npy", "with/b.npy", "one.npy", "h.npy"]:
        warpline.save(name, np.eye(3))
    for job, changed, expected in [
        (["tensor", "multiply", "--with", "with"], "with/b.npy", [False, True]),
        (["tensor", "multiply", "--with", "one.npy"], "one.npy", [True, True]),
        (["homography", "--matrix", "h.npy"], "h.npy", [True, True]),
        (["run", "--step", "resize --scale 2", "--step", "dct --preview"], "in/a.npy", [True, False]),
    ]:
        are_redone(*job)
        assert are_redone(*job) == [False, False]
        warpline.save(changed, np.diag([2.0, 3, 1]))
        assert are_redone(*job) == expected


def test_shards_share_records_and_clean_up_only_after_themselves(redone, out):
    redone(*SIZES, "--shard", "0/2")
    assert redone(*SIZES) == [name for name in ALL if shard_of(name, 2) == 1]
    strays = {owner: out / f".warpline-{owner}.1-0.tmp" for owner in ["0-of-1", "1-of-2", "all"]}
    for path in strays.values():
        path.touch()
    assert redone(*SIZES, "--shard", "0/1") == []
    assert [owner for owner, path in strays.items() if path.exists()] == ["1-of-2", "all"]
    with open(out / ".warpline/all.v1.records") as live_run:
        fcntl.lockf(live_run, fcntl.LOCK_SH, 1, 2**62)
        redone(*SIZES)
        assert strays["all"].exists()
    redone(*SIZES)
    assert not strays["all"].exists()


def test_runs_that_overlap_keep_each_others_records(warpline, redone, tmp_path):
    jobs = [["--size", f"{width}x", "--name", "{stem}-{size}"] for width in range(5, 13)]
    runs = [subprocess.Popen(warpline.command("resize", *JOB, *job), cwd=tmp_path) for job in jobs]
    assert [run.wait() for run in runs] == [0] * len(jobs)
    assert [redone(*job) for job in jobs] == [[]] * len(jobs)


def test_fifty_kills_and_then_the_tree_of_a_clean_run(on_device, inputs, out, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(400):
        (inputs / str(number % 5)).mkdir(exist_ok=True)
        image((90, 60), seed=number).save(inputs / f"{number % 5}/{number}.{['jpg', 'png'][number % 2]}")
    flags = [*SIZES, "--resume", "--threads", 3, "--device", on_device.device]
    on_device.run("resize", "in", "-o", "clean", *flags)
    killed = 0
    # Every other round has another filter, so that there is always work, and older files to replace.
    while killed < 50:
        command = on_device.command(
            "resize", inputs, "-o", out, *flags, "--filter", ["lanczos", "box"][killed % 2], "-v"
        )
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            for _ in range(rng.integers(0, 700)):
                process.stderr.readline()
            time.sleep(rng.uniform(0, 0.002))
            process.kill()
        if process.returncode == 0:
            shutil.rmtree(out / str(rng.integers(5)), ignore_errors=True)
        killed += process.returncode != 0
    on_device.run("resize", "in", "-o", "out", *flags)
    assert tree(out) == tree(tmp_path / "clean")


def test_a_folder_that_cannot_be_read_does_not_stop_the_records(warpline):
    warpline.save("in/a.npy", np.zeros((4, 4), np.uint8))
    call = ("missing/", "in", "-o", "out", "--size", "2x2", "--resume")
    for status in ("ok", "skipped"):
        report = warpline.report(*call, code=1)
        assert report["missing/"]["error_code"] == "unreadable"
        assert report["in/a.npy"]["status"] == status
