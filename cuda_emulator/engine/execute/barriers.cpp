#include "barriers.h"

#include "faults.h"
#include "paths.h"

namespace engine {
namespace {

[[noreturn]] void fail_at_barrier(const Block& block, unsigned thread, const Instruction& barrier,
                                  const std::string& why) {
    fail_at(block, thread, barrier, Fault::DIVERGENT_BARRIER, "Only some threads reach the barrier: " + why);
}

// The compiler joins `if (i >= n) { out[i] = 0; return; }` with a kernel's last store.
bool ends_merged_store(const Code& code, uint32_t exit) {
    return exit && code.instructions[exit - 1].merged && code.instructions[exit - 1].mode.access_bytes;
}

// CUDA opens a barrier without the threads that have ended, which `if (i >= n) return;` relies on. But a thread
// that ends where the barrier leads has gone around it, or has left its loop too soon.
void check_that_none_skipped(Block& block, const Barrier& barrier) {
    const Code& code = block.grid.code;
    for (const Warp& warp : block.warps) {
        const Mask absent = warp.present & ~barrier.arrived[warp.index];
        if (!absent) continue;
        if (!block.missed_barrier) block.missed_barrier = barrier.first;
        std::vector<bool>& follows = block.after_barrier[barrier.first];
        if (follows.empty()) follows = reachable_from(code, uint32_t(barrier.first - code.instructions.data()));
        for (unsigned lane : Lanes{absent})
            if (follows[warp.exits[lane]] && !ends_merged_store(code, warp.exits[lane]))
                fail_at_barrier(block, barrier.first_thread, *barrier.first,
                                "this thread waits there, but " + describe_thread(block.grid, warp.thread(lane)) +
                                    " ends without reaching it");
    }
}

}  // namespace

Barrier& arrive(Warp& warp, Mask lanes, uint32_t number, uint32_t expected) {
    Block& block = warp.block;
    const unsigned lane = lowest_bit(lanes);
    if (number >= block.barriers.size())
        fail(warp, lane, Fault::UNDEFINED, "There is no barrier " + std::to_string(number) + ": a block has 16");
    if (expected % WARP_SIZE)
        fail(warp, lane, Fault::UNDEFINED,
             "A barrier is for " + counted(expected, "thread") + ", which is not a multiple of 32");
    Barrier& barrier = block.barriers[number];
    if (!barrier.first) {
        barrier.first = warp.current;
        barrier.first_thread = warp.thread(lane);
        barrier.expected = expected;
        block.barriers_in_use |= bit(number);
    }
    const bool must_be_the_same = !expected && warp.current->mode.aligned && barrier.first->mode.aligned;
    const auto threads = [&](uint32_t count) { return count ? count : block.warps.size() * WARP_SIZE; };
    if ((must_be_the_same && barrier.first != warp.current) || threads(expected) != threads(barrier.expected))
        fail_at_barrier(block, warp.thread(lane), *warp.current,
                        "this thread waits there, but " + describe_thread(block.grid, barrier.first_thread) +
                            " waits at a different one, at " + describe_line(block.grid.code, *barrier.first));
    barrier.arrived[warp.index] |= lanes;
    if (barrier.expected) block.races.release(warp, barrier.clocks);
    return barrier;
}

void open_if_complete(Block& block, unsigned number) {
    Barrier& barrier = block.barriers[number];
    Mask complete = 0;  // A warp counts as 32 threads once all that are left of it have come.
    for (auto warp = block.warps.rbegin(); warp != block.warps.rend(); ++warp) {
        const bool has_more = warp->live & ~barrier.arrived[warp->index];
        if (has_more && !barrier.expected) return;
        if (!has_more && barrier.arrived[warp->index]) complete |= bit(warp->index);
    }
    if (count_bits(complete) * WARP_SIZE < barrier.expected) return;

    if (!barrier.expected) {
        check_that_none_skipped(block, barrier);
        block.races.synchronise_block();
    }
    for (unsigned index : Lanes{complete}) {
        Warp& warp = block.warps[index];
        const Mask waiting = barrier.waiting[index];
        if (barrier.expected && waiting) block.races.acquire(warp, barrier.clocks);
        if (barrier.result)
            for (unsigned lane : Lanes{waiting})
                warp.operand_of(lane, 0) = barrier.result(barrier.votes, barrier.voters);
        warp.waiting &= ~waiting;
        barrier.arrived[index] = barrier.waiting[index] = 0;
    }
    // Part of another warp may have come already, for the next time.
    for (const Warp& warp : block.warps)
        if (barrier.arrived[warp.index]) return;
    barrier = {};
    block.barriers_in_use &= ~bit(number);
}

void fail_for_deadlock(const Block& block) {
    const auto stuck = [&](const Warp& warp, unsigned lane, const std::string& what) {
        fail_at(block, warp.thread(lane), *warp.waits[lane].instruction, Fault::DIVERGENT_BARRIER, what);
    };
    const auto waits_elsewhere = [&](const Warp& warp, unsigned lane) {
        return describe_thread(block.grid, warp.thread(lane)) + " waits at " +
               describe_line(block.grid.code, *warp.waits[lane].instruction);
    };
    for (const Warp& warp : block.warps) {
        if (!warp.gathering) continue;
        const unsigned lane = lowest_bit(warp.gathering);
        const Warp::Wait& own = warp.waits[lane];
        for (unsigned other : Lanes{own.members & warp.live}) {
            const Warp::Wait& theirs = warp.waits[other];
            if (theirs.finish == own.finish && !((theirs.members ^ own.members) & warp.live)) continue;
            stuck(warp, lane,
                  "Only some lanes of the mask " + hexadecimal(own.members) +
                      " reach the warp function: this thread waits there, but " + waits_elsewhere(warp, other) +
                      (theirs.finish ? " with the mask " + hexadecimal(theirs.members) : ""));
        }
    }
    const Barrier& barrier = block.barriers[lowest_bit(block.barriers_in_use)];
    for (const Warp& warp : block.warps)
        if (const Mask absent = warp.live & ~barrier.arrived[warp.index])
            fail_at_barrier(block, barrier.first_thread, *barrier.first,
                            "this thread came to it, but " + waits_elsewhere(warp, lowest_bit(absent)));
    fail_at_barrier(block, barrier.first_thread, *barrier.first,
                    "it is for " + counted(barrier.expected, "thread") + ", and no more are left to come");
}

}  // namespace engine
