"""Seeded pairs of pictures whose true alignment is known, for the benchmark and the tests."""

import string
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Shape = tuple[int, int]


class Scene(NamedTuple):
    picture: Array
    reference: Array
    # It leads from the picture to the reference, and is None if they show different things.
    truth: Array | None

    def error_of(self, matrix: ArrayLike) -> float:
        """Returns the distance from the truth at the worst corner of what the pictures share."""
        if self.truth is None:
            return np.inf
        outline = mapped(self.truth, corners_of(self.picture)).astype(np.float32)
        shared = cv2.intersectConvexConvex(outline, corners_of(self.reference).astype(np.float32))[1]
        corners = np.reshape(shared, (-1, 2))
        found = mapped(np.array(matrix) @ np.linalg.inv(self.truth), corners)
        return float(np.linalg.norm(found - corners, axis=1).max())


def corners_of(picture: Array) -> Array:
    right, bottom = picture.shape[1] - 1, picture.shape[0] - 1
    return np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], float)


def mapped(matrix: Array, points: Array) -> Array:
    return np.asarray(cv2.perspectiveTransform(np.array([points], float), matrix)[0])


def motion(rng: Generator, shape: Shape, shift: float, degrees: float = 0, zoom: float = 0) -> Array:
    """Returns a random similarity about the middle, with these limits."""
    middle = (shape[1] / 2, shape[0] / 2)
    turn = cv2.getRotationMatrix2D(middle, rng.uniform(-degrees, degrees), 1 + rng.uniform(-zoom, zoom))
    matrix = np.vstack([turn, [0, 0, 1]])
    matrix[:2, 2] += rng.uniform(-shift, shift, 2)
    return matrix


def exposed(rng: Generator, light: Array, noise: float, kind: type[np.integer[Any]] = np.uint8) -> Array:
    noisy = light + noise * rng.standard_normal(light.shape, np.float32)
    return np.asarray(noisy.round().clip(0, np.iinfo(kind).max).astype(kind))


def spots(shape: Shape, places: Array, peaks: Array, widths: Array) -> Array:
    """Draws Gaussian spots."""
    light = np.zeros(shape, np.float32)
    for (x, y), peak, width in zip(places, peaks, widths, strict=True):
        xs, ys = (
            np.arange(max(int(middle - 5 * width), 0), min(int(middle + 5 * width) + 2, length))
            for middle, length in [(x, shape[1]), (y, shape[0])]
        )
        across, down = np.exp(-0.5 * ((xs - x) / width) ** 2), np.exp(-0.5 * ((ys - y) / width) ** 2)
        light[np.ix_(ys, xs)] += peak * np.outer(down, across)
    return light


class Sky:
    """Has about `count` stars in each frame, and is seen by a 16-bit sensor with so many `hot` pixels."""

    def __init__(self, rng: Generator, shape: Shape, count: int, hot: int = 0) -> None:
        side = 1.2 * np.hypot(*shape)
        total = round(count * side**2 / np.prod(shape))
        self.rng, self.shape, self.width = rng, shape, rng.uniform(0.9, 2.5)
        self.places = rng.uniform(-side / 2, side / 2, (total, 2)) + np.array(shape[::-1]) / 2
        self.peaks = 400 * (1 + rng.pareto(1.0, total))
        self.hot = tuple(rng.integers(0, shape, (hot, 2)).T), rng.uniform(3000, 60000, hot)

    def light(self, matrix: Array) -> Array:
        places = mapped(np.linalg.inv(matrix), self.places)
        return 1000 + spots(self.shape, places, self.peaks, np.full(len(places), self.width))

    def frame(self, matrix: Array) -> Array:
        """Returns the picture that `matrix` leads onto the sky."""
        light = self.light(matrix)
        light[self.hot[0]] += self.hot[1]
        return exposed(self.rng, light, 40, np.uint16)


def stars(rng: Generator) -> Scene:
    sky = Sky(rng, (600, 800), round(30 * 100 ** rng.random()), int(rng.choice([0, 40, 400])))
    truth = motion(rng, sky.shape, 40, rng.choice([0, 2, 180]))
    return Scene(sky.frame(truth), sky.frame(np.eye(3)), truth)


def other_stars(rng: Generator) -> Scene:
    """Two skies, taken by one sensor."""
    first, second = (Sky(rng, (600, 800), round(30 * 100 ** rng.random()), 200) for _ in range(2))
    second.hot = first.hot
    return Scene(first.frame(np.eye(3)), second.frame(np.eye(3)), None)


