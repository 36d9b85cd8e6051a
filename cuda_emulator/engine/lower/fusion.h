// A product and a sum that name no rounding may be fused, and the GPU's assembler does fuse them.
#pragma once

#include "../parse/syntax.h"

namespace engine {

struct Fusion {
    std::map<size_t, std::vector<ptx::Statement>> replacements;  // By the index of the statement that they replace.
    uint32_t registers = 0;                                      // The function's, and those added.
};

Fusion fuse_products(const ptx::Function& function);

}  // namespace engine
