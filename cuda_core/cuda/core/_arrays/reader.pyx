"""Reads another library's array, through DLPack or an array interface, into a C struct."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.number cimport PyNumber_Index as index
from cpython.object cimport PyObject, PyTypeObject, Py_TYPE
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_SetName
from libc.stdint cimport INT64_MAX, UINT64_MAX, uint32_t, uint64_t

from cuda.core._base.arguments cimport as_index, as_list
from cuda.core._base.dlpack cimport (
    DLPACK_IS_COPIED,
    DLPACK_MAJOR,
    DLPACK_READ_ONLY,
    DLDataType,
    DLPackExchangeAPIHeader,
    DLTensor,
    kDLCPU,
    kDLCUDA,
    kDLCUDAHost,
    kDLCUDAManaged,
    kDLComplex,
)
from cuda.core._base.errors cimport count_devices

import sys

from cuda.core._base.exceptions import also


cdef extern from "Python.h":
    PyObject* _PyType_Lookup(PyTypeObject* cls, object name)
    ctypedef struct Class "PyTypeObject":
        PyObject* tp_mro
        PyObject* tp_dict
        unsigned int tp_version_tag


cdef enum:
    MOST_EXPORTERS = 256


cdef object cupy_array_type = None
cdef object cupy_current_stream = None
cdef dict elements_of_dtypes = {}


cdef class DescribedArray:
    """Base of StridedMemoryView: an array that has been read already."""


@cython.final
@cython.freelist(8)
cdef class ManagedTensor:
    """Hands a DLPack tensor back to its producer when dropped."""

    def __dealloc__(self):
        if self.versioned != NULL and self.versioned.deleter != NULL:
            self.versioned.deleter(self.versioned)
        elif self.legacy != NULL and self.legacy.deleter != NULL:
            self.legacy.deleter(self.legacy)


cdef inline bint type_has(object array, str name) noexcept:
    return _PyType_Lookup(Py_TYPE(array), name) != NULL


cdef inline intptr_t explicit_stream(intptr_t handle) noexcept:
    return handle if handle != 0 else 1


cdef bint is_empty(const ArrayInfo* info) noexcept:
    cdef int axis
    for axis in range(info.ndim):
        if info.shape[axis] == 0:
            return True
    return False


cdef bint is_c_contiguous(const ArrayInfo* info) noexcept:
    cdef int axis
    cdef int64_t block = 1
    if not info.has_strides:
        return True
    for axis in range(info.ndim - 1, -1, -1):
        if info.shape[axis] > 1 and info.strides[axis] != block:
            return is_empty(info)
        block *= info.shape[axis]
    return True


cdef int refuse_hidden_state(object array, int type_code) except -1:
    """DLPack has no word for any of these, and the producers export the memory regardless."""
    if type_has(array, "is_neg"):
        if type_code == kDLComplex and array.is_conj():
            raise BufferError("it is a lazy conjugate, which its memory does not show: call resolve_conj()")
        if array.is_neg():
            raise BufferError("it is a lazy negation, which its memory does not show: call resolve_neg()")
    elif type_has(array, "recordmask"):
        raise BufferError("it is a masked array, whose mask would be lost: call filled()")
    return 0


cdef int refuse_interface_mask(dict interface) except -1:
    if interface.get("mask") is not None:
        raise BufferError("it is a masked array, whose mask would be lost")
    return 0


cdef int check_extents(const ArrayInfo* info) except -1:
    """Refuse negative extents, and layouts whose sizes or offsets in bytes do not fit 64 bits."""
    cdef double volume = info.itemsize, reach = 0, stride
    cdef int axis
    for axis in range(info.ndim):
        if info.shape[axis] < 0:
            raise ValueError(f"shape has the negative extent {info.shape[axis]} on axis {axis}")
        volume *= max(info.shape[axis], 1)
        if info.has_strides:
            stride = info.strides[axis]
            reach += abs(stride) * max(info.shape[axis] - 1, 0) * info.itemsize
    if max(volume, reach) >= INT64_MAX / 2.0:
        raise OverflowError("shape and strides describe more memory than can be addressed")
    return 0


cdef int check_address(const ArrayInfo* info) except -1:
    if info.address == 0 and not is_empty(info):
        raise BufferError("the array has elements but no memory: its data pointer is null")
    return 0


cdef inline int64_t signed_stride(int64_t stride, int64_t itemsize) noexcept:
    """CuPy divides a negative stride in bytes by the item size as an unsigned number."""
    if stride < 1LL << 48 or <uint64_t>stride > UINT64_MAX // <uint64_t>itemsize:
        return stride
    return <int64_t>(<uint64_t>stride * <uint64_t>itemsize) // itemsize


include "read_dlpack.pxi"


cdef int64_t item_size(object typestr) except -1:
    if isinstance(typestr, str) and len(typestr) > 2:
        digits = (<str>typestr)[2:].partition("[")[0]
        if digits.isdecimal() and int(digits):
            return int(digits) * (4 if (<str>typestr)[1] == "U" else 1)
    raise also(BufferError, TypeError)(
        f"the array interface's typestr {typestr!r} does not describe items of plain data"
    )


cdef inline tuple as_tuple(object values, str name):
    return <tuple>values if type(values) is tuple else tuple(as_list(values, name, "integers"))


cdef inline int64_t as_int64(object value, str name) except? -1:
    cdef int overflow = 0
    if type(value) is not int:
        value = as_index(value, f"each of {name}")
    cdef int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow)
    if overflow:
        raise OverflowError(f"{name} holds {value}, which does not fit 64 bits")
    return number


cdef int read_layout(object shape, object strides, int64_t stride_unit, ArrayInfo* out) except -1:
    """Fill in the shape and strides, given `out.itemsize` and the stride units in one item."""
    cdef tuple extents = as_tuple(shape, "shape"), steps
    cdef int64_t step
    cdef int axis
    if len(extents) > MAX_DIMENSIONS:
        raise ValueError(
            f"shape has {len(extents)} dimensions; at most {<int>MAX_DIMENSIONS} are supported"
        )
    out.ndim = len(extents)
    for axis in range(out.ndim):
        out.shape[axis] = as_int64(extents[axis], "shape")
    out.has_strides = strides is not None
    if out.has_strides:
        steps = as_tuple(strides, "strides")
        if len(steps) != len(extents):
            raise ValueError(f"strides {steps} and shape {extents} differ in length")
        for axis in range(out.ndim):
            step = as_int64(steps[axis], "strides")
            if step % stride_unit and out.shape[axis] > 1:
                raise ValueError(
                    f"strides {steps} are not divisible by the item size, {stride_unit} bytes"
                )
            out.strides[axis] = step // stride_unit
    return check_extents(out)


include "read_interface.pxi"


cdef object read_any(object array, intptr_t consumer, ArrayInfo* out):
    refusal = None
    if hasattr(array, "__dlpack__"):
        try:
            return read_dlpack(array, consumer, out)
        except BufferError as error:  # DLPack has no records, dates or strings
            refusal = error
    if (interface := getattr(array, "__cuda_array_interface__", None)) is not None:
        return read_interface(array, interface, True, out)
    if (interface := getattr(array, "__array_interface__", None)) is not None:
        return read_interface(array, interface, False, out)
    if refusal is not None:
        raise refusal
    return None


include "read_argument.pxi"
