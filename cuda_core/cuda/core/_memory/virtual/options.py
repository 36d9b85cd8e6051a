"""The options of virtual memory."""

from __future__ import annotations

from collections.abc import Iterable

from cuda.core._base import platform
from cuda.core._base.enums import (
    VirtualMemoryAccessType,
    VirtualMemoryAllocationType,
    VirtualMemoryGranularityType,
    VirtualMemoryHandleType,
    VirtualMemoryLocationType,
)
from cuda.core._base.light_dataclass import dataclass_with_flags

_USUAL_SHARING = VirtualMemoryHandleType.POSIX_FD if platform.SHARES_FILE_DESCRIPTORS else None


@dataclass_with_flags
class VirtualMemoryResourceOptions:
    """Where physical memory is placed, where it is mapped, and who may use or import it.

    `allocation_type`: "pinned", or with CUDA 13 "managed".
    `location_type`: "device", "host", "host_numa" or "host_numa_current", the calling thread's
        node.
    `numa_id`: The node for "host_numa". The default is the device's.
    `handle_type`: How other processes get the memory: "posix_fd", "win32_kmt", "fabric", or None
        for no sharing. The default is "posix_fd", or on Windows None.
    `granularity`: Whether sizes round up to the "minimum" or the "recommended" unit.
    `gpu_direct_rdma`: Whether other hardware, such as a network card, may reach the memory.
    `addr_hint`: An address to try first, or 0.
    `addr_align`: A power of two to align the address to.
    `peers`: The other devices that may use the memory.
    `self_access`, `peer_access`: "rw", "r" or None, for the memory's own location and for `peers`.
    """

    __module__ = "cuda.core"

    allocation_type: VirtualMemoryAllocationType | str = VirtualMemoryAllocationType.PINNED
    location_type: VirtualMemoryLocationType | str = VirtualMemoryLocationType.DEVICE
    handle_type: VirtualMemoryHandleType | str | None = _USUAL_SHARING
    granularity: VirtualMemoryGranularityType | str = VirtualMemoryGranularityType.RECOMMENDED
    gpu_direct_rdma: bool = False
    addr_hint: int | None = 0
    addr_align: int | None = None
    peers: Iterable[int] = ()
    self_access: VirtualMemoryAccessType | str | None = VirtualMemoryAccessType.READ_WRITE
    peer_access: VirtualMemoryAccessType | str | None = VirtualMemoryAccessType.READ_WRITE
    numa_id: int | None = None
