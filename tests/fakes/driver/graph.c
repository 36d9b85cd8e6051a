/* Graphs, their edges and their user objects. */
#include <stdio.h>

#include "graph.h"

typedef struct { CUhostFn destroy; void *data; long references; } UserObject;

static unsigned int last_id;

static CUresult release_object(CUuserObject handle) {
    UserObject *object = find_object("user object", handle);
    REQUIRE(object, CUDA_ERROR_INVALID_VALUE);
    if (--object->references) return CUDA_SUCCESS;
    object->destroy(object->data);
    return delete_object("user object", handle);
}

static CUresult retain_object(Graph *graph, CUuserObject handle, int moved) {
    UserObject *object = find_object("user object", handle);
    REQUIRE(object && graph->object_count < MAX_USER_OBJECTS, CUDA_ERROR_INVALID_VALUE);
    object->references += !moved;
    graph->objects[graph->object_count++] = handle;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuUserObjectCreate, 11030,
                (CUuserObject *handle, void *data, CUhostFn destroy, unsigned int count, unsigned int flags)) {
    BEGIN;
    REQUIRE(destroy && count && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, CUDA_ERROR_INVALID_VALUE);
    *(UserObject *)new_object("user object", sizeof(UserObject), handle) = (UserObject){destroy, data, count};
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuUserObjectRetain, 11030, (CUuserObject handle, unsigned int count)) {
    BEGIN;
    UserObject *object = find_object("user object", handle);
    REQUIRE(object, CUDA_ERROR_INVALID_VALUE);
    object->references += count;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuUserObjectRelease, 11030, (CUuserObject handle, unsigned int count)) {
    BEGIN;
    while (count--) TRY(release_object(handle));
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphRetainUserObject, 11030,
                (CUgraph handle, CUuserObject object, unsigned int count, unsigned int flags)) {
    BEGIN;
    WITH_GRAPH(graph, handle);
    while (count--) TRY(retain_object(graph, object, flags & CU_GRAPH_USER_OBJECT_MOVE));
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphReleaseUserObject, 11030, (CUgraph handle, CUuserObject object, unsigned int count)) {
    BEGIN;
    WITH_GRAPH(graph, handle);
    for (size_t i = 0; count == 1 && i < graph->object_count; i++) {
        if (graph->objects[i] != object) continue;
        graph->objects[i] = graph->objects[--graph->object_count];
        return release_object(object);
    }
    return CUDA_ERROR_INVALID_VALUE;
}

Graph *new_graph(CUgraph *handle) {
    Graph *graph = new_object("graph", sizeof(Graph), handle);
    graph->id = ++last_id;
    return graph;
}

static CUresult destroy_node(CUgraphNode handle) {
    WITH_NODE(node, handle);
    for (int i = 0; i < MAX_BODIES && node->bodies[i]; i++) TRY(destroy_graph(node->bodies[i]));
    return delete_object("node", handle);
}

CUresult destroy_graph(CUgraph handle) {
    WITH_GRAPH(graph, handle);
    for (size_t i = 0; i < graph->node_count; i++) TRY(destroy_node(graph->nodes[i]));
    for (size_t i = 0; i < graph->object_count; i++) TRY(release_object(graph->objects[i]));
    return delete_object("graph", handle);
}

static size_t index_of(Graph *graph, CUgraphNode node) {
    size_t i = 0;
    while (i < graph->node_count && graph->nodes[i] != node) i++;
    return i;
}

CUresult clone_graph(CUgraph *handle, CUgraph original_handle) {
    WITH_GRAPH(original, original_handle);
    Graph *graph = new_graph(handle);
    for (size_t i = 0; i < original->node_count; i++) {
        WITH_NODE(source, original->nodes[i]);
        Node *node = new_object("node", sizeof(Node), &graph->nodes[graph->node_count++]);
        *node = *source;
        node->graph = *handle;
        node->original = original->nodes[i];
        for (int a = 0; a < 16; a++) node->arguments[a] = node->argument_bytes[a];
        node->kernel.kernelParams = node->arguments;
        for (int b = 0; b < MAX_BODIES && source->bodies[b]; b++) TRY(clone_graph(&node->bodies[b], source->bodies[b]));
    }
    for (size_t i = 0; i < original->edge_count; i++) {
        graph->edges[i].from = graph->nodes[index_of(original, original->edges[i].from)];
        graph->edges[graph->edge_count++].to = graph->nodes[index_of(original, original->edges[i].to)];
    }
    for (size_t i = 0; i < original->object_count; i++) TRY(retain_object(graph, original->objects[i], 0));
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphCreate, 10000, (CUgraph *handle, unsigned int flags)) {
    BEGIN;
    REQUIRE(!flags, CUDA_ERROR_INVALID_VALUE);
    new_graph(handle);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphClone, 10000, (CUgraph *handle, CUgraph original)) { BEGIN; return clone_graph(handle, original); }
DRIVER_FUNCTION(cuGraphDestroy, 10000, (CUgraph handle)) { BEGIN; return destroy_graph(handle); }

static size_t find_edge(Graph *graph, CUgraphNode from, CUgraphNode to) {
    size_t i = 0;
    while (i < graph->edge_count && (graph->edges[i].from != from || graph->edges[i].to != to)) i++;
    return i;
}

