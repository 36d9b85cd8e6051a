from cpython.object cimport PyObject

from cuda.bindings cimport cydriver


cdef struct Kept:
    Kept* next
    PyObject* payload
    cydriver.CUevent event
    unsigned long long queue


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

# Drop what the device has finished with. The first takes a bounded time, and so may leave some.
cdef void release_some() noexcept
cdef void release_finished() noexcept

# A WeakValueDictionary without the import of `weakref`. `recall` gives None for what is gone.
cdef int remember_weakly(dict table, object key, object value) except -1
cdef object recall(dict table, object key)
