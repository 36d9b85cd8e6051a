"""What device and pinned pools share: being created, exported and imported."""

from __future__ import annotations

from cuda.core._base.quick_classes import stored_property
from cuda.core._memory.pools.pool import Pool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self
    from uuid import UUID

    from cuda.core._memory.buffer import Buffer
    from cuda.core._memory.pools.ipc_handle import IPCAllocationHandle


class ShareablePool(Pool):
    """Base of the pools whose buffers other processes can map."""

    __slots__ = ("_allocation_handle", "_is_ipc_enabled", "_is_mapped", "_uuid")

    _allocation_handle: IPCAllocationHandle | None
    _uuid: UUID | None
    _is_ipc_enabled: bool
    _is_mapped: bool

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        self = super().__new__(cls)
        self._allocation_handle = self._uuid = None
        self._is_ipc_enabled = self._is_mapped = False
        return self

    def _create(self, place: str, number: int, max_size: int, ipc_enabled: bool) -> None:
        if not ipc_enabled:
            self._create_pool(place, number, max_size)
            return
        from cuda.core._base.platform import require_file_descriptors
        from cuda.core._memory.pools import ipc

        require_file_descriptors()
        self._create_pool(place, number, max_size, is_shared=True)
        ipc.export_pool(self)

    def _linger(self, buffer: Buffer) -> bool:
        from cuda.core._memory.pools import transit

        return transit.linger(buffer)

    def _reclaim(self, even_lingering: bool) -> None:
        from cuda.core._memory.pools import transit

        transit.reclaim(even_lingering)

    @stored_property
    def is_ipc_enabled(self) -> bool:
        """Whether other processes can map the pool's buffers."""
        return self._is_ipc_enabled

    @stored_property
    def is_mapped(self) -> bool:
        """Whether the pool was imported from another process."""
        return self._is_mapped

    @stored_property
    def uuid(self) -> UUID | None:
        """What identifies a shared pool in every process, or None."""
        return self._uuid

    @property
    def allocation_handle(self) -> IPCAllocationHandle:
        """The file descriptor from which another process can import the pool."""
        if (handle := self._allocation_handle) is not None:
            return handle
        if self.is_closed:
            raise RuntimeError(f"this {type(self).__name__} has been closed: make another")
        raise RuntimeError(
            "this pool cannot be shared between processes: make it with ipc_enabled=True"
        )

    def register(self, uuid: UUID) -> Self:
        """Let pickled buffers find this pool by `uuid`. Return the pool registered for it."""
        from cuda.core._memory.pools import ipc

        return ipc.register(self, uuid)

    @classmethod
    def from_registry(cls, uuid: UUID) -> Self:
        """Return the pool that this process has created or imported under `uuid`."""
        from cuda.core._memory.pools import ipc

        return ipc.from_registry(cls, uuid)

    def close(self) -> None:
        """Stop allocating. An owned pool is destroyed once its last buffer is freed."""
        try:
            super().close()
        finally:
            handle, self._allocation_handle = self._allocation_handle, None
            if handle is not None:
                handle.close()

    def __reduce__(self) -> tuple[object, ...]:
        """Plain pickles carry the uuid alone; `multiprocessing` also sends the descriptor."""
        _ = self.allocation_handle
        return type(self).from_registry, (self._uuid,)
