/* Memory pools. Importing makes a fresh allocation of the same size: only its lifetime is real. */
#include <fcntl.h>

#include "memory.h"

#define WITH_POOL Pool *pool = find_object("pool", handle); REQUIRE(pool, CUDA_ERROR_INVALID_VALUE)

void fake_set_attribute(int attribute, int value);

__attribute__((constructor)) static void support_host_pools(void) {
#if CUDA_VERSION >= 12090
    fake_set_attribute(CU_DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED, 1);
#endif
#if CUDA_VERSION >= 13000
    fake_set_attribute(CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED, 1);
#endif
}

static CUresult create_pool(CUmemoryPool *handle, CUmemPoolProps properties) {
    Pool *pool = new_object("pool", sizeof(Pool), handle);
    pool->properties = properties;
    if (properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE)
        pool->access[properties.location.id] = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    return CUDA_SUCCESS;
}

static CUresult shared_pool(CUmemoryPool *handle, CUmemoryPool *slot, CUmemLocation place, CUmemAllocationType type) {
    if (!*slot) create_pool(slot, (CUmemPoolProps){.allocType = type, .location = place});
    *handle = *slot;
    return CUDA_SUCCESS;
}

static CUresult device_pool(CUmemoryPool *handle, CUdevice device) {
    static CUmemoryPool pools[DEVICE_COUNT];
    TRY(require_device(device));
    CUmemLocation place = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
    return shared_pool(handle, &pools[device], place, CU_MEM_ALLOCATION_TYPE_PINNED);
}

DRIVER_FUNCTION(cuDeviceGetMemPool, 11020, (CUmemoryPool *handle, CUdevice device)) {
    BEGIN;
    return device_pool(handle, device);
}

DRIVER_FUNCTION(cuMemGetMemPool, 13000, (CUmemoryPool *handle, CUmemLocation *place, CUmemAllocationType type)) {
    static CUmemoryPool pools[2];
    BEGIN;
    return shared_pool(handle, &pools[type == CU_MEM_ALLOCATION_TYPE_PINNED], *place, type);
}

DRIVER_FUNCTION(cuMemPoolCreate, 11020, (CUmemoryPool *handle, const CUmemPoolProps *properties)) {
    BEGIN;
    REQUIRE(properties->allocType, CUDA_ERROR_INVALID_VALUE);
    if (properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE) TRY(require_device(properties->location.id));
    return create_pool(handle, *properties);
}

/* Stricter than the driver, which lets allocations outlive their pool. */
DRIVER_FUNCTION(cuMemPoolDestroy, 11020, (CUmemoryPool handle)) {
    BEGIN;
    WITH_POOL;
    REQUIRE(!pool->used, CUDA_ERROR_ILLEGAL_STATE);
    return delete_object("pool", handle);
}

DRIVER_FUNCTION(cuMemPoolTrimTo, 11020, (CUmemoryPool handle, size_t keep)) {
    BEGIN;
    WITH_POOL;
    log_line("trim to %zu", keep);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemPoolGetAttribute, 11020, (CUmemoryPool handle, CUmemPool_attribute attribute, void *value)) {
    BEGIN;
    WITH_POOL;
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) *(int *)value = 1;
    else *(cuuint64_t *)value = attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? pool->threshold : pool->used;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemPoolSetAttribute, 11020, (CUmemoryPool handle, CUmemPool_attribute attribute, void *value)) {
    BEGIN;
    WITH_POOL;
    REQUIRE(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, CUDA_ERROR_NOT_SUPPORTED);
    pool->threshold = *(cuuint64_t *)value;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemPoolSetAccess, 11020, (CUmemoryPool handle, const CUmemAccessDesc *changes, size_t count)) {
    BEGIN;
    WITH_POOL;
    for (size_t i = 0; i < count; i++) {
        TRY(require_device(changes[i].location.id));
        pool->access[changes[i].location.id] = changes[i].flags;
    }
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemPoolGetAccess, 11020, (CUmemAccess_flags *flags, CUmemoryPool handle, CUmemLocation *place)) {
    BEGIN;
    WITH_POOL;
    TRY(require_device(place->id));
    *flags = pool->access[place->id];
    return CUDA_SUCCESS;
}

