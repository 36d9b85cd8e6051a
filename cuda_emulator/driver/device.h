// The one device: an sm_80 with the engine's limits.
#pragma once

#include "api.h"
#include "engine/engine.h"

namespace driver {

constexpr unsigned ARCHITECTURE = 80;
constexpr unsigned WARP_SIZE = 32;
constexpr engine::Dim3 MAX_BLOCK{1024, 1024, 64}, MAX_GRID{2147483647, 65535, 65535};
constexpr unsigned DEFAULT_SHARED_BYTES_PER_BLOCK = 48 * 1024, RESERVED_SHARED_BYTES_PER_BLOCK = 1024;
constexpr unsigned SHARED_BYTES_PER_MULTIPROCESSOR = engine::MAX_SHARED_BYTES_PER_BLOCK + RESERVED_SHARED_BYTES_PER_BLOCK;
constexpr unsigned THREADS_PER_MULTIPROCESSOR = 2048, BLOCKS_PER_MULTIPROCESSOR = 32;
// Registers are not modelled. With this many for each thread, they never limit a launch.
constexpr unsigned REGISTERS_PER_THREAD = 32;
constexpr int LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5;

inline void check_device(CUdevice device) {
    require(device == 0, "the emulator has one device, number 0", CUDA_ERROR_INVALID_DEVICE);
}

}  // namespace driver
