// Adding each kind of node, and reading and changing its parameters. All go through CUgraphNodeParams.
#include "graph.h"
#include "module.h"
#include "stream.h"

namespace driver {
namespace {

CUgraphNodeParams of_type(CUgraphNodeType type) { return Operation(type).parameters; }

std::shared_ptr<KernelLaunch> launch_for(const CUDA_KERNEL_NODE_PARAMS_v3& given, const Operation* previous) {
    auto launch = std::make_shared<KernelLaunch>();
    launch->kernel = given.func ? find_kernel(given.func) : kernel_of(given.kern);
    launch->grid = {given.gridDimX, given.gridDimY, given.gridDimZ};
    launch->block = {given.blockDimX, given.blockDimY, given.blockDimZ};
    launch->shared_bytes = given.sharedMemBytes;
    launch->context = given.ctx ? given.ctx : current_context_handle();
    launch->set_arguments(given.kernelParams, given.extra);
    if (previous) launch->attributes = previous->launch->attributes;
    launch->check();
    return launch;
}

std::shared_ptr<Graph> child_for(const CUDA_CHILD_GRAPH_NODE_PARAMS& given) {
    auto child = find<Graph>(given.graph);
#if CUDA_VERSION >= 12090
    if (given.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE) {
        require(child->is_handed_out(), "the graph belongs to a node already");
        return child;
    }
#endif
    return child->copy_for_program();
}

void add_bodies(Operation& operation) {
    const CUDA_CONDITIONAL_NODE_PARAMS& given = operation.parameters.conditional;
    const bool is_if = given.type == CU_GRAPH_COND_TYPE_IF, is_while = given.type == CU_GRAPH_COND_TYPE_WHILE;
    require(given.size && (!is_if || given.size <= 2) && (!is_while || given.size == 1), "this kind of node cannot have that many bodies");
    operation.condition = find<Condition>(given.handle);
    require(!operation.condition->has_node, "the handle belongs to another node");
    for (unsigned i = 0; i < given.size; ++i) operation.bodies.push_back(std::make_shared<Graph>());
}

CUgraphNodeParams parameters_of(Node& node) {
    const Operation& operation = node.operation;
    CUgraphNodeParams parameters = operation.parameters;
    if (const KernelLaunch* launch = operation.launch.get()) {
        launch->argument_addresses.clear();
        for (const engine::Parameter& parameter : launch->kernel->compiled.parameters)
            launch->argument_addresses.push_back(const_cast<std::byte*>(launch->arguments.data()) + parameter.offset);
        parameters.kernel = {launch->kernel->function, launch->grid.x, launch->grid.y, launch->grid.z,
                             launch->block.x, launch->block.y, launch->block.z, launch->shared_bytes,
                             launch->argument_addresses.data(), nullptr, launch->kernel->in_library, launch->context};
    } else if (operation.event) {
        parameters = general(operation.type(), operation.event->handle<CUevent>());
    } else if (operation.condition) {
        node.body_handles.resize(operation.bodies.size());
        for (size_t i = 0; i < operation.bodies.size(); ++i) node.body_handles[i] = operation.bodies[i]->handle<CUgraph>();
        parameters.conditional.phGraph_out = node.body_handles.data();
    } else if (operation.type() == CU_GRAPH_NODE_TYPE_GRAPH) {
        parameters.graph.graph = operation.bodies.front()->handle<CUgraph>();
    } else if (operation.type() == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        parameters.alloc.accessDescs = operation.accesses.data();
        parameters.alloc.accessDescCount = operation.accesses.size();
    }
    return parameters;
}

std::shared_ptr<Node> node_of_type(CUgraphNode handle, CUgraphNodeType type) {
    auto node = find<Node>(handle);
    require(node->operation.type() == type, "the node is of another type");
    return node;
}

CUgraphNodeParams get(CUgraphNode node, CUgraphNodeType type) { return parameters_of(*node_of_type(node, type)); }

void set(CUgraphNode handle, const CUgraphNodeParams& parameters) {
    Operation& operation = node_of_type(handle, parameters.type)->operation;
    operation = operation_for(parameters, &operation);
}

CUgraphNodeParams add(CUgraphNode* handle, CUgraph graph_handle, const CUgraphNode* after, size_t count, const CUgraphNodeParams& parameters) {
    CUgraphNode& result = at(handle);
    auto graph = find<Graph>(graph_handle);
    Operation operation = operation_for(parameters);
    for (const auto& body : operation.bodies)
        body->visit([&](const Graph& inner) { require(&inner != graph.get(), "a graph cannot hold itself"); });
    result = graph->add(std::move(operation), after, count);
    Node& node = *graph->nodes.back();
    if (node.operation.condition) node.operation.condition->has_node = true;
    for (const auto& body : node.operation.bodies) body->take_back();
    return parameters_of(node);
}

}  // namespace

Operation operation_for(const CUgraphNodeParams& parameters, const Operation* previous) {
    require(!previous || previous->type() == parameters.type, "the node is of another type");
    require(!previous || !(previous->memory || previous->condition), "this kind of node cannot be changed");
    Operation operation(parameters.type);
    operation.parameters = parameters;
    switch (parameters.type) {
        case CU_GRAPH_NODE_TYPE_EMPTY: break;
        case CU_GRAPH_NODE_TYPE_KERNEL: operation.launch = launch_for(parameters.kernel, previous); break;
        case CU_GRAPH_NODE_TYPE_MEMCPY:
        case CU_GRAPH_NODE_TYPE_MEMSET: task_for(operation, nullptr); break;  // Which checks it.
        case CU_GRAPH_NODE_TYPE_HOST: require(parameters.host.fn, "the function is null"); break;
        case CU_GRAPH_NODE_TYPE_GRAPH: operation.bodies = {child_for(parameters.graph)}; break;
        case CU_GRAPH_NODE_TYPE_WAIT_EVENT: operation.event = find<Event>(parameters.eventWait.event); break;
        case CU_GRAPH_NODE_TYPE_EVENT_RECORD: operation.event = find<Event>(parameters.eventRecord.event); break;
        case CU_GRAPH_NODE_TYPE_CONDITIONAL: add_bodies(operation); break;
        case CU_GRAPH_NODE_TYPE_MEM_FREE: return graph_free(parameters.free.dptr);
        case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
            operation = graph_allocation(parameters.alloc.poolProps, parameters.alloc.bytesize);
            for (size_t i = 0; i < parameters.alloc.accessDescCount; ++i) {
                is_device((&at(parameters.alloc.accessDescs))[i].location);
                operation.accesses.push_back(parameters.alloc.accessDescs[i]);
            }
            break;
        default: refuse("this type of node");
    }
    return operation;
}

CUgraphNodeParams general(const CUDA_KERNEL_NODE_PARAMS& k) {
    CUgraphNodeParams parameters = of_type(CU_GRAPH_NODE_TYPE_KERNEL);
    parameters.kernel = {k.func, k.gridDimX, k.gridDimY, k.gridDimZ, k.blockDimX, k.blockDimY, k.blockDimZ,
                         k.sharedMemBytes, k.kernelParams, k.extra, k.kern, k.ctx};
    return parameters;
}

CUgraphNodeParams general(const CUDA_MEMCPY3D& copy, CUcontext context) {
    CUgraphNodeParams parameters = of_type(CU_GRAPH_NODE_TYPE_MEMCPY);
    parameters.memcpy.copyParams = copy;
    parameters.memcpy.copyCtx = context;
    return parameters;
}

CUgraphNodeParams general(const CUDA_MEMSET_NODE_PARAMS& fill, CUcontext context) {
    CUgraphNodeParams parameters = of_type(CU_GRAPH_NODE_TYPE_MEMSET);
    parameters.memset = {fill.dst, fill.pitch, fill.value, fill.elementSize, fill.width, fill.height, context};
    return parameters;
}

CUgraphNodeParams general(const CUDA_HOST_NODE_PARAMS& call) {
    CUgraphNodeParams parameters = of_type(CU_GRAPH_NODE_TYPE_HOST);
    parameters.host.fn = call.fn;
    parameters.host.userData = call.userData;
    return parameters;
}

CUgraphNodeParams general(CUgraph child) {
    CUgraphNodeParams parameters = of_type(CU_GRAPH_NODE_TYPE_GRAPH);
    parameters.graph.graph = child;
    return parameters;
}

CUgraphNodeParams general(CUgraphNodeType type, CUevent event) {
    CUgraphNodeParams parameters = of_type(type);
    (type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ? parameters.eventWait.event : parameters.eventRecord.event) = event;
    return parameters;
}

#define NEW_NODE CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count

DRIVER_FUNCTION(cuGraphAddNode, 12020, (NEW_NODE, CUgraphNodeParams* parameters)) {
    CUgraphNodeParams added = add(node, graph, after, count, at(parameters));
    if (added.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) parameters->alloc.dptr = added.alloc.dptr;
    if (added.type == CU_GRAPH_NODE_TYPE_CONDITIONAL) parameters->conditional.phGraph_out = added.conditional.phGraph_out;
}

DRIVER_FUNCTION(cuGraphAddNode, 12030,
                (CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* edges, size_t count,
                 CUgraphNodeParams* parameters)) {
    check_edges(edges, count);
    cuGraphAddNode_12020(node, graph, after, count, parameters);
}

DRIVER_FUNCTION(cuGraphNodeSetParams, 12020, (CUgraphNode node, CUgraphNodeParams* parameters)) {
    set(node, at(parameters));
    for (const auto& body : find<Node>(node)->operation.bodies) body->take_back();
}

#if CUDA_VERSION >= 13040
DRIVER_FUNCTION(cuGraphAddNode, 13040,
                (CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* edges, size_t count,
                 CUgraphNodeParams* parameters)) {
    cuGraphAddNode_12030(node, graph, after, edges, count, parameters);
}

DRIVER_FUNCTION(cuGraphNodeSetParams, 13040, (CUgraphNode node, CUgraphNodeParams* parameters)) {
    cuGraphNodeSetParams_12020(node, parameters);
}
#endif

#if CUDA_VERSION >= 13020
DRIVER_FUNCTION(cuGraphNodeGetParams, 13020, (CUgraphNode node, CUgraphNodeParams* parameters)) {
    at(parameters) = parameters_of(*find<Node>(node));
}
#endif

DRIVER_FUNCTION(cuGraphNodeGetType, 10000, (CUgraphNode node, CUgraphNodeType* type)) { at(type) = find<Node>(node)->operation.type(); }

DRIVER_FUNCTION(cuGraphAddEmptyNode, 10000, (NEW_NODE)) { add(node, graph, after, count, of_type(CU_GRAPH_NODE_TYPE_EMPTY)); }

DRIVER_FUNCTION(cuGraphAddKernelNode, 12000, (NEW_NODE, const CUDA_KERNEL_NODE_PARAMS* kernel)) {
    add(node, graph, after, count, general(at(kernel)));
}

DRIVER_FUNCTION(cuGraphKernelNodeSetParams, 12000, (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel)) { set(node, general(at(kernel))); }

DRIVER_FUNCTION(cuGraphKernelNodeGetParams, 12000, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* kernel)) {
    auto k = get(node, CU_GRAPH_NODE_TYPE_KERNEL).kernel;
    at(kernel) = {k.func, k.gridDimX, k.gridDimY, k.gridDimZ, k.blockDimX, k.blockDimY, k.blockDimZ,
                  k.sharedMemBytes, k.kernelParams, k.extra, k.kern, k.ctx};
}

