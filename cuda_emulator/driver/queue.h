// Queued work. It runs only once something needs its result, and the newest that can run goes first,
// so that a program which forgets to wait, or to order two streams, gets the wrong result every time.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <vector>

#include "api.h"

namespace driver {

using Clock = std::chrono::steady_clock;

struct Fault {
    Failure failure;
    uint64_t context;
    bool is_reported = false;
};

struct Task {
    enum Runner {
        INSTANT,  // Bookkeeping: it is done under the lock, as early as its order allows.
        DEVICE,   // It may throw a Failure, which becomes a fault.
        HOST,     // The program's own code.
    } runner = INSTANT;
    std::function<void()> action;
};

struct Work;
using WorkPtr = std::shared_ptr<Work>;
using Works = std::vector<WorkPtr>;

struct Work {
    Task task;
    uint64_t number, context;
    bool is_wanted = false, is_done = false;
    // When it would have ended, had it started as soon as it could. Events measure this.
    Clock::time_point time;
    // Its own, or that of work before it. Until a fault is reported, the device skips what follows it.
    std::shared_ptr<Fault> fault;

    Works predecessors, successors;
    size_t unfinished_predecessors = 0;
    uint64_t polls = 0, tasks_at_last_poll = 0;
};

// Null pointers in `after`, and in the lists below, are passed over.
WorkPtr submit(uint64_t context, Task task, const Works& after);
void start(const WorkPtr& work);  // Without waiting for it.
Works unfinished_work(uint64_t context);
Works all_unfinished_work();

// These release the lock while they wait. Ctrl-C stops the device work that they wait for.
void wait_quietly(const Works& works);  // Leaves a fault for the next synchronisation.
void synchronize(const Works& works);   // Throws a fault, once.
void synchronize_context(uint64_t context);
void wait_if_queue_is_full();

// Throws NOT_READY, or a fault, which the next synchronisation throws too. Repeated queries start the work.
void query(const Works& works);

// Set when the DEVICE task that is running should end.
const std::atomic<bool>& stop_request();

}  // namespace driver
