"""Runs one operation where its array lies."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._array import TYPES
from ._errors import InputError, UsageError
from ._fields import Command, Field, Fields, batch_fields, by_keyword, is_path, texts_of
from ._kinds import PLAIN, Kind, OnGpu, copy_on_gpu, dense, host_view, kind_of, on_host, type_number

IMAGE = Field(
    "image",
    "flag",
    "Take an array as a decoded picture: the last of 2 or 4 channels is alpha, and floats have white at 1",
    "",
    [],
    False,
    False,
    "",
    [],
)
# A step's second array goes by one of these names. Where a path is expected, this text stands for it.
OPERANDS = ("with_", "with", "reference")
IN_MEMORY = "(an array)"

Forms = list[tuple[int, tuple[int, ...]]]


def fields_of_function(command: Command) -> Fields:
    return command.fields | batch_fields("background", "max_pixels", "threads") | by_keyword([IMAGE])


def take_operand(options: dict[str, Any]) -> Any:
    """Returns a second array that is among the options, and puts IN_MEMORY in its place."""
    for name in OPERANDS:
        if options.get(name) is not None and not is_path(options[name]):
            operand, options[name] = options[name], IN_MEMORY
            return operand
    return None


def overlap(first: "_core.View", second: "_core.View") -> bool:
    lower, upper = (first, second) if first[0] <= second[0] else (second, first)
    return upper[0] < lower[0] + math.prod(lower[2]) * TYPES[lower[1]].itemsize


def check_out(given: Forms, expected: Forms) -> None:
    if given != expected:
        found, wanted = (
            ", ".join(f"{TYPES[kind]} {shape}" for kind, shape in forms) for forms in (given, expected)
        )
        raise UsageError(f"`out` is {found}, and the result is {wanted}")


def check_not_broadcast(shape: tuple[int, ...], strides: tuple[int, ...]) -> None:
    if (
        0 in strides
        and 0 not in shape
        and any(n > 1 and not step for n, step in zip(shape, strides, strict=True))
    ):
        raise UsageError("`out` is a broadcast view, whose elements share memory")


class Operation:
    """An operation with its options, for any number of calls."""

    MOST_FORMS = 64

    def __init__(self, command: Command, options: Mapping[str, Any], has_second: bool) -> None:
        texts = texts_of(command.name, fields_of_function(command), options)
        self.core = _core.Operation(
            _core.Step(command.number, texts), has_second, bool(options.get("image")), texts
        )
        self.takes_matches = (
            command.name == "homography" and not {"reference", "matrix", "corners"} & dict(texts).keys()
        )
        if self.takes_matches and "matrix" in options:
            raise UsageError("`matrix` is None, as that of a fit is unless it is reliable")
        self.has_variable_length = command.name == "nms"
        self.forms: dict[object, Forms] = {}

    def __call__(self, array: Any, second: Any = None, out: Any = None) -> tuple[list[Any], Any]:
        """Returns the arrays with any preview after them, and the record if there is no array."""
        kind = kind_of(array)
        gpu = kind.gpu_of(array)
        if self.takes_matches and not np.isfinite(on_host(array)).all():
            raise InputError("a coordinate of the matches is not finite", "damaged")
        outs = None if out is None else self.checked_outs(out, gpu)
        if gpu is None:
            arrays, preview, record = self.on_host(kind, array, second, outs)
        else:
            arrays, preview, record = self.on_gpu(kind, gpu, array, second, outs)
        fit = json.loads(record) if record is not None and not arrays else None
        return arrays if preview is None else [*arrays, kind.from_numpy(preview, array)], fit

    def checked_outs(self, out: Any, gpu: int | None) -> list[Any]:
        if self.has_variable_length:
            raise UsageError("the length of the result depends on the data, so there can be no `out`")
        outs = list(out) if isinstance(out, tuple | list) else [out]
        for one in outs:
            kind = kind_of(one)
            if kind.gpu_of(one) != gpu:
                raise UsageError("`out` must lie on the same device as the input")
            kind.mark_written(one)
        return outs

    def result_forms(self, view: "_core.View", second: "_core.View | None") -> Forms:
        key = (view[1], view[2], second and second[1:])
        forms = self.forms.get(key)
        if forms is None:
            if len(self.forms) >= self.MOST_FORMS:
                self.forms.clear()
            forms = self.forms[key] = self.core.result_forms(view, second)
        return forms

    def on_host(
        self, kind: Kind, array: Any, second: Any, outs: list[Any] | None
    ) -> tuple[list[Any], Any, Any]:
        first = dense(kind.to_numpy(array))
        other = None if second is None else on_host(second)
        views = host_view(first), None if other is None else host_view(other)
        if outs is None:
            results, preview, record = self.core.run(None, *views, ())
            return [kind.from_numpy(result, array) for result in results], preview, record
        targets = [kind_of(one).to_numpy(one) for one in outs]
        if any(
            not t.flags.writeable or isinstance(o, list | tuple) for t, o in zip(targets, outs, strict=True)
        ):
            raise UsageError("`out` must be an array that can be written")
        check_out([(type_number(t.dtype), t.shape) for t in targets], self.result_forms(*views))
        for target in targets:
            check_not_broadcast(target.shape, target.strides)
        results, preview, record = self.core.run(None, *views, ())
        for target, result in zip(targets, results, strict=True):
            np.copyto(target, result)
        return outs, preview, record

    def on_gpu(
        self, kind: Kind, gpu: int, array: Any, second: Any, outs: list[Any] | None
    ) -> tuple[list[Any], Any, Any]:
        stream = kind.stream(gpu)
        # Memory of any other library is safe only while it is held here, so the work must be done by then.
        waits = kind.waits or (second is not None and kind_of(second) is not kind)
        if outs is not None:
            waits = waits or any(kind_of(one) is not kind for one in outs)
        held: list[OnGpu] = []

        def describe(other: Any) -> OnGpu:
            held.append((kind if kind_of(other) is kind else PLAIN).describe(other, stream))
            return held[-1]

        def dense_view(given: OnGpu) -> "_core.View":
            if given.strides:
                held.append(kind.empty(*given.view[1:], gpu, stream))
                copy_on_gpu(stream, given, held[-1])
            return held[-1].view

        try:
            view = dense_view(describe(array))
            other = None
            if second is not None:
                if kind_of(second).gpu_of(second) != gpu:
                    raise UsageError("the second array must lie on the same device as the first")
                other = dense_view(describe(second))
            forms = self.result_forms(view, other)
            targets = None if outs is None else [describe(one) for one in outs]
            if targets is not None:
                check_out([target.view[1:] for target in targets], forms)
                for target in targets:
                    check_not_broadcast(target.view[2], target.strides)
            is_direct = targets is not None and not any(
                t.strides or overlap(t.view, view) or (other and overlap(t.view, other)) for t in targets
            )
            made = targets if targets and is_direct else [kind.empty(*form, gpu, stream) for form in forms]
            shapes, preview, record = self.core.run(stream, view, other, [one.view[0] for one in made])
            if targets and not is_direct:
                for source, target in zip(made, targets, strict=True):
                    copy_on_gpu(stream, source, target)
        finally:
            if waits:
                stream.wait()
        return (
            outs or [kind.result(one, shape) for one, shape in zip(made, shapes, strict=True)],
            preview,
            record,
        )
