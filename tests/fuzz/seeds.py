"""Writes the fuzzers' first inputs. Usage: seeds.py FOLDER"""

import io
import itertools
import sys
from pathlib import Path

import numpy as np
from PIL import Image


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


def table():
    rows = "x1,y1,x2,y2,note\n1.5,2,3e2,-4,a\n5,6,7,8,b\n"
    yield rows.encode()
    yield ("# title\n\n" + rows.replace(",", ";").replace(".", ",")).encode("utf-8-sig")
    yield rows.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")
    yield b'id,"x 1",y,u,v\n"a,""b""",1,2,3,4\n'
    yield b"0 1 2 3 4\n 1  5 6 7 8"


for seeds in [jpeg, table]:
    folder = Path(sys.argv[1]) / seeds.__name__
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(seeds()):
        (folder / f"seed-{number}").write_bytes(content)
