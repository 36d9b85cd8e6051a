// Text that a kernel points to, and printf's formatting.
#pragma once

#include "machine.h"

namespace engine {

std::string read_string(Warp& warp, unsigned lane, uint64_t address, size_t longest = SIZE_MAX);

struct Formatted {
    std::string text;
    int arguments_used = 0;
};

// The arguments lie at `arguments`, each aligned to its size.
Formatted format_text(Warp& warp, unsigned lane, const std::string& format, uint64_t arguments);

}  // namespace engine
