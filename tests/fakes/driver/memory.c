/* Plain allocations, pointer attributes, copies and fills. */
#include "memory.h"

#define CAPACITY ((size_t)1 << 30)

static Allocation *allocations;

int current_device(void) { return ((Context *)find_object("context", current_context()))->device; }

CUresult allocate(const char *kind, size_t size, CUmemorytype type, int device, Allocation **made) {
    REQUIRE(size, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(size <= CAPACITY, CUDA_ERROR_OUT_OF_MEMORY);
    void *handle, *memory = aligned_alloc(256, (size + 255) / 256 * 256);
    *made = new_object(kind, sizeof(Allocation), &handle);
    **made = (Allocation){(CUdeviceptr)memory, size, type, 0, device, NULL, kind, handle, allocations};
    allocations = *made;
    return CUDA_SUCCESS;
}

CUresult deallocate(const char *kind, CUdeviceptr address) {
    for (Allocation **link = &allocations; *link; link = &(*link)->next) {
        Allocation *found = *link;
        if (found->address != address || strcmp(found->kind, kind)) continue;
        *link = found->next;
        /* Makes a use after free show. */
        memset((void *)address, 0xDD, found->size < 4096 ? found->size : 4096);
        aligned_free((void *)address);
        return delete_object(kind, found->handle);
    }
    find_object(kind, NULL); /* counts a bad handle */
    return CUDA_ERROR_INVALID_VALUE;
}

Allocation *find_allocation(CUdeviceptr address) {
    Allocation *found = allocations;
    while (found && address - found->address >= found->size) found = found->next;
    return found;
}

static CUresult allocate_now(const char *kind, CUdeviceptr *address, size_t size, CUmemorytype type, int managed) {
    Allocation *made;
    REQUIRE(address, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    TRY(allocate(kind, size, type, current_device(), &made));
    made->managed = managed;
    *address = made->address;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemAlloc, 3020, (CUdeviceptr *address, size_t size)) {
    BEGIN;
    return allocate_now("device memory", address, size, CU_MEMORYTYPE_DEVICE, 0);
}

DRIVER_FUNCTION(cuMemAllocManaged, 6000, (CUdeviceptr *address, size_t size, unsigned int flags)) {
    BEGIN;
    return allocate_now("device memory", address, size, CU_MEMORYTYPE_DEVICE, 1);
}

DRIVER_FUNCTION(cuMemAllocHost, 3020, (void **address, size_t size)) {
    BEGIN;
    return allocate_now("pinned memory", (CUdeviceptr *)address, size, CU_MEMORYTYPE_HOST, 0);
}

DRIVER_FUNCTION(cuMemHostAlloc, 2020, (void **address, size_t size, unsigned int flags)) {
    BEGIN;
    return allocate_now("pinned memory", (CUdeviceptr *)address, size, CU_MEMORYTYPE_HOST, 0);
}

DRIVER_FUNCTION(cuMemFree, 3020, (CUdeviceptr address)) { BEGIN; return deallocate("device memory", address); }

DRIVER_FUNCTION(cuMemFreeHost, 2000, (void *address)) {
    BEGIN;
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    return deallocate("pinned memory", (CUdeviceptr)address);
}

static CUresult describe(void *value, CUpointer_attribute attribute, const Allocation *found) {
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned int *)value = found->type; break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned int *)value = found->managed; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)value = found->device; break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(CUdeviceptr *)value = found->address; break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)value = found->size; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

static CUresult describe_address(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    static const Allocation unknown = {.device = -2};
    const Allocation *found = find_allocation(address);
    if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER) return describe(value, attribute, found ? found : &unknown);
    int is_far = found && found->type == CU_MEMORYTYPE_DEVICE && !found->managed && found->device != current_device();
    *(CUdeviceptr *)value = found && !is_far ? address : 0;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuPointerGetAttribute, 4000, (void *value, CUpointer_attribute attribute, CUdeviceptr address)) {
    BEGIN;
    REQUIRE(find_allocation(address), CUDA_ERROR_INVALID_VALUE);
    return describe_address(value, attribute, address);
}

