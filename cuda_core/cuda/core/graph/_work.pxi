# The checked arguments of each kind of node. An instance keeps alive what the node uses.


@cython.internal
@cython.no_gc
cdef class NodeWork:
    cdef int kind  # a CUgraphNodeType
    cdef Context context  # that the node runs in; None if it has none
    cdef list declared  # what a launch is ordered with, as in Work
    cdef object kept

    cdef int add(self, cydriver.CUgraphNode* made, cydriver.CUgraph graph, cydriver.CUgraphNode after) except -1:
        """`after` is NULL for a root."""
        raise NotImplementedError

    cdef int assign(self, cydriver.CUgraphNode node) except -1:
        raise NotImplementedError

    cdef int assign_in(self, cydriver.CUgraphExec executable, cydriver.CUgraphNode node) except -1:
        raise NotImplementedError

    cdef int use(self, object thing, bint writes) except -1:
        if self.kept is None:
            self.kept = begin_work(None)
        (<Work>self.kept).use(thing, writes)
        self.declared = (<Work>self.kept).declared
        return 0


@cython.final
@cython.internal
@cython.no_gc
cdef class KernelWork(NodeWork):
    cdef Kernel kernel
    cdef tuple arguments
    cdef KernelParameters parameters  # its kernelParams are valid only until `free_arguments`
    cdef Attributes attributes

    cdef int pack(self, PackedArguments* packed) except -1:
        """Call `free_arguments` afterwards, whatever happens."""
        cdef int pushed = 0
        packed.heap = packed.work = NULL
        packed.held_count = 0
        try:
            pushed = enter_context_with_gil(self.context._pointer)
            pack_arguments(packed, self.kernel, None, PySequence_Fast_ITEMS(self.arguments), len(self.arguments))
        finally:
            leave_context_with_gil(pushed)
        if self.parameters.sharedMemBytes:
            self.kernel.allow_shared_memory(self.context._device_id, self.parameters.sharedMemBytes)
        self.parameters.kernelParams = packed.pointers
        if packed.work != NULL:
            self.kept, self.declared = <Work>packed.work, (<Work>packed.work).declared
        return 0

    cdef int add(self, cydriver.CUgraphNode* made, cydriver.CUgraph graph, cydriver.CUgraphNode after) except -1:
        cdef Attributes defaults
        memset(&defaults, 0, sizeof(defaults))
        with nogil:
            status = cydriver.cuGraphAddKernelNode(made, graph, &after, after != NULL, &self.parameters)
        check(status, "cuGraphAddKernelNode")
        if memcmp(&defaults, &self.attributes, sizeof(defaults)) == 0:
            return 0
        try:
            with nogil:
                return change_attributes(<uintptr_t>made[0], &defaults, &self.attributes)
        except BaseException:
            with nogil:
                cydriver.cuGraphDestroyNode(made[0])
            raise

    cdef int assign(self, cydriver.CUgraphNode node) except -1:
        return reconfigure(<uintptr_t>node, &self.parameters, &self.attributes)

    cdef int assign_in(self, cydriver.CUgraphExec executable, cydriver.CUgraphNode node) except -1:
        with nogil:
            status = cydriver.cuGraphExecKernelNodeSetParams(executable, node, &self.parameters)
        return check(status, "cuGraphExecKernelNodeSetParams")


cdef KernelWork kernel_work(object config, object kernel, object args, Context context):
    cdef KernelWork work = KernelWork.__new__(KernelWork)
    apply_config(as_config(config), &work.parameters, &work.attributes)
    if not isinstance(kernel, Kernel):
        raise TypeError(f"kernel must be a Kernel, got {type(kernel).__name__}")
    # An array is iterable too, but its elements are not what the caller meant.
    if type(args) is not tuple and (
        hasattr(args, "__dlpack__") or isinstance(args, str) or not hasattr(args, "__iter__")
    ):
        raise TypeError(f"args must be a sequence of arguments, got {type(args).__name__}")
    work.kind, work.context = cydriver.CU_GRAPH_NODE_TYPE_KERNEL, context.hold()
    work.kernel, work.arguments = <Kernel>kernel, tuple(args)
    work.parameters.kern, work.parameters.ctx = work.kernel._pointer, context._pointer
    return work


cdef inline uintptr_t as_address(object value, str name) except? 0:
    return as_size(int(value) if type(value) is not int and isinstance(value, driver.CUdeviceptr) else value, name)


@cython.final
@cython.internal
@cython.no_gc
cdef class Operand:
    """Memory that a node reads or writes: a Buffer, an Array or view, or an address with an optional owner."""

    cdef str name
    cdef uintptr_t address
    cdef size_t size  # the largest value if it is not known
    cdef object thing
    cdef Hold hold

    cdef Operand updated(self, object memory, object owner):
        if memory is not None:
            return as_operand(memory, self.name, owner)
        if owner is not None:
            raise ValueError(f"{self.name}_owner goes with a new address: pass {self.name} too")
        return self

    cdef int used_by(self, NodeWork work, object size, bint writes) except -1:
        if size > self.size:
            raise also(ValueError, CUDAError)(f"the node needs {size} bytes, but {self.name} has {self.size}")
        if writes and isinstance(self.thing, DescribedArray) and (<DescribedArray>self.thing).info.readonly:
            raise ValueError(f"{self.name} is read-only")
        return 0 if self.thing is None else work.use(self.thing, writes)


