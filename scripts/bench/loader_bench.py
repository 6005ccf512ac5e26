"""The Python package: the loader beside torch's DataLoader, a model fed by it, and the cost of a call.

Each figure comes from a new process, which is this file run with the name of a job and its arguments.
"""

import importlib
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import folders
from folders import HD, MEAN, MIXED, STD, TRAIN
from harness import ROOT, Harness, optional
from tables import Table, figure

BATCH_SIZE = 256
SHOWN_EPOCHS = (1, 10, 20, 30, 40, 50)


def output_of(harness: Harness, script: Path, *arguments: object, cores: int | None = None) -> str:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = ["taskset", "-c", allowed, sys.executable, script, *arguments]
    environment = os.environ | {"PYTHONPATH": str(harness.build / "python")}
    return subprocess.run(
        list(map(str, command)), env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def job(harness: Harness, *arguments: object, cores: int | None = None) -> list[str]:
    return [
        figure(float(word)) for word in output_of(harness, Path(__file__), *arguments, cores=cores).split()
    ]


def loaders(harness: Harness) -> list[Table]:
    kinds = [TRAIN, HD, MIXED]
    sources = [folders.crops(harness, folder)[0].parent for folder in kinds]
    rows = [["Images a second", *(folder.name for folder in kinds)]]

    def add(name: str, kind: str, device: str, counts: list[int], cores: int | None = None) -> None:
        pairs = [word for pair in zip(sources, counts, strict=True) for word in pair]
        rows.append([name, *job(harness, kind, device, *pairs, cores=cores)])

    if harness.has_gpu:
        counts = [harness.scaled(folder.gpu_files) for folder in kinds]
        add("`wl.Loader` on the GPU", "loader", "cuda", counts)
        add("The same with 4 cores", "loader", "cuda", [count // 3 for count in counts], cores=4)
    counts = [harness.per_core(count) for count in (1200, 150, 80)]
    add("`wl.Loader` on the CPU", "loader", "cpu", counts)
    with optional("DataLoader"):
        add("torch's `DataLoader` with Pillow", "torch", "cpu", counts)
    return [rows]


def memory(harness: Harness) -> list[Table]:
    source = folders.crops(harness, TRAIN)[0].parent
    rows = [["MiB in use after an epoch", *(f"Epoch {epoch}" for epoch in SHOWN_EPOCHS)]]
    for device in harness.devices:
        used = job(harness, "epochs", device, source, harness.count(device, 6000, 40))
        rows.append([f"The host, with `device` {device}", *used[::2]])
        if device == "cuda":
            rows.append(["The GPU, with torch's context", *used[1::2]])
    return [rows]


def training(harness: Harness) -> list[Table]:
    if not harness.has_gpu:
        return []
    inputs = harness.emptied(harness.scratch / "classes")
    (inputs / "all").symlink_to(folders.make(harness, TRAIN, harness.scaled(80_000)))
    example = ROOT / "examples/train_resnet.py"
    words = output_of(harness, example, inputs, harness.scaled(200)).split()
    fed, alone, share = (word for word in words if word[0].isdigit())
    return [
        [
            ["ResNet-50", "Images a second"],
            ["On one batch that stays on the GPU", alone],
            ["Fed by the loader", f"{fed} ({share})"],
        ]
    ]


def calls(harness: Harness) -> list[Table]:
    if not harness.has_gpu:
        return []
    names = ["`wl.dct` with `out=`", "`wl.dct`", "`torch.fft.rfft2`, for scale"]
    rows = zip(names, job(harness, "calls"), strict=True)
    return [[["512x512 f32 on the GPU", "Host microseconds a call"], *map(list, rows)]]


def print_rate(batches: Iterable[Any]) -> None:
    """Times one whole epoch, with its start and its end."""
    start = time.perf_counter()
    count = sum(len(images) for images in batches)
    print(count / (time.perf_counter() - start))


def new_loader(device: str, paths: list[str]) -> Iterable[Any]:
    wl = importlib.import_module("warpline")
    pipeline = wl.Pipeline().random_resized_crop(size=(224, 224)).random_flip()
    pipeline = pipeline.normalize(MEAN, STD, dtype="f16", layout="chw")
    loader: Iterable[Any] = wl.Loader(
        paths, pipeline, min(BATCH_SIZE, len(paths) // 8), shuffle=True, device=device
    )
    return loader


def watch_epochs(device: str, paths: list[str]) -> None:
    loader, torch = new_loader(device, paths), importlib.import_module("torch") if device == "cuda" else None
    for epoch in range(1, SHOWN_EPOCHS[-1] + 1):
        for batch in loader:
            (torch.from_dlpack(batch.images) if torch else batch.images)[0].max()
        if epoch in SHOWN_EPOCHS:
            free, total = torch.cuda.mem_get_info() if torch else (0, 1)
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(pages * os.sysconf("SC_PAGESIZE") / 2**20, (total - free) / 2**20)


def time_loader(device: str, paths: list[str]) -> None:
    loader = new_loader(device, paths)
    # The GPU loads its kernels on their first use.
    list(itertools.islice(loader, 2 if device == "cuda" else 0))
    print_rate(batch.images for batch in loader)


def time_torch(_: str, paths: list[str]) -> None:
    import torch
    from PIL import Image
    from torchvision import transforms as t

    transform = t.Compose(
        [t.RandomResizedCrop(224), t.RandomHorizontalFlip(), t.ToTensor(), t.Normalize(MEAN, STD)]
    )

    def load(batch: list[str]) -> object:
        return torch.utils.data.default_collate(
            [transform(Image.open(path).convert("RGB")).half() for path in batch]
        )

    # A worker makes a whole batch, so a short epoch needs small ones to keep every worker busy.
    workers = len(os.sched_getaffinity(0))
    batch_size = min(BATCH_SIZE, max(len(paths) // (8 * workers), 1))
    loader = torch.utils.data.DataLoader(
        paths, batch_size, True, num_workers=workers, collate_fn=load, persistent_workers=True
    )
    iter(loader)
    print_rate(loader)


def time_calls() -> None:
    import torch

    dct = importlib.import_module("warpline").dct
    values, out = torch.rand(512, 512, device="cuda"), torch.empty(512, 512, device="cuda")
    for call in [partial(dct, values, out=out), partial(dct, values), partial(torch.fft.rfft2, values)]:
        rounds = []
        for _ in range(20):
            torch.cuda.synchronize()
            start = time.perf_counter()
            # So few never fill the queue of launches, which would make the host wait.
            for _ in range(100):
                call()
            rounds.append((time.perf_counter() - start) / 100)
        print(1e6 * sorted(rounds)[10])


def main(kind: str, device: str = "", *pairs: str) -> None:
    if kind == "calls":
        time_calls()
    for folder, count in zip(pairs[::2], pairs[1::2], strict=True):
        paths = list(itertools.islice(itertools.cycle(map(str, sorted(Path(folder).iterdir()))), int(count)))
        {"loader": time_loader, "torch": time_torch, "epochs": watch_epochs}[kind](device, paths)


if __name__ == "__main__":
    main(*sys.argv[1:])
