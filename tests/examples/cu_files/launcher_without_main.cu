// lists: void ops::(anonymous namespace)::relu(__half* x, long n)
#include <cstdint>
#include <cuda_fp16.h>
#include <stdexcept>
namespace ops {
namespace {
__global__ void relu(half* x, int64_t n) { if (threadIdx.x < n) x[threadIdx.x] = __hmax(x[threadIdx.x], half(0.f)); }
}
void launch_relu(half* x, int64_t n, cudaStream_t stream) {
    if (n < 0) throw std::invalid_argument("n");
    relu<<<1, 128, 0, stream>>>(x, n);
}
}
