// lists: void twice<float>(float* x)
// arguments: --std=c++20
#include <chrono>
#include <concepts>
#include <random>
template <std::floating_point T> __global__ void twice(T* x) { x[threadIdx.x] *= 2; }
int main() { std::mt19937 random(std::chrono::steady_clock::now().time_since_epoch().count()); twice<<<1, 1>>>((float*)nullptr); }
