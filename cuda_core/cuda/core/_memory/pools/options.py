"""The settings of new memory pools."""

from __future__ import annotations

from cuda.core._base.light_dataclass import dataclass, dataclass_with_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._base.enums import ManagedMemoryLocationType


@dataclass_with_flags(slots=True)
class DeviceMemoryResourceOptions:
    """The settings of a new pool of device memory.

    `ipc_enabled`: Whether other processes can map its buffers.
    `max_size`: Its limit in bytes. 0 leaves the limit to the driver.
    """

    __module__ = "cuda.core"

    ipc_enabled: bool = False
    max_size: int = 0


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


@dataclass(slots=True)
class ManagedMemoryResourceOptions:
    """Where the memory of a new managed pool prefers to be.

    `preferred_location`: The number of a device or of a NUMA node. With no type, -1 is the host and
        0 and up are devices.
    `preferred_location_type`: "device", "host" or "host_numa".
    """

    __module__ = "cuda.core"

    preferred_location: int | None = None
    preferred_location_type: ManagedMemoryLocationType | str | None = None
