"""Bands, depths, clamping, fills and nodata: no value is spoiled unasked."""

import cv2
import numpy as np
import pytest
import scipy.ndimage
from calls import COPY
from formats import saved
from pictures import assert_close, assert_same, codes, from_opencv, image, noise, read, srgb_encoded
from PIL import Image

tifffile = pytest.importorskip("tifffile")
TO_PNG = ["in", "-o", "out", "--format", "png"]
SHIFT = ["--matrix", "1,0,3,0,1,2,0,0,1"]


def tags_of(path):
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        return {tag.name: tag.value for tag in page.tags}


def with_nodata(value):
    return {"extratags": [(42113, "s", 0, str(value), True)]}


@pytest.mark.parametrize(
    ("photometric", "kinds"),
    [
        ("minisblack", (0,)),
        ("minisblack", (0, 0)),
        ("minisblack", (0, 0, 0)),
        ("minisblack", (0, 0, 2)),
        ("rgb", (0,)),
    ],
)
def test_bands_are_filtered_alone_and_written_back_as_bands(on_device, inputs, out, photometric, kinds):
    bands = noise(np.random.default_rng(0), (20, 30, len(kinds) + (3 if photometric == "rgb" else 1)))
    tifffile.imwrite(
        inputs / "a.tif", bands, photometric=photometric, planarconfig="contig", extrasamples=kinds
    )
    on_device.on(
        "run", "in", "-o", out, "--step", "resize --scale 0.5", "--step", "tensor transpose --axes 1,0,2"
    )
    each = [
        Image.fromarray(band).resize((15, 10), Image.Resampling.LANCZOS) for band in np.moveaxis(bands, 2, 0)
    ]
    assert_same(read(out / "a.npy"), np.stack(each, 2).transpose(1, 0, 2))
    on_device.resize("in", "-o", out, "--scale", 0.5)
    assert_same(tifffile.imread(out / "a.tif"), np.stack(each, 2))
    before, after = tags_of(inputs / "a.tif"), tags_of(out / "a.tif")
    assert all(after[name] == before[name] for name in ["ExtraSamples", "PhotometricInterpretation"])


def test_a_band_becomes_alpha_or_is_dropped_only_when_asked(on_device, inputs, out):
    bands = np.asarray(image(mode="RGBA"))
    tifffile.imwrite(inputs / "a.tif", bands, photometric="rgb", extrasamples=[0])
    six = np.concatenate([bands, bands[..., :2]], 2)
    tifffile.imwrite(
        inputs / "six.tif", six, photometric="rgb", planarconfig="contig", extrasamples=[2, 0, 0]
    )
    for record in on_device.report(*TO_PNG, *COPY, code=1).values():
        assert (record["error_code"], "--channels" in record["error"]) == ("mismatch", True)
    on_device.resize(*TO_PNG, *COPY, "--channels", "rgba")
    assert_same(read(out / "a.png"), bands)
    assert_same(read(out / "six.png"), bands)
    on_device.resize(*TO_PNG, *COPY, "--channels", "rgb")
    assert_same(read(out / "a.png"), bands[..., :3])


@pytest.mark.parametrize("call", ["polar in/a.png", "dct in/a.png", "resize field.npy --scale 1"])
def test_our_float_tiffs_of_two_channels_have_no_alpha(warpline, inputs, tmp_path, call):
    image(mode="LA").save(inputs / "a.png")
    warpline.save("field.npy", np.ones((4, 5, 2), np.float32))
    warpline.run(*call.split(), "-o", "a.tif")
    assert tags_of(tmp_path / "a.tif")["ExtraSamples"] == (0,)


