// Loaded code. A library is one module, which all contexts share.
#pragma once

#include "device.h"
#include "memory.h"

namespace driver {

// Queued work and graphs keep this, and with it the variables, after the handles are gone.
struct Code {
    engine::Module module;
    std::multimap<std::string, AllocationPtr> variables;  // Linked units may each have a static one of a name.
    uint64_t constant_bytes = 0;
    ~Code();
};

struct Kernel {
    std::shared_ptr<Code> code;
    const engine::Kernel& compiled;
    CUmodule module;
    CUlibrary library;
    CUfunction function = nullptr;
    CUkernel in_library = nullptr;
    int max_dynamic_shared_bytes = 0, carveout = -1;
};

std::shared_ptr<Kernel> find_kernel(const void* function_or_kernel);
std::shared_ptr<Kernel> kernel_of(CUfunction function);
std::shared_ptr<Kernel> kernel_of(CUkernel kernel);

// How many blocks a multiprocessor can hold at once.
unsigned resident_blocks(const Kernel& kernel, uint64_t threads, uint64_t dynamic_shared_bytes);

struct KernelLaunch {
    std::shared_ptr<Kernel> kernel;
    engine::Dim3 grid, block;
    unsigned shared_bytes = 0;
    CUcontext context = nullptr;
    std::vector<std::byte> arguments;
    std::map<CUlaunchAttributeID, CUlaunchAttributeValue> attributes;
    mutable std::vector<void*> argument_addresses;  // For a node's parameters to point to.

    void set_arguments(void** addresses, void** extra);
    void set_attribute(CUlaunchAttributeID id, const CUlaunchAttributeValue& value);
    bool is_cooperative() const;
    void check() const;
};

}  // namespace driver
