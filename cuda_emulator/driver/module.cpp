#include "module.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "context.h"
#include "images.h"

namespace driver {
namespace {

struct Function : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_HANDLE;
    static constexpr const char* NOUN = "a function";
    std::shared_ptr<Kernel> kernel;
};

struct LibraryKernel : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_HANDLE;
    static constexpr const char* NOUN = "a library's kernel";
    std::shared_ptr<Kernel> kernel;
};

struct Module : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_HANDLE;
    static constexpr const char* NOUN = "a module";
    std::shared_ptr<Code> code = std::make_shared<Code>();
    std::vector<std::shared_ptr<Kernel>> kernels;
    std::vector<std::shared_ptr<Object>> kernel_handles;
};

struct Library : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_HANDLE;
    static constexpr const char* NOUN = "a library";
    std::shared_ptr<Module> module;
};

struct JitOptions {
    unsigned count;
    CUjit_option* keys;
    void** values;

    void write_log(CUjit_option buffer_key, CUjit_option size_key, const char* text) const {
        CUjit_option *end = keys + count, *buffer = std::find(keys, end, buffer_key), *size = std::find(keys, end, size_key);
        if (buffer == end || size == end || !values[buffer - keys]) return;
        size_t room = static_cast<unsigned>(reinterpret_cast<uintptr_t>(values[size - keys]));
        std::snprintf(static_cast<char*>(values[buffer - keys]), room, "%s", text);
        values[size - keys] = reinterpret_cast<void*>(std::min(room, std::strlen(text)));
    }
};

template <class Handle, class T>
Handle add_handle(Module& module, const std::shared_ptr<Kernel>& kernel) {
    auto object = std::make_shared<T>();
    object->kernel = kernel;
    module.kernel_handles.push_back(object);
    return object->template handle<Handle>();
}

engine::Allocation place_variable(Code& code, const engine::Variable& variable) {
    if (variable.alignment > ALLOCATION_ALIGNMENT && variable.managed) refuse("managed variables that are aligned to more than 512 bytes");
    auto place = variable.managed ? Allocation::MANAGED : Allocation::DEVICE;
    AllocationPtr memory = allocate(std::max<uint64_t>(variable.size, 1), place, Allocation::VARIABLE);
    code.variables.emplace(variable.name, memory);
    if (variable.alignment > ALLOCATION_ALIGNMENT) {
        unlist(*memory);
        memory->address = new_device_address(memory->size, variable.alignment);
        list(memory);
    }
    std::memset(memory->bytes, 0, memory->size);
    memory->name = "variable '" + variable.name + "'";
    memory->show_to_kernels();
    if (variable.constant) code.constant_bytes += variable.size;
    return memory->for_kernels();
}

// PTX 8 came with CUDA 12. A newer minor version is taken, since a cubin from that toolkit has to load.
void check_version(const std::string& ptx) {
    size_t directive = ("\n" + ptx.substr(0, 1 << 16)).find("\n.version");
    if (directive == std::string::npos) return;
    auto major = std::strtol(ptx.c_str() + directive + std::strlen(".version"), nullptr, 10);
    require(major <= CUDA_VERSION / 1000 - 4, "the PTX is from a newer major version of CUDA than the emulator",
            CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

std::shared_ptr<Module> load(const void* image, uint64_t size, JitOptions options, CUlibrary library) {
    require(!options.count || (options.keys && options.values), "the options are null");
    std::vector<std::string> units = ptx_in(image, size);
    for (const std::string& unit : units) check_version(unit);
    auto module = std::make_shared<Module>();
    Code& code = *module->code;
    try {
        code.module = engine::load({units.begin(), units.end()}, [&](const auto& variable) { return place_variable(code, variable); });
    } catch (const engine::InvalidPtx& error) {
        options.write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error.what());
        fail(CUDA_ERROR_INVALID_PTX, error.what());
    }
    if (code.module.target > ARCHITECTURE)
        fail(CUDA_ERROR_NO_BINARY_FOR_GPU, "the code is for sm_" + std::to_string(code.module.target) +
                                               ", and the emulated device is sm_" + std::to_string(ARCHITECTURE));
    options.write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
    options.write_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    for (const engine::Kernel& compiled : code.module.kernels) {
        auto kernel = std::make_shared<Kernel>(Kernel{module->code, compiled, module->handle<CUmodule>(), library});
        kernel->max_dynamic_shared_bytes = std::max(0, int(DEFAULT_SHARED_BYTES_PER_BLOCK) - int(compiled.static_shared_bytes));
        kernel->function = add_handle<CUfunction, Function>(*module, kernel);
        if (library) kernel->in_library = add_handle<CUkernel, LibraryKernel>(*module, kernel);
        module->kernels.push_back(kernel);
    }
    return module;
}

std::string read_file(const char* path) {
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(&at(path), "rb"), std::fclose);
    if (!file) fail(CUDA_ERROR_FILE_NOT_FOUND, std::string(path) + ": " + std::strerror(errno));
    std::string content;
    char chunk[1 << 14];
    while (size_t size = std::fread(chunk, 1, sizeof chunk, file.get())) content.append(chunk, size);
    return content;
}

