from libc.stdint cimport int64_t

from cuda.bindings cimport cydriver

from cuda.core._launch.parameter cimport Plan


cdef class Kernel:
    cdef cydriver.CUkernel _pointer
    cdef Plan _plan
    cdef readonly object _owner
    cdef object _known_symbol
    cdef int64_t _shared_memory  # a device's id in the upper half, and in the lower the bytes that it allows
    cdef int64_t _limits_version  # when that was read
    cdef object _attributes, _occupancy  # None until asked for
    cdef int64_t _noted_version  # of the launch history, when it last got this kernel
    cdef void* _noted_key
    cdef object __weakref__

    cdef Plan get_plan(self)
    # Lets a launch on the device have that much dynamic shared memory, if the device has it.
    cdef int allow_shared_memory(self, int device_id, int64_t size) except -1


# The (Buffer, whether kernels can write it) of each variable of the kernel's code that has an Array, or None.
cdef list variables_of(Kernel kernel)
