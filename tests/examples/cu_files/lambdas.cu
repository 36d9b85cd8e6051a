// lists: void each<main::(lambda of int)>(int n, main::(lambda of int) f)
template <class F> __global__ void each(int n, F f) { if (threadIdx.x < n) f(threadIdx.x); }
int main() {
    float* x = nullptr;
    each<<<1, 32>>>(32, [=] __device__(int i) { x[i] = i; });
}
