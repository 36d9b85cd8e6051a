"""Keeps Python objects alive until the device, or a graph, has finished with them.

Dropping an object may call CUDA, which the driver forbids inside its callbacks, so callbacks only
queue it. No lock is ever waited for here.
"""

cimport cython
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.weakref cimport PyWeakref_NewRef
from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc, free

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport check, in_host_function, inherited_by_fork, warn_on_failure
from cuda.core._base.lifetime.gate cimport load_pointer, replace_pointer, swap_pointer
from cuda.core._base.vectorcall cimport Py_IsFinalizing


cdef extern from "Python.h":
    int Py_AddPendingCall(int (*function)(void*) noexcept, void* data) nogil


# Work on one stream finishes in order, so only the first entry of a queue needs a query.
cdef struct Queue:
    Queue* next
    cydriver.CUstream stream
    Kept* first
    Kept* last


cdef void* arrivals = NULL  # a stack of Kept, newest first
cdef void* collector = NULL  # not NULL while a thread works on `queues`
cdef void* call_is_pending = NULL
cdef Queue* queues = NULL


cdef Kept* keep(object payload) except NULL:
    cdef Kept* kept = <Kept*>calloc(1, sizeof(Kept))
    if kept == NULL:
        raise MemoryError()
    Py_INCREF(payload)
    kept.payload = <PyObject*>payload
    return kept


cdef void arrive(Kept* kept) noexcept nogil:
    kept.next = <Kept*>load_pointer(&arrivals)
    while not replace_pointer(&arrivals, kept.next, kept):
        kept.next = <Kept*>load_pointer(&arrivals)


cdef int run_pending_call(void* unused) noexcept:
    swap_pointer(&call_is_pending, NULL)
    release_finished()
    return 0


cdef void release_soon(void* kept) noexcept nogil:
    arrive(<Kept*>kept)
    if Py_IsFinalizing() or swap_pointer(&call_is_pending, kept) != NULL:
        return
    if Py_AddPendingCall(run_pending_call, NULL) != 0:
        swap_pointer(&call_is_pending, NULL)


cdef int keep_until(object payload, cydriver.CUevent event, cydriver.CUstream stream) except -1:
    cdef Kept* kept = keep(payload)
    kept.event = event
    kept.stream = stream
    arrive(kept)
    return 0


cdef void enqueue(Kept* kept) noexcept nogil:
    global queues
    cdef Queue* queue = queues
    while queue != NULL and queue.stream != kept.stream:
        queue = queue.next
    if queue == NULL:
        queue = <Queue*>calloc(1, sizeof(Queue))
        if queue == NULL:
            arrive(kept)
            return
        queue.stream = kept.stream
        queue.next = queues
        queues = queue
        queue.first = kept
    else:
        queue.last.next = kept
    kept.next = NULL
    queue.last = kept


cdef inline Kept* move_first(Kept** source, Kept** target) noexcept nogil:
    cdef Kept* kept = source[0]
    source[0] = kept.next
    kept.next = target[0]
    target[0] = kept
    return kept


cdef int collect(Kept** finished) except -1 nogil:
    cdef Kept* newest_first = <Kept*>swap_pointer(&arrivals, NULL)
    cdef Kept* oldest_first = NULL
    cdef Kept* kept
    while newest_first != NULL:
        move_first(&newest_first, finished if newest_first.event == NULL else &oldest_first)
    while oldest_first != NULL:
        kept = oldest_first
        oldest_first = kept.next
        enqueue(kept)
    if queues == NULL:
        return 0

    cdef cydriver.CUstreamCaptureMode mode = relax_capture_mode()
    cdef Queue** link = &queues
    cdef Queue* queue
    while link[0] != NULL:
        queue = link[0]
        while queue.first != NULL:
            if cydriver.cuEventQuery(queue.first.event) == cydriver.CUDA_ERROR_NOT_READY:
                break
            move_first(&queue.first, finished)
        if queue.first == NULL:
            link[0] = queue.next
            free(queue)
        else:
            link = &queue.next
    restore_capture_mode(mode)
    return 0


