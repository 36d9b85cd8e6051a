from cuda.bindings cimport cydriver

from cuda.core._devices.device cimport Allocator
from cuda.core._devices.stream cimport Stream


cdef class Buffer


cdef class MemoryResource(Allocator):
    # A pool replaces this with C calls; by default it calls `deallocate`.
    cdef int give_back(self, Buffer buffer, Stream stream) except -1


cdef class Buffer:
    cdef:
        cydriver.CUdeviceptr address
        size_t nbytes
        bint closed
        bint mapped
        bint pooled           # has a hold on its pool
        bint in_graph         # allocated or to be freed by a node of a graph
        signed char reach     # whether devices can reach it: 0 not asked yet, 1 yes, -1 no
        size_t gate
        MemoryResource resource
        object keeper         # the `owner` given to from_handle
        object release        # called in place of the resource's `deallocate`
        Stream stream         # the deallocation stream, held
        bint stream_chosen    # by the user, who then does the ordering
        unsigned long thread  # gives its meaning to a per-thread `stream`
        cydriver.CUcontext context  # gives its meaning to a default `stream`
        object green          # keeps `context` alive, if that is a green one
        Stream recent         # the last stream to use the buffer, held, if that is not `stream`
        void* latest          # the identity of `recent` or `stream`
        object __weakref__
    cdef public object _descriptor

    # True only if the buffer's memory resource says that devices cannot reach it.
    cdef bint is_host_only(self) except -1
    # Closed, and held by no view or call.
    cdef bint is_freed(self) noexcept
    # `resource`, which another thread's close() may clear at any time.
    cdef MemoryResource get_resource(self)
    cdef int bind(self, Stream stream) except -1
    cdef int record_use(self, Stream stream) except -1
    cdef int tie_to_graph(self, Stream stream) except -1
    cdef int enter(self) except -1
    cdef void leave(self) noexcept
    cdef int free(self) except -1
    cdef void free_quietly(self) noexcept
    cdef int order_before(self, cydriver.CUstream consumer) except -1
    cdef object export_hold(self)
    cdef tuple locate(self)


cdef size_t as_size(object value, str name) except? 0

# (device accessible, host accessible, managed, device id), as the driver sees an address.
cdef tuple describe_address(cydriver.CUdeviceptr address)


# Call this with each stream that is given work on the buffer: freeing and DLPack wait for it.
cdef inline int note_use(Buffer buffer, Stream stream) except -1:
    if stream._builds_graph:
        buffer.tie_to_graph(stream)
    return 0 if buffer.latest == <void*>stream else buffer.record_use(stream)