DRIVER_FUNCTION(cuPointerGetAttributes, 7000,
                (unsigned int count, CUpointer_attribute *attributes, void **values, CUdeviceptr address)) {
    BEGIN;
    for (unsigned int i = 0; i < count; i++) TRY(describe_address(values[i], attributes[i], address));
    return CUDA_SUCCESS;
}

/* An unknown address is taken for pageable memory. */
static CUresult check_range(CUdeviceptr address, size_t size) {
    Allocation *found = find_allocation(address);
    REQUIRE(address && (!found || address + size <= found->address + found->size), CUDA_ERROR_INVALID_VALUE);
    return CUDA_SUCCESS;
}

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream handle) {
    Stream *stream;
    TRY(find_stream(handle, &stream));
    TRY(check_range(to, size));
    TRY(check_range(from, size));
    memmove((void *)to, (void *)from, size);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMemcpyAsync, 4000, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)) {
    BEGIN;
    return copy(to, from, size, stream);
}

DRIVER_FUNCTION(cuMemcpyHtoD, 3020, (CUdeviceptr to, const void *from, size_t size)) {
    BEGIN;
    return copy(to, (CUdeviceptr)from, size, NULL);
}

DRIVER_FUNCTION(cuMemcpyDtoH, 3020, (void *to, CUdeviceptr from, size_t size)) {
    BEGIN;
    return copy((CUdeviceptr)to, from, size, NULL);
}

DRIVER_FUNCTION(cuMemcpy2DAsync, 3020, (const CUDA_MEMCPY2D *rows, CUstream stream)) {
    BEGIN;
    REQUIRE(rows->srcMemoryType == CU_MEMORYTYPE_UNIFIED && rows->dstMemoryType == CU_MEMORYTYPE_UNIFIED,
            CUDA_ERROR_NOT_SUPPORTED);
    REQUIRE(rows->WidthInBytes <= rows->srcPitch && rows->WidthInBytes <= rows->dstPitch, CUDA_ERROR_INVALID_VALUE);
    for (size_t row = 0; row < rows->Height; row++)
        TRY(copy(rows->dstDevice + row * rows->dstPitch, rows->srcDevice + row * rows->srcPitch, rows->WidthInBytes,
                 stream));
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
DRIVER_FUNCTION(cuMemcpyBatchAsync, 13000,
                (CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, CUmemcpyAttributes *attributes,
                 size_t *starts, size_t attribute_count, CUstream stream)) {
    BEGIN;
    REQUIRE((uintptr_t)stream > 1 && attribute_count && !starts[0], CUDA_ERROR_INVALID_VALUE);
    for (size_t i = 0; i < attribute_count; i++)
        log_line("copies from %zu: order %d, flags %u, to location %d", starts[i], attributes[i].srcAccessOrder,
                 attributes[i].flags, attributes[i].dstLocHint.type);
    for (size_t i = 0; i < count; i++) TRY(copy(to[i], from[i], sizes[i], stream));
    return CUDA_SUCCESS;
}
#endif

static CUresult fill(CUdeviceptr address, const void *value, size_t width, size_t count, CUstream handle) {
    Stream *stream;
    TRY(find_stream(handle, &stream));
    REQUIRE(find_allocation(address) && address % width == 0, CUDA_ERROR_INVALID_VALUE);
    TRY(check_range(address, width * count));
    for (size_t i = 0; i < count; i++) memcpy((char *)address + i * width, value, width);
    return CUDA_SUCCESS;
}

#define FILL_FUNCTION(name, type)                                                                 \
    DRIVER_FUNCTION(name, 3020, (CUdeviceptr address, type value, size_t count, CUstream stream)) { \
        BEGIN;                                                                                    \
        return fill(address, &value, sizeof value, count, stream);                                \
    }

FILL_FUNCTION(cuMemsetD8Async, unsigned char)
FILL_FUNCTION(cuMemsetD16Async, unsigned short)
FILL_FUNCTION(cuMemsetD32Async, unsigned int)
