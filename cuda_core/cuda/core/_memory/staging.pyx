"""Large copies to and from pageable memory, which several threads pass through pinned memory.

The driver does the same with one thread, and reaches a fifth of the bus's speed.
"""

cimport cython
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from cuda.core._base.errors cimport begin_wait, check, end_wait
from cuda.core._base.lifetime.atomics cimport replace_pointer, swap_pointer
from cuda.core._base.lifetime.keep_alive cimport relax_capture_mode, restore_capture_mode
from cuda.core._devices.context cimport Context, enter_context, is_ours, leave_context, primary_context
from cuda.core._devices.stream cimport any_builder_is_capturing
from cuda.core._memory.buffer cimport AddressInfo, describe_address

from cuda.core._memory.caches import register_cache


cdef extern from "cuda/core/_memory/crew.h" nogil:
    enum: MOST_SLOTS

    ctypedef struct Job:
        const HostLayout* host
        char* ring
        size_t start, end, chunk, slots
        bint gathers

    char* slot_of(Job* job, size_t number)
    size_t offset_of(Job* job, size_t number)
    size_t size_of(Job* job, size_t number)
    bint is_moved(Job* job, size_t number)
    void hire_crew(Job* job, int wanted)
    void dismiss_crew(Job* job)
    void allow_chunks(Job* job, size_t limit)
    void wait_until_moved(Job* job, size_t number)


cdef enum:
    CHUNKS_PER_THREAD = 4
    PAGE_BYTES = 4096
    DOWNLOADS_AHEAD = 4  # so that the first chunks are handed on before the whole ring has been queued


@cython.final
cdef class Limits:
    cdef public int threads
    cdef public size_t least_bytes  # a smaller copy gains nothing
    cdef public size_t least_chunk, most_chunk
    cdef public size_t ring_bytes
    cdef public size_t leg_bytes  # Ctrl-C is noticed between legs


cdef Limits chosen = Limits()
chosen.threads, chosen.least_bytes = 8, 2 << 20
chosen.least_chunk, chosen.most_chunk, chosen.ring_bytes, chosen.leg_bytes = 256 << 10, 2 << 20, 32 << 20, 1 << 30
limits = chosen

# The ring and the crew serve one copy at a time. Another that comes meanwhile does without.
cdef void* user = NULL
cdef char* ring = NULL
cdef size_t ring_size = 0
cdef cydriver.CUcontext ring_context = NULL
cdef unsigned long long ring_context_id = 0


cdef bint has_ring() except -1 nogil:
    """A reset of its context frees the ring."""
    cdef unsigned long long present = 0
    if ring == NULL or cydriver.cuCtxGetId(ring_context, &present) != cydriver.CUDA_SUCCESS:
        return False
    return present == ring_context_id


cdef bint provide_ring(int device_id) except -1:
    global ring, ring_size, ring_context
    cdef Context primary
    cdef void* made = NULL
    with nogil:
        if has_ring():
            return True
    primary = primary_context(device_id)
    ring, ring_size, ring_context = NULL, chosen.ring_bytes, primary._pointer
    with nogil:
        check(cydriver.cuCtxGetId(ring_context, &ring_context_id), "cuCtxGetId")
        pushed = enter_context(ring_context)
        if cydriver.cuMemHostAlloc(&made, ring_size, cydriver.CU_MEMHOSTALLOC_PORTABLE) == cydriver.CUDA_SUCCESS:
            ring = <char*>made
        leave_context(pushed)
    return ring != NULL


def release_ring():
    global ring
    # Freeing pinned memory waits for the whole device, which a capture forbids.
    if any_builder_is_capturing() or not replace_pointer(&user, NULL, &user):
        return
    try:
        with nogil:
            if has_ring():
                pushed = enter_context(ring_context)
                mode = relax_capture_mode()
                cydriver.cuMemFreeHost(ring)
                restore_capture_mode(mode)
                leave_context(pushed)
    finally:
        ring = NULL
        swap_pointer(&user, NULL)


register_cache(release_ring)


cdef int copy_packed(
    cydriver.CUdeviceptr far, cydriver.CUdeviceptr near, size_t size, bint uploads, cydriver.CUstream stream
) except -1 nogil:
    status = cydriver.cuMemcpyAsync(far if uploads else near, near if uploads else far, size, stream)
    return check(status, "cuMemcpyAsync")


cdef int queue_chunk(
    Job* job, size_t number, cydriver.CUdeviceptr packed, cydriver.CUstream stream, cydriver.CUevent* events
) except -1 nogil:
    cdef cydriver.CUdeviceptr slot = <cydriver.CUdeviceptr>slot_of(job, number), far = packed + offset_of(job, number)
    cdef cydriver.CUevent* event = &events[number % job.slots]
    if event[0] == NULL:
        check(cydriver.cuEventCreate(event, cydriver.CU_EVENT_DISABLE_TIMING), "cuEventCreate")
    copy_packed(far, slot, size_of(job, number), job.gathers, stream)
    return check(cydriver.cuEventRecord(event[0], stream), "cuEventRecord")


