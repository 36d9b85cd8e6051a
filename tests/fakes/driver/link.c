/* A linker whose output is its last input. Like the real one, it goes on using the caller's option values. */
#include "fake.h"

#include <stdio.h>

typedef struct {
    void **info_log, **info_size, **error_log;
    void *output;
    size_t size;
} Link;

DRIVER_FUNCTION(cuLinkCreate, 6050, (unsigned int count, CUjit_option *options, void **values, CUlinkState *handle)) {
    BEGIN;
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    Link *link = new_object("link", sizeof(Link), handle);
    for (unsigned int i = 0; i < count; i++) {
        if (options[i] == CU_JIT_INFO_LOG_BUFFER) link->info_log = &values[i];
        else if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES) link->info_size = &values[i];
        else if (options[i] == CU_JIT_ERROR_LOG_BUFFER) link->error_log = &values[i];
        else if (options[i] != CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            log_line("link option %d = %u", options[i], (unsigned int)(uintptr_t)values[i]);
    }
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuLinkAddData, 6050,
                (CUlinkState handle, CUjitInputType type, void *data, size_t size, const char *name, unsigned int count,
                 CUjit_option *options, void **values)) {
    BEGIN;
    Link *link = find_object("link", handle);
    REQUIRE(link, CUDA_ERROR_INVALID_HANDLE);
    if (type == CU_JIT_INPUT_PTX && !strstr(data, ".version")) {
        if (link->error_log) sprintf(*link->error_log, "%s is not PTX", name);
        return CUDA_ERROR_INVALID_PTX;
    }
    link->output = memcpy(realloc(link->output, size), data, link->size = size);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuLinkComplete, 5050, (CUlinkState handle, void **output, size_t *size)) {
    BEGIN;
    Link *link = find_object("link", handle);
    REQUIRE(link, CUDA_ERROR_INVALID_HANDLE);
    if (link->info_log) *link->info_size = (void *)(uintptr_t)sprintf(*link->info_log, "linked");
    *output = link->output;
    *size = link->size;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuLinkDestroy, 5050, (CUlinkState handle)) {
    BEGIN;
    Link *link = find_object("link", handle);
    REQUIRE(link, CUDA_ERROR_INVALID_HANDLE);
    free(link->output);
    return delete_object("link", handle);
}
