"""Memory mapped by hand, so that a buffer can grow without being copied."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, device_attribute
from cuda.core._base.exceptions import CUDAError
from cuda.core._base.options import as_options, options_or_default
from cuda.core._base.quick_classes import stored_property
from cuda.core._devices.device import Device
from cuda.core._devices.stream import to_stream
from cuda.core._memory.buffer import Buffer, HostBuffer, MemoryResource, checked_range

# Not on first use: that may be inside a pickler, which ignores reducers registered after it starts.
from cuda.core._memory.virtual.ipc import export_chunks
from cuda.core._memory.virtual.mapping import Chunk, Mapping
from cuda.core._memory.virtual.options import Placement, VirtualMemoryResourceOptions

if TYPE_CHECKING:
    from cuda.core._base.lifetime.counted import Hold
    from cuda.core._base.type_aliases import DevicePointerType
    from cuda.core._devices.stream import Stream
    from cuda.core._memory.buffer import StreamLike
    from cuda.core._memory.pools.ipc import IPCBufferDescriptor

# Out of the collector's reach, which could otherwise unmap memory before its stream is waited for.
_mapped: dict[int, list[Mapping]] = {}


def _round_up(size: int, unit: int) -> int:
    return size + -size % unit


def _checked_size(size: int) -> int:
    return checked_range(0, size)[1]


def _wait_for(stream: Stream) -> None:
    """Unmapping is immediate, so pending work must finish first."""
    if (int(stream.handle) > 2 or int(call(driver.cuCtxGetCurrent))) and not stream._is_captured():
        stream.sync()


class VirtualMemoryBuffer(Buffer):
    """A Buffer of a VirtualMemoryResource. Memory that buffers share is freed with the last."""

    __module__ = "cuda.core"
    __slots__ = ("_mappings",)
    _mappings: list[Mapping]

    @property
    def ipc_descriptor(self) -> IPCBufferDescriptor:
        """New handles from which another process can map the buffer."""
        resource, hold = self.memory_resource, self._hold()
        if not isinstance(resource, VirtualMemoryResource) or not resource.is_ipc_enabled:
            raise RuntimeError(
                "to be shared between processes, the resource needs handle_type 'posix_fd' or "
                "'fabric', and a location_type other than 'host'"
            )
        chunks = [chunk for mapping in self._mappings for chunk in mapping.chunks]
        owner = resource.device.uuid if resource.device else None
        return export_chunks(chunks, str(resource._placement.sharing), hold.size, owner)


class _VirtualHostBuffer(VirtualMemoryBuffer, HostBuffer):
    __slots__ = ()


class VirtualMemoryResource(MemoryResource):
    """Allocates with the driver's virtual memory functions. Sizes round up to the granularity."""

    __module__ = "cuda.core"
    __slots__ = (
        "__dict__",
        "__weakref__",
        "_config",
        "_device_id",
        "_holder",
        "_is_device_accessible",
        "_is_host_accessible",
        "_is_ipc_enabled",
    )

    _allocates_in_order = False

    def __init__(
        self,
        device_id: Device | int,
        config: VirtualMemoryResourceOptions | dict[str, Any] | None = None,
    ) -> None:
        self._device = Device(device_id)
        number = self._device.device_id
        if not device_attribute(
            driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
            number,
        ):
            raise RuntimeError(f"device {number} does not support virtual memory management")
        options = options_or_default(VirtualMemoryResourceOptions, config)
        self._placement = placement = Placement(options, number)
        self._config = options = placement.options
        self._holder = self._device if placement.on_device else None
        self._device_id = number if placement.on_device else -1
        self._is_device_accessible = placement.device_accessible
        self._is_host_accessible = not placement.on_device and options.self_access is not None
        self._is_ipc_enabled = placement.sharing in ("posix_fd", "fabric")
        self._read_only = options.self_access == "r"

    def _wrap(
        self,
        mappings: list[Mapping],
        size: int,
        stream: StreamLike | None,
        descriptor: IPCBufferDescriptor | None = None,
        alias_of: Hold | None = None,
    ) -> VirtualMemoryBuffer:
        def release(ptr: int, size: int, *, stream: Stream) -> None:
            try:
                if mappings:
                    _wait_for(stream)
            finally:
                _mapped.pop(id(mappings)).clear()

        address = mappings[0].address if mappings else 0
        kind = _VirtualHostBuffer if self.is_host_accessible else VirtualMemoryBuffer
        buffer = kind._init(
            address, size, self, descriptor, stream=stream, release=release, alias_of=alias_of
        )
        buffer._mappings = _mapped[id(mappings)] = mappings
        return buffer

    def _reserve(self, size: int, placement: Placement) -> Mapping:
        options = placement.options
        alignment = max(options.addr_align or 0, placement.granularity)
        return Mapping(size, alignment, options.addr_hint or 0)

    def allocate(self, size: int, *, stream: StreamLike | None = None) -> VirtualMemoryBuffer:
        """Return at least `size` bytes, usable at once. Freeing it waits for `stream`."""
        placement = self._placement
        size = _round_up(_checked_size(size), placement.granularity)
        if not size:
            return self._wrap([], 0, stream)
        mapping = self._reserve(size, placement)
        mapping.fill([Chunk.create(size, placement)], [placement.access])
        return self._wrap([mapping], size, stream)

    def modify_allocation(
        self,
        buf: Buffer,
        new_size: int,
        config: VirtualMemoryResourceOptions | dict[str, Any] | None = None,
    ) -> VirtualMemoryBuffer:
        """Return a buffer of at least `new_size` bytes that starts with the memory of `buf`.

        `buf` stays open. The address is the same if the range after it was free. `config`
        applies to the added memory alone.
        """
        if not isinstance(buf, Buffer):
            raise TypeError(f"buf must be a Buffer, not {type(buf).__name__}")
        resource, stream, hold = buf.memory_resource, buf._deallocation_stream(), buf._hold()
        if resource is not self or not hasattr(buf, "_mappings"):
            raise TypeError("buf must be a VirtualMemoryBuffer from this memory resource")
        placement = self._placement
        if config is not None:
            options = as_options(VirtualMemoryResourceOptions, config)
            placement = Placement(options, self._device.device_id)
            for name in "location_type", "handle_type":
                if getattr(options, name) != getattr(self.config, name):
                    raise ValueError(f"config.{name} must be the same as the resource's")
        mappings = list(cast(VirtualMemoryBuffer, buf)._mappings)
        mapped = sum(mapping.size for mapping in mappings)
        if (new_size := _checked_size(new_size)) <= mapped:
            return self._wrap(mappings, mapped, stream, alias_of=hold)

        chunk = Chunk.create(_round_up(new_size - mapped, placement.granularity), placement)
        extension = _reserve_at(hold.handle + mapped, chunk.size) if mappings else None
        if extension is not None:
            extension.fill([chunk], [placement.access])
            return self._wrap([*mappings, extension], mapped + chunk.size, stream, alias_of=hold)
        moved = self._reserve(mapped + chunk.size, placement)
        moved.fill(
            [*(old for mapping in mappings for old in mapping.chunks), chunk],
            [*(rights for mapping in mappings for rights in mapping.access), placement.access],
        )
        return self._wrap([moved], moved.size, stream, alias_of=hold)

    def deallocate(
        self, ptr: DevicePointerType, size: int, *, stream: StreamLike | None = None
    ) -> None:
        """Wait for `stream`, then unmap and free an address range that no buffer of ours owns."""
        queue = None if stream is None else to_stream(stream)._share()
        if address := checked_range(ptr, size)[0]:
            if queue is not None:
                _wait_for(queue)
            call(driver.cuMemUnmap, address, size)
            call(driver.cuMemAddressFree, address, size)

    def _import_buffer(self, descriptor: Any, stream: Stream) -> VirtualMemoryBuffer:
        placement = self._placement
        if not hasattr(descriptor, "_import_chunks"):
            raise TypeError("a descriptor of a pool's buffer needs that pool")
        if descriptor.handle_type != placement.sharing:
            raise ValueError(
                f"the descriptor's handle_type is {descriptor.handle_type}, "
                f"but the resource's is {placement.sharing}"
            )
        mappings = []
        if chunks := descriptor._import_chunks():
            mappings.append(self._reserve(sum(descriptor.sizes), placement))
            mappings[0].fill(chunks, [placement.access] * len(chunks))
        return self._wrap(mappings, descriptor.size, stream, descriptor)

    @stored_property
    def config(self) -> VirtualMemoryResourceOptions:
        """The options that the resource was made with."""
        return self._config

    @stored_property
    def device(self) -> Device | None:
        """The device that holds the memory, or None if the host does."""
        return self._holder

    @stored_property
    def device_id(self) -> int:
        """The device that holds the memory, or -1."""
        return self._device_id

    @stored_property
    def is_device_accessible(self) -> bool:
        """Whether kernels can use the memory. Host memory needs the device among `peers`."""
        return self._is_device_accessible

    @stored_property
    def is_host_accessible(self) -> bool:
        """Whether the CPU can use the memory."""
        return self._is_host_accessible

    @stored_property
    def is_ipc_enabled(self) -> bool:
        """Whether other processes can map the buffers."""
        return self._is_ipc_enabled

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._device.device_id, self.config)

    def __repr__(self) -> str:
        return f"<VirtualMemoryResource device={self.device}>"


def _reserve_at(address: int, size: int) -> Mapping | None:
    try:
        mapping = Mapping(size, 0, address)
    except CUDAError:
        return None
    return mapping if mapping.address == address else None
