// Follows the paths from each barrier, to tell a thread that returns early from one that goes around a barrier.
#include <utility>

#include "lowering.h"

namespace engine {

void mark_what_follows_barriers(Code& code) {
    std::vector<Instruction>& instructions = code.instructions;
    std::vector<uint32_t> pending, owners(instructions.size());
    std::vector<std::vector<uint32_t>> returns(code.functions.size());  // Where each function goes back to.
    uint32_t owner = 0;
    for (uint32_t at = 0; at < instructions.size(); ++at) {
        while (owner + 1 < code.functions.size() && code.functions[owner + 1].entry <= at) ++owner;
        owners[at] = owner;
        if (instructions[at].flow == Flow::BARRIER) pending.push_back(at);
        if (instructions[at].flow != Flow::CALL) continue;
        if (const std::optional<uint32_t> callee = code.calls[instructions[at].target].callee) returns[*callee].push_back(at + 1);
    }

    const auto add = [&](const std::vector<uint32_t>& places) { pending.insert(pending.end(), places.begin(), places.end()); };
    while (!pending.empty()) {
        const uint32_t at = pending.back();
        pending.pop_back();
        Instruction& instruction = instructions[at];
        if (std::exchange(instruction.follows_barrier, true)) continue;
        const Flow flow = instruction.flow;
        if (flow == Flow::JUMP) pending.push_back(instruction.target);
        if (flow == Flow::JUMP_BY_TABLE) add(code.jump_tables[instruction.target]);
        if (flow == Flow::RETURN) add(std::exchange(returns[owners[at]], {}));
        if (instruction.guarded || flow == Flow::NEXT || flow == Flow::CALL || flow == Flow::BARRIER) pending.push_back(at + 1);
    }
}

}  // namespace engine