static CUresult add_edge(Graph *graph, CUgraphNode from, CUgraphNode to) {
    REQUIRE(index_of(graph, from) < graph->node_count && index_of(graph, to) < graph->node_count, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(find_edge(graph, from, to) == graph->edge_count && graph->edge_count < MAX_EDGES, CUDA_ERROR_INVALID_VALUE);
    graph->edges[graph->edge_count].from = from;
    graph->edges[graph->edge_count++].to = to;
    return CUDA_SUCCESS;
}

CUresult add_node(CUgraphNode *handle, CUgraph graph_handle, const CUgraphNode *after, size_t count,
                  CUgraphNodeType type, Node **node) {
    WITH_GRAPH(graph, graph_handle);
    REQUIRE(graph->node_count < MAX_NODES, CUDA_ERROR_OUT_OF_MEMORY);
    *node = new_object("node", sizeof(Node), handle);
    **node = (Node){graph_handle, type, ++last_id};
    graph->nodes[graph->node_count++] = *handle;
    for (size_t i = 0; i < count; i++) TRY(add_edge(graph, after[i], *handle));
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphDestroyNode, 10000, (CUgraphNode handle)) {
    BEGIN;
    WITH_NODE(node, handle);
    WITH_GRAPH(graph, node->graph);
    for (size_t i = graph->edge_count; i--;)
        if (graph->edges[i].from == handle || graph->edges[i].to == handle) graph->edges[i] = graph->edges[--graph->edge_count];
    size_t i = index_of(graph, handle);
    memmove(graph->nodes + i, graph->nodes + i + 1, (--graph->node_count - i) * sizeof(CUgraphNode));
    return destroy_node(handle);
}

DRIVER_FUNCTION(cuGraphAddDependencies, 12030,
                (CUgraph handle, const CUgraphNode *from, const CUgraphNode *to, const CUgraphEdgeData *data, size_t count)) {
    BEGIN;
    WITH_GRAPH(graph, handle);
    for (size_t i = 0; i < count; i++) TRY(add_edge(graph, from[i], to[i]));
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphRemoveDependencies, 12030,
                (CUgraph handle, const CUgraphNode *from, const CUgraphNode *to, const CUgraphEdgeData *data, size_t count)) {
    BEGIN;
    WITH_GRAPH(graph, handle);
    for (size_t i = 0; i < count; i++) {
        size_t edge = find_edge(graph, from[i], to[i]);
        REQUIRE(edge < graph->edge_count, CUDA_ERROR_INVALID_VALUE);
        graph->edges[edge] = graph->edges[--graph->edge_count];
    }
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphGetNodes, 10000, (CUgraph handle, CUgraphNode *nodes, size_t *count)) {
    BEGIN;
    WITH_GRAPH(graph, handle);
    if (!nodes || *count > graph->node_count) *count = graph->node_count;
    if (nodes) memcpy(nodes, graph->nodes, *count * sizeof *nodes);
    return CUDA_SUCCESS;
}

/* The edges out of `source` and into `target`, where NULL stands for any node. */
static CUresult list_edges(CUgraph handle, CUgraphNode source, CUgraphNode target, CUgraphNode *from, CUgraphNode *to,
                           CUgraphEdgeData *data, size_t *count) {
    WITH_GRAPH(graph, handle);
    size_t found = 0;
    for (size_t i = 0; i < graph->edge_count && (!(from || to) || found < *count); i++) {
        if ((source && graph->edges[i].from != source) || (target && graph->edges[i].to != target)) continue;
        if (from) from[found] = graph->edges[i].from;
        if (to) to[found] = graph->edges[i].to;
        if (data) data[found] = (CUgraphEdgeData){0};
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphGetEdges, 12030,
                (CUgraph handle, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count)) {
    BEGIN;
    return list_edges(handle, NULL, NULL, from, to, data, count);
}

DRIVER_FUNCTION(cuGraphNodeGetDependencies, 12030,
                (CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *data, size_t *count)) {
    BEGIN;
    WITH_NODE(node, handle);
    return list_edges(node->graph, NULL, handle, nodes, NULL, data, count);
}

DRIVER_FUNCTION(cuGraphNodeGetDependentNodes, 12030,
                (CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *data, size_t *count)) {
    BEGIN;
    WITH_NODE(node, handle);
    return list_edges(node->graph, handle, NULL, NULL, nodes, data, count);
}

DRIVER_FUNCTION(cuGraphDebugDotPrint, 11030, (CUgraph handle, const char *path, unsigned int flags)) {
    BEGIN;
    WITH_GRAPH(graph, handle);
    FILE *file = fopen(path, "w");
    REQUIRE(file, CUDA_ERROR_OPERATING_SYSTEM);
    fprintf(file, "%zu nodes, flags %u", graph->node_count, flags);
    fclose(file);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13010
DRIVER_FUNCTION(cuGraphGetId, 13010, (CUgraph handle, unsigned int *id)) {
    BEGIN;
    WITH_GRAPH(graph, handle);
    *id = graph->id;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphNodeGetLocalId, 13010, (CUgraphNode handle, unsigned int *id)) {
    BEGIN;
    WITH_NODE(node, handle);
    *id = node->id;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphNodeGetToolsId, 13010, (CUgraphNode handle, unsigned long long *id)) {
    BEGIN;
    WITH_NODE(node, handle);
    WITH_GRAPH(graph, node->graph);
    *id = (unsigned long long)graph->id << 32 | node->id;
    return CUDA_SUCCESS;
}
#endif
