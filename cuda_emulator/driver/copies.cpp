// Copies. The host waits for one only where CUDA promises that it does.
#include <cstring>

#include "region.h"
#include "stream.h"

namespace driver {
namespace {

// Of pageable memory that was read at the call, for copies that have not run yet.
constexpr uint64_t MOST_STAGED_BYTES = 64 << 20;
uint64_t staged_bytes = 0;

struct Staged {
    std::vector<std::byte> bytes;
    explicit Staged(uint64_t size) : bytes(size) { staged_bytes += size; }
    Staged(const Staged&) = delete;
    ~Staged() { staged_bytes -= bytes.size(); }
};

struct Copy {
    Extent extent;
    Region target, source;
    std::shared_ptr<Staged> staged;

    explicit Copy(const CUDA_MEMCPY3D& c)
        : extent{c.WidthInBytes, c.Height, c.Depth},
          target("destination", c.dstMemoryType,
                 (c.dstMemoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<uint64_t>(c.dstHost) : c.dstDevice) +
                     (c.dstZ * c.dstHeight + c.dstY) * c.dstPitch + c.dstXInBytes,
                 c.dstPitch, c.dstHeight, extent),
          source("source", c.srcMemoryType,
                 (c.srcMemoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<uint64_t>(c.srcHost) : c.srcDevice) +
                     (c.srcZ * c.srcHeight + c.srcY) * c.srcPitch + c.srcXInBytes,
                 c.srcPitch, c.srcHeight, extent) {}

    void operator()() const {
        source.check_usable(false);
        target.check_usable(true);
        for (uint64_t z = 0; z < extent.depth; ++z) {
            for (uint64_t y = 0; y < extent.height; ++y) {
                for (uint64_t x = 0; x < extent.width;) {
                    auto [from, available] = source.run_at(x, y, z, extent.width - x);
                    auto [to, size] = target.run_at(x, y, z, available);
                    std::memmove(to, from, size);
                    x += size;
                }
            }
        }
    }

    // Reads the source now, if there is room for it.
    bool stage() {
        uint64_t size = extent.width * extent.height * extent.depth;
        if (size > MOST_STAGED_BYTES - staged_bytes) return false;
        staged = std::make_shared<Staged>(size);
        Copy reading = *this;
        reading.target = Region("source", CU_MEMORYTYPE_HOST, reinterpret_cast<uint64_t>(staged->bytes.data()), extent.width,
                                extent.height, extent);
        reading();
        source = reading.target;
        return true;
    }
};

enum class Call {
    SYNCHRONOUS,
    ASYNCHRONOUS,
    IN_STREAM_ORDER,  // Even a pageable source is read when the copy runs.
    READING_AT_ONCE,
};

void copy(const CUDA_MEMCPY3D& parameters, CUstream handle, Call call) {
    auto stream = find_stream(handle);
    Copy work(parameters);
    if (work.extent.is_empty()) return;
    if (stream->captured.capture) {
        if (call != Call::ASYNCHRONOUS) stream->refuse_if_capturing("take a synchronous copy or a batch");
        Operation operation(CU_GRAPH_NODE_TYPE_MEMCPY);
        operation.parameters.memcpy.copyParams = parameters;
        operation.parameters.memcpy.copyCtx = stream->context().handle<CUcontext>();
        return capture_operation(*stream, std::move(operation));
    }
    const Region &source = work.source, &target = work.target;
    bool waits = target.is_pageable() || (source.is_on_host() && target.is_on_host());
    if (call == Call::SYNCHRONOUS)
        waits = source.is_on_host() || target.is_on_host() || source.synchronizes_copies() || target.synchronizes_copies();
    else if (!waits && source.is_pageable() && call != Call::IN_STREAM_ORDER) waits = !work.stage();
    else if (call == Call::READING_AT_ONCE) waits = true;
    WorkPtr queued = stream->append({Task::DEVICE, std::move(work)});
    if (waits) synchronize({queued});
    wait_if_queue_is_full();
}

CUDA_MEMCPY3D linear(CUmemorytype target_type, uint64_t target, CUmemorytype source_type, uint64_t source, size_t size) {
    CUDA_MEMCPY3D copy{};
    copy.dstMemoryType = target_type;
    copy.srcMemoryType = source_type;
    if (target_type == CU_MEMORYTYPE_HOST) copy.dstHost = reinterpret_cast<void*>(target);
    else copy.dstDevice = target;
    if (source_type == CU_MEMORYTYPE_HOST) copy.srcHost = reinterpret_cast<void*>(source);
    else copy.srcDevice = source;
    copy.WidthInBytes = size;
    copy.Height = copy.Depth = 1;
    return copy;
}

CUDA_MEMCPY3D unified(CUdeviceptr target, CUdeviceptr source, size_t size) {
    return linear(CU_MEMORYTYPE_UNIFIED, target, CU_MEMORYTYPE_UNIFIED, source, size);
}

CUDA_MEMCPY3D to_device(CUdeviceptr target, const void* source, size_t size) {
    return linear(CU_MEMORYTYPE_DEVICE, target, CU_MEMORYTYPE_HOST, reinterpret_cast<uint64_t>(source), size);
}

CUDA_MEMCPY3D to_host(void* target, CUdeviceptr source, size_t size) {
    return linear(CU_MEMORYTYPE_HOST, reinterpret_cast<uint64_t>(target), CU_MEMORYTYPE_DEVICE, source, size);
}

CUDA_MEMCPY3D on_device(CUdeviceptr target, CUdeviceptr source, size_t size) {
    return linear(CU_MEMORYTYPE_DEVICE, target, CU_MEMORYTYPE_DEVICE, source, size);
}

CUDA_MEMCPY3D one_slice(const CUDA_MEMCPY2D* given) {
    const CUDA_MEMCPY2D& c = at(given);
    return {c.srcXInBytes, c.srcY, 0, 0, c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, nullptr, c.srcPitch, 0,
            c.dstXInBytes, c.dstY, 0, 0, c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, nullptr, c.dstPitch, 0,
            c.WidthInBytes, c.Height, 1};
}

}  // namespace

Task copy_task(const CUDA_MEMCPY3D& parameters) { return {Task::DEVICE, Copy(parameters)}; }

DRIVER_FUNCTION(cuMemcpy, 4000, (CUdeviceptr to, CUdeviceptr from, size_t size)) { copy(unified(to, from, size), 0, Call::SYNCHRONOUS); }

DRIVER_FUNCTION(cuMemcpyHtoD, 3020, (CUdeviceptr to, const void* from, size_t size)) { copy(to_device(to, from, size), 0, Call::SYNCHRONOUS); }

DRIVER_FUNCTION(cuMemcpyDtoH, 3020, (void* to, CUdeviceptr from, size_t size)) { copy(to_host(to, from, size), 0, Call::SYNCHRONOUS); }

DRIVER_FUNCTION(cuMemcpyDtoD, 3020, (CUdeviceptr to, CUdeviceptr from, size_t size)) { copy(on_device(to, from, size), 0, Call::SYNCHRONOUS); }

DRIVER_FUNCTION(cuMemcpy2D, 3020, (const CUDA_MEMCPY2D* rows)) { copy(one_slice(rows), 0, Call::SYNCHRONOUS); }

DRIVER_FUNCTION(cuMemcpy2DUnaligned, 3020, (const CUDA_MEMCPY2D* rows)) { cuMemcpy2D_3020(rows); }

DRIVER_FUNCTION(cuMemcpy3D, 3020, (const CUDA_MEMCPY3D* slices)) { copy(at(slices), 0, Call::SYNCHRONOUS); }

DRIVER_FUNCTION(cuMemcpyAsync, 4000, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)) {
    copy(unified(to, from, size), stream, Call::ASYNCHRONOUS);
}