@pytest.mark.parametrize("kind", [1, 2])
def test_cmyk_and_palettes_keep_their_alpha(on_device, inputs, out, kind):
    inks = Image.frombytes("CMYK", (40, 30), image(mode="RGBA").tobytes())
    alpha = np.asarray(image(mode="L", seed=1)).clip(128)
    stored = (
        np.asarray(inks)
        if kind == 2
        else np.round(np.asarray(inks) * (alpha[..., None] / 255)).astype(np.uint8)
    )
    tifffile.imwrite(
        inputs / "inks.tif", np.dstack([stored, alpha]), photometric="separated", extrasamples=[kind]
    )
    indexed = image().quantize(256).convert("PA")
    indexed.putalpha(Image.fromarray(alpha))
    indexed.save(inputs / "indexed.tif")
    on_device.resize(*TO_PNG, *COPY)
    assert_close(read(out / "inks.png"), np.dstack([inks.convert("RGB"), alpha]), 3 if kind == 1 else 0)
    assert_same(read(out / "indexed.png"), np.asarray(indexed.convert("RGBA")))


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize("compression", [None, "tga_rle"])
def test_a_tga_has_alpha_only_if_it_says_so(warpline, inputs, out, mode, compression):
    content = saved(image(mode=mode), "TGA", compression=compression)
    (inputs / "declared.tga").write_bytes(content)
    content[17] &= 0xF0
    (inputs / "padding.tga").write_bytes(content)
    warpline.resize(*TO_PNG, *COPY)
    assert_same(read(out / "declared.png"), np.asarray(image(mode=mode)))
    assert_same(read(out / "padding.png"), np.asarray(image(mode=mode))[..., :-1].squeeze())


@pytest.mark.parametrize("dtype", [np.uint16, np.int64, np.float32])
def test_a_stack_keeps_the_type_of_its_inputs(on_device, inputs, tmp_path, dtype):
    frames = np.random.default_rng(0).integers(104, 277, (3, 6, 7)).astype(dtype)
    for number, frame in enumerate(frames):
        if dtype == np.uint16:
            Image.fromarray(frame).save(inputs / f"{number}.png")
        else:
            np.save(inputs / str(number), frame)
    on_device.resize("in", "-o", "all.npy", "--stack", *COPY, "--filter", "nearest")
    assert_same(read(tmp_path / "all.npy"), frames[..., None])


@pytest.mark.parametrize("dtype", [np.uint32, np.int32])
def test_wide_labels_survive_nearest(on_device, inputs, out, dtype):
    labels = (2**24 + np.arange(12).reshape(3, 4)).astype(dtype)
    tifffile.imwrite(inputs / "a.tif", labels)
    on_device.resize("in", "-o", out, "--scale", 2, "--filter", "nearest")
    assert_same(tifffile.imread(out / "a.tif"), labels.repeat(2, 0).repeat(2, 1))
    on_device.resize("in", "-o", out, "--size", "4x4", "--fit", "contain", "--filter", "nearest")
    assert np.array_equal(tifffile.imread(out / "a.tif"), np.pad(labels, [(0, 1), (0, 0)]))


@pytest.mark.parametrize(
    ("dtype", "tags", "low", "high"),
    [
        (np.uint16, [(281, "H", 1, 4095)], 0, 4095),
        (np.uint16, [(280, "H", 1, 100), (281, "H", 1, 1023)], 100, 1023),
        (np.int16, [(340, "h", 1, -1000), (341, "h", 1, 3000)], -1000, 3000),
    ],
)
def test_a_reduction_scales_by_the_declared_range(on_device, inputs, tmp_path, dtype, tags, low, high):
    values = np.linspace(low, high, 600).reshape(20, 30).astype(dtype)
    tifffile.imwrite(inputs / "a.tif", values, extratags=tags)
    on_device.resize("in", "-o", "same", *COPY)
    assert np.array_equal(tifffile.imread(tmp_path / "same/a.tif"), values)
    for folder in ["in", "same"]:
        on_device.resize(folder, "-o", "out", *COPY, "--format", "bmp")
        assert_close(read(tmp_path / "out/a.bmp"), (values.astype(float) - low) / (high - low) * 255, 0.5)


