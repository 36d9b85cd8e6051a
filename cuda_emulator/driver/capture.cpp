// Stream capture, and the calls that it forbids.
#include <algorithm>
#include <utility>

#include "graph.h"
#include "stream.h"

namespace driver {

struct Capture : Object {
    std::shared_ptr<Graph> graph;
    std::vector<std::shared_ptr<Stream>> streams;  // The first began it. Empty once it has ended.
    CUstreamCaptureMode mode;
    uint64_t thread = this_thread();
    bool made_graph = false;
    std::string spoilt_by;  // Empty while it is valid.
};

namespace {

struct Captures : std::vector<std::shared_ptr<Capture>> {};
thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void check_valid(const Capture& capture) {
    if (!capture.spoilt_by.empty())
        fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the capture failed earlier, because " + capture.spoilt_by);
}

void add_missing(std::vector<CUgraphNode>& nodes, const std::vector<CUgraphNode>& more) {
    for (CUgraphNode node : more)
        if (std::find(nodes.begin(), nodes.end(), node) == nodes.end()) nodes.push_back(node);
}

void begin(CUstream handle, std::shared_ptr<Graph> graph, std::vector<CUgraphNode> after, CUstreamCaptureMode mode) {
    auto stream = find_stream(handle);
    require(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, "there is no such mode");
    require(!stream->is_legacy, "the legacy stream cannot be captured", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!stream->captured.capture, "the stream is being captured already", CUDA_ERROR_ILLEGAL_STATE);
    auto capture = std::make_shared<Capture>();
    capture->made_graph = !graph;
    capture->graph = graph ? graph : std::make_shared<Graph>();
    capture->streams = {stream};
    capture->mode = mode;
    stream->captured = {capture, std::move(after)};
    lasting<Captures>().push_back(capture);
}

std::shared_ptr<Graph> end(std::shared_ptr<Capture> capture) {
    for (const auto& stream : std::exchange(capture->streams, {})) stream->captured = {};
    auto& captures = lasting<Captures>();
    captures.erase(std::find(captures.begin(), captures.end(), capture));
    return std::move(capture->graph);
}

// Whether the last work of another stream leads nowhere.
bool has_loose_end(const Capture& capture) {
    const auto& joined = capture.streams.front()->captured.after;
    for (const auto& stream : capture.streams) {
        for (CUgraphNode handle : stream->captured.after) {
            auto node = find_if_alive<Node>(handle);
            if (node && node->successors.empty() && std::find(joined.begin(), joined.end(), handle) == joined.end())
                return true;
        }
    }
    return false;
}

}  // namespace

bool has_ended(const Capture& capture) { return capture.streams.empty(); }

void invalidate(Capture& capture, CUresult status, const std::string& message) {
    if (capture.spoilt_by.empty()) capture.spoilt_by = message;
    fail(status, message);
}

void capture_operation(Stream& stream, Operation operation) {
    Capture& capture = *stream.captured.capture;
    check_valid(capture);
    auto& after = stream.captured.after;
    after = {capture.graph->add(std::move(operation), after.data(), after.size())};
}

void capture_wait(Stream& stream, const Event& event) {
    const auto &ours = stream.captured.capture, &theirs = event.captured.capture;
    if (!theirs) {
        if (!event.work) return;
        invalidate(*ours, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a captured stream waited for work outside the capture");
    }
    require(!has_ended(*theirs), "the event was last recorded in a capture that has ended");
    if (ours && ours != theirs) invalidate(*ours, CUDA_ERROR_STREAM_CAPTURE_MERGE, "a wait would merge two captures");
    if (stream.is_legacy) invalidate(*theirs, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream cannot join a capture");
    check_valid(*theirs);
    if (!ours) theirs->streams.push_back(std::static_pointer_cast<Stream>(stream.shared_from_this()));
    stream.captured.capture = theirs;
    add_missing(stream.captured.after, event.captured.after);
}

void abandon_capture(Stream& stream) {
    if (stream.captured.capture && stream.captured.capture->streams.front().get() == &stream) end(stream.captured.capture);
}

void refuse_if_unsafe_for_captures() {
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
    for (const auto& capture : lasting<Captures>()) {
        bool are_global = capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        if (are_global || (capture->thread == this_thread() && capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED))
            invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                       "a call that allocates, frees or waits came during a capture that is not relaxed");
    }
}

void refuse_if_any_capture_in(const Context& context) {
    for (const auto& capture : lasting<Captures>())
        for (const auto& stream : capture->streams)
            if (!stream->has_outlived_context() && &stream->context() == &context)
                invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                           "a call on all streams came while one of them was being captured");
}

void refuse_if_blocking_capture_in(const Context& context) {
    for (const auto& capture : lasting<Captures>())
        for (const auto& stream : capture->streams)
            if (!(stream->flags & CU_STREAM_NON_BLOCKING) && !stream->has_outlived_context() && &stream->context() == &context)
                invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                           "the legacy stream was used while a blocking stream was being captured");
}

