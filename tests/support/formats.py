"""Writes files that no library at hand writes."""

import io
import struct
import zlib

import numpy as np

# These formats hold a colour profile, EXIF and XMP.
CARRIERS = ["jpg", "png", "webp", "tiff"]


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return bytearray(file.getvalue())


def chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def png_with(picture, *chunks):
    """The chunks follow the header."""
    plain = saved(picture, "PNG")
    return plain[:33] + b"".join(chunk(*each) for each in chunks) + plain[33:]


def packed_bits(row):
    """PackBits, with a run wherever a stretch of 128 bytes is one."""
    parts = (row[at : at + 128] for at in range(0, len(row), 128))
    return b"".join(
        bytes([257 - len(part), part[0]])
        if len(part) > 1 and len(set(part)) == 1
        else bytes([len(part) - 1]) + part
        for part in parts
    )


def psd_bytes(array, mode=3, packed=False, resources=None, layers=None, colors=b"", large=False):
    """`layers` is their count as Photoshop stores it, which is negative if the picture has transparency."""
    array = np.atleast_3d(array)
    height, width, channels = array.shape
    wide, narrow = (">Q", ">I") if large else (">I", ">H")
    blocks = b"".join(
        struct.pack(">4sH2xI", b"8BIM", number, len(content)) + content + bytes(len(content) % 2)
        for number, content in (resources or {}).items()
    )
    section = b"" if layers is None else struct.pack(wide, 2) + struct.pack(">hI", layers, 0)
    planes = np.moveaxis(array, 2, 0).astype(array.dtype.newbyteorder(">"))
    rows = [row.tobytes() for row in planes.reshape(-1, width)]
    if packed:
        rows = [*(struct.pack(narrow, len(packed_bits(row))) for row in rows), *map(packed_bits, rows)]
    return b"".join(
        [
            struct.pack(">4sH6xHIIHH", b"8BPS", 1 + large, channels, height, width, 8 * array.itemsize, mode),
            struct.pack(">I", len(colors)) + colors + struct.pack(">I", len(blocks)) + blocks,
            struct.pack(wide, len(section)) + section + struct.pack(">H", packed),
            *rows,
        ]
    )
