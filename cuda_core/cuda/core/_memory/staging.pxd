from libc.stdint cimport int64_t

from cuda.bindings cimport cydriver

from cuda.core._devices.stream cimport Stream


cdef extern from "cuda/core/_memory/crew.h" nogil:
    ctypedef struct HostLayout:
        char* address
        size_t width
        int ndim
        int64_t extents[64]
        int64_t steps[64]


# Copies between pageable memory and the same bytes, packed, on a device. It waits for `stream`, which
# the caller has entered and which is not being captured, and returns when the copy is complete.
cdef int transfer(Stream stream, cydriver.CUdeviceptr packed, const HostLayout* host, bint uploads) except -1
