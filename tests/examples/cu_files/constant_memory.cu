// lists: void blur(unsigned char* image, int width)
#include <string.h>
#define RADIUS 2
__constant__ float weights[2 * RADIUS + 1];
static float host_weights[2 * RADIUS + 1] = {1, 4, 6, 4, 1};
static __global__ void blur(unsigned char image[], int width) { image[width] *= weights[threadIdx.x]; }
extern "C" void run(unsigned char* image) {
    cudaMemcpyToSymbol(weights, host_weights, sizeof host_weights);
    blur<<<1, 5>>>(image, 9);
}
