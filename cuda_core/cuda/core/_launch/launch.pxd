from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from cuda.core._arrays.reader cimport CurrentStream
from cuda.core._devices.ordering cimport Work
from cuda.core._devices.stream cimport Entry, Stream
from cuda.core._launch.kernel cimport Kernel


cdef enum:
    INLINE_ARGUMENTS = 256
    INLINE_WORDS = 512


# Lives on the caller's stack, and is large enough that ordinary calls allocate nothing.
cdef struct PackedArguments:
    void** pointers
    void* heap
    Entry entry  # on the launch's stream
    PyObject* work  # NULL while every argument is on that stream, and needs no more
    int device_id  # of the launch; -1 until needed
    CurrentStream current
    CurrentStream own  # a library's stream and device that have been found to be the launch's
    int held_count
    PyObject* held[INLINE_ARGUMENTS]  # Buffers on that stream, each with a count until it is queued
    char writes[INLINE_ARGUMENTS]
    void* inline_pointers[INLINE_ARGUMENTS + 1]
    uint64_t inline_storage[INLINE_WORDS]


# Checks and packs `values`, and declares their memory. The caller has entered `stream` with `packed.entry`; for
# a graph's node it is None, and the caller provides the context. Call free_arguments afterwards, whatever happens.
cdef int pack_arguments(
    PackedArguments* packed, Kernel kernel, Stream stream, PyObject** values, Py_ssize_t count
) except -1
cdef void free_arguments(PackedArguments* packed) noexcept
