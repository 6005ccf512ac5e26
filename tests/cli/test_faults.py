"""Headers that lie, disks that fail and files that vanish."""

import io
import os
import resource
import struct
import subprocess
import zlib

import pytest
from pictures import assert_same, image, pillow_resize, read, tree
from PIL import Image

SIZE = ["--size", "8x8"]


def claiming(kind, side):
    """A small file whose header says that it has `side` x `side` pixels."""
    file = io.BytesIO()
    image((123, 123)).save(file, kind)
    content = bytearray(file.getvalue())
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
@pytest.mark.parametrize("flags", ["-o disk/out", "-o disk/out --resume", "-o disk/out/all.npy --stack"])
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
