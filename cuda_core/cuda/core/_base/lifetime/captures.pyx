"""Keeps objects alive for as long as a graph, captured or not, may use them."""

cimport cython
from libc.stdint cimport uintptr_t

from cuda.core._base.errors cimport check
from cuda.core._base.lifetime.keep_alive cimport Kept, keep, recall, release_soon, remember_weakly

cdef dict payloads_of_captures = {}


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


def payloads_of_capture(capture):
    """What the capture with this id keeps, or None."""
    return recall(payloads_of_captures, capture)


cdef tuple capture_and_graph(cydriver.CUstream stream):
    # Through Python, because this function's C signature differs between the majors.
    from cuda.bindings import driver
    from cuda.core._base.driver_calls import call

    return call(driver.cuStreamGetCaptureInfo, <uintptr_t>stream)[1:3]


cdef object capture_id(cydriver.CUstream stream):
    return int(capture_and_graph(stream)[0])


cdef int keep_with_capture(object payload, object declared, cydriver.CUstream stream) except -1:
    capture, graph = capture_and_graph(stream)
    cdef CapturePayloads payloads = payloads_of_capture(int(capture))
    if payloads is None:
        payloads = CapturePayloads()
        payloads.user_object = attach_to_graph(int(graph), payloads)
        remember_weakly(payloads_of_captures, int(capture), payloads)
    payloads.items.append(payload)
    payloads.declared.extend(declared)
    return 0


def attach_to_graph(uintptr_t graph, payload):
    """Keep `payload` until the graph, its clones and its executables have all been destroyed.

    Returns the user object, of which the graph has the only reference.
    """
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
