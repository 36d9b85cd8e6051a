#include "queue.h"

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <thread>
#include <utility>

#include "platform.h"

namespace driver {
namespace {

using namespace std::chrono_literals;

constexpr size_t MOST_UNFINISHED = 8192;
// Libraries query old events in passing, which is not yet waiting for them.
constexpr uint64_t POLLS_THAT_MEAN_WAITING = 100;
// A program may wait for a host function without calling CUDA, so each one is wanted after this time.
constexpr auto HOST_FUNCTION_DELAY = 20ms;
constexpr auto INTERRUPT_LATENCY = 20ms;

struct Worker {
    std::map<uint64_t, WorkPtr> ready;
    WorkPtr running;
    std::condition_variable_any wake;
    bool is_started = false;
};

struct Queue {
    std::map<uint64_t, WorkPtr> unfinished;
    std::deque<std::pair<Clock::time_point, std::weak_ptr<Work>>> host_deadlines;
    std::vector<std::shared_ptr<Fault>> unreported;
    Worker device, host;
    std::condition_variable_any progress;
    std::atomic<bool> stop{false};
    uint64_t submitted = 0, tasks = 0;
    unsigned waiting_threads = 0;
    bool is_exiting = false;
};

Queue& queue = lasting<Queue>();

void serve(Worker& worker);

bool has_fault(const Work& work) { return work.fault && !work.fault->is_reported; }

void add_fault(Work& work, Failure failure) {
    work.fault = std::make_shared<Fault>(Fault{std::move(failure), work.context});
    queue.unreported.push_back(work.fault);
}

void follow(Work& work, const Work& finished) {
    work.time = std::max(work.time, finished.time);
    if (!has_fault(work) && has_fault(finished)) work.fault = finished.fault;
}

void at_exit() {
    if (platform::is_forked_child()) return;
    std::lock_guard lock(driver_lock());
    for (const auto& fault : queue.unreported)
        std::fprintf(stderr, "CUDA: no synchronisation reported this fault: %s\n", fault->failure.message.c_str());
    queue.is_exiting = queue.stop = true;
    queue.progress.wait_for(driver_lock(), 1s, [] { return !queue.device.running; });
}

void wake(Worker& worker) {
    if (!worker.is_started) {
        std::thread(serve, std::ref(worker)).detach();
        worker.is_started = true;
        if (&worker == &queue.device) std::atexit(at_exit);
    }
    worker.wake.notify_one();
}

void make_ready(const WorkPtr& work) {
    Worker& worker = work->task.runner == Task::HOST ? queue.host : queue.device;
    worker.ready[work->number] = work;
    wake(worker);
}

void finish(WorkPtr first) {
    for (Works finished{std::move(first)}; !finished.empty();) {
        WorkPtr work = std::move(finished.back());
        finished.pop_back();
        Task task = std::exchange(work->task, {});
        if (task.runner == Task::INSTANT && task.action) task.action();
        work->is_done = true;
        work->predecessors.clear();
        queue.unfinished.erase(work->number);
        for (const WorkPtr& next : std::exchange(work->successors, {})) {
            follow(*next, *work);
            if (--next->unfinished_predecessors) continue;
            if (next->task.runner == Task::INSTANT) finished.push_back(next);
            else if (next->is_wanted) make_ready(next);
        }
    }
    queue.progress.notify_all();
}

void want(Works works) {
    while (!works.empty()) {
        WorkPtr work = std::move(works.back());
        works.pop_back();
        if (!work || work->is_done || std::exchange(work->is_wanted, true)) continue;
        if (!work->unfinished_predecessors) make_ready(work);
        works.insert(works.end(), work->predecessors.begin(), work->predecessors.end());
    }
}

void run(Work& work) {
    Failure failure{CUDA_SUCCESS, {}};
    Clock::time_point start = Clock::now();
    driver_lock().unlock();
    try {
        work.task.action();
    } catch (Failure& thrown) {
        failure = std::move(thrown);
    } catch (const std::exception& error) {
        failure = {CUDA_ERROR_UNKNOWN, std::string("the emulator failed: ") + error.what()};
    }
    Clock::duration taken = Clock::now() - start;
    driver_lock().lock();
    work.time += taken;
    if (failure.status && has_fault(work)) work.fault->failure = std::move(failure);  // It says where Ctrl-C struck.
    else if (failure.status) add_fault(work, std::move(failure));
}

void want_overdue_host_functions() {
    auto& deadlines = queue.host_deadlines;
    for (; !deadlines.empty() && deadlines.front().first <= Clock::now(); deadlines.pop_front())
        want({deadlines.front().second.lock()});
}

void serve(Worker& worker) {
    const bool is_host = caller.in_host_function = &worker == &queue.host;
    std::lock_guard lock(driver_lock());
    while (!queue.is_exiting) {
        if (is_host) want_overdue_host_functions();
        if (worker.ready.empty()) {
            if (!is_host || queue.host_deadlines.empty()) worker.wake.wait(driver_lock());
            else worker.wake.wait_until(driver_lock(), Clock::time_point(queue.host_deadlines.front().first));
            continue;
        }
        worker.running = std::move(worker.ready.extract(std::prev(worker.ready.end())).mapped());
        if (!is_host) queue.stop = false;
        // Host functions run even after a fault: libraries release their resources in them.
        if (is_host || !has_fault(*worker.running)) run(*worker.running);
        finish(std::move(worker.running));
    }
}

void stop_wanted_work() {
    std::map<uint64_t, std::shared_ptr<Fault>> by_context;
    for (const auto& [number, work] : queue.unfinished) {
        if (!work->is_wanted || work->task.runner != Task::DEVICE || has_fault(*work)) continue;
        std::shared_ptr<Fault>& fault = by_context[work->context];
        if (fault) work->fault = fault;
        else add_fault(*work, {CUDA_ERROR_LAUNCH_FAILED, "Ctrl-C stopped the work that was queued"});
        fault = work->fault;
    }
    queue.stop = true;
}

[[noreturn]] void report(std::shared_ptr<Fault> fault) {
    fault->is_reported = true;
    queue.unreported.erase(std::find(queue.unreported.begin(), queue.unreported.end(), fault));
    throw fault->failure;
}

}  // namespace

WorkPtr submit(uint64_t context, Task task, const Works& after) {
    auto work = std::make_shared<Work>();
    work->task = std::move(task);
    work->number = ++queue.submitted;
    work->context = context;
    work->time = Clock::now();
    for (const WorkPtr& earlier : after) {
        if (earlier && earlier->is_done) {
            follow(*work, *earlier);
        } else if (earlier) {
            work->predecessors.push_back(earlier);
            earlier->successors.push_back(work);
        }
    }
    work->unfinished_predecessors = work->predecessors.size();
    queue.unfinished[work->number] = work;
    if (work->task.runner != Task::INSTANT) ++queue.tasks;
    else if (!work->unfinished_predecessors) finish(work);
    if (work->task.runner == Task::HOST) {
        queue.host_deadlines.emplace_back(Clock::now() + HOST_FUNCTION_DELAY, work);
        wake(queue.host);
    }
    return work;
}

void start(const WorkPtr& work) { want({work}); }

Works all_unfinished_work() {
    Works works;
    for (const auto& [number, work] : queue.unfinished) works.push_back(work);
    return works;
}

Works unfinished_work(uint64_t context) {
    Works works;
    for (const auto& [number, work] : queue.unfinished)
        if (work->context == context) works.push_back(work);
    return works;
}

void wait_quietly(const Works& works) {
    auto is_unfinished = [](const WorkPtr& work) { return work && !work->is_done; };
    if (std::none_of(works.begin(), works.end(), is_unfinished)) return;
    want(works);
    if (!queue.waiting_threads++) platform::begin_counting_interrupts();
    unsigned interrupts = platform::interrupt_count();
    for (const WorkPtr& work : works) {
        while (is_unfinished(work)) {
            queue.progress.wait_for(driver_lock(), INTERRUPT_LATENCY);
            unsigned now = platform::interrupt_count();
            if (std::exchange(interrupts, now) != now) stop_wanted_work();
        }
    }
    if (!--queue.waiting_threads) platform::end_counting_interrupts();
}

void synchronize(const Works& works) {
    wait_quietly(works);
    for (const WorkPtr& work : works)
        if (work && has_fault(*work)) report(work->fault);
}

void synchronize_context(uint64_t context) {
    wait_quietly(unfinished_work(context));
    for (const auto& fault : queue.unreported)
        if (fault->context == context) report(fault);
}

void wait_if_queue_is_full() {
    if (queue.unfinished.size() < MOST_UNFINISHED) return;
    Works works = all_unfinished_work();
    works.resize(works.size() / 2);
    wait_quietly(works);
}

void query(const Works& works) {
    bool is_done = true;
    for (const WorkPtr& work : works) {
        if (!work) continue;
        if (work->is_done && has_fault(*work)) throw work->fault->failure;
        is_done &= work->is_done;
        bool is_repeated = std::exchange(work->tasks_at_last_poll, queue.tasks) == queue.tasks;
        if (is_repeated || ++work->polls >= POLLS_THAT_MEAN_WAITING) want({work});
    }
    if (!is_done) fail(CUDA_ERROR_NOT_READY, {});
}

const std::atomic<bool>& stop_request() { return queue.stop; }

}  // namespace driver
