#include "device.h"

#include <cstdio>
#include <cstring>

#include "memory.h"

namespace driver {
namespace {

constexpr char NAME[] = "cuda-emulator (CPU)", BUS_ID[] = "0000:00:00.0", UUID[] = "cuda-emulator-00";

// What is not listed is a feature that the device lacks, or a limit of one.
int value_of(CUdevice_attribute attribute) {
#define IS(name) case CU_DEVICE_ATTRIBUTE_##name
    switch (attribute) {
        IS(COMPUTE_CAPABILITY_MAJOR): return ARCHITECTURE / 10;
        IS(COMPUTE_CAPABILITY_MINOR): return ARCHITECTURE % 10;
        IS(MULTIPROCESSOR_COUNT): return engine::MULTIPROCESSORS;
        IS(WARP_SIZE): return WARP_SIZE;
        IS(MAX_THREADS_PER_BLOCK): return engine::MAX_THREADS_PER_BLOCK;
        IS(MAX_BLOCK_DIM_X): return MAX_BLOCK.x;
        IS(MAX_BLOCK_DIM_Y): return MAX_BLOCK.y;
        IS(MAX_BLOCK_DIM_Z): return MAX_BLOCK.z;
        IS(MAX_GRID_DIM_X): return MAX_GRID.x;
        IS(MAX_GRID_DIM_Y): return MAX_GRID.y;
        IS(MAX_GRID_DIM_Z): return MAX_GRID.z;
        IS(MAX_SHARED_MEMORY_PER_BLOCK): return DEFAULT_SHARED_BYTES_PER_BLOCK;
        IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN): return engine::MAX_SHARED_BYTES_PER_BLOCK;
        IS(RESERVED_SHARED_MEMORY_PER_BLOCK): return RESERVED_SHARED_BYTES_PER_BLOCK;
        IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR): return SHARED_BYTES_PER_MULTIPROCESSOR;
        IS(MAX_THREADS_PER_MULTIPROCESSOR): return THREADS_PER_MULTIPROCESSOR;
        IS(MAX_BLOCKS_PER_MULTIPROCESSOR): return BLOCKS_PER_MULTIPROCESSOR;
        IS(MAX_REGISTERS_PER_BLOCK):
        IS(MAX_REGISTERS_PER_MULTIPROCESSOR): return REGISTERS_PER_THREAD * THREADS_PER_MULTIPROCESSOR;
        IS(TOTAL_CONSTANT_MEMORY): return 64 * 1024;
        IS(MAX_PITCH): return 2147483647;
        IS(TEXTURE_ALIGNMENT): return ALLOCATION_ALIGNMENT;
        // Nominal, since programs divide by these.
        IS(CLOCK_RATE):
        IS(MEMORY_CLOCK_RATE): return 1000000;
        IS(GLOBAL_MEMORY_BUS_WIDTH): return 64;
        IS(L2_CACHE_SIZE): return 1 << 20;
        IS(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO):
        IS(MEM_SYNC_DOMAIN_COUNT):
        IS(UNIFIED_ADDRESSING):
        IS(CAN_MAP_HOST_MEMORY):
        IS(HOST_REGISTER_SUPPORTED):
        IS(READ_ONLY_HOST_REGISTER_SUPPORTED):
        IS(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM):
        IS(MANAGED_MEMORY):
        IS(CONCURRENT_MANAGED_ACCESS):
        IS(MEMORY_POOLS_SUPPORTED):
#if CUDA_VERSION >= 12090
        IS(HOST_NUMA_MEMORY_POOLS_SUPPORTED):
#endif
#if CUDA_VERSION >= 13000
        IS(HOST_MEMORY_POOLS_SUPPORTED):
#endif
        IS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED):
        IS(STREAM_PRIORITIES_SUPPORTED):
        IS(COOPERATIVE_LAUNCH): return 1;
        IS(NUMA_ID): return -1;
        default: return 0;
    }
#undef IS
}

void give_text(char* buffer, int length, const char* text, CUdevice device) {
    check_device(device);
    require(buffer && length > 0, "there is no room for the text");
    std::snprintf(buffer, length, "%s", text);
}

}  // namespace

DRIVER_QUERY(cuDeviceGetCount, 2000, (int* count)) { at(count) = 1; }

DRIVER_QUERY(cuDeviceGet, 2000, (CUdevice* device, int ordinal)) {
    check_device(ordinal);
    at(device) = ordinal;
}

DRIVER_QUERY(cuDeviceGetAttribute, 2000, (int* value, CUdevice_attribute attribute, CUdevice device)) {
    check_device(device);
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, "there is no such attribute");
    at(value) = value_of(attribute);
}

DRIVER_QUERY(cuDeviceComputeCapability, 2000, (int* major, int* minor, CUdevice device)) {
    check_device(device);
    at(major) = ARCHITECTURE / 10;
    at(minor) = ARCHITECTURE % 10;
}

DRIVER_QUERY(cuDeviceGetName, 2000, (char* name, int length, CUdevice device)) { give_text(name, length, NAME, device); }

DRIVER_QUERY(cuDeviceGetPCIBusId, 4010, (char* id, int length, CUdevice device)) { give_text(id, length, BUS_ID, device); }

DRIVER_QUERY(cuDeviceGetByPCIBusId, 4010, (CUdevice* device, const char* id)) {
    require(!std::strcmp(&at(id), BUS_ID), "no device has this bus id", CUDA_ERROR_INVALID_DEVICE);
    at(device) = 0;
}

DRIVER_QUERY(cuDeviceGetUuid, 11040, (CUuuid* uuid, CUdevice device)) {
    check_device(device);
    std::memcpy(at(uuid).bytes, UUID, sizeof uuid->bytes);
}

DRIVER_QUERY(cuDeviceGetUuid, 9020, (CUuuid* uuid, CUdevice device)) { cuDeviceGetUuid_11040(uuid, device); }

DRIVER_QUERY(cuDeviceTotalMem, 3020, (size_t* bytes, CUdevice device)) {
    check_device(device);
    at(bytes) = total_memory();
}

DRIVER_QUERY(cuDeviceCanAccessPeer, 4000, (int* can, CUdevice device, CUdevice peer)) {
    check_device(device);
    check_device(peer);
    at(can) = 0;
}

}  // namespace driver
