"""The Python package of the build under test, and the kinds of array that it takes."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import BINARY

FOLDER = BINARY.parent / "python"
if not (FOLDER / "warpline").is_dir():
    pytest.skip("this build has no Python package", allow_module_level=True)
sys.path.insert(0, str(FOLDER))
# JAX would else take most of the GPU's memory, in each process.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
wl = importlib.import_module("warpline")

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def script(text, *arguments):
    """The command that runs `text` in a new Python, with the package as `wl`."""
    start = f"import sys; sys.path.insert(0, {str(FOLDER)!r})\n"
    return [sys.executable, "-c", start + text, *map(str, arguments)]


def output_of(text, *arguments):
    done = subprocess.run(script(text, *arguments), capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


def normalized(pixels, dtype=np.float16):
    return ((np.asarray(pixels, np.float32) / np.float32(255) - MEAN) / STD).astype(dtype).transpose(2, 0, 1)


def host(array):
    if isinstance(array, wl.Array):
        return array.numpy()
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.get() if hasattr(array, "get") else np.asarray(array)


class Foreign:
    """An array of some library that is known only by the DLPack protocol."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def maker(name):
    """Returns a function that turns a NumPy array into that kind."""
    library, _, device = name.partition("-")
    if library == "numpy":
        return lambda array: array
    if library == "warpline":
        return lambda array: wl.Pipeline()(array, device="cuda")
    module = pytest.importorskip(library)
    if library == "torch":
        return lambda array: module.tensor(array, device=device)
    if library == "jax":
        module.config.update("jax_enable_x64", True)
        return lambda array: module.device_put(array, module.devices(device)[0])
    return module.asarray
