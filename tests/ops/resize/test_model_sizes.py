"""The sizes and pixels that models were trained on. torchvision is the reference where it is installed."""

import math
import shlex

import numpy as np
import pytest
from conftest import ROOT
from pictures import assert_same, image, pillow_resize, read
from PIL import Image

IMAGENET = (256, "bilinear", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
CLIP = (224, "bicubic", (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711))


def random_pictures(folder, count):
    rng = np.random.default_rng(0)
    sizes = [
        (500, 375),
        (333, 500),
        (256, 256),
        (224, 225),
        (640, 427),
        *rng.integers(60, 520, (count - 5, 2)),
    ]
    for i, size in enumerate(sizes):
        image(size, "L" if i % 9 == 8 else "RGB", i).save(folder / f"{i:03}.{'bmp' if i % 2 else 'jpg'}")
    return [Image.open(path).convert("RGB") for path in sorted(folder.iterdir())]


def evaluate(warpline, recipe):
    """Runs the manual's own command for that model."""
    name = "imagenet.npy" if recipe is IMAGENET else "clip.npy"
    lines = (ROOT / "docs/training.md").read_text().replace("\\\n", "").splitlines()
    (command,) = [line for line in lines if name in line]
    warpline.on(*shlex.split(command.replace("photos/", "in"))[1:])
    return np.load(warpline.folder / name)


@pytest.mark.parametrize("recipe", [IMAGENET, CLIP], ids=["imagenet", "clip"])
def test_evaluation_equals_pillow(on_device, inputs, recipe):
    side, name, mean, std = recipe
    pictures = random_pictures(inputs, 24)
    for row, picture in zip(evaluate(on_device, recipe), pictures, strict=True):
        size = [int(side * length / min(picture.size)) for length in picture.size]
        left, top = (round((length - 224) / 2) for length in size)
        pixels = pillow_resize(picture, size, name)[top : top + 224, left : left + 224].astype("f4") / 255
        assert_same(row, ((pixels - np.float32(mean)) / np.float32(std)).transpose(2, 0, 1), picture.size)


@pytest.mark.parametrize("recipe", [IMAGENET, CLIP], ids=["imagenet", "clip"])
def test_evaluation_equals_torchvision(on_device, inputs, recipe):
    t = pytest.importorskip("torchvision.transforms")
    side, name, mean, std = recipe
    resize = t.Resize(side, t.InterpolationMode(name))
    reference = t.Compose([resize, t.CenterCrop(224), t.ToTensor(), t.Normalize(mean, std)])
    pictures = random_pictures(inputs, 400)
    for row, picture in zip(evaluate(on_device, recipe), pictures, strict=True):
        assert_same(row, reference(picture).numpy(), picture.size)


def qwen_size(size, multiple, least, most):
    sides = [max(multiple, round(side / multiple) * multiple) for side in size]
    if math.prod(sides) > most:
        factor = math.sqrt(math.prod(size) / most)
        return [max(multiple, math.floor(side / factor / multiple) * multiple) for side in size]
    if math.prod(sides) < least:
        factor = math.sqrt(least / math.prod(size))
        return [math.ceil(side * factor / multiple) * multiple for side in size]
    return sides


@pytest.mark.parametrize(
    ("multiple", "least", "most"),
    [(28, 3136, 12544), (14, None, None), (None, None, 900), (None, 9000, None)],
)
def test_multiples_within_an_area(on_device, inputs, out, multiple, least, most):
    sizes = [
        (42, 70),
        (21, 35),
        (1, 1),
        (900, 3),
        (224, 224),
        *np.random.default_rng(1).integers(1, 200, (40, 2)),
    ]
    for i, size in enumerate(sizes):
        image(size, "L", i).save(inputs / f"{i}.bmp")
    given = {"--multiple-of": multiple, "--min-area": least, "--max-area": most}
    on_device.resize(inputs, "-o", out, *(word for pair in given.items() if pair[1] for word in pair))
    for i, size in enumerate(sizes):
        expected = qwen_size([int(side) for side in size], multiple or 1, least or 0, most or math.inf)
        assert_same(read(out / f"{i}.bmp"), pillow_resize(image(size, "L", i), expected), size)


def test_each_rule_is_a_change_for_resume(warpline, inputs, out):
    image((40, 30)).save(inputs / "a.png")
    for *flags, size in [
        ("--short-side", 20, (26, 20)),
        ("--short-side", 21, (28, 21)),
        ("--multiple-of", 21, (42, 21)),
        ("--max-area", 21, (5, 3)),
    ]:
        warpline.resize(inputs, "-o", out, "--resume", *flags)
        assert Image.open(out / "a.png").size == size
