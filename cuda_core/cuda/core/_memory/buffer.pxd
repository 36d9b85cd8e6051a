from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.counted cimport Counted, Hold
from cuda.core._devices.context cimport Context
from cuda.core._devices.device cimport Allocator
from cuda.core._devices.ordering cimport Uses, Work
from cuda.core._devices.stream cimport Stream


cdef class Buffer


cdef class MemoryResource(Allocator):
    cdef public bint _is_shared  # with other processes, through `_linger`

    # False if the memory goes back through a `deallocate` that is not ours.
    cdef bint frees_on_any_stream(self, Buffer buffer) noexcept
    # A pool replaces this with C calls; by default it calls `deallocate`.
    cdef int give_back(self, Buffer buffer, Stream stream) except -1
    # True if the resource has taken the memory back at once, for later use on the deallocation stream.
    cdef bint recycle(self, Buffer buffer) except -1


cdef class Buffer(Counted):
    cdef:
        cydriver.CUdeviceptr address
        size_t nbytes
        bint closed
        bint mapped
        bint pooled           # has a count on its pool
        bint is_in_device_pool  # the one that a device has by default
        bint in_graph         # allocated by a node of a graph
        bint is_exposed       # its address has been given out, so work that we do not see may use it
        bint is_handed_back   # lent memory that is gone, though something holds the buffer
        signed char reach     # whether devices can reach it: 0 not asked yet, 1 yes, -1 no
        int home_device       # once `reach` is known: the device whose memory it is, or else -1
        Uses uses
        MemoryResource resource
        object keeper         # the `owner` given to from_handle
        object release        # called in place of the resource's `deallocate`
        Stream stream         # the deallocation stream as it was given, held
        Stream home           # its lasting wrapper, held; None if it has none
        # Without a home: what is known of the stream. The id is 0 if there was no context.
        unsigned long long stream_id
        Context context
        dict exports          # through the CUDA array interface, whose consumers keep this object
        # Of graph memory: the latest capture that has used it, and the streams on which that has, by handle.
        unsigned long long capture
        dict branches
        bint has_unknown_branch
        object __weakref__
    cdef public object _descriptor

    # True only if the buffer's memory resource says that devices cannot reach it.
    cdef bint is_host_only(self) except -1
    # `resource`, which another thread's close() may clear at any time.
    cdef MemoryResource get_resource(self)
    # A view may go on using a closed buffer for as long as its memory has not been freed.
    cdef Hold hold(self, bint for_view)
    cdef int used_by(self, Work work, bint writes, bint for_view) except -1
    cdef object export_hold(self)
    cdef tuple locate(self)


cdef Buffer blank_buffer(object cls)
cdef size_t as_size(object value, str name) except? 0

cdef struct AddressInfo:
    bint is_device_accessible, is_host_accessible, is_managed
    int device_id

# As the driver sees it.
cdef AddressInfo describe_address(cydriver.CUdeviceptr address) except *

# Once the CPU has been given a buffer's memory, `use_host_memory` of any address in it is a use of the buffer.
cdef int note_host_export(Buffer buffer) except -1
cdef int use_host_memory(Work work, size_t address, bint writes) except -1

# For a new buffer, whose memory is allocated on `stream`. The caller has entered that, with `key`.
cdef int allocated_on(Buffer buffer, Stream stream, void* key) except -1
