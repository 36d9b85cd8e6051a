from cpython.object cimport PyObject

from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.atomics cimport load_pointer


cdef struct Kept:
    Kept* next
    PyObject* payload
    cydriver.CUevent event
    unsigned long long queue


# Work on one stream finishes in order, so only the first entry of a queue needs a query.
cdef struct Queue:
    Queue* next_in_turn
    Queue* next_in_bucket
    unsigned long long key
    Kept* first
    Kept* last


cdef enum:
    # A call adds to one queue at most, so visiting two keeps up with any number of them.
    QUEUES_PER_CALL = 2

cdef void* arrivals  # a stack of Kept, newest first
cdef Queue* first_in_turn


# While a capture is under way, any other mode refuses most releases, and the capture then fails.
cdef inline cydriver.CUstreamCaptureMode relax_capture_mode() noexcept nogil:
    cdef cydriver.CUstreamCaptureMode mode = cydriver.CU_STREAM_CAPTURE_MODE_RELAXED
    cydriver.cuThreadExchangeStreamCaptureMode(&mode)
    return mode


cdef inline void restore_capture_mode(cydriver.CUstreamCaptureMode mode) noexcept nogil:
    cydriver.cuThreadExchangeStreamCaptureMode(&mode)


cdef Kept* keep(object payload) except NULL

# Safe on any thread, without the GIL and inside the driver's callbacks.
cdef void release_soon(void* kept) noexcept nogil

# `payload` must keep `event` alive. The events of one `queue` happen in order.
cdef int keep_until(object payload, cydriver.CUevent event, unsigned long long queue) except -1

# An object that calls `function` when it is dropped.
cdef object when_dropped(object function)
# Calls `function` from a later call of ours, for what a capture forbids now.
cdef int try_later(object function) except -1

cdef void visit_queues(size_t visits) noexcept
# Drops what the device has finished with.
cdef void release_finished() noexcept

# A WeakValueDictionary without the import of `weakref`. `recall` gives None for what is gone.
cdef int remember_weakly(dict table, object key, object value) except -1
cdef object recall(dict table, object key)


cdef inline bint keeps_anything() noexcept:
    return load_pointer(&arrivals) != NULL or load_pointer(<void**>&first_in_turn) != NULL


# As release_finished, but it takes a bounded time, and so may leave some.
cdef inline void release_some() noexcept:
    if keeps_anything():
        visit_queues(QUEUES_PER_CALL)
