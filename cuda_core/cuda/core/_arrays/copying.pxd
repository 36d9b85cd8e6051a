from cuda.core._arrays.view cimport StridedMemoryView
from cuda.core._devices.stream cimport Stream


# The stream for work on these views when the caller names none. `second` may be None.
cdef Stream usual_stream(StridedMemoryView first, StridedMemoryView second)

# A view of any library's array for work on `stream`, or None if `obj` is no array.
cdef StridedMemoryView as_view(object obj, Stream stream)
# The same for one side of a copy. A Buffer takes the shape and the type of `other`.
cdef StridedMemoryView as_operand(object obj, StridedMemoryView other, Stream stream, str name)

# `src` is broadcast. `blocking` is True, False, or None to wait only if a side is on the host.
cdef int copy_elements(
    StridedMemoryView dst, StridedMemoryView src, Stream stream, object allocator, object blocking
) except -1
# `item` is a view of one element in host memory.
cdef int fill_elements(StridedMemoryView dst, StridedMemoryView item, Stream stream) except -1