def blobs(rng: Generator, count: int = 12, peak: float = 25, noise: float = 6) -> Scene:
    """Dim cells that have drifted."""
    shape = (384, 512)
    places = rng.uniform(0.1, 0.9, (count, 2)) * shape[::-1]
    looks = peak * rng.uniform(0.5, 1.5, count), rng.uniform(4, 12, count)
    truth = motion(rng, shape, 20)
    picture, reference = (
        exposed(rng, 30 + spots(shape, at, *looks), noise) for at in (places - truth[:2, 2], places)
    )
    return Scene(picture, reference, truth)


def view_of(photo: Array, matrix: Array, shape: Shape) -> Array:
    """Returns the picture that `matrix` leads onto the middle of the photo."""
    centred = np.eye(3)
    centred[:2, 2] = (np.array(photo.shape[1::-1]) - shape[::-1]) // 2
    flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(
        photo.astype(np.float32), centred @ matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT
    )


def part_of(rng: Generator, photo: Array, shape: Shape) -> Array:
    """Returns a random part of the photo at a random scale, with room for views of that shape."""
    room = np.array(shape) * 3 // 2
    least = max(room / photo.shape[:2])
    scale = least * rng.uniform(1.01, max(min(3, 1 / least), 1.02))
    scaled = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    top, left = rng.integers(0, scaled.shape[:2] - room + 1)
    return np.asarray(scaled[top : top + room[0], left : left + room[1]])


def views(rng: Generator, photo: Array, truth: Array, shape: Shape, gain: float, noise: float) -> Scene:
    part = part_of(rng, photo, shape)
    picture, reference = (exposed(rng, gain * view_of(part, m, shape), noise) for m in (truth, np.eye(3)))
    return Scene(picture, reference, truth)


def dark_burst(rng: Generator, photo: Array, gain: float = 0.15) -> Scene:
    shape = (600, 800)
    return views(rng, photo, motion(rng, shape, 12, 1), shape, gain, 8)


def tilted_in_the_dark(rng: Generator, photo: Array) -> Scene:
    shape = (480, 640)
    corners = corners_of(np.empty(shape)).astype(np.float32)
    moved = corners + rng.normal(0, rng.uniform(1, 12), (4, 2)).astype(np.float32)
    return views(rng, photo, cv2.getPerspectiveTransform(corners, moved), shape, rng.uniform(0.05, 0.4), 8)


def out_of_focus(rng: Generator, photo: Array) -> Scene:
    """Each picture is sharp in a band of its own, and the lens zooms as it focuses."""
    shape = (480, 640)
    truth, part = motion(rng, shape, 6, 0.3, 0.05), part_of(rng, photo, shape)

    def focused(matrix: Array) -> Array:
        view, rows = view_of(part, matrix, shape), np.linspace(0, 1, shape[0])[:, None]
        sharpness = np.exp(-(((rows - rng.random()) / 0.12) ** 2))
        blurred = cv2.GaussianBlur(view, (0, 0), rng.uniform(3, 9))
        return exposed(rng, sharpness * view + (1 - sharpness) * blurred, 2)

    return Scene(focused(truth), focused(np.eye(3)), truth)


def small_overlap(rng: Generator, photo: Array) -> Scene:
    shape = (300, 400)
    half, part = motion(rng, shape, 0, 4), part_of(rng, photo, (420, 560))
    half[:2, 2] += rng.choice([-1, 1], 2) * rng.uniform(0, 0.42, 2) * shape[::-1]
    picture, reference = (exposed(rng, view_of(part, m, shape), 3) for m in (half, np.linalg.inv(half)))
    return Scene(picture, reference, half @ half)


def tiny(rng: Generator, photo: Array) -> Scene:
    shape = int(rng.integers(32, 128)), int(rng.integers(32, 128))
    return views(rng, cv2.resize(photo, (600, 400)), motion(rng, shape, 6, 5), shape, 1, 3)


def behind_a_stamp(rng: Generator, photo: Array) -> Scene:
    """A camera has printed the date on both pictures, and the scene has moved behind it."""
    shape = (480, 640)
    scene = views(rng, photo, motion(rng, shape, 25, 1), shape, rng.uniform(0.1, 1), 5)
    for picture in scene[:2]:
        cv2.putText(np.asarray(picture), "2026-03-14 CAM 02", (20, 450), cv2.FONT_HERSHEY_DUPLEX, 1, 255, 2)
    return scene


def words(rng: Generator, count: int) -> str:
    letters = list(string.ascii_lowercase)
    return " ".join("".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(count))


