# Nodes that contain graphs: child graphs and conditionals.


@cython.no_gc
cdef class ChildGraphNode(GraphNode):
    """A node that runs its own copy of another graph."""

    @property
    def child_graph(self):
        """The node's copy. Changing it changes the node."""
        cdef NodeRecord record = self.node_record
        cdef cydriver.CUgraph child = NULL
        record.take()
        try:
            if record.subgraphs is None:
                with nogil:
                    status = cydriver.cuGraphChildGraphNodeGetGraph(<cydriver.CUgraphNode>record.handle, &child)
                check(status, "cuGraphChildGraphNodeGetGraph")
                record.subgraphs = [self.owner.graph_record.inner(<uintptr_t>child)]
            return self.owner.nested(record.subgraphs[0])
        finally:
            record.lock.release()

    def update(self, child):
        """Run a copy of `child` instead. The previous `child_graph` becomes invalid."""
        cdef cydriver.CUgraphNodeParams parameters
        cdef GraphRecord source
        start_parameters(&parameters, cydriver.CU_GRAPH_NODE_TYPE_GRAPH)
        with self.owner.locked_with(child):
            self.node_record.require_valid()
            source = (<GraphDefinition>child).graph_record
            parameters.graph.graph = <cydriver.CUgraph>source.handle
            if source.lock is self.node_record.lock:  # It may be part of what is being replaced.
                self.assign_clone(&parameters)
            else:
                self.assign(&parameters)
            self.owner.graph_record.inherit(self.node_record, source)
            self.node_record.invalidate_subgraphs()

    cdef int assign(self, cydriver.CUgraphNodeParams* parameters) except -1:
        with nogil:
            status = cydriver.cuGraphNodeSetParams(<cydriver.CUgraphNode>self.node_record.handle, parameters)
        return check(status, "cuGraphNodeSetParams")

    cdef int assign_clone(self, cydriver.CUgraphNodeParams* parameters) except -1:
        cdef cydriver.CUgraph clone = NULL
        with nogil:
            check(cydriver.cuGraphClone(&clone, parameters.graph.graph), "cuGraphClone")
        try:
            parameters.graph.graph = clone
            return self.assign(parameters)
        finally:
            destroy_handle(<Destroyer>cydriver.cuGraphDestroy, clone, "cuGraphDestroy", False, None)


@cython.final
@cython.internal
@cython.no_gc
cdef class Branching(NodeWork):
    cdef GraphCondition condition
    cdef int form


cdef Branching branching(GraphCondition condition, int form):
    cdef Branching work = Branching.__new__(Branching)
    work.condition, work.form = condition, form
    return work


cdef GraphNode add_conditional(GraphDefinition graph, NodeList after, object condition, int form, object count):
    cdef GraphRecord record = graph.graph_record
    cdef cydriver.CUgraphNodeParams parameters
    cdef NodeRecord node
    cdef uintptr_t user_object
    if not isinstance(condition, GraphCondition):
        raise TypeError(f"condition must be a GraphCondition, got {type(condition).__name__}")
    cdef unsigned int _index, size = as_integer(count, "count", 1, 32)
    if form == SWITCH_FORM or size > 1:
        require(12080, "a switch or if-else graph node")
    cdef Branching work = branching(condition, form)
    start_parameters(&parameters, cydriver.CU_GRAPH_NODE_TYPE_CONDITIONAL)
    parameters.conditional.handle = work.condition._kernel_argument
    parameters.conditional.ctx = work.condition.context._pointer
    parameters.conditional.type, parameters.conditional.size = <cydriver.CUgraphConditionalNodeType>form, size
    record.take()
    try:
        if work.condition.graph_number not in record.get_lineage():
            raise also(ValueError, CUDAError)("the condition belongs to another graph")
        user_object = record.attach(work)
        try:
            node = record.new_node(add_node(record.handle, after, &parameters), parameters.type)
        except BaseException:
            record.release(user_object)
            raise
        node.work, node.user_object = work, user_object
        node.subgraphs = [record.inner(<uintptr_t>parameters.conditional.phGraph_out[_index]) for _index in range(size)]
        return wrap_node(graph, node)
    finally:
        record.lock.release()


cdef type class_of_conditional(GraphRecord graph, NodeRecord node):
    if node.work is None:
        if not supports(13020):
            return ConditionalNode
        found = call(driver.cuGraphNodeGetParams, node.handle).conditional
        node.work = branching(wrap_condition(int(found.handle), graph, Context._wrap(int(found.ctx), -1)), found.type)
        node.subgraphs = [graph.inner(int(body)) for body in found.phGraph_out]
    cdef int form = (<Branching>node.work).form
    if form == IF_FORM:
        return IfNode if len(node.subgraphs) == 1 else IfElseNode
    return WhileNode if form == WHILE_FORM else SwitchNode


@cython.no_gc
cdef class ConditionalNode(GraphNode):
    """A node that runs one of its graphs, as its condition says.

    Before CUDA 13.2, the driver cannot describe one that another library added. Such a node has
    this class, no `condition`, no `cond_type` and no `branches`.
    """

    cdef Branching branching
    cdef tuple bodies

    _SHOWN = ("condition",)

    cdef int learn(self) except -1:
        self.branching = self.node_record.work
        self.bodies = tuple([self.owner.nested(graph) for graph in self.node_record.subgraphs or ()])
        return 0

    cdef inline tuple get_branches(self):
        self.node_record.require_valid()
        return self.bodies

    @property
    def condition(self):
        """The condition that steers the node."""
        self.node_record.require_valid()
        return None if self.branching is None else self.branching.condition

    @property
    def cond_type(self):
        """Whether this is an if, a while or a switch."""
        self.node_record.require_valid()
        return None if self.branching is None else FORMS[self.branching.form]

    @property
    def branches(self):
        """The node's graphs, to be filled with work."""
        return self.get_branches()


@cython.no_gc
cdef class IfNode(ConditionalNode):
    """A node that runs `then` if its condition is not zero."""

    @property
    def then(self):
        """The graph for a condition that is not zero."""
        return self.get_branches()[0]


@cython.no_gc
cdef class IfElseNode(ConditionalNode):
    """A node that runs either `then` or `else_`."""

    @property
    def then(self):
        """The graph for a condition that is not zero."""
        return self.get_branches()[0]

    @property
    def else_(self):
        """The graph for a condition of zero."""
        return self.get_branches()[1]


@cython.no_gc
cdef class WhileNode(ConditionalNode):
    """A node that repeats `body` until its condition is zero."""

    @property
    def body(self):
        """The graph that is repeated."""
        return self.get_branches()[0]


@cython.no_gc
cdef class SwitchNode(ConditionalNode):
    """A node that runs `branches[condition]`, if there is one."""


node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_GRAPH] = ChildGraphNode
node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_CONDITIONAL] = ConditionalNode
