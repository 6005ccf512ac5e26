"""The package's exceptions, and its one kind of warning."""

import sys
import warnings
from pathlib import Path


class UsageError(ValueError):
    """The call is wrong, whatever the data."""

    __module__ = "warpline"


class InputError(Exception):
    """The data does not suit. `code` is the `error_code` that a report would give, such as "damaged"."""

    __module__ = "warpline"

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message, code)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[0])


class DeviceError(RuntimeError):
    """The GPU is missing, lost or out of memory, or a fork has made this process unusable."""

    __module__ = "warpline"


class InputWarning(UserWarning):
    """An input is odd, or is bad and was passed over."""

    __module__ = "warpline"


def warn(message: str) -> None:
    """Gives an InputWarning at the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
