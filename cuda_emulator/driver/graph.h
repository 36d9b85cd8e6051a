// Graphs. An executable graph is a private copy of one.
#pragma once

#include "operation.h"

namespace driver {

struct Condition : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_VALUE;
    static constexpr const char* NOUN = "a conditional handle";

    std::atomic<unsigned> value{0};
    unsigned default_value = 0;
    bool is_reset_at_launch = false, has_node = false;
};

struct UserObject;

struct Node : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_VALUE;
    static constexpr const char* NOUN = "a graph's node";

    Node(Graph& graph, Operation operation) : graph(graph), operation(std::move(operation)) {}

    Graph& graph;
    Operation operation;
    std::vector<Node*> predecessors, successors;
    unsigned local_id = 0;
    CUgraphNode original = nullptr;  // What it was copied from.
    bool is_enabled = true;
    std::vector<CUgraph> body_handles;  // For a conditional node's parameters to point to.
};

struct Graph : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_VALUE;
    static constexpr const char* NOUN = "a graph";

    std::vector<std::shared_ptr<Node>> nodes;
    std::vector<std::shared_ptr<UserObject>> user_objects;  // One entry for each reference.
    std::vector<std::shared_ptr<Condition>> conditions;
    unsigned nodes_added = 0;
    CUgraphExec last_executable = nullptr;

    CUgraphNode add(Operation operation, const CUgraphNode* after, size_t count);
    std::vector<Node*> own_nodes(const CUgraphNode* handles, size_t count) const;
    enum Preference { OLDEST_FIRST, NEWEST_FIRST };            // Among the nodes that may go next.
    std::vector<Node*> in_order(Preference preference) const;  // Throws on a cycle.
    std::shared_ptr<Graph> copy() const;
    std::shared_ptr<Graph> copy_for_program() const;  // Refuses what CUDA cannot clone.
    bool is_unique() const;                           // It has memory nodes or conditional nodes.

    // Itself, and the graphs inside it at any depth.
    void visit(const std::function<void(const Graph&)>& visitor) const;
};

void check_edges(const CUgraphEdgeData* edges, size_t count);

// What a node with these parameters does. `previous` is what it has done so far, if anything.
Operation operation_for(const CUgraphNodeParams& parameters, const Operation* previous = nullptr);

CUgraphNodeParams general(const CUDA_KERNEL_NODE_PARAMS& kernel);
CUgraphNodeParams general(const CUDA_MEMCPY3D& copy, CUcontext context);
CUgraphNodeParams general(const CUDA_MEMSET_NODE_PARAMS& fill, CUcontext context);
CUgraphNodeParams general(const CUDA_HOST_NODE_PARAMS& call);
CUgraphNodeParams general(CUgraph child);
CUgraphNodeParams general(CUgraphNodeType type, CUevent event);

Operation graph_allocation(const CUmemPoolProps& properties, uint64_t size);
Operation graph_free(CUdeviceptr address);
void allocate_graph_memory(Allocation& allocation);

}  // namespace driver
