// lists: void scan(int* items)
#include <cub/block/block_scan.cuh>
__global__ void scan(int* items) {
    using Scan = cub::BlockScan<int, 64>;
    __shared__ typename Scan::TempStorage storage;
    Scan(storage).ExclusiveSum(items[threadIdx.x], items[threadIdx.x]);
}
