# The value that steers a conditional node.


cdef object IF_FORM = GraphConditionalType["IF"]  # which is a keyword of Cython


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


cdef GraphCondition new_condition(GraphRecord graph, Context context, object default):
    require(12040, "a conditional graph node")
    value = 0 if default is None else as_integer(default, "default_value", bits=32)
    flags = 0 if default is None else driver.CU_GRAPH_COND_ASSIGN_DEFAULT
    with graph as handle:
        made = call(driver.cuGraphConditionalHandleCreate, handle, <uintptr_t>context._pointer, value, flags)
        return wrap_condition(int(made), graph, context)
