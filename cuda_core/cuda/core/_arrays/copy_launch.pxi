# Carrying out a plan on a stream: with a kernel of copy_kernels.py, or with the driver's rows.


cdef enum Kind:
    COPY
    FILL
    TRANSPOSE

cdef enum:
    KERNEL_AXES = 8
    MOST_WORDS = 1 << 30  # the kernels' division is exact below 2**31
    LEAST_TILED_EXTENT = 16
    SECTOR_BYTES = 32
    MOST_PITCH = 0x7FFFFFFF


@cython.final
@cython.internal
cdef class CopyKernel:
    """It is loaded for the life of the process, in every context."""

    cdef cydriver.CUkernel handle
    cdef unsigned int threads, words_per_block, tile_side


cdef dict kernels = {}


cdef CopyKernel copy_kernel(Kind kind, int word, int ndim):
    cdef cydriver.CUlibrary library
    cdef const char* text
    cdef const char* name
    key = <int>kind << 16 | word << 8 | ndim
    cdef CopyKernel kernel = kernels.get(key)
    if kernel is not None:
        return kernel
    from cuda.core._arrays import copy_kernels

    label = ("copy", "fill", "transpose")[<int>kind]
    source, symbol = copy_kernels.kernel_text(label, word, ndim), f"array_{label}".encode()
    text, name, kernel = source, symbol, CopyKernel()
    kernel.threads, kernel.tile_side = copy_kernels.THREADS, copy_kernels.tile_side(word)
    kernel.words_per_block = copy_kernels.THREADS * copy_kernels.WORDS_PER_THREAD
    with nogil:
        mode = relax_capture_mode()
        try:
            check(cydriver.cuLibraryLoadData(&library, text, NULL, NULL, 0, NULL, NULL, 0), "cuLibraryLoadData")
            check(cydriver.cuLibraryGetKernel(&kernel.handle, library, name), "cuLibraryGetKernel")
        finally:
            restore_capture_mode(mode)
    return kernels.setdefault(key, kernel)


cdef int widest_word(const Plan* plan) noexcept:
    cdef uint64_t bits = plan.dst | plan.src | <uint64_t>plan.width | 16
    cdef int index
    for index in range(plan.ndim):
        bits |= <uint64_t>(plan.axes[index].dst | plan.axes[index].src)
    return bits & (~bits + 1)


cdef int axis_to_tile(const Plan* plan) noexcept:
    """The axis along which the source is best read, or 0 if the destination's will do."""
    cdef int best = 0, index
    if plan.axes[0].extent < LEAST_TILED_EXTENT or llabs(plan.axes[0].src) < SECTOR_BYTES:
        return 0
    for index in range(1, plan.ndim):
        step = llabs(plan.axes[index].src)
        if plan.axes[index].extent >= LEAST_TILED_EXTENT and 0 < step < llabs(plan.axes[best].src):
            best = index
    return best


