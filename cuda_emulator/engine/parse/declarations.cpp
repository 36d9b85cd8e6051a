#include "declarations.h"

#include <algorithm>

#include "../bits.h"
#include "operands.h"

namespace engine::ptx {
namespace {

// Never destroyed: a thread may be loading while the process exits.
const auto& SPACES = *new std::map<std::string_view, Space>{
    {".global", Space::GLOBAL}, {".const", Space::CONSTANT},  {".shared", Space::SHARED},
    {".local", Space::LOCAL},   {".param", Space::PARAMETER}, {".reg", Space::REGISTER},
};

const auto& TYPE_SIZES = *new std::map<std::string_view, unsigned>{
    {".pred", 1}, {".b8", 1},    {".u8", 1},     {".s8", 1},      {".b16", 2},        {".u16", 2},
    {".s16", 2},  {".f16", 2},   {".bf16", 2},   {".b32", 4},     {".u32", 4},        {".s32", 4},
    {".f32", 4},  {".f16x2", 4}, {".b64", 8},    {".bf16x2", 4},  {".u64", 8},        {".s64", 8},
    {".f64", 8},  {".b128", 16}, {".texref", 8}, {".surfref", 8}, {".samplerref", 8},
};

uint64_t read_alignment(Lexer& lexer) {
    const uint64_t alignment = read_integer(lexer, 1 << 16, "an alignment");
    if (count_bits(alignment) != 1) reject(lexer.next().line, "an alignment is not a power of two");
    return alignment;
}

// "name+4" or "generic(name)+4"
Relocation read_address(Lexer& lexer, uint64_t at, uint64_t size, uint64_t shift) {
    std::string_view name = lexer.expect(Token::WORD, "a name");
    if (name == "generic" && lexer.accept("(")) {
        name = lexer.expect(Token::WORD, "a name");
        lexer.expect(")");
    }
    return {at, size, shift, read_offset(lexer), name};
}

void read_scalar(Lexer& lexer, const DeclaredType& type, Declaration& variable) {
    const uint64_t at = variable.first_bytes.size();
    uint64_t bits = 0;
    if (type.scalar_size > 8) reject(lexer.next().line, "a .b128 variable cannot have a first value");
    if (lexer.next().kind == Token::WORD) {
        variable.relocations.push_back(read_address(lexer, at, type.scalar_size, 0));
    } else {
        const Operand constant = read_constant(lexer);
        if (lexer.accept("(")) {  // 0xFF00(name) is one byte of an address.
            variable.relocations.push_back(read_address(lexer, at, 1, std::max(bit_width(constant.value) - 8, 0)));
            lexer.expect(")");
        } else {
            bits = type.is_float ? float_bits(constant, type.scalar_size) : constant.value;
        }
    }
    for (uint64_t i = 0; i < type.scalar_size; ++i) variable.first_bytes.push_back(std::byte(bits >> 8 * i));
}

// `sizes` has the bytes of the whole, of one row, and so on.
void read_first_value(Lexer& lexer, const DeclaredType& type, const std::vector<uint64_t>& sizes, size_t depth,
                      Declaration& variable) {
    if (depth == sizes.size()) return read_scalar(lexer, type, variable);
    const uint64_t start = variable.first_bytes.size();
    lexer.expect("{");
    if (lexer.accept("}") && depth == 0) return;
    for (uint64_t index = 0; index == 0 || lexer.accept(","); ++index) {
        if (depth + 1 < sizes.size()) {
            const uint64_t row = start + index * sizes[depth + 1];
            if (row > MAX_TEXT_BYTES)
                reject(lexer.next().line,
                       "a first value is past the limit of " + std::to_string(MAX_TEXT_BYTES) + " bytes");
            variable.first_bytes.resize(row);
        }
        read_first_value(lexer, type, sizes, depth + 1, variable);
    }
    lexer.expect("}");
    if (sizes[depth] && variable.first_bytes.size() - start > sizes[depth])
        reject(variable.line, quoted(variable.name) + " has more first values than elements");
}

}  // namespace

bool starts_declaration(const Lexer& lexer) { return SPACES.count(lexer.next().text); }

DeclaredType read_declared_type(Lexer& lexer) {
    if (!starts_declaration(lexer)) lexer.expected("a declaration");
    DeclaredType type;
    type.space = SPACES.at(lexer.take().text);
    while (lexer.next().kind == Token::DIRECTIVE) {
        if (lexer.accept(".align")) {
            type.alignment = read_alignment(lexer);
        } else if (lexer.accept(".ptr")) {  // What follows describes the memory that it points to.
            if (starts_declaration(lexer)) lexer.take();
            if (lexer.accept(".align")) read_alignment(lexer);
        } else if (lexer.accept(".attribute")) {
            lexer.expect("(");
            lexer.expect(".managed");
            lexer.expect(")");
            type.managed = true;
        } else if (lexer.at(".v2") || lexer.at(".v4")) {
            type.vector_length = lexer.take().text[2] - '0';
            if (type.space == Space::REGISTER) type.unsupported = "a vector register";
        } else if (TYPE_SIZES.count(lexer.next().text) && !type.scalar_size) {
            type.is_float = lexer.at(".f32") || lexer.at(".f64");
            type.scalar_size = TYPE_SIZES.at(lexer.take().text);
        } else {
            lexer.expected("a type");
        }
    }
    if (!type.scalar_size) lexer.expected("a type");
    return type;
}

Declaration read_declarator(Lexer& lexer, const DeclaredType& type) {
    Declaration variable;
    variable.line = lexer.next().line;
    variable.name = lexer.expect(Token::WORD, "a name");
    variable.space = type.space;
    variable.managed = type.managed;
    variable.size = type.scalar_size * type.vector_length;
    variable.alignment = type.alignment ? type.alignment : variable.size;

    std::vector<uint64_t> sizes;  // First the extents, with 0 for "[]".
    while (lexer.accept("[")) {
        check_nesting(lexer, sizes.size());
        sizes.push_back(
            sizes.empty() && lexer.at("]") ? 0 : read_integer(lexer, MAX_VARIABLE_BYTES, "the length of an array"));
        if (sizes.size() > 1 && !sizes.back())
            reject(variable.line, quoted(variable.name) + " has rows of no elements");
        lexer.expect("]");
    }
    uint64_t element_size = variable.size;
    for (auto size = sizes.rbegin(); size != sizes.rend(); ++size) {
        element_size = variable.size;
        if (*size > MAX_VARIABLE_BYTES / element_size)
            reject(variable.line,
                   quoted(variable.name) + " is past the limit of " + std::to_string(MAX_VARIABLE_BYTES) + " bytes");
        *size = variable.size *= *size;
    }
    if (type.vector_length > 1) sizes.push_back(type.scalar_size * type.vector_length);

    if (lexer.accept("=")) {
        if (type.space != Space::GLOBAL && type.space != Space::CONSTANT)
            reject(variable.line, "only .global and .const variables can have a first value");
        read_first_value(lexer, type, sizes, 0, variable);
        if (!variable.size) variable.size = round_up(variable.first_bytes.size(), element_size);
    }
    return variable;
}

}  // namespace engine::ptx
