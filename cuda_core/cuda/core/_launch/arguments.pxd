from cpython.object cimport PyObject
from libc.stdint cimport intptr_t, uint64_t

from cuda.core._arrays.reader cimport CurrentStream
from cuda.core._devices.stream cimport Stream
from cuda.core._launch.kernel cimport Kernel


cdef enum:
    INLINE_ARGUMENTS = 256
    INLINE_WORDS = 512


# Lives on the caller's stack, and is large enough that ordinary calls allocate nothing.
cdef struct PackedArguments:
    void** pointers
    void* heap
    PyObject* kept  # a list of what must outlive the kernel, or NULL
    int device_id  # of the launch; -1 until needed
    int capturing  # -1 until needed
    intptr_t waited_for  # the last stream that the launch was ordered after
    CurrentStream current
    int held_count
    PyObject* held[INLINE_ARGUMENTS]  # Buffers that close() must not free before the launch is queued
    void* inline_pointers[INLINE_ARGUMENTS + 1]
    uint64_t inline_storage[INLINE_WORDS]


# Checks and packs `values`, and orders `stream` after the streams of their arrays. `stream` is
# held by the caller, or None for a graph node. Call free_arguments afterwards, whatever happens.
cdef int pack_arguments(
    PackedArguments* packed, Kernel kernel, Stream stream, PyObject** values, Py_ssize_t count
) except -1
cdef void free_arguments(PackedArguments* packed) noexcept
cdef bint is_captured(PackedArguments* packed, Stream stream) except -1
