"""Converts numbers and records to the type of a kernel's parameter. Little-endian only."""

from cpython.buffer cimport PyBUF_FULL_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport Py_TPFLAGS_HEAPTYPE, Py_TYPE, PyObject
from libc.math cimport fabs, frexp, isinf, isnan, ldexp, nearbyint, signbit
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from cuda.core._base.lifetime.atomics cimport swap_pointer
from cuda.core._launch.argument_types cimport (
    ADDRESS,
    CATEGORY_MASK,
    COMPLEX,
    REAL,
    SIGNED,
    SIZE_SHIFT,
    UNSIGNED,
    VALUE_IS_INLINE,
)
from cuda.core._launch.parameter cimport (
    KIND_COMPOUND,
    KIND_FLOAT,
    KIND_INTEGER,
    KIND_OPAQUE,
    KIND_POINTER,
    KIND_UNKNOWN,
    FloatFormat,
    Parameter,
)


cdef extern from "Python.h":
    double PyFloat_Unpack2(const char* source, int little_endian) except? -1
    int PyBuffer_ToContiguous(void* target, Py_buffer* view, Py_ssize_t size, char order) except -1


class Refusal(Exception):
    """An argument is refused. Its `args` are the class of the error and the end of the message."""


cdef inline Outcome store_bits(Parameter parameter, char* slot, uint64_t bits) noexcept:
    memcpy(slot, &bits, parameter.size)
    return STORED


cdef inline bint is_complex(Parameter parameter) except -1:
    return parameter.kind == KIND_COMPOUND and parameter.type.kind == "complex"


cdef Outcome store_integer(Parameter parameter, char* slot, object value) except FAILED:
    cdef int overflow = 0
    cdef int64_t small = PyLong_AsLongLongAndOverflow(value, &overflow)
    if not overflow and parameter.lowest <= small <= parameter.highest:
        return store_bits(parameter, slot, small)
    if parameter.kind == KIND_FLOAT or is_complex(parameter):
        try:
            return store_real(parameter, slot, <double>small if not overflow else float(value))
        except OverflowError:
            return OUT_OF_RANGE
    if parameter.least is None:
        return WRONG_TYPE
    if not parameter.least <= value <= parameter.most:
        return OUT_OF_RANGE
    return store_bytes(parameter, slot, int.to_bytes(value, parameter.size, "little", signed=value < 0))


cdef int64_t narrowed(double value, FloatFormat format) noexcept:
    """The bits of the nearest float of 8 or 16 bits, with ties to even; -1 if there is none."""
    cdef int fraction_bits = format.fraction_bits, bias = (1 << format.exponent_bits - 1) - 1
    cdef int exponent = 0
    cdef int64_t sign_bit = 1 << format.exponent_bits + fraction_bits, bits
    cdef int64_t sign = sign_bit if signbit(value) else 0
    # The first pattern that is no finite number.
    cdef int64_t limit = sign_bit - (1 << fraction_bits if format.has_infinity else 1)
    if fraction_bits == 0:  # a power of two, with neither sign nor zero
        if isnan(value):
            return limit
        if value <= 0 or isinf(value):
            return -1
        bits = (frexp(value, &exponent) >= 0.75) + exponent - 1 + bias
        return max(bits, 0) if bits < limit else -1
    if isnan(value):
        return sign | limit | 1 << fraction_bits - 1
    if isinf(value):
        return sign | limit if format.has_infinity else -1
    frexp(value, &exponent)
    exponent = max(exponent - 1, 1 - bias) if value else 1 - bias
    # The leading 1 of a normal number, and a carry from rounding, add to the exponent's field.
    bits = <int64_t>nearbyint(ldexp(fabs(value), fraction_bits - exponent))
    bits += <int64_t>(exponent + bias - 1) << fraction_bits
    return sign | bits if bits < limit else -1


cdef inline Outcome store_single(char* slot, double value) noexcept:
    cdef float single = <float>value
    memcpy(slot, &single, 4)
    return OUT_OF_RANGE if isinf(single) and not isinf(value) else STORED


cdef Outcome store_real(Parameter parameter, char* slot, double value) except FAILED:
    cdef int64_t bits
    if parameter.kind != KIND_FLOAT and parameter.kind != KIND_UNKNOWN:
        return store_complex(parameter, slot, value, 0) if is_complex(parameter) else WRONG_TYPE
    if parameter.size == 4:
        return store_single(slot, value)
    if parameter.size == 8:
        memcpy(slot, &value, 8)
        return STORED
    if parameter.kind == KIND_UNKNOWN:  # __half and __nv_bfloat16 look alike
        return WRONG_TYPE
    bits = narrowed(value, parameter.format)
    return OUT_OF_RANGE if bits < 0 else store_bits(parameter, slot, bits)


cdef Outcome store_complex(Parameter parameter, char* slot, double real, double imag) except FAILED:
    cdef Parameter part = parameter
    if parameter.kind == KIND_COMPOUND:
        while part.kind == KIND_COMPOUND and part.members():
            part = part.members()[0]
        if part.kind != KIND_FLOAT or not is_pair(parameter):
            return WRONG_TYPE
        return store_real(part, slot, real) or store_real(part, slot + part.size, imag)
    if parameter.kind not in (KIND_OPAQUE, KIND_UNKNOWN) or parameter.size not in (8, 16):
        return WRONG_TYPE
    if parameter.size == 8:
        return store_single(slot, real) or store_single(slot + 4, imag)
    memcpy(slot, &real, 8)
    memcpy(slot + 8, &imag, 8)
    return STORED


