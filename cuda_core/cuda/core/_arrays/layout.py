"""The shape and strides of an array, apart from its memory."""

from __future__ import annotations

from itertools import pairwise
from math import gcd, prod
from operator import index

from cuda.core._base.integers import as_index
from cuda.core._base.sequences import as_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence


def _dense_strides(shape: Sequence[int], order: Sequence[int]) -> tuple[int, ...]:
    """Strides without gaps, where `order` lists the axes from outermost to innermost."""
    strides, step = [0] * len(shape), 0 if 0 in shape else 1
    for axis in reversed(order):
        strides[axis] = step
        step *= shape[axis]
    return tuple(strides)


def _integers(values: Iterable[int], name: str) -> tuple[int, ...]:
    return tuple([as_index(value, name) for value in as_list(values, name, "integers")])


def _axis(axis: int, ndim: int) -> int:
    if not -ndim <= index(axis) < ndim:
        raise ValueError(f"axis {axis} is out of range for {ndim} dimensions")
    return axis % ndim


def _permutation(axes: Iterable[int], ndim: int) -> list[int]:
    order = [_axis(axis, ndim) for axis in _integers(axes, "the order of axes")]
    if sorted(order) != list(range(ndim)):
        raise ValueError(f"{tuple(order)} is not a permutation of {ndim} axes")
    return order


