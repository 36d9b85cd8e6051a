# nvJitLink keeps a linker's memory in pools of the thread that created it. Work or a destroy on another thread
# corrupts them, and a later link crashes. So each linker gets a thread that makes those calls for all others.

ctypedef int (*Function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) noexcept nogil

cdef enum:
    MOST_WORKERS = 128  # further linkers share them, so that a program cannot use up the system's threads
    WORKER_STACK = 64 << 20

cdef struct Worker:
    platform.Thread thread
    uintptr_t process
    int linkers
    platform.Lock turn
    platform.Semaphore asked
    platform.Semaphore answered
    ThreadCall* call
    int status

cdef int worker_count = 0
cdef Worker* workers[MOST_WORKERS]  # idle ones too, as the library leaks a little with each new thread


cdef inline int make_call(ThreadCall* call) noexcept nogil:
    return (<Function>call.function)(call.first, call.second, call.third, call.fourth, call.fifth)


cdef void* serve(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    while True:
        platform.semaphore_wait(&worker.asked)
        if not worker.call:
            return NULL
        worker.status = make_call(worker.call)
        platform.semaphore_post(&worker.answered)


cdef int ask(Worker* worker, ThreadCall* call) noexcept nogil:
    if not worker:
        return make_call(call)
    platform.lock_acquire(&worker.turn)
    worker.call = call
    platform.semaphore_post(&worker.asked)
    platform.semaphore_wait(&worker.answered)
    cdef int status = worker.status
    platform.lock_release(&worker.turn)
    return status


cdef Worker* start_worker() noexcept nogil:
    global worker_count
    cdef Worker* worker = <Worker*>calloc(1, sizeof(Worker))
    if not worker:
        return NULL
    worker.process = platform.this_process()
    platform.lock_init(&worker.turn)
    if (
        platform.semaphore_init(&worker.asked) or platform.semaphore_init(&worker.answered)
        or platform.thread_start(&worker.thread, serve, worker, WORKER_STACK)
    ):
        free(worker)
        return NULL
    workers[worker_count] = worker
    worker_count += 1
    return worker


cdef Worker* take_worker() noexcept nogil:
    """An idle one, a new one, or the least busy. NULL if there can be none: callers then make the calls."""
    cdef Worker* chosen = NULL
    cdef int i
    platform.lock_acquire(&live_mutex)
    for i in range(worker_count):
        if not chosen or workers[i].linkers < chosen.linkers:
            chosen = workers[i]
    if (not chosen or chosen.linkers) and worker_count < MOST_WORKERS and start_worker():
        chosen = workers[worker_count - 1]
    if chosen:
        chosen.linkers += 1
    platform.lock_release(&live_mutex)
    return chosen


cdef void return_worker(Worker* worker) noexcept nogil:
    if worker:
        platform.lock_acquire(&live_mutex)
        worker.linkers -= 1
        platform.lock_release(&live_mutex)


cdef void stop_idle_workers() noexcept nogil:
    """Before a fork, with the lock held: Python warns if a process that forks has other threads."""
    global worker_count
    cdef int i
    for i in reversed(range(worker_count)):
        if not workers[i].linkers:
            workers[i].call = NULL
            platform.semaphore_post(&workers[i].asked)
            platform.thread_join(workers[i].thread)
            free(workers[i])
            worker_count -= 1
            workers[i] = workers[worker_count]


cdef Worker* worker_of(unsigned int family, void* handle, Worker* new_worker) noexcept nogil:
    platform.lock_acquire(&live_mutex)
    cdef LiveHandle* entry = find_live(family, handle)[0]
    if entry and new_worker:
        entry.worker = new_worker
    cdef Worker* worker = <Worker*>entry.worker if entry else NULL
    platform.lock_release(&live_mutex)
    return worker


cdef int create_on_own_thread(unsigned int family, ThreadCall call) noexcept nogil:
    """The first argument is where the handle goes."""
    cdef void** slot = <void**>call.first
    if not slot:
        return make_call(&call)
    cdef Worker* worker = take_worker()
    slot[0] = NULL
    cdef int status = ask(worker, &call)
    handle_created(family, slot[0])
    if not worker_of(family, slot[0], worker):
        return_worker(worker)
    return status


cdef int call_on_own_thread(unsigned int family, ThreadCall call, int when_forked) noexcept nogil:
    """The first argument is the handle. A forked child lacks its thread."""
    cdef Worker* worker = worker_of(family, <void*>call.first, NULL)
    return when_forked if worker and worker.process != platform.this_process() else ask(worker, &call)


cdef int destroy_on_own_thread(unsigned int family, ThreadCall call) noexcept nogil:
    """The first argument points to the handle."""
    cdef void* handle = (<void**>call.first)[0] if call.first else NULL
    cdef Worker* worker = worker_of(family, handle, NULL)
    handle_destroyed(family, handle)
    if worker and worker.process != platform.this_process():
        return 0
    cdef int status = ask(worker, &call)
    return_worker(worker)
    return status
