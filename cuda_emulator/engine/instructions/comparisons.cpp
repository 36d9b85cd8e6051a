// setp and set.
#include "float_rules.h"
#include "lanewise.h"

namespace engine {
namespace {

template <class T>
unsigned relation(T a, T b) {
    const unsigned ordered = (a < b) * LESS | (a == b) * EQUAL | (a > b) * GREATER;
    return std::is_integral_v<T> || ordered ? ordered : unsigned{UNORDERED};
}

// For any type and mode. `part` chooses one of a pair of halves.
bool holds(const Mode& mode, uint64_t a, uint64_t b, unsigned part) {
    const NumberType& type = *mode.from;
    if (type.kind == NumberType::SIGNED)
        return mode.relations & relation(int64_t(type.extend(a)), int64_t(type.extend(b)));
    if (type.kind == NumberType::UNSIGNED) return mode.relations & relation(type.extend(a), type.extend(b));
    return mode.relations & relation(read_float(type, a, part, mode.flush), read_float(type, b, part, mode.flush));
}

bool combine(Logic logic, bool result, bool other) {
    return logic == Logic::AND   ? result && other
           : logic == Logic::OR  ? result || other
           : logic == Logic::XOR ? result != other
                                 : result;
}

void set_predicates(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Mode& mode = instruction.mode;
    for (unsigned lane : Lanes{lanes}) {
        const auto operand = [&](unsigned index) -> uint64_t& { return warp.row(instruction.operands[index])[lane]; };
        const bool first = holds(mode, operand(2), operand(3), 0), other = operand(4) & 1;
        const bool second = mode.from->count == 2 ? holds(mode, operand(2), operand(3), 1) : !first;
        operand(1) = combine(mode.logic, second, other);
        operand(0) = combine(mode.logic, first, other);
    }
}

template <class T>
void set_one_predicate(Warp& warp, const Instruction& instruction, Mask lanes) {
    const unsigned relations = instruction.mode.relations;
    map_lanes<T, T>(warp, instruction, lanes, [=](T a, T b) { return (relation(a, b) & relations) != 0; });
}

// True is 1.0 in a float, and all ones in an integer.
void set_value(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Mode& mode = instruction.mode;
    const unsigned parts = mode.from->count;
    const uint64_t yes = mode.to->kind == NumberType::FLOAT ? encode_float(*mode.to, 1.0) : low_bits(32 / parts);
    map_lanes<uint64_t, uint64_t, bool>(warp, instruction, lanes, [&](uint64_t a, uint64_t b, bool other) {
        uint64_t bits = 0;
        for (unsigned part = 0; part < parts; ++part)
            if (combine(mode.logic, holds(mode, a, b, part), other)) bits |= yes << 16 * part;
        return bits;
    });
}

void add_type(Table& table, const std::string& name, const NumberType& type, Handler quick) {
    const bool is_float = type.kind == NumberType::FLOAT;
    const std::string relations =
        std::string(".eq.ne.lt.le.gt.ge") + (is_float ? ".equ.neu.ltu.leu.gtu.geu.num.nan" : ".lo.ls.hi.hs");
    const std::string sources(2, letter_of(type)), options = relations + (is_float ? ".ftz" : "");
    if (quick) table.add("setp" + name, "d" + sources, quick, relations);

    const auto add = [&](const std::string& opcode, const std::string& result, Handler run, const NumberType* to) {
        table.add(opcode, result + sources, run, options).mode = {to, &type};
        table.add(opcode, result + sources + "i", run, options + ".and.or.xor").mode = {to, &type};
    };
    add("setp" + name, "D", set_predicates, nullptr);
    for (const NumberType* to : {&U16, &S16, &U32, &S32, &F16, &F16X2, &BF16, &BF16X2, &F32})
        if (to->count == type.count || to == &U32 || to == &S32)
            add("set" + std::string(to->name) + name, "d", set_value, to);
}

template <class T>
void add_native_type(Table& table, const NumberType& type) {
    add_type(table, suffix<T>(), type, set_one_predicate<T>);
    if (std::is_unsigned_v<T>) add_type(table, suffix<T>('b'), type, set_one_predicate<T>);
}

}  // namespace

void add_comparisons(Table& table) {
    add_native_type<uint16_t>(table, U16);
    add_native_type<int16_t>(table, S16);
    add_native_type<uint32_t>(table, U32);
    add_native_type<int32_t>(table, S32);
    add_native_type<uint64_t>(table, U64);
    add_native_type<int64_t>(table, S64);
    add_native_type<float>(table, F32);
    add_native_type<double>(table, F64);
    for (const NumberType* type : HALF_TYPES) add_type(table, std::string(type->name), *type, nullptr);
}

}  // namespace engine
