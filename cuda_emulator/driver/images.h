// Finds the PTX in what a program loads: PTX itself, a cubin or a fatbin.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace driver {

constexpr uint64_t UNKNOWN_SIZE = uint64_t{1} << 62;

// One text for each unit that was linked into it. Nothing past `size` is read.
std::vector<std::string> ptx_in(const void* image, uint64_t size);

}  // namespace driver
