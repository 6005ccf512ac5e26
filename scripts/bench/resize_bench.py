"""`resize` beside Pillow, OpenCV, torch and NPP."""

import math
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import folders
from folders import FOLDERS, Folder, Size, label
from harness import Harness, Record, Row, json_of, print_table
from PIL import Image

SizedPeer = Callable[[Size, Path, Path], None]


def pillow(size: Size, source: Path, target: Path) -> None:
    Image.open(source).resize(size, Image.Resampling.LANCZOS).save(target, quality=90)


def opencv(size: Size, source: Path, target: Path) -> None:
    pixels = cv2.imread(str(source))
    assert pixels is not None
    cv2.imwrite(
        str(target), cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), [cv2.IMWRITE_JPEG_QUALITY, 90]
    )


def resize(harness: Harness, inputs: Path, folder: Folder, *flags: str) -> Record:
    return harness.warpline("resize", inputs, "--size", label(folder.target), *flags)


def rates(harness: Harness) -> None:
    has_gpu = "cuda" in harness.devices
    peers: dict[str, SizedPeer] = {"Pillow, Lanczos": pillow, "OpenCV, area": opencv}
    columns = [folder_rates(harness, FOLDERS[name], peers, has_gpu) for name in harness.folders]
    rows = [[name, *(f"{column.get(name, math.nan):,.0f}" for column in columns)] for name in columns[0]]
    print_table([["Images a second", *harness.folders], *rows])


def folder_rates(
    harness: Harness, folder: Folder, peers: dict[str, SizedPeer], has_gpu: bool
) -> dict[str, float]:
    measured = {}

    def measure(inputs: Path, *variants: str) -> None:
        for flags in variants:
            record = resize(harness, inputs, folder, *flags.split())
            measured[f"warpline `{flags}`"] = record["files"] / record["process_seconds"]

    if has_gpu:
        inputs = folders.make(folder, folder.gpu_files, harness.photos, harness.work)
        # Memory that has never been touched is slow in a virtual machine, so the first run does not count.
        measure(inputs, "--device cuda", "--device cuda", "--device auto")
    count = max(folder.files_per_core * harness.cores, folder.distinct)
    inputs = folders.make(folder, count, harness.photos, harness.work)
    measure(inputs, "--device cpu", "--device cpu --draft")
    share = sorted(inputs.iterdir())[: count // 4]
    measured |= {name: harness.peer_rate(partial(peer, folder.target), share) for name, peer in peers.items()}
    if has_gpu:
        script = Path(__file__).with_name("jpeg_peers.py")
        try:
            measured |= json_of(sys.executable, script, folder.name, inputs, harness.fresh_output())
        except subprocess.CalledProcessError:
            print(f"the GPU peers are left out for {folder.name}", file=sys.stderr)
    return measured


def flat(harness: Harness) -> None:
    """White pictures, whose bits repeat, so that a decoder that starts midway never falls into step."""
    if "cuda" not in harness.devices:
        return
    rows = [["White images a second", "The standard codes", "Optimised codes"]]
    harness.work.mkdir(exist_ok=True)
    for folder in (FOLDERS["hd"], FOLDERS["camera"]):
        count = folder.gpu_files // 4
        rows.append([folder.name])
        for optimize in (False, True):
            white = harness.work / "white.jpg"
            Image.new("RGB", folder.source, "white").save(white, quality=90, optimize=optimize)
            record = resize(
                harness, folders.link([white], count, harness.work / "white"), folder, "--device", "cuda"
            )
            rows[-1].append(f"{record['decoded']['gpu'] / record['process_seconds']:,.0f}")
    print_table(rows)


def choice(harness: Harness) -> None:
    """How `--device auto` compares with the better device, as medians of runs taken in turn."""
    if "cuda" not in harness.devices:
        return
    hd, devices = FOLDERS["hd"], ["cpu", "cuda", "auto"]
    rows = [["Seconds for hd files", *(f"`{device}`" for device in devices)]]
    for count in (1, 10, 100, 300, 1000, 10000):
        inputs = folders.make(hd, count, harness.photos, harness.work)
        times: dict[str, list[float]] = {device: [] for device in devices}
        for device in devices * 5:
            if sum(times[device]) < 5:
                times[device].append(resize(harness, inputs, hd, "--device", device)["process_seconds"])
        rows.append([f"{count:,}", *(f"{statistics.median(seconds):.3f}" for seconds in times.values())])
    print_table(rows)


def latency(harness: Harness) -> None:
    small = FOLDERS["small"]
    inputs = folders.make(small, 1, harness.photos, harness.work)
    times = [resize(harness, inputs, small)["process_seconds"] for _ in range(21)]
    print_table(
        [["One small image", "Whole process"], ["warpline", f"{statistics.median(times) * 1e3:.1f} ms"]]
    )


def memory(harness: Harness) -> None:
    small = FOLDERS["small"]
    rows = [["Peak host memory", *(f"`--device {device}`" for device in harness.devices)]]
    for count in (2000, 20000):
        inputs = folders.make(small, count, harness.photos, harness.work)
        peaks = [
            resize(harness, inputs, small, "--device", device)["peak_host_bytes"]
            for device in harness.devices
        ]
        rows.append([f"{count:,} small files", *(f"{peak / 1e6:.1f} MB" for peak in peaks)])
    print_table(rows)


def kernels(harness: Harness) -> None:
    if "cuda" not in harness.devices:
        return
    cases = [(128, FOLDERS["hd"]), (24, FOLDERS["camera"])]
    ours = [
        harness.kernel(
            count,
            f"u8:{folder.source[1]},{folder.source[0]},3",
            f"resize --size {label(folder.target)} --fit fill",
        )
        for count, folder in cases
    ]

    def row(name: str, times: list[float]) -> Row:
        return [
            name,
            *(f"{t * 1e3:.2f} ms, {t / o['floor_seconds']:.2f}x" for t, o in zip(times, ours, strict=True)),
        ]

    rows = [
        ["RGB8 on the GPU", *(f"{count} of {folder.name}" for count, folder in cases)],
        row("The floor", [record["floor_seconds"] for record in ours]),
        row("warpline, Lanczos", [record["seconds"] for record in ours]),
    ]
    try:
        import gpu_peers

        peers: dict[str, Callable[..., float]] = {
            "torch, antialiased bicubic": gpu_peers.torch_seconds,
            "NPP, Lanczos": partial(gpu_peers.npp_seconds, interpolation=gpu_peers.NPP_LANCZOS),
            "NPP, super-sampling": partial(gpu_peers.npp_seconds, interpolation=gpu_peers.NPP_SUPER_SAMPLING),
        }
        for name, peer in peers.items():
            rows.append(row(name, [peer(count, folder.source, folder.target) for count, folder in cases]))
    except (ImportError, OSError) as error:
        print(f"some GPU peers are left out: {error}", file=sys.stderr)
    print_table(rows)
