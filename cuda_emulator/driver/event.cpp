#include "stream.h"

namespace driver {
namespace {

std::shared_ptr<Event> find_event(CUevent handle) {
    auto event = find<Event>(handle);
    event->context();
    return event;
}

const WorkPtr& work_of(const Event& event) {
    if (const auto& capture = event.captured.capture) {
        const char* message = "the event was last recorded in a stream that was being captured";
        if (!has_ended(*capture)) invalidate(*capture, CUDA_ERROR_CAPTURED_EVENT, message);
        fail(CUDA_ERROR_INVALID_VALUE, message);
    }
    return event.work;
}

Operation on_event(CUgraphNodeType type, std::shared_ptr<Event> event) {
    Operation operation(type);
    operation.event = std::move(event);
    return operation;
}

}  // namespace

DRIVER_FUNCTION(cuEventCreate, 2000, (CUevent* handle, unsigned flags)) {
    if (flags & CU_EVENT_INTERPROCESS) refuse("events that are shared between processes");
    require(!(flags & ~unsigned{CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING}), "a flag is unknown");
    CUevent& result = at(handle);
    auto event = std::make_shared<Event>(current_context());
    event->has_timing = !(flags & CU_EVENT_DISABLE_TIMING);
    result = event->hand_out<CUevent>();
}

DRIVER_FUNCTION(cuEventDestroy, 4000, (CUevent handle)) {
    auto event = find<Event>(handle);
    event->destroy_handle();
    event->context();
}

DRIVER_FUNCTION(cuEventRecordWithFlags, 11010, (CUevent event_handle, CUstream stream_handle, unsigned flags)) {
    auto event = find_event(event_handle);
    auto stream = find_stream(stream_handle);
    require(&event->context() == &stream->context(), "the event and the stream are of different contexts",
            CUDA_ERROR_INVALID_HANDLE);
    require(flags <= CU_EVENT_RECORD_EXTERNAL, "a flag is unknown");
    if (flags) {
        require(stream->captured.capture != nullptr, "the stream is not being captured", CUDA_ERROR_ILLEGAL_STATE);
        return capture_operation(*stream, on_event(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event));
    }
    event->work = stream->captured.capture ? nullptr : stream->append({});
    event->captured = stream->captured;
    wait_if_queue_is_full();
}

DRIVER_FUNCTION(cuEventRecord, 2000, (CUevent event, CUstream stream)) { cuEventRecordWithFlags_11010(event, stream, 0); }

DRIVER_FUNCTION(cuStreamWaitEvent, 3020, (CUstream stream_handle, CUevent event_handle, unsigned flags)) {
    auto event = find_event(event_handle);
    auto stream = find_stream(stream_handle);
    require(flags <= CU_EVENT_WAIT_EXTERNAL, "a flag is unknown");
    if (flags) {
        require(stream->captured.capture != nullptr, "the stream is not being captured", CUDA_ERROR_ILLEGAL_STATE);
        capture_operation(*stream, on_event(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event));
    } else if (stream->captured.capture || event->captured.capture) {
        capture_wait(*stream, *event);
    } else {
        stream->append({}, {event->work});
    }
}

DRIVER_FUNCTION(cuEventQuery, 2000, (CUevent event)) {
    Works works{work_of(*find_event(event))};
    refuse_if_unsafe_for_captures();
    query(works);
}

DRIVER_FUNCTION(cuEventSynchronize, 2000, (CUevent event)) {
    Works works{work_of(*find_event(event))};
    refuse_if_unsafe_for_captures();
    synchronize(works);
}

DRIVER_FUNCTION(cuEventElapsedTime, 2000, (float* milliseconds, CUevent start_handle, CUevent end_handle)) {
    auto start = find_event(start_handle), end = find_event(end_handle);
    require(start->has_timing && end->has_timing, "an event was created without timing", CUDA_ERROR_INVALID_HANDLE);
    require(work_of(*start) && work_of(*end), "an event has not been recorded", CUDA_ERROR_INVALID_HANDLE);
    query({start->work, end->work});
    at(milliseconds) = std::chrono::duration<float, std::milli>(end->work->time - start->work->time).count();
}

#if CUDA_VERSION >= 12080
DRIVER_FUNCTION(cuEventElapsedTime, 12080, (float* milliseconds, CUevent start, CUevent end)) {
    cuEventElapsedTime_2000(milliseconds, start, end);
}
#endif

#if CUDA_VERSION >= 12050
DRIVER_FUNCTION(cuCtxRecordEvent, 12050, (CUcontext context_handle, CUevent event_handle)) {
    auto context = given_or_current(context_handle);
    auto event = find_event(event_handle);
    refuse_if_any_capture_in(*context);
    event->work = submit(context->life, {}, unfinished_work(context->life));
    event->captured = {};
}

DRIVER_FUNCTION(cuCtxWaitEvent, 12050, (CUcontext context_handle, CUevent event)) {
    auto context = given_or_current(context_handle);
    refuse_if_any_capture_in(*context);
    context->barrier = submit(context->life, {}, {context->barrier, work_of(*find_event(event))});
}
#endif

}  // namespace driver
