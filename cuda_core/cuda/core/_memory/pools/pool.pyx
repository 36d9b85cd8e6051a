"""What device, pinned and managed memory pools share: stream-ordered allocation, in C."""

cimport cython
from libc.stdint cimport UINT64_MAX, uint64_t, uintptr_t

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport check, initialize_driver
from cuda.core._base.lifetime.gate cimport GATE_OPEN, gate_close, gate_enter, gate_is_closed, gate_leave
from cuda.core._base.lifetime.keep_alive cimport Destroyer, destroy_handle
from cuda.core._devices.ordering cimport is_capturing
from cuda.core._devices.stream cimport Stream, as_stream, hold_stream, release_stream
from cuda.core._memory.buffer cimport Buffer, MemoryResource, as_size


# Frees that came due while their stream was capturing, which would have spoiled the capture.
cdef list postponed = []


cdef bint free_async(cydriver.CUdeviceptr address, Stream stream, bint even_captured) except -1:
    """Return False, having done nothing, if the stream is being captured."""
    cdef cydriver.CUresult status = cydriver.CUDA_SUCCESS
    with nogil:
        if not even_captured and is_capturing(stream._pointer):
            return False
        if address != 0:
            status = cydriver.cuMemFreeAsync(address, stream._pointer)
    check(status, "cuMemFreeAsync")
    return True


cdef int free_postponed() except -1:
    # Dropping a buffer frees it, or puts it back at the end if its stream is still capturing.
    for _ in range(len(postponed)):
        del postponed[:1]
    return 0


