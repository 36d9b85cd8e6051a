/* Executable graphs, each a private clone. A launch checks that what its nodes use still exists, logs its
 * kernels and calls its host functions, in the order in which the nodes were added. */
#include <pthread.h>

#include "graph.h"

typedef struct { CUgraph clone; } Executable;

#define WITH_EXECUTABLE Executable *executable = find_object("executable", handle); REQUIRE(executable, CUDA_ERROR_INVALID_VALUE)

/* Clones that stand for unfinished launches, and so keep their user objects. */
static CUgraph running[1024];
static size_t running_count;

/* Host functions behind an upload, and so behind those launches. */
static CUDA_HOST_NODE_PARAMS delayed[64];
static size_t delayed_count;

void finish_graph_launches(void) {
    while (running_count) destroy_graph(running[--running_count]);
    for (; delayed_count; delayed_count--) delayed[delayed_count - 1].fn(delayed[delayed_count - 1].userData);
}

static int delays_all;

/* From now on, a host function runs only at the next synchronisation. */
CONTROL void fake_delay_host_functions(void) { LOCKED; delays_all = 1; }

int delay_host_call(Stream *stream, CUhostFn function, void *data) {
    if (!(delays_all || (stream->has_upload && running_count)) || delayed_count == 64) return 0;
    delayed[delayed_count++] = (CUDA_HOST_NODE_PARAMS){function, data};
    return 1;
}

/* How many user objects each launch of an executable has to hold. */
static size_t objects_in(CUgraph handle) {
    Graph *graph = find_object("graph", handle);
    size_t count = graph->object_count;
    for (size_t i = 0; i < graph->node_count; i++) {
        Node *node = find_object("node", graph->nodes[i]);
        for (int b = 0; b < MAX_BODIES && node->bodies[b]; b++) count += objects_in(node->bodies[b]);
    }
    return count;
}

CONTROL size_t fake_user_objects_of(size_t handle) {
    LOCKED;
    return objects_in(((Executable *)find_object("executable", (void *)handle))->clone);
}

DRIVER_FUNCTION(cuGraphInstantiateWithParams, 12000, (CUgraphExec *handle, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)) {
    BEGIN;
    CUgraph clone;
    TRY(clone_graph(&clone, graph));
    ((Executable *)new_object("executable", sizeof(Executable), handle))->clone = clone;
    log_line("instantiate with flags %zu, stream %zu", (size_t)parameters->flags, (size_t)parameters->hUploadStream);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphExecDestroy, 10000, (CUgraphExec handle)) {
    BEGIN;
    WITH_EXECUTABLE;
    TRY(destroy_graph(executable->clone));
    return delete_object("executable", handle);
}

