# At exit, waits for the callbacks that are queued or running, and then keeps CUDA's threads out of Python.
#
# A host function that runs once is counted. One in a graph, or one that the bindings were given, may be queued
# any number of times, so the wait for those is a wait for the devices.

cdef extern from * nogil:
    """
    #include <stdatomic.h>
    #if PY_VERSION_HEX < 0x030D0000
    #define Py_IsFinalizing _Py_IsFinalizing
    #endif

    /* Each of the exit's two waits takes one batch, so that threads which go on queueing cannot prolong it. */
    enum { BATCHES = 3 };
    static atomic_int running, closed, open_batch, queued[BATCHES];

    /* Asking for the GIL during shutdown would end or hang the driver's thread. */
    static int begin_callback(void) {
        running++;
        if (!closed && !Py_IsFinalizing()) return 1;
        running--;
        return 0;
    }
    static void end_callback(void) { running--; }
    static int count_queued(void) {
        int batch = open_batch;
        queued[batch]++;
        return batch;
    }
    static void count_finished(int batch) { queued[batch]--; }

    typedef struct { void *context; const char *cause; atomic_int is_done, fault; } DeviceWait;
    static DeviceWait device_waits[BATCHES];
    """
    enum:
        BATCHES
    int running, closed, open_batch
    int queued[]
    int begin_callback()
    void end_callback()
    int count_queued()
    void count_finished(int batch)

    ctypedef struct DeviceWait:
        void* context
        const char* cause
        int is_done
        int fault
    DeviceWait device_waits[]
    void* PyEval_GetFrame()

cdef enum:
    LOOK_FOR_FAULTS_MS = 500
    EXPLAIN_MS = 5000
    STATUSES = 1000

cdef bint has_uncounted = False
cdef bint[STATUSES] is_fatal

for _status in FATAL:
    is_fatal[_status] = True


def expect_uncounted():
    """Says that CUDA has been given a callback that is not counted each time it is queued."""
    global has_uncounted
    has_uncounted = True


def guard_functions():
    """The addresses of begin_callback, end_callback, count_queued and count_finished."""
    return (
        <uintptr_t><void*>begin_callback, <uintptr_t><void*>end_callback,
        <uintptr_t><void*>count_queued, <uintptr_t><void*>count_finished,
    )


cdef bint succeeded(int status, DeviceWait* wait) noexcept nogil:
    if 0 < status < STATUSES and is_fatal[status]:
        cydriver.cuGetErrorString(<cydriver.CUresult>status, &wait.cause)
        wait.fault = status
    return status == 0


cdef void synchronize(cydriver.CUcontext context, DeviceWait* wait) noexcept nogil:
    if succeeded(cydriver.cuCtxSetCurrent(context), wait):
        succeeded(cydriver.cuCtxSynchronize(), wait)
        cydriver.cuCtxSetCurrent(NULL)


cdef void synchronize_created_contexts(DeviceWait* wait) noexcept nogil:
    cdef size_t i, room = list_contexts(NULL, 0)
    cdef void** contexts = <void**>calloc(room, sizeof(void*))
    if contexts:
        for i in range(min(room, list_contexts(contexts, room))):
            synchronize(<cydriver.CUcontext>contexts[i], wait)
    free(contexts)


cdef void* synchronize_devices(void* argument) noexcept nogil:
    """On a thread of its own, because the driver's waits cannot be interrupted."""
    cdef DeviceWait* wait = <DeviceWait*>argument
    cdef cydriver.CUcontext primary = NULL
    cdef unsigned int flags = 0
    cdef int device, count = 0, is_active = 0
    if wait.context:
        synchronize(<cydriver.CUcontext>wait.context, wait)
    synchronize_created_contexts(wait)
    cydriver.cuDeviceGetCount(&count)
    for device in range(count):
        if succeeded(cydriver.cuDevicePrimaryCtxGetState(device, &flags, &is_active), wait) and is_active:
            if succeeded(cydriver.cuDevicePrimaryCtxRetain(&primary, device), wait):
                synchronize(primary, wait)
                cydriver.cuDevicePrimaryCtxRelease(device)
    wait.is_done = True
    return NULL


cdef int start_device_wait(DeviceWait* wait) except -1:
    cdef cydriver.CUcontext current = NULL
    cdef cydriver.CUdevice device = 0
    cdef platform.Thread thread
    with nogil:
        cydriver.cuCtxGetCurrent(&current)
        # The second call fails for a context that has been destroyed.
        if current and cydriver.cuCtxGetDevice(&device) != cydriver.CUDA_ERROR_CONTEXT_IS_DESTROYED:
            wait.context = <void*>current
    if platform.thread_start(&thread, synchronize_devices, wait, 0):
        raise RuntimeError("no thread could be started to wait for the GPU")
    platform.thread_detach(thread)
    return 0


cdef int pause() except -1:
    with nogil:
        platform.sleep_a_millisecond()
    return PyErr_CheckSignals()


cdef int report(str message) except -1:
    print(f"CUDA: {message}", file=sys.stderr, flush=True)
    return 0


cdef bint wait_for_batch() except -1:
    """False if the callbacks can never run."""
    global open_batch
    cdef int batch = open_batch
    cdef DeviceWait* wait = &device_waits[batch]
    cdef size_t waited_ms = 0
    open_batch = min(batch + 1, BATCHES - 1)
    if not (queued[batch] or has_uncounted) or not driver_is_running():
        return True
    cdef bint needs_devices = has_uncounted
    while queued[batch] or (needs_devices and not wait.is_done):
        if waited_ms == (0 if needs_devices else LOOK_FOR_FAULTS_MS):
            start_device_wait(wait)
        if wait.is_done and wait.fault:
            break
        if waited_ms == EXPLAIN_MS:
            report("waiting at exit for the GPU to reach the queued host functions. Ctrl-C gives them up.")
        pause()
        waited_ms += 1
    if not wait.fault or not (queued[batch] or needs_devices):
        return True
    cause = f" ({wait.cause.decode(errors='replace')})" if wait.cause else ""
    report(
        f"the host functions that are still queued can never run: the GPU has failed with status {wait.fault}{cause}."
    )
    return False


@cython.final
@cython.internal
cdef class ExitHandler:
    """atexit drops its handlers once all have run, so the later ones can still queue callbacks."""

    cdef bint has_run
    cdef bint has_given_up

    cdef int wait(self, bint closes) except -1:
        global closed
        try:
            if not self.has_given_up:
                self.has_given_up = not wait_for_batch()
            closed = closes
            while closed and running:
                pause()
        except BaseException:
            closed = True
            report("the wait at exit was given up, so the host functions that are still queued do not run.")
            raise
        return 0

    def __call__(self):
        self.has_run = True
        self.wait(False)

    def __del__(self):
        # One that was registered during the exit is never called. Python code that clears atexit has a frame.
        if not closed and (self.has_run or not PyEval_GetFrame()):
            self.wait(True)


def _forget_other_threads():
    global running
    running = 0


atexit.register(ExitHandler())
register_at_fork(after_in_child=_forget_other_threads)
