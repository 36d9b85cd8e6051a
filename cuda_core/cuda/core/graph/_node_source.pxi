# The methods that add nodes, which graphs and nodes share.


ctypedef cydriver.CUDA_MEM_ALLOC_NODE_PARAMS Allocation


@cython.no_gc
cdef class NodeSource:
    """On a node, each method adds a node that follows it. On a graph, it adds a root."""

    cdef object __weakref__

    cdef GraphDefinition definition(self):
        raise NotImplementedError

    cdef Record source(self):
        raise NotImplementedError

    cdef list predecessors(self):
        return [self.source().handle] if isinstance(self, GraphNode) else []

    cdef GraphNode add(self, NodeWork work):
        cdef GraphDefinition graph = self.definition()
        cdef Record source = self.source()
        source.take()
        try:
            return wrap_node(graph, graph.graph_record.add(work, 0 if graph is self else source.handle))
        finally:
            source.lock.release()

    cdef GraphNode add_plain(self, cydriver.CUgraphNodeType kind, void* argument):
        """For a node that keeps nothing alive."""
        cdef GraphDefinition graph = self.definition()
        cdef Record source = self.source()
        cdef cydriver.CUgraphNode made = NULL, after = NULL if graph is self else <cydriver.CUgraphNode>source.handle
        cdef cydriver.CUgraph handle = <cydriver.CUgraph>graph.graph_record.handle
        source.take()
        try:
            with nogil:
                if kind == cydriver.CU_GRAPH_NODE_TYPE_MEM_ALLOC:
                    status = cydriver.cuGraphAddMemAllocNode(
                        &made, handle, &after, after != NULL, <Allocation*>argument
                    )
                    check(status, "cuGraphAddMemAllocNode")
                elif kind == cydriver.CU_GRAPH_NODE_TYPE_MEM_FREE:
                    status = cydriver.cuGraphAddMemFreeNode(&made, handle, &after, after != NULL, <uintptr_t>argument)
                    check(status, "cuGraphAddMemFreeNode")
                else:
                    status = cydriver.cuGraphAddChildGraphNode(
                        &made, handle, &after, after != NULL, <cydriver.CUgraph>argument
                    )
                    check(status, "cuGraphAddChildGraphNode")
            return wrap_node(graph, graph.graph_record.new_node(<uintptr_t>made, kind))
        finally:
            source.lock.release()

    def launch(self, config, kernel, *args):
        """Add a kernel. Its arguments are checked as by `cuda.core.launch`, and kept alive."""
        cdef PackedArguments packed
        cdef KernelWork work = kernel_work(config, kernel, args, current_context())
        try:
            work.pack(&packed)
            return self.add(work)
        finally:
            free_arguments(&packed)

    def join(self, *nodes):
        """Add an empty node that also follows `nodes`."""
        return add_empty(self, nodes)

    def allocate(self, size, *, device=None, memory_type="device", peer_access=None):
        """Add an allocation of `size` bytes. Its address, `dptr`, is the same in every launch."""
        cdef Allocation parameters
        _descriptions = describe_allocation(&parameters, size, device, memory_type, peer_access)
        return self.add_plain(cydriver.CU_GRAPH_NODE_TYPE_MEM_ALLOC, &parameters)

    def deallocate(self, dptr):
        """Add a node that frees the memory of an allocation node."""
        return self.add_plain(cydriver.CU_GRAPH_NODE_TYPE_MEM_FREE, <void*>as_address(dptr, "dptr"))

    def memset(self, dst, value, width, height=1, pitch=0, *, dst_owner=None):
        """Add a fill of `height` rows, `pitch` bytes apart, each of `width` copies of `value`.

        `value` is an int from 0 to 255, or an object of 1, 2 or 4 bytes. The graph keeps a Buffer
        or an Array alive, or else the `dst_owner` of an address.
        """
        target = as_operand(dst, "dst", dst_owner)
        return self.add(memset_work(target, as_pattern(value), width, height, pitch, current_context()))

    def memcpy(self, dst, src, size, *, dst_owner=None, src_owner=None):
        """Add a copy of `size` bytes. The graph keeps Buffers and Arrays alive, or else the owners given."""
        target, source = as_operand(dst, "dst", dst_owner), as_operand(src, "src", src_owner)
        return self.add(memcpy_work(target, source, size, current_context()))

    def embed(self, child):
        """Add a node that runs a copy of `child`, a definition or a finished builder."""
        cdef GraphDefinition graph = self.definition()
        cdef GraphNode node
        if isinstance(child, GraphBuilder):
            child = (<GraphBuilder>child).finished(also(ValueError, TypeError))
        with graph.locked_to_embed(child) as handle:
            node = self.add_plain(cydriver.CU_GRAPH_NODE_TYPE_GRAPH, <void*><uintptr_t>handle)
            graph.graph_record.inherit(node.node_record, (<GraphDefinition>child).graph_record)
        return node

    def record(self, event):
        """Add a node that records `event`."""
        return self.add(event_work(event, cydriver.CU_GRAPH_NODE_TYPE_EVENT_RECORD))

    def wait(self, event):
        """Add a node that waits for `event`."""
        return self.add(event_work(event, cydriver.CU_GRAPH_NODE_TYPE_WAIT_EVENT))

    def callback(self, fn, *, user_data=None):
        """Add a call on the host, with the arguments and the rules of `host_launch`."""
        return self.add(host_work(fn, user_data))

    cdef GraphNode branch(self, object condition, int kind, object count):
        cdef Record source = self.source()
        source.take()
        try:
            return add_conditional(self.definition(), node_list(self.predecessors()), condition, kind, count)
        finally:
            source.lock.release()

    def if_then(self, condition):
        """Add a node that runs its graph `then` if the condition is not zero."""
        return self.branch(condition, IF_FORM, 1)

    def if_else(self, condition):
        """Add a node that runs its graph `then` if the condition is not zero, or else `else_`."""
        return self.branch(condition, IF_FORM, 2)

    def while_loop(self, condition):
        """Add a node that repeats its graph `body` until the condition is zero."""
        return self.branch(condition, WHILE_FORM, 1)

    def switch(self, condition, count):
        """Add a node that runs the one of its `count` branches that the condition names, if any."""
        return self.branch(condition, SWITCH_FORM, count)

    def __reduce__(self):
        refuse_pickling(self)


cdef GraphNode add_empty(NodeSource first, tuple others):
    cdef GraphDefinition graph = first.definition()
    cdef Record source = first.source()
    cdef NodeList after
    cdef cydriver.CUgraphNode made = NULL
    source.take()
    try:
        handles = first.predecessors()
        if others:
            handles = list(dict.fromkeys(handles + [graph.handle_of(node) for node in others]))
        after = node_list(handles)
        with nogil:
            status = cydriver.cuGraphAddEmptyNode(
                &made, <cydriver.CUgraph>graph.graph_record.handle, <cydriver.CUgraphNode*>after.nodes, after.count
            )
        check(status, "cuGraphAddEmptyNode")
        return wrap_node(graph, graph.graph_record.new_node(<uintptr_t>made, cydriver.CU_GRAPH_NODE_TYPE_EMPTY))
    finally:
        source.lock.release()
