"""Files of which only the first frame or picture can be read, against Pillow."""

import json
import struct

import numpy as np
import pytest
from formats import saved
from pictures import assert_close, assert_same, image, read
from PIL import Image
from sequences import COPY, EACH, animate

FIRST = ["--frames", "first"]


def assert_refused(done):
    (record,) = map(json.loads, done.stdout.splitlines())
    assert (record["error_code"], "--frames first" in record["error"]) == ("unsupported", True), record


def box(kind, *parts):
    content = b"".join(parts)
    return struct.pack(">I4s", 8 + len(content), kind) + content


def avif_of_two_items(*relations):
    """Two items that share the coded picture of Pillow's file, and those boxes to relate them."""
    plain = saved(image((64, 64)), "AVIF", quality=100, subsampling="4:4:4")

    def copied(kind):
        start = plain.index(kind) - 4
        return plain[start : start + int.from_bytes(plain[start : start + 4], "big")]

    coded, items = copied(b"mdat"), [1, 2]
    start = len(copied(b"ftyp")) + 8
    places = [struct.pack(">3H2I", item, 0, 1, start, len(coded) - 8) for item in items]
    entries = [box(b"infe", struct.pack(">B3x2H4sx", 2, item, 0, b"av01")) for item in items]
    properties = box(b"ipco", copied(b"ispe"), copied(b"av1C"), copied(b"colr"))
    links = [struct.pack(">H4B", item, 3, 1, 0x82, 3) for item in items]
    meta = box(
        b"meta",
        bytes(4),
        copied(b"hdlr"),
        box(b"pitm", struct.pack(">IH", 0, 1)),
        box(b"iloc", struct.pack(">I2BH", 0, 0x44, 0, 2), *places),
        box(b"iinf", struct.pack(">IH", 0, 2), *entries),
        *relations,
        box(b"iprp", properties, box(b"ipma", struct.pack(">2I", 0, 2), *links)),
    )
    return copied(b"ftyp") + coded + meta


@pytest.fixture
def animation(inputs):
    frames = [image(seed=seed) for seed in range(4)]
    animate(inputs / "a.avif", frames, quality=100, subsampling="4:4:4")
    assert Image.open(inputs / "a.avif").n_frames == 4
    return inputs / "a.avif"


@pytest.mark.parametrize(
    "flags", [[], ["--format", "webp"], ["--format", "jpg,png"], ["--format", "jpg", *EACH]], ids=" ".join
)
def test_an_animated_avif_fails_where_an_animation_would_be_kept(warpline, animation, out, flags):
    assert_refused(warpline.resize(animation, "-o", out, *COPY, *flags, "--report", "-", code=1))
    assert not list(out.glob("*"))
    (record,) = warpline.report(animation, "-o", out, *COPY, *flags, *FIRST).values()
    assert "warnings" not in record


def test_an_animated_avif_gives_its_first_frame_where_any_animation_does(warpline, animation, out):
    (record,) = warpline.report(animation, "-o", out, *COPY, "--format", "npy,jpg").values()
    assert "several frames" in record["warnings"][0]
    assert_close(read(out / "a.npy"), read(animation), 1)
    assert "several frames" in warpline.on("audit", animation).stdout


def test_unread_frames_are_not_combined_or_used_as_an_operand(warpline, animation):
    assert_refused(warpline.on("combine", animation, "-o", "mean.png", "--report", "-", code=1))
    warpline.on("combine", animation, "-o", "mean.png", *FIRST)
    ones = warpline.save("ones.npy", np.ones((30, 40, 3), np.float32))
    done = warpline.on("tensor", "multiply", ones, "--with", animation, "-o", "b.npy", code=2)
    assert "--frames first" in done.stderr


@pytest.mark.parametrize("name", ["pair.mpo", "two.avif", "two.ppm"])
@pytest.mark.parametrize("extension", ["jpg", "tiff", "npy"])
def test_further_pictures_fail_in_any_format(warpline, data, inputs, out, name, extension):
    (inputs / "pair.mpo").write_bytes((data / "formats/jpeg/sugarshack.mpo").read_bytes())
    (inputs / "two.avif").write_bytes(avif_of_two_items())
    (inputs / "two.ppm").write_bytes(saved(image(), "PPM") + saved(image(seed=1), "PPM"))
    job = [inputs / name, "-o", out, *COPY, "--format", extension]
    assert_refused(warpline.resize(*job, "--report", "-", code=1))
    assert not list(out.glob("*"))
    warpline.resize(*job, *FIRST)
    if extension != "jpg":
        assert_close(read(next(out.iterdir())), read(inputs / name), 1)


def test_what_only_accompanies_a_picture_is_no_page(warpline, data, inputs, out):
    (inputs / "gain.jpg").write_bytes((data / "formats/jpeg/apple_gainmap_old.jpg").read_bytes())
    pair = (data / "formats/jpeg/sugarshack.mpo").read_bytes()
    first_bytes = Image.open(data / "formats/jpeg/sugarshack.mpo").mpinfo[0xB002][0]["Size"]
    (inputs / "edited.jpg").write_bytes(pair[:first_bytes])
    (inputs / "padded.ppm").write_bytes(saved(image(), "PPM") + b"\n")
    relations = {
        "thumbnail": box(b"iref", bytes(4), box(b"thmb", struct.pack(">3H", 2, 1, 1))),
        "gain_map": box(b"iref", bytes(4), box(b"dimg", struct.pack(">4H", 3, 2, 1, 2))),
        "alternative": box(b"grpl", box(b"altr", struct.pack(">5I", 0, 9, 2, 1, 2))),
    }
    for name, relation in relations.items():
        (inputs / f"{name}.avif").write_bytes(avif_of_two_items(relation))
    records = warpline.report(inputs, "-o", out, *COPY, "--format", "npy")
    assert [record.get("warnings") for record in records.values()] == [None] * 6
    assert_same(read(out / "edited.npy"), read(data / "formats/jpeg/sugarshack.mpo"))
    for name in relations:
        assert_close(read(out / f"{name}.npy"), np.asarray(image((64, 64))), 3, name)
