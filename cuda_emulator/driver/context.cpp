#include "context.h"

#include "device.h"
#include "memory.h"
#include "stream.h"

namespace driver {
namespace {

struct Primary {
    std::shared_ptr<Context> context = std::make_shared<Context>();
    unsigned references = 0;
    Primary() { context->is_active = false; }
};

// Not a vector: calls still come after a thread's destructors have run.
struct ContextStack {
    CUcontext entries[64];
    size_t size;
};
thread_local ContextStack stack;

void push(CUcontext context) {
    if (stack.size == std::size(stack.entries)) refuse("more than 64 contexts on a thread's stack");
    stack.entries[stack.size++] = context;
}

Primary& primary(CUdevice device) {
    check_device(device);
    return lasting<Primary>();
}

void end_life(Context& context) {
    if (!context.is_active) return;
    wait_quietly(unfinished_work(context.life));
    release_memory_of(context);
    context.is_active = false;
    context.life = Object().id();
    context.default_streams.clear();
    context.limits.clear();
}

void check_flags(unsigned flags) { require(!(flags & ~unsigned{CU_CTX_FLAGS_MASK}), "a flag is unknown"); }

size_t default_limit(CUlimit limit) {
    switch (limit) {
        case CU_LIMIT_STACK_SIZE: return 1024;
        case CU_LIMIT_PRINTF_FIFO_SIZE: return 1 << 20;
        case CU_LIMIT_MALLOC_HEAP_SIZE: return 8 << 20;
        case CU_LIMIT_MAX_L2_FETCH_GRANULARITY: return 64;
        case CU_LIMIT_PERSISTING_L2_CACHE_SIZE: return 0;
        default: fail(CUDA_ERROR_UNSUPPORTED_LIMIT, "the emulated device does not have this limit");
    }
}

void synchronize_all_streams(Context& context) {
    refuse_if_any_capture_in(context);
    synchronize_context(context.life);
}

}  // namespace

Context& InContext::context() const {
    require(!has_outlived_context(), "its context has been destroyed", CUDA_ERROR_CONTEXT_IS_DESTROYED);
    return *context_;
}

CUcontext current_context_handle() { return stack.size ? stack.entries[stack.size - 1] : nullptr; }

std::shared_ptr<Context> current_context() {
    require(stack.size, "no context is current in this thread", CUDA_ERROR_INVALID_CONTEXT);
    auto context = find_if_alive<Context>(current_context_handle());
    require(context && context->is_active, "the current context has been destroyed", CUDA_ERROR_CONTEXT_IS_DESTROYED);
    return context;
}

std::shared_ptr<Context> given_or_current(CUcontext handle) {
    auto context = handle ? find<Context>(handle) : current_context();
    require(context->is_active, "the context has been destroyed", CUDA_ERROR_CONTEXT_IS_DESTROYED);
    return context;
}

DRIVER_FUNCTION(cuDevicePrimaryCtxRetain, 7000, (CUcontext* context, CUdevice device)) {
    at(context) = primary(device).context->handle<CUcontext>();
    primary(device).context->is_active = true;
    ++primary(device).references;
}

DRIVER_FUNCTION(cuDevicePrimaryCtxRelease, 11000, (CUdevice device)) {
    require(primary(device).references, "the primary context has not been retained", CUDA_ERROR_INVALID_CONTEXT);
    if (!--primary(device).references) end_life(*primary(device).context);
}

DRIVER_FUNCTION(cuDevicePrimaryCtxReset, 11000, (CUdevice device)) { end_life(*primary(device).context); }

DRIVER_FUNCTION(cuDevicePrimaryCtxSetFlags, 11000, (CUdevice device, unsigned flags)) {
    check_flags(flags);
    primary(device).context->flags = flags;
}

DRIVER_QUERY(cuDevicePrimaryCtxGetState, 7000, (CUdevice device, unsigned* flags, int* is_active)) {
    at(flags) = primary(device).context->flags;
    at(is_active) = primary(device).context->is_active;
}

DRIVER_FUNCTION(cuCtxCreate, 3020, (CUcontext* handle, unsigned flags, CUdevice device)) {
    check_device(device);
    check_flags(flags);
    auto context = std::make_shared<Context>();
    context->flags = flags;
    push(at(handle) = context->handle<CUcontext>());
    context->hand_out<CUcontext>();
}

#if CUDA_VERSION >= 12050
DRIVER_FUNCTION(cuCtxCreate, 12050, (CUcontext* handle, CUctxCreateParams* options, unsigned flags, CUdevice device)) {
    if (options && (options->numExecAffinityParams || options->cigParams)) refuse("partial or graphics contexts");
    cuCtxCreate_3020(handle, flags, device);
}
#endif

DRIVER_FUNCTION(cuCtxDestroy, 4000, (CUcontext handle)) {
    auto context = find<Context>(handle);
    require(context->is_handed_out(), "the primary context is released, not destroyed", CUDA_ERROR_INVALID_CONTEXT);
    end_life(*context);
    context->destroy_handle();
    if (current_context_handle() == handle) --stack.size;
}

DRIVER_QUERY(cuCtxPushCurrent, 4000, (CUcontext context)) {
    find<Context>(context);
    push(context);
}

DRIVER_QUERY(cuCtxPopCurrent, 4000, (CUcontext* context)) {
    require(stack.size, "no context is current in this thread", CUDA_ERROR_INVALID_CONTEXT);
    give_if_asked(context, stack.entries[--stack.size]);
}

DRIVER_QUERY(cuCtxSetCurrent, 4000, (CUcontext context)) {
    if (context) find<Context>(context);
    if (stack.size) --stack.size;
    if (context) push(context);
}

DRIVER_QUERY(cuCtxGetCurrent, 4000, (CUcontext* context)) { at(context) = current_context_handle(); }

DRIVER_QUERY(cuCtxGetDevice, 2000, (CUdevice* device)) {
    current_context();
    at(device) = 0;
}

DRIVER_QUERY(cuCtxGetId, 12000, (CUcontext context, unsigned long long* id)) { at(id) = given_or_current(context)->life; }

DRIVER_QUERY(cuCtxGetApiVersion, 3020, (CUcontext context, unsigned* version)) {
    given_or_current(context);
    at(version) = 3020;
}

DRIVER_QUERY(cuCtxGetFlags, 7000, (unsigned* flags)) { at(flags) = current_context()->flags; }

DRIVER_FUNCTION(cuCtxSetFlags, 12010, (unsigned flags)) {
    check_flags(flags);
    current_context()->flags = flags;
}

DRIVER_FUNCTION(cuCtxSynchronize, 2000, ()) { synchronize_all_streams(*current_context()); }

#if CUDA_VERSION >= 13000
DRIVER_FUNCTION(cuCtxSynchronize, 13000, (CUcontext context)) { synchronize_all_streams(*given_or_current(context)); }

DRIVER_QUERY(cuCtxGetDevice, 13000, (CUdevice* device, CUcontext context)) {
    given_or_current(context);
    at(device) = 0;
}
#endif

DRIVER_FUNCTION(cuCtxGetLimit, 3010, (size_t* value, CUlimit limit)) {
    at(value) = current_context()->limits.try_emplace(limit, default_limit(limit)).first->second;
}

DRIVER_FUNCTION(cuCtxSetLimit, 3010, (CUlimit limit, size_t value)) {
    default_limit(limit);
    current_context()->limits[limit] = value;
}

DRIVER_FUNCTION(cuCtxGetCacheConfig, 3020, (CUfunc_cache* config)) { at(config) = current_context()->cache_config; }

DRIVER_FUNCTION(cuCtxSetCacheConfig, 3020, (CUfunc_cache config)) { current_context()->cache_config = config; }

DRIVER_QUERY(cuCtxGetStreamPriorityRange, 5050, (int* least, int* greatest)) {
    current_context();
    give_if_asked(least, LEAST_PRIORITY);
    give_if_asked(greatest, GREATEST_PRIORITY);
}

}  // namespace driver
