"""Holds one build of warpline against another: the bytes of their outputs, and then their rates."""

import argparse
import filecmp
import statistics
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import folders
import tables
from folders import FOLDERS, HD, SMALL, Folder, label
from harness import USUAL_DATA, USUAL_WORK, Harness
from tables import Table, figure

# Each runs on all the pictures of the test data. Inputs that fail are compared by the outputs that they lack.
COMMANDS = [
    "resize --size 300x200",
    "resize --size 96x96 --size 40x30 --fit contain --format jpg --color srgb",
    "resize --size 200x200 --fit cover --filter bicubic --format png --metadata keep",
    "resize --size 150x150 --filter nearest --format tiff",
    "resize --size 120x120 --format webp",
    "resize --size 64x64 --fit fill --channels rgb --mean 0.5 --std 2 --dtype f16 --layout chw --format npy",
    "dct --max-pixels 1000000",
    "dct --max-pixels 1000000 --block 8 --preview",
    "polar --max-pixels 1000000",
    "polar --max-pixels 1000000 --mode spectrum",
    "polar --max-pixels 4000000 --mode unwrap",
    "homography --max-pixels 4000000 --matrix 1,0.1,2,0,0.9,1,0.0001,0,1",
    "tensor argmax --max-pixels 4000000 --axis 0",
]


@dataclass(frozen=True)
class Job:
    folder: Folder
    command: str
    gpu_files: int
    files_per_core: int
    # The output's name, if it is no folder.
    name: str = ""


JOBS = [
    *(
        Job(f, f"resize --size {label(f.target)} --format jpg", f.gpu_files, f.files_per_core)
        for f in FOLDERS.values()
    ),
    Job(SMALL, "resize --stack --size 224x224 --fit fill --layout chw --dtype f16", 16_000, 400, "all.npy"),
    Job(HD, "resize --size 1600x --size 800x --size 400x", 16_000, 24),
    Job(HD, "dct", 960, 24),
    Job(HD, "polar", 2000, 48),
    Job(HD, "polar --mode spectrum --channels gray", 1600, 24),
    Job(HD, "polar --mode unwrap --no-antialias", 20_000, 24),
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter, allow_abbrev=False
    )
    add = parser.add_argument
    add("old", type=Path, help="the folder of the earlier build")
    add("new", type=Path, help="the folder of the later build")
    add("--device", choices=["cpu", "cuda"], default="cpu", help="where both run")
    add("--only", choices=["bytes", "rates"], help="leave out the other half")
    add("--effort", type=float, default=1.0, help="multiplies the counts of files")
    add("--rounds", type=int, default=3, help="runs of each job with each build")
    add("--data", type=Path, default=USUAL_DATA, help="the test data")
    add("--work", type=Path, default=USUAL_WORK, help="best in tmpfs")
    return parser.parse_args()


def outputs_of(harness: Harness, command: list[str], out: Path) -> set[str]:
    done = subprocess.run(
        [harness.build / "warpline", *command, "-o", harness.emptied(out), "-q"], capture_output=True
    )
    # Status 1 means that some inputs failed, as some of the test data must.
    if done.returncode not in (0, 1):
        sys.exit(f"{harness.build}: {' '.join(command)}: status {done.returncode}\n{done.stderr.decode()}")
    return {str(path.relative_to(out)) for path in out.rglob("*") if path.is_file()}


def bytes_table(old: Harness, new: Harness, data: Path, device: str) -> Table:
    rows = [["Command", "Same files", "Files that differ, or that only one build wrote"]]
    before, after = old.scratch / "old", new.scratch / "new"
    for command in COMMANDS:
        name = "{name}-{size}" if command.startswith("resize") else "{name}"
        words = [*command.split(), str(data), "--name", name, "--device", device]
        names = outputs_of(old, words, before) | outputs_of(new, words, after)
        same, changed, missing = filecmp.cmpfiles(before, after, names, shallow=False)
        rows.append([f"`{command}`", str(len(same)), ", ".join(sorted(changed + missing))])
    return rows


def rates_table(old: Harness, new: Harness, device: str, rounds: int) -> Table:
    """The builds take turns to go first, after a run that touches the memory and starts the driver."""
    rows = [["Images a second, as medians", "Old", "New", "New / old", "Files"]]
    for job in JOBS:
        count = new.count(device, job.gpu_files, job.files_per_core)
        words = [*job.command.split(), folders.make(new, job.folder, count), "--device", device]
        new.warpline(*words, name=job.name)
        rates: tuple[list[float], list[float]] = [], []
        for turn in range(rounds):
            for side in (turn % 2, 1 - turn % 2):
                rates[side].append((old, new)[side].warpline(*words, name=job.name)["process_rate"])
        before, after = map(statistics.median, rates)
        rows.append(
            [
                f"{job.folder.name}: `{job.command}`",
                *map(figure, (before, after, after / before)),
                f"{count:,}",
            ]
        )
    return rows


def main() -> None:
    arguments = parse_arguments()
    data = arguments.data.resolve()
    old = Harness(arguments.old.resolve(), data / "photos", arguments.work.resolve(), [], arguments.effort)
    new = replace(old, build=arguments.new.resolve())
    new.emptied(new.scratch)
    if arguments.only != "rates":
        print(tables.markdown(bytes_table(old, new, data, arguments.device)), end="\n\n", flush=True)
    if arguments.only != "bytes":
        print(tables.markdown(rates_table(old, new, arguments.device, arguments.rounds)))
    new.emptied(new.scratch)


if __name__ == "__main__":
    main()
