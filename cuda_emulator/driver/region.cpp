#include "region.h"

#include <algorithm>

namespace driver {
namespace {

constexpr uint64_t LARGEST_SPAN = uint64_t{1} << 53;

uint64_t times(uint64_t first, uint64_t second) {
    require(!second || first <= LARGEST_SPAN / second, "the extent is larger than any memory");
    return first * second;
}

}  // namespace

Region::Region(const char* role, CUmemorytype type, uint64_t start, uint64_t pitch, uint64_t rows_per_slice, Extent extent)
    : role_(role), start_(start), pitch_(pitch), slice_pitch_(times(pitch, rows_per_slice)) {
    auto reject = [&](const std::string& problem) {
        fail(CUDA_ERROR_INVALID_VALUE, std::string("the ") + role + " at " + hex(start) + " " + problem);
    };
    if (type == CU_MEMORYTYPE_ARRAY) refuse("CUDA arrays");
    if (type != CU_MEMORYTYPE_HOST && type != CU_MEMORYTYPE_DEVICE && type != CU_MEMORYTYPE_UNIFIED) reject("has no valid memory type");
    if (extent.is_empty()) return;
    if ((extent.height > 1 || extent.depth > 1) && pitch < extent.width) reject("has a pitch below the width");
    if (extent.depth > 1 && rows_per_slice < extent.height) reject("has slices that are lower than the height");
    uint64_t span = times(extent.depth - 1, slice_pitch_) + times(extent.height - 1, pitch) + times(extent.width, 1);

    AllocationPtr part = allocation_holding(start);
    if (!part) {
        if (type == CU_MEMORYTYPE_DEVICE || start < PAGE_BYTES || is_device_address(start))
            reject("is in no allocation: it was freed, or never allocated");
        return;
    }
    if (type == CU_MEMORYTYPE_HOST && part->place == Allocation::DEVICE) reject("is device memory, where host memory is expected");
    for (parts_.push_back(part); part->address + part->size < start + span; parts_.push_back(part)) {
        uint64_t end = part->address + part->size;
        if (part->origin != Allocation::MAPPED || !(part = allocation_holding(end)))
            reject("runs " + std::to_string(start + span - end) + " bytes past the end of a " + parts_.back()->name + " of " +
                   std::to_string(parts_.back()->size) + " bytes");
    }
}

void Region::check_usable(bool is_written) const {
    for (const AllocationPtr& part : parts_) {
        if (part->is_live && (part->is_writable || !is_written)) continue;
        const char* problem = part->is_live                         ? "is read-only"
                              : part->origin == Allocation::MAPPED ? "the device had no access to when the work ran"
                                                                   : "was not allocated when the work ran: order it with the allocation and the free";
        fail(CUDA_ERROR_ILLEGAL_ADDRESS, std::string("the ") + role_ + " of a copy or fill is in a " + part->name + " at " +
                                             hex(part->address) + ", which " + problem);
    }
}

std::pair<std::byte*, uint64_t> Region::run_at(uint64_t x, uint64_t y, uint64_t z, uint64_t most) const {
    uint64_t address = start_ + z * slice_pitch_ + y * pitch_ + x;
    if (is_pageable()) return {reinterpret_cast<std::byte*>(address), most};
    auto starts_later = [](uint64_t wanted, const AllocationPtr& part) { return wanted < part->address; };
    const Allocation& part = **std::prev(std::upper_bound(parts_.begin(), parts_.end(), address, starts_later));
    uint64_t offset = address - part.address;
    return {part.bytes + offset, std::min(most, part.size - offset)};
}

}  // namespace driver
