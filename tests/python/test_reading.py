"""Reading and writing files, calling pipelines, and runs on folders."""

import io
import json
import pickle

import numpy as np
import pytest
from package import MEAN, STD, host, normalized, wl
from pictures import assert_same, image, oriented, photo, pillow_resize, tree
from PIL import Image, ImageOps


@pytest.fixture
def photos(inputs):
    rng = np.random.default_rng(0)
    paths = [inputs / name for name in ["a.jpg", "b.png", "c é.jpg", "gray.jpg", "progressive.jpg", "e.webp"]]
    for path in paths:
        picture = photo(rng, *rng.integers(70, 200, 2)).convert("L" if path.stem == "gray" else "RGB")
        picture.save(path, progressive=path.stem == "progressive")
    return paths


def test_read_gives_pillows_pixels_from_paths_and_bytes(photos, device):
    arrays = wl.read([*photos, *map(str, photos), *(path.read_bytes() for path in photos)], device=device)
    for path, array in zip(photos * 3, arrays, strict=True):
        assert isinstance(array, wl.Array if device == "cuda" else np.ndarray)
        assert_same(host(array), np.asarray(Image.open(path)), path)
    assert_same(
        host(wl.read(photos[3], device, channels="rgb")), np.asarray(Image.open(photos[3]).convert("RGB"))
    )
    assert wl.read([], device) == []


def test_read_keeps_orientation_depth_pages_and_arrays(inputs, device):
    image().save(inputs / "turned.jpg", exif=oriented(6))
    assert_same(
        host(wl.read(inputs / "turned.jpg", device)),
        np.asarray(ImageOps.exif_transpose(Image.open(inputs / "turned.jpg"))),
    )
    assert wl.read(inputs / "turned.jpg", device, no_orient=True).shape == (30, 40, 3)
    deep = np.arange(1200, dtype=np.uint16).reshape(30, 40) * 50
    Image.fromarray(deep).save(inputs / "deep.png")
    assert_same(host(wl.read(inputs / "deep.png", device)), deep)
    image().save(inputs / "pages.tif", save_all=True, append_images=[image(seed=1)])
    assert_same(host(wl.read(inputs / "pages.tif", device)), np.stack([image(), image(seed=1)]))
    for array in [np.arange(7.0), np.int64([[[[[1, 2]]]]]), np.zeros((0, 3), "c8"), np.array(True)]:
        wl.write(inputs / "array.npy", array)
        assert_same(np.load(inputs / "array.npy"), array)
        assert_same(host(wl.read(inputs / "array.npy", device)), array)


def test_a_bad_file_is_named_with_its_code(photos, inputs, device):
    (inputs / "cut.jpg").write_bytes(photos[0].read_bytes()[:900])
    for source, name, code in [
        (inputs / "cut.jpg", "cut.jpg", "damaged"),
        (inputs / "no\udcff.jpg", "no\udcff.jpg", "unreadable"),
        (b"text", "input 6", "unsupported"),
    ]:
        with pytest.raises(wl.InputError, match=name) as failure:
            wl.read([*photos, source, *photos * 20], device)
        assert pickle.loads(pickle.dumps(failure.value)).code == code
    with pytest.warns(wl.InputWarning, match="follow the end"):
        wl.read(photos[0].read_bytes() + b"trailer", device)


def test_encode_gives_the_commands_bytes(warpline, photos, device):
    pixels = wl.read(photos[1], device)
    for extension, options in {"jpg": {"quality": 75}, "png": {}, "webp": {}, "tiff": {}}.items():
        warpline.run(
            "rotate",
            photos[1],
            "-o",
            f"made.{extension}",
            "--angle",
            0,
            *(["--quality", 75] if options else []),
        )
        assert wl.encode(pixels, extension, **options) == (warpline.folder / f"made.{extension}").read_bytes()
    assert_same(
        np.asarray(Image.open(io.BytesIO(wl.encode(image(mode="RGBA"), "png")))),
        np.asarray(image(mode="RGBA")),
    )
    with pytest.raises(wl.UsageError, match="`quality`"):
        wl.encode(pixels, "png", quality=75)
    with pytest.raises(wl.InputError, match="`depth`"):
        wl.encode(np.linspace(-1e4, 1e4, 64).reshape(8, 8), "png")


def test_write_replaces_only_its_own_files(photos, out):
    before = photos[1].read_bytes()
    with pytest.raises(wl.InputError, match=r"b\.png.*`overwrite`") as failure:
        wl.write(photos[1], image())
    assert (failure.value.code, photos[1].read_bytes()) == ("exists", before)
    wl.write(photos[1], image(), overwrite=True)
    for seed in range(2):
        wl.write(out / "deep/new.PNG", image(seed=seed))
    assert_same(np.asarray(Image.open(photos[1])), np.asarray(image()))
    assert_same(np.asarray(Image.open(out / "deep/new.PNG")), np.asarray(image(seed=1)))
    with pytest.raises(wl.UsageError, match="extension"):
        wl.write(out / "a.pdf", image())


