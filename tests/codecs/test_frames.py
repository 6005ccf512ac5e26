"""Animations, pages, many channels and several formats, against Pillow and tifffile."""

import json
import struct
import zlib

import numpy as np
import pytest
from formats import chunk, saved
from pictures import assert_close, assert_same, codes, image, noise, pillow_resize, read, tree
from PIL import Image, ImageCms, ImageSequence

tifffile = pytest.importorskip("tifffile")
COPY = ["--scale", 1]
EACH = ["--name", "{stem}-{n}"]
TIMES = [30, 120, 50, 70]


def shown(path):
    """Each frame as RGBA, and how long it is shown."""
    with Image.open(path) as file:
        frames = [(f.convert("RGBA"), f.info.get("duration", 0)) for f in ImageSequence.Iterator(file)]
    return np.stack([frame for frame, _ in frames]), [time for _, time in frames]


def assert_same_animation(actual, expected):
    (frames, times), (expected_frames, expected_times) = shown(actual), shown(expected)
    assert_same(frames, expected_frames, actual)
    assert times == expected_times


def animate(path, frames, **options):
    frames[0].save(path, save_all=True, append_images=frames[1:], **{"duration": TIMES, **options})


def moving_patch(mode):
    """Writers store the later frames as patches. Alpha is all or nothing, as in a GIF."""
    frames = []
    for number in range(4):
        pixels = np.asarray(image(mode="RGBA")) // 128 * 255
        pixels[5 * number : 5 * number + 9, 7 * number : 7 * number + 8] = (60 * number, 90, 200, 255)
        pixels[pixels[..., 3] == 0] = 0
        frames.append(Image.fromarray(pixels).convert(mode))
    return frames


def gif_bytes(size, frames, colors, background=0):
    """A frame is its indices, its corner, its disposal, and any transparent index and own colours."""

    def codes_of(indices):
        # Codes of 8 bits, with a clear code before each, so that they never widen.
        data = bytes(code for index in indices.flat for code in (128, index)) + bytes([129])
        blocks = (data[at : at + 255] for at in range(0, len(data), 255))
        return b"\7" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"

    parts = [b"GIF89a", struct.pack("<HHBBx", *size, 0x82, background), colors.tobytes()]
    for indices, corner, disposal, clear, own in frames:
        parts.append(struct.pack("<3sBHBx", b"!\xf9\4", 4 * disposal + (clear is not None), 4, clear or 0))
        parts.append(struct.pack("<c4HB", b",", *corner, *indices.shape[::-1], 0 if own is None else 0x82))
        parts += [b"" if own is None else own.tobytes(), codes_of(indices)]
    return b"".join([*parts, b";"])


def apng_bytes(frames, count=None):
    """A frame is its RGBA pixels, its corner, its disposal and its blending."""
    height, width, _ = frames[0][0].shape
    bits = 8 * frames[0][0].itemsize
    parts = [b"\x89PNG\r\n\x1a\n", chunk(b"IHDR", struct.pack(">IIBB3x", width, height, bits, 6))]
    parts.append(chunk(b"acTL", struct.pack(">II", count or len(frames), 0)))
    for number, (pixels, corner, disposal, blend) in enumerate(frames):
        place = struct.pack(">5I", max(2 * number - 1, 0), *pixels.shape[1::-1], *corner)
        parts.append(chunk(b"fcTL", place + struct.pack(">HHBB", 1, 30, disposal, blend)))
        data = zlib.compress(b"".join(b"\0" + row.byteswap().tobytes() for row in pixels))
        parts.append(chunk(b"fdAT", struct.pack(">I", 2 * number) + data) if number else chunk(b"IDAT", data))
    return b"".join([*parts, chunk(b"IEND", b"")])


def pages_of(path):
    with tifffile.TiffFile(path) as file:
        return [page.asarray() for page in file.pages]


def stack(shape, dtype=np.uint8):
    return noise(np.random.default_rng(0), shape, dtype)


def write_stack(path, array, **options):
    tifffile.imwrite(path, array, **{"photometric": "minisblack", **options})


def resized(pages, size):
    return np.stack([pillow_resize(Image.fromarray(page), size) for page in pages])


