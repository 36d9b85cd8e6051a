"""The settings and usage of a memory pool."""

from cuda.core._devices.device import Flag, Number
from cuda.core._memory.pools.pool import PoolAttributeSource


class PoolAttributes(PoolAttributeSource):
    """A pool's attributes, each read from the driver when it is accessed."""

    __slots__ = ()

    reuse_follow_event_dependencies = Flag(
        1, "Whether memory freed on another stream is reused when an event orders the two."
    )
    reuse_allow_opportunistic = Flag(
        2, "Whether memory is reused on any stream once its free has completed."
    )
    reuse_allow_internal_dependencies = Flag(
        3, "Whether the driver may make one stream wait for another in order to reuse memory."
    )
    release_threshold = Number(4, "How many bytes the pool keeps when a stream is synchronised.")
    reserved_mem_current = Number(5, "The bytes that the pool has taken from the system.")
    reserved_mem_high = Number(6, "The peak of `reserved_mem_current`.")
    used_mem_current = Number(7, "The bytes in live allocations.")
    used_mem_high = Number(8, "The peak of `used_mem_current`.")

    def __repr__(self) -> str:
        names = [name for name in vars(PoolAttributes) if not name.startswith("_")]
        return f"PoolAttributes({', '.join(f'{name}={getattr(self, name)}' for name in names)})"
