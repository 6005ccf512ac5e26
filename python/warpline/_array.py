"""The package's own array on a GPU, and the streams that it works on."""

import threading
from typing import Any

import numpy as np

from . import _core

# These are in the order of the library's ElementType.
TYPES = tuple(
    map(np.dtype, ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"])
)
# DLPack's numbers for the kinds of device.
DLPACK_CPU, DLPACK_CUDA = 1, 2


class Streams(threading.local):
    """Each thread's streams, which keep the tables of the sizes that they have seen."""

    MOST = 16

    def __init__(self) -> None:
        self.known: dict[tuple[int, int | None], tuple[_core.Stream, object]] = {}

    def get(self, device: int, handle: int | None = None, owner: object = None) -> _core.Stream:
        """Borrows the stream `handle`, and keeps its `owner` alive. With no handle it is warpline's own."""
        entry = self.known.get((device, handle))
        if entry is None:
            entry = self.known[device, handle] = (_core.Stream(device, handle), owner)
            if len(self.known) > self.MOST:
                # The stream must go before the owner of its handle, and a tuple frees its last item first.
                stream, its_owner = self.known.pop(next(iter(self.known)))
                del stream, its_owner
        return entry[0]


STREAMS = Streams()


class Array:
    """A dense array on a GPU, which the `from_dlpack` of torch, CuPy and JAX takes without a copy.

    Its memory is not used again until all work that was queued before its last user let go of it is done.
    """

    __module__ = "warpline"
    __slots__ = ("__weakref__", "_held")

    def __init__(self, held: _core.GpuArray) -> None:
        self._held = held

    @property
    def shape(self) -> tuple[int, ...]:
        return self._held.view[2]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return TYPES[self._held.view[1]]

    @property
    def device(self) -> str:
        return f"cuda:{self._held.device}"

    def numpy(self) -> np.ndarray:
        """Returns a copy on the host."""
        return STREAMS.get(self._held.device).fetch(self._held.view)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"warpline.Array(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        raise TypeError("this array is on a GPU; call its numpy() for a copy on the host")

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._held.device

    def __dlpack__(
        self,
        stream: int | None = None,
        *,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        # The contents are ready before an Array is made, so the consumer's stream has nothing to wait for.
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if dl_device[0] != DLPACK_CPU or copy is False:
                raise BufferError(f"this array is on {self.device}, and can be copied only to the host")
            return self.numpy().__dlpack__(max_version=max_version)
        held = self._held
        if copy:
            own = STREAMS.get(held.device)
            address, kind, shape = held.view
            held = own.allocate(kind, shape)
            own.copy(kind, shape, (address, ()), (held.view[0], ()))
            own.wait()
        held.mark_exported()
        return held.capsule(max_version is not None and max_version[0] >= 1)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        self._held.mark_exported()
        address = 0 if 0 in self.shape else self._held.view[0]
        return {
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (address, False),
            "strides": None,
            "stream": None,
            "version": 3,
        }


def public(result: "_core.Result") -> np.ndarray | Array:
    return result if isinstance(result, np.ndarray) else Array(result)
