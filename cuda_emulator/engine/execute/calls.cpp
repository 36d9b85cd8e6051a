#include "calls.h"

#include <algorithm>

#include "faults.h"

namespace engine {
namespace {

constexpr uint32_t MAX_ROWS_OF_CALLS = 1 << 16;

bool same_sizes(const std::vector<Span>& a, const std::vector<Span>& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](Span x, Span y) { return x.size == y.size; });
}

const Function& function_at(Warp& warp, unsigned lane, uint64_t address, const Call& call) {
    const std::vector<Function>& functions = warp.block.grid.code.functions;
    const uint64_t index = (address - warp.block.grid.code.first_function_address) / FUNCTION_STEP;
    if (address % FUNCTION_STEP || index >= functions.size() || functions[index].is_kernel ||
        !(call.callee || functions[index].address_taken))
        fail(warp, lane, Fault::ILLEGAL_ADDRESS,
             "Call of the address " + hexadecimal(address) + ", which is no device function of this module");
    const Function& function = functions[index];
    if (!same_sizes(call.arguments, function.parameters) ||
        !(call.results.empty() || same_sizes(call.results, function.results)))
        fail(warp, lane, Fault::UNDEFINED,
             "Call of '" + demangled(function.name) + "' with other parameters than it has");
    return function;
}

void copy_spans(std::byte* to_frame, const std::vector<Span>& to, const std::byte* from_frame,
                const std::vector<Span>& from) {
    for (size_t i = 0; i < to.size(); ++i)
        std::copy_n(from_frame + from[i].offset, to[i].size, to_frame + to[i].offset);
}

// Removes from `lanes`, and returns, those that have the same value as the first.
Mask take_alike(Mask& lanes, const uint64_t* values) {
    Mask alike = 0;
    for (unsigned lane : Lanes{lanes}) alike |= Mask{values[lane] == values[lowest_bit(lanes)]} << lane;
    lanes &= ~alike;
    return alike;
}

}  // namespace

void call_function(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Grid& grid = warp.block.grid;
    const Call& call = grid.code.calls[instruction.target];
    const uint32_t frame = warp.frame() + grid.code.functions[call.caller].rows;
    while (lanes) {
        const uint64_t* addresses = warp.row(instruction.operands[0]);
        const Mask group = take_alike(lanes, addresses);
        const Function& callee = function_at(warp, lowest_bit(group), addresses[lowest_bit(group)], call);
        Row* rows = warp.rows_of_frame(frame, callee.rows);
        for (unsigned lane : Lanes{group}) {
            std::vector<std::byte>& stack = warp.stacks[lane];
            const uint64_t start = round_up(stack.size(), callee.local_alignment);
            if (start + callee.local_bytes > MAX_LOCAL_BYTES ||
                frame - grid.code.functions[grid.program.function].rows > MAX_ROWS_OF_CALLS)
                fail(warp, lane, Fault::STACK_OVERFLOW, "Stack overflow in a call of '" + demangled(callee.name) + "'");
            rows[LOCALS_ROW][lane] = LOCAL_WINDOW + start;
            rows[CALLER_ROW][lane] = warp.instruction_index();
            rows[CALLER_STACK_ROW][lane] = stack.size();
            rows[CALLEE_ROW][lane] = &callee - grid.code.functions.data();
            stack.resize(start + callee.local_bytes, POISON_BYTE);
            copy_spans(stack.data() + start, callee.parameters, bytes_of(warp, lane, {}), call.arguments);
        }
        warp.go(group, callee.entry, frame);
    }
}

void return_to_caller(Warp& warp, const Instruction&, Mask lanes) {
    const Code& code = warp.block.grid.code;
    while (lanes) {
        const Mask group = take_alike(lanes, warp.frame_row(CALLER_ROW));
        const auto site = uint32_t(warp.frame_row(CALLER_ROW)[lowest_bit(group)]);
        const Call& call = code.calls[code.instructions[site].target];
        const Function& callee = code.functions[warp.frame_row(CALLEE_ROW)[lowest_bit(group)]];
        const uint32_t frame = warp.frame() - code.functions[call.caller].rows;
        const Row& callers_locals = warp.rows_of_frame(frame, 0)[LOCALS_ROW];
        for (unsigned lane : Lanes{group}) {
            std::vector<std::byte>& stack = warp.stacks[lane];
            copy_spans(stack.data() + uint32_t(callers_locals[lane]), call.results, bytes_of(warp, lane, {}),
                       callee.results);
            stack.resize(warp.frame_row(CALLER_STACK_ROW)[lane]);
        }
        warp.go(group, site + 1, frame);
    }
}

}  // namespace engine
