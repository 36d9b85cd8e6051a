"""The settings and usage of a memory pool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cuda.bindings import driver

if TYPE_CHECKING:
    from cuda.core._memory.pools.pool import Pool


class PoolAttributes:
    """A pool's attributes, each read from the driver when it is accessed."""

    __slots__ = ("_pool",)

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def _read(self, name: str) -> int:
        return self._pool._attribute(driver.CUmemPool_attribute[f"CU_MEMPOOL_ATTR_{name}"])

    @property
    def reuse_follow_event_dependencies(self) -> bool:
        """Whether memory freed on another stream is reused when an event orders the two."""
        return bool(self._read("REUSE_FOLLOW_EVENT_DEPENDENCIES"))

    @property
    def reuse_allow_opportunistic(self) -> bool:
        """Whether memory is reused on any stream once its free has completed."""
        return bool(self._read("REUSE_ALLOW_OPPORTUNISTIC"))

    @property
    def reuse_allow_internal_dependencies(self) -> bool:
        """Whether the driver may make one stream wait for another in order to reuse memory."""
        return bool(self._read("REUSE_ALLOW_INTERNAL_DEPENDENCIES"))

    @property
    def release_threshold(self) -> int:
        """How many bytes the pool keeps when a stream is synchronised."""
        return self._read("RELEASE_THRESHOLD")

    @property
    def reserved_mem_current(self) -> int:
        """The bytes that the pool has taken from the system."""
        return self._read("RESERVED_MEM_CURRENT")

    @property
    def reserved_mem_high(self) -> int:
        """The peak of `reserved_mem_current`."""
        return self._read("RESERVED_MEM_HIGH")

    @property
    def used_mem_current(self) -> int:
        """The bytes in live allocations."""
        return self._read("USED_MEM_CURRENT")

    @property
    def used_mem_high(self) -> int:
        """The peak of `used_mem_current`."""
        return self._read("USED_MEM_HIGH")

    def __repr__(self) -> str:
        names = [name for name in vars(PoolAttributes) if not name.startswith("_")]
        return f"PoolAttributes({', '.join(f'{name}={getattr(self, name)}' for name in names)})"
