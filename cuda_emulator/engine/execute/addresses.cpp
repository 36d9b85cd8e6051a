#include "addresses.h"

#include "faults.h"

namespace engine {
namespace {

// Memory that a kernel may use, in the addresses of one space.
struct Region {
    uint64_t start = 0, size = 0;
    std::byte* bytes = nullptr;
    bool shared = false;

    bool holds(uint64_t address, unsigned count) const { return size >= count && address - start <= size - count; }
};

// An address this far from every allocation is not said to have run over from one.
constexpr uint64_t FAR = uint64_t{1} << 32;

class Locator {
public:
    Locator(Warp& warp, Request request) : warp_(warp), block_(warp.block), request_(request) {}

    // The region that holds an access. A stack is for its own lane alone.
    Region find(unsigned lane, uint64_t address) {
        lane_ = lane;
        address_ = address;
        const uint64_t space = request_.space == Space::GLOBAL ? 0 : window_of(address);
        if (space == SHARED_WINDOW && request_.space != Space::PARAMETER && request_.space != Space::CONSTANT)
            return in_shared();
        if (space == LOCAL_WINDOW) {
            std::vector<std::byte>& stack = warp_.stacks[lane];
            return checked({LOCAL_WINDOW, stack.size(), stack.data()},
                           [&] { return "the thread's local memory of " + counted(stack.size(), "byte"); });
        }
        if (space == PARAMETER_WINDOW) {
            std::vector<std::byte>& parameters = block_.grid.parameters;
            if (request_.use != Use::READ)
                refuse(Fault::ILLEGAL_ADDRESS, "Forbidden", "in the kernel's parameters, which are read-only");
            return checked({PARAMETER_WINDOW, parameters.size(), parameters.data()},
                           [&] { return "the kernel's parameters of " + counted(parameters.size(), "byte"); });
        }
        const Allocation& found = allocation();
        const Region region =
            checked({found.address, found.size, found.bytes}, [&] { return describe_allocation(found); });
        if (request_.use != Use::READ && !found.writable)
            refuse(Fault::ILLEGAL_ADDRESS, "Forbidden",
                   position(region) + describe_allocation(found) + ", which is read-only");
        return region;
    }

private:
    Region in_shared() {
        const uint32_t number = uint32_t(address_) >> SLOT_BITS;
        if (number >= block_.slots.size() || (!block_.slots[number].name && number != DYNAMIC_SLOT))
            refuse(Fault::ILLEGAL_ADDRESS, "Out-of-bounds", "in shared memory, far from all its variables");
        const Block::Slot& slot = block_.slots[number];
        return checked({SHARED_WINDOW + slot_address(number), slot.size, block_.shared_bytes() + slot.offset, true},
                       [&] { return describe_slot(slot); });
    }

    const Allocation& allocation() {
        RecentAllocations& recent = block_.recent;
        if (const uint64_t frees = block_.grid.frees.load(std::memory_order_relaxed); frees != recent.frees)
            recent = {{}, 0, frees};
        for (const auto& known : recent.allocations)
            if (known && address_ - known->address < known->size) return *known;

        auto found = block_.grid.memory.nearest(address_);
        const std::string at = "at " + hexadecimal(address_);
        if (address_ < 1 << 16) refuse(Fault::ILLEGAL_ADDRESS, "Invalid", at + ", through a null pointer");
        if (!found || address_ - found->address + FAR > found->size + 2 * FAR)
            refuse(Fault::ILLEGAL_ADDRESS, "Invalid", at + ", which is in no memory that the device can use");
        if (found->freed) {
            const Region region{found->address, found->size};
            const bool inside = region.holds(address_, 1);
            refuse(Fault::ILLEGAL_ADDRESS, inside ? "Use after free:" : "Out-of-bounds",
                   position(region) + describe_allocation(*found) + ", which was freed");
        }
        return *(recent.allocations[recent.next++ % recent.allocations.size()] = std::move(found));
    }

    template <class Describe>
    Region checked(Region region, const Describe& describe) const {
        if (!region.holds(address_, request_.size))
            refuse(Fault::ILLEGAL_ADDRESS, "Out-of-bounds", position(region) + describe());
        if (address_ & (request_.size - 1))
            refuse(
                Fault::MISALIGNED_ADDRESS, "Misaligned",
                position(region) + describe() + ": the address must be a multiple of " + std::to_string(request_.size));
        return region;
    }

    std::string position(Region region) const {
        // A small negative offset wraps around in a window.
        const int64_t offset = region.start == LOCAL_WINDOW ? int32_t(address_) : int64_t(address_ - region.start);
        return "at byte " + std::to_string(offset) + " of ";
    }

    [[noreturn]] void refuse(Fault::Kind kind, const std::string& adjective, const std::string& where) const {
        const char* use = request_.use == Use::READ    ? " read of "
                          : request_.use == Use::WRITE ? " write of "
                                                       : " atomic update of ";
        fail(warp_, lane_, kind, adjective + use + counted(request_.size, "byte") + " " + where);
    }

    Warp& warp_;
    Block& block_;
    const Request request_;
    unsigned lane_ = 0;
    uint64_t address_ = 0;
};

}  // namespace

std::string describe_allocation(const Allocation& allocation) {
    return "the " + allocation.name + " of " + counted(allocation.size, "byte") + " at " +
           hexadecimal(allocation.address);
}

Mask locate(Warp& warp, Mask lanes, const uint64_t* bases, uint64_t offset, Request request, Pointers& pointers) {
    const uint64_t added = request.space == Space::SHARED  ? SHARED_WINDOW
                           : request.space == Space::LOCAL ? LOCAL_WINDOW
                                                           : 0;
    const uint64_t kept = added ? low_bits(32) : low_bits(64);
    Locator locator(warp, request);
    Mask shared = 0;
    while (lanes) {
        // Most often one region serves all the lanes.
        const unsigned first = lowest_bit(lanes);
        const Region region = locator.find(first, ((bases[first] + offset) & kept) | added);
        const uint64_t last = region.size - request.size;
        Mask served = region.start == LOCAL_WINDOW ? bit(first) : lanes;
        for (unsigned lane : Lanes{served}) {
            const uint64_t address = ((bases[lane] + offset) & kept) | added;
            if (address - region.start > last || address & (request.size - 1)) {
                served &= bit(lane) - 1;
                break;
            }
            pointers[lane] = region.bytes + (address - region.start);
        }
        if (region.shared) shared |= served;
        lanes &= ~served;
    }
    return shared;
}

std::byte* locate_one(Warp& warp, unsigned lane, uint64_t address, Request request) {
    const Region region = Locator(warp, request).find(lane, address);
    return region.bytes + (address - region.start);
}

}  // namespace engine
