"""Reads and writes files, one at a time or by the folder."""

import functools
import io
import json
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._call import IMAGE
from ._errors import InputError, UsageError, warn
from ._fields import BATCH_FIELDS, COMMANDS, Texts, batch_fields, by_keyword, is_path, path_bytes, texts_of
from ._kinds import on_host
from ._pipeline import LOADING_FIELDS, Pipeline
from ._samples import Samples, device_of, gpu_named, is_file, is_many

Path = str | os.PathLike[str]
# Those of the options for outputs that do not concern names and folders.
ENCODING_FIELDS = by_keyword(
    field
    for field in batch_fields("Output", "channels", "background", "threads", "max_pixels", "device").values()
    if field.name not in ("output", "name", "overwrite", "no_clobber", "resume", "metadata")
) | by_keyword([IMAGE])


@functools.lru_cache(maxsize=16)
def stepless(texts: tuple[tuple[str, bytes], ...]) -> _core.Pipeline:
    """Returns a pipeline that only decodes or encodes."""
    return _core.Pipeline([], [], texts, False, False, None)


def read(source: Any, /, device: Any = "cpu", **options: Any) -> Any:
    """Decodes a path or the bytes of a file to an upright array, or a list of them in parallel to a list.

    device: cpu gives NumPy arrays, and cuda or cuda:N gives Arrays

    The other keywords are `channels`, `color`, `background`, `no_orient`, `frames`, `depth`,
    `max_pixels`, `threads` and `memory`, as on the command line.
    """
    sources = list(source) if is_many(source) else [source]
    if not all(map(is_file, sources)):
        raise UsageError("`read` takes a path or bytes, or a list of them")
    texts = texts_of("read", LOADING_FIELDS, {"device": device, **options})
    samples = Samples(sources, gpu_named(texts))
    arrays = [outputs[0] for outputs in samples.through(stepless(tuple(texts)), stacks=False)]
    return arrays if is_many(source) else arrays[0]


def encode(array: Any, format: str, **options: Any) -> bytes:
    """Returns the bytes of a file of that format, such as "jpg". A GPU encodes its own arrays where it can.

    The keywords are the flags of the formats, such as `quality`, and `channels`, `background` and `image`.
    """
    if is_file(array):
        raise UsageError("`encode` takes an array; `read` decodes a file")
    texts = texts_of("encode", ENCODING_FIELDS, {"device": device_of([array]), **options, "format": format})
    samples = Samples([array], gpu_named(texts), bool(options.get("image")))
    [[result]] = samples.through(stepless(tuple(texts)), stacks=False)
    if dict(texts)["format"].lower() != b"npy":
        return bytes(result)
    content = io.BytesIO()
    np.save(content, on_host(result))
    return content.getvalue()


def write(path: Path, array: Any, *, overwrite: bool = False, **options: Any) -> None:
    """Writes a file, whole or not at all, in the format that its extension names.

    overwrite: Replace a file that warpline did not write, too

    The other keywords are those of `encode`.
    """
    if not is_path(path):
        raise UsageError("`write` takes the path first, and then the array")
    name = os.fsdecode(path)
    extension = os.path.splitext(name)[1][1:].lower()
    if extension not in BATCH_FIELDS["format"].choices:
        raise UsageError(f"{name}: the extension must be one of " + ", ".join(BATCH_FIELDS["format"].choices))
    if "format" in options:
        raise UsageError("the extension names the format, so `write` takes no `format`")
    try:
        _core.write_file(path_bytes(path), encode(array, extension, **options), bool(overwrite))
    except InputError as error:
        message = str(error).removeprefix("the input: ")
        raise InputError(message if name in message else f"{name}: {message}", error.code) from None


class Report(list[dict[str, Any]]):
    """The lines that the command line's report would have, in the order of the inputs."""

    __module__ = "warpline"

    device: str
    """This is "cpu", or "cuda:N" if a GPU did any of the work."""
    mean: list[float]
    std: list[float]
    """After an audit, these two are those of the whole set."""

    def _count(self, status: str) -> int:
        return sum(line["status"] == status for line in self)

    @property
    def done(self) -> int:
        return self._count("ok")

    @property
    def skipped(self) -> int:
        return self._count("skipped")

    @property
    def failed(self) -> int:
        return self._count("failed")


def report_of(steps: list[_core.Step], texts: Texts) -> Report:
    lines, remarks, device, mean, std = _core.run_files(steps, texts)
    report = Report(
        json.loads(line) | ({"record": json.loads(record)} if record else {}) for line, record in lines
    )
    report.device, report.mean, report.std = device, mean, std
    for remark in remarks:
        warn(remark)
    return report


def listed(inputs: Path | Iterable[Path] | None) -> list[Any] | None:
    return None if inputs is None else list(inputs) if is_many(inputs) else [inputs]  # type: ignore[arg-type]


def run(
    inputs: Path | Iterable[Path] | None, output: Path | None, pipeline: Pipeline, **options: Any
) -> Report:
    """Streams files, folders or archives through a pipeline into `output`, as the command `run` does.

    The keywords are that command's flags. A bad input fails alone, and the report tells why.
    """
    if not isinstance(pipeline, Pipeline):
        raise UsageError("`pipeline` must be a Pipeline")
    if not pipeline._steps:
        raise UsageError("`pipeline` has no step; resize(scale=1) leaves the pixels as they are")
    if any(step.operand is not None for step in pipeline._steps):
        raise UsageError("in a run on files, a step's second array must be given as a path")
    texts = texts_of("run", BATCH_FIELDS, {**options, "inputs": listed(inputs), "output": output})
    report = report_of(pipeline._core_steps(texts), texts + (pipeline._normalizing or []))
    if first := next((line for line in report if line["status"] == "failed"), None):
        warn(
            f"{report.failed} of {len(report)} inputs failed; the first is {first['input']}: {first['error']}"
        )
    return report


def audit(inputs: Path | Iterable[Path] | None, **options: Any) -> Report:
    """Decodes every picture, and reports its size, mean, sharpness and hash, as the command `audit` does.

    The keywords are that command's flags, such as `duplicates`.
    """
    command = COMMANDS["audit"]
    fields = command.fields | batch_fields("Input", "Pixels", "Running")
    texts = texts_of("audit", fields, {**options, "inputs": listed(inputs)})
    return report_of([_core.Step(command.number, texts)], texts)
