"""Times warpline beside its peers, and prints Markdown tables."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cpu_peers
import folders
from folders import FOLDERS, Folder, label

ROOT = Path(__file__).resolve().parents[2]
Row = list[str]


def json_of(*command: object) -> dict[str, Any]:
    return dict(
        json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)
    )


def print_table(rows: list[Row]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("|", " | ".join(row), "|")
    print(flush=True)


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.build: Path = arguments.build
        self.photos: Path = arguments.photos
        self.work: Path = arguments.work
        self.chosen = [FOLDERS[name] for name in arguments.folders]
        system = json_of(self.build / "warpline", "info", "--json")
        self.cores: int = system["threads"]
        self.devices = ["cpu", "cuda"] if system["gpus"] else ["cpu"]
        print(
            f"{self.cores} cores ({system['simd']})",
            *(gpu["name"] for gpu in system["gpus"]),
            sep=", ",
            end="\n\n",
        )

    def fresh_output(self) -> Path:
        shutil.rmtree(self.work / "out", ignore_errors=True)
        return self.work / "out"

    def resize(self, inputs: Path, folder: Folder, *flags: str) -> dict[str, Any]:
        """The bench record, and the seconds of the whole process as seen from outside."""
        command = [
            self.build / "warpline",
            "resize",
            inputs,
            "-o",
            self.fresh_output(),
            "--size",
            label(folder.target),
        ]
        start = time.perf_counter()
        record = json_of(*command, "-q", "--bench-json", "-", *flags)
        return record | {"process_seconds": time.perf_counter() - start}

    def rates(self) -> None:
        devices = [*self.devices, "auto"] if "cuda" in self.devices else self.devices
        ours = [["--device", device] for device in devices] + [["--device", "cpu", "--draft"]]
        peers = {"Pillow, Lanczos": cpu_peers.pillow, "OpenCV, area": cpu_peers.opencv}
        rows = [
            ["Images a second"],
            *([f"warpline `{' '.join(flags)}`"] for flags in ours),
            *([name] for name in peers),
        ]
        for folder in self.chosen:
            count = folder.files_per_core * self.cores
            inputs = folders.make(folder, count, self.photos, self.work)
            share = sorted(inputs.iterdir())[: max(count // 4, folder.distinct)]
            rates = [count / self.resize(inputs, folder, *flags)["process_seconds"] for flags in ours]
            for peer in peers.values():
                rates.append(
                    cpu_peers.images_per_second(peer, share, self.fresh_output(), folder.target, self.cores)
                )
            for row, cell in zip(rows, [folder.name, *(f"{rate:,.0f}" for rate in rates)], strict=True):
                row.append(cell)
        print_table(rows)

    def kernels(self) -> None:
        if "cuda" not in self.devices:
            return
        cases = [(128, FOLDERS["hd"]), (24, FOLDERS["camera"])]
        program = self.build / "warpline_kernel_bench"
        ours = [
            json_of(program, count, label(folder.source), label(folder.target)) for count, folder in cases
        ]

        def row(name: str, times: list[float]) -> Row:
            return [
                name,
                *(
                    f"{t * 1e3:.2f} ms, {t / o['floor_seconds']:.2f}x"
                    for t, o in zip(times, ours, strict=True)
                ),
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
                "NPP, super-sampling": partial(
                    gpu_peers.npp_seconds, interpolation=gpu_peers.NPP_SUPER_SAMPLING
                ),
            }
            for name, peer in peers.items():
                rows.append(row(name, [peer(count, folder.source, folder.target) for count, folder in cases]))
        except (ImportError, OSError) as error:
            print(f"some GPU peers are left out: {error}", file=sys.stderr)
        print_table(rows)

    def latency(self) -> None:
        small = FOLDERS["small"]
        inputs = folders.make(small, 1, self.photos, self.work)
        times = [self.resize(inputs, small)["process_seconds"] for _ in range(21)]
        print_table(
            [["One small image", "Whole process"], ["warpline", f"{statistics.median(times) * 1e3:.1f} ms"]]
        )

    def memory(self) -> None:
        small = FOLDERS["small"]
        rows = [["Peak host memory", *(f"`--device {device}`" for device in self.devices)]]
        for count in (2000, 20000):
            inputs = folders.make(small, count, self.photos, self.work)
            peaks = [
                self.resize(inputs, small, "--device", device)["peak_host_bytes"] for device in self.devices
            ]
            rows.append([f"{count:,} small files", *(f"{peak / 1e6:.1f} MB" for peak in peaks)])
        print_table(rows)


def main() -> None:
    # Kernels come last: a process that has started CUDA must not fork the peers' workers.
    parts = ["rates", "latency", "memory", "kernels"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="what to measure")
    parser.add_argument("--folders", nargs="+", choices=FOLDERS, default=list(FOLDERS), help="for the rates")
    parser.add_argument(
        "--photos", type=Path, default=ROOT.parent / "shared/data/photos", help="JPEGs to crop"
    )
    parser.add_argument("--work", type=Path, default=Path("/dev/shm/warpline-bench"), help="best in tmpfs")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="where the binaries are")
    arguments = parser.parse_args()
    bench = Bench(arguments)
    for part in parts:
        if part in arguments.only:
            getattr(bench, part)()
    bench.fresh_output()


if __name__ == "__main__":
    main()
