# The node that launches a kernel.


@cython.no_gc
cdef class KernelNode(GraphNode):
    """A node that launches a kernel."""

    _SHOWN = ("grid", "block")

    cdef int ask_driver(self, KernelParameters* found) except -1:
        with nogil:
            status = cydriver.cuGraphKernelNodeGetParams(<cydriver.CUgraphNode>self.node_record.handle, found)
        return check(status, "cuGraphKernelNodeGetParams")

    cdef int read(self, KernelParameters* found) except -1:
        """The result's arguments must not be used."""
        if self.node_record.is_readable():
            found[0] = (<KernelWork>self.node_record.work).parameters
            return 0
        self.node_record.take()
        try:
            if not self.node_record.is_as_recorded():
                return self.ask_driver(found)
            found[0] = (<KernelWork>self.node_record.work).parameters
            return 0
        finally:
            self.node_record.lock.release()

    cdef tuple shape(self):
        cdef NodeRecord record = self.node_record
        cdef KernelParameters found
        if record.is_readable() and record.shape is not None:
            return record.shape
        record.take()
        try:
            self.read(&found)
            grid = found.gridDimX, found.gridDimY, found.gridDimZ
            record.shape = grid, (found.blockDimX, found.blockDimY, found.blockDimZ)
            return record.shape
        finally:
            record.lock.release()

    cdef Context context(self):
        cdef KernelParameters found
        if self.node_record.work is None:
            self.ask_driver(&found)
            if found.ctx != NULL:
                return wrap_context(found.ctx, -1)
        return GraphNode.context(self)

    @property
    def grid(self):
        """The grid's dimensions, in blocks."""
        return self.shape()[0]

    @property
    def block(self):
        """A block's dimensions, in threads."""
        return self.shape()[1]

    @property
    def shmem_size(self):
        """The dynamic shared memory of a block, in bytes."""
        cdef KernelParameters found
        self.read(&found)
        return found.sharedMemBytes

    @property
    def config(self):
        """A copy of the launch's configuration."""
        cdef KernelParameters found
        cdef Attributes attributes
        self.node_record.take()
        try:
            self.read(&found)
            with nogil:
                read_attributes(self.node_record.handle, &attributes)
        finally:
            self.node_record.lock.release()
        return config_of(&found, &attributes)

    @property
    def kernel(self):
        """The kernel that is launched."""
        cdef KernelParameters found
        self.node_record.take()
        try:
            if self.node_record.work is not None:
                return (<KernelWork>self.node_record.work).kernel
            self.ask_driver(&found)
        finally:
            self.node_record.lock.release()
        if found.kern == NULL:
            raise RuntimeError("the node launches a module's function, which has no Kernel")
        return Kernel.from_handle(<uintptr_t>found.kern)

    def update(self, *, config=None, kernel=None, args=None):
        """Change what is given and keep the rest. A new `kernel` needs `args`, even if empty."""
        cdef NodeRecord record = self.node_record
        cdef Attributes attributes
        if kernel is not None and args is None:
            raise ValueError("a new kernel needs args, even if they are empty")
        record.take()
        try:
            record.shape = None
            if config is not None or kernel is not None:
                record.changed_at = next(clock)
            if config is None:
                config = self.config
            if args is None:
                self.set_shape(as_config(config), &attributes)
            else:
                kernel = self.kernel if kernel is None else kernel
                self.set_launch(kernel_work(config, kernel, args, self.context()), &attributes)
            with nogil:
                set_attributes(record.handle, &attributes)
        finally:
            record.lock.release()

    cdef int set_shape(self, LaunchConfig config, Attributes* attributes) except -1:
        cdef KernelParameters parameters
        self.ask_driver(&parameters)
        apply_config(config, &parameters, attributes)
        if parameters.sharedMemBytes and parameters.kern != NULL:
            (<Kernel>self.kernel).allow_shared_memory(self.context()._device_id, parameters.sharedMemBytes)
        reconfigure(self.node_record.handle, &parameters, attributes)
        if self.node_record.work is not None:
            (<KernelWork>self.node_record.work).parameters = parameters
        return 0

    cdef int set_launch(self, KernelWork work, Attributes* attributes) except -1:
        cdef PackedArguments packed
        attributes[0] = work.attributes
        try:
            work.pack(&packed)
            return self.replace(work)
        finally:
            free_arguments(&packed)


node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_KERNEL] = KernelNode
