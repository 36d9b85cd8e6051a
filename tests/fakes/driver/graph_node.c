/* Adding each kind of graph node, and reading and changing its parameters. */
#include "graph.h"

/* These would gain their suffix on the way through a second macro. */
#undef cuGraphKernelNodeGetParams
#undef cuGraphKernelNodeSetParams

#define NEW_NODE CUgraphNode *handle, CUgraph graph, const CUgraphNode *after, size_t count
#define ADD(kind) Node *node; TRY(add_node(handle, graph, after, count, CU_GRAPH_NODE_TYPE_##kind, &node))
#define WITH_KIND(kind) WITH_NODE(node, handle); REQUIRE(node->type == CU_GRAPH_NODE_TYPE_##kind, CUDA_ERROR_INVALID_VALUE)

#define GETTER(name, version, kind, Type, field) \
    DRIVER_FUNCTION(name, version, (CUgraphNode handle, Type *value)) { BEGIN; WITH_KIND(kind); *value = node->field; return CUDA_SUCCESS; }
#define SETTER(name, version, kind, parameter, assignment) \
    DRIVER_FUNCTION(name, version, (CUgraphNode handle, parameter)) { BEGIN; WITH_KIND(kind); assignment; return CUDA_SUCCESS; }

CUresult set_kernel(Node *node, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    CUkernel handle = parameters->func ? (CUkernel)parameters->func : parameters->kern;
    Kernel *kernel = find_object("kernel", handle);
    REQUIRE(kernel && kernel->parameter_count <= 16, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(parameters->blockDimX * parameters->blockDimY * parameters->blockDimZ <= 1024, CUDA_ERROR_INVALID_VALUE);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        REQUIRE(kernel->parameters[i].size <= 16, CUDA_ERROR_INVALID_VALUE);
        node->arguments[i] = memmove(node->argument_bytes[i], parameters->kernelParams[i], kernel->parameters[i].size);
    }
    node->kernel = *parameters;
    node->kernel.kern = handle;
    node->kernel.func = (CUfunction)handle;
    node->kernel.kernelParams = node->arguments;
    if (!node->kernel.ctx) node->kernel.ctx = current_context();
    return CUDA_SUCCESS;
}

CUresult set_child(Node *node, CUgraph child) {
    if (node->bodies[0]) TRY(destroy_graph(node->bodies[0]));
    return clone_graph(&node->bodies[0], child);
}

DRIVER_FUNCTION(cuGraphNodeGetType, 10000, (CUgraphNode handle, CUgraphNodeType *type)) {
    BEGIN;
    WITH_NODE(node, handle);
    *type = node->type;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphAddEmptyNode, 10000, (NEW_NODE)) { BEGIN; ADD(EMPTY); return CUDA_SUCCESS; }

DRIVER_FUNCTION(cuGraphAddKernelNode, 12000, (NEW_NODE, const CUDA_KERNEL_NODE_PARAMS *parameters)) {
    BEGIN;
    Node trial;
    TRY(set_kernel(&trial, parameters));
    ADD(KERNEL);
    return set_kernel(node, parameters);
}
GETTER(cuGraphKernelNodeGetParams, 12000, KERNEL, CUDA_KERNEL_NODE_PARAMS, kernel)
SETTER(cuGraphKernelNodeSetParams, 12000, KERNEL, const CUDA_KERNEL_NODE_PARAMS *value, TRY(set_kernel(node, value)))

DRIVER_FUNCTION(cuGraphKernelNodeGetAttribute, 11000, (CUgraphNode handle, CUkernelNodeAttrID id, CUkernelNodeAttrValue *value)) {
    BEGIN;
    WITH_KIND(KERNEL);
    *value = node->attributes[id % 16];
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphKernelNodeSetAttribute, 11000,
                (CUgraphNode handle, CUkernelNodeAttrID id, const CUkernelNodeAttrValue *value)) {
    BEGIN;
    WITH_KIND(KERNEL);
    node->attributes[id % 16] = *value;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphAddMemsetNode, 10000, (NEW_NODE, const CUDA_MEMSET_NODE_PARAMS *parameters, CUcontext context)) {
    BEGIN;
    REQUIRE(find_object("context", context), CUDA_ERROR_INVALID_VALUE);
    ADD(MEMSET);
    node->memset = *parameters;
    return CUDA_SUCCESS;
}
GETTER(cuGraphMemsetNodeGetParams, 10000, MEMSET, CUDA_MEMSET_NODE_PARAMS, memset)
SETTER(cuGraphMemsetNodeSetParams, 10000, MEMSET, const CUDA_MEMSET_NODE_PARAMS *value, node->memset = *value)

DRIVER_FUNCTION(cuGraphAddMemcpyNode, 10000, (NEW_NODE, const CUDA_MEMCPY3D *parameters, CUcontext context)) {
    BEGIN;
    REQUIRE(find_object("context", context), CUDA_ERROR_INVALID_VALUE);
    ADD(MEMCPY);
    node->memcpy = *parameters;
    return CUDA_SUCCESS;
}
GETTER(cuGraphMemcpyNodeGetParams, 10000, MEMCPY, CUDA_MEMCPY3D, memcpy)
SETTER(cuGraphMemcpyNodeSetParams, 10000, MEMCPY, const CUDA_MEMCPY3D *value, node->memcpy = *value)

