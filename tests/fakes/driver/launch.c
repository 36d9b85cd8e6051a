/* Kernel launches, of which each thread's last is kept for tests to inspect. */
#include <stdio.h>

#include "graph.h"
#include "memory.h"

static __thread char last_launch[1 << 17];
static int checks_pointers;

/* From now on, an argument of 8 bytes that is not in a live allocation counts as a bad handle. */
CONTROL void fake_check_pointers(void) { LOCKED; checks_pointers = 1; }

/* JSON, with each argument's bytes in hexadecimal. */
CONTROL const char *fake_last_launch(void) { return last_launch; }

static CUresult launch(const CUlaunchConfig *config, CUfunction handle, void **arguments, void **extra) {
    Stream *stream;
    TRY(find_stream(config->hStream, &stream));
    Kernel *kernel = find_object("kernel", handle);
    REQUIRE(kernel, CUDA_ERROR_INVALID_HANDLE);
    uint64_t blocks = (uint64_t)config->gridDimX * config->gridDimY * config->gridDimZ;
    uint64_t threads = (uint64_t)config->blockDimX * config->blockDimY * config->blockDimZ;
    REQUIRE(blocks && threads && threads <= 1024 && config->gridDimY <= 65535, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(!extra && (arguments || !kernel->parameter_count), CUDA_ERROR_INVALID_VALUE);

    Node *node;
    TRY(capture_node(config->hStream, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    if (node)
        return set_kernel(node, &(CUDA_KERNEL_NODE_PARAMS){handle, config->gridDimX, config->gridDimY, config->gridDimZ,
                                                           config->blockDimX, config->blockDimY, config->blockDimZ,
                                                           config->sharedMemBytes, arguments});

    char *end = last_launch;
    end += sprintf(end, "{\"kernel\": \"%s\", \"stream\": %zu, \"grid\": [%u, %u, %u], \"block\": [%u, %u, %u], "
                        "\"shmem_size\": %u, \"attributes\": [",
                   kernel->name, (size_t)config->hStream, config->gridDimX, config->gridDimY, config->gridDimZ,
                   config->blockDimX, config->blockDimY, config->blockDimZ, config->sharedMemBytes);
    for (unsigned int i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute->value.cooperative)
            REQUIRE(blocks <= 4 * (2048 / threads), CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
        int values[3];
        memcpy(values, &attribute->value, sizeof values);
        end += sprintf(end, "%s[%d, %d", i ? ", " : "", attribute->id, values[0]);
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) end += sprintf(end, ", %d, %d", values[1], values[2]);
        *end++ = ']';
    }
    end += sprintf(end, "], \"arguments\": [");
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        REQUIRE(arguments[i], CUDA_ERROR_INVALID_VALUE);
        if (checks_pointers && kernel->parameters[i].size == 8 && !find_allocation(*(CUdeviceptr *)arguments[i]))
            find_object("pool memory", NULL);
        end += sprintf(end, i ? ", \"" : "\"");
        for (size_t byte = 0; byte < kernel->parameters[i].size; byte++)
            end += sprintf(end, "%02x", ((unsigned char *)arguments[i])[byte]);
        *end++ = '"';
    }
    strcpy(end, "]}");
    trace("work", config->hStream, NULL);
    log_line("launch %s on stream %zu", kernel->name, (size_t)config->hStream);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuLaunchKernel, 4000,
                (CUfunction handle, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z, unsigned int block_x,
                 unsigned int block_y, unsigned int block_z, unsigned int shared_memory, CUstream stream,
                 void **arguments, void **extra)) {
    BEGIN;
    CUlaunchConfig config = {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_memory, stream};
    return launch(&config, handle, arguments, extra);
}

DRIVER_FUNCTION(cuLaunchKernelEx, 11060, (const CUlaunchConfig *config, CUfunction handle, void **arguments, void **extra)) {
    BEGIN;
    REQUIRE(config && (config->attrs || !config->numAttrs), CUDA_ERROR_INVALID_VALUE);
    return launch(config, handle, arguments, extra);
}
