// lists: void reduce<double, 64>(const double* in, double* out)
// lists: void reduce<int, 128>(const int* in, int* out)
#include <vector>
#include "common/check.h"
template <typename T, unsigned BLOCK>
__global__ void reduce(const T* in, T* out) {
    extern __shared__ unsigned char raw[];
    T* shared = reinterpret_cast<T*>(raw);
    shared[threadIdx.x] = in[threadIdx.x];
    for (unsigned s = BLOCK / 2; s; s >>= 1) { __syncthreads(); if (threadIdx.x < s) shared[threadIdx.x] += shared[threadIdx.x + s]; }
    *out = *shared;
}
template <typename T, unsigned BLOCK> void run(std::vector<T>& v) {
    reduce<T, BLOCK><<<1, BLOCK, BLOCK * sizeof(T)>>>(v.data(), v.data());
    CHECK(cudaGetLastError());
}
int main() { std::vector<int> a(128); std::vector<double> b(64); run<int, 128>(a); run<double, 64>(b); }
