"""Reads the arrays of other libraries, and makes more of the same kind. It imports none of them."""

import re
import sys
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._array import DLPACK_CUDA, STREAMS, TYPES, Array
from ._errors import InputError, UsageError

TYPE_NUMBERS = {dtype: number for number, dtype in enumerate(TYPES)}
DLPACK_CUDA_MANAGED = 13
# The arrays of PIL images in other modes hold indices, inks or other colour spaces.
PLAIN_MODES = re.compile(r"1|LA?|RGBA?|F|I(;.*)?")


def has_alpha(array: object) -> bool:
    """Tells a PIL image whose last channel is alpha."""
    return hasattr(array, "getbands") and array.getbands()[-1] == "A"


def unknown_type(dtype: object) -> InputError:
    return InputError(f"arrays of the type {dtype} are not taken; convert it to float32", "unsupported")


def type_number(dtype: np.dtype[Any]) -> int:
    number = TYPE_NUMBERS.get(dtype if dtype.isnative else dtype.newbyteorder())
    if number is None:
        raise unknown_type(dtype)
    return number


def host_view(array: np.ndarray) -> "_core.View":
    """Describes an array from `dense`."""
    return array.ctypes.data, TYPE_NUMBERS[array.dtype], array.shape


def dense(array: np.ndarray) -> np.ndarray:
    """Returns the array itself, or a copy that is aligned, in C order and in the machine's byte order."""
    return np.require(array, TYPES[type_number(array.dtype)], ["C", "A"])


class OnGpu(NamedTuple):
    view: "_core.View"
    # These are in bytes, and there are none if the array is dense.
    strides: tuple[int, ...]
    owner: Any


class Kind:
    """Anything with `__dlpack__` or the buffer protocol. Its results are NumPy arrays, or Arrays on a GPU."""

    # The library tells of no stream, so the work goes to warpline's own and is waited for.
    waits = True

    def gpu_of(self, array: Any) -> int | None:
        if not hasattr(array, "__dlpack_device__"):
            return None
        kind, number = array.__dlpack_device__()
        return int(number) if kind in (DLPACK_CUDA, DLPACK_CUDA_MANAGED) else None

    def to_numpy(self, array: Any) -> np.ndarray:
        """Shares the memory of an array on the host, where it can."""
        if isinstance(array, np.ma.MaskedArray):
            raise UsageError("the mask of a masked array would be lost; pass its filled() values")
        if isinstance(array, np.ndarray):
            return np.asarray(array)
        if hasattr(array, "getbands") and not PLAIN_MODES.fullmatch(array.mode):
            raise UsageError(
                f"a PIL image of mode {array.mode} is not gray or RGB; convert it, or pass "
                "numpy.asarray(image) for its raw values"
            )
        if hasattr(array, "__dlpack__"):
            return np.from_dlpack(array)
        if (
            hasattr(array, "__array_interface__")
            or hasattr(array, "__array__")
            or isinstance(array, list | tuple)
        ):
            return np.asarray(array)
        try:
            return np.asarray(memoryview(array))
        except TypeError:
            hint = "; `read` decodes a file" if isinstance(array, str) or hasattr(array, "__fspath__") else ""
            raise UsageError(f"expected an array, and not {type(array).__name__}{hint}") from None

    def from_numpy(self, array: np.ndarray, like: Any) -> Any:
        """Moves a result to where `like` is."""
        gpu = self.gpu_of(like)
        return array if gpu is None else Array(STREAMS.get(gpu).upload(host_view(array)))

    def stream(self, gpu: int) -> _core.Stream:
        return STREAMS.get(gpu)

    def describe(self, array: Any, stream: _core.Stream) -> OnGpu:
        """Its contents are ready for the work that is queued on `stream` from now on."""
        if isinstance(array, Array):
            return OnGpu(array._held.view, (), array)
        view, strides, owner = _core.open_capsule(array.__dlpack__(stream=stream.handle or 1))
        return OnGpu(view, unless_dense(view, strides), owner)

    def empty(self, kind: int, shape: tuple[int, ...], gpu: int, stream: _core.Stream) -> OnGpu:
        held = stream.allocate(kind, shape)
        return OnGpu(held.view, (), held)

    def result(self, made: OnGpu, shape: tuple[int, ...]) -> Any:
        """Hands over what `empty` made, which may have come out with fewer rows."""
        return Array(made.owner if shape == made.view[2] else made.owner.first_rows(shape[0]))

    def mark_written(self, array: Any) -> None:
        """Is called before an array of the caller's takes a result."""


def unless_dense(view: "_core.View", strides: tuple[int, ...]) -> tuple[int, ...]:
    step = TYPES[view[1]].itemsize
    for length, stride in zip(reversed(view[2]), reversed(strides), strict=True):
        if length > 1 and stride != step:
            return strides
        step *= length
    return ()


