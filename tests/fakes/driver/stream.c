/* Streams, events and host functions. Work finishes at once, unless a test pauses the device. */
#include <pthread.h>
#include <unistd.h>

#include "graph.h"

typedef struct {
    CUcontext context;
    unsigned int flags;
    CUstream recorded_on;
    long recorded_at; /* 0 for never */
} Event;

static long now, finished_until;
static int paused;

CONTROL void fake_pause(void) { LOCKED; paused = 1, finished_until = now; }
CONTROL void fake_finish(void) { LOCKED; finish_work(); }
void finish_work(void) { paused = 0, finish_graph_launches(); }

static _Atomic int hanging, waiting;

CONTROL void fake_hang(int hangs) { hanging = hangs; }
CONTROL int fake_waiting(void) { return waiting; }

/* Like the driver, this goes on waiting after a signal. */
void wait_for_device(void) {
    if (!hanging || in_host_function) return;
    for (waiting++; hanging;) usleep(1000);
    waiting--;
}

int is_paused(void) { return paused; }
static int is_done(Event *event) { return !paused || event->recorded_at <= finished_until; }

CUresult find_stream(CUstream handle, Stream **stream) {
    static Stream default_stream;
    if ((uintptr_t)handle > 2) return (*stream = find_object("stream", handle)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    default_stream.context = current_context();
    *stream = &default_stream;
    return CUDA_SUCCESS;
}

#define WITH_STREAM Stream *stream; TRY(find_stream(handle, &stream))
#define WITH_EVENT(name, handle) Event *name = find_object("event", handle); REQUIRE(name, CUDA_ERROR_INVALID_HANDLE)

static CUresult create_stream(CUstream *handle, unsigned int flags, int priority) {
    REQUIRE(handle && flags <= 1, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    *(Stream *)new_object("stream", sizeof(Stream), handle) = (Stream){current_context(), flags, priority};
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamCreate, 2000, (CUstream *handle, unsigned int flags)) {
    BEGIN;
    return create_stream(handle, flags, 0);
}

DRIVER_FUNCTION(cuStreamCreateWithPriority, 5050, (CUstream *handle, unsigned int flags, int priority)) {
    BEGIN;
    return create_stream(handle, flags, priority);
}

DRIVER_FUNCTION(cuStreamDestroy, 4000, (CUstream handle)) {
    BEGIN;
    forget_capturing_stream(handle);
    return delete_object("stream", handle);
}

DRIVER_FUNCTION(cuStreamGetFlags, 5050, (CUstream handle, unsigned int *flags)) {
    BEGIN;
    WITH_STREAM;
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamGetId, 12000, (CUstream handle, unsigned long long *id)) {
    BEGIN;
    WITH_STREAM;
    uintptr_t number = (uintptr_t)handle;
    *id = number > 2 ? number : (uintptr_t)stream->context + (number == 2 ? (uintptr_t)pthread_self() : 0);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamGetPriority, 5050, (CUstream handle, int *priority)) {
    BEGIN;
    WITH_STREAM;
    *priority = stream->priority;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamGetCtx, 9020, (CUstream handle, CUcontext *context)) {
    BEGIN;
    WITH_STREAM;
    *context = stream->context;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamGetCtx, 12050, (CUstream handle, CUcontext *context, CUgreenCtx *green)) {
    BEGIN;
    WITH_STREAM;
    *context = stream->context;
    *green = NULL;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamQuery, 2000, (CUstream handle)) {
    BEGIN;
    WITH_STREAM;
    return paused ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamSynchronize, 2000, (CUstream handle)) {
    wait_for_device();
    BEGIN;
    WITH_STREAM;
    TRY(refuse_capture(handle));
    log_line("sync stream %zu", (size_t)handle);
    finish_work();
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamIsCapturing, 10000, (CUstream handle, CUstreamCaptureStatus *status)) {
    BEGIN;
    WITH_STREAM;
    *status = stream->capture ? capture_status(handle) : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

static CUcontext last_to_wait;

CONTROL int fake_last_wait_was_in(CUcontext context) { LOCKED; return last_to_wait == context; }

DRIVER_FUNCTION(cuStreamWaitEvent, 3020, (CUstream handle, CUevent event_handle, unsigned int flags)) {
    BEGIN;
    WITH_STREAM;
    WITH_EVENT(event, event_handle);
    capture_wait(handle, event_handle);
    last_to_wait = current_context();
    trace("wait", handle, event_handle);
    if (event->recorded_at) log_line("stream %zu waits for stream %zu", (size_t)handle, (size_t)event->recorded_on);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuEventCreate, 2000, (CUevent *handle, unsigned int flags)) {
    BEGIN;
    REQUIRE(handle && flags < 8, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(!(flags & CU_EVENT_INTERPROCESS) || flags & CU_EVENT_DISABLE_TIMING, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    *(Event *)new_object("event", sizeof(Event), handle) = (Event){current_context(), flags};
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuEventDestroy, 4000, (CUevent handle)) { BEGIN; return delete_object("event", handle); }

DRIVER_FUNCTION(cuEventRecord, 2000, (CUevent event_handle, CUstream handle)) {
    BEGIN;
    WITH_STREAM;
    WITH_EVENT(event, event_handle);
    REQUIRE(event->context == stream->context, CUDA_ERROR_INVALID_HANDLE);
    capture_record(event_handle, handle);
    trace("record", handle, event_handle);
    event->recorded_on = handle;
    event->recorded_at = ++now;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxRecordEvent, 12050, (CUcontext context, CUevent event_handle)) {
    BEGIN;
    WITH_EVENT(event, event_handle);
    REQUIRE(event->context == context, CUDA_ERROR_INVALID_HANDLE);
    event->recorded_on = NULL;
    event->recorded_at = ++now;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxWaitEvent, 12050, (CUcontext context, CUevent event_handle)) {
    BEGIN;
    WITH_EVENT(event, event_handle);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuEventQuery, 2000, (CUevent handle)) {
    BEGIN;
    WITH_EVENT(event, handle);
    return is_done(event) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

DRIVER_FUNCTION(cuEventSynchronize, 2000, (CUevent handle)) {
    wait_for_device();
    BEGIN;
    WITH_EVENT(event, handle);
    finish_work();
    return CUDA_SUCCESS;
}

/* Each recording takes one millisecond. */
DRIVER_FUNCTION(cuEventElapsedTime, 2000, (float *milliseconds, CUevent start_handle, CUevent end_handle)) {
    BEGIN;
    WITH_EVENT(start, start_handle);
    WITH_EVENT(end, end_handle);
    REQUIRE(!((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING), CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(start->recorded_at && end->recorded_at, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(is_done(start) && is_done(end), CUDA_ERROR_NOT_READY);
    *milliseconds = end->recorded_at - start->recorded_at;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuIpcGetEventHandle, 4010, (CUipcEventHandle *exported, CUevent handle)) {
    BEGIN;
    WITH_EVENT(event, handle);
    REQUIRE(event->flags & CU_EVENT_INTERPROCESS, CUDA_ERROR_INVALID_HANDLE);
    for (size_t i = 0; i < sizeof *exported; i++) ((char *)exported)[i] = i;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuIpcOpenEventHandle, 4010, (CUevent *handle, CUipcEventHandle exported)) {
    BEGIN;
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    for (size_t i = 0; i < sizeof exported; i++) REQUIRE(((char *)&exported)[i] == (char)i, CUDA_ERROR_INVALID_VALUE);
    *(Event *)new_object("event", sizeof(Event), handle) =
        (Event){current_context(), CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING};
    return CUDA_SUCCESS;
}

typedef struct { CUhostFn function; void *data; } HostCall;

static void *run_host_call(void *call) {
    in_host_function = 1;
    ((HostCall *)call)->function(((HostCall *)call)->data);
    return NULL;
}

static CUresult begin_host_call(CUstream handle, CUhostFn function, void *data, int *is_queued) {
    Node *node;
    LOCKED;
    TRY(begin_call("cuLaunchHostFunc", 1));
    WITH_STREAM;
    TRY(capture_node(handle, CU_GRAPH_NODE_TYPE_HOST, &node));
    if (node) node->host = (CUDA_HOST_NODE_PARAMS){function, data};
    *is_queued = node || delay_host_call(stream, function, data);
    return CUDA_SUCCESS;
}

/* Waits for another thread to run the function, so a caller that keeps the GIL deadlocks. */
DRIVER_FUNCTION(cuLaunchHostFunc, 10000, (CUstream handle, CUhostFn function, void *data)) {
    int is_queued;
    TRY(begin_host_call(handle, function, data, &is_queued));
    if (is_queued) return CUDA_SUCCESS;
    REQUIRE(function, CUDA_ERROR_INVALID_VALUE);
    HostCall call = {function, data};
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, run_host_call, &call), CUDA_ERROR_OPERATING_SYSTEM);
    pthread_join(thread, NULL);
    return CUDA_SUCCESS;
}
