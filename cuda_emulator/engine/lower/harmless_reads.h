// Reads of shared memory that may overlap another thread's write in a correct program.
#pragma once

#include "../parse/syntax.h"

namespace engine {

// For each statement, whether it is such a read. The search for races leaves these out.
std::vector<bool> find_harmless_reads(const ptx::Function& function);

}  // namespace engine
