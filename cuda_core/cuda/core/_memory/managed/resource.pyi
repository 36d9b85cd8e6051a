from typing import Any

from cuda.core._base.enums import ManagedMemoryLocationType
from cuda.core._memory.buffer import StreamLike
from cuda.core._memory.managed.buffer import ManagedBuffer
from cuda.core._memory.pools.options import ManagedMemoryResourceOptions
from cuda.core._memory.pools.pool import Pool

class ManagedMemoryResource(Pool):
    def __init__(
        self, options: ManagedMemoryResourceOptions | dict[str, Any] | None = None
    ) -> None: ...
    def allocate(self, size: int, *, stream: StreamLike) -> ManagedBuffer: ...
    @property
    def preferred_location(self) -> tuple[ManagedMemoryLocationType, int | None] | None: ...
