// Allocating and freeing outside streams, and what is known of a pointer.
#include "memory.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "device.h"
#include "platform.h"
#include "stream.h"

namespace driver {
namespace {

// Beyond what a process can map, and exact as doubles.
constexpr uint64_t FIRST_DEVICE_ADDRESS = uint64_t{1} << 52, END_OF_DEVICE_ADDRESSES = uint64_t{1} << 53;
// So that an index which is far too large still lies nearest to its own buffer.
constexpr uint64_t LEAST_GAP = 1 << 20;
// The rest stays untouched, and so costs nothing until it is used.
constexpr uint64_t POISONED_BYTES = 16 << 20;

struct Allocations : std::map<uint64_t, AllocationPtr> {};
std::atomic<uint64_t> bytes_in_use{0};

AllocationPtr allocate_now(uint64_t size, Allocation::Place place) {
    auto context = current_context();
    require(size, "the size is 0");
    refuse_if_unsafe_for_captures();
    AllocationPtr allocation = allocate(size, place, Allocation::ALLOCATED);
    allocation->context = context->handle<CUcontext>();
    allocation->show_to_kernels();
    return allocation;
}

void free_after_all_work(const AllocationPtr& allocation) {
    refuse_if_unsafe_for_captures();
    unlist(*allocation);
    if (auto context = find_if_alive<Context>(allocation->context)) wait_quietly(unfinished_work(context->life));
    allocation->hide_from_kernels();
}

template <class T>
void give(void* place, T value) {
    std::memcpy(&at(static_cast<char*>(place)), &value, sizeof value);
}

// With no allocation, each attribute has its empty value.
void describe(void* place, CUpointer_attribute attribute, const Allocation* memory, uint64_t address) {
    const bool is_device_only = memory && memory->place == Allocation::DEVICE;
    const bool is_host = memory && memory->place == Allocation::HOST;
#define IS(name) case CU_POINTER_ATTRIBUTE_##name
    switch (attribute) {
        IS(CONTEXT): return give(place, memory ? memory->context : nullptr);
        IS(MEMORY_TYPE): return give<unsigned>(place, !memory ? 0 : is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
        IS(DEVICE_POINTER): return give<uint64_t>(place, memory ? address : 0);
        IS(HOST_POINTER): return give<uint64_t>(place, is_device_only ? 0 : address);
        IS(SYNC_MEMOPS): return give<unsigned>(place, memory && memory->synchronizes_copies);
        IS(BUFFER_ID): IS(MEMORY_BLOCK_ID): return give<uint64_t>(place, memory ? memory->id : 0);
        IS(IS_MANAGED): return give<unsigned>(place, memory && memory->place == Allocation::MANAGED);
        IS(DEVICE_ORDINAL): return give<int>(place, memory ? 0 : CU_DEVICE_INVALID);
        IS(RANGE_START_ADDR): IS(MAPPING_BASE_ADDR): return give<uint64_t>(place, memory ? memory->address : 0);
        IS(RANGE_SIZE): IS(MAPPING_SIZE): return give<uint64_t>(place, memory ? memory->size : 0);
        IS(MAPPED): return give<bool>(place, memory);
        IS(IS_LEGACY_CUDA_IPC_CAPABLE): IS(IS_GPU_DIRECT_RDMA_CAPABLE): return give<bool>(place, false);
        IS(ALLOWED_HANDLE_TYPES): return give<unsigned>(place, 0);
        IS(MEMPOOL_HANDLE): return give(place, memory && memory->pool ? handle_of(*memory->pool) : nullptr);
        IS(ACCESS_FLAGS):
            return give<unsigned>(place, !memory               ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE
                                         : memory->is_writable ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE
                                                               : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ);
        default: refuse("this attribute of pointers");
    }
#undef IS
}

AllocationPtr known(uint64_t address, CUresult status = CUDA_ERROR_INVALID_VALUE) {
    if (AllocationPtr allocation = allocation_holding(address)) return allocation;
    fail(status, hex(address) + " is in no allocation: it was freed, or never allocated");
}

AllocationPtr pinned(void* pointer) {
    AllocationPtr allocation = known(reinterpret_cast<uint64_t>(pointer));
    require(allocation->place == Allocation::HOST, "the memory is not pinned host memory");
    return allocation;
}

}  // namespace

uint64_t total_memory() {
    static const uint64_t bytes = platform::physical_memory();
    return bytes;
}

engine::MemoryMap& kernel_memory() { return lasting<engine::MemoryMap>(); }

Storage::Storage(uint64_t size) : size_(size) {
    auto fits = [&] { return size <= total_memory() - bytes_in_use; };
    if (!fits() && size <= total_memory()) wait_quietly(all_unfinished_work());  // Some of it may free memory.
    block_ = fits() ? std::calloc(size + 2 * ALLOCATION_ALIGNMENT, 1) : nullptr;
    if (!block_)
        fail(CUDA_ERROR_OUT_OF_MEMORY, std::to_string(size) + " bytes were asked for, and the emulated device has " +
                                           std::to_string(total_memory() - bytes_in_use) + " left");
    bytes_ = reinterpret_cast<std::byte*>(round_up(reinterpret_cast<uint64_t>(block_), ALLOCATION_ALIGNMENT));
    std::memset(bytes_, 0xFF, std::min(size, POISONED_BYTES));
    bytes_in_use += size;
}

Storage::~Storage() {
    std::free(block_);
    bytes_in_use -= size_;
}

uint64_t new_device_address(uint64_t size, uint64_t alignment) {
    static uint64_t next = FIRST_DEVICE_ADDRESS + LEAST_GAP;
    uint64_t address = round_up(next, alignment);
    require(address >= next && address < END_OF_DEVICE_ADDRESSES && size < (END_OF_DEVICE_ADDRESSES - address) / 2,
            "the emulated device has run out of addresses", CUDA_ERROR_OUT_OF_MEMORY);
    next = address + size + std::max(size, LEAST_GAP);
    return address;
}

bool is_device_address(uint64_t address) { return address >= FIRST_DEVICE_ADDRESS && address < END_OF_DEVICE_ADDRESSES; }

engine::Allocation Allocation::for_kernels() const { return {address, size, bytes, name, is_writable, false, storage}; }

void Allocation::show_to_kernels() {
    kernel_memory().add(for_kernels());
    is_live = true;
}

void Allocation::hide_from_kernels() {
    if (is_live.exchange(false)) kernel_memory().mark_freed(address);
}

AllocationPtr allocate(uint64_t size, Allocation::Place place, Allocation::Origin origin) {
    auto allocation = std::make_shared<Allocation>();
    allocation->place = place;
    allocation->origin = origin;
    allocation->size = size;
    allocation->storage = std::make_shared<Storage>(size);
    allocation->bytes = allocation->storage->bytes();
    allocation->address = place == Allocation::DEVICE ? new_device_address(size) : reinterpret_cast<uint64_t>(allocation->bytes);
    allocation->name = place == Allocation::DEVICE ? "device buffer" : place == Allocation::HOST ? "pinned buffer" : "managed buffer";
    list(allocation);
    return allocation;
}

void list(const AllocationPtr& allocation) {
    static uint64_t allocations_made = 0;
    allocation->id = ++allocations_made;
    lasting<Allocations>()[allocation->address] = allocation;
}

void unlist(const Allocation& allocation) {
    auto found = lasting<Allocations>().find(allocation.address);
    if (found != lasting<Allocations>().end() && found->second.get() == &allocation) lasting<Allocations>().erase(found);
}

AllocationPtr allocation_holding(uint64_t address) {
    auto after = lasting<Allocations>().upper_bound(address);
    if (after == lasting<Allocations>().begin()) return nullptr;
    const AllocationPtr& allocation = std::prev(after)->second;
    return address - allocation->address < allocation->size ? allocation : nullptr;
}

AllocationPtr allocation_at(uint64_t address) {
    AllocationPtr allocation = known(address);
    require(allocation->address == address, "the address is inside an allocation, and not at its start");
    return allocation;
}

bool overlaps_allocation(uint64_t address, uint64_t size) {
    auto next = lasting<Allocations>().lower_bound(address);
    return allocation_holding(address) || (next != lasting<Allocations>().end() && next->first - address < size);
}

void release_memory_of(const Context& context) {
    Allocations& allocations = lasting<Allocations>();
    for (auto entry = allocations.begin(); entry != allocations.end();) {
        bool is_its = entry->second->context == context.handle<CUcontext>();
        if (is_its) entry->second->hide_from_kernels();
        entry = is_its ? allocations.erase(entry) : std::next(entry);
    }
}

bool is_device(const CUmemLocation& location) {
    require(location.type >= CU_MEM_LOCATION_TYPE_DEVICE && location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT,
            "there is no such type of location");
    require(location.type != CU_MEM_LOCATION_TYPE_HOST_NUMA || location.id == 0, "the emulator has one NUMA node, number 0");
    if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) check_device(location.id);
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE;
}

DRIVER_FUNCTION(cuMemGetInfo, 3020, (size_t* free, size_t* total)) {
    current_context();
    give_if_asked(free, total_memory() - bytes_in_use);
    give_if_asked(total, total_memory());
}

DRIVER_FUNCTION(cuMemAlloc, 3020, (CUdeviceptr* address, size_t size)) {
    CUdeviceptr& result = at(address);
    result = allocate_now(size, Allocation::DEVICE)->address;
}

DRIVER_FUNCTION(cuMemAllocPitch, 3020, (CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned element)) {
    require(element == 4 || element == 8 || element == 16, "the element size must be 4, 8 or 16");
    require(width <= total_memory() && height <= total_memory() / (width + 1), "it is larger than the device's memory",
            CUDA_ERROR_OUT_OF_MEMORY);
    at(pitch) = round_up(width, ALLOCATION_ALIGNMENT);
    cuMemAlloc_3020(address, *pitch * height);
}

DRIVER_FUNCTION(cuMemAllocManaged, 6000, (CUdeviceptr* address, size_t size, unsigned flags)) {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, "the flags must attach it globally or to the host");
    CUdeviceptr& result = at(address);
    result = allocate_now(size, Allocation::MANAGED)->address;
}

