"""`combine`, against NumPy and scenes whose truth is known."""

import os
import subprocess
import warnings

import cv2
import numpy as np
import pytest
import scenes
import tifffile
from alignments import shift, texture
from calls import json_lines
from pictures import assert_same, image, noise, read, srgb_profile
from PIL import Image

REDUCTIONS = {"mean": np.nanmean, "median": np.nanmedian, "max": np.nanmax}
SCENE = texture(9, (330, 600))


def reduced(method, stack, kind):
    with warnings.catch_warnings(action="ignore"):
        values = REDUCTIONS[method](np.asarray(stack, float), axis=0)
    return (np.rint(values) if np.issubdtype(kind, np.integer) else values).astype(kind)


def save_views(folder, places, gains=None):
    for number, (left, top) in enumerate(places):
        part = SCENE[top : top + 200, left : left + 260] * (gains[number] if gains else 1)
        Image.fromarray(part.round().astype(np.uint8)).save(folder / f"{number}.png")


@pytest.mark.parametrize("method", REDUCTIONS)
@pytest.mark.parametrize(
    ("kind", "channels", "count"),
    [
        (np.uint8, (), 1),
        (np.uint8, (3,), 2),
        (np.uint16, (), 37),
        (np.uint16, (3,), 8),
        (np.float32, (), 5),
        (np.float64, (2,), 6),
    ],
)
def test_it_is_numpys(on_device, tmp_path, method, kind, channels, count):
    stack = noise(
        np.random.default_rng(count), (count, 21, 301, *channels), np.uint8 if kind == np.uint8 else np.uint16
    ).astype(kind)
    for number, picture in enumerate(stack):
        on_device.save(f"in/{number}.npy", picture)
    on_device.on("combine", "in", "--method", method, "-o", "a.npy")
    assert_same(read(tmp_path / "a.npy"), reduced(method, stack, kind))


@pytest.mark.parametrize("method", REDUCTIONS)
def test_pages_frames_and_the_pictures_of_a_batch_all_count(on_device, inputs, tmp_path, method):
    stack = noise(np.random.default_rng(0), (12, 20, 30, 3))
    tifffile.imwrite(inputs / "a.tif", stack[:5], photometric="rgb")
    frames = list(map(Image.fromarray, stack[5:8]))
    frames[0].save(inputs / "b.png", save_all=True, append_images=frames[1:])
    np.save(inputs / "c.npy", stack[8:11])
    Image.fromarray(stack[11]).save(inputs / "d.bmp")
    on_device.on("combine", inputs, "--method", method, "-o", "a.png")
    assert_same(read(tmp_path / "a.png"), reduced(method, stack, np.uint8))
    on_device.on(
        "combine", inputs / "a.tif", inputs / "b.png", "--frames", "first", "--method", method, "-o", "a.png"
    )
    assert_same(read(tmp_path / "a.png"), reduced(method, stack[[0, 5]], np.uint8))


@pytest.mark.parametrize("method", REDUCTIONS)
def test_missing_samples_do_not_count(on_device, inputs, tmp_path, method):
    rng = np.random.default_rng(1)
    stack = rng.integers(1, 999, (4, 15, 40, 5)).astype(float)
    stack[rng.random(stack.shape) < 0.5] = np.nan
    for number, bands in enumerate(stack):
        tifffile.imwrite(
            inputs / f"{number}.tif",
            np.nan_to_num(bands, nan=9999).astype(np.uint16),
            photometric="minisblack",
            planarconfig="contig",
            extratags=[(42113, "s", 0, "9999")],
        )
    on_device.on("combine", inputs, "--method", method, "-o", "a.tif")
    assert_same(
        tifffile.imread(tmp_path / "a.tif"),
        np.nan_to_num(reduced(method, stack, float), nan=9999).round().astype(np.uint16),
    )
    on_device.on("combine", on_device.save("floats.npy", stack[..., :1]), "--method", method, "-o", "a.npy")
    np.testing.assert_allclose(read(tmp_path / "a.npy"), reduced(method, stack[..., :1], float), rtol=1e-15)


