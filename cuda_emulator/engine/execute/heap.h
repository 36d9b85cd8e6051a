// Memory that the engine itself adds to the map: for malloc in kernels, and for a cooperative launch.
#pragma once

#include "../engine.h"

namespace engine {

uint64_t allocate_on_heap(MemoryMap& memory, uint64_t size, const char* name,
                          std::byte fill);  // 0 if the heap is full.

}  // namespace engine
