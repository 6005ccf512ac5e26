"""Headers that lie, disks and devices that fail, and files that vanish."""

import os
import resource
import signal
import struct
import subprocess
import time
import zlib

import numpy as np
import pytest
from calls import json_lines
from formats import png_with, psd_bytes, saved
from matches import synthetic
from pictures import assert_same, image, pillow_resize, read, tree
from PIL import Image

SIZE = ["--size", "8x8"]


def claiming(kind, side):
    """A small file whose header says that it has `side` x `side` pixels."""
    content = saved(image((123, 123)), kind)
    if kind == "PPM":
        return content.replace(b"123 123", b"%d %d" % (side, side), 1)
    if kind == "TIFF":
        return content.replace(struct.pack("<HII", 4, 1, 123), struct.pack("<HII", 4, 1, side))
    size = {"PNG": ">II", "JPEG": ">HH", "GIF": "<HH", "BMP": "<II", "TGA": "<HH", "AVIF": ">II"}[kind]
    content = content.replace(struct.pack(size, 123, 123), struct.pack(size, side, side), 1)
    if kind == "PNG":
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return content


def npy_claiming(descr, shape):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(64)


def under_a_gibibyte():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


@pytest.mark.unsanitized
def test_huge_claims_are_refused_within_a_gibibyte(warpline, inputs):
    expected = {}
    for kind in ["JPEG", "PNG", "GIF", "BMP", "TGA", "PPM", "TIFF", "AVIF"]:
        (inputs / f"{kind}.png").write_bytes(claiming(kind, 60000))
        expected[f"in/{kind}.png"] = "ends early" if kind == "PPM" else "60000x60000"
    for name, descr, shape, words in [
        ("short", "|u1", (60000, 60000, 3), "ends early"),
        ("overflow", "<f8", (2**40, 2**40), "too large"),
        ("object", "|O", (4, 4), "object"),
    ]:
        (inputs / f"{name}.npy").write_bytes(npy_claiming(descr, shape))
        expected[f"in/{name}.npy"] = words
    image().save(inputs / "good.png")
    job = ["-o", "out", "--threads", 2]
    records = warpline.report("in", *job, *SIZE, code=1, preexec_fn=under_a_gibibyte)
    assert records.pop("in/good.png")["status"] == "ok"
    for name, words in expected.items():
        assert words in records[name]["error"], records[name]
    records = warpline.report(
        "in/good.png", *job, "--size", "900000x900000", code=1, preexec_fn=under_a_gibibyte
    )
    assert records["in/good.png"]["error_code"] == "too_large"


@pytest.mark.unsanitized
def test_a_mean_of_floats_is_refused_by_the_memory_that_it_takes(warpline, tmp_path):
    """Each sample takes 4 bytes in the result, and 16 for its sum and its weight."""
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.float32, (7500, 7500))
    job = ["combine", "a.npy", "-o", "b.npy", "--threads", 1]
    assert "picture needs 1072 MiB" in warpline.on(*job, code=1, preexec_fn=under_a_gibibyte).stderr


def on_own_disk(warpline, script):
    """Runs a shell script that has a file system of 256 KiB at disk/, and the program as $0."""
    (warpline.folder / "disk").mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=256k tmpfs disk"
    if subprocess.run([*command, mount], cwd=warpline.folder, capture_output=True).returncode != 0:
        pytest.skip("cannot mount a file system in a namespace")
    return subprocess.run(
        [*command, f"{mount} && {script}", *warpline.command()],
        cwd=warpline.folder,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("fault", "words"),
    [("cat /dev/zero >disk/filler", "No space left"), ("mount -o remount,ro,bind disk", "Read-only")],
)
@pytest.mark.parametrize(
    "flags", ["-o disk/out", "-o disk/out --resume", "-o disk/out/all.npy --stack", "-o disk/out/all.tar"]
)
def test_a_full_or_read_only_disk_leaves_the_older_outputs(warpline, inputs, tmp_path, fault, words, flags):
    for seed in range(4):
        image(seed=seed).save(inputs / f"{seed}.png")
    done = on_own_disk(
        warpline,
        f'"$0" resize in {flags} --size 8x8 && cp -r disk/out before; {fault} 2>/dev/null;'
        f'"$0" resize in {flags} --size 90x90; code=$?; cp -r disk/out after; exit $code',
    )
    assert done.returncode == 1
    assert "in/0.png: cannot write disk/out/" in done.stderr
    assert words in done.stderr
    assert tree(tmp_path / "after") == tree(tmp_path / "before") != {}


