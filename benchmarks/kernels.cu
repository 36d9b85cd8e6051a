#define P4(i) float* x##i, float* y##i, float a##i, int n##i
#define P16(i) P4(i##0), P4(i##1), P4(i##2), P4(i##3)
#define P64(i) P16(i##0), P16(i##1), P16(i##2), P16(i##3)

extern "C" {
__global__ void take0() {}
__global__ void take4(P4(0)) {}
__global__ void take16(P16(0)) {}
__global__ void take256(P64(0), P64(1), P64(2), P64(3)) {}

// One Jacobi sweep for -u'' = source, with u = 0 beyond both ends.
__global__ void sweep(float* next, const float* u, float source, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) next[i] = 0.5f * ((i > 0 ? u[i - 1] : 0) + (i < n - 1 ? u[i + 1] : 0) + source);
}
}
