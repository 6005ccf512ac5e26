"""The kernels away from their best cases: a table of odd sizes, types and filters, and a seeded sweep."""

import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple

from harness import Harness, optional
from tables import Table, figure

SLIGHT = "0.98,0.05,-20,-0.04,1.01,30,1e-5,-1e-5,1"
HALVING = "0.5,0.02,0,-0.02,0.5,0,1e-5,0,1"
HD_RGB = "u8:1080,1920,3"
SAMPLE_BYTES = {"u8": 1, "u16": 2, "f32": 4, "f64": 8}


class Case(NamedTuple):
    name: str
    pictures: int
    array: str
    step: str
    peer_name: str = ""
    # It is given the module gpu_peers and the case, and returns seconds.
    peer: Callable[[Any, Any], float] | None = None


def real_fft(peers: Any, case: Case) -> float:  # noqa: ANN401
    return float(peers.batch_seconds(lambda torch, x: torch.fft.rfft2(x), case.pictures, case.array))


def polar_fft(peers: Any, case: Case) -> float:  # noqa: ANN401
    def work(torch: Any, x: Any) -> object:  # noqa: ANN401
        spectrum = torch.fft.fft2(x.float())
        return spectrum.abs(), spectrum.angle()

    return float(peers.batch_seconds(work, case.pictures, case.array))


def transform(name: str, pictures: int, array: str, flags: str = "") -> Case:
    return Case(f"`dct{flags}`, {name}", pictures, array, f"dct{flags}", "cuFFT's real FFT alone", real_fft)


def warp(name: str, matrix: str, size: tuple[int, int], filter_name: str) -> Case:
    def peer(peers: Any, case: Case) -> float:  # noqa: ANN401
        kind = peers.NPP_CUBIC if filter_name == "bicubic" else peers.NPP_LINEAR
        return float(peers.npp_warp_seconds(case.pictures, (1920, 1080), size, kind, matrix))

    step = f"homography --matrix {matrix} --size {size[0]}x{size[1]} --filter {filter_name}"
    return Case(name, 128, HD_RGB, step, "NPP, without antialiasing", peer)


def resize(name: str, pictures: int, array: str, size: tuple[int, int]) -> Case:
    def peer(peers: Any, case: Case) -> float:  # noqa: ANN401
        kind, lengths = case.array.split(":")
        height, width, _ = map(int, lengths.split(","))
        return float(peers.npp_seconds(case.pictures, (width, height), size, peers.NPP_LANCZOS, kind))

    return Case(name, pictures, array, f"resize --size {size[0]}x{size[1]} --fit fill", "NPP, Lanczos", peer)


CASES = [
    transform("1920x1080", 64, "f32:1080,1920"),
    transform("1000x1000", 64, "f32:1000,1000"),
    transform("1600x1200", 64, "f32:1200,1600"),
    transform("500x375", 64, "f32:375,500"),
    transform("2048x2048 in f64", 16, "f64:2048,2048"),
    transform("1024x1024", 64, "f32:1024,1024", " --type 4"),
    Case("The spectrum of gray hd", 64, "u8:1080,1920", "polar --mode spectrum", "torch", polar_fft),
    Case("Unwrapping hd", 128, HD_RGB, "polar --mode unwrap"),
    warp("A slight warp of hd, bilinear", SLIGHT, (1920, 1080), "bilinear"),
    warp("The same, bicubic", SLIGHT, (1920, 1080), "bicubic"),
    Case(
        "The same for one picture of 12000x8000",
        1,
        "u8:8000,12000,3",
        "homography --matrix 0.98,0.05,-20,-0.04,1.01,30,1e-6,-1e-6,1 --filter bicubic",
    ),
    warp("A warp of hd to half its size", HALVING, (960, 540), "bilinear"),
    resize("`resize` of hd to a third in u16", 64, "u16:1080,1920,3", (640, 360)),
    resize("The same in f32", 32, "f32:1080,1920,3", (640, 360)),
    resize("`resize` of 640x360 to hd", 128, "u8:360,640,3", (1920, 1080)),
    resize("`resize` of 500x375 to 224x168", 1000, "u8:375,500,3", (224, 168)),
]


def kernels(harness: Harness) -> list[Table]:
    if not harness.has_gpu:
        return []
    rows = [["Multiples of the floor", "Pictures", "warpline", "Peer", "The peer's multiple"]]
    for case in CASES:
        record = harness.kernel(case.pictures, case.array, case.step)
        rows.append([case.name, f"{case.pictures:,}", figure(record["times_floor"]), case.peer_name, ""])
        with optional(case.peer_name):
            import gpu_peers

            rows[-1][-1] = figure(case.peer(gpu_peers, case) / record["floor_seconds"]) if case.peer else ""
    return [rows]


def any_resize(rng: random.Random, width: int, height: int) -> str:
    scale, kind = 2 ** rng.uniform(-3, 1), rng.choice(["lanczos", "bicubic", "bilinear"])
    return f"resize --size {round(width * scale)}x{round(height * scale)} --fit fill --filter {kind}"


def any_dct(rng: random.Random, _width: int, _height: int) -> str:
    return rng.choice(["dct", "idct"]) + rng.choice(["", "", "", " --type 1", " --type 4", " --block 16"])


def any_polar(rng: random.Random, _width: int, _height: int) -> str:
    return "polar --mode " + rng.choice(["spectrum", "unwrap", "unwrap --log", "unwrap --filter bicubic"])


def any_warp(rng: random.Random, width: int, height: int) -> str:
    """Turns the picture about its middle, onto a canvas that is scaled as it is."""
    scale, angle = rng.choice([1, 1, 2 ** rng.uniform(-2, 1)]), rng.choice([0.03, rng.uniform(0, 3)])
    cosine, sine = scale * math.cos(angle), scale * math.sin(angle)
    left, top = (scale - cosine) * width + sine * height, (scale - cosine) * height - sine * width
    matrix = f"{cosine:.3f},{-sine:.3f},{left / 2:.0f},{sine:.3f},{cosine:.3f},{top / 2:.0f},0,0,1"
    kind = rng.choice(["nearest", "bilinear", "bilinear", "bicubic", "lanczos"])
    return (
        f"homography --matrix={matrix} --size {round(width * scale)}x{round(height * scale)} --filter {kind}"
    )


def sweep(harness: Harness) -> list[Table]:
    """Gives the five worst of each operation, and its median."""
    if not harness.has_gpu:
        return []
    rows = [["Arguments of `warpline_kernel_bench`", "Multiple of the floor"]]
    medians = [["Operation", "Cases", "Median multiple of the floor"]]
    steps = {"resize": any_resize, "dct": any_dct, "polar": any_polar, "homography": any_warp}
    for name, any_step in steps.items():
        rng, found = random.Random(name), []
        for _ in range(harness.scaled(20)):
            width, height = (round(2 ** rng.uniform(8, 11.5)) for _ in range(2))
            kind, channels = rng.choice(["u8", "u8", "u8", "u16", "f32", "f64"]), rng.choice([1, 3, 3, 4])
            pictures = min(2**28 // (width * height * channels * SAMPLE_BYTES[kind]) + 1, 256)
            array, step = f"{kind}:{height},{width},{channels}", any_step(rng, width, height)
            found.append(
                (harness.kernel(pictures, array, step)["times_floor"], f"`{pictures} {array} '{step}'`")
            )
        found.sort(reverse=True)
        rows += [[arguments, figure(multiple)] for multiple, arguments in found[:5]]
        medians.append([f"`{name}`", str(len(found)), figure(found[len(found) // 2][0])])
    return [medians, rows]
