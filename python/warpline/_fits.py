"""Homographies from matches and from pictures."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from ._call import Operation, take_operand
from ._errors import UsageError
from ._fields import COMMANDS, is_path
from ._kinds import has_alpha


class Fit(SimpleNamespace):
    """The keys of a fit's JSON as attributes. `matrix` is a 3x3 array, or None unless it is `reliable`."""

    __module__ = "warpline"

    reliable: bool
    matrix: np.ndarray | None
    matches: int
    inliers: int
    rms: float | None
    model: str
    error: float | None
    rival: SimpleNamespace | None
    reason: str | None


def fit_from(record: Any) -> Any:
    if isinstance(record, list):
        return [fit_from(one) for one in record]
    types = {"matrix": float, "points": float, "inlier_mask": bool}
    arrays = {key: np.array(record[key], kind) for key, kind in types.items() if record.get(key) is not None}
    rival = record.get("rival")
    if rival is not None:
        rival = SimpleNamespace(matrix=np.array(rival["matrix"], float), inliers=rival["inliers"])
    return Fit(**{"reason": None, **record, **arrays, "rival": rival})


def find_fit(array: Any, options: dict[str, Any]) -> Any:
    second = take_operand(options)
    if has_alpha(array) or has_alpha(second):
        options["image"] = True
    arrays, record = Operation(COMMANDS["homography"], options, second is not None)(array, second)
    if record is None:
        raise UsageError("these keywords warp a picture, which `homography` does")
    fit = fit_from(record)
    if arrays:
        fit.preview = arrays[0]
    return fit


def find_homography(matches: Any, /, **options: Any) -> Any:
    """Fits a homography to matches of the shape (N, 4), as x1, y1, x2, y2, and returns a Fit.

    Matches of the shape (B, N, 4) give a list. The keywords are those of `homography` for fitting.
    """
    if options.get("columns") is not None:
        raise UsageError("`columns` is for tables in files; index the array instead")
    return find_fit(matches, options)


def align(image: Any, reference: Any, **options: Any) -> Any:
    """Finds the homography from `image` to `reference`, and returns a Fit.

    The keywords are those of `homography` for fitting and aligning.
    `homography(image, matrix=fit)` then warps the picture.
    """
    if is_path(reference) or reference is None:
        raise UsageError("`reference` must be an array; `read` decodes a file")
    return find_fit(image, {**options, "reference": reference, "no_warp": True})
