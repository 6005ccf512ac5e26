"""Pillow's, SciPy's and OpenCV's numbers on the CPU or a GPU, for any array, and a loader for training."""

from . import _core, _operations, tensor
from ._array import Array
from ._errors import DeviceError, InputError, InputWarning, UsageError
from ._files import Report, audit, encode, read, run, write
from ._fits import Fit, align, find_homography
from ._loader import Batch, Failure, Loader
from ._operations import *  # noqa: F403
from ._pipeline import Pipeline

__version__ = _core.VERSION
__all__ = [
    "Array",
    "Batch",
    "DeviceError",
    "Failure",
    "Fit",
    "InputError",
    "InputWarning",
    "Loader",
    "Pipeline",
    "Report",
    "UsageError",
    "align",
    "audit",
    "encode",
    "find_homography",
    "read",
    "run",
    "tensor",
    "write",
]
__all__ += _operations.__all__
