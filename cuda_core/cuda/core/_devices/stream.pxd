from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.gate cimport gate_enter, gate_is_closed, gate_leave
from cuda.core._devices.context cimport Context
from cuda.core._devices.event cimport Event, SpareEvent


cdef class Stream:
    cdef cydriver.CUstream _pointer
    cdef size_t _gate
    cdef bint _owned
    cdef bint _holds_owner  # `_owner` is a Stream on which this one has a hold
    cdef public bint _builds_graph  # set by GraphBuilder: launches then tie their kernel to the captured graph
    cdef Context _context  # None until needed, and always for the default streams
    cdef SpareEvent _spare
    cdef object _owner
    cdef object __weakref__

    cdef Context get_context(self)
    cdef Event record_new(self, unsigned int flags)
    cdef int destroy(self, bint explicit) except -1


# Accepts a Stream, a GraphBuilder, or anything with __cuda_stream__. Refuses None and closed streams.
cdef Stream convert_stream(object obj)
cdef int raise_closed_stream() except -1

cdef Stream borrow_stream(cydriver.CUstream handle, object owner)
cdef Stream new_stream(Context context, object options)
cdef Stream default_stream()

# An open Stream of the same handle, which stays usable after `stream` is closed.
cdef Stream share_stream(Stream stream)
# The same for a stream that may be closed, on which the caller has a hold.
cdef Stream reopen_stream(Stream stream)

# Makes later work on `consumer` wait for the work now on `producer`, which belongs to `context`.
cdef int order_after(Stream consumer, cydriver.CUstream producer, Context context) except -1


cdef inline Stream as_stream(object obj):
    if type(obj) is Stream and not gate_is_closed(&(<Stream>obj)._gate):
        return <Stream>obj
    return convert_stream(obj)


# Raises if closed; otherwise `_pointer` stays valid until release_stream, whoever calls close().
cdef inline int hold_stream(Stream stream) except -1:
    if not gate_enter(&stream._gate):
        return raise_closed_stream()
    return 0


cdef inline void release_stream(Stream stream) noexcept:
    if gate_leave(&stream._gate):
        stream.destroy(False)


# True for 0, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD, which mean a stream of whichever context is current.
cdef inline bint is_default_handle(cydriver.CUstream handle) noexcept nogil:
    return <size_t>handle <= 2
