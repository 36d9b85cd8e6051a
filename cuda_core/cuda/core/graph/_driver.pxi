# The graph functions whose signatures differ between the majors, and those that return lists.


cdef enum:
    SET_DEPENDENCIES = 1

ctypedef cydriver.CUresult (*ListEdges)(
    uintptr_t graph, uintptr_t* sources, uintptr_t* targets, cydriver.CUgraphEdgeData* data, size_t* count
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*ListNeighbours)(
    uintptr_t node, uintptr_t* nodes, cydriver.CUgraphEdgeData* data, size_t* count
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*ChangeEdges)(
    uintptr_t graph, uintptr_t* sources, uintptr_t* targets, cydriver.CUgraphEdgeData* data, size_t count
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil


cdef void* with_edge_data(str name) except NULL:
    """What a cimport would give. CUDA 12 has this form under a name that CUDA 13 lacks."""
    capsule = cydriver_module.__pyx_capi__[name if cydriver.CUDA_VERSION >= 13000 else f"{name}_v2"]
    return PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))


cdef ListEdges get_edges = <ListEdges>with_edge_data("cuGraphGetEdges")
cdef ListNeighbours get_predecessors = <ListNeighbours>with_edge_data("cuGraphNodeGetDependencies")
cdef ListNeighbours get_successors = <ListNeighbours>with_edge_data("cuGraphNodeGetDependentNodes")
cdef ChangeEdges add_edges = <ChangeEdges>with_edge_data("cuGraphAddDependencies")
cdef ChangeEdges remove_edges = <ChangeEdges>with_edge_data("cuGraphRemoveDependencies")


@cython.final
@cython.internal
@cython.freelist(4)
cdef class NodeList:
    """Handles of nodes. A list of edges also has each one's data, and its other end in `targets`."""

    cdef size_t count
    cdef uintptr_t* nodes
    cdef uintptr_t* targets
    cdef cydriver.CUgraphEdgeData* data

    def __dealloc__(self):
        free(self.nodes)

    cdef int reserve(self) except -1:
        self.nodes = <uintptr_t*>malloc(self.count * (2 * sizeof(uintptr_t) + sizeof(cydriver.CUgraphEdgeData)) + 1)
        if self.nodes == NULL:
            raise MemoryError()
        self.targets = self.nodes + self.count
        self.data = <cydriver.CUgraphEdgeData*>(self.targets + self.count)
        return 0

    cdef bint has(self, uintptr_t node) noexcept:
        cdef size_t index
        for index in range(self.count):
            if self.nodes[index] == node:
                return True
        return False


cdef NodeList nodes_of(uintptr_t graph):
    cdef NodeList found = NodeList.__new__(NodeList)
    with nogil:
        check(cydriver.cuGraphGetNodes(<cydriver.CUgraph>graph, NULL, &found.count), "cuGraphGetNodes")
    if found.count:
        found.reserve()
        with nogil:
            status = cydriver.cuGraphGetNodes(<cydriver.CUgraph>graph, <cydriver.CUgraphNode*>found.nodes, &found.count)
        check(status, "cuGraphGetNodes")
    return found


cdef NodeList edges_of(uintptr_t graph):
    cdef NodeList found = NodeList.__new__(NodeList)
    with nogil:
        check(get_edges(graph, NULL, NULL, NULL, &found.count), "cuGraphGetEdges")
    if found.count:
        found.reserve()
        with nogil:
            check(get_edges(graph, found.nodes, found.targets, found.data, &found.count), "cuGraphGetEdges")
    return found


cdef NodeList neighbours_of(uintptr_t node, bint successors):
    cdef NodeList found = NodeList.__new__(NodeList)
    cdef ListNeighbours function = get_successors if successors else get_predecessors
    cdef const char* name = "cuGraphNodeGetDependencies"
    if successors:
        name = "cuGraphNodeGetDependentNodes"
    with nogil:
        check(function(node, NULL, NULL, &found.count), name)
    if found.count:
        found.reserve()
        with nogil:
            check(function(node, found.nodes, found.data, &found.count), name)
    return found


cdef int type_of_node(uintptr_t node) except -1 nogil:
    cdef cydriver.CUgraphNodeType kind
    check(cydriver.cuGraphNodeGetType(<cydriver.CUgraphNode>node, &kind), "cuGraphNodeGetType")
    return kind


cdef int require_identifiers(str feature) except -1:
    try:
        require(13010, feature)
    except RuntimeError as error:
        raise NotImplementedError(str(error)) from None
    return 0


@cython.final
@cython.internal
cdef class Position:
    """Where a new node goes: the nodes it follows, and the data of those edges."""

    cdef list nodes
    cdef object edges

    def __cinit__(self, list nodes not None, edges=None):
        self.nodes, self.edges = nodes, edges


cdef object node_parameters(int kind):
    parameters = driver.CUgraphNodeParams()
    parameters.type = driver.CUgraphNodeType(kind)
    return parameters


cdef uintptr_t add_node(uintptr_t graph, Position after, object parameters) except 0:
    function = as_in_cuda_13(driver.cuGraphAddNode)
    return int(call(function, graph, after.nodes, after.edges, len(after.nodes), parameters))


cdef Position end_of_capture(uintptr_t stream):
    """Where the next node of a stream's capture goes."""
    nodes, edges = call(as_in_cuda_13(driver.cuStreamGetCaptureInfo, "_v3"), stream)[3:5]
    return Position([int(node) for node in nodes or ()], edges or None)


cdef int continue_capture_after(uintptr_t stream, uintptr_t node) except -1:
    call(as_in_cuda_13(driver.cuStreamUpdateCaptureDependencies), stream, [node], None, 1, <int>SET_DEPENDENCIES)
    return 0
