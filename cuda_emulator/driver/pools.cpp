// Stream-ordered allocation. A block is reused only while its free is still queued, and in that stream.
// Every other freed address stays invalid for good, so that a use after the free is caught.
#include <algorithm>
#include <utility>

#include "device.h"
#include "graph.h"
#include "memory.h"
#include "stream.h"

namespace driver {

struct QueuedFree {
    AllocationPtr allocation;
    uint64_t stream;
    WorkPtr work;
};

struct Pool : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_VALUE;
    static constexpr const char* NOUN = "a memory pool";

    CUmemPoolProps properties{};
    Allocation::Place place = Allocation::DEVICE;
    bool device_has_access = true;
    uint64_t used = 0, most_used = 0, reserved = 0, most_reserved = 0, release_threshold = 0;
    std::map<CUmemPool_attribute, int> reuse_policies;
    std::map<uint64_t, QueuedFree> queued_frees;  // By the allocation's id.
    uint64_t queued_bytes = 0;
};

namespace {

constexpr uint64_t RESERVATION_UNIT = 2 << 20;
constexpr uint64_t MOST_QUEUED_BYTES = 256 << 20;
constexpr int CANDIDATES_FOR_REUSE = 64;

struct StandingPools {
    std::shared_ptr<Pool> standard, current;
};
struct PoolsByLocation : std::map<std::pair<int, int>, StandingPools> {};

std::shared_ptr<Pool> new_pool(const CUmemPoolProps& properties) {
    if (properties.handleTypes != CU_MEM_HANDLE_TYPE_NONE) refuse("pools that are shared between processes");
    auto pool = std::make_shared<Pool>();
    pool->properties = properties;
    if (properties.allocType == CU_MEM_ALLOCATION_TYPE_PINNED) {
        pool->device_has_access = is_device(properties.location);
        pool->place = pool->device_has_access ? Allocation::DEVICE : Allocation::HOST;
        return pool;
    }
#if CUDA_VERSION >= 13000
    if (properties.allocType == CU_MEM_ALLOCATION_TYPE_MANAGED) {
        if (properties.location.type != CU_MEM_LOCATION_TYPE_NONE) is_device(properties.location);
        pool->place = Allocation::MANAGED;
        return pool;
    }
#endif
    fail(CUDA_ERROR_INVALID_VALUE, "there is no such type of allocation");
}

StandingPools& pools_at(CUmemLocation location, CUmemAllocationType type) {
    CUmemPoolProps properties{};
    properties.allocType = type;
    properties.location = location;
    if (location.type) is_device(location);
    StandingPools& pools = lasting<PoolsByLocation>()[{location.type, type}];
    if (!pools.standard) pools.standard = new_pool(properties);
    if (!pools.current || !find_if_alive<Pool>(handle_of(*pools.current))) pools.current = pools.standard;
    return pools;
}

StandingPools& pools_of(CUdevice device) {
    CUmemLocation location{};
    location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    location.id = device;
    return pools_at(location, CU_MEM_ALLOCATION_TYPE_PINNED);
}

void make_current(StandingPools& pools, CUmemoryPool handle) {
    auto pool = find<Pool>(handle);
    require(pool->place == pools.standard->place, "the pool holds another kind of memory");
    pools.current = pool;
}

void trim(Pool& pool, uint64_t kept) {
    kept = kept < pool.reserved ? round_up(kept, RESERVATION_UNIT) : pool.reserved;
    pool.reserved = std::max(round_up(pool.used, RESERVATION_UNIT), kept);
}

AllocationPtr reuse_block(Pool& pool, Stream& stream, uint64_t size) {
    int candidates = CANDIDATES_FOR_REUSE;
    for (auto entry = pool.queued_frees.rbegin(); entry != pool.queued_frees.rend() && candidates--; ++entry) {
        const auto [old, freed_in, work] = entry->second;
        if (freed_in != stream.id() || old->storage->size() < size || old->storage->size() / 2 > size) continue;
        pool.queued_bytes -= old->size;
        pool.queued_frees.erase(old->id);
        auto allocation = std::make_shared<Allocation>();
        allocation->place = old->place;
        allocation->origin = Allocation::POOL;
        allocation->address = old->address;
        allocation->size = size;
        allocation->bytes = old->bytes;
        allocation->storage = old->storage;
        allocation->name = old->name;
        list(allocation);
        stream.append({Task::INSTANT, [allocation] { allocation->show_to_kernels(); }});
        return allocation;
    }
    return nullptr;
}

CUdeviceptr allocate_in_order(const std::shared_ptr<Pool>& pool, Stream& stream, uint64_t size) {
    if (!size) return 0;
    if (stream.captured.capture) {
        if (pool->place != Allocation::DEVICE) refuse("host or managed memory that a graph allocates");
        Operation operation = graph_allocation(pool->properties, size);
        CUdeviceptr address = operation.memory->address;
        capture_operation(stream, std::move(operation));
        return address;
    }
    stream.frontier();  // The legacy stream may be out of bounds now.
    uint64_t limit = round_up(pool->properties.maxSize, RESERVATION_UNIT);
    if (limit && size > limit - pool->used)
        fail(CUDA_ERROR_OUT_OF_MEMORY, std::to_string(size) + " bytes were asked for, and the pool has " +
                                           std::to_string(limit - pool->used) + " left");
    AllocationPtr allocation = reuse_block(*pool, stream, size);
    if (!allocation) {
        if (pool->queued_bytes > MOST_QUEUED_BYTES) wait_quietly({pool->queued_frees.begin()->second.work});
        allocation = allocate(size, pool->place, Allocation::POOL);
        allocation->show_to_kernels();
    }
    allocation->pool = pool;
    if (pool->place == Allocation::MANAGED) {
        allocation->pages.resize(round_up(size, PAGE_BYTES) / PAGE_BYTES);
        for (PageAdvice& page : allocation->pages) page.preferred = pool->properties.location;
    }
    pool->most_used = std::max(pool->most_used, pool->used += size);
    trim(*pool, pool->reserved);
    pool->most_reserved = std::max(pool->most_reserved, pool->reserved);
    return allocation->address;
}

uint64_t& statistic(Pool& pool, CUmemPool_attribute attribute) {
    switch (attribute) {
        case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: return pool.release_threshold;
        case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: return pool.reserved;
        case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: return pool.most_reserved;
        case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: return pool.used;
        case CU_MEMPOOL_ATTR_USED_MEM_HIGH: return pool.most_used;
        default: refuse("this attribute of pools");
    }
}

bool is_reuse_policy(CUmemPool_attribute attribute) {
    return attribute >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES &&
           attribute <= CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

}  // namespace

CUmemoryPool handle_of(const Pool& pool) { return pool.handle<CUmemoryPool>(); }

void return_to_pool(Allocation& allocation) {
    allocation.pool->used -= allocation.size;
    trim(*allocation.pool, allocation.pool->release_threshold);
}

DRIVER_FUNCTION(cuMemPoolCreate, 11020, (CUmemoryPool* handle, const CUmemPoolProps* properties)) {
    CUmemoryPool& result = at(handle);
    result = new_pool(at(properties))->hand_out<CUmemoryPool>();
}

DRIVER_FUNCTION(cuMemPoolDestroy, 11020, (CUmemoryPool handle)) {
    auto pool = find<Pool>(handle);
    require(pool->is_handed_out(), "a default pool cannot be destroyed");
    pool->destroy_handle();
}

DRIVER_FUNCTION(cuDeviceGetDefaultMemPool, 11020, (CUmemoryPool* pool, CUdevice device)) {
    at(pool) = handle_of(*pools_of(device).standard);
}

DRIVER_FUNCTION(cuDeviceGetMemPool, 11020, (CUmemoryPool* pool, CUdevice device)) { at(pool) = handle_of(*pools_of(device).current); }

DRIVER_FUNCTION(cuDeviceSetMemPool, 11020, (CUdevice device, CUmemoryPool pool)) { make_current(pools_of(device), pool); }

#if CUDA_VERSION >= 13000
DRIVER_FUNCTION(cuMemGetDefaultMemPool, 13000, (CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type)) {
    at(pool) = handle_of(*pools_at(at(location), type).standard);
}

DRIVER_FUNCTION(cuMemGetMemPool, 13000, (CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type)) {
    at(pool) = handle_of(*pools_at(at(location), type).current);
}

DRIVER_FUNCTION(cuMemSetMemPool, 13000, (CUmemLocation* location, CUmemAllocationType type, CUmemoryPool pool)) {
    make_current(pools_at(at(location), type), pool);
}
#endif

DRIVER_FUNCTION(cuMemAllocFromPoolAsync, 11020, (CUdeviceptr* address, size_t size, CUmemoryPool pool, CUstream stream)) {
    CUdeviceptr& result = at(address);
    result = allocate_in_order(find<Pool>(pool), *find_stream(stream), size);
}

DRIVER_FUNCTION(cuMemAllocAsync, 11020, (CUdeviceptr* address, size_t size, CUstream stream)) {
    cuMemAllocFromPoolAsync_11020(address, size, handle_of(*pools_of(0).current), stream);
}

DRIVER_FUNCTION(cuMemFreeAsync, 11020, (CUdeviceptr address, CUstream handle)) {
    auto stream = find_stream(handle);
    if (!address) return;
    if (stream->captured.capture) return capture_operation(*stream, graph_free(address));
    AllocationPtr allocation = allocation_at(address);
    if (allocation->origin == Allocation::GRAPH) {
        require(std::exchange(allocation->awaits_free, false), "no launch of its graph has left the memory allocated");
        stream->append({Task::INSTANT, [allocation] { free_graph_memory(*allocation); }});
        return;
    }
    auto pool = allocation->pool;
    require(pool || (allocation->origin == Allocation::ALLOCATED && allocation->place == Allocation::DEVICE),
            "the memory is not of a kind that cuMemFreeAsync frees");
    WorkPtr work = stream->append({Task::INSTANT, [allocation, pool] {
        allocation->hide_from_kernels();
        if (pool && pool->queued_frees.erase(allocation->id)) pool->queued_bytes -= allocation->size;
    }});
    unlist(*allocation);
    if (pool) return_to_pool(*allocation);
    if (pool && !work->is_done) {
        pool->queued_frees[allocation->id] = {allocation, stream->id(), work};
        pool->queued_bytes += allocation->size;
    }
    wait_if_queue_is_full();
}

DRIVER_FUNCTION(cuMemPoolTrimTo, 11020, (CUmemoryPool pool, size_t kept)) { trim(*find<Pool>(pool), kept); }

DRIVER_FUNCTION(cuMemPoolGetAttribute, 11020, (CUmemoryPool handle, CUmemPool_attribute attribute, void* place)) {
    auto pool = find<Pool>(handle);
    if (is_reuse_policy(attribute)) at(static_cast<int*>(place)) = pool->reuse_policies.try_emplace(attribute, 1).first->second;
    else at(static_cast<uint64_t*>(place)) = statistic(*pool, attribute);
}

DRIVER_FUNCTION(cuMemPoolSetAttribute, 11020, (CUmemoryPool handle, CUmemPool_attribute attribute, void* place)) {
    auto pool = find<Pool>(handle);
    if (is_reuse_policy(attribute)) {
        pool->reuse_policies[attribute] = at(static_cast<int*>(place)) != 0;
    } else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->release_threshold = at(static_cast<uint64_t*>(place));
    } else {
        bool is_reserved = attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH;
        require(is_reserved || attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH, "this attribute cannot be set");
        require(!at(static_cast<uint64_t*>(place)), "a high-water mark can only be reset, with 0");
        statistic(*pool, attribute) = is_reserved ? pool->reserved : pool->used;
    }
}

DRIVER_FUNCTION(cuMemPoolSetAccess, 11020, (CUmemoryPool handle, const CUmemAccessDesc* accesses, size_t count)) {
    auto pool = find<Pool>(handle);
    for (size_t i = 0; i < count; ++i) {
        const CUmemAccessDesc& access = (&at(accesses))[i];
        bool is_granted = access.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        require(is_granted || pool->place == Allocation::HOST, "a device always has access to its own pool");
        if (is_device(access.location)) pool->device_has_access = is_granted;
    }
}

DRIVER_FUNCTION(cuMemPoolGetAccess, 11020, (CUmemAccess_flags* flags, CUmemoryPool handle, CUmemLocation* location)) {
    auto pool = find<Pool>(handle);
    bool has_access = is_device(at(location)) ? pool->device_has_access : pool->place != Allocation::DEVICE;
    at(flags) = has_access ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

}  // namespace driver
