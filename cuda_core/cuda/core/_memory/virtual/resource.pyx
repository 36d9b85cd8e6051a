"""Memory mapped by hand, so that a buffer can grow without being copied."""

cimport cython
from libc.stdint cimport uintptr_t
from libc.string cimport memset

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_index, as_integer, as_list, as_member, as_options, options_or_default
from cuda.core._base.driver_functions cimport MANAGED_ALLOCATION, device_attribute, require
from cuda.core._base.errors cimport check, warn_on_failure
from cuda.core._base.lifetime.counted cimport Handle, Hold
from cuda.core._devices.device cimport Device, as_device
from cuda.core._devices.stream cimport PER_THREAD_STREAM, Stream, as_stream, share_stream
from cuda.core._memory.buffer cimport Buffer, MemoryResource, as_size

from copy import copy
from functools import partial

from cuda.core._base import platform
from cuda.core._base.enums import (
    VirtualMemoryAccessType,
    VirtualMemoryAllocationType,
    VirtualMemoryGranularityType,
    VirtualMemoryHandleType,
    VirtualMemoryLocationType,
)
from cuda.core._base.exceptions import CUDAError
from cuda.core._memory.buffer import checked_range
from cuda.core._memory.virtual.buffer import VirtualHostBuffer, VirtualMemoryBuffer
from cuda.core._memory.virtual.ipc import VirtualMemoryDescriptor
from cuda.core._memory.virtual.options import VirtualMemoryResourceOptions


include "placement.pxi"
include "mapping.pxi"

# Out of the collector's reach, which could otherwise unmap memory before its stream is waited for.
cdef dict mapped_by_id = {}


cdef int wait_for(Stream stream) except -1:
    """Unmapping is immediate, so pending work must finish first."""
    cdef cydriver.CUcontext current = NULL
    if <size_t>stream._pointer <= PER_THREAD_STREAM:
        check(cydriver.cuCtxGetCurrent(&current), "cuCtxGetCurrent")
        if current == NULL:
            return 0
    if not stream._is_captured():
        stream.sync()
    return 0


def release_mappings(key, ptr, size, *, Stream stream not None):
    try:
        if mapped_by_id[key]:
            wait_for(stream)
    finally:
        mapped_by_id.pop(key).clear()


