"""Devices, timings and the console."""

import contextlib
import itertools
import json
import os
import pty
import subprocess

import numpy as np
from pictures import image, noise, read
from PIL import Image

STAGES = ["read", "decode", "upload", "compute", "download", "encode", "write"]


def test_bench_and_trace(on_device, inputs, tmp_path):
    for index in range(5):
        image((200, 100)).save(inputs / f"{index}.jpg")
    done = on_device.resize(
        "in", "-o", "out", "--size", "9x9", "--bench", "--bench-json", "b.json", "--trace", "t.json"
    )
    bench = json.loads((tmp_path / "b.json").read_text())
    on_gpu = on_device.device == "cuda"
    assert (bench["version"], bench["files"], bench["skipped"], bench["failed"]) == (1, 5, 0, 0)
    assert bench["device"] == ("cuda:0" if on_gpu else "cpu")
    assert 0 < bench["startup_seconds"] < bench["wall_seconds"]
    assert np.isclose(bench["images_per_second"] * bench["wall_seconds"], 5)
    assert np.isclose(bench["megapixels_per_second"] * bench["wall_seconds"], 0.1)
    assert bench["peak_host_bytes"] > 0
    assert (bench["peak_device_bytes"] > 0) == on_gpu
    assert list(bench["stages"]) == STAGES
    busy = {name for name, stage in bench["stages"].items() if stage["busy_seconds"] > 0}
    assert busy == set(STAGES) - (set() if on_gpu else {"upload", "download"})
    assert bench["bottleneck"] in busy
    assert all(stage in done.stdout for stage in STAGES)
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert {event["name"] for event in events if event["ph"] == "X"} == busy


def test_copies_and_kernels_of_different_batches_overlap(on_gpu, inputs, tmp_path):
    np.save(inputs / "a.npy", noise(np.random.default_rng(0), (4, 1080, 1920, 3)))
    for index in range(60):
        (inputs / f"{index}.npy").hardlink_to(inputs / "a.npy")
    on_gpu.resize("in", "-o", "out", "--size", "640x360", "--trace", "t.json")
    events = [
        e for e in json.loads((tmp_path / "t.json").read_text())["traceEvents"] if e.get("cat") == "gpu"
    ]
    assert any(
        a["name"] == "compute"
        and b["name"] == "upload"
        and b["ts"] < a["ts"] < a["ts"] + a["dur"] < b["ts"] + b["dur"]
        for a, b in itertools.permutations(events, 2)
    )


def test_a_file_of_more_than_2_gib(on_gpu, inputs, out):
    batch = np.lib.format.open_memmap(inputs / "a.npy", "w+", np.uint8, (350, 1080, 1920, 3))
    batch[-1] = np.asarray(image((1920, 1080)))
    batch.flush()
    on_gpu.resize("in", "-o", out, "--size", "64x36", "--memory", "200M")
    result = read(out / "a.npy")
    assert np.array_equal(result[-1], image((1920, 1080)).resize((64, 36), Image.Resampling.LANCZOS))
    assert not result[:-1].any()


def test_a_missing_device_is_exit_3_and_auto_needs_none(warpline, inputs, out):
    image().save(inputs / "a.png")
    job = ["resize", "in", "-o", out, "--size", "9x9"]
    no_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert "cuda:0 is not available" in warpline.run(*job, "--device", "cuda", code=3, env=no_gpu).stderr
    assert "cuda:99" in warpline.run(*job, "--device", "cuda:99", code=3).stderr
    assert not out.exists()
    assert json.loads(warpline.run(*job, "--bench-json", "-").stdout)["device"] == "cpu"


def test_threads_follow_affinity(warpline):
    one_core = {min(os.sched_getaffinity(0))}
    done = warpline.run("info", "--json", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert json.loads(done.stdout)["threads"] == 1


def on_terminal(warpline, *arguments, **environment):
    ours, theirs = pty.openpty()
    command = warpline.command("resize", "in", "-o", "out", "--size", "500x", "--threads", 1, *arguments)
    shown = b""
    with subprocess.Popen(
        command,
        cwd=warpline.folder,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment},
    ):
        os.close(theirs)
        # Reading fails once the program has closed its end.
        with contextlib.suppress(OSError):
            while block := os.read(ours, 4096):
                shown += block
    os.close(ours)
    return shown


def test_the_progress_bar_and_colour_show_only_on_a_terminal(warpline, inputs):
    for index in range(30):
        image((600, 600)).save(inputs / f"{index}.png", compress_level=0)
    (inputs / "bad.png").touch()
    shown = on_terminal(warpline)
    assert b"/31" in shown
    assert b"\x1b[31m" in shown
    assert on_terminal(warpline, "-q", NO_COLOR="1") == b"warpline: error: in/bad.png: the file is empty\r\n"
    piped = warpline.resize("in", "-o", "out", "--size", "500x", code=1)
    assert (piped.stdout, len(piped.stderr.splitlines()), "\x1b" in piped.stderr) == ("", 2, False)
