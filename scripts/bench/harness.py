"""What every benchmark needs: the binaries, a work folder, and Markdown tables."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import cv2

Row = list[str]
Record = dict[str, Any]
Peer = Callable[[Path, Path], None]


def json_of(*command: object, **options: Any) -> Record:  # noqa: ANN401
    return dict(
        json.loads(
            subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, **options).stdout
        )
    )


def print_table(rows: list[Row]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("|", " | ".join(row), "|")
    print(flush=True)


@dataclass
class Harness:
    build: Path
    photos: Path
    work: Path
    folders: list[str]

    @cached_property
    def system(self) -> Record:
        return json_of(self.build / "warpline", "info", "--json")

    @property
    def cores(self) -> int:
        return int(self.system["threads"])

    @property
    def devices(self) -> list[str]:
        return ["cpu", "cuda"] if self.system["gpus"] else ["cpu"]

    def fresh_output(self) -> Path:
        shutil.rmtree(self.work / "out", ignore_errors=True)
        return self.work / "out"

    def warpline(self, *arguments: object, env: dict[str, str] | None = None, name: str = "") -> Record:
        """The bench record, and the seconds of the whole process as seen from outside."""
        output = self.fresh_output() / name
        command = [self.build / "warpline", *arguments, "-o", output, "-q", "--bench-json", "-"]
        start = time.perf_counter()
        record = json_of(*command, env=env)
        return record | {"process_seconds": time.perf_counter() - start}

    def kernel(self, *arguments: object) -> Record:
        return json_of(self.build / "warpline_kernel_bench", *arguments)

    def peer_rate(self, peer: Peer, sources: list[Path]) -> float:
        """Files a second from `peer(source, target)`, with a process for each core. Start-up is left out."""
        out = self.fresh_output()
        out.mkdir()
        tasks = [(source, out / source.name) for source in sources]
        cv2.setNumThreads(0)
        with Pool(self.cores) as pool:
            pool.starmap(
                peer, [(source, out / f"warm-{source.name}") for source in sources[: self.cores]], chunksize=1
            )
            start = time.perf_counter()
            pool.starmap(peer, tasks, chunksize=max(1, len(tasks) // (self.cores * 50)))
            return len(tasks) / (time.perf_counter() - start)

    def rates_of(
        self, command: str, inputs: Path, write_alone: Peer, peers: dict[str, Peer], every: int = 1
    ) -> list[Row]:
        """Files a second on each device, of `peers` on 1 / `every` of the files, and of writing alone."""
        sources = sorted(inputs.iterdir())
        # Memory that has never been touched is slow in a virtual machine, so nobody timed goes first.
        self.peer_rate(write_alone, sources)
        measured = {
            f"warpline `--device {device}`": len(sources)
            / self.warpline(command, inputs, "--device", device)["process_seconds"]
            for device in self.devices
        }
        measured |= {
            name: self.peer_rate(peer, sources[: len(sources) // every]) for name, peer in peers.items()
        }
        measured["Writing the files alone"] = self.peer_rate(write_alone, sources)
        return [[name, f"{rate:,.0f}"] for name, rate in measured.items()]
