from collections.abc import Iterable

from cuda.core._devices.device import Device
from cuda.core._devices.host import Host
from cuda.core._memory.buffer import Buffer, StreamLike
from cuda.core._memory.copies import CopyOptions

def copy_batch(
    stream: StreamLike,
    srcs: Iterable[Buffer],
    dsts: Iterable[Buffer],
    *,
    options: CopyOptions | Iterable[CopyOptions] | None = None,
) -> None: ...
def prefetch_batch(
    stream: StreamLike,
    buffers: Iterable[Buffer],
    locations: Device | Host | Iterable[Device | Host],
) -> None: ...
def discard_batch(stream: StreamLike, buffers: Iterable[Buffer]) -> None: ...
def discard_prefetch_batch(
    stream: StreamLike,
    buffers: Iterable[Buffer],
    locations: Device | Host | Iterable[Device | Host],
) -> None: ...
def advise(buffer: Buffer, advice: int, place: Device | Host | None) -> None: ...
def is_read_mostly(buffer: Buffer) -> bool: ...
def preferred_place(buffer: Buffer) -> Device | Host | None: ...
def last_prefetch_place(buffer: Buffer) -> Device | Host | None: ...
def accessors(buffer: Buffer) -> list[Device | Host]: ...
