# What every node of a graph can do.


cdef dict node_classes = {}  # by CUgraphNodeType


@cython.no_gc
cdef class GraphNode(NodeSource):
    """A node of a GraphDefinition. Its methods add nodes that run after it."""

    cdef NodeRecord node_record
    cdef GraphDefinition owner

    _SHOWN = ()

    def __cinit__(self):
        self.node_record, self.owner = NO_NODE, NO_DEFINITION

    def __init__(self, *args, **kwargs):
        raise RuntimeError("a GraphNode cannot be made directly: use a GraphDefinition's methods")

    cdef GraphDefinition definition(self):
        return self.owner

    cdef Record source(self):
        return self.node_record

    cdef int learn(self) except -1:
        """Note what never changes about the node. The caller has the graph's lock."""
        return 0

    cdef object ask(self, object function):
        with self.node_record as handle:
            return call(function, handle)

    cdef Context context(self):
        """The context that the node's work runs in. The caller has the graph's lock."""
        return current_context() if self.node_record.work is None else self.node_record.work.context

    cdef int replace(self, NodeWork work) except -1:
        self.node_record.take()
        try:
            return self.owner.graph_record.replace(self.node_record, work)
        finally:
            self.node_record.lock.release()

    def destroy(self):
        """Remove the node and its edges from the graph. Doing so twice is harmless."""
        with self.node_record.lock:
            if self.node_record.is_valid:
                self.owner.graph_record.remove(self.node_record)

    @property
    def type(self):
        """The `CUgraphNodeType`, or None once destroyed."""
        return node_types.get(self.node_record.kind) if self.node_record.is_valid else None

    @property
    def graph(self):
        """The graph that the node belongs to."""
        return self.owner

    @property
    def handle(self):
        """The `CUgraphNode`, or None once destroyed."""
        self.node_record.lock.is_exposed = True
        return driver.CUgraphNode(self.node_record.handle) if self.node_record.is_valid else None

    @property
    def is_valid(self):
        """False once the node, or a node around it, has been destroyed."""
        return self.node_record.is_valid

    @property
    def local_id(self):
        """The node's number within its graph, as in DOT files."""
        require_identifiers("GraphNode.local_id")
        return self.node_record.identifier(get_local_id, "cuGraphNodeGetLocalId")

    @property
    def tools_id(self):
        """The number by which profilers know the node."""
        require_identifiers("GraphNode.tools_id")
        return self.node_record.identifier(get_tools_id, "cuGraphNodeGetToolsId")

    @property
    def pred(self):
        """The nodes that this one waits for, as a set whose changes edit the graph."""
        return neighbours(self, False)

    @pred.setter
    def pred(self, nodes):
        neighbours(self, False).assign(nodes)

    @property
    def succ(self):
        """The nodes that wait for this one, as a set whose changes edit the graph."""
        return neighbours(self, True)

    @succ.setter
    def succ(self, nodes):
        neighbours(self, True).assign(nodes)

    def __eq__(self, other):
        if not isinstance(other, GraphNode):
            return NotImplemented
        return self.node_record is (<GraphNode>other).node_record

    def __hash__(self):
        return <uintptr_t><void*>self.node_record >> 4

    def __repr__(self):
        name = self.__class__.__name__
        with self.node_record.lock:
            if not self.node_record.is_valid:
                return f"<{name} (destroyed)>"
            shown = "".join([f" {each}={getattr(self, each)!r}" for each in self._SHOWN])
        return f"<{name} handle={self.node_record.handle:#x}{shown}>"


cdef dict node_types = {int(member): member for member in driver.CUgraphNodeType}


cdef GraphNode wrap_node(GraphDefinition graph, NodeRecord record):
    cdef GraphNode node = None if record.wrapper is None else record.wrapper()
    if node is not None:
        return node
    if record.kind < 0:
        with nogil:
            record.kind = type_of_node(record.handle)
    cdef type cls = node_classes.get(record.kind, GraphNode)
    if cls is ConditionalNode:
        cls = class_of_conditional(graph.graph_record, record)
    node = cls.__new__(cls)
    node.owner, node.node_record = graph, record
    node.learn()
    record.wrapper = PyWeakref_NewRef(node, None)
    return node
