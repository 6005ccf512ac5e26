"""TIFFs of more than four channels, against Pillow and tifffile."""

import json

import numpy as np
import pytest
from calls import COPY
from pictures import assert_close, assert_same, codes, read
from sequences import resized, stack

tifffile = pytest.importorskip("tifffile")


@pytest.mark.parametrize("planes", [False, True])
@pytest.mark.parametrize(("channels", "photometric"), [(5, "minisblack"), (6, "rgb"), (31, "minisblack")])
def test_each_of_many_channels_is_resized_alone(on_device, inputs, out, channels, photometric, planes):
    bands = stack((channels, 30, 40))
    tifffile.imwrite(
        inputs / "a.tif",
        bands if planes else np.moveaxis(bands, 0, 2),
        photometric=photometric,
        planarconfig="separate" if planes else "contig",
    )
    on_device.resize(inputs, "-o", out, "--size", "20x15", "--format", "tiff,npy")
    expected = np.moveaxis(resized(bands, (20, 15)), 0, 2)
    assert_same(read(out / "a.npy"), expected)
    with tifffile.TiffFile(out / "a.tif") as result, tifffile.TiffFile(inputs / "a.tif") as source:
        assert_same(result.asarray(), expected)
        assert result.pages[0].photometric == source.pages[0].photometric
        assert result.pages[0].extrasamples == source.pages[0].extrasamples


def test_five_real_bands_go_through_other_operations(on_device, data, tmp_path):
    path = data / "cases/tiff_five_bands.tif"
    assert json.loads(on_device.run("info", path, "--json").stdout)["channels"] == 5
    on_device.on("dct", path, "-o", "coef.tif")
    expected = pytest.importorskip("scipy.fft").dctn(tifffile.imread(path) * 1.0, axes=(0, 1), norm="ortho")
    assert_close(tifffile.imread(tmp_path / "coef.tif"), expected, 1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "bmp"])
def test_no_other_picture_format_holds_five_bands(warpline, data, extension):
    path = data / "cases/tiff_five_bands.tif"
    records = warpline.report(path, "-o", "out", *COPY, "--format", extension, code=1)
    assert codes(records) == {path.name: "mismatch"}


def test_channels_takes_the_colours_and_alpha_from_among_more(warpline, inputs, out):
    values = stack((6, 7, 6))
    extras = ["unassalpha", "unspecified", "unspecified"]
    tifffile.imwrite(inputs / "a.tif", values, photometric="rgb", planarconfig="contig", extrasamples=extras)
    warpline.resize(inputs, "-o", out, *COPY, "--channels", "rgba", "--format", "png")
    assert_same(read(out / "a.png"), values[..., :4])
