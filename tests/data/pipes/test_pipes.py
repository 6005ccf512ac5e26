"""Standard input and standard output, against runs on files."""

import io
import json
import subprocess

import numpy as np
import pytest
from archives import members_of, tar_bytes
from formats import saved
from matches import corner_error, synthetic
from pictures import assert_same, image

SIZE = ["--size", "20x15"]


def piped(warpline, content, *arguments, code=0):
    command = warpline.command(*arguments, "--device", warpline.device)
    done = subprocess.run(
        command, input=bytes(content), cwd=warpline.folder, capture_output=True, timeout=300
    )
    assert done.returncode == code, done.stderr
    return done


@pytest.mark.parametrize(
    ("kind", "name"), [("JPEG", "jpg"), ("PNG", "png"), ("TIFF", "tiff"), ("WEBP", "webp")]
)
def test_a_picture_in_a_pipe_gives_the_bytes_that_its_file_does(on_device, tmp_path, kind, name):
    content = saved(image(), kind)
    (tmp_path / f"a.{name}").write_bytes(content)
    on_device.resize(f"a.{name}", "-o", "out", *SIZE)
    expected = (tmp_path / f"out/a.{name}").read_bytes()
    assert piped(on_device, content, "resize", "-", "-o", "-", *SIZE).stdout == expected
    assert piped(on_device, b"", "resize", f"a.{name}", "-o", "-", *SIZE).stdout == expected
    piped(on_device, content, "resize", "-", "-o", "out", *SIZE)
    assert (tmp_path / f"out/stdin.{name}").read_bytes() == expected
    with (tmp_path / f"a.{name}").open("rb") as file:
        on_device.resize("-", "-o", f"b.{name}", *SIZE, stdin=file)
    assert (tmp_path / f"b.{name}").read_bytes() == expected


def test_an_array_goes_through_in_pieces(on_device):
    array = np.random.default_rng(0).random((3000, 40, 50), np.float32)
    file = io.BytesIO()
    np.save(file, array)
    done = piped(
        on_device, file.getvalue(), "tensor", "transpose", "-", "-o", "-", "--axes", "0,2,1", "--memory", "8M"
    )
    assert_same(np.load(io.BytesIO(done.stdout)), array.transpose(0, 2, 1))


def test_a_table_gives_its_fit(warpline):
    text = "\n".join(",".join(map(str, row)) for row in synthetic(50, 40))
    assert corner_error(json.loads(piped(warpline, text.encode(), "homography", "-").stdout)["matrix"]) < 2


def test_an_archive_in_a_pipe_gives_the_archive_that_its_file_does(on_device, tmp_path):
    members = [
        (f"{i}.{name}", bytes(saved(image(seed=i), "JPEG"))) for i in range(100) for name in ("jpg", "bin")
    ]
    (tmp_path / "in.tar").write_bytes(tar_bytes(members))
    on_device.resize("in.tar", "-o", "out", *SIZE)
    sent = piped(on_device, tar_bytes(members), "resize", "-", "-o", "-", *SIZE).stdout
    assert sent == (tmp_path / "out/in.tar").read_bytes()
    assert [name for name, _ in members_of(sent)] == [name for name, _ in members]


def test_an_archive_that_breaks_off_is_not_passed_on_as_whole(warpline):
    whole = tar_bytes([(f"{i}.png", bytes(saved(image(), "PNG"))) for i in range(9)])
    first = piped(warpline, whole[: len(whole) // 2], "resize", "-", "-o", "-", *SIZE, code=1)
    assert b"cut short" in first.stderr or b"ends inside" in first.stderr
    assert b"no end marker" in piped(warpline, first.stdout, "resize", "-", "-o", "out", *SIZE, code=1).stderr


@pytest.mark.parametrize("content", [b"", b"words", saved(image(), "PNG")[:500]])
def test_a_bad_input_sends_nothing(warpline, content):
    done = piped(warpline, content, "resize", "-", "-o", "-", *SIZE, code=1)
    assert done.stdout == b""
    assert b"-: " in done.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("- - -o out", b"read only once"),
        ("- --files-from - -o out", b"read only once"),
        ("- -o out --resume", b"read its inputs twice"),
        ("- a.png -o -", b"takes one input"),
        ("- -o - --format jpg,png", b"takes one file"),
        ("- -o - --size 9x9", b"takes one file"),
        ("- -o - --report -", b"only one of"),
    ],
)
def test_calls_that_one_pipe_cannot_serve_are_refused(warpline, tmp_path, call, cause):
    image().save(tmp_path / "a.png")
    done = piped(warpline, saved(image(), "PNG"), "resize", *call.split(), *SIZE, code=2)
    assert done.stdout == b""
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_full_standard_output_is_a_failure(warpline, tmp_path):
    image().save(tmp_path / "a.png")
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            warpline.command("resize", tmp_path / "a.png", "-o", "-", *SIZE),
            stdout=full,
            stderr=subprocess.PIPE,
        )
    assert done.returncode == 1
    assert b"No space left" in done.stderr


def test_the_file_behind_standard_input_is_never_replaced(warpline, tmp_path):
    image().save(tmp_path / "a.png")
    with (tmp_path / "a.png").open("rb") as file:
        warpline.resize("-", "-o", "a.png", *SIZE, "--overwrite", stdin=file, code=2)
