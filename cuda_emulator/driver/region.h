// One side of a copy or a fill: rows of bytes, with the allocations that hold them.
#pragma once

#include "memory.h"

namespace driver {

struct Extent {
    uint64_t width, height, depth;
    bool is_empty() const { return !width || !height || !depth; }
};

class Region {
public:
    // `role` is "source" or "destination". Checks that all the rows lie in memory of this `type`.
    Region(const char* role, CUmemorytype type, uint64_t start, uint64_t pitch, uint64_t rows_per_slice, Extent extent);

    bool is_pageable() const { return parts_.empty(); }
    bool is_on_host() const { return is_pageable() || parts_.front()->place == Allocation::HOST; }
    bool synchronizes_copies() const { return !is_pageable() && parts_.front()->synchronizes_copies; }

    // When the work runs: throws if the memory has been freed by then.
    void check_usable(bool is_written) const;

    // The bytes that are contiguous from this place on, `most` at most.
    std::pair<std::byte*, uint64_t> run_at(uint64_t x, uint64_t y, uint64_t z, uint64_t most) const;

private:
    const char* role_;
    uint64_t start_, pitch_, slice_pitch_;
    std::vector<AllocationPtr> parts_;  // Several only if they are mapped side by side.
};

}  // namespace driver
