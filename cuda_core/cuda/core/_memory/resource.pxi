# MemoryResource, the interface of allocators. It and Buffer call each other in C, so they share a module.


cdef class MemoryResource(Allocator):
    """Base class of allocators. A subclass implements both methods and the properties."""

    # Whether `close()` gives a buffer back at once: through `_hand_back`, if something still holds it.
    _is_borrowed = False
    _read_only = False
    # Whether it only serves to free a buffer, whose `memory_resource` is then None.
    _is_private = False
    # Whether new memory can be used only after the work now on the stream given to `allocate`.
    _allocates_in_order = True
    # Whether it is known to allocate with a node of the graph that is being captured.
    _allocates_nodes = False
    # Whether the driver's call that frees it waits for the whole device.
    _free_synchronizes = False

    cdef bint frees_on_any_stream(self, Buffer buffer) noexcept:
        return buffer.release is not None

    cdef bint recycle(self, Buffer buffer) except -1:
        return False

    cdef int give_back(self, Buffer buffer, Stream stream) except -1:
        release = self.deallocate if buffer.release is None else buffer.release
        # A user's resource gets the very stream, at the risk that another thread closes it.
        if buffer.release is None and not is_closed(stream):
            release(buffer.address, buffer.nbytes, stream=stream)
            return 0
        reopened = reopen_stream(stream)
        try:
            release(buffer.address, buffer.nbytes, stream=reopened)
        finally:
            reopened.close()
        return 0

    def allocate(self, size, *, stream):
        """Return a Buffer of `size` bytes, usable by work on `stream` from now on."""
        raise unimplemented(self, "allocate")

    def deallocate(self, ptr, size, *, stream):
        """Free the `size` bytes at `ptr` once the work now on `stream` is done."""
        raise unimplemented(self, "deallocate")

    @property
    def is_device_accessible(self):
        """Whether kernels can use the memory."""
        raise unimplemented(self, "is_device_accessible")

    @property
    def is_host_accessible(self):
        """Whether the CPU can use the memory."""
        raise unimplemented(self, "is_host_accessible")

    @property
    def is_managed(self):
        """Whether the driver migrates the memory on demand."""
        return False

    @property
    def device_id(self):
        """The device that holds the memory, or -1."""
        raise unimplemented(self, "device_id")


cdef object unimplemented(MemoryResource resource, str name):
    return TypeError(f"{type(resource).__name__} does not implement MemoryResource.{name}")
