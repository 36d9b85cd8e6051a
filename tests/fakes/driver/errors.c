/* Names of statuses. */
#include "fake.h"

#define NAME(status) case status: return #status;

static const char *name_of(CUresult status) {
    switch (status) {
        NAME(CUDA_SUCCESS)
        NAME(CUDA_ERROR_INVALID_VALUE)
        NAME(CUDA_ERROR_OUT_OF_MEMORY)
        NAME(CUDA_ERROR_NOT_INITIALIZED)
        NAME(CUDA_ERROR_NO_DEVICE)
        NAME(CUDA_ERROR_INVALID_DEVICE)
        NAME(CUDA_ERROR_INVALID_IMAGE)
        NAME(CUDA_ERROR_INVALID_CONTEXT)
        NAME(CUDA_ERROR_NO_BINARY_FOR_GPU)
        NAME(CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        NAME(CUDA_ERROR_INVALID_HANDLE)
        NAME(CUDA_ERROR_NOT_FOUND)
        NAME(CUDA_ERROR_NOT_READY)
        NAME(CUDA_ERROR_ILLEGAL_ADDRESS)
        NAME(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
        NAME(CUDA_ERROR_NOT_PERMITTED)
        NAME(CUDA_ERROR_NOT_SUPPORTED)
        NAME(CUDA_ERROR_UNKNOWN)
        default: return NULL;
    }
}

DRIVER_FUNCTION(cuGetErrorName, 6000, (CUresult status, const char **text)) {
    return (*text = name_of(status)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

DRIVER_FUNCTION(cuGetErrorString, 6000, (CUresult status, const char **text)) {
    return (*text = name_of(status) ? "reported by the fake driver" : NULL) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
