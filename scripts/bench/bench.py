"""Times warpline beside its peers, and writes the tables and charts of the performance page."""

import argparse
import sys
import time
import traceback
from pathlib import Path

import cv2
import machine
import page
import results
import tables
from folders import FOLDERS
from harness import ROOT, USUAL_DATA, USUAL_WORK, Harness
from parts import PARTS
from results import Result, Results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter, allow_abbrev=False
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help="what to measure")
    add("--folders", nargs="+", choices=FOLDERS, default=list(FOLDERS), help="for resize-rates")
    add("--effort", type=float, default=1.0, help="multiplies the counts of files")
    add("--photos", type=Path, default=USUAL_DATA / "photos", help="JPEGs to crop")
    add("--work", type=Path, default=USUAL_WORK, help="best in tmpfs")
    add("--build", type=Path, default=ROOT / "build", help="where the binaries are")
    add("--page", type=Path, default=ROOT / "docs/performance.md", help="its charts go in charts/ beside it")
    add("--no-page", action="store_true", help="leave the page and the charts alone")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--save", type=Path, metavar="FILE", help="keep the tables as JSON, after each part")
    source(
        "--load", type=Path, nargs="+", metavar="FILE", help="measure nothing; of these files the last wins"
    )
    arguments = parser.parse_args()
    if arguments.effort <= 0:
        parser.error("--effort must be above 0")
    return arguments


def measure(harness: Harness, names: list[str], save: Path | None) -> tuple[Results, list[str]]:
    """The results, and the names of the parts that failed."""
    # The peers have a process on each core.
    cv2.setNumThreads(0)
    description = machine.describe(harness.system)
    print(description, end="\n\n", flush=True)
    measured: Results = {}
    failed = []
    harness.emptied(harness.scratch)
    for name in names:
        start = time.perf_counter()
        try:
            made = PARTS[name](harness)
        except Exception:
            traceback.print_exc()
            failed.append(name)
            made = []
        harness.emptied(harness.out)
        if made:
            print(*map(tables.markdown, made), sep="\n\n", end="\n\n", flush=True)
            measured[name] = Result(description, made)
        if save:
            results.save(measured, save)
        outcome = "failed" if name in failed else "done" if made else "needs a GPU"
        print(f"{name}: {outcome}, {time.perf_counter() - start:.1f} s", file=sys.stderr, flush=True)
    harness.emptied(harness.scratch)
    return measured, failed


def publish(measured: Results, path: Path) -> None:
    text = page.updated(path.read_text(), measured)
    path.write_text(text)
    # Imported here, so that a machine that only measures needs no matplotlib.
    import charts

    charts.write(page.read(text), path.parent / "charts")


def main() -> None:
    arguments = parse_arguments()
    names = [name for name in PARTS if name in arguments.only]
    if arguments.load:
        saved = {name: result for path in arguments.load for name, result in results.load(path).items()}
        measured, failed = {name: saved[name] for name in names if name in saved}, list[str]()
    elif not (arguments.build / "warpline").is_file():
        sys.exit(f"There is no warpline in {arguments.build}; build it, or name its folder with --build")
    else:
        work = arguments.work.resolve()
        harness = Harness(
            arguments.build.resolve(), arguments.photos, work, arguments.folders, arguments.effort
        )
        measured, failed = measure(harness, names, arguments.save)
    if not arguments.no_page:
        publish(measured, arguments.page)
    if failed:
        sys.exit(f"These parts failed, and their old tables stand: {' '.join(failed)}")


if __name__ == "__main__":
    main()
