// Turns the statements of a module's functions into instructions.
#pragma once

#include <set>

#include "../instructions/table.h"
#include "linker.h"

namespace engine {

// What a function asks of the kernels that can reach it.
struct Needs {
    std::string lacking;  // The first thing in it that is not emulated.
    std::set<uint32_t> callees;
    bool calls_through_pointers = false;
    std::map<uint32_t, SharedVariable> shared;  // By slot.
    unsigned smallest_shared_access = 4;
};

// What the functions of a module share while they are lowered.
struct ModuleLowering {
    Linker& linker;
    Code& code;
    std::vector<uint32_t> first_locations = {};  // Where each unit's begin in Code::locations.
    std::unordered_map<uint64_t, uint32_t> constant_rows = {};
    std::unordered_map<std::string, std::vector<Form>> forms = {};  // By opcode.
};

// Fills in Code::functions[index], and appends its instructions.
Needs lower_function(ModuleLowering& module, uint32_t index);

// Lets registers that live only between two labels share rows, and returns how many rows the frame then needs.
uint32_t share_rows(Instruction* first, Instruction* end, uint32_t rows, const std::vector<bool>& labelled);

}  // namespace engine
