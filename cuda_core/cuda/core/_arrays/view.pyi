from collections.abc import Iterable
from typing import Any, ClassVar, Self, SupportsInt, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cuda.core._arrays.layout import _StridedLayout
from cuda.core._arrays.tensor_map import TensorMapDescriptor
from cuda.core._arrays.tensor_map_options import (
    TensorMapDescriptorOptions,
    TensorMapInterleave,
    TensorMapL2Promotion,
    TensorMapOOBFill,
    TensorMapSwizzle,
)
from cuda.core._memory.buffer import Buffer, MemoryResource, StreamLike

_StreamPointer: TypeAlias = SupportsInt | StreamLike | None

class StridedMemoryView:
    __dlpack_c_exchange_api__: ClassVar[object]
    def __init__(self, obj: object = None, stream_ptr: _StreamPointer = None) -> None: ...
    @classmethod
    def from_dlpack(cls, obj: object, stream_ptr: _StreamPointer = None) -> Self: ...
    @classmethod
    def from_cuda_array_interface(cls, obj: object, stream_ptr: _StreamPointer = None) -> Self: ...
    @classmethod
    def from_array_interface(cls, obj: object) -> Self: ...
    @classmethod
    def from_any_interface(cls, obj: object, stream_ptr: _StreamPointer = None) -> Self: ...
    @classmethod
    def from_buffer(
        cls,
        buffer: Buffer,
        shape: Iterable[int],
        strides: Iterable[int] | None = None,
        *,
        itemsize: int | None = None,
        dtype: DTypeLike | None = None,
        is_readonly: bool = False,
    ) -> Self: ...
    def view(
        self, layout: _StridedLayout | None = None, dtype: DTypeLike | None = None
    ) -> Self: ...
    def as_tensor_map(
        self,
        box_dim: tuple[int, ...] | None = None,
        *,
        options: TensorMapDescriptorOptions | None = None,
        element_strides: tuple[int, ...] | None = None,
        data_type: object = None,
        interleave: TensorMapInterleave | None = None,
        swizzle: TensorMapSwizzle | None = None,
        l2_promotion: TensorMapL2Promotion | None = None,
        oob_fill: TensorMapOOBFill | None = None,
    ) -> TensorMapDescriptor: ...
    def copy_from(
        self,
        other: object,
        stream: StreamLike | None = None,
        allocator: MemoryResource | None = None,
        blocking: bool | None = None,
    ) -> None: ...
    def copy_to(
        self,
        other: object,
        stream: StreamLike | None = None,
        allocator: MemoryResource | None = None,
        blocking: bool | None = None,
    ) -> None: ...
    @property
    def ptr(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...] | None: ...
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> np.dtype[Any] | None: ...
    @property
    def device_id(self) -> int: ...
    @property
    def is_device_accessible(self) -> bool: ...
    @property
    def readonly(self) -> bool: ...
    @property
    def exporting_obj(self) -> Any: ...
    @property
    def _layout(self) -> _StridedLayout: ...
    def _dlpack_type(self) -> tuple[int, int] | None: ...
    def _lend(self, consumer: int) -> object: ...
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...
    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class _StridedMemoryViewProxy:
    def __init__(self, obj: object) -> None: ...
    @property
    def obj(self) -> Any: ...
    @property
    def has_dlpack(self) -> bool: ...
    def view(self, stream_ptr: _StreamPointer = None) -> StridedMemoryView: ...
