// All that standard C++17 cannot say.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cxxabi.h>
#endif

namespace engine {

// `bits` is not 0.
inline unsigned lowest_bit(uint32_t bits) {
#ifdef _MSC_VER
    unsigned long index;
    _BitScanForward(&index, bits);
    return index;
#else
    return __builtin_ctz(bits);
#endif
}

// C++20 has std::atomic_ref for this. Every compiler lays a lock-free atomic out as its value.
template <class T>
std::atomic<T>& as_atomic(std::byte* aligned) {
    static_assert(std::atomic<T>::is_always_lock_free && sizeof(std::atomic<T>) == sizeof(T));
    return *reinterpret_cast<std::atomic<T>*>(aligned);
}

// The C++ name of a symbol, where the platform can tell it.
inline std::string demangled(std::string name) {
#ifndef _MSC_VER
    if (name.rfind("_Z", 0) != 0 || name.size() > 1000) return name;
    if (char* text = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)) {
        name = text;
        std::free(text);
    }
#endif
    return name;
}

}  // namespace engine
