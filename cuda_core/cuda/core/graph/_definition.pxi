# A graph that is built, inspected and edited node by node.


@cython.no_gc
cdef class GraphDefinition(NodeSource):
    """GraphDefinition()\n--\n
    A graph of work. Add nodes to it or to its nodes, then `instantiate` it."""

    cdef GraphRecord graph_record
    cdef GraphDefinition outermost  # which owns this graph; None if this is that one

    def __cinit__(self):
        self.graph_record = NO_GRAPH

    def __init__(self):
        cdef cydriver.CUgraph made = NULL
        if self.graph_record is not NO_GRAPH:
            raise RuntimeError("this GraphDefinition is initialised already")
        initialize_driver()
        with nogil:
            check(cydriver.cuGraphCreate(&made, 0), "cuGraphCreate")
        self.graph_record = graph_record(<uintptr_t>made, GraphLock.__new__(GraphLock))

    def __dealloc__(self):
        cdef GraphRecord graph = self.graph_record
        # The driver has destroyed the graph of a failed capture, and needs that of an open one.
        if self.outermost is None and graph is not None and graph.is_valid and not graph.has_capture():
            graph.is_valid = False
            destroy_handle(<Destroyer>cydriver.cuGraphDestroy, <void*>graph.handle, "cuGraphDestroy", False, None)

    cdef GraphDefinition definition(self):
        return self

    cdef Record source(self):
        return self.graph_record

    cdef GraphDefinition nested(self, GraphRecord record):
        cdef GraphDefinition graph = GraphDefinition.__new__(GraphDefinition)
        graph.graph_record, graph.outermost = record, self if self.outermost is None else self.outermost
        return graph

    cdef inline GraphNode node(self, uintptr_t handle):
        return wrap_node(self, self.graph_record.node(handle))

    cdef uintptr_t handle_of(self, object node) except 0:
        """The caller has the graph's lock."""
        if not isinstance(node, GraphNode):
            raise TypeError(f"expected a GraphNode, got {type(node).__name__}")
        if (<GraphNode>node).owner.graph_record is not self.graph_record:
            raise also(ValueError, CUDAError)("the node belongs to another graph")
        cdef NodeRecord record = (<GraphNode>node).node_record
        record.take()
        record.lock.release()
        return record.handle

    cdef BothLocked locked_with(self, object child):
        if not isinstance(child, GraphDefinition):
            raise TypeError(f"child must be a GraphDefinition, got {type(child).__name__}")
        return BothLocked(self.graph_record, (<GraphDefinition>child).graph_record)

    cdef BothLocked locked_to_embed(self, object child):
        # The driver crashes as it copies a graph into itself.
        if isinstance(child, GraphDefinition) and (<GraphDefinition>child).graph_record is self.graph_record:
            raise ValueError("a graph cannot be its own child: embed it in another GraphDefinition")
        return self.locked_with(child)

    def empty(self):
        """Add a root that does nothing."""
        return add_empty(self, ())

    def create_condition(self, default_value=None):
        """Create a condition for one node. Each launch resets it to `default_value`, if given."""
        return new_condition(self.graph_record, current_context(), default_value)

    cpdef instantiate(self, options=None):
        """Return an executable copy, which later changes to this definition do not affect."""
        if options is not None:
            options = as_options(GraphCompleteOptions, options)
        self.graph_record.take()
        try:
            if self.graph_record.has_capture():
                raise RuntimeError("cannot instantiate during a capture: call end_building() first")
            return new_executable(self.graph_record, options)
        finally:
            self.graph_record.lock.release()

    def debug_dot_print(self, path, options=None):
        """Write the graph to a file in Graphviz's DOT format."""
        flags, encoded = debug_flags(options), platform.for_writing(os.fsencode(path))
        with self.graph_record as handle:
            call(driver.cuGraphDebugDotPrint, handle, encoded, flags)

    def nodes(self):
        """Return the nodes, without those of nested graphs."""
        cdef NodeList found
        cdef size_t index
        self.graph_record.take()
        try:
            found = nodes_of(self.graph_record.handle)
            return {self.node(found.nodes[index]) for index in range(found.count)}
        finally:
            self.graph_record.lock.release()

    def edges(self):
        """Return the pairs (earlier node, later node)."""
        cdef NodeList found
        cdef size_t index
        self.graph_record.take()
        try:
            found = edges_of(self.graph_record.handle)
            return {(self.node(found.nodes[index]), self.node(found.targets[index])) for index in range(found.count)}
        finally:
            self.graph_record.lock.release()

    @property
    def handle(self):
        """The `CUgraph`, null once invalid."""
        self.graph_record.lock.is_exposed = True
        return driver.CUgraph(self.graph_record.handle if self.graph_record.is_valid else 0)

    @property
    def is_valid(self):
        """False for a nested graph whose node was destroyed or replaced, or a failed capture."""
        return self.graph_record.is_valid

    @property
    def id(self):
        """The number by which DOT files and profilers know the graph."""
        require_identifiers("GraphDefinition.id")
        return self.graph_record.identifier(get_graph_id, "cuGraphGetId")

    def __eq__(self, other):
        if not isinstance(other, GraphDefinition):
            return NotImplemented
        return self.graph_record is (<GraphDefinition>other).graph_record

    def __hash__(self):
        return hash(self.graph_record)

    def __repr__(self):
        return f"<GraphDefinition handle={self.graph_record.handle if self.graph_record.is_valid else 0:#x}>"


cdef GraphDefinition NO_DEFINITION = GraphDefinition.__new__(GraphDefinition)


cdef GraphDefinition adopt_graph(uintptr_t handle):
    cdef GraphDefinition graph = GraphDefinition.__new__(GraphDefinition)
    graph.graph_record = graph_record(handle, GraphLock.__new__(GraphLock))
    # The stream tells anyone its graph.
    graph.graph_record.lock.is_exposed = True
    return graph
