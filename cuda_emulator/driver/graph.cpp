// A graph's structure: its nodes and edges.
#include "graph.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <unordered_map>

#include "module.h"

namespace driver {
namespace {

bool contains(const std::vector<Node*>& nodes, const Node* node) { return std::find(nodes.begin(), nodes.end(), node) != nodes.end(); }

void remove(std::vector<Node*>& nodes, const Node* node) { nodes.erase(std::find(nodes.begin(), nodes.end(), node)); }

void connect(Node& from, Node& to) {
    from.successors.push_back(&to);
    to.predecessors.push_back(&from);
}

bool is_memory_node(const Node& node) { return node.operation.memory != nullptr; }

void check_removable(const Graph& graph) {
    require(std::none_of(graph.nodes.begin(), graph.nodes.end(), [](const auto& node) { return is_memory_node(*node); }),
            "nothing can be removed from a graph that allocates or frees memory", CUDA_ERROR_NOT_SUPPORTED);
}

// With no place for them, only counts them.
void give_nodes(const std::vector<Node*>& nodes, CUgraphNode* place, CUgraphEdgeData* edges, size_t* count) {
    const size_t room = place ? at(count) : 0;
    for (size_t i = 0; i < room; ++i) {
        place[i] = i < nodes.size() ? nodes[i]->handle<CUgraphNode>() : nullptr;
        if (edges) edges[i] = {};
    }
    at(count) = place ? std::min(room, nodes.size()) : nodes.size();
}

std::string label_of(const Node& node) {
    switch (node.operation.type()) {
        case CU_GRAPH_NODE_TYPE_KERNEL: return node.operation.launch->kernel->compiled.name;
        case CU_GRAPH_NODE_TYPE_MEMCPY: return "copy";
        case CU_GRAPH_NODE_TYPE_MEMSET: return "fill";
        case CU_GRAPH_NODE_TYPE_HOST: return "host function";
        case CU_GRAPH_NODE_TYPE_GRAPH: return "child graph";
        case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return "wait for event";
        case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return "record event";
        case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return "allocate";
        case CU_GRAPH_NODE_TYPE_MEM_FREE: return "free";
        case CU_GRAPH_NODE_TYPE_CONDITIONAL: return "conditional";
        default: return "empty";
    }
}

std::string in_dot(const Graph& graph) {
    std::string text = "subgraph cluster_" + std::to_string(graph.id()) + " {\n";
    for (const auto& node : graph.nodes) {
        const std::string name = std::to_string(node->id());
        text += name + " [label=\"" + label_of(*node) + "\"];\n";
        for (const Node* next : node->successors) text += name + " -> " + std::to_string(next->id()) + ";\n";
        for (const auto& body : node->operation.bodies) text += in_dot(*body);
    }
    return text + "}\n";
}

}  // namespace

void check_edges(const CUgraphEdgeData* edges, size_t count) {
    for (size_t i = 0; edges && i < count; ++i)
        if (edges[i].from_port || edges[i].to_port || edges[i].type) refuse("programmatic dependencies");
}

std::vector<Node*> Graph::own_nodes(const CUgraphNode* handles, size_t count) const {
    std::vector<Node*> found;
    for (size_t i = 0; i < count; ++i) {
        found.push_back(find<Node>((&at(handles))[i]).get());
        require(&found.back()->graph == this, "a node belongs to another graph");
    }
    return found;
}

CUgraphNode Graph::add(Operation operation, const CUgraphNode* after, size_t count) {
    std::vector<Node*> predecessors = own_nodes(after, count), sorted = predecessors;
    std::sort(sorted.begin(), sorted.end());
    require(std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end(), "a dependency is given twice");
    auto node = std::make_shared<Node>(*this, std::move(operation));
    node->local_id = nodes_added++;
    for (Node* predecessor : predecessors) connect(*predecessor, *node);
    nodes.push_back(node);
    return node->handle<CUgraphNode>();
}

std::vector<Node*> Graph::in_order(Preference preference) const {
    std::unordered_map<const Node*, size_t> waiting_for;
    std::map<unsigned, Node*> ready;
    std::vector<Node*> order;
    for (const auto& node : nodes)
        if (!(waiting_for[node.get()] = node->predecessors.size())) ready[node->local_id] = node.get();
    while (!ready.empty()) {
        order.push_back(ready.extract(preference == OLDEST_FIRST ? ready.begin() : std::prev(ready.end())).mapped());
        for (Node* next : order.back()->successors)
            if (!--waiting_for[next]) ready[next->local_id] = next;
    }
    require(order.size() == nodes.size(), "the graph has a cycle");
    return order;
}

std::shared_ptr<Graph> Graph::copy() const {
    auto graph = std::make_shared<Graph>();
    graph->user_objects = user_objects;
    graph->conditions = conditions;
    graph->nodes_added = nodes_added;
    std::unordered_map<const Node*, Node*> copies;
    for (const auto& node : nodes) {
        auto copied = std::make_shared<Node>(*graph, node->operation);
        for (auto& body : copied->operation.bodies) body = body->copy();
        copied->local_id = node->local_id;
        copied->original = node->handle<CUgraphNode>();
        copies[node.get()] = copied.get();
        graph->nodes.push_back(std::move(copied));
    }
    for (const auto& node : nodes)
        for (const Node* predecessor : node->predecessors) connect(*copies[predecessor], *copies[node.get()]);
    return graph;
}

std::shared_ptr<Graph> Graph::copy_for_program() const {
    require(!is_unique(), "a graph with memory nodes or conditional nodes cannot be copied", CUDA_ERROR_NOT_SUPPORTED);
    return copy();
}

bool Graph::is_unique() const {
    bool is_found = false;
    visit([&](const Graph& graph) {
        for (const auto& node : graph.nodes) is_found |= is_memory_node(*node) || node->operation.condition;
    });
    return is_found;
}

void Graph::visit(const std::function<void(const Graph&)>& visitor) const {
    visitor(*this);
    for (const auto& node : nodes)
        for (const auto& body : node->operation.bodies) body->visit(visitor);
}

DRIVER_FUNCTION(cuGraphCreate, 10000, (CUgraph* graph, unsigned flags)) {
    require(graph && !flags, "the result is null, or the flags are not 0");
    *graph = std::make_shared<Graph>()->hand_out<CUgraph>();
}

DRIVER_FUNCTION(cuGraphClone, 10000, (CUgraph* clone, CUgraph graph)) {
    CUgraph& result = at(clone);
    result = find<Graph>(graph)->copy_for_program()->hand_out<CUgraph>();
}

DRIVER_FUNCTION(cuGraphDestroy, 10000, (CUgraph handle)) {
    auto graph = find<Graph>(handle);
    require(graph->is_handed_out(), "the graph belongs to a node, or to a capture");
    graph->destroy_handle();
}

DRIVER_FUNCTION(cuGraphNodeFindInClone, 10000, (CUgraphNode* result, CUgraphNode original, CUgraph clone)) {
    const auto& nodes = find<Graph>(clone)->nodes;
    auto found = std::find_if(nodes.begin(), nodes.end(), [&](const auto& node) { return original && node->original == original; });
    require(found != nodes.end(), "the graph has no copy of the node");
    at(result) = (*found)->handle<CUgraphNode>();
}

DRIVER_FUNCTION(cuGraphDestroyNode, 10000, (CUgraphNode handle)) {
    auto node = find<Node>(handle);
    check_removable(node->graph);
    for (Node* predecessor : node->predecessors) remove(predecessor->successors, node.get());
    for (Node* successor : node->successors) remove(successor->predecessors, node.get());
    auto& nodes = node->graph.nodes;
    nodes.erase(std::find(nodes.begin(), nodes.end(), node));
}

DRIVER_FUNCTION(cuGraphAddDependencies, 12030,
                (CUgraph handle, const CUgraphNode* from, const CUgraphNode* to, const CUgraphEdgeData* edges, size_t count)) {
    auto graph = find<Graph>(handle);
    check_edges(edges, count);
    std::vector<Node*> sources = graph->own_nodes(from, count), targets = graph->own_nodes(to, count);
    for (size_t i = 0; i < count; ++i) {
        require(sources[i] != targets[i] && !contains(targets[i]->predecessors, sources[i]), "an edge exists already, or joins a node to itself");
        connect(*sources[i], *targets[i]);
    }
}

DRIVER_FUNCTION(cuGraphRemoveDependencies, 12030,
                (CUgraph handle, const CUgraphNode* from, const CUgraphNode* to, const CUgraphEdgeData* edges, size_t count)) {
    auto graph = find<Graph>(handle);
    check_edges(edges, count);
    if (count) check_removable(*graph);
    std::vector<Node*> sources = graph->own_nodes(from, count), targets = graph->own_nodes(to, count);
    for (size_t i = 0; i < count; ++i) {
        require(contains(targets[i]->predecessors, sources[i]), "there is no such edge");
        remove(targets[i]->predecessors, sources[i]);
        remove(sources[i]->successors, targets[i]);
    }
}

DRIVER_FUNCTION(cuGraphGetNodes, 10000, (CUgraph graph, CUgraphNode* place, size_t* count)) {
    std::vector<Node*> nodes;
    for (const auto& node : find<Graph>(graph)->nodes) nodes.push_back(node.get());
    give_nodes(nodes, place, nullptr, count);
}

DRIVER_FUNCTION(cuGraphGetRootNodes, 10000, (CUgraph graph, CUgraphNode* place, size_t* count)) {
    std::vector<Node*> roots;
    for (const auto& node : find<Graph>(graph)->nodes)
        if (node->predecessors.empty()) roots.push_back(node.get());
    give_nodes(roots, place, nullptr, count);
}

DRIVER_FUNCTION(cuGraphGetEdges, 12030, (CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edges, size_t* count)) {
    require(!from == !to, "only one end of the edges has a place");
    std::vector<Node*> sources, targets;
    for (const auto& node : find<Graph>(graph)->nodes) {
        sources.insert(sources.end(), node->predecessors.begin(), node->predecessors.end());
        targets.resize(sources.size(), node.get());
    }
    size_t room = at(count);
    give_nodes(sources, from, edges, &room);
    give_nodes(targets, to, nullptr, count);
}

DRIVER_FUNCTION(cuGraphNodeGetDependencies, 12030, (CUgraphNode node, CUgraphNode* place, CUgraphEdgeData* edges, size_t* count)) {
    give_nodes(find<Node>(node)->predecessors, place, edges, count);
}

DRIVER_FUNCTION(cuGraphNodeGetDependentNodes, 12030, (CUgraphNode node, CUgraphNode* place, CUgraphEdgeData* edges, size_t* count)) {
    give_nodes(find<Node>(node)->successors, place, edges, count);
}

DRIVER_FUNCTION(cuGraphAddDependencies, 10000, (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count)) {
    cuGraphAddDependencies_12030(graph, from, to, nullptr, count);
}

DRIVER_FUNCTION(cuGraphRemoveDependencies, 10000, (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count)) {
    cuGraphRemoveDependencies_12030(graph, from, to, nullptr, count);
}

DRIVER_FUNCTION(cuGraphGetEdges, 10000, (CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count)) {
    cuGraphGetEdges_12030(graph, from, to, nullptr, count);
}

DRIVER_FUNCTION(cuGraphNodeGetDependencies, 10000, (CUgraphNode node, CUgraphNode* place, size_t* count)) {
    cuGraphNodeGetDependencies_12030(node, place, nullptr, count);
}

DRIVER_FUNCTION(cuGraphNodeGetDependentNodes, 10000, (CUgraphNode node, CUgraphNode* place, size_t* count)) {
    cuGraphNodeGetDependentNodes_12030(node, place, nullptr, count);
}

DRIVER_FUNCTION(cuGraphDebugDotPrint, 11030, (CUgraph graph, const char* path, unsigned)) {
    std::string text = "digraph {\n" + in_dot(*find<Graph>(graph)) + "}\n";
    std::FILE* file = std::fopen(&at(path), "w");
    bool is_written = file && std::fputs(text.c_str(), file) >= 0;
    if ((file && std::fclose(file)) || !is_written) fail(CUDA_ERROR_OPERATING_SYSTEM, std::string(path) + ": " + std::strerror(errno));
}

#if CUDA_VERSION >= 13010
DRIVER_FUNCTION(cuGraphGetId, 13010, (CUgraph graph, unsigned* id)) { at(id) = unsigned(find<Graph>(graph)->id()); }

DRIVER_FUNCTION(cuGraphNodeGetLocalId, 13010, (CUgraphNode node, unsigned* id)) { at(id) = find<Node>(node)->local_id; }

DRIVER_FUNCTION(cuGraphNodeGetToolsId, 13010, (CUgraphNode handle, unsigned long long* id)) {
    auto node = find<Node>(handle);
    at(id) = node->graph.id() << 32 | node->local_id;
}

DRIVER_FUNCTION(cuGraphNodeGetContainingGraph, 13010, (CUgraphNode node, CUgraph* graph)) {
    at(graph) = find<Node>(node)->graph.handle<CUgraph>();
}
#endif

}  // namespace driver