DRIVER_FUNCTION(cuMemFree, 3020, (CUdeviceptr address)) {
    if (!address) return;
    AllocationPtr allocation = allocation_at(address);
    if (allocation->origin == Allocation::GRAPH) {
        require(std::exchange(allocation->awaits_free, false), "no launch of its graph has left the memory allocated");
        wait_quietly(all_unfinished_work());
        return free_graph_memory(*allocation);
    }
    require(allocation->origin == Allocation::POOL || (allocation->origin == Allocation::ALLOCATED && allocation->place != Allocation::HOST),
            "the memory is not of a kind that cuMemFree frees");
    free_after_all_work(allocation);
    if (allocation->pool) return_to_pool(*allocation);
}

DRIVER_FUNCTION(cuMemHostAlloc, 2020, (void** pointer, size_t size, unsigned flags)) {
    require(!(flags & ~unsigned{CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED}),
            "a flag is unknown");
    at(pointer) = nullptr;
    if (!size) return;
    AllocationPtr allocation = allocate_now(size, Allocation::HOST);
    allocation->host_flags = flags | CU_MEMHOSTALLOC_DEVICEMAP;
    *pointer = allocation->bytes;
}

DRIVER_FUNCTION(cuMemAllocHost, 3020, (void** pointer, size_t size)) { cuMemHostAlloc_2020(pointer, size, 0); }

