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

inline bool Races::ordered(const Access& earlier, unsigned thread) const {
    if (earlier.time < last_barrier_ || earlier.thread == thread) return true;
    const Knowledge& known = known_[thread / WARP_SIZE];
    const unsigned other_warp = earlier.thread / WARP_SIZE;
    return earlier.time < known.warps[other_warp] ||
           (other_warp == thread / WARP_SIZE && earlier.time < known.lanes[thread % WARP_SIZE][earlier.thread % WARP_SIZE]);
}

void Races::read(Warp& warp, Mask lanes, const Pointers& pointers, unsigned size, bool strong) {
    const unsigned first_thread = warp.thread(0), count = size >> granule_shift_;
    const uint32_t must_be_written_since = warp.block.missed_barrier ? block_start_ : 0;
    Access access{now_, warp.instruction_index(), 0, strong};
    for (unsigned lane : Lanes{lanes}) {
        access.thread = uint16_t(first_thread + lane);
        Cell* first = &cells_[(pointers[lane] - memory_) >> granule_shift_];
        if (first->write.time < must_be_written_since) fail_for_missing_writer(warp, lane, pointers[lane]);
        for (Cell* cell = first; cell != first + count; ++cell) {
            if (!ordered(cell->write, access.thread) && !(strong && cell->write.strong) && !(cell->agreeing_warps & bit(warp.index)))
                report(warp, lane, pointers[lane], "reads", cell->write, "wrote");
            // Of all the readers, two are kept: the last, and another that is in a different warp if any is.
            const bool other_is_foreign = cell->other_read.time >= last_barrier_ && cell->other_read.thread / WARP_SIZE != warp.index;
            if (!other_is_foreign && cell->read.thread != access.thread) cell->other_read = cell->read;
            cell->read = access;
        }
    }
}

void Races::write(Warp& warp, Mask lanes, const Pointers& pointers, unsigned size, bool strong, Mask unchanged) {
    Access access{now_, warp.instruction_index(), 0, strong};
    const auto conflicts = [&](const Access& other) { return !ordered(other, access.thread) && !(strong && other.strong); };
    for (unsigned lane : Lanes{lanes}) {
        access.thread = uint16_t(warp.thread(lane));
        Cell* first = &cells_[(pointers[lane] - memory_) >> granule_shift_];
        for (Cell* cell = first; cell != first + (size >> granule_shift_); ++cell) {
            if (conflicts(cell->write)) {
                // Threads that all store the same value, as in `found = true`, get one result in any order.
                if (!(unchanged & bit(lane))) report(warp, lane, pointers[lane], "writes", cell->write, "wrote");
                cell->agreeing_warps |= bit(warp.index) | bit(cell->write.thread / WARP_SIZE);
            } else {
                for (const Access* reader : {&cell->read, &cell->other_read})
                    if (conflicts(*reader)) report(warp, lane, pointers[lane], "writes", *reader, "read");
                cell->agreeing_warps = 0;
            }
            cell->write = access;
        }
    }
}

void Races::report(Warp& warp, unsigned lane, const std::byte* place, const char* does, const Access& other, const char* did) {
    const Grid& grid = warp.block.grid;
    const bool same_warp = other.thread / WARP_SIZE == warp.index;
    fail(warp, lane, Fault::SHARED_RACE,
         std::string("Race in shared memory: this thread ") + does + " " + describe_shared(warp.block, place) + ", which " +
             describe_thread(grid, other.thread) + " " + did + " at " + describe_line(grid.code, grid.code.instructions[other.instruction]) +
             ", with no " + (same_warp ? "__syncwarp() or " : "") + "__syncthreads() between them");
}

}  // namespace engine