DRIVER_FUNCTION(cuGraphKernelNodeGetAttribute, 11000, (CUgraphNode node, CUkernelNodeAttrID id, CUkernelNodeAttrValue* value)) {
    const auto& attributes = node_of_type(node, CU_GRAPH_NODE_TYPE_KERNEL)->operation.launch->attributes;
    at(value) = attributes.count(id) ? attributes.at(id) : CUkernelNodeAttrValue{};
}

DRIVER_FUNCTION(cuGraphKernelNodeSetAttribute, 11000, (CUgraphNode node, CUkernelNodeAttrID id, const CUkernelNodeAttrValue* value)) {
    Operation& operation = node_of_type(node, CU_GRAPH_NODE_TYPE_KERNEL)->operation;
    auto launch = std::make_shared<KernelLaunch>(*operation.launch);
    launch->set_attribute(id, at(value));
    launch->check();
    operation.launch = launch;
}

DRIVER_FUNCTION(cuGraphAddMemcpyNode, 10000, (NEW_NODE, const CUDA_MEMCPY3D* copy, CUcontext context)) {
    add(node, graph, after, count, general(at(copy), context));
}

DRIVER_FUNCTION(cuGraphMemcpyNodeSetParams, 10000, (CUgraphNode node, const CUDA_MEMCPY3D* copy)) {
    set(node, general(at(copy), get(node, CU_GRAPH_NODE_TYPE_MEMCPY).memcpy.copyCtx));
}