def test_a_colour_counts_by_its_alpha(on_device, inputs, tmp_path):
    for number, pixel in enumerate([(255, 0, 0, 0), (0, 200, 0, 255), (0, 0, 200, 85)]):
        Image.new("RGBA", (3, 2), pixel).save(inputs / f"{number}.png")
    for method, pixel in [
        ("mean", (0, 150, 50, 113)),
        ("median", (0, 100, 100, 85)),
        ("max", (0, 200, 200, 255)),
    ]:
        on_device.on("combine", inputs, "--method", method, "-o", "a.png")
        assert (read(tmp_path / "a.png") == pixel).all()


def test_a_deeper_output_keeps_the_fraction_of_a_mean(warpline, tmp_path):
    stack = noise(np.random.default_rng(2), (7, 9, 11, 3))
    for number, picture in enumerate(stack):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    names = [f"{number}.png" for number in range(7)]
    warpline.run("combine", *names, "--depth", 16, "-o", "a.tif")
    assert_same(tifffile.imread(tmp_path / "a.tif"), np.rint(stack.mean(0) * 257).astype(np.uint16))
    warpline.run("combine", *names, "--dtype", "f32", "-o", "a.npy")
    np.testing.assert_allclose(read(tmp_path / "a.npy"), stack.mean(0) / 255, atol=1e-5)


@pytest.mark.parametrize("method", REDUCTIONS)
def test_threads_and_memory_do_not_change_the_result(warpline, tmp_path, method):
    stack = np.random.default_rng(3).lognormal(0, 9, (40, 300, 400, 1))
    warpline.save("a.npy", stack)
    results = []
    for options in [("--threads", 1), ("--threads", 5), ("--memory", "16M")]:
        warpline.run("combine", "a.npy", "--method", method, "-o", "b.npy", *options)
        results.append((tmp_path / "b.npy").read_bytes())
    assert len(set(results)) == 1
    np.testing.assert_allclose(read(tmp_path / "b.npy"), reduced(method, stack, float), rtol=1e-13)


def test_a_median_with_no_room_on_disk_writes_nothing(warpline, tmp_path):
    warpline.save("a.npy", np.zeros((40, 600, 600, 1), np.uint8))
    done = warpline.run(
        "combine",
        "a.npy",
        "--method",
        "median",
        "--memory",
        "16M",
        "-o",
        "b.npy",
        env={**os.environ, "TMPDIR": str(tmp_path / "none")},
        code=1,
    )
    assert "no picture is written: cannot write a temporary file" in done.stderr
    assert not (tmp_path / "b.npy").exists()


@pytest.mark.parametrize("method", REDUCTIONS)
@pytest.mark.parametrize("way", [["--sequence"], ["--reference", "in/0.png"]])
def test_each_canvas_has_only_what_covers_it(on_device, inputs, tmp_path, way, method):
    save_views(inputs, [(50, 40), (80, 20), (10, 70)])
    whole = np.full_like(SCENE, 255)
    for left, top in [(50, 40), (80, 20), (10, 70)]:
        whole[top : top + 200, left : left + 260] = SCENE[top : top + 200, left : left + 260]
    for canvas, expected in [
        ("reference", SCENE[40:240, 50:310]),
        ("common", SCENE[70:220, 80:270]),
        ("all", whole[20:270, 10:340]),
    ]:
        on_device.on("combine", inputs, *way, "--canvas", canvas, "--method", method, "-o", "a.png")
        assert np.abs(read(tmp_path / "a.png") - expected.astype(int)).max() <= 1


def test_a_mosaic_has_no_seams_and_tells_where_each_picture_lies(on_device, inputs, tmp_path):
    places = [(left, top) for top in (0, 130) for left in (0, 170, 340)]
    save_views(inputs, places, [1, 0.8, 0.95, 0.85, 1, 0.75])
    done = on_device.on("combine", inputs, "--sequence", "--canvas", "all", "-o", "a.png", "--report", "-")
    gain = cv2.blur(read(tmp_path / "a.png").sum(2) / SCENE.sum(2), (3, 3))
    assert 0.74 < gain.min() < gain.max() < 1.01
    assert max(np.abs(np.diff(gain, axis=axis)).max() for axis in (0, 1)) < 0.03
    for record, place in zip(json_lines(done.stdout), places, strict=True):
        (result,) = record["results"]
        assert (result["width"], result["height"]) == (600, 330)
        assert np.array(result["matrix"]) == pytest.approx(shift(*place), abs=0.1)


