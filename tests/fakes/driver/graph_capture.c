/* Stream capture. Kernels and host functions become nodes; copies and fills run at once, as without it. */
#include <pthread.h>

#include "graph.h"

#define MAX_MEMBERS 64

typedef struct { CUgraphNode nodes[MAX_NODES]; size_t count; } Frontier;

/* A stream that is being captured, or an event that was recorded in one. */
static struct Member {
    void *handle;
    CUgraph graph;
    Frontier frontier;
    int is_stream, is_origin, invalidated;
    CUstreamCaptureMode mode;
    pthread_t thread;
} members[MAX_MEMBERS];

static struct Member *member(void *handle) {
    for (struct Member *m = members; m < members + MAX_MEMBERS; m++)
        if (m->handle == handle) return m;
    return NULL;
}

static struct Member *capturing(void *handle) { return handle ? member(handle) : NULL; }

static struct Member *enroll(void *handle, CUgraph graph, int is_stream) {
    struct Member *m = member(handle) ? member(handle) : member(NULL);
    if (!m) abort();
    *m = (struct Member){handle, graph, .is_stream = is_stream};
    if (is_stream) ((Stream *)find_object("stream", handle))->capture = graph;
    return m;
}

static int contains(Frontier *frontier, CUgraphNode node) {
    for (size_t i = 0; i < frontier->count; i++)
        if (frontier->nodes[i] == node) return 1;
    return 0;
}

