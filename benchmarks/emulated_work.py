"""The inputs, shapes and results that all sides of the emulator's benchmark share."""

import math
import timeit
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass
class Workload:
    name: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    x: Floats
    y: Floats
    n: int
    expected: Floats

    def check(self, result: Floats) -> None:
        if not np.array_equal(result, self.expected):
            raise SystemExit(f"error: {self.name} gave a wrong result")


def whole_floats(*shape: int) -> Floats:
    return np.random.default_rng(shape).integers(1, 9, shape).astype(np.float32)


def saxpy(blocks: int) -> Workload:
    x, y = whole_floats(2, blocks * 256)
    return Workload("saxpy", (blocks,), (256,), x, y, len(x), 2 * x + y)


def matmul(blocks: int) -> Workload:
    """The inner dimension is fixed, so each block has the same work in any grid."""
    side = math.isqrt(blocks)
    x, y = whole_floats(16 * side, 64), whole_floats(64, 16 * side)
    return Workload("matmul", (side, side), (16, 16), x, y, 64, x @ y)


WORKLOADS = {"saxpy": saxpy, "matmul": matmul}


def best_time(run: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(run, number=1, repeat=repeats))
