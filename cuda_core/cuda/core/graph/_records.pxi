# What is known about a graph and its nodes beyond what the driver can tell.
#
# Records refer only downwards, so that dropping a graph's last wrapper destroys it at once. They
# are hidden from the collector, which would empty them before that.


cdef extern from *:
    bint CYTHON_COMPILING_IN_CPYTHON_FREETHREADING


cdef object clock = count_from(1)


@cython.final
@cython.internal
@cython.no_gc
cdef class GraphLock:
    """Shared by a graph and those inside it. A thread that has it may take it again."""

    cdef cython.pymutex mutex
    cdef unsigned long owner
    cdef int depth
    cdef bint is_exposed  # a handle has been given out, so nodes may differ from their records

    cdef inline void acquire(self) noexcept:
        cdef unsigned long thread = PyThread_get_thread_ident()
        if self.owner != thread:
            self.mutex.acquire()
            self.owner = thread
        self.depth += 1

    cdef inline void release(self) noexcept:
        self.depth -= 1
        if self.depth == 0:
            self.owner = 0
            self.mutex.release()

    def __enter__(self):
        self.acquire()

    def __exit__(self, exc_type, exc_val, exc_tb):
        self.release()


@cython.internal
@cython.no_gc
cdef class Record:
    """`take`, or `with record as handle`, locks the outermost graph and refuses a handle that is gone."""

    cdef uintptr_t handle
    cdef GraphLock lock
    cdef bint is_valid

    cdef inline int take(self) except -1:
        self.lock.acquire()
        if self.is_valid:
            return 0
        self.lock.release()
        if type(self) is NodeRecord:
            raise RuntimeError("this node has been destroyed, and cannot be used")
        raise RuntimeError("this GraphDefinition is not valid: its node was changed, or its capture failed")

    cdef inline int require_valid(self) except -1:
        """For reading what never changes, which needs no lock."""
        if not self.is_valid:
            self.take()
            self.lock.release()
        return 0

    cdef object identifier(self, GetId function, const char* name):
        self.take()
        try:
            return read_id(function, self.handle, name)
        finally:
            self.lock.release()

    def __enter__(self):
        self.take()
        return self.handle

    def __exit__(self, exc_type, exc_val, exc_tb):
        self.lock.release()


@cython.final
@cython.internal
@cython.no_gc
cdef class NodeRecord(Record):
    cdef int kind  # a CUgraphNodeType; -1 until it is known
    cdef NodeWork work  # None for a node that was captured or cloned
    cdef uintptr_t user_object  # by which the driver's graph keeps `work` alive
    cdef list inherited  # what the graph that a child node has a copy of declared
    cdef Py_ssize_t changed_at  # by `clock`: when its kernel or its configuration last changed
    cdef list subgraphs  # None if there are none
    cdef object wrapper  # a weak reference
    cdef tuple shape  # a kernel node's grid and block, once they have been read

    cdef inline bint is_as_recorded(self) noexcept:
        return self.work is not None and not self.lock.is_exposed

    cdef inline bint is_readable(self) noexcept:
        """Whether `work` may be read without the lock. It only changes under the GIL."""
        return not CYTHON_COMPILING_IN_CPYTHON_FREETHREADING and self.is_as_recorded()

    cdef bint has_capture(self) except -1:
        cdef GraphRecord graph
        for graph in self.subgraphs or ():
            if graph.has_capture():
                return True
        return False

    cdef int invalidate_subgraphs(self) except -1:
        cdef GraphRecord graph
        subgraphs, self.subgraphs = self.subgraphs, None
        for graph in subgraphs or ():
            graph.invalidate()
        return 0

    cdef int invalidate(self) except -1:
        self.is_valid, self.work, self.inherited = False, None, None
        return self.invalidate_subgraphs()


