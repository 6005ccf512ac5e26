"""The jobs around a model: audits, duplicates, crops and suppression."""

import tarfile
import time
from pathlib import Path

import cv2
import folders
import numpy as np
import workers
from folders import HD, SMALL
from harness import Harness, optional
from PIL import Image
from tables import Table, figure

ANCHORS = 16_848
IOU = 0.4


def hash_each(sources: list[Path], _: Path) -> None:
    import imagehash

    for source in sources:
        imagehash.phash(Image.open(source))


def audit_each(sources: list[Path], _: Path) -> None:
    import imagehash

    for source in sources:
        picture = Image.open(source)
        gray = picture.convert("L")
        imagehash.phash(gray)
        cv2.meanStdDev(np.asarray(picture))
        cv2.meanStdDev(cv2.Laplacian(np.asarray(gray), cv2.CV_16S))


def audit(harness: Harness) -> list[Table]:
    kinds = {SMALL.name: (SMALL, 400_000), HD.name: (HD, 96_000)}
    rows = [["JPEGs a second", *kinds]]
    for device in harness.devices:
        rows.append([f"warpline `--device {device}`"])
        for folder, on_gpu in kinds.values():
            inputs = folders.make(harness, folder, harness.count(device, on_gpu, folder.files_per_core))
            record = harness.warpline("audit", inputs, "--device", device, name="audit.jsonl")
            rows[-1].append(figure(record["process_rate"]))
    for name, peer in {"imagehash, the hash alone": hash_each, "imagehash and OpenCV": audit_each}.items():
        with optional(name):
            sets = [
                folders.make(harness, folder, harness.per_core(folder.files_per_core // 3))
                for folder, _ in kinds.values()
            ]
            rows.append([name, *(figure(harness.peer_rate(peer, inputs)) for inputs in sets)])
    return [rows]


def write_noise_archive(path: Path, seed: int, count: int) -> None:
    """Gray pictures of noise, whose hashes are unrelated. Nothing ends a search for those early."""
    rng, head = np.random.default_rng(seed), b"P5 20 20 255\n"
    with path.open("wb") as file:
        for number in range(count):
            member = tarfile.TarInfo(f"{number}.pgm")
            member.size = len(head) + 400
            file.write(member.tobuf(tarfile.GNU_FORMAT) + (head + rng.bytes(400)).ljust(512, b"\0"))
        file.write(bytes(1024))


def duplicates(harness: Harness) -> list[Table]:
    folder, each, bits = harness.emptied(harness.scratch / "noise"), harness.scaled(62_500), (4, 10, 14)
    archives = [folder / f"{number}.tar" for number in range(16)]
    workers.call_each(
        write_noise_archive, [(path, seed, each) for seed, path in enumerate(archives)], harness.cores
    )
    rows = [["Seconds to search", *(f"`--duplicates {count}`" for count in bits)]]
    for count in (1, 4, 16):
        flags = [*archives[:count], "--device", "cpu", "--duplicates"]
        records = [harness.warpline("audit", *flags, within, name="audit.jsonl") for within in bits]
        rows.append(
            [f"{count * each:,} hashes", *(figure(record["audit"]["search_seconds"]) for record in records)]
        )
    harness.emptied(folder)
    return [rows]


def crops(harness: Harness) -> list[Table]:
    resize = ["--step", "resize --size 1280x720"]
    chains = {"`resize` alone": resize, "Then `crop` to 640x360": [*resize, "--step", "crop --size 640x360"]}
    rows = [["hd files a second, to 1280x720", *chains, "Time in `compute`, with the crop"]]
    for device in harness.devices:
        inputs = folders.make(harness, HD, harness.count(device, 24_000, HD.files_per_core))
        harness.touch_memory(harness.count(device, 24_000, HD.files_per_core) * 200_000)
        alone, cropped = (
            harness.warpline("run", inputs, *steps, "--device", device) for steps in chains.values()
        )
        share = cropped["stages"]["compute"]["busy_seconds"] / alone["stages"]["compute"]["busy_seconds"]
        rows.append(
            [
                f"warpline `--device {device}`",
                figure(alone["process_rate"]),
                figure(cropped["process_rate"]),
                f"{share:.0%}",
            ]
        )
    return [rows]


def write_detections(folder: Path, seeds: range) -> None:
    """SqueezeDet's nine anchors in each of 78x24 cells, moved and scaled at random, with three classes."""
    cells = np.stack(np.meshgrid(np.arange(78), np.arange(24)), -1).reshape(-1, 1, 2) * 16.0 + 8
    shapes = np.geomspace(36, 300, 9)[:, None] * [1.2, 0.8]
    for seed in seeds:
        rng = np.random.default_rng(seed)
        centres = cells + shapes * rng.normal(0, 0.2, (len(cells), 9, 2))
        halves = shapes * np.exp(rng.normal(0, 0.3, centres.shape)) / 2
        boxes = np.concatenate([centres - halves, centres + halves], -1).reshape(ANCHORS, 4)
        np.save(folder / f"boxes/{seed}", boxes.astype("f4"))
        np.save(folder / f"scores/{seed}", rng.random((ANCHORS, 3), np.float32))


def torchvision_seconds(folder: Path, count: int, device: str) -> float:
    """The arrays are on the device already, and the results stay there."""
    import torch
    import torchvision

    def load(kind: str) -> list[torch.Tensor]:
        return [torch.from_numpy(np.load(folder / f"{kind}/{i}.npy")).to(device) for i in range(count)]

    pairs = list(zip(load("boxes"), load("scores"), strict=True))
    # The first pair runs once more beforehand, to warm up; the clock starts again when it comes round.
    for boxes, scores in [pairs[0], *pairs]:
        if boxes is pairs[0][0]:
            start = time.perf_counter()
        len(torchvision.ops.batched_nms(boxes, *scores.max(1), IOU))
    return time.perf_counter() - start


def suppression(harness: Harness) -> list[Table]:
    folder, count, cores = harness.emptied(harness.scratch / "nms"), harness.scaled(1000), harness.cores
    for kind in ("boxes", "scores"):
        (folder / kind).mkdir()
    workers.call_each(write_detections, [(folder, range(core, count, cores)) for core in range(cores)], cores)
    rows = [[f"{count:,} arrays of {ANCHORS:,} boxes", "Seconds"]]
    for device in harness.devices:
        flags = ["--with", folder / "scores", "--iou", IOU, "--device", device]
        record = harness.warpline("tensor", "nms", folder / "boxes", *flags)
        rows.append([f"warpline `--device {device}`, file to file", figure(record["process_seconds"])])
    with optional("torchvision"):
        few = min(count, 8)
        seconds = torchvision_seconds(folder, few, "cpu") * count / few / cores
        rows.append([f"torchvision on the CPU, from {few} arrays, divided by the cores", figure(seconds)])
        if harness.has_gpu:
            rows.append(
                ["torchvision on the GPU, with no files", figure(torchvision_seconds(folder, count, "cuda"))]
            )
    harness.emptied(folder)
    return [rows]
