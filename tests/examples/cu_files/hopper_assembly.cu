// lists: void load(CUtensorMap map, int row)
#include <cuda.h>
#include <stdint.h>
__global__ void load(const __grid_constant__ CUtensorMap map, int32_t row) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
    asm volatile("wgmma.fence.sync.aligned;");
}
