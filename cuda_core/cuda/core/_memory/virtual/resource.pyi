from typing import Any

from cuda.core._base.type_aliases import DevicePointerType
from cuda.core._devices.device import Device
from cuda.core._memory.buffer import Buffer, MemoryResource, StreamLike
from cuda.core._memory.virtual.buffer import VirtualMemoryBuffer
from cuda.core._memory.virtual.options import VirtualMemoryResourceOptions

class Chunk:
    size: int
    sharing: str | None
    def export(self) -> Any: ...

class Mapping:
    chunks: list[Chunk]

class VirtualMemoryResource(MemoryResource):
    _sharing: str
    def __init__(
        self,
        device_id: Device | int,
        config: VirtualMemoryResourceOptions | dict[str, Any] | None = None,
    ) -> None: ...
    def allocate(self, size: int, *, stream: StreamLike | None = None) -> VirtualMemoryBuffer: ...
    def modify_allocation(
        self,
        buf: Buffer,
        new_size: int,
        config: VirtualMemoryResourceOptions | dict[str, Any] | None = None,
    ) -> VirtualMemoryBuffer: ...
    def deallocate(
        self, ptr: DevicePointerType, size: int, *, stream: StreamLike | None = None
    ) -> None: ...
    @property
    def config(self) -> VirtualMemoryResourceOptions: ...
    @property
    def device(self) -> Device | None: ...
    @property
    def is_ipc_enabled(self) -> bool: ...
