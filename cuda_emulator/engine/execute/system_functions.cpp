// The functions that a kernel may call without defining them.
#include <algorithm>

#include "addresses.h"
#include "calls.h"
#include "faults.h"
#include "heap.h"
#include "printing.h"

namespace engine {
namespace {

using Arguments = std::array<uint64_t, 5>;

uint64_t print(Warp& warp, unsigned lane, const Arguments& arguments) {
    if (!arguments[0]) return to_bits(-1);
    const Formatted formatted = format_text(warp, lane, read_string(warp, lane, arguments[0]), arguments[1]);
    Grid& grid = warp.block.grid;
    const std::lock_guard lock(grid.host_calls);
    if (grid.launch.print) grid.launch.print(formatted.text);
    return formatted.arguments_used;
}

uint64_t fail_assertion(Warp& warp, unsigned lane, const Arguments& arguments) {
    fail(warp, lane, Fault::ASSERTION,
         "Assertion `" + read_string(warp, lane, arguments[0]) + "` failed at " +
             read_string(warp, lane, arguments[1]) + ":" + std::to_string(arguments[2]));
}

constexpr const char* FROM_MALLOC = "block from malloc";

uint64_t allocate(Warp& warp, unsigned, const Arguments& arguments) {
    return allocate_on_heap(warp.block.grid.memory, arguments[0], FROM_MALLOC, POISON_BYTE);
}

uint64_t deallocate(Warp& warp, unsigned lane, const Arguments& arguments) {
    const uint64_t address = arguments[0];
    if (!address) return 0;
    Grid& grid = warp.block.grid;
    const auto found = grid.memory.nearest(address);
    if (!found || found->address != address || found->name != FROM_MALLOC)
        fail(warp, lane, Fault::ILLEGAL_ADDRESS, "free() of " + hexadecimal(address) + ", which malloc did not return");
    if (found->freed) fail(warp, lane, Fault::ILLEGAL_ADDRESS, "Second free() of " + describe_allocation(*found));
    grid.memory.mark_freed(address);
    ++grid.frees;
    return 0;
}

uint64_t set_conditional(Warp& warp, unsigned lane, const Arguments& arguments) {
    Grid& grid = warp.block.grid;
    const std::lock_guard lock(grid.host_calls);
    if (!grid.launch.set_conditional || !grid.launch.set_conditional(arguments[0], uint32_t(arguments[1])))
        fail(warp, lane, Fault::ILLEGAL_ADDRESS,
             "cudaGraphSetConditional of " + hexadecimal(arguments[0]) + ", which is no handle of the running graph");
    return 0;
}

template <uint64_t (*function)(Warp&, unsigned, const Arguments&)>
void run(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Call& call = warp.block.grid.code.calls[instruction.target];
    for (unsigned lane : Lanes{lanes}) {
        Arguments arguments = {};
        for (size_t i = 0; i < call.arguments.size(); ++i)
            std::memcpy(&arguments[i], bytes_of(warp, lane, call.arguments[i]), std::min(call.arguments[i].size, 8u));
        const uint64_t result = function(warp, lane, arguments);
        for (const Span span : call.results) std::memcpy(bytes_of(warp, lane, span), &result, std::min(span.size, 8u));
    }
}

constexpr SystemFunction SYSTEM_FUNCTIONS[] = {
    {"vprintf", 2, run<print>},
    {"__assertfail", 5, run<fail_assertion>},
    {"malloc", 1, run<allocate>},
    {"free", 1, run<deallocate>},
    {"cudaGraphSetConditional", 2, run<set_conditional>},
};

}  // namespace

const SystemFunction* find_system_function(std::string_view name) {
    for (const SystemFunction& function : SYSTEM_FUNCTIONS)
        if (function.name == name) return &function;
    return nullptr;
}

}  // namespace engine
