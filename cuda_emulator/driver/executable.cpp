// Instantiating a graph, and changing the result.
#include "executable.h"

#include <unordered_map>

#include "module.h"
#include "stream.h"

namespace driver {
namespace {

void check_conditional_body(const Graph& body) {
    body.visit([](const Graph& graph) {
        for (const auto& node : graph.nodes) {
            const Operation& operation = node->operation;
            require(!operation.event && !operation.memory && operation.type() != CU_GRAPH_NODE_TYPE_HOST,
                    "a conditional node cannot hold events, host functions, allocations or frees");
        }
    });
}

void check_structure(const Graph& top) {
    top.visit([](const Graph& graph) {
        graph.in_order(Graph::OLDEST_FIRST);
        for (const auto& condition : graph.conditions) require(condition->has_node, "a conditional handle has no node");
        for (const auto& node : graph.nodes) {
            for (const auto& body : node->operation.bodies) {
                require(find_if_alive<Graph>(body->handle<CUgraph>()) != nullptr, "the capture of a node's body failed");
                if (node->operation.condition) check_conditional_body(*body);
            }
        }
    });
}

std::unordered_map<const Node*, size_t> positions_in(const Graph& graph) {
    std::unordered_map<const Node*, size_t> positions;
    for (const auto& node : graph.nodes) positions.emplace(node.get(), positions.size());
    return positions;
}

// Nodes correspond by the order in which they were added.
CUgraphExecUpdateResultInfo difference(const Graph& old, const Graph& fresh) {
    if (old.nodes.size() != fresh.nodes.size()) return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
    auto old_positions = positions_in(old), fresh_positions = positions_in(fresh);
    for (size_t i = 0; i < old.nodes.size(); ++i) {
        const Node &before = *old.nodes[i], &after = *fresh.nodes[i];
        const Operation &was = before.operation, &is = after.operation;
        auto because = [&](CUgraphExecUpdateResult result) { return CUgraphExecUpdateResultInfo{result, after.handle<CUgraphNode>(), nullptr}; };
        if (before.predecessors.size() != after.predecessors.size()) return because(CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
        for (size_t edge = 0; edge < before.predecessors.size(); ++edge)
            if (old_positions[before.predecessors[edge]] != fresh_positions[after.predecessors[edge]])
                return because(CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
        if (was.type() != is.type()) return because(CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
        if (was.launch && was.launch->is_cooperative() != is.launch->is_cooperative())
            return because(CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED);
        if (was.bodies.size() != is.bodies.size() || (was.condition && was.parameters.conditional.type != is.parameters.conditional.type))
            return because(CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED);
        for (size_t body = 0; body < was.bodies.size(); ++body)
            if (auto inner = difference(*was.bodies[body], *is.bodies[body]); inner.result) return inner;
    }
    return {};
}

// The program goes on naming nodes by those that were instantiated.
void inherit_names(Graph& fresh, const Graph& old) {
    for (size_t i = 0; i < old.nodes.size(); ++i) {
        Node &after = *fresh.nodes[i], &before = *old.nodes[i];
        after.original = before.original;
        after.is_enabled = before.is_enabled;
        for (size_t body = 0; body < after.operation.bodies.size(); ++body)
            inherit_names(*after.operation.bodies[body], *before.operation.bodies[body]);
    }
}

Node& counterpart(CUgraphExec executable, CUgraphNode original) {
    Node* found = nullptr;
    find<Node>(original);
    find<Executable>(executable)->graph->visit([&](const Graph& graph) {
        for (const auto& node : graph.nodes)
            if (node->original == original) found = node.get();
    });
    require(found, "the node is not of the graph that was instantiated");
    return *found;
}

Node& switchable(CUgraphExec executable, CUgraphNode original) {
    Node& node = counterpart(executable, original);
    CUgraphNodeType type = node.operation.type();
    require(type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET,
            "only kernels, copies and fills can be disabled");
    return node;
}

void set(CUgraphExec executable, CUgraphNode original, const CUgraphNodeParams& parameters) {
    Operation& operation = counterpart(executable, original).operation;
    Operation changed = operation_for(parameters, &operation);
    if (!changed.bodies.empty()) {
        require(!difference(*operation.bodies.front(), *changed.bodies.front()).result, "the child graph has another structure");
        changed.bodies.front() = changed.bodies.front()->copy();
        inherit_names(*changed.bodies.front(), *operation.bodies.front());
    }
    operation = std::move(changed);
}

}  // namespace

DRIVER_FUNCTION(cuGraphInstantiateWithFlags, 11040, (CUgraphExec* handle, CUgraph graph_handle, unsigned long long flags)) {
    CUgraphExec& result = at(handle);
    auto graph = find<Graph>(graph_handle);
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) refuse("graphs that kernels launch");
    check_structure(*graph);
    require(!graph->is_unique() || !find_if_alive<Executable>(graph->last_executable),
            "a graph with memory nodes or conditional nodes can have only one executable at a time", CUDA_ERROR_NOT_SUPPORTED);
    auto executable = std::make_shared<Executable>();
    executable->graph = graph->copy();
    executable->flags = flags & ~uint64_t{CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD};
    result = graph->last_executable = executable->hand_out<CUgraphExec>();
}

DRIVER_FUNCTION(cuGraphInstantiateWithParams, 12000, (CUgraphExec* handle, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* parameters)) {
    at(parameters).result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    parameters->hErrNode_out = nullptr;
    if (parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) find_stream(parameters->hUploadStream);
    cuGraphInstantiateWithFlags_11040(handle, graph, parameters->flags);
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
}

DRIVER_FUNCTION(cuGraphExecDestroy, 10000, (CUgraphExec executable)) { find<Executable>(executable)->destroy_handle(); }

DRIVER_FUNCTION(cuGraphExecGetFlags, 12000, (CUgraphExec executable, cuuint64_t* flags)) { at(flags) = find<Executable>(executable)->flags; }

#if CUDA_VERSION >= 13010
DRIVER_FUNCTION(cuGraphExecGetId, 13010, (CUgraphExec executable, unsigned* id)) { at(id) = unsigned(find<Executable>(executable)->id()); }
#endif

DRIVER_FUNCTION(cuGraphExecUpdate, 12000, (CUgraphExec handle, CUgraph source_handle, CUgraphExecUpdateResultInfo* outcome)) {
    at(outcome) = {CU_GRAPH_EXEC_UPDATE_ERROR, nullptr, nullptr};
    auto executable = find<Executable>(handle);
    auto source = find<Graph>(source_handle);
    check_structure(*source);
    *outcome = difference(*executable->graph, *source);
    require(!outcome->result, "the graph differs from the executable in more than its parameters", CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    auto fresh = source->copy();
    inherit_names(*fresh, *executable->graph);
    executable->graph = fresh;
}

DRIVER_FUNCTION(cuGraphNodeSetEnabled, 11060, (CUgraphExec executable, CUgraphNode node, unsigned is_enabled)) {
    switchable(executable, node).is_enabled = is_enabled;
}

DRIVER_FUNCTION(cuGraphNodeGetEnabled, 11060, (CUgraphExec executable, CUgraphNode node, unsigned* is_enabled)) {
    at(is_enabled) = switchable(executable, node).is_enabled;
}

#define ITS_NODE CUgraphExec executable, CUgraphNode node

DRIVER_FUNCTION(cuGraphExecNodeSetParams, 12020, (ITS_NODE, CUgraphNodeParams* parameters)) { set(executable, node, at(parameters)); }

DRIVER_FUNCTION(cuGraphExecKernelNodeSetParams, 12000, (ITS_NODE, const CUDA_KERNEL_NODE_PARAMS* kernel)) {
    set(executable, node, general(at(kernel)));
}

DRIVER_FUNCTION(cuGraphExecMemcpyNodeSetParams, 10020, (ITS_NODE, const CUDA_MEMCPY3D* copy, CUcontext context)) {
    set(executable, node, general(at(copy), context));
}

DRIVER_FUNCTION(cuGraphExecMemsetNodeSetParams, 10020, (ITS_NODE, const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext context)) {
    set(executable, node, general(at(fill), context));
}

DRIVER_FUNCTION(cuGraphExecHostNodeSetParams, 10020, (ITS_NODE, const CUDA_HOST_NODE_PARAMS* call)) { set(executable, node, general(at(call))); }

DRIVER_FUNCTION(cuGraphExecChildGraphNodeSetParams, 11010, (ITS_NODE, CUgraph child)) { set(executable, node, general(child)); }

DRIVER_FUNCTION(cuGraphExecEventRecordNodeSetEvent, 11010, (ITS_NODE, CUevent event)) {
    set(executable, node, general(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event));
}

DRIVER_FUNCTION(cuGraphExecEventWaitNodeSetEvent, 11010, (ITS_NODE, CUevent event)) {
    set(executable, node, general(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event));
}

}  // namespace driver
