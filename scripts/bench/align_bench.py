"""Aligning hard pairs beside scikit-image and OpenCV, and stacking stars beside astroalign."""

import json
import subprocess
import zlib
from functools import cache, partial
from pathlib import Path

import cv2
import folders
import numpy as np
import scenes
import tifffile
import workers
from harness import Harness, optional
from scenes import Array, Scene
from skimage.registration import phase_cross_correlation
from tables import Row, Table, figure

FRAME = (4000, 6000)


def judge(binary: Path, device: str, pairs: list[Scene], folder: Path) -> list[tuple[float, float]]:
    """Aligns them under default options. Returns the true and the expected error of each reliable one."""
    for name in ("picture", "reference"):
        (folder / name).mkdir(parents=True)
        for number, scene in enumerate(pairs):
            np.save(folder / name / str(number), getattr(scene, name))
    arguments = ["picture", "--reference", "reference", "--no-warp", "-o", "fits", "--device", device]
    subprocess.run([binary, "homography", *arguments], cwd=folder, capture_output=True, check=False)
    fits = [json.loads((folder / f"fits/{number}.json").read_text()) for number in range(len(pairs))]
    return [
        (scene.error_of(fit["matrix"]), fit["error"])
        for scene, fit in zip(pairs, fits, strict=True)
        if fit["reliable"]
    ]


def phase_correlation_error(scene: Scene) -> float:
    """Takes the better of its two normalisations."""
    levels = [picture - picture.mean() for picture in (scene.reference, scene.picture)]
    shifts = (
        phase_cross_correlation(*levels, upsample_factor=100, normalization=kind)[0]
        for kind in ("phase", None)
    )
    return min(scene.error_of([[1, 0, x], [0, 1, y], [0, 0, 1]]) for y, x in shifts)


def ecc_error(scene: Scene) -> float:
    """It is told that the motion is rigid, and starts a pixel from the truth."""
    assert scene.truth is not None
    start = (np.linalg.inv(scene.truth)[:2] + np.array([0, 0, 0.7])).astype(np.float32)
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6)
    back = cv2.findTransformECC(scene.reference, scene.picture, start, cv2.MOTION_EUCLIDEAN, criteria)[1]
    return scene.error_of(np.linalg.inv(np.vstack([back, [0, 0, 1]])))


def gray_photo(path: Path) -> Array:
    return cv2.cvtColor(folders.load(path), cv2.COLOR_RGB2GRAY)


def seeded_pair(photos: list[Array], kind: str, series: int, seed: int) -> Scene:
    return scenes.kinds(photos)[kind](np.random.default_rng([zlib.crc32(kind.encode()), series, seed]))


def hard_pairs(harness: Harness) -> list[Table]:
    photos = [gray_photo(path) for path in folders.photos(harness, "*_3mp.jpg")]
    peers = {"Dim blobs": ("scikit-image", phase_correlation_error), "Dark bursts": ("ECC", ecc_error)}
    rows = [
        [
            "Kind of pair",
            "Pairs",
            "Reliable",
            "Over 5 px off",
            "Median error",
            "Greatest",
            "`error` within 3 times",
            "Peer's median",
        ]
    ]
    for kind in scenes.kinds(photos):
        pairs = [seeded_pair(photos, kind, 2, seed) for seed in range(harness.scaled(125))]
        found = judge(harness.build / "warpline", harness.devices[0], pairs, harness.emptied(harness.out))
        true, expected = np.reshape(found, (-1, 2)).T
        row = [kind, str(len(pairs)), str(len(found)), str((true > 5).sum()), "", "", "", ""]
        if found:
            is_near = (true < 3 * expected) & (expected < 3 * true)
            row[4:7] = f"{np.median(true):.3f}", f"{true.max():.2f}", f"{is_near.mean():.0%}"
        if kind in peers:
            row[7] = f"{peers[kind][0]}: {np.median(list(map(peers[kind][1], pairs))):.3f}"
        rows.append(row)
    return [rows]


def write_frame(seed: int, path: Path) -> None:
    sky = scenes.Sky(np.random.default_rng(0), FRAME, 3000, 2000)
    sky.rng, sky.width = np.random.default_rng(seed), 2
    tifffile.imwrite(path, sky.frame(scenes.motion(sky.rng, FRAME, 40, 1) if seed else np.eye(3)))


@cache
def stars_of(path: Path) -> Array:
    import sep

    light = tifffile.imread(path).astype(np.float32)
    background = sep.Background(light)
    found = np.sort(sep.extract(light - background, 5 * background.globalrms), order="flux")[::-1]
    return np.asarray(np.c_[found["x"], found["y"]])


def astroalign_sum(reference: Path, sources: list[Path]) -> float:
    import astroalign

    sums, counts = np.zeros(FRAME, np.float32), np.zeros(FRAME, np.uint16)
    for source in sources:
        light = tifffile.imread(source).astype(np.float32)
        transform = astroalign.find_transform(light, stars_of(reference))[0]
        aligned, is_outside = astroalign.apply_transform(transform, light, sums)
        sums += np.where(is_outside, 0, aligned)
        counts += ~is_outside
    return float((sums / np.maximum(counts, 1)).mean())


def stacking(harness: Harness) -> list[Table]:
    folder = harness.emptied(harness.scratch / "sky")
    frames = [folder / f"{seed}.tif" for seed in range(9)]
    workers.call_each(write_frame, list(enumerate(frames)), harness.cores)
    inputs = partial(folders.link, harness, "frames", frames[1:])
    rows: list[Row] = [["Stacking 24 MP 16-bit star frames", "Frames a second", "Files", "Peak memory"]]
    for device in harness.devices:
        for method in ("mean", "median"):
            arguments = (
                inputs(harness.count(device, gpu=200, per_core=8)),
                "--reference",
                frames[0],
                "--method",
                method,
            )
            record = harness.warpline("combine", *arguments, "--device", device, name="stack.tif")
            memory = f"{record['peak_host_bytes'] / 2**20:,.0f} MiB"
            rows.append(
                [
                    f"warpline `--method {method} --device {device}`",
                    figure(record["process_rate"]),
                    str(record["files"]),
                    memory,
                ]
            )
    with optional("astroalign"):
        sources = sorted(inputs(harness.per_core(2)).iterdir())
        # Found before the workers are forked, so that they share them.
        stars_of(frames[0])
        rate = workers.rate(partial(astroalign_sum, frames[0]), sources, harness.cores)[0]
        rows.append(["astroalign and NumPy, the mean", figure(rate), str(len(sources)), ""])
    return [rows]