cdef Operand as_operand(object memory, str name, object owner):
    cdef Operand operand = Operand.__new__(Operand)
    cdef DescribedArray array
    operand.name, operand.size, operand.thing = name, <size_t>-1, memory
    if owner is not None and isinstance(memory, (Buffer, DescribedArray)):
        raise ValueError(f"{name}_owner is only for an address, but {name} is a {type(memory).__name__}")
    if isinstance(memory, Buffer):
        operand.hold = (<Buffer>memory).hold(False)
        operand.address, operand.size = operand.hold.handle, operand.hold.size
    elif isinstance(memory, DescribedArray):
        array = <DescribedArray>memory
        if not is_c_contiguous(&array.info):
            raise ValueError(f"{name} must be C-contiguous: capture its copy or fill with a GraphBuilder instead")
        operand.address, operand.size = array.info.address, memory.size * array.info.itemsize
    else:
        try:
            operand.address, operand.thing = as_address(memory, name), owner
        except TypeError:
            raise TypeError(f"{name} must be a Buffer, an Array or an address, got {type(memory).__name__}") from None
        if isinstance(owner, Buffer):
            operand.hold = (<Buffer>owner).hold(False)
    return operand


@cython.final
@cython.internal
@cython.no_gc
cdef class MemsetWork(NodeWork):
    cdef Operand dst
    cdef cydriver.CUDA_MEMSET_NODE_PARAMS parameters

    cdef int add(self, cydriver.CUgraphNode* made, cydriver.CUgraph graph, cydriver.CUgraphNode after) except -1:
        with nogil:
            status = cydriver.cuGraphAddMemsetNode(
                made, graph, &after, after != NULL, &self.parameters, self.context._pointer
            )
        return check(status, "cuGraphAddMemsetNode")

    cdef int assign(self, cydriver.CUgraphNode node) except -1:
        cdef int pushed = enter_context_with_gil(self.context._pointer)
        with nogil:
            status = cydriver.cuGraphMemsetNodeSetParams(node, &self.parameters)
            leave_context(pushed)
        return check(status, "cuGraphMemsetNodeSetParams")

    cdef int assign_in(self, cydriver.CUgraphExec executable, cydriver.CUgraphNode node) except -1:
        with nogil:
            status = cydriver.cuGraphExecMemsetNodeSetParams(executable, node, &self.parameters, self.context._pointer)
        return check(status, "cuGraphExecMemsetNodeSetParams")


cdef MemsetWork memset_work(Operand dst, tuple pattern, object width, object height, object pitch, Context context):
    cdef MemsetWork work = MemsetWork.__new__(MemsetWork)
    cdef cydriver.CUDA_MEMSET_NODE_PARAMS* fill = &work.parameters
    work.kind, work.dst, work.context = cydriver.CU_GRAPH_NODE_TYPE_MEMSET, dst, context.hold()
    fill.dst, fill.value, fill.elementSize = dst.address, pattern[0], pattern[1]
    fill.width, fill.height = as_integer(width, "width", 1), as_integer(height, "height", 1)
    fill.pitch = as_integer(pitch, "pitch", 0)
    row = <object>fill.width * fill.elementSize  # as a Python int, which cannot overflow
    if fill.height > 1 and fill.pitch < row:
        raise also(ValueError, CUDAError)(f"pitch must be at least the {row} bytes of a row, got {fill.pitch}")
    if fill.dst % fill.elementSize or (fill.height > 1 and fill.pitch % fill.elementSize):
        raise also(ValueError, CUDAError)(f"dst and pitch must be divisible by the value's {fill.elementSize} bytes")
    dst.used_by(work, <object>(fill.height - 1) * fill.pitch + row, True)
    return work


@cython.final
@cython.internal
@cython.no_gc
cdef class MemcpyWork(NodeWork):
    cdef Operand dst, src
    cdef cydriver.CUDA_MEMCPY3D parameters

    cdef int add(self, cydriver.CUgraphNode* made, cydriver.CUgraph graph, cydriver.CUgraphNode after) except -1:
        with nogil:
            status = cydriver.cuGraphAddMemcpyNode(
                made, graph, &after, after != NULL, &self.parameters, self.context._pointer
            )
        return check(status, "cuGraphAddMemcpyNode")

    cdef int assign(self, cydriver.CUgraphNode node) except -1:
        cdef int pushed = enter_context_with_gil(self.context._pointer)
        with nogil:
            status = cydriver.cuGraphMemcpyNodeSetParams(node, &self.parameters)
            leave_context(pushed)
        return check(status, "cuGraphMemcpyNodeSetParams")

    cdef int assign_in(self, cydriver.CUgraphExec executable, cydriver.CUgraphNode node) except -1:
        with nogil:
            status = cydriver.cuGraphExecMemcpyNodeSetParams(executable, node, &self.parameters, self.context._pointer)
        return check(status, "cuGraphExecMemcpyNodeSetParams")


