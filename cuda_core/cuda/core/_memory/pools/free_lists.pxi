# Small blocks of a device's own pool that were freed on a stream, kept for that stream to use again.
#
# Reuse is in stream order, as in the pool itself, but costs no call of the driver.

from cuda.bindings._support.for_core import loader


cdef enum:
    BLOCKS_PER_STREAM = 64
    MOST_BLOCK_BYTES = 256 << 10
    MOST_BYTES_IN_ALL = 64 << 20

cdef struct Block:
    cydriver.CUdeviceptr address
    size_t size
    cydriver.CUmemoryPool pool


cdef int64_t bytes_in_all = 0
cdef dict streams_with_lists = {}  # id -> weak reference


cdef inline void count_bytes(int64_t change) noexcept:
    global bytes_in_all
    if IS_FREE_THREADED:
        add_to_counter(&bytes_in_all, change)
    else:
        bytes_in_all += change


@cython.final
@cython.internal
@cython.no_gc
cdef class FreeList:
    cdef Block blocks[BLOCKS_PER_STREAM]  # the oldest first
    cdef int count
    cdef cydriver.CUstream stream
    cdef unsigned long long stream_id, context_id
    cdef Context context

    cdef inline Block remove(self, int index) noexcept:
        cdef Block block = self.blocks[index]
        self.count -= 1
        if index < self.count:
            memmove(&self.blocks[index], &self.blocks[index + 1], (self.count - index) * sizeof(Block))
        count_bytes(-<int64_t>block.size)
        return block

    cdef cydriver.CUdeviceptr take(self, size_t size, cydriver.CUmemoryPool pool) noexcept:
        """0 if there is no such block."""
        cdef int index
        with cython.critical_section(self):
            for index in range(self.count - 1, -1, -1):
                if self.blocks[index].size == size and self.blocks[index].pool == pool:
                    return self.remove(index).address
        return 0

    cdef inline bint has_room(self, size_t size) noexcept:
        return self.count < BLOCKS_PER_STREAM and read_counter(&bytes_in_all) + size <= MOST_BYTES_IN_ALL

    cdef bint put(self, Block block) noexcept:
        with cython.critical_section(self):
            if not self.has_room(block.size):
                return False
            self.blocks[self.count] = block
            self.count += 1
            count_bytes(block.size)
        return True

    cdef cydriver.CUresult free_oldest(self, cydriver.CUstream stream) except *:
        cdef Block block
        with cython.critical_section(self):
            if self.count == 0:
                return cydriver.CUDA_SUCCESS
            block = self.remove(0)
        with nogil:
            return cydriver.cuMemFreeAsync(block.address, stream)

    cdef bint free_all(self, cydriver.CUstream stream, Context context) except -1:
        """False if a capture stands in the way. A context that has faulted refuses the frees, and needs none."""
        cdef int pushed = enter_context_with_gil(context._pointer)
        mode = relax_capture_mode()
        try:
            if state_of_stream(stream, None) != RUNNING:
                return False
            while self.count:
                self.free_oldest(stream)
            return True
        finally:
            restore_capture_mode(mode)
            leave_context_with_gil(pushed)

    cdef bint release(self) except -1:
        cdef unsigned long long present = 0
        if self.count == 0:
            return True
        with nogil:
            cydriver.cuCtxGetId(self.context._pointer, &present)
        if present == self.context_id:
            return self.free_all(self.stream, self.context)
        # A reset has destroyed the stream and ended its work, but leaves a pool's memory allocated.
        return self.free_all(<cydriver.CUstream><size_t>LEGACY_STREAM, primary_context(self.context._device_id))

    def free_after(self, Stream later not None):
        self.free_all(later._pointer, later.get_context())

    def close(self):
        """The stream is about to be destroyed."""
        if inherited_by_fork() or Py_IsFinalizing():
            return
        if in_host_function() or not self.release():
            call_at_next_meeting(self.stream_id, self.context._device_id, self.free_after)


cdef inline FreeList free_list_of(Stream stream):
    """None for a stream whose end we would not see, or which means another in each thread."""
    cdef Stream home = stream if stream._is_lasting else stream.lasting(False)
    if home is None or inherited_by_fork() or in_host_function():
        return None
    return <FreeList>home._free_list if home._free_list is not None else new_free_list(home)


cdef FreeList new_free_list(Stream home):
    cdef FreeList made
    if not (home._owned or <size_t>home._pointer == LEGACY_STREAM) or not is_primary(home._context):
        return None
    if loader.has_loaded_emulator():  # It has to see every free, to catch a use after one.
        return None
    if state_of_stream(home._pointer, home._context) != RUNNING:
        return None
    made = FreeList.__new__(FreeList)
    made.stream, made.context, made.stream_id = home._pointer, home._context, home.get_id()
    with nogil:
        check(cydriver.cuCtxGetId(made.context._pointer, &made.context_id), "cuCtxGetId")
    with cython.critical_section(home):
        if home._free_list is None:
            home._free_list = made
    remember_weakly(streams_with_lists, id(home), home)
    return <FreeList>home._free_list


cdef bint keep_block(Buffer buffer, cydriver.CUmemoryPool pool) except -1:
    """For memory that only its deallocation stream is using."""
    cdef Stream home = buffer.home
    if home is None or home._free_list is None or not 0 < buffer.nbytes <= MOST_BLOCK_BYTES:
        return False
    cdef void* key = <void*>home._context._pointer if <size_t>home._pointer == LEGACY_STREAM else <void*>home._pointer
    if not needs_no_ordering(buffer.uses, key, True):
        return False
    # A capture that is under way may have been given the address.
    if buffer.is_exposed:
        with nogil:
            if not is_running(home):
                return False
    return (<FreeList>home._free_list).put(Block(buffer.address, buffer.nbytes, pool))


def release_free_lists():
    cdef Stream stream
    for key in list(streams_with_lists):
        if (stream := recall(streams_with_lists, key)) is not None and join(stream):
            try:
                (<FreeList>stream._free_list).release()
            finally:
                leave(stream)


register_cache(release_free_lists)
