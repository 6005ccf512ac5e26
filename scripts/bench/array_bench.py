"""`polar` and `tensor` beside torch, OpenCV and NumPy."""

import shutil
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import folders
import numpy as np
from folders import FOLDERS
from harness import Harness, Peer, print_table

HD_GRADIENT = b"\1" * (1920 * 1080 * 2 * 4)


@dataclass(frozen=True)
class Case:
    name: str
    array: str
    step: str
    # Given the torch module, the array and the second array.
    peer: Callable[[Any, Any, Any], object]
    second: str | None = None


def torch_polar(torch: Any, pairs: Any, _: object) -> object:  # noqa: ANN401
    numbers = torch.view_as_complex(pairs)
    return numbers.abs(), numbers.angle()


def torch_boxes(torch: Any, deltas: Any, anchors: Any) -> object:  # noqa: ANN401
    center = (anchors[:, :2] + deltas[..., :2] * anchors[:, 2:]) * 2
    half = anchors[:, 2:] * torch.where(deltas[..., 2:] < 1, deltas[..., 2:].exp(), deltas[..., 2:] * np.e)
    return torch.cat([center - half, center + half], -1).clamp_(0, 1023)


def torch_gradient(torch: Any, pictures: Any, _: object) -> object:  # noqa: ANN401
    gray = pictures.float() @ torch.tensor([0.299, 0.587, 0.114], device="cuda")
    across = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]], device="cuda")
    padded = torch.nn.functional.pad(gray[:, None], (1, 1, 1, 1), mode="reflect")
    x, y = torch.nn.functional.conv2d(padded, torch.stack([across, across.T])[:, None]).unbind(1)
    return torch.hypot(x, y), torch.atan2(y, x)


def sliced(name: str, array: str, axis: int, start: int, length: int) -> Case:
    step = f"tensor slice --axis {axis} --start {start} --length {length}"
    return Case(f"slice, {name}", array, step, lambda _, x, __: x.narrow(axis, start, length).clone())


def transposed(name: str, array: str, *axes: int) -> Case:
    step = f"tensor transpose --axes {','.join(map(str, axes))}"
    return Case(f"transpose, {name}", array, step, lambda _, x, __: x.permute(axes).contiguous())


def searched(name: str, array: str, axis: int) -> Case:
    return Case(f"argmax, {name}", array, f"tensor argmax --axis {axis}", lambda _, x, __: x.argmax(axis))


def multiplied(name: str, array: str, second: str) -> Case:
    return Case(f"multiply, {name}", array, "tensor multiply", lambda _, x, y: x * y, second)


PAIRS, PLANE, SQUARE = "f32:134217728,2", "f32:134217728", "f32:16384,16384"
NCHW, NHWC, RGB8 = "f32:43,3,1080,1920", "f32:43,1080,1920,3", "u8:173,1080,1920,3"
CASES = [
    Case("polar", PAIRS, "polar", torch_polar),
    Case("polar, inverse", PAIRS, "polar --inverse", lambda torch, x, _: torch.polar(x[:, 0], x[:, 1])),
    Case(
        "polar, planar",
        PLANE,
        "polar --planar",
        lambda torch, x, y: (torch.hypot(x, y), torch.atan2(y, x)),
        PLANE,
    ),
    Case(
        "polar, planar to pairs, inverse",
        PLANE,
        "polar --inverse",
        lambda torch, x, y: torch.polar(x, y),
        PLANE,
    ),
    Case("polar, f64", "f64:67108864,2", "polar", torch_polar),
    Case(
        "polar, f64, inverse",
        "f64:67108864,2",
        "polar --inverse",
        lambda torch, x, _: torch.polar(x[:, 0], x[:, 1]),
    ),
    Case("gradient", RGB8, "polar --mode gradient", torch_gradient),
    multiplied("same shape", SQUARE, SQUARE),
    multiplied("by a row", SQUARE, "f32:16384"),
    multiplied("by channel", NHWC, "f32:3"),
    multiplied("bytes by channel", RGB8, "f32:3"),
    sliced("half of each row", SQUARE, 1, 4096, 8192),
    sliced("unaligned", SQUARE, 1, 1, 16001),
    sliced("a crop of bytes", RGB8, 2, 101, 1701),
    Case(
        "pick of rows", "f32:1048576,256", "tensor pick", lambda _, x, i: x.index_select(0, i), "i64:1048576"
    ),
    Case(
        "boxes",
        "f32:4096,16384,4",
        "tensor boxes --net-size 512x512 --image-size 1024x1024",
        torch_boxes,
        "f32:16384,4",
    ),
    transposed("2-D", SQUARE, 1, 0),
    transposed("2-D, odd sides", "f32:16381,16387", 1, 0),
    transposed("NCHW to NHWC", NCHW, 0, 2, 3, 1),
    transposed("NHWC to NCHW", NHWC, 0, 3, 1, 2),
    transposed("NCHW to NHWC, 64 channels", "f32:256,64,128,128", 0, 2, 3, 1),
    transposed("NHWC to NCHW, bytes", RGB8, 0, 3, 1, 2),
    searched("short inner axis", "f32:67108864,4", 1),
    searched("inner axis of 80", "f32:3355443,80", 1),
    searched("inner axis of 1000", "f32:268435,1000", 1),
    searched("one long axis", "f32:268435456", 0),
    searched("channels of NCHW", "f32:49,21,512,512", 1),
]


