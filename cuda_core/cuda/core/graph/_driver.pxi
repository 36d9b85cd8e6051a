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
ctypedef cydriver.CUresult (*AddNode)(
    uintptr_t* made, uintptr_t graph, uintptr_t* after, cydriver.CUgraphEdgeData* data, size_t count, void* parameters
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*ListCaptureEnd)(
    uintptr_t stream, int* state, void* capture, void* graph, void** nodes, void** data, size_t* count
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*SetCaptureEnd)(
    uintptr_t stream, uintptr_t* nodes, cydriver.CUgraphEdgeData* data, size_t count, unsigned int flags
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*GetId)(uintptr_t handle, void* number) except? cydriver.CUDA_ERROR_NOT_FOUND nogil

cdef ListEdges get_edges = <ListEdges>function_of_cuda_13("cuGraphGetEdges", "_v2")
cdef ListNeighbours get_predecessors = <ListNeighbours>function_of_cuda_13("cuGraphNodeGetDependencies", "_v2")
cdef ListNeighbours get_successors = <ListNeighbours>function_of_cuda_13("cuGraphNodeGetDependentNodes", "_v2")
cdef ChangeEdges add_edges = <ChangeEdges>function_of_cuda_13("cuGraphAddDependencies", "_v2")
cdef ChangeEdges remove_edges = <ChangeEdges>function_of_cuda_13("cuGraphRemoveDependencies", "_v2")
cdef AddNode add_any_node = <AddNode>function_of_cuda_13("cuGraphAddNode", "_v2")
cdef ListCaptureEnd get_capture_end = <ListCaptureEnd>function_of_cuda_13("cuStreamGetCaptureInfo", "_v3")
cdef SetCaptureEnd set_capture_end = <SetCaptureEnd>function_of_cuda_13("cuStreamUpdateCaptureDependencies", "_v2")
cdef GetId get_graph_id = <GetId>driver_function("cuGraphGetId")
cdef GetId get_executable_id = <GetId>driver_function("cuGraphExecGetId")
cdef GetId get_local_id = <GetId>driver_function("cuGraphNodeGetLocalId")
cdef GetId get_tools_id = <GetId>driver_function("cuGraphNodeGetToolsId")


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


cdef bint has_identifiers = False


cdef int require_identifiers(str feature) except -1:
    global has_identifiers
    if not has_identifiers:
        try:
            require(13010, feature)
        except RuntimeError as error:
            raise NotImplementedError(str(error)) from None
        has_identifiers = True
    return 0


cdef object read_id(GetId function, uintptr_t handle, const char* name):
    cdef unsigned long long number = 0  # Most fill only the low half.
    with nogil:
        check(function(handle, &number), name)
    return number


cdef NodeList node_list(list handles):
    """The nodes that a new one follows, by plain edges."""
    cdef NodeList found = NodeList.__new__(NodeList)
    cdef size_t index
    if handles:
        found.count = len(handles)
        found.reserve()
        found.data = NULL
        for index in range(found.count):
            found.nodes[index] = handles[index]
    return found


cdef inline void start_parameters(cydriver.CUgraphNodeParams* parameters, cydriver.CUgraphNodeType kind) noexcept:
    memset(parameters, 0, sizeof(parameters[0]))
    parameters.type = kind


cdef uintptr_t add_node(uintptr_t graph, NodeList after, cydriver.CUgraphNodeParams* parameters) except 0:
    cdef uintptr_t made = 0
    with nogil:
        check(add_any_node(&made, graph, after.nodes, after.data, after.count, parameters), "cuGraphAddNode")
    return made


cdef NodeList end_of_capture(uintptr_t stream):
    """What the next node of a stream's capture follows."""
    cdef NodeList found = NodeList.__new__(NodeList)
    cdef void* nodes = NULL
    cdef void* data = NULL
    cdef int state
    with nogil:
        check(get_capture_end(stream, &state, NULL, NULL, &nodes, &data, &found.count), "cuStreamGetCaptureInfo")
    if found.count:
        found.reserve()
        memcpy(found.nodes, nodes, found.count * sizeof(uintptr_t))
        if data == NULL:
            found.data = NULL
        else:
            memcpy(found.data, data, found.count * sizeof(cydriver.CUgraphEdgeData))
    return found


cdef int continue_capture_after(uintptr_t stream, uintptr_t node) except -1:
    with nogil:
        return check(set_capture_end(stream, &node, NULL, 1, SET_DEPENDENCIES), "cuStreamUpdateCaptureDependencies")
