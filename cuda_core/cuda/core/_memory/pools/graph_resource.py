"""Memory that a graph allocates each time it runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.exceptions import CUDAError
from cuda.core._base.quick_classes import stored_property
from cuda.core._devices.device import Device
from cuda.core._devices.stream import to_stream
from cuda.core._memory.buffer import Buffer, MemoryResource, checked_range

if TYPE_CHECKING:
    from cuda.core._base.type_aliases import DevicePointerType
    from cuda.core._devices.stream import Stream
    from cuda.core._memory.buffer import StreamLike


def _attribute(name: str) -> Any:
    return driver.CUgraphMem_attribute[f"CU_GRAPH_MEM_ATTR_{name}"]


class GraphMemoryResourceAttributes:
    """How much memory the graphs of one device use, in bytes. Assigning 0 resets a peak."""

    __slots__ = ("_device_id",)

    def __init__(self, device_id: int) -> None:
        self._device_id = device_id

    def _read(self, name: str) -> int:
        return int(call(driver.cuDeviceGetGraphMemAttribute, self._device_id, _attribute(name)))

    def _reset(self, name: str, value: int) -> None:
        if not hasattr(value, "__index__") or value.__index__():
            raise AttributeError(f"{name.lower()} can only be reset to 0, not set to {value!r}")
        zero = driver.cuuint64_t(0)
        call(driver.cuDeviceSetGraphMemAttribute, self._device_id, _attribute(name), zero)

    @property
    def reserved_mem_current(self) -> int:
        """What the driver has set aside for graphs."""
        return self._read("RESERVED_MEM_CURRENT")

    @property
    def reserved_mem_high(self) -> int:
        """The peak of `reserved_mem_current`."""
        return self._read("RESERVED_MEM_HIGH")

    @reserved_mem_high.setter
    def reserved_mem_high(self, value: int) -> None:
        self._reset("RESERVED_MEM_HIGH", value)

    @property
    def used_mem_current(self) -> int:
        """What is assigned to graphs now."""
        return self._read("USED_MEM_CURRENT")

    @property
    def used_mem_high(self) -> int:
        """The peak of `used_mem_current`."""
        return self._read("USED_MEM_HIGH")

    @used_mem_high.setter
    def used_mem_high(self, value: int) -> None:
        self._reset("USED_MEM_HIGH", value)

    def __repr__(self) -> str:
        names = [name for name in vars(type(self)) if not name.startswith("_")]
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)}' for n in names)})"


def _free(ptr: int, size: int, *, stream: Stream) -> None:
    try:
        call(driver.cuMemFreeAsync, ptr, stream.handle)
    except CUDAError as error:
        # Outside a capture this status means that the graph has not run, so nothing is allocated.
        if error.status != driver.CUresult.CUDA_ERROR_INVALID_VALUE or stream._is_captured():
            raise


class GraphMemoryResource(MemoryResource):
    """Adds allocation and free nodes to a graph being captured. There is one for each device."""

    __module__ = "cuda.core"
    __slots__ = ("__dict__", "__weakref__", "_attributes", "_device_id")

    _allocates_nodes = True
    _instances: ClassVar[dict[tuple[type, int], GraphMemoryResource]] = {}
    _attributes: GraphMemoryResourceAttributes
    _device_id: int

    def __new__(cls, device_id: Device | int) -> GraphMemoryResource:
        key = cls, Device(device_id).device_id
        if (resource := cls._instances.get(key)) is None:
            resource = super().__new__(cls)
            resource._device_id = key[1]
            resource._attributes = GraphMemoryResourceAttributes(key[1])
            resource = cls._instances.setdefault(key, resource)
        return resource

    def allocate(self, size: int, *, stream: StreamLike) -> Buffer:
        """Return a Buffer that later nodes captured from `stream` can use."""
        queue = to_stream(stream)
        share = queue._share()
        if not share._is_captured():
            raise RuntimeError("GraphMemoryResource cannot allocate on a non-capturing stream")
        if (actual := queue.device.device_id) != self._device_id:
            raise ValueError(f"the stream is on device {actual}, not on device {self._device_id}")
        if not checked_range(0, size)[1]:
            return Buffer.from_handle(0, 0, self, stream=queue)
        address = call(driver.cuMemAllocAsync, size, share.handle)
        return Buffer._init(address, size, self, stream=queue, release=_free)

    def deallocate(self, ptr: DevicePointerType, size: int, *, stream: StreamLike) -> None:
        """Free graph memory: inside the graph if `stream` is capturing, otherwise after it."""
        queue = to_stream(stream)._share()
        if address := checked_range(ptr, size)[0]:
            call(driver.cuMemFreeAsync, address, queue.handle)

    def close(self) -> None:
        """Do nothing: the driver owns graph memory. See `trim`."""

    def trim(self) -> None:
        """Give the memory that no running graph or live allocation uses back to the system."""
        call(driver.cuDeviceGraphMemTrim, self._device_id)

    @stored_property
    def attributes(self) -> GraphMemoryResourceAttributes:
        """The device's use of graph memory."""
        return self._attributes

    @stored_property
    def device_id(self) -> int:
        """The device that holds the memory."""
        return self._device_id

    @stored_property
    def is_device_accessible(self) -> bool:
        """True: kernels can use the memory."""
        return True

    @stored_property
    def is_host_accessible(self) -> bool:
        """False: the CPU cannot use device memory."""
        return False