class _StridedLayout:
    """Maps indices to offsets, counted in items. `strides=None` means C order."""

    __slots__ = ("_itemsize", "_offset", "_shape", "_strides")

    def __init__(
        self,
        shape: Iterable[int],
        strides: Iterable[int] | None,
        itemsize: int,
        divide_strides: bool = False,
    ) -> None:
        self._shape = _integers(shape, "shape")
        self._strides = None if strides is None else _integers(strides, "strides")
        self._itemsize = itemsize = as_index(itemsize, "itemsize")
        self._offset = 0
        if itemsize <= 0:
            raise ValueError(f"itemsize must be positive, not {itemsize}")
        if min(self._shape, default=0) < 0:
            raise ValueError(f"shape {self._shape} has a negative extent")
        if self._strides is None:
            return
        if len(self._strides) != len(self._shape):
            raise ValueError(f"strides {self._strides} and shape {self._shape} differ in length")
        if divide_strides:
            if any(stride % itemsize for stride in self._strides):
                raise ValueError(f"strides {self._strides} are not divisible by {itemsize}")
            self._strides = tuple(stride // itemsize for stride in self._strides)

    @classmethod
    def dense(
        cls, shape: Iterable[int], itemsize: int, stride_order: str | Iterable[int] = "C"
    ) -> _StridedLayout:
        """A layout without gaps, in order "C", "F", or with the given axes outermost first."""
        shape = _integers(shape, "shape")
        order = list(range(len(shape)))
        if stride_order == "F":
            order.reverse()
        elif not isinstance(stride_order, str):
            order = _permutation(stride_order, len(shape))
        elif stride_order != "C":
            raise ValueError(f"stride_order must be 'C', 'F' or axes, not {stride_order!r}")
        return cls(shape, _dense_strides(shape, order), itemsize)

    @classmethod
    def dense_like(
        cls, other: _StridedLayout, stride_order: str | Iterable[int] = "K"
    ) -> _StridedLayout:
        """`dense` with the shape and item size of `other`; "K" keeps its order of axes."""
        if not isinstance(other, _StridedLayout):
            raise TypeError(f"other must be a strided layout, not {type(other).__name__}")
        if other.is_dense and isinstance(stride_order, str):
            fits = {"K": True, "C": other.is_contiguous_c, "F": other.is_contiguous_f}
            if fits.get(stride_order):
                return other
        order = other.stride_order if stride_order == "K" else stride_order
        return cls.dense(other.shape, other.itemsize, order)

    def to_dense(self, stride_order: str | Iterable[int] = "K") -> _StridedLayout:
        return self.dense_like(self, stride_order)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def strides(self) -> tuple[int, ...] | None:
        return self._strides

    @property
    def itemsize(self) -> int:
        return self._itemsize

    @property
    def slice_offset(self) -> int:
        return self._offset

    @property
    def slice_offset_in_bytes(self) -> int:
        return self._offset * self._itemsize

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def volume(self) -> int:
        return prod(self._shape)

    @property
    def strides_in_bytes(self) -> tuple[int, ...] | None:
        if self._strides is None:
            return None
        return tuple([stride * self._itemsize for stride in self._strides])

    @property
    def _steps(self) -> tuple[int, ...]:
        if self._strides is None:
            return _dense_strides(self._shape, range(self.ndim))
        return self._strides

    @property
    def _axes(self) -> list[tuple[int, int]]:
        return list(zip(self._shape, self._steps, strict=True))

    @property
    def stride_order(self) -> tuple[int, ...]:
        """The axes, from the largest stride to the smallest."""
        if self._strides is None:
            return tuple(range(self.ndim))
        axes = self._axes
        return tuple(sorted(range(self.ndim), key=lambda i: (-abs(axes[i][1]), -axes[i][0])))

    def _is_contiguous(self, order: Sequence[int]) -> bool:
        pairs = zip(self._axes, _dense_strides(self._shape, order), strict=True)
        return 0 in self._shape or all(n == 1 or step == dense for (n, step), dense in pairs)

    @property
    def is_contiguous_c(self) -> bool:
        return self._strides is None or self._is_contiguous(range(self.ndim))

    @property
    def is_contiguous_f(self) -> bool:
        return self._is_contiguous(range(self.ndim)[::-1])

    @property
    def is_contiguous_any(self) -> bool:
        return self._is_contiguous(self.stride_order)

    @property
    def is_dense(self) -> bool:
        return self._offset == 0 and self.is_contiguous_any

    @property
    def is_unique(self) -> bool:
        """True if each axis steps over all the axes inside it, so no two indices can collide."""
        reach = 0
        for step, extent in sorted((abs(step), n) for n, step in self._axes if n > 1):
            if step <= reach:
                return 0 in self._shape
            reach += step * (extent - 1)
        return True

    @property
    def offset_bounds(self) -> tuple[int, int]:
        """The lowest and highest offset of an element, or (0, -1) if there is none."""
        if 0 in self._shape:
            return 0, -1
        reaches = [step * (extent - 1) for extent, step in self._axes]
        return (
            self._offset + sum(reach for reach in reaches if reach < 0),
            self._offset + sum(reach for reach in reaches if reach > 0),
        )

    @property
    def min_offset(self) -> int:
        return self.offset_bounds[0]

    @property
    def max_offset(self) -> int:
        return self.offset_bounds[1]

    def required_size_in_bytes(self) -> int:
        low, high = self.offset_bounds
        if low < 0:
            raise ValueError(f"the layout reaches {-low} items before the start of its memory")
        return (high + 1) * self._itemsize

    def _with_axes(self, axes: Sequence[tuple[int, int]], offset: int = 0) -> _StridedLayout:
        layout = _StridedLayout([n for n, _ in axes], [step for _, step in axes], self._itemsize)
        layout._offset = self._offset + offset
        return layout

    def permuted(self, axis_order: Iterable[int]) -> _StridedLayout:
        axes = self._axes
        return self._with_axes([axes[axis] for axis in _permutation(axis_order, self.ndim)])

    def flattened_axis_mask(self) -> int:
        """Bit `i` is set if axis `i` can merge into the axis before it."""
        pairs = enumerate(pairwise(self._axes), 1)
        return sum(1 << axis for axis, ((_, outer), (n, step)) in pairs if outer == n * step)

    def flattened(
        self, start_axis: int = 0, end_axis: int = -1, mask: int | None = None
    ) -> _StridedLayout:
        """Merge the axes in the range, or those in `mask`, where their strides allow."""
        if not self.ndim:
            return self._with_axes([(1, 1)])
        if mask is None:
            mask = (2 << _axis(end_axis, self.ndim)) - 1 & -(2 << _axis(start_axis, self.ndim))
        mask &= self.flattened_axis_mask()
        merged: list[tuple[int, int]] = []
        for axis, (extent, step) in enumerate(self._axes):
            if mask >> axis & 1:
                merged[-1] = merged[-1][0] * extent, step
            else:
                merged.append((extent, step))
        return self._with_axes(merged)

    def reshaped(self, shape: Iterable[int]) -> _StridedLayout:
        """The same elements in C order under a new shape, in which one extent may be -1."""
        wanted = list(_integers(shape, "shape"))
        known = prod(extent for extent in wanted if extent != -1)
        if wanted.count(-1) == 1 and known:
            wanted[wanted.index(-1)] = self.volume // known
        if min(wanted, default=0) < 0 or prod(wanted) != self.volume:
            raise ValueError(f"cannot reshape {self._shape} to {tuple(wanted)}")
        if not self.volume:
            return self._with_axes([(extent, 0) for extent in wanted])
        try:
            return self._with_axes(self.flattened()._split_into(wanted))
        except ValueError:  # The stride of an axis of one element means nothing.
            return self._with_axes(self.squeezed().flattened()._split_into(wanted))

    def _split_into(self, wanted: Sequence[int]) -> list[tuple[int, int]]:
        runs = self._axes
        left, step = runs.pop()
        axes = []
        for extent in reversed(wanted):
            while left == 1 and runs and extent != 1:
                left, step = runs.pop()
            if left % extent:
                raise ValueError(f"strides {self._steps} do not allow the shape {tuple(wanted)}")
            axes.append((extent, step))
            left, step = left // extent, step * extent
        return axes[::-1]

    def squeezed(self) -> _StridedLayout:
        axes = [axis for axis in self._axes if axis[0] != 1]
        return self._with_axes(axes if self.volume else [(0, 0)])

    def unsqueezed(self, axis: int | Iterable[int]) -> _StridedLayout:
        wanted = [axis] if isinstance(axis, int) else list(axis)
        positions = {_axis(position, self.ndim + len(wanted)) for position in wanted}
        if len(positions) != len(wanted):
            raise ValueError(f"{tuple(wanted)} names an axis twice")
        axes = self._axes
        last = axes[-1][1] if axes else 1
        for position in sorted(positions):
            axes.insert(position, (1, prod(axes[position]) if position < len(axes) else last))
        return self._with_axes(axes)

    def broadcast_to(self, shape: Iterable[int]) -> _StridedLayout:
        shape = _integers(shape, "shape")
        padded = [(1, 0)] * (len(shape) - self.ndim) + self._axes
        pairs = list(zip(padded, shape, strict=False))
        if len(shape) < self.ndim or any(old not in (1, new) for (old, _), new in pairs):
            raise ValueError(f"cannot broadcast {self._shape} to {shape}")
        return self._with_axes([(new, step if old == new else 0) for (old, step), new in pairs])

    def _packable_items(self, axis: int) -> int:
        """The largest number of neighbouring items along `axis` that can become one item."""
        axes = self._axes
        extent, step = axes.pop(axis)
        if step != 1 or extent == 0:
            return 1
        return gcd(extent, self._offset, *(step for extent, step in axes if extent > 1))

    def max_compatible_itemsize(
        self, max_itemsize: int = 16, data_ptr: int = 0, axis: int = -1
    ) -> int:
        """The largest item size, up to `max_itemsize`, that `repacked` accepts."""
        if not self.ndim or max_itemsize <= self._itemsize:
            return self._itemsize
        limits = self._packable_items(_axis(axis, self.ndim)), max_itemsize // self._itemsize
        return self._itemsize * gcd(*limits, data_ptr // self._itemsize)

    def repacked(
        self, itemsize: int, data_ptr: int = 0, axis: int = -1, keep_dim: bool = True
    ) -> _StridedLayout:
        """The same bytes as items of another size, split or joined along `axis`."""
        if itemsize == self._itemsize:
            return self
        axis, axes, old = _axis(axis, self.ndim), self._axes, self._itemsize
        if itemsize <= 0 or axes[axis][1] != 1 or data_ptr % itemsize:
            raise ValueError(f"axis {axis} must be contiguous and aligned to {itemsize} bytes")
        if old % itemsize and (itemsize % old or self._packable_items(axis) % (itemsize // old)):
            raise ValueError(f"{self} cannot be repacked as items of {itemsize} bytes")
        packed = [(extent, step * old // itemsize) for extent, step in axes]
        packed[axis] = axes[axis][0] * old // itemsize, 1
        if not keep_dim and packed[axis][0] == 1:
            del packed[axis]
        layout = self._with_axes(packed)
        layout._itemsize, layout._offset = itemsize, self._offset * old // itemsize
        return layout

    def sliced(self, slices: int | slice | tuple[int | slice, ...]) -> _StridedLayout:
        keys = slices if isinstance(slices, tuple) else (slices,)
        if len(keys) > self.ndim:
            raise ValueError(f"{len(keys)} indices are too many for {self.ndim} dimensions")
        axes, kept, offset = self._axes, [], 0
        for key, (extent, step) in zip(keys, axes, strict=False):
            if isinstance(key, slice):
                chosen = range(extent)[key]
                kept.append((len(chosen), step * chosen.step))
                offset += step * chosen.start if chosen else 0
            elif -extent <= index(key) < extent:
                offset += step * (key % extent)
            else:
                raise ValueError(f"index {key} is out of range for an extent of {extent}")
        kept += axes[len(keys) :]
        if self.volume and any(extent == 0 for extent, _ in kept):
            kept = [(extent, 0) for extent, _ in kept]
        return self._with_axes(kept, offset)

    __getitem__ = sliced
    __iter__ = None

    def _key(self) -> tuple[object, ...]:
        return self._shape, self._steps, self._itemsize, self._offset

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, _StridedLayout) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        offset = f", _slice_offset={self._offset}" if self._offset else ""
        fields = f"shape={self._shape}, strides={self._strides}, itemsize={self._itemsize}"
        return f"_StridedLayout({fields}{offset})"
