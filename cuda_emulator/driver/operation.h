// One thing that a stream or a graph's node does.
#pragma once

#include <map>

#include "queue.h"

namespace driver {

struct Allocation;
struct Condition;
struct Event;
struct Graph;
struct KernelLaunch;

struct Operation {
    explicit Operation(CUgraphNodeType type) { parameters.type = type; }
    CUgraphNodeType type() const { return parameters.type; }

    CUgraphNodeParams parameters{};  // All there is to a copy, a fill or a host function.
    std::shared_ptr<const KernelLaunch> launch;
    std::shared_ptr<Event> event;
    std::shared_ptr<Allocation> memory;
    std::vector<CUmemAccessDesc> accesses;
    std::shared_ptr<Condition> condition;
    std::vector<std::shared_ptr<Graph>> bodies;
};

using Conditions = std::shared_ptr<std::map<uint64_t, std::shared_ptr<Condition>>>;

// These check their arguments and find the memory now; the task runs later.
Task kernel_task(std::shared_ptr<const KernelLaunch> launch, Conditions conditions);
Task copy_task(const CUDA_MEMCPY3D& copy);
Task fill_task(const CUDA_MEMSET_NODE_PARAMS_v2& fill);
Task task_for(const Operation& operation, const Conditions& conditions);  // One of those, or a host function.

}  // namespace driver
