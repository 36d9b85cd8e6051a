# Nodes that contain graphs: child graphs and conditionals.


@cython.no_gc
cdef class ChildGraphNode(GraphNode):
    """A node that runs its own copy of another graph."""

    @property
    def child_graph(self):
        """The node's copy. Changing it changes the node."""
        with self.node_record as handle:
            if self.node_record.subgraphs is None:
                child = call(driver.cuGraphChildGraphNodeGetGraph, handle)
                self.node_record.subgraphs = [self.owner.graph_record.inner(int(child))]
            return self.owner.nested(self.node_record.subgraphs[0])

    def update(self, child):
        """Run a copy of `child` instead. The previous `child_graph` becomes invalid."""
        with self.owner.locked_with(child) as source, self.node_record as handle:
            # Through a clone, because `child` may be part of what is being replaced.
            parameters = node_parameters(cydriver.CU_GRAPH_NODE_TYPE_GRAPH)
            parameters.graph.graph = clone = call(driver.cuGraphClone, source)
            try:
                call(driver.cuGraphNodeSetParams, handle, parameters)
                self.owner.graph_record.inherit(self.node_record, (<GraphDefinition>child).graph_record)
                self.node_record.invalidate_subgraphs()
            finally:
                call(driver.cuGraphDestroy, clone)


@cython.final
@cython.internal
@cython.no_gc
cdef class Branching(NodeWork):
    cdef GraphCondition condition
    cdef object form  # a GraphConditionalType

    def __cinit__(self, GraphCondition condition not None, form):
        self.condition, self.form = condition, form


cdef GraphNode add_conditional(GraphDefinition graph, Position after, object condition, object form, object count):
    cdef GraphRecord record = graph.graph_record
    cdef NodeRecord node
    cdef uintptr_t user_object
    if not isinstance(condition, GraphCondition):
        raise TypeError(f"condition must be a GraphCondition, got {type(condition).__name__}")
    count = as_integer(count, "count", 1, bits=32)
    if form == GraphConditionalType.SWITCH or count > 1:
        require(12080, "a switch or if-else graph node")
    work = Branching(condition, form)
    with record as handle:
        if work.condition.graph_number not in record.get_lineage():
            raise also(ValueError, CUDAError)("the condition belongs to another graph")
        parameters = node_parameters(cydriver.CU_GRAPH_NODE_TYPE_CONDITIONAL)
        conditional = parameters.conditional
        conditional.handle, conditional.ctx = condition.handle, <uintptr_t>work.condition.context._pointer
        conditional.type = driver.CUgraphConditionalNodeType[f"CU_GRAPH_COND_TYPE_{form.name}"]
        conditional.size = count
        user_object = record.attach(work)
        try:
            node = record.new_node(add_node(handle, after, parameters), cydriver.CU_GRAPH_NODE_TYPE_CONDITIONAL)
        except BaseException:
            record.release(user_object)
            raise
        node.work, node.user_object = work, user_object
        node.subgraphs = [record.inner(int(body)) for body in parameters.conditional.phGraph_out]
        return wrap_node(graph, node)


cdef type class_of_conditional(GraphRecord graph, NodeRecord node):
    if node.work is None:
        if not supports(13020):
            return ConditionalNode
        found = call(driver.cuGraphNodeGetParams, node.handle).conditional
        condition = wrap_condition(int(found.handle), graph, Context._wrap(int(found.ctx), -1))
        node.work = Branching(condition, GraphConditionalType[found.type.name.rpartition("_")[2]])
        node.subgraphs = [graph.inner(int(body)) for body in found.phGraph_out]
    form = (<Branching>node.work).form
    if form == IF_FORM:
        return IfNode if len(node.subgraphs) == 1 else IfElseNode
    return WhileNode if form == GraphConditionalType.WHILE else SwitchNode


@cython.no_gc
cdef class ConditionalNode(GraphNode):
    """A node that runs one of its graphs, as its condition says.

    Before CUDA 13.2, the driver cannot describe one that another library added. Such a node has
    this class, no `condition`, no `cond_type` and no `branches`.
    """

    _SHOWN = ("condition",)

    @property
    def condition(self):
        """The condition that steers the node."""
        with self.node_record:
            return None if self.node_record.work is None else (<Branching>self.node_record.work).condition

    @property
    def cond_type(self):
        """Whether this is an if, a while or a switch."""
        with self.node_record:
            return None if self.node_record.work is None else (<Branching>self.node_record.work).form

    @property
    def branches(self):
        """The node's graphs, to be filled with work."""
        with self.node_record:
            return tuple([self.owner.nested(graph) for graph in self.node_record.subgraphs or ()])


@cython.no_gc
cdef class IfNode(ConditionalNode):
    """A node that runs `then` if its condition is not zero."""

    @property
    def then(self):
        """The graph for a condition that is not zero."""
        return self.branches[0]


@cython.no_gc
cdef class IfElseNode(ConditionalNode):
    """A node that runs either `then` or `else_`."""

    @property
    def then(self):
        """The graph for a condition that is not zero."""
        return self.branches[0]

    @property
    def else_(self):
        """The graph for a condition of zero."""
        return self.branches[1]


@cython.no_gc
cdef class WhileNode(ConditionalNode):
    """A node that repeats `body` until its condition is zero."""

    @property
    def body(self):
        """The graph that is repeated."""
        return self.branches[0]


@cython.no_gc
cdef class SwitchNode(ConditionalNode):
    """A node that runs `branches[condition]`, if there is one."""


node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_GRAPH] = ChildGraphNode
node_classes[<int>cydriver.CU_GRAPH_NODE_TYPE_CONDITIONAL] = ConditionalNode
