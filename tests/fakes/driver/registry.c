/* Function lookup, handles, the call record and injected failures. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "fake.h"

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int shuffles_threads;

/* From now on each call first lets other threads run, which widens the windows of races. */
CONTROL void fake_shuffle_threads(void) { shuffles_threads = 1; }

int lock_driver(void) {
    static _Atomic unsigned int turns;
    if (shuffles_threads && ++turns % 13 == 0) usleep(300);
    else if (shuffles_threads) sched_yield();
    return pthread_mutex_lock(&lock);
}

void unlock_driver(int *unused) { pthread_mutex_unlock(&lock); }

static struct Function {
    const char *name;
    int version;
    void *address;
    int is_local, releases, frees_memory, is_about_the_context_stack;
    long calls;
    CUresult failure;
    int called_with_gil;
} functions[512];
static size_t function_count;
static pid_t process, initialized_in;

/* These read the calling thread's state or a constant, so they neither block nor fail with the context. */
static int is_local(const char *name) {
    static const char *const local[] = {"cuCtxGetCurrent", "cuCtxGetDevice", "cuThreadExchangeStreamCaptureMode",
                                        "cuDeviceGet", "cuDeviceGetCount", "cuDeviceGetAttribute", NULL};
    const char *const *other = local;
    while (*other && strcmp(*other, name)) other++;
    return *other != NULL;
}

static int releases(const char *name) {
    return strstr(name, "Destroy") || strstr(name, "Free") || strstr(name, "Release") || strstr(name, "Un") ||
           strstr(name, "Pop") || strstr(name, "EndCapture");
}

static int frees_memory(const char *name) {
    return strstr(name, "MemFree") || strstr(name, "MemUnmap") || strstr(name, "ArrayDestroy") || strstr(name, "Unload") ||
           strstr(name, "ExecDestroy") || strstr(name, "PoolDestroy");
}

void add_function(const char *name, int version, void *address) {
    functions[function_count++] = (struct Function){
        name, version, address, is_local(name), releases(name), frees_memory(name), !!strstr(name, "cuCtxP")};
}

/* The first entry of a name holds its counters. `name` may go on with the "__version" suffix. */
static struct Function *named(const char *name) {
    const char *suffix = strstr(name, "__");
    size_t length = suffix ? (size_t)(suffix - name) : strlen(name);
    for (struct Function *f = functions; f < functions + function_count; f++)
        if (!strncmp(f->name, name, length) && !f->name[length]) return f;
    fprintf(stderr, "the fake driver has no function %s\n", name);
    abort();
}

static struct Function *named_quickly(const char *literal) {
    static struct { const char *literal; struct Function *function; } known[1021];
    size_t slot = (uintptr_t)literal % 1021;
    if (known[slot].literal != literal) known[slot].literal = literal, known[slot].function = named(literal);
    return known[slot].function;
}

__thread int in_host_function;
static int (*holds_gil)(void);
static long all_calls, calls_after_fork, calls_until_failure;
static CUresult lasting_failure, counted_failure;

CUresult begin_call(const char *function, int needs_init) {
    struct Function *f = named_quickly(function);
    f->calls++;
    CUresult failure = f->failure;
    f->failure = CUDA_SUCCESS;
    TRY(failure);
    int inherited = initialized_in && initialized_in != process;
    calls_after_fork += inherited;
    if (!f->is_local) {
        all_calls++;
        if (holds_gil && holds_gil()) f->called_with_gil = 1;
        REQUIRE(!in_host_function, CUDA_ERROR_NOT_PERMITTED);
        if (needs_init && !f->is_about_the_context_stack) TRY(lasting_failure);
        if (f->frees_memory) TRY(refuse_unsafe_call());
        if (calls_until_failure && !f->releases && !--calls_until_failure) return counted_failure;
    }
    /* Like the driver, this does not notice in every call that it was inherited by a fork. */
    return needs_init && !initialized_in ? CUDA_ERROR_NOT_INITIALIZED : CUDA_SUCCESS;
}

CONTROL void fake_watch_gil(int (*check)(void)) { LOCKED; holds_gil = check; }

CONTROL const char *fake_called_with_gil(void) {
    LOCKED;
    for (struct Function *f = functions; f < functions + function_count; f++)
        if (f->called_with_gil) return f->name;
    return NULL;
}

CONTROL long fake_all_calls(void) { LOCKED; return all_calls; }
CONTROL long fake_calls_after_fork(void) { LOCKED; return calls_after_fork; }
CONTROL void fake_fail_always(int status) { LOCKED; lasting_failure = status; }

/* Counts only calls that release nothing. Returns whether the previous such failure was never reached. */
CONTROL int fake_fail_later(long calls, int status) {
    LOCKED;
    int unreached = calls_until_failure != 0;
    calls_until_failure = calls, counted_failure = status;
    return unreached;
}

