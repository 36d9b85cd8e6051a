"""A buffer of virtual memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from cuda.core._memory.buffer import Buffer, HostBuffer

# Not on first use: that may be inside a pickler, which ignores reducers registered after it starts.
from cuda.core._memory.virtual.ipc import export_chunks

if TYPE_CHECKING:
    from cuda.core._memory.pools.ipc import IPCBufferDescriptor
    from cuda.core._memory.virtual.resource import Mapping, VirtualMemoryResource


class VirtualMemoryBuffer(Buffer):
    """A Buffer of a VirtualMemoryResource. Memory that buffers share is freed with the last."""

    __module__ = "cuda.core"
    __slots__ = ("_mappings",)
    _mappings: list[Mapping]

    @property
    def ipc_descriptor(self) -> IPCBufferDescriptor:
        """New handles from which another process can map the buffer."""
        resource, hold = cast("VirtualMemoryResource | None", self.memory_resource), self._hold()
        if resource is None or not resource.is_ipc_enabled:
            raise RuntimeError(
                "to be shared between processes, the resource needs handle_type 'posix_fd' or "
                "'fabric', and a location_type other than 'host'"
            )
        chunks = [chunk for mapping in self._mappings for chunk in mapping.chunks]
        owner = resource.device.uuid if resource.device else None
        return export_chunks(chunks, resource._sharing, hold.size, owner)


class VirtualHostBuffer(VirtualMemoryBuffer, HostBuffer):
    __slots__ = ()
