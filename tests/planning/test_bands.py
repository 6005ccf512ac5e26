"""Pictures of more than four channels, against the same call on each band alone."""

import numpy as np
import pytest
import scipy.fft
import tifffile
from pictures import assert_same, noise

CALLS = [
    ["resize", "--size", "17x13", "--fit", "fill"],
    ["resize", "--size", "50x50", "--fit", "contain", "--linear"],
    ["resize", "--scale", "0.5", "--filter", "nearest"],
    ["homography", "--matrix", "1,0.1,2,0,0.9,-3,0,0,1"],
    ["polar", "--mode", "unwrap"],
]


def write(path, array, **options):
    tifffile.imwrite(
        path, array, photometric="minisblack", planarconfig="contig" if array.ndim == 3 else None, **options
    )


def bands(dtype, count=7):
    rng = np.random.default_rng(count)
    return rng.random((30, 40, count), dtype) if dtype == np.float32 else noise(rng, (30, 40, count), dtype)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("call", CALLS, ids=" ".join)
def test_each_band_gives_what_it_gives_alone(on_device, tmp_path, call, dtype):
    array = bands(dtype, 10)
    (tmp_path / "in").mkdir()
    turned = {"extratags": [(274, "H", 1, 6, True)]}
    write(tmp_path / "in/all.tif", array, **turned)
    for band in range(10):
        write(tmp_path / f"in/{band}.tif", array[..., band], **turned)
    on_device.on(*call, "in", "-o", "out")
    alone = [tifffile.imread(tmp_path / f"out/{band}.tif") for band in range(10)]
    assert_same(tifffile.imread(tmp_path / "out/all.tif"), np.stack(alone, -1))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("stored", "options"), [("npy", []), ("npy", ["--axes", "0,1"]), ("tiff", ["--block", 8])]
)
def test_bands_come_back_from_their_coefficients(on_device, tmp_path, dtype, stored, options):
    array = bands(dtype)
    write(tmp_path / "a.tif", array)
    on_device.on("dct", "a.tif", "-o", f"c.{stored}", *options)
    if stored == "npy" and not options:
        expected = scipy.fft.dctn(array.astype(float), axes=(0, 1), norm="ortho")
        np.testing.assert_allclose(np.load(tmp_path / "c.npy"), expected, atol=1e-6 * expected.max())
    on_device.on("idct", f"c.{stored}", "-o", "back.tif", "--depth", 8 * array.itemsize)
    assert_same(tifffile.imread(tmp_path / "back.tif"), array)


@pytest.mark.parametrize("axes", [None, (0, 1), (1,), (0, 1, 2)])
def test_the_lowest_coefficients_of_bands_are_kept(on_device, tmp_path, axes):
    array = bands(np.uint8, 5)
    write(tmp_path / "a.tif", array)
    flags = ["--axes", ",".join(map(str, axes))] if axes else []
    on_device.on("dct", "a.tif", "-o", "c.npy", "--keep", "4x3", *flags)
    expected = scipy.fft.dctn(array.astype(float), axes=axes or (0, 1), norm="ortho")
    expected[:, 4:] = 0
    if axes != (1,):
        expected[3:] = 0
    np.testing.assert_allclose(np.load(tmp_path / "c.npy"), expected, atol=1e-6 * expected.max())


@pytest.mark.parametrize("call", [["dct"], ["polar", "--mode", "spectrum"]], ids=" ".join)
def test_a_preview_of_bands_names_its_limit(warpline, tmp_path, call):
    write(tmp_path / "a.tif", bands(np.uint8, 5))
    done = warpline.on(*call, "a.tif", "-o", "b.npy", "--preview", code=1)
    assert "--preview takes at most four channels, and the picture has 5" in done.stderr


def test_bands_come_back_from_their_spectrum(on_device, tmp_path):
    array = bands(np.uint8, 6)
    write(tmp_path / "a.tif", array)
    on_device.on("polar", "a.tif", "-o", "s.npy", "--mode", "spectrum")
    assert np.load(tmp_path / "s.npy").shape == (30, 40, 6, 2)
    on_device.on("polar", "s.npy", "-o", "back.tif", "--mode", "spectrum", "--inverse", "--depth", 8)
    assert_same(tifffile.imread(tmp_path / "back.tif"), array)


def test_each_band_has_its_own_mean_and_deviation(on_device, tmp_path):
    array = bands(np.uint16, 5)
    write(tmp_path / "a.tif", array)
    mean, deviation = np.float32([0.1, 0.2, 0.3, 0.4, 0.5]), np.float32(0.25)
    flags = ["--mean", "0.1,0.2,0.3,0.4,0.5", "--std", 0.25, "--layout", "chw"]
    on_device.resize("a.tif", "-o", "a.npy", "--stack", "--scale", 1, *flags)
    expected = (array.astype(np.float32) / np.float32(65535) - mean) / deviation
    assert_same(np.load(tmp_path / "a.npy"), expected.transpose(2, 0, 1)[None])


@pytest.mark.parametrize(
    "call",
    [
        ["resize", "--scale", 1, "-o", "b.png"],
        ["resize", "--scale", 1, "-o", "b.tif", "--channels", "gray"],
        ["polar", "-o", "b.npy"],
        ["dct", "-o", "b.npy", "--preview"],
    ],
)
def test_what_needs_colours_refuses_bands(warpline, tmp_path, call):
    write(tmp_path / "a.tif", bands(np.uint8))
    assert '"mismatch"' in warpline.run(*call, "a.tif", "--report", "-", code=1).stdout
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]


def test_bands_that_are_sliced_or_multiplied_are_still_a_picture(on_device, tmp_path):
    array = bands(np.uint16, 13)
    write(tmp_path / "a.tif", array)
    steps = ["--step", "tensor slice --axis -1 --start 2 --length 6", "--step", "resize --scale 1"]
    on_device.on("run", "a.tif", "-o", "b.tif", *steps)
    assert_same(tifffile.imread(tmp_path / "b.tif"), array[..., 2:8])
    on_device.on(
        "tensor",
        "multiply",
        "a.tif",
        "--with",
        on_device.save("k.npy", np.arange(13, dtype="f")),
        "-o",
        "c.tif",
    )
    assert_same(tifffile.imread(tmp_path / "c.tif"), array * np.arange(13, dtype="f"))
    assert "40x30, 13 channels" in on_device.run("info", "a.tif").stdout
