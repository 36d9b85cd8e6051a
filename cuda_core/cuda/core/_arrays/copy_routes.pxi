# The way that a copy takes, by where its two sides are.
#
# A kernel rearranges what is on the stream's device. Whatever is elsewhere crosses the bus in the
# order of its own memory, and is rearranged on the device.


cdef enum Place:
    LOCAL       # on the stream's device, or managed
    MAPPED      # pinned, or another device's: kernels reach it, but slowly
    UNMAPPED    # the same, where only the driver's copies reach it
    PAGEABLE

cdef enum:
    LEAST_ROW_BYTES = 256  # the driver copies narrower rows slowly

cdef int64_t most_scratch_bytes = 256 << 20


def limit_scratch(int64_t size):
    """Set how much device memory a copy across the bus may take to rearrange its elements."""
    global most_scratch_bytes
    most_scratch_bytes = size


cdef Place place_of(StridedMemoryView view, Context context) except *:
    cdef DLDevice device = view.locate()
    cdef unsigned int kind = 0, managed = 0
    cdef cydriver.CUdeviceptr mapped = 0
    cdef cydriver.CUpointer_attribute[3] names = [
        cydriver.CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        cydriver.CU_POINTER_ATTRIBUTE_IS_MANAGED,
        cydriver.CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
    ]
    cdef void* values[3]
    if device.device_type == kDLCUDA and device.device_id == context._device_id:
        return LOCAL
    values[0], values[1], values[2] = &kind, &managed, &mapped
    with nogil:
        pushed = enter_context(context._pointer)
        status = cydriver.cuPointerGetAttributes(3, names, values, view.info.address)
        leave_context(pushed)
    check(status, "cuPointerGetAttributes")
    if kind == 0:
        return PAGEABLE
    if managed:
        return LOCAL
    # Access to another device's pool can be withdrawn, and its addresses do not show that.
    return MAPPED if mapped == view.info.address and kind == cydriver.CU_MEMORYTYPE_HOST else UNMAPPED


cdef Buffer scratch_for(Work work, size_t size, Allocator allocator):
    if allocator is None:
        allocator = as_device(work.stream.get_context()._device_id).memory_resource
    cdef Buffer scratch = allocator.take(size, work.stream)
    scratch.used_by(work, True, False)
    if not scratch.is_device_accessible:
        raise ValueError("allocator must give memory that the device can reach")
    return scratch


cdef int cross(Work work, Plan* plan, Place far, bint uploads) except -1:
    """The plan's destination stands for the far side, whichever way the bytes go, and its source is packed."""
    cdef HostLayout host
    cdef int index
    simplify(plan)
    if far == PAGEABLE and not work.is_captured and (plan.ndim or plan.width >= staging.limits.least_bytes):
        host.address, host.width, host.ndim = <char*>plan.dst, plan.width, plan.ndim
        for index in range(plan.ndim):
            host.extents[index], host.steps[index] = plan.axes[index].extent, plan.axes[index].dst
        return transfer(work.stream, plan.src, &host, uploads)
    if uploads:
        swap_sides(plan)
        simplify(plan)
    if far == MAPPED and plan.ndim and (plan.ndim > 1 or plan.width < LEAST_ROW_BYTES):
        return run_kernel(work.stream, plan, NULL)
    return copy_rows(work.stream, plan)


cdef bint is_packed(const Plan* plan) noexcept:
    """Whether the source has the destination's elements in their order, without gaps."""
    cdef int64_t step = plan.width
    cdef int index
    for index in range(plan.ndim):
        if plan.axes[index].src != step or plan.axes[index].dst == 0:
            return False
        step *= plan.axes[index].extent
    return True


cdef int cross_and_rearrange(Work work, Plan* plan, Place far, bint uploads, Buffer scratch) except -1:
    """The plan is as for `cross`, but its source may have any layout."""
    cdef Plan first, second
    if is_packed(plan):
        return cross(work, plan, far, uploads)
    if packed_size(plan) > <int64_t>scratch.nbytes:
        halve(plan, plan.ndim - 1, &first, &second)
        cross_and_rearrange(work, &first, far, uploads, scratch)
        return cross_and_rearrange(work, &second, far, uploads, scratch)
    route_through(plan, scratch.address, &first, &second)
    if uploads:
        cross(work, &second, far, True)
        swap_sides(&first)
    simplify(&first)
    run_kernel(work.stream, &first, NULL)
    return 0 if uploads else cross(work, &second, far, False)


cdef int route(Work work, Plan* plan, Place dst, Place src, Allocator allocator) except -1:
    cdef Plan inward, outward
    cdef Place far = src if dst == LOCAL else dst
    cdef bint overlaps = may_overlap(plan)
    if overlaps or (dst != LOCAL and src != LOCAL and plan.ndim):
        route_through(plan, scratch_for(work, packed_size(plan), allocator).address, &inward, &outward)
        simplify(&inward)
        simplify(&outward)
        route(work, &inward, LOCAL, src, allocator)
        return route(work, &outward, dst, LOCAL, allocator)
    if dst == LOCAL and src == LOCAL and plan.ndim:
        return run_kernel(work.stream, plan, NULL)
    if (dst == LOCAL) == (src == LOCAL):
        return copy_run(work.stream, plan.dst, plan.src, plan.width)
    if far != PAGEABLE and plan.ndim == 1 and plan.width >= LEAST_ROW_BYTES and is_pitched(plan, 0):
        return copy_rows(work.stream, plan)
    if dst == LOCAL:
        swap_sides(plan)
        simplify(plan)
    scratch = None if is_packed(plan) else scratch_for(work, min(packed_size(plan), most_scratch_bytes), allocator)
    return cross_and_rearrange(work, plan, far, dst == LOCAL, scratch)
