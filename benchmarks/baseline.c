/* The benchmark's cases in C. Usage: baseline KERNELS.cubin
 * Reads "NAME CALLS BATCHES" a line, and answers with each batch's nanoseconds per call, as JSON. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call)                                                   \
    do {                                                              \
        int status = (call);                                          \
        if (status) fprintf(stderr, "%s: error %d\n", #call, status); \
        if (status) exit(1);                                          \
    } while (0)

enum { POINTS = 32, SWEEPS = 10000, MAX_THREADS = 8, THREAD_LAUNCHES = 400 };

static CUcontext context;
static CUstream stream, thread_streams[MAX_THREADS];
static CUevent event;
static CUkernel take0, take4, take16, take256, sweep;
static CUgraphExec graph;
static CUdeviceptr x, y;
static float alpha = 2;
static int points = POINTS;
static void *arguments[256];
static cpu_set_t all_cpus;

static void launch(CUkernel kernel, CUstream on, void **values) {
    CHECK(cuLaunchKernel((CUfunction)kernel, 1, 1, 1, POINTS, 1, 1, 0, on, values, NULL));
}

static void solve(void) {
    CUdeviceptr next = x, u = y;
    void *values[] = {&next, &u, &alpha, &points};
    float first;
    CHECK(cuMemsetD8Async(u, 0, 4 * POINTS, stream));
    for (int i = 0; i < SWEEPS; i++) {
        launch(sweep, stream, values);
        CUdeviceptr written = next;
        next = u, u = written;
    }
    CHECK(cuMemcpyDtoHAsync(&first, u, 4, stream));
    CHECK(cuStreamSynchronize(stream));
    CHECK(fabsf(first - POINTS) > 0.01f);
}

static void *launch_many(void *on) {
    sched_setaffinity(0, sizeof all_cpus, &all_cpus);
    CHECK(cuCtxSetCurrent(context));
    for (int i = 0; i < THREAD_LAUNCHES; i++) launch(take4, on, arguments);
    return NULL;
}

static void launch_from_threads(int count) {
    pthread_t threads[MAX_THREADS];
    for (int i = 0; i < count; i++) CHECK(pthread_create(&threads[i], NULL, launch_many, thread_streams[i]));
    for (int i = 0; i < count; i++) CHECK(pthread_join(threads[i], NULL));
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

#define CASE(label, ...)                                  \
    if (!strcmp(name, label)) {                           \
        double start = now();                             \
        for (int i = 0; i < calls; i++) { __VA_ARGS__; }  \
        return (now() - start) / calls;                   \
    }

static double time_batch(const char *name, int calls) {
    int number;
    CUcontext current;
    CUdeviceptr memory;
    CASE("get_device", CHECK(cuCtxGetDevice(&number)))
    CASE("get_context", CHECK(cuCtxGetCurrent(&current)))
    CASE("runtime_get_device", CHECK(cudaGetDevice(&number)))
    CASE("device_attribute", CHECK(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0)))
    CASE("pointer_attribute", CHECK(cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, x)))
    CASE("record", CHECK(cuEventRecord(event, stream)))
    CASE("query", CHECK(cuStreamQuery(stream)))
    CASE("allocate", CHECK(cuMemAllocAsync(&memory, 256, stream)); CHECK(cuMemFreeAsync(memory, stream)))
    CASE("copy", CHECK(cuMemcpyDtoDAsync(x, y, 64, stream)))
    CASE("launch0", launch(take0, stream, NULL))
    CASE("launch4", launch(take4, stream, arguments))
    CASE("launch16", launch(take16, stream, arguments))
    CASE("launch256", launch(take256, stream, arguments))
    CASE("graph", CHECK(cuGraphLaunch(graph, stream)))
    CASE("solve", solve())
    CASE("threads1", launch_from_threads(1))
    CASE("threads4", launch_from_threads(4))
    CASE("threads8", launch_from_threads(8))
    fprintf(stderr, "no case %s\n", name);
    exit(1);
}

static void set_up(const char *cubin) {
    CUlibrary library;
    CUgraph captured;
    sched_getaffinity(0, sizeof all_cpus, &all_cpus);
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (int i = 0; i < MAX_THREADS; i++) CHECK(cuStreamCreate(&thread_streams[i], CU_STREAM_NON_BLOCKING));
    CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    CHECK(cuMemAllocAsync(&x, 4 * POINTS, stream));
    CHECK(cuMemAllocAsync(&y, 4 * POINTS, stream));
    for (int i = 0; i < 256; i++) arguments[i] = (void *[]){&x, &y, &alpha, &points}[i % 4];

    CHECK(cuLibraryLoadFromFile(&library, cubin, NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cuLibraryGetKernel(&take0, library, "take0"));
    CHECK(cuLibraryGetKernel(&take4, library, "take4"));
    CHECK(cuLibraryGetKernel(&take16, library, "take16"));
    CHECK(cuLibraryGetKernel(&take256, library, "take256"));
    CHECK(cuLibraryGetKernel(&sweep, library, "sweep"));

    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    launch(take0, stream, NULL);
    CHECK(cuStreamEndCapture(stream, &captured));
    CHECK(cuGraphInstantiate(&graph, captured, 0));
}

int main(int count, char **words) {
    char name[64];
    int calls, batches;
    CHECK(count != 2);
    set_up(words[1]);
    puts("{}");
    fflush(stdout);
    while (scanf("%63s %d %d", name, &calls, &batches) == 3) {
        printf("{\"times\": [");
        for (int batch = 0; batch < batches; batch++) {
            printf("%s%.1f", batch ? ", " : "", time_batch(name, calls));
            CHECK(cuCtxSynchronize());
        }
        puts("]}");
        fflush(stdout);
    }
}
