"""Times warpline beside its peers, and prints Markdown tables."""

import argparse
from pathlib import Path

import array_bench
import dct_bench
import files_bench
import homography_bench
import resize_bench
from folders import FOLDERS
from harness import Harness

ROOT = Path(__file__).resolve().parents[2]
# Kernels come last: a process that has started CUDA must not fork the peers' workers.
PARTS = {
    "resize-rates": resize_bench.rates,
    "flat": resize_bench.flat,
    "choice": resize_bench.choice,
    "latency": resize_bench.latency,
    "memory": resize_bench.memory,
    "png": files_bench.png,
    "stack": files_bench.stack,
    "site": files_bench.site,
    "scale": files_bench.scale,
    "dct-rates": dct_bench.rates,
    "dct-cpu": dct_bench.cpu,
    "dct-sizes": dct_bench.sizes,
    "gradient-rates": array_bench.rates,
    "polar-cpu": array_bench.cpu,
    "fits": homography_bench.fits,
    "align-rates": homography_bench.align_rates,
    "resize-kernels": resize_bench.kernels,
    "dct-kernels": dct_bench.kernels,
    "array-kernels": array_bench.kernels,
    "warp-kernels": homography_bench.kernels,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="what to measure")
    parser.add_argument(
        "--folders", nargs="+", choices=FOLDERS, default=list(FOLDERS), help="for resize-rates"
    )
    parser.add_argument(
        "--photos", type=Path, default=ROOT.parent / "shared/data/photos", help="JPEGs to crop"
    )
    parser.add_argument("--work", type=Path, default=Path("/dev/shm/warpline-bench"), help="best in tmpfs")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="where the binaries are")
    arguments = parser.parse_args()
    harness = Harness(arguments.build, arguments.photos, arguments.work, arguments.folders)
    names = (gpu["name"] for gpu in harness.system["gpus"])
    print(f"{harness.cores} cores ({harness.system['simd']})", *names, sep=", ", end="\n\n")
    for name, part in PARTS.items():
        if name in arguments.only:
            part(harness)
    harness.fresh_output()


if __name__ == "__main__":
    main()