class Jax(Kind):
    def to_numpy(self, array: Any) -> np.ndarray:
        return np.asarray(array)

    def from_numpy(self, array: np.ndarray, like: Any) -> Any:
        return sys.modules["jax"].device_put(array, like.device)

    def result(self, made: OnGpu, shape: tuple[int, ...]) -> Any:
        return sys.modules["jax"].numpy.from_dlpack(super().result(made, shape))

    def mark_written(self, array: Any) -> None:
        raise UsageError("JAX arrays cannot be changed, so `out` cannot be one")


class Streamed(Kind):
    """A library with a current stream, whose allocator keeps memory safe for the work queued there."""

    waits = False

    def result(self, made: OnGpu, shape: tuple[int, ...]) -> Any:
        return made.owner if shape == made.view[2] else made.owner[: shape[0]]


class Torch(Streamed):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.types = [getattr(self.torch, dtype.name, None) for dtype in TYPES]
        self.numbers = {dtype: number for number, dtype in enumerate(self.types)}

    def gpu_of(self, array: Any) -> int | None:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise UsageError("the result would have no gradient; use warpline.torch, or detach() the tensor")
        if array.dtype not in self.numbers:
            raise unknown_type(array.dtype)
        return int(array.get_device()) if array.is_cuda else None

    def to_numpy(self, array: Any) -> np.ndarray:
        return np.asarray(array.numpy(force=True))

    def from_numpy(self, array: np.ndarray, like: Any) -> Any:
        return self.torch.from_numpy(array).to(like.device)

    def stream(self, gpu: int) -> _core.Stream:
        # The public `current_stream` builds an object, which takes as long as a kernel's launch.
        return STREAMS.get(gpu, self.torch._C._cuda_getCurrentRawStream(gpu))

    def describe(self, array: Any, stream: _core.Stream) -> OnGpu:
        if array.is_conj() or array.is_neg():
            array = array.resolve_conj().resolve_neg()
        strides = (
            () if array.is_contiguous() else tuple(step * array.element_size() for step in array.stride())
        )
        return OnGpu((array.data_ptr(), self.numbers[array.dtype], tuple(array.shape)), strides, array)

    def empty(self, kind: int, shape: tuple[int, ...], gpu: int, stream: _core.Stream) -> OnGpu:
        made = self.torch.empty(shape, dtype=self.types[kind], device=self.torch.device("cuda", gpu))
        return OnGpu((made.data_ptr(), kind, shape), (), made)

    def mark_written(self, array: Any) -> None:
        if array.is_conj() or array.is_neg():
            raise UsageError("`out` is a conjugated or negated view; give a plain tensor")
        # Autograd then notices if it had saved the former contents.
        self.torch.autograd.graph.increment_version(array)


class CuPy(Streamed):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def gpu_of(self, array: Any) -> int | None:
        return int(array.device.id)

    def from_numpy(self, array: np.ndarray, like: Any) -> Any:
        with like.device:
            return self.cupy.asarray(array)

    def stream(self, gpu: int) -> _core.Stream:
        current = self.cupy.cuda.get_current_stream(gpu)
        return STREAMS.get(gpu, current.ptr, current)

    def describe(self, array: Any, stream: _core.Stream) -> OnGpu:
        strides = () if array.flags.c_contiguous else array.strides
        return OnGpu((array.data.ptr, type_number(array.dtype), array.shape), strides, array)

    def empty(self, kind: int, shape: tuple[int, ...], gpu: int, stream: _core.Stream) -> OnGpu:
        with self.cupy.cuda.Device(gpu):
            return self.describe(self.cupy.empty(shape, TYPES[kind]), stream)


PLAIN = Kind()
KINDS: dict[type, Kind] = {}
LIBRARIES: list[tuple[str, str, type[Kind]]] = [
    ("torch", "Tensor", Torch),
    ("cupy", "ndarray", CuPy),
    ("jax", "Array", Jax),
]


def kind_of(array: object) -> Kind:
    """Returns one object for all arrays of a library."""
    kind = KINDS.get(type(array))
    if kind is None:
        kind = PLAIN
        for module, name, made in LIBRARIES:
            base = getattr(sys.modules.get(module), name, None)
            if base is not None and isinstance(array, base):
                kind = KINDS[base] = KINDS.get(base) or made()
        KINDS[type(array)] = kind
    return kind


def copy_on_gpu(stream: _core.Stream, source: OnGpu, target: OnGpu) -> None:
    address, kind, shape = source.view
    stream.copy(kind, shape, (address, source.strides), (target.view[0], target.strides))


def own_copy(array: Any, gpu: int) -> _core.GpuArray:
    """Returns the finished contents of any array on that GPU, in warpline's own memory."""
    if isinstance(array, Array):
        return array._held
    kind = kind_of(array)
    stream = kind.stream(gpu)
    source = kind.describe(array, stream)
    held = stream.allocate(*source.view[1:])
    copy_on_gpu(stream, source, OnGpu(held.view, (), held))
    stream.wait()
    return held


def on_host(array: Any) -> np.ndarray:
    """Returns any array as a dense one of NumPy's, wherever it lies."""
    kind = kind_of(array)
    gpu = kind.gpu_of(array)
    return dense(kind.to_numpy(array)) if gpu is None else Array(own_copy(array, gpu)).numpy()
