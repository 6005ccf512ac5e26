"""`run`: chains of steps, on each device."""

import json
import shlex

import numpy as np
import pytest
from calls import step_flags
from pictures import MODES, assert_same, image, noise, read, srgb_profile, tree
from PIL import Image

# Each step with the lossless format that holds its result.
CHAINS = [
    [("resize --size 50x50", "png"), ("dct --keep 9x9", "npy"), ("idct", "png")],
    [("dct --block 8", "npy"), ("idct --block 8", "npy"), ("resize --size 20x", "npy")],
    [("resize --scale 2", "png"), ("polar --degrees", "npy"), ("polar --inverse --degrees --planar", "npy")],
    [
        ("polar --mode spectrum", "npy"),
        ("tensor multiply --with 'low pass.npy'", "npy"),
        ("polar --mode spectrum --inverse", "png"),
    ],
    [
        ("polar --mode unwrap", "png"),
        ("tensor slice --axis 0 --start 3 --length 40", "png"),
        ("resize --scale 0.6", "png"),
    ],
    [
        ("polar --only magnitude", "npy"),
        ("tensor transpose --axes 1,0", "npy"),
        ("tensor argmax --axis 0 --values", "npy"),
    ],
]


@pytest.mark.parametrize("chain", CHAINS, ids=lambda chain: " | ".join(step for step, _ in chain))
def test_a_chain_equals_its_steps_through_files(on_device, inputs, out, chain):
    for mode in MODES:
        image((61, 43), mode).save(inputs / f"{mode}.png")
    on_device.save("low pass.npy", np.array([0.5, 1], np.float32))
    source = inputs
    for number, (step, kind) in enumerate(chain):
        target = on_device.folder / str(number)
        on_device.on(*shlex.split(step), source, "-o", target, "--format", kind)
        source = target
    on_device.on("run", inputs, "-o", out, *step_flags(step for step, _ in chain), "--format", chain[-1][1])
    assert len(tree(out)) >= len(MODES)
    assert tree(out) == tree(source)


def test_an_image_keeps_its_alpha_and_profile(on_device, inputs, out):
    profile = srgb_profile()
    picture = image((40, 30), "RGBA")
    picture.save(inputs / "a.png", icc_profile=profile)
    on_device.on(
        "run", inputs, "-o", out, *step_flags(["tensor transpose --axes 1,0,2", "resize --size 9x12"])
    )
    result = Image.open(out / "a.png")
    assert result.info["icc_profile"] == profile
    assert_same(
        np.asarray(result),
        np.asarray(picture.transpose(Image.Transpose.TRANSPOSE).resize((9, 12), Image.Resampling.LANCZOS)),
    )


@pytest.mark.parametrize(
    ("steps", "names"),
    [
        (["dct", "idct"], ["a.png"]),
        (["resize --scale 2", "dct --preview"], ["a.npy", "a.preview.png"]),
        (["polar --mode unwrap", "resize --size 4x --size 8x"], ["a-4x.jpg", "a-8x.jpg"]),
    ],
)
def test_the_last_step_names_the_outputs(warpline, inputs, out, steps, names):
    image().save(inputs / "a.jpg")
    warpline.on("run", *step_flags(steps), inputs, "-o", out)
    assert sorted(tree(out)) == names


@pytest.mark.parametrize(
    "steps",
    [
        ["resize --scale 0.5", "polar --mode gradient", "tensor argmax --axis -1"],
        ["tensor argmax --axis 2", "dct"],
        ["tensor transpose --axes 1,0,2,3", "resize --size 9x9"],
        ["polar --mode spectrum --only angle", "tensor multiply --with gains.npy"],
    ],
)
def test_a_batch_is_cut_only_where_every_step_allows_it(on_device, steps):
    on_device.save("a.npy", noise(np.random.default_rng(0), (40, 60, 80, 3)))
    on_device.save("gains.npy", np.arange(40.0).reshape(40, 1, 1, 1))
    on_device.on("run", "a.npy", "-o", "whole.npy", *step_flags(steps), "--threads", 1)
    on_device.on("run", "a.npy", "-o", "cut.npy", *step_flags(steps), "--memory", "256K")
    assert_same(read(on_device.folder / "cut.npy"), read(on_device.folder / "whole.npy"))


