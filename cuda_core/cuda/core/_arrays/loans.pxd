cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport intptr_t, uintptr_t

from cuda.core._arrays.reader cimport ArrayArgument, Library
from cuda.core._base.dlpack cimport DLPackExchangeAPI
from cuda.core._devices.ordering cimport Work
from cuda.core._devices.stream cimport Stream


@cython.final
@cython.no_gc
cdef class Loan:
    cdef uintptr_t address
    cdef intptr_t stream  # the library's stream that was last made safe for the array
    cdef bint must_keep  # it could not be, so each use keeps the memory until it is done
    cdef bint is_plain  # the array's values are those in its memory
    cdef PyObject* array  # only compared
    cdef DLPackExchangeAPI* table  # as in ArrayArgument
    cdef object key
    cdef object reference
    cdef object storage  # PyTorch's, weakly
    cdef object memory  # CuPy's
    cdef Stream memory_stream  # held
    cdef size_t nbytes
    cdef Work last_work


# For a PyTorch or CuPy array on a device, about to be used in the order of `info.stream`.
cdef Loan lend(object array, ArrayArgument* info)
# The array's Loan, borrowed, if that is at hand; else NULL.
cdef PyObject* recent_loan(object array) noexcept
# Checks a tensor for hidden state, and returns what keeps its memory even if it is given another.
cdef object checked_storage(object tensor, uintptr_t address, int type_code)

# Declares an array that read_argument has read. `loan` is from `lend`, or None for other arrays.
cdef int use_array(Work work, object array, object owner, ArrayArgument* info, Loan loan, bint writes) except -1
# The same for an array that was read earlier, from `address`, and whose memory `owner` keeps.
cdef int use_exporter(Work work, object array, object owner, uintptr_t address, int device_type, bint writes) except -1
