"""--files-from, --root and --shard."""

import os
import subprocess

import pytest
from pictures import save_pngs, shard_of, tree

JOB = ["-o", "out", "--size", "8x8"]


@pytest.mark.parametrize(
    ("separator", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\0", "utf-8")]
)
def test_a_list_is_mirrored_relative_to_the_root(warpline, inputs, out, tmp_path, separator, encoding):
    names = [
        "a b.png",
        "x/-é.png",
        "x/y/c.png",
        "x/y/d.png",
        *(["new\nline.png"] if separator == "\0" else []),
    ]
    save_pngs(inputs, *names, "unlisted.png")
    entries = ["in/a b.png", "", "./in/x/-é.png", "in/x", "in/x/y/../y//c.png", f"{inputs}/x/y/d.png"]
    (tmp_path / "list").write_bytes(
        separator.join([*entries, *(f"in/{n}" for n in names[4:])]).encode(encoding)
    )
    warpline.resize("--files-from", "list", "--root", "in", *JOB)
    assert set(tree(out)) == set(names)


def test_a_list_on_standard_input_adds_to_the_inputs(warpline, inputs, out):
    save_pngs(inputs, "a.png", "sub/b.png")
    records = warpline.report(
        "in/a.png", "--files-from", "-", *JOB, input="in/sub/b.png\nin/gone.png\n", code=1
    )
    assert [record["outputs"] for record in records.values()] == [["out/a.png"], ["out/in/sub/b.png"], []]
    assert set(tree(out)) == {"a.png", "in/sub/b.png"}


def test_links_may_spell_the_root_or_lead_out_of_it(warpline, inputs, out, tmp_path):
    save_pngs(tmp_path, "in/a.png", "elsewhere/b.png")
    (tmp_path / "alias").symlink_to("in")
    (inputs / "linked").symlink_to("../elsewhere")
    warpline.resize("--files-from", "-", "--root", "in", *JOB, input="alias/a.png\nin/linked/b.png")
    assert set(tree(out)) == {"a.png", "linked/b.png"}


@pytest.mark.parametrize(
    ("flags", "entries", "words"),
    [
        (["--root", "in"], "in/a.png\nin2/b.png", "in2/b.png lies outside"),
        (["--root", "in"], "in/../in2/b.png", "outside"),
        (["--root", "in"], "in/a.png\nin/gone/../../../b.png", "outside"),
        ([], "in/a.png\n../b.png", "outside the working folder"),
        ([], "in/a.png\n/b.png", "outside"),
        (["--root", "nowhere"], "in/a.png", "not a folder"),
        ([], "\n", "names no file"),
        ([], "in/a.png\n./in/a.png", "both be written"),
    ],
)
def test_a_wrong_list_writes_nothing(warpline, tmp_path, out, flags, entries, words):
    save_pngs(tmp_path, "in/a.png", "in2/b.png")
    assert words in warpline.resize("--files-from", "-", *flags, *JOB, input=entries, code=2).stderr
    assert not out.exists()


def test_the_list_is_not_overwritten(warpline, inputs, tmp_path):
    save_pngs(inputs, "a.png")
    (tmp_path / "list").write_text("in/a.png")
    assert "overwrite" in warpline.resize("--files-from", "list", "--report", "list", *JOB, code=2).stderr


def test_shards_part_the_inputs_by_the_hash_of_their_relative_paths(warpline, inputs):
    names = [*(f"{n % 3}/{n}.png" for n in range(40)), os.fsdecode(b"\xff.png")]
    save_pngs(inputs, *names)
    listed = "\n".join(f"in/{name}" for name in names)
    for shard in range(5):
        expected = {f"in/{name}" for name in names if shard_of(name, 5) == shard}
        flags = [*JOB, "--shard", f"{shard}/5"]
        assert set(warpline.report("in", *flags)) == expected
        records = warpline.report(
            "--files-from", "-", "--root", "in", *flags, input=listed, errors="surrogateescape"
        )
        assert set(records) == expected


def test_an_empty_shard_is_no_error_and_every_shard_sees_a_clash(warpline, inputs, out):
    save_pngs(inputs, "a.png")
    empty = f"{1 - shard_of('a.png', 2)}/2"
    assert warpline.report("in", *JOB, "--shard", empty, "--resume") == {}
    assert warpline.report("in", "-o", "out/a.npy", "--size", "8x8", "--stack", "--shard", empty) == {}
    assert not out.exists()
    save_pngs(inputs, "a.gif")
    for shard in range(3):
        assert "both be written" in warpline.resize("in", *JOB, "--shard", f"{shard}/3", code=2).stderr


def test_shards_write_at_once_into_a_folder_inside_the_input(on_device, inputs, tmp_path):
    save_pngs(inputs, *(f"{n % 9}/{n}.png" for n in range(200)))
    on_device.resize("in", *JOB)
    job = ["resize", inputs, "-o", inputs / "z", "--size", "8x8", "--resume", "--device", on_device.device]
    shards = [subprocess.Popen(on_device.command(*job, "--shard", f"{shard}/4")) for shard in range(4)]
    assert [process.wait() for process in shards] == [0] * 4
    assert tree(inputs / "z", with_records=False) == tree(tmp_path / "out")


@pytest.mark.parametrize(
    ("globs", "left"),
    [
        (["*-mask.png"], ["a.png", "raw/2024/c.png", "raw/b.png", "x/raw/d.png"]),
        (["raw"], ["a-mask.png", "a.png"]),
        (["raw/2024", "a*"], ["raw/b.png", "x/raw/d.png"]),
        (["raw/*.png", "x/"], ["a-mask.png", "a.png"]),
    ],
)
def test_a_walk_leaves_out_what_is_excluded_and_names_it(warpline, inputs, out, globs, left):
    save_pngs(inputs, "a.png", "a-mask.png", "raw/b.png", "raw/2024/c.png", "x/raw/d.png")
    flags = [word for glob in globs for word in ("--exclude", glob)]
    done = warpline.resize("in", "-o", "out", "--scale", 1, "-v", *flags)
    assert sorted(tree(out)) == left
    assert ("in/a-mask.png: passed over" in done.stderr) == ("a-mask.png" not in left)
