"""The JPEG codecs of both devices, against Pillow and against each other."""

import itertools

import numpy as np
import pytest
from devices import bench, check_damaged_on_both, counts, run_on_both, with_damage
from pictures import photo
from PIL import Image


def write_plain_files(folder, seed=0, progressive=False):
    rng = np.random.default_rng(seed)
    sizes = [(1, 1), (3, 2), (7, 9), (17, 16), (131, 67), (640, 481)]
    for number, (size, subsampling, mode) in enumerate(itertools.product(sizes, range(3), ["RGB", "L"])):
        photo(rng, *size).convert(mode).save(
            folder / f"{number}.jpg",
            quality=int(rng.integers(1, 101)),
            subsampling=subsampling,
            restart_marker_blocks=int(rng.choice([0, 1, 7])),
            optimize=bool(rng.integers(2)) and size[0] < 600,
            progressive=progressive,
        )
    return sorted(folder.iterdir())


@pytest.mark.parametrize("progressive", [False, True])
def test_pixels_are_pillows(on_device, inputs, out, progressive):
    paths = write_plain_files(inputs, progressive=progressive)
    record = bench(on_device, inputs, "-o", out, "--scale", 1, "--format", "npy")
    assert record["decoded"] == counts(on_device.device, len(paths))
    assert record["encoded"] == counts(on_device.device, 0)
    for path in paths:
        assert np.array_equal(np.load(out / f"{path.stem}.npy"), Image.open(path)), path.name


@pytest.mark.parametrize(("quality", "subsampling"), [(90, "420"), (100, "444"), (1, "422"), (55, "420")])
def test_files_are_pillows(on_device, inputs, out, tmp_path, quality, subsampling):
    paths = write_plain_files(inputs, quality)
    flags = ["--size", "45x38", "--fit", "fill", "--quality", quality, "--subsampling", subsampling]
    assert bench(on_device, inputs, "-o", out, *flags)["encoded"] == counts(on_device.device, len(paths))
    for path in paths:
        expected = Image.open(path).resize((45, 38), Image.Resampling.LANCZOS)
        options = {"subsampling": ":".join(subsampling)} if expected.mode == "RGB" else {}
        expected.save(tmp_path / "expected.jpg", quality=quality, **options)
        assert (out / path.name).read_bytes() == (tmp_path / "expected.jpg").read_bytes(), path.name


def test_other_files_go_to_the_threads_in_the_same_run(on_device, inputs, out):
    picture = photo(np.random.default_rng(1), 90, 70)
    picture.save(inputs / "plain.jpg")
    picture.save(inputs / "progressive.jpg", progressive=True)
    picture.save(inputs / "rgb.jpg", keep_rgb=True)
    picture.convert("CMYK").save(inputs / "cmyk.jpg")
    picture.save(inputs / "png.png")
    (inputs / "junk.jpg").write_bytes((inputs / "plain.jpg").read_bytes()[:-2] + bytes(40) + b"\xff\xd9")
    record = bench(on_device, inputs, "-o", out, "--scale", 0.5, "--format", "jpg")
    assert record["decoded"] == counts(on_device.device, 3, on_cpu=3)
    assert record["encoded"] == counts(on_device.device, 6)
    assert (
        (out / "junk.jpg").read_bytes()
        == (out / "progressive.jpg").read_bytes()
        == (out / "plain.jpg").read_bytes()
    )


@pytest.mark.parametrize("progressive", [False, True])
def test_damaged_files_get_the_same_verdicts_and_bytes_on_cuda(
    warpline, on_gpu, inputs, tmp_path, progressive
):
    (tmp_path / "good").mkdir()
    good = [path.read_bytes() for path in write_plain_files(tmp_path / "good", progressive=progressive)[18:]]
    contents = (content for _, content in with_damage(np.random.default_rng(2), good))
    check_damaged_on_both(warpline, on_gpu, inputs, contents, 1000 if progressive else 2000, "jpg")


def test_large_progressive_files_wait_among_small_ones(on_device, inputs, out):
    rng = np.random.default_rng(3)
    for number, size in enumerate([(2000, 1500), (90, 70), (1801, 1203), (300, 200)]):
        photo(rng, *size).save(inputs / f"{number}.jpg", progressive=True, restart_marker_rows=number // 2)
    record = bench(on_device, inputs, "-o", out, "--scale", 1, "--format", "npy")
    assert record["decoded"] == counts(on_device.device, 4)
    for path in inputs.iterdir():
        assert np.array_equal(np.load(out / f"{path.stem}.npy"), Image.open(path)), path.name


def test_real_files_get_the_same_verdicts_and_bytes_on_cuda(warpline, on_gpu, data, inputs):
    for number, path in enumerate(sorted(data.rglob("*.[jJ][pP]*[gG]"))):
        (inputs / f"{number}.jpg").symlink_to(path)
    assert len(run_on_both(warpline, on_gpu, inputs, "--scale", 0.7)) > 50