cdef int run_kernel(Stream stream, const Plan* plan, const uint64_t* value) except -1:
    """`value` is NULL for a copy. For a fill it has 16 bytes of the pattern."""
    cdef uint64_t values[4 + 5 * KERNEL_AXES]
    cdef void* pointers[4 + 5 * KERNEL_AXES]
    cdef Axis axes[KERNEL_AXES]
    cdef Plan first, second
    cdef int word = widest_word(plan), ndim = 0, index, tiled = 0
    cdef int64_t count = packed_size(plan) // word, blocks = 1
    cdef uint64_t extent, shift
    if plan.ndim >= KERNEL_AXES or count > MOST_WORDS:
        if plan.ndim:
            halve(plan, plan.ndim - 1, &first, &second)
        else:
            first = second = plan[0]
            first.width = count // 2 * word
            second.dst, second.src = plan.dst + first.width, plan.src + first.width
            second.width -= first.width
        run_kernel(stream, &first, value)
        return run_kernel(stream, &second, value)

    if plan.width > word or plan.ndim == 0:
        axes[0], ndim = Axis(plan.width // word, word, word), 1
    for index in range(plan.ndim):
        axes[ndim] = plan.axes[index]
        ndim += 1
    if plan.width == word and plan.ndim > 1:
        tiled = axis_to_tile(plan)
    cdef CopyKernel kernel = copy_kernel(FILL if value != NULL else TRANSPOSE if tiled else COPY, word, ndim)
    values[0], values[1], values[2], values[3] = plan.dst, plan.src, count, 0
    if value != NULL:
        values[1], values[3] = value[0], value[1]
    if tiled:
        axes[1], axes[tiled] = plan.axes[tiled], plan.axes[1]
        for index in range(2):
            values[2 + index] = axes[index].extent
            axes[index].extent = (axes[index].extent + kernel.tile_side - 1) // kernel.tile_side
    for index in range(ndim):
        extent, shift = axes[index].extent, 0
        while <uint64_t>1 << shift < extent:
            shift += 1
        values[4 + 5 * index] = extent
        values[5 + 5 * index] = (((<uint64_t>1 << shift) - extent) << 32) // extent + 1
        values[6 + 5 * index] = shift
        values[7 + 5 * index] = axes[index].dst
        values[8 + 5 * index] = axes[index].src
        blocks *= axes[index].extent
    if not tiled:
        blocks = (count + kernel.words_per_block - 1) // kernel.words_per_block
    for index in range(4 + 5 * ndim):
        pointers[index] = &values[index]
    with nogil:
        status = cydriver.cuLaunchKernel(
            <cydriver.CUfunction>kernel.handle, blocks, 1, 1, kernel.threads, 1, 1, 0, stream._pointer, pointers, NULL
        )
    return check(status, "cuLaunchKernel")


cdef int copy_run(Stream stream, uintptr_t dst, uintptr_t src, size_t size) except -1:
    with nogil:
        return check(cydriver.cuMemcpyAsync(dst, src, size, stream._pointer), "cuMemcpyAsync")


cdef inline bint is_pitched(const Plan* plan, int index) noexcept:
    return plan.width <= plan.axes[index].dst <= MOST_PITCH and plan.width <= plan.axes[index].src <= MOST_PITCH


cdef int copy_rows(Stream stream, const Plan* plan) except -1:
    """For memory that no kernel can reach. Each call takes the longest axis that the driver can step along."""
    cdef cydriver.CUDA_MEMCPY2D rows
    cdef Plan first, second
    cdef int longest = -1, index
    if plan.ndim == 0:
        return copy_run(stream, plan.dst, plan.src, plan.width)
    for index in range(plan.ndim):
        if is_pitched(plan, index) and (longest < 0 or plan.axes[index].extent > plan.axes[longest].extent):
            longest = index
    if plan.ndim > 1 or longest < 0:
        halve(plan, 1 if longest == 0 else 0, &first, &second)
        copy_rows(stream, &first)
        return copy_rows(stream, &second)
    memset(&rows, 0, sizeof(rows))
    rows.dstMemoryType = rows.srcMemoryType = cydriver.CU_MEMORYTYPE_UNIFIED
    rows.dstDevice, rows.dstPitch = plan.dst, plan.axes[0].dst
    rows.srcDevice, rows.srcPitch = plan.src, plan.axes[0].src
    rows.WidthInBytes, rows.Height = plan.width, plan.axes[0].extent
    with nogil:
        return check(cydriver.cuMemcpy2DAsync(&rows, stream._pointer), "cuMemcpy2DAsync")


cdef int set_run(Stream stream, uintptr_t dst, uint32_t pattern, size_t period, size_t size) except -1:
    cdef cydriver.CUresult status
    with nogil:
        if period == 1:
            status = cydriver.cuMemsetD8Async(dst, <unsigned char>pattern, size, stream._pointer)
        elif period == 2:
            status = cydriver.cuMemsetD16Async(dst, <unsigned short>pattern, size // 2, stream._pointer)
        else:
            status = cydriver.cuMemsetD32Async(dst, pattern, size // 4, stream._pointer)
    return check(status, "cuMemsetAsync")
