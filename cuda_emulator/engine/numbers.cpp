#include "numbers.h"

#include <algorithm>
#include <cmath>

namespace engine {
namespace {

uint64_t infinity_of(const NumberType& type) { return low_bits(type.bits - 1) & ~low_bits(type.fraction_bits); }

// The power of two that the last bit of a subnormal number stands for.
int least_exponent(const NumberType& type) {
    return 2 - (1 << (type.bits - type.fraction_bits - 2)) - int(type.fraction_bits);
}

struct Parts {
    uint64_t magnitude;
    int exponent;
};

Parts parts_of_finite(const NumberType& type, uint64_t bits) {
    const int field = int((bits & infinity_of(type)) >> type.fraction_bits);
    const uint64_t hidden_bit = uint64_t{field != 0} << type.fraction_bits;
    return {hidden_bit | (bits & low_bits(type.fraction_bits)), least_exponent(type) + std::max(field - 1, 0)};
}

}  // namespace

double decode_float(const NumberType& type, uint64_t bits) {
    if (type.bits == 64) return from_bits<double>(bits);
    if (type.bits == 32) return from_bits<float>(bits);
    const uint64_t unsigned_bits = bits & low_bits(type.bits - 1);
    const auto [magnitude, exponent] = parts_of_finite(type, bits);
    double value = double(magnitude) * from_bits<double>(uint64_t(exponent + 1023) << 52);
    if (unsigned_bits >= infinity_of(type)) value = unsigned_bits == infinity_of(type) ? INFINITY : NAN;
    return bits & type.sign_bit() ? -value : value;
}

uint64_t encode_float(const NumberType& type, bool negative, uint64_t magnitude, int exponent, Rounding rounding) {
    const uint64_t sign = negative ? type.sign_bit() : 0;
    if (!magnitude) return sign;
    const bool away_from_zero = rounding == (negative ? Rounding::DOWN : Rounding::UP);
    const int last = std::max(exponent + bit_width(magnitude) - int(type.fraction_bits) - 1, least_exponent(type));
    const int dropped = last - exponent;
    uint64_t kept = dropped <= 0 ? magnitude << -dropped : dropped < 64 ? magnitude >> dropped : 0;
    if (dropped > 0) {
        const uint64_t rest = magnitude & low_bits(dropped);
        if (rounding != Rounding::NEAREST) kept += rest && away_from_zero;
        else if (dropped <= 64) kept += rest > (uint64_t{1} << (dropped - 1)) - (kept & 1);
    }
    // The hidden bit, and a carry out of the fraction, add themselves to the exponent.
    const uint64_t bits = (uint64_t(last - least_exponent(type)) << type.fraction_bits) + kept;
    const bool may_overflow = rounding == Rounding::NEAREST || away_from_zero;
    return sign | std::min(bits, infinity_of(type) - !may_overflow);
}

uint64_t encode_float(const NumberType& type, double value, Rounding rounding) {
    if (type.bits == 64) return to_bits(value);
    if (std::isnan(value)) return low_bits(type.bits - 1);
    if (std::isinf(value)) return (value < 0 ? type.sign_bit() : 0) | infinity_of(type);
    const auto [magnitude, exponent] = parts_of_finite(F64, to_bits(value));
    return encode_float(type, std::signbit(value), magnitude, exponent, rounding);
}

uint64_t flush_subnormal(const NumberType& type, uint64_t bits) {
    return bits & infinity_of(type) ? bits : bits & type.sign_bit();
}

double sum_rounded_to_odd(double a, double b) {
    const double sum = a + b, part_of_b = sum - a;
    const double error = (a - (sum - part_of_b)) + (b - part_of_b);
    if (!std::isfinite(sum) || error == 0 || to_bits(sum) & 1) return sum;
    return std::nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

}  // namespace engine
