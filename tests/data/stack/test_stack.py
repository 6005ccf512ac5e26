"""Training arrays: --stack, --dtype, --mean, --std and --layout, against Pillow and NumPy."""

import resource

import numpy as np
import pytest
from calls import json_lines
from pictures import assert_close, assert_same, image, noise, pillow_resize, read, shard_of, tree
from PIL import Image
from scipy import fft

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
NORMALISE = ["--mean", "0.485,0.456,0.406", "--std", "0.229,0.224,0.225"]
SIZE = ["--size", "12x10", "--fit", "fill"]
STACK = ["-o", "out/all.npy", "--stack"]


def index_of(path):
    return json_lines(path.with_suffix(".index.jsonl").read_text())


def resized(path, mode="RGB"):
    return pillow_resize(Image.open(path).convert(mode), (12, 10))


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_a_messy_folder_becomes_one_normalised_array(on_device, inputs, out, tmp_path, dtype):
    rng = np.random.default_rng(0)
    good = []
    for number in range(300):
        path = inputs / f"{number % 7}/{number}.{rng.choice(['jpg', 'JPG', 'png', 'webp', 'tif', 'bmp'])}"
        path.parent.mkdir(exist_ok=True)
        image(rng.integers(1, 300, 2), rng.choice(["L", "RGB"]), number).save(path)
        if number % 11 == 0:
            path.write_bytes(path.read_bytes()[:60])
        else:
            good.append(str(path.relative_to(tmp_path)))
    (inputs / "Thumbs.db").touch()
    flags = [*SIZE, "--channels", "rgb", *NORMALISE, "--layout", "chw", "--dtype", dtype, "--threads", 5]
    records = on_device.report("in", *STACK, *flags, code=1)

    good.sort()
    assert index_of(out / "all.npy") == [
        {"version": 1, "row": row, "input": name} for row, name in enumerate(good)
    ]
    assert {name: r["outputs"] for name, r in records.items() if r["status"] == "ok"} == {
        n: ["out/all.npy"] for n in good
    }
    assert [r["status"] for r in records.values()].count("failed") == 28
    expected = (np.stack([resized(tmp_path / name) for name in good]).astype(np.float32) / 255 - MEAN) / STD
    assert_same(read(out / "all.npy"), expected.transpose(0, 3, 1, 2).astype(f"float{dtype[1:]}"))
    assert set(tree(out)) == {"all.npy", "all.index.jsonl"}


@pytest.mark.parametrize(("flags", "shape"), [([], (2, 10, 12, 1)), (["--layout", "chw"], (2, 1, 10, 12))])
def test_pictures_give_four_axes_and_one_depth(on_device, inputs, out, flags, shape):
    image((12, 10), "L").save(inputs / "a.png")
    Image.fromarray(np.asarray(image((12, 10), "L"), np.uint16) * 257).save(inputs / "b.png")
    record = on_device.report("in", *STACK, *SIZE, *flags, code=1)["in/b.png"]
    assert (record["error_code"], "--depth" in record["error"]) == ("mismatch", True)
    on_device.resize("in", *STACK, *SIZE, *flags, "--depth", 8)
    assert_same(read(out / "all.npy"), np.stack([read(inputs / "a.png")] * 2).reshape(shape))
    on_device.resize("in", *STACK, *SIZE, *flags, "--depth", 16)
    assert_same(read(out / "all.npy"), np.stack([read(inputs / "b.png")] * 2).reshape(shape))


def test_types_and_layouts_of_separate_arrays(on_device, inputs, tmp_path):
    rng = np.random.default_rng(0)
    arrays = {
        "deep": noise(rng, (5, 7), np.uint16),
        "batch": noise(rng, (9, 50, 70, 4)),
        "float": rng.normal(0, 9, (5, 7, 2)),
    }
    for name, array in arrays.items():
        np.save(inputs / name, array)
    on_device.resize(
        "in", "-o", "f", "--scale", 1, "--mean", "-0.5", "--std", 2, "--layout", "chw", "--memory", "200K"
    )
    on_device.resize("in", "-o", "u", "--scale", 1, "--dtype", "u8")
    deep, batch, floats = (
        (array.astype(np.float32) / white + 0.5) / 2
        for array, white in zip(arrays.values(), [65535, 255, 1], strict=True)
    )
    assert_same(read(tmp_path / "f/deep.npy"), deep[None])
    assert_same(read(tmp_path / "f/batch.npy"), batch.transpose(0, 3, 1, 2))
    assert_same(read(tmp_path / "f/float.npy"), floats.transpose(2, 0, 1))
    assert_same(read(tmp_path / "u/deep.npy"), np.round(arrays["deep"] / 257).astype(np.uint8))