static CUresult take(CUdeviceptr *address, size_t size, CUmemoryPool handle) {
    WITH_POOL;
    CUmemPoolProps *properties = &pool->properties;
    int managed = properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED;
    int on_device = managed || properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
    Allocation *made;
    REQUIRE(!properties->maxSize || pool->used + size <= properties->maxSize, CUDA_ERROR_OUT_OF_MEMORY);
    TRY(allocate("pool memory", size, on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
                 properties->location.id, &made));
    made->pool = handle;
    made->managed = managed;
    pool->used += size;
    *address = made->address;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemAllocFromPoolAsync, 11020, (CUdeviceptr *address, size_t size, CUmemoryPool handle, CUstream queue)) {
    BEGIN;
    trace("work", queue, NULL);
    Stream *stream;
    TRY(find_stream(queue, &stream));
    return take(address, size, handle);
}

DRIVER_FUNCTION(cuMemAllocAsync, 11020, (CUdeviceptr *address, size_t size, CUstream queue)) {
    BEGIN;
    Stream *stream;
    CUmemoryPool handle;
    TRY(find_stream(queue, &stream));
    TRY(device_pool(&handle, ((Context *)find_object("context", stream->context))->device));
    return take(address, size, handle);
}

DRIVER_FUNCTION(cuMemFreeAsync, 11020, (CUdeviceptr address, CUstream queue)) {
    BEGIN;
    Stream *stream;
    TRY(find_stream(queue, &stream));
    Allocation *found = find_allocation(address);
    Pool *pool = found && found->pool ? find_object("pool", found->pool) : NULL;
    if (pool) pool->used -= found->size;
    trace("free", queue, (void *)address);
    log_line("free on stream %zu", (size_t)queue);
    return deallocate("pool memory", address);
}

#ifndef _WIN32
DRIVER_FUNCTION(cuMemPoolExportToShareableHandle, 11020,
                (void *descriptor, CUmemoryPool handle, CUmemAllocationHandleType type, unsigned long long flags)) {
    BEGIN;
    WITH_POOL;
    REQUIRE(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && type == pool->properties.handleTypes,
            CUDA_ERROR_INVALID_VALUE);
    *(int *)descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemPoolImportFromShareableHandle, 11020,
                (CUmemoryPool *handle, void *descriptor, CUmemAllocationHandleType type, unsigned long long flags)) {
    BEGIN;
    REQUIRE(fcntl((int)(intptr_t)descriptor, F_GETFD) != -1, CUDA_ERROR_INVALID_VALUE);
    return create_pool(handle, (CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, type, {CU_MEM_LOCATION_TYPE_DEVICE}});
}
#endif

DRIVER_FUNCTION(cuMemPoolExportPointer, 11020, (CUmemPoolPtrExportData *data, CUdeviceptr address)) {
    BEGIN;
    Allocation *found = find_allocation(address);
    REQUIRE(found && found->pool, CUDA_ERROR_INVALID_VALUE);
    uint64_t words[8] = {(uintptr_t)found->handle, [7] = found->size};
    memcpy(data, words, sizeof words);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemPoolImportPointer, 11020, (CUdeviceptr *address, CUmemoryPool handle, CUmemPoolPtrExportData *data)) {
    BEGIN;
    uint64_t words[8];
    memcpy(words, data, sizeof words);
    return take(address, words[7], handle);
}

/* Graphs use no memory here. */
DRIVER_FUNCTION(cuDeviceGraphMemTrim, 11040, (CUdevice device)) { BEGIN; return require_device(device); }

DRIVER_FUNCTION(cuDeviceGetGraphMemAttribute, 11040, (CUdevice device, CUgraphMem_attribute attribute, void *value)) {
    BEGIN;
    *(cuuint64_t *)value = 0;
    return require_device(device);
}

DRIVER_FUNCTION(cuDeviceSetGraphMemAttribute, 11040, (CUdevice device, CUgraphMem_attribute attribute, void *value)) {
    BEGIN;
    REQUIRE(!*(cuuint64_t *)value, CUDA_ERROR_INVALID_VALUE);
    return require_device(device);
}
