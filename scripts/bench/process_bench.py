"""The process as a whole: its choice of device, its start-up, and its memory."""

import statistics
import subprocess
import sys

from folders import HD, MIXED, SMALL, Folder
from harness import Harness
from resize_bench import resize, whole
from tables import Table, figure

# Leaves only so many bytes of the GPU's memory free, until its standard input closes.
OCCUPY = """
import sys, torch
held = torch.empty(torch.cuda.mem_get_info()[0] - int(sys.argv[1]), dtype=torch.uint8, device="cuda")
print(flush=True)
sys.stdin.read()
"""


def choice(harness: Harness) -> list[Table]:
    """How `--device auto` compares with the better device."""
    cases = [(HD, (1, 10, 100, 300, 1000)), (MIXED, (1, 10, 100, 300, 1000, 10_000))]
    return [choice_table(harness, *case) for case in cases] if harness.has_gpu else []


def choice_table(harness: Harness, folder: Folder, counts: tuple[int, ...]) -> Table:
    """Each figure is the median of three runs taken in turn, but a run of many seconds is not repeated."""
    devices = ["cpu", "cuda", "auto"]
    rows = [[f"Seconds to resize {folder.name} files", *(f"`--device {device}`" for device in devices)]]
    for count in map(harness.scaled, counts):
        times: dict[str, list[float]] = {device: [] for device in devices}
        for device in devices * 3:
            if sum(times[device]) < 5:
                times[device].append(resize(harness, folder, count, "--device", device)["process_seconds"])
        rows.append([f"{count:,}", *(figure(statistics.median(seconds)) for seconds in times.values())])
    return rows


def scarce_memory(harness: Harness) -> list[Table]:
    """The mixed folder while another process holds most of the GPU's memory."""
    if not harness.has_gpu:
        return []
    rows = [
        ["Free on the GPU before warpline starts", "mixed images a second", "Decoded by the CPU", "Files"]
    ]

    def measure(name: str, files: int) -> None:
        count = whole(MIXED, harness.scaled(files))
        record = resize(harness, MIXED, count, "--device", "cuda")
        rows.append(
            [name, figure(record["process_rate"]), f"{record['decoded']['cpu'] / count:.0%}", f"{count:,}"]
        )

    measure("All", 16_000)
    for name, free, files in (("4 GB", 4 * 10**9, 16_000), ("700 MB", 700 * 10**6, 1600)):
        with subprocess.Popen(
            [sys.executable, "-c", OCCUPY, str(free)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as other:
            if not (other.stdout and other.stdout.readline()):
                raise RuntimeError("torch could not take the GPU's memory")
            measure(name, files)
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
    for folder, files in ((SMALL, 2000), (SMALL, 20000), (HD, 1000), (MIXED, 1600)):
        count = harness.scaled(files)
        runs = {device: resize(harness, folder, count, "--device", device) for device in harness.devices}
        peaks = [runs[device][key] for device, key in columns.values()]
        rows.append([f"{count:,} {folder.name} files", *(f"{peak / 1e6:,.0f}" for peak in peaks)])
    return [rows]
