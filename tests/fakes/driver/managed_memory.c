/* Advice, prefetches and discards. They are recorded; nothing moves. */
#include "memory.h"

static CUresult record(const char *what, CUdeviceptr address, size_t size, const CUmemLocation *place) {
    Allocation *found = find_allocation(address);
    REQUIRE(found && found->managed && size && size <= found->size, CUDA_ERROR_INVALID_VALUE);
    if (place) log_line("%s %zu bytes at location %d:%d", what, size, place->type, place->id);
    else log_line("%s %zu bytes", what, size);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemAdvise, 12020, (CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation place)) {
    BEGIN;
    log_line("advice %d", advice);
    return record("advise", address, size, &place);
}

/* Every range prefers NUMA node 1, was never prefetched, and is mapped by the host. */
DRIVER_FUNCTION(cuMemRangeGetAttribute, 8000,
                (void *data, size_t bytes, CUmem_range_attribute attribute, CUdeviceptr address, size_t size)) {
    BEGIN;
    int *values = data;
    REQUIRE(bytes == 4 || attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, CUDA_ERROR_INVALID_VALUE);
    for (size_t i = 0; i < bytes / 4; i++) values[i] = CU_DEVICE_INVALID;
    switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY: *values = CU_DEVICE_CPU; break;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: *values = CU_MEM_LOCATION_TYPE_HOST_NUMA; break;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: *values = 1; break;
    default: *values = 0;
    }
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemPrefetchAsync, 12020,
                (CUdeviceptr address, size_t size, CUmemLocation place, unsigned int flags, CUstream stream)) {
    BEGIN;
    return record("prefetch", address, size, &place);
}

#define PLACED_BATCH(name, what)                                                                          \
    DRIVER_FUNCTION(name, 13000,                                                                          \
                    (CUdeviceptr *addresses, size_t *sizes, size_t count, CUmemLocation *places,          \
                     size_t *starts, size_t place_count, unsigned long long flags, CUstream stream)) {    \
        BEGIN;                                                                                            \
        for (size_t i = 0, place = 0; i < count; i++) {                                                   \
            place += place + 1 < place_count && starts[place + 1] == i;                                   \
            TRY(record(what, addresses[i], sizes[i], &places[place]));                                    \
        }                                                                                                 \
        return CUDA_SUCCESS;                                                                              \
    }

PLACED_BATCH(cuMemPrefetchBatchAsync, "prefetch")
PLACED_BATCH(cuMemDiscardAndPrefetchBatchAsync, "discard and prefetch")

DRIVER_FUNCTION(cuMemDiscardBatchAsync, 13000,
                (CUdeviceptr *addresses, size_t *sizes, size_t count, unsigned long long flags, CUstream stream)) {
    BEGIN;
    for (size_t i = 0; i < count; i++) TRY(record("discard", addresses[i], sizes[i], NULL));
    return CUDA_SUCCESS;
}
