/* A stand-in for libcuda that checks its arguments and records what it is asked to do. It runs no kernel.
 *
 * Every .c file in this folder is one topic. To add a function, write
 *
 *     DRIVER_FUNCTION(cuThing, 11020, (CUstream stream)) { BEGIN; ... return CUDA_SUCCESS; }
 *
 * with the unsuffixed name and the version in which that signature appeared (see cudaTypedefs.h).
 * Functions marked CONTROL are for tests, which call them through support.fake_driver. */
#ifndef FAKE_H
#define FAKE_H

#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define CONTROL __declspec(dllexport)
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define aligned_free _aligned_free
#define strndup(text, length) memcpy(calloc(1, (length) + 1), text, length)
#define PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP PTHREAD_RECURSIVE_MUTEX_INITIALIZER
#else
#define CONTROL __attribute__((visibility("default")))
#define aligned_free free
#endif
#define DEVICE_COUNT 2

#define DRIVER_FUNCTION(name, version, parameters)                      \
    static CUresult name##__##version parameters;                       \
    __attribute__((constructor)) static void name##_add_##version(void) { \
        add_function(#name, version, (void *)name##__##version);        \
    }                                                                   \
    static CUresult name##__##version parameters

/* Holds the driver's lock until the end of the block. */
#define LOCKED __attribute__((cleanup(unlock_driver), unused)) int locked = lock_driver()

#define TRY(call)                        \
    do {                                 \
        CUresult tried = (call);         \
        if (tried) return tried;         \
    } while (0)

#define REQUIRE(condition, status) TRY((condition) ? CUDA_SUCCESS : (status))

/* Locks, counts the call, and fails if a test asked for that or cuInit has not been called. */
#define BEGIN LOCKED; TRY(begin_call(__func__, 1))
#define BEGIN_UNINITIALIZED LOCKED; TRY(begin_call(__func__, 0))

void add_function(const char *name, int version, void *function);
int lock_driver(void);
void unlock_driver(int *unused);
CUresult begin_call(const char *function, int needs_init);

/* Set on a thread that runs a host function, whose calls the driver refuses. */
extern __thread int in_host_function;

/* Appends a line to the record that tests read as `fake.log()`. */
void log_line(const char *format, ...) __attribute__((format(gnu_printf, 1, 2)));

/* Logs "trace WHAT A B" once a test has called fake_trace(), for support.causality. */
void trace(const char *what, const void *first, const void *second);

/* Handles are never reused. `kind` is the name that `fake.live(kind)` counts. */
void *new_object(const char *kind, size_t size, void *handle_out);
/* NULL, and counted in `fake.bad_handles()`, if the handle is dead or of another kind. */
void *find_object(const char *kind, const void *handle);
CUresult delete_object(const char *kind, const void *handle);

typedef struct {
    CUdevice device;
    unsigned long long id;
} Context;

typedef struct {
    CUcontext context;
    unsigned int flags;
    int priority;
    CUgraph capture; /* the graph being captured, or NULL */
    int has_upload;
} Stream;

typedef struct {
    char *name;
    CUlibrary library;
    size_t parameter_count;
    struct { size_t offset, size; } *parameters;
    int attributes[16], is_set[16];
} Kernel;

CUcontext current_context(void);
CUresult require_device(CUdevice device);
/* Accepts the three default handles too, for which it needs a current context. */
CUresult find_stream(CUstream handle, Stream **stream);
/* Fails, and invalidates the capture, during a global one, unless the thread has left the global mode. */
CUresult refuse_unsafe_call(void);
/* Completes everything that `fake.pause()` held back. */
void finish_work(void);
/* Starts each synchronisation, before the lock: blocks for as long as `fake.hang()` is in force. */
void wait_for_device(void);

#endif
