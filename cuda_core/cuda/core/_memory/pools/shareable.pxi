# What device and pinned pools share: being created, exported and imported.


cdef class ShareablePool(Pool):
    """Base of the pools whose buffers other processes can map."""

    cdef public object _allocation_handle, _uuid
    cdef bint is_imported

    cdef int create(self, cydriver.CUmemPoolProps properties, options) except -1:
        properties.maxSize = as_size(options.max_size, "max_size")
        if not options.ipc_enabled:
            return self.create_pool(&properties, None)
        from cuda.core._base.platform import require_file_descriptors
        from cuda.core._memory.pools import ipc

        require_file_descriptors()
        properties.handleTypes = cydriver.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
        self.create_pool(&properties, None)
        ipc.export_pool(self)
        return 0

    def _import(self, handle):
        cdef cydriver.CUmemoryPool pool
        cdef void* descriptor = <void*><uintptr_t>int(handle)
        initialize_driver()
        with nogil:
            status = cydriver.cuMemPoolImportFromShareableHandle(
                &pool, descriptor, cydriver.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0
            )
        check(status, "cuMemPoolImportFromShareableHandle")
        self.adopt(pool, True, None)
        self._allocation_handle, self.is_imported, self._is_shared = handle, True, True

    def _linger(self, buffer):
        from cuda.core._memory.pools import transit

        return transit.linger(buffer)

    def _reclaim(self, even_lingering):
        from cuda.core._memory.pools import transit

        transit.reclaim(even_lingering)

    @property
    def is_ipc_enabled(self):
        """Whether other processes can map the pool's buffers."""
        return self._is_shared

    @property
    def is_mapped(self):
        """Whether the pool was imported from another process."""
        return self.is_imported

    @property
    def uuid(self):
        """What identifies a shared pool in every process, or None."""
        return self._uuid

    @property
    def allocation_handle(self):
        """The file descriptor from which another process can import the pool."""
        with cython.critical_section(self):
            handle = self._allocation_handle
        if handle is not None:
            return handle
        if self.is_closed:
            raise RuntimeError(f"this {type(self).__name__} has been closed: make another")
        raise RuntimeError("this pool cannot be shared between processes: make it with ipc_enabled=True")

    def register(self, uuid):
        """Let pickled buffers find this pool by `uuid`. Return the pool registered for it."""
        from cuda.core._memory.pools import ipc

        return ipc.register(self, uuid)

    @classmethod
    def from_registry(cls, uuid):
        """Return the pool that this process has created or imported under `uuid`."""
        from cuda.core._memory.pools import ipc

        return ipc.from_registry(cls, uuid)

    def close(self):
        """Stop allocating. An owned pool is destroyed once its last buffer is freed."""
        try:
            Pool.close(self)
        finally:
            with cython.critical_section(self):
                handle, self._allocation_handle = self._allocation_handle, None
            if handle is not None:
                handle.close()

    def __reduce__(self):
        """Plain pickles carry the uuid alone; `multiprocessing` also sends the descriptor."""
        _ = self.allocation_handle
        return type(self).from_registry, (self._uuid,)
