#pragma once

#include "graph.h"

namespace driver {

struct Executable : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_VALUE;
    static constexpr const char* NOUN = "an executable graph";

    std::shared_ptr<Graph> graph;
    uint64_t flags = 0;
    WorkPtr last_launch;
};

}  // namespace driver
