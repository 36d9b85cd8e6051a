"""The options of virtual memory, and what they mean to the driver."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from cuda.bindings import driver
from cuda.core._base import platform
from cuda.core._base.driver_calls import call, device_attribute, require
from cuda.core._base.enums import (
    VirtualMemoryAccessType,
    VirtualMemoryAllocationType,
    VirtualMemoryGranularityType,
    VirtualMemoryHandleType,
    VirtualMemoryLocationType,
)
from cuda.core._base.integers import as_index, as_integer
from cuda.core._base.light_dataclass import dataclass_with_flags
from cuda.core._base.sequences import as_list
from cuda.core._devices.device import Device
from cuda.core._memory.locations import access, location

_PROTECTIONS = {"rw": "READWRITE", "r": "READ"}
_HANDLE_TYPES = {"posix_fd": "POSIX_FILE_DESCRIPTOR", "win32_kmt": "WIN32_KMT", "fabric": "FABRIC"}
_CHOICES: dict[str, type[StrEnum]] = {
    "allocation_type": VirtualMemoryAllocationType,
    "location_type": VirtualMemoryLocationType,
    "handle_type": VirtualMemoryHandleType,
    "granularity": VirtualMemoryGranularityType,
    "self_access": VirtualMemoryAccessType,
    "peer_access": VirtualMemoryAccessType,
}
_MEMBERS = {name: tuple(kind) for name, kind in _CHOICES.items()}
_OPTIONAL = ("handle_type", "self_access", "peer_access")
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


def handle_type(name: str | None) -> Any:
    suffix = _HANDLE_TYPES[name] if name else "NONE"
    return driver.CUmemAllocationHandleType[f"CU_MEM_HANDLE_TYPE_{suffix}"]


def _check(options: VirtualMemoryResourceOptions) -> None:
    for name, kind in _CHOICES.items():
        value = getattr(options, name)
        if value not in _MEMBERS[name] and not (value is None and name in _OPTIONAL):
            raise ValueError(f"{name} must be one of {', '.join(kind)}, not {value!r}")
    if options.numa_id is not None and (
        options.location_type != "host_numa" or as_index(options.numa_id, "numa_id") < 0
    ):
        raise ValueError("numa_id must be >= 0, and needs location_type='host_numa'")
    if options.addr_hint is not None:
        options.addr_hint = as_integer(options.addr_hint, "addr_hint")
    if options.addr_align is not None:
        options.addr_align = alignment = as_index(options.addr_align, "addr_align")
        if not 0 <= alignment < 1 << 64 or alignment & (alignment - 1):
            raise ValueError(f"addr_align must be a power of two, not {alignment}")
    if options.handle_type == "posix_fd":
        platform.require_file_descriptors()
    if options.allocation_type == "managed":
        require(13000, "managed virtual memory")


class Placement:
    """Checked options, as the structs that the driver takes."""

    def __init__(self, options: VirtualMemoryResourceOptions, device_id: int) -> None:
        listed = as_list(options.peers, "peers", "device ordinals")
        self.options = options = replace(options, peers=tuple(listed))
        _check(options)
        kind = str(options.location_type)
        self.on_device = kind == "device"
        if kind in ("device", "host"):
            place = location(kind, device_id if self.on_device else 0)
        elif kind == "host_numa_current":  # cuMemCreate wants the node's number
            place = location("host_numa", platform.current_numa_node())
        elif options.numa_id is None:
            place = location(
                kind,
                max(
                    device_attribute(
                        driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, device_id
                    ),
                    0,
                ),
            )
        else:
            place = location(kind, options.numa_id)
        if options.gpu_direct_rdma and not device_attribute(
            driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED, device_id
        ):
            raise RuntimeError(f"device {device_id} does not support GPUDirect RDMA")

        # The driver shares host memory only if it is on a stated NUMA node.
        self.sharing = None if kind == "host" else options.handle_type
        self.properties = driver.CUmemAllocationProp()
        self.properties.type = driver.CUmemAllocationType[
            f"CU_MEM_ALLOCATION_TYPE_{options.allocation_type.upper()}"
        ]
        self.properties.location = place
        self.properties.requestedHandleTypes = handle_type(self.sharing)
        self.properties.allocFlags.gpuDirectRDMACapable = int(options.gpu_direct_rdma)

        peers = {Device(peer).device_id for peer in options.peers}
        if self.on_device:
            peers.discard(device_id)
        grants = [(place, options.self_access)]
        grants += [(location("device", peer), options.peer_access) for peer in sorted(peers)]
        self.access = [access(where, _PROTECTIONS[level]) for where, level in grants if level]
        self.device_accessible = self.on_device or bool(peers and options.peer_access)

    @cached_property
    def granularity(self) -> int:
        name = f"CU_MEM_ALLOC_GRANULARITY_{self.options.granularity.upper()}"
        option = driver.CUmemAllocationGranularity_flags[name]
        return int(call(driver.cuMemGetAllocationGranularity, self.properties, option))
