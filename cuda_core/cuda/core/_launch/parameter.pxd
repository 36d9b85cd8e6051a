cimport cython
from libc.stdint cimport int64_t, uint32_t


cdef enum Kind:
    KIND_UNKNOWN  # only its size is known
    KIND_INTEGER
    KIND_FLOAT
    KIND_POINTER
    KIND_COMPOUND  # a complex number, a vector, an array or a struct, whose members are known
    KIND_OPAQUE  # a struct whose members are not


cdef struct FloatFormat:
    int exponent_bits
    int fraction_bits
    bint has_infinity


@cython.final
@cython.no_gc
cdef class Parameter:
    cdef:
        int64_t lowest  # integers in this range are stored with no more ado; it may be empty
        int64_t highest
        void* verbatim_type  # the last static type met whose every value is stored as its bytes
        Kind kind
        unsigned int slot  # in the packer's storage, a multiple of 8
        bint takes_address  # a Buffer, raw() or a typed pointer
        bint takes_array
        bint checks_element
        bint writes  # the kernel may write to what it points to
        bint needs_writable  # and its declaration says so
        size_t misalignment  # the bits that must be clear in an array's address
        uint32_t usual_element  # the last DLPack type that passed
        FloatFormat format
        set accepted  # dtypes and ctypes classes that have passed
        tuple known_members
    cdef readonly:
        unsigned int size
        unsigned int offset  # among the kernel's parameters, or in the struct
        object type
        object name
        bint is_exact  # `type` comes from C++, and not from PTX
        object least  # the range of an integer; None for other types
        object most

    cdef tuple members(self)
    cdef int accept(self, object key) except -1


@cython.final
@cython.no_gc
cdef class Plan:
    cdef tuple parameters  # None if nothing can tell them
    cdef size_t storage
    cdef bint has_offsets
    cdef object signature
    cdef tuple variables  # what a graph declares for the variables of the kernel's code; None until one does


cdef Parameter new_parameter(object cpp_type, object name, unsigned int size, bint is_exact)
cdef Plan new_plan(list parameters)
