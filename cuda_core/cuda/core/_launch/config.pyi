from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

_Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Dimensions: TypeAlias = tuple[int, int, int]

class LaunchConfig:
    shmem_size: int
    is_cooperative: bool
    programmatic_stream_serialization: bool
    cluster_scheduling_policy_preference: str | None
    priority: int
    def __init__(
        self,
        grid: _Shape | None = None,
        cluster: _Shape | None = None,
        block: _Shape | None = None,
        shmem_size: SupportsIndex | None = None,
        is_cooperative: bool = False,
        programmatic_stream_serialization: bool = False,
        cluster_scheduling_policy_preference: str | None = None,
        priority: int | None = None,
    ) -> None: ...
    @property
    def grid(self) -> _Dimensions: ...
    @grid.setter
    def grid(self, value: _Shape) -> None: ...
    @property
    def block(self) -> _Dimensions: ...
    @block.setter
    def block(self, value: _Shape) -> None: ...
    @property
    def cluster(self) -> _Dimensions | None: ...
    @cluster.setter
    def cluster(self, value: _Shape | None) -> None: ...
    @property
    def _blocks(self) -> _Dimensions: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
