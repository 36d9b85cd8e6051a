"""Stream-ordered pools of memory."""

cimport cython
from libc.stdint cimport UINT64_MAX, int64_t, uint64_t, uintptr_t
from libc.string cimport memmove, memset

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_integer, as_options, options_or_default
from cuda.core._base.driver_functions cimport device_attribute, driver_function, supports
from cuda.core._base.errors cimport check, count_devices, in_host_function, inherited_by_fork, initialize_driver
from cuda.core._base.lifetime.atomics cimport IS_FREE_THREADED, add_to_counter, read_counter
from cuda.core._base.lifetime.captures cimport RUNNING, capture_state
from cuda.core._base.lifetime.counted cimport Handle, as_hold, enter, is_closed, join, leave, open_counted
from cuda.core._base.lifetime.keep_alive cimport (
    recall,
    relax_capture_mode,
    release_finished,
    release_some,
    remember_weakly,
    restore_capture_mode,
)
from cuda.core._base.vectorcall cimport Py_IsFinalizing
from cuda.core._devices.context cimport (
    Context,
    enter_context_with_gil,
    implied_context,
    is_primary,
    leave_context_with_gil,
    primary_context,
)
from cuda.core._devices.device cimport Attribute, AttributeSource, as_device
from cuda.core._devices.marks cimport relay_stream
from cuda.core._devices.ordering cimport Uses, needs_no_ordering
from cuda.core._devices.stream cimport (
    LEGACY_STREAM,
    Entry,
    Stream,
    any_builder_is_capturing,
    as_stream,
    awaits_meetings,
    bound_stream,
    call_at_next_meeting,
    enter_stream,
    enter_stream_lazily,
    leave_stream,
    meet,
    require_context,
    state_of_stream,
    synchronize_context,
)
from cuda.core._memory.buffer cimport Buffer, MemoryResource, allocated_on, as_size, blank_buffer

from weakref import ref

from cuda.core._memory.buffer import HostBuffer, checked_range
from cuda.core._memory.caches import register_cache, release_caches
from cuda.core._memory.pools.options import DeviceMemoryResourceOptions, PinnedMemoryResourceOptions

include "free_lists.pxi"

cdef object CUmemoryPool = None, PoolAttributes = None, PeerAccessSet = None  # imported on first use