def test_values_that_the_output_would_wreck_fail_unless_a_depth_is_given(on_device, inputs, out):
    rng = np.random.default_rng(0)
    unit = rng.random((40, 50), np.float32)
    stars = np.where(unit > 0.998, 4000, 20 * unit)
    tifffile.imwrite(inputs / "signed.tif", (3000 * unit).astype(np.int16))
    tifffile.imwrite(inputs / "just-over.tif", (104 + 173 * unit).astype(np.int16))
    tifffile.imwrite(inputs / "heights.tif", np.where(unit > 0.6, 900 * unit, 0))
    Image.fromarray((104 + 173 * unit).astype(np.uint16)).save(inputs / "dim.png")
    labels = np.dstack([(5 * unit).astype(np.uint16)] * 3 + [np.full(unit.shape, 65535, np.uint16)])
    cv2.imwrite(inputs / "labels.png", labels)
    for name, array in {"unit": unit, "stars": stars, "flow": 100 * unit - 50, "tiny": unit * 1e-6}.items():
        np.save(inputs / name, array)
    job = ["in", "-o", "out", "--scale", 0.5, "--format", "bmp"]
    for record in on_device.report(*job, code=1).values():
        assert (record.get("error_code"), "--depth" in record.get("error", "")) == ("mismatch", True), record
    assert not out.exists()
    assert all("warnings" in record for record in on_device.report(*job, "--depth", 8).values())


