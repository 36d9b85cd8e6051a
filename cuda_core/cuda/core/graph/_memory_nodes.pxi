# Nodes that allocate, free, fill and copy memory.


cdef object DEVICE_MEMORY = GraphMemoryType.DEVICE, HOST_MEMORY = GraphMemoryType.HOST
cdef object MANAGED_MEMORY = GraphMemoryType.MANAGED


cdef inline void locate_on(cydriver.CUmemLocation* place, int device_id) noexcept:
    place.type, place.id = cydriver.CU_MEM_LOCATION_TYPE_DEVICE, device_id


cdef bytearray describe_allocation(Allocation* parameters, size, device, memory_type, peer_access):
    """Returns the memory that `parameters` points into."""
    kind = as_member(GraphMemoryType, DEVICE_MEMORY if memory_type is None else memory_type, "memory_type")
    memset(parameters, 0, sizeof(Allocation))
    parameters.bytesize = as_integer(size, "size", 1)
    parameters.poolProps.allocType = cydriver.CU_MEM_ALLOCATION_TYPE_PINNED
    if kind is MANAGED_MEMORY:
        require(13000, "managed memory in a graph")
        parameters.poolProps.allocType = <cydriver.CUmemAllocationType>MANAGED_ALLOCATION
    if kind is HOST_MEMORY:
        parameters.poolProps.location.type = cydriver.CU_MEM_LOCATION_TYPE_HOST
    else:
        locate_on(&parameters.poolProps.location, as_device(device)._device_id)
    if peer_access is None or not (peers := as_list(peer_access, "peer_access", "Devices")):
        return None
    cdef bytearray memory = bytearray(len(peers) * sizeof(cydriver.CUmemAccessDesc))
    cdef cydriver.CUmemAccessDesc* descriptions = <cydriver.CUmemAccessDesc*><char*>memory
    cdef Py_ssize_t index
    for index, peer in enumerate(peers):
        locate_on(&descriptions[index].location, as_device(peer)._device_id)
        descriptions[index].flags = cydriver.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
    parameters.accessDescs, parameters.accessDescCount = descriptions, len(peers)
    return memory


@cython.no_gc
cdef class AllocNode(GraphNode):
    """A node that allocates memory."""

    cdef Allocation parameters
    cdef tuple peers

    _SHOWN = ("dptr", "bytesize")

    cdef int learn(self) except -1:
        cdef Allocation* found = &self.parameters
        cdef size_t index
        with nogil:
            status = cydriver.cuGraphMemAllocNodeGetParams(<cydriver.CUgraphNode>self.node_record.handle, found)
        check(status, "cuGraphMemAllocNodeGetParams")
        self.peers = tuple([found.accessDescs[index].location.id for index in range(found.accessDescCount)])
        return 0

    cdef inline Allocation* read(self) except NULL:
        self.node_record.require_valid()
        return &self.parameters

    @property
    def dptr(self):
        """The address, which nodes after this one may use."""
        return self.read().dptr

    @property
    def bytesize(self):
        """The size in bytes."""
        return self.read().bytesize

    @property
    def device_id(self):
        """The device that holds the memory."""
        return self.read().poolProps.location.id

    @property
    def memory_type(self):
        """Whether this is device, host or managed memory."""
        cdef cydriver.CUmemPoolProps* pool = &self.read().poolProps
        if pool.allocType != cydriver.CU_MEM_ALLOCATION_TYPE_PINNED:
            return MANAGED_MEMORY
        return DEVICE_MEMORY if pool.location.type == cydriver.CU_MEM_LOCATION_TYPE_DEVICE else HOST_MEMORY

    @property
    def peer_access(self):
        """The ordinals of the devices that were given access."""
        self.node_record.require_valid()
        return self.peers


@cython.no_gc
cdef class FreeNode(GraphNode):
    """A node that frees an allocation node's memory."""

    cdef cydriver.CUdeviceptr address

    _SHOWN = ("dptr",)

    cdef int learn(self) except -1:
        with nogil:
            status = cydriver.cuGraphMemFreeNodeGetParams(<cydriver.CUgraphNode>self.node_record.handle, &self.address)
        return check(status, "cuGraphMemFreeNodeGetParams")

    @property
    def dptr(self):
        """The address that is freed."""
        self.node_record.require_valid()
        return self.address


