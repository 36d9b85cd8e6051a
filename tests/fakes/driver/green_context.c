/* Green contexts. For these, a device has 132 multiprocessors, of which 120 sit in groups of 8. */
#include "fake.h"

#define SM_COUNT 132
#define COSCHEDULED 120

typedef struct { CUcontext context; CUdevResource multiprocessors, queues; } Green;

/* The first byte of the padding marks the result of a split. */
static CUdevResource multiprocessors(unsigned int count, int from_split) {
    CUdevResource resource = {count ? CU_DEV_RESOURCE_TYPE_SM : CU_DEV_RESOURCE_TYPE_INVALID, {from_split}};
    resource.sm.smCount = count;
    return resource;
}

static CUresult whole_device(CUdevResource *resource, CUdevResourceType type) {
    *resource = multiprocessors(SM_COUNT, 0);
#if CUDA_VERSION >= 13010
    if (type == CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG) *resource = (CUdevResource){type, .wqConfig = {0, 8}};
    if (type == CU_DEV_RESOURCE_TYPE_WORKQUEUE) *resource = (CUdevResource){type};
#endif
    return resource->type == type ? CUDA_SUCCESS : CUDA_ERROR_INVALID_RESOURCE_TYPE;
}

DRIVER_FUNCTION(cuDeviceGetDevResource, 12040, (CUdevice device, CUdevResource *resource, CUdevResourceType type)) {
    BEGIN;
    TRY(require_device(device));
    return whole_device(resource, type);
}

DRIVER_FUNCTION(cuCtxGetDevResource, 12040, (CUcontext context, CUdevResource *resource, CUdevResourceType type)) {
    BEGIN;
    REQUIRE(find_object("context", context), CUDA_ERROR_INVALID_CONTEXT);
    return whole_device(resource, type);
}

DRIVER_FUNCTION(cuDevSmResourceSplitByCount, 12040,
                (CUdevResource *result, unsigned int *count, const CUdevResource *input, CUdevResource *rest, unsigned int flags,
                 unsigned int least)) {
    BEGIN;
    unsigned int step = flags & 1 ? 2 : 8, total = input->sm.smCount;
    REQUIRE(!input->_internal_padding[0] && least <= total, CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION);
    unsigned int size = least ? (least + step - 1) / step * step : step;
    if (size > total) size = total;
    unsigned int possible = (flags & 1 || total < COSCHEDULED || size > COSCHEDULED ? total : COSCHEDULED) / size;
    if (!result || *count > possible) *count = possible;
    for (unsigned int i = 0; result && i < *count; i++) result[i] = multiprocessors(size, 1);
    if (rest) *rest = multiprocessors(total - *count * size, 1);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13010
DRIVER_FUNCTION(cuDevSmResourceSplit, 13010,
                (CUdevResource *result, unsigned int count, const CUdevResource *input, CUdevResource *rest, unsigned int flags,
                 CU_DEV_SM_RESOURCE_GROUP_PARAMS *groups)) {
    BEGIN;
    unsigned int left = input->sm.smCount;
    REQUIRE(!input->_internal_padding[0], CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION);
    for (unsigned int i = 0; i < count; i++) {
        unsigned int together = groups[i].coscheduledSmCount ? groups[i].coscheduledSmCount : 8;
        unsigned int step = groups[i].flags ? 2 : together, loose = step > 2 && input->sm.smCount == SM_COUNT ? SM_COUNT - COSCHEDULED : 0;
        unsigned int size = groups[i].smCount ? groups[i].smCount : (left - loose) / step * step;
        REQUIRE(size && size <= left && size % step == 0, CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION);
        log_line("group of %u, %u together, %u preferred", size, together, groups[i].preferredCoscheduledSmCount);
        left -= groups[i].smCount = size;
        if (!result) continue;
        result[i] = multiprocessors(size, 1);
        result[i].sm.smCoscheduledAlignment = together;
        result[i].sm.flags = groups[i].flags;
    }
    if (rest) *rest = multiprocessors(left, 1);
    return CUDA_SUCCESS;
}
#endif

/* There is no call that frees a descriptor, so each thread has one. */
DRIVER_FUNCTION(cuDevResourceGenerateDesc, 12040, (CUdevResourceDesc *handle, CUdevResource *resources, unsigned int count)) {
    static __thread Green description;
    BEGIN;
    unsigned int total = 0;
    description = (Green){0};
    for (CUdevResource *resource = resources; resource < resources + count; resource++) {
        REQUIRE(resource->type, CUDA_ERROR_INVALID_RESOURCE_TYPE);
        if (resource->type == CU_DEV_RESOURCE_TYPE_SM) total += resource->sm.smCount;
        else description.queues = *resource;
    }
    description.multiprocessors = multiprocessors(total ? total : SM_COUNT, 0);
    *handle = (CUdevResourceDesc)&description;
    return CUDA_SUCCESS;
}

#define WITH_GREEN Green *green = find_object("green context", handle); REQUIRE(green, CUDA_ERROR_INVALID_CONTEXT)

DRIVER_FUNCTION(cuGreenCtxCreate, 12040, (CUgreenCtx *handle, CUdevResourceDesc description, CUdevice device, unsigned int flags)) {
    BEGIN;
    REQUIRE(flags == CU_GREEN_CTX_DEFAULT_STREAM, CUDA_ERROR_INVALID_VALUE);
    Green *green = new_object("green context", sizeof(Green), handle);
    *green = *(Green *)description;
    ((Context *)new_object("context", sizeof(Context), &green->context))->device = device;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGreenCtxDestroy, 12040, (CUgreenCtx handle)) {
    BEGIN;
    WITH_GREEN;
    TRY(delete_object("context", green->context));
    return delete_object("green context", handle);
}

DRIVER_FUNCTION(cuCtxFromGreenCtx, 12040, (CUcontext *context, CUgreenCtx handle)) {
    BEGIN;
    WITH_GREEN;
    *context = green->context;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGreenCtxGetDevResource, 12040, (CUgreenCtx handle, CUdevResource *resource, CUdevResourceType type)) {
    BEGIN;
    WITH_GREEN;
    *resource = type == CU_DEV_RESOURCE_TYPE_SM ? green->multiprocessors : green->queues;
    return resource->type == type ? CUDA_SUCCESS : whole_device(resource, type);
}

DRIVER_FUNCTION(cuGreenCtxStreamCreate, 12050, (CUstream *queue, CUgreenCtx handle, unsigned int flags, int priority)) {
    BEGIN;
    WITH_GREEN;
    REQUIRE(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
    *(Stream *)new_object("stream", sizeof(Stream), queue) = (Stream){green->context, flags, priority};
    return CUDA_SUCCESS;
}
