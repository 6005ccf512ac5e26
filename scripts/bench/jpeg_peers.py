"""The GPU peers for a folder of JPEGs: prints their files a second as JSON. Needs torchvision and nvJPEG.

It is a program of its own, since a process that has started CUDA must not fork the CPU peers' workers.
"""

import argparse
import ctypes
import itertools
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import torchvision
from folders import FOLDERS, Folder
from harness import optional

NVJPEG_BACKEND_HARDWARE = 3
NVJPEG_OUTPUT_RGBI = 5
THREADS = 4
SECONDS = 1.0

Batch = list[Path]


class NvjpegImage(ctypes.Structure):
    _fields_ = (("channel", ctypes.c_void_p * 4), ("pitch", ctypes.c_size_t * 4))


def rate(make_worker: Callable[[], Callable[[Batch], None]], batches: list[Batch], threads: int) -> float:
    """Each thread has a worker of its own, which has seen the first 3 batches before the timing starts."""
    workers = [make_worker() for _ in range(threads)]
    for worker, batch in itertools.product(workers, batches[:3]):
        worker(batch)

    def serve(number: int) -> int:
        torch.cuda.synchronize()  # Gives this thread the context, which nvJPEG needs to allocate.
        files, turns = 0, itertools.islice(itertools.cycle(batches), number, None)
        while time.perf_counter() - start < SECONDS:
            batch = next(turns)
            workers[number](batch)
            files += len(batch)
        return files

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        files = sum(pool.map(serve, range(threads)))
    return files / (time.perf_counter() - start)


def nvjpeg_worker(folder: Folder, files: dict[Path, bytes], count: int) -> Callable[[Batch], None]:
    """Decodes `count` files from host memory to RGB on the GPU."""
    library = ctypes.CDLL(f"libnvjpeg.so.{torch.version.cuda.split('.')[0]}")

    def call(name: str, *arguments: object) -> None:
        if status := getattr(library, name)(*arguments):
            raise RuntimeError(f"{name} returned {status}")

    handle, state, stream = ctypes.c_void_p(), ctypes.c_void_p(), torch.cuda.Stream()
    call("nvjpegCreateEx", NVJPEG_BACKEND_HARDWARE, None, None, 0, ctypes.byref(handle))
    call("nvjpegJpegStateCreate", handle, ctypes.byref(state))
    call("nvjpegDecodeBatchedInitialize", handle, state, count, 1, NVJPEG_OUTPUT_RGBI)
    width, height = folder.source
    pixels = torch.empty(count, height, width, 3, dtype=torch.uint8, device="cuda")
    images = (NvjpegImage * count)(*(NvjpegImage((p.data_ptr(),), (3 * width,)) for p in pixels))

    def work(batch: Batch) -> None:
        data = (ctypes.c_char_p * len(pixels))(*(files[path] for path in batch))
        lengths = (ctypes.c_size_t * len(pixels))(*(len(files[path]) for path in batch))
        call("nvjpegDecodeBatched", handle, state, data, lengths, images, ctypes.c_void_p(stream.cuda_stream))
        stream.synchronize()

    return work


def torchvision_worker(folder: Folder, out: Path) -> Callable[[Batch], None]:
    def work(batch: Batch) -> None:
        pictures = torchvision.io.decode_jpeg([torchvision.io.read_file(p) for p in batch], device="cuda")
        floats = torch.nn.functional.interpolate(
            torch.stack(pictures).float(), folder.target[::-1], mode="bicubic", antialias=True
        )
        resized = floats.round_().clamp_(0, 255).byte()
        for path, coded in zip(batch, torchvision.io.encode_jpeg(list(resized), quality=90), strict=True):
            (out / path.name).write_bytes(coded.cpu().numpy().tobytes())

    return work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", choices=FOLDERS)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    folder = FOLDERS[arguments.folder]
    paths = sorted(arguments.inputs.iterdir())
    files = {path: path.read_bytes() for path in paths}
    count = folder.peer_batch
    batches = [paths[first : first + count] for first in range(0, len(paths) - count + 1, count)]
    peers = {
        "torchvision on the GPU, bicubic": (lambda: torchvision_worker(folder, arguments.out), 1),
        "nvJPEG's hardware, decoding alone": (lambda: nvjpeg_worker(folder, files, count), THREADS),
    }
    rates = {}
    for name, (make_worker, threads) in peers.items():
        with optional(name):
            rates[name] = rate(make_worker, batches, threads)
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