cdef void release_finished() noexcept:
    cdef Kept* finished = NULL
    cdef Kept* kept
    if load_pointer(&arrivals) == NULL and load_pointer(<void**>&queues) == NULL:
        return
    if inherited_by_fork() or in_host_function() or not replace_pointer(&collector, NULL, &collector):
        return
    try:
        with nogil:
            collect(&finished)
    finally:
        swap_pointer(&collector, NULL)
    if finished == NULL:
        return
    cdef cydriver.CUstreamCaptureMode mode = relax_capture_mode()
    while finished != NULL:
        kept = finished
        finished = kept.next
        Py_XDECREF(kept.payload)
        free(kept)
    restore_capture_mode(mode)


@cython.final
@cython.internal
@cython.no_gc
cdef class LateDestruction:
    cdef Destroyer destroy
    cdef void* handle
    cdef const char* call
    cdef object needs

    def __dealloc__(self):
        destroy_handle(self.destroy, self.handle, self.call, False, self.needs)


cdef int destroy_handle(
    Destroyer destroy, void* handle, const char* call, bint explicit, object needs
) except -1:
    cdef cydriver.CUresult status
    cdef LateDestruction late
    # Exit drops objects in any order, and the driver does not survive that in the middle of a capture.
    if inherited_by_fork() or (not explicit and Py_IsFinalizing()):
        return 0
    if in_host_function():
        late = LateDestruction.__new__(LateDestruction)
        late.destroy, late.handle, late.call, late.needs = destroy, handle, call, needs
        release_soon(keep(late))
        return 0
    cdef cydriver.CUstreamCaptureMode mode = relax_capture_mode()
    try:
        with nogil:
            status = destroy(handle)
    finally:
        restore_capture_mode(mode)
    if explicit:
        return check(status, call)
    warn_on_failure(status, call)
    return 0


@cython.final
@cython.internal
cdef class LateCall:
    cdef object function
    cdef tuple arguments

    def __cinit__(self, function, tuple arguments):
        self.function, self.arguments = function, arguments

    def __del__(self):
        self.function(*self.arguments)


def call_destructor(function, *arguments):
    """Call a function that releases handles, by the rules of `destroy_handle`."""
    if inherited_by_fork():
        return
    if in_host_function():
        release_soon(keep(LateCall(function, arguments)))
        return
    cdef cydriver.CUstreamCaptureMode mode = relax_capture_mode()
    try:
        function(*arguments)
    finally:
        restore_capture_mode(mode)


cdef bint is_capturing(cydriver.CUstream stream) except -1:
    cdef cydriver.CUstreamCaptureStatus capture = cydriver.CU_STREAM_CAPTURE_STATUS_NONE
    cdef cydriver.CUresult status
    with nogil:
        status = cydriver.cuStreamIsCapturing(stream, &capture)
    # The legacy stream, which cannot capture, gives this answer while a blocking stream does.
    if status != cydriver.CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
        check(status, "cuStreamIsCapturing")
    return capture == cydriver.CU_STREAM_CAPTURE_STATUS_ACTIVE


cdef int remember_weakly(dict table, object key, object value) except -1:
    def forget(reference):
        if table.get(key) is reference:
            table.pop(key, None)

    table[key] = PyWeakref_NewRef(value, forget)
    return 0


cdef object recall(dict table, object key):
    reference = table.get(key)
    return None if reference is None else reference()


cdef dict payloads_of_captures = {}


@cython.final
@cython.internal
cdef class CapturePayloads:
    """Everything that one capture keeps, so that a long capture needs one user object."""

    cdef list items
    cdef readonly object user_object
    cdef object __weakref__

    def __cinit__(self):
        self.items = []


def payloads_of_capture(capture):
    """What the capture with this id keeps, or None."""
    return recall(payloads_of_captures, capture)


cdef int keep_with_capture(object payload, cydriver.CUstream stream) except -1:
    # Through Python, because this function's C signature differs between the majors.
    from cuda.bindings import driver
    from cuda.core._base.driver_calls import call

    capture, graph = call(driver.cuStreamGetCaptureInfo, <uintptr_t>stream)[1:3]
    cdef CapturePayloads payloads = payloads_of_capture(int(capture))
    if payloads is None:
        payloads = CapturePayloads()
        payloads.user_object = attach_to_graph(int(graph), payloads)
        remember_weakly(payloads_of_captures, int(capture), payloads)
    payloads.items.append(payload)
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