DRIVER_FUNCTION(cuGraphAddHostNode, 10000, (NEW_NODE, const CUDA_HOST_NODE_PARAMS *parameters)) {
    BEGIN;
    ADD(HOST);
    node->host = *parameters;
    return CUDA_SUCCESS;
}
GETTER(cuGraphHostNodeGetParams, 10000, HOST, CUDA_HOST_NODE_PARAMS, host)
SETTER(cuGraphHostNodeSetParams, 10000, HOST, const CUDA_HOST_NODE_PARAMS *value, node->host = *value)

DRIVER_FUNCTION(cuGraphAddEventRecordNode, 11010, (NEW_NODE, CUevent event)) { BEGIN; ADD(EVENT_RECORD); node->event = event; return CUDA_SUCCESS; }
GETTER(cuGraphEventRecordNodeGetEvent, 11010, EVENT_RECORD, CUevent, event)
SETTER(cuGraphEventRecordNodeSetEvent, 11010, EVENT_RECORD, CUevent value, node->event = value)

DRIVER_FUNCTION(cuGraphAddEventWaitNode, 11010, (NEW_NODE, CUevent event)) { BEGIN; ADD(WAIT_EVENT); node->event = event; return CUDA_SUCCESS; }
GETTER(cuGraphEventWaitNodeGetEvent, 11010, WAIT_EVENT, CUevent, event)
SETTER(cuGraphEventWaitNodeSetEvent, 11010, WAIT_EVENT, CUevent value, node->event = value)

DRIVER_FUNCTION(cuGraphAddMemAllocNode, 11040, (NEW_NODE, CUDA_MEM_ALLOC_NODE_PARAMS *parameters)) {
    BEGIN;
    REQUIRE(parameters->bytesize && parameters->accessDescCount <= DEVICE_COUNT, CUDA_ERROR_INVALID_VALUE);
    ADD(MEM_ALLOC);
    parameters->dptr = (CUdeviceptr)node->id << 32;
    node->alloc = *parameters;
    for (size_t i = 0; i < parameters->accessDescCount; i++) node->access[i] = parameters->accessDescs[i];
    node->alloc.accessDescs = node->access;
    return CUDA_SUCCESS;
}
GETTER(cuGraphMemAllocNodeGetParams, 11040, MEM_ALLOC, CUDA_MEM_ALLOC_NODE_PARAMS, alloc)

DRIVER_FUNCTION(cuGraphAddMemFreeNode, 11040, (NEW_NODE, CUdeviceptr address)) { BEGIN; ADD(MEM_FREE); node->alloc.dptr = address; return CUDA_SUCCESS; }
GETTER(cuGraphMemFreeNodeGetParams, 11040, MEM_FREE, CUdeviceptr, alloc.dptr)

static CUresult add_child(NEW_NODE, CUgraph child) {
    CUgraph clone;
    TRY(clone_graph(&clone, child));
    ADD(GRAPH);
    node->bodies[0] = clone;
    return CUDA_SUCCESS;
}
DRIVER_FUNCTION(cuGraphAddChildGraphNode, 10000, (NEW_NODE, CUgraph child)) { BEGIN; return add_child(handle, graph, after, count, child); }
GETTER(cuGraphChildGraphNodeGetGraph, 10000, GRAPH, CUgraph, bodies[0])
SETTER(cuGraphNodeSetParams, 12020, GRAPH, CUgraphNodeParams *value, TRY(set_child(node, value->graph.graph)))

/* A handle is a serial number above its default value. */
DRIVER_FUNCTION(cuGraphConditionalHandleCreate, 12030,
                (CUgraphConditionalHandle *handle, CUgraph graph_handle, CUcontext context, unsigned int value, unsigned int flags)) {
    static cuuint64_t serial;
    BEGIN;
    WITH_GRAPH(graph, graph_handle);
    REQUIRE(find_object("context", context), CUDA_ERROR_INVALID_VALUE);
    log_line("condition with default %u, flags %u", value, flags);
    *handle = ++serial << 32 | value;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphAddNode, 12030,
                (CUgraphNode *handle, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *data, size_t count,
                 CUgraphNodeParams *parameters)) {
    BEGIN;
    if (parameters->type == CU_GRAPH_NODE_TYPE_GRAPH) return add_child(handle, graph, after, count, parameters->graph.graph);
    REQUIRE(parameters->type == CU_GRAPH_NODE_TYPE_CONDITIONAL, CUDA_ERROR_NOT_SUPPORTED);
    REQUIRE(parameters->conditional.size && parameters->conditional.size <= MAX_BODIES, CUDA_ERROR_INVALID_VALUE);
    ADD(CONDITIONAL);
    for (unsigned int i = 0; i < parameters->conditional.size; i++) new_graph(&node->bodies[i]);
    parameters->conditional.phGraph_out = node->bodies;
    node->conditional = parameters->conditional;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13020
DRIVER_FUNCTION(cuGraphNodeGetParams, 13020, (CUgraphNode handle, CUgraphNodeParams *parameters)) {
    BEGIN;
    WITH_KIND(CONDITIONAL);
    *parameters = (CUgraphNodeParams){.type = node->type, .conditional = node->conditional};
    return CUDA_SUCCESS;
}
#endif
