"""Frames and pages for the tests, and what Pillow makes of them."""

import numpy as np
from pictures import image, noise, pillow_resize
from PIL import Image, ImageSequence

EACH = ["--name", "{stem}-{n}"]
TIMES = [30, 120, 50, 70]


def shown(path):
    """Each frame as RGBA, and how long it is shown."""
    with Image.open(path) as file:
        frames = [(f.convert("RGBA"), f.info.get("duration", 0)) for f in ImageSequence.Iterator(file)]
    return np.stack([frame for frame, _ in frames]), [time for _, time in frames]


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


def stack(shape, dtype=np.uint8):
    return noise(np.random.default_rng(0), shape, dtype)


def resized(pages, size):
    return np.stack([pillow_resize(Image.fromarray(page), size) for page in pages])
