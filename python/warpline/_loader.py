"""The training loader."""

import dataclasses
import functools
import hashlib
import os
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np

from . import _core
from ._array import STREAMS, public
from ._errors import InputError, UsageError, warn
from ._fields import texts_of, whole_number
from ._kinds import host_view
from ._pipeline import LOADING_FIELDS, Pipeline, as_8_bit_rgb
from ._samples import alone_or_tuple, gpu_named
from ._sources import Member, Source, extras_in


class Failure(NamedTuple):
    """A bad file. `index` is its place in the loader's `samples`, and `code` is that of an InputError."""

    path: str
    code: str
    message: str
    index: int  # type: ignore[assignment]


@dataclasses.dataclass(frozen=True, eq=False)
class Batch:
    """One step's samples. `images` and `labels` lie on the loader's device, and the rest on the host."""

    images: Any
    labels: Any
    indices: np.ndarray
    """The samples' places in the loader's `samples`."""
    boxes: np.ndarray
    """x1, y1, x2 and y2 of the part of each upright picture that it shows."""
    flipped: np.ndarray
    _others: list[tuple[str, list[Member]]] = dataclasses.field(repr=False)

    @functools.cached_property
    def extras(self) -> list[dict[str, bytes]]:
        """For each sample of an archive, its other members by their extensions, read on first use."""
        return [extras_in(*others) for others in self._others] or [{} for _ in self.indices]

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> NoReturn:
        raise TypeError("a Batch is no tuple; take its `images` and `labels`")


