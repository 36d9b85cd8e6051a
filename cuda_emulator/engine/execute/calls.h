// Calls of device functions, and of those that the system provides.
#pragma once

#include "machine.h"

namespace engine {

// The first operand is the function's address. Arguments and results lie in the caller's local memory.
void call_function(Warp& warp, const Instruction& instruction, Mask lanes);
void return_to_caller(Warp& warp, const Instruction& instruction, Mask lanes);

struct SystemFunction {
    std::string_view name;
    size_t arguments;
    Handler run;
};

const SystemFunction* find_system_function(std::string_view name);

// Where a span of the running function's frame is.
inline std::byte* bytes_of(Warp& warp, unsigned lane, Span span) {
    return warp.stacks[lane].data() + uint32_t(warp.frame_row(LOCALS_ROW)[lane]) + span.offset;
}

}  // namespace engine
