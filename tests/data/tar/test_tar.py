"""Archives as inputs and as outputs, against tarfile and against runs on folders."""

import gzip
import io
import json
import resource
import signal
import subprocess
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest
from archives import entry, headers_of, members_of, names_in, pixels, tar_bytes
from calls import json_lines
from formats import saved
from pictures import assert_same, image, pillow_resize

SIZE = ["--size", "20x15"]


def png(seed=0):
    return bytes(saved(image(seed=seed), "PNG"))


def jpeg(seed=0):
    return bytes(saved(image(seed=seed), "JPEG"))


def shard(count=6):
    return [each for i in range(count) for each in [(f"d/{i}.jpg", jpeg(i)), (f"d/{i}.cls", b"%d" % i)]]


def put(warpline, members, name="in.tar", **options):
    (warpline.folder / name).write_bytes(tar_bytes(members, **options))


def result(warpline, name="out/in.tar"):
    return members_of((warpline.folder / name).read_bytes())


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("kind", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_pictures_are_replaced_by_what_a_folder_gives_and_the_rest_is_copied(on_device, tmp_path, kind):
    members = [*shard(300), ("notes.txt", b""), ("d/x.png", png()), ("d/x.npy", b"not looked into")]
    put(on_device, members, kind=kind)
    for name, content in members[:-1]:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(content)
    on_device.resize("in", "-o", "plain", *SIZE)
    report = on_device.report("in.tar", "-o", "out", *SIZE, "--threads", 4)
    pictures = [name for name, _ in members if name.endswith(("jpg", "png"))]
    assert result(on_device) == [
        (name, (tmp_path / "plain" / name).read_bytes() if name in pictures else content)
        for name, content in members
    ]
    assert list(report) == [f"in.tar/{name}" for name in pictures]
    assert report["in.tar/d/x.png"]["outputs"] == ["out/in.tar/d/x.png"]
    assert_same(pixels(dict(result(on_device))["d/x.png"]), pillow_resize(image(), (20, 15)))


def test_headers_links_and_odd_but_safe_names_are_kept(warpline, tmp_path):
    odd = ["./" + "long/" * 40 + "a.png", "caf\udce9.png", "été 1.png", "line\nbreak.png", "-dash..png"]
    others = [
        entry("d", type=tarfile.DIRTYPE),
        entry("link.png", type=tarfile.SYMTYPE, linkname="/etc/passwd"),
    ]
    twin = entry("twin.png", type=tarfile.LNKTYPE, linkname="-dash..png")
    put(warpline, [*others, *((name, png()) for name in odd), twin], kind=tarfile.GNU_FORMAT)
    warpline.resize("in.tar", "-o", "out", *SIZE)
    headers = headers_of((tmp_path / "out/in.tar").read_bytes())
    assert [header.name for header in headers] == ["d", "link.png", *odd, "twin.png"]
    assert headers[0].isdir()
    assert headers[1].linkname == "/etc/passwd"
    assert (headers[2].mtime, headers[2].mode, headers[2].uname) == (1_600_000_000, 0o640, "ann")
    assert {pixels(content).shape for _, content in result(warpline)} == {(15, 20, 3)}
    assert files_under(tmp_path) == ["in.tar", "out/in.tar"]


@pytest.mark.parametrize("name", ["../up.png", "/tmp/absolute.png", "a/../../up.txt"])
def test_a_name_that_leaves_the_folder_fails_alone(warpline, tmp_path, name):
    put(warpline, [("a.png", png()), (name, png()), ("b.png", png())])
    report = warpline.report("in.tar", "-o", "deep/out", *SIZE, code=1)
    assert report[f"in.tar/{name}"]["error_code"] == "unsupported"
    assert names_in(tmp_path / "deep/out/in.tar") == ["a.png", "b.png"]
    assert files_under(tmp_path) == ["deep/out/in.tar", "in.tar"]


@pytest.mark.parametrize("apart", [False, True])
def test_a_bad_picture_takes_its_sample_with_it(on_device, tmp_path, apart):
    sample = [("d/s.cls", b"1"), ("d/s.mask.png", png()), ("d/s.jpg", jpeg()[:700]), ("d/s.json", b"{}")]
    good = [("d/s2.jpg", jpeg()), ("d/s2.cls", b"2"), ("e/s.cls", b"3")]
    put(on_device, [*sample[:2], *good, *sample[2:]] if apart else [*sample, *good])
    report = on_device.report("in.tar", "-o", "out", *SIZE, code=1)
    assert names_in(tmp_path / "out/in.tar") == [name for name, _ in good]
    assert report["in.tar/d/s.jpg"]["error_code"] == "damaged"
    assert report["in.tar/d/s.mask.png"]["status"] == "skipped"


def test_an_archive_that_is_cut_anywhere_fails_and_leaves_nothing(warpline, tmp_path):
    whole = tar_bytes(shard(3), tarfile.USTAR_FORMAT)
    end = headers_of(whole)[-1].offset_data + 512
    garbled = whole[: headers_of(whole)[2].offset] + b"x" * 512 + whole[headers_of(whole)[2].offset + 512 :]
    cases = {f"{cut}.tar": whole[:cut] for cut in [*range(0, end, 397), *range(512, end + 1, 512)]}
    cases |= {"garbled.tar": garbled, "zipped.tar": gzip.compress(whole), "good.tar": whole}
    for name, content in cases.items():
        (tmp_path / name).write_bytes(content)
    report = warpline.report(*cases, "-o", "out", *SIZE, code=1)
    assert {report[name]["error_code"] for name in cases if name != "good.tar"} == {"damaged"}
    assert files_under(tmp_path / "out") == ["good.tar"]


def test_archives_that_were_joined_with_cat_keep_all_their_members(warpline, tmp_path):
    (tmp_path / "in.tar").write_bytes(tar_bytes([("a.png", png())]) + tar_bytes([("b.png", png())]))
    warpline.resize("in.tar", "-o", "out", *SIZE)
    assert names_in(tmp_path / "out/in.tar") == ["a.png", "b.png"]


def test_several_outputs_stand_where_their_picture_stood(warpline, tmp_path):
    put(warpline, [("a.png", png()), ("a.cls", b"1")])
    warpline.resize("in.tar", "-o", "out", *SIZE, "--format", "jpg,webp")
    assert names_in(tmp_path / "out/in.tar") == ["a.jpg", "a.webp", "a.cls"]


def test_two_members_with_one_output_do_not_replace_each_other(warpline, tmp_path):
    put(warpline, [("a.png", png()), ("a.jpg", jpeg()), ("b.png", png())])
    report = warpline.report("in.tar", "-o", "out", *SIZE, "--format", "webp", code=1)
    assert report["in.tar/a.jpg"]["error_code"] == "exists"
    assert names_in(tmp_path / "out/in.tar") == ["b.webp"]


def test_one_archive_gathers_files_and_archives_in_order(on_device, tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    for i, name in enumerate(["b.png", "a.png", "sub/c.png"]):
        (tmp_path / "in" / name).write_bytes(png(i))
    (tmp_path / "in/bad.png").write_bytes(png()[:99])
    put(on_device, shard(1))
    put(on_device, shard(1), "in/walked.tar")
    on_device.resize("in", "in.tar", "-o", "all.tar", *SIZE, code=1)
    assert names_in(tmp_path / "all.tar") == ["a.png", "b.png", "sub/c.png", "d/0.jpg", "d/0.cls"]
    assert_same(pixels(result(on_device, "all.tar")[0][1]), pillow_resize(image(seed=1), (20, 15)))


def test_a_stack_takes_the_pictures_of_archives(on_device, tmp_path):
    put(on_device, [("a.png", png(1)), ("a.cls", b"1"), ("bad.png", b"?"), ("b.png", png(2))])
    on_device.resize("in.tar", "-o", "all.npy", "--stack", *SIZE, code=1)
    assert_same(
        np.load(tmp_path / "all.npy"), np.stack([pillow_resize(image(seed=i), (20, 15)) for i in (1, 2)])
    )
    index = json_lines((tmp_path / "all.index.jsonl").read_text())
    assert [line["input"] for line in index] == ["in.tar/a.png", "in.tar/b.png"]


def test_a_transform_comes_back_through_archives(warpline):
    put(warpline, [("a.png", png()), ("a.cls", b"1")])
    warpline.run("dct", "in.tar", "-o", "coef", "--type", 4, "--block", 8)
    assert [name for name, _ in result(warpline, "coef/in.tar")] == ["a.transform.json", "a.npy", "a.cls"]
    warpline.run("idct", "coef/in.tar", "-o", "out")
    assert [name for name, _ in result(warpline)] == ["a.png", "a.cls"]
    assert_same(pixels(result(warpline)[0][1]), np.asarray(image()))


def test_resuming_and_shards_take_an_archive_as_one_input(warpline):
    names = [f"{i}.tar" for i in range(5)]
    for name in names:
        put(warpline, shard(2), name)
    for part in ["0/2", "1/2"]:
        warpline.resize(*names, "-o", "out", *SIZE, "--resume", "--shard", part)
    assert all(len(result(warpline, f"out/{name}")) == 4 for name in names)
    put(warpline, shard(1), "3.tar")
    report = warpline.report(*names, "-o", "out", *SIZE, "--resume")
    assert {name: line["status"] for name, line in report.items()} == {
        **{name: "skipped" for name in names if name != "3.tar"},
        "3.tar/d/0.jpg": "ok",
    }
    assert warpline.report("0.tar", "-o", "out", *SIZE, "--resume")["0.tar"]["status"] == "skipped"
    assert (
        warpline.report("0.tar", "-o", "out", *SIZE, "--resume", "--format", "png")["0.tar/d/0.jpg"]["status"]
        == "ok"
    )


def test_no_archive_of_the_users_is_replaced(warpline, tmp_path):
    put(warpline, shard(1))
    (tmp_path / "out").mkdir()
    (tmp_path / "out/in.tar").write_text("mine")
    assert warpline.report("in.tar", "-o", "out", *SIZE, code=1)["in.tar"]["error_code"] == "exists"
    assert warpline.report("in.tar", "-o", "out", *SIZE, "--no-clobber")["in.tar"]["status"] == "skipped"
    assert "in.tar -> out/in.tar (taken" in warpline.resize("in.tar", "-o", "out", *SIZE, "--dry-run").stdout
    assert (tmp_path / "out/in.tar").read_text() == "mine"
    for output in [".", "in.tar"]:
        warpline.resize("in.tar", "-o", output, *SIZE, "--overwrite", code=2)
    assert (tmp_path / "in.tar").read_bytes() == tar_bytes(shard(1))


def test_a_run_that_stops_early_leaves_no_archive(warpline, tmp_path):
    put(warpline, [*shard(3), ("bad.png", b"?"), *((f"{i}.png", png()) for i in range(200))])
    warpline.resize("in.tar", "-o", "out", *SIZE, "--fail-fast", code=1)
    assert files_under(tmp_path) == ["in.tar"]


def test_a_full_disk_fails_the_archive_and_leaves_nothing(warpline, tmp_path):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    put(warpline, shard())
    report = warpline.report("in.tar", "-o", "out", *SIZE, code=1, preexec_fn=limit)
    assert report["in.tar"]["error_code"] == "write_failed"
    assert files_under(tmp_path) == ["in.tar"]


@pytest.mark.unsanitized
@pytest.mark.parametrize("piped", [False, True])
def test_an_archive_larger_than_the_memory_streams(warpline, tmp_path, piped):
    picture = bytes(saved(image((600, 500)), "BMP"))
    with tarfile.open(tmp_path / "in.tar", "w") as archive:
        for name, content in [("movie.mp4", bytes(100 << 20)), *((f"{i}.bmp", picture) for i in range(150))]:
            archive.addfile(entry(name, size=len(content)), io.BytesIO(content))
    flags = ["-o", "all.tar", "--scale", 1, "--memory", "16M", "--threads", 2, "--bench-json", "-"]
    with subprocess.Popen(
        ["cat", tmp_path / "in.tar" if piped else "/dev/null"], stdout=subprocess.PIPE
    ) as cat:
        done = warpline.resize("-" if piped else "in.tar", *flags, stdin=cat.stdout)
    assert json.loads(done.stdout)["peak_host_bytes"] < 90 << 20
    with tarfile.open(tmp_path / "all.tar") as archive:
        assert [header.size for header in archive] == [100 << 20] + [len(picture)] * 150


def test_a_stack_has_no_row_of_a_sample_that_failed(warpline, tmp_path):
    names = [f"{i}.{part}.png" for i in range(12) for part in ("a", "mask")]
    put(
        warpline,
        [(name, b"?" if name in ("0.mask.png", "5.a.png") else png(i)) for i, name in enumerate(names)],
    )
    report = warpline.report("in.tar", "-o", "all.npy", "--stack", *SIZE, code=1)
    kept = [i for i, name in enumerate(names) if name[:2] not in ("0.", "5.")]
    assert_same(
        np.load(tmp_path / "all.npy"), np.stack([pillow_resize(image(seed=i), (20, 15)) for i in kept])
    )
    index = json_lines((tmp_path / "all.index.jsonl").read_text())
    assert index == [{"version": 1, "row": row, "input": f"in.tar/{names[i]}"} for row, i in enumerate(kept)]
    assert report["in.tar/0.a.png"]["status"] == report["in.tar/5.mask.png"]["status"] == "skipped"


def test_excluded_members_are_copied_as_they_are(warpline):
    members = [("0.png", png()), ("0.mask.png", png()), ("./raw/x/1.png", png())]
    put(warpline, members)
    report = warpline.report("in.tar", "-o", "out", *SIZE, "--exclude", "*.mask.png", "--exclude", "raw")
    assert list(report) == ["in.tar/0.png"]
    assert result(warpline)[1:] == members[1:]


def test_resuming_does_an_archive_again_if_other_members_are_excluded(warpline):
    put(warpline, [("0.png", png()), ("1.png", png())])
    job = ["in.tar", "-o", "out", *SIZE, "--resume"]
    assert list(warpline.report(*job, "--exclude", "1.png")) == ["in.tar/0.png"]
    assert warpline.report(*job, "--exclude", "1.png")["in.tar"]["status"] == "skipped"
    assert list(warpline.report(*job)) == ["in.tar/0.png", "in.tar/1.png"]


def test_an_archive_in_tmpfs_is_the_same_as_one_on_disk(warpline, tmp_path):
    """There its blocks are written side by side. The failure takes back a member of the first block."""
    rng = np.random.default_rng(0)
    filler = [(f"{i}.bin", rng.bytes(rng.integers(3_000_000))) for i in range(30)]
    put(warpline, [("bad.cls", b"1"), *filler, *shard(), ("bad.jpg", b"junk")])
    with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        for out in ("out", in_memory):
            warpline.resize("in.tar", "-o", out, *SIZE, code=1)
        assert Path(in_memory, "in.tar").read_bytes() == (tmp_path / "out/in.tar").read_bytes()
    assert result(warpline)[: len(filler)] == filler
