cimport cython

from cuda.bindings cimport cydriver

from cuda.core._devices.context cimport Context


cdef enum:
    SPARE_EVENTS = 16


@cython.final
@cython.no_gc
cdef class Supplies:
    cdef Context context
    cdef unsigned long long context_id
    cdef cydriver.CUevent events[SPARE_EVENTS]
    cdef int event_count
    cdef cydriver.CUstream relay


@cython.final
@cython.no_gc
cdef class Mark:
    cdef cydriver.CUevent event
    cdef Context context
    cdef Supplies supplies  # None outside a primary context
    cdef unsigned long long last_waiter  # the id of a stream that need not wait again

    cdef bint is_done(self) except -1
    cdef int sync(self) except -1


# The point after the work now on `stream`, which belongs to `context`. In another library's
# context the mark must not outlive the call: `lasting` gives one that may.
cdef Mark mark_stream(cydriver.CUstream stream, Context context)
cdef Mark lasting(Mark mark)
# The point after all work on the device's primary context. This fails any capture there.
cdef Mark mark_device(int device_id)

cdef int wait_for_mark(cydriver.CUstream stream, Context context, Mark mark) except -1

# A stream of our own on the device, which lives as long as its primary context.
cdef cydriver.CUstream relay_stream(Context primary) except NULL


# True for 0, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD, which mean a stream of whichever context is current.
cdef inline bint is_default_handle(cydriver.CUstream handle) noexcept nogil:
    return <size_t>handle <= 2
