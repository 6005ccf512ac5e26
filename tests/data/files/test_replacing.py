"""Which files a run may replace, and that no failure or disk makes it lose one."""

import json
import os
import shutil
import struct
import subprocess

import numpy as np
import pytest
from matches import synthetic
from pictures import codes, image, read, tree

SIZE = ["--size", "8x8"]
JOB = ["in", "-o", "out"]
STACK = ["in", "-o", "out/all.npy", "--stack"]


@pytest.fixture(autouse=True)
def _pictures(inputs, out):
    out.mkdir()
    for seed, name in enumerate(["a.png", "b.jpg"]):
        image(seed=seed).save(inputs / name)


def test_a_users_file_is_kept_and_none_of_that_inputs_outputs_appears(on_device, out):
    (out / "a-4x.png").write_text("mine")
    records = on_device.report(*JOB, "--size", "8x", "--size", "4x", code=1)
    assert codes(records) == {"a.png": "exists", "b.jpg": None}
    assert "out/a-4x.png exists" in records["in/a.png"]["error"]
    assert "--overwrite" in records["in/a.png"]["error"]
    assert records["in/a.png"]["outputs"] == []
    assert (set(tree(out)), tree(out)["a-4x.png"]) == ({"a-4x.png", "b-8x.jpg", "b-4x.jpg"}, b"mine")


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        ("resize -o out/r.jpg in/b.jpg --size 8x8", 1, "r.jpg exists"),
        ("resize in/a.png -o out --size 8x8 --name r --format jpg", 1, "r.jpg exists"),
        ("homography in/a.png -o out/r.png --matrix 1,0,0,0,1,0,0,0,1 --size auto", 1, "r.json exists"),
        ("homography matches.csv -o out/r.json", 1, "r.json exists"),
        ("dct in/a.png -o out/r.tif --preview", 1, "r.preview.png exists"),
        ("dct in/a.png -o out/r.tif --type 4", 1, "r.transform.json exists"),
        ("polar in/a.png -o out/r.npy --planar", 1, "r.angle.npy exists"),
        ("resize in -o out/r.npy --stack --size 8x8", 1, "r.index.jsonl exists"),
        ("resize in -o elsewhere --size 8x8 --report out/r.json", 2, "r.json exists"),
        ("resize in -o elsewhere --size 8x8 --trace out/r.jpg", 2, "r.jpg has the name of an image"),
    ],
)
def test_no_command_replaces_a_users_file_unasked(warpline, out, tmp_path, call, code, words):
    np.savetxt(tmp_path / "matches.csv", synthetic(50, 40), delimiter=",")
    for name in ["jpg", "json", "preview.png", "transform.json", "angle.npy", "index.jsonl"]:
        (out / f"r.{name}").write_text("mine")
    before = tree(out)
    assert words in warpline.run(*call.split(), code=code).stderr
    assert tree(out) == before


@pytest.mark.parametrize("job", [JOB, STACK, [*JOB, "--report", "out/report.jsonl", "--trace", "out/trace"]])
def test_own_outputs_are_replaced_under_any_options_and_after_a_move(on_device, out, tmp_path, job):
    on_device.resize(*job, *SIZE)
    first = tree(out)
    shutil.copytree(out.rename(tmp_path / "moved"), out)
    on_device.resize(*job, "--size", "6x6", "--filter", "box")
    assert set(tree(out)) == set(first)
    assert tree(out) != first


