"""Reading PNG through the program: every stored form, and pixel data as odd writers leave it."""

import itertools
import struct
import zlib

import numpy as np
import pytest
from calls import FOLDER_TO_ARRAYS
from devices import bench, check_damaged_on_both, counts, with_damage
from formats import chunk
from pictures import assert_same, codes, from_opencv, oriented, photo, read
from PIL import Image

GRAY, RGB, PALETTE, GRAY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GRAY: 1, RGB: 3, PALETTE: 1, GRAY_ALPHA: 2, RGBA: 4}
FORMS = [
    *itertools.product([GRAY, PALETTE], [1, 2, 4, 8]),
    *itertools.product([RGB, GRAY_ALPHA, RGBA], [8, 16]),
    (GRAY, 16),
]


def png(size, kind, bits, *chunks):
    header = chunk(b"IHDR", struct.pack(">IIBB3x", *size, bits, kind))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + chunk(b"IEND", b"")


def filtered_rows(rng, size, pixel_bits):
    rows = rng.integers(0, 256, (size[1], 1 + (size[0] * pixel_bits + 7) // 8), np.uint8)
    rows[:, 0] %= 5
    return rows.tobytes()


def pixels(stream):
    return chunk(b"IDAT", stream)


def reference(path, kind, bits):
    if bits == 16:
        array = from_opencv(path)
        return array[..., [0, 3]] if kind == GRAY_ALPHA else array
    picture = Image.open(path)
    return np.asarray(picture.convert({GRAY: "L", PALETTE: "RGB"}.get(kind, picture.mode)))


@pytest.mark.parametrize(("kind", "bits"), FORMS)
def test_every_form_with_any_filters_has_the_references_pixels(on_device, inputs, out, kind, bits):
    rng = np.random.default_rng([kind, bits])
    for width, height in [(1, 1), (2, 1), (1, 70), (5, 16), (700, 1), (33, 15), (211, 47)]:
        rows = filtered_rows(rng, (width, height), CHANNELS[kind] * bits)
        colors = chunk(b"PLTE", rng.bytes(3 << bits)) if kind == PALETTE else b""
        content = png((width, height), kind, bits, colors, pixels(zlib.compress(rows)))
        (inputs / f"{width}x{height}.png").write_bytes(content)
    assert bench(on_device, *FOLDER_TO_ARRAYS)["decoded"] == counts(on_device.device, 7)
    for path in inputs.iterdir():
        assert_same(read(out / f"{path.stem}.npy"), reference(path, kind, bits), path)


def test_sound_pixels_are_read_however_their_stream_is_wrapped(on_device, inputs, out):
    size = (300, 40)
    # Rows repeat, so that the stream has copies from farther back than the smallest window.
    rows = filtered_rows(np.random.default_rng(0), (300, 10), 24) * 4
    stream = zlib.compress(rows)
    small_window = b"\x08\x1d" + stream[2:]
    variants = {
        "clean": [pixels(stream)],
        "bytes": [pixels(stream[at : at + 1]) for at in range(len(stream))],
        "empty-chunks": [pixels(b""), pixels(stream[:9]), pixels(b""), pixels(stream[9:]), pixels(b"")],
        "text-between": [pixels(stream[:99]), chunk(b"tEXt", b"a\0b"), pixels(stream[99:])],
        "stored": [pixels(zlib.compress(rows, 0))],
        "spare-rows": [pixels(zlib.compress(rows + bytes(2000)))],
        "spare-bytes": [pixels(stream + bytes(5))],
        "small-window": [pixels(small_window)],
        "small-window-spare-bytes": [pixels(small_window + bytes(5))],
    }
    for name, chunks in variants.items():
        (inputs / f"{name}.png").write_bytes(png(size, RGB, 8, *chunks))
    on_device.resize(*FOLDER_TO_ARRAYS)
    for name in variants:
        assert_same(read(out / f"{name}.npy"), read(inputs / "clean.png"), name)


def test_broken_pixel_data_is_damage(on_device, inputs):
    size = (30, 40)
    rows = filtered_rows(np.random.default_rng(0), size, 24)
    stream, last_row = zlib.compress(rows), len(rows) - 91
    variants = {
        "few-rows": pixels(zlib.compress(rows[:last_row])),
        "one-byte-short": pixels(zlib.compress(rows[:-1])),
        "unknown-filter": pixels(zlib.compress(rows[:last_row] + b"\5" + rows[last_row + 1 :])),
        "stream-checksum": pixels(stream[:-4] + bytes(4)),
        "chunk-checksum": pixels(stream)[:-4] + bytes(4),
        "stream-cut": pixels(stream[:-30]),
        "no-stream": pixels(b""),
    }
    for name, content in variants.items():
        (inputs / f"{name}.png").write_bytes(png(size, RGB, 8, content))
    assert codes(on_device.report(*FOLDER_TO_ARRAYS, code=1)) == {
        f"{name}.png": "damaged" for name in variants
    }


def test_a_damaged_chunk_that_would_change_the_result_is_damage(warpline, inputs):
    rows = pixels(zlib.compress(filtered_rows(np.random.default_rng(0), (3, 2), 8)))
    chunks = {
        b"eXIf": oriented(6).tobytes()[6:],
        b"pHYs": struct.pack(">IIB", 11811, 11811, 1),
        b"acTL": struct.pack(">II", 1, 0),
        b"iTXt": b"XML:com.adobe.xmp" + bytes(5) + b"<x/>",
    }
    for name, content in chunks.items():
        (inputs / f"{name.decode()}.png").write_bytes(
            png((3, 2), GRAY, 8, chunk(name, content)[:-4] + bytes(4), rows)
        )
    report = warpline.report("in", "-o", "out", "--scale", 1, "--metadata", "keep", code=1)
    assert codes(report) == {path.name: "damaged" for path in inputs.iterdir()}


@pytest.mark.parametrize("suffix", ["png", "bmp", "tiff"])
def test_a_kept_palette_covers_indices_beyond_the_inputs(on_device, inputs, out, suffix):
    colors = chunk(b"PLTE", bytes([200, 10, 20, 30, 220, 40]))
    (inputs / "a.png").write_bytes(
        png((4, 1), PALETTE, 8, colors, pixels(zlib.compress(bytes([0, 0, 1, 5, 1]))))
    )
    on_device.resize("in/a.png", "-o", out / f"a.{suffix}", "--scale", 1, "--filter", "nearest")
    result = Image.open(out / f"a.{suffix}")
    assert np.asarray(result).tolist() == [[0, 1, 5, 1]]
    assert result.getpalette()[:18] == [200, 10, 20, 30, 220, 40] + [0] * 12


def test_large_files_wait_among_small_ones(on_device, inputs, out):
    rng = np.random.default_rng(3)
    for number, size in enumerate([(2000, 1500), (90, 70), (1801, 1203), (300, 200)]):
        photo(rng, *size).convert("RGB" if number < 2 else "RGBA").save(inputs / f"{number}.png")
    assert bench(on_device, *FOLDER_TO_ARRAYS)["decoded"] == counts(on_device.device, 4)
    for path in inputs.iterdir():
        assert_same(read(out / f"{path.stem}.npy"), read(path), path)


def test_damaged_files_get_the_same_verdicts_and_bytes_on_cuda(warpline, on_gpu, inputs):
    """The chunks' checksums are right, so that the damage reaches the GPU."""
    rng = np.random.default_rng(2)
    forms = [((int(rng.integers(1, 200)), int(rng.integers(1, 99))), *form) for form in FORMS * 3]
    streams = []
    for size, kind, bits in forms:
        rows = np.frombuffer(filtered_rows(rng, size, CHANNELS[kind] * bits), np.uint8)
        streams.append(zlib.compress((rows % rng.choice([2, 9, 255])).astype(np.uint8), rng.integers(10)))

    def file_of(index, stream):
        size, kind, bits = forms[index]
        return png(
            size, kind, bits, chunk(b"PLTE", bytes(range(256)) * 3) * (kind == PALETTE), pixels(stream)
        )

    contents = itertools.starmap(file_of, with_damage(rng, streams))
    check_damaged_on_both(warpline, on_gpu, inputs, contents, 0, "png")
