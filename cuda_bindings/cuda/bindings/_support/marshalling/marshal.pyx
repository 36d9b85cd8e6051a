"""Converts between Python objects and C values. One extension, because each costs import time."""

cimport cython
from cpython.buffer cimport (
    PyBUF_ANY_CONTIGUOUS, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer,
)
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromFormat, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.long cimport PyLong_Check
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport Py_TYPE, PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport (
    SIZE_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uintptr_t,
)
from libc.string cimport memchr, memcmp, memcpy, memmove, memset, strstr

from cuda.bindings._support.loading.symbols cimport (
    HANDLE_DEAD, HANDLE_REENTERED, lock_handle, store_pointer, unlock_handle,
)

include "numbers.pxi"
include "memory.pxi"
include "classes.pxi"
include "table.pxi"
include "enums.pxi"
include "handles.pxi"
include "buffers.pxi"
include "strings.pxi"
include "images.pxi"
include "lists.pxi"
include "structs.pxi"
include "pointer_fields.pxi"
include "struct_checks.pxi"
include "records.pxi"
include "kernel_params.pxi"
include "variants.pxi"
