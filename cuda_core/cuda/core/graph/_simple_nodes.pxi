# Empty nodes, event nodes and host callbacks.


@cython.no_gc
cdef class EmptyNode(GraphNode):
    """A node that only orders others."""


cdef Event event_of(GraphNode node):
    cdef EventWork work
    node.node_record.take()
    try:
        work = <EventWork>node.node_record.work
        if work is not None and not is_closed(work.event):
            return work.event
        if node.node_record.kind == cydriver.CU_GRAPH_NODE_TYPE_EVENT_RECORD:
            handle = node.ask(driver.cuGraphEventRecordNodeGetEvent)
        else:
            handle = node.ask(driver.cuGraphEventWaitNodeGetEvent)
        return Event._borrow(int(handle), node if work is None else work)
    finally:
        node.node_record.lock.release()


@cython.no_gc
cdef class EventRecordNode(GraphNode):
    """A node that records an event."""

    _SHOWN = ("event",)

    @property
    def event(self):
        """The event that is recorded."""
        return event_of(self)

    def update(self, event):
        """Record another event."""
        self.replace(event_work(event, cydriver.CU_GRAPH_NODE_TYPE_EVENT_RECORD))


@cython.no_gc
cdef class EventWaitNode(GraphNode):
    """A node that waits for an event."""

    _SHOWN = ("event",)

    @property
    def event(self):
        """The event that is waited for."""
        return event_of(self)

    def update(self, event):
        """Wait for another event."""
        self.replace(event_work(event, cydriver.CU_GRAPH_NODE_TYPE_WAIT_EVENT))


@cython.no_gc
cdef class HostCallbackNode(GraphNode):
    """A node that calls a function on the host."""

    _SHOWN = ("callback",)

    @property
    def callback(self):
        """The Python callable, or None for a C function. This hides `GraphNode.callback`."""
        cdef cydriver.CUDA_HOST_NODE_PARAMS found
        self.node_record.take()
        try:
            with nogil:
                status = cydriver.cuGraphHostNodeGetParams(<cydriver.CUgraphNode>self.node_record.handle, &found)
            check(status, "cuGraphHostNodeGetParams")
            return python_callable_at(<uintptr_t><void*>found.fn, <uintptr_t>found.userData)
        finally:
            self.node_record.lock.release()

    def update(self, fn, *, user_data=None):
        """Call another function."""
        self.replace(host_work(fn, user_data))


node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_EMPTY] = EmptyNode
node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_EVENT_RECORD] = EventRecordNode
node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_WAIT_EVENT] = EventWaitNode
node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_HOST] = HostCallbackNode
