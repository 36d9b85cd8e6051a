"""Converts numbers and structs to the type of a kernel's parameter. Little-endian only."""

from cpython.buffer cimport PyBUF_FULL_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport Py_TPFLAGS_HEAPTYPE, Py_TYPE, PyObject
from libc.math cimport isinf
from libc.stdint cimport INT64_MAX, int64_t, uint64_t, uintptr_t
from libc.string cimport memcpy

from cuda.core._base.lifetime.gate cimport swap_pointer
from cuda.core._launch.argument_types cimport (
    ADDRESS,
    CATEGORY_MASK,
    COMPLEX,
    REAL,
    SIGNED,
    SIZE_SHIFT,
    VALUE_IS_INLINE,
)
from cuda.core._launch.kernel cimport KIND_FLOAT, KIND_INTEGER, KIND_STRUCT, KIND_UNKNOWN, Parameter


cdef extern from "Python.h":
    int PyFloat_Pack2(double value, char* target, int little_endian) except -1
    double PyFloat_Unpack2(const char* source, int little_endian) except? -1
    int PyBuffer_ToContiguous(void* target, Py_buffer* view, Py_ssize_t size, char order) except -1


cdef inline Outcome store_int64(Parameter* parameter, char* slot, int64_t value) except FAILED:
    if parameter.lowest <= value <= parameter.highest:
        (<int64_t*>slot)[0] = value
        return STORED
    if parameter.kind == KIND_FLOAT:
        return store_real(parameter, slot, <double>value)
    return WRONG_TYPE if parameter.lowest > parameter.highest else OUT_OF_RANGE


cdef Outcome store_integer(Parameter* parameter, char* slot, object value) except FAILED:
    cdef int overflow = 0
    cdef int64_t small = PyLong_AsLongLongAndOverflow(value, &overflow)
    if not overflow:
        return store_int64(parameter, slot, small)
    try:
        if parameter.kind == KIND_FLOAT:
            return store_real(parameter, slot, float(value))
        if parameter.size == 8:
            (<uint64_t*>slot)[0] = value
            return STORED
    except OverflowError:
        pass
    return WRONG_TYPE if parameter.size > 8 else OUT_OF_RANGE


cdef inline Outcome store_single(char* slot, double value) noexcept:
    cdef float narrowed = <float>value
    memcpy(slot, &narrowed, 4)
    return OUT_OF_RANGE if isinf(narrowed) and not isinf(value) else STORED


cdef Outcome store_real(Parameter* parameter, char* slot, double value) except FAILED:
    cdef bint maybe_float = parameter.kind in (KIND_FLOAT, KIND_UNKNOWN)
    if parameter.size == 4 and maybe_float:
        return store_single(slot, value)
    # A struct that wraps one double has always been passed this way.
    if parameter.size == 8 and (maybe_float or parameter.kind == KIND_STRUCT):
        memcpy(slot, &value, 8)
        return STORED
    if parameter.size == 2 and maybe_float:
        try:
            PyFloat_Pack2(value, slot, 1)
        except OverflowError:
            return OUT_OF_RANGE
        return STORED
    return WRONG_TYPE


cdef Outcome store_complex(
    Parameter* parameter, char* slot, double real, double imag
) except FAILED:
    if parameter.kind not in (KIND_STRUCT, KIND_UNKNOWN) or parameter.size not in (8, 16):
        return WRONG_TYPE
    if parameter.size == 16:
        memcpy(slot, &real, 8)
        memcpy(slot + 8, &imag, 8)
    elif store_single(slot, real) != STORED or store_single(slot + 4, imag) != STORED:
        return OUT_OF_RANGE
    return STORED


cdef Outcome store_address(Parameter* parameter, char* slot, uintptr_t address) noexcept:
    if not parameter.takes_address:
        return WRONG_TYPE
    (<uint64_t*>slot)[0] = address
    return STORED


cdef int copy_out(void* target, Py_ssize_t size, object value) except -1:
    """Copy the buffer of `value` if it has `size` bytes, and say whether it had."""
    cdef Py_buffer view
    PyObject_GetBuffer(value, &view, PyBUF_FULL_RO)
    try:
        if view.len != size:
            return False
        PyBuffer_ToContiguous(target, &view, size, b"C")
        return True
    finally:
        PyBuffer_Release(&view)


cdef Outcome store_bytes(Parameter* parameter, char* slot, object value) except FAILED:
    return STORED if copy_out(slot, parameter.size, value) else WRONG_SIZE


cdef inline double read_real(const char* data, unsigned int size) except? -1:
    if size == 2:
        return PyFloat_Unpack2(data, 1)
    return (<const float*>data)[0] if size == 4 else (<const double*>data)[0]


cdef inline void remember_verbatim(Parameter* parameter, object value, int description) noexcept:
    if description & VALUE_IS_INLINE and not Py_TYPE(value).tp_flags & Py_TPFLAGS_HEAPTYPE:
        swap_pointer(&parameter.verbatim_type, Py_TYPE(value))


cdef Outcome store_scalar(
    Parameter* parameter, char* slot, object value, int description
) except FAILED:
    cdef int category = description & CATEGORY_MASK
    cdef unsigned int size = description >> SIZE_SHIFT, half = size // 2
    cdef double copy
    cdef const char* data = inline_value(<PyObject*>value)
    cdef uint64_t bits
    if not description & VALUE_IS_INLINE:
        if not copy_out(&copy, size, value):
            return WRONG_SIZE
        data = <const char*>&copy

    if category == COMPLEX:
        return store_complex(parameter, slot, read_real(data, half), read_real(data + half, half))
    bits = read_unsigned(data, size)
    if category == ADDRESS:
        return store_address(parameter, slot, bits)
    if size == parameter.size and (
        parameter.kind in (KIND_UNKNOWN, KIND_STRUCT)
        or (category == REAL and parameter.kind == KIND_FLOAT)
        or (size == 2 and not description & VALUE_IS_INLINE)  # ctypes has no half but its bits
    ):
        (<uint64_t*>slot)[0] = bits
        remember_verbatim(parameter, value, description)
        return STORED
    if parameter.kind == KIND_STRUCT:
        return WRONG_SIZE
    if category == REAL:
        return store_real(parameter, slot, read_real(data, size))
    # An integer of the parameter's size always fits, unless a pointer has to refuse negative ones.
    if size == parameter.size and parameter.kind == KIND_INTEGER:
        remember_verbatim(parameter, value, description)
    if category == SIGNED:
        return store_int64(parameter, slot, <int64_t>(bits << (64 - 8 * size)) >> (64 - 8 * size))
    if bits > <uint64_t>INT64_MAX:
        return store_integer(parameter, slot, bits)
    return store_int64(parameter, slot, <int64_t>bits)
