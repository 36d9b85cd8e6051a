# A copy reduced to its geometry: runs of bytes, and the axes along which they repeat.


cdef struct Axis:
    int64_t extent
    int64_t dst  # steps in bytes
    int64_t src

cdef struct Plan:
    uintptr_t dst
    uintptr_t src
    int64_t width
    int ndim
    Axis axes[MAX_DIMENSIONS + 1]  # the innermost first


cdef void plan_copy(Plan* plan, const ArrayInfo* dst, const ArrayInfo* src) noexcept:
    """`src` is broadcast to the shape of `dst`, and is NULL for a fill."""
    cdef int64_t dense_dst = 1, dense_src = 1
    cdef int axis, theirs
    cdef Axis* each
    plan.dst, plan.src, plan.width, plan.ndim = dst.address, 0 if src == NULL else src.address, dst.itemsize, dst.ndim
    for axis in range(dst.ndim - 1, -1, -1):
        each = &plan.axes[dst.ndim - 1 - axis]
        each[0] = Axis(dst.shape[axis], (dst.strides[axis] if dst.has_strides else dense_dst) * dst.itemsize, 0)
        dense_dst *= dst.shape[axis]
        theirs = -1 if src == NULL else axis - dst.ndim + src.ndim
        if theirs >= 0 and src.shape[theirs] != 1:
            each.src = (src.strides[theirs] if src.has_strides else dense_src) * src.itemsize
            dense_src *= src.shape[theirs]
    simplify(plan)


cdef void simplify(Plan* plan) noexcept:
    """Put the axes in the order of the destination's memory, and merge what can be merged."""
    cdef int count = 0, index, place
    cdef Axis axis
    cdef Axis* inner
    for index in range(plan.ndim):
        axis = plan.axes[index]
        if axis.extent == 1 or (axis.dst == 0 and axis.src == 0):
            continue
        if axis.dst < 0:
            plan.dst += axis.dst * (axis.extent - 1)
            plan.src += axis.src * (axis.extent - 1)
            axis.dst, axis.src = -axis.dst, -axis.src
        place = count
        while place and plan.axes[place - 1].dst > axis.dst:
            plan.axes[place] = plan.axes[place - 1]
            place -= 1
        plan.axes[place] = axis
        count += 1
    plan.ndim = 0
    for index in range(count):
        axis, inner = plan.axes[index], &plan.axes[max(plan.ndim - 1, 0)]
        if plan.ndim == 0 and axis.dst == axis.src == plan.width:
            plan.width *= axis.extent
        elif plan.ndim and axis.dst == inner.dst * inner.extent and axis.src == inner.src * inner.extent:
            inner.extent *= axis.extent
        else:
            plan.axes[plan.ndim] = axis
            plan.ndim += 1


cdef void swap_sides(Plan* plan) noexcept:
    cdef int index
    plan.dst, plan.src = plan.src, plan.dst
    for index in range(plan.ndim):
        plan.axes[index].dst, plan.axes[index].src = plan.axes[index].src, plan.axes[index].dst


cdef int64_t packed_size(const Plan* plan) noexcept:
    """The bytes of the destination. An axis that does not step there counts once."""
    cdef int64_t size = plan.width
    cdef int index
    for index in range(plan.ndim):
        if plan.axes[index].dst:
            size *= plan.axes[index].extent
    return size


cdef void route_through(const Plan* plan, uintptr_t packed, Plan* inward, Plan* outward) noexcept:
    """Split a copy in two: into the destination's elements packed in its order, and out of them."""
    cdef int64_t step = plan.width
    cdef int index
    inward[0] = outward[0] = plan[0]
    inward.dst = outward.src = packed
    for index in range(plan.ndim):
        inward.axes[index].dst = outward.axes[index].src = step if plan.axes[index].dst else 0
        if plan.axes[index].dst:
            step *= plan.axes[index].extent


cdef void halve(const Plan* plan, int index, Plan* first, Plan* second) noexcept:
    cdef int64_t half = plan.axes[index].extent // 2
    first[0] = second[0] = plan[0]
    first.axes[index].extent = half
    second.axes[index].extent -= half
    second.dst += half * plan.axes[index].dst
    second.src += half * plan.axes[index].src
    simplify(first)
    simplify(second)


cdef bint may_collide(const Plan* plan) noexcept:
    """False if each axis of the destination steps over all the axes inside it."""
    cdef int64_t reach = plan.width
    cdef int index
    for index in range(plan.ndim):
        if plan.axes[index].dst < reach:
            return True
        reach += plan.axes[index].dst * (plan.axes[index].extent - 1)
    return False


cdef bint may_overlap(const Plan* plan) noexcept:
    cdef uintptr_t dst_end = plan.dst + plan.width, src_start = plan.src, src_end = plan.src + plan.width
    cdef int64_t reach
    cdef int index
    for index in range(plan.ndim):
        dst_end += plan.axes[index].dst * (plan.axes[index].extent - 1)
        reach = plan.axes[index].src * (plan.axes[index].extent - 1)
        src_start, src_end = src_start + min(reach, 0), src_end + max(reach, 0)
    return src_start < dst_end and plan.dst < src_end
