# An executable's own hold on what its nodes use.
#
# The driver would pass a graph's user objects on to the executable, and then spend as long on
# them at every launch as on the launch itself. So they are taken off the graph while it is
# instantiated, and the executable keeps their payloads until its last launch has finished.


cdef struct DirectHold:
    cydriver.CUgraphExec executable
    cydriver.CUcontext context
    Kept* kept  # NULL if the driver does the holding
    bint was_used


cdef bint can_hold_directly(uintptr_t graph) except -1:
    """The upload in `let_go` would map memory for allocation nodes, which a child may have too."""
    cdef NodeList found = nodes_of(graph)
    cdef size_t index
    with nogil:
        for index in range(found.count):
            if type_of_node(found.nodes[index]) in (
                cydriver.CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                cydriver.CU_GRAPH_NODE_TYPE_MEM_FREE,
                cydriver.CU_GRAPH_NODE_TYPE_GRAPH,
            ):
                return False
    return found.count != 0


cdef bint take_off(uintptr_t graph, uintptr_t user_object) except -1:
    """Take over the graph's reference. False leaves it there, which only makes launches slower."""
    cdef cydriver.CUuserObject holder = <cydriver.CUuserObject>user_object
    with nogil:
        if cydriver.cuUserObjectRetain(holder, 1):
            return False
        if cydriver.cuGraphReleaseUserObject(<cydriver.CUgraph>graph, holder, 1):
            cydriver.cuUserObjectRelease(holder, 1)
            return False
    return True


cdef int put_back(uintptr_t graph, uintptr_t user_object) except -1:
    """If a second try fails too, the payload leaks, which is safe for the graph that needs it."""
    cdef int _attempt
    with nogil:
        for _attempt in range(2):
            if not cydriver.cuGraphRetainUserObject(
                <cydriver.CUgraph>graph, <cydriver.CUuserObject>user_object, 1,
                cydriver.CU_GRAPH_USER_OBJECT_MOVE,
            ):
                break
    return 0


cdef int let_go(DirectHold* hold) except -1 nogil:
    """Release the payloads after all launches so far; never, if the driver cannot say when."""
    cdef Kept* kept = hold.kept
    cdef cydriver.CUstream stream
    hold.kept = NULL
    if kept == NULL:
        return 0
    if not hold.was_used:
        release_soon(kept)
        return 0
    if cydriver.cuCtxPushCurrent(hold.context) != cydriver.CUDA_SUCCESS:
        return 0
    # An upload is ordered after the earlier launches, whoever made them and on whichever stream.
    if cydriver.cuStreamCreate(&stream, cydriver.CU_STREAM_NON_BLOCKING) == cydriver.CUDA_SUCCESS:
        if cydriver.cuGraphUpload(hold.executable, stream) == cydriver.CUDA_SUCCESS:
            cydriver.cuLaunchHostFunc(stream, <cydriver.CUhostFn>release_soon, kept)
        cydriver.cuStreamDestroy(stream)
    leave_context(True)
    return 0


cdef cydriver.CUresult let_go_and_destroy(void* hold) except? cydriver.CUDA_ERROR_NOT_FOUND nogil:
    let_go(<DirectHold*>hold)
    return cydriver.cuGraphExecDestroy((<DirectHold*>hold).executable)


@cython.final
@cython.internal
@cython.no_gc
cdef class Executable:
    """Outlives its Graph when a host function has to leave the destruction to another thread."""

    cdef DirectHold hold
