// Memory as the program's calls see it. Kernels see `kernel_memory()`, which changes in stream order.
#pragma once

#include <map>

#include "engine/engine.h"
#include "queue.h"

namespace driver {

struct Context;
struct Pool;

constexpr uint64_t ALLOCATION_ALIGNMENT = 512;
constexpr uint64_t PAGE_BYTES = 4096;

uint64_t total_memory();
engine::MemoryMap& kernel_memory();

// Bytes that count against the device's memory. A new one holds 0xFF, which is NaN and -1.
class Storage {
public:
    explicit Storage(uint64_t size);
    Storage(const Storage&) = delete;
    ~Storage();
    std::byte* bytes() const { return bytes_; }
    uint64_t size() const { return size_; }

private:
    void* block_;
    std::byte* bytes_;
    uint64_t size_;
};

// Device addresses are never reused, and the host cannot dereference them.
uint64_t new_device_address(uint64_t size, uint64_t alignment = ALLOCATION_ALIGNMENT);
bool is_device_address(uint64_t address);

struct PageAdvice {
    bool read_mostly = false, accessed_by_device = false, accessed_by_host = false;
    CUmemLocation preferred{}, prefetched{};
};

struct Allocation {
    enum Place { DEVICE, HOST, MANAGED } place;
    enum Origin { ALLOCATED, REGISTERED, POOL, GRAPH, VARIABLE, MAPPED } origin;
    uint64_t address = 0, size = 0, id = 0;
    std::byte* bytes = nullptr;
    std::shared_ptr<Storage> storage;  // Empty if it is REGISTERED.
    std::string name;

    CUcontext context = nullptr;
    std::shared_ptr<Pool> pool;
    unsigned host_flags = 0;
    bool is_writable = true, synchronizes_copies = false;
    std::atomic<bool> is_live{false};  // In stream order.
    // Of a graph's memory: whether a node can allocate it again, and whether a launch has been queued with no free.
    bool has_node = false, awaits_free = false;
    std::vector<PageAdvice> pages;

    engine::Allocation for_kernels() const;
    void show_to_kernels();
    void hide_from_kernels();
};
using AllocationPtr = std::shared_ptr<Allocation>;

// It is listed, but not yet shown to kernels.
AllocationPtr allocate(uint64_t size, Allocation::Place place, Allocation::Origin origin);
void list(const AllocationPtr& allocation);
void unlist(const Allocation& allocation);
AllocationPtr allocation_holding(uint64_t address);  // Or null.
AllocationPtr allocation_at(uint64_t address);       // It must start there.
bool overlaps_allocation(uint64_t address, uint64_t size);
void release_memory_of(const Context& context);

// For cuMemFree and cuMemFreeAsync: these have left a pool, or a graph's launch.
void return_to_pool(Allocation& allocation);
void free_graph_memory(Allocation& allocation);
CUmemoryPool handle_of(const Pool& pool);

bool is_device(const CUmemLocation& location);  // Else the host. Checks it.

}  // namespace driver
