"""The `warpline` command of the wheel. It loads the extension alone, so that it starts without NumPy."""

import importlib.machinery
import importlib.util
import os
import signal
import sys


def main() -> int:
    package = importlib.util.find_spec("warpline")
    folders = package.submodule_search_locations if package else None
    spec = importlib.machinery.PathFinder.find_spec("warpline._core", folders)
    if spec is None or spec.loader is None:
        sys.exit("warpline: the package is incomplete; install it again")
    core = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(core)
    # Python's own handler would only take note of Ctrl-C while the program reads its arguments.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return int(core.run_command([b"warpline", *map(os.fsencode, sys.argv[1:])]))
