// Finds two threads of a block that use one place in shared memory with nothing to order them.
#pragma once

#include <array>
#include <vector>

#include "../code.h"

namespace engine {

using Pointers = std::array<std::byte*, WARP_SIZE>;

// Time advances whenever threads synchronise, and each access is stamped with it. What is known of
// other warps is kept by warp and not by thread: that can hide a race, but never invents one.
class Races {
public:
    using Clocks = std::array<uint32_t, WARP_SIZE>;  // For each warp or lane: all before this time is ordered.

    void watch(const std::byte* memory, size_t size, unsigned granule, unsigned warps);
    void start_block();

    void read(Warp& warp, Mask lanes, const Pointers& pointers, unsigned size, bool strong);
    // `unchanged` are the lanes that stored what was there already.
    void write(Warp& warp, Mask lanes, const Pointers& pointers, unsigned size, bool strong, Mask unchanged);

    void synchronise_block();
    void synchronise_lanes(const Warp& warp, Mask lanes);
    // One warp hands its past to others: through a barrier of some warps, or a fence and an atomic.
    void release(const Warp& warp, Clocks& into);
    void acquire(const Warp& warp, const Clocks& from);
    Clocks fenced = {};

private:
    struct Access {
        uint32_t time = 0, who = 0;
        unsigned lane() const { return who % WARP_SIZE; }
        unsigned warp() const { return thread() / WARP_SIZE; }
        unsigned thread() const { return who % MAX_THREADS_PER_BLOCK; }
        bool strong() const { return who >> 10 & 1; }
        uint32_t instruction() const { return who >> 11; }
    };
    struct Cell {
        Access write, read, other_read;
        Access plain_write;       // The last that was neither volatile nor atomic.
        Mask agreeing_warps = 0;  // Those with several threads that wrote one and the same value.
    };
    struct Knowledge {
        Clocks warps = {};
        std::array<Clocks, WARP_SIZE> lanes = {};
    };

    Access access_by(const Warp& warp, unsigned lane, bool strong) const;
    bool conflict(Access earlier, Access later) const;
    void tick();
    [[noreturn]] void report(Warp& warp, unsigned lane, const std::byte* place, const char* does, const Access& other,
                             const char* did);

    const std::byte* memory_ = nullptr;
    unsigned granule_shift_ = 0;
    std::vector<Cell> cells_;
    std::vector<Knowledge> known_;
    uint32_t now_ = 1, last_barrier_ = 1, block_start_ = 1;
};

}  // namespace engine
