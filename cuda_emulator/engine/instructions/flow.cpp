// Branches, barriers and the end of a thread.
#include <algorithm>

#include "../execute/barriers.h"
#include "../execute/calls.h"
#include "../execute/faults.h"
#include "table.h"

namespace engine {
namespace {

void branch(Warp& warp, const Instruction& instruction, Mask lanes) { warp.jump(lanes, instruction.target); }

void branch_by_table(Warp& warp, const Instruction& instruction, Mask lanes) {
    const std::vector<uint32_t>& targets = warp.block.grid.code.jump_tables[instruction.target];
    for (unsigned lane : Lanes{lanes}) {
        const auto index = uint32_t(warp.row(instruction.operands[0])[lane]);
        if (index >= targets.size())
            fail(
                warp, lane, Fault::UNDEFINED,
                "A branch takes entry " + std::to_string(index) + " of a table of " + counted(targets.size(), "label"));
        warp.jump(bit(lane), targets[index]);
    }
}

void end_threads(Warp& warp, const Instruction&, Mask lanes) { warp.exit(lanes); }
void trap(Warp& warp, const Instruction&, Mask lanes) {
    fail(warp, lowest_bit(lanes), Fault::TRAP, "The kernel ran a trap instruction");
}

// A lane repeats the instruction until its time is up, so that the others run meanwhile.
void sleep(Warp& warp, const Instruction& instruction, Mask lanes) {
    constexpr uint32_t LONGEST = 1'000'000;
    const uint64_t now = device_time();
    Mask asleep = 0;
    for (unsigned lane : Lanes{lanes}) {
        uint64_t& wakes_at = warp.wakes_at[lane];
        if (!wakes_at) wakes_at = now + std::min(uint32_t(warp.row(instruction.operands[0])[lane]), LONGEST);
        if (now < wakes_at) asleep |= bit(lane);
        else wakes_at = 0;
    }
    warp.note_poll();
    if (asleep) warp.jump(asleep, warp.instruction_index());
}

uint64_t count_votes(uint32_t votes, uint32_t) { return votes; }
uint64_t all_votes(uint32_t votes, uint32_t voters) { return votes == voters; }
uint64_t any_vote(uint32_t votes, uint32_t) { return votes != 0; }

// The operands are: a result if it votes, the barrier's number, how many threads if `sized`, and the vote.
template <bool sized, bool waits, uint64_t (*result)(uint32_t, uint32_t) = nullptr>
void barrier(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Register* operands = &instruction.operands[instruction.written];
    const unsigned lane = lowest_bit(lanes);
    const auto number = uint32_t(warp.row(operands[0])[lane]);
    Barrier& reached = arrive(warp, lanes, number, sized ? uint32_t(warp.row(operands[1])[lane]) : 0);
    if (instruction.written) {
        reached.result = result;
        reached.votes += count_bits(lanes & warp.lanes_where(operands[1 + sized]));
        reached.voters += count_bits(lanes);
    }
    if (waits) {
        reached.waiting[warp.index] |= lanes;
        warp.wait(lanes);
    }
    open_if_complete(warp.block, number);
}

}  // namespace

void add_flow(Table& table) {
    table.add("bra", "t", branch, ".uni").flow = Flow::JUMP;
    table.add("brx.idx", "iT", branch_by_table, ".uni").flow = Flow::JUMP_BY_TABLE;
    table.add("ret", "", return_to_caller, ".uni").flow = Flow::RETURN;
    table.add("exit", "", end_threads).flow = Flow::EXIT;
    table.add("trap", "", trap).flow = Flow::EXIT;
    table.add("brkpt", "", trap).flow = Flow::EXIT;
    table.add("nanosleep.u32", "i", sleep);

    for (const std::string name : {"bar", "barrier"}) {
        const auto add = [&](const char* variant, const char* operands, Handler run) {
            table.add(name + variant, operands, run, ".cta.aligned").mode.aligned = name == "bar";
        };
        add(".sync", "i", barrier<false, true>);
        add(".sync", "ii", barrier<true, true>);
        add(".arrive", "ii", barrier<true, false>);
        add(".red.popc.u32", "dii", barrier<false, true, count_votes>);
        add(".red.popc.u32", "diii", barrier<true, true, count_votes>);
        add(".red.and.pred", "dii", barrier<false, true, all_votes>);
        add(".red.and.pred", "diii", barrier<true, true, all_votes>);
        add(".red.or.pred", "dii", barrier<false, true, any_vote>);
        add(".red.or.pred", "diii", barrier<true, true, any_vote>);
    }
}

}  // namespace engine
