"""Resources that allocate at once, rather than in stream order."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.exceptions import CUDAOutOfMemoryError
from cuda.core._base.quick_classes import stored_property
from cuda.core._devices.device import Device
from cuda.core._devices.stream import to_stream
from cuda.core._memory.buffer import Buffer, MemoryResource, checked_range
from cuda.core._memory.caches import release_caches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cuda.core._base.driver_calls import DriverFunction
    from cuda.core._base.type_aliases import DevicePointerType
    from cuda.core._memory.buffer import StreamLike


class _SynchronousResource(MemoryResource):
    _free_synchronizes = True
    _allocates_in_order = False
    _allocate: Callable[[int], int]
    _free_function: DriverFunction

    def allocate(self, size: int, *, stream: StreamLike | None = None) -> Buffer:
        """Return a Buffer of `size` bytes. Freeing it waits for `stream`."""
        # An empty buffer checks both arguments before there is anything to leak.
        size = Buffer._init(0, size, self, stream=stream, release=lambda *_, stream: None).size
        try:
            address = self._allocate(size) if size else 0
        except CUDAOutOfMemoryError:
            release_caches()
            address = self._allocate(size)
        try:
            is_own = type(self).deallocate is _SynchronousResource.deallocate
            release = self.deallocate if is_own else None
            return Buffer._init(address, size, self, stream=stream, release=release)
        except RuntimeError:  # another thread has closed the stream
            _SynchronousResource.deallocate(self, address, size)
            raise

    def deallocate(
        self, ptr: DevicePointerType, size: int, *, stream: StreamLike | None = None
    ) -> None:
        """Wait for `stream`, then free the memory at `ptr`."""
        queue = None if stream is None else to_stream(stream)._share()
        if address := checked_range(ptr, size)[0]:
            try:
                if queue is not None:
                    queue.sync()
            finally:
                call(self._free_function, address)

    @stored_property
    def is_device_accessible(self) -> bool:
        """True: kernels can use the memory."""
        return True


class LegacyPinnedMemoryResource(_SynchronousResource):
    """Page-locked host memory, allocated one buffer at a time. It needs a current context."""

    __module__ = "cuda.core"

    _free_function = driver.cuMemFreeHost

    def _allocate(self, size: int) -> int:
        return int(call(driver.cuMemAllocHost, size))

    @stored_property
    def is_host_accessible(self) -> bool:
        """True: the CPU can use the memory."""
        return True

    @stored_property
    def device_id(self) -> int:
        """-1: the memory belongs to no device."""
        return -1


class SynchronousDeviceMemoryResource(_SynchronousResource):
    """Device memory, for devices that have no pools."""

    __slots__ = ("_device_id",)

    _free_function = driver.cuMemFree

    def __init__(self, device_id: int) -> None:
        self._device_id = device_id

    def _allocate(self, size: int) -> int:
        with Device(self._device_id)._bound_context()._activate():
            return int(call(driver.cuMemAlloc, size))

    @stored_property
    def is_host_accessible(self) -> bool:
        """False: the CPU cannot use device memory."""
        return False

    @stored_property
    def device_id(self) -> int:
        """The device that holds the memory."""
        return self._device_id