def evaluated(picture):
    width, height = picture.size
    size = (64, 64 * height // width) if width < height else (64 * width // height, 64)
    left, top = (round((side - 56) / 2) for side in size)
    return normalized(
        pillow_resize(picture.convert("RGB"), size, "bilinear")[top : top + 56, left : left + 56]
    )


def test_a_pipeline_stacks_paths_bytes_and_arrays(photos, device):
    evaluate = (
        wl.Pipeline()
        .resize(short_side=64, filter="bilinear")
        .crop(size=(56, 56))
        .normalize(MEAN, STD, dtype="f16", layout="chw")
    )
    expected = np.stack([evaluated(Image.open(path)) for path in photos])
    mixed = [
        photos[0],
        photos[1].read_bytes(),
        np.asarray(Image.open(photos[2])),
        *wl.read(photos[3:], device),
    ]
    for sources in [photos, iter(photos), mixed]:
        assert_same(host(evaluate(sources, device=device)), expected)
    assert_same(host(evaluate(photos[3], device=device)), expected[3])
    assert_same(host(evaluate(wl.read(photos[0], device))), expected[0])


def test_a_pipeline_is_its_functions_in_turn(photos, device):
    window = np.random.default_rng(0).random((16, 24, 1), np.float32)
    start = wl.Pipeline().resize(size=(24, 16), fit="fill")
    chained = start.dct().multiply(window).idct()(photos[:2], device=device)
    for path, row in zip(photos[:2], host(chained), strict=True):
        small = wl.resize(wl.read(path), size=(24, 16), fit="fill")
        np.testing.assert_allclose(row, wl.idct(wl.multiply(wl.dct(small), window)), atol=1e-3)
    assert start(photos, device=device).shape == (6, 16, 24, 3)
    indices, maxima = start.argmax(axis=0, values=True)(photos, device=device)
    assert_same(host(indices), host(start(photos)).argmax(1))
    assert_same(host(maxima), host(start(photos)).max(1))


def test_results_of_several_shapes_need_a_list(photos, device):
    halve = wl.Pipeline().resize(scale=0.5)
    with pytest.raises(wl.InputError, match=r"b\.png gives .* and .*a\.jpg gives"):
        halve(photos, device=device)
    for path, result in zip(photos, halve(photos, stack=False, device=device), strict=True):
        assert_same(host(result), wl.resize(wl.read(path, channels="rgb"), scale=0.5))


def test_a_random_pipeline_repeats_only_with_a_seed(photos):
    train = wl.Pipeline().random_resized_crop(8).random_flip()
    assert_same(train(photos, seed=3), train(photos, seed=3))
    assert not np.array_equal(train(photos), train(photos))


WRONG_PIPELINES = {
    "last step": lambda: wl.Pipeline().normalize(0, 1).resize(scale=2),
    "`std`": lambda: wl.Pipeline().normalize(0, 0),
    "`scale`": lambda: wl.Pipeline().random_resized_crop(8, scale=(1, 0.5)),
    "`p`": lambda: wl.Pipeline().random_flip(p=2),
    "no inputs": lambda: wl.Pipeline()([]),
    "`device`": lambda: wl.Pipeline()(image(), device="gpu"),
    "is random": lambda: wl.run("in", "out", wl.Pipeline().random_flip()),
}


@pytest.mark.parametrize("words", WRONG_PIPELINES)
def test_a_wrong_pipeline_is_refused(words):
    with pytest.raises(wl.UsageError, match=words):
        WRONG_PIPELINES[words]()


def test_a_gpu_that_is_missing_is_an_error(photos):
    with pytest.raises(wl.DeviceError, match="cuda:99"):
        wl.read(photos[0], device="cuda:99")


def test_run_and_audit_do_what_the_commands_do(on_device, photos, inputs, out):
    (inputs / "cut.jpg").write_bytes(photos[0].read_bytes()[:900])
    pipeline = wl.Pipeline().resize(size=(40, 40), fit="contain").rotate(angle=90)
    with pytest.warns(wl.InputWarning, match="1 of 7 inputs failed"):
        report = wl.run(
            inputs, out, pipeline, format=["png", "jpg"], background="red", device=on_device.device
        )
    ours = tree(out)
    out.rename(out.with_name("by Python"))
    steps = ["--step", "resize --size 40x40 --fit contain", "--step", "rotate --angle 90"]
    lines = on_device.on(
        "run",
        inputs,
        "-o",
        out,
        *steps,
        "--format",
        "png,jpg",
        "--background",
        "red",
        "--report",
        "-",
        code=1,
    )
    assert report == [json.loads(line) for line in lines.stdout.splitlines()]
    assert (ours, report.done, report.failed) == (tree(out), 6, 1)

    stacking = pipeline.normalize(MEAN, STD, layout="chw")
    wl.run(photos, out / "all.npy", stacking, stack=True, channels="rgb")
    assert_same(np.load(out / "all.npy"), stacking(photos))
    lines = on_device.on("audit", inputs, "--duplicates", 4, code=1)
    assert wl.audit(inputs, duplicates=4, device=on_device.device) == [
        json.loads(line) for line in lines.stdout.splitlines()
    ]


def test_the_evaluation_pipeline_is_torchvisions_bit_for_bit(data, device):
    transforms = pytest.importorskip("torchvision.transforms")
    theirs = transforms.Compose(
        [
            transforms.Resize(256),
            transforms.CenterCrop(224),
            transforms.ToTensor(),
            transforms.Normalize(MEAN, STD),
        ]
    )
    ours = (
        wl.Pipeline().resize(short_side=256, filter="bilinear").crop(224).normalize(MEAN, STD, layout="chw")
    )
    paths = sorted((data / "photos").iterdir())
    expected = np.stack([theirs(Image.open(path).convert("RGB")).numpy() for path in paths])
    assert_same(host(ours(paths, device=device, no_orient=True)), expected)
