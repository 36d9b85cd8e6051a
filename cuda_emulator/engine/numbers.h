// The number types of PTX, and exact rounding to each kind of float.
#pragma once

#include <string_view>

#include "bits.h"

namespace engine {

enum class Rounding : uint8_t { NEAREST, ZERO, DOWN, UP };

struct NumberType {
    std::string_view name;
    enum Kind { UNSIGNED, SIGNED, FLOAT } kind;
    unsigned bits;
    unsigned fraction_bits = 0;
    unsigned count = 1;  // How many of them one register holds.

    uint64_t sign_bit() const { return uint64_t{1} << (bits - 1); }
    // An integer of this type from the low bits of `value`, extended to 64 bits.
    uint64_t extend(uint64_t value) const {
        const uint64_t sign = kind == SIGNED ? sign_bit() : 0;
        return ((value & low_bits(bits)) ^ sign) - sign;
    }
};

inline constexpr NumberType U8{".u8", NumberType::UNSIGNED, 8}, S8{".s8", NumberType::SIGNED, 8};
inline constexpr NumberType U16{".u16", NumberType::UNSIGNED, 16}, S16{".s16", NumberType::SIGNED, 16};
inline constexpr NumberType U32{".u32", NumberType::UNSIGNED, 32}, S32{".s32", NumberType::SIGNED, 32};
inline constexpr NumberType U64{".u64", NumberType::UNSIGNED, 64}, S64{".s64", NumberType::SIGNED, 64};
inline constexpr NumberType F16{".f16", NumberType::FLOAT, 16, 10}, F16X2{".f16x2", NumberType::FLOAT, 16, 10, 2};
inline constexpr NumberType BF16{".bf16", NumberType::FLOAT, 16, 7}, BF16X2{".bf16x2", NumberType::FLOAT, 16, 7, 2};
inline constexpr NumberType F32{".f32", NumberType::FLOAT, 32, 23}, F64{".f64", NumberType::FLOAT, 64, 52};

inline constexpr const NumberType* INTEGER_TYPES[] = {&U8, &S8, &U16, &S16, &U32, &S32, &U64, &S64};
inline constexpr const NumberType* FLOAT_TYPES[] = {&F16, &BF16, &F32, &F64};
inline constexpr const NumberType* HALF_TYPES[] = {&F16, &F16X2, &BF16, &BF16X2};

// A double holds every value of every float type.
double decode_float(const NumberType& type, uint64_t bits);
uint64_t encode_float(const NumberType& type, double value, Rounding rounding = Rounding::NEAREST);
// The float nearest to magnitude * 2 ** exponent.
uint64_t encode_float(const NumberType& type, bool negative, uint64_t magnitude, int exponent, Rounding rounding);
uint64_t flush_subnormal(const NumberType& type, uint64_t bits);

// a + b, in a form that a second rounding, to a narrower type, does not spoil.
double sum_rounded_to_odd(double a, double b);

}  // namespace engine
