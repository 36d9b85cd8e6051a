from libc.stdint cimport intptr_t

from cuda.core._arrays.reader cimport DescribedArray
from cuda.core._base.dlpack cimport DLDevice
from cuda.core._memory.buffer cimport Buffer


cdef class StridedMemoryView(DescribedArray):
    cdef readonly object exporting_obj
    """The array or Buffer that is viewed."""
    cdef:
        object keeper
        object dtype_key    # a NumPy dtype, a type string, or None for the DLPack type in `info`
        object layout
        tuple known_shape, known_strides  # None until asked for
        object known_dtype
        tuple bounds        # a reinterpreted view's origin, and the first and last byte it may use
        bint located        # the device in `info` is certain
        dict exports        # through the CUDA array interface, whose consumers keep this object
        object __weakref__

    cdef int cover(self, Buffer buffer) except -1
    cdef tuple extent(self)
    cdef int check_bounds(self) except -1
    cdef DLDevice locate(self) except *


cdef object as_dtype(object dtype)
