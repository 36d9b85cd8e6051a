/* Virtual memory, made of real mappings so that two addresses can show the same bytes. */
#define _GNU_SOURCE
#include "pages.h"

#include "fake.h"

#define GRANULARITY ((size_t)1 << 16)
#define ARENA ((size_t)1 << 32)

typedef struct { Pages pages; } Chunk;

static char *arena, *next_free;
static long reserved_bytes, mapped_bytes;

CONTROL long fake_reserved_bytes(void) { LOCKED; return reserved_bytes; }
CONTROL long fake_mapped_bytes(void) { LOCKED; return mapped_bytes; }

DRIVER_FUNCTION(cuMemGetAllocationGranularity, 10020,
                (size_t *size, const CUmemAllocationProp *properties, CUmemAllocationGranularity_flags option)) {
    BEGIN;
    *size = GRANULARITY;
    return CUDA_SUCCESS;
}

/* Ranges follow each other until all have been freed, so only the newest can grow in place. */
DRIVER_FUNCTION(cuMemAddressReserve, 10020,
                (CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint, unsigned long long flags)) {
    BEGIN;
    REQUIRE(size && size % GRANULARITY == 0, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(size < ARENA / 16, CUDA_ERROR_OUT_OF_MEMORY);
    if (!arena) arena = reserve_addresses(ARENA);
    if (!reserved_bytes) next_free = arena;
    next_free += -(uintptr_t)next_free % (alignment ? alignment : GRANULARITY);
    *address = (CUdeviceptr)next_free;
    next_free += size;
    reserved_bytes += size;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemAddressFree, 10020, (CUdeviceptr address, size_t size)) {
    BEGIN;
    reserved_bytes -= size;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemCreate, 10020,
                (CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                 unsigned long long flags)) {
    BEGIN;
    REQUIRE(size && size % GRANULARITY == 0 && properties->type, CUDA_ERROR_INVALID_VALUE);
    Chunk *chunk = new_object("physical memory", sizeof(Chunk), handle);
    return create_pages(&chunk->pages, size) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

#define WITH_CHUNK Chunk *chunk = find_object("physical memory", (void *)handle); REQUIRE(chunk, CUDA_ERROR_INVALID_VALUE)

DRIVER_FUNCTION(cuMemRelease, 10020, (CUmemGenericAllocationHandle handle)) {
    BEGIN;
    WITH_CHUNK;
    release_pages(chunk->pages);
    return delete_object("physical memory", (void *)handle);
}

DRIVER_FUNCTION(cuMemMap, 10020,
                (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                 unsigned long long flags)) {
    BEGIN;
    WITH_CHUNK;
    map_pages((char *)address, size, chunk->pages, offset);
    mapped_bytes += size;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemUnmap, 10020, (CUdeviceptr address, size_t size)) {
    BEGIN;
    unmap_pages((char *)address, size);
    mapped_bytes -= size;
    log_line("unmap");
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemSetAccess, 10020, (CUdeviceptr address, size_t size, const CUmemAccessDesc *rights, size_t count)) {
    BEGIN;
    REQUIRE(count, CUDA_ERROR_INVALID_VALUE);
    for (size_t i = 0; i < count; i++)
        log_line("access %d for location %d:%d", rights[i].flags, rights[i].location.type, rights[i].location.id);
    open_pages((char *)address, size);
    return CUDA_SUCCESS;
}

#ifndef _WIN32
DRIVER_FUNCTION(cuMemExportToShareableHandle, 10020,
                (void *descriptor, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type,
                 unsigned long long flags)) {
    BEGIN;
    WITH_CHUNK;
    REQUIRE(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, CUDA_ERROR_NOT_SUPPORTED);
    *(int *)descriptor = dup(chunk->pages);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemImportFromShareableHandle, 10020,
                (CUmemGenericAllocationHandle *handle, void *descriptor, CUmemAllocationHandleType type)) {
    BEGIN;
    REQUIRE(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, CUDA_ERROR_NOT_SUPPORTED);
    ((Chunk *)new_object("physical memory", sizeof(Chunk), handle))->pages = dup((int)(intptr_t)descriptor);
    return CUDA_SUCCESS;
}
#endif
