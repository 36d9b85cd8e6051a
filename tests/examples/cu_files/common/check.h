#ifndef CHECK_H
#define CHECK_H
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#define CHECK(call) \
    do { if (cudaError_t e = (call)) { fprintf(stderr, "%s\n", cudaGetErrorString(e)); exit(1); } } while (0)
#endif
