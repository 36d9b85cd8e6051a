// Steps the lanes of a warp through their instructions.
#include <algorithm>

#include "barriers.h"
#include "faults.h"
#include "special_registers.h"

namespace engine {
namespace {

// A turn is counted in the instructions that loops jump back over, and in calls: other code soon ends anyway.
constexpr int TURN = 8192, COST_OF_POLL = 256, COST_OF_CALL = 32;

}  // namespace

Warp::Warp(Block& owner, unsigned number)
    : block(owner),
      index(number),
      present(Mask(low_bits(std::min(WARP_SIZE, owner.grid.threads_per_block() - number * WARP_SIZE)))),
      instructions_(owner.grid.code.instructions.data()),
      rows_(owner.grid.code.functions[owner.grid.program.function].rows),
      specials_(owner.grid.code.specials.size()),
      banks_{rows_.data(), const_cast<Row*>(owner.grid.code.constants.data()), specials_.data()} {
    fill_specials(false);
}

void Warp::fill_specials(bool only_those_of_the_block) {
    for (size_t row = 0; row < specials_.size(); ++row) {
        const SpecialRegister& special = SPECIAL_REGISTERS[block.grid.code.specials[row]];
        if (special.depends_on_block) specials_[row].fill(special.value(*this, 0));
        else if (!only_those_of_the_block)
            for (unsigned lane = 0; lane < WARP_SIZE; ++lane) specials_[row][lane] = special.value(*this, lane);
    }
}

void Warp::start() {
    const Function& kernel = block.grid.code.functions[block.grid.program.function];
    live = present;
    waiting = gathering = yielded_ = 0;
    places_.fill(place(kernel.entry, 0));
    rows_[LOCALS_ROW].fill(LOCAL_WINDOW);
    for (auto& stack : stacks) stack.assign(kernel.local_bytes, POISON_BYTE);
    fill_specials(true);
}

Mask Warp::lanes_where(Register predicate) const {
    const uint64_t* values = row(predicate);
    Mask lanes = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane += 4)
        lanes |= Mask((values[lane] & 1) | (values[lane + 1] & 1) << 1 | (values[lane + 2] & 1) << 2 |
                      (values[lane + 3] & 1) << 3)
                 << lane;
    return lanes;
}

bool Warp::choose_lanes() {
    const Mask ready = live & ~waiting;
    if (!ready) return false;
    if (!(ready & ~yielded_)) yielded_ = 0;
    here_ = places_[lowest_bit(ready & ~yielded_)];
    next_waiting_place_ = ~Place{0};
    active = ready & ~yielded_;
    if (std::any_of(places_.begin(), places_.end(), [&](Place other) { return other != here_; })) {
        for (unsigned lane : Lanes{active}) here_ = std::min(here_, places_[lane]);
        for (unsigned lane : Lanes{active}) {
            if (places_[lane] == here_) continue;
            active &= ~bit(lane);
            next_waiting_place_ = std::min(next_waiting_place_, places_[lane]);
        }
    }
    banks_[Register::FRAME] = &rows_[frame()];
    return true;
}

void Warp::park(Mask lanes, Place where) {
    if (lanes == ALL_LANES) places_.fill(where);
    else
        for (unsigned lane : Lanes{lanes}) places_[lane] = where;
}

bool Warp::run() {
    if (!choose_lanes()) return false;
    turn_left_ = TURN;
    polled_ = false;
    do {
        do {
            const Instruction& instruction = *(current = &instructions_[uint32_t(here_++)]);
            Mask lanes = active;
            if (instruction.guarded)
                lanes &= instruction.guard_negated ? ~lanes_where(instruction.guard) : lanes_where(instruction.guard);
            if (lanes) instruction.run(*this, instruction, lanes);
        } while (here_ < next_waiting_place_);
        park(active, here_);
    } while (turn_left_ > 0 && choose_lanes());

    // Lanes that spin may be waiting for one further on, which holds a lock. That one goes next.
    if (turn_left_ <= 0 && polled_) {
        for (unsigned lane : Lanes{live})
            if (places_[lane] <= place(instruction_index(), frame())) yielded_ |= bit(lane);
        block.polled = true;
    }
    return true;
}

void Warp::go(Mask lanes, uint32_t target, uint32_t to_frame) {
    const Place where = place(target, to_frame);
    if (where < here_ && (turn_left_ -= to_frame == frame() ? int(here_ - where) : COST_OF_CALL) <= 0)
        next_waiting_place_ = 0;
    if (lanes == active && to_frame == frame()) {
        here_ = where;
    } else {
        park(lanes, where);
        active &= ~lanes;
        next_waiting_place_ = 0;
    }
}

void Warp::note_poll() {
    turn_left_ = std::max(turn_left_ - COST_OF_POLL, 1);  // The turn still ends at a backward jump.
    polled_ = true;
}

Row* Warp::rows_of_frame(uint32_t first, uint32_t count) {
    if (rows_.size() < first + count) rows_.resize(first + count);
    banks_[Register::FRAME] = &rows_[frame()];
    return &rows_[first];
}

void Warp::exit(Mask lanes) {
    live &= ~lanes;
    for (unsigned lane : Lanes{lanes}) exits[lane] = instruction_index();
    next_waiting_place_ = 0;
    finish_gatherings();
    for (unsigned barrier : Lanes{block.barriers_in_use}) open_if_complete(block, barrier);
}

void Warp::note_wait(Mask lanes) {
    for (unsigned lane : Lanes{lanes}) waits[lane] = {current, frame()};
    waiting |= lanes;
}

void Warp::wait(Mask lanes) {
    note_wait(lanes);
    next_waiting_place_ = 0;
}

void Warp::gather(Mask lanes, Register members, Collective finish) {
    const uint64_t* masks = row(members);
    const Mask waited = gathering;
    note_wait(lanes);
    for (unsigned lane : Lanes{lanes}) {
        waits[lane].members = Mask(masks[lane]);
        waits[lane].finish = finish;
        if (!(masks[lane] & bit(lane)))
            fail(*this, lane, Fault::UNDEFINED,
                 "Lane " + std::to_string(lane) + " calls a warp function with the mask " +
                     hexadecimal(Mask(masks[lane])) + ", which leaves it out");
    }
    gathering |= lanes;
    finish_gatherings();
    if (gathering || waited) next_waiting_place_ = 0;
}

void Warp::finish_gatherings() {
    for (Mask left = gathering; left;) {
        const Wait& first = waits[lowest_bit(left)];
        const Mask group = first.members & live;
        Mask come = 0;
        for (unsigned lane : Lanes{group & left})
            if (waits[lane].finish == first.finish && (waits[lane].members & live) == group) come |= bit(lane);
        left &= ~come;
        if (come != group) continue;
        first.finish(*this, group);
        block.races.synchronise_lanes(*this, group);
        gathering &= ~group;
        waiting &= ~group;
        yielded_ &= ~group;
    }
}

}  // namespace engine