DRIVER_FUNCTION(cuGraphMemcpyNodeGetParams, 10000, (CUgraphNode node, CUDA_MEMCPY3D* copy)) {
    at(copy) = get(node, CU_GRAPH_NODE_TYPE_MEMCPY).memcpy.copyParams;
}

DRIVER_FUNCTION(cuGraphAddMemsetNode, 10000, (NEW_NODE, const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext context)) {
    add(node, graph, after, count, general(at(fill), context));
}

DRIVER_FUNCTION(cuGraphMemsetNodeSetParams, 10000, (CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* fill)) {
    set(node, general(at(fill), get(node, CU_GRAPH_NODE_TYPE_MEMSET).memset.ctx));
}

DRIVER_FUNCTION(cuGraphMemsetNodeGetParams, 10000, (CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* fill)) {
    auto f = get(node, CU_GRAPH_NODE_TYPE_MEMSET).memset;
    at(fill) = {f.dst, f.pitch, f.value, f.elementSize, f.width, f.height};
}

DRIVER_FUNCTION(cuGraphAddHostNode, 10000, (NEW_NODE, const CUDA_HOST_NODE_PARAMS* call)) { add(node, graph, after, count, general(at(call))); }

DRIVER_FUNCTION(cuGraphHostNodeSetParams, 10000, (CUgraphNode node, const CUDA_HOST_NODE_PARAMS* call)) { set(node, general(at(call))); }

