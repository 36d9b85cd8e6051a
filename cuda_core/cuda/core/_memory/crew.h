/* Threads that move chunks between strided host memory and a ring of slots. They call neither CUDA nor Python. */
#ifndef CUDA_CORE_CREW_H
#define CUDA_CORE_CREW_H

#include <Python.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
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
    size_t moved[MOST_SLOTS]; /* one more than the number of the last chunk that each slot has had */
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
    return __atomic_load_n(&job->moved[number % job->slots], __ATOMIC_ACQUIRE) > number;
}

static void move_chunk(Job *job, size_t number) {
    move_bytes(job->host, slot_of(job, number), offset_of(job, number), size_of(job, number), job->gathers);
    __atomic_store_n(&job->moved[number % job->slots], number + 1, __ATOMIC_RELEASE);
}

static pthread_mutex_t crew_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t chunk_allowed = PTHREAD_COND_INITIALIZER, chunk_moved = PTHREAD_COND_INITIALIZER;
static Job *crew_job;
static int crew_size;

static void *help(void *unused) {
    pthread_mutex_lock(&crew_lock);
    for (;;) {
        Job *job = crew_job;
        if (!job || job->claimed >= job->allowed || job->busy >= (size_t)job->helpers) {
            pthread_cond_wait(&chunk_allowed, &crew_lock);
            continue;
        }
        size_t number = job->claimed++;
        job->busy++;
        pthread_mutex_unlock(&crew_lock);
        move_chunk(job, number);
        pthread_mutex_lock(&crew_lock);
        job->busy--;
        pthread_cond_signal(&chunk_moved);
    }
    return NULL;
}

/* One job at a time may have the crew. A job that gets no helpers is done by its own thread. */
static void hire_crew(Job *job, int wanted) {
    cpu_set_t cpus;
    sigset_t all, before;
    pthread_t thread;
    if (!sched_getaffinity(0, sizeof cpus, &cpus)) wanted = Py_MIN(wanted, CPU_COUNT(&cpus));
    if (wanted < 2) return;
    if (crew_size < wanted) {
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        for (; crew_size < wanted && !pthread_create(&thread, NULL, help, NULL); crew_size++) pthread_detach(thread);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    job->helpers = Py_MIN(wanted, crew_size);
    pthread_mutex_lock(&crew_lock);
    crew_job = job->helpers ? job : NULL;
    pthread_mutex_unlock(&crew_lock);
}

/* Afterwards no helper touches the job or its memory. */
static void dismiss_crew(Job *job) {
    if (!job->helpers) return;
    pthread_mutex_lock(&crew_lock);
    crew_job = NULL;
    while (job->busy) pthread_cond_wait(&chunk_moved, &crew_lock);
    pthread_mutex_unlock(&crew_lock);
}

/* Lets the chunks before `limit` be moved. */
static void allow_chunks(Job *job, size_t limit) {
    if (!job->helpers || limit <= job->allowed) return;
    int is_one = limit == job->allowed + 1;
    pthread_mutex_lock(&crew_lock);
    job->allowed = limit;
    pthread_mutex_unlock(&crew_lock);
    is_one ? pthread_cond_signal(&chunk_allowed) : pthread_cond_broadcast(&chunk_allowed);
}

static void wait_until_moved(Job *job, size_t number) {
    if (!job->helpers) return move_chunk(job, number);
    pthread_mutex_lock(&crew_lock);
    while (!is_moved(job, number)) pthread_cond_wait(&chunk_moved, &crew_lock);
    pthread_mutex_unlock(&crew_lock);
}

#endif
