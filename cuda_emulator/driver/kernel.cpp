// What can be asked of a kernel: its attributes, parameters and occupancy.
#include <algorithm>

#include "context.h"
#include "module.h"

namespace driver {
namespace {

int attribute_of(const Kernel& kernel, CUfunction_attribute attribute) {
    require(attribute >= 0 && attribute < CU_FUNC_ATTRIBUTE_MAX, "there is no such attribute");
#define IS(name) case CU_FUNC_ATTRIBUTE_##name
    switch (attribute) {
        IS(MAX_THREADS_PER_BLOCK): return kernel.compiled.max_threads;
        IS(SHARED_SIZE_BYTES): return kernel.compiled.static_shared_bytes;
        IS(CONST_SIZE_BYTES): return int(kernel.code->constant_bytes);
        IS(LOCAL_SIZE_BYTES): return kernel.compiled.local_bytes;
        IS(NUM_REGS): return REGISTERS_PER_THREAD;
        IS(PTX_VERSION): return kernel.code->module.target;
        IS(BINARY_VERSION): return ARCHITECTURE;
        IS(MAX_DYNAMIC_SHARED_SIZE_BYTES): return kernel.max_dynamic_shared_bytes;
        IS(PREFERRED_SHARED_MEMORY_CARVEOUT): return kernel.carveout;
        default: return 0;
    }
#undef IS
}

void set_attribute(Kernel& kernel, CUfunction_attribute attribute, int value) {
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        require(value >= 0 && uint64_t(value) + kernel.compiled.static_shared_bytes <= engine::MAX_SHARED_BYTES_PER_BLOCK,
                "a block cannot have that much shared memory");
        kernel.max_dynamic_shared_bytes = value;
    } else {
        require(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, "this attribute cannot be set on sm_80");
        require(value >= -1 && value <= 100, "the carveout is a percentage, or -1");
        kernel.carveout = value;
    }
}

void give_parameter(const Kernel& kernel, size_t index, size_t* offset, size_t* size) {
    require(index < kernel.compiled.parameters.size(), "the kernel has fewer parameters");
    at(offset) = kernel.compiled.parameters[index].offset;
    give_if_asked(size, kernel.compiled.parameters[index].size);
}

std::shared_ptr<Kernel> in_current_context(CUfunction function) {
    current_context();
    return find_kernel(function);
}

}  // namespace

unsigned resident_blocks(const Kernel& kernel, uint64_t threads, uint64_t dynamic_shared_bytes) {
    require(threads, "a block has no threads");
    if (threads > kernel.compiled.max_threads || dynamic_shared_bytes > uint64_t(kernel.max_dynamic_shared_bytes)) return 0;
    uint64_t shared = round_up(kernel.compiled.static_shared_bytes + dynamic_shared_bytes + RESERVED_SHARED_BYTES_PER_BLOCK, 128);
    return unsigned(std::min<uint64_t>(
        {BLOCKS_PER_MULTIPROCESSOR, THREADS_PER_MULTIPROCESSOR / round_up(threads, WARP_SIZE), SHARED_BYTES_PER_MULTIPROCESSOR / shared}));
}

DRIVER_FUNCTION(cuKernelGetFunction, 12000, (CUfunction* function, CUkernel kernel)) {
    current_context();
    at(function) = kernel_of(kernel)->function;
}

#if CUDA_VERSION >= 12050
DRIVER_FUNCTION(cuKernelGetLibrary, 12050, (CUlibrary* library, CUkernel kernel)) { at(library) = kernel_of(kernel)->library; }
#endif

DRIVER_FUNCTION(cuFuncGetModule, 11000, (CUmodule* module, CUfunction function)) { at(module) = kernel_of(function)->module; }

DRIVER_FUNCTION(cuKernelGetName, 12030, (const char** name, CUkernel kernel)) { at(name) = kernel_of(kernel)->compiled.name.c_str(); }

DRIVER_FUNCTION(cuFuncGetName, 12030, (const char** name, CUfunction function)) { at(name) = kernel_of(function)->compiled.name.c_str(); }

DRIVER_FUNCTION(cuKernelGetAttribute, 12000, (int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device)) {
    check_device(device);
    at(value) = attribute_of(*kernel_of(kernel), attribute);
}

DRIVER_FUNCTION(cuFuncGetAttribute, 2020, (int* value, CUfunction_attribute attribute, CUfunction function)) {
    at(value) = attribute_of(*kernel_of(function), attribute);
}

