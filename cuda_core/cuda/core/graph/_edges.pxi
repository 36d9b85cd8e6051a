# A node's edges as a mutable set.


@cython.no_gc
cdef class Edges:
    cdef GraphNode node
    cdef bint are_successors

    def __cinit__(self):
        self.node = NO_WRAPPER

    cdef NodeList present(self):
        """The caller has the graph's lock."""
        cdef NodeRecord record = self.node.node_record
        if record is NO_NODE:
            raise RuntimeError("this set belongs to no node: use a node's pred or succ")
        return neighbours_of(record.handle, self.are_successors) if record.is_valid else NodeList.__new__(NodeList)

    cdef int change(self, uintptr_t other, cydriver.CUgraphEdgeData* removed) except -1:
        """Add the edge to `other`, or remove the one with this data."""
        cdef uintptr_t graph = self.node.owner.graph_record.handle, source = self.node.node_record.handle
        if not self.are_successors:
            source, other = other, source
        with nogil:
            if removed == NULL:
                return check(add_edges(graph, &source, &other, NULL, 1), "cuGraphAddDependencies")
            return check(remove_edges(graph, &source, &other, removed, 1), "cuGraphRemoveDependencies")

    cdef dict checked(self, list nodes):
        handles = {self.node.owner.handle_of(node): None for node in nodes}
        if self.node.node_record.handle in handles:
            raise also(ValueError, CUDAError)("a node cannot depend on itself")
        return handles

    cdef int edit(self, list nodes, bint removes_others) except -1:
        cdef NodeList present
        cdef size_t index
        self.node.node_record.take()
        try:
            wanted, present, found = self.checked(nodes), self.present(), set()
            for index in range(present.count):
                found.add(present.nodes[index])
                if removes_others and present.nodes[index] not in wanted:
                    self.change(present.nodes[index], &present.data[index])
            for other in wanted:
                if other not in found:
                    self.change(other, NULL)
            return 0
        finally:
            self.node.node_record.lock.release()

    cdef int assign(self, object nodes) except -1:
        return self.edit(as_list(nodes, "succ" if self.are_successors else "pred", "GraphNodes"), True)

    cdef int remove_edges_to(self, NodeRecord other) except -1:
        """None stands for every node."""
        cdef NodeList present
        cdef size_t index
        with self.node.node_record.lock:
            present = self.present()
            for index in range(present.count):
                if other is None or (other.is_valid and present.nodes[index] == other.handle):
                    self.change(present.nodes[index], &present.data[index])
        return 0

    cdef object handles(self):
        """The caller has the graph's lock. Edges with different data may share both ends."""
        cdef NodeList present = self.present()
        cdef size_t index
        return {present.nodes[index]: None for index in range(present.count)}

    def update(self, *groups):
        """Add the nodes of each group. If one is refused, none is added."""
        self.edit([node for group in groups for node in as_list(group, "a group", "GraphNodes")], False)

    def add(self, value):
        """Add the edge between the node and `value`, unless it exists."""
        self.edit([value], False)

    def discard(self, value):
        """Remove the edge between the node and `value`, if it exists."""
        if isinstance(value, GraphNode):
            self.remove_edges_to((<GraphNode>value).node_record)

    def clear(self):
        """Remove every edge on this side of the node."""
        self.remove_edges_to(None)

    def __contains__(self, value):
        if not isinstance(value, GraphNode):
            return False
        cdef NodeRecord other = (<GraphNode>value).node_record
        self.node.node_record.lock.acquire()
        try:
            return other.is_valid and self.present().has(other.handle)
        finally:
            self.node.node_record.lock.release()

    def __iter__(self):
        self.node.node_record.lock.acquire()
        try:
            return iter([self.node.owner.node(other) for other in self.handles()])
        finally:
            self.node.node_record.lock.release()

    def __len__(self):
        self.node.node_record.lock.acquire()
        try:
            return len(self.handles())
        finally:
            self.node.node_record.lock.release()

    def __repr__(self):
        return f"{{{', '.join(map(repr, self))}}}"

    def __reduce__(self):
        refuse_pickling(self)


class Neighbours(Edges, MutableSet):
    """The nodes on one side of a node. Adding and removing them adds and removes edges."""

    __slots__ = ()

    @classmethod
    def _from_iterable(cls, nodes):
        return set(nodes)


cdef GraphNode NO_WRAPPER = GraphNode.__new__(GraphNode)


cdef Edges neighbours(GraphNode node, bint are_successors):
    cdef Edges edges = Edges.__new__(Neighbours)
    edges.node, edges.are_successors = node, are_successors
    return edges
