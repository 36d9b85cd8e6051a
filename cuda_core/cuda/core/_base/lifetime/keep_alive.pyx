"""Keeps Python objects alive until the device has finished with them.

Dropping an object may call CUDA, which the driver forbids inside its callbacks, so callbacks only
queue it. No lock is ever waited for here.
"""

cimport cython
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.weakref cimport PyWeakref_NewRef
from libc.stdint cimport SIZE_MAX, UINT64_MAX
from libc.stdlib cimport calloc, free

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport in_host_function, inherited_by_fork
from cuda.core._base.lifetime.atomics cimport load_pointer, replace_pointer, swap_pointer
from cuda.core._base.vectorcall cimport Py_IsFinalizing


cdef extern from "Python.h":
    int Py_AddPendingCall(int (*function)(void*) noexcept, void* data) nogil


cdef enum:
    BUCKETS = 1021

cdef unsigned long long RETRIES = UINT64_MAX  # the queue of try_later, whose entries have no event

cdef void* collector = NULL  # not NULL while a thread works on the queues
cdef void* call_is_pending = NULL
cdef Queue* buckets[BUCKETS]
cdef Queue* last_in_turn = NULL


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
    release_some()
    return 0


cdef void release_soon(void* kept) noexcept nogil:
    arrive(<Kept*>kept)
    if Py_IsFinalizing() or swap_pointer(&call_is_pending, kept) != NULL:
        return
    if Py_AddPendingCall(run_pending_call, NULL) != 0:
        swap_pointer(&call_is_pending, NULL)


cdef int keep_until(object payload, cydriver.CUevent event, unsigned long long queue) except -1:
    cdef Kept* kept = keep(payload)
    kept.event = event
    kept.queue = queue
    arrive(kept)
    return 0


@cython.final
@cython.internal
@cython.no_gc
cdef class LateCall:
    cdef object function

    def __dealloc__(self):
        if not inherited_by_fork() and not Py_IsFinalizing():
            self.function()


cdef object when_dropped(object function):
    cdef LateCall late = LateCall.__new__(LateCall)
    late.function = function
    return late


cdef int try_later(object function) except -1:
    if in_host_function():
        release_soon(keep(when_dropped(function)))
        return 0
    return keep_until(when_dropped(function), NULL, RETRIES)


cdef Queue** link_to(unsigned long long key) noexcept nogil:
    cdef Queue** link = &buckets[key % BUCKETS]
    while link[0] != NULL and link[0].key != key:
        link = &link[0].next_in_bucket
    return link


cdef void line_up(Queue* queue) noexcept nogil:
    global first_in_turn, last_in_turn
    queue.next_in_turn = NULL
    if first_in_turn == NULL:
        first_in_turn = queue
    else:
        last_in_turn.next_in_turn = queue
    last_in_turn = queue


cdef void enqueue(Kept* kept) noexcept nogil:
    cdef Queue** link = link_to(kept.queue)
    cdef Queue* queue = link[0]
    if queue == NULL:
        queue = link[0] = <Queue*>calloc(1, sizeof(Queue))
        if queue == NULL:
            arrive(kept)
            return
        queue.key, queue.first = kept.queue, kept
        line_up(queue)
    else:
        queue.last.next = kept
    kept.next = NULL
    queue.last = kept


cdef inline void move_first(Kept** source, Kept** target) noexcept nogil:
    cdef Kept* kept = source[0]
    source[0] = kept.next
    kept.next = target[0]
    target[0] = kept


cdef int collect(Kept** finished, size_t visits) except -1 nogil:
    global first_in_turn
    cdef Kept* newest_first = <Kept*>swap_pointer(&arrivals, NULL)
    cdef Kept* oldest_first = NULL
    cdef Kept* kept
    cdef Queue* queue
    cdef size_t _visit
    while newest_first != NULL:
        move_first(&newest_first, &oldest_first if newest_first.queue or newest_first.event else finished)
    while oldest_first != NULL:
        kept = oldest_first
        oldest_first = kept.next
        enqueue(kept)

    cdef Queue* final = last_in_turn
    for _visit in range(visits if first_in_turn != NULL else 0):
        queue = first_in_turn
        first_in_turn = queue.next_in_turn
        while queue.first != NULL:
            if queue.key != RETRIES and cydriver.cuEventQuery(queue.first.event) == cydriver.CUDA_ERROR_NOT_READY:
                break
            move_first(&queue.first, finished)
            if queue.key == RETRIES and visits != SIZE_MAX:  # They may all come back.
                break
        if queue.first == NULL:
            link_to(queue.key)[0] = queue.next_in_bucket
            free(queue)
        else:
            line_up(queue)
        if queue == final:
            break
    return 0


cdef void visit_queues(size_t visits) noexcept:
    cdef Kept* finished = NULL
    cdef Kept* kept
    if inherited_by_fork() or in_host_function() or not replace_pointer(&collector, NULL, &collector):
        return
    cdef cydriver.CUstreamCaptureMode mode = relax_capture_mode()
    try:
        with nogil:
            collect(&finished, visits)
    finally:
        swap_pointer(&collector, NULL)
    while finished != NULL:
        kept = finished
        finished = kept.next
        Py_XDECREF(kept.payload)
        free(kept)
    restore_capture_mode(mode)


cdef void release_finished() noexcept:
    if keeps_anything():
        visit_queues(SIZE_MAX)


cdef int remember_weakly(dict table, object key, object value) except -1:
    def forget(reference):
        if table.get(key) is reference:
            table.pop(key, None)

    table[key] = PyWeakref_NewRef(value, forget)
    return 0


cdef object recall(dict table, object key):
    reference = table.get(key)
    return None if reference is None else reference()