CONTROL long fake_calls(const char *name) { LOCKED; return named(name)->calls; }
CONTROL void fake_fail_next(const char *name, int status) { LOCKED; named(name)->failure = status; }

static int driver_version(void) {
    const char *setting = getenv("FAKE_DRIVER_VERSION");
    return setting ? atoi(setting) : 13020;
}

static CUresult not_supported(void) { return CUDA_ERROR_NOT_SUPPORTED; }

#undef cuGetProcAddress
CONTROL CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
                                     CUdriverProcAddressQueryResult *found) {
    REQUIRE(name && address, CUDA_ERROR_INVALID_VALUE);
    struct Function *best = NULL;
    for (struct Function *f = functions; f < functions + function_count; f++)
        if (!strcmp(f->name, name) && f->version <= version && f->version <= driver_version() &&
            (!best || f->version > best->version))
            best = f;
    *address = best ? best->address : NULL;
    /* For clients that refuse a driver with functions missing. */
    if (!best && getenv("FAKE_DRIVER_PLACEHOLDERS")) *address = not_supported;
    if (found) *found = *address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CONTROL CUresult cuDriverGetVersion(int *version) {
    REQUIRE(version, CUDA_ERROR_INVALID_VALUE);
    *version = driver_version();
    return CUDA_SUCCESS;
}

/* NVRTC calls this, without asking whether it exists, in any library named libcuda.so.1. */
CONTROL CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CONTROL CUresult cuInit(unsigned int flags) {
    LOCKED;
    TRY(begin_call("cuInit", 0));
    REQUIRE(!flags, CUDA_ERROR_INVALID_VALUE);
    if (!initialized_in) initialized_in = process;
    return initialized_in == process ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

/* A recursive mutex remembers its thread, so a forked child needs a new one. */
static void note_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    process = getpid();
}

__attribute__((constructor)) static void add_exported(void) {
    add_function("cuGetProcAddress", 12000, cuGetProcAddress_v2);
    add_function("cuDriverGetVersion", 2020, cuDriverGetVersion);
    add_function("cuInit", 2000, cuInit);
    process = getpid();
    pthread_atfork(NULL, NULL, note_fork);
}

static char record[1 << 16];
static size_t record_length;

/* Lines past the end are dropped, so that long loops use no memory. */
void log_line(const char *format, ...) {
    if (record_length > sizeof record - 512) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(record + record_length, 500, format, arguments);
    va_end(arguments);
    record_length += strlen(record + record_length);
    record[record_length++] = '\n';
}

static int is_tracing;

CONTROL void fake_trace(void) { is_tracing = 1; }

void trace(const char *what, const void *first, const void *second) {
    if (is_tracing) log_line("trace %s %zu %zu", what, (size_t)first, (size_t)second);
}

CONTROL const char *fake_take_log(void) {
    LOCKED;
    record[record_length] = 0;
    record_length = 0;
    return record;
}

/* A handle is a slot's number and the count of that slot's uses. */
#define SLOT_COUNT 65536
static struct { const char *kind; void *data; uint64_t uses; } slots[SLOT_COUNT];
static long bad_handles;

static uintptr_t handle_of(size_t slot) { return slots[slot].uses << 32 | slot << 4; }
static size_t slot_of(const void *handle) { return ((uintptr_t)handle >> 4) % SLOT_COUNT; }

void *new_object(const char *kind, size_t size, void *handle_out) {
    size_t slot = 0;
    while (slots[slot].kind)
        if (++slot == SLOT_COUNT) abort();
    slots[slot].kind = kind;
    slots[slot].uses++;
    uintptr_t handle = handle_of(slot);
    memcpy(handle_out, &handle, sizeof handle);
    return slots[slot].data = calloc(1, size ? size : 1);
}

void *find_object(const char *kind, const void *handle) {
    size_t slot = slot_of(handle);
    if (handle_of(slot) == (uintptr_t)handle && slots[slot].kind && !strcmp(slots[slot].kind, kind))
        return slots[slot].data;
    bad_handles++;
    return NULL;
}

CUresult delete_object(const char *kind, const void *handle) {
    void *data = find_object(kind, handle);
    REQUIRE(data, CUDA_ERROR_INVALID_HANDLE);
    free(data);
    slots[slot_of(handle)].kind = NULL;
    return CUDA_SUCCESS;
}

/* NULL counts every kind. */
CONTROL long fake_live(const char *kind) {
    LOCKED;
    long count = 0;
    for (size_t slot = 0; slots[slot].uses; slot++) count += slots[slot].kind && (!kind || !strcmp(slots[slot].kind, kind));
    return count;
}

CONTROL long fake_bad_handles(void) { LOCKED; return bad_handles; }

/* For what happens after Python's last line: prints how often the function named here was called. */
__attribute__((destructor)) static void report_calls_at_exit(void) {
    const char *name = getenv("FAKE_DRIVER_COUNT_AT_EXIT");
    if (name) printf("%ld\n", fake_calls(name));
}