def kernels(harness: Harness) -> None:
    if "cuda" not in harness.devices:
        return
    records = [harness.kernel(1, case.array, case.step, *filter(None, [case.second])) for case in CASES]
    rows = [
        ["Multiples of the floor", "Array", "The floor", "warpline", "torch"],
        *(
            [
                case.name,
                case.array,
                f"{record['floor_seconds'] * 1e3:.2f} ms",
                f"{record['times_floor']:.2f}",
                "",
            ]
            for case, record in zip(CASES, records, strict=True)
        ),
    ]
    try:
        import gpu_peers

        for row, case, record in zip(rows[1:], CASES, records, strict=True):
            row[-1] = (
                f"{gpu_peers.array_seconds(case.peer, case.array, case.second) / record['floor_seconds']:.2f}"
            )
    except ImportError as error:
        print(f"torch is left out: {error}", file=sys.stderr)
    print_table(rows)


def save_gradient(gray: Any, target: Path) -> None:  # noqa: ANN401
    x, y = cv2.Sobel(gray, cv2.CV_32F, 1, 0), cv2.Sobel(gray, cv2.CV_32F, 0, 1)
    np.save(target, cv2.merge(cv2.cartToPolar(x, y)))


def opencv_script(source: Path, target: Path) -> None:
    save_gradient(cv2.cvtColor(np.asarray(cv2.imread(str(source))), cv2.COLOR_BGR2GRAY), target)


def opencv_luma_script(source: Path, target: Path) -> None:
    """Skips the JPEG's colour, which is quicker but is not the gray of its pixels."""
    save_gradient(cv2.imread(str(source), cv2.IMREAD_GRAYSCALE), target)


def write_alone(source: Path, target: Path) -> None:
    target.write_bytes(HD_GRADIENT)


def rates(harness: Harness) -> None:
    count = 200 * harness.cores
    inputs = folders.make(FOLDERS["hd"], count, harness.photos, harness.work)
    peers: dict[str, Peer] = {"OpenCV": opencv_script, "OpenCV, decoding luma alone": opencv_luma_script}
    rows = harness.rates_of("polar", inputs, write_alone, peers, every=4)
    print_table([[f"{count} hd JPEGs to gradients", "Images a second"], *rows])


def numpy_polar(x: Any, y: Any) -> object:  # noqa: ANN401
    return np.hypot(x, y), np.arctan2(y, x)


def cpu(harness: Harness) -> None:
    """The arithmetic alone: warpline's compute stage, and NumPy on contiguous planes."""
    rows = [["2^24 points on one core, ms", "warpline", "NumPy `hypot` and `arctan2`"]]
    inputs = harness.work / "pairs"
    inputs.mkdir(parents=True, exist_ok=True)
    for dtype in (np.float32, np.float64):
        planes = np.random.default_rng(0).normal(size=(2, 1 << 24)).astype(dtype)
        np.save(inputs / "a.npy", np.ascontiguousarray(planes.T))
        runs = [harness.warpline("polar", inputs, "--device", "cpu", "--threads", 1) for _ in range(3)]
        ours = min(run["stages"]["compute"]["busy_seconds"] for run in runs)
        peer = min(timeit.repeat(partial(numpy_polar, *planes), repeat=3, number=1))
        rows.append([f"f{planes.itemsize * 8}", f"{ours * 1e3:.1f}", f"{peer * 1e3:.1f}"])
    shutil.rmtree(inputs)
    print_table(rows)
