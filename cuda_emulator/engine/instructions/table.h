// The table of every instruction that is emulated. What is not in it is refused.
#pragma once

#include <unordered_map>

#include "../code.h"

namespace engine {

// One way to write an instruction.
struct Form {
    std::string opcode;  // With the modifiers that it must have, in order: "mul.lo.s32".
    // A letter for each operand, and braces around a vector:
    //   d     a register that is written      D  the same, or a pair "d|p"
    //   i, l  32 or 64 bits that are read     f, F  the same, where an integer constant stands for a float
    //   a     an address                      t, T  a label, or a table of labels
    std::string operands;
    Handler run;
    std::string options;  // Modifiers that it may have, anywhere: ".rn.ftz". They set its Mode.
    Mode mode = {};
    Flow flow = Flow::NEXT;
};

class Table {
public:
    Form& add(const std::string& opcode, std::string operands, Handler run, std::string options = "");
    // The forms that `opcode` spells, each with the mode that its options give.
    std::vector<Form> find(std::string_view opcode) const;

private:
    std::unordered_map<std::string, std::vector<Form>> forms_;  // By the opcode's first word.
};

const Table& instruction_table();

// Each is in the file of its name.
void add_atomics(Table& table);
void add_bit_operations(Table& table);
void add_comparisons(Table& table);
void add_conversions(Table& table);
void add_floats(Table& table);
void add_flow(Table& table);
void add_halves(Table& table);
void add_integers(Table& table);
void add_memory(Table& table);
void add_memory_barriers(Table& table);
void add_moves(Table& table);
void add_warp_functions(Table& table);

inline const std::string ROUNDINGS = ".rn.rz.rm.rp";
inline const std::string SPACES = ".global.shared.shared::cta";
inline const std::string ORDERS = ".relaxed.acquire.release.acq_rel.cta.gpu.sys";

}  // namespace engine
