/* Primary contexts and each thread's stack of current contexts. */
#include "fake.h"

#define MAX_DEPTH 16
static __thread CUcontext stack[MAX_DEPTH];
static __thread int depth;
static struct { CUcontext handle; int references; } primaries[DEVICE_COUNT];
static unsigned long long last_id;

CUcontext current_context(void) { return depth ? stack[depth - 1] : NULL; }

static CUresult find_context(CUcontext handle, Context **context) {
    if (!handle) handle = current_context();
    REQUIRE(handle && (*context = find_object("context", handle)), CUDA_ERROR_INVALID_CONTEXT);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDevicePrimaryCtxRetain, 7000, (CUcontext *handle, CUdevice device)) {
    BEGIN;
    TRY(require_device(device));
    if (!primaries[device].handle) new_object("context", sizeof(Context), &primaries[device].handle);
    *handle = primaries[device].handle;
    if (!primaries[device].references++) *(Context *)find_object("context", *handle) = (Context){device, ++last_id};
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDevicePrimaryCtxRelease, 11000, (CUdevice device)) {
    BEGIN;
    TRY(require_device(device));
    REQUIRE(primaries[device].references, CUDA_ERROR_INVALID_CONTEXT);
    primaries[device].references--;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuDevicePrimaryCtxGetState, 7000, (CUdevice device, unsigned int *flags, int *active)) {
    BEGIN;
    TRY(require_device(device));
    *flags = 0;
    *active = primaries[device].references > 0;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxGetCurrent, 4000, (CUcontext *handle)) {
    BEGIN;
    *handle = current_context();
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxSetCurrent, 4000, (CUcontext handle)) {
    BEGIN;
    REQUIRE(!handle || find_object("context", handle), CUDA_ERROR_INVALID_CONTEXT);
    if (depth) depth--;
    if (handle) stack[depth++] = handle;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxPushCurrent, 4000, (CUcontext handle)) {
    BEGIN;
    REQUIRE(depth < MAX_DEPTH && find_object("context", handle), CUDA_ERROR_INVALID_CONTEXT);
    stack[depth++] = handle;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxPopCurrent, 4000, (CUcontext *handle)) {
    BEGIN;
    REQUIRE(depth, CUDA_ERROR_INVALID_CONTEXT);
    if (handle) *handle = current_context();
    depth--;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxGetDevice, 2000, (CUdevice *device)) {
    BEGIN;
    Context *context;
    TRY(find_context(NULL, &context));
    *device = context->device;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxGetDevice, 13000, (CUdevice *device, CUcontext handle)) {
    BEGIN;
    Context *context;
    TRY(find_context(handle, &context));
    *device = context->device;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxGetId, 12000, (CUcontext handle, unsigned long long *id)) {
    BEGIN;
    Context *context;
    TRY(find_context(handle, &context));
    *id = context->id;
    return CUDA_SUCCESS;
}

static CUresult synchronize(CUcontext handle) {
    Context *context;
    TRY(find_context(handle, &context));
    log_line("sync device %d", context->device);
    finish_work();
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCtxSynchronize, 2000, (void)) { wait_for_device(); BEGIN; return synchronize(NULL); }
DRIVER_FUNCTION(cuCtxSynchronize, 13000, (CUcontext handle)) { wait_for_device(); BEGIN; return synchronize(handle); }

DRIVER_FUNCTION(cuCtxGetStreamPriorityRange, 5050, (int *least, int *greatest)) {
    BEGIN;
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    if (least) *least = 0;
    if (greatest) *greatest = -5;
    return CUDA_SUCCESS;
}
