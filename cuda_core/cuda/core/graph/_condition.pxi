# The value that steers a conditional node.


# The values of CUgraphConditionalNodeType, of which older toolkits lack the last.
cdef enum:
    IF_FORM
    WHILE_FORM
    SWITCH_FORM

cdef tuple FORMS = (GraphConditionalType["IF"], GraphConditionalType.WHILE, GraphConditionalType.SWITCH)


cdef object refuse_pickling(object self):
    raise TypeError(f"a {type(self).__name__} belongs to one process and cannot be pickled")


cdef class GraphCondition:
    """A variable of a graph. Pass it to a kernel that calls `cudaGraphSetConditional`."""

    cdef readonly unsigned long long _kernel_argument
    cdef Context context
    cdef Py_ssize_t graph_number
    cdef object __weakref__

    def __init__(self, *args, **kwargs):
        raise RuntimeError("a GraphCondition cannot be made directly: use create_condition()")

    @property
    def handle(self):
        """The `CUgraphConditionalHandle`, as an int."""
        return self._kernel_argument

    def __eq__(self, other):
        if not isinstance(other, GraphCondition):
            return NotImplemented
        # Each graph numbers its own conditions.
        cdef GraphCondition that = <GraphCondition>other
        return self._kernel_argument == that._kernel_argument and self.graph_number == that.graph_number

    def __hash__(self):
        return hash(self._kernel_argument)

    def __repr__(self):
        return f"<GraphCondition handle={self._kernel_argument:#x}>"

    def __reduce__(self):
        refuse_pickling(self)


cdef GraphCondition wrap_condition(unsigned long long handle, GraphRecord graph, Context context):
    cdef GraphCondition condition = GraphCondition.__new__(GraphCondition)
    condition._kernel_argument, condition.context, condition.graph_number = handle, context, graph.get_lineage()[0]
    return condition


cdef bint has_conditions = False


cdef GraphCondition new_condition(GraphRecord graph, Context context, object default):
    global has_conditions
    if not has_conditions:
        require(12040, "a conditional graph node")
        has_conditions = True
    cdef unsigned int value = 0 if default is None else as_integer(default, "default_value", 0, 32)
    cdef unsigned int flags = 0 if default is None else cydriver.CU_GRAPH_COND_ASSIGN_DEFAULT
    cdef cydriver.CUgraphConditionalHandle made = 0
    graph.take()
    try:
        with nogil:
            status = cydriver.cuGraphConditionalHandleCreate(
                &made, <cydriver.CUgraph>graph.handle, context._pointer, value, flags
            )
        check(status, "cuGraphConditionalHandleCreate")
        return wrap_condition(made, graph, context)
    finally:
        graph.lock.release()
