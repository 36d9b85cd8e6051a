from cpython.object cimport PyObject

from cuda.bindings cimport cydriver


cdef struct Kept:
    Kept* next
    PyObject* payload
    cydriver.CUevent event
    cydriver.CUstream stream


cdef Kept* keep(object payload) except NULL

# Safe on any thread, without the GIL and inside the driver's callbacks.
cdef void release_soon(void* kept) noexcept nogil

# `payload` must keep `event` alive.
cdef int keep_until(object payload, cydriver.CUevent event, cydriver.CUstream stream) except -1

cdef bint is_capturing(cydriver.CUstream stream) except -1
cdef int keep_with_capture(object payload, cydriver.CUstream stream) except -1

# Drops whatever the device has finished with. Cheap when there is nothing.
cdef void release_finished() noexcept