class Loader:
    """Yields batches of decoded and transformed pictures, and prepares the next ones meanwhile.

    source: A folder of classes, tar shards, or a list of paths or of (path, label) pairs
    pipeline: Its results must all have one shape
    shuffle: Take a new order in each epoch. Every rank then gets the same number of full batches.
    rank, world_size: Take this process's share of each epoch
    drop_last: Leave out the samples that do not fill a batch
    on_error: "warn" passes over a bad file and lists it in `failures`; "raise" raises InputError
    device: cpu gives NumPy arrays, and cuda or cuda:N gives Arrays
    threads: For reading and, on the CPU, for all the work
    memory, device_memory: Bounds on the data in flight, in bytes or as "2G"

    The other keywords are those of `read`. Each pass takes the next epoch, unless `set_epoch` names one.
    """

    __module__ = "warpline"

    def __init__(
        self,
        source: Any,
        pipeline: Pipeline,
        batch_size: int = 1,
        *,
        shuffle: bool = False,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
        on_error: Literal["warn", "raise"] = "warn",
        device: Any = "cpu",
        threads: int | None = None,
        memory: int | str | None = None,
        device_memory: int | str | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(pipeline, Pipeline):
            raise UsageError("`pipeline` must be a Pipeline")
        if on_error not in ("warn", "raise"):
            raise UsageError(f"`on_error` takes warn or raise, and not {on_error!r}")
        world_size = whole_number("world_size", world_size, 1, 2**24)
        self._order: dict[str, Any] = {
            "seed": whole_number("seed", seed, 0, 2**64 - 1),
            "shuffle": bool(shuffle),
            "rank": whole_number("rank", rank, 0, world_size - 1),
            "world_size": world_size,
            "batch_size": whole_number("batch_size", batch_size, 1, 2**31),
            "drop_last": bool(drop_last),
        }
        self._raises = on_error == "raise"
        given = {"device": device, "threads": threads, "memory": memory}
        texts = texts_of("Loader", LOADING_FIELDS, {**as_8_bit_rgb(options), **options, **given})
        self._gpu = gpu_named(texts)
        self._pipeline = pipeline._build(
            texts, True, None if device_memory is None else str(device_memory).encode()
        )
        self._source = Source(source)
        self._labels = labels_of(self._source.samples)
        self._places = _core.Epoch(**self._order).places(len(self.samples))
        self._failures: dict[int, Failure] = {}
        self._warned: set[tuple[int, str]] = set()
        # The position is that of the latest batch. Once a pass has begun from it, the next takes a new epoch.
        self._epoch = self._place = 0
        self._has_begun = False
        self._current: object = None

    @property
    def samples(self) -> list[tuple[str, Any]]:
        """The path and the label of every sample, bad files included."""
        return self._source.samples

    @property
    def classes(self) -> list[str]:
        """The name of each label, where the source has names."""
        return self._source.classes

    @property
    def failures(self) -> list[Failure]:
        """The bad files that this rank has met so far, each once."""
        return list(self._failures.values())

    @property
    def batch_size(self) -> int:
        return int(self._order["batch_size"])

    @property
    def epoch(self) -> int:
        """The epoch of the pass that is under way, or else of the next."""
        return self._epoch

    def __len__(self) -> int:
        full, rest = divmod(self._places, self.batch_size)
        return full + (rest > 0 and not self._order["drop_last"])

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass that epoch. It goes on from a loaded state if that is of the same epoch."""
        epoch = whole_number("epoch", epoch, 0)
        self._move_to(epoch, self._place if epoch == self._epoch and not self._has_begun else 0)

    def _move_to(self, epoch: int, place: int) -> None:
        self._epoch, self._place, self._has_begun, self._current = epoch, place, False, None

    @functools.cached_property
    def _identity(self) -> dict[str, Any]:
        """What a position depends on. A dataset may have moved, so only the last part of each path counts."""
        names = b"/".join(os.fsencode(os.path.basename(path)) for path, _ in self.samples)
        # With `shuffle` all ranks are at the same position, so that one's state serves them all.
        order = {
            key: value for key, value in self._order.items() if key != "rank" or not self._order["shuffle"]
        }
        return {
            "version": 1,
            **order,
            "samples": len(self.samples),
            "names": hashlib.sha256(names).hexdigest()[:16],
        }

    def state_dict(self) -> dict[str, Any]:
        """Returns the position after the latest batch that was yielded, as plain values."""
        return {**self._identity, "epoch": self._epoch, "position": self._place}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from that position. The samples and settings must be the same."""
        for key, value in self._identity.items():
            if state.get(key) != value:
                what = (
                    "other samples"
                    if key == "names"
                    else f"`{key}` {state.get(key)!r}, and this one has {value!r}"
                )
                raise UsageError(f"the state is of a loader with {what}")
        self._move_to(
            whole_number("epoch", state.get("epoch"), 0),
            whole_number("position", state.get("position"), 0, self._places),
        )

    def __iter__(self) -> Iterator[Batch]:
        if self._has_begun:
            self._move_to(self._epoch + 1, 0)
        epoch = _core.Epoch(epoch=self._epoch, **self._order)
        run = _core.Run(self._pipeline, self._source.dataset, epoch, self._place, True, self._raises)
        self._has_begun = True
        self._current = token = object()
        batches = self._batches(run, token)
        # This also stops a pass that is never started, or is still open when Python exits.
        weakref.finalize(batches, run.close)
        return batches

    def _batches(self, run: _core.Run, token: object) -> Iterator[Batch]:
        try:
            while taken := run.take():
                arrays, indices, boxes, flipped, remarks, end = taken
                self._note(remarks)
                is_short = len(indices) < self.batch_size
                if is_short and self._order["shuffle"]:
                    last = next(item for item, code, _ in remarks[::-1] if code)
                    self._give_up("no good sample was found in place of a bad one", last)
                if self._current is token:
                    self._place = end
                if len(indices) and not (is_short and self._order["drop_last"]):
                    images = alone_or_tuple([public(array) for array in arrays])
                    labels = self._on_device(self._labels[indices])
                    others = self._source.others and [self._source.others[item] for item in indices.tolist()]
                    yield Batch(images, labels, indices, boxes, flipped, others)
            if len(self._failures) == len(self.samples):
                self._give_up("every sample is bad", len(self.samples) - 1)
            if self._current is token:
                self._move_to(self._epoch + 1, 0)
        finally:
            run.close()

    def _give_up(self, why: str, last: int) -> NoReturn:
        path, code, message, _ = self._failures[last]
        raise InputError(f"{why}; the last was {path}: {message}", code)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Loader cannot be copied; make one in each process, and hand on its `state_dict()`")

    def _on_device(self, labels: np.ndarray) -> Any:
        if self._gpu is None:
            return labels
        return public(STREAMS.get(self._gpu).upload(host_view(labels)))

    def _note(self, remarks: "list[_core.Remark]") -> None:
        for item, code, text in remarks:
            path = self.samples[item][0]
            if fault := self._source.faults.get(item):
                code, text = fault.code, str(fault)
            is_new = item not in self._failures and (item, text) not in self._warned
            if code is None:
                self._warned.add((item, text))
            else:
                self._failures.setdefault(item, Failure(path, code, text, item))
                if self._raises:
                    raise InputError(f"{path}: {text}", code)
            if is_new:
                warn(f"{path}: {text}" + ("" if code is None else "; it is passed over"))


def labels_of(samples: list[tuple[str, Any]]) -> np.ndarray:
    try:
        labels = np.array([label for _, label in samples])
    except ValueError:
        raise UsageError("the labels must all have one shape") from None
    if labels.dtype.kind not in "biuf":
        raise UsageError("the labels must be all numbers, all sequences of numbers, or all names")
    # Python's floats would be f64, which no model's output is.
    return labels.astype(np.float32 if labels.dtype.kind == "f" else np.int64)
