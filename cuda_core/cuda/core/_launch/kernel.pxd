from libc.stdint cimport int64_t

from cuda.bindings cimport cydriver


cdef enum ParameterKind:
    KIND_UNKNOWN
    KIND_INTEGER  # or a pointer, if it has 8 bytes
    KIND_FLOAT
    KIND_POINTER
    KIND_STRUCT


cdef struct Parameter:
    ParameterKind kind
    unsigned int size
    unsigned int offset  # in the kernel's parameter space
    unsigned int slot  # in the packer's storage, a multiple of 8
    int64_t lowest  # integers in this range are stored as they are; it may be empty
    int64_t highest
    bint takes_address
    void* verbatim_type  # the last static type met whose every value is stored as its bytes, or NULL


cdef struct PackingPlan:
    Py_ssize_t count  # -1 when the driver cannot tell
    size_t storage
    Parameter* parameters


cdef class Kernel:
    cdef cydriver.CUkernel _pointer
    cdef PackingPlan* _plan
    cdef readonly object _owner
    cdef object _known_name
    cdef object __weakref__

    cdef PackingPlan* get_plan(self) except NULL


# From a list of (kind, offset, size). One allocation, for free().
cdef PackingPlan* new_plan(list parameters) except NULL
