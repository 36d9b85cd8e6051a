// lists: void laplace(float* out, const float* in, Grid grid)
// arguments: -Iinclude
#include <grid.cuh>
__global__ void laplace(float* __restrict__ out, const float* __restrict__ in, const Grid grid) {
    int x = threadIdx.x + 1, y = threadIdx.y + 1;
    out[at(grid, x, y)] = (in[at(grid, x - 1, y)] + in[at(grid, x + 1, y)]) / grid.dx;
}
