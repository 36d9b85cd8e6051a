// The paths through lowered code.
#pragma once

#include "../code.h"

namespace engine {

// For each instruction, whether a thread at `start` can come to it. Calls are stepped over, and returns are followed.
std::vector<bool> reachable_from(const Code& code, uint32_t start);

}  // namespace engine
