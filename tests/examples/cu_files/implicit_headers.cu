// lists: void softmax(float* x, unsigned int n)
// nvcc includes math.h and more without being asked.
__global__ void softmax(float* x, unsigned n) {
    float top = -INFINITY;
    for (unsigned i = 0; i < n && i < INT_MAX; i++) top = fmaxf(top, x[i]);
    x[threadIdx.x] = expf(x[threadIdx.x] - top);
}
