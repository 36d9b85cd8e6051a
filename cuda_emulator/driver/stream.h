// Streams, events and stream capture.
#pragma once

#include "context.h"
#include "operation.h"

namespace driver {

struct Capture;

// A place in a graph that is being captured.
struct CapturePoint {
    std::shared_ptr<Capture> capture;
    std::vector<CUgraphNode> after;
};

struct Stream : Object, InContext {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_HANDLE;
    static constexpr const char* NOUN = "a stream";
    using InContext::InContext;

    unsigned flags = CU_STREAM_DEFAULT;
    int priority = 0;
    bool is_legacy = false;
    WorkPtr last_work;
    CapturePoint captured;
    std::vector<CUgraphEdgeData> plain_edges;  // For cuStreamGetCaptureInfo to point to.

    Works frontier() const;  // What its next work has to follow.
    WorkPtr append(Task task, Works also_after = {});
    void refuse_if_capturing(const char* action);
};

struct Event : Object, InContext {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_HANDLE;
    static constexpr const char* NOUN = "an event";
    using InContext::InContext;

    bool has_timing = true;
    WorkPtr work;
    CapturePoint captured;
};

std::shared_ptr<Stream> find_stream(CUstream handle);  // Takes the handles of the default streams too.

// Queues it, or makes it a node if the stream is being captured.
void enqueue(Stream& stream, Operation operation);

void capture_operation(Stream& stream, Operation operation);
void capture_wait(Stream& stream, const Event& event);
void abandon_capture(Stream& stream);
[[noreturn]] void invalidate(Capture& capture, CUresult status, const std::string& message);
bool has_ended(const Capture& capture);
void refuse_if_unsafe_for_captures();  // By the capture modes of this thread and of the captures.
void refuse_if_any_capture_in(const Context& context);
void refuse_if_blocking_capture_in(const Context& context);

}  // namespace driver
