// cvt, between every two number types.
#include <algorithm>

#include "float_rules.h"
#include "lanewise.h"

namespace engine {
namespace {

uint64_t least(const NumberType& type) { return type.kind == NumberType::SIGNED ? 0 - type.sign_bit() : 0; }
uint64_t greatest(const NumberType& type) { return low_bits(type.bits - (type.kind == NumberType::SIGNED)); }
bool is_negative(const NumberType& type, uint64_t value) {
    return type.kind == NumberType::SIGNED && int64_t(value) < 0;
}

uint64_t saturate(const NumberType& to, const NumberType& from, uint64_t bits) {
    const uint64_t value = from.extend(bits);
    return is_negative(from, value) ? std::max(int64_t(value), int64_t(least(to))) : std::min(value, greatest(to));
}

double round_to_integer(double value, Rounding rounding) {
    switch (rounding) {
    case Rounding::ZERO: return std::trunc(value);
    case Rounding::DOWN: return std::floor(value);
    case Rounding::UP: return std::ceil(value);
    default: return std::rint(value);
    }
}

double read_source(const Mode& mode, uint64_t bits) {
    const double value = read_float(*mode.from, bits, 0, mode.flush && mode.from == &F32);
    return mode.to_integer ? round_to_integer(value, mode.rounding) : value;
}

uint64_t to_float(const Mode& mode, uint64_t bits) {
    return write_float(*mode.to, clamp_by_mode(read_source(mode, bits), mode), mode.rounding,
                       mode.flush && mode.to == &F32);
}

void integer_from_integer(Warp& warp, const Instruction& instruction, Mask lanes) {
    const NumberType to = *instruction.mode.to, from = *instruction.mode.from;
    if (instruction.mode.saturate)
        map_lanes<uint64_t>(warp, instruction, lanes, [&](uint64_t bits) { return saturate(to, from, bits); });
    else map_lanes<uint64_t>(warp, instruction, lanes, [&](uint64_t bits) { return to.extend(from.extend(bits)); });
}

void float_from_integer(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Mode& mode = instruction.mode;
    map_lanes<uint64_t>(warp, instruction, lanes, [&](uint64_t bits) {
        const uint64_t value = mode.from->extend(bits);
        const bool negative = is_negative(*mode.from, value);
        if (mode.saturate) return encode_float(*mode.to, value && !negative);
        return encode_float(*mode.to, negative, negative ? 0 - value : value, 0, mode.rounding);
    });
}

void integer_from_float(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Mode& mode = instruction.mode;
    const NumberType& to = *mode.to;
    const uint64_t for_nan = mode.from->bits == 64 || to.bits == 64 ? to.extend(to.sign_bit()) : 0;
    const auto low = double(int64_t(least(to))), high = double(greatest(to));
    map_lanes<uint64_t>(warp, instruction, lanes, [&](uint64_t bits) {
        const double value = read_source(mode, bits);
        if (std::isnan(value)) return for_nan;
        if (value <= low) return least(to);
        if (value >= high) return greatest(to);
        return value < 0 ? uint64_t(int64_t(value)) : uint64_t(value);
    });
}

void float_from_float(Warp& warp, const Instruction& instruction, Mask lanes) {
    map_lanes<uint64_t>(warp, instruction, lanes, [&](uint64_t bits) { return to_float(instruction.mode, bits); });
}

void pair_from_floats(Warp& warp, const Instruction& instruction, Mask lanes) {
    map_lanes<uint32_t, uint32_t>(warp, instruction, lanes, [&](uint32_t high, uint32_t low) {
        return to_float(instruction.mode, high) << 16 | to_float(instruction.mode, low);
    });
}

// The last source fills the bits that the first two leave.
void pack_integers(Warp& warp, const Instruction& instruction, Mask lanes) {
    const NumberType& to = *instruction.mode.to;
    map_lanes<uint32_t, uint32_t, uint32_t>(warp, instruction, lanes, [&](uint32_t high, uint32_t low, uint64_t rest) {
        const auto narrow = [&](uint32_t value) { return saturate(to, S32, value) & low_bits(to.bits); };
        return (rest << to.bits | narrow(high)) << to.bits | narrow(low);
    });
}

template <class To, class From>
To by_host(From value) {
    return To(value);
}

}  // namespace

void add_conversions(Table& table) {
    // The first form that fits is taken, and the host does these common ones faster.
    add_lanewise<by_host<float, int32_t>>(table, "cvt.rn.f32.s32");
    add_lanewise<by_host<float, uint32_t>>(table, "cvt.rn.f32.u32");
    add_lanewise<by_host<double, int32_t>>(table, "cvt.rn.f64.s32");

    const auto add = [&](const std::string& name, const NumberType* to, const NumberType* from, unsigned sources,
                         Handler run, const std::string& options) {
        const std::string opcode =
            name + std::string(to->name) + std::string(from->name) + (sources == 3 ? ".b32" : "");
        Mode& mode = table.add(opcode, "d" + std::string(sources, letter_of(*from)), run, options).mode;
        mode.to = to;
        mode.from = from;
    };
    const std::string to_integer = ".rni.rzi.rmi.rpi";
    for (const NumberType* integer : INTEGER_TYPES) {
        for (const NumberType* other : INTEGER_TYPES) add("cvt", integer, other, 1, integer_from_integer, ".sat");
        for (const NumberType* real : FLOAT_TYPES) {
            add("cvt", integer, real, 1, integer_from_float, to_integer + ".ftz.sat");
            add("cvt", real, integer, 1, float_from_integer, ROUNDINGS + ".ftz.sat");
        }
    }
    for (const NumberType* to : FLOAT_TYPES)
        for (const NumberType* from : FLOAT_TYPES)
            add("cvt", to, from, 1, float_from_float, (to == from ? to_integer : ROUNDINGS) + ".ftz.sat.relu");
    for (const NumberType* to : {&F16X2, &BF16X2}) add("cvt", to, &F32, 2, pair_from_floats, ".rn.rz.relu");
    for (const NumberType* to : {&U16, &S16}) add("cvt.pack.sat", to, &S32, 2, pack_integers, "");
    for (const NumberType* to : {&U8, &S8}) add("cvt.pack.sat", to, &S32, 3, pack_integers, "");
}

}  // namespace engine
