from cpython.object cimport PyObject

from cuda.bindings cimport cydriver


cdef struct Kept:
    Kept* next
    PyObject* payload
    cydriver.CUevent event
    cydriver.CUstream stream


ctypedef cydriver.CUresult (*Destroyer)(void* handle) except? cydriver.CUDA_ERROR_NOT_FOUND nogil


# While a capture is under way, any other mode refuses most releases, and the capture then fails.
cdef inline cydriver.CUstreamCaptureMode relax_capture_mode() noexcept nogil:
    cdef cydriver.CUstreamCaptureMode mode = cydriver.CU_STREAM_CAPTURE_MODE_RELAXED
    cydriver.cuThreadExchangeStreamCaptureMode(&mode)
    return mode


cdef inline void restore_capture_mode(cydriver.CUstreamCaptureMode mode) noexcept nogil:
    cydriver.cuThreadExchangeStreamCaptureMode(&mode)


# Raises a failure if `explicit`, and otherwise warns. Does nothing in a forked child. In a host
# function it leaves the call to another thread, and keeps `needs` alive until then.
cdef int destroy_handle(
    Destroyer destroy, void* handle, const char* call, bint explicit, object needs
) except -1

cdef Kept* keep(object payload) except NULL

# Safe on any thread, without the GIL and inside the driver's callbacks.
cdef void release_soon(void* kept) noexcept nogil

# `payload` must keep `event` alive.
cdef int keep_until(object payload, cydriver.CUevent event, cydriver.CUstream stream) except -1

# A WeakValueDictionary without the import of `weakref`. `recall` gives None for what is gone.
cdef int remember_weakly(dict table, object key, object value) except -1
cdef object recall(dict table, object key)

cdef bint is_capturing(cydriver.CUstream stream) except -1
cdef int keep_with_capture(object payload, cydriver.CUstream stream) except -1

# Drops whatever the device has finished with. Cheap when there is nothing.
cdef void release_finished() noexcept
