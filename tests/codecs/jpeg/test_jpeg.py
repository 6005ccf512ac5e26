"""The JPEG codecs of both devices, against Pillow and against each other."""

import itertools
import json

import numpy as np
import pytest
from pictures import photo
from PIL import Image


def write_plain_files(folder, seed=0):
    rng = np.random.default_rng(seed)
    sizes = [(1, 1), (3, 2), (7, 9), (17, 16), (131, 67), (640, 481)]
    for number, (size, subsampling, mode) in enumerate(itertools.product(sizes, range(3), ["RGB", "L"])):
        photo(rng, *size).convert(mode).save(
            folder / f"{number}.jpg",
            quality=int(rng.integers(1, 101)),
            subsampling=subsampling,
            restart_marker_blocks=int(rng.choice([0, 1, 7])),
            optimize=bool(rng.integers(2)) and size[0] < 600,
        )
    return sorted(folder.iterdir())


def bench(warpline, *arguments, **options):
    return json.loads(warpline.resize(*arguments, "--bench-json", "-", **options).stdout)


def counts(device, on_device, on_cpu=0):
    return {"cpu": on_cpu, "gpu": on_device} if device == "cuda" else {"cpu": on_cpu + on_device, "gpu": 0}


def test_pixels_are_pillows(on_device, inputs, out):
    paths = write_plain_files(inputs)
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
    assert record["decoded"] == counts(on_device.device, 1, on_cpu=5)
    assert record["encoded"] == counts(on_device.device, 6)
    assert (
        (out / "junk.jpg").read_bytes()
        == (out / "progressive.jpg").read_bytes()
        == (out / "plain.jpg").read_bytes()
    )


def run_on_both(warpline, on_gpu, *arguments):
    """The CPU's report, having checked that the GPU gives the same report and files."""
    results = []
    for program in (warpline, on_gpu):
        report = program.report(*arguments, "-o", "out", code=None)
        files = {path.name: path.read_bytes() for path in (program.folder / "out").iterdir()}
        (program.folder / "out").rename(program.folder / program.device)
        results.append((report, files))
    (cpu_report, cpu_files), (gpu_report, gpu_files) = results
    assert [name for name in cpu_report if cpu_report[name] != gpu_report[name]] == []
    assert [name for name in cpu_files | gpu_files if cpu_files.get(name) != gpu_files.get(name)] == []
    return cpu_report


def test_damaged_files_get_the_same_verdicts_and_bytes_on_cuda(warpline, on_gpu, inputs):
    rng = np.random.default_rng(2)
    good = [path.read_bytes() for path in write_plain_files(inputs)[18:]]
    for number in range(12000):
        content = bytearray(good[number % len(good)])
        if number % 6 == 1:
            del content[rng.integers(len(content)) :]
        elif number % 6 > 1:
            for place in rng.integers(len(content), size=rng.choice([1, 1, 4])):
                content[place] ^= 1 << rng.integers(8)
        (inputs / f"{number:05}-{'damaged' if number % 6 else 'good'}.jpg").write_bytes(content)
        good.append(good.pop(rng.integers(len(good))))
    report = run_on_both(warpline, on_gpu, inputs, "--scale", 0.5)
    damaged = [record["status"] for name, record in report.items() if "damaged" in name.rpartition("/")[2]]
    assert len(damaged) == 10000
    assert min(damaged.count("ok"), damaged.count("failed")) > 2000
    assert all(record["status"] == "ok" for name, record in report.items() if name.endswith("good.jpg"))


def test_real_files_get_the_same_verdicts_and_bytes_on_cuda(warpline, on_gpu, data, inputs):
    for number, path in enumerate(sorted(data.rglob("*.[jJ][pP]*[gG]"))):
        (inputs / f"{number}.jpg").symlink_to(path)
    assert len(run_on_both(warpline, on_gpu, inputs, "--scale", 0.7)) > 50
