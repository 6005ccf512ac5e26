"""Leads files, their bytes or arrays through the library's pipeline."""

import io
import mmap
import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from . import _core
from ._array import public
from ._errors import InputError, UsageError, warn
from ._fields import Texts, is_path, path_bytes
from ._kinds import has_alpha, host_view, kind_of, on_host, own_copy

FILE_CONTENT = bytes | bytearray | mmap.mmap | io.BufferedIOBase | io.RawIOBase


def is_file(source: object) -> bool:
    """Tells a path, an open file or the bytes of one from an array."""
    is_byte_string = isinstance(source, memoryview) and source.ndim == 1 and source.format == "B"
    return is_path(source) or isinstance(source, FILE_CONTENT) or is_byte_string


def is_many(sources: object) -> bool:
    is_array = hasattr(sources, "shape") or hasattr(sources, "__array_interface__")
    return isinstance(sources, Iterable) and not is_file(sources) and not is_array


def gpu_named(texts: Texts) -> int | None:
    device = dict(texts).get("device", b"cpu")
    if device == b"auto":
        raise UsageError("`device` decides where the results lie, so it takes cpu, cuda or cuda:N")
    number = device.removeprefix(b"cuda").removeprefix(b":")
    return None if device == b"cpu" else int(number) if number.isdigit() else 0


def device_of(arrays: Iterable[Any]) -> str:
    """Names the GPU of the first array that is on one, or else the CPU."""
    gpus = (kind_of(array).gpu_of(array) for array in arrays if not is_file(array))
    return next((f"cuda:{gpu}" for gpu in gpus if gpu is not None), "cpu")


class Samples:
    """A caller's inputs as a dataset, which is valid while this lives."""

    def __init__(self, sources: Sequence[Any], gpu: int | None, are_images: bool = False) -> None:
        self.dataset = _core.Dataset()
        self.names: list[str] = []
        self.held: list[np.ndarray] = []
        for number, source in enumerate(sources):
            name = (
                os.fsdecode(source)
                if is_path(source)
                else f"input {number}"
                if len(sources) > 1
                else "the input"
            )
            self.names.append(name)
            if is_path(source):
                self.dataset.add_file(path_bytes(source))
            elif is_file(source):
                content = source.read() if isinstance(source, io.IOBase) else source
                self.held.append(np.ascontiguousarray(memoryview(content)))
                self.dataset.add_bytes(name, host_view(self.held[-1]))
            elif gpu is not None and kind_of(source).gpu_of(source) == gpu:
                self.dataset.add_gpu_array(name, own_copy(source, gpu), are_images)
            else:
                self.held.append(on_host(source))
                self.dataset.add_array(name, host_view(self.held[-1]), are_images or has_alpha(source))

    def through(self, pipeline: _core.Pipeline, stacks: bool, seed: int = 0) -> list[list[Any]]:
        """Returns the outputs of each sample, or those of one batch. A bad sample raises InputError."""
        epoch = _core.Epoch(seed=seed, batch_size=len(self.names) if stacks else 1)
        results = []
        with closing(_core.Run(pipeline, self.dataset, epoch, 0, stacks, True)) as run:
            while batch := run.take():
                for item, code, text in batch[4]:
                    if code is not None:
                        raise InputError(f"{self.names[item]}: {text}", code)
                    warn(f"{self.names[item]}: {text}")
                results.append([public(array) for array in batch[0]])
        return results


def alone_or_tuple(outputs: Sequence[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