cdef class Pool(MemoryResource):
    """Base of the memory resources that wrap a CUDA memory pool."""

    cdef:
        cydriver.CUmemoryPool pool
        size_t gate
        bint ready
        bint owned
        bint own_allocate
        bint own_deallocate
        object buffer_type
        object __weakref__

    _frees_late = True

    def __dealloc__(self):
        if gate_close(&self.gate):
            self.destroy(False)

    cdef int destroy(self, bint explicit) except -1:
        cdef Destroyer destroy = <Destroyer>cydriver.cuMemPoolDestroy
        if self.owned:
            destroy_handle(destroy, self.pool, "cuMemPoolDestroy", explicit, None)
        return 0

    cdef inline int enter(self) except -1:
        if not self.ready:
            raise RuntimeError(f"{type(self).__name__}.__init__ has not run")
        if not gate_enter(&self.gate):
            raise RuntimeError(f"{type(self).__name__} has been closed")
        return 0

    cdef inline void leave(self) noexcept:
        if gate_leave(&self.gate):
            self.destroy(False)

    def _adopt(self, handle, bint owned, buffer_type=None):
        if self.ready:
            raise RuntimeError(f"{type(self).__name__} is initialised already")
        self.pool = <cydriver.CUmemoryPool><uintptr_t>int(handle)
        self.owned, self.buffer_type, self.ready = owned, buffer_type, True
        self.own_allocate = type(self).allocate is Pool.allocate
        self.own_deallocate = type(self).deallocate is Pool.deallocate

    def _adopt_current(self, int device_id):
        """Borrow the device's current pool. Return False if the device has no pools."""
        cdef cydriver.CUmemoryPool pool
        cdef int supported = 0
        initialize_driver()
        with nogil:
            check(
                cydriver.cuDeviceGetAttribute(
                    &supported, cydriver.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device_id
                ),
                "cuDeviceGetAttribute",
            )
            if supported:
                check(cydriver.cuDeviceGetMemPool(&pool, device_id), "cuDeviceGetMemPool")
        if supported:
            self._adopt(<uintptr_t>pool, False)
            self._keep_freed_memory()
        return supported != 0

    def _keep_freed_memory(self):
        """With the initial threshold of 0, every synchronisation would empty the pool."""
        cdef uint64_t threshold = UINT64_MAX
        cdef cydriver.CUmemPool_attribute name = cydriver.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        if self._attribute(name) == 0:
            with nogil:
                check(
                    cydriver.cuMemPoolSetAttribute(self.pool, name, &threshold),
                    "cuMemPoolSetAttribute",
                )

    def _attribute(self, int name):
        cdef uint64_t value = 0  # the flags fill only the low half
        self.enter()
        try:
            with nogil:
                check(
                    cydriver.cuMemPoolGetAttribute(
                        self.pool, <cydriver.CUmemPool_attribute>name, &value
                    ),
                    "cuMemPoolGetAttribute",
                )
        finally:
            self.leave()
        return value

    def _hold(self):
        """Return an object that keeps the handle valid, even if the resource is closed."""
        cdef PoolHold hold = PoolHold.__new__(PoolHold)
        self.enter()
        hold.pool, hold.handle = self, <uintptr_t>self.pool
        return hold

    cdef Buffer new_buffer(self, size_t size, Stream stream):
        cdef cydriver.CUresult status = cydriver.CUDA_SUCCESS
        cdef Buffer buffer
        cdef bint captured
        if self.buffer_type is None:
            buffer = Buffer.__new__(Buffer)
        else:
            buffer = Buffer.__new__(self.buffer_type)
        self.enter()
        # From here on, dropping the buffer undoes everything.
        try:
            buffer.bind(stream)
        except BaseException:
            self.leave()
            raise
        buffer.resource, buffer.pooled, buffer.reach = self, True, 1
        buffer.closed, buffer.gate = False, GATE_OPEN
        if postponed:
            free_postponed()
        with nogil:
            captured = is_capturing(stream._pointer)
            if size and not captured:
                status = cydriver.cuMemAllocFromPoolAsync(
                    &buffer.address, size, self.pool, stream._pointer
                )
        if captured:
            raise RuntimeError(
                "a pool cannot allocate on a capturing stream; use GraphMemoryResource"
            )
        if status != cydriver.CUDA_SUCCESS:
            buffer.address = 0
            check(status, "cuMemAllocFromPoolAsync")
        buffer.nbytes = size
        return buffer

    cdef object take(self, object size, object stream):
        if self.own_allocate:
            return self.new_buffer(as_size(size, "size"), as_stream(stream))
        return self.allocate(size, stream=stream)

    cdef int give_back(self, Buffer buffer, Stream stream) except -1:
        cdef Buffer later
        try:
            if buffer.address == 0:
                return 0
            if buffer.release is not None or not self.own_deallocate:
                return MemoryResource.give_back(self, buffer, stream)
            if free_async(buffer.address, stream, gate_is_closed(&stream._gate)):
                return 0
            later = Buffer._init(buffer.address, buffer.nbytes, self, stream=stream)
            later.pooled, buffer.pooled = buffer.pooled, False
            postponed.append(later)
            return 0
        finally:
            if buffer.pooled:
                self.leave()

    def allocate(self, size, *, stream):
        """Return a Buffer of `size` bytes, usable by work on `stream` from now on."""
        return self.new_buffer(as_size(size, "size"), as_stream(stream))

    def deallocate(self, ptr, size, *, stream):
        """Free memory that no Buffer owns, once the work now on `stream` is done."""
        cdef Stream queue = as_stream(stream)
        cdef cydriver.CUdeviceptr address = Buffer.from_handle(ptr, size).handle
        hold_stream(queue)
        try:
            if not free_async(address, queue, False):
                raise RuntimeError("a pool cannot free on a capturing stream")
        finally:
            release_stream(queue)

    def trim(self, min_bytes_to_keep=0):
        """Give unused memory back to the system until the pool holds `min_bytes_to_keep`."""
        cdef size_t keep = as_size(min_bytes_to_keep, "min_bytes_to_keep")
        free_postponed()
        _hold = self._hold()
        with nogil:
            check(cydriver.cuMemPoolTrimTo(self.pool, keep), "cuMemPoolTrimTo")

    def close(self):
        """Stop allocating. An owned pool is destroyed once its last buffer is freed."""
        free_postponed()
        if gate_close(&self.gate):
            self.destroy(True)

    @property
    def is_closed(self):
        """Whether `close` has been called."""
        return gate_is_closed(&self.gate)

    @property
    def handle(self):
        """The pool as a CUmemoryPool; null once closed."""
        from cuda.bindings.driver import CUmemoryPool
        return CUmemoryPool(0 if gate_is_closed(&self.gate) else <uintptr_t>self.pool)

    @property
    def is_handle_owned(self):
        """Whether this resource destroys the pool."""
        return self.owned

    @property
    def attributes(self):
        """The pool's settings and usage, read from the driver at each access."""
        from cuda.core._memory.pools.attributes import PoolAttributes
        self.enter()
        self.leave()
        return PoolAttributes(self)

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


@cython.final
@cython.no_gc_clear
cdef class PoolHold:
    cdef Pool pool
    cdef readonly uintptr_t handle

    def __dealloc__(self):
        if self.pool is not None:
            self.pool.leave()
