// lists: void square(int* x)
#include <thrust/device_ptr.h>
__global__ void square(int* x) { x[threadIdx.x] *= x[threadIdx.x]; }
void run(thrust::device_ptr<int> p) { square<<<1, 8>>>(thrust::raw_pointer_cast(p)); }
