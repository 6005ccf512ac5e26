"""The kernels of `polar` and `tensor` beside torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness import Harness, optional
from tables import Table, figure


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
    return Case(f"`slice`, {name}", array, step, lambda _, x, __: x.narrow(axis, start, length).clone())


def transposed(name: str, array: str, *axes: int) -> Case:
    step = f"tensor transpose --axes {','.join(map(str, axes))}"
    return Case(f"`transpose`, {name}", array, step, lambda _, x, __: x.permute(axes).contiguous())


def searched(name: str, array: str, axis: int) -> Case:
    return Case(f"`argmax`, {name}", array, f"tensor argmax --axis {axis}", lambda _, x, __: x.argmax(axis))


def multiplied(name: str, array: str, second: str) -> Case:
    return Case(f"`multiply` {name}", array, "tensor multiply", lambda _, x, y: x * y, second)


def softened(array: str, axis: int) -> Case:
    return Case(
        f"`softmax`, axis {axis}", array, f"tensor softmax --axis {axis}", lambda _, x, __: x.softmax(axis)
    )


def ranked(array: str, axis: int, k: int) -> Case:
    step = f"tensor topk --axis {axis} --k {k}"
    return Case(f"`topk` {k}, axis {axis}", array, step, lambda _, x, __: x.topk(k, axis))


PAIRS, PLANE, SQUARE = "f32:134217728,2", "f32:134217728", "f32:16384,16384"
NCHW, NHWC, RGB8 = "f32:43,3,1080,1920", "f32:43,1080,1920,3", "u8:173,1080,1920,3"
CLASSES, WORDS, MAPS, LINE = "f32:268435,1000", "f32:5341,50257", "f32:49,21,512,512", "f32:268435456"
CASES = [
    Case("`polar`", PAIRS, "polar", torch_polar),
    Case("`polar --inverse`", PAIRS, "polar --inverse", lambda torch, x, _: torch.polar(x[:, 0], x[:, 1])),
    Case(
        "`polar`, two planes to planes",
        PLANE,
        "polar --planar",
        lambda torch, x, y: (torch.hypot(x, y), torch.atan2(y, x)),
        PLANE,
    ),
    Case(
        "`polar --inverse`, two planes to pairs",
        PLANE,
        "polar --inverse",
        lambda torch, x, y: torch.polar(x, y),
        PLANE,
    ),
    Case("`polar`, f64", "f64:67108864,2", "polar", torch_polar),
    Case(
        "`polar --inverse`, f64",
        "f64:67108864,2",
        "polar --inverse",
        lambda torch, x, _: torch.polar(x[:, 0], x[:, 1]),
    ),
    Case("`gradient` from RGB8", RGB8, "polar --mode gradient", torch_gradient),
    multiplied("by the same shape", SQUARE, SQUARE),
    multiplied("by a row", SQUARE, "f32:16384"),
    multiplied("by channel", NHWC, "f32:3"),
    multiplied("u8 by channel", RGB8, "f32:3"),
    sliced("half of each row", SQUARE, 1, 4096, 8192),
    sliced("from an odd column", SQUARE, 1, 1, 16001),
    sliced("a crop of u8", RGB8, 2, 101, 1701),
    Case(
        "`pick`, all rows shuffled",
        "f32:1048576,256",
        "tensor pick",
        lambda _, x, i: x.index_select(0, i),
        "i64:1048576",
    ),
    Case(
        "`boxes`",
        "f32:4096,16384,4",
        "tensor boxes --net-size 512x512 --image-size 1024x1024",
        torch_boxes,
        "f32:16384,4",
    ),
    transposed("2-D", SQUARE, 1, 0),
    transposed("odd sides", "f32:16381,16387", 1, 0),
    transposed("NCHW to NHWC", NCHW, 0, 2, 3, 1),
    transposed("NHWC to NCHW", NHWC, 0, 3, 1, 2),
    transposed("NCHW to NHWC", "f32:256,64,128,128", 0, 2, 3, 1),
    transposed("NHWC to NCHW, u8", RGB8, 0, 3, 1, 2),
    searched("last axis", "f32:67108864,4", 1),
    searched("last axis", "f32:3355443,80", 1),
    searched("last axis", CLASSES, 1),
    searched("one long axis", LINE, 0),
    searched("axis 1", MAPS, 1),
]
SCORE_CASES = [
    Case("`sigmoid`", SQUARE, "tensor sigmoid", lambda _, x, __: x.sigmoid()),
    softened("f32:89478485,3", 1),
    softened("f32:3355443,80", 1),
    softened(CLASSES, 1),
    softened(WORDS, 1),
    softened(MAPS, 1),
    softened(SQUARE, 0),
    softened(LINE, 0),
    ranked("f32:3355443,80", 1, 5),
    ranked("f32:3355443,80", 1, 20),
    ranked("f32:894784,300", 1, 10),
    ranked(CLASSES, 1, 5),
    ranked(CLASSES, 1, 100),
    ranked("f32:15932,16848", 1, 64),
    ranked(WORDS, 1, 100),
    ranked(MAPS, 1, 3),
    ranked(SQUARE, 0, 100),
    ranked(LINE, 0, 100),
]


def shape_of(array: str) -> str:
    lengths = map(int, array.partition(":")[2].split(","))
    words = [f"2^{n.bit_length() - 1}" if n >= 1 << 20 and n.bit_count() == 1 else str(n) for n in lengths]
    return f"({', '.join(words)}{',' * (len(words) == 1)})"


def kernels(harness: Harness) -> list[Table]:
    return measured(harness, CASES)


def score_kernels(harness: Harness) -> list[Table]:
    return measured(harness, SCORE_CASES)


def measured(harness: Harness, cases: list[Case]) -> list[Table]:
    if not harness.has_gpu:
        return []
    records = [harness.kernel(1, case.array, case.step, *filter(None, [case.second])) for case in cases]
    rows = [
        [case.name, shape_of(case.array), figure(record["times_floor"]), ""]
        for case, record in zip(cases, records, strict=True)
    ]
    with optional("torch"):
        import gpu_peers

        for row, case, record in zip(rows, cases, records, strict=True):
            with optional(f"torch for {case.name}"):
                seconds = gpu_peers.array_seconds(case.peer, case.array, case.second)
                row[-1] = figure(seconds / record["floor_seconds"])
    return [[["Multiples of the floor", "Shape", "warpline", "torch"], *rows]]
