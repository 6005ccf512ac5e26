"""Writes the fuzzers' first inputs. Usage: seeds.py FOLDER"""

import io
import itertools
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, PngImagePlugin


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def jpeg():
    rng = np.random.default_rng(1)
    for size, subsampling, restarts in itertools.product([(1, 1), (7, 9), (40, 33)], range(3), [0, 2]):
        pixels = rng.integers(0, 256, (*size, 3), np.uint8)
        pixels[size[0] // 2 :] = 90
        for mode, quality in [("RGB", 100), ("RGB", 30), ("L", 75)]:
            options = {
                "subsampling": subsampling,
                "restart_marker_blocks": restarts,
                "optimize": quality < 50,
            }
            yield saved(Image.fromarray(pixels).convert(mode), "JPEG", quality=quality, **options)
            yield saved(
                Image.fromarray(pixels).convert(mode), "JPEG", quality=quality, progressive=True, **options
            )


def table():
    rows = "x1,y1,x2,y2,note\n1.5,2,3e2,-4,a\n5,6,7,8,b\n"
    yield rows.encode()
    yield ("# title\n\n" + rows.replace(",", ";").replace(".", ",")).encode("utf-8-sig")
    yield rows.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")
    yield b'id,"x 1",y,u,v\n"a,""b""",1,2,3,4\n'
    yield b"0 1 2 3 4\n 1  5 6 7 8"
    yield b"file,xmin,ymin,xmax,ymax\n#a.jpg,1,2,3,4\n/in/b.png,1,2,3.5,4\nc.jpg,,,,"


def picture(mode):
    return Image.fromarray(np.random.default_rng(1).integers(0, 256, (5, 7, 4), np.uint8)).convert(mode)


def animation(mode, kind, **options):
    """Its later frames differ from the first in one pixel each."""
    first, *others = (picture(mode) for _ in range(3))
    for number, frame in enumerate(others):
        frame.putpixel((2 + number, 2), first.getpixel((0, 0)))
    return saved(first, kind, save_all=True, append_images=others, **options)


def gif():
    yield saved(picture("L"), "GIF")
    for disposal in [1, 2, 3]:
        yield animation("P", "GIF", disposal=disposal, loop=2, duration=30)
        yield animation("RGBA", "GIF", disposal=disposal, transparency=0)


def webp():
    yield saved(picture("RGB"), "WEBP")
    for lossless in [False, True]:
        yield animation("RGBA", "WEBP", lossless=lossless, duration=30)


def bmp():
    for mode in ["1", "L", "P", "RGB", "RGBA"]:
        yield saved(picture(mode), "BMP")
    for bits, compression in [(8, 1), (4, 2)]:
        header = struct.pack("<2sI4xIIiiHHII8xI4x", b"BM", 0, 62, 40, 6, 3, 1, bits, compression, 0, 2)
        yield header + bytes([9, 9, 9, 0, 1, 2, 3, 0, 3, 1, 0, 3, 1, 0, 1, 0, 0, 0, 0, 2, 1, 1, 2, 0, 0, 1])


def pnm():
    for mode in ["1", "L", "I", "RGB", "F"]:
        yield saved(picture(mode), "PPM")
    yield from [
        b"P1 2 2 1 0\n01",
        b"P2 #c\n2 1 15 3 15",
        b"P3 1 1 1000 0 500 1000",
        b"PF\n1 1\n1.0\n" + bytes(12),
    ]


def npy():
    for dtype, order, version in itertools.product(["u1", ">f4", "c16"], "CF", [1, 2]):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.ones((2, 3, 4), dtype, order), version=(version, 0))
        yield file.getvalue()


def exif():
    for endian in "<>":
        tags = Image.Exif()
        tags.endian = endian
        tags.update({0x0112: 6, 0x010F: "Maker", 0x011A: 72.0, 0x8769: {0xA002: 9, 0xA005: {1: "R98"}}})
        tags[0x8825] = {2: (48.0, 51.0, 30.0)}
        yield tags.tobytes() + b'tiff:Orientation="6"'
    yield b'<a xmlns:g="http://ns.adobe.com/hdr-gain-map/1.0/" g:V="1"><g:b><c/></g:b>text</a>'


