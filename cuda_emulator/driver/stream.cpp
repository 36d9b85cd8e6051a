#include "stream.h"

#include <algorithm>

#include "device.h"

namespace driver {

Works Stream::frontier() const {
    const Context& home = context();
    Works works{last_work, home.barrier};
    if (is_legacy) {
        refuse_if_blocking_capture_in(home);
        for (const auto& [stream, work] : home.last_blocking_work) works.push_back(work);
    } else if (!(flags & CU_STREAM_NON_BLOCKING)) {
        works.push_back(home.last_legacy_work);
    }
    return works;
}

WorkPtr Stream::append(Task task, Works after) {
    Works own = frontier();
    after.insert(after.end(), own.begin(), own.end());
    Context& home = context();
    last_work = submit(home.life, std::move(task), after);
    if (is_legacy) {
        home.last_legacy_work = last_work;
        home.last_blocking_work.clear();
    } else if (!(flags & CU_STREAM_NON_BLOCKING)) {
        home.last_blocking_work[id()] = last_work;
    }
    return last_work;
}

void Stream::refuse_if_capturing(const char* action) {
    if (captured.capture)
        invalidate(*captured.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                   std::string("a stream that is being captured cannot ") + action);
}

std::shared_ptr<Stream> find_stream(CUstream handle) {
    if (!handle) handle = caller.per_thread_streams ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        auto stream = find<Stream>(handle);
        stream->context();
        return stream;
    }
    auto context = current_context();
    auto& stream = context->default_streams[handle == CU_STREAM_LEGACY ? 0 : this_thread()];
    if (!stream) stream = std::make_shared<Stream>(context);
    stream->is_legacy = handle == CU_STREAM_LEGACY;
    return stream;
}

Task task_for(const Operation& operation, const Conditions& conditions) {
    switch (operation.type()) {
        case CU_GRAPH_NODE_TYPE_KERNEL: return kernel_task(operation.launch, conditions);
        case CU_GRAPH_NODE_TYPE_MEMCPY: return copy_task(operation.parameters.memcpy.copyParams);
        case CU_GRAPH_NODE_TYPE_MEMSET: return fill_task(operation.parameters.memset);
        case CU_GRAPH_NODE_TYPE_HOST: return {Task::HOST, [call = operation.parameters.host] { call.fn(call.userData); }};
        default: return {};
    }
}

void enqueue(Stream& stream, Operation operation) {
    Task task = task_for(operation, nullptr);
    if (stream.captured.capture) return capture_operation(stream, std::move(operation));
    stream.append(std::move(task));
    wait_if_queue_is_full();
}

DRIVER_FUNCTION(cuStreamCreateWithPriority, 5050, (CUstream* handle, unsigned flags, int priority)) {
    require(!(flags & ~unsigned{CU_STREAM_NON_BLOCKING}), "a flag is unknown");
    CUstream& result = at(handle);
    auto stream = std::make_shared<Stream>(current_context());
    stream->flags = flags;
    stream->priority = std::clamp(priority, GREATEST_PRIORITY, LEAST_PRIORITY);
    result = stream->hand_out<CUstream>();
}

DRIVER_FUNCTION(cuStreamCreate, 2000, (CUstream* handle, unsigned flags)) { cuStreamCreateWithPriority_5050(handle, flags, 0); }

DRIVER_FUNCTION(cuStreamDestroy, 4000, (CUstream handle)) {
    auto stream = find<Stream>(handle);
    abandon_capture(*stream);
    stream->destroy_handle();
    auto& blocking = stream->context().last_blocking_work;
    for (auto entry = blocking.begin(); entry != blocking.end();)
        entry = entry->second->is_done && !entry->second->fault ? blocking.erase(entry) : std::next(entry);
}

DRIVER_QUERY(cuStreamGetFlags, 5050, (CUstream stream, unsigned* flags)) { at(flags) = find_stream(stream)->flags; }

DRIVER_QUERY(cuStreamGetPriority, 5050, (CUstream stream, int* priority)) { at(priority) = find_stream(stream)->priority; }

DRIVER_QUERY(cuStreamGetId, 12000, (CUstream stream, unsigned long long* id)) { at(id) = find_stream(stream)->id(); }

DRIVER_QUERY(cuStreamGetCtx, 9020, (CUstream stream, CUcontext* context)) {
    at(context) = find_stream(stream)->context().handle<CUcontext>();
}

#if CUDA_VERSION >= 12050
DRIVER_QUERY(cuStreamGetCtx, 12050, (CUstream stream, CUcontext* context, CUgreenCtx* green)) {
    give_if_asked(context, find_stream(stream)->context().handle<CUcontext>());
    give_if_asked(green, nullptr);
}
#endif

#if CUDA_VERSION >= 12080
DRIVER_QUERY(cuStreamGetDevice, 12080, (CUstream stream, CUdevice* device)) {
    find_stream(stream);
    at(device) = 0;
}
#endif

DRIVER_FUNCTION(cuStreamSynchronize, 2000, (CUstream handle)) {
    auto stream = find_stream(handle);
    stream->refuse_if_capturing("be synchronised");
    refuse_if_unsafe_for_captures();
    synchronize(stream->frontier());
}

DRIVER_FUNCTION(cuStreamQuery, 2000, (CUstream handle)) {
    auto stream = find_stream(handle);
    stream->refuse_if_capturing("be queried");
    refuse_if_unsafe_for_captures();
    query(stream->frontier());
}

DRIVER_FUNCTION(cuLaunchHostFunc, 10000, (CUstream stream, CUhostFn function, void* data)) {
    require(function, "the function is null");
    Operation call(CU_GRAPH_NODE_TYPE_HOST);
    call.parameters.host.fn = function;
    call.parameters.host.userData = data;
    enqueue(*find_stream(stream), std::move(call));
}

#if CUDA_VERSION >= 13020
DRIVER_FUNCTION(cuLaunchHostFunc, 13010, (CUstream stream, CUhostFn function, void* data, unsigned)) {
    cuLaunchHostFunc_10000(stream, function, data);
}
#endif

DRIVER_FUNCTION(cuStreamAddCallback, 5000, (CUstream handle, CUstreamCallback callback, void* data, unsigned flags)) {
    require(callback && !flags, "the callback is null, or the flags are not 0");
    auto stream = find_stream(handle);
    stream->refuse_if_capturing("take a callback: use cuLaunchHostFunc");
    WorkPtr earlier = stream->append({});
    auto status = std::make_shared<CUresult>(CUDA_SUCCESS);
    stream->append({Task::INSTANT, [=] {
        if (earlier->fault && !earlier->fault->is_reported) *status = earlier->fault->failure.status;
    }});
    stream->append({Task::HOST, [=] { callback(handle, *status, data); }});
}

}  // namespace driver
