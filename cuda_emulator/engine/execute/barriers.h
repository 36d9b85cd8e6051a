// The barriers of a block, and what is said when its threads cannot pass one.
#pragma once

#include "machine.h"

namespace engine {

// Counts `lanes` in at a barrier for `expected` threads, or for the whole block if that is 0.
Barrier& arrive(Warp& warp, Mask lanes, uint32_t number, uint32_t expected);
void open_if_complete(Block& block, unsigned number);
[[noreturn]] void fail_for_deadlock(const Block& block);

}  // namespace engine