def test_what_no_picture_covers_may_be_transparent(on_device, inputs, tmp_path):
    save_views(inputs, [(0, 0), (60, 50)])
    on_device.on(
        "combine", inputs, "--sequence", "--canvas", "all", "--background", "transparent", "-o", "a.png"
    )
    alpha = np.zeros((250, 320), np.uint8)
    alpha[:200, :260] = alpha[50:, 60:] = 255
    assert_same(read(tmp_path / "a.png")[..., 3], alpha)


@pytest.mark.slow
def test_a_median_of_star_frames_drops_hot_pixels_and_a_satellite(on_device, inputs, tmp_path):
    rng = np.random.default_rng(4)
    sky = scenes.Sky(rng, (300, 400), 80, 100)
    sky.width, sky.peaks = 2, sky.peaks.clip(0, 3000)
    for number in range(15):
        frame = sky.frame(scenes.motion(rng, sky.shape, 15, 20) if number else np.eye(3))
        if number == 5:
            cv2.line(frame, (0, 50), (399, 220), 30000, 2)
        tifffile.imwrite(inputs / f"{number}.tif", frame)
    on_device.on(
        "combine",
        inputs,
        "--reference",
        inputs / "0.tif",
        "--method",
        "median",
        "--canvas",
        "reference",
        "--filter",
        "lanczos",
        "-o",
        "a.tif",
    )
    left = (tifffile.imread(tmp_path / "a.tif") - sky.light(np.eye(3)))[70:230, 70:330]
    assert left.std() < 40 / 2.5
    assert np.abs(left).max() < 120


def test_inputs_that_fail_are_left_out_and_named(on_device, inputs, tmp_path):
    save_views(inputs, [(0, 0), (20, 10), (5, 5), (9, 9), (30, 0)])
    (inputs / "2.png").write_bytes((inputs / "2.png").read_bytes()[:5000])
    Image.fromarray(texture(1)).save(inputs / "3.png")
    Image.open(inputs / "4.png").convert("L").save(inputs / "4.png")
    arguments = "combine", inputs, "--reference", inputs / "0.png", "-o", "a.png"
    assert "no picture is written" in on_device.on(*arguments, "--fail-fast", code=1).stderr
    assert not (tmp_path / "a.png").exists()
    records = on_device.records(*arguments, code=1)
    assert [record.get("error_code") for record in records] == [
        None,
        None,
        "damaged",
        "unreliable",
        "mismatch",
    ]
    assert [record["outputs"] for record in records] == [["a.png"]] * 2 + [[]] * 3
    assert np.abs(read(tmp_path / "a.png") - SCENE[:200, :260].astype(int)).max() <= 1


def test_an_odd_first_picture_is_told_and_a_reference_overrules_it(on_device, inputs, tmp_path):
    save_views(inputs, [(0, 0)] * 4)
    Image.open(inputs / "0.png").convert("L").save(inputs / "0.png")
    assert "only 1 of 4 pictures" in on_device.on("combine", inputs, "-o", "a.png", code=1).stderr
    done = on_device.on(
        "combine", inputs, "--reference", inputs / "2.png", "-o", "a.png", "--report", "-", code=1
    )
    assert [record["status"] for record in json_lines(done.stdout)] == ["failed", "ok", "ok", "ok"]
    assert_same(read(tmp_path / "a.png"), SCENE[:200, :260])


def test_a_page_that_fails_is_named_and_the_others_count(warpline, tmp_path):
    pages = [image((40, 30), seed=1), image((41, 30)), image((40, 30), seed=2), image((9, 9))]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    done = warpline.run("combine", "a.tif", "-o", "b.png", code=1)
    assert "a.tif: page 1: it is 41x30, and a.tif (page 0) is 40x30" in done.stderr
    assert "1 more of its pages" in done.stderr
    assert_same(read(tmp_path / "b.png"), reduced("mean", pages[::2], np.uint8))


