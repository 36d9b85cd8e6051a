"""Translating between NVML's numbers and our enums, and checks that its callers share."""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from functools import cache
from typing import Any, Generic, TypeVar

from cuda.bindings import nvml
from cuda.core._base.arguments import as_integer

Member = TypeVar("Member", bound=StrEnum)
Result = TypeVar("Result")

_WAIT_SLICE_MS = 100


def wait_in_slices(wait: Callable[[int], Result], timeout_ms: int) -> Result:
    """Call `wait` with short timeouts, between which Ctrl-C takes effect."""
    left = as_integer(timeout_ms, "timeout_ms", bits=32)
    while left > _WAIT_SLICE_MS:
        try:
            return wait(_WAIT_SLICE_MS)
        except nvml.TimeoutError:
            left -= _WAIT_SLICE_MS
    return wait(left)


@cache
def function_from(version: str, name: str) -> Callable[..., Any]:
    """A function that older toolkits' headers lack."""
    function: Callable[..., Any] | None = getattr(nvml, name, None)
    if function is None:
        raise RuntimeError(f"nvml.{name} needs a build for CUDA {version} or newer")
    return function


class Codes(Generic[Member]):
    """NVML's number for each member of an enum. By default they count from 0."""

    def __init__(self, enum: type[Member], numbers: Iterable[int] | None = None) -> None:
        self._enum = enum
        numbers = range(len(enum)) if numbers is None else numbers
        self.numbers: Mapping[str, int] = dict(zip(enum, numbers, strict=True))
        self.members = {self.numbers[member]: member for member in enum}

    def number(self, member: Member | str) -> int:
        if not isinstance(member, str) or member not in self.numbers:
            choices = ", ".join(repr(str(choice)) for choice in self._enum)
            raise ValueError(f"{member!r} is not a {self._enum.__name__}: use one of {choices}")
        return self.numbers[member]

    def member(self, number: int) -> Member:
        """A number newer than this release gives a member that carries the number as its text."""
        if (member := self.members.get(int(number))) is None:
            member = str.__new__(self._enum, str(int(number)))
            member._name_, member._value_ = f"UNKNOWN_{int(number)}", str(int(number))
        return member

    def mask(self, members: Member | str | Iterable[Member | str]) -> int:
        if isinstance(members, bytes) or not isinstance(members, Iterable):
            raise TypeError(f"Expected a {self._enum.__name__} or several, not {members!r}")
        return sum({self.number(m) for m in ([members] if isinstance(members, str) else members)})
