# Changing one node of an executable graph.


cdef Graph NO_EXECUTABLE = Graph.__new__(Graph)


cdef class ExecutableGraphNode:
    """What `graph[node]` gives. Changes affect later launches, and not the definition."""

    cdef Graph graph
    cdef GraphNode node
    cdef object __weakref__

    def __cinit__(self):
        self.graph, self.node = NO_EXECUTABLE, NO_WRAPPER

    def __init__(self, *args, **kwargs):
        raise RuntimeError("an executable node cannot be made directly: use graph[node]")

    cdef Context context(self):
        self.node.node_record.take()
        try:
            return self.node.context()
        finally:
            self.node.node_record.lock.release()

    cdef int replace(self, NodeWork work) except -1:
        self.node.node_record.take()
        try:
            return self.graph.replace(self.node.node_record.handle, work)
        finally:
            self.node.node_record.lock.release()

    def __repr__(self):
        return f"<{type(self).__name__} of {self.node!r}>"

    def __reduce__(self):
        refuse_pickling(self)


cdef class Switchable(ExecutableGraphNode):
    cdef int switch(self, int wanted) except -1:
        """With a negative value it only asks."""
        self.node.node_record.take()
        try:
            return self.graph.switch(self.node.node_record.handle, wanted)
        finally:
            self.node.node_record.lock.release()

    @property
    def is_enabled(self):
        """False if the node is skipped."""
        return self.switch(-1) != 0

    def enable(self):
        """Run the node again."""
        self.switch(1)

    def disable(self):
        """Skip the node. It still orders the nodes around it."""
        self.switch(0)


cdef class ExecutableKernelNode(Switchable):
    """A kernel node of an executable graph."""

    cdef tuple present_launch(self):
        """The config and the kernel that the executable's node has now, which the driver does not tell."""
        cdef NodeRecord record = self.node.node_record
        cdef KernelWork work = <KernelWork>self.graph.replacement(record.handle)
        if work is not None:
            return config_of(&work.parameters, &work.attributes), work.kernel
        if self.graph._was_updated or record.changed_at > self.graph._made_at:
            raise ValueError(
                "the graph or its definition has been updated since it was instantiated: give config and kernel too"
            )
        return self.node.config, self.node.kernel

    def update(self, *, args, config=None, kernel=None):
        """Replace the arguments, and the rest if given. Its cluster and whether it is cooperative cannot change."""
        cdef NodeRecord record = self.node.node_record
        cdef PackedArguments packed
        cdef KernelWork work
        record.take()
        try:
            if config is None or kernel is None:
                present_config, present_kernel = self.present_launch()
                config = present_config if config is None else config
                kernel = present_kernel if kernel is None else kernel
            work = kernel_work(config, kernel, args, self.node.context())
            refuse_fixed_changes(record.handle, &work.attributes)
            try:
                work.pack(&packed)
                self.graph.replace(record.handle, work)
            finally:
                free_arguments(&packed)
        finally:
            record.lock.release()


cdef int refuse_fixed_changes(uintptr_t node, const Attributes* wanted) except -1:
    cdef Attributes present
    with nogil:
        read_fixed_attributes(node, &present)
    if memcmp(present.cluster, wanted.cluster, sizeof(present.cluster)):
        name, old, new = "cluster dimension", tuple(present.cluster), tuple(wanted.cluster)
    elif present.cooperative != wanted.cooperative:
        name, old, new = "cooperative", present.cooperative != 0, wanted.cooperative != 0
    else:
        return 0
    raise also(ValueError, CUDAError)(
        f"{name} is {old} and cannot become {new} in an executable graph: instantiate it again"
    )


cdef class ExecutableMemsetNode(Switchable):
    """A memset node of an executable graph."""

    def update(self, *, dst, value, width, height=1, pitch=0):
        """Replace the fill."""
        self.replace(memset_work(as_operand(dst, "dst", None), as_pattern(value), width, height, pitch, self.context()))


cdef class ExecutableMemcpyNode(Switchable):
    """A memcpy node of an executable graph."""

    def update(self, *, dst, src, size):
        """Replace the copy. Each side must stay the same kind of memory, on the same device."""
        self.replace(memcpy_work(as_operand(dst, "dst", None), as_operand(src, "src", None), size, self.context()))


cdef class ExecutableHostCallbackNode(ExecutableGraphNode):
    """A host callback of an executable graph."""

    def update(self, fn, *, user_data=None):
        """Call another function."""
        self.replace(host_work(fn, user_data))


cdef class ExecutableEventRecordNode(ExecutableGraphNode):
    """An event record node of an executable graph."""

    def update(self, event):
        """Record another event."""
        self.replace(event_work(event, cydriver.CU_GRAPH_NODE_TYPE_EVENT_RECORD))


cdef class ExecutableEventWaitNode(ExecutableGraphNode):
    """An event wait node of an executable graph."""

    def update(self, event):
        """Wait for another event."""
        self.replace(event_work(event, cydriver.CU_GRAPH_NODE_TYPE_WAIT_EVENT))


cdef class ExecutableChildGraphNode(ExecutableGraphNode):
    """A child graph node of an executable graph."""

    def update(self, child):
        """Take the parameters of `child`, which has the same nodes, added in the same order."""
        cdef ChildWork work = ChildWork.__new__(ChildWork)
        cdef GraphRecord record
        with self.node.owner.locked_with(child):
            record = (<GraphDefinition>child).graph_record
            work.child, work.kept, work.declared = <cydriver.CUgraph>record.handle, record.ties(), record.declared()
            self.replace(work)


cdef dict executable_classes = {
    KernelNode: ExecutableKernelNode,
    MemsetNode: ExecutableMemsetNode,
    MemcpyNode: ExecutableMemcpyNode,
    HostCallbackNode: ExecutableHostCallbackNode,
    EventRecordNode: ExecutableEventRecordNode,
    EventWaitNode: ExecutableEventWaitNode,
    ChildGraphNode: ExecutableChildGraphNode,
}


cdef ExecutableGraphNode executable_node(Graph graph, object node):
    if not isinstance(node, GraphNode):
        raise TypeError(f"a Graph is indexed by a GraphNode, got {type(node).__name__}")
    cdef type cls = executable_classes.get(type(node))
    if cls is None:
        raise TypeError(f"a {type(node).__name__} cannot be changed in an executable graph")
    (<GraphNode>node).node_record.take()
    (<GraphNode>node).node_record.lock.release()
    cdef ExecutableGraphNode made = cls.__new__(cls)
    made.graph, made.node = graph, <GraphNode>node
    return made
