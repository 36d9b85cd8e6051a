#include "engine.h"

namespace engine {

constexpr size_t REMEMBERED_FREES = 1 << 16;

void MemoryMap::add(Allocation allocation) {
    const uint64_t start = allocation.address, end = start + allocation.size;
    auto added = std::make_shared<const Allocation>(std::move(allocation));
    const std::lock_guard lock(mutex_);
    auto other = allocations_.lower_bound(start);
    if (other != allocations_.begin()) --other;
    while (other != allocations_.end() && other->first < end) {
        const bool replaced = other->second->freed && other->first + other->second->size > start;
        other = replaced ? allocations_.erase(other) : std::next(other);
    }
    allocations_[start].swap(added);
}

void MemoryMap::mark_freed(uint64_t address) {
    std::shared_ptr<const Allocation> live;  // Its owner is released after the lock.
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(address);
    if (found == allocations_.end()) return;
    live = found->second;
    found->second =
        std::make_shared<const Allocation>(Allocation{address, live->size, nullptr, live->name, false, true, nullptr});
    freed_in_order_[frees_++] = found->second;
    if (freed_in_order_.size() <= REMEMBERED_FREES) return;
    if (const auto oldest = freed_in_order_.begin()->second.lock()) {
        const auto entry = allocations_.find(oldest->address);
        if (entry != allocations_.end() && entry->second == oldest) allocations_.erase(entry);
    }
    freed_in_order_.erase(freed_in_order_.begin());
}

void MemoryMap::remove(uint64_t address) {
    decltype(allocations_)::node_type removed;  // Its owner is released after the lock.
    const std::lock_guard lock(mutex_);
    removed = allocations_.extract(address);
}

std::shared_ptr<const Allocation> MemoryMap::nearest(uint64_t address) const {
    const std::lock_guard lock(mutex_);
    const auto above = allocations_.upper_bound(address);
    if (above == allocations_.begin()) return above == allocations_.end() ? nullptr : above->second;
    const auto& below = std::prev(above)->second;
    const uint64_t end = below->address + below->size;
    return address < end || above == allocations_.end() || address - end < above->first - address ? below
                                                                                                  : above->second;
}

}  // namespace engine
