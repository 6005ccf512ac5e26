"""Runs work in a process on each core. The workers are forked, so the caller must not have started CUDA."""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing.synchronize import Barrier
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

FORK = multiprocessing.get_context("fork")
# Set before the workers are forked, since a barrier cannot be sent with a task.
all_warm: Barrier


def call_each(function: Callable[..., object], tasks: Iterable[tuple[Any, ...]], cores: int) -> None:
    with ProcessPoolExecutor(cores, FORK) as pool:
        for future in [pool.submit(function, *task) for task in tasks]:
            future.result()


def timed(work: Callable[[list[Item]], Outcome], share: list[Item]) -> tuple[float, Outcome]:
    try:
        work(share[:1])
    finally:
        all_warm.wait()
    start = time.perf_counter()
    outcome = work(share)
    return time.perf_counter() - start, outcome


def rate(work: Callable[[list[Item]], Outcome], items: list[Item], cores: int) -> tuple[float, list[Outcome]]:
    """Items a second when they are dealt out to the cores, and what `work` returned for each share.

    The time is the workers' mean, after an item for warming up: neither starting nor waiting for the last
    worker counts, as both would vanish in a long run.
    """
    global all_warm
    shares = [items[core::cores] for core in range(min(cores, len(items)))]
    all_warm = FORK.Barrier(len(shares))
    with ProcessPoolExecutor(len(shares), FORK) as pool:
        seconds, outcomes = zip(*pool.map(partial(timed, work), shares), strict=True)
    return len(items) / statistics.mean(seconds), list(outcomes)
