"""Sharing virtual memory between processes, one handle for each physical chunk."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from cuda.core._base.arguments import as_index, as_list
from cuda.core._memory.pools.ipc import IPCBufferDescriptor
from cuda.core._memory.pools.ipc_handle import IPCAllocationHandle
from cuda.core._pickles import versioned

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from cuda.core._memory.virtual.resource import Chunk

_FABRIC_BYTES = 64


class VirtualMemoryDescriptor(IPCBufferDescriptor):
    """The handles and sizes of the chunks of a VirtualMemoryBuffer."""

    handle_type: str

    def __init__(self, count: int, sizes: Iterable[int], size: int | None) -> None:
        self.sizes = tuple(as_index(each, "a size") for each in as_list(sizes, "sizes", "integers"))
        self.size = sum(self.sizes) if size is None else as_index(size, "size")
        if len(self.sizes) != count or min(self.sizes, default=1) <= 0:
            raise ValueError(f"{count} handles need as many positive sizes, not {self.sizes}")
        if not 0 <= self.size <= sum(self.sizes):
            raise ValueError(f"size {self.size} does not fit chunks of sizes {self.sizes}")


class VirtualMemoryFdBufferDescriptor(VirtualMemoryDescriptor):
    """Holds file descriptors, so only `multiprocessing` or the user's own socket can send it."""

    handle_type = "posix_fd"
    handles: tuple[IPCAllocationHandle, ...]

    @classmethod
    def from_fds(
        cls,
        fds: Iterable[int | IPCAllocationHandle],
        sizes: Iterable[int],
        *,
        size: int | None = None,
    ) -> Self:
        """Rebuild a descriptor from received file descriptors, which are duplicated."""
        handles = tuple(map(IPCAllocationHandle._duplicate, fds))
        descriptor = cls(len(handles), sizes, size)
        descriptor.handles = handles
        return descriptor

    @property
    def fds(self) -> tuple[int, ...]:
        """The file descriptors, valid while this object lives."""
        return tuple(map(int, self.handles))


@versioned
class VirtualMemoryFabricBufferDescriptor(VirtualMemoryDescriptor):
    """Holds plain bytes, which any transport can send within an IMEX domain."""

    handle_type = "fabric"
    handles: tuple[bytes, ...]
    owner_uuid: str | None

    @classmethod
    def from_handles(
        cls,
        handles: Iterable[bytes],
        sizes: Iterable[int],
        *,
        size: int | None = None,
        owner_uuid: str | None = None,
    ) -> Self:
        """Rebuild a descriptor from received fabric handles."""
        copies = tuple(memoryview(handle).tobytes() for handle in handles)
        if any(len(handle) != _FABRIC_BYTES for handle in copies):
            raise ValueError(f"each fabric handle must be {_FABRIC_BYTES} bytes")
        descriptor = cls(len(copies), sizes, size)
        descriptor.handles, descriptor.owner_uuid = copies, owner_uuid
        return descriptor

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.handles)


def export_chunks(
    chunks: Sequence[Chunk], sharing: str, size: int, owner_uuid: str | None
) -> VirtualMemoryDescriptor:
    if any(chunk.sharing != sharing for chunk in chunks):
        raise RuntimeError("imported memory cannot be exported again; pass on its descriptor")
    sizes = [chunk.size for chunk in chunks]
    if sharing == "posix_fd":
        descriptor = VirtualMemoryFdBufferDescriptor(len(sizes), sizes, size)
        descriptor.handles = tuple([IPCAllocationHandle(chunk.export()) for chunk in chunks])
        return descriptor
    blocks = [chunk.export() for chunk in chunks]
    return VirtualMemoryFabricBufferDescriptor.from_handles(
        blocks, sizes, size=size, owner_uuid=owner_uuid
    )
