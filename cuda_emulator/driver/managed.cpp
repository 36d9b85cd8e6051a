// Advice on managed memory. Nothing migrates, so it is only remembered.
#include <algorithm>
#include <cstring>

#include "memory.h"
#include "stream.h"

namespace driver {
namespace {

struct Pages {
    AllocationPtr allocation;
    size_t first, last;

    PageAdvice* begin() const { return allocation->pages.data() + first; }
    PageAdvice* end() const { return allocation->pages.data() + last + 1; }

    bool all(bool PageAdvice::*flag) const {
        return std::all_of(begin(), end(), [&](const PageAdvice& page) { return page.*flag; });
    }

    // No location, unless the pages agree.
    CUmemLocation common(CUmemLocation PageAdvice::*field) const {
        CUmemLocation location = begin()->*field;
        auto agrees = [&](const PageAdvice& page) { return (page.*field).type == location.type && (page.*field).id == location.id; };
        return std::all_of(begin(), end(), agrees) ? location : CUmemLocation{};
    }
};

Pages pages_of(uint64_t address, size_t size) {
    AllocationPtr allocation = allocation_holding(address);
    require(allocation && allocation->place == Allocation::MANAGED, "the memory is not managed memory");
    uint64_t offset = address - allocation->address;
    require(size && size <= allocation->size - offset, "the range is empty, or runs past the end of its allocation");
    allocation->pages.resize(round_up(allocation->size, PAGE_BYTES) / PAGE_BYTES);
    return {allocation, offset / PAGE_BYTES, (offset + size - 1) / PAGE_BYTES};
}

CUmemLocation checked(CUmemLocation location) {
    is_device(location);
    if (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT) location.type = CU_MEM_LOCATION_TYPE_HOST_NUMA;
    location.id = 0;
    return location;
}

CUmemLocation location_of(CUdevice device) {
    CUmemLocation location{};
    location.type = device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE;
    location.id = device;
    return location;
}

int device_of(CUmemLocation location) {
    return !location.type ? CU_DEVICE_INVALID : location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
}

}  // namespace

DRIVER_FUNCTION(cuMemAdvise, 12020, (CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location)) {
    for (PageAdvice& page : pages_of(address, size)) {
        switch (advice) {
            case CU_MEM_ADVISE_SET_READ_MOSTLY: page.read_mostly = true; break;
            case CU_MEM_ADVISE_UNSET_READ_MOSTLY: page.read_mostly = false; break;
            case CU_MEM_ADVISE_SET_PREFERRED_LOCATION: page.preferred = checked(location); break;
            case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: page.preferred = {}; break;
            case CU_MEM_ADVISE_SET_ACCESSED_BY:
            case CU_MEM_ADVISE_UNSET_ACCESSED_BY:
                (is_device(location) ? page.accessed_by_device : page.accessed_by_host) = advice == CU_MEM_ADVISE_SET_ACCESSED_BY;
                break;
            default: fail(CUDA_ERROR_INVALID_VALUE, "there is no such advice");
        }
    }
}

DRIVER_FUNCTION(cuMemAdvise, 8000, (CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device)) {
    cuMemAdvise_12020(address, size, advice, location_of(device));
}

DRIVER_FUNCTION(cuMemPrefetchAsync, 12020, (CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags, CUstream handle)) {
    require(!flags, "the flags must be 0");
    find_stream(handle)->refuse_if_capturing("prefetch");
    for (PageAdvice& page : pages_of(address, size)) page.prefetched = checked(location);
}

DRIVER_FUNCTION(cuMemPrefetchAsync, 8000, (CUdeviceptr address, size_t size, CUdevice device, CUstream stream)) {
    cuMemPrefetchAsync_12020(address, size, location_of(device), 0, stream);
}

DRIVER_FUNCTION(cuStreamAttachMemAsync, 6000, (CUstream stream, CUdeviceptr address, size_t size, unsigned)) {
    find_stream(stream)->refuse_if_capturing("attach memory");
    pages_of(address, std::max<size_t>(size, 1));
}

DRIVER_FUNCTION(cuMemRangeGetAttribute, 8000, (void* place, size_t room, CUmem_range_attribute attribute, CUdeviceptr address, size_t size)) {
    Pages pages = pages_of(address, size);
    require(place && room && room % sizeof(int) == 0 && (room == sizeof(int) || attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY),
            "the size of the result does not suit the attribute");
    std::vector<int> values;
#define IS(name) case CU_MEM_RANGE_ATTRIBUTE_##name
    switch (attribute) {
        IS(READ_MOSTLY): values = {pages.all(&PageAdvice::read_mostly)}; break;
        IS(PREFERRED_LOCATION): values = {device_of(pages.common(&PageAdvice::preferred))}; break;
        IS(PREFERRED_LOCATION_TYPE): values = {int(pages.common(&PageAdvice::preferred).type)}; break;
        IS(PREFERRED_LOCATION_ID): values = {pages.common(&PageAdvice::preferred).id}; break;
        IS(LAST_PREFETCH_LOCATION): values = {device_of(pages.common(&PageAdvice::prefetched))}; break;
        IS(LAST_PREFETCH_LOCATION_TYPE): values = {int(pages.common(&PageAdvice::prefetched).type)}; break;
        IS(LAST_PREFETCH_LOCATION_ID): values = {pages.common(&PageAdvice::prefetched).id}; break;
        IS(ACCESSED_BY):
            if (pages.all(&PageAdvice::accessed_by_device)) values.push_back(0);
            if (pages.all(&PageAdvice::accessed_by_host)) values.push_back(CU_DEVICE_CPU);
            break;
        default: fail(CUDA_ERROR_INVALID_VALUE, "there is no such attribute");
    }
#undef IS
    values.resize(room / sizeof(int), CU_DEVICE_INVALID);
    std::memcpy(place, values.data(), room);
}

DRIVER_FUNCTION(cuMemRangeGetAttributes, 8000,
                (void** places, size_t* rooms, CUmem_range_attribute* attributes, size_t count, CUdeviceptr address, size_t size)) {
    require(places && rooms && attributes, "a pointer argument is null");
    for (size_t i = 0; i < count; ++i) cuMemRangeGetAttribute_8000(places[i], rooms[i], attributes[i], address, size);
}

#if CUDA_VERSION >= 13000
DRIVER_FUNCTION(cuMemPrefetchBatchAsync, 13000,
                (CUdeviceptr* addresses, size_t* sizes, size_t count, CUmemLocation* locations, size_t* starts,
                 size_t location_count, unsigned long long flags, CUstream stream)) {
    require(addresses && sizes && locations && starts && location_count && !flags, "a list is empty, or the flags are not 0");
    require(!find_stream(stream)->is_legacy, "a batch cannot go to the legacy stream");
    for (size_t i = 0, group = 0; i < count; ++i) {
        if (group + 1 < location_count && starts[group + 1] == i) ++group;
        cuMemPrefetchAsync_12020(addresses[i], sizes[i], locations[group], 0, stream);
    }
}

DRIVER_FUNCTION(cuMemDiscardBatchAsync, 13000,
                (CUdeviceptr* addresses, size_t* sizes, size_t count, unsigned long long flags, CUstream handle)) {
    require(addresses && sizes && !flags, "a list is empty, or the flags are not 0");
    auto stream = find_stream(handle);
    require(!stream->is_legacy, "a batch cannot go to the legacy stream");
    stream->refuse_if_capturing("discard memory");
    // The content is undefined from then on, so it may as well stay.
    for (size_t i = 0; i < count; ++i) pages_of(addresses[i], sizes[i]);
}

DRIVER_FUNCTION(cuMemDiscardAndPrefetchBatchAsync, 13000,
                (CUdeviceptr* addresses, size_t* sizes, size_t count, CUmemLocation* locations, size_t* starts,
                 size_t location_count, unsigned long long flags, CUstream stream)) {
    cuMemPrefetchBatchAsync_13000(addresses, sizes, count, locations, starts, location_count, flags, stream);
}
#endif

}  // namespace driver
