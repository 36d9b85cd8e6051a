# Prefetching and discarding managed memory, and the advice that guides its migration.


ctypedef cydriver.CUresult (*Advise)(Address, size_t, int, Location) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*Prefetch)(
    Address, size_t, Location, unsigned int, cydriver.CUstream
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*MoveBatch)(
    Address*, size_t*, size_t, Location*, size_t*, size_t, unsigned long long, cydriver.CUstream
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*DiscardBatch)(
    Address*, size_t*, size_t, unsigned long long, cydriver.CUstream
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil

cdef Advise advise_one = <Advise>function_of_cuda_13("cuMemAdvise", "_v2")
cdef Prefetch prefetch_one = <Prefetch>function_of_cuda_13("cuMemPrefetchAsync", "_v2")
cdef MoveBatch prefetch_all = <MoveBatch>driver_function("cuMemPrefetchBatchAsync")
cdef MoveBatch replace_all = <MoveBatch>driver_function("cuMemDiscardAndPrefetchBatchAsync")
cdef DiscardBatch discard_all = <DiscardBatch>driver_function("cuMemDiscardBatchAsync")


cdef int migrate(object stream, object buffers, object locations, bint prefetches, bint discards) except -1:
    cdef list listed = as_buffers(buffers, "buffers")
    cdef list places = one_per_buffer(locations, len(listed), "locations") if prefetches else None
    cdef Batch batch = new_batch(len(listed))
    cdef Py_ssize_t position
    cdef Buffer buffer
    for position, buffer in enumerate(listed):
        if prefetches:
            batch.places[batch.count] = as_location(places[position], "location")
        batch.targets[batch.count], batch.sizes[batch.count] = buffer.address, buffer.nbytes
        batch.starts[batch.count] = batch.count
        batch.count += buffer.nbytes != 0
    if discards:
        require(13000, "discarding managed memory")
    cdef Stream queue = as_stream(stream)
    if discards and is_legacy(queue):
        raise ValueError("the driver cannot discard on the legacy default stream; use another")
    for buffer in listed:
        # Some systems prefetch the host's ordinary memory too.
        if buffer.nbytes and not buffer.is_managed and (discards or not buffer.is_host_accessible):
            raise ValueError(f"{buffer!r} is not managed memory")
    cdef Work work = begin_work(queue)
    try:
        for buffer in listed:
            buffer.used_by(work, discards, False)
        if batch.count:
            queue_migration(batch, prefetches, discards, work)
    except BaseException:
        work.finish_after_failure()
        raise
    return work.finish()


cdef int queue_migration(Batch batch, bint prefetches, bint discards, Work work) except -1:
    cdef cydriver.CUstream stream = work.stream._pointer
    cdef bint is_batch = discards or (batch.count > 1 and takes_batches(work))
    cdef MoveBatch move_all = replace_all if discards else prefetch_all
    cdef size_t index, count = batch.count
    with nogil:
        if not prefetches:
            return check(discard_all(batch.targets, batch.sizes, count, 0, stream), "cuMemDiscardBatchAsync")
        if is_batch:
            status = move_all(batch.targets, batch.sizes, count, batch.places, batch.starts, count, 0, stream)
            if discards:
                return check(status, "cuMemDiscardAndPrefetchBatchAsync")
            return check(status, "cuMemPrefetchBatchAsync")
        for index in range(count):
            status = prefetch_one(batch.targets[index], batch.sizes[index], batch.places[index], 0, stream)
            check(status, "cuMemPrefetchAsync")
    return 0


def prefetch_batch(stream, buffers, locations):
    """Migrate managed buffers, all to one location or each to its own."""
    migrate(stream, buffers, locations, True, False)


def discard_batch(stream, buffers):
    """Tell the driver that the contents of managed buffers need not be kept."""
    migrate(stream, buffers, None, False, True)


def discard_prefetch_batch(stream, buffers, locations):
    """Place managed buffers at new locations without moving their contents."""
    migrate(stream, buffers, locations, True, True)


cdef Hold hold_pages(Buffer buffer):
    hold = buffer.hold(False)
    if buffer.nbytes == 0:
        raise also(ValueError, CUDAError)("an empty buffer has no pages to advise on or ask about")
    return hold


def advise(Buffer buffer not None, int advice, place):
    """`advice` is a CUmem_advise."""
    cdef Location location = as_location(Host() if place is None else place, "location")
    _hold = hold_pages(buffer)
    with nogil:
        check(advise_one(buffer.address, buffer.nbytes, advice, location), "cuMemAdvise")


cdef int read_range(Buffer buffer, cydriver.CUmem_range_attribute name, int* values, size_t count) except -1:
    _hold = hold_pages(buffer)
    with nogil:
        status = cydriver.cuMemRangeGetAttribute(values, count * sizeof(int), name, buffer.address, buffer.nbytes)
    return check(status, "cuMemRangeGetAttribute")


def is_read_mostly(Buffer buffer not None):
    cdef int value = 0
    read_range(buffer, cydriver.CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, &value, 1)
    return value != 0


cdef object read_place(Buffer buffer, cydriver.CUmem_range_attribute of_type, cydriver.CUmem_range_attribute of_id):
    cdef int kind = 0, number = 0
    read_range(buffer, of_type, &kind, 1)
    if kind not in (cydriver.CU_MEM_LOCATION_TYPE_DEVICE, cydriver.CU_MEM_LOCATION_TYPE_HOST_NUMA):
        return Host() if kind else None
    read_range(buffer, of_id, &number, 1)
    return as_device(number) if kind == cydriver.CU_MEM_LOCATION_TYPE_DEVICE else Host(number)


def preferred_place(Buffer buffer not None):
    return read_place(
        buffer,
        cydriver.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE,
        cydriver.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID,
    )


def last_prefetch_place(Buffer buffer not None):
    return read_place(
        buffer,
        cydriver.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE,
        cydriver.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID,
    )


def accessors(Buffer buffer not None):
    """The driver's ordinals are -1 for the host and -2 for nothing."""
    cdef size_t count = count_devices() + 1
    cdef bytearray memory = bytearray(count * sizeof(int))
    cdef int* ordinals = <int*><char*>memory
    cdef int ordinal
    read_range(buffer, cydriver.CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, ordinals, count)
    return [Host() if ordinal == -1 else as_device(ordinal) for ordinal in ordinals[:count] if ordinal != -2]