@pytest.mark.parametrize(("job", "name"), [(JOB, "a.png"), (STACK, "all.npy")])
def test_an_output_that_was_changed_in_place_is_the_users(warpline, out, job, name):
    warpline.resize(*job, *SIZE)
    status = (out / name).stat()
    with open(out / name, "r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"!")
    os.utime(out / name, ns=(status.st_atime_ns, status.st_mtime_ns))
    changed = (out / name).read_bytes()
    assert "has changed" in warpline.report(*job, "--size", "6x6", code=1)["in/a.png"]["error"]
    assert (out / name).read_bytes() == changed


def test_an_empty_file_is_replaced_and_one_with_the_same_bytes_stays_the_users(warpline, out, tmp_path):
    warpline.resize("in", "-o", "first", *SIZE)
    (out / "a.png").touch()
    (out / "b.jpg").write_bytes((tmp_path / "first/b.jpg").read_bytes())
    before = (out / "b.jpg").stat()
    assert [record["outputs"] for record in warpline.report(*JOB, *SIZE).values()] == [
        ["out/a.png"],
        ["out/b.jpg"],
    ]
    assert tree(out) == tree(tmp_path / "first")
    assert ((out / "b.jpg").stat().st_ino, (out / "b.jpg").stat().st_ctime_ns) == (
        before.st_ino,
        before.st_ctime_ns,
    )
    assert codes(warpline.report(*JOB, "--size", "6x6", code=1)) == {"a.png": None, "b.jpg": "exists"}


def test_every_row_of_a_stack_that_may_not_take_its_name_fails(warpline, out):
    for name in ["all.npy", "all.index.jsonl"]:
        (out / name).write_text("mine")
        assert set(codes(warpline.report(*STACK, *SIZE, code=1)).values()) == {"exists"}
        assert tree(out) == {name: b"mine"}
        (out / name).unlink()


def test_a_dry_run_marks_the_names_that_are_taken(warpline, out):
    warpline.resize(*JOB, *SIZE)
    (out / "b.jpg").write_text("mine")
    own, taken = warpline.resize(*JOB, *SIZE, "--dry-run").stdout.splitlines()
    assert (own, taken.startswith("in/b.jpg -> out/b.jpg (taken")) == ("in/a.png -> out/a.png", True)
    assert warpline.report(*JOB, *SIZE, "--dry-run")["in/b.jpg"]["taken"] == ["out/b.jpg"]


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_a_replaced_file_keeps_its_mode_and_owner_and_becomes_our_own(warpline, out, mode):
    (out / "a.png").write_text("mine")
    (out / "a.png").chmod(mode)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(out / "a.png", *owner)
    for side, flags in [(8, ["--overwrite"]), (4, [])]:
        warpline.resize(*JOB, "--size", f"{side}x", *flags)
        status = (out / "a.png").stat()
        assert (status.st_mode & 0o7777, status.st_uid, status.st_gid) == (mode, *owner)
        assert read(out / "a.png").shape[1] == side


def test_a_replaced_file_keeps_its_access_list(warpline, out):
    warpline.resize(*JOB, *SIZE)
    entries = [(1, 6, -1), (2, 4, os.geteuid()), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    rights = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(out / "a.png", "system.posix_acl_access", rights)
    except OSError:
        pytest.skip("this disk holds no access lists")
    warpline.resize(*JOB, "--size", "4x4")
    assert os.getxattr(out / "a.png", "system.posix_acl_access") == rights


def test_a_folder_may_have_the_extension_of_a_format_that_is_not_written(warpline, tmp_path):
    for name in ["old.pdf", "old.gif"]:
        (tmp_path / name).mkdir()
    for name in ["old.pdf", "old.gif", "new.zip/", "v1.2"]:
        warpline.resize("in", "-o", name, *SIZE)
        assert set(tree(tmp_path / name)) == {"a.png", "b.jpg"}


@pytest.mark.parametrize("closed", [[2], [1, 2], [0, 1, 2]])
@pytest.mark.parametrize("job", [JOB, STACK])
def test_with_closed_streams_no_message_lands_in_a_file(warpline, inputs, out, tmp_path, closed, job):
    for name in ["ab.png", "c.png"]:
        (inputs / name).write_text("no picture")
    warpline.resize(*job, *SIZE, code=1)
    expected = tree(out.rename(tmp_path / "expected"))
    warpline.resize(*job, *SIZE, "-v", "--bench", code=1, preexec_fn=lambda: list(map(os.close, closed)))
    assert tree(out) == expected


@pytest.mark.parametrize("disk", [[], ["no-unnamed"]])
@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("job", [["in/a.png", "-o", "out", "--size", "9x"], ["in/a.png", *STACK[1:]]])
def test_an_error_on_closing_leaves_all_the_older_files(warpline, out, faults, disk, number, job):
    warpline.resize(*job, *SIZE)
    before = tree(out)
    other = ["./in/a.png", *job[1:], *SIZE, "--channels", "gray"]
    done = warpline.resize(*other, code=1, env=faults(*disk, f"close={number}"))
    assert "No space left" in done.stderr
    assert tree(out) == before


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize("older", [[], ["--size", "8x", "--size", "6x"]])
def test_a_name_that_cannot_be_made_takes_back_the_others(warpline, out, faults, number, older):
    if older:
        warpline.resize("in/a.png", "-o", "out", *older, "--channels", "gray")
    before = tree(out)
    sizes = ["--size", "8x", "--size", "6x", "--size", "4x"]
    warpline.resize("in/a.png", "-o", "out", *sizes, code=1, env=faults(f"link={number}"))
    assert tree(out) == before


@pytest.mark.parametrize("number", [1, 2])
def test_a_stack_that_cannot_take_its_name_keeps_the_older_index(warpline, out, faults, number):
    warpline.resize(*STACK, *SIZE)
    before = tree(out)
    warpline.resize("in/a.png", *STACK[1:], *SIZE, code=1, env=faults(f"link={number}"))
    assert tree(out) == before


def test_stacks_and_replacements_of_the_users_files_are_synced_first(warpline, out, faults):
    def events(*job):
        return warpline.resize(*job, "-q", env=faults("log")).stderr.split()

    job = ["in/a.png", "-o", "out"]
    assert events(*job, *SIZE) == []
    assert events(*job, "--size", "4x4", "--overwrite") == ["rename"]
    (out / "a.png").write_text("mine")
    assert events(*job, *SIZE, "--overwrite") == ["sync", "rename"]
    assert events(*STACK, *SIZE) == ["sync", "sync"]


def test_a_disk_that_holds_no_stamps_is_named_and_resuming_works_there(warpline, out, faults, tmp_path):
    disk = {"env": faults("no-stamps", "no-unnamed")}
    for _ in range(2):
        warpline.resize(
            *JOB, *SIZE, "--bench-json", "bench.json", "--trace", "trace", "--report", "report", **disk
        )
    assert "cannot hold the stamp" in warpline.resize(*JOB, "--size", "4x4", code=1, **disk).stderr
    warpline.resize(*JOB, *SIZE, "--resume", **disk)
    warpline.resize(*JOB, "--size", "4x4", "--resume", "--report", "report", **disk)
    assert set(tree(out, with_records=False)) == {"a.png", "b.jpg"}
    assert read(out / "a.png").shape == (3, 4, 3)
    assert json.loads((tmp_path / "report").read_text().splitlines()[0])["status"] == "ok"


@pytest.mark.parametrize("names", [("A.png", "a.png"), ("x/É.png", "x/é.png"), ("X/c.png", "x/c.png")])
def test_names_that_a_disk_does_not_tell_apart_stop_the_run(warpline, inputs, out, faults, names):
    for name in names:
        (inputs / name).parent.mkdir(exist_ok=True)
        image().save(inputs / name)
    assert (
        "ignores the case"
        in warpline.resize(*JOB, *SIZE, "--overwrite", code=2, env=faults("no-case")).stderr
    )
    assert tree(out) == {}
    warpline.resize(*JOB, *SIZE)
    assert set(tree(out)) == set(tree(inputs))


def test_records_are_kept_where_a_shared_lock_forbids_writing(warpline, faults):
    for status in ["ok", "skipped"]:
        records = warpline.report(*JOB, *SIZE, "--resume", env=faults("smb"))
        assert {record["status"] for record in records.values()} == {status}


@pytest.mark.parametrize("suffix", [".npy", ".png"])
def test_resume_records_the_operand_that_was_used_and_not_its_successor(warpline, tmp_path, suffix):
    def save(name, seed):
        with open(tmp_path / name, "wb") as file:
            if suffix == ".npy":
                np.save(file, image(seed=seed))
            else:
                image(seed=seed).save(file, "PNG")

    save(f"factors{suffix}", 1)
    save("next", 2)
    os.mkfifo(tmp_path / "list")
    call = ["tensor", "multiply", "--with", f"factors{suffix}", "-o", "out", "--resume", "--report", "-"]
    # The list is read after the operand is opened, and before the records are.
    command = warpline.command(*call, "--files-from", "list")
    with (
        subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process,
        open(tmp_path / "list", "w") as names,
    ):
        (tmp_path / "next").rename(tmp_path / f"factors{suffix}")
        names.write("in/a.png\n")
    assert process.returncode == 0
    assert json.loads(warpline.run(*call, "--files-from", "-", input="in/a.png").stdout)["status"] == "ok"


def test_overwrite_adopts_a_file_of_the_same_bytes(warpline, tmp_path):
    image().save(tmp_path / "a.png")
    warpline.run("resize", "a.png", "-o", "first.png", "--scale", 0.5)
    (tmp_path / "b.png").write_bytes((tmp_path / "first.png").read_bytes())
    warpline.run("resize", "a.png", "-o", "b.png", "--scale", 0.5, "--overwrite")
    warpline.run("resize", "a.png", "-o", "b.png", "--scale", 0.25)
    assert (tmp_path / "b.png").read_bytes() != (tmp_path / "first.png").read_bytes()


@pytest.mark.parametrize("name", ["all.index.jsonl", "mine.json"])
def test_a_record_replaces_no_other_json(warpline, tmp_path, name):
    image().save(tmp_path / "a.png")
    warpline.run("resize", "a.png", "-o", "all.npy", "--stack", "--scale", 1)
    (tmp_path / "mine.json").write_text('{"version": 1, "input": "mine", "notes": 3}')
    older = (tmp_path / name).read_bytes()
    warpline.run("resize", "a.png", "-o", "b.png", "--scale", 1, "--report", name, code=2)
    assert (tmp_path / name).read_bytes() == older