def page(head_seed: int, body_seed: int, head_height: int, gap: int = 0) -> Array:
    """Returns a letter, whose body starts `gap` lower than usual."""
    sheet = np.full((1100, 850), 245, np.uint8)
    head, body = np.random.default_rng(head_seed), np.random.default_rng(body_seed)
    cv2.circle(sheet, (110, 100), 45, 40, 6, cv2.LINE_AA)
    for y in range(90, head_height, 50):
        cv2.putText(sheet, words(head, 4).upper(), (180, y), cv2.FONT_HERSHEY_TRIPLEX, 1, 20, 2, cv2.LINE_AA)
    for y in range(head_height + 60 + gap, 980 + gap, 26):
        cv2.putText(sheet, words(body, 12), (70, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 20, 1, cv2.LINE_AA)
    return sheet


def scanned(rng: Generator, sheet: Array) -> tuple[Array, Array]:
    truth = motion(rng, (1100, 850), 15, 2)
    return exposed(rng, view_of(sheet, truth, (1100, 850)), 4), truth


def same_letterhead(rng: Generator) -> Scene:
    head, first, second = map(int, rng.integers(0, 2**31, 3))
    height = int(rng.integers(120, 360))
    pages = scanned(rng, page(head, first, height))[0], page(head, second, height)
    scale = rng.choice([0.3, 0.5, 1, 1])
    picture, reference = (
        cv2.resize(p, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for p in pages
    )
    return Scene(picture, reference, None)


def revised_page(rng: Generator) -> Scene:
    """The body has moved 65 pixels down from the head. The truth is that of the body."""
    head, body = map(int, rng.integers(0, 2**31, 2))
    picture, truth = scanned(rng, page(head, body, 360, 65))
    return Scene(picture, page(head, body, 360), np.array([[1, 0, 0], [0, 1, -65], [0, 0, 1]]) @ truth)


def repeating(rng: Generator) -> Scene:
    shape = (480, 640)
    y, x = np.mgrid[:720, :960] * (2 * np.pi / rng.uniform(12, 90))
    wave = [np.sin(x) * np.sin(y), np.cos(x) + np.cos(y) - 1, np.cos(x)][rng.integers(3)]
    grid, truth = 128 + rng.uniform(10, 100) * np.tanh(3 * wave), motion(rng, shape, 70, 3)
    picture, reference = (exposed(rng, view_of(grid, matrix, shape), 5) for matrix in (truth, np.eye(3)))
    return Scene(picture, reference, truth)


def unrelated(first: Scene, second: Scene) -> Scene:
    return Scene(first.picture, second.reference, None)


def lit_alike(rng: Generator) -> Scene:
    """Different cells under one microscope, whose light falls off and whose lens is dusty."""
    y, x = np.mgrid[-1:1:384j, -1:1:512j]
    dust = spots((384, 512), rng.random((4, 2)) * [512, 384], np.full(4, 0.15), rng.uniform(2, 6, 4))
    light = (1 - 0.25 * (x**2 + y**2)) * (1 - dust)
    picture, reference = (exposed(rng, light * (60 + blobs(rng, 20, 50, 0).reference), 3) for _ in range(2))
    return Scene(picture, reference, None)


def kinds(photos: list[Array]) -> dict[str, Callable[[Generator], Scene]]:
    """Names all the kinds of hard or unrelated pair. They need at least two gray photos."""

    def of_photo(make: Callable[[Generator, Array], Scene]) -> Callable[[Generator], Scene]:
        return lambda rng: make(rng, photos[rng.integers(len(photos))])

    def other_photos(rng: Generator) -> Scene:
        gain = rng.choice([0.15, 1])
        return unrelated(*(dark_burst(rng, photos[i], gain) for i in rng.permutation(len(photos))[:2]))

    return {
        "Stars": stars,
        "Dim blobs": blobs,
        "Few and dimmer blobs": lambda rng: blobs(rng, int(rng.integers(1, 8)), rng.uniform(5, 25)),
        "Dark bursts": of_photo(dark_burst),
        "Tilted in the dark": of_photo(tilted_in_the_dark),
        "Out of focus": of_photo(out_of_focus),
        "Small overlaps": of_photo(small_overlap),
        "Tiny pictures": of_photo(tiny),
        "Behind a date stamp": of_photo(behind_a_stamp),
        "Repeating patterns": repeating,
        "Revised pages": revised_page,
        "Other pages, one letterhead": same_letterhead,
        "Other stars, one sensor": other_stars,
        "Other blobs": lambda rng: unrelated(*(blobs(rng, int(rng.integers(1, 20))) for _ in range(2))),
        "Other cells, one dusty lens": lit_alike,
        "Other photos": other_photos,
    }
