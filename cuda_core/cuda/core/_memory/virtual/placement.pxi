# What the options of virtual memory mean to the driver.

cdef dict HANDLE_TYPES = {
    None: cydriver.CU_MEM_HANDLE_TYPE_NONE,
    "posix_fd": cydriver.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
    "win32_kmt": cydriver.CU_MEM_HANDLE_TYPE_WIN32_KMT,
    "fabric": cydriver.CU_MEM_HANDLE_TYPE_FABRIC,
}


cdef int as_protection(value, str name) except -1:
    if value is None:
        return cydriver.CU_MEM_ACCESS_FLAGS_PROT_NONE
    if as_member(VirtualMemoryAccessType, value, name) == "r":
        return cydriver.CU_MEM_ACCESS_FLAGS_PROT_READ
    return cydriver.CU_MEM_ACCESS_FLAGS_PROT_READWRITE


cdef object checked_copy(options):
    """With its numbers as ints, and its peers as a tuple."""
    options = copy(options)
    options.peers = tuple(as_list(options.peers, "peers", "device ordinals"))
    if options.addr_hint is not None:
        options.addr_hint = as_integer(options.addr_hint, "addr_hint")
    if options.addr_align is not None:
        options.addr_align = alignment = as_index(options.addr_align, "addr_align")
        if not 0 <= alignment < 1 << 64 or alignment & (alignment - 1):
            raise ValueError(f"addr_align must be a power of two, not {alignment}")
    return options


cdef int locate(cydriver.CUmemLocation* place, options, int device_id) except -1:
    kind = as_member(VirtualMemoryLocationType, options.location_type, "location_type")
    node = options.numa_id
    if node is not None and (kind != "host_numa" or as_index(node, "numa_id") < 0):
        raise ValueError("numa_id must be >= 0, and needs location_type='host_numa'")
    place.type = cydriver.CU_MEM_LOCATION_TYPE_HOST_NUMA
    if kind == "device":
        place.type, place.id = cydriver.CU_MEM_LOCATION_TYPE_DEVICE, device_id
    elif kind == "host":
        place.type = cydriver.CU_MEM_LOCATION_TYPE_HOST
    elif kind == "host_numa_current":  # cuMemCreate wants the node's number
        place.id = platform.current_numa_node()
    elif node is None:
        place.id = max(device_attribute(cydriver.CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, device_id), 0)
    else:
        place.id = as_integer(node, "numa_id", 0, 31)
    return 0


cdef bytes grant(cydriver.CUmemLocation place, int protection):
    """A CUmemAccessDesc, or nothing if there is to be no access."""
    cdef cydriver.CUmemAccessDesc access
    memset(&access, 0, sizeof(access))
    access.location, access.flags = place, <cydriver.CUmemAccess_flags>protection
    return (<char*>&access)[:sizeof(access) if protection else 0]


@cython.final
@cython.internal
cdef class Placement:
    """Checked options, as the structs that the driver takes."""

    cdef object options
    cdef cydriver.CUmemAllocationProp properties
    cdef bytes access  # an array of CUmemAccessDesc
    cdef object sharing  # a VirtualMemoryHandleType, or None
    cdef int own_protection
    cdef bint is_on_device, has_peers, is_fine_grained
    cdef size_t known_granularity

    def __cinit__(self, options, int device_id):
        self.options = options = checked_copy(options)
        locate(&self.properties.location, options, device_id)
        self.is_on_device = self.properties.location.type == cydriver.CU_MEM_LOCATION_TYPE_DEVICE
        self.is_fine_grained = as_member(VirtualMemoryGranularityType, options.granularity, "granularity") == "minimum"
        self.properties.type = cydriver.CU_MEM_ALLOCATION_TYPE_PINNED
        if as_member(VirtualMemoryAllocationType, options.allocation_type, "allocation_type") == "managed":
            require(13000, "managed virtual memory")
            self.properties.type = <cydriver.CUmemAllocationType>MANAGED_ALLOCATION
        self.choose_sharing(device_id)
        self.choose_access(device_id)

    cdef int choose_sharing(self, int device_id) except -1:
        if self.options.handle_type is not None:
            self.sharing = as_member(VirtualMemoryHandleType, self.options.handle_type, "handle_type")
        if self.sharing == "posix_fd":
            platform.require_file_descriptors()
        # The driver shares host memory only if it is on a stated NUMA node.
        if self.properties.location.type == cydriver.CU_MEM_LOCATION_TYPE_HOST:
            self.sharing = None
        self.properties.requestedHandleTypes = HANDLE_TYPES[self.sharing]
        if self.options.gpu_direct_rdma:
            if not device_attribute(cydriver.CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED, device_id):
                raise RuntimeError(f"device {device_id} does not support GPUDirect RDMA")
            self.properties.allocFlags.gpuDirectRDMACapable = 1
        return 0

    cdef int choose_access(self, int device_id) except -1:
        cdef cydriver.CUmemLocation peer
        options = self.options
        self.own_protection = as_protection(options.self_access, "self_access")
        protection = as_protection(options.peer_access, "peer_access")
        self.access = grant(self.properties.location, self.own_protection)
        memset(&peer, 0, sizeof(peer))
        peer.type = cydriver.CU_MEM_LOCATION_TYPE_DEVICE
        for number in sorted({as_device(each)._device_id for each in options.peers}) if options.peers else ():
            if protection and not (self.is_on_device and number == device_id):
                peer.id, self.has_peers = number, True
                self.access += grant(peer, protection)
        return 0

    cdef int require_like(self, Placement original) except -1:
        """A buffer asks its resource where it is and who may use it, so that must stay true."""
        for name in "location_type", "handle_type":
            if getattr(self.options, name) != getattr(original.options, name):
                raise ValueError(f"config.{name} must be the one that the resource was made with")
        if not self.is_on_device and (
            self.own_protection < original.own_protection or self.has_peers < original.has_peers
        ):
            raise ValueError("config must give host memory at least the self_access and peers of the resource")
        return 0

    cdef size_t granularity(self) except 0:
        cdef cydriver.CUmemAllocationGranularity_flags option = cydriver.CU_MEM_ALLOC_GRANULARITY_RECOMMENDED
        cdef size_t found = self.known_granularity
        if found == 0:
            if self.is_fine_grained:
                option = cydriver.CU_MEM_ALLOC_GRANULARITY_MINIMUM
            with nogil:
                status = cydriver.cuMemGetAllocationGranularity(&found, &self.properties, option)
            check(status, "cuMemGetAllocationGranularity")
            self.known_granularity = found
        return found

    cdef size_t rounded_up(self, size) except? 1:
        return as_size(size + -size % self.granularity(), "size, rounded up to the granularity,")
