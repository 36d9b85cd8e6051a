"""The names of `cuda.core.typing` that need costly imports, loaded on first use."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

from cuda.bindings.driver import CUdeviceptr

DevicePointerType: TypeAlias = CUdeviceptr | int | None
ProcessStateType: TypeAlias = Literal["running", "locked", "checkpointed", "failed"]


class IsStreamType(Protocol):
    """An object that stands for a CUDA stream."""

    def __cuda_stream__(self) -> tuple[int, int]:
        """Return the protocol's version, 0, and the stream's handle."""


if TYPE_CHECKING:
    from cuda.core import SMResource, WorkqueueResource

    DeviceResourcesType: TypeAlias = Sequence[SMResource | WorkqueueResource]
else:

    def __getattr__(name: str) -> object:
        # Apart from the others, so that a module which defines these classes can import the rest.
        if name != "DeviceResourcesType":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from cuda.core import SMResource, WorkqueueResource

        return Sequence[SMResource | WorkqueueResource]
