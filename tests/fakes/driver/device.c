/* Two identical devices of compute capability 9.0. */
#include <stdio.h>

#include "fake.h"

static int attributes[256] = {
    [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = 2147483647,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = 65535,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = 65535,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 48 << 10,
    [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
    [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 4,
    [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
    [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
    [CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY] = 1,
    [CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = 1,
    [CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH] = 1,
    [CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH] = 1,
    [CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED] = 1,
};

CONTROL void fake_set_attribute(int attribute, int value) { LOCKED; attributes[attribute] = value; }

CUresult require_device(CUdevice device) {
    return device >= 0 && device < DEVICE_COUNT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

DRIVER_FUNCTION(cuDeviceGetCount, 2000, (int *count)) {
    BEGIN;
    *count = DEVICE_COUNT;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDeviceGet, 2000, (CUdevice *device, int ordinal)) {
    BEGIN;
    TRY(require_device(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDeviceGetAttribute, 2000, (int *value, CUdevice_attribute attribute, CUdevice device)) {
    BEGIN;
    TRY(require_device(device));
    REQUIRE(attribute > 0 && attribute < 256, CUDA_ERROR_INVALID_VALUE);
    *value = attributes[attribute];
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDeviceGetName, 2000, (char *name, int length, CUdevice device)) {
    BEGIN;
    TRY(require_device(device));
    snprintf(name, length, "Fake GPU %d", device);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDeviceTotalMem, 3020, (size_t *bytes, CUdevice device)) {
    BEGIN;
    TRY(require_device(device));
    *bytes = (size_t)1 << 30;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDeviceGetPCIBusId, 4010, (char *id, int length, CUdevice device)) {
    BEGIN;
    TRY(require_device(device));
    snprintf(id, length, "0000:%02X:00.0", device + 10);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDeviceGetUuid, 9020, (CUuuid *uuid, CUdevice device)) {
    BEGIN;
    TRY(require_device(device));
    for (int i = 0; i < 16; i++) uuid->bytes[i] = 16 * device + i;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDeviceCanAccessPeer, 4000, (int *can, CUdevice device, CUdevice peer)) {
    BEGIN;
    TRY(require_device(device));
    TRY(require_device(peer));
    *can = device != peer;
    return CUDA_SUCCESS;
}