DRIVER_FUNCTION(cuGraphExecUpdate, 12000, (CUgraphExec handle, CUgraph source_handle, CUgraphExecUpdateResultInfo *info)) {
    BEGIN;
    WITH_EXECUTABLE;
    WITH_GRAPH(source, source_handle);
    WITH_GRAPH(old, executable->clone);
    int same = source->node_count == old->node_count && source->edge_count == old->edge_count;
    info->result = same ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    REQUIRE(same, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    CUgraph replaced = executable->clone;
    TRY(clone_graph(&executable->clone, source_handle));
    WITH_GRAPH(graph, executable->clone);
    for (size_t i = 0; i < graph->node_count; i++) {
        WITH_NODE(before, old->nodes[i]);
        WITH_NODE(after, graph->nodes[i]);
        after->original = before->original, after->disabled = before->disabled;
    }
    return destroy_graph(replaced);
}

DRIVER_FUNCTION(cuGraphUpload, 11010, (CUgraphExec handle, CUstream queue)) {
    BEGIN;
    WITH_EXECUTABLE;
    Stream *stream;
    TRY(find_stream(queue, &stream));
    stream->has_upload = 1;
    log_line("upload on stream %zu", (size_t)queue);
    return CUDA_SUCCESS;
}

typedef struct { CUDA_HOST_NODE_PARAMS calls[MAX_NODES]; size_t count; } HostCalls;

static CUresult walk(CUgraph handle, HostCalls *host) {
    WITH_GRAPH(graph, handle);
    for (size_t i = 0; i < graph->node_count; i++) {
        WITH_NODE(node, graph->nodes[i]);
        if (node->disabled) continue;
        if (node->event) REQUIRE(find_object("event", node->event), CUDA_ERROR_INVALID_HANDLE);
        if (node->host.fn && host->count < MAX_NODES) host->calls[host->count++] = node->host;
        if (node->kernel.kern) {
            Kernel *kernel = find_object("kernel", node->kernel.kern);
            REQUIRE(kernel, CUDA_ERROR_INVALID_HANDLE);
            log_line("node %s(%zu)", kernel->name, *(size_t *)node->argument_bytes[0]);
        }
        if (node->memset.dst) log_line("node memset(%u)", node->memset.value);
        if (node->memcpy.Depth) log_line("node memcpy(%zu)", node->memcpy.WidthInBytes);
        for (int b = 0; b < MAX_BODIES && node->bodies[b]; b++) TRY(walk(node->bodies[b], host));
    }
    return CUDA_SUCCESS;
}

static CUresult begin_launch(CUgraphExec handle, CUstream queue, HostCalls *host, CUgraph *launched) {
    LOCKED;
    TRY(begin_call("cuGraphLaunch", 1));
    trace("work", queue, NULL);
    WITH_EXECUTABLE;
    Stream *stream;
    TRY(find_stream(queue, &stream));
    TRY(walk(executable->clone, host));
    return clone_graph(launched, executable->clone);
}

static void *run_host_calls(void *data) {
    HostCalls *host = data;
    in_host_function = 1;
    for (size_t i = 0; i < host->count; i++) host->calls[i].fn(host->calls[i].userData);
    return NULL;
}

/* Waits for another thread to run the host functions, so a caller that keeps the GIL deadlocks. */
DRIVER_FUNCTION(cuGraphLaunch, 10000, (CUgraphExec handle, CUstream queue)) {
    HostCalls host = {.count = 0};
    CUgraph launched;
    pthread_t thread;
    TRY(begin_launch(handle, queue, &host, &launched));
    if (host.count && !pthread_create(&thread, NULL, run_host_calls, &host)) pthread_join(thread, NULL);
    LOCKED;
    if (!is_paused() || running_count == 1024) return destroy_graph(launched);
    running[running_count++] = launched;
    return CUDA_SUCCESS;
}

static CUresult find_counterpart(CUgraphExec handle, CUgraphNode original, Node **node) {
    WITH_EXECUTABLE;
    WITH_GRAPH(graph, executable->clone);
    for (size_t i = 0; i < graph->node_count; i++)
        if ((*node = find_object("node", graph->nodes[i]))->original == original) return CUDA_SUCCESS;
    return CUDA_ERROR_INVALID_VALUE;
}

#undef cuGraphExecKernelNodeSetParams /* or it gains its suffix on the way through CHANGE */
#define CHANGE(name, version, action, ...)                                                   \
    DRIVER_FUNCTION(name, version, (CUgraphExec handle, CUgraphNode original, __VA_ARGS__)) { \
        BEGIN;                                                                               \
        Node *node;                                                                          \
        TRY(find_counterpart(handle, original, &node));                                      \
        action;                                                                              \
        return CUDA_SUCCESS;                                                                 \
    }

CHANGE(cuGraphExecKernelNodeSetParams, 12000, TRY(set_kernel(node, value)), const CUDA_KERNEL_NODE_PARAMS *value)
CHANGE(cuGraphExecMemsetNodeSetParams, 10020, node->memset = *value, const CUDA_MEMSET_NODE_PARAMS *value, CUcontext context)
CHANGE(cuGraphExecMemcpyNodeSetParams, 10020, node->memcpy = *value, const CUDA_MEMCPY3D *value, CUcontext context)
CHANGE(cuGraphExecHostNodeSetParams, 10020, node->host = *value, const CUDA_HOST_NODE_PARAMS *value)
CHANGE(cuGraphExecChildGraphNodeSetParams, 11010, TRY(set_child(node, value)), CUgraph value)
CHANGE(cuGraphExecEventRecordNodeSetEvent, 11010, node->event = value, CUevent value)
CHANGE(cuGraphExecEventWaitNodeSetEvent, 11010, node->event = value, CUevent value)
CHANGE(cuGraphNodeSetEnabled, 11060, node->disabled = !value, unsigned int value)
CHANGE(cuGraphNodeGetEnabled, 11060, *value = !node->disabled, unsigned int *value)

#if CUDA_VERSION >= 13010
DRIVER_FUNCTION(cuGraphExecGetId, 13010, (CUgraphExec handle, unsigned int *id)) {
    BEGIN;
    WITH_EXECUTABLE;
    WITH_GRAPH(graph, executable->clone);
    *id = graph->id;
    return CUDA_SUCCESS;
}
#endif