# Animations


@pytest.mark.parametrize("name", ["png/apng_ball.png", "gif/dispose_bgnd.gif", "webp/anim.webp"])
def test_real_animations_keep_their_frames_and_times(on_device, data, out, name):
    path = data / "formats" / name
    (record,) = on_device.report(path, "-o", out, *COPY, "--format", "png,webp", "--lossless").values()
    assert "warnings" not in record
    for extension in ["png", "webp"]:
        assert_same_animation(out / f"{path.stem}.{extension}", path)
        assert Image.open(out / f"{path.stem}.{extension}").info["loop"] == 0


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_each_frame_is_resized_as_a_picture_is(on_device, inputs, out, mode):
    animate(inputs / "a.gif", moving_patch(mode), disposal=2)
    animate(inputs / "b.png", moving_patch(mode))
    animate(inputs / "c.webp", moving_patch(mode), lossless=True)
    on_device.resize(inputs, "-o", out, "--size", "20x15")
    for source, result in [("a.gif", "a.png"), ("b.png", "b.png"), ("c.webp", "c.webp")]:
        frames, times = shown(out / result)
        assert_same(frames, resized(shown(inputs / source)[0], (20, 15)), source)
        assert times == TIMES


def test_gifs_are_composited_as_pillow_does(warpline, inputs, out):
    rng = np.random.default_rng(0)
    for number in range(60):
        frames = []
        for _ in range(6):
            width, height = rng.integers(1, 9, 2)
            frames.append(
                (
                    rng.integers(0, 8, (height, width)),
                    (rng.integers(11 - width), rng.integers(10 - height)),
                    rng.integers(4),
                    int(rng.integers(8)) if rng.random() < 0.5 else None,
                    rng.integers(0, 256, (8, 3), np.uint8) if rng.random() < 0.3 else None,
                )
            )
        colors = rng.integers(0, 256, (8, 3), np.uint8)
        (inputs / f"{number}.gif").write_bytes(gif_bytes((10, 9), frames, colors, rng.integers(8)))
    warpline.resize(inputs, "-o", out, *COPY)
    for path in inputs.iterdir():
        assert_same_animation(out / f"{path.stem}.png", path)


def test_stray_zeros_in_a_gif_lose_no_frame_and_a_cut_between_frames_is_told(warpline, inputs, out):
    frames = [(np.full((2, 2), index), (0, 0), 1, None, None) for index in range(3)]
    whole = gif_bytes((2, 2), frames, stack((8, 3)))
    (inputs / "zeros.gif").write_bytes(whole.replace(b"\0!\xf9", b"\0\0!\xf9"))
    (inputs / "no-end.gif").write_bytes(whole[:-1])
    (inputs / "cut.gif").write_bytes(whole[: whole.index(b"\0!\xf9", 50) + 5])
    records = warpline.report(inputs, "-o", out, *COPY, code=1)
    assert codes(records) == {"zeros.gif": None, "no-end.gif": None, "cut.gif": "damaged"}
    assert "end marker" in records[str(inputs / "no-end.gif")]["warnings"][0]
    for stem in ["zeros", "no-end"]:
        assert_same_animation(out / f"{stem}.png", inputs / f"{stem}.gif")


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA"])
def test_animated_pngs_are_composited_as_pillow_does(warpline, inputs, out, mode):
    frames = moving_patch("RGB" if mode == "P" else mode)
    if mode == "P":
        frames = [frame.quantize(palette=frames[0].quantize(9), dither=0) for frame in frames]
    # Pillow cannot write a frame of one channel that is disposed of.
    for disposal in range(1 if len(mode) == 1 else 3):
        for blend in range(2):
            animate(inputs / f"{disposal}{blend}.png", frames, disposal=disposal, blend=blend)
    warpline.resize(inputs, "-o", out, *COPY)
    for path in inputs.iterdir():
        assert_same_animation(out / path.name, path)