cdef bint is_pair(Parameter parameter) except -1:
    if complex not in parameter.accepted:
        from cuda.core._launch.records import is_pair_of_floats

        if not is_pair_of_floats(parameter.type):
            return False
        parameter.accept(complex)
    return True


cdef int copy_out(void* target, Py_ssize_t size, object value, bint may_be_short) except -1:
    """Copy the buffer of `value` if it has `size` bytes, and say whether it had."""
    cdef Py_buffer view
    PyObject_GetBuffer(value, &view, PyBUF_FULL_RO)
    try:
        if view.len > size or (view.len < size and not may_be_short):
            return False
        memset(<char*>target + view.len, 0, size - view.len)
        PyBuffer_ToContiguous(target, &view, view.len, b"C")
        return True
    finally:
        PyBuffer_Release(&view)


cdef Outcome store_bytes(Parameter parameter, char* slot, object value) except FAILED:
    return STORED if copy_out(slot, parameter.size, value, False) else WRONG_SIZE


cdef Outcome store_record(Parameter parameter, char* slot, object value) except FAILED:
    """For whatever describes its own bytes: the scalars, records and arrays of NumPy and ctypes."""
    if isinstance(value, (bytes, bytearray)):
        return store_bytes(parameter, slot, value)
    if isinstance(value, memoryview):
        import numpy

        value = numpy.asarray(value)
    dtype = getattr(value, "dtype", None)
    key = type(value) if dtype is None else (dtype, value.size)
    if key not in parameter.accepted:
        from cuda.core._launch import records

        given = records.of_key(key)
        if reason := records.why_not_value(parameter.type, parameter.size, given):
            raise Refusal(TypeError, f"got {given.label}: {reason}")
        parameter.accept(key)
    if dtype is not None:
        refuse_mask(value)
        value = value.tobytes()  # Some dtypes give no buffer.
    return STORED if copy_out(slot, parameter.size, value, True) else WRONG_SIZE


cdef int refuse_mask(object value) except -1:
    if hasattr(type(value), "recordmask"):
        raise Refusal(ValueError, "got a masked array, whose mask would be lost: pass filled()")
    return 0


cdef Outcome store_other_number(Parameter parameter, char* slot, object value) except FAILED:
    if parameter.kind == KIND_FLOAT or is_complex(parameter):
        if value.dtype.kind == "c":
            return store_complex(parameter, slot, value.real, value.imag)
        return store_real(parameter, slot, float(value))
    if parameter.kind in (KIND_INTEGER, KIND_POINTER):
        return WRONG_TYPE
    return store_record(parameter, slot, value)


cdef inline double read_real(const char* data, unsigned int size) except? -1:
    if size == 2:
        return PyFloat_Unpack2(data, 1)
    return (<const float*>data)[0] if size == 4 else (<const double*>data)[0]


cdef inline bint passes_as_bits(Parameter parameter, int description) except -1:
    """For a scalar of the parameter's size."""
    cdef int category = description & CATEGORY_MASK
    if parameter.kind == KIND_INTEGER:
        return category != REAL and parameter.most != 1
    if parameter.kind != KIND_FLOAT:
        return parameter.kind in (KIND_UNKNOWN, KIND_OPAQUE)
    if category == REAL:
        return parameter.size > 2 or parameter.format.exponent_bits == 5
    # NumPy and ctypes lack most of the narrow floats, so programs hold their bits in these.
    return parameter.size <= 2 and (category == UNSIGNED or not description & VALUE_IS_INLINE)


cdef Outcome store_scalar(
    Parameter parameter, char* slot, object value, int description
) except FAILED:
    cdef int category = description & CATEGORY_MASK
    cdef unsigned int size = description >> SIZE_SHIFT, half = size // 2
    cdef double copy
    cdef const char* data = inline_value(<PyObject*>value)
    cdef uint64_t bits
    if not description & VALUE_IS_INLINE:
        if not copy_out(&copy, size, value, False):
            return WRONG_SIZE
        data = <const char*>&copy

    if category == COMPLEX:
        return store_complex(parameter, slot, read_real(data, half), read_real(data + half, half))
    if parameter.kind == KIND_COMPOUND and not is_complex(parameter):
        return store_record(parameter, slot, value)
    bits = read_unsigned(data, size)
    if category == ADDRESS and parameter.kind != KIND_OPAQUE:
        return store_bits(parameter, slot, bits) if parameter.takes_address else WRONG_TYPE
    if size == parameter.size and passes_as_bits(parameter, description):
        if description & VALUE_IS_INLINE and not Py_TYPE(value).tp_flags & Py_TPFLAGS_HEAPTYPE:
            swap_pointer(&parameter.verbatim_type, Py_TYPE(value))
        return store_bits(parameter, slot, bits)
    if parameter.kind == KIND_OPAQUE and parameter.least is None:
        return WRONG_SIZE
    if category == REAL:
        return store_real(parameter, slot, read_real(data, size))
    if category == SIGNED:
        return store_integer(parameter, slot, <int64_t>(bits << 64 - 8 * size) >> 64 - 8 * size)
    return store_integer(parameter, slot, bits)
