"""The manual and `--help`: their examples run, their links resolve, and they name the same options.

Of an `sh` block, the lines that begin with `warpline`, `find` or `[` are run, unless they name `cuda`; so
those that build, install or submit are not. A `python` block is run unless it is a notebook's cell, with a
line that begins with `!` or `%`; one that names `cuda` needs a GPU and torch. The fixture `example_files`
makes the files that the examples name.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import tifffile
from alignments import shift, texture
from archives import tar_bytes
from calls import subcommands
from conftest import BINARY, ROOT, Warpline
from matches import synthetic
from pictures import image
from PIL import Image
from scenes import Sky

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These name the options of compilers and scripts too.
DEVELOPERS_PAGES = {
    "architecture",
    "development",
    "extending",
    "install",
    "kernels",
    "library",
    "performance",
}
SHARED_PAGES = ["files", "frames", "archives", "values", "training", "large-runs", "running", "scripting"]
COMMANDS = [
    "resize",
    "dct",
    "idct",
    "polar",
    "homography",
    "crop",
    "rotate",
    "audit",
    "combine",
    "tensor",
    "run",
    "info",
]
TENSOR_OPERATIONS = [
    "slice",
    "transpose",
    "argmax",
    "multiply",
    "pick",
    "boxes",
    "softmax",
    "sigmoid",
    "topk",
    "nms",
]
HELPS = ["", *COMMANDS, *(f"tensor {name}" for name in TENSOR_OPERATIONS)]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
WHOLE = ["--axis", 0, "--start", 0, "--length"]
HYPERSTACK = np.random.default_rng(0).integers(0, 256, (3, 2, 8, 9), np.uint8)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def page(stem):
    return ROOT / f"docs/{stem}.md"


def blocks(path, language):
    return [text for kind, text in FENCED.findall(path.read_text()) if kind == language]


def prose(path):
    return FENCED.sub("", path.read_text())


def calls(script):
    lines = (line.strip() for line in script.replace("\\\n", " ").splitlines())
    return [line for line in lines if re.match(r"(warpline|find|\[) ", line) and "cuda" not in line]


def shell_examples(path):
    return [line for text in blocks(path, "sh") for line in calls(text)]


def slowdown_check():
    (text,) = blocks(page("scripting"), "python")
    return text


def python_examples(path, of_package=False):
    """The check for a slowdown has a test of its own, which no timing decides."""
    texts = [text for text in blocks(path, "python") if ("import warpline" in text) == of_package]
    return [text for text in texts if not re.search(r"^[!%]", text, re.M) and text != slowdown_check()]


def help_of(command):
    return Warpline(ROOT).run(*command.split(), "--help").stdout


def help_options(command):
    lines = help_of(command).splitlines()
    return {name for line in lines if re.match(r" +-", line) for name in OPTION.findall(line.split()[0])}


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name in [
        "photos",
        "scans",
        "tables",
        "raw",
        "frames",
        "masks",
        "burst",
        "lights",
        "tiles",
        "imagenet/train/cat",
    ]:
        (folder / name).mkdir(parents=True)
    for name in [
        "photos/a.jpg",
        "photos/b.png",
        "imagenet/train/cat/a.jpg",
        "a.jpg",
        "a.png",
        "cat.jpg",
        "eye.png",
        "iris.png",
        "page.jpg",
    ]:
        image((160, 120)).save(folder / name)
    image().quantize(5).save(folder / "masks/a.png")
    image().save(folder / "wave.gif", save_all=True, append_images=[image(seed=1)])
    views = [Image.fromarray(texture(0)[:150, left : left + 200]) for left in (0, 9)]
    views[0].save(folder / "cells.tif", save_all=True, append_images=views[1:])
    tifffile.imwrite(folder / "hyperstack.tif", HYPERSTACK, imagej=True, metadata={"axes": "TCYX"})
    sky = Sky(np.random.default_rng(0), (150, 200), 40)
    for number, view in enumerate(views):
        view.save(folder / f"burst/{number}.jpg")
        view.save(folder / f"tiles/{number}.jpg")
        Image.fromarray(sky.frame(shift(3 * number, 0))).save(folder / f"lights/{number}.tif")
    for name in ["shard-000.tar", "shard-001.tar"]:
        (folder / name).write_bytes(tar_bytes([("0.jpg", (folder / "a.jpg").read_bytes()), ("0.cls", b"7")]))
    (folder / "changed").write_text("photos/a.jpg\0")

    rng = np.random.default_rng(0)
    form = cv2.resize(rng.integers(0, 256, (40, 50), np.uint8), (300, 240), interpolation=cv2.INTER_CUBIC)
    Image.fromarray(form).save(folder / "form.png")
    Image.fromarray(form).rotate(4).save(folder / "scans/a.png")
    for name in ["matches.csv", "tables/a.csv"]:
        np.savetxt(folder / name, synthetic(50, 40), delimiter=",")

    shapes = {
        **dict.fromkeys(["x", "y", "frames/a", "window"], (12, 16)),
        **dict.fromkeys(["anchors", "deltas", "boxes"], (9, 4)),
        **dict.fromkeys(["raw/a", "out", "scores"], (9, 8)),
        **dict.fromkeys(["signal", "spectrum"], (20,)),
        "batch": (2, 6, 8, 3),
    }
    for name, shape in shapes.items():
        np.save(folder / name, rng.random(shape, np.float32))
    np.save(folder / "lowpass", np.ones((512, 512, 1), np.float32))
    np.save(folder / "indices", [2, 0])
    np.save(folder / "corners", np.sort(rng.random((9, 4), np.float32)))
    np.save(folder / "class-scores", rng.random((9, 3), np.float32))
    (folder / "boxes.csv").write_text(
        "file,x1,y1,x2,y2\na.jpg,10,20,110,100\na.jpg,0,0,30,40\nb.png,5,5,50,50\n"
    )
    # Some examples write what others read, which they may only if those files are warpline's own.
    warpline = Warpline(folder)
    warpline.run("dct", "photos", "-o", "coef")
    for name in ["deltas", "boxes", "scores", "signal", "spectrum"]:
        (folder / f"{name}.npy").rename(folder / "given.npy")
        warpline.run("tensor", "slice", "given.npy", "-o", f"{name}.npy", *WHOLE, shapes[name][0])
    return folder


@pytest.fixture
def examples(example_files, tmp_path):
    """Runs a program among the files that the examples name, with `warpline` on the PATH."""
    shutil.copytree(example_files, tmp_path, dirs_exist_ok=True)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/warpline").symlink_to(BINARY)
    environment = {**os.environ, "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    environment["PYTHONPATH"] = str(BINARY.parent / "python")
    return lambda *words: subprocess.run(
        words, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
    )


def assert_all_succeed(examples, interpreter, texts):
    for text in texts:
        done = examples(*interpreter, "-c", text)
        assert done.returncode == 0, f"{text}\n{done.stderr}"


BASH = ["bash", "-e", "-o", "pipefail"]


@pytest.mark.parametrize(
    "path", [p for p in PAGES if shell_examples(p) or python_examples(p)], ids=lambda path: path.stem
)
def test_the_examples_of_a_page_run_in_order(examples, path):
    assert_all_succeed(examples, BASH, shell_examples(path))
    assert_all_succeed(examples, [sys.executable], python_examples(path))


@pytest.mark.skipif(not (BINARY.parent / "python").is_dir(), reason="this build has no Python package")
def test_the_examples_of_the_python_package_run(on_device, examples):
    needs_gpu = on_device.device != "cpu"
    if needs_gpu:
        pytest.importorskip("torch")
    texts = [text for path in PAGES for text in python_examples(path, True) if ("cuda" in text) == needs_gpu]
    assert texts
    assert_all_succeed(examples, [sys.executable], texts)


def output_of_page(examples, stem):
    assert_all_succeed(examples, BASH, shell_examples(page(stem)))
    return examples(sys.executable, "-c", python_examples(page(stem))[-1]).stdout.splitlines()


def test_the_letterbox_example_moves_the_boxes(examples):
    # Pictures of 160x120 become 640x480, with 80 rows of padding above.
    assert output_of_page(examples, "training")[0] == "a.jpg 40.0 160.0 440.0 480.0"


def test_the_sites_manifest_is_whole_on_a_cached_run(examples, tmp_path):
    Image.linear_gradient("L").resize((900, 30)).save(tmp_path / "photos/c d.png")
    first = output_of_page(examples, "site")
    assert first[-3] == "photos/c%20d.png avif " + ", ".join(
        f"site/c%20d-{size}x.avif {width}w" for size, width in [(400, 400), (800, 800), (1600, 900)]
    )
    assert (len(first), output_of_page(examples, "site")) == (9, first)
    assert (tmp_path / "manifest.jsonl").read_text().count('"status": "skipped"') == 3


def test_the_audit_example_finds_each_kind_of_bad_picture(examples, tmp_path):
    photos = tmp_path / "photos"
    (photos / "c.jpg").write_bytes((photos / "a.jpg").read_bytes()[:900])
    image().save(photos / "d.png")
    Image.new("RGB", (99, 99), "teal").save(photos / "e.png")
    Image.radial_gradient("L").save(photos / "f.png")
    (tmp_path / "audit.jsonl").write_text(
        examples("warpline", "audit", "photos/", "--duplicates", "6").stdout
    )
    found = examples(sys.executable, "-c", *python_examples(page("audit"))).stdout
    assert found.replace("photos/", "").splitlines() == [
        "duplicate b.png",
        "damaged c.jpg",
        "tiny d.png",
        "blank e.png",
        "blurred f.png",
    ]


@pytest.mark.parametrize("command", HELPS)
def test_each_help_has_examples_that_run(examples, command):
    lines = calls(help_of(command).partition("Example")[2])
    assert any(line.startswith(f"warpline {command}") for line in lines)
    assert_all_succeed(examples, BASH, lines)


def test_no_command_is_left_out_here():
    for parent, names in [("", COMMANDS), ("tensor", TENSOR_OPERATIONS)]:
        assert subcommands(help_of(parent)) == names


@pytest.mark.parametrize("command", HELPS)
def test_each_option_is_on_its_commands_page_or_a_shared_one(command):
    own = [name.replace("idct", "dct") for name in command.split()[:1]]
    manual = "".join(prose(page(stem)) for stem in [*own, *SHARED_PAGES])
    assert help_options(command) - set(OPTION.findall(manual)) == set()


def test_each_option_in_the_manual_exists():
    known = set().union(*map(help_options, HELPS))
    ours = re.compile("|".join(["--", "-[a-z] ", "warpline", *COMMANDS, *TENSOR_OPERATIONS]))
    for path in PAGES:
        if path.stem not in DEVELOPERS_PAGES:
            spans = filter(ours.match, re.findall(r"`([^`]+)`", prose(path)))
            assert set(OPTION.findall(" ".join(spans))) - known == set(), path.name


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(path):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(path)) if "://" not in link]


@pytest.mark.parametrize("path", list(filter(links, PAGES)), ids=lambda path: path.stem)
def test_links_resolve(path):
    for link in links(path):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {f"docs/{path.name}" for path in PAGES[1:]} - set(links(PAGES[0])) == set()


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"images_per_second": 150}, ""),
        ({"images_per_second": 85}, ""),
        ({"images_per_second": 75}, "slower"),
        ({"device": "cuda:0"}, "device"),
        ({"files": 1}, "files"),
    ],
)
def test_the_example_for_ci_fails_on_a_slowdown(examples, tmp_path, changes, complaint):
    assert_all_succeed(examples, BASH, shell_examples(page("scripting")))
    baseline = {**json.loads((tmp_path / "bench.json").read_text()), "images_per_second": 100}
    (tmp_path / "baseline.json").write_text(json.dumps(baseline))
    (tmp_path / "bench.json").write_text(json.dumps({**baseline, **changes}))
    done = examples(sys.executable, "-c", slowdown_check())
    assert done.returncode == (1 if complaint else 0), done.stderr
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_the_readmes_commands_run_twice_on_real_photos(on_device, examples, data, tmp_path):
    shutil.rmtree(tmp_path / "photos")
    shutil.rmtree(tmp_path / "coef")
    (tmp_path / "photos").symlink_to(data / "photos")
    on_this_device = (
        f'warpline() {{ command warpline "$@" $([ "$1" = info ] || echo --device {on_device.device}); }}; '
    )
    assert_all_succeed(examples, BASH, [on_this_device + line for line in shell_examples(PAGES[0])] * 2)
    assert len(list((tmp_path / "back").iterdir())) == len(list((data / "photos").iterdir()))


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}], ids=str)
def test_channels_can_be_split_as_the_refusal_to_mix_them_says(warpline, examples, tmp_path, kind):
    tifffile.imwrite(tmp_path / "hyperstack.tif", HYPERSTACK, metadata={"axes": "TCYX"}, **kind)
    refusal = warpline.on("combine", "hyperstack.tif", "-o", "max.tif", code=1).stderr
    heading, stem = re.search(r'"(.+)" in the manual\'s (\w+).md', refusal).groups()
    assert f"## {heading}\n" in page(stem).read_text()
    assert_all_succeed(examples, [sys.executable], blocks(page(stem), "python"))
    for channel in range(2):
        warpline.on("combine", f"channel-{channel}.tif", "--method", "max", "-o", "max.tif")
        assert np.array_equal(tifffile.imread(tmp_path / "max.tif"), HYPERSTACK[:, channel].max(0))
