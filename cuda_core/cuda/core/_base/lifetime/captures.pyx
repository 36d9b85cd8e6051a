"""Keeps objects alive for as long as a graph, captured or not, may use them."""

cimport cython

from cuda.core._base.errors cimport check
from cuda.core._base.lifetime.keep_alive cimport Kept, keep, recall, release_soon, remember_weakly

cdef dict payloads_of_captures = {}
# By the id of each open capture that a builder has begun.
cdef dict last_steps = {}, first_streams = {}


@cython.final
@cython.internal
cdef class CapturePayloads:
    """Everything that one capture keeps, so that a long capture needs one user object."""

    cdef list items
    cdef readonly list declared
    cdef readonly object user_object
    cdef object __weakref__

    def __cinit__(self):
        self.items, self.declared = [], []


cdef object payloads_of_capture(unsigned long long capture):
    return recall(payloads_of_captures, capture)


ctypedef cydriver.CUresult (*CaptureInfoOfCuda12)(
    cydriver.CUstream, cydriver.CUstreamCaptureStatus*, cydriver.cuuint64_t*, cydriver.CUgraph*, void*, void*
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil
ctypedef cydriver.CUresult (*CaptureInfoOfCuda13)(
    cydriver.CUstream, cydriver.CUstreamCaptureStatus*, cydriver.cuuint64_t*, cydriver.CUgraph*, void*, void*, void*
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil


cdef unsigned long long current_capture(cydriver.CUstream stream, cydriver.CUgraph* graph) except? 0:
    cdef void* function = <void*>cydriver.cuStreamGetCaptureInfo
    cdef cydriver.CUstreamCaptureStatus state
    cdef cydriver.cuuint64_t number = 0
    with nogil:
        if cydriver.CUDA_VERSION >= 13000:
            status = (<CaptureInfoOfCuda13>function)(stream, &state, &number, graph, NULL, NULL, NULL)
        else:
            status = (<CaptureInfoOfCuda12>function)(stream, &state, &number, graph, NULL, NULL)
    check(status, "cuStreamGetCaptureInfo")
    return number


cdef object capture_id(cydriver.CUstream stream):
    cdef cydriver.CUgraph graph
    return current_capture(stream, &graph)


cdef int keep_with_capture(object payload, object declared, cydriver.CUstream stream) except -1:
    cdef cydriver.CUgraph graph = NULL
    capture = <object>current_capture(stream, &graph)
    cdef CapturePayloads payloads = recall(payloads_of_captures, capture)
    if payloads is None:
        payloads = CapturePayloads.__new__(CapturePayloads)
        payloads.user_object = attach_to_graph(<uintptr_t>graph, payloads)
        remember_weakly(payloads_of_captures, capture, payloads)
    payloads.items.append(payload)
    payloads.declared.extend(declared)
    return 0


cdef int note_builders_capture(unsigned long long capture, object stream) except -1:
    last_steps[capture], first_streams[capture] = [], stream
    return 0


cdef object first_stream_of(unsigned long long capture):
    return first_streams.get(capture)


cdef bint call_at_end_of_capture(cydriver.CUstream stream, object step) except -1:
    cdef list steps = last_steps.get(capture_id(stream))
    if steps is not None:
        steps.append(step)
    return steps is not None


cdef bint has_last_steps(unsigned long long capture) except -1:
    return bool(last_steps.get(capture))


cdef list take_last_steps(unsigned long long capture):
    first_streams.pop(capture, None)
    return last_steps.pop(capture, [])


cdef bint has_allocation_node(cydriver.CUstream stream, cydriver.CUdeviceptr address) except -1:
    cdef cydriver.CUgraph graph = NULL
    cdef cydriver.CUgraphNodeType kind
    cdef cydriver.CUDA_MEM_ALLOC_NODE_PARAMS memory
    cdef size_t count = 0
    current_capture(stream, &graph)
    with nogil:
        check(cydriver.cuGraphGetNodes(graph, NULL, &count), "cuGraphGetNodes")
    room = bytearray(count * sizeof(cydriver.CUgraphNode))
    cdef cydriver.CUgraphNode* nodes = <cydriver.CUgraphNode*><char*>room
    with nogil:
        if count:
            check(cydriver.cuGraphGetNodes(graph, nodes, &count), "cuGraphGetNodes")
        while count:
            count -= 1
            check(cydriver.cuGraphNodeGetType(nodes[count], &kind), "cuGraphNodeGetType")
            if kind == cydriver.CU_GRAPH_NODE_TYPE_MEM_ALLOC:
                check(cydriver.cuGraphMemAllocNodeGetParams(nodes[count], &memory), "cuGraphMemAllocNodeGetParams")
                if address - memory.dptr < memory.bytesize:
                    return True
    return False


cdef uintptr_t attach_to_graph(uintptr_t graph, object payload) except 0:
    cdef Kept* kept = keep(payload)
    cdef cydriver.CUuserObject holder
    cdef cydriver.CUresult status
    try:
        with nogil:
            status = cydriver.cuUserObjectCreate(
                &holder, kept, <cydriver.CUhostFn>release_soon, 1,
                cydriver.CU_USER_OBJECT_NO_DESTRUCTOR_SYNC,
            )
        check(status, "cuUserObjectCreate")
    except BaseException:
        release_soon(kept)
        raise
    with nogil:
        status = cydriver.cuGraphRetainUserObject(
            <cydriver.CUgraph>graph, holder, 1, cydriver.CU_GRAPH_USER_OBJECT_MOVE
        )
        if status != cydriver.CUDA_SUCCESS:
            cydriver.cuUserObjectRelease(holder, 1)
    check(status, "cuGraphRetainUserObject")
    return <uintptr_t>holder
