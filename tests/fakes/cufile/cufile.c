/* A stand-in for libcufile that moves real bytes between files and host memory, at once. */
#define _GNU_SOURCE
#include <cufile.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#undef cuFileDriverClose

#define PARAMETERS 12
enum { FILES = 8, MOST_REQUESTS = 16 };

typedef struct {
    unsigned capacity, finished;
    CUfileIOEvents_t events[MOST_REQUESTS];
} Batch;

static int files[FILES], opened, polls;
static const void *registered;
static CUstream registered_stream;
static size_t sizes[PARAMETERS], poll_threshold, direct_io_size, cache_size, pinned_size, bytes_read;
static bool switches[PARAMETERS];
static char texts[PARAMETERS][64];

#define STATUS(name) ((CUfileError_t){CU_FILE_##name, CUDA_SUCCESS})
#define REQUIRE(condition, name) \
    if (!(condition)) return STATUS(name)
#define FUNCTION(name, parameters, ...)     \
    CUfileError_t cuFile##name parameters { \
        __VA_ARGS__;                        \
        return STATUS(SUCCESS);             \
    }

static int is_file(int *handle) { return handle >= files && handle < files + FILES && *handle; }

FUNCTION(GetVersion, (int *version), *version = CUDA_VERSION >= 13000 ? 1170 : 1140)
FUNCTION(DriverOpen, (void), opened++)
FUNCTION(DriverClose_v2, (void), REQUIRE(opened, DRIVER_NOT_INITIALIZED); opened--)
long cuFileUseCount(void) { return opened; }
FUNCTION(DriverSetPollMode, (bool poll, size_t threshold), polls = poll; poll_threshold = threshold)
FUNCTION(DriverSetMaxDirectIOSize, (size_t size), direct_io_size = size)
FUNCTION(DriverSetMaxCacheSize, (size_t size), cache_size = size)
FUNCTION(DriverSetMaxPinnedMemSize, (size_t size), pinned_size = size)
FUNCTION(DriverGetProperties, (CUfileDrvProps_t *out), REQUIRE(out, INVALID_VALUE);
         out->nvfs.dcontrolflags = polls; out->nvfs.poll_thresh_size = poll_threshold;
         out->nvfs.max_direct_io_size = direct_io_size; out->max_device_cache_size = cache_size;
         out->max_device_pinned_mem_size = pinned_size)

FUNCTION(HandleRegister, (CUfileHandle_t *handle, CUfileDescr_t *file), int *slot = files;
         REQUIRE(file && file->type == CU_FILE_HANDLE_TYPE_OPAQUE_FD, INVALID_VALUE);
         while (*slot) slot++;
         *slot = file->handle.fd; *handle = slot)
void cuFileHandleDeregister(CUfileHandle_t handle) {
    if (is_file(handle)) *(int *)handle = 0;
}
FUNCTION(BufRegister, (const void *base, size_t length, int flags),
         if (!base) return (CUfileError_t){CU_FILE_CUDA_DRIVER_ERROR, CUDA_ERROR_INVALID_VALUE};
         REQUIRE(base != registered, MEMORY_ALREADY_REGISTERED); registered = base)
FUNCTION(BufDeregister, (const void *base), REQUIRE(base == registered, MEMORY_NOT_REGISTERED); registered = NULL)
FUNCTION(StreamRegister, (CUstream stream, unsigned flags), registered_stream = stream)
FUNCTION(StreamDeregister, (CUstream stream), REQUIRE(stream == registered_stream, INVALID_VALUE))

ssize_t cuFileRead(CUfileHandle_t file, void *base, size_t size, off_t file_offset, off_t offset) {
    if (!is_file(file)) return -CU_FILE_HANDLE_NOT_REGISTERED;
    bytes_read += size;
    return pread(*(int *)file, (char *)base + offset, size, file_offset);
}
ssize_t cuFileWrite(CUfileHandle_t file, const void *base, size_t size, off_t file_offset, off_t offset) {
    if (!is_file(file)) return -CU_FILE_HANDLE_NOT_REGISTERED;
    return pwrite(*(int *)file, (const char *)base + offset, size, file_offset);
}
#define ASYNC(name)                                                                                   \
    FUNCTION(name##Async, (CUfileHandle_t file, void *base, size_t *size, off_t *file_offset,         \
                           off_t *offset, ssize_t *done, CUstream stream),                            \
             REQUIRE(size && file_offset && offset && done && stream == registered_stream, INVALID_VALUE); \
             *done = cuFile##name(file, base, *size, *file_offset, *offset))
ASYNC(Read)
ASYNC(Write)

FUNCTION(BatchIOSetUp, (CUfileBatchHandle_t *out, unsigned count), REQUIRE(count <= MOST_REQUESTS, INVALID_VALUE);
         Batch *batch = *out = calloc(1, sizeof(Batch)); batch->capacity = count)
