from cuda.bindings cimport cydriver

from cuda.core._launch.parameter cimport Plan


cdef class Kernel:
    cdef cydriver.CUkernel _pointer
    cdef Plan _plan
    cdef readonly object _owner
    cdef object _known_symbol
    cdef object __weakref__

    cdef Plan get_plan(self)
