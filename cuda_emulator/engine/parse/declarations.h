// Reads declarations of variables, parameters and registers.
#pragma once

#include "lexer.h"
#include "syntax.h"

namespace engine::ptx {

// What stands before the names: ".global .align 4 .v2 .f32".
struct DeclaredType {
    Space space = Space::GLOBAL;
    uint64_t scalar_size = 0, vector_length = 1, alignment = 0;
    bool is_float = false, managed = false;
    std::string unsupported;
};

bool starts_declaration(const Lexer& lexer);
DeclaredType read_declared_type(Lexer& lexer);
Declaration read_declarator(Lexer& lexer, const DeclaredType& type);  // "table[4] = {1, 2, 3, 4}"

}  // namespace engine::ptx
