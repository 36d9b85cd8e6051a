#include "races.h"

#include <algorithm>

#include "faults.h"

namespace engine {
namespace {

void merge(Races::Clocks& into, const Races::Clocks& from) {
    for (unsigned i = 0; i < WARP_SIZE; ++i) into[i] = std::max(into[i], from[i]);
}

}  // namespace

void Races::watch(const std::byte* memory, size_t size, unsigned granule, unsigned warps) {
    memory_ = memory;
    granule_shift_ = lowest_bit(granule);
    cells_.resize(size >> granule_shift_);
    known_.resize(size ? warps : 0);
}

void Races::tick() {
    if (++now_ != 0) return;
    std::fill(cells_.begin(), cells_.end(), Cell{});
    std::fill(known_.begin(), known_.end(), Knowledge{});
    fenced = {};
    now_ = last_barrier_ = 1;
    block_start_ = 0;
}

void Races::start_block() {
    synchronise_block();
    block_start_ = now_;
}

void Races::synchronise_block() {
    tick();
    last_barrier_ = now_;
}

void Races::synchronise_lanes(const Warp& warp, Mask lanes) {
    if (known_.empty()) return;
    tick();
    Knowledge& known = known_[warp.index];
    if (lanes == warp.live) {
        known.warps[warp.index] = now_;
        return;
    }
    Clocks together = {};
    for (unsigned lane : Lanes{lanes}) merge(together, known.lanes[lane]);
    for (unsigned lane : Lanes{lanes}) together[lane] = now_;
    for (unsigned lane : Lanes{lanes}) known.lanes[lane] = together;
}

void Races::release(const Warp& warp, Clocks& into) {
    if (known_.empty()) return;
    tick();
    merge(into, known_[warp.index].warps);
    into[warp.index] = now_;
}

void Races::acquire(const Warp& warp, const Clocks& from) {
    if (!known_.empty()) merge(known_[warp.index].warps, from);
}

Races::Access Races::access_by(const Warp& warp, unsigned lane, bool strong) const {
    return {now_, warp.instruction_index() << 11 | strong << 10 | warp.thread(lane)};
}

inline bool Races::conflict(Access earlier, Access later) const {
    if (earlier.time < last_barrier_ || earlier.thread() == later.thread() || (earlier.strong() && later.strong()))
        return false;
    const Knowledge& known = known_[later.warp()];
    return earlier.time >= known.warps[earlier.warp()] &&
           (earlier.warp() != later.warp() || earlier.time >= known.lanes[later.lane()][earlier.lane()]);
}

void Races::read(Warp& warp, Mask lanes, const Pointers& pointers, unsigned size, bool strong) {
    if (warp.current->may_race) return;
    // This is the hottest loop of most kernels, so members are copied to where no store can change them.
    const unsigned own_warp = warp.index, shift = granule_shift_, count = size >> shift;
    const uint32_t last_barrier = last_barrier_, written_since = warp.block.missed_barrier ? block_start_ : 0;
    const std::byte* const memory = memory_;
    Cell* const cells = cells_.data();
    const Access of_lane_0 = access_by(warp, 0, strong);
    for (unsigned lane : Lanes{lanes}) {
        const Access access{of_lane_0.time, of_lane_0.who + lane};
        Cell* cell = cells + ((pointers[lane] - memory) >> shift);
        if (cell->write.time < written_since) fail_for_missing_writer(warp, lane, pointers[lane]);
        for (unsigned left = count; left; --left, ++cell) {
            if (cell->write.time >= last_barrier && conflict(cell->write, access) &&
                !(cell->agreeing_warps & bit(own_warp)))
                report(warp, lane, pointers[lane], "reads", cell->write, "wrote");
            // Of all the readers, two are kept: the last, and another that is in a different warp if any is.
            const bool other_is_foreign = cell->other_read.time >= last_barrier && cell->other_read.warp() != own_warp;
            if (!other_is_foreign && cell->read.thread() != access.thread()) cell->other_read = cell->read;
            cell->read = access;
        }
    }
}

void Races::write(Warp& warp, Mask lanes, const Pointers& pointers, unsigned size, bool strong, Mask unchanged) {
    for (unsigned lane : Lanes{lanes}) {
        const Access access = access_by(warp, lane, strong);
        Cell* first = &cells_[(pointers[lane] - memory_) >> granule_shift_];
        for (Cell* cell = first; cell != first + (size >> granule_shift_); ++cell) {
            if (conflict(cell->write, access)) {
                // Threads that all store the same value, as in `found = true`, get one result in any order.
                if (!(unchanged & bit(lane))) report(warp, lane, pointers[lane], "writes", cell->write, "wrote");
                cell->agreeing_warps |= bit(warp.index) | bit(cell->write.warp());
            } else {
                for (const Access* reader : {&cell->read, &cell->other_read})
                    if (conflict(*reader, access)) report(warp, lane, pointers[lane], "writes", *reader, "read");
                cell->agreeing_warps = 0;
            }
            if (strong && !cell->agreeing_warps && conflict(cell->plain_write, access))
                report(warp, lane, pointers[lane], "writes", cell->plain_write, "wrote");
            cell->write = access;
            if (!strong) cell->plain_write = access;
        }
    }
}

void Races::report(Warp& warp, unsigned lane, const std::byte* place, const char* does, const Access& other,
                   const char* did) {
    const Grid& grid = warp.block.grid;
    const bool same_warp = other.warp() == warp.index;
    fail(warp, lane, Fault::SHARED_RACE,
         std::string("Race in shared memory: this thread ") + does + " " + describe_shared(warp.block, place) +
             ", which " + describe_thread(grid, other.thread()) + " " + did + " at " +
             describe_line(grid.code, grid.code.instructions[other.instruction()]) + ", with no " +
             (same_warp ? "__syncwarp() or " : "") + "__syncthreads() between them");
}

}  // namespace engine
