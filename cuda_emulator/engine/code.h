// Lowered code: what loading makes and running reads.
#pragma once

#include <array>

#include "bits.h"
#include "numbers.h"
#include "parse/syntax.h"

namespace engine {

// ---- Addresses. The top half of a generic address tells its space.

constexpr uint64_t window(unsigned number) { return FIRST_ENGINE_ADDRESS + (uint64_t{number} << 32); }
constexpr uint64_t window_of(uint64_t address) { return address & ~low_bits(32); }
constexpr uint64_t SHARED_WINDOW = window(1), LOCAL_WINDOW = window(2), PARAMETER_WINDOW = window(3);
constexpr uint64_t FUNCTION_WINDOW = window(4), HEAP_START = window(16);
constexpr uint64_t FUNCTION_STEP = 16;  // Between the addresses of functions.

// Each shared variable has a slot of addresses to itself, so that an overrun cannot reach another.
constexpr uint32_t SLOT_BITS = 19, SHARED_SLOTS = 1 << (32 - SLOT_BITS);
constexpr uint32_t DYNAMIC_SLOT = 1, RESERVED_SLOT = 2, FIRST_VARIABLE_SLOT = 3;
constexpr uint32_t slot_address(uint32_t slot) { return (slot << SLOT_BITS) + (1 << 17); }
constexpr uint32_t RESERVED_SHARED_BYTES = 1024;  // Cooperative groups keep large tiles there.
constexpr uint32_t MAX_LOCAL_BYTES = 512 * 1024, MAX_PARAMETER_BYTES = 32764;

// ---- Instructions

constexpr uint32_t MAX_INSTRUCTIONS = 1 << 21;  // The search for races keeps an index in 21 bits.

// One register of a warp. A predicate is 0 or 1.
using Row = std::array<uint64_t, WARP_SIZE>;

// Constants and special registers are rows too, so an instruction need not care which it reads.
struct Register {
    enum Bank : uint32_t { FRAME, CONSTANT, SPECIAL };
    uint32_t bank : 2;
    uint32_t row : 30;
};

// The rows that each call's frame begins with.
enum FrameRow : uint32_t { SINK_ROW, CARRY_ROW, LOCALS_ROW, CALLER_ROW, CALLER_STACK_ROW, CALLEE_ROW, FIRST_FREE_ROW };

enum Relation : uint8_t { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum class Logic : uint8_t { NONE, AND, OR, XOR };

// What an opcode's modifiers say.
struct Mode {
    const NumberType *to = nullptr, *from = nullptr;  // For handlers that serve many types.
    Space space = Space::GENERIC;
    Rounding rounding = Rounding::NEAREST;
    bool to_integer = false;
    uint8_t relations = 0;  // Those for which a comparison is true.
    Logic logic = Logic::NONE;
    bool flush = false, saturate = false, relu = false, keep_nan = false;
    bool strong = false, releases = false;  // Volatile or atomic, and ordered after earlier accesses.
    bool aligned = false;                   // The whole block must come to this very instruction.
    uint8_t access_bytes = 0;               // Of memory, in one piece.
    uint16_t used_bytes = 0;                // See ptx::Statement.
};

// How an instruction moves on, for the passes that follow the paths through a function.
enum class Flow : uint8_t { NEXT, JUMP, JUMP_BY_TABLE, CALL, RETURN, EXIT };

class Warp;
struct Instruction;
using Handler = void (*)(Warp& warp, const Instruction& instruction, Mask lanes);

struct Instruction {
    Handler run = nullptr;
    std::array<Register, 6> operands = {};
    std::array<uint64_t, 2> offsets = {};  // Of its addresses.
    uint32_t target = 0;                   // An instruction, or an index in Code::calls or Code::jump_tables.
    Register guard = {};
    bool guarded = false, guard_negated = false;
    uint8_t written = 0;  // A bit for each operand.
    Flow flow = Flow::NEXT;
    bool may_race = false;  // See find_harmless_reads.
    bool merged = false;    // See ptx::Statement.
    Mode mode;
    uint32_t ptx_line = 0, location = 0;
};

// ---- Functions

struct Span {  // Bytes of a frame's local memory.
    uint32_t offset = 0, size = 0;
};

struct Call {
    uint32_t caller = 0;
    std::optional<uint32_t> callee;  // None for a call through a pointer, or of the system.
    std::vector<Span> results, arguments;
};

struct SharedVariable {
    std::string name;
    uint32_t slot = 0, size = 0, alignment = 1;
};

struct Function {
    std::string name;
    bool is_kernel = false, address_taken = false;
    uint32_t entry = 0, rows = 0, local_bytes = 0, local_alignment = 16;
    std::vector<Span> results, parameters;
};

struct SourceLine {
    uint32_t file = 0, inlined_at = 0;
    uint64_t line = 0;
};

struct Code {
    std::vector<Instruction> instructions;
    std::vector<Function> functions;
    uint64_t first_function_address = 0;
    std::vector<Call> calls;
    std::vector<std::vector<uint32_t>> jump_tables;
    std::vector<Row> constants;
    std::vector<unsigned> specials;  // For each row of that bank, an index in SPECIAL_REGISTERS.
    std::vector<Variable> variables;
    std::vector<std::string> files;
    std::vector<SourceLine> locations{1};  // The first stands for none.
};

// One kernel, and what it needs with all the functions that it can reach.
struct Program {
    std::shared_ptr<const Code> code;
    uint32_t function = 0;
    std::vector<SharedVariable> shared;
    unsigned smallest_shared_access = 4;
};

}  // namespace engine
