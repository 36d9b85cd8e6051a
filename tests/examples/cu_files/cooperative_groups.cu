// lists: void total(float* x)
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void total(float* x) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    *x = cg::reduce(warp, x[threadIdx.x], cg::plus<float>());
    cg::this_grid().sync();
}
