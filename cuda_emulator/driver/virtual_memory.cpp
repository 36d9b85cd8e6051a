// Reserving addresses, and mapping device memory to them.
#include "memory.h"

namespace driver {
namespace {

constexpr uint64_t GRANULARITY = 2 << 20;

struct Physical : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_VALUE;
    static constexpr const char* NOUN = "a handle of memory";

    CUmemAllocationProp properties{};
    std::shared_ptr<Storage> storage;
    unsigned references = 1;
};

struct Mapping {
    AllocationPtr allocation;
    std::shared_ptr<Physical> physical;
};

struct Reservations : std::map<uint64_t, uint64_t> {};
struct Mappings : std::map<uint64_t, Mapping> {};

void check_granular(uint64_t number) { require(number % GRANULARITY == 0, "a size or an address is not a multiple of the granularity"); }

bool is_reserved(uint64_t address, uint64_t size) {
    auto after = lasting<Reservations>().upper_bound(address);
    if (after == lasting<Reservations>().begin()) return false;
    auto [start, length] = *std::prev(after);
    return address - start < length && size <= length - (address - start);
}

std::vector<AllocationPtr> mappings_in(uint64_t address, uint64_t size) {
    std::vector<AllocationPtr> found;
    for (uint64_t done = 0; done < size; done += found.back()->size) {
        auto mapping = lasting<Mappings>().find(address + done);
        require(mapping != lasting<Mappings>().end() && mapping->second.allocation->size <= size - done,
                "the range is not made of whole mappings");
        found.push_back(mapping->second.allocation);
    }
    return found;
}

const Mapping& mapping_holding(uint64_t address) {
    AllocationPtr allocation = allocation_holding(address);
    require(allocation && allocation->origin == Allocation::MAPPED, "nothing is mapped there");
    return lasting<Mappings>().at(allocation->address);
}

}  // namespace

DRIVER_FUNCTION(cuMemGetAllocationGranularity, 10020, (size_t* size, const CUmemAllocationProp* properties, CUmemAllocationGranularity_flags)) {
    is_device(at(properties).location);
    at(size) = GRANULARITY;
}

DRIVER_FUNCTION(cuMemAddressReserve, 10020, (CUdeviceptr* address, size_t size, size_t alignment, CUdeviceptr, unsigned long long flags)) {
    require(size && !flags && !(alignment & (alignment - 1)), "the size is 0, the flags are not, or the alignment is no power of 2");
    check_granular(size);
    at(address) = new_device_address(size, std::max<uint64_t>(alignment, GRANULARITY));
    lasting<Reservations>()[*address] = size;
}

DRIVER_FUNCTION(cuMemAddressFree, 10020, (CUdeviceptr address, size_t size)) {
    auto found = lasting<Reservations>().find(address);
    require(found != lasting<Reservations>().end() && found->second == size, "the range is not one reservation");
    require(!overlaps_allocation(address, size), "part of the range is still mapped");
    lasting<Reservations>().erase(found);
}

DRIVER_FUNCTION(cuMemCreate, 10020,
                (CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties, unsigned long long flags)) {
    require(handle && size && !flags, "the size is 0, or the flags are not");
    check_granular(size);
    if (!is_device(at(properties).location)) refuse("virtual memory on the host");
    auto physical = std::make_shared<Physical>();
    physical->properties = *properties;
    physical->storage = std::make_shared<Storage>(size);
    *handle = physical->hand_out<CUmemGenericAllocationHandle>();
}

// The handle stays valid while it is mapped, since cuMemRetainAllocationHandle gives the same one.
DRIVER_FUNCTION(cuMemRelease, 10020, (CUmemGenericAllocationHandle handle)) {
    auto physical = find<Physical>(handle);
    require(physical->references, "the handle has been released already");
    if (!--physical->references) physical->take_back();
}

DRIVER_FUNCTION(cuMemRetainAllocationHandle, 11000, (CUmemGenericAllocationHandle* handle, void* address)) {
    Physical& physical = *mapping_holding(reinterpret_cast<uint64_t>(address)).physical;
    CUmemGenericAllocationHandle& result = at(handle);
    ++physical.references;
    result = physical.hand_out<CUmemGenericAllocationHandle>();
}

DRIVER_FUNCTION(cuMemGetAllocationPropertiesFromHandle, 10020, (CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle)) {
    at(properties) = find<Physical>(handle)->properties;
}

DRIVER_FUNCTION(cuMemMap, 10020,
                (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags)) {
    auto physical = find<Physical>(handle);
    require(size && size <= physical->storage->size() && !offset && !flags, "the size does not fit, or the offset or flags are not 0");
    check_granular(address | size);
    require(is_reserved(address, size) && !overlaps_allocation(address, size), "the range is not reserved, or is mapped already");
    auto allocation = std::make_shared<Allocation>();
    allocation->place = Allocation::DEVICE;
    allocation->origin = Allocation::MAPPED;
    allocation->address = address;
    allocation->size = size;
    allocation->storage = physical->storage;
    allocation->bytes = physical->storage->bytes();
    allocation->name = "mapped memory";
    list(allocation);
    lasting<Mappings>()[address] = {allocation, physical};
}

DRIVER_FUNCTION(cuMemUnmap, 10020, (CUdeviceptr address, size_t size)) {
    wait_quietly(all_unfinished_work());
    for (const AllocationPtr& allocation : mappings_in(address, size)) {
        allocation->hide_from_kernels();
        unlist(*allocation);
        lasting<Mappings>().erase(allocation->address);
    }
}

DRIVER_FUNCTION(cuMemSetAccess, 10020, (CUdeviceptr address, size_t size, const CUmemAccessDesc* accesses, size_t count)) {
    for (size_t i = 0; i < count; ++i) {
        const CUmemAccessDesc& access = (&at(accesses))[i];
        if (!is_device(access.location)) refuse("virtual memory that the host can reach");
        for (const AllocationPtr& allocation : mappings_in(address, size)) {
            allocation->hide_from_kernels();
            allocation->is_writable = access.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
            if (access.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE) allocation->show_to_kernels();
        }
    }
}

DRIVER_FUNCTION(cuMemGetAccess, 10020, (unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address)) {
    const Allocation& allocation = *mapping_holding(address).allocation;
    at(flags) = !is_device(at(location)) || !allocation.is_live ? CU_MEM_ACCESS_FLAGS_PROT_NONE
                : allocation.is_writable                        ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                                : CU_MEM_ACCESS_FLAGS_PROT_READ;
}

}  // namespace driver
