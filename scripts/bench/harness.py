"""What every benchmark needs: the binaries, scratch folders, and ways to time warpline and a peer."""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import workers
from tables import Row, figure

Record = dict[str, Any]
# Given files, and the folder for their results.
Peer = Callable[[list[Path], Path], None]

ROOT = Path(__file__).resolve().parents[2]
USUAL_DATA = ROOT.parent / "shared/data"
USUAL_WORK = Path("/dev/shm/warpline-bench")
ONE_CORE = ("--device", "cpu", "--threads", 1)
MEBIBYTE = b"\1" * (1 << 20)


def json_of(*command: object, env: dict[str, str] | None = None) -> Record:
    done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, env=env)
    return dict(json.loads(done.stdout))


def convert_each(convert: Callable[[Path, Path], None], output: str, sources: list[Path], out: Path) -> None:
    for source in sources:
        convert(source, out / f"{source.stem}.{output}")


def file_by_file(convert: Callable[[Path, Path], None], output: str = "jpg") -> Peer:
    """The peer that calls `convert(source, target)`, where the target has the extension `output`."""
    return partial(convert_each, convert, output)


@contextmanager
def optional(peer: str) -> Iterator[None]:
    """A peer that is missing or fails is named, and costs only its own figures."""
    try:
        yield
    except Exception as error:
        print(f"{peer} is left out: {type(error).__name__}: {error}", file=sys.stderr)


def write_mebibytes(path: Path, count: int) -> None:
    with path.open("wb") as file:
        file.writelines([MEBIBYTE] * count)


@dataclass
class Harness:
    build: Path
    photos: Path
    work: Path
    folders: list[str]
    effort: float

    @cached_property
    def system(self) -> Record:
        return json_of(self.build / "warpline", "info", "--json")

    @property
    def cores(self) -> int:
        return int(self.system["threads"])

    @property
    def has_gpu(self) -> bool:
        return bool(self.system["gpus"])

    @property
    def devices(self) -> list[str]:
        return ["cuda", "cpu"] if self.has_gpu else ["cpu"]

    @property
    def scratch(self) -> Path:
        """For what lasts no longer than the run."""
        return self.work / "scratch"

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def scaled(self, count: int) -> int:
        return math.ceil(count * self.effort)

    def per_core(self, count: int) -> int:
        return self.scaled(count) * self.cores

    def count(self, device: str, gpu: int, per_core: int) -> int:
        return self.per_core(per_core) if device == "cpu" else self.scaled(gpu)

    def emptied(self, folder: Path) -> Path:
        """Deletes on every core: one alone takes longer to free the outputs than warpline to write them."""
        folder.mkdir(parents=True, exist_ok=True)
        if names := os.listdir(os.fsencode(folder)):
            each = math.ceil(len(names) / self.cores)
            command = ["xargs", "-0", f"-P{self.cores}", f"-n{each}", "rm", "-rf", "--"]
            subprocess.run(command, input=b"\0".join(names), cwd=folder, check=True)
        return folder

    def touch_memory(self, size: float) -> None:
        """Writes `size` bytes, since memory that has never been touched is slow in a virtual machine."""
        out, each = self.emptied(self.out), math.ceil(size / self.cores / len(MEBIBYTE))
        tasks = [(out / str(core), each) for core in range(self.cores)]
        workers.call_each(write_mebibytes, tasks, self.cores)

    def warpline(
        self, *arguments: object, env: dict[str, str] | None = None, name: str = "", again: bool = False
    ) -> Record:
        """The bench record, with the seconds and the rate of the whole process as seen from outside.

        The output is `name` in the output folder, which is emptied first unless `again` is set.
        """
        output = (self.out if again else self.emptied(self.out)) / name
        command = [self.build / "warpline", *arguments, "-o", output, "-q", "--bench-json", "-"]
        start = time.perf_counter()
        record = json_of(*command, env=env)
        seconds = time.perf_counter() - start
        return record | {"process_seconds": seconds, "process_rate": record["files"] / seconds}

    def stage_seconds(self, stage: str, *arguments: object) -> float:
        """The least time that warpline is busy in that stage, of three runs."""
        return min(float(self.warpline(*arguments)["stages"][stage]["busy_seconds"]) for _ in range(3))

    def kernel(self, *arguments: object) -> Record:
        return json_of(self.build / "warpline_kernel_bench", *arguments)

    def peer_rate(self, peer: Peer, inputs: Path) -> float:
        """Files a second, with a process on each core."""
        out = self.emptied(self.out)
        # Dealt out by size, the shares take about as long as each other.
        sources = sorted(inputs.iterdir(), key=lambda path: (path.stat().st_size, path.name))
        return workers.rate(partial(run_peer, peer, out), sources, self.cores)[0]

    def warpline_rows(
        self, inputs: Callable[[int], Path], command: str, *flags: object, gpu: int, per_core: int
    ) -> list[Row]:
        """The name, the rate and the count of files for each device. `inputs` makes a folder of so many."""
        rows = []
        for device in self.devices:
            folder = inputs(self.count(device, gpu, per_core))
            record = self.warpline(command, folder, *flags, "--device", device)
            rate, files = record["process_rate"], record["files"]
            rows.append([f"warpline `--device {device}`", figure(rate), f"{files:,}"])
        return rows

    def peer_rows(self, inputs: Callable[[int], Path], peers: dict[str, Peer], per_core: int) -> list[Row]:
        """As `warpline_rows`, for each peer."""
        rows, count = [], self.per_core(per_core)
        for name, peer in peers.items():
            with optional(name):
                rows.append([name, figure(self.peer_rate(peer, inputs(count))), f"{count:,}"])
        return rows


def run_peer(peer: Peer, out: Path, sources: list[Path]) -> None:
    peer(sources, out)


def rates_header(job: str) -> Row:
    """For `warpline_rows` and `peer_rows`."""
    return [job, "Images a second", "Files"]
