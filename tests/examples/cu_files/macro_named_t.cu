// lists: void axpy(float a, float* y)
// arguments: -DT=float -DN=64
__global__ void axpy(T a, T* y) { if (threadIdx.x < N) y[threadIdx.x] *= a; }
