/* What the fake driver's graph topics share. */
#ifndef FAKE_GRAPH_H
#define FAKE_GRAPH_H

#include "fake.h"

#define MAX_NODES 64
#define MAX_EDGES 128
#define MAX_USER_OBJECTS 128
#define MAX_BODIES 8

typedef struct {
    CUgraph graph;
    CUgraphNodeType type;
    unsigned int id, disabled;
    CUDA_KERNEL_NODE_PARAMS kernel;
    char argument_bytes[16][16];
    void *arguments[16];
    CUkernelNodeAttrValue attributes[16];
    CUDA_MEMSET_NODE_PARAMS memset;
    CUDA_MEMCPY3D memcpy;
    CUDA_HOST_NODE_PARAMS host;
    CUDA_MEM_ALLOC_NODE_PARAMS alloc;
    CUmemAccessDesc access[DEVICE_COUNT];
    CUDA_CONDITIONAL_NODE_PARAMS conditional;
    CUevent event;
    CUgraph bodies[MAX_BODIES]; /* a child graph, or a conditional's branches */
    CUgraphNode original;       /* in a clone */
} Node;

typedef struct {
    CUgraphNode nodes[MAX_NODES];
    struct { CUgraphNode from, to; } edges[MAX_EDGES];
    CUuserObject objects[MAX_USER_OBJECTS];
    size_t node_count, edge_count, object_count;
    unsigned int id;
} Graph;

#define WITH_GRAPH(name, handle) Graph *name = find_object("graph", handle); REQUIRE(name, CUDA_ERROR_INVALID_VALUE)
#define WITH_NODE(name, handle) Node *name = find_object("node", handle); REQUIRE(name, CUDA_ERROR_INVALID_VALUE)

Graph *new_graph(CUgraph *handle);
CUresult clone_graph(CUgraph *handle, CUgraph original);
CUresult destroy_graph(CUgraph handle);
CUresult add_node(CUgraphNode *handle, CUgraph graph, const CUgraphNode *after, size_t count, CUgraphNodeType type,
                  Node **node);
CUresult set_kernel(Node *node, const CUDA_KERNEL_NODE_PARAMS *parameters);
CUresult set_child(Node *node, CUgraph child);

/* For work queued on a stream: `*node` is a new node if the stream is being captured, or else NULL. */
CUresult capture_node(CUstream stream, CUgraphNodeType type, Node **node);
void capture_record(CUevent event, CUstream stream);
void capture_wait(CUstream stream, CUevent event);
/* Fails, and invalidates the capture, if the stream is being captured. */
CUresult refuse_capture(CUstream stream);
void forget_capturing_stream(CUstream stream);
CUstreamCaptureStatus capture_status(CUstream stream);

int is_paused(void);
/* Lets go of what launches kept while the device was paused. */
void finish_graph_launches(void);
/* True if the function has to wait for such launches, and has been left for then. */
int delay_host_call(Stream *stream, CUhostFn function, void *data);

#endif
