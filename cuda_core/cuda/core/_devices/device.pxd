from cuda.core._devices.context cimport Context


cdef class Attribute:
    cdef readonly int number
    cdef readonly str name
    cdef bint is_flag, writable, changes
    cdef int unknown
    cdef dict __dict__  # for a docstring of its own


cdef class AttributeSource:
    cdef object read(self, Attribute attribute)
    cdef int write(self, Attribute attribute, object value) except -1


cdef class Allocator:
    # A pool replaces this with C calls; by default it calls `allocate`.
    cdef object take(self, object size, object stream)


cdef class Device:
    cdef int _device_id
    cdef Context _context  # None until set_current()
    cdef object _memory_resource
    cdef object _properties
    cdef object _resources
    cdef object __weakref__

    # Raises CUDAError before set_current().
    cdef Context bound_context(self)
    cdef Context last_set(self, Context current)


# The calling thread's Device for a Device, an ordinal, or None (the current one).
cdef Device as_device(object device)