DRIVER_QUERY(cuThreadExchangeStreamCaptureMode, 10010, (CUstreamCaptureMode* mode)) {
    require(at(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED, "there is no such mode");
    std::swap(*mode, thread_mode);
}

DRIVER_FUNCTION(cuStreamBeginCapture, 10010, (CUstream stream, CUstreamCaptureMode mode)) { begin(stream, nullptr, {}, mode); }

DRIVER_FUNCTION(cuStreamBeginCaptureToGraph, 12030,
                (CUstream stream, CUgraph handle, const CUgraphNode* after, const CUgraphEdgeData* edges, size_t count,
                 CUstreamCaptureMode mode)) {
    auto graph = find<Graph>(handle);
    check_edges(edges, count);
    graph->own_nodes(after, count);
    begin(stream, graph, {after, after + count}, mode);
}

DRIVER_FUNCTION(cuStreamEndCapture, 10000, (CUstream handle, CUgraph* result)) {
    auto stream = find_stream(handle);
    auto capture = stream->captured.capture;
    require(capture != nullptr, "the stream is not being captured", CUDA_ERROR_ILLEGAL_STATE);
    if (capture->streams.front() != stream)
        invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began in another stream");
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == this_thread(),
            "the capture began in another thread", CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    bool is_joined = !has_loose_end(*capture);
    auto graph = end(capture);
    give_if_asked(result, nullptr);
    // As on a GPU, a failed capture takes its graph with it, whoever made that.
    if (!is_joined || !capture->spoilt_by.empty()) graph->destroy_handle();
    check_valid(*capture);
    require(is_joined, "a stream joined the capture, and the first stream never waited for it",
            CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    if (result) *result = capture->made_graph ? graph->hand_out<CUgraph>() : graph->handle<CUgraph>();
}

DRIVER_FUNCTION(cuStreamGetCaptureInfo, 12030,
                (CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph, const CUgraphNode** after,
                 const CUgraphEdgeData** edges, size_t* count)) {
    auto stream = find_stream(handle);
    const auto& capture = stream->captured.capture;
    if (stream->is_legacy) {
        for (const auto& other : lasting<Captures>())
            for (const auto& member : other->streams)
                require(member->flags & CU_STREAM_NON_BLOCKING, "a blocking stream is being captured",
                        CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    at(status) = !capture                      ? CU_STREAM_CAPTURE_STATUS_NONE
                 : capture->spoilt_by.empty() ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                              : CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    give_if_asked(id, capture ? capture->id() : 0);
    give_if_asked(graph, capture ? capture->graph->handle<CUgraph>() : nullptr);
    give_if_asked(after, stream->captured.after.data());
    give_if_asked(count, stream->captured.after.size());
    if (edges) {
        stream->plain_edges.resize(stream->captured.after.size());
        *edges = stream->plain_edges.data();
    }
}

DRIVER_FUNCTION(cuStreamGetCaptureInfo, 11030,
                (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph, const CUgraphNode** after,
                 size_t* count)) {
    cuStreamGetCaptureInfo_12030(stream, status, id, graph, after, nullptr, count);
}

DRIVER_FUNCTION(cuStreamIsCapturing, 10000, (CUstream stream, CUstreamCaptureStatus* status)) {
    cuStreamGetCaptureInfo_12030(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

DRIVER_FUNCTION(cuStreamUpdateCaptureDependencies, 12030,
                (CUstream handle, CUgraphNode* nodes, const CUgraphEdgeData* edges, size_t count, unsigned flags)) {
    auto stream = find_stream(handle);
    require(stream->captured.capture != nullptr, "the stream is not being captured", CUDA_ERROR_ILLEGAL_STATE);
    require(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES, "a flag is unknown");
    check_valid(*stream->captured.capture);
    check_edges(edges, count);
    stream->captured.capture->graph->own_nodes(nodes, count);
    std::vector<CUgraphNode> given(nodes, nodes + count);
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) stream->captured.after.clear();
    add_missing(stream->captured.after, given);
}

DRIVER_FUNCTION(cuStreamUpdateCaptureDependencies, 11030, (CUstream stream, CUgraphNode* nodes, size_t count, unsigned flags)) {
    cuStreamUpdateCaptureDependencies_12030(stream, nodes, nullptr, count, flags);
}

}  // namespace driver