def test_an_input_that_vanishes_after_the_plan_fails_alone(warpline, inputs, out, tmp_path):
    for name in "abc":
        image().save(inputs / f"{name}.png")
    warpline.resize("in", "-o", "out", *SIZE)
    older = (out / "b.png").read_bytes()
    # Records are opened in turn after the plan, and each FIFO holds the run until it has a reader.
    for name in ["report", "bench"]:
        os.mkfifo(tmp_path / name)
    command = warpline.command(
        "resize", "in", "-o", "out", "--size", "4x4", "--report", "report", "--bench-json", "bench"
    )
    with (
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process,
        open(tmp_path / "report"),
    ):
        (inputs / "b.png").unlink()
        (tmp_path / "bench").read_text()
        assert "in/b.png: cannot open: No such file" in process.communicate()[1]
    assert process.returncode == 1
    assert (out / "b.png").read_bytes() == older
    assert read(out / "c.png").shape == (3, 4, 3)


@pytest.mark.slow
def test_400_megapixels_are_resized(on_device, inputs, out, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    image((200, 200)).resize((20000, 20000), Image.Resampling.NEAREST).save(inputs / "a.jpg")
    on_device.resize(inputs, "-o", out, "--size", "700x", "--format", "png")
    assert_same(read(out / "a.png"), pillow_resize(Image.open(inputs / "a.jpg"), (700, 700)))


@pytest.mark.unsanitized
def test_small_files_that_would_cost_much_are_read_or_refused_cheaply(warpline, inputs, out):
    """What they would take in time shows as an error, and what they would take in memory as the limit."""
    packed = zlib.compress(bytes(7_000_000))
    texts = [(b"zTXt", b"Comment\0\0" + packed)] * 300
    (inputs / "texts.png").write_bytes(png_with(image((8, 8)), *texts))
    (inputs / "profile.png").write_bytes(
        png_with(image((8, 8)), (b"iCCP", b"a\0\0" + zlib.compress(bytes(2**26))))
    )
    jpeg = saved(image(), "JPEG", progressive=True)
    last_scan = jpeg[jpeg.rindex(b"\xff\xda") : -2]
    (inputs / "scans.jpg").write_bytes(jpeg[:-2] + last_scan * 5000 + jpeg[-2:])
    (inputs / "markers.jpg").write_bytes(jpeg[:2] + b"\xff\xe1\0\3x" * 100_000 + jpeg[2:])
    tifffile = pytest.importorskip("tifffile")
    tifffile.imwrite(inputs / "tiles.tif", np.zeros((1600, 16), np.uint8), tile=(16, 16), compression="zlib")
    with tifffile.TiffFile(inputs / "tiles.tif", mode="r+b") as file:
        file.pages[0].tags["TileWidth"].overwrite(2**23, dtype="I")
    for kind in ["TGA", "BMP", "GIF"]:
        (inputs / f"cut-{kind}.png").write_bytes(claiming(kind, 30000)[: 90 if kind != "GIF" else 900])
    (inputs / "cut-rle.tga").write_bytes(struct.pack("<2xB9xHHBB", 10, 30000, 30000, 32, 8) + bytes(50))
    (inputs / "cut.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 12000 +X 12000\n\2\2")
    for packs in [False, True]:
        psd = bytearray(psd_bytes(np.zeros((2, 2, 3), np.uint8), packed=packs))
        struct.pack_into(">II", psd, 14, 30000, 30000)
        (inputs / f"cut{packs}.psd").write_bytes(psd)
    records = warpline.report(
        "in", "-o", out, *SIZE, "--metadata", "keep", code=1, preexec_fn=under_a_gibibyte
    )
    assert records.pop("in/texts.png")["status"] == "ok"
    words = {"profile": "32 MiB", "scans": "256 scans", "markers": "4096 marker", "tiles": "far more than"}
    for name, record in records.items():
        limit = words.get(name[3:].split(".")[0])
        assert record["error_code"] == ("too_large" if limit else "damaged"), record
        assert (limit or "ends early") in record["error"], record


@pytest.mark.unsanitized
def test_good_files_do_not_fail_because_their_neighbours_took_the_memory(warpline, inputs):
    image((60, 40)).resize((6000, 4000)).save(inputs / "0.jpg", progressive=True)
    for number in range(1, 12):
        (inputs / f"{number}.jpg").hardlink_to(inputs / "0.jpg")
    job = ["in", "-o", "out", *SIZE, "--threads", 8, "--memory", "8G"]
    assert "12 done" in warpline.resize(*job, preexec_fn=under_a_gibibyte).stderr


def test_a_codecs_own_memory_counts(warpline, inputs):
    picture = image((60, 40)).resize((1500, 1000))
    picture.save(inputs / "baseline.jpg")
    picture.save(inputs / "progressive.jpg", progressive=True)
    records = warpline.report("in", "-o", "out", *SIZE, "--memory", "7M")
    assert ["warnings" in record for record in records.values()] == [False, True]


def test_one_signal_ends_a_computation_of_hours(on_device, inputs, out, tmp_path):
    np.savetxt(inputs / "a.csv", synthetic(50, 40), delimiter=",")
    np.save(inputs / "hopeless.npy", np.random.default_rng(0).uniform(0, 1000, (200_000, 4)))
    job = [
        "homography",
        "in/a.csv",
        "in/hopeless.npy",
        "-o",
        out,
        "--iterations",
        2_000_000_000,
        "--threshold",
        0.01,
    ]
    command = on_device.command(
        *job, "--device", on_device.device, "--report", "report", "--bench-json", "bench"
    )
    # Signals are deferred just after this FIFO gets its reader.
    os.mkfifo(tmp_path / "bench")
    with subprocess.Popen(command, cwd=tmp_path) as process, open(tmp_path / "bench"):
        time.sleep(2)
        process.terminate()
        try:
            assert process.wait(60) == 128 + signal.SIGTERM
        finally:
            process.kill()
    lines = json_lines((tmp_path / "report").read_text())
    assert [line["input"] for line in lines] == job[1:3]
    assert lines[1]["status"] == "skipped"
    assert set(tree(out)) <= {"a.json"}


def many_pictures(inputs, size=(900, 900)):
    """Enough for `auto` to start a GPU for one thread."""
    image(size).save(inputs / "0.jpg", quality=100)
    for number in range(1, 16):
        (inputs / f"{number}.jpg").hardlink_to(inputs / "0.jpg")


@pytest.mark.parametrize("call", ["resize --scale 0.5", "dct --channels gray"])
def test_auto_uses_the_cpu_where_no_kernel_loads_on_cuda(on_gpu, inputs, tmp_path, call):
    many_pictures(inputs)
    # The driver then ignores the machine code, and may not compile the PTX.
    unfit = {"env": {**os.environ, "CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1"}}
    job = [*call.split(), "in", "--threads", 1]
    assert "is not available" in on_gpu.on(*job, "-o", "named", code=3, **unfit).stderr
    messages = on_gpu.run(*job, "-o", "auto", **unfit).stderr
    assert "cuda:0 is not available" in messages
    on_gpu.run(*job, "-o", "cpu", "--device", "cpu")
    assert tree(tmp_path / "auto") == tree(tmp_path / "cpu")


@pytest.mark.parametrize("call", ["polar --mode spectrum --channels gray", "dct --type 4 --channels gray"])
def test_auto_uses_the_cpu_where_cufft_is_missing_on_cuda(on_gpu, inputs, tmp_path, faults, call):
    # Only lines that are too long for shared memory need it.
    many_pictures(inputs, (40_000, 24))
    job = [*call.split(), "in", "--threads", 1]
    assert "on cuda:0" in on_gpu.run(*job, "-o", "gpu").stderr
    assert "libcufft" in on_gpu.on(*job, "-o", "named", code=1, env=faults("no-cufft")).stderr
    assert "on cpu" in on_gpu.run(*job, "-o", "auto", env=faults("no-cufft")).stderr
    on_gpu.run(*job, "-o", "cpu", "--device", "cpu")
    assert tree(tmp_path / "auto") == tree(tmp_path / "cpu")