def test_another_shape_fails_alone_and_says_what_to_type(warpline, inputs, out):
    for name, size, mode in [
        ("a", (40, 30), "RGB"),
        ("b", (30, 40), "RGB"),
        ("c", (40, 30), "L"),
        ("d", (80, 60), "RGB"),
    ]:
        image(size, mode).save(inputs / f"{name}.png")
    records = warpline.report("in", *STACK, "--size", "20x20", code=1)
    assert [record.get("error_code") for record in records.values()] == [None, "mismatch", "mismatch", None]
    assert "--fit cover" in records["in/b.png"]["error"]
    assert "--channels rgb" in records["in/c.png"]["error"]
    assert read(out / "all.npy").shape == (2, 15, 20, 3)
    assert "--channels rgb" in warpline.report("in", *STACK, *SIZE, *NORMALISE, code=1)["in/c.png"]["error"]


def test_two_means_for_three_channels_are_not_sent_to_channels(warpline, inputs):
    image((40, 30), "RGB").save(inputs / "a.png")
    error = warpline.report("in", *STACK, *SIZE, "--mean", "0.4,0.5", code=1)["in/a.png"]["error"]
    assert "give one, or one for each channel" in error


def test_large_rows_stream_in_pieces_among_inputs_that_fail(warpline, inputs, out):
    good = np.zeros((200, 8, 4))
    for name in "abcde":
        np.save(inputs / name, good + ord(name))
    indices = np.zeros(3, int)
    for name in "abcde":
        warpline.save(f"with/{name}.npy", indices + (99 if name in "ace" else 0))
    warpline.on("tensor", "pick", "in", *STACK, "--with", "with", "--axis", 1, "--memory", "20K", code=1)
    assert_same(read(out / "all.npy"), np.stack([good[:, :3] + ord(name) for name in "bd"]))


def test_transforms_stack_and_come_back(on_device, inputs, out, tmp_path):
    for seed in range(3):
        image(mode="L", seed=seed).save(inputs / f"{seed}.png")
    pictures = np.stack([image(mode="L", seed=seed) for seed in range(3)])[..., None]
    on_device.on("dct", "in", *STACK)
    assert_close(read(out / "all.npy"), fft.dctn(pictures.astype(float), axes=(1, 2), norm="ortho"), 0.01)
    on_device.on("idct", "out/all.npy", "-o", "back.npy", "--dtype", "u8")
    assert_same(read(tmp_path / "back.npy"), pictures)

    on_device.on("polar", "in", "-o", "p.npy", "--stack", "--planar")
    on_device.on("polar", "in/2.png", "-o", "one.npy")
    for part, name in enumerate(["magnitude", "angle"]):
        assert_same(read(tmp_path / f"p.{name}.npy")[2, ..., 0], read(tmp_path / "one.npy")[..., part])


def test_aligned_pictures_stack_with_their_records_in_the_index(warpline, data, inputs, out):
    photo = Image.open(data / "photos/kodim23.png").reduce(2)
    photo.crop((0, 0, 300, 200)).save(inputs.parent / "reference.png")
    photo.crop((9, 5, 309, 205)).save(inputs / "b.png")
    Image.new("RGB", (99, 99)).save(inputs / "a.png")
    warpline.on("homography", "in", "--reference", "reference.png", *STACK, code=1)
    (line,) = index_of(out / "all.npy")
    assert_close(np.array(line["record"]["matrix"]), np.array([[1, 0, 9], [0, 1, 5], [0, 0, 1]]), 0.1)
    assert read(out / "all.npy").shape == (1, 200, 300, 3)


