// What a PTX text says. Names point into the text, which must outlive these.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../engine.h"

namespace engine {

enum class Space : uint8_t { GENERIC, GLOBAL, CONSTANT, SHARED, LOCAL, PARAMETER, REGISTER };

namespace ptx {

constexpr size_t MAX_TEXT_BYTES = 128 << 20;
constexpr size_t MAX_STATEMENTS = 2'000'000;
constexpr size_t MAX_FUNCTIONS = 16'384;
constexpr size_t MAX_OPERANDS = 1'024;  // In one list.
constexpr unsigned MAX_NESTING = 64;
constexpr uint64_t MAX_VARIABLE_BYTES = uint64_t{4} << 30;

struct Operand {
    enum Kind : uint8_t {
        NAME,      // Of something outside the function.
        REGISTER,  // For these three, `value` is an index in the function.
        VARIABLE,
        LABEL,
        INTEGER,  // For these three, `value` is the bits.
        FLOAT32,
        FLOAT64,
        SINK,     // _
        ADDRESS,  // [a+4]
        VECTOR,   // {a, b}
        PAIR,     // a|b
        LIST,     // (a, b), or the labels of .branchtargets
    };
    Kind kind = NAME;
    uint64_t value = 0;
    bool negated = false;  // !p
    uint64_t offset = 0;   // a+4
    std::string_view name = {};
    std::vector<Operand> parts = {};
};

struct Statement {
    std::string opcode;  // With its modifiers: "ld.global.f32".
    std::vector<Operand> operands;
    std::optional<Operand> guard;
    uint32_t line = 0;      // In the PTX.
    uint32_t location = 0;  // In the source: an index in Unit::locations.
    uint32_t scope = 0;
    bool merged = false;    // It may be the end of two paths: it has no line of its own, or uses a value from either.
    uint32_t used_bytes = 0;  // If the compiler has widened a load, a bit for each byte that the source reads.

    std::string_view name() const { return std::string_view(opcode).substr(0, opcode.find('.')); }
};

// Part of a first value that is an address: `size` bytes of it, from bit `shift`.
struct Relocation {
    uint64_t at, size, shift, offset;
    std::string_view name;
};

enum class Linkage { PRIVATE, VISIBLE, WEAK, EXTERNAL };

struct Declaration {
    std::string_view name;
    Space space = Space::GLOBAL;
    Linkage linkage = Linkage::PRIVATE;
    uint64_t size = 0, alignment = 1;
    bool managed = false;
    std::vector<std::byte> first_bytes;  // The rest is zero.
    std::vector<Relocation> relocations;
    uint32_t line = 0;
};

struct Function {
    std::string_view name;
    Linkage linkage = Linkage::PRIVATE;
    bool is_kernel = false, has_body = false;
    bool for_debugging = false;          // The assembler would not optimise it.
    std::vector<Declaration> variables;  // Results, then parameters, then those of the body.
    size_t results = 0, parameters = 0;
    uint32_t registers = 0;
    std::vector<Statement> statements;
    std::vector<size_t> labels;  // The statement that each stands before.
    std::optional<Dim3> max_block, required_block;
    std::string unsupported;  // The first declaration in it that is not emulated.
    uint32_t line = 0;
};

struct Location {
    uint64_t file = 0, line = 0;
    uint32_t inlined_at = 0;
};

struct Unit {
    unsigned target = 0;
    std::vector<Declaration> variables;
    std::vector<Function> functions;
    std::vector<std::pair<std::string_view, std::string_view>> aliases;
    std::map<uint64_t, std::string> files;
    std::vector<Location> locations{1};  // The first stands for none.
};

Unit parse(std::string_view text);

// Calls `visit` on an operand that has no parts, or on each such part. `Node` may be const.
template <class Node, class Visit>
void each_leaf(Node& operand, const Visit& visit) {
    if (operand.kind < Operand::ADDRESS) visit(operand);
    else
        for (auto& part : operand.parts) each_leaf(part, visit);
}

}  // namespace ptx
}  // namespace engine
