from cpython.object cimport PyObject
from libc.stdint cimport uint64_t, uintptr_t

from cuda.core._launch.parameter cimport Parameter


cdef enum Outcome:
    FAILED = -1  # an exception is set
    STORED
    WRONG_TYPE
    WRONG_SIZE
    OUT_OF_RANGE


# Each writes a value to `slot` in the form that `parameter` declares, or says why it cannot.
cdef Outcome store_integer(Parameter parameter, char* slot, object value) except FAILED
cdef Outcome store_real(Parameter parameter, char* slot, double value) except FAILED
cdef Outcome store_complex(Parameter parameter, char* slot, double real, double imag) except FAILED
cdef Outcome store_bytes(Parameter parameter, char* slot, object value) except FAILED
cdef Outcome store_record(Parameter parameter, char* slot, object value) except FAILED
cdef Outcome store_other_number(Parameter parameter, char* slot, object value) except FAILED
cdef Outcome store_scalar(
    Parameter parameter, char* slot, object value, int description
) except FAILED


cdef inline const char* inline_value(PyObject* scalar) noexcept:
    return <const char*>scalar + sizeof(PyObject)


cdef inline uint64_t read_unsigned(const char* data, unsigned int size) noexcept:
    if size == 4:
        return (<const unsigned int*>data)[0]
    if size == 8:
        return (<const uint64_t*>data)[0]
    return (<const unsigned short*>data)[0] if size == 2 else (<const unsigned char*>data)[0]