def test_signed_samples_are_levels(on_device, inputs, out):
    values = np.arange(600, dtype=np.int16).reshape(20, 30)
    tifffile.imwrite(inputs / "a.tif", values)
    tifffile.imwrite(inputs / "low.tif", values // 3)
    assert codes(on_device.report(*TO_PNG, *COPY, code=1)) == {"a.tif": "mismatch", "low.tif": None}
    assert_same(read(out / "low.png"), (values // 3).astype(np.uint8))
    on_device.resize(*TO_PNG, *COPY, "--depth", 16)
    assert_same(read(out / "a.png"), values.astype(np.uint16))


def test_ringing_highlights_and_small_labels_wreck_nothing(on_device, inputs, tmp_path):
    rng = np.random.default_rng(0)
    dots = (rng.random((64, 64)) > 0.5).astype(np.uint8)
    np.save(inputs / "dots.npy", 255.0 * dots)
    np.save(inputs / "labels.npy", dots.astype(np.int64))
    tifffile.imwrite(inputs / "sun.tif", np.where(rng.random((64, 64)) > 0.9, 500, 0.2).astype(np.float32))
    assert not any("warnings" in record for record in on_device.report(*TO_PNG, "--scale", 2.3).values())
    Image.fromarray(255 * dots).save(tmp_path / "dots.png")
    Image.fromarray(dots).save(tmp_path / "mask.png")
    for name, keep in [("dots", 20), ("dots", 50), ("dots", 61), ("mask", 64)]:
        on_device.on("dct", f"{name}.png", "-o", "coef.npy", "--keep", f"{keep}x{keep}")
        assert "warning" not in on_device.on("idct", "coef.npy", "-o", "back.png").stderr
    assert_same(read(tmp_path / "back.png"), dots)


def test_every_piece_of_a_batch_is_judged(on_device):
    batch = np.full((40, 30, 30, 3), 100, np.float32)
    batch[-1] = 4000
    job = [on_device.save("batch.npy", batch), "-o", "out", *COPY, "--dtype", "u8", "--memory", "100K"]
    assert "not within 0..255" in on_device.resize(*job).stderr


@pytest.mark.parametrize(("depth", "top"), [([], 255), (["--depth", 16], 65535)])
def test_linear_light_gets_the_srgb_curve_as_integers(on_device, inputs, out, depth, top):
    light = np.random.default_rng(0).random((20, 30, 3), np.float32) ** 3 * 1.5
    cv2.imwrite(inputs / "a.hdr", light)
    on_device.resize("in/a.hdr", "-o", "in/via.tif", *COPY)
    on_device.resize(*TO_PNG, *COPY, *depth)
    expected = top * srgb_encoded(from_opencv(inputs / "a.hdr").clip(0, 1).astype(float))
    assert_close(from_opencv(out / "a.png"), expected, 0.6)
    assert (out / "via.png").read_bytes() == (out / "a.png").read_bytes()


def test_logluv_keeps_its_range(warpline, inputs, out):
    light = (
        np.full((8, 8, 3), (0.2, 0.3, 0.4), np.float32)
        * np.geomspace(0.01, 1000, 8, dtype=np.float32)[:, None]
    )
    cv2.imwrite(inputs / "a.tif", light, [cv2.IMWRITE_TIFF_COMPRESSION, 34676])
    assert tags_of(inputs / "a.tif")["PhotometricInterpretation"] == 32845
    warpline.resize("in", "-o", out, *COPY, "--format", "npy")
    np.testing.assert_allclose(read(out / "a.npy"), from_opencv(inputs / "a.tif"), rtol=2e-3)


@pytest.mark.parametrize(
    "call",
    [
        ["resize", "--size", "30x40", "--fit", "contain"],
        ["homography", *SHIFT],
        ["polar", "--mode", "unwrap", "--center", "-90,-90"],
    ],
)
@pytest.mark.parametrize(
    ("dtype", "background", "fill"),
    [
        ("u1", None, 255),
        ("u2", None, 0),
        ("f4", None, 0),
        ("u2", "white", 65535),
        ("u1", 7, 7),
        ("u2", 1000, 1000),
        ("f4", -0.25, -0.25),
        ("f4", "nan", np.nan),
        ("u1", 1000, None),
        ("u2", "nan", None),
    ],
)
def test_the_fill(on_device, inputs, out, call, dtype, background, fill):
    tifffile.imwrite(inputs / "a.tif", np.full((20, 30), 100, dtype))
    np.save(inputs / "b.npy", np.full((20, 30, 2), 100, dtype))
    flags = [] if background is None else ["--background", background]
    done = on_device.on(*call, "in", "-o", out, *flags, code=0 if fill is not None else 1)
    if fill is None:
        assert "2 failed" in done.stderr
    else:
        np.testing.assert_array_equal(
            [tifffile.imread(out / "a.tif")[0, 0], *read(out / "b.npy")[0, 0]], fill
        )


def test_aligned_16_bit_frames_get_a_border_of_zero_and_the_references_resolution(
    on_device, inputs, out, tmp_path
):
    scene = scipy.ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(260, 340)), 2)
    scene = (190 + 86 * scene / np.abs(scene).max()).astype(np.uint16)
    Image.fromarray(scene[:240, :320]).save(tmp_path / "reference.png", dpi=(600, 300))
    Image.fromarray(scene[20:, 20:]).save(inputs / "a.png", dpi=(150, 150))
    on_device.on("homography", "in", "--reference", "reference.png", "-o", out)
    assert read(out / "a.png")[:19].max() == 0
    assert_close(read(out / "a.png")[21:, 21:], scene[21:240, 21:320], 1)
    assert Image.open(out / "a.png").info["dpi"] == pytest.approx((600, 300), abs=0.02)


@pytest.mark.parametrize(
    "call",
    [
        ["resize", "--scale", 0.5],
        ["resize", "--size", "70x70", "--fit", "contain", "--filter", "bicubic"],
        ["homography", "--matrix", "0.9,0.2,1.5,-0.2,0.9,4.3,0,0,1", "--filter", "lanczos"],
        ["polar", "--mode", "unwrap"],
    ],
)
@pytest.mark.parametrize(
    ("dtype", "nodata"), [("f4", -9999), ("i2", -32768), ("u2", 65535), ("u1", 0), ("f8", np.nan)]
)
def test_no_value_is_computed_from_nodata(on_device, inputs, out, call, dtype, nodata):
    heights = np.full((40, 50), 100, dtype)
    heights[10:22, 15:31] = nodata
    tifffile.imwrite(inputs / "a.tif", heights, **with_nodata(nodata))
    on_device.on(*call, "in", "-o", out)
    result = tifffile.imread(out / "a.tif")
    is_void = np.isnan(result) if np.isnan(nodata) else result == nodata
    assert 0.05 < is_void.mean() < 0.5
    np.testing.assert_allclose(result[~is_void], 100, rtol=1e-6)
    np.testing.assert_equal(float(tags_of(out / "a.tif")["GDAL_NODATA"]), nodata)


def test_away_from_nodata_values_are_filtered_and_numbers_say_where_it_is(on_device, inputs, out, tmp_path):
    heights = np.random.default_rng(0).uniform(1, 900, (40, 50)).astype(np.float32)
    tifffile.imwrite(tmp_path / "whole.tif", heights, **with_nodata(-9999))
    expected = np.asarray(Image.fromarray(heights).resize((25, 20), Image.Resampling.LANCZOS))
    heights[0, 0] = -9999
    tifffile.imwrite(inputs / "a.tif", heights, **with_nodata(-9999))
    on_device.resize("in", "-o", out, "--scale", 0.5)
    assert_close(tifffile.imread(out / "a.tif")[4:], expected[4:], 1e-3)
    on_device.on("polar", "in", "-o", out, "--only", "magnitude")
    assert np.argwhere(np.isnan(read(out / "a.npy"))).max() == 1
    assert "no data" in on_device.on("dct", "in", "-o", out, code=1).stderr
    # A file that declares a nodata value but holds none is transformed.
    on_device.on("dct", "whole.tif", "-o", out)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.uint32])