@cython.no_gc
cdef class MemsetNode(GraphNode):
    """A node that fills memory."""

    _SHOWN = ("dptr", "value", "width", "height")

    cdef cydriver.CUDA_MEMSET_NODE_PARAMS read(self) except *:
        cdef cydriver.CUDA_MEMSET_NODE_PARAMS found
        if self.node_record.is_readable():
            return (<MemsetWork>self.node_record.work).parameters
        self.node_record.take()
        try:
            if self.node_record.is_as_recorded():
                return (<MemsetWork>self.node_record.work).parameters
            with nogil:
                status = cydriver.cuGraphMemsetNodeGetParams(<cydriver.CUgraphNode>self.node_record.handle, &found)
        finally:
            self.node_record.lock.release()
        check(status, "cuGraphMemsetNodeGetParams")
        return found

    @property
    def dptr(self):
        """The address of the first row."""
        return self.read().dst

    @property
    def value(self):
        """The value of each element, as an unsigned number."""
        return self.read().value

    @property
    def element_size(self):
        """The bytes of an element: 1, 2 or 4."""
        return self.read().elementSize

    @property
    def width(self):
        """The elements of a row."""
        return self.read().width

    @property
    def height(self):
        """The number of rows."""
        return self.read().height

    @property
    def pitch(self):
        """The bytes from one row to the next."""
        return self.read().pitch

    def update(self, *, dst=None, value=None, width=None, height=None, pitch=None, dst_owner=None):
        """Change what is given and keep the rest."""
        cdef cydriver.CUDA_MEMSET_NODE_PARAMS old
        cdef MemsetWork known
        if dst is value is width is height is pitch is dst_owner is None:
            self.node_record.require_valid()
            return
        self.node_record.take()
        try:
            old, known = self.read(), <MemsetWork>self.node_record.work
            bits, size = (old.value, old.elementSize) if value is None else as_pattern(value)
            if size < old.elementSize and width is None:
                raise ValueError(
                    f"value is of size {size}, but the node's width counts elements of size "
                    f"{old.elementSize}: pass a NumPy number of that size, or pass width too"
                )
            self.replace(memset_work(
                (as_operand(old.dst, "dst", None) if known is None else known.dst).updated(dst, dst_owner),
                (bits, size),
                <object>old.width if width is None else width,
                <object>old.height if height is None else height,
                <object>old.pitch if pitch is None else pitch,
                self.context(),
            ))
        finally:
            self.node_record.lock.release()


cdef inline uintptr_t target_of(cydriver.CUDA_MEMCPY3D copy) noexcept:
    cdef bint on_host = copy.dstMemoryType == cydriver.CU_MEMORYTYPE_HOST
    return (<uintptr_t>copy.dstHost if on_host else <uintptr_t>copy.dstDevice) + copy.dstXInBytes


cdef inline uintptr_t source_of(cydriver.CUDA_MEMCPY3D copy) noexcept:
    cdef bint on_host = copy.srcMemoryType == cydriver.CU_MEMORYTYPE_HOST
    return (<uintptr_t>copy.srcHost if on_host else <uintptr_t>copy.srcDevice) + copy.srcXInBytes


@cython.no_gc
cdef class MemcpyNode(GraphNode):
    """A node that copies memory."""

    _SHOWN = ("dst", "src", "size")

    cdef cydriver.CUDA_MEMCPY3D read(self) except *:
        cdef cydriver.CUDA_MEMCPY3D found
        if self.node_record.is_readable():
            return (<MemcpyWork>self.node_record.work).parameters
        self.node_record.take()
        try:
            if self.node_record.is_as_recorded():
                return (<MemcpyWork>self.node_record.work).parameters
            with nogil:
                status = cydriver.cuGraphMemcpyNodeGetParams(<cydriver.CUgraphNode>self.node_record.handle, &found)
        finally:
            self.node_record.lock.release()
        check(status, "cuGraphMemcpyNodeGetParams")
        return found

    @property
    def dst(self):
        """The address that is written."""
        return target_of(self.read())

    @property
    def src(self):
        """The address that is read."""
        return source_of(self.read())

    @property
    def size(self):
        """The number of bytes; of one row, if a copy of several was captured."""
        return self.read().WidthInBytes

    def update(self, *, dst=None, src=None, size=None, dst_owner=None, src_owner=None):
        """Change what is given and keep the rest."""
        cdef cydriver.CUDA_MEMCPY3D old
        cdef MemcpyWork known
        self.node_record.take()
        try:
            old, known = self.read(), <MemcpyWork>self.node_record.work
            if (
                cydriver.CU_MEMORYTYPE_ARRAY in (old.dstMemoryType, old.srcMemoryType)
                or old.dstY or old.dstZ or old.srcY or old.srcZ or old.Height > 1 or old.Depth > 1
            ):
                raise NotImplementedError("only a one-dimensional copy between addresses can change")
            self.replace(memcpy_work(
                (as_operand(target_of(old), "dst", None) if known is None else known.dst).updated(dst, dst_owner),
                (as_operand(source_of(old), "src", None) if known is None else known.src).updated(src, src_owner),
                <object>old.WidthInBytes if size is None else size,
                self.context(),
            ))
        finally:
            self.node_record.lock.release()


node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_MEM_ALLOC] = AllocNode
node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_MEM_FREE] = FreeNode
node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_MEMSET] = MemsetNode
node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_MEMCPY] = MemcpyNode