cdef int upload(
    Job* job, cydriver.CUdeviceptr packed, cydriver.CUstream stream, cydriver.CUevent* events
) except -1 nogil:
    cdef size_t count = (job.end - job.start + job.chunk - 1) // job.chunk, queued = 0, arrived = 0
    while arrived < count:
        allow_chunks(job, min(arrived + job.slots, count))
        if queued < count and is_moved(job, queued):
            queue_chunk(job, queued, packed, stream, events)
            queued += 1
        elif arrived < queued and (
            queued == min(arrived + job.slots, count)
            or cydriver.cuEventQuery(events[arrived % job.slots]) != cydriver.CUDA_ERROR_NOT_READY
        ):
            check(cydriver.cuEventSynchronize(events[arrived % job.slots]), "cuEventSynchronize")
            arrived += 1
        else:
            wait_until_moved(job, queued)
    return 0


cdef int download(
    Job* job, cydriver.CUdeviceptr packed, cydriver.CUstream stream, cydriver.CUevent* events
) except -1 nogil:
    cdef size_t count = (job.end - job.start + job.chunk - 1) // job.chunk, queued = 0, arrived = 0, moved = 0
    while moved < count:
        if queued < min(moved + job.slots, count) and queued < arrived + DOWNLOADS_AHEAD:
            queue_chunk(job, queued, packed, stream, events)
            queued += 1
        elif moved < arrived and is_moved(job, moved):
            moved += 1
        elif arrived < queued:
            check(cydriver.cuEventSynchronize(events[arrived % job.slots]), "cuEventSynchronize")
            arrived += 1
            allow_chunks(job, arrived)
        else:
            wait_until_moved(job, moved)
    return 0


cdef int run(
    Job* job, int threads, cydriver.CUdeviceptr packed, cydriver.CUstream stream, cydriver.CUcontext context
) except -1 nogil:
    cdef cydriver.CUevent events[MOST_SLOTS]
    cdef size_t slot
    cdef int pushed = enter_context(context)
    memset(events, 0, sizeof(events))
    hire_crew(job, threads)
    try:
        if job.gathers:
            return upload(job, packed, stream, events)
        return download(job, packed, stream, events)
    finally:
        dismiss_crew(job)
        cydriver.cuStreamSynchronize(stream)  # After a failure, chunks may still be on their way.
        for slot in range(job.slots):
            if events[slot] != NULL:
                cydriver.cuEventDestroy(events[slot])
        leave_context(pushed)


cdef int wait_for(Stream stream) except -1:
    cdef cydriver.CUresult status
    begin_wait()
    with nogil:
        status = cydriver.cuStreamSynchronize(stream._pointer)
    return end_wait(status, "cuStreamSynchronize")


cdef int leave_to_driver(Stream stream, cydriver.CUdeviceptr packed, const HostLayout* host, bint uploads) except -1:
    with nogil:
        copy_packed(packed, <cydriver.CUdeviceptr>host.address, host.width, uploads, stream._pointer)
    return wait_for(stream)


cdef int transfer(Stream stream, cydriver.CUdeviceptr packed, const HostLayout* host, bint uploads) except -1:
    cdef Context context = stream.get_context()
    cdef size_t total = host.width, start = 0, chunk, slots = 1
    cdef bint is_user = False, is_pinned = False
    cdef char* memory = NULL
    cdef int axis, threads = 0
    cdef Job job
    for axis in range(host.ndim):
        total *= host.extents[axis]
    if total < chosen.least_bytes and host.ndim == 0:
        return leave_to_driver(stream, packed, host, uploads)
    # Earlier work may write the source, and must not keep the ring from other threads.
    wait_for(stream)
    mode = relax_capture_mode()
    try:
        is_user = total >= chosen.least_bytes and is_ours(context) and replace_pointer(&user, NULL, &user)
        is_pinned = is_user and provide_ring(context._device_id)
        chunk = min(total, chosen.most_chunk)
        if is_pinned:
            chunk = total // (CHUNKS_PER_THREAD * chosen.threads) // PAGE_BYTES * PAGE_BYTES
            chunk = min(max(chunk, chosen.least_chunk), chosen.most_chunk, ring_size)
            memory, slots, threads = ring, min(ring_size // chunk, <size_t>MOST_SLOTS), chosen.threads
        elif host.ndim == 0:
            return leave_to_driver(stream, packed, host, uploads)
        elif (memory := <char*>malloc(chunk)) == NULL:
            raise MemoryError()
        while start < total:
            memset(&job, 0, sizeof(job))
            job.host, job.ring, job.chunk, job.slots, job.gathers = host, memory, chunk, slots, uploads
            job.start, job.end = start, min(total, start + chosen.leg_bytes)
            begin_wait()
            try:
                with nogil:
                    run(&job, threads, packed, stream._pointer, context._pointer)
            finally:
                end_wait(cydriver.CUDA_SUCCESS, NULL)
            start = job.end
        return 0
    finally:
        if not is_pinned:
            free(memory)
        if is_user:
            swap_pointer(&user, NULL)
        restore_capture_mode(mode)


def copy_if_pageable(Stream stream not None, size_t dst, size_t src, size_t size):
    """`transfer`, if one address is of pageable memory and the other of a device's; otherwise False."""
    cdef HostLayout host
    cdef AddressInfo target = describe_address(dst), source = describe_address(src)
    cdef bint is_upload = not source.is_device_accessible and not target.is_host_accessible
    cdef bint is_download = not target.is_device_accessible and not source.is_host_accessible
    if not (is_upload or is_download):
        return False
    host.address, host.width, host.ndim = <char*>(src if is_upload else dst), size, 0
    transfer(stream, dst if is_upload else src, &host, is_upload)
    return True
