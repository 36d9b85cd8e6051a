# Copying between buffers, and the value that a fill repeats.


cdef enum:
    LARGE_COPY = 4 << 20


cdef bint copy_pageable(Buffer dst, Buffer src, Stream stream) except -1:
    """False, having done nothing, unless one side is pageable memory and the other is a device's."""
    if dst.resource is not None and src.resource is not None and not (dst.is_host_only() or src.is_host_only()):
        return False
    from cuda.core._memory.staging import copy_if_pageable

    return copy_if_pageable(stream, dst.address, src.address, src.nbytes)


cdef int copy(Buffer dst, Buffer src, object stream, object options) except -1:
    cdef cydriver.CUresult status
    check_open(dst)
    check_open(src)
    cdef Stream queue = as_stream(stream)
    if dst.nbytes != src.nbytes:
        raise ValueError(f"buffer sizes mismatch: src has {src.nbytes} bytes, dst {dst.nbytes}")
    if options is not None:
        from cuda.core._memory.batch import copy_batch
        copy_batch(queue, [src], [dst], options=[options])
        return 0
    if src.nbytes == 0:
        return 0
    cdef Work work = begin_work(queue)
    try:
        src.used_by(work, False, False)
        dst.used_by(work, True, False)
        if src.nbytes < LARGE_COPY or work.is_captured or not copy_pageable(dst, src, queue):
            with nogil:
                status = cydriver.cuMemcpyAsync(dst.address, src.address, src.nbytes, queue._pointer)
            check(status, "cuMemcpyAsync")
    except BaseException:
        work.finish_after_failure()
        raise
    return work.finish()


cdef int read_pattern(object value, uint32_t* pattern) except -1:
    """Return the width of a fill value in bytes."""
    if type(value) is int or (not PyObject_CheckBuffer(value) and hasattr(value, "__index__")):
        value = PyNumber_Index(value)
        if not 0 <= value <= 255:
            raise OverflowError(f"an int value must be from 0 to 255, not {value}; pass bytes")
        pattern[0] = value
        return 1
    try:
        data = memoryview(value).tobytes()
    except TypeError:
        raise TypeError(f"value must be an int or bytes-like, not {type(value).__name__}") from None
    if len(data) not in (1, 2, 4):
        raise ValueError(f"value must be 1, 2, or 4 bytes, not {len(data)}")
    pattern[0] = int.from_bytes(data, sys.byteorder)
    return len(data)


def as_pattern(value):
    """A fill value and its width in bytes."""
    cdef uint32_t pattern = 0
    cdef int width = read_pattern(value, &pattern)
    return pattern, width
