"""Starting NVML, and translating between its numbers and our enums."""

import os
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, Generic, TypeVar

from cuda.bindings import nvml
from cuda.core._base import platform
from cuda.core._base.integers import as_index, as_integer, out_of_range

Member = TypeVar("Member", bound=StrEnum)
Result = TypeVar("Result")

_WAIT_SLICE_MS = 100

_started_in: int | None = None


def start() -> None:
    """NVML counts its starts, so a race here is harmless. A forked child needs its own."""
    global _started_in
    if _started_in != os.getpid():
        nvml.init_v2()
        _started_in = os.getpid()


def wait_in_slices(wait: Callable[[int], Result], timeout_ms: int) -> Result:
    """Call `wait` with short timeouts, between which Ctrl-C takes effect."""
    left = as_integer(timeout_ms, "timeout_ms", bits=32)
    while left > _WAIT_SLICE_MS:
        try:
            return wait(_WAIT_SLICE_MS)
        except nvml.TimeoutError:
            left -= _WAIT_SLICE_MS
    return wait(left)


def function_from(version: str, name: str) -> Callable[..., Any]:
    """A function that older toolkits' headers lack."""
    function: Callable[..., Any] | None = getattr(nvml, name, None)
    if function is None:
        raise RuntimeError(f"nvml.{name} needs a build for CUDA {version} or newer")
    return function


def checked_index(what: str, index: int, count: int) -> int:
    if not 0 <= (number := as_index(index, what)) < count:
        raise out_of_range(f"{what} {number} does not exist: there are {count}, numbered from 0")
    return number


def set_bits(words: Iterable[int]) -> list[int]:
    """The positions of the set bits in an array of `unsigned long`."""
    bits = 8 * platform.LONG_BYTES
    return [bits * i + at for i, word in enumerate(words) for at in range(64) if word >> at & 1]


class Codes(Generic[Member]):
    """NVML's number for each member of an enum. By default they count from 0."""

    def __init__(self, enum: type[Member], numbers: Iterable[int] | None = None) -> None:
        self._enum = enum
        numbers = range(len(enum)) if numbers is None else numbers
        self._numbers: Mapping[str, int] = dict(zip(enum, numbers, strict=True))
        self._members = {self._numbers[member]: member for member in enum}

    def number(self, member: Member | str) -> int:
        if not isinstance(member, str) or member not in self._numbers:
            choices = ", ".join(repr(str(choice)) for choice in self._enum)
            raise ValueError(f"{member!r} is not a {self._enum.__name__}: use one of {choices}")
        return self._numbers[member]

    def get(self, number: int) -> Member | None:
        return self._members.get(int(number))

    def member(self, number: int) -> Member:
        """A number newer than this release gives a member that carries the number as its text."""
        if (member := self.get(number)) is None:
            member = str.__new__(self._enum, str(int(number)))
            member._name_, member._value_ = f"UNKNOWN_{int(number)}", str(int(number))
        return member

    def mask(self, members: Member | str | Iterable[Member | str]) -> int:
        if isinstance(members, bytes) or not isinstance(members, Iterable):
            raise TypeError(f"Expected a {self._enum.__name__} or several, not {members!r}")
        return sum({self.number(m) for m in ([members] if isinstance(members, str) else members)})

    def members_in(self, mask: int) -> list[Member]:
        return [self.member(1 << bit) for bit in set_bits([int(mask)])]
