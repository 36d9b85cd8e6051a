"""Device memory from a stream-ordered pool."""

from __future__ import annotations

from functools import cache

from cuda.core._base.light_dataclass import dataclass_with_flags
from cuda.core._base.options import as_options
from cuda.core._base.quick_classes import stored_property
from cuda.core._devices.device import Device
from cuda.core._memory.pools.shareable_pool import ShareablePool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Self

    from cuda.core._memory.buffer import MemoryResource
    from cuda.core._memory.pools.ipc_handle import IPCAllocationHandle
    from cuda.core._memory.pools.peer_access import PeerAccessSet


@dataclass_with_flags(slots=True)
class DeviceMemoryResourceOptions:
    """The settings of a new pool of device memory.

    `ipc_enabled`: Whether other processes can map its buffers.
    `max_size`: Its limit in bytes. 0 leaves the limit to the driver.
    """

    __module__ = "cuda.core"

    ipc_enabled: bool = False
    max_size: int = 0


class DeviceMemoryResource(ShareablePool):
    """A pool of device memory: the device's current pool, or a new one if there are `options`."""

    __module__ = "cuda.core"
    __slots__ = ("__dict__", "_device_id")

    def __init__(
        self,
        device_id: Device | int,
        options: DeviceMemoryResourceOptions | dict[str, Any] | None = None,
    ) -> None:
        self._device_id = Device(device_id).device_id
        if options is not None:
            chosen = as_options(DeviceMemoryResourceOptions, options)
            self._create("device", self._device_id, chosen.max_size, chosen.ipc_enabled)
        elif not self._adopt_current(self._device_id):
            raise RuntimeError(f"device {self._device_id} does not support memory pools")

    @classmethod
    def from_allocation_handle(
        cls, device_id: Device | int, alloc_handle: int | IPCAllocationHandle
    ) -> Self:
        """Import another process's pool. A file descriptor given as an int is duplicated."""
        from cuda.core._memory.pools import ipc

        return ipc.import_pool(cls, alloc_handle, _device_id=Device(device_id).device_id)

    @stored_property
    def device_id(self) -> int:
        """The device that holds the memory."""
        return self._device_id

    @stored_property
    def is_host_accessible(self) -> bool:
        """False: the CPU cannot use device memory."""
        return False

    @property
    def peer_accessible_by(self) -> PeerAccessSet:
        """The other devices that can use the pool's memory, as a live set that can be changed."""
        return _peer_access_class()(self)

    @peer_accessible_by.setter
    def peer_accessible_by(self, devices: Iterable[Device | int]) -> None:
        self.peer_accessible_by._replace(devices)


@cache
def _peer_access_class() -> type[PeerAccessSet]:
    from cuda.core._memory.pools.peer_access import PeerAccessSet

    return PeerAccessSet


def default_resource(device: Device | int) -> MemoryResource:
    """The resource behind `Device.allocate`."""
    resource = DeviceMemoryResource.__new__(DeviceMemoryResource)
    resource._device_id = int(device)
    if resource._adopt_current(int(device)):
        return resource
    from cuda.core._memory.synchronous_resources import SynchronousDeviceMemoryResource

    return SynchronousDeviceMemoryResource(int(device))