DRIVER_FUNCTION(cuKernelSetAttribute, 12000, (CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device)) {
    check_device(device);
    set_attribute(*kernel_of(kernel), attribute, value);
}

DRIVER_FUNCTION(cuFuncSetAttribute, 9000, (CUfunction function, CUfunction_attribute attribute, int value)) {
    set_attribute(*kernel_of(function), attribute, value);
}

// There is no cache to configure, and all code is loaded at once.
DRIVER_FUNCTION(cuKernelSetCacheConfig, 12000, (CUkernel kernel, CUfunc_cache, CUdevice)) { kernel_of(kernel); }

DRIVER_FUNCTION(cuFuncSetCacheConfig, 3000, (CUfunction function, CUfunc_cache)) { kernel_of(function); }

DRIVER_FUNCTION(cuFuncLoad, 12040, (CUfunction function)) { kernel_of(function); }

DRIVER_FUNCTION(cuFuncIsLoaded, 12040, (CUfunctionLoadingState* state, CUfunction function)) {
    kernel_of(function);
    at(state) = CU_FUNCTION_LOADING_STATE_LOADED;
}

DRIVER_FUNCTION(cuKernelGetParamInfo, 12040, (CUkernel kernel, size_t index, size_t* offset, size_t* size)) {
    give_parameter(*kernel_of(kernel), index, offset, size);
}

DRIVER_FUNCTION(cuFuncGetParamInfo, 12040, (CUfunction function, size_t index, size_t* offset, size_t* size)) {
    give_parameter(*kernel_of(function), index, offset, size);
}

#if CUDA_VERSION >= 13020
DRIVER_FUNCTION(cuKernelGetParamCount, 13020, (CUkernel kernel, size_t* count)) { at(count) = kernel_of(kernel)->compiled.parameters.size(); }

DRIVER_FUNCTION(cuFuncGetParamCount, 13020, (CUfunction function, size_t* count)) {
    at(count) = kernel_of(function)->compiled.parameters.size();
}
#endif

DRIVER_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, (int* blocks, CUfunction function, int threads, size_t shared)) {
    at(blocks) = resident_blocks(*in_current_context(function), std::max(threads, 0), shared);
}

DRIVER_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 7000,
                (int* blocks, CUfunction function, int threads, size_t shared, unsigned)) {
    cuOccupancyMaxActiveBlocksPerMultiprocessor_6050(blocks, function, threads, shared);
}

DRIVER_FUNCTION(cuOccupancyMaxPotentialBlockSize, 6050,
                (int* grid, int* block, CUfunction function, CUoccupancyB2DSize shared_for, size_t shared, int limit)) {
    auto kernel = in_current_context(function);
    require(limit >= 0, "the limit is negative");
    const unsigned most = limit ? std::min<unsigned>(limit, kernel->compiled.max_threads) : kernel->compiled.max_threads;
    unsigned most_resident = at(grid) = at(block) = 0;
    for (unsigned whole_warps = unsigned(round_up(most, WARP_SIZE)); whole_warps; whole_warps -= WARP_SIZE) {
        const unsigned threads = std::min(whole_warps, most);
        if (shared_for) {
            driver_lock().unlock();  // It is the program's code.
            shared = shared_for(threads);
            driver_lock().lock();
        }
        const unsigned blocks = resident_blocks(*kernel, threads, shared);
        if (blocks * threads <= most_resident) continue;
        most_resident = blocks * threads;
        *grid = blocks * engine::MULTIPROCESSORS;
        *block = threads;
    }
}

DRIVER_FUNCTION(cuOccupancyMaxPotentialBlockSizeWithFlags, 7000,
                (int* grid, int* block, CUfunction function, CUoccupancyB2DSize shared_for, size_t shared, int limit, unsigned)) {
    cuOccupancyMaxPotentialBlockSize_6050(grid, block, function, shared_for, shared, limit);
}

DRIVER_FUNCTION(cuOccupancyAvailableDynamicSMemPerBlock, 10020, (size_t* bytes, CUfunction function, int blocks, int threads)) {
    auto kernel = in_current_context(function);
    require(blocks > 0 && resident_blocks(*kernel, std::max(threads, 0), 0) >= unsigned(blocks), "a multiprocessor cannot hold that many blocks");
    size_t share = SHARED_BYTES_PER_MULTIPROCESSOR / blocks / 128 * 128 - RESERVED_SHARED_BYTES_PER_BLOCK;
    at(bytes) = std::min<size_t>(share - kernel->compiled.static_shared_bytes, kernel->max_dynamic_shared_bytes);
}

}  // namespace driver
