# What indexing, transposing and reshaping do to an array's description.


cdef void spell_out_strides(ArrayInfo* info) noexcept:
    cdef int64_t step = 1
    cdef int axis
    if not info.has_strides:
        for axis in range(info.ndim - 1, -1, -1):
            info.strides[axis] = step
            step *= max(info.shape[axis], 1)
        info.has_strides = True


cdef int add_axis(ArrayInfo* info, int64_t extent, int64_t stride) except -1:
    if info.ndim == MAX_DIMENSIONS:
        raise IndexError(f"an array has at most {<int>MAX_DIMENSIONS} dimensions")
    info.shape[info.ndim], info.strides[info.ndim] = extent, stride
    info.ndim += 1
    return 0


cdef int select(ArrayInfo* info, object key) except -1:
    cdef tuple keys = key if isinstance(key, tuple) else (key,)
    cdef Py_ssize_t start, stop, step, extent
    cdef int axis = 0, named = 0, ellipses = 0
    cdef int64_t offset = 0
    spell_out_strides(info)
    cdef ArrayInfo whole = info[0]
    for key in keys:
        ellipses += key is Ellipsis
        named += key is not Ellipsis and key is not None
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    if named > whole.ndim:
        raise IndexError(f"{named} indices are too many for {whole.ndim} dimensions")
    info.ndim = 0
    for key in keys if ellipses else (*keys, Ellipsis):
        if key is None:
            add_axis(info, 1, 0)
        elif key is Ellipsis:
            for _ in range(whole.ndim - named):
                add_axis(info, whole.shape[axis], whole.strides[axis])
                axis += 1
        elif type(key) is slice:
            PySlice_GetIndicesEx(key, whole.shape[axis], &start, &stop, &step, &extent)
            add_axis(info, extent, whole.strides[axis] * (step if extent > 1 else 1))
            offset += start * whole.strides[axis] if extent else 0
            axis += 1
        else:
            offset += position_in(key, whole.shape[axis], axis) * whole.strides[axis]
            axis += 1
    if not is_empty(info):
        info.address += offset * info.itemsize
    return 0


cdef int64_t position_in(object key, int64_t extent, int axis) except -1:
    if type(key) is not int:
        # NumPy reads a bool as a mask, and an array as a list of positions.
        if isinstance(key, (bool, numpy.bool_)) or not hasattr(key, "__index__") or getattr(key, "ndim", 0):
            raise IndexError(f"an index must be an integer, a slice, ... or None, not {type(key).__name__}")
        key = PyNumber_Index(key)
    if not -extent <= key < extent:
        raise IndexError(f"index {key} is out of range for axis {axis}, whose extent is {extent}")
    return key % extent


cdef int permute(ArrayInfo* info, object axes) except -1:
    cdef int axis
    spell_out_strides(info)
    cdef ArrayInfo before = info[0]
    order = [as_index(each, "each of the axes") for each in axes]
    order = [each + info.ndim if each < 0 else each for each in order]
    if sorted(order) != list(range(info.ndim)):
        raise ValueError(f"{tuple(axes)} is not a permutation of {info.ndim} axes")
    for axis in range(info.ndim):
        info.shape[axis], info.strides[axis] = before.shape[<int>order[axis]], before.strides[<int>order[axis]]
    return 0


cdef object complete_shape(object shape, object size):
    """Work out the extent that is given as -1."""
    extents, known = [as_index(extent, "an extent of the shape") for extent in shape], 1
    for extent in extents:
        known *= 1 if extent == -1 else extent
    if extents.count(-1) == 1 and known > 0 and size % known == 0:
        extents[extents.index(-1)], known = size // known, size
    if known != size or min(extents, default=0) < 0:
        raise ValueError(f"cannot reshape {size} elements to {tuple(shape)}")
    return extents


cdef int resize_items(ArrayInfo* info, int64_t itemsize) except -1:
    """As in NumPy, the last axis takes up the difference."""
    cdef int axis, last = info.ndim - 1
    if itemsize == info.itemsize:
        return 0
    spell_out_strides(info)
    if last < 0 or (info.strides[last] != 1 and info.shape[last] > 1 and not is_empty(info)):
        raise ValueError("to change the size of the items, the array needs a last axis without gaps")
    if info.shape[last] * info.itemsize % itemsize:
        raise ValueError(
            f"the last axis has {info.shape[last] * info.itemsize} bytes, which is not a multiple of {itemsize}"
        )
    for axis in range(last):
        if info.strides[axis] * info.itemsize % itemsize and info.shape[axis] > 1 and not is_empty(info):
            raise ValueError(f"the step of axis {axis} is not a multiple of {itemsize} bytes: use copy() first")
        info.strides[axis] = info.strides[axis] * info.itemsize // itemsize
    info.shape[last], info.strides[last] = info.shape[last] * info.itemsize // itemsize, 1
    info.itemsize = itemsize
    return 0
