// All that the driver sees of the engine, which loads PTX and runs its kernels on the CPU.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace engine {

// The device that kernels see. The driver reports the same figures, and checks launches against them.
constexpr unsigned MULTIPROCESSORS = 4;
constexpr unsigned MAX_THREADS_PER_BLOCK = 1024;
constexpr unsigned MAX_SHARED_BYTES_PER_BLOCK = 163 * 1024;
// Addresses from here up are the engine's: shared and local memory, and the heap of kernels.
constexpr uint64_t FIRST_ENGINE_ADDRESS = uint64_t{0xE0} << 48;

// ---- Memory

struct Allocation {
    uint64_t address = 0;        // As kernels see it.
    uint64_t size = 0;
    std::byte* bytes = nullptr;  // Where it really is. Aligned like `address`, up to 16 bytes.
    std::string name;            // For errors: "device buffer", "pinned buffer", "variable 'table'".
    bool writable = true;
    bool freed = false;
    std::shared_ptr<void> owner;  // Keeps `bytes` valid for a kernel that is running. May be empty.
};

// Every address that a kernel may use, and those that it once could. Safe to use from any thread.
class MemoryMap {
public:
    void add(Allocation allocation);    // Replaces the freed allocations that it overlaps.
    void mark_freed(uint64_t address);  // Drops `owner`. Only the most recent frees are remembered.
    void remove(uint64_t address);      // Forgets it altogether.
    // The allocation that holds `address`, else the closest one, else null.
    std::shared_ptr<const Allocation> nearest(uint64_t address) const;

private:
    mutable std::mutex mutex_;
    std::map<uint64_t, std::shared_ptr<const Allocation>> allocations_;
    std::map<uint64_t, std::weak_ptr<const Allocation>> freed_in_order_;
    uint64_t frees_ = 0;
};

// ---- Loading

// The text is not PTX, is past a limit, or uses a name that no unit defines.
struct InvalidPtx : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Dim3 {
    uint32_t x = 1, y = 1, z = 1;
};

struct Variable {  // __device__, __constant__ or __managed__
    std::string name;
    uint64_t size = 0, alignment = 1;
    bool constant = false, managed = false;
    uint64_t address = 0;
};

struct Parameter {
    uint32_t offset = 0, size = 0;
};

struct Program;

struct Kernel {
    std::string name;
    // Not empty if it uses something that is not emulated: the message, which names that thing.
    std::string refusal;
    std::vector<Parameter> parameters;
    uint32_t parameter_bytes = 0;
    uint32_t static_shared_bytes = 0, local_bytes = 0;
    uint32_t max_threads = MAX_THREADS_PER_BLOCK;  // From __launch_bounds__.
    std::optional<Dim3> required_block;
    std::shared_ptr<const Program> program;
};

struct Module {
    unsigned target = 0;  // 80 for sm_80: the highest of its units.
    std::vector<Kernel> kernels;
    std::vector<Variable> variables;
};

// Gives a variable memory, and adds that to the map. `load` then writes its first value there.
using PlaceVariable = std::function<Allocation(const Variable&)>;

// Links one or more PTX texts. Throws InvalidPtx, or whatever `place` throws.
Module load(const std::vector<std::string_view>& units, const PlaceVariable& place);

// ---- Running

struct Launch {
    Dim3 grid, block;
    uint32_t dynamic_shared_bytes = 0;
    const std::byte* parameters = nullptr;  // `parameter_bytes` long.
    bool cooperative = false;

    const std::atomic<bool>* stop = nullptr;  // Once it is set, the kernel ends within milliseconds.
    // These two are called from any thread, one call at a time.
    std::function<void(std::string_view text)> print;
    std::function<bool(uint64_t handle, uint32_t value)> set_conditional;  // False: no such handle.
};

struct Fault {
    enum Kind {
        ILLEGAL_ADDRESS,  // Out of bounds, freed or read-only.
        MISALIGNED_ADDRESS,
        DIVERGENT_BARRIER,  // Also any other deadlock.
        SHARED_RACE,
        UNDEFINED,  // An operation to which PTX gives no result, such as a shuffle outside its mask.
        ASSERTION,
        TRAP,
        STACK_OVERFLOW,
        OUT_OF_MEMORY,
        STOPPED,
    } kind;
    std::string message;  // Complete: what happened, kernel, source line, thread, block and buffer.
};

// Runs the kernel to its end on all cores, the caller's included. Several threads may call it at once.
std::optional<Fault> run(const Kernel& kernel, const Launch& launch, MemoryMap& memory);

}  // namespace engine
