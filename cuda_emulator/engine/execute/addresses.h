// Turns a kernel's addresses into the host's, and refuses those that the kernel may not use.
#pragma once

#include "machine.h"

namespace engine {

enum class Use { READ, WRITE, UPDATE };

struct Request {
    Space space;
    unsigned size;  // A power of two, and also the alignment.
    Use use;
};

// Fills `pointers` for `lanes`, and returns those of them that are in shared memory.
Mask locate(Warp& warp, Mask lanes, const uint64_t* bases, uint64_t offset, Request request, Pointers& pointers);
std::byte* locate_one(Warp& warp, unsigned lane, uint64_t address, Request request);

// A fence or a release hands the warp's past to those that later make a volatile or atomic read.
inline void release(Warp& warp) { warp.block.races.release(warp, warp.block.races.fenced); }
inline void acquire(Warp& warp) {
    std::atomic_thread_fence(std::memory_order_acquire);
    warp.block.races.acquire(warp, warp.block.races.fenced);
}

std::string describe_allocation(const Allocation& allocation);

}  // namespace engine