def test_unlike_depths_profiles_and_channels_of_a_stack_are_not_mixed(warpline, inputs, data):
    picture = Image.open(data / "cases/jpeg_dcf_adobergb.jpg")
    Image.fromarray(np.asarray(picture)).save(inputs / "0.png", icc_profile=srgb_profile())
    Image.fromarray(np.asarray(picture)).save(inputs / "1.png")
    cv2.imwrite(str(inputs / "2.png"), np.asarray(picture).astype(np.uint16))
    tifffile.imwrite(
        inputs / "3.tif", np.zeros((3, 2, 9, 9), np.uint8), imagej=True, metadata={"axes": "TCYX"}
    )
    done = warpline.run(
        "combine", inputs, data / "cases/jpeg_dcf_adobergb.jpg", "-o", "a.png", "--report", "-", code=1
    )
    assert [record["status"] for record in json_lines(done.stdout)] == [
        "ok",
        "ok",
        "failed",
        "failed",
        "failed",
    ]
    for cause in ["samples are u16", "2 channels", "--color srgb"]:
        assert cause in done.stderr


@pytest.mark.parametrize("name", ["a.ome.tif", "a.tif"])
@pytest.mark.parametrize(
    ("axes", "shape", "photometric", "channels"),
    [
        ("TCYX", (5, 2, 8, 9), "minisblack", 2),
        ("CZYX", (3, 5, 8, 9), "minisblack", 3),
        ("CYXS", (2, 8, 9, 3), "rgb", 2),
        ("TCYX", (5, 1, 8, 9), "minisblack", 1),
        ("TYXS", (5, 8, 9, 3), "rgb", 1),
        ("TSYX", (5, 3, 8, 9), "rgb", 1),
    ],
)
def test_channels_are_refused_only_across_pages(warpline, tmp_path, name, axes, shape, photometric, channels):
    stack = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    tifffile.imwrite(tmp_path / name, stack, photometric=photometric, metadata={"axes": axes})
    (record,) = warpline.records("combine", name, "--method", "max", "-o", "a.png", code=int(channels > 1))
    if channels > 1:
        assert (record["error_code"], f"of {channels} channels" in record["error"]) == ("mismatch", True)
    else:
        expected = stack.max(0) if axes == "TYXS" else np.moveaxis(stack.max(0), 0, -1).squeeze()
        assert_same(read(tmp_path / "a.png"), expected)


@pytest.mark.parametrize("name", ["a.ome.tif", "a.tif"])
@pytest.mark.parametrize("compression", ["none", "deflate"])
@pytest.mark.parametrize(
    ("axes", "shape"), [("TCYX", (5, 2, 8, 9)), ("CZYX", (3, 5, 8, 9)), ("CYXS", (2, 8, 9, 3))]
)
def test_a_resized_stack_keeps_its_channels_apart(warpline, tmp_path, name, compression, axes, shape):
    stack = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    photometric = "rgb" if "S" in axes else "minisblack"
    tifffile.imwrite(tmp_path / name, stack, photometric=photometric, metadata={"axes": axes})
    warpline.resize(name, "-o", "b.tif", "--scale", 2, "--filter", "nearest", "--compression", compression)
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        (series,) = file.series
        assert series.axes == axes
        assert_same(series.asarray(), stack.repeat(2, axes.index("Y")).repeat(2, axes.index("X")))
    assert "channels" in warpline.on("combine", "b.tif", "-o", "b.png", code=1).stderr


@pytest.mark.parametrize(("second_file", "code"), [("own", 1), ("other", 0)])
def test_an_ome_channel_in_another_file_is_not_mixed_in(warpline, tmp_path, second_file, code):
    planes = "".join(
        f'<o:TiffData IFD="{first}" FirstC="{channel}" PlaneCount="2"><o:UUID>{file}</o:UUID></o:TiffData>'
        for channel, first, file in [(1, 2 * code, second_file), (0, 0, "own")]
    )
    xml = (
        f"<o:OME UUID='own'><o:Pixels DimensionOrder='XYTCZ' SizeC='2' SizeT='2'>{planes}</o:Pixels></o:OME>"
    )
    pages = np.ones((2 + 2 * code, 8, 9), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pages, photometric="minisblack", description=xml, metadata=None)
    done = warpline.on("combine", "a.tif", "-o", "a.png", code=code)
    assert ("2 channels" in done.stderr) == bool(code)


