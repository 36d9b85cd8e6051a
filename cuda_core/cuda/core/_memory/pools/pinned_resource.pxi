# Page-locked host memory from a pool.

cdef enum:  # CUdevice_attributes that older toolkits lack
    HAS_HOST_NUMA_POOLS = 142
    HAS_HOST_POOLS = 144


cdef class PinnedMemoryResource(ShareablePool):
    """PinnedMemoryResource(options=None)\n--\n
    A pool of pinned host memory: the current one, or a new one if there are `options`.
    """

    cdef public int _numa_id

    def __init__(self, options=None):
        self.refuse_second_init()
        chosen = options_or_default(PinnedMemoryResourceOptions, options)
        cdef int node = -1 if chosen.numa_id is None else as_integer(chosen.numa_id, "numa_id", 0, 31)
        cdef int device_id = as_device(None)._device_id
        cdef cydriver.CUmemPoolProps properties = pool_at(cydriver.CU_MEM_LOCATION_TYPE_HOST, 0)
        # Shared pools, and all pools before CUDA 13, must name a node.
        if node < 0 and (chosen.ipc_enabled or not supports(13000)):
            node = max(device_attribute(cydriver.CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, device_id), 0)
        if node >= 0:
            properties = pool_at(cydriver.CU_MEM_LOCATION_TYPE_HOST_NUMA, node)
        # Before CUDA 12.9 the driver does not say.
        if supports(12090) and not device_attribute(HAS_HOST_POOLS if node < 0 else HAS_HOST_NUMA_POOLS, device_id):
            raise RuntimeError(
                "the device does not support this kind of host memory pool; use LegacyPinnedMemoryResource"
            )
        self._numa_id = node
        if options is None and supports(13000):
            self.borrow_current(&properties, None)
        else:
            self.create(properties, chosen)
        self.admit_devices()

    cdef int admit_devices(self) except -1:
        """A host pool starts out accessible to the CPU alone."""
        cdef cydriver.CUmemAccessDesc access
        cdef int device_id, current = as_device(None)._device_id
        memset(&access, 0, sizeof(access))
        access.location.type = cydriver.CU_MEM_LOCATION_TYPE_DEVICE
        access.flags = cydriver.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
        _hold = self._hold()
        for device_id in range(count_devices()):
            access.location.id = device_id
            with nogil:
                status = cydriver.cuMemPoolSetAccess(self.pool, &access, 1)
            # Another device may lack host pools, which must not keep this one out.
            if device_id == current or status == cydriver.CUDA_ERROR_OUT_OF_MEMORY:
                check(status, "cuMemPoolSetAccess")
        return 0

    @classmethod
    def from_allocation_handle(cls, alloc_handle):
        """Import another process's pool. A file descriptor given as an int is duplicated."""
        from cuda.core._memory.pools import ipc

        cdef PinnedMemoryResource pool = ipc.import_pool(cls, alloc_handle, _numa_id=-1)
        pool.admit_devices()
        return pool

    @property
    def numa_id(self):
        """The NUMA node that holds the memory, or -1 if the system chooses or it is unknown."""
        return self._numa_id

    @property
    def device_id(self):
        """-1: the memory belongs to no device."""
        return -1

    @property
    def is_host_accessible(self):
        """True: the CPU can use the memory."""
        return True
