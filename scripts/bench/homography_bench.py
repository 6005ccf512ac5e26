"""`homography` beside OpenCV."""

import sys
import time
from functools import cache, partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import cv2
import folders
import numpy as np
from harness import Harness, json_of, print_table
from numpy.typing import NDArray
from PIL import Image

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


def magsac_cell(harness: Harness, share: float) -> str:
    tasks = [(i % 200, share) for i in range(400 * harness.cores)]
    for task in tasks:
        table(*task)
    cv2.setNumThreads(0)
    with Pool(harness.cores) as pool:
        pool.starmap(magsac, tasks[: harness.cores], chunksize=1)
        start = time.perf_counter()
        solved = pool.starmap(magsac, tasks, chunksize=20)
        return f"{len(tasks) / (time.perf_counter() - start):,.0f} ({np.mean(solved):.1%} solved)"


def fits(harness: Harness) -> None:
    binary, shares = harness.build / "warpline_fit_bench", (0.5, 0.15)
    rows = [[f"Fits of {MATCHES:,} matches a second", *(f"{share:.0%} inliers" for share in shares)]]
    for device in harness.devices:
        count = 40_000 if device == "cuda" else 250 * harness.cores
        records = [json_of(binary, device, count, MATCHES, share, 100_000) for share in shares]
        rows.append(
            [
                f"warpline, {device}",
                *(f"{count / r['seconds']:,.0f} ({r['solved'] / count:.1%} solved)" for r in records),
            ]
        )
    rows.append(["OpenCV `USAC_MAGSAC`", *(magsac_cell(harness, share) for share in shares)])
    print_table(rows)
    if "cuda" in harness.devices:
        hard = json_of(binary, "cuda", 1, MATCHES, 0.03, 10_000_000)
        outcome = "solved" if hard["solved"] else "NOT solved"
        print(f"3% inliers, 10,000,000 iterations: {outcome} in {hard['seconds'] * 1e3:.1f} ms\n")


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


def align_rates(harness: Harness) -> None:
    views = [harness.work / "views" / f"{seed}.jpg" for seed in range(65)]
    views[0].parent.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(0)
    with Pool() as pool:
        pool.starmap(write_view, [(harness.photos / "van_3mp.jpg", *view) for view in enumerate(views)])
    rows = [["Aligning 1920x1080 JPEGs", "Images a second"]]
    for device in harness.devices:
        count = 6000 if device == "cuda" else 20 * harness.cores
        inputs = folders.link(views[1:], count, harness.work / "align")
        record = harness.warpline("homography", inputs, "--reference", views[0], "--device", device)
        rows.append(
            [f"warpline `--device {device}`, {count:,} files", f"{count / record['process_seconds']:,.1f}"]
        )
    rate = harness.peer_rate(partial(opencv_align, views[0]), views[1 : 1 + 4 * harness.cores])
    print_table([*rows, ["OpenCV: SIFT, MAGSAC and warp", f"{rate:,.1f}"]])


def kernels(harness: Harness) -> None:
    if "cuda" not in harness.devices:
        return
    matrices = {
        "A slight warp": "0.98,0.05,-20,-0.04,1.01,30,1e-5,-1e-5,1",
        "Antialiased, to half the size": "0.5,0.02,0,-0.02,0.5,0,1e-5,0,1 --size 960x540",
    }
    rows = [["128 of 1920x1080, RGB8, bilinear", "warpline, multiple of the floor", "NPP"]]
    records = [
        harness.kernel(128, "u8:1080,1920,3", f"homography --matrix {matrix}") for matrix in matrices.values()
    ]
    rows += [
        [name, f"{record['times_floor']:.2f}", ""] for name, record in zip(matrices, records, strict=True)
    ]
    try:
        import gpu_peers

        seconds = gpu_peers.npp_warp_seconds(
            128, (1920, 1080), list(map(float, matrices["A slight warp"].split(",")))
        )
        rows[1][-1] = f"{seconds / records[0]['floor_seconds']:.2f}"
    except (ImportError, OSError) as error:
        print(f"NPP is left out: {error}", file=sys.stderr)
    print_table(rows)
