# Physical memory and the address ranges that map it, each released with its last reference.


def release_chunk(cydriver.CUmemGenericAllocationHandle handle):
    with nogil:
        check(cydriver.cuMemRelease(handle), "cuMemRelease")


@cython.final
@cython.no_gc
cdef class Chunk(Handle):
    """One physical allocation. `sharing` is the kind of handle that it can be exported as."""

    cdef readonly size_t size
    cdef readonly object sharing

    def export(self):
        """Return a new file descriptor, or the bytes of a fabric handle."""
        cdef cydriver.CUmemAllocationHandleType kind = HANDLE_TYPES[self.sharing]
        cdef cydriver.CUmemFabricHandle fabric
        cdef int descriptor = -1
        cdef void* target = <void*>&fabric if kind == cydriver.CU_MEM_HANDLE_TYPE_FABRIC else <void*>&descriptor
        memset(&fabric, 0, sizeof(fabric))
        with nogil:
            status = cydriver.cuMemExportToShareableHandle(target, self.value, kind, 0)
        check(status, "cuMemExportToShareableHandle")
        return (<char*>&fabric)[:sizeof(fabric)] if target == <void*>&fabric else descriptor


cdef Chunk create_chunk(size_t size, Placement placement):
    cdef cydriver.CUmemGenericAllocationHandle handle
    with nogil:
        check(cydriver.cuMemCreate(&handle, size, &placement.properties, 0), "cuMemCreate")
    cdef Chunk chunk = Chunk(handle, release_chunk)
    chunk.size, chunk.sharing = size, placement.sharing
    return chunk


cdef Chunk import_chunk(shared, size, cydriver.CUmemAllocationHandleType kind):
    """`shared` is an IPCAllocationHandle, or the bytes of a fabric handle."""
    cdef cydriver.CUmemGenericAllocationHandle handle
    cdef size_t nbytes = as_size(size, "a size")
    cdef void* source
    if kind != cydriver.CU_MEM_HANDLE_TYPE_FABRIC:
        source = <void*><uintptr_t>int(shared)
    elif len(<bytes?>shared) == sizeof(cydriver.CUmemFabricHandle):
        source = <char*><bytes>shared
    else:
        raise ValueError("the descriptor is damaged")
    with nogil:
        check(cydriver.cuMemImportFromShareableHandle(&handle, source, kind), "cuMemImportFromShareableHandle")
    cdef Chunk chunk = Chunk(handle, release_chunk)
    chunk.size = nbytes
    return chunk


def free_range(size_t size, list chunks, cydriver.CUdeviceptr address):
    cdef cydriver.CUdeviceptr start = address
    cdef Chunk chunk
    for chunk in chunks:
        with nogil:
            warn_on_failure(cydriver.cuMemUnmap(start, chunk.size), "cuMemUnmap")
        start += chunk.size
    with nogil:
        check(cydriver.cuMemAddressFree(address, size), "cuMemAddressFree")


@cython.final
@cython.no_gc
cdef class Mapping(Handle):
    """One reserved address range, which starts at `value`."""

    cdef size_t size, filled
    cdef readonly list chunks  # those that are mapped, in order
    cdef list access  # for each of them, as in Placement

    cdef int append(self, Chunk chunk, bytes access) except -1:
        cdef cydriver.CUdeviceptr start = self.value + self.filled
        cdef const cydriver.CUmemAccessDesc* rights = <const cydriver.CUmemAccessDesc*><const char*>access
        cdef size_t count = len(access) // sizeof(cydriver.CUmemAccessDesc)
        with nogil:
            check(cydriver.cuMemMap(start, chunk.size, 0, chunk.value, 0), "cuMemMap")
        self.chunks.append(chunk)
        self.access.append(access)
        self.filled += chunk.size
        if count:
            with nogil:
                check(cydriver.cuMemSetAccess(start, chunk.size, rights, count), "cuMemSetAccess")
        return 0


cdef Mapping reserve(size_t size, size_t alignment, cydriver.CUdeviceptr hint):
    cdef cydriver.CUdeviceptr address
    cdef list chunks = []
    release = partial(free_range, size, chunks)
    with nogil:
        check(cydriver.cuMemAddressReserve(&address, size, alignment, hint, 0), "cuMemAddressReserve")
    cdef Mapping mapping = Mapping(address, release)
    mapping.size, mapping.chunks, mapping.access = size, chunks, []
    return mapping


cdef Mapping reserve_for(Placement placement, size):
    options = placement.options
    return reserve(as_size(size, "size"), max(options.addr_align or 0, placement.granularity()), options.addr_hint or 0)


cdef Mapping reserve_at(cydriver.CUdeviceptr address, size_t size):
    """None if that range is not free."""
    try:
        mapping = reserve(size, 0, address)
    except CUDAError:
        return None
    return mapping if mapping.value == address else None
