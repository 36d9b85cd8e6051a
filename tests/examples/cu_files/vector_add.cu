// lists: void add(const float* a, const float* b, float* c, int n)
#include <stdio.h>
#include <stdlib.h>
__global__ void add(const float *a, const float *b, float *c, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}
int main(void)
{
    float *d;
    cudaMalloc((void **)&d, 3 * 256 * sizeof(float));
    add<<<1, 256>>>(d, d + 256, d + 512, 256);
    printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
    return EXIT_SUCCESS;
}