cdef MemcpyWork memcpy_work(Operand dst, Operand src, object size, Context context):
    cdef MemcpyWork work = MemcpyWork.__new__(MemcpyWork)
    cdef cydriver.CUDA_MEMCPY3D* copy = &work.parameters
    work.kind, work.dst, work.src, work.context = cydriver.CU_GRAPH_NODE_TYPE_MEMCPY, dst, src, context.hold()
    copy.dstMemoryType = copy.srcMemoryType = cydriver.CU_MEMORYTYPE_UNIFIED
    copy.dstDevice, copy.srcDevice = dst.address, src.address
    copy.WidthInBytes, copy.Height, copy.Depth = as_integer(size, "size", 1), 1, 1
    dst.used_by(work, copy.WidthInBytes, True)
    src.used_by(work, copy.WidthInBytes, False)
    return work


@cython.final
@cython.internal
@cython.no_gc
cdef class HostWork(NodeWork):
    cdef cydriver.CUDA_HOST_NODE_PARAMS parameters

    cdef int add(self, cydriver.CUgraphNode* made, cydriver.CUgraph graph, cydriver.CUgraphNode after) except -1:
        with nogil:
            status = cydriver.cuGraphAddHostNode(made, graph, &after, after != NULL, &self.parameters)
        return check(status, "cuGraphAddHostNode")

    cdef int assign(self, cydriver.CUgraphNode node) except -1:
        with nogil:
            return check(cydriver.cuGraphHostNodeSetParams(node, &self.parameters), "cuGraphHostNodeSetParams")

    cdef int assign_in(self, cydriver.CUgraphExec executable, cydriver.CUgraphNode node) except -1:
        with nogil:
            status = cydriver.cuGraphExecHostNodeSetParams(executable, node, &self.parameters)
        return check(status, "cuGraphExecHostNodeSetParams")


cdef HostWork host_work(object fn, object user_data):
    cdef HostWork work = HostWork.__new__(HostWork)
    callback = HostCallback(fn, user_data)
    work.kind = cydriver.CU_GRAPH_NODE_TYPE_HOST
    work.use(callback, True)
    work.parameters.fn = <cydriver.CUhostFn><uintptr_t>callback.function
    work.parameters.userData = <void*><uintptr_t>callback.data
    return work


@cython.final
@cython.internal
@cython.no_gc
cdef class EventWork(NodeWork):
    """Records an event, or waits for it."""

    cdef Event event
    cdef cydriver.CUevent handle

    cdef int add(self, cydriver.CUgraphNode* made, cydriver.CUgraph graph, cydriver.CUgraphNode after) except -1:
        with nogil:
            if self.kind == cydriver.CU_GRAPH_NODE_TYPE_EVENT_RECORD:
                status = cydriver.cuGraphAddEventRecordNode(made, graph, &after, after != NULL, self.handle)
                return check(status, "cuGraphAddEventRecordNode")
            status = cydriver.cuGraphAddEventWaitNode(made, graph, &after, after != NULL, self.handle)
            return check(status, "cuGraphAddEventWaitNode")

    cdef int assign(self, cydriver.CUgraphNode node) except -1:
        with nogil:
            if self.kind == cydriver.CU_GRAPH_NODE_TYPE_EVENT_RECORD:
                status = cydriver.cuGraphEventRecordNodeSetEvent(node, self.handle)
                return check(status, "cuGraphEventRecordNodeSetEvent")
            return check(cydriver.cuGraphEventWaitNodeSetEvent(node, self.handle), "cuGraphEventWaitNodeSetEvent")

    cdef int assign_in(self, cydriver.CUgraphExec executable, cydriver.CUgraphNode node) except -1:
        with nogil:
            if self.kind == cydriver.CU_GRAPH_NODE_TYPE_EVENT_RECORD:
                status = cydriver.cuGraphExecEventRecordNodeSetEvent(executable, node, self.handle)
                return check(status, "cuGraphExecEventRecordNodeSetEvent")
            status = cydriver.cuGraphExecEventWaitNodeSetEvent(executable, node, self.handle)
            return check(status, "cuGraphExecEventWaitNodeSetEvent")


cdef EventWork event_work(object event, int kind):
    cdef EventWork work = EventWork.__new__(EventWork)
    if not isinstance(event, Event):
        raise TypeError(f"event must be an Event, got {type(event).__name__}")
    enter(<Event>event)
    work.kind, work.event, work.handle = kind, <Event>event, (<Event>event)._pointer
    work.kept = as_hold(work.event, <uintptr_t>work.handle)
    return work


@cython.final
@cython.internal
@cython.no_gc
cdef class ChildWork(NodeWork):
    """For an executable's child node, which the driver does not make keep what the child uses."""

    cdef cydriver.CUgraph child

    cdef int assign_in(self, cydriver.CUgraphExec executable, cydriver.CUgraphNode node) except -1:
        with nogil:
            status = cydriver.cuGraphExecChildGraphNodeSetParams(executable, node, self.child)
        return check(status, "cuGraphExecChildGraphNodeSetParams")
