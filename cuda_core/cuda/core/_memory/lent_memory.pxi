# Memory that OpenGL or a capture lends, and that must go back even if views and arrays of it remain.


@cython.final
@cython.internal
cdef class Lease:
    """What the views and arrays of a buffer share, if its close() may have to free it without them."""

    cdef Buffer buffer
    cdef Hold hold
    cdef object __weakref__


cdef inline Lease lease_in_use(Buffer buffer):
    return None if buffer.lease is None else buffer.lease()


cdef Lease lease_of(Buffer buffer, Hold hold):
    cdef Lease lease
    with cython.critical_section(buffer):
        lease = lease_in_use(buffer)
        if lease is None:
            lease = Lease.__new__(Lease)
            lease.buffer, lease.hold, buffer.lease = buffer, hold, ref(lease)
    return lease


cdef bint is_taken_back(Buffer buffer, MemoryResource resource) except -1:
    """Whether a close() now cannot wait: OpenGL needs its memory, and a capture needs its free node."""
    cdef Stream home
    if resource is not None and resource._is_borrowed:
        return True
    if not buffer.in_graph or inherited_by_fork() or in_host_function() or not join(buffer):
        return False
    try:
        home = None if buffer.home is None else buffer.home.here()
        return home is None or state_of_stream(home._pointer, home._context) != RUNNING
    finally:
        leave(buffer)


cdef bint is_left_to_end_of_capture(Buffer buffer) except -1:
    """A builder can add the free node last, so that the arrays of a closed buffer stay good until then."""
    cdef Stream home
    if lease_in_use(buffer) is None or inherited_by_fork() or in_host_function() or not join(buffer):
        return False
    try:
        home = None if buffer.home is None else buffer.home.here()
        if home is None or state_of_stream(home._pointer, home._context) != CAPTURING:
            return False
        return call_at_end_of_capture(home._pointer, lambda stream: close_at_end_of_capture(buffer, stream))
    finally:
        leave(buffer)


cdef int close_at_end_of_capture(Buffer buffer, Stream stream) except -1:
    bind(buffer, stream)
    return finish_closing(buffer, buffer.get_resource(), stream)
