from cuda.bindings cimport cydriver


cdef class Buffer:
    cdef:
        cydriver.CUdeviceptr address
        size_t nbytes
        bint closed
        object __weakref__

    # True only if the buffer's memory resource says that devices cannot reach it.
    cdef bint is_host_only(self) except -1
