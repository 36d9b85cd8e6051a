// Values as the bits that registers hold, and sets of lanes as masks.
#pragma once

#include <bitset>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "platform.h"

namespace engine {

constexpr unsigned WARP_SIZE = 32;
using Mask = uint32_t;
constexpr Mask ALL_LANES = ~Mask{0};

constexpr Mask bit(unsigned lane) { return Mask{1} << lane; }
inline unsigned count_bits(uint64_t bits) { return unsigned(std::bitset<64>(bits).count()); }
constexpr uint64_t low_bits(unsigned count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }
constexpr uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

// How many bits `value` needs.
constexpr int bit_width(uint64_t value) {
    int width = 0;
    for (int step = 32; step; step /= 2)
        if (value >> step) value >>= step, width += step;
    return width + int(value);
}

// For `for (unsigned lane : Lanes{mask})`.
struct Lanes {
    Mask left;
    Lanes begin() const { return *this; }
    Lanes end() const { return {0}; }
    bool operator!=(Lanes other) const { return left != other.left; }
    void operator++() { left &= left - 1; }
    unsigned operator*() const { return lowest_bit(left); }
};

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, uint64_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>>;

// Signed integers are extended, as an instruction may write a register wider than its type.
template <class T>
uint64_t to_bits(T value) {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<uint64_t>(value);
    } else {
        BitsOf<T> bits;
        std::memcpy(&bits, &value, sizeof bits);
        return bits;
    }
}

template <class T>
T from_bits(uint64_t bits) {
    if constexpr (std::is_same_v<T, bool>) {
        return bits & 1;
    } else if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(bits);
    } else {
        T value;
        const auto narrow = static_cast<BitsOf<T>>(bits);
        std::memcpy(&value, &narrow, sizeof value);
        return value;
    }
}

}  // namespace engine