def test_each_shard_writes_its_own_stack(warpline, inputs, out):
    names = [f"{seed}.png" for seed in range(9)]
    for seed, name in enumerate(names):
        image(seed=seed).save(inputs / name)
    for shard in range(2):
        warpline.resize("in", *STACK, *SIZE, "--shard", f"{shard}/2")
        own = [name for name in names if shard_of(name, 2) == shard]
        assert [line["input"] for line in index_of(out / f"all.{shard}-of-2.npy")] == [
            f"in/{name}" for name in own
        ]
        assert_same(read(out / f"all.{shard}-of-2.npy"), np.stack([resized(inputs / name) for name in own]))


def test_earlier_stacks_among_the_inputs_are_passed_over(warpline, inputs):
    for seed in range(6):
        image(seed=seed).save(inputs / f"{seed}.png")
    for flags in [["--shard", "0/2"], ["--shard", "1/2"], [], []]:
        warpline.resize("in", "-o", "./in/all.npy", "--stack", *SIZE, *flags)
    assert len(read(inputs / "all.npy")) == 6


def test_an_older_stack_that_no_row_replaces_is_pointed_out(warpline, inputs):
    image().save(inputs / "a.png")
    warpline.resize("in", *STACK, *SIZE)
    (inputs / "a.png").write_bytes(b"")
    assert "out/all.npy is left from an earlier run" in warpline.resize("in", *STACK, *SIZE, code=1).stderr


@pytest.mark.parametrize("fault", ["disk", "all.index.jsonl", "fail-fast", "no-clobber"])
def test_a_failed_stack_leaves_the_older_one_and_claims_no_row(warpline, inputs, out, fault):
    for seed in range(20):
        image(seed=seed).save(inputs / f"{seed}.png")
    warpline.resize("in", *STACK, "--size", "4x4")
    flags, options = [], {}
    if fault == "disk":
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    elif fault == "all.index.jsonl":
        (out / fault).unlink()
        (out / fault).mkdir()
    else:
        (inputs / "5.png").write_bytes(b"")
        flags = [f"--{fault}"]
    before = tree(out)
    records = warpline.report("in", *STACK, *SIZE, *flags, code=0 if fault == "no-clobber" else 1, **options)
    assert tree(out) == before
    assert len(records) == 20
    assert all(record["status"] != "ok" and not record["outputs"] for record in records.values())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("resize in -o out --size 8x8 --stack", ".npy"),
        ("resize in -o a.npy --size 8x8", "--stack"),
        ("resize in -o a.npy --size 8x8 --stack --resume", "--shard"),
        ("resize in -o a.npy --size 8x8 --size 9x9 --stack", "one size"),
        ("resize in -o in/b.npy --size 8x8 --stack", "overwrite the input"),
        ("resize in -o a.npy --size 8x8 --stack --report a.index.jsonl", "twice"),
        ("dct in -o a.npy --stack --preview", "--preview"),
        ("dct in -o out --dtype f16", "pictures"),
        ("resize in/a.png -o out --size 8x8 --dtype f32", "--format npy"),
        ("resize in -o out --size 8x8 --format png --layout chw", "npy"),
        ("resize in -o a.npy --size 8x8 --stack --dtype u8 --mean 1", "floats"),
        ("resize in -o a.npy --size 8x8 --stack --dtype u8 --depth 16", "contradicts"),
        ("resize in -o a.npy --size 8x8 --stack --std 0", "above 0"),
        ("resize in -o a.npy --size 8x8 --stack --mean 1,x", "0.485"),
        ("resize in -o a.npy --size 8x8 --stack --mean 1,2 --std 1,2,3", "each channel"),
        ("resize in -o a.npy --size 8x8 --stack --mean 1,2,3 --channels gray", "each channel"),
    ],
)
def test_wrong_calls(warpline, inputs, tmp_path, arguments, words):
    image().save(inputs / "a.png")
    np.save(inputs / "b.npy", image())
    before = tree(tmp_path)
    assert words in warpline.run(*arguments.split(), code=2).stderr
    assert tree(tmp_path) == before