def test_partial_alpha_is_blended_as_the_png_specification_says(warpline, inputs, out):
    """Pillow's reader lets an opaque canvas turn translucent, but its `alpha_composite` is right."""
    below, above = (image((6, 5), "RGBA", seed) for seed in range(2))
    frames = [(np.asarray(picture), (0, 0), 0, 1) for picture in (below, above)]
    (inputs / "a.png").write_bytes(apng_bytes(frames))
    warpline.resize(inputs, "-o", out, *COPY)
    assert_close(shown(out / "a.png")[0][1], np.asarray(Image.alpha_composite(below, above)), 1)
    assert shown(out / "a.png")[1] == pytest.approx([1000 / 30] * 2)


def test_an_animation_of_16_bits_keeps_them(warpline, inputs, out):
    first, patch = stack((5, 6, 4), np.uint16), stack((2, 3, 4), np.uint16)
    (inputs / "a.png").write_bytes(apng_bytes([(first, (0, 0), 0, 0), (patch, (1, 2), 0, 0)]))
    warpline.resize(inputs, "-o", "copy", *COPY)
    warpline.resize("copy", "-o", out, *COPY, *EACH, "--format", "npy")
    assert_same(read(out / "a-0.npy"), first)
    first[2:4, 1:4] = patch
    assert_same(read(out / "a-1.npy"), first)


def test_a_pngs_picture_for_still_viewers_is_no_frame(warpline, inputs, out):
    poster, *frames = (image(seed=seed) for seed in range(5))
    animate(inputs / "a.png", [poster, *frames], default_image=True)
    warpline.resize(inputs, "-o", out, *COPY)
    assert_same(shown(out / "a.png")[0][..., :3], np.stack(frames))


@pytest.mark.parametrize("extension", ["png", "webp"])
def test_an_animation_is_played_as_often_as_before(warpline, inputs, out, extension):
    """A GIF counts the plays after the first, and one with no count is played once."""
    plays = {"once.gif": 1, "ever.gif": 0, "thrice.gif": 3, "a.png": 5, "b.webp": 7}
    for name, loop in zip(plays, [{}, {"loop": 0}, {"loop": 2}, {"loop": 5}, {"loop": 7}], strict=True):
        animate(inputs / name, moving_patch("RGB"), **loop)
    warpline.resize(inputs, "-o", out, *COPY, "--format", extension)
    for name, count in plays.items():
        assert Image.open((out / name).with_suffix(f".{extension}")).info["loop"] == count, name


def test_frames_that_come_out_equal_all_stay_in_a_lossy_webp(warpline, inputs, out):
    frames = [Image.new("RGBA", (40, 30), (200, 100, 50, 255)) for _ in TIMES]
    for number, frame in enumerate(frames):
        frame.putpixel((0, number), (0, 0, 0, 255))
    frames[3].paste((200, 100, 50, 0), (10, 0, 20, 30))
    animate(inputs / "a.png", frames)
    warpline.resize(inputs, "-o", out, "--size", "30x30", "--fit", "cover", "--format", "webp")
    result, times = shown(out / "a.webp")
    assert times == TIMES
    assert b"VP8L" not in (out / "a.webp").read_bytes()
    assert_same(result[..., 3], np.stack(frames)[:, :, 5:35, 3])
    assert_close(result[:3], np.stack(frames)[:3, :, 5:35], 3)


@pytest.mark.parametrize("extension", ["png", "webp"])
def test_an_animation_carries_its_profile_and_metadata(warpline, inputs, out, extension):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags = Image.Exif()
    tags.update({0x010F: "Maker", 0x0112: 6})
    frames = moving_patch("RGB")
    animate(inputs / "a.webp", frames, lossless=True, icc_profile=profile, exif=tags)
    warpline.resize(inputs, "-o", out, *COPY, "--format", extension, "--metadata", "keep", "--color", "keep")
    result = Image.open(out / f"a.{extension}")
    assert (result.info["icc_profile"], dict(result.getexif())) == (profile, {0x010F: "Maker", 0x0112: 1})
    assert_same(shown(out / f"a.{extension}")[0][..., :3], np.rot90(np.stack(frames), -1, (1, 2)))


