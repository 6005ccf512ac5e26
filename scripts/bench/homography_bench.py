"""`homography` beside OpenCV."""

import timeit
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import folders
import numpy as np
import workers
from harness import ONE_CORE, Harness, file_by_file, json_of, rates_header
from numpy.typing import NDArray
from PIL import Image
from sweep_bench import SLIGHT
from tables import Row, Table, figure

MATCHES = 2000
TRUTH = np.array([[0.9, 0.1, 30], [-0.15, 1.05, 20], [1e-4, -5e-5, 1]])


@cache
def table(seed: int, share: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Drawn as warpline_fit_bench draws its own."""
    rng = np.random.default_rng(seed)
    sources, targets = rng.random((2, MATCHES, 2)) * [1000, 800]
    true = rng.permutation(MATCHES)[: round(share * MATCHES)]
    targets[true] = cv2.perspectiveTransform(sources[None, true], TRUTH)[0]
    return sources, targets + rng.normal(0, 0.5, targets.shape)


def magsac(seed: int, share: float) -> bool:
    matrix = cv2.findHomography(*table(seed, share), cv2.USAC_MAGSAC, 3)[0]
    corners = np.array([[[100.0, 100], [900, 100], [100, 700], [900, 700]]])
    if matrix is None:
        return False
    errors = cv2.perspectiveTransform(corners, matrix) - cv2.perspectiveTransform(corners, TRUTH)
    return bool(np.linalg.norm(errors, axis=-1).max() < 1.5)


def count_solved(share: float, seeds: list[int]) -> int:
    return sum(magsac(seed, share) for seed in seeds)


def fit_cells(rate: float, solved: float) -> Row:
    return [figure(rate), f"{solved:.2%}"]


def magsac_cells(harness: Harness, share: float) -> Row:
    seeds = [index % 200 for index in range(harness.per_core(300))]
    # Drawn before the workers are forked, so that they are not timed.
    for seed in seeds:
        table(seed, share)
    rate, solved = workers.rate(partial(count_solved, share), seeds, harness.cores)
    return fit_cells(rate, sum(solved) / len(seeds))


def fits(harness: Harness) -> list[Table]:
    binary, shares = harness.build / "warpline_fit_bench", (0.5, 0.15)
    rows = [["Fits a second", *(cell for share in shares for cell in (f"{share:.0%} inliers", "Solved"))]]
    for device in harness.devices:
        count = harness.count(device, gpu=40_000, per_core=125)
        rows.append([f"warpline on the {'CPU' if device == 'cpu' else 'GPU'}"])
        for share in shares:
            record = json_of(binary, device, count, MATCHES, share, 100_000)
            rows[-1] += fit_cells(count / record["seconds"], record["solved"] / count)
    rows.append(
        ["OpenCV `USAC_MAGSAC`", *(cell for share in shares for cell in magsac_cells(harness, share))]
    )
    if not harness.has_gpu:
        return [rows]
    hard = json_of(binary, "cuda", 1, MATCHES, 0.03, 10_000_000)
    alone = [
        ["One table with 3% inliers, 10,000,000 iterations", "Time", "Solved"],
        ["warpline on the GPU", f"{figure(hard['seconds'] * 1e3)} ms", "Yes" if hard["solved"] else "No"],
    ]
    return [rows, alone]


@cache
def features_of(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.float32], Any]:
    pixels = cv2.imread(str(path))
    assert pixels is not None
    points, descriptors = cv2.SIFT.create().detectAndCompute(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), None)
    return np.asarray(pixels), np.array([point.pt for point in points], np.float32), descriptors


def opencv_align(reference: Path, source: Path, target: Path) -> None:
    canvas, targets, theirs = features_of(reference)
    pixels, sources, own = features_of.__wrapped__(source)
    good = [a for a, b in cv2.BFMatcher().knnMatch(own, theirs, k=2) if a.distance < 0.8 * b.distance]
    matrix = cv2.findHomography(
        sources[[m.queryIdx for m in good]], targets[[m.trainIdx for m in good]], cv2.USAC_MAGSAC, 3
    )[0]
    aligned = cv2.warpPerspective(pixels, matrix, (canvas.shape[1], canvas.shape[0]))
    cv2.imwrite(str(target), aligned, [cv2.IMWRITE_JPEG_QUALITY, 90])


def write_view(photo: Path, seed: int, path: Path) -> None:
    """The middle of the photo, as a hand-held camera might see it. Seed 0 sees it straight."""
    pixels, rng = folders.load(photo), np.random.default_rng(seed)
    corners = np.array([[0, 0], [1920, 0], [1920, 1080], [0, 1080]], np.float32)
    seen = (
        corners
        + (np.array(pixels.shape[1::-1]) - [1920, 1080]) // 2
        + rng.normal(0, 25 if seed else 0, (4, 2))
    )
    matrix = cv2.getPerspectiveTransform(seen.astype(np.float32), corners)
    view = cv2.warpPerspective(
        pixels, matrix, (1920, 1080), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    Image.fromarray(view).save(path, quality=90)


def align_rates(harness: Harness) -> list[Table]:
    folder, photo = harness.emptied(harness.scratch / "views"), folders.photos(harness, "van_3mp.jpg")[0]
    reference, *views = (folder / f"{seed}.jpg" for seed in range(65))
    workers.call_each(write_view, [(photo, *view) for view in enumerate([reference, *views])], harness.cores)
    inputs = partial(folders.link, harness, "views", views)
    # Found before the workers are forked, so that they share it.
    features_of(reference)
    peers = {"OpenCV: SIFT, `USAC_MAGSAC`, `warpPerspective`": file_by_file(partial(opencv_align, reference))}
    rows = [
        rates_header("Aligning hd JPEGs"),
        *harness.warpline_rows(inputs, "homography", "--reference", reference, gpu=6000, per_core=8),
        *harness.peer_rows(inputs, peers, per_core=1),
    ]
    return [rows]


def cpu(harness: Harness) -> list[Table]:
    """The sampler alone on one core: warpline's compute stage, and OpenCV, which does not antialias."""
    pixels = folders.load(folders.crops(harness, folders.HD)[0])
    inputs = harness.emptied(harness.scratch / "frames")
    for index in range(8):
        np.save(inputs / f"{index}.npy", pixels)
    matrix = np.reshape(list(map(float, SLIGHT.split(","))), (3, 3))
    cases = {
        f"A slight warp, {name}": (
            ["homography", "--matrix", SLIGHT, "--filter", name],
            partial(cv2.warpPerspective, pixels, matrix, (1920, 1080), flags=flags),
        )
        for name, flags in {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}.items()
    }
    cases["Unwrapping, bilinear"] = (
        ["polar", "--mode", "unwrap", "--no-antialias"],
        partial(
            cv2.warpPolar, pixels, (540, 1696), (959.5, 539.5), 540, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        ),
    )
    rows = [["Milliseconds for hd in RGB8, on one core", "warpline", "OpenCV"]]
    for name, (command, peer) in cases.items():
        ours = harness.stage_seconds("compute", *command, inputs, *ONE_CORE)
        theirs = min(timeit.repeat(peer, repeat=3, number=8))
        rows.append([name, figure(ours / 8 * 1e3), figure(theirs / 8 * 1e3)])
    return [rows]
