"""The peers on data that is on the GPU already: torch, NPP, CuPy, JAX and cuFFT. Needs torch with CUDA."""

import ctypes
import os
import statistics
import timeit
from collections.abc import Callable
from functools import partial

import torch
from folders import Size

NPP_LINEAR = 2
NPP_CUBIC = 4
NPP_LANCZOS = 16
NPP_SUPER_SAMPLING = 8


def median_seconds(work: Callable[[], object]) -> float:
    """Timed as warpline_kernel_bench does it: by events, after a large copy."""
    ballast = torch.empty(2, 1 << 30, dtype=torch.uint8, device="cuda")
    times = []
    for _ in range(7):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        ballast[0].copy_(ballast[1])
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(float(start.elapsed_time(end)) / 1000)
    return statistics.median(times)


def pictures(count: int, size: Size) -> torch.Tensor:
    return torch.randint(0, 256, (count, size[1], size[0], 3), dtype=torch.uint8, device="cuda")


def torch_seconds(count: int, source: Size, target: Size) -> float:
    """Antialiased bicubic, through float: torch has neither Lanczos nor 8-bit filters on the GPU."""
    batch = pictures(count, source).permute(0, 3, 1, 2)

    def work() -> object:
        floats = torch.nn.functional.interpolate(batch.float(), target[::-1], mode="bicubic", antialias=True)
        return floats.round_().clamp_(0, 255).byte()

    return median_seconds(work)


class NppSize(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("width", "height")]


class NppRect(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("x", "y", "width", "height")]


class NppStreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        *(
            (name, ctypes.c_int)
            for name in ("device", "processors", "threads_per_processor", "threads_per_block")
        ),
        ("shared_bytes", ctypes.c_size_t),
        *((name, ctypes.c_int) for name in ("major", "minor", "stream_flags", "reserved")),
    )


def npp_seconds(count: int, source: Size, target: Size, interpolation: int, kind: str = "u8") -> float:
    return npp_call_seconds("Resize", kind, count, source, target, interpolation)


def npp_warp_seconds(count: int, source: Size, target: Size, interpolation: int, matrix: str) -> float:
    entries = list(map(float, matrix.split(",")))
    return npp_call_seconds("WarpPerspective", "u8", count, source, target, interpolation, entries)


def npp_call_seconds(
    operation: str,
    kind: str,
    count: int,
    source: Size,
    target: Size,
    interpolation: int,
    matrix: list[float] | None = None,
) -> float:
    """A call for each picture. Raises OSError where NPP is not installed."""
    name = f"nppi{operation}_{kind[1:]}{kind[0]}_C3R_Ctx"
    function = getattr(ctypes.CDLL(f"libnppig.so.{torch.version.cuda.split('.')[0]}"), name)
    gpu = torch.cuda.get_device_properties(0)
    context = NppStreamContext(
        None,
        0,
        gpu.multi_processor_count,
        gpu.max_threads_per_multi_processor,
        1024,
        48 << 10,
        gpu.major,
        gpu.minor,
    )

    def described(picture: torch.Tensor, size: Size) -> tuple[object, ...]:
        return (
            ctypes.c_void_p(picture.data_ptr()),
            picture.stride(0) * picture.element_size(),
            NppSize(*size),
            NppRect(0, 0, *size),
        )

    inputs, outputs = (noise(f"{kind}:{count},{height},{width},3") for width, height in (source, target))
    calls = [(*described(a, source), *described(b, target)) for a, b in zip(inputs, outputs, strict=True)]

    if matrix:
        # A warp takes the source's size before its pitch, and the matrix in place of the target's size.
        coefficients = (ctypes.c_double * 9)(*matrix)
        calls = [
            (a, size, pitch, area, b, step, region, coefficients)
            for a, pitch, size, area, b, step, _, region in calls
        ]

    def work() -> None:
        for call in calls:
            if status := function(*call, interpolation, context):
                raise RuntimeError(f"NPP returned {status}")

    return median_seconds(work)


RESIZERS: dict[str, Callable[[int, Size, Size], float]] = {
    "NPP, super-sampling (a box filter)": partial(npp_seconds, interpolation=NPP_SUPER_SAMPLING),
    "NPP, Lanczos": partial(npp_seconds, interpolation=NPP_LANCZOS),
    "torch, antialiased bicubic through float": torch_seconds,
}


def planes(count: int, size: Size) -> torch.Tensor:
    return torch.rand(count, size[1], size[0], device="cuda")


def cupy_dct_seconds(count: int, size: Size) -> float:
    import cupy
    import cupyx.scipy.fft

    batch = cupy.from_dlpack(planes(count, size))
    return median_seconds(lambda: cupyx.scipy.fft.dctn(batch, axes=(1, 2), norm="ortho"))


def jax_dct_seconds(count: int, size: Size) -> float:
    """By the host's clock, over calls in a row, since JAX has streams of its own."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax
    import jax.scipy.fft

    batch = jax.numpy.asarray(planes(count, size).cpu().numpy())
    transform = jax.jit(lambda x: jax.scipy.fft.dctn(x, axes=(1, 2), norm="ortho"))
    return (
        min(
            timeit.repeat(
                lambda: jax.block_until_ready([transform(batch) for _ in range(5)]), repeat=3, number=1
            )
        )
        / 5
    )


def cufft_seconds(count: int, size: Size) -> float:
    batch = planes(count, size)
    return median_seconds(lambda: torch.fft.rfft2(batch))


TRANSFORMS = {
    "cuFFT's real FFT alone, through torch": cufft_seconds,
    "CuPy `dctn`": cupy_dct_seconds,
    "JAX `dctn`": jax_dct_seconds,
}


def noise(described: str) -> torch.Tensor:
    """As warpline_kernel_bench makes it, from a text such as "f32:1080,1920"."""
    kind, lengths = described.split(":")
    shape = [int(length) for length in lengths.split(",")]
    if kind == "i64":
        return torch.randperm(shape[0], device="cuda")
    if kind == "u8":
        return torch.randint(0, 256, shape, dtype=torch.uint8, device="cuda")
    if kind == "u16":
        return torch.randint(-(1 << 15), 1 << 15, shape, dtype=torch.int16, device="cuda").view(torch.uint16)
    return torch.rand(shape, dtype=getattr(torch, f"float{kind[1:]}"), device="cuda") * 2 - 1


def batch_seconds(peer: Callable[..., object], count: int, array: str) -> float:
    batch = noise(array.replace(":", f":{count},"))
    return median_seconds(lambda: peer(torch, batch))


def array_seconds(peer: Callable[..., object], array: str, second: str | None) -> float:
    arrays = noise(array), noise(second) if second else None
    return median_seconds(lambda: peer(torch, *arrays))