@pytest.mark.parametrize("extension", ["bmp", "tiff", "npy"])
def test_any_other_output_takes_an_animations_first_frame(on_device, inputs, out, extension):
    frames = moving_patch("RGB")
    for name in ["a.gif", "b.png", "c.webp"]:
        animate(inputs / name, frames, lossless=True)
    for record in on_device.report(inputs, "-o", out, *COPY, "--format", extension).values():
        assert "first" in record["warnings"][0]
    for stem in "abc":
        path = out / f"{stem}.{extension}"
        first = read(path)[..., :3] if extension == "npy" else np.asarray(Image.open(path).convert("RGB"))
        assert_same(first, np.asarray(frames[0]))


def test_n_gives_a_file_for_each_frame(on_device, data, out):
    path = data / "formats/png/apng_ball.png"
    (record,) = on_device.report(path, "-o", out, *COPY, *EACH).values()
    assert record["outputs"] == [str(out / f"apng_ball-{n}.png") for n in range(20)]
    assert_same(np.concatenate([shown(name)[0] for name in record["outputs"]]), shown(path)[0])


def test_a_damaged_later_frame_fails_the_file_and_is_named(warpline, inputs, out):
    frames = [image(seed=seed) for seed in range(3)]
    gif, png, webp = (
        saved(frames[0], kind, save_all=True, append_images=frames[1:], lossless=True)
        for kind in ["GIF", "PNG", "WEBP"]
    )
    (inputs / "cut-gif.gif").write_bytes(gif[:-200])
    (inputs / "cut-png.png").write_bytes(png[:-200])
    png[-200] ^= 1
    (inputs / "checksum.png").write_bytes(png)
    at = webp.rindex(b"VP8L") + 13
    (inputs / "codes.webp").write_bytes(webp[:at] + b"\xff" * 40 + webp[at + 40 :])
    two = [(np.asarray(image(mode="RGBA")), (0, 0), 0, 0)] * 2
    (inputs / "outside.png").write_bytes(apng_bytes([*two, (two[0][0], (1, 0), 0, 0)]))
    (inputs / "claims.png").write_bytes(apng_bytes(two, count=2**31 - 1))
    for flags in [[], EACH]:
        for record in warpline.report(inputs, "-o", out, *COPY, *flags, code=1).values():
            assert (record["error_code"], record["error"].count("frame 2")) == ("damaged", 1), record
        assert tree(out) == {}
    warpline.resize(inputs, "-o", out, *COPY, "--frames", "first")
    assert len(tree(out)) == 6


# Pages


def test_real_pages_stay_pages(on_device, data, out):
    paths = [data / "cases/three_frames.tif", data / "formats/tiff/multipage.tiff"]
    for record in on_device.report(*paths, "-o", out, *COPY).values():
        assert "warnings" not in record
    for path in paths:
        with Image.open(out / path.name) as result, Image.open(path) as source:
            assert result.n_frames == 3
            for pages in zip(ImageSequence.Iterator(result), ImageSequence.Iterator(source), strict=True):
                assert_same(*(np.asarray(page.convert("RGB")) for page in pages))


@pytest.mark.parametrize("options", [{}, {"bigtiff": True, "byteorder": ">"}], ids=["classic", "big"])
def test_pages_may_differ_and_thumbnails_and_masks_are_none(on_device, inputs, out, options):
    pages = [stack((30, 40, 3)), stack((21, 15), np.uint16), stack((8, 9)).astype(np.float32)]
    with tifffile.TiffWriter(inputs / "a.tif", **options) as file:
        file.write(pages[0][::4, ::4], subfiletype=1)
        file.write(pages[0], compression="zlib")
        file.write(pages[0][..., 0] > 9, subfiletype=4, photometric="mask")
        file.write(pages[1], tile=(16, 16), resolution=(300, 150))
        file.write(pages[1][::2, ::2], subfiletype=1)
        file.write(pages[2])
    on_device.resize(inputs, "-o", out, *COPY)
    on_device.resize(inputs, "-o", out, *COPY, *EACH, "--format", "npy")
    for number, (result, page) in enumerate(zip(pages_of(out / "a.tif"), pages, strict=True)):
        assert_same(result, page)
        assert_same(read(out / f"a-{number}.npy"), page)
    with tifffile.TiffFile(out / "a.tif") as file:
        assert file.pages[1].resolution == (300, 150)


