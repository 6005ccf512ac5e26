"""Draws docs/commands.jpg from what warpline makes of sample_data/board.jpg. Run it with .venv/bin/python.

WARPLINE_BINARY names the program, by default build/warpline.
"""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from make_sample_data import BOARD_CORNERS, FOLDER
from PIL import Image, ImageDraw, ImageFont

ROOT = FOLDER.parent
BINARY = Path(os.environ.get("WARPLINE_BINARY", ROOT / "build/warpline")).resolve()
HEIGHT, GAP, CAPTION = 200, 10, 34
CORNERS = " ".join(f"{x},{y}" for x, y in BOARD_CORNERS)

# A caption, the file to show, and the call that makes it, perhaps from an earlier one's result.
PANELS = [
    ("input", "input.png", f"resize board.jpg -o input.png --size x{HEIGHT}"),
    (
        "resize --fit cover",
        "small.png",
        f"resize board.jpg -o small.png --size {HEIGHT}x{HEIGHT} --fit cover",
    ),
    ("dct --preview", "dct.preview.png", "dct small.png -o dct.npy --preview"),
    ("polar --preview", "edges.preview.png", "polar small.png -o edges.npy --preview"),
    (
        "homography",
        "flat.png",
        f"homography board.jpg -o flat.png --corners '{CORNERS}' --size {HEIGHT}x{HEIGHT}",
    ),
    (
        "polar --mode unwrap",
        "strip.png",
        f"polar flat.png -o strip.png --mode unwrap --size {HEIGHT}x{HEIGHT}",
    ),
]


def make_panels(folder: Path) -> dict[str, Image.Image]:
    (folder / "board.jpg").symlink_to(FOLDER / "board.jpg")
    panels = {}
    for caption, name, call in PANELS:
        subprocess.run([BINARY, *shlex.split(call), "--quiet"], cwd=folder, check=True)
        panels[caption] = Image.open(folder / name).convert("RGB")
    return panels


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        panels = make_panels(Path(folder))
    width = GAP + sum(panel.width + GAP for panel in panels.values())
    strip = Image.new("RGB", (width, GAP + HEIGHT + CAPTION), "white")
    draw, font = ImageDraw.Draw(strip), ImageFont.load_default(19)
    left = GAP
    for caption, panel in panels.items():
        strip.paste(panel, (left, GAP))
        draw.text((left + panel.width / 2, GAP + HEIGHT + CAPTION / 2), caption, "black", font, anchor="mm")
        left += panel.width + GAP
    strip.save(ROOT / "docs/commands.jpg", quality=80, subsampling="4:4:4", optimize=True)


if __name__ == "__main__":
    main()