@pytest.mark.parametrize(
    "call",
    ["resize --scale 1", "resize --size 8x6 --filter nearest", "tensor slice --axis 0 --start 0 --length 6"],
)
def test_moved_integers_keep_their_type(on_device, tmp_path, dtype, call):
    labels = np.iinfo(dtype).max - np.arange(48, dtype=dtype).reshape(6, 8)
    tifffile.imwrite(tmp_path / "a.tif", labels)
    on_device.on(*call.split(), "a.tif", "-o", "b.tif")
    assert_same(tifffile.imread(tmp_path / "b.tif"), labels)


def test_filtered_integers_are_still_levels_in_a_float_tiff(on_device, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8), 100, np.int16))
    on_device.on("resize", "a.tif", "-o", "b.tif", "--scale", 0.5)
    on_device.on("resize", "b.tif", "-o", "c.tif", "--scale", 0.5)
    on_device.on("resize", "c.tif", "-o", "d.png", *COPY)
    assert_same(read(tmp_path / "d.png"), np.full((2, 2), 100, np.uint8))


@pytest.mark.parametrize("values", [np.linspace(0.3, 1.9, 64), np.arange(64) % 4])
def test_floats_that_are_largely_beyond_white_are_no_picture(warpline, tmp_path, values):
    tifffile.imwrite(tmp_path / "a.tif", values.reshape(8, 8).astype(np.float32))
    assert "clamp" in warpline.run("resize", "a.tif", "-o", "b.png", *COPY, code=1).stderr


def test_imagejs_table_for_display_is_no_palette(warpline, tmp_path):
    levels = noise(np.random.default_rng(0), (6, 8), np.uint16)
    table = np.tile(np.arange(256, dtype=np.uint16) * 257, (3, 1))
    tifffile.imwrite(tmp_path / "a.tif", levels, imagej=True, colormap=table)
    warpline.run("resize", "a.tif", "-o", "b.tif", *COPY)
    assert_same(tifffile.imread(tmp_path / "b.tif"), levels)