DRIVER_FUNCTION(cuMemcpyHtoDAsync, 3020, (CUdeviceptr to, const void* from, size_t size, CUstream stream)) {
    copy(to_device(to, from, size), stream, Call::ASYNCHRONOUS);
}

DRIVER_FUNCTION(cuMemcpyDtoHAsync, 3020, (void* to, CUdeviceptr from, size_t size, CUstream stream)) {
    copy(to_host(to, from, size), stream, Call::ASYNCHRONOUS);
}

DRIVER_FUNCTION(cuMemcpyDtoDAsync, 3020, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)) {
    copy(on_device(to, from, size), stream, Call::ASYNCHRONOUS);
}

DRIVER_FUNCTION(cuMemcpy2DAsync, 3020, (const CUDA_MEMCPY2D* rows, CUstream stream)) { copy(one_slice(rows), stream, Call::ASYNCHRONOUS); }

DRIVER_FUNCTION(cuMemcpy3DAsync, 3020, (const CUDA_MEMCPY3D* slices, CUstream stream)) { copy(at(slices), stream, Call::ASYNCHRONOUS); }

#if CUDA_VERSION >= 12080
DRIVER_FUNCTION(cuMemcpyBatchAsync, 12080,
                (CUdeviceptr* targets, CUdeviceptr* sources, size_t* sizes, size_t count, CUmemcpyAttributes* attributes,
                 size_t* starts, size_t attribute_count, size_t* failed, CUstream stream)) {
    give_if_asked(failed, SIZE_MAX);
    require(targets && sources && sizes && attributes && starts && count && attribute_count, "a list is empty");
    require(!find_stream(stream)->is_legacy, "a batch cannot go to the legacy stream");
    for (size_t i = 0, group = 0; i < count; ++i) {
        if (group + 1 < attribute_count && starts[group + 1] == i) ++group;
        give_if_asked(failed, i);
        CUmemcpySrcAccessOrder order = attributes[group].srcAccessOrder;
        require(order >= CU_MEMCPY_SRC_ACCESS_ORDER_STREAM && order <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY, "there is no such order of access");
        bool is_at_once = order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
        copy(unified(targets[i], sources[i], sizes[i]), stream, is_at_once ? Call::READING_AT_ONCE : Call::IN_STREAM_ORDER);
    }
    give_if_asked(failed, SIZE_MAX);
}
#endif

#if CUDA_VERSION >= 13000
DRIVER_FUNCTION(cuMemcpyBatchAsync, 13000,
                (CUdeviceptr* targets, CUdeviceptr* sources, size_t* sizes, size_t count, CUmemcpyAttributes* attributes,
                 size_t* starts, size_t attribute_count, CUstream stream)) {
    cuMemcpyBatchAsync_12080(targets, sources, sizes, count, attributes, starts, attribute_count, nullptr, stream);
}
#endif

}  // namespace driver
