"""The merged pictures of Photoshop documents."""

import struct

import numpy as np
import pytest
from calls import FOLDER_TO_ARRAYS
from formats import psd_bytes
from pictures import assert_close, assert_same, codes, image, noise, read
from PIL import Image


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("packed", [False, True])
def test_gray_and_rgb_of_every_depth(warpline, inputs, out, packed, large):
    arrays = {}
    for mode, shape in [(1, (7, 300)), (3, (7, 300, 3))]:
        for dtype in ["u1", "u2", "f4"]:
            array = noise(np.random.default_rng(mode), shape, np.uint16).astype(dtype)
            array[2:4] = 0
            arrays[f"{mode}{dtype}"] = array
            (inputs / f"{mode}{dtype}.psd").write_bytes(psd_bytes(array, mode, packed, large=large))
    warpline.resize(*FOLDER_TO_ARRAYS)
    for name, array in arrays.items():
        assert_same(read(out / f"{name}.npy"), array, name)


@pytest.mark.parametrize("packed", [False, True])
def test_cmyk_is_pillows(warpline, inputs, out, packed):
    (inputs / "a.psd").write_bytes(psd_bytes(np.asarray(image(mode="RGBA")), 4, packed))
    warpline.resize(*FOLDER_TO_ARRAYS)
    assert_same(read(out / "a.npy"), np.asarray(Image.open(inputs / "a.psd").convert("RGB")))


def test_a_fourth_channel_is_alpha_unless_it_is_a_saved_selection(warpline, inputs, out):
    colors, alpha = np.asarray(image()), np.asarray(image(mode="L")).clip(128)[..., None]
    merged = np.dstack([np.round(255 + (colors - 255.0) * alpha / 255).astype(np.uint8), alpha])
    (inputs / "transparent.psd").write_bytes(psd_bytes(merged, layers=-1))
    (inputs / "layered.psd").write_bytes(psd_bytes(merged, layers=1))
    (inputs / "flat.psd").write_bytes(psd_bytes(merged, resources={1006: b"\7Alpha 1"}))
    warpline.resize(*FOLDER_TO_ARRAYS)
    assert_close(read(out / "transparent.npy"), np.dstack([colors, alpha]), 1)
    for name in ["layered", "flat"]:
        assert_same(read(out / f"{name}.npy"), merged[..., :3], name)


def test_the_profile_and_the_resolution_are_carried(warpline, inputs, out):
    profile = bytes(16) + b"RGB " + bytes(201)
    resources = {1039: profile, 1005: struct.pack(">I4xI4x", 300 << 16, 200 << 16)}
    (inputs / "a.psd").write_bytes(psd_bytes(np.asarray(image()), resources=resources))
    warpline.resize("in", "-o", out, "--scale", 1, "--format", "tiff")
    info = Image.open(out / "a.tiff").info
    assert (info["icc_profile"], info["dpi"]) == (profile, (300, 200))


def test_documents_that_have_no_picture_to_read(warpline, inputs):
    array = np.asarray(image())
    (inputs / "unmerged.psd").write_bytes(psd_bytes(array, resources={1057: b"\0\0\0\1\0"}))
    (inputs / "duotone.psd").write_bytes(psd_bytes(array[..., 0], 8))
    (inputs / "long-run.psd").write_bytes(psd_bytes(array[:1, :2], packed=True)[:-3] + b"\x81\0\0")
    records = warpline.report(*FOLDER_TO_ARRAYS, code=1)
    assert codes(records) == {
        "unmerged.psd": "unsupported",
        "duotone.psd": "unsupported",
        "long-run.psd": "damaged",
    }
    assert "without a merged picture" in records["in/unmerged.psd"]["error"]
