// Lays out a block's shared memory, and gives its warps their turns.
#include <algorithm>

#include "barriers.h"

namespace engine {

Block::Block(Grid& owner) : grid(owner), slots(FIRST_VARIABLE_SLOT) {
    uint32_t end = 0;
    const auto add = [&](uint32_t slot, uint32_t size, const std::string* name) {
        if (slot >= slots.size()) slots.resize(slot + 1);
        slots[slot] = {end, size, name};
        end += uint32_t(round_up(size, 16));
    };
    for (const SharedVariable& variable : grid.program.shared) add(variable.slot, variable.size, &variable.name);
    add(DYNAMIC_SLOT, grid.launch.dynamic_shared_bytes, nullptr);
    shared.resize(end / sizeof(uint64_t));

    const auto count = unsigned(round_up(grid.threads_per_block(), WARP_SIZE) / WARP_SIZE);
    races.watch(shared_bytes(), end, grid.program.smallest_shared_access, count);
    warps.reserve(count);
    for (unsigned number = 0; number < count; ++number) warps.emplace_back(*this, number);
}

void Block::start(uint64_t block_index) {
    index = block_index;
    position = position_in(grid.launch.grid, index);
    std::fill(shared.begin(), shared.end(), POISON);
    races.start_block();
    for (unsigned number : Lanes{barriers_in_use}) barriers[number] = {};
    barriers_in_use = 0;
    missed_barrier = nullptr;
    for (Warp& warp : warps) warp.start();
}

bool Block::run() {
    polled = false;
    bool ran = false;
    for (Warp& warp : warps) ran |= warp.run();
    if (std::none_of(warps.begin(), warps.end(), [](const Warp& warp) { return warp.live; })) return true;
    if (!ran) fail_for_deadlock(*this);
    return false;
}

}  // namespace engine