void cuFileBatchIODestroy(CUfileBatchHandle_t batch) { free(batch); }
FUNCTION(BatchIOCancel, (CUfileBatchHandle_t batch), REQUIRE(batch, INVALID_VALUE); ((Batch *)batch)->finished = 0)

CUfileError_t cuFileBatchIOSubmit(CUfileBatchHandle_t handle, unsigned count, CUfileIOParams_t *all, unsigned flags) {
    Batch *batch = handle;
    REQUIRE(batch && all, INVALID_VALUE);
    REQUIRE(count <= batch->capacity - batch->finished, BATCH_FULL);
    for (CUfileIOParams_t *io = all; io < all + count; io++) {
        __auto_type at = io->u.batch;
        size_t done = io->opcode == CUFILE_READ
                          ? cuFileRead(io->fh, at.devPtr_base, at.size, at.file_offset, at.devPtr_offset)
                          : cuFileWrite(io->fh, at.devPtr_base, at.size, at.file_offset, at.devPtr_offset);
        batch->events[batch->finished++] = (CUfileIOEvents_t){io->cookie, CUFILE_COMPLETE, done};
    }
    return STATUS(SUCCESS);
}
FUNCTION(BatchIOGetStatus,
         (CUfileBatchHandle_t handle, unsigned least, unsigned *count, CUfileIOEvents_t *out, struct timespec *timeout),
         Batch *batch = handle; REQUIRE(batch && count && out, INVALID_VALUE);
         if (*count > batch->finished) *count = batch->finished;
         memcpy(out, batch->events, *count * sizeof *out))

#if CUDA_VERSION >= 12090
#define PARAMETER(name, kind, parameters, ...) \
    FUNCTION(name, (CUFile##kind##ConfigParameter_t key, LIST parameters), REQUIRE(key < PARAMETERS, INVALID_VALUE); __VA_ARGS__)
#define LIST(...) __VA_ARGS__
PARAMETER(SetParameterSizeT, SizeT, (size_t value), sizes[key] = value)
PARAMETER(GetParameterSizeT, SizeT, (size_t *value), *value = sizes[key])
PARAMETER(SetParameterBool, Bool, (bool value), switches[key] = value)
PARAMETER(GetParameterBool, Bool, (bool *value), *value = switches[key])
PARAMETER(SetParameterString, String, (const char *value), REQUIRE(value, INVALID_VALUE);
          snprintf(texts[key], sizeof *texts, "%s", value))
PARAMETER(GetParameterString, String, (char *value, int size), snprintf(value, size, "%s", texts[key]))
#endif

#if CUDA_VERSION >= 13000
static size_t slab_sizes[3], slab_counts[3];
static int stats_level;
PARAMETER(GetParameterMinMaxValue, SizeT, (size_t *low, size_t *high), *low = key; *high = 256)
FUNCTION(SetParameterPosixPoolSlabArray, (const size_t *size, const size_t *count, int length),
         REQUIRE(length == 3 && size && count, INVALID_VALUE);
         memcpy(slab_sizes, size, sizeof slab_sizes); memcpy(slab_counts, count, sizeof slab_counts))
FUNCTION(GetParameterPosixPoolSlabArray, (size_t *size, size_t *count, int length),
         REQUIRE(length == 3 && size && count, INVALID_VALUE);
         memcpy(size, slab_sizes, sizeof slab_sizes); memcpy(count, slab_counts, sizeof slab_counts))
FUNCTION(SetStatsLevel, (int level), stats_level = level)
FUNCTION(GetStatsLevel, (int *level), *level = stats_level)
FUNCTION(StatsReset, (void), bytes_read = 0)

/* To stand for a newer library: bytes added to the end of level 1, and to the end of the other levels. */
size_t fake_level_1_growth, fake_tail_growth;
static void write_stats(void *out, size_t size) {
    size_t basic = sizeof(CUfileStatsLevel1_t);
    CUfileStatsLevel3_t all = {.detailed.basic = {.read_ops.ok = bytes_read > 0, .read_bytes = bytes_read},
                               .detailed.read_size_kb_hist[31] = 7, .num_gpus = 2,
                               .per_gpu_stats[1].read_bytes = bytes_read};
    char *rest = memset(mempcpy(out, &all, basic), 1, fake_level_1_growth) + fake_level_1_growth;
    if (size > basic) memset(mempcpy(rest, (char *)&all + basic, size - basic), 1, fake_tail_growth);
}
#define STATS(level) \
    FUNCTION(GetStatsL##level, (CUfileStatsLevel##level##_t *out), REQUIRE(out, INVALID_VALUE); write_stats(out, sizeof *out))
STATS(1)
STATS(2)
STATS(3)
FUNCTION(GetBARSizeInKB, (int gpu, size_t *size), *size = 1024 * (gpu + 1))
#endif