cdef class VirtualMemoryResource(MemoryResource):
    """VirtualMemoryResource(device_id, config=None)\n--\n
    Allocates with the driver's virtual memory functions. Sizes round up to the granularity.
    """

    cdef Device chosen_device
    cdef Placement placement
    cdef object shown_config  # None until `config` is read; the caller may then change it
    cdef object __weakref__
    cdef dict __dict__

    _allocates_in_order = False

    def __init__(self, device_id, config=None):
        device = as_device(device_id)
        if not device_attribute(cydriver.CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device._device_id):
            raise RuntimeError(f"device {device._device_id} does not support virtual memory management")
        placement = Placement(options_or_default(VirtualMemoryResourceOptions, config), device._device_id)
        if self.placement is not None:
            raise RuntimeError(f"{type(self).__name__} is initialised already")
        self.chosen_device, self.placement = device, placement

    cdef inline Placement placed(self):
        if self.placement is None:
            raise RuntimeError(f"{type(self).__name__}.__init__ has not run")
        return self.placement

    cdef Placement placement_for(self, config):
        """Of new memory."""
        original = self.placed()
        if config is None:
            with cython.critical_section(self):
                config = self.shown_config
            if config is None or config == original.options:
                return original
        placement = Placement(as_options(VirtualMemoryResourceOptions, config), self.chosen_device._device_id)
        placement.require_like(original)
        return placement

    cdef object wrap(self, list mappings, size, stream, descriptor, Hold alias_of):
        kind = VirtualHostBuffer if self.is_host_accessible else VirtualMemoryBuffer
        address, key = (<Mapping>mappings[0]).value if mappings else 0, id(mappings)
        buffer = kind._init(
            address, size, self, descriptor, stream=stream, release=partial(release_mappings, key), alias_of=alias_of
        )
        buffer._mappings = mapped_by_id[key] = mappings
        return buffer

    def allocate(self, size, *, stream=None):
        """Return at least `size` bytes, usable at once. Freeing it waits for `stream`."""
        placement = self.placement_for(None)
        cdef size_t nbytes = placement.rounded_up(as_size(size, "size"))
        if not nbytes:
            return self.wrap([], 0, stream, None, None)
        mapping = reserve_for(placement, nbytes)
        mapping.append(create_chunk(nbytes, placement), placement.access)
        return self.wrap([mapping], nbytes, stream, None, None)

    def modify_allocation(self, buf, new_size, config=None):
        """Return a buffer of at least `new_size` bytes that starts with the memory of `buf`.

        `buf` stays open. The address is the same if the range after it was free. `config`
        applies to the added memory alone.
        """
        cdef Mapping old
        if not isinstance(buf, Buffer):
            raise TypeError(f"buf must be a Buffer, not {type(buf).__name__}")
        resource, stream, hold = buf.memory_resource, buf._deallocation_stream(), (<Buffer>buf).hold(False)
        if resource is not self or not hasattr(buf, "_mappings"):
            raise TypeError("buf must be a VirtualMemoryBuffer from this memory resource")
        placement = self.placement_for(config)
        mappings = list(buf._mappings)
        mapped = sum([old.size for old in mappings])
        cdef object wanted = as_size(new_size, "size")
        if wanted <= mapped:
            return self.wrap(mappings, mapped, stream, None, hold)

        chunk = create_chunk(placement.rounded_up(wanted - mapped), placement)
        cdef Mapping added = reserve_at(hold.handle + mapped, chunk.size) if mappings else None
        if added is None:
            added = reserve_for(placement, mapped + chunk.size)
            for old in mappings:
                for each, access in zip(old.chunks, old.access):
                    added.append(each, access)
            mappings = []
        added.append(chunk, placement.access)
        return self.wrap([*mappings, added], mapped + chunk.size, stream, None, hold)

    def deallocate(self, ptr, size, *, stream=None):
        """Wait for `stream`, then unmap and free an address range that no buffer of ours owns."""
        cdef Stream queue = None if stream is None else share_stream(as_stream(stream))
        cdef cydriver.CUdeviceptr address
        cdef size_t nbytes
        address, nbytes = checked_range(ptr, size)
        if address:
            if queue is not None:
                wait_for(queue)
            with nogil:
                check(cydriver.cuMemUnmap(address, nbytes), "cuMemUnmap")
                check(cydriver.cuMemAddressFree(address, nbytes), "cuMemAddressFree")

    def _import_buffer(self, descriptor, stream):
        placement = self.placement_for(None)
        if not isinstance(descriptor, VirtualMemoryDescriptor):
            raise TypeError("a descriptor of a pool's buffer needs that pool")
        if descriptor.handle_type != placement.sharing:
            raise ValueError(
                f"the descriptor's handle_type is {descriptor.handle_type}, but the resource's is {placement.sharing}"
            )
        chunks = [
            import_chunk(shared, size, placement.properties.requestedHandleTypes)
            for shared, size in zip(descriptor.handles, descriptor.sizes)
        ]
        if not chunks:
            return self.wrap([], descriptor.size, stream, descriptor, None)
        mapping = reserve_for(placement, sum(descriptor.sizes))
        for chunk in chunks:
            mapping.append(chunk, placement.access)
        return self.wrap([mapping], descriptor.size, stream, descriptor, None)

    @property
    def _sharing(self):
        return self.placed().sharing

    @property
    def _read_only(self):
        return self.placed().own_protection == cydriver.CU_MEM_ACCESS_FLAGS_PROT_READ

    @property
    def config(self):
        """The resource's own copy of its options. A change to it applies to later allocations."""
        with cython.critical_section(self):
            if self.shown_config is None:
                self.shown_config = copy(self.placed().options)
            return self.shown_config

    @property
    def device(self):
        """The device that holds the memory, or None if the host does."""
        return self.chosen_device if self.placed().is_on_device else None

    @property
    def device_id(self):
        """The device that holds the memory, or -1."""
        return self.chosen_device._device_id if self.placed().is_on_device else -1

    @property
    def is_device_accessible(self):
        """Whether kernels can use the memory. Host memory needs the device among `peers`."""
        return self.placed().is_on_device or self.placement.has_peers

    @property
    def is_host_accessible(self):
        """Whether the CPU can use the memory."""
        return not self.placed().is_on_device and self.placement.own_protection != 0

    @property
    def is_ipc_enabled(self):
        """Whether other processes can map the buffers."""
        return self.placed().properties.requestedHandleTypes in (
            cydriver.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, cydriver.CU_MEM_HANDLE_TYPE_FABRIC
        )

    def __reduce__(self):
        config = self.placement_for(None).options
        return type(self), (self.chosen_device._device_id, config)

    def __repr__(self):
        return f"<VirtualMemoryResource device={self.device}>"


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (VirtualMemoryResource,))
