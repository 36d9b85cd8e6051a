# Building a layout axis by axis, and reading the arguments that name axes.


cdef inline int64_t as_int64(object value, str name) except? -1:
    return value if type(value) is int else as_index(value, name)


cdef inline object as_sequence(object values, str name):
    return values if type(values) is tuple else as_list(values, name, "integers")


cdef int checked_rank(Py_ssize_t ndim) except -1:
    if ndim > MAX_DIMENSIONS:
        raise ValueError(f"a layout has at most {<int>MAX_DIMENSIONS} dimensions")
    return <int>ndim


cdef int as_axis(object axis, int ndim) except -1:
    cdef int64_t number = PyNumber_Index(axis)
    if not -ndim <= number < ndim:
        raise ValueError(f"axis {axis} is out of range for {ndim} dimensions")
    return <int>(number + ndim if number < 0 else number)


cdef Order as_permutation(object axes, int ndim) except *:
    cdef Order order
    cdef uint64_t seen = 0
    cdef int count = 0, axis
    axes = as_sequence(axes, "the order of axes")
    for each in axes:
        axis = as_axis(each if type(each) is int else as_index(each, "the order of axes"), ndim)
        if not seen >> axis & 1:
            order.axes[count], seen, count = axis, seen | <uint64_t>1 << axis, count + 1
    if not count == ndim == len(axes):
        raise ValueError(f"{tuple(axes)} is not a permutation of {ndim} axes")
    return order


cdef inline Order plain_order(int ndim, bint is_reversed) noexcept:
    cdef Order order
    cdef int axis
    for axis in range(ndim):
        order.axes[axis] = ndim - 1 - axis if is_reversed else axis
    return order


cdef Order as_order(object stride_order, int ndim) except *:
    if not isinstance(stride_order, str):
        return as_permutation(stride_order, ndim)
    if stride_order not in ("C", "F"):
        raise ValueError(f"stride_order must be 'C', 'F' or axes, not {stride_order!r}")
    return plain_order(ndim, stride_order == "F")


cdef int read(_StridedLayout layout, shape, strides, itemsize, bint divide_strides) except -1:
    cdef int64_t size = as_int64(itemsize, "itemsize")
    if size <= 0:
        raise ValueError(f"itemsize must be positive, not {size}")
    layout.info.itemsize = size
    return read_layout(shape, strides, size if divide_strides else 1, &layout.info)


cdef tuple scaled(const int64_t* values, int count, int64_t factor):
    return tuple([values[axis] * factor for axis in range(count)])


cdef inline int64_t magnitude(int64_t number) noexcept:
    return -number if number < 0 else number


cdef int64_t gcd(int64_t first, int64_t second) except? -1:
    while second:
        first, second = second, first % second
    return magnitude(first)


cdef inline _StridedLayout blank(_StridedLayout like):
    """With no axes yet. Add them, and then call `finished`."""
    cdef _StridedLayout layout = _StridedLayout.__new__(_StridedLayout)
    layout.info.itemsize, layout.info.has_strides, layout.slice_offset = like.info.itemsize, True, like.slice_offset
    return layout


cdef inline int add_axis(_StridedLayout layout, int64_t extent, int64_t stride) except -1:
    cdef int axis = checked_rank(layout.info.ndim + 1) - 1
    layout.info.shape[axis], layout.info.strides[axis], layout.info.ndim = extent, stride, axis + 1
    return 0


cdef int add_axes(_StridedLayout layout, _StridedLayout source, int first) except -1:
    cdef int axis
    for axis in range(first, source.info.ndim):
        add_axis(layout, source.info.shape[axis], source.info.strides[axis])
    return 0


cdef void close_gaps(ArrayInfo* info, const Order* order) noexcept:
    cdef int64_t step = 1
    cdef int axis, position
    for axis in range(info.ndim):
        step &= info.shape[axis] != 0
    for position in reversed(range(info.ndim)):
        axis = order.axes[position]
        info.strides[axis], step = step, step * info.shape[axis]


