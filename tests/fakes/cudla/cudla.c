/* A cuDLA with one device, whose modules have two inputs and one output. A task adds its inputs' first words. */
#include <cudla.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cudlaDevHandle_t {
    uint32_t timeout;
};
struct cudlaModule_t {
    char label[16];
};

cudlaStatus cudlaGetVersion(uint64_t *const version) { return *version = 1005000, cudlaSuccess; }
cudlaStatus cudlaDeviceGetCount(uint64_t *const count) { return *count = 1, cudlaSuccess; }

cudlaStatus cudlaCreateDevice(uint64_t const device, cudlaDevHandle *const handle, uint32_t const flags) {
    if (device) return cudlaErrorInvalidDevice;
    return *handle = calloc(1, sizeof **handle), cudlaSuccess;
}

cudlaStatus cudlaDestroyDevice(cudlaDevHandle const handle) { return free(handle), cudlaSuccess; }

cudlaStatus cudlaSetTaskTimeoutInMs(cudlaDevHandle const handle, uint32_t const timeout) {
    return handle->timeout = timeout, cudlaSuccess;
}

cudlaStatus cudlaGetLastError(cudlaDevHandle const handle) {
    return handle->timeout == 1 ? cudlaErrorDlaErrEngineTimeout : cudlaSuccess;
}

cudlaStatus cudlaDeviceGetAttribute(cudlaDevHandle const handle, cudlaDevAttributeType const type,
                                    cudlaDevAttribute *const attribute) {
    if (type == CUDLA_UNIFIED_ADDRESSING) return attribute->unifiedAddressingSupported = 1, cudlaSuccess;
    return attribute->deviceVersion = 0x20000, cudlaSuccess;
}

cudlaStatus cudlaMemRegister(cudlaDevHandle const handle, const uint64_t *const memory, size_t const size,
                             uint64_t **const registered, uint32_t const flags) {
    return *registered = (uint64_t *)memory, cudlaSuccess;
}

cudlaStatus cudlaMemUnregister(cudlaDevHandle const handle, const uint64_t *const registered) {
    return registered ? cudlaSuccess : cudlaErrorInvalidAddress;
}

cudlaStatus cudlaModuleLoadFromMemory(cudlaDevHandle const handle, const uint8_t *const data, size_t const size,
                                      cudlaModule *const module, uint32_t const flags) {
    if (size >= sizeof **module) return cudlaErrorInvalidModule;
    *module = calloc(1, sizeof **module);
    return memcpy((*module)->label, data, size), cudlaSuccess;
}

cudlaStatus cudlaModuleUnload(cudlaModule const module, uint32_t const flags) { return free(module), cudlaSuccess; }

static cudlaStatus describe(cudlaModuleTensorDescriptor *tensors, int count, cudlaModule module, const char *kind) {
    for (int i = 0; i < count; i++) {
        tensors[i] = (cudlaModuleTensorDescriptor){.size = 8, .n = i + 1, .stride[7] = 9};
        sprintf(tensors[i].name, "%s %s %d", module->label, kind, i);
    }
    return cudlaSuccess;
}

cudlaStatus cudlaModuleGetAttributes(cudlaModule const module, cudlaModuleAttributeType const type,
                                     cudlaModuleAttribute *const attribute) {
    switch (type) {
    case CUDLA_NUM_INPUT_TENSORS: return attribute->numInputTensors = 2, cudlaSuccess;
    case CUDLA_NUM_OUTPUT_TENSORS: return attribute->numOutputTensors = 1, cudlaSuccess;
    case CUDLA_NUM_OUTPUT_TASK_STATISTICS: return attribute->numOutputTensors = 3, cudlaSuccess;
    case CUDLA_INPUT_TENSOR_DESCRIPTORS: return describe(attribute->inputTensorDesc, 2, module, "in");
    case CUDLA_OUTPUT_TENSOR_DESCRIPTORS: return describe(attribute->outputTensorDesc, 1, module, "out");
    case CUDLA_OUTPUT_TASK_STATISTICS_DESCRIPTORS: return describe(attribute->outputTensorDesc, 3, module, "stat");
    }
    return cudlaErrorInvalidAttribute;
}

cudlaStatus cudlaSubmitTask(cudlaDevHandle const handle, const cudlaTask *const tasks, uint32_t const count,
                            void *const stream, uint32_t const flags) {
    for (const cudlaTask *task = tasks; task < tasks + count; task++) {
        if (!task->moduleHandle || task->numInputTensors != 2 || task->numOutputTensors != 1)
            return cudlaErrorInvalidParam;
        uint64_t fences = task->waitEvents ? task->waitEvents->numEvents : 0;
        *task->outputTensor[0] = *task->inputTensor[0] + *task->inputTensor[1] + 100 * fences + (uint64_t)stream;
    }
    return cudlaSuccess;
}
