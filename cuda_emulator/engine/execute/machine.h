// The state of a running kernel: its grid, the blocks in progress, and their warps.
#pragma once

#include <chrono>

#include "../code.h"
#include "races.h"

namespace engine {

// What memory holds before it is written, and what a shuffle reads from an absent lane.
// It is a NaN in every float type, so that a use of it shows.
constexpr uint64_t POISON = 0x7FF5'7FF5'7FF5'7FF5;
constexpr std::byte POISON_BYTE{0xFF};

// All the device's clocks count nanoseconds.
inline uint64_t device_time() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// What all the blocks of a launch have in common.
struct Grid {
    const Kernel& kernel;
    const Program& program;
    const Code& code;
    const Launch& launch;
    MemoryMap& memory;
    std::vector<std::byte> parameters;
    uint64_t workspace = 0;             // Where a cooperative launch counts the blocks at its barrier.
    std::atomic<uint64_t> frees = {0};  // By the kernel itself.
    std::mutex host_calls = {};

    unsigned threads_per_block() const { return launch.block.x * launch.block.y * launch.block.z; }
};

inline Dim3 position_in(Dim3 extents, uint64_t index) {
    return {uint32_t(index % extents.x), uint32_t(index / extents.x % extents.y),
            uint32_t(index / extents.x / extents.y)};
}

class Block;

// Each lane has its own place in the code. The lanes that are furthest behind run together, and so
// catch up with the others where their paths join.
class Warp {
public:
    Warp(Block& block, unsigned index);
    void start();
    bool run();  // For a while. False if no lane could.

    unsigned thread(unsigned lane) const { return index * WARP_SIZE + lane; }
    uint32_t instruction_index() const { return uint32_t(current - instructions_); }
    uint64_t* row(Register r) const { return banks_[r.bank][r.row].data(); }
    uint64_t* frame_row(FrameRow index) const { return banks_[Register::FRAME][index].data(); }
    Mask lanes_where(Register predicate) const;

    // What instructions do to the flow of the lanes that run them.
    void jump(Mask lanes, uint32_t target) { go(lanes, target, frame()); }
    void go(Mask lanes, uint32_t target, uint32_t frame);
    void exit(Mask lanes);
    void wait(Mask lanes);  // Until their bits in `waiting` are cleared.
    void note_poll();       // They may be in a loop that waits for another thread.

    // Frames are stacked in `rows_`. Lanes in different functions share rows, each in its own column.
    uint32_t frame() const { return ~uint32_t(here_ >> 32); }
    Row* rows_of_frame(uint32_t frame, uint32_t count);

    // Shuffles and the like: `finish` runs for each group of lanes, once all of it has come.
    using Collective = void (*)(Warp& warp, Mask group);
    void gather(Mask lanes, Register members, Collective finish);
    // An operand of the instruction at which `lane` waits.
    uint64_t& operand_of(unsigned lane, unsigned operand) {
        const Register r = waits[lane].instruction->operands[operand];
        return (r.bank == Register::FRAME ? &rows_[waits[lane].frame] : banks_[r.bank])[r.row][lane];
    }

    struct Wait {
        const Instruction* instruction = nullptr;
        uint32_t frame = 0;
        Mask members = 0;
        Collective finish = nullptr;
    };

    Block& block;
    const unsigned index;
    const Mask present;
    Mask live = 0, active = 0, waiting = 0, gathering = 0;
    const Instruction* current = nullptr;
    std::array<Wait, WARP_SIZE> waits;
    std::array<uint32_t, WARP_SIZE> exits = {};            // The instruction at which each lane ended.
    Row wakes_at = {};                                     // 0 for a lane that is awake.
    std::array<std::vector<std::byte>, WARP_SIZE> stacks;  // Local memory.

private:
    // Deeper calls come first, and then earlier instructions.
    using Place = uint64_t;
    static Place place(uint32_t instruction, uint32_t frame) { return uint64_t{~frame} << 32 | instruction; }
    bool choose_lanes();
    void park(Mask lanes, Place where);
    void note_wait(Mask lanes);
    void finish_gatherings();
    void fill_specials(bool only_those_of_the_block);

    const Instruction* instructions_;
    std::vector<Row> rows_, specials_;
    Row* banks_[3];
    std::array<Place, WARP_SIZE> places_ = {};
    Place here_ = 0, next_waiting_place_ = 0;
    Mask yielded_ = 0;
    int turn_left_ = 0;
    bool polled_ = false;
};

struct Barrier {
    std::array<Mask, WARP_SIZE> arrived = {}, waiting = {};  // By warp.
    const Instruction* first = nullptr;                      // Null while it is unused.
    unsigned first_thread = 0;
    uint32_t expected = 0;  // 0 for the whole block.
    uint32_t votes = 0, voters = 0;
    Races::Clocks clocks = {};
    uint64_t (*result)(uint32_t votes, uint32_t voters) = nullptr;
};

// A few allocations that were used lately, which saves locking the memory map.
struct RecentAllocations {
    std::array<std::shared_ptr<const Allocation>, 16> allocations;
    unsigned next = 0;
    uint64_t frees = 0;
};

// Runs one block after another. Its warps take turns on one thread of the host.
class Block {
public:
    explicit Block(Grid& grid);
    Block(const Block&) = delete;
    void start(uint64_t block_index);
    bool run();  // For a while. True once it has ended.

    struct Slot {
        uint32_t offset = 0, size = 0;
        const std::string* name = nullptr;
    };

    Grid& grid;
    uint64_t index = 0;
    Dim3 position;
    std::vector<Warp> warps;
    std::vector<uint64_t> shared;
    std::vector<Slot> slots;
    Races races;
    std::array<Barrier, 16> barriers;
    Mask barriers_in_use = 0;
    std::map<const Instruction*, std::vector<bool>> after_barrier;  // What can follow each, once that is asked.
    const Instruction* missed_barrier = nullptr;  // The first that was passed without threads that had returned.
    bool polled = false;                          // It may be waiting for another block.
    RecentAllocations recent;

    std::byte* shared_bytes() { return reinterpret_cast<std::byte*>(shared.data()); }
};

}  // namespace engine