CUresult capture_node(CUstream stream, CUgraphNodeType type, Node **node) {
    struct Member *m = capturing(stream);
    CUgraphNode added;
    *node = NULL;
    if (!m) return CUDA_SUCCESS;
    REQUIRE(!m->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    TRY(add_node(&added, m->graph, m->frontier.nodes, m->frontier.count, type, node));
    m->frontier = (Frontier){{added}, 1};
    return CUDA_SUCCESS;
}

void capture_record(CUevent event, CUstream stream) {
    struct Member *m = capturing(stream);
    if (m) enroll(event, m->graph, 0)->frontier = m->frontier;
}

void capture_wait(CUstream stream, CUevent event) {
    struct Member *source = capturing(event), *m = capturing(stream);
    if (!source) return;
    if (!m) m = enroll(stream, source->graph, 1);
    for (size_t i = 0; i < source->frontier.count; i++)
        if (!contains(&m->frontier, source->frontier.nodes[i])) m->frontier.nodes[m->frontier.count++] = source->frontier.nodes[i];
}

CUresult refuse_capture(CUstream stream) {
    struct Member *m = capturing(stream);
    if (!m) return CUDA_SUCCESS;
    for (struct Member *other = members; other < members + MAX_MEMBERS; other++) other->invalidated |= other->graph == m->graph;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static __thread CUstreamCaptureMode thread_mode;

DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode, 10010, (CUstreamCaptureMode *mode)) {
    BEGIN;
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult refuse_unsafe_call(void) {
    for (struct Member *m = members; thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && m < members + MAX_MEMBERS; m++)
        if (m->is_origin && m->mode == CU_STREAM_CAPTURE_MODE_GLOBAL) return refuse_capture(m->handle);
    return CUDA_SUCCESS;
}

CUstreamCaptureStatus capture_status(CUstream stream) {
    struct Member *m = capturing(stream);
    return m && m->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

static CUresult begin_capture(CUstream handle, CUgraph graph, CUstreamCaptureMode mode) {
    Stream *stream;
    REQUIRE((uintptr_t)handle > 2, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(find_stream(handle, &stream));
    REQUIRE(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    if (!graph) new_graph(&graph);
    struct Member *m = enroll(handle, graph, 1);
    m->is_origin = 1, m->mode = mode, m->thread = pthread_self();
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamBeginCapture, 10010, (CUstream handle, CUstreamCaptureMode mode)) {
    BEGIN;
    return begin_capture(handle, NULL, mode);
}

DRIVER_FUNCTION(cuStreamBeginCaptureToGraph, 12030,
                (CUstream handle, CUgraph graph_handle, const CUgraphNode *after, const CUgraphEdgeData *data, size_t count,
                 CUstreamCaptureMode mode)) {
    BEGIN;
    WITH_GRAPH(graph, graph_handle);
    return begin_capture(handle, graph_handle, mode);
}

static int has_loose_end(struct Member *origin) {
    Graph *graph = find_object("graph", origin->graph);
    for (struct Member *m = members; m < members + MAX_MEMBERS; m++)
        for (size_t i = 0; m->graph == origin->graph && m->is_stream && i < m->frontier.count; i++) {
            int followed = contains(&origin->frontier, m->frontier.nodes[i]);
            for (size_t e = 0; e < graph->edge_count; e++) followed |= graph->edges[e].from == m->frontier.nodes[i];
            if (!followed) return 1;
        }
    return 0;
}

void forget_capturing_stream(CUstream handle) {
    struct Member *m = capturing(handle);
    if (m) m->handle = (void *)-1; /* its loose ends still count */
}

DRIVER_FUNCTION(cuStreamEndCapture, 10000, (CUstream handle, CUgraph *result)) {
    BEGIN;
    REQUIRE(capturing(handle), CUDA_ERROR_ILLEGAL_STATE);
    struct Member origin = *capturing(handle);
    WITH_GRAPH(graph, origin.graph);
    REQUIRE(origin.is_origin, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    REQUIRE(origin.mode == CU_STREAM_CAPTURE_MODE_RELAXED || pthread_equal(origin.thread, pthread_self()),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    CUresult status = origin.invalidated       ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                      : has_loose_end(&origin) ? CUDA_ERROR_STREAM_CAPTURE_UNJOINED
                                               : CUDA_SUCCESS;
    for (struct Member *m = members; m < members + MAX_MEMBERS; m++) {
        if (m->graph != origin.graph) continue;
        if (m->is_stream && m->handle != (void *)-1) ((Stream *)find_object("stream", m->handle))->capture = NULL;
        *m = (struct Member){0};
    }
    if (status) destroy_graph(origin.graph); /* even a branch, which leaves its node dangling */
    *result = status ? NULL : origin.graph;
    return status;
}

static CUresult describe(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                         const CUgraphNode **nodes, size_t *count) {
    struct Member *m = capturing(handle);
    *status = m ? capture_status(handle) : CU_STREAM_CAPTURE_STATUS_NONE;
    if (id) *id = m ? (uintptr_t)m->graph : 0;
    if (graph) *graph = m ? m->graph : NULL;
    if (nodes) *nodes = m ? m->frontier.nodes : NULL;
    if (count) *count = m ? m->frontier.count : 0;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuStreamGetCaptureInfo, 11030,
                (CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph, const CUgraphNode **nodes, size_t *count)) {
    BEGIN;
    return describe(handle, status, id, graph, nodes, count);
}

DRIVER_FUNCTION(cuStreamGetCaptureInfo, 12030,
                (CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph, const CUgraphNode **nodes,
                 const CUgraphEdgeData **data, size_t *count)) {
    static const CUgraphEdgeData plain_edges[MAX_NODES];
    BEGIN;
    if (data) *data = plain_edges;
    return describe(handle, status, id, graph, nodes, count);
}

DRIVER_FUNCTION(cuStreamUpdateCaptureDependencies, 12030,
                (CUstream handle, CUgraphNode *nodes, const CUgraphEdgeData *data, size_t count, unsigned int flags)) {
    BEGIN;
    struct Member *m = capturing(handle);
    REQUIRE(m, CUDA_ERROR_ILLEGAL_STATE);
    REQUIRE(flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES && count <= MAX_NODES, CUDA_ERROR_INVALID_VALUE);
    memcpy(m->frontier.nodes, nodes, count * sizeof *nodes);
    m->frontier.count = count;
    return CUDA_SUCCESS;
}
