from libc.string cimport memset

from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.counted cimport Handle
from cuda.core._devices.context cimport Context
from cuda.core._devices.stream cimport Entry, Stream
from cuda.core._memory.buffer cimport Buffer, MemoryResource


cdef class Pool(MemoryResource):
    cdef:
        cydriver.CUmemoryPool pool
        Handle counted
        bint owned
        bint recycles
        bint own_allocate
        bint own_deallocate
        int home_device  # of its buffers
        object buffer_type
        object known_attributes
        object __weakref__
        dict __dict__

    cdef int take_count(self) except -1
    cdef int refuse_second_init(self) except -1
    cdef int adopt(self, cydriver.CUmemoryPool pool, bint owned, buffer_type) except -1
    cdef int create_pool(self, cydriver.CUmemPoolProps* properties, buffer_type) except -1
    cdef int borrow_current(self, cydriver.CUmemPoolProps* properties, buffer_type) except -1
    cdef int keep_freed_memory(self) except -1
    cdef cydriver.CUresult allocate_into(self, Buffer buffer, size_t size, Stream stream) except *
    cdef bint provide(self, Buffer buffer, size_t size, Stream stream, Entry* entry) except -1
    cdef Buffer new_buffer_beside_capture(self, size_t size, Stream stream)
    cdef Buffer new_buffer(self, size_t size, Stream stream)
    cdef int finish_frees(self, Context context) except -1


cdef inline cydriver.CUmemPoolProps pool_at(cydriver.CUmemLocationType place, int number) noexcept:
    cdef cydriver.CUmemPoolProps properties
    memset(&properties, 0, sizeof(properties))
    properties.allocType = cydriver.CU_MEM_ALLOCATION_TYPE_PINNED
    properties.location.type, properties.location.id = place, number
    return properties
