/* Threads that move chunks between strided host memory and a ring of slots. They call neither CUDA nor Python. */
#ifndef CUDA_CORE_CREW_H
#define CUDA_CORE_CREW_H

#include "cuda/core/_base/platform.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { HOST_AXES = 64, MOST_SLOTS = 64 };

/* Runs of `width` bytes, along axes that are listed from the innermost. */
typedef struct {
    char *address;
    size_t width;
    int ndim;
    int64_t extents[HOST_AXES], steps[HOST_AXES];
} HostLayout;

/* Chunk `n` is a part of the layout's bytes from `start` to `end`, and uses slot `n % slots`. */
typedef struct {
    const HostLayout *host;
    char *ring;
    size_t start, end, chunk, slots;
    int gathers, helpers;
    size_t claimed, allowed, busy;
    atomic_size_t moved[MOST_SLOTS]; /* one more than the number of the last chunk that each slot has had */
} Job;

static inline void move_run(char *strided, char *packed, size_t size, int gathers) {
    memcpy(gathers ? packed : strided, gathers ? strided : packed, size);
}

static inline void move_runs(char *strided, int64_t step, char *packed, size_t width, size_t count, int gathers) {
    for (; count; count--, strided += step, packed += width) move_run(strided, packed, width, gathers);
}

static void move_bytes(const HostLayout *host, char *packed, size_t start, size_t size, int gathers) {
    size_t width = host->width;
    while (size) {
        size_t run = start / width, within = start % width, in_row = 1, done;
        char *at = host->address + within;
        for (int axis = 0; axis < host->ndim; run /= host->extents[axis++]) {
            at += (int64_t)(run % host->extents[axis]) * host->steps[axis];
            if (axis == 0) in_row = host->extents[0] - run % host->extents[0];
        }
        if (within || size < width || !host->ndim) {
            done = Py_MIN(size, width - within);
            move_run(at, packed, done, gathers);
        } else {
            size_t count = Py_MIN(in_row, size / width);
            switch (width) { /* A constant width turns each memcpy into one instruction. */
            case 1: move_runs(at, host->steps[0], packed, 1, count, gathers); break;
            case 2: move_runs(at, host->steps[0], packed, 2, count, gathers); break;
            case 4: move_runs(at, host->steps[0], packed, 4, count, gathers); break;
            case 8: move_runs(at, host->steps[0], packed, 8, count, gathers); break;
            default: move_runs(at, host->steps[0], packed, width, count, gathers);
            }
            done = count * width;
        }
        start += done, packed += done, size -= done;
    }
}

static inline char *slot_of(const Job *job, size_t number) { return job->ring + number % job->slots * job->chunk; }
static inline size_t offset_of(const Job *job, size_t number) { return job->start + number * job->chunk; }
static inline size_t size_of(const Job *job, size_t number) { return Py_MIN(job->chunk, job->end - offset_of(job, number)); }

static inline int is_moved(Job *job, size_t number) {
    return atomic_load_explicit(&job->moved[number % job->slots], memory_order_acquire) > number;
}

static void move_chunk(Job *job, size_t number) {
    move_bytes(job->host, slot_of(job, number), offset_of(job, number), size_of(job, number), job->gathers);
    atomic_store_explicit(&job->moved[number % job->slots], number + 1, memory_order_release);
}

static Lock crew_lock = UNLOCKED;
static Condition chunk_allowed = UNAWAITED, chunk_moved = UNAWAITED;
static Job *crew_job;
static int crew_size;

static void *help(void *unused) {
    lock_acquire(&crew_lock);
    for (;;) {
        Job *job = crew_job;
        if (!job || job->claimed >= job->allowed || job->busy >= (size_t)job->helpers) {
            condition_wait(&chunk_allowed, &crew_lock);
            continue;
        }
        size_t number = job->claimed++;
        job->busy++;
        lock_release(&crew_lock);
        move_chunk(job, number);
        lock_acquire(&crew_lock);
        job->busy--;
        condition_wake_one(&chunk_moved);
    }
    return NULL;
}

/* One job at a time may have the crew. A job that gets no helpers is done by its own thread. */
static void hire_crew(Job *job, int wanted) {
    int processors = usable_processors();
    if ((wanted = Py_MIN(wanted, processors)) < 2) return;
    while (crew_size < wanted && start_background_thread(help)) crew_size++;
    job->helpers = Py_MIN(wanted, crew_size);
    lock_acquire(&crew_lock);
    crew_job = job->helpers ? job : NULL;
    lock_release(&crew_lock);
}

/* Afterwards no helper touches the job or its memory. */
static void dismiss_crew(Job *job) {
    if (!job->helpers) return;
    lock_acquire(&crew_lock);
    crew_job = NULL;
    while (job->busy) condition_wait(&chunk_moved, &crew_lock);
    lock_release(&crew_lock);
}

/* Lets the chunks before `limit` be moved. */
static void allow_chunks(Job *job, size_t limit) {
    if (!job->helpers || limit <= job->allowed) return;
    int is_one = limit == job->allowed + 1;
    lock_acquire(&crew_lock);
    job->allowed = limit;
    lock_release(&crew_lock);
    is_one ? condition_wake_one(&chunk_allowed) : condition_wake_all(&chunk_allowed);
}

static void wait_until_moved(Job *job, size_t number) {
    if (!job->helpers) {
        move_chunk(job, number);
        return;
    }
    lock_acquire(&crew_lock);
    while (!is_moved(job, number)) condition_wait(&chunk_moved, &crew_lock);
    lock_release(&crew_lock);
}

#endif
