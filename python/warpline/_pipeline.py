"""Chains of operations."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from . import _core
from ._call import IMAGE, take_operand
from ._errors import UsageError
from ._fields import COMMANDS, Command, Texts, batch_fields, by_keyword, texts_of, whole_number
from ._kinds import host_view, on_host
from ._operations import Operations, fields_of_method
from ._samples import Samples, alone_or_tuple, device_of, gpu_named, is_file, is_many

# These options say how files become pixels, and what the work may use.
LOADING_FIELDS = batch_fields("Pixels", "frames", "depth", "device", "threads", "memory", "max_pixels")


class Step(NamedTuple):
    name: str
    texts: Texts
    operand: np.ndarray | None


class Pipeline(Operations):
    """A chain of operations for files, their bytes or arrays. Each method returns a longer pipeline."""

    __module__ = "warpline"

    def __init__(self) -> None:
        self._steps: tuple[Step, ...] = ()
        self._normalizing: Texts | None = None

    def _copy(self) -> Self:
        if self._normalizing is not None:
            raise UsageError("`normalize` must be the last step of a pipeline")
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__)
        return copy

    def _then(self, command: Command, options: dict[str, Any]) -> Self:
        operand = take_operand(options)
        texts = texts_of(command.name, fields_of_method(command), options)
        _core.Step(command.number, texts)
        longer = self._copy()
        longer._steps += (Step(command.name, texts, None if operand is None else on_host(operand).copy()),)
        return longer

    def normalize(
        self,
        mean: float | Sequence[float] | None = None,
        std: float | Sequence[float] | None = None,
        *,
        dtype: Any = "f32",
        layout: str = "hwc",
    ) -> Self:
        """Ends the pipeline: samples become floats with white at 1, and then (x - mean) / std.

        mean, std: One value, or one for each channel
        dtype: f16 or f32; u8 leaves the samples as they are
        layout: hwc or chw
        """
        ended = self._copy()
        options = {"mean": mean, "std": std, "dtype": dtype, "layout": layout}
        ended._normalizing = texts_of("normalize", batch_fields(*options), options)
        _core.Pipeline([], [], ended._normalizing, False, False, None)
        return ended

    def _core_steps(self, texts: Texts) -> list[_core.Step]:
        """A step that has no background of its own takes that of `texts`."""
        shared = [text for text in texts if text[0] in ("background", "channels")]
        return [_core.Step(COMMANDS[step.name].number, shared + step.texts) for step in self._steps]

    def _build(
        self, texts: Texts, is_loader: bool = False, device_memory: bytes | None = None
    ) -> _core.Pipeline:
        operands = [None if step.operand is None else host_view(step.operand) for step in self._steps]
        # Pictures are brought to 8 bits as they are read, and not after the steps as on the command line.
        loads_8_bits = ("depth", b"8") in texts
        rest = [text for text in texts if text != ("depth", b"8")] + (self._normalizing or [])
        return _core.Pipeline(self._core_steps(texts), operands, rest, loads_8_bits, is_loader, device_memory)

    def __call__(self, inputs: Any, /, *, seed: int | None = None, stack: bool = True, **options: Any) -> Any:
        """Takes a list of paths, bytes or arrays to one array with a row for each, or one to its result.

        seed: For random steps; each call draws anew without it
        stack: With False the results are a list, and may differ in shape
        device: cpu, cuda or cuda:N; that of the arrays, or else cpu

        The other keywords are those of `read`, and `image`. By default files are read as 8-bit RGB.
        """
        sources = list(inputs) if is_many(inputs) else [inputs]
        if not sources:
            raise UsageError("there are no inputs")
        defaults = as_8_bit_rgb(options) if any(map(is_file, sources)) else {}
        given = {name: value for name, value in options.items() if value is not None}
        fields = LOADING_FIELDS | by_keyword([IMAGE])
        texts = texts_of("a pipeline", fields, {"device": device_of(sources), **defaults, **given})
        seed = secrets.randbits(63) if seed is None else whole_number("seed", seed, 0)
        gpu = gpu_named(texts)
        pipeline = self._build(texts)
        stacks = stack and is_many(inputs)
        results = Samples(sources, gpu, bool(options.get("image"))).through(pipeline, stacks, seed)
        return (
            [alone_or_tuple(one) for one in results]
            if is_many(inputs) and not stack
            else alone_or_tuple(results[0])
        )

    def __repr__(self) -> str:
        def call(name: str, texts: Texts) -> str:
            given = (f"{key}={text.decode(errors='replace') or True!r}" for key, text in texts)
            return f".{name}({', '.join(given)})"

        ending = "" if self._normalizing is None else call("normalize", self._normalizing)
        return "Pipeline()" + "".join(call(step.name, step.texts) for step in self._steps) + ending


def as_8_bit_rgb(options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the defaults for reading a model's pictures. With `channels` keep, the depth is kept too."""
    return {"frames": "first"} | (
        {} if options.get("channels") == "keep" else {"channels": "rgb", "depth": 8}
    )