cdef _StridedLayout packed(_StridedLayout layout, Order order):
    layout.info.has_strides = True
    close_gaps(&layout.info, &order)
    return finished(layout)


cdef bint is_contiguous(_StridedLayout layout, const Order* order) noexcept:
    cdef int64_t step = 1
    cdef int axis, position
    for position in reversed(range(layout.info.ndim)):
        axis = order.axes[position]
        if layout.info.shape[axis] != 1 and layout.info.strides[axis] != step:
            return layout.volume == 0
        step *= layout.info.shape[axis]
    return True


cdef inline bint lies_outside(const ArrayInfo* info, int axis, int other) noexcept:
    cdef int64_t step = magnitude(info.strides[axis]), other_step = magnitude(info.strides[other])
    return step > other_step or (step == other_step and info.shape[axis] > info.shape[other])


cdef _StridedLayout finished(_StridedLayout layout):
    """Work out what follows from the axes. Their sizes have been checked where they were read."""
    cdef ArrayInfo* info = &layout.info
    cdef Order c_order = plain_order(info.ndim, False), f_order = plain_order(info.ndim, True)
    cdef int64_t reach, inner_reach = 0
    cdef int axis, position
    if not info.has_strides:
        close_gaps(info, &c_order)
    layout.volume, layout.min_offset, layout.max_offset = 1, layout.slice_offset, layout.slice_offset
    for axis in range(info.ndim):
        reach = info.strides[axis] * (info.shape[axis] - 1)
        layout.volume *= info.shape[axis]
        layout.min_offset += min(reach, 0)
        layout.max_offset += max(reach, 0)
        position = axis
        while position and info.has_strides and lies_outside(info, axis, layout.order.axes[position - 1]):
            layout.order.axes[position] = layout.order.axes[position - 1]
            position -= 1
        layout.order.axes[position] = axis
    layout.is_unique = True
    for position in reversed(range(info.ndim if layout.volume else 0)):
        axis = layout.order.axes[position]
        layout.is_unique &= info.shape[axis] == 1 or magnitude(info.strides[axis]) > inner_reach
        inner_reach += magnitude(info.strides[axis]) * (info.shape[axis] - 1)
    if not layout.volume:
        layout.min_offset, layout.max_offset = 0, -1
    layout.is_contiguous_c, layout.is_contiguous_f = is_contiguous(layout, &c_order), is_contiguous(layout, &f_order)
    layout.is_contiguous_any = is_contiguous(layout, &layout.order)
    layout.is_dense = layout.is_contiguous_any and layout.slice_offset == 0
    return layout


cdef _StridedLayout merged(_StridedLayout source, uint64_t mask):
    cdef _StridedLayout layout = blank(source)
    cdef int axis
    mask &= source.flattened_axis_mask()
    if not source.info.ndim:
        add_axis(layout, 1, 1)
    for axis in range(source.info.ndim):
        if mask >> axis & 1:
            layout.info.shape[layout.info.ndim - 1] *= source.info.shape[axis]
            layout.info.strides[layout.info.ndim - 1] = source.info.strides[axis]
        else:
            add_axis(layout, source.info.shape[axis], source.info.strides[axis])
    return layout


cdef bint split(_StridedLayout source, _StridedLayout layout) except -1:
    """Give `layout` the strides that cut the runs of `source` into its shape. False if there are none."""
    cdef _StridedLayout runs = merged(source, <uint64_t>-1)
    cdef int axis, run = runs.info.ndim - 1
    cdef int64_t left = runs.info.shape[run], step = runs.info.strides[run], extent
    for axis in reversed(range(layout.info.ndim)):
        extent = layout.info.shape[axis]
        while left == 1 and run and extent != 1:
            run -= 1
            left, step = runs.info.shape[run], runs.info.strides[run]
        if left % extent:
            return False
        layout.info.strides[axis], left, step = step, left // extent, step * extent
    return True
