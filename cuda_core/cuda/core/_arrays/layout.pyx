"""The shape and strides of an array, apart from its memory."""

cimport cython
from cpython.number cimport PyNumber_Index
from cpython.slice cimport PySlice_GetIndicesEx
from libc.stdint cimport INT64_MAX, int64_t, uint64_t

from cuda.core._arrays.reader cimport MAX_DIMENSIONS, ArrayInfo, DescribedArray, read_layout
from cuda.core._base.arguments cimport as_index, as_list


# Axes from the outermost to the innermost.
cdef struct Order:
    unsigned char axes[MAX_DIMENSIONS]


@cython.no_gc
@cython.freelist(8)  # It is too large for Python's own allocator.
cdef class _StridedLayout:
    """Maps indices to offsets, counted in items. `strides=None` means C order."""

    cdef ArrayInfo info  # Its strides are filled in even without `has_strides`.
    cdef Order order  # from the largest stride to the smallest
    cdef readonly int64_t slice_offset, volume
    cdef readonly int64_t min_offset, max_offset  # of an element; 0 and -1 if there is none
    cdef readonly bint is_contiguous_c, is_contiguous_f, is_contiguous_any, is_dense
    cdef readonly bint is_unique  # Each axis steps over all those inside it, so no two indices collide.
    cdef tuple _shape, _strides, _strides_in_bytes, _stride_order  # None until asked for

    def __init__(self, shape, strides, itemsize, divide_strides=False):
        read(self, shape, strides, itemsize, divide_strides)
        self._shape = self._strides = self._strides_in_bytes = self._stride_order = None
        finished(self)

    @staticmethod
    def dense(shape, itemsize, stride_order="C"):
        """A layout without gaps, in order "C", "F", or with the given axes outermost first."""
        cdef _StridedLayout layout = _StridedLayout.__new__(_StridedLayout)
        read(layout, shape, None, itemsize, False)
        return packed(layout, as_order(stride_order, layout.info.ndim))

    @staticmethod
    def dense_like(other, stride_order="K"):
        """`dense` with the shape and item size of `other`; "K" keeps its order of axes."""
        if not isinstance(other, _StridedLayout):
            raise TypeError(f"other must be a strided layout, not {type(other).__name__}")
        return (<_StridedLayout>other).to_dense(stride_order)

    cpdef to_dense(self, stride_order="K"):
        cdef bint keeps_order = stride_order == "K"
        cdef Order order = self.order if keeps_order else as_order(stride_order, self.info.ndim)
        if self.is_dense and isinstance(stride_order, str) and is_contiguous(self, &order):
            return self
        cdef _StridedLayout layout = blank(self)
        layout.slice_offset = 0
        add_axes(layout, self, 0)
        return packed(layout, order)

    @property
    def shape(self):
        with cython.critical_section(self):
            if self._shape is None:
                self._shape = scaled(self.info.shape, self.info.ndim, 1)
            return self._shape

    @property
    def strides(self):
        with cython.critical_section(self):
            if self._strides is None and self.info.has_strides:
                self._strides = scaled(self.info.strides, self.info.ndim, 1)
            return self._strides

    @property
    def strides_in_bytes(self):
        with cython.critical_section(self):
            if self._strides_in_bytes is None and self.info.has_strides:
                self._strides_in_bytes = scaled(self.info.strides, self.info.ndim, self.info.itemsize)
            return self._strides_in_bytes

    @property
    def stride_order(self):
        """The axes, from the largest stride to the smallest."""
        with cython.critical_section(self):
            if self._stride_order is None:
                self._stride_order = tuple(self.order.axes[:self.info.ndim])
            return self._stride_order

    @property
    def itemsize(self):
        return self.info.itemsize

    @property
    def ndim(self):
        return self.info.ndim

    @property
    def slice_offset_in_bytes(self):
        return self.slice_offset * self.info.itemsize

    @property
    def offset_bounds(self):
        return self.min_offset, self.max_offset

    def required_size_in_bytes(self):
        if self.min_offset < 0:
            raise ValueError(f"the layout reaches {-self.min_offset} items before the start of its memory")
        return (self.max_offset + 1) * self.info.itemsize

    def permuted(self, axis_order):
        cdef Order order = as_permutation(axis_order, self.info.ndim)
        cdef _StridedLayout layout = blank(self)
        cdef int axis
        for axis in order.axes[:self.info.ndim]:
            add_axis(layout, self.info.shape[axis], self.info.strides[axis])
        return finished(layout)

    cpdef uint64_t flattened_axis_mask(self) noexcept:
        """Bit `i` is set if axis `i` can merge into the axis before it."""
        cdef uint64_t mask = 0
        cdef int axis
        for axis in range(1, self.info.ndim):
            mask |= <uint64_t>(self.info.strides[axis - 1] == self.info.shape[axis] * self.info.strides[axis]) << axis
        return mask

    def flattened(self, start_axis=0, end_axis=-1, mask=None):
        """Merge the axes in the range, or those in `mask`, where their strides allow."""
        cdef uint64_t chosen = 0
        if mask is not None:
            chosen = mask & 0xFFFFFFFFFFFFFFFF
        elif self.info.ndim:
            chosen = (<uint64_t>2 << as_axis(end_axis, self.info.ndim)) - 1
            chosen &= ~(<uint64_t>1) << as_axis(start_axis, self.info.ndim)
        return finished(merged(self, chosen))

    def reshaped(self, shape):
        """The same elements in C order under a new shape, in which one extent may be -1."""
        cdef _StridedLayout layout = blank(self)
        cdef int unknown = -1
        cdef double bound = 1  # on the volume, which unlike `known` cannot overflow
        cdef int64_t known = 1, extent
        extents = as_sequence(shape, "shape")
        for each in extents:
            extent = as_int64(each, "shape")
            if extent == -1 and unknown < 0:
                unknown, extent = layout.info.ndim, 1
            add_axis(layout, extent, 0)
            known, bound = known * extent, bound * max(extent, 1) if extent >= 0 else INT64_MAX
        if bound >= INT64_MAX or (known != self.volume if unknown < 0 else not known or self.volume % known):
            raise ValueError(f"cannot reshape {self.shape} to {tuple(extents)}")
        if unknown >= 0:
            layout.info.shape[unknown] = self.volume // known
        # The stride of an axis of one element means nothing.
        if self.volume and not (split(self, layout) or split(self.squeezed(), layout)):
            raise ValueError(f"strides {self.strides} do not allow the shape {tuple(extents)}")
        return finished(layout)

    cpdef _StridedLayout squeezed(self):
        cdef _StridedLayout layout = blank(self)
        cdef int axis
        if not self.volume:
            add_axis(layout, 0, 0)
        for axis in range(self.info.ndim if self.volume else 0):
            if self.info.shape[axis] != 1:
                add_axis(layout, self.info.shape[axis], self.info.strides[axis])
        return finished(layout)

    def unsqueezed(self, axis):
        wanted = (axis,) if isinstance(axis, int) else tuple(axis)
        cdef _StridedLayout layout = blank(self)
        cdef int position, old = 0, ndim = self.info.ndim, total = checked_rank(ndim + len(wanted))
        cdef uint64_t new = 0
        for each in wanted:
            if new >> (position := as_axis(each, total)) & 1:
                raise ValueError(f"{wanted} names an axis twice")
            new |= <uint64_t>1 << position
        for position in range(total):
            if not new >> position & 1:
                add_axis(layout, self.info.shape[old], self.info.strides[old])
                old += 1
            elif old < ndim:
                add_axis(layout, 1, self.info.shape[old] * self.info.strides[old])
            else:
                add_axis(layout, 1, self.info.strides[ndim - 1] if ndim else 1)
        return finished(layout)

    def broadcast_to(self, shape):
        cdef _StridedLayout layout = blank(self)
        read_layout(shape, None, 1, &layout.info)
        cdef int axis, added = layout.info.ndim - self.info.ndim
        layout.info.has_strides = True
        for axis in range(self.info.ndim):
            if added >= 0 and self.info.shape[axis] == layout.info.shape[added + axis]:
                layout.info.strides[added + axis] = self.info.strides[axis]
            elif added < 0 or self.info.shape[axis] != 1:
                raise ValueError(f"cannot broadcast {self.shape} to {layout.shape}")
        return finished(layout)

    cdef int64_t packable_items(self, int axis) except -1:
        """The largest number of neighbouring items along `axis` that can become one item."""
        cdef int64_t count = gcd(self.info.shape[axis], self.slice_offset)
        cdef int other
        if self.info.strides[axis] != 1 or self.info.shape[axis] == 0:
            return 1
        for other in range(self.info.ndim):
            if other != axis and self.info.shape[other] > 1:
                count = gcd(count, self.info.strides[other])
        return count

    def max_compatible_itemsize(self, int64_t max_itemsize=16, int64_t data_ptr=0, axis=-1):
        """The largest item size, up to `max_itemsize`, that `repacked` accepts."""
        cdef int64_t size = self.info.itemsize
        if not self.info.ndim or max_itemsize <= size:
            return size
        cdef int64_t items = self.packable_items(as_axis(axis, self.info.ndim))
        return size * gcd(gcd(items, max_itemsize // size), data_ptr // size)

    def repacked(self, int64_t itemsize, int64_t data_ptr=0, axis=-1, bint keep_dim=True):
        """The same bytes as items of another size, split or joined along `axis`."""
        cdef int64_t old = self.info.itemsize
        if itemsize == old:
            return self
        cdef int other, chosen = as_axis(axis, self.info.ndim)
        if itemsize <= 0 or self.info.strides[chosen] != 1 or data_ptr % itemsize:
            raise ValueError(f"axis {chosen} must be contiguous and aligned to {itemsize} bytes")
        if old % itemsize and (itemsize % old or self.packable_items(chosen) % (itemsize // old)):
            raise ValueError(f"{self} cannot be repacked as items of {itemsize} bytes")
        cdef _StridedLayout layout = blank(self)
        layout.info.itemsize, layout.slice_offset = itemsize, self.slice_offset * old // itemsize
        for other in range(self.info.ndim):
            if other != chosen:
                add_axis(layout, self.info.shape[other], self.info.strides[other] * old // itemsize)
            elif keep_dim or self.info.shape[chosen] * old != itemsize:
                add_axis(layout, self.info.shape[chosen] * old // itemsize, 1)
        return finished(layout)

    cpdef sliced(self, slices):
        cdef tuple keys = slices if isinstance(slices, tuple) else (slices,)
        cdef _StridedLayout layout = blank(self)
        cdef Py_ssize_t axis, start, stop, step, count, extent
        cdef bint is_emptied = False
        if len(keys) > self.info.ndim:
            raise ValueError(f"{len(keys)} indices are too many for {self.info.ndim} dimensions")
        for axis, key in enumerate(keys):
            extent = self.info.shape[axis]
            if isinstance(key, slice):
                PySlice_GetIndicesEx(key, extent, &start, &stop, &step, &count)
                add_axis(layout, count, self.info.strides[axis] * step)
                start, is_emptied = start if count else 0, is_emptied or not count
            elif -extent <= (number := PyNumber_Index(key)) < extent:
                start = <Py_ssize_t>number % extent
            else:
                raise ValueError(f"index {key} is out of range for an extent of {extent}")
            layout.slice_offset += self.info.strides[axis] * start
        add_axes(layout, self, len(keys))
        for axis in range(layout.info.ndim if is_emptied and self.volume else 0):
            layout.info.strides[axis] = 0
        return finished(layout)

    def __getitem__(self, slices):
        return self.sliced(slices)

    def __iter__(self):
        raise TypeError("a strided layout is not iterable")

    cdef tuple key(self):
        return self.shape, scaled(self.info.strides, self.info.ndim, 1), self.info.itemsize, self.slice_offset

    def __eq__(self, other):
        return self.key() == (<_StridedLayout>other).key() if isinstance(other, _StridedLayout) else NotImplemented

    def __hash__(self):
        return hash(self.key())

    def __repr__(self):
        offset = f", _slice_offset={self.slice_offset}" if self.slice_offset else ""
        return f"_StridedLayout(shape={self.shape}, strides={self.strides}, itemsize={self.info.itemsize}{offset})"


def layout_of(DescribedArray array not None):
    cdef _StridedLayout layout = _StridedLayout.__new__(_StridedLayout)
    cdef int axis
    layout.info.itemsize, layout.info.has_strides = array.info.itemsize, array.info.has_strides
    for axis in range(array.info.ndim):
        add_axis(layout, array.info.shape[axis], array.info.strides[axis])
    return finished(layout)


include "layout_axes.pxi"
