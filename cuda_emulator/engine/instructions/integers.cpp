// Integer arithmetic. Sums and low products are the same for every width, so they use all 64 bits.
#include <algorithm>

#include "../execute/faults.h"
#include "lanewise.h"

namespace engine {
namespace {

uint64_t sum(uint64_t a, uint64_t b) { return a + b; }
uint64_t difference(uint64_t a, uint64_t b) { return a - b; }
uint64_t negative(uint64_t a) { return 0 - a; }
int32_t saturated(int64_t value) { return int32_t(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX)); }
int32_t saturated_sum(int32_t a, int32_t b) { return saturated(int64_t{a} + b); }
int32_t saturated_difference(int32_t a, int32_t b) { return saturated(int64_t{a} - b); }

template <class T> uint64_t product(T a, T b) { return to_bits(a) * to_bits(b); }
template <class T> uint64_t absolute(T a) { return a < 0 ? 0 - to_bits(a) : to_bits(a); }
template <class T> T minimum(T a, T b) { return std::min(a, b); }
template <class T> T maximum(T a, T b) { return std::max(a, b); }
template <class T> uint64_t distance_plus(T a, T b, T c) {
    return to_bits(std::max(a, b)) - to_bits(std::min(a, b)) + to_bits(c);
}
template <class T, uint64_t (*multiply)(T, T)> uint64_t product_plus(T a, T b, uint64_t c) {
    return multiply(a, b) + c;
}

template <class T>
uint64_t high_product(T a, T b) {
    if constexpr (sizeof(T) < 8) {
        return product(a, b) >> WIDTH<T>;
    } else {
        const uint64_t x = a, y = b, x0 = uint32_t(x), y0 = uint32_t(y), x1 = x >> 32, y1 = y >> 32;
        const uint64_t middle = x1 * y0 + (x0 * y0 >> 32);
        const uint64_t high = x1 * y1 + (middle >> 32) + ((x0 * y1 + uint32_t(middle)) >> 32);
        return std::is_signed_v<T> ? high - (x >> 63) * y - (y >> 63) * x : high;
    }
}

template <class T, unsigned shift>
uint64_t product_of_24_bits(T a, T b) {
    const NumberType narrow{"", std::is_signed_v<T> ? NumberType::SIGNED : NumberType::UNSIGNED, 24};
    return narrow.extend(a) * narrow.extend(b) >> shift;
}

// `count` parts of `a` times as many bytes of `b`, from byte `first`.
template <class A, class B, unsigned count, unsigned first>
uint64_t dot_product(uint32_t a, uint32_t b, uint32_t c) {
    uint64_t total = c;
    for (unsigned i = 0; i < count; ++i) total += to_bits(A(a >> i * WIDTH<A>)) * to_bits(B(b >> (first + i) * 8));
    return total;
}

// The video instructions that CUDA's intrinsics and CUB use.
template <class Part, bool totals>
uint64_t distances(uint32_t a, uint32_t b, uint32_t c) {
    uint64_t result = totals ? c : 0;
    for (unsigned at = 0; at < 32; at += WIDTH<Part>)
        result += distance_plus(Part(a >> at), Part(b >> at), Part{0}) << (totals ? 0 : at);
    return result;
}

uint32_t sum_of_three(uint32_t a, uint32_t b, uint32_t c) { return a + b + c; }

template <bool left>
uint32_t shifted_plus(uint32_t a, uint32_t count, uint32_t c) {
    return (count >= 32 ? 0 : left ? a << count : a >> count) + c;
}

template <class T, bool remainder>
void divide(Warp& warp, const Instruction& instruction, Mask lanes) {
    const uint64_t* divisors = warp.row(instruction.operands[2]);
    for (unsigned lane : Lanes{lanes})
        if (!T(divisors[lane])) fail(warp, lane, Fault::UNDEFINED, "Integer division by zero");
    map_lanes<T, T>(warp, instruction, lanes, [](T a, T b) {
        if (std::is_signed_v<T> && b == T(-1)) return remainder ? 0 : negative(a);  // The host would trap on the least.
        return to_bits(remainder ? a % b : a / b);
    });
}

enum class Step { ADD, SUBTRACT, ADD_LOW_PRODUCT, ADD_HIGH_PRODUCT };

// One step of long arithmetic. After a subtraction the flag is set if nothing was borrowed, as in the GPU's adder:
// the compiler's 128-bit division reads it with `addc`.
template <class T, Step step, bool carry_in, bool carry_out>
void with_carry(Warp& warp, const Instruction& instruction, Mask lanes) {
    using Unsigned = std::make_unsigned_t<T>;
    constexpr bool subtracts = step == Step::SUBTRACT;
    uint64_t* carries = warp.frame_row(CARRY_ROW);
    for (unsigned lane : Lanes{lanes}) {
        const auto source = [&](unsigned index) { return T(warp.row(instruction.operands[index])[lane]); };
        Unsigned a = source(1), b = source(2);
        if (step == Step::ADD_LOW_PRODUCT) a = Unsigned(product(source(1), source(2))), b = source(3);
        if (step == Step::ADD_HIGH_PRODUCT) a = Unsigned(high_product(source(1), source(2))), b = source(3);
        const bool carry = carry_in ? carries[lane] : subtracts;
        const Unsigned result = a + (subtracts ? ~b : b) + carry;
        if (carry_out) carries[lane] = result < a || (carry && result == a);
        warp.row(instruction.operands[0])[lane] = result;
    }
}

template <class T, Step step>
void add_carrying(Table& table, const std::string& name, const std::string& half) {
    const std::string operands = "d" + std::string(half.empty() ? 2 : 3, LETTER<T>);
    table.add(name + half + ".cc" + suffix<T>(), operands, with_carry<T, step, false, true>);
    table.add(name + "c" + half + suffix<T>(), operands, with_carry<T, step, true, false>);
    table.add(name + "c" + half + ".cc" + suffix<T>(), operands, with_carry<T, step, true, true>);
}

template <class T, uint64_t (*multiply)(T, T)>
void add_product(Table& table, const std::string& variant) {
    add_lanewise<multiply>(table, "mul" + variant + suffix<T>());
    add_lanewise<product_plus<T, multiply>>(table, "mad" + variant + suffix<T>());
}

template <class T>
void add_type(Table& table) {
    const std::string type = suffix<T>(), binary = {'d', LETTER<T>, LETTER<T>};
    add_lanewise<sum>(table, "add" + type);
    add_lanewise<difference>(table, "sub" + type);
    add_product<T, product<T>>(table, ".lo");
    add_product<T, high_product<T>>(table, ".hi");
    table.add("div" + type, binary, divide<T, false>);
    table.add("rem" + type, binary, divide<T, true>);
    add_lanewise<minimum<T>>(table, "min" + type);
    add_lanewise<maximum<T>>(table, "max" + type);
    add_lanewise<distance_plus<T>>(table, "sad" + type);
    if constexpr (std::is_signed_v<T>) {
        add_lanewise<absolute<T>>(table, "abs" + type);
        add_lanewise<negative>(table, "neg" + type);
    }
    if constexpr (sizeof(T) < 8) add_product<T, product<T>>(table, ".wide");
    if constexpr (sizeof(T) == 4) {
        add_product<T, product_of_24_bits<T, 0>>(table, "24.lo");
        add_product<T, product_of_24_bits<T, 16>>(table, "24.hi");
    }
    if constexpr (sizeof(T) >= 4) {
        add_carrying<T, Step::ADD>(table, "add", "");
        add_carrying<T, Step::SUBTRACT>(table, "sub", "");
        add_carrying<T, Step::ADD_LOW_PRODUCT>(table, "mad", ".lo");
        add_carrying<T, Step::ADD_HIGH_PRODUCT>(table, "mad", ".hi");
    }
}

template <class A8, class A16, class B>
void add_dot_products(Table& table, const std::string& types) {
    add_lanewise<dot_product<A8, B, 4, 0>>(table, "dp4a" + types);
    add_lanewise<dot_product<A16, B, 2, 0>>(table, "dp2a.lo" + types);
    add_lanewise<dot_product<A16, B, 2, 2>>(table, "dp2a.hi" + types);
}

}  // namespace