DRIVER_FUNCTION(cuMemFreeHost, 2000, (void* pointer)) {
    if (!pointer) return;
    AllocationPtr allocation = allocation_at(reinterpret_cast<uint64_t>(pointer));
    require(allocation->origin == Allocation::ALLOCATED && allocation->place == Allocation::HOST,
            "the memory is not from cuMemAllocHost or cuMemHostAlloc");
    free_after_all_work(allocation);
}

DRIVER_FUNCTION(cuMemHostRegister, 6050, (void* pointer, size_t size, unsigned flags)) {
    auto context = current_context();
    auto address = reinterpret_cast<uint64_t>(pointer);
    require(pointer && size && !is_device_address(address), "the range is empty, or is not host memory");
    require(!overlaps_allocation(address, size), "part of the range is pinned already", CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    auto allocation = std::make_shared<Allocation>();
    allocation->place = Allocation::HOST;
    allocation->origin = Allocation::REGISTERED;
    allocation->address = address;
    allocation->size = size;
    allocation->bytes = static_cast<std::byte*>(pointer);
    allocation->name = "registered host memory";
    allocation->context = context->handle<CUcontext>();
    allocation->host_flags = flags & (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    allocation->is_writable = !(flags & CU_MEMHOSTREGISTER_READ_ONLY);
    list(allocation);
    allocation->show_to_kernels();
}

DRIVER_FUNCTION(cuMemHostUnregister, 4000, (void* pointer)) {
    AllocationPtr allocation = allocation_holding(reinterpret_cast<uint64_t>(pointer));
    require(allocation && allocation->bytes == pointer && allocation->origin == Allocation::REGISTERED,
            "no registered range starts there", CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    free_after_all_work(allocation);
}

DRIVER_FUNCTION(cuMemHostGetDevicePointer, 3020, (CUdeviceptr* address, void* pointer, unsigned flags)) {
    require(!flags, "the flags must be 0");
    pinned(pointer);
    at(address) = reinterpret_cast<uint64_t>(pointer);
}

DRIVER_FUNCTION(cuMemHostGetFlags, 2030, (unsigned* flags, void* pointer)) { at(flags) = pinned(pointer)->host_flags; }

DRIVER_FUNCTION(cuMemGetAddressRange, 3020, (CUdeviceptr* start, size_t* size, CUdeviceptr address)) {
    AllocationPtr allocation = known(address, CUDA_ERROR_NOT_FOUND);
    give_if_asked(start, allocation->address);
    give_if_asked(size, allocation->size);
}

DRIVER_QUERY(cuPointerGetAttribute, 4000, (void* place, CUpointer_attribute attribute, CUdeviceptr address)) {
    AllocationPtr allocation = known(address);
    require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation->place != Allocation::DEVICE,
            "the host cannot reach device memory");
    describe(place, attribute, allocation.get(), address);
}

DRIVER_QUERY(cuPointerGetAttributes, 7000, (unsigned count, CUpointer_attribute* attributes, void** places, CUdeviceptr address)) {
    require(attributes && places, "a pointer argument is null");
    for (unsigned i = 0; i < count; ++i) describe(places[i], attributes[i], allocation_holding(address).get(), address);
}

DRIVER_FUNCTION(cuPointerSetAttribute, 6000, (const void* value, CUpointer_attribute attribute, CUdeviceptr address)) {
    require(attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, "this attribute cannot be set");
    known(address)->synchronizes_copies = at(static_cast<const char*>(value));
}

}  // namespace driver
