"""The process as a whole: its choice of device, its start-up, and its memory."""

import statistics

from folders import HD, SMALL
from harness import Harness
from resize_bench import resize
from tables import Table, figure


def choice(harness: Harness) -> list[Table]:
    """How `--device auto` compares with the better device, as medians of runs taken in turn."""
    if not harness.has_gpu:
        return []
    devices = ["cpu", "cuda", "auto"]
    rows = [["Seconds to resize hd files", *(f"`--device {device}`" for device in devices)]]
    for count in map(harness.scaled, (1, 10, 100, 300, 1000)):
        times: dict[str, list[float]] = {device: [] for device in devices}
        for device in devices * 3:
            times[device].append(resize(harness, HD, count, "--device", device)["process_seconds"])
        rows.append([f"{count:,}", *(figure(statistics.median(seconds)) for seconds in times.values())])
    return [rows]


def latency(harness: Harness) -> list[Table]:
    rows = [["One small image, ms", "The whole process", "Before the first read", "After the last output"]]
    for device, repeats in ({"auto": 21, "cuda": 3} if harness.has_gpu else {"auto": 21}).items():
        runs = [resize(harness, SMALL, 1, "--device", device) for _ in range(repeats)]
        run = sorted(runs, key=lambda record: record["process_seconds"])[repeats // 2]
        spans = run["process_seconds"], run["startup_seconds"], run["process_seconds"] - run["wall_seconds"]
        rows.append([f"`--device {device}`", *(figure(seconds * 1e3) for seconds in spans)])
    return [rows]


def memory(harness: Harness) -> list[Table]:
    columns = {"Host, `--device cpu`": ("cpu", "peak_host_bytes")}
    if harness.has_gpu:
        columns["Host, `--device cuda`"] = ("cuda", "peak_host_bytes")
        columns["The GPU's pool"] = ("cuda", "peak_device_bytes")
    rows = [["Peak memory of `resize`, MB", *columns]]
    for folder, files in ((SMALL, 2000), (SMALL, 20000), (HD, 1000)):
        count = harness.scaled(files)
        runs = {device: resize(harness, folder, count, "--device", device) for device in harness.devices}
        peaks = [runs[device][key] for device, key in columns.values()]
        rows.append([f"{count:,} {folder.name} files", *(f"{peak / 1e6:,.0f}" for peak in peaks)])
    return [rows]