def test_each_page_has_its_own_colours_and_orientation(warpline, inputs, out):
    rgb, inks = stack((6, 8, 3)), stack((6, 8, 4))
    with tifffile.TiffWriter(inputs / "a.tif") as file:
        file.write(rgb)
        file.write(inks, photometric="separated")
        file.write(rgb, extratags=[(0x0112, "H", 1, 6)])
    warpline.resize(inputs, "-o", out, *COPY)
    expected = [rgb, np.asarray(Image.frombytes("CMYK", (8, 6), inks).convert("RGB")), np.rot90(rgb, -1)]
    for result, page in zip(pages_of(out / "a.tif"), expected, strict=True):
        assert_same(result, page)


def test_a_scan_in_black_and_white_stays_group_4(warpline, inputs, out):
    pages = [image(mode="L", seed=seed).convert("1") for seed in range(3)]
    animate(inputs / "a.tif", pages, compression="group4")
    warpline.resize(inputs, "-o", out, *COPY)
    for result, page in zip(ImageSequence.Iterator(Image.open(out / "a.tif")), pages, strict=True):
        assert result.info["compression"] == "group4"
        assert_same(np.asarray(result), np.asarray(page))


@pytest.mark.parametrize("channels", [(), (3,)], ids=["gray", "rgb"])
def test_pages_give_a_batch_and_a_batch_gives_pages(on_device, inputs, tmp_path, channels):
    pages = stack((5, 30, 40, *channels))
    write_stack(inputs / "a.tif", pages, photometric="rgb" if channels else "minisblack")
    on_device.resize("in/a.tif", "-o", "batch.npy", "--size", "20x15")
    expected = resized(pages, (20, 15))
    assert_same(read(tmp_path / "batch.npy"), expected.reshape(5, 15, 20, -1))
    on_device.resize("batch.npy", "-o", "pages.tif", *COPY)
    assert_same(np.stack(pages_of(tmp_path / "pages.tif")), expected)


def test_pages_of_several_sizes_make_a_batch_only_once_they_have_one(warpline, data, out):
    path = data / "formats/tiff/multipage.tiff"
    assert codes(warpline.report(path, "-o", out, *COPY, "--format", "npy", code=1)) == {
        path.name: "mismatch"
    }
    assert tree(out) == {}
    warpline.resize(path, "-o", out, "--size", "8x8", "--format", "npy")
    assert read(out / "multipage.npy").shape == (3, 8, 8, 3)


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "bmp"])
def test_pages_fit_no_other_format_and_the_error_says_what_to_do(warpline, data, out, extension):
    arguments = [data / "cases/three_frames.tif", "-o", out, *COPY, "--format", extension]
    (record,) = warpline.report(*arguments, code=1).values()
    assert record["error_code"] == "mismatch"
    assert "{n}" in record["error"]
    assert "--frames" in record["error"]
    assert tree(out) == {}
    warpline.resize(*arguments, *EACH)
    assert sorted(tree(out)) == [f"three_frames-{n}.{extension}" for n in range(3)]


def test_n_is_0_for_a_single_picture_and_may_name_a_folder(warpline, inputs, out):
    image().save(inputs / "a.png")
    write_stack(inputs / "b.tif", stack((2, 6, 7)))
    warpline.resize(inputs, "-o", out, *COPY, "--name", "{stem}/{n}")
    assert sorted(tree(out)) == ["a/0.png", "b/0.tif", "b/1.tif"]


def test_frames_first_takes_one_frame_or_page(on_device, data, out):
    paths = [data / "cases/three_frames.gif", data / "cases/three_frames.tif"]
    flags = [*COPY, "--frames", "first", "--format", "png", "--name", "{name}"]
    for record in on_device.report(*paths, "-o", out, *flags).values():
        assert "warnings" not in record
    for path in paths:
        assert_same(shown(out / f"{path.name}.png")[0], shown(path)[0][:1])


