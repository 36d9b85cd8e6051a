"""The host as a place for managed memory."""

from __future__ import annotations

from typing import ClassVar, Self

from cuda.core._base.arguments import as_flag
from cuda.core._base.quick_classes import stored_property


class Host:
    """The host, or one of its NUMA nodes. Equal hosts are the same object."""

    __module__ = "cuda.core"

    __slots__ = ("__weakref__", "_is_numa_current", "_numa_id")
    _instances: ClassVar[dict[tuple[type, int | None, bool], Host]] = {}
    _is_numa_current: bool
    _numa_id: int | None

    def __new__(cls, numa_id: int | None = None, *, is_numa_current: bool = False) -> Host:
        if type(is_numa_current) is not bool:
            is_numa_current = as_flag(is_numa_current, "is_numa_current")
        is_plain = numa_id is None or type(numa_id) is int
        if is_plain and (known := cls._instances.get((cls, numa_id, is_numa_current))):
            return known
        if numa_id is not None:
            is_integer = hasattr(numa_id, "__index__") and not isinstance(numa_id, bool)
            if not is_integer or not 0 <= numa_id.__index__() < 1 << 31:
                raise ValueError(f"numa_id is the number of a NUMA node, from 0, not {numa_id!r}")
            if is_numa_current:
                raise ValueError("pass numa_id or is_numa_current, not both")
            numa_id = numa_id.__index__()
        host = super().__new__(cls)
        host._numa_id, host._is_numa_current = numa_id, is_numa_current
        return cls._instances.setdefault((cls, numa_id, host._is_numa_current), host)

    @classmethod
    def numa_current(cls) -> Self:
        """The NUMA node nearest to the thread that makes each call."""
        return cls(is_numa_current=True)

    @stored_property
    def numa_id(self) -> int | None:
        """The NUMA node, or None."""
        return self._numa_id

    @stored_property
    def is_numa_current(self) -> bool:
        """Whether this stands for the calling thread's NUMA node."""
        return self._is_numa_current

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Host):
            return NotImplemented
        return (self._numa_id, self._is_numa_current) == (other._numa_id, other._is_numa_current)

    def __hash__(self) -> int:
        return hash((self._numa_id, self._is_numa_current))

    def __reduce__(self) -> tuple[object, ...]:
        if self._is_numa_current:
            return type(self).numa_current, ()
        return type(self), (self._numa_id,)

    def __repr__(self) -> str:
        if self._is_numa_current:
            return "Host.numa_current()"
        return "Host()" if self._numa_id is None else f"Host(numa_id={self._numa_id})"
