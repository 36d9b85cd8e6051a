"""Page-locked host memory from a stream-ordered pool."""

from __future__ import annotations

from functools import cache

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, device_attribute, supports
from cuda.core._base.integers import as_integer
from cuda.core._base.light_dataclass import dataclass_with_flags
from cuda.core._base.options import options_or_default
from cuda.core._base.quick_classes import stored_property
from cuda.core._devices.device import Device
from cuda.core._memory.locations import location
from cuda.core._memory.pools.shareable_pool import ShareablePool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from cuda.core._memory.pools.ipc_handle import IPCAllocationHandle


@dataclass_with_flags(slots=True)
class PinnedMemoryResourceOptions:
    """The settings of a new pool of pinned host memory.

    `ipc_enabled`: Whether other processes can map its buffers.
    `max_size`: Its limit in bytes. 0 leaves the limit to the driver.
    `numa_id`: The NUMA node of its memory. Where one is needed, the default is the current
        device's.
    """

    __module__ = "cuda.core"

    ipc_enabled: bool = False
    max_size: int = 0
    numa_id: int | None = None


@cache
def _has_pools(place: str, device_id: int) -> bool:
    """Before CUDA 12.9 the driver does not say."""
    name = f"CU_DEVICE_ATTRIBUTE_{place.upper()}_MEMORY_POOLS_SUPPORTED"
    return not supports(12090) or bool(device_attribute(driver.CUdevice_attribute[name], device_id))


class PinnedMemoryResource(ShareablePool):
    """A pool of pinned host memory: the current one, or a new one if there are `options`."""

    __module__ = "cuda.core"
    __slots__ = ("__dict__", "_numa_id")

    def __init__(self, options: PinnedMemoryResourceOptions | dict[str, Any] | None = None) -> None:
        chosen = options_or_default(PinnedMemoryResourceOptions, options)
        self._numa_id = -1
        if chosen.numa_id is not None:
            self._numa_id = as_integer(chosen.numa_id, "numa_id", bits=31)
        elif chosen.ipc_enabled or not supports(13000):
            # Shared pools, and all pools before CUDA 13, must name a node.
            self._numa_id = max(
                device_attribute(
                    driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, Device().device_id
                ),
                0,
            )
        place = ("host", 0) if self._numa_id < 0 else ("host_numa", self._numa_id)
        if not _has_pools(place[0], Device().device_id):
            raise RuntimeError(
                "the device does not support this kind of host memory pool; "
                "use LegacyPinnedMemoryResource"
            )
        if options is None and supports(13000):
            pinned = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
            self._adopt(call(driver.cuMemGetMemPool, location(*place), pinned), False)
            self._keep_freed_memory()
        else:
            self._create(*place, chosen.max_size, chosen.ipc_enabled)
        self._admit_devices()

    @classmethod
    def from_allocation_handle(cls, alloc_handle: int | IPCAllocationHandle) -> Self:
        """Import another process's pool. A file descriptor given as an int is duplicated."""
        from cuda.core._memory.pools import ipc

        pool = ipc.import_pool(cls, alloc_handle, _numa_id=-1)
        pool._admit_devices()
        return pool

    @stored_property
    def numa_id(self) -> int:
        """The NUMA node that holds the memory, or -1 if the system chooses or it is unknown."""
        return self._numa_id

    @stored_property
    def device_id(self) -> int:
        """-1: the memory belongs to no device."""
        return -1

    @stored_property
    def is_host_accessible(self) -> bool:
        """True: the CPU can use the memory."""
        return True
