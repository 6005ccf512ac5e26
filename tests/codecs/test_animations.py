"""Animated GIF, PNG and WebP, against Pillow."""

import struct
import zlib

import numpy as np
import pytest
from calls import COPY
from formats import chunk, saved
from pictures import assert_close, assert_same, codes, image, read, srgb_profile, tree
from PIL import Image
from sequences import EACH, TIMES, animate, moving_patch, resized, shown, stack


def assert_same_animation(actual, expected):
    (frames, times), (expected_frames, expected_times) = shown(actual), shown(expected)
    assert_same(frames, expected_frames, actual)
    assert times == expected_times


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
    profile = srgb_profile()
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
