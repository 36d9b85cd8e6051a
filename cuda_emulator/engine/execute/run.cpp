// Shares the blocks of a launch among the host's cores.
#include <algorithm>
#include <cfenv>
#include <chrono>
#include <system_error>
#include <thread>

#include "faults.h"
#include "heap.h"

namespace engine {
namespace {

// A launch that ends sooner is not worth starting threads for.
constexpr std::chrono::microseconds TIME_ALONE{300};
// After a fault, earlier blocks get this long to find theirs, so that each run reports the same one.
constexpr std::chrono::milliseconds TIME_AFTER_FAULT{200};
constexpr unsigned RESIDENT_THREADS = MULTIPROCESSORS * 2048, RESIDENT_BLOCKS = MULTIPROCESSORS * 32;
// A block may wait for another in a way that does not look like waiting.
constexpr unsigned ROUNDS_OF_PATIENCE = 1024;
constexpr uint64_t NO_BLOCK = ~uint64_t{0};

using Clock = std::chrono::steady_clock;

// Other code in the process may have changed the rounding, or turned subnormal numbers off.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() {
        std::fegetenv(&saved_);
        std::fesetenv(FE_DFL_ENV);
    }
    ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

private:
    std::fenv_t saved_;
};

class Scheduler {
public:
    explicit Scheduler(Grid& grid)
        : grid_(grid),
          blocks_(uint64_t{grid.launch.grid.x} * grid.launch.grid.y * grid.launch.grid.z),
          most_resident_(grid.launch.cooperative
                             ? blocks_
                             : std::min(RESIDENT_BLOCKS, RESIDENT_THREADS / grid.threads_per_block())) {}

    std::optional<Fault> run() {
        work(true);
        for (std::thread& helper : helpers_) helper.join();
        return fault_;
    }

private:
    using Blocks = std::vector<std::unique_ptr<Block>>;

    void work(bool may_start_helpers) {
        const DefaultFloatEnvironment environment;
        const Clock::time_point start = Clock::now();
        try {
            Blocks running, spare;
            bool all_wait = true;
            for (unsigned round = 0;; ++round) {
                // Blocks that wait for a later one get its company, as they would on a GPU.
                if ((all_wait || round % ROUNDS_OF_PATIENCE == 0) && running.size() < most_resident_)
                    start_block(running, spare);
                if (running.empty()) return;
                const size_t before = running.size();
                all_wait = give_turns(running, spare);
                if (running.size() < before) round = 0;
                if (may_start_helpers && Clock::now() - start > TIME_ALONE) {
                    may_start_helpers = false;
                    start_helpers();
                }
                if (all_wait && !running.empty()) std::this_thread::yield();
            }
        } catch (const std::bad_alloc&) {
            record(0, {Fault::OUT_OF_MEMORY,
                       "The host has too little memory to run kernel '" + demangled(grid_.kernel.name) + "'."});
        }
    }

    void start_block(Blocks& running, Blocks& spare) {
        if (faulty_block_ != NO_BLOCK || next_block_ >= blocks_) return;
        const uint64_t index = next_block_++;
        if (index >= blocks_) return;
        if (spare.empty()) spare.push_back(std::make_unique<Block>(grid_));
        running.push_back(std::move(spare.back()));
        spare.pop_back();
        running.back()->start(index);
    }

    // True if each block that is left seems to wait for another.
    bool give_turns(Blocks& running, Blocks& spare) {
        bool all_wait = true;
        for (auto& block : running) {
            if (has_ended_after_turn(*block)) spare.push_back(std::move(block));
            else all_wait &= block->polled;
        }
        running.erase(std::remove(running.begin(), running.end(), nullptr), running.end());
        return all_wait;
    }

    bool has_ended_after_turn(Block& block) {
        if (faulty_block_ != NO_BLOCK && (block.index > faulty_block_ || Clock::now() > give_up_at_.load()))
            return true;
        try {
            if (grid_.launch.stop && *grid_.launch.stop) stop(block);
            return block.run();
        } catch (Fault& fault) {
            record(fault.kind == Fault::STOPPED ? 0 : block.index, std::move(fault));
            return true;
        }
    }

    [[noreturn]] void stop(const Block& block) const {
        for (const Warp& warp : block.warps)
            if (const Mask lanes = warp.live & ~warp.waiting; lanes && warp.current)
                fail(warp, lowest_bit(lanes), Fault::STOPPED, "Interrupted");
        throw Fault{Fault::STOPPED, "Interrupted. In kernel '" + demangled(grid_.kernel.name) + "'."};
    }

    void record(uint64_t block, Fault fault) {
        const std::lock_guard lock(mutex_);
        if (block >= faulty_block_) return;
        if (!fault_) give_up_at_ = Clock::now() + TIME_AFTER_FAULT;
        fault_ = std::move(fault);
        faulty_block_ = block;
    }

    void start_helpers() {
        const uint64_t left = blocks_ - std::min<uint64_t>(next_block_, blocks_);
        const uint64_t count = std::min<uint64_t>(left, std::max(std::thread::hardware_concurrency(), 1u) - 1);
        try {
            while (helpers_.size() < count) helpers_.emplace_back([this] { work(false); });
        } catch (const std::system_error&) {  // Those that did start do the work.
        }
    }

    Grid& grid_;
    const uint64_t blocks_, most_resident_;
    std::atomic<uint64_t> next_block_{0}, faulty_block_{NO_BLOCK};
    std::atomic<Clock::time_point> give_up_at_{Clock::time_point()};
    std::vector<std::thread> helpers_;
    std::mutex mutex_;
    std::optional<Fault> fault_;
};

}  // namespace

std::optional<Fault> run(const Kernel& kernel, const Launch& launch, MemoryMap& memory) {
    if (!kernel.refusal.empty()) return Fault{Fault::UNDEFINED, kernel.refusal};
    const Program& program = *kernel.program;
    Grid grid{kernel, program, *program.code,
              launch, memory,  {launch.parameters, launch.parameters + kernel.parameter_bytes}};
    if (launch.cooperative) grid.workspace = allocate_on_heap(memory, 64, "workspace of the grid", std::byte{0});
    const std::optional<Fault> fault = Scheduler(grid).run();
    if (grid.workspace) memory.remove(grid.workspace);
    return fault;
}

}  // namespace engine
