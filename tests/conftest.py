"""Fixtures that run the real binary. WARPLINE_BINARY, WARPLINE_DATA and WARPLINE_REQUIRE_GPU steer them."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from calls import json_lines

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("WARPLINE_BINARY", ROOT / "build/warpline")).resolve()
DATA = Path(os.environ.get("WARPLINE_DATA", ROOT.parent / "shared/data")).resolve()


class Warpline:
    def __init__(self, folder, device="cpu"):
        self.folder = folder
        self.device = device

    def command(self, *arguments):
        return [BINARY, *(a if isinstance(a, Path) else str(a) for a in arguments)]

    def run(self, *arguments, code=0, **options):
        done = subprocess.run(
            self.command(*arguments), cwd=self.folder, capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode in ((0, 1) if code is None else (code,)), done.stderr
        return done

    def on(self, *arguments, **options):
        """Runs a batch command on this fixture's device."""
        return self.run(*arguments, "--device", self.device, **options)

    def save(self, name, array):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, array)
        return path

    def records(self, *arguments, **options):
        """Runs a batch command on this fixture's device, and returns the report's records in their order."""
        return json_lines(self.on(*arguments, "--report", "-", **options).stdout)

    def resize(self, *arguments, **options):
        return self.run("resize", "--device", self.device, *arguments, **options)

    def report(self, *arguments, **options):
        """Resizes, and returns the report's records by input."""
        records = json_lines(self.resize("--report", "-", *arguments, **options).stdout)
        return {record["input"]: record for record in records}


@pytest.fixture
def warpline(tmp_path):
    return Warpline(tmp_path)


@pytest.fixture(scope="session")
def gpus():
    return json.loads(Warpline(ROOT).run("info", "--json").stdout)["gpus"]


@pytest.fixture
def on_gpu(tmp_path, gpus):
    if not gpus:
        assert "WARPLINE_REQUIRE_GPU" not in os.environ, "WARPLINE_REQUIRE_GPU is set, but there is no GPU"
        pytest.skip("no GPU")
    return Warpline(tmp_path, "cuda")


@pytest.fixture(params=["cpu", "cuda"])
def on_device(request):
    return request.getfixturevalue("on_gpu" if request.param == "cuda" else "warpline")


@pytest.fixture
def device(on_device):
    return on_device.device


@pytest.fixture
def faults():
    """Gives the environment in which the program meets the faults that tests/support/faults.cpp lists."""
    library = BINARY.parent / "libwarpline_faults.so"
    if not library.exists():
        pytest.skip(f"{library} is not built")
    return lambda *names: {**os.environ, "LD_PRELOAD": str(library), "WARPLINE_FAULTS": ",".join(names)}


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip(f"no test data in {DATA}")
    return DATA


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
