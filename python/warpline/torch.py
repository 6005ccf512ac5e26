"""Differentiable cosine and sine transforms of torch tensors, on the CPU or a GPU."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ._errors import InputError
from ._operations import FUNCTIONS

__all__ = ["dct", "idct", "idct_idxst", "idxst_idct"]


class _Transform(NamedTuple):
    is_inverse: bool
    type: int
    norm: str
    axes: tuple[int, ...]
    bases: tuple[str, ...]

    def transposed(self) -> "_Transform":
        return self._replace(type={2: 3, 3: 2}.get(self.type, self.type))

    def scale_ends(self, values: torch.Tensor, factor: float) -> torch.Tensor:
        """Scales the samples that SciPy's unnormalised sums count once, where they count all others twice."""
        summed = self.transposed().type if self.is_inverse else self.type
        for axis, basis in zip(self.axes, self.bases, strict=True):
            ends = {(1, "cos"): [0, -1], (3, "cos"): [0], (3, "sin"): [-1]}.get((summed, basis), [])
            values = values.clone() if ends else values
            for end in ends:
                values.select(axis, end).mul_(factor)
        return values

    def adjoint(self, gradient: torch.Tensor) -> torch.Tensor:
        if self.norm == "ortho":
            return _apply(gradient, self._replace(is_inverse=not self.is_inverse))
        # But for the weights of those ends, each type's matrix is the transpose of another's.
        other = self.transposed()
        return self.scale_ends(_apply(other.scale_ends(gradient, 2), other), 0.5)


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: torch.Tensor, transform: _Transform) -> Any:
        context.transform = transform
        is_inverse, kind, norm, axes, bases = transform
        return FUNCTIONS["idct" if is_inverse else "dct"](
            values, type=kind, norm=norm, axes=axes, basis=bases
        )

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.transform.adjoint(gradient), None


def _apply(values: torch.Tensor, transform: _Transform) -> torch.Tensor:
    result: torch.Tensor = _Function.apply(values, transform)
    return result


def _transform(
    values: torch.Tensor,
    is_inverse: bool,
    kind: int,
    norm: str,
    axes: int | Sequence[int] | None,
    basis: str | Sequence[str],
) -> torch.Tensor:
    axes = (-2, -1)[-values.ndim :] if axes is None else (axes,) if isinstance(axes, int) else tuple(axes)
    bases = tuple(basis.split(",") if isinstance(basis, str) else basis)
    transform = _Transform(
        is_inverse,
        int(kind),
        norm and norm.lower(),
        axes,
        bases * len(axes) if len(bases) == 1 else bases,
    )
    return _apply(values.float() if values.dtype in (torch.float16, torch.bfloat16) else values, transform)


def dct(
    values: torch.Tensor,
    type: int = 2,
    *,
    norm: str = "ortho",
    axes: int | Sequence[int] | None = None,
    basis: str | Sequence[str] = "cos",
) -> torch.Tensor:
    """SciPy's `dctn`, or with `basis` sin its `dstn`, over the last two axes unless `axes` names others."""
    return _transform(values, False, type, norm, axes, basis)


def idct(
    values: torch.Tensor,
    type: int = 2,
    *,
    norm: str = "ortho",
    axes: int | Sequence[int] | None = None,
    basis: str | Sequence[str] = "cos",
) -> torch.Tensor:
    """The inverse of `dct` with the same arguments."""
    return _transform(values, True, type, norm, axes, basis)


def _mixed(values: torch.Tensor, sine_axis: int) -> torch.Tensor:
    if values.ndim < 2:
        raise InputError(f"the transform needs two axes, and the shape is {tuple(values.shape)}", "mismatch")
    length = values.shape[sine_axis]
    shifted = torch.cat(
        [values.narrow(sine_axis, 1, length - 1), torch.zeros_like(values.narrow(sine_axis, 0, 1))], sine_axis
    )
    return dct(shifted, 3, norm="backward", basis=("sin", "cos") if sine_axis == -2 else ("cos", "sin"))


def idxst_idct(values: torch.Tensor) -> torch.Tensor:
    """DREAMPlace's unnormalised transform: a shifted DST-III down the columns, and a DCT-III across."""
    return _mixed(values, -2)


def idct_idxst(values: torch.Tensor) -> torch.Tensor:
    """The same with the two axes exchanged."""
    return _mixed(values, -1)
