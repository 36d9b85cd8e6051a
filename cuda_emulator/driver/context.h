#pragma once

#include <map>

#include "queue.h"

namespace driver {

struct Stream;

struct Context : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_CONTEXT;
    static constexpr const char* NOUN = "a context";

    unsigned flags = 0;
    bool is_active = true;
    uint64_t life = id();  // A primary context keeps its handle across a reset, and starts a new life.
    std::map<CUlimit, size_t> limits;
    CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;

    std::map<uint64_t, std::shared_ptr<Stream>> default_streams;  // By thread; 0 is the legacy stream.
    WorkPtr last_legacy_work;
    std::map<uint64_t, WorkPtr> last_blocking_work;  // By stream, since `last_legacy_work`.
    WorkPtr barrier;                                 // From cuCtxWaitEvent.
};

// What belongs to a context, and dies with it.
class InContext {
public:
    explicit InContext(std::shared_ptr<Context> context) : context_(std::move(context)), life_(context_->life) {}
    Context& context() const;
    bool has_outlived_context() const { return !context_->is_active || context_->life != life_; }

private:
    std::shared_ptr<Context> context_;
    uint64_t life_;
};

std::shared_ptr<Context> current_context();
std::shared_ptr<Context> given_or_current(CUcontext context);
CUcontext current_context_handle();  // May be null.

}  // namespace driver
