// Logic, shifts, and counting and moving bits.
#include <algorithm>

#include "lanewise.h"

namespace engine {
namespace {

uint64_t both(uint64_t a, uint64_t b) { return a & b; }
uint64_t either(uint64_t a, uint64_t b) { return a | b; }
uint64_t differing(uint64_t a, uint64_t b) { return a ^ b; }
uint64_t inverse(uint64_t a) { return ~a; }
uint64_t shift_left(uint64_t a, uint32_t count) { return count < 64 ? a << count : 0; }

template <class T> bool is_zero(T a) { return !a; }
template <class T> unsigned population(T a) { return count_bits(a); }
template <class T> unsigned leading_zeros(T a) { return WIDTH<T> - bit_width(a); }

template <class T>
T shift_right(T a, uint32_t count) {
    if constexpr (std::is_signed_v<T>) return a >> std::min(count, WIDTH<T> - 1);
    else return count < WIDTH<T> ? a >> count : 0;
}

template <bool left, bool clamps>
uint64_t funnel_shift(uint32_t low, uint32_t high, uint32_t count) {
    const uint64_t joined = uint64_t{high} << 32 | low;
    count = clamps ? std::min(count, 32u) : count % 32;
    return joined >> (left ? 32 - count : count);
}

uint32_t look_up_logic(uint32_t a, uint32_t b, uint32_t c, uint32_t truth_table) {
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; ++row)
        if (truth_table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

template <class T>
T reversed(T a) {
    T result = 0;
    for (unsigned i = 0; i < WIDTH<T>; ++i) result = result << 1 | (a >> i & 1);
    return result;
}

// The highest bit that differs from the sign.
template <class T, bool as_shift>
int find_highest(T a) {
    const int width = bit_width(int64_t(a) < 0 && std::is_signed_v<T> ? ~to_bits(a) : to_bits(a));
    return as_shift && width ? int(WIDTH<T>) - width : width - 1;
}

uint32_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset) {
    if (offset == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
    const int step = offset < 0 ? -1 : 1;
    for (uint32_t place = base; place < 32; place += step)
        if (mask >> place & 1 && !(offset -= step)) return place;
    return ~0u;
}

template <class T>
uint64_t extract_field(T a, uint8_t place, uint8_t length) {
    const uint64_t field = to_bits(shift_right(a, place));
    const bool negative = std::is_signed_v<T> && length && field >> (std::min<unsigned>(length, 64) - 1) & 1;
    return negative ? field | ~low_bits(length) : field & low_bits(length);
}

uint64_t insert_field(uint64_t field, uint64_t into, uint8_t place, uint8_t length) {
    const uint64_t mask = shift_left(low_bits(length), place);
    return (into & ~mask) | (shift_left(field, place) & mask);
}

template <bool clamps>
uint64_t make_mask(uint32_t place, uint32_t length) {
    return clamps ? shift_left(low_bits(length), place) : low_bits(length % 32) << place % 32;
}

template <class T, bool clamps>
uint64_t extend_low_bits(T a, uint32_t length) {
    return extract_field(a, 0, uint8_t(clamps ? std::min(length, 32u) : length % 32));
}

uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selectors) {
    const uint64_t bytes = uint64_t{b} << 32 | a;
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
        const auto byte = int8_t(bytes >> (selectors & 7) * 8);
        result |= uint32_t{uint8_t(selectors & 8 ? byte >> 7 : byte)} << 8 * i;
    }
    return result;
}

// `choices` has the selectors for each value of the two low bits of `choice`.
template <uint64_t choices>
uint32_t permute_by_mode(uint32_t a, uint32_t b, uint32_t choice) {
    return permute_bytes(a, b, uint16_t(choices >> (choice & 3) * 16));
}

template <class T>
void add_width(Table& table) {
    using Signed = std::make_signed_t<T>;
    const std::string type = suffix<T>('b');
    add_lanewise<is_zero<T>>(table, "cnot" + type);
    add_lanewise<shift_left>(table, "shl" + type);
    add_lanewise<shift_right<T>>(table, "shr" + type);
    add_lanewise<shift_right<T>>(table, "shr" + suffix<T>());
    add_lanewise<shift_right<Signed>>(table, "shr" + suffix<Signed>());
    if constexpr (sizeof(T) >= 4) {
        add_lanewise<population<T>>(table, "popc" + type);
        add_lanewise<leading_zeros<T>>(table, "clz" + type);
        add_lanewise<reversed<T>>(table, "brev" + type);
        add_lanewise<insert_field>(table, "bfi" + type);
    }
}

template <class T>
void add_fields(Table& table) {
    add_lanewise<extract_field<T>>(table, "bfe" + suffix<T>());
    add_lanewise<find_highest<T, false>>(table, "bfind" + suffix<T>());
    add_lanewise<find_highest<T, true>>(table, "bfind.shiftamt" + suffix<T>());
}

template <bool clamps>
void add_bounded(Table& table, const std::string& mode) {
    add_lanewise<funnel_shift<true, clamps>>(table, "shf.l" + mode + ".b32");
    add_lanewise<funnel_shift<false, clamps>>(table, "shf.r" + mode + ".b32");
    add_lanewise<make_mask<clamps>>(table, "bmsk" + mode + ".b32");
    add_lanewise<extend_low_bits<uint32_t, clamps>>(table, "szext" + mode + ".u32");
    add_lanewise<extend_low_bits<int32_t, clamps>>(table, "szext" + mode + ".s32");
}

}  // namespace

void add_bit_operations(Table& table) {
    for (const std::string type : {".pred", ".b16", ".b32", ".b64"}) {
        const auto add = [&](const std::string& name, Handler run, unsigned sources) {
            table.add(name + type, "d" + std::string(sources, type == ".b64" ? 'l' : 'i'), run);
        };
        add("and", Lanewise<both>::run, 2);
        add("or", Lanewise<either>::run, 2);
        add("xor", Lanewise<differing>::run, 2);
        add("not", Lanewise<inverse>::run, 1);
    }
    for (const auto add : {add_width<uint16_t>, add_width<uint32_t>, add_width<uint64_t>, add_fields<int32_t>,
                           add_fields<uint32_t>, add_fields<int64_t>, add_fields<uint64_t>})
        add(table);
    add_bounded<true>(table, ".clamp");
    add_bounded<false>(table, ".wrap");
    add_lanewise<look_up_logic>(table, "lop3.b32");
    add_lanewise<find_nth_set>(table, "fns.b32");
    add_lanewise<permute_bytes>(table, "prmt.b32");
    add_lanewise<permute_by_mode<0x6543'5432'4321'3210>>(table, "prmt.b32.f4e");
    add_lanewise<permute_by_mode<0x0123'7012'6701'5670>>(table, "prmt.b32.b4e");
    add_lanewise<permute_by_mode<0x3333'2222'1111'0000>>(table, "prmt.b32.rc8");
    add_lanewise<permute_by_mode<0x3333'3222'3211'3210>>(table, "prmt.b32.ecl");
    add_lanewise<permute_by_mode<0x3210'2210'1110'0000>>(table, "prmt.b32.ecr");
    add_lanewise<permute_by_mode<0x3232'1010'3232'1010>>(table, "prmt.b32.rc16");
}

}  // namespace engine
