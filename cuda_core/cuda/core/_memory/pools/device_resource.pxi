# Device memory from a pool.


cdef class DeviceMemoryResource(ShareablePool):
    """DeviceMemoryResource(device_id, options=None)\n--\n
    A pool of device memory: the device's current pool, or a new one if there are `options`.
    """

    cdef public int _device_id

    def __init__(self, device_id, options=None):
        self.refuse_second_init()
        self._device_id = as_device(device_id)._device_id
        if options is not None:
            chosen = as_options(DeviceMemoryResourceOptions, options)
            self.create(pool_at(cydriver.CU_MEM_LOCATION_TYPE_DEVICE, self._device_id), chosen)
        elif not self.borrow_from_device():
            raise RuntimeError(f"device {self._device_id} does not support memory pools")

    cdef bint borrow_from_device(self) except -1:
        """False if the device has no pools."""
        cdef cydriver.CUmemoryPool pool
        if not device_attribute(cydriver.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, self._device_id):
            return False
        with nogil:
            check(cydriver.cuDeviceGetMemPool(&pool, self._device_id), "cuDeviceGetMemPool")
        self.adopt(pool, False, None)
        self.keep_freed_memory()
        self.recycles = self.own_deallocate
        return True

    @classmethod
    def from_allocation_handle(cls, device_id, alloc_handle):
        """Import another process's pool. A file descriptor given as an int is duplicated."""
        from cuda.core._memory.pools import ipc

        return ipc.import_pool(cls, alloc_handle, _device_id=as_device(device_id)._device_id)

    @property
    def device_id(self):
        """The device that holds the memory."""
        return self._device_id

    @property
    def is_host_accessible(self):
        """False: the CPU cannot use device memory."""
        return False

    @property
    def peer_accessible_by(self):
        """The other devices that can use the pool's memory, as a live set that can be changed."""
        global PeerAccessSet
        if PeerAccessSet is None:
            from cuda.core._memory.pools.peer_access import PeerAccessSet
        return PeerAccessSet(self)

    @peer_accessible_by.setter
    def peer_accessible_by(self, devices):
        self.peer_accessible_by._replace(devices)


def default_resource(device):
    """The resource behind `Device.allocate`."""
    cdef DeviceMemoryResource resource = DeviceMemoryResource.__new__(DeviceMemoryResource)
    resource._device_id = int(device)
    if resource.borrow_from_device():
        return resource
    from cuda.core._memory.synchronous_resources import SynchronousDeviceMemoryResource

    return SynchronousDeviceMemoryResource(int(device))
