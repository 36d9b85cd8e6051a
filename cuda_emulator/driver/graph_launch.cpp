// Launching a graph: each node becomes queued work. A conditional node is one task, which runs its bodies.
#include <unordered_map>

#include "executable.h"
#include "memory.h"
#include "stream.h"

namespace driver {
namespace {

using Steps = std::vector<std::function<void()>>;

Task node_task(const Node& node, const Conditions& conditions);

void add_steps(Steps& steps, const Graph& graph, const Conditions& conditions) {
    for (const Node* node : graph.in_order(Graph::NEWEST_FIRST)) {
        if (node->operation.type() == CU_GRAPH_NODE_TYPE_GRAPH) add_steps(steps, *node->operation.bodies.front(), conditions);
        else if (Task task = node_task(*node, conditions); task.action) steps.push_back(std::move(task.action));
    }
}

Task conditional_task(const Operation& operation, const Conditions& conditions) {
    std::vector<Steps> bodies;
    for (const auto& body : operation.bodies) add_steps(bodies.emplace_back(), *body, conditions);
    return {Task::DEVICE, [bodies = std::move(bodies), condition = operation.condition, type = operation.parameters.conditional.type] {
        auto run = [&](size_t body) {
            require(!stop_request(), "Ctrl-C stopped a graph's conditional node", CUDA_ERROR_LAUNCH_FAILED);
            if (body < bodies.size())
                for (const auto& step : bodies[body]) step();
        };
        if (type == CU_GRAPH_COND_TYPE_IF) run(condition->value ? 0 : 1);
        else if (type != CU_GRAPH_COND_TYPE_WHILE) run(condition->value);
        else while (condition->value) run(0);
    }};
}

Task node_task(const Node& node, const Conditions& conditions) {
    const Operation& operation = node.operation;
    if (!node.is_enabled) return {};
    if (operation.condition) return conditional_task(operation, conditions);
    if (!operation.memory) return task_for(operation, conditions);
    auto action = operation.type() == CU_GRAPH_NODE_TYPE_MEM_ALLOC ? allocate_graph_memory : free_graph_memory;
    return {Task::INSTANT, [action, memory = operation.memory] { action(*memory); }};
}

class GraphLaunch {
public:
    // Whatever can fail does so here, before anything is queued.
    explicit GraphLaunch(const Graph& top) : top_(top) {
        top.visit([&](const Graph& graph) {
            for (const auto& condition : graph.conditions) (*conditions_)[condition->handle<uint64_t>()] = condition;
            user_objects_.insert(user_objects_.end(), graph.user_objects.begin(), graph.user_objects.end());
        });
        prepare(top);
    }

    WorkPtr queue_in(Stream& stream, const WorkPtr& previous_launch) {
        auto reset = [conditions = conditions_] {
            for (const auto& [handle, condition] : *conditions)
                if (condition->is_reset_at_launch) condition->value = condition->default_value;
        };
        Works ends = queue(top_, stream.append({Task::INSTANT, reset}, {previous_launch}));
        return stream.append({Task::INSTANT, [kept = std::move(user_objects_)] {}}, std::move(ends));
    }

private:
    void prepare(const Graph& graph) {
        for (const auto& node : graph.nodes) {
            if (node->operation.type() == CU_GRAPH_NODE_TYPE_GRAPH) prepare(*node->operation.bodies.front());
            tasks_[node.get()] = node_task(*node, conditions_);
        }
    }

    Works queue(const Graph& graph, const WorkPtr& start) {
        std::unordered_map<const Node*, WorkPtr> queued;
        Works ends{start};
        for (const Node* node : graph.in_order(Graph::OLDEST_FIRST)) {  // The queue then runs the newest first.
            const Operation& operation = node->operation;
            Works after{start};
            for (const Node* predecessor : node->predecessors) after.push_back(queued[predecessor]);
            if (operation.type() == CU_GRAPH_NODE_TYPE_WAIT_EVENT) after.push_back(operation.event->work);
            if (operation.type() == CU_GRAPH_NODE_TYPE_GRAPH) after = queue(*operation.bodies.front(), submit(start->context, {}, after));
            WorkPtr work = queued[node] = submit(start->context, std::move(tasks_[node]), after);
            if (operation.type() == CU_GRAPH_NODE_TYPE_EVENT_RECORD) operation.event->work = work, operation.event->captured = {};
            if (node->successors.empty()) ends.push_back(work);
        }
        return ends;
    }

    const Graph& top_;
    Conditions conditions_ = std::make_shared<Conditions::element_type>();
    std::vector<std::shared_ptr<UserObject>> user_objects_;
    std::unordered_map<const Node*, Task> tasks_;
};

// CUDA refuses a launch that would allocate what an earlier launch has left allocated.
void check_memory_is_free(const Executable& executable) {
    if (executable.flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) return;
    executable.graph->visit([](const Graph& graph) {
        for (const auto& node : graph.nodes)
            require(node->operation.type() != CU_GRAPH_NODE_TYPE_MEM_ALLOC || !node->operation.memory->awaits_free,
                    "an earlier launch allocated memory that has not been freed");
    });
}

void note_memory(const Graph& top) {
    for (CUgraphNodeType type : {CU_GRAPH_NODE_TYPE_MEM_ALLOC, CU_GRAPH_NODE_TYPE_MEM_FREE}) {
        top.visit([&](const Graph& graph) {
            for (const auto& node : graph.nodes)
                if (node->operation.type() == type) node->operation.memory->awaits_free = type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
        });
    }
}

}  // namespace

DRIVER_FUNCTION(cuGraphLaunch, 10000, (CUgraphExec handle, CUstream stream_handle)) {
    auto executable = find<Executable>(handle);
    auto stream = find_stream(stream_handle);
    stream->refuse_if_capturing("launch a graph: add it as a child");
    check_memory_is_free(*executable);
    executable->last_launch = GraphLaunch(*executable->graph).queue_in(*stream, executable->last_launch);
    note_memory(*executable->graph);
    wait_if_queue_is_full();
}

DRIVER_FUNCTION(cuGraphUpload, 11010, (CUgraphExec handle, CUstream stream_handle)) {
    auto executable = find<Executable>(handle);
    auto stream = find_stream(stream_handle);
    stream->refuse_if_capturing("upload a graph");
    executable->last_launch = stream->append({}, {executable->last_launch});
}

}  // namespace driver
