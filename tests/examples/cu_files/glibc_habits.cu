// lists: void histogram(const unsigned int* keys, unsigned int* bins, unsigned short shift)
#include <sys/time.h>
#include <unistd.h>
#include <stdlib.h>
__global__ void histogram(const uint* keys, uint* bins, ushort shift) { atomicAdd(&bins[keys[threadIdx.x] >> shift], 1); }
double seconds() { struct timeval t; gettimeofday(&t, NULL); return t.tv_sec; }