void load_module(CUmodule* handle, const void* image, uint64_t size, JitOptions options) {
    current_context();
    CUmodule& result = at(handle);
    result = load(image, size, options, nullptr)->hand_out<CUmodule>();
}

void load_library(CUlibrary* handle, const void* image, uint64_t size, JitOptions options) {
    CUlibrary& result = at(handle);
    auto library = std::make_shared<Library>();
    library->module = load(image, size, options, library->handle<CUlibrary>());
    result = library->hand_out<CUlibrary>();
}

const Kernel& kernel_named(const Module& module, const char* name) {
    for (const auto& kernel : module.kernels) {
        if (kernel->compiled.name != &at(name)) continue;
        if (!kernel->compiled.refusal.empty()) fail(CUDA_ERROR_NOT_SUPPORTED, kernel->compiled.refusal);
        return *kernel;
    }
    fail(CUDA_ERROR_NOT_FOUND, std::string("there is no kernel '") + &at(name) + "'");
}

const Allocation& give_variable(CUdeviceptr* address, size_t* size, const Module& module, const char* name) {
    auto found = module.code->variables.find(&at(name));
    if (found == module.code->variables.end()) fail(CUDA_ERROR_NOT_FOUND, std::string("there is no variable '") + name + "'");
    give_if_asked(address, found->second->address);
    give_if_asked(size, found->second->size);
    return *found->second;
}

template <class Handle>
void list_kernels(Handle* handles, unsigned room, const Module& module, Handle Kernel::*which) {
    for (size_t i = 0; i < room && i < module.kernels.size(); ++i) (&at(handles))[i] = *module.kernels[i].*which;
}

// A queued copy, or another module's kernel, may use the variables.
void keep_for_queued_work(const Module& module) {
    if (!module.code->variables.empty()) submit(0, {Task::INSTANT, [code = module.code] {}}, all_unfinished_work());
}

Module& module_of(CUlibrary library) { return *find<Library>(library)->module; }

}  // namespace

Code::~Code() {
    for (const auto& [name, memory] : variables) {
        unlist(*memory);
        memory->hide_from_kernels();
    }
}

std::shared_ptr<Kernel> find_kernel(const void* handle) {
    auto in_library = find_if_alive<LibraryKernel>(handle);
    return in_library ? in_library->kernel : find<Function>(handle)->kernel;
}

std::shared_ptr<Kernel> kernel_of(CUfunction function) { return find<Function>(function)->kernel; }

std::shared_ptr<Kernel> kernel_of(CUkernel kernel) { return find<LibraryKernel>(kernel)->kernel; }

DRIVER_FUNCTION(cuModuleLoadData, 2000, (CUmodule* module, const void* image)) { load_module(module, image, UNKNOWN_SIZE, {}); }

DRIVER_FUNCTION(cuModuleLoadFatBinary, 2000, (CUmodule* module, const void* image)) { cuModuleLoadData_2000(module, image); }