@cython.final
@cython.internal
@cython.no_gc
cdef class GraphRecord(Record):
    cdef tuple lineage  # a number that is never reused, for this graph and each around it; None until needed
    cdef dict nodes  # by handle
    cdef dict payloads  # by user object
    cdef bint is_captured
    cdef bint has_nesting  # a node has, or has had, subgraphs or a copy of another graph

    cdef tuple get_lineage(self):
        if self.lineage is None:
            self.lineage = (next(clock),)
        return self.lineage

    cdef GraphRecord inner(self, uintptr_t handle):
        cdef GraphRecord graph = graph_record(handle, self.lock)
        graph.lineage, self.has_nesting = (next(clock), *self.get_lineage()), True
        return graph

    cdef int inherit(self, NodeRecord node, GraphRecord child) except -1:
        node.inherited, self.has_nesting = child.declared(), True
        return 0

    cdef uintptr_t attach(self, object payload) except 0:
        cdef uintptr_t user_object = attach_to_graph(self.handle, payload)
        self.payloads[user_object] = payload
        return user_object

    cdef int release(self, uintptr_t user_object) except -1:
        if user_object:
            del self.payloads[user_object]
            untie(self.handle, user_object)
        return 0

    cdef list ties(self):
        """The (graph, user object, payload) of this graph and those inside it."""
        cdef NodeList present
        cdef NodeRecord node
        cdef GraphRecord graph
        cdef size_t index
        ties = [(self.handle, user_object, payload) for user_object, payload in self.payloads.items()]
        if self.has_nesting:
            # The driver is asked, because a node may have been destroyed through its handle.
            present = nodes_of(self.handle)
            for index in range(present.count):
                node = self.nodes.get(present.nodes[index])
                for graph in () if node is None else node.subgraphs or ():
                    ties += graph.ties()
        return ties

    cdef list declared(self):
        """What the nodes use, here and in the graphs inside, for ordering a launch."""
        cdef NodeRecord node
        cdef GraphRecord graph
        found = []
        for payload in self.payloads.values():
            if isinstance(payload, NodeWork):
                found += (<NodeWork>payload).declared or ()
            else:
                found += getattr(payload, "declared", None) or ()
        if self.has_nesting:
            for node in self.nodes.values():
                found += node.inherited or ()
                for graph in node.subgraphs or ():
                    found += graph.declared()
        return found

    cdef bint has_capture(self) except -1:
        """Whether a stream is capturing into this graph or one inside it."""
        cdef NodeRecord node
        if self.has_nesting:
            for node in self.nodes.values():
                if node.has_capture():
                    return True
        return self.is_captured

    cdef NodeRecord node(self, uintptr_t handle):
        return <NodeRecord>self.nodes.get(handle) or self.new_node(handle, -1)

    cdef NodeRecord new_node(self, uintptr_t handle, int kind):
        cdef NodeRecord node = NodeRecord.__new__(NodeRecord)
        node.handle, node.lock, node.is_valid, node.kind = handle, self.lock, True, kind
        key = <object>handle
        known = self.nodes.setdefault(key, node)
        if known is not node:  # destroyed behind our back, and the address reused
            self.nodes[key] = node
            (<NodeRecord>known).invalidate()
        return node

    cdef NodeRecord add(self, NodeWork work, uintptr_t after):
        cdef cydriver.CUgraphNode made = NULL
        cdef uintptr_t user_object = self.attach(work)
        try:
            work.add(&made, <cydriver.CUgraph>self.handle, <cydriver.CUgraphNode>after)
        except BaseException:
            self.release(user_object)
            raise
        cdef NodeRecord node = self.new_node(<uintptr_t>made, work.kind)
        node.work, node.user_object = work, user_object
        return node

    cdef int replace(self, NodeRecord node, NodeWork work) except -1:
        cdef uintptr_t user_object = self.attach(work)
        try:
            work.assign(<cydriver.CUgraphNode>node.handle)
            node.work = work
            node.user_object, user_object = user_object, node.user_object
        finally:
            self.release(user_object)
        return 0

    cdef int remove(self, NodeRecord node) except -1:
        if self.is_captured or node.has_capture():
            raise RuntimeError("cannot destroy a node during a capture: call end_building() first")
        with nogil:
            check(cydriver.cuGraphDestroyNode(<cydriver.CUgraphNode>node.handle), "cuGraphDestroyNode")
        (<NodeRecord>self.nodes.pop(node.handle)).invalidate()
        return self.release(node.user_object)

    cdef int invalidate(self) except -1:
        cdef NodeRecord node
        self.lock.acquire()
        try:
            self.is_valid = False
            for node in self.nodes.values():
                node.invalidate()
            self.nodes.clear()
            self.payloads.clear()
        finally:
            self.lock.release()
        return 0


cdef GraphRecord graph_record(uintptr_t handle, GraphLock lock):
    cdef GraphRecord graph = GraphRecord.__new__(GraphRecord)
    graph.handle, graph.lock, graph.is_valid, graph.nodes, graph.payloads = handle, lock, True, {}, {}
    return graph


# What an object has that was made by `__new__` alone, so that it refuses work.
cdef GraphRecord NO_GRAPH = graph_record(0, GraphLock())
cdef NodeRecord NO_NODE = NO_GRAPH.new_node(0, -1)
NO_GRAPH.invalidate()


cdef int untie(uintptr_t graph, uintptr_t user_object) except -1:
    with nogil:
        status = cydriver.cuGraphReleaseUserObject(<cydriver.CUgraph>graph, <cydriver.CUuserObject>user_object, 1)
    return check(status, "cuGraphReleaseUserObject")


@cython.final
@cython.internal
cdef class BothLocked:
    """Locks two graphs, in an order that cannot deadlock, and gives the second one's handle."""

    cdef Record first, second

    def __cinit__(self, Record first not None, Record second not None):
        self.first, self.second = first, second

    def __enter__(self):
        if <void*>self.first.lock < <void*>self.second.lock:
            self.first.lock.acquire()
            try:
                self.second.take()
            except BaseException:
                self.first.lock.release()
                raise
        else:
            self.second.take()
            self.first.lock.acquire()
        return self.second.handle

    def __exit__(self, exc_type, exc_val, exc_tb):
        self.first.lock.release()
        self.second.lock.release()