def tiff():
    for mode in ["1", "L", "LA", "P", "RGB", "CMYK", "YCbCr", "I", "F"]:
        yield saved(picture(mode), "TIFF")
    file = io.BytesIO()
    tifffile.imwrite(
        file, np.ones((3, 20, 20), np.uint16), photometric="rgb", planarconfig="separate", tile=(16, 16)
    )
    yield file.getvalue()
    yield animation("RGB", "TIFF", compression="tiff_lzw")
    for shape, options in [
        ((3, 4, 5), {"bigtiff": True, "byteorder": ">"}),
        ((3, 2, 4, 5), {"imagej": True, "metadata": {"unit": "um"}}),
        ((3, 4, 5), {"imagej": True, "truncate": True}),
        ((4, 5, 6), {"planarconfig": "contig"}),
    ]:
        file = io.BytesIO()
        tifffile.imwrite(file, np.ones(shape, np.uint8), photometric="minisblack", **options)
        yield file.getvalue()


def png():
    for mode in ["1", "LA", "P", "RGB"]:
        yield saved(picture(mode), "PNG", dpi=(300, 200), icc_profile=bytes(200))
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, 16, 0, 0]))
    chunks.add_itxt("XML:com.adobe.xmp", "<x/>", zip=True)
    yield saved(picture("P"), "PNG", pnginfo=chunks, transparency=1)
    for mode, disposal in [("P", 0), ("RGBA", 1), ("RGBA", 2)]:
        yield animation(mode, "PNG", disposal=disposal, blend=1, default_image=disposal == 1)


def png_plain():
    """A form, a width, and bytes that are all filters, so that rows of any length start with one."""
    rng = np.random.default_rng(1)
    for form, width in itertools.product(range(15), [2, 30]):
        yield bytes([form, width]) + rng.integers(0, 5, 40 * width * (1 + form // 2), np.uint8).tobytes()


def png_inflate():
    """A form, a width, and blocks of each type that give whole rows."""
    rng = np.random.default_rng(1)
    for (form, pixel_bytes), width, level in itertools.product(
        [(3, 1), (8, 1), (11, 3), (14, 8)], [2, 30], [0, 6]
    ):
        rows = np.tile(rng.integers(0, 5, (4, width * pixel_bytes + 1), np.uint8), (3, 1))
        yield bytes([form, width - 1]) + zlib.compress(rows.tobytes(), level)[2:-4]


def png_encode():
    rng = np.random.default_rng(1)
    for form, levels in itertools.product(range(0, 16, 3), [2, 256]):
        yield bytes([form, 20]) + (rng.integers(0, levels, 300, np.uint8).tobytes() + bytes(200)) * 5


def psd():
    for mode, channels, bits, packed in [
        (0, 1, 1, 0),
        (1, 2, 16, 1),
        (3, 4, 8, 1),
        (4, 5, 8, 0),
        (3, 3, 32, 0),
    ]:
        row = bytes(range(bits))
        rows = struct.pack(">H", bits + 1) * channels + (bytes([bits - 1]) + row) * channels
        header = struct.pack(">4sH6xHIIHHI", b"8BPS", 1, channels, 1, 8, bits, mode, 0)
        resources = struct.pack(">I4sH2xI4x", 16, b"8BIM", 1005, 4)
        layers = struct.pack(">IIhI", 10, 2, -1, 0)
        yield header + resources + layers + struct.pack(">H", packed) + (rows if packed else row * channels)


def heif():
    tags = Image.Exif()
    tags[0x0112] = 5
    yield saved(picture("RGBA"), "AVIF", exif=tags)


def resume():
    yield b"".join(b"%016x %032x\n" % (name, seal) for name, seal in [(7, 1), (2**63, 2**127), (7, 3)])


for seeds in [
    bmp,
    exif,
    gif,
    heif,
    jpeg,
    npy,
    png,
    png_encode,
    png_inflate,
    png_plain,
    pnm,
    psd,
    resume,
    table,
    tiff,
    webp,
]:
    folder = Path(sys.argv[1]) / seeds.__name__
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(seeds()):
        (folder / f"seed-{number}").write_bytes(content)
