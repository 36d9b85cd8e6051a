#include "faults.h"

#include <charconv>

namespace engine {
namespace {

std::string describe(Dim3 position) {
    return "(" + std::to_string(position.x) + ", " + std::to_string(position.y) + ", " + std::to_string(position.z) +
           ")";
}

}  // namespace

std::string hexadecimal(uint64_t value) {
    char digits[16];
    return "0x" + std::string(digits, std::to_chars(digits, std::end(digits), value, 16).ptr);
}

std::string counted(uint64_t count, const std::string& noun) {
    return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string describe_line(const Code& code, const Instruction& instruction) {
    if (!instruction.location) return "line " + std::to_string(instruction.ptx_line) + " of the PTX";
    const auto text = [&](const SourceLine* at) { return code.files[at->file] + ":" + std::to_string(at->line); };
    // Inlined headers are of little help, so this starts at the innermost line in the caller's own file.
    const SourceLine *innermost = &code.locations[instruction.location], *outermost = innermost;
    while (outermost->inlined_at) outermost = &code.locations[outermost->inlined_at];
    const SourceLine* own = innermost;
    while (own->file != outermost->file) own = &code.locations[own->inlined_at];
    return text(own) + (own == innermost ? "" : " (in " + text(innermost) + ")") +
           (own->line == outermost->line ? "" : ", called from " + text(outermost));
}

std::string describe_thread(const Grid& grid, unsigned thread) {
    return "thread " + describe(position_in(grid.launch.block, thread));
}

std::string describe_slot(const Block::Slot& slot) {
    if (!slot.name) return "the dynamic shared memory of " + counted(slot.size, "byte");
    // The compiler splits an array that has only fixed indices into variables named "array_$_0" and so on.
    const size_t split = slot.name->find("_$_");
    const std::string variable = "the shared variable '" + demangled(slot.name->substr(0, split)) + "'";
    return split == std::string::npos ? variable + " of " + counted(slot.size, "byte") : "a part of " + variable;
}

std::string describe_shared(Block& block, const std::byte* place) {
    const auto offset = uint32_t(place - block.shared_bytes());
    const Block::Slot* slot = block.slots.data();
    while (offset - slot->offset >= slot->size) ++slot;
    return "byte " + std::to_string(offset - slot->offset) + " of " + describe_slot(*slot);
}

void fail_at(const Block& block, unsigned thread, const Instruction& instruction, Fault::Kind kind,
             const std::string& what) {
    const Grid& grid = block.grid;
    throw Fault{kind, what + ". In kernel '" + demangled(grid.kernel.name) + "' at " +
                          describe_line(grid.code, instruction) + ", " + describe_thread(grid, thread) + " of block " +
                          describe(block.position) + "."};
}

void fail(const Warp& warp, unsigned lane, Fault::Kind kind, const std::string& what) {
    fail_at(warp.block, warp.thread(lane), *warp.current, kind, what);
}

void fail_for_missing_writer(Warp& warp, unsigned lane, const std::byte* place) {
    Block& block = warp.block;
    fail(warp, lane, Fault::DIVERGENT_BARRIER,
         "Only some threads reach the barrier at " + describe_line(block.grid.code, *block.missed_barrier) +
             ": the others returned before it, and no thread wrote " + describe_shared(block, place) +
             ", which this thread reads");
}

}  // namespace engine
