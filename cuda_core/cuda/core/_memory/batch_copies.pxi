# Copies with hints, one or several.


ctypedef cydriver.CUresult (*CopyBatch)(
    Address*, Address*, size_t*, size_t, CopyAttributes*, size_t*, size_t, cydriver.CUstream
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil

cdef CopyBatch copy_all = <CopyBatch>driver_function("cuMemcpyBatchAsync")


# The values of CUmemcpySrcAccessOrder.
cdef enum:
    IN_STREAM_ORDER = 1
    DURING_API_CALL
    AT_ANY_TIME

cdef dict ACCESS_ORDERS = {"stream": IN_STREAM_ORDER, "during_api_call": DURING_API_CALL, "any": AT_ANY_TIME}
cdef object PLAIN_COPY = CopyOptions()


cdef CopyAttributes attributes_of(object options) except *:
    cdef CopyAttributes found
    if not isinstance(options, CopyOptions):
        raise TypeError(f"options must be CopyOptions, not {type(options).__name__}")
    memset(&found, 0, sizeof(found))
    found.access_order, found.flags = ACCESS_ORDERS[options.src_access_order], options.overlap_mode != "default"
    if options.src_location_hint is not None:
        found.source_hint = as_location(options.src_location_hint, "src_location_hint")
    if options.dst_location_hint is not None:
        found.target_hint = as_location(options.dst_location_hint, "dst_location_hint")
    return found


def copy_batch(stream, srcs, dsts, *, options=None):
    """Copy each source to its destination. The copies must not depend on each other."""
    cdef list sources = as_buffers(srcs, "srcs"), targets = as_buffers(dsts, "dsts")
    if len(sources) != len(targets):
        raise ValueError(f"srcs has {len(sources)} buffers, but dsts has {len(targets)}")
    cdef list chosen = one_per_buffer(PLAIN_COPY if options is None else options, len(sources), "options")
    cdef Batch batch = new_batch(len(sources))
    cdef size_t position, runs = 0
    cdef bint must_wait = False, is_new_run
    cdef Buffer source, target
    previous = batch  # which no option is
    for position in range(<size_t>len(sources)):
        source, target = sources[position], targets[position]
        if is_new_run := chosen[position] is not previous:
            batch.attributes[runs] = attributes_of(chosen[position])
            must_wait |= batch.attributes[runs].access_order == DURING_API_CALL
        if source.nbytes != target.nbytes:
            raise ValueError(f"srcs[{position}] has {source.nbytes} bytes, but dsts[{position}] has {target.nbytes}")
        if not source.nbytes:
            continue
        if is_new_run and not (runs and chosen[position] == previous):
            batch.starts[runs], runs, previous = batch.count, runs + 1, chosen[position]
        batch.sources[batch.count], batch.targets[batch.count] = source.address, target.address
        batch.sizes[batch.count] = source.nbytes
        batch.count += 1
    cdef Work work = begin_work(as_stream(stream))
    try:
        for source, target in zip(sources, targets):
            source.used_by(work, False, False)
            target.used_by(work, True, False)
        queue_copies(batch, runs, must_wait, work)
    except BaseException:
        work.finish_after_failure()
        raise
    work.finish()


cdef int queue_copies(Batch batch, size_t runs, bint must_wait, Work work) except -1:
    cdef cydriver.CUstream stream = work.stream._pointer
    cdef size_t index
    if batch.count and takes_batches(work):
        with nogil:
            status = copy_all(
                batch.targets, batch.sources, batch.sizes, batch.count, batch.attributes, batch.starts, runs, stream
            )
        return check(status, "cuMemcpyBatchAsync")
    # Everything else is a hint, but this order promises that the source is free on return.
    if must_wait and work.is_captured:
        raise ValueError("a captured copy cannot read its source during the call")
    with nogil:
        for index in range(batch.count):
            status = cydriver.cuMemcpyAsync(batch.targets[index], batch.sources[index], batch.sizes[index], stream)
            check(status, "cuMemcpyAsync")
    if must_wait:
        reopen_stream(work.stream).sync()
    return 0
