// lists: void add_f32(const float* x, float* y, unsigned long n)
// lists: void add_u8(const unsigned char* x, unsigned char* y, unsigned long n)
#include <stdint.h>
#define BINARY(TYPE, NAME, OP) \
    extern "C" __global__ void NAME(const TYPE* x, TYPE* y, const size_t n) { if (threadIdx.x < n) y[threadIdx.x] OP x[threadIdx.x]; }
BINARY(float, add_f32, +=)
BINARY(uint8_t, add_u8, +=)