def test_the_result_is_upright_and_has_the_first_pictures_resolution_and_metadata(warpline, inputs, tmp_path):
    exif = Image.Exif()
    exif[274], exif[271] = 6, "Maker"
    image((40, 30)).save(inputs / "0.png", exif=exif, dpi=(100, 200))
    image((40, 30)).rotate(-90, expand=True).save(inputs / "1.png")
    warpline.run("combine", inputs, "--metadata", "keep", "-o", "a.png")
    result = Image.open(tmp_path / "a.png")
    assert_same(np.asarray(result), read(inputs / "1.png"))
    assert result.info["dpi"] == pytest.approx((200, 100), abs=0.1)
    assert (result.getexif()[271], result.getexif().get(274, 1)) == ("Maker", 1)


def test_no_file_is_lost(warpline, inputs, tmp_path):
    save_views(inputs, [(0, 0), (9, 9)])
    image().save(tmp_path / "mine.png")
    before = (tmp_path / "mine.png").read_bytes()
    assert "--overwrite" in warpline.run("combine", inputs, "-o", "mine.png", code=1).stderr
    warpline.run("combine", inputs, "-o", "mine.png", "--no-clobber")
    warpline.run("combine", inputs, "-o", "mine.png", "--overwrite", "--dry-run")
    warpline.run("combine", inputs, "-o", "mine.png", "--overwrite", "--reference", "mine.png", code=2)
    warpline.run("combine", inputs, "-o", inputs / "1.png", "--overwrite", code=2)
    assert (tmp_path / "mine.png").read_bytes() == before
    warpline.run("combine", inputs, "-o", "mine.png", "--overwrite")
    assert Image.open(tmp_path / "mine.png").size == (260, 200)


def test_pipes_work_at_both_ends(warpline, tmp_path):
    stack = noise(np.random.default_rng(5), (6, 10, 12), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stack)
    command = warpline.command("combine", "-", "--method", "max", "-o", "-", "--format", "png")
    (tmp_path / "b.png").write_bytes(
        subprocess.run(
            command, input=(tmp_path / "a.tif").read_bytes(), capture_output=True, check=True
        ).stdout
    )
    assert_same(read(tmp_path / "b.png"), stack.max(0))


def test_a_pan_has_no_common_box_and_its_mosaic_has_a_limit(on_device, inputs, tmp_path):
    save_views(inputs, [(left, 0) for left in (0, 110, 220, 330)])
    arguments = "combine", inputs, "--sequence", "-o", "a.png"
    assert "no pixel of the reference" in on_device.on(*arguments, "--canvas", "common", code=1).stderr
    assert (
        "--max-pixels" in on_device.on(*arguments, "--canvas", "all", "--max-pixels", 100_000, code=1).stderr
    )
    assert not (tmp_path / "a.png").exists()
    assert "3.png: it lies outside the canvas" in on_device.on(*arguments, code=1).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "out/"], "must name its file"),
        (["-o", "a.npy", "--stack"], "must name its file"),
        (["-o", "a.png", "--canvas", "all"], "needs --reference or --sequence"),
        (["-o", "a.png", "--model", "rigid"], "needs --reference or --sequence"),
        (["-o", "a.png", "--reference", "in"], "is a folder"),
        (["-o", "a.png", "--reference", "none.png"], "none.png"),
        (["-o", "a.png", "--method", "msac"], "median"),
        (["-o", "a.png", "--resume"], "no --resume"),
    ],
)
def test_wrong_calls_are_refused(warpline, inputs, tmp_path, options, message):
    save_views(inputs, [(0, 0)])
    assert message in warpline.run("combine", inputs, *options, code=2).stderr
    assert os.listdir(tmp_path) == ["in"]
