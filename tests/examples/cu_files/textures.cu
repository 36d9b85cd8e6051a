// lists: void sample(unsigned long long texture, uchar4* out, float2 shift)
#include "cuda_runtime.h"
#include "device_launch_parameters.h"
__global__ void sample(cudaTextureObject_t texture, uchar4* out, float2 shift) {
    out[threadIdx.x] = tex2D<uchar4>(texture, shift.x, shift.y);
}