void add_integers(Table& table) {
    for (const auto add : {add_type<int16_t>, add_type<uint16_t>, add_type<int32_t>, add_type<uint32_t>,
                           add_type<int64_t>, add_type<uint64_t>})
        add(table);
    add_lanewise<saturated_sum>(table, "add.sat.s32");
    add_lanewise<saturated_difference>(table, "sub.sat.s32");
    add_lanewise<distances<uint8_t, false>>(table, "vabsdiff4.u32.u32.u32");
    add_lanewise<distances<uint8_t, true>>(table, "vabsdiff4.u32.u32.u32.add");
    add_lanewise<distances<uint16_t, false>>(table, "vabsdiff2.u32.u32.u32");
    add_lanewise<distances<uint16_t, true>>(table, "vabsdiff2.u32.u32.u32.add");
    add_lanewise<sum_of_three>(table, "vadd.u32.u32.u32.add");
    add_lanewise<shifted_plus<true>>(table, "vshl.u32.u32.u32.clamp.add");
    add_lanewise<shifted_plus<false>>(table, "vshr.u32.u32.u32.clamp.add");
    add_dot_products<uint8_t, uint16_t, uint8_t>(table, ".u32.u32");
    add_dot_products<uint8_t, uint16_t, int8_t>(table, ".u32.s32");
    add_dot_products<int8_t, int16_t, uint8_t>(table, ".s32.u32");
    add_dot_products<int8_t, int16_t, int8_t>(table, ".s32.s32");
}

}  // namespace engine
