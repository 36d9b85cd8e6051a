// Ends a kernel, with a message that says where.
#pragma once

#include "machine.h"

namespace engine {

// Throws a Fault for the instruction that `warp` is running.
[[noreturn]] void fail(const Warp& warp, unsigned lane, Fault::Kind kind, const std::string& what);
[[noreturn]] void fail_at(const Block& block, unsigned thread, const Instruction& instruction, Fault::Kind kind,
                          const std::string& what);
[[noreturn]] void fail_for_missing_writer(Warp& warp, unsigned lane, const std::byte* place);

std::string hexadecimal(uint64_t value);
std::string counted(uint64_t count, const std::string& noun);
std::string describe_line(const Code& code, const Instruction& instruction);
std::string describe_thread(const Grid& grid, unsigned thread);
std::string describe_slot(const Block::Slot& slot);
std::string describe_shared(Block& block, const std::byte* place);

}  // namespace engine