def test_bench_shows_each_step_and_data_moves_once(on_device, inputs, out):
    image((400, 300)).save(inputs / "a.png")
    steps = ["resize --size 256x256", "dct", "tensor slice --axis 0 --start 0 --length 64", "idct"]
    flags = ["--bench", "--bench-json", "bench.json", "--trace", "trace.json"]
    table = on_device.on("run", inputs, "-o", out, *step_flags(steps), *flags).stdout
    bench, trace = (
        json.loads((on_device.folder / f"{name}.json").read_text()) for name in ("bench", "trace")
    )
    names = ["resize", "dct", "tensor slice", "idct"]
    assert [step["name"] for step in bench["steps"]] == names
    assert all(f"{number} {name}" in table for number, name in enumerate(names, 1))
    seconds = [step["busy_seconds"] for step in bench["steps"]]
    assert min(seconds) > 0
    assert sum(seconds) <= bench["stages"]["compute"]["busy_seconds"] * 1.001
    stages = [event["name"] for event in trace["traceEvents"] if event["ph"] == "X"]
    on_gpu = int(on_device.device == "cuda")
    # With a GPU, each codec has a stage on the host and one on the device.
    expected = {
        "decode": 1 + on_gpu,
        "upload": on_gpu,
        "compute": 1,
        "download": on_gpu,
        "encode": 1 + on_gpu,
    }
    assert {name: stages.count(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([], "--step"),
        ([""], "begins with"),
        (["blur --radius 3"], "begins with"),
        (["run --step dct"], "begins with"),
        (["dct idct"], "idct"),
        (["tensor"], "one of slice"),
        (["dct", "resize"], "step 2: resize needs --size"),
        (["dct --typo"], "--typo"),
        (["dct --help"], "--help"),
        (["dct other.png"], "other.png"),
        (["resize --size 4x4 --format=png"], "--format is an option of every command"),
        (["tensor multiply --with 'k.npy"], "quote"),
        (["resize --size 4x4 --size 5x5", "dct"], "only the last step"),
        (["polar --planar", "dct"], "only the last step"),
        (["tensor multiply --with c.npy", "dct"], "real"),
        (["dct --preview", "idct"], "only the last step"),
        (["dct", "resize --size 4x4 --draft"], "only the first step"),
        (["tensor transpose --axes 0,1,2,3,4", "resize --size 4x4"], "step 2: resize needs a picture"),
        (["resize --size 4x4", "tensor argmax --axis 4"], "axis 4"),
        (["resize --size 4x4", "tensor slice --axis 1 --start 2 --length 3"], "at least 5"),
        (
            ["polar --mode gradient", "tensor boxes --with k.npy --net-size 4x4 --image-size 4x4"],
            "(..., K, 4)",
        ),
        (["polar --mode gradient", "tensor multiply --with k.npy"], "broadcasts"),
        (
            ["dct", "tensor slice --axis -1 --start 0 --length 3", "polar --mode values"],
            "step 3: polar needs pairs",
        ),
        (["resize --size 4x4", *["tensor argmax --axis 0"] * 3, "polar --mode spectrum"], "step 5"),
    ],
)
def test_a_chain_that_cannot_work_is_refused_before_any_file_is_read(warpline, inputs, out, steps, message):
    (inputs / "unreadable.png").write_bytes(b"not a picture")
    warpline.save("k.npy", np.ones((5, 4)))
    warpline.save("c.npy", 1j)
    assert message in warpline.on("run", inputs, "-o", out, *step_flags(steps), code=2).stderr
    assert not out.exists()


def test_a_chain_that_works_one_step_at_a_time_is_never_refused(warpline):
    steps = [
        "resize --size 2x4 --fit fill",
        "resize --size 4x3 --fit contain",
        "dct",
        "idct --axes -1",
        "polar",
        "polar --inverse",
        "polar --inverse --unit",
        "polar --mode gradient --only angle",
        "polar --mode spectrum",
        "polar --mode spectrum --inverse",
        "polar --mode unwrap --size 2x5",
        "tensor slice --axis -1 --start 0 --length 2",
        "tensor transpose --axes 2,0,1",
        "tensor argmax --axis 0",
        "tensor multiply --with c.npy",
        "tensor pick --with i.npy --axis -1",
    ]
    warpline.save("c.npy", np.array([[1j], [2]]))
    warpline.save("i.npy", [[0, 0, 0, 0]])
    rng = np.random.default_rng(1)
    for shape in [(5, 2), (4, 6, 3), (2, 3, 5, 2)] * 8:
        first = source = warpline.save("0.npy", rng.random(shape))
        chain = []
        for step in rng.choice(steps, 7):
            target = warpline.folder / f"{len(chain) + 1}.npy"
            if warpline.on(*step.split(), source, "-o", target, code=None).returncode == 0:
                chain, source = [*chain, step], target
        if chain:
            warpline.on("run", first, "-o", "chain.npy", *step_flags(chain))
            assert_same(read(warpline.folder / "chain.npy"), read(source), chain)


def test_an_input_that_a_step_cannot_take_fails_alone(warpline, out):
    warpline.save("in/good.npy", np.ones((4, 4, 3)))
    warpline.save("in/flat.npy", np.ones((4, 4)))
    errors = warpline.on(
        "run", "in", "-o", out, *step_flags(["dct", "tensor argmax --axis 2"]), code=1
    ).stderr
    assert "flat.npy: step 2 (tensor argmax): --axis" in errors
    assert list(tree(out)) == ["good.npy"]


def test_a_name_takes_the_size_of_an_earlier_step(warpline, inputs, out):
    image().save(inputs / "a.png")
    warpline.on(
        "run",
        inputs,
        "-o",
        out,
        *step_flags(["polar --mode unwrap --size 8x9", "dct"]),
        "--name",
        "{stem}-{size}",
    )
    assert list(tree(out)) == ["a-8x9.npy"]


@pytest.mark.parametrize(
    ("words", "message"),
    [(["resize", "--size", "4x4"], "inside its quotes"), (["dct", "idct --type 2"], "put --step before")],
)
def test_a_step_that_is_typed_apart_is_told_what_to_type(warpline, out, words, message):
    assert (
        message
        in warpline.on(
            "run", warpline.save("a.npy", np.ones((4, 4))), "-o", out, "--step", *words, code=2
        ).stderr
    )


def test_a_nan_that_a_step_makes_is_the_reason_of_a_fit(on_device):
    on_device.save("nan.npy", np.float64([[np.nan], [1], [1], [1], [1]]))
    table = on_device.save("m.npy", np.random.default_rng(0).random((5, 4)))
    steps = ["--step", "tensor multiply --with nan.npy", "--step", "homography"]
    assert "not a finite number" in on_device.on("run", table, *steps, "-o", "m.json", code=1).stderr
