#include "paths.h"

#include <utility>

namespace engine {

std::vector<bool> reachable_from(const Code& code, uint32_t start) {
    const std::vector<Instruction>& instructions = code.instructions;
    std::vector<bool> reached(instructions.size());
    std::vector<uint32_t> pending{start}, owners(instructions.size());
    std::vector<std::vector<uint32_t>> returns(code.functions.size());  // Where each function goes back to.
    uint32_t owner = 0;
    for (uint32_t at = 0; at < instructions.size(); ++at) {
        while (owner + 1 < code.functions.size() && code.functions[owner + 1].entry <= at) ++owner;
        owners[at] = owner;
        if (instructions[at].flow != Flow::CALL) continue;
        if (const std::optional<uint32_t> callee = code.calls[instructions[at].target].callee)
            returns[*callee].push_back(at + 1);
    }

    const auto add = [&](const std::vector<uint32_t>& places) {
        pending.insert(pending.end(), places.begin(), places.end());
    };
    while (!pending.empty()) {
        const uint32_t at = pending.back();
        pending.pop_back();
        if (reached[at]) continue;
        reached[at] = true;
        const Instruction& instruction = instructions[at];
        const Flow flow = instruction.flow;
        if (flow == Flow::JUMP) pending.push_back(instruction.target);
        if (flow == Flow::JUMP_BY_TABLE) add(code.jump_tables[instruction.target]);
        if (flow == Flow::RETURN) add(std::exchange(returns[owners[at]], {}));
        if (instruction.guarded || flow == Flow::NEXT || flow == Flow::CALL) pending.push_back(at + 1);
    }
    return reached;
}

}  // namespace engine
