# A function that a stream runs once. It needs no lasting gate, and is let go after it has run.

from collections import deque

from cuda.bindings._support.errors import LibraryNotFoundError

cdef extern from *:
    """
    typedef struct { void *function, *data; atomic_int has_run; } Once;

    static void run_host_function(void *argument) {
        Once *once = argument;
        if (begin_or_report()) {
            ((void (*)(void *))once->function)(once->data);
            end_callback();
        }
        once->has_run = 1;
    }

    static void run_stream_callback(void *stream, int status, void *argument) {
        Once *once = argument;
        if (begin_or_report()) {
            ((void (*)(void *, int, void *))once->function)(stream, status, once->data);
            end_callback();
        }
        once->has_run = 1;
    }
    """
    ctypedef struct Once:
        void* function
        void* data
        int has_run
    void run_host_function(void* argument)
    void run_stream_callback(void* stream, int status, void* argument)

cdef object queued_calls = deque()
Py_INCREF(queued_calls)  # CUDA may reach one after Python has shut down.


@cython.final
cdef class QueuedCall:
    """`function` and `data` are what to give CUDA."""

    cdef Once once
    cdef readonly uintptr_t function
    cdef tuple owners

    @property
    def data(self):
        return <uintptr_t>&self.once

    def keep(self):
        """Earlier calls are dropped here, because their destructors may not run on CUDA's thread."""
        cdef QueuedCall earlier
        for _ in range(2):
            try:
                earlier = queued_calls.popleft()
            except IndexError:
                break
            if not earlier.once.has_run:
                queued_calls.append(earlier)
        queued_calls.append(self)


cdef set primary_contexts = set()


cdef bint is_awaited_at_exit(cydriver.CUstream stream) except -1:
    """False for a context of another library, which may be gone by then."""
    cdef cydriver.CUcontext context = NULL, primary = NULL
    cdef unsigned int flags = 0
    cdef int device, count = 0, is_active = 0
    with nogil:
        cydriver.cuStreamGetCtx(stream, &context)
    if context == NULL or <uintptr_t>context in primary_contexts or is_listed_context(context):
        return True
    with nogil:
        cydriver.cuDeviceGetCount(&count)
        for device in range(count):
            if primary != context and not cydriver.cuDevicePrimaryCtxGetState(device, &flags, &is_active) and is_active:
                if not cydriver.cuDevicePrimaryCtxRetain(&primary, device):
                    cydriver.cuDevicePrimaryCtxRelease(device)
    if primary == context:
        primary_contexts.add(<uintptr_t>context)
    return primary == context


def queued_call(function, int parameters, uintptr_t stream, uintptr_t data, owner_of_data):
    """`function` is from ctypes or an address. None if it may go into a graph, or needs no guard."""
    cdef cydriver.CUstreamCaptureStatus capture = cydriver.CU_STREAM_CAPTURE_STATUS_NONE
    cdef cydriver.CUresult status
    cdef bint is_address = type(function) is int
    if not (is_address or isinstance(function, getattr(sys.modules.get("ctypes"), "_CFuncPtr", ()))) or not function:
        return None
    try:
        if is_address and is_awaited_at_exit(<cydriver.CUstream>stream):
            return None
        with nogil:
            status = cydriver.cuStreamIsCapturing(<cydriver.CUstream>stream, &capture)
    except LibraryNotFoundError:  # The runtime tells that by a status.
        return None
    if status or capture != cydriver.CU_STREAM_CAPTURE_STATUS_NONE:
        return None
    cdef QueuedCall call = QueuedCall.__new__(QueuedCall)
    call.once.function = <void*><uintptr_t>(function if is_address else int.from_bytes(bytes(function), "little"))
    call.once.data = <void*>data
    call.function = <uintptr_t>(<void*>run_host_function if parameters == 1 else <void*>run_stream_callback)
    call.owners = function, owner_of_data
    return call