DRIVER_FUNCTION(cuModuleLoadDataEx, 2010, (CUmodule* module, const void* image, unsigned count, CUjit_option* keys, void** values)) {
    load_module(module, image, UNKNOWN_SIZE, {count, keys, values});
}

DRIVER_FUNCTION(cuModuleLoad, 2000, (CUmodule* module, const char* path)) {
    std::string content = read_file(path);
    load_module(module, content.data(), content.size(), {});
}

DRIVER_FUNCTION(cuModuleUnload, 2000, (CUmodule handle)) {
    auto module = find<Module>(handle);
    require(module->is_handed_out(), "the module belongs to a library", CUDA_ERROR_NOT_PERMITTED);
    keep_for_queued_work(*module);
    module->destroy_handle();
}

DRIVER_QUERY(cuModuleGetLoadingMode, 11070, (CUmoduleLoadingMode* mode)) { at(mode) = CU_MODULE_EAGER_LOADING; }

DRIVER_FUNCTION(cuModuleGetFunction, 2000, (CUfunction* function, CUmodule module, const char* name)) {
    at(function) = kernel_named(*find<Module>(module), name).function;
}

DRIVER_FUNCTION(cuModuleGetGlobal, 3020, (CUdeviceptr* address, size_t* size, CUmodule module, const char* name)) {
    give_variable(address, size, *find<Module>(module), name);
}

DRIVER_FUNCTION(cuModuleGetFunctionCount, 12040, (unsigned* count, CUmodule module)) {
    at(count) = unsigned(find<Module>(module)->kernels.size());
}

DRIVER_FUNCTION(cuModuleEnumerateFunctions, 12040, (CUfunction* functions, unsigned room, CUmodule module)) {
    list_kernels(functions, room, *find<Module>(module), &Kernel::function);
}

DRIVER_FUNCTION(cuLibraryLoadData, 12000,
                (CUlibrary* library, const void* image, CUjit_option* keys, void** values, unsigned count, CUlibraryOption*, void**, unsigned)) {
    load_library(library, image, UNKNOWN_SIZE, {count, keys, values});
}

DRIVER_FUNCTION(cuLibraryLoadFromFile, 12000,
                (CUlibrary* library, const char* path, CUjit_option* keys, void** values, unsigned count, CUlibraryOption*, void**, unsigned)) {
    std::string content = read_file(path);
    load_library(library, content.data(), content.size(), {count, keys, values});
}

DRIVER_FUNCTION(cuLibraryUnload, 12000, (CUlibrary handle)) {
    auto library = find<Library>(handle);
    keep_for_queued_work(*library->module);
    library->destroy_handle();
}

DRIVER_FUNCTION(cuLibraryGetKernel, 12000, (CUkernel* kernel, CUlibrary library, const char* name)) {
    at(kernel) = kernel_named(module_of(library), name).in_library;
}

DRIVER_FUNCTION(cuLibraryGetModule, 12000, (CUmodule* module, CUlibrary library)) {
    current_context();
    at(module) = module_of(library).handle<CUmodule>();
}

DRIVER_FUNCTION(cuLibraryGetKernelCount, 12040, (unsigned* count, CUlibrary library)) {
    at(count) = unsigned(module_of(library).kernels.size());
}

DRIVER_FUNCTION(cuLibraryEnumerateKernels, 12040, (CUkernel* kernels, unsigned room, CUlibrary library)) {
    list_kernels(kernels, room, module_of(library), &Kernel::in_library);
}

DRIVER_FUNCTION(cuLibraryGetGlobal, 12000, (CUdeviceptr* address, size_t* size, CUlibrary library, const char* name)) {
    current_context();
    give_variable(address, size, module_of(library), name);
}

DRIVER_FUNCTION(cuLibraryGetManaged, 12000, (CUdeviceptr* address, size_t* size, CUlibrary library, const char* name)) {
    require(give_variable(address, size, module_of(library), name).place == Allocation::MANAGED, "the variable is not managed",
            CUDA_ERROR_NOT_FOUND);
}

}  // namespace driver