@pytest.mark.parametrize("name", ["three_frames.gif", "three_frames.tif"])
def test_max_pixels_counts_all_the_frames_that_are_taken(warpline, data, name):
    arguments = [data / "cases" / name, "-o", "out", "--size", "6x4", "--max-pixels"]
    assert codes(warpline.report(*arguments, 3 * 48 * 32 - 1, code=1)) == {name: "too_large"}
    warpline.resize(*arguments, 3 * 48 * 32)
    warpline.resize(*arguments, 48 * 32, "--frames", "first")


@pytest.mark.parametrize("unit", ["um", "furlong"])
@pytest.mark.parametrize("one_directory", [False, True])
def test_a_hyperstack_keeps_its_axes_and_its_pixel_size(on_device, inputs, out, unit, one_directory):
    values = stack((2, 3, 2, 10, 14), np.uint16)
    notes = {"axes": "TZCYX", "unit": unit, "spacing": 1.5, "finterval": 0.25, "min": 3.0, "max": 900.0}
    options = {"resolution": (8, 4), "metadata": notes, "truncate": one_directory, "byteorder": ">"}
    tifffile.imwrite(inputs / "a.tif", values, imagej=True, **options)
    on_device.resize(inputs, "-o", out, "--scale", 0.5, "--filter", "nearest")
    with tifffile.TiffFile(out / "a.tif") as file:
        assert (file.series[0].axes, len(file.pages)) == ("TZCYX", 12)
        assert_same(file.asarray(), values[..., 1::2, 1::2])
        assert {"axes": "TZCYX", **file.imagej_metadata}.items() >= notes.items()
        assert (file.pages[0].resolution, file.pages[0].resolutionunit) == ((4, 2), 1)
        # ImageJ itself reads all the pixels from the first page's offset on.
        assert np.diff([page.dataoffsets[0] for page in file.pages]).tolist() == [70] * 11
    on_device.resize(inputs, "-o", out, *COPY, "--depth", 8, "--compression", "deflate")
    with tifffile.TiffFile(out / "a.tif") as file:
        assert (file.asarray().shape, "max" in file.imagej_metadata) == (values.shape, False)


def test_a_real_stack_with_one_directory(on_device, data, out):
    path = data / "cases/imagej_one_ifd_stack.tif"
    on_device.resize(path, "-o", out, *COPY, "--format", "tiff,npy")
    assert_same(tifffile.imread(out / path.name), tifffile.imread(path))
    assert_same(read(out / f"{path.stem}.npy"), tifffile.imread(path)[..., None])


def test_one_page_of_a_stack_does_not_claim_to_be_the_stack(warpline, data, out):
    path = data / "cases/imagej_one_ifd_stack.tif"
    warpline.resize(path, "-o", out, *COPY, *EACH, "--metadata", "keep")
    warpline.resize(path, "-o", out, *COPY, "--frames", "first", "--metadata", "keep")
    assert len(tree(out)) == 6
    assert not any(b"images=" in content for content in tree(out).values())


def test_a_single_page_with_a_stacks_description_is_read_with_a_warning(warpline, inputs):
    image(mode="L").save(inputs / "a.tif", description="ImageJ=1.54\nimages=2000000000\n")
    assert "holds one" in warpline.report("in", "-o", "out", *COPY)["in/a.tif"]["warnings"][0]


def test_a_damaged_later_page_fails_the_file_and_is_named(warpline, inputs, out):
    pages = stack((3, 20, 30))
    write_stack(inputs / "short.tif", pages, imagej=True, truncate=True)
    (inputs / "short.tif").write_bytes((inputs / "short.tif").read_bytes()[:-9])
    write_stack(inputs / "cut.tif", pages, compression="zlib")
    whole = (inputs / "cut.tif").read_bytes()
    with tifffile.TiffFile(inputs / "cut.tif") as file:
        first, second, third = file.pages
        link, pixels = second.offset + 2 + 12 * len(second.tags), third.dataoffsets[0]
    (inputs / "cut.tif").write_bytes(whole[: third.offset + 5])
    (inputs / "loop.tif").write_bytes(whole[:link] + struct.pack("<I", first.offset) + whole[link + 4 :])
    (inputs / "strip.tif").write_bytes(whole[: pixels + 50] + bytes(9) + whole[pixels + 59 :])
    for record in warpline.report(inputs, "-o", out, *COPY, code=1).values():
        assert (record["error_code"], record["error"].count("page 2")) == ("damaged", 1), record
    assert tree(out) == {}
    warpline.resize(inputs, "-o", out, *COPY, "--frames", "first")
    assert len(tree(out)) == 4


