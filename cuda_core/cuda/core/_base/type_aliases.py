"""The aliases and protocols of `cuda.core.typing`. Import them for annotations only: it is slow."""

from typing import Literal, Protocol, TypeAlias

from cuda.bindings.driver import CUdeviceptr

DevicePointerType: TypeAlias = CUdeviceptr | int | None
ProcessStateType: TypeAlias = Literal["running", "locked", "checkpointed", "failed"]


class IsStreamType(Protocol):
    """An object that stands for a CUDA stream."""

    def __cuda_stream__(self) -> tuple[int, int]:
        """Return the protocol's version, 0, and the stream's handle."""


IsStreamType.__module__ = "cuda.core.typing"