ctypedef cydriver.CUresult (*GetCurrentPool)(
    cydriver.CUmemoryPool*, cydriver.CUmemLocation*, cydriver.CUmemAllocationType
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil

cdef GetCurrentPool get_current_pool = <GetCurrentPool>driver_function("cuMemGetMemPool")


cdef int free_async(cydriver.CUdeviceptr address, Stream stream) except -1:
    with nogil:
        return check(cydriver.cuMemFreeAsync(address, stream._pointer), "cuMemFreeAsync")


cdef inline bint is_running(Stream stream) except -1 nogil:
    return <size_t>stream._pointer == LEGACY_STREAM or capture_state(stream._pointer) == RUNNING


def destroy_pool(uintptr_t pool):
    with nogil:
        check(cydriver.cuMemPoolDestroy(<cydriver.CUmemoryPool>pool), "cuMemPoolDestroy")


def leave_pool(pool):
    """For one that is only borrowed."""


cdef uint64_t read_attribute(Handle pool, cydriver.CUmemPool_attribute name) except? 1:
    cdef uint64_t value = 0  # the flags fill only the low half
    enter(pool)
    try:
        with nogil:
            status = cydriver.cuMemPoolGetAttribute(<cydriver.CUmemoryPool>pool.value, name, &value)
    finally:
        leave(pool)
    check(status, "cuMemPoolGetAttribute")
    return value


cdef class Pool(MemoryResource):
    """Base of the memory resources that wrap a CUDA memory pool."""

    cdef int take_count(self) except -1:
        if self.counted is None:
            raise RuntimeError(f"{type(self).__name__}.__init__ has not run")
        return enter(self.counted)

    cdef int refuse_second_init(self) except -1:
        if self.counted is not None:
            raise RuntimeError(f"{type(self).__name__} is initialised already")
        return 0

    cdef int adopt(self, cydriver.CUmemoryPool pool, bint owned, buffer_type) except -1:
        self.pool = pool
        self.counted = Handle(<uintptr_t>self.pool, destroy_pool if owned else leave_pool)
        self.counted.label = type(self).__name__
        self.owned, self.buffer_type, self.home_device = owned, buffer_type, -1
        if not self.is_host_accessible:
            self.home_device = self.device_id
        elif buffer_type is None:
            self.buffer_type = HostBuffer
        self.own_allocate = type(self).allocate is Pool.allocate
        self.own_deallocate = type(self).deallocate is Pool.deallocate
        return 0

    cdef int create_pool(self, cydriver.CUmemPoolProps* properties, buffer_type) except -1:
        cdef cydriver.CUmemoryPool pool
        with nogil:
            check(cydriver.cuMemPoolCreate(&pool, properties), "cuMemPoolCreate")
        return self.adopt(pool, True, buffer_type)

    cdef int borrow_current(self, cydriver.CUmemPoolProps* properties, buffer_type) except -1:
        """The current pool of that place and type of memory. CUDA 13."""
        cdef cydriver.CUmemoryPool pool
        with nogil:
            check(get_current_pool(&pool, &properties.location, properties.allocType), "cuMemGetMemPool")
        self.adopt(pool, False, buffer_type)
        return self.keep_freed_memory()

    cdef int keep_freed_memory(self) except -1:
        """With the initial threshold of 0, every synchronisation would empty the pool."""
        cdef uint64_t threshold = UINT64_MAX
        cdef cydriver.CUmemPool_attribute name = cydriver.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        mode = relax_capture_mode()  # A device's first allocation may be in a capture.
        try:
            if read_attribute(self.counted, name) == 0:
                with nogil:
                    check(
                        cydriver.cuMemPoolSetAttribute(self.pool, name, &threshold),
                        "cuMemPoolSetAttribute",
                    )
        finally:
            restore_capture_mode(mode)
        return 0

    def _hold(self):
        """Return an object that keeps the handle valid, even if the resource is closed."""
        self.take_count()
        return as_hold(self.counted, <uintptr_t>self.pool)

    cdef cydriver.CUresult allocate_into(self, Buffer buffer, size_t size, Stream stream) except *:
        if size == 0:
            return cydriver.CUDA_SUCCESS
        with nogil:
            return cydriver.cuMemAllocFromPoolAsync(&buffer.address, size, self.pool, stream._pointer)

    cdef bint provide(self, Buffer buffer, size_t size, Stream stream, Entry* entry) except -1:
        """Give the buffer its address. False, having done nothing, if the stream is being captured."""
        cdef bint can_allocate
        if stream._free_list is None:
            require_context(stream, entry)
        cdef FreeList free_list = free_list_of(stream) if self.recycles and size <= MOST_BLOCK_BYTES else None
        # A block is as good for another library's capture, whose graph is ordered with its earlier uses.
        if free_list is not None and not any_builder_is_capturing():
            buffer.address = free_list.take(size, self.pool)
            if buffer.address:
                return True
        require_context(stream, entry)
        with nogil:
            can_allocate = is_running(stream)
        if not can_allocate:
            return False
        if free_list is not None and not free_list.has_room(size):
            free_list.free_oldest(free_list.stream)
        meet(stream)
        if self._is_shared:
            self._reclaim(False)
        status = self.allocate_into(buffer, size, stream)
        if status == cydriver.CUDA_ERROR_OUT_OF_MEMORY:
            self.finish_frees(stream.get_context())
            status = self.allocate_into(buffer, size, stream)
        check(status, "cuMemAllocFromPoolAsync")
        return True

    cdef Buffer new_buffer_beside_capture(self, size_t size, Stream stream):
        """The memory is allocated now, and not by the graph, which only keeps it as it keeps any buffer."""
        cdef Context primary = primary_context(stream.get_context()._device_id)
        cdef Stream relay
        cdef Buffer buffer
        mode = relax_capture_mode()
        try:
            relay = bound_stream(relay_stream(primary), primary)
            buffer = self.new_buffer(size, relay)
            relay.sync()
            buffer.uses = Uses.__new__(Uses)
            buffer.set_deallocation_stream(stream)
        finally:
            restore_capture_mode(mode)
        return buffer

    cdef Buffer new_buffer(self, size_t size, Stream stream):
        cdef Buffer buffer
        cdef Entry entry
        if self.buffer_type is None:
            buffer = Buffer.__new__(Buffer)
        else:
            buffer = blank_buffer(self.buffer_type)
        enter_stream_lazily(stream, &entry)
        try:
            self.take_count()
            try:
                release_some()
                is_provided = self.provide(buffer, size, stream, &entry)
            except BaseException:
                leave(self.counted)
                raise
            if not is_provided:
                leave(self.counted)
                return self.new_buffer_beside_capture(size, stream)
            buffer.resource, buffer.pooled, buffer.reach = self, True, 1
            buffer.is_in_device_pool, buffer.home_device = self.recycles, self.home_device
            buffer.nbytes, buffer.closed = size, False
            try:
                allocated_on(buffer, stream, entry.key)
            except BaseException:
                buffer.resource = None
                self.give_back(buffer, stream)
                raise
            open_counted(buffer)
        finally:
            leave_stream(stream, &entry)
        return buffer

    cdef int finish_frees(self, Context context) except -1:
        """Carry out the frees that are waiting for something."""
        if self._is_shared:
            self._reclaim(True)
        if awaits_meetings():
            synchronize_context(context or implied_context())
        release_finished()
        release_caches()
        return 0

    cdef bint recycle(self, Buffer buffer) except -1:
        if not keep_block(buffer, self.pool):
            return False
        leave(self.counted)
        return True

    cdef object take(self, object size, object stream):
        if self.own_allocate:
            return self.new_buffer(as_size(size, "size"), as_stream(stream))
        return self.allocate(size, stream=stream)

    cdef bint frees_on_any_stream(self, Buffer buffer) noexcept:
        return self.own_deallocate or buffer.release is not None

    cdef int give_back(self, Buffer buffer, Stream stream) except -1:
        try:
            if buffer.address == 0:
                return 0
            if buffer.release is not None or not self.own_deallocate:
                return MemoryResource.give_back(self, buffer, stream)
            return free_async(buffer.address, stream)
        finally:
            if buffer.pooled:
                leave(self.counted)

    def allocate(self, size, *, stream):
        """Return a Buffer of `size` bytes, usable by work on `stream` from now on."""
        return self.new_buffer(as_size(size, "size"), as_stream(stream))

    def deallocate(self, ptr, size, *, stream):
        """Free memory that no Buffer owns, once the work now on `stream` is done."""
        cdef Stream queue = as_stream(stream)
        cdef cydriver.CUdeviceptr address = checked_range(ptr, size)[0]
        cdef Entry entry
        cdef bint can_free
        enter_stream(queue, &entry)
        try:
            with nogil:
                can_free = is_running(queue)
            if not can_free:
                raise RuntimeError("a pool cannot free on a capturing stream")
            if address:
                free_async(address, queue)
        finally:
            leave_stream(queue, &entry)

    def trim(self, min_bytes_to_keep=0):
        """Give unused memory back to the system until the pool holds `min_bytes_to_keep`."""
        cdef size_t keep = as_size(min_bytes_to_keep, "min_bytes_to_keep")
        _hold = self._hold()
        self.finish_frees(None)
        with nogil:
            check(cydriver.cuMemPoolTrimTo(self.pool, keep), "cuMemPoolTrimTo")

    def close(self):
        """Stop allocating. An owned pool is destroyed once its last buffer is freed."""
        if self._is_shared:
            self._reclaim(True)
        release_finished()
        if self.counted is not None:
            self.counted.close()

    @property
    def is_closed(self):
        """Whether `close` has been called."""
        return self.counted is not None and is_closed(self.counted)

    @property
    def handle(self):
        """The pool as a CUmemoryPool; null once closed."""
        global CUmemoryPool
        if CUmemoryPool is None:
            from cuda.bindings.driver import CUmemoryPool
        return CUmemoryPool(0 if self.is_closed else <uintptr_t>self.pool)

    @property
    def is_handle_owned(self):
        """Whether this resource destroys the pool."""
        return self.owned and not is_closed(self.counted)

    @property
    def attributes(self):
        """The pool's settings and usage, read from the driver at each access."""
        global PoolAttributes
        if PoolAttributes is None:
            from cuda.core._memory.pools.attributes import PoolAttributes
        self.take_count()
        leave(self.counted)
        with cython.critical_section(self):
            if self.known_attributes is None:
                self.known_attributes = PoolAttributes(self)
            return self.known_attributes

    @property
    def is_device_accessible(self):
        """Whether kernels can use the memory."""
        return True

    @property
    def is_ipc_enabled(self):
        """Whether other processes can map the pool's buffers."""
        return False

    @property
    def is_mapped(self):
        """Whether the pool was imported from another process."""
        return False

    @property
    def uuid(self):
        """What identifies a shared pool in every process, or None."""
        return None


cdef class PoolAttributeSource(AttributeSource):
    """The pool keeps this, so this keeps only the pool's handle."""

    cdef Handle counted
    cdef bint recycles
    cdef object resource  # a weak reference

    def __cinit__(self, Pool pool not None):
        pool.take_count()
        leave(pool.counted)
        self.counted, self.recycles, self.resource = pool.counted, pool.recycles, ref(pool)

    cdef object read(self, Attribute attribute):
        if self.recycles and attribute.number == cydriver.CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
            release_free_lists()
        return read_attribute(self.counted, <cydriver.CUmemPool_attribute>attribute.number)

    def __reduce__(self):
        if (pool := self.resource()) is None:
            raise TypeError("these attributes cannot be pickled, because their memory resource is gone")
        return type(self), (pool,)


include "shareable.pxi"
include "device_resource.pxi"
include "pinned_resource.pxi"

include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (DeviceMemoryResource, PinnedMemoryResource))
