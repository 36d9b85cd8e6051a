// Checking a launch, and running it on the engine.
#include <cstdio>
#include <cstring>

#include "graph.h"
#include "module.h"
#include "stream.h"

namespace driver {
namespace {

CUresult status_of(engine::Fault::Kind kind) {
    switch (kind) {
        case engine::Fault::ILLEGAL_ADDRESS: return CUDA_ERROR_ILLEGAL_ADDRESS;
        case engine::Fault::MISALIGNED_ADDRESS: return CUDA_ERROR_MISALIGNED_ADDRESS;
        case engine::Fault::ASSERTION: return CUDA_ERROR_ASSERT;
        case engine::Fault::STACK_OVERFLOW: return CUDA_ERROR_HARDWARE_STACK_ERROR;
        case engine::Fault::OUT_OF_MEMORY: return CUDA_ERROR_OUT_OF_MEMORY;
        default: return CUDA_ERROR_LAUNCH_FAILED;
    }
}

bool fits(engine::Dim3 shape, engine::Dim3 most) {
    return shape.x && shape.y && shape.z && shape.x <= most.x && shape.y <= most.y && shape.z <= most.z;
}

uint64_t volume(engine::Dim3 shape) { return uint64_t{shape.x} * shape.y * shape.z; }

void launch(const CUlaunchConfig& config, CUfunction function, void** arguments, void** extra) {
    auto stream = find_stream(config.hStream);
    auto launch = std::make_shared<KernelLaunch>();
    launch->kernel = find_kernel(function);
    launch->grid = {config.gridDimX, config.gridDimY, config.gridDimZ};
    launch->block = {config.blockDimX, config.blockDimY, config.blockDimZ};
    launch->shared_bytes = config.sharedMemBytes;
    launch->context = stream->context().handle<CUcontext>();
    launch->set_arguments(arguments, extra);
    if (stream->priority) launch->attributes[CU_LAUNCH_ATTRIBUTE_PRIORITY].priority = stream->priority;
    for (unsigned i = 0; i < config.numAttrs; ++i) launch->set_attribute((&at(config.attrs))[i].id, config.attrs[i].value);
    launch->check();
    Operation operation(CU_GRAPH_NODE_TYPE_KERNEL);
    operation.launch = std::move(launch);
    enqueue(*stream, std::move(operation));
}

}  // namespace

void KernelLaunch::set_arguments(void** addresses, void** extra) {
    const engine::Kernel& compiled = kernel->compiled;
    require(!addresses || !extra, "the arguments are given both by address and in `extra`");
    arguments.assign(compiled.parameter_bytes, {});
    if (compiled.parameters.empty()) return;
    if (addresses) {
        for (const engine::Parameter& parameter : compiled.parameters) {
            require(*addresses, "the address of an argument is null");
            std::memcpy(arguments.data() + parameter.offset, *addresses++, parameter.size);
        }
        return;
    }
    const void* buffer = nullptr;
    size_t size = 0;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = at(static_cast<size_t*>(extra[1]));
        else fail(CUDA_ERROR_INVALID_VALUE, "`extra` has an unknown key");
    }
    const engine::Parameter& last = compiled.parameters.back();
    require(buffer && size >= last.offset + last.size, "the kernel takes more arguments than it was given");
    std::memcpy(arguments.data(), buffer, last.offset + last.size);
}

void KernelLaunch::set_attribute(CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
    switch (id) {
        case CU_LAUNCH_ATTRIBUTE_IGNORE: return;
        case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
            require(volume({value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}) <= 1,
                    "clusters need sm_90, and the emulated device is sm_80", CUDA_ERROR_INVALID_CLUSTER_SIZE);
            break;
        case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
        case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT: refuse("events that a launch records");
        case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
            if (value.deviceUpdatableKernelNode.deviceUpdatable) refuse("nodes that kernels update");
            break;
        default: break;  // The rest only tune.
    }
    attributes[id] = value;
}

bool KernelLaunch::is_cooperative() const {
    auto found = attributes.find(CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    return found != attributes.end() && found->second.cooperative;
}

void KernelLaunch::check() const {
    const engine::Kernel& compiled = kernel->compiled;
    if (!compiled.refusal.empty()) fail(CUDA_ERROR_NOT_SUPPORTED, compiled.refusal);
    require(fits(grid, MAX_GRID), "the grid is empty, or larger than the device allows");
    require(fits(block, MAX_BLOCK) && volume(block) <= compiled.max_threads, "the block is empty, or larger than the kernel allows");
    if (const auto& required = compiled.required_block)
        require(required->x == block.x && required->y == block.y && required->z == block.z, "the kernel requires another shape of block");
    require(shared_bytes <= unsigned(kernel->max_dynamic_shared_bytes), "the launch has more dynamic shared memory than the kernel allows");
    require(!is_cooperative() || volume(grid) <= resident_blocks(*kernel, volume(block), shared_bytes) * engine::MULTIPROCESSORS,
            "the device cannot hold all the blocks at once", CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

Task kernel_task(std::shared_ptr<const KernelLaunch> launch, Conditions conditions) {
    return {Task::DEVICE, [launch = std::move(launch), conditions = std::move(conditions)] {
        engine::Launch run;
        run.grid = launch->grid;
        run.block = launch->block;
        run.dynamic_shared_bytes = launch->shared_bytes;
        run.parameters = launch->arguments.data();
        run.cooperative = launch->is_cooperative();
        run.stop = &stop_request();
        run.print = [](std::string_view text) {
            std::fwrite(text.data(), 1, text.size(), stdout);
            std::fflush(stdout);
        };
        run.set_conditional = [&](uint64_t handle, uint32_t value) {
            if (!conditions || !conditions->count(handle)) return false;
            conditions->at(handle)->value = value;
            return true;
        };
        if (auto fault = engine::run(launch->kernel->compiled, run, kernel_memory())) fail(status_of(fault->kind), fault->message);
    }};
}

DRIVER_FUNCTION(cuLaunchKernelEx, 11060, (const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra)) {
    launch(at(config), function, arguments, extra);
}

DRIVER_FUNCTION(cuLaunchKernel, 4000,
                (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                 unsigned block_z, unsigned shared, CUstream stream, void** arguments, void** extra)) {
    launch({grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, nullptr, 0}, function, arguments, extra);
}

DRIVER_FUNCTION(cuLaunchCooperativeKernel, 9000,
                (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                 unsigned block_z, unsigned shared, CUstream stream, void** arguments)) {
    CUlaunchAttribute cooperative{};
    cooperative.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    cooperative.value.cooperative = 1;
    launch({grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, &cooperative, 1}, function, arguments, nullptr);
}

}  // namespace driver
