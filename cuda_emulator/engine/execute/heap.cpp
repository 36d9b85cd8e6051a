#include "heap.h"

#include "../code.h"

namespace engine {
namespace {

constexpr uint64_t HEAP_BYTES = 1 << 30, GAP = 1 << 16;

std::atomic<uint64_t> used_bytes{0};
std::atomic<uint64_t> next_address{HEAP_START};  // No address is used twice.

struct HeapBlock {
    HeapBlock(uint64_t size, std::byte fill) : bytes(size, fill) { used_bytes += size; }
    ~HeapBlock() { used_bytes -= bytes.size(); }
    std::vector<std::byte> bytes;
};

}  // namespace

uint64_t allocate_on_heap(MemoryMap& memory, uint64_t size, const char* name, std::byte fill) {
    if (size > HEAP_BYTES || used_bytes + size > HEAP_BYTES) return 0;
    const auto block = std::make_shared<HeapBlock>(round_up(size + 1, 16), fill);
    const uint64_t address = next_address.fetch_add(round_up(size, GAP) + GAP);
    memory.add({address, size, block->bytes.data(), name, true, false, block});
    return address;
}

}  // namespace engine
