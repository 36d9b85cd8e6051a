// Reads numbers, constant expressions and the operands of instructions.
#pragma once

#include "lexer.h"
#include "syntax.h"

namespace engine::ptx {

void check_nesting(const Lexer& lexer, size_t depth);
uint64_t read_integer(Lexer& lexer, uint64_t largest, const char* what);
Operand read_constant(Lexer& lexer, unsigned depth = 0);
uint64_t read_offset(Lexer& lexer);  // The "+4" after a name, if there is one.
Operand read_operand(Lexer& lexer, unsigned depth = 0);
std::vector<Operand> read_operands(Lexer& lexer, std::string_view closer, unsigned depth = 0);

// The bits of a constant as a float of 4 or 8 bytes.
uint64_t float_bits(const Operand& constant, size_t size);

}  // namespace engine::ptx
