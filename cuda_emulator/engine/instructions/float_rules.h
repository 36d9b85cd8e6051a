// What PTX says of floats of every width.
#pragma once

#include <cmath>

#include "../code.h"

namespace engine {

// -0 counts as less than +0, and a NaN loses to a number.
template <class T>
T float_minimum(T a, T b) {
    return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}
template <class T>
T float_maximum(T a, T b) {
    return std::isnan(b) || a > b || (a == b && !std::signbit(a)) ? a : b;
}

// Applies .sat and .relu.
template <class T>
T clamp_by_mode(T value, const Mode& mode) {
    if (mode.saturate) return value > 1 ? 1 : value > 0 ? value : 0;
    return mode.relu && value <= 0 ? 0 : value;
}

// One float of a register that may hold two.
inline double read_float(const NumberType& type, uint64_t bits, unsigned part, bool flush) {
    bits >>= part * type.bits;
    return decode_float(type, flush ? flush_subnormal(type, bits) : bits);
}

inline uint64_t write_float(const NumberType& type, double value, Rounding rounding, bool flush) {
    const uint64_t bits = encode_float(type, value, rounding);
    return flush ? flush_subnormal(type, bits) : bits;
}

}  // namespace engine