DRIVER_FUNCTION(cuGraphHostNodeGetParams, 10000, (CUgraphNode node, CUDA_HOST_NODE_PARAMS* call)) {
    auto host = get(node, CU_GRAPH_NODE_TYPE_HOST).host;
    at(call) = {host.fn, host.userData};
}

DRIVER_FUNCTION(cuGraphAddChildGraphNode, 10000, (NEW_NODE, CUgraph child)) { add(node, graph, after, count, general(child)); }

DRIVER_FUNCTION(cuGraphChildGraphNodeGetGraph, 10000, (CUgraphNode node, CUgraph* child)) {
    at(child) = get(node, CU_GRAPH_NODE_TYPE_GRAPH).graph.graph;
}

DRIVER_FUNCTION(cuGraphAddEventRecordNode, 11010, (NEW_NODE, CUevent event)) {
    add(node, graph, after, count, general(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event));
}

DRIVER_FUNCTION(cuGraphEventRecordNodeSetEvent, 11010, (CUgraphNode node, CUevent event)) {
    set(node, general(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event));
}

DRIVER_FUNCTION(cuGraphEventRecordNodeGetEvent, 11010, (CUgraphNode node, CUevent* event)) {
    at(event) = get(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD).eventRecord.event;
}

DRIVER_FUNCTION(cuGraphAddEventWaitNode, 11010, (NEW_NODE, CUevent event)) {
    add(node, graph, after, count, general(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event));
}

DRIVER_FUNCTION(cuGraphEventWaitNodeSetEvent, 11010, (CUgraphNode node, CUevent event)) {
    set(node, general(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event));
}

DRIVER_FUNCTION(cuGraphEventWaitNodeGetEvent, 11010, (CUgraphNode node, CUevent* event)) {
    at(event) = get(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT).eventWait.event;
}

DRIVER_FUNCTION(cuGraphAddMemAllocNode, 11040, (NEW_NODE, CUDA_MEM_ALLOC_NODE_PARAMS* memory)) {
    CUgraphNodeParams parameters = of_type(CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    parameters.alloc = {at(memory).poolProps, memory->accessDescs, memory->accessDescCount, memory->bytesize, 0};
    memory->dptr = add(node, graph, after, count, parameters).alloc.dptr;
}

DRIVER_FUNCTION(cuGraphMemAllocNodeGetParams, 11040, (CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* memory)) {
    auto m = get(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC).alloc;
    at(memory) = {m.poolProps, m.accessDescs, m.accessDescCount, m.bytesize, m.dptr};
}

DRIVER_FUNCTION(cuGraphAddMemFreeNode, 11040, (NEW_NODE, CUdeviceptr address)) {
    CUgraphNodeParams parameters = of_type(CU_GRAPH_NODE_TYPE_MEM_FREE);
    parameters.free.dptr = address;
    add(node, graph, after, count, parameters);
}

DRIVER_FUNCTION(cuGraphMemFreeNodeGetParams, 11040, (CUgraphNode node, CUdeviceptr* address)) {
    at(address) = get(node, CU_GRAPH_NODE_TYPE_MEM_FREE).free.dptr;
}

DRIVER_FUNCTION(cuGraphConditionalHandleCreate, 12030,
                (CUgraphConditionalHandle* handle, CUgraph graph, CUcontext context, unsigned value, unsigned flags)) {
    given_or_current(context);
    require(flags <= CU_GRAPH_COND_ASSIGN_DEFAULT, "a flag is unknown");
    auto condition = std::make_shared<Condition>();
    condition->default_value = value;
    condition->is_reset_at_launch = flags;
    at(handle) = condition->handle<CUgraphConditionalHandle>();
    find<Graph>(graph)->conditions.push_back(condition);
}

}  // namespace driver
