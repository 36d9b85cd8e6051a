/* What the fake driver's memory topics share. All "device" memory is ordinary host memory. */
#ifndef FAKE_MEMORY_H
#define FAKE_MEMORY_H

#include "fake.h"

typedef struct Pool {
    CUmemPoolProps properties;
    cuuint64_t used, threshold;
    CUmemAccess_flags access[DEVICE_COUNT];
} Pool;

typedef struct Allocation {
    CUdeviceptr address;
    size_t size;
    CUmemorytype type;
    int managed, device;
    CUmemoryPool pool;
    const char *kind; /* what `fake.live` counts it as */
    void *handle;
    struct Allocation *next;
} Allocation;

/* `kind` is "device memory", "pinned memory" or "pool memory". */
CUresult allocate(const char *kind, size_t size, CUmemorytype type, int device, Allocation **made);
CUresult deallocate(const char *kind, CUdeviceptr address);
/* The allocation that holds `address`, or NULL. */
Allocation *find_allocation(CUdeviceptr address);
int current_device(void);

#endif
