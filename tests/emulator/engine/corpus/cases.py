"""A case is a kernel and a check of its results against a reference that shares no code with it."""

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from emulator.engine import device

INDEX = "#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)\n"


@dataclass(eq=False)
class Group:
    """Kernels that are compiled together."""

    name: str
    source: str = ""
    options: dict = field(default_factory=dict)
    cases: list = field(default_factory=list)

    def kernel(self, text, *, name=None, tolerance=None):
        """Decorates `check(launch, random)`. `text` is the kernel from its parameters on."""

        def add(check):
            case = Case(self, name or check.__name__, check, tolerance)
            self.source += f'\nextern "C" __global__ void run_{case.name}{text}'
            self.cases.append(case)
            return check

        return add

    def compiled_with(self, name, **options):
        group = Group(f"{self.name}_{name}", self.source, options)
        group.cases = [Case(group, each.name, each.check, each.tolerance) for each in self.cases]
        return group

    @functools.cached_property
    def code(self):
        return device.build(INDEX + self.source, **self.options)


@dataclass(frozen=True)
class Tolerance:
    """How far two devices may differ: only approximate instructions and float atomics get one."""

    ulps: float = 0
    absolute: float = 0


@dataclass
class Case:
    group: Group
    name: str
    check: Callable
    tolerance: Tolerance | None

    def __str__(self):
        return f"{self.group.name}.{self.name}"

    def run(self):
        """Checks the kernel on this process's device, and returns every array that it left."""
        left = []

        def launch(grid, block, *arguments, **config):
            """The arrays are changed in place, and the last one is returned."""
            device.run(self.group.code, f"run_{self.name}", grid, block, *arguments, **config)
            left.extend(each.copy() for each in arguments if isinstance(each, np.ndarray))
            return left[-1]

        with np.errstate(all="ignore"):
            self.check(launch, np.random.default_rng(zlib.crc32(self.name.encode())))
        assert left, "the case launched nothing"
        return left


def bits(array):
    return np.ascontiguousarray(array).view(f"u{array.itemsize}")


def assert_same(actual, expected):
    """The same bits, but for NaNs: PTX does not say which one a result is."""
    expected = np.broadcast_to(np.asarray(expected).astype(actual.dtype), actual.shape)
    both_nan = (actual != actual) & (expected != expected)
    report((bits(actual) != bits(expected)) & ~both_nan, actual, expected)


def assert_near(actual, expected, tolerance):
    rounded = np.asarray(expected).astype(actual.dtype)
    allowed = (
        tolerance.ulps * np.spacing(np.abs(rounded)).astype(np.longdouble) + tolerance.absolute
    )
    with np.errstate(invalid="ignore"):  # Infinities are compared below.
        near = np.abs(actual.astype(np.longdouble) - expected) <= allowed
    report(~(near | (actual == rounded) | (np.isnan(actual) & np.isnan(rounded))), actual, rounded)


def report(wrong, actual, expected):
    first = np.flatnonzero(wrong)[:6]
    assert not wrong.any(), (
        f"{wrong.sum()} of {wrong.size} differ, first at {first.tolist()}: "
        f"{actual.flat[first].tolist()}, not {expected.flat[first].tolist()}"
    )


def integers(random, shape, dtype="i4", below=1000):
    return random.integers(0, below, shape).astype(dtype)


def whole_floats(random, shape, dtype="f4"):
    """Their sums and products are exact in any order."""
    return random.integers(-8, 9, shape).astype(dtype)