@pytest.mark.parametrize("options", [{}, {"imagej": True, "truncate": True}], ids=["pages", "imagej"])
def test_a_stack_larger_than_memory_streams(on_device, inputs, out, options):
    pages = np.arange(160, dtype=np.uint8)[:, None, None] + stack((512, 512))
    write_stack(inputs / "a.tif", pages, **options)
    flags = [*COPY, "--format", "tiff,npy", "--memory", "16M"]
    assert "warnings" not in on_device.report("in", "-o", out, *flags)["in/a.tif"]
    assert np.array_equal(tifffile.imread(out / "a.tif"), pages)
    assert np.array_equal(read(out / "a.npy")[..., 0], pages)


# Channels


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


# Several formats


@pytest.mark.parametrize("flags", [["--format", "jpg,webp"], ["--format", "jpg", "--format", "webp"]])
def test_several_formats_have_the_bytes_of_each_alone(on_device, inputs, out, tmp_path, flags):
    image().save(inputs / "a.jpg")
    image(mode="RGBA").save(inputs / "b.png")
    animate(inputs / "c.gif", moving_patch("RGB"))
    sizes = ["--size", "20x15", "--size", "8x6", "--name", "{stem}-{size}"]
    on_device.resize(inputs, "-o", out, *sizes, *flags)
    for extension in ["jpg", "webp"]:
        on_device.resize(inputs, "-o", "alone", *sizes, "--format", extension)
    assert len(tree(out)) == 12
    assert tree(out) == tree(tmp_path / "alone")
    assert Image.open(out / "c-8x6.webp").n_frames == 4


@pytest.mark.parametrize("writer", ["tifffile", "MetaMorph"])
def test_a_stack_with_one_directory_keeps_its_pages(warpline, tmp_path, writer):
    stack = np.random.default_rng(0).integers(0, 256, (5, 24, 32), np.uint8)
    if writer == "tifffile":
        tifffile.imwrite(tmp_path / "a.tif", stack, truncate=True, photometric="minisblack")
    else:
        tifffile.imwrite(
            tmp_path / "a.tif", stack[0], metadata=None, extratags=[(33629, 5, 5, (1,) * 10, True)]
        )
        with (tmp_path / "a.tif").open("ab") as file:
            file.write(stack[1:].tobytes())
    warpline.resize("a.tif", "-o", "a.npy", "--scale", 1)
    assert_same(np.load(tmp_path / "a.npy"), stack[..., None])


def test_no_slice_of_a_volume_or_of_a_second_array_is_lost_unasked(warpline, tmp_path):
    stack = np.ones((5, 32, 32), np.uint8)
    tifffile.imwrite(tmp_path / "volume.tif", stack, volumetric=True, tile=(16, 16), photometric="minisblack")
    assert (
        warpline.report("volume.tif", "-o", "out", "--scale", 1, code=1)["volume.tif"]["error_code"]
        == "unsupported"
    )
    tifffile.imwrite(tmp_path / "a.tif", stack, photometric="minisblack")
    assert (
        "--frames first"
        in warpline.run("tensor", "multiply", "a.tif", "--with", "a.tif", "-o", "out", code=2).stderr
    )


def test_gray_pages_come_back_from_the_batch_of_their_spectra(on_device, tmp_path):
    stack = np.random.default_rng(0).integers(0, 256, (5, 24, 32), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", stack, photometric="minisblack")
    on_device.on("polar", "a.tif", "-o", "s.npy", "--mode", "spectrum")
    on_device.on("polar", "s.npy", "-o", "back.tif", "--mode", "spectrum", "--inverse", "--depth", 8)
    assert_same(tifffile.imread(tmp_path / "back.tif"), stack)
