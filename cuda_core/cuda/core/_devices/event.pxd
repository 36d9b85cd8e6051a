from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.counted cimport Counted
from cuda.core._devices.context cimport Context


cdef class SpareEvent:
    cdef void* _pointer
    cdef Context _context  # a green context must outlive its events


cdef class Event(Counted):
    cdef cydriver.CUevent _pointer
    cdef unsigned int _flags
    cdef bint _owned
    cdef Context _context
    cdef SpareEvent _spare  # where the handle goes for reuse when this object is dropped
    cdef object _owner
    cdef object _descriptor
    cdef object __weakref__


cdef int event_flags(object options) except -1
cdef Event new_event(Context context, unsigned int flags, SpareEvent spare)
