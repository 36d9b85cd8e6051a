from collections.abc import Iterable

from cuda.core._arrays.view import StridedMemoryView

class _StridedLayout:
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    strides_in_bytes: tuple[int, ...] | None
    stride_order: tuple[int, ...]
    itemsize: int
    ndim: int
    volume: int
    slice_offset: int
    slice_offset_in_bytes: int
    offset_bounds: tuple[int, int]
    min_offset: int
    max_offset: int
    is_contiguous_c: bool
    is_contiguous_f: bool
    is_contiguous_any: bool
    is_dense: bool
    is_unique: bool
    def __init__(
        self,
        shape: Iterable[int],
        strides: Iterable[int] | None,
        itemsize: int,
        divide_strides: bool = False,
    ) -> None: ...
    @staticmethod
    def dense(
        shape: Iterable[int], itemsize: int, stride_order: str | Iterable[int] = "C"
    ) -> _StridedLayout: ...
    @staticmethod
    def dense_like(
        other: _StridedLayout, stride_order: str | Iterable[int] = "K"
    ) -> _StridedLayout: ...
    def to_dense(self, stride_order: str | Iterable[int] = "K") -> _StridedLayout: ...
    def required_size_in_bytes(self) -> int: ...
    def permuted(self, axis_order: Iterable[int]) -> _StridedLayout: ...
    def flattened_axis_mask(self) -> int: ...
    def flattened(
        self, start_axis: int = 0, end_axis: int = -1, mask: int | None = None
    ) -> _StridedLayout: ...
    def reshaped(self, shape: Iterable[int]) -> _StridedLayout: ...
    def squeezed(self) -> _StridedLayout: ...
    def unsqueezed(self, axis: int | Iterable[int]) -> _StridedLayout: ...
    def broadcast_to(self, shape: Iterable[int]) -> _StridedLayout: ...
    def max_compatible_itemsize(
        self, max_itemsize: int = 16, data_ptr: int = 0, axis: int = -1
    ) -> int: ...
    def repacked(
        self, itemsize: int, data_ptr: int = 0, axis: int = -1, keep_dim: bool = True
    ) -> _StridedLayout: ...
    def sliced(self, slices: int | slice | tuple[int | slice, ...]) -> _StridedLayout: ...
    def __getitem__(self, slices: int | slice | tuple[int | slice, ...]) -> _StridedLayout: ...

def layout_of(array: StridedMemoryView) -> _StridedLayout: ...
