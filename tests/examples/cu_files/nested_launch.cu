// lists: void child(int depth)
// lists: void parent(int depth)
#include <stdio.h>
__global__ void child(int depth) { printf("%d\n", depth); }
__global__ void parent(int depth) { child<<<1, 1>>>(depth + 1); }
int main() { parent<<<1, 1>>>(0); return cudaDeviceSynchronize(); }
