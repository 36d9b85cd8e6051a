// The registers that tell a thread where it is.
#pragma once

#include "machine.h"

namespace engine {

struct SpecialRegister {
    std::string_view name;
    uint64_t (*value)(const Warp& warp, unsigned lane);
    bool depends_on_block = false;  // These are the same in all its lanes.
};

extern const SpecialRegister SPECIAL_REGISTERS[];
std::optional<unsigned> find_special_register(std::string_view name);

}  // namespace engine
