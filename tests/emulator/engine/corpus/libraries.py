"""Cooperative groups, libcu++'s synchronisation, and CUB's warp and block primitives."""

import numpy as np

from .cases import Group, assert_same, integers

groups = Group(
    "groups",
    """
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
namespace cg = cooperative_groups;
#define BLOCK cg::this_thread_block()
""",
)
cub = Group(
    "cub",
    "".join(
        f"#include <cub/{name.partition('_')[0]}/{name}.cuh>\n"
        for name in (
            *("block_discontinuity", "block_exchange", "block_histogram", "block_load"),
            *("block_merge_sort", "block_radix_sort", "block_reduce", "block_scan", "block_store"),
            *("warp_merge_sort", "warp_reduce", "warp_scan"),
        )
    )
    + """
struct Less { __device__ bool operator()(int a, int b) const { return a < b; } };
struct Larger { __device__ int operator()(int a, int b) const { return max(a, b); } };
""",
)


def add(group, name, statements, reference, items=1, below=1000):
    """Two blocks of 128 threads each change `v`, which holds `items` values. `reference` gets a block's."""
    text = f"""(int* x) {{
        int t = threadIdx.x, *own = x + blockIdx.x * {128 * items}, all[{items}], &v = all[0];
        for (int i = 0; i < {items}; i++) all[i] = own[t * {items} + i];
        __syncthreads();
        {statements};
        __syncthreads();
        for (int i = 0; i < {items}; i++) own[t * {items} + i] = all[i];
    }}"""

    @group.kernel(text, name=name)
    def check(launch, random):
        x = integers(random, (2, 128 * items), below=below)
        assert_same(launch(2, 128, x.copy()), [np.ravel(reference(v)) for v in x])


def totals(v, size, reduce=np.sum):
    return reduce(v.reshape(-1, size), axis=1).repeat(size)


def first_only(values, size):
    return np.where(np.arange(len(values)) % size, 0, values)


def by_label(v, labels):
    """For each thread, the values of its warp's threads that have its label."""
    keys = np.arange(128) // 32 * 100 + labels
    return [v[keys == key] for key in keys]


for size in (4, 32, 64):
    tile = f"cg::tiled_partition<{size}>(BLOCK)"
    add(
        groups,
        f"tile_reduce_{size}",
        f"v = cg::reduce({tile}, v, cg::plus<int>())",
        lambda v, size=size: totals(v, size),
    )
    add(
        groups,
        f"tile_scan_{size}",
        f"v = cg::inclusive_scan({tile}, v)",
        lambda v, size=size: v.reshape(-1, size).cumsum(1),
    )
    add(
        groups,
        f"tile_shuffle_{size}",
        f"v = {tile}.shfl(v, 3)",
        lambda v, size=size: v[3::size].repeat(size),
    )
add(
    groups,
    "tile_sync",
    "__shared__ int s[128]; s[t] = v; cg::tiled_partition<64>(BLOCK).sync(); v = s[t ^ 63]",
    lambda v: v[np.arange(128) ^ 63],
)
add(
    groups,
    "dynamic_tile",
    "__shared__ int s[128]; s[t] = v; cg::tiled_partition(BLOCK, 8).sync(); v = s[t ^ 7]",
    lambda v: v[np.arange(128) ^ 7],
)
add(
    groups,
    "coalesced_threads",
    "if (v % 2) v = cg::reduce(cg::coalesced_threads(), v, cg::greater<int>())",
    lambda v: np.where(v % 2, [each.max() for each in by_label(v, v % 2)], v),
)
add(
    groups,
    "labeled_partition",
    "v = cg::reduce(cg::labeled_partition(cg::tiled_partition<32>(BLOCK), v % 5), v, cg::plus<int>())",
    lambda v: [each.sum() for each in by_label(v, v % 5)],
)
add(
    groups,
    "group_copy",
    "__shared__ alignas(16) int s[128]; cg::memcpy_async(BLOCK, s, own, sizeof s); cg::wait(BLOCK); v = s[127 - t]",
    lambda v: v[::-1],
)
add(
    groups,
    "barrier_object",
    """__shared__ alignas(8) char space[sizeof(cuda::barrier<cuda::thread_scope_block>)];
    __shared__ alignas(16) int s[128];
    auto& barrier = *(cuda::barrier<cuda::thread_scope_block>*)space;
    if (t == 0) init(&barrier, 128);
    BLOCK.sync();
    cuda::memcpy_async(BLOCK, s, own, cuda::aligned_size_t<16>(sizeof s), barrier);
    barrier.arrive_and_wait();
    v = s[127 - t];
    barrier.arrive_and_wait();
    s[t] += 2 * v;
    barrier.arrive_and_wait();
    v = s[t ^ 64]""",
    lambda v: np.roll(v + 2 * v[::-1], 64),
)
add(
    groups,
    "pipeline",
    """__shared__ int s[128];
    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    cuda::memcpy_async(s + t, own + (t ^ 1), cuda::aligned_size_t<4>(4), pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    v = s[t]""",
    lambda v: v[np.arange(128) ^ 1],
)
add(
    groups,
    "atomic_reference",
    """__shared__ int sum, arrived;
    if (t == 0) sum = arrived = 0;
    BLOCK.sync();
    cuda::atomic_ref<int, cuda::thread_scope_block> total(sum), count(arrived);
    total.fetch_add(v, cuda::memory_order_relaxed);
    count.fetch_add(1, cuda::memory_order_release);
    while (count.load(cuda::memory_order_acquire) < 128) {}
    v = sum""",
    lambda v: totals(v, 128),
)


@groups.kernel("""(int* x) {
    cg::grid_group grid = cg::this_grid();
    for (int round = 0; round < 3; round++) {
        int other = x[(grid.thread_rank() + 100) % grid.size()];
        grid.sync();
        x[grid.thread_rank()] += other;
        grid.sync();
    }
}""")
def grid_sync(launch, random):
    x = expected = integers(random, 12 * 64)
    for _ in range(3):
        expected = expected + np.roll(expected, -100)
    assert_same(launch(12, 64, x, is_cooperative=True), expected)


def add_cub(name, primitive, call, reference, items=1, below=1000):
    """`call` has `P` for the primitive, made on its storage."""
    threads = {"WarpReduce<int, 8>": 8}.get(primitive, 32 if primitive.startswith("Warp") else 128)
    statements = f"""using Primitive = cub::{primitive};
        __shared__ typename Primitive::TempStorage storage[{128 // threads}];
        Primitive P(storage[t / {threads}]);
        {call}"""
    add(cub, name, statements, reference, items, below)


add_cub(
    "warp_sum",
    "WarpReduce<int>",
    "v = P.Sum(v); if (t % 32) v = 0",
    lambda v: first_only(totals(v, 32), 32),
)
add_cub(
    "warp_maximum_of_8",
    "WarpReduce<int, 8>",
    "v = P.Reduce(v, Larger()); if (t % 8) v = 0",
    lambda v: first_only(totals(v, 8, np.max), 8),
)
add_cub(
    "warp_segmented_sum",
    "WarpReduce<double>",
    "v = P.HeadSegmentedSum(v, t % 4 == 0); if (t % 4) v = 0",
    lambda v: first_only(totals(v, 4), 4),
)
add_cub(
    "warp_scan",
    "WarpScan<float>",
    "float f = v; P.InclusiveSum(f, f); v = f",
    lambda v: v.reshape(4, 32).cumsum(1),
)
add_cub(
    "warp_merge_sort",
    "WarpMergeSort<int, 2>",
    "P.Sort(all, Less())",
    lambda v: np.sort(v.reshape(4, 64)),
    2,
)
for algorithm in ("RAKING", "RAKING_COMMUTATIVE_ONLY", "WARP_REDUCTIONS"):
    add_cub(
        f"block_reduce_{algorithm.lower()}",
        f"BlockReduce<int, 128, cub::BLOCK_REDUCE_{algorithm}>",
        "v = P.Sum(v); if (t) v = 0",
        lambda v: first_only(totals(v, 128), 128),
    )
for algorithm in ("RAKING", "RAKING_MEMOIZE", "WARP_SCANS"):
    add_cub(
        f"block_scan_{algorithm.lower()}",
        f"BlockScan<int, 128, cub::BLOCK_SCAN_{algorithm}>",
        "P.ExclusiveSum(all, all)",
        lambda v: v.cumsum() - v,
        3,
    )
add_cub("block_radix_sort", "BlockRadixSort<int, 128, 4>", "P.Sort(all)", np.sort, 4, 2**31)
add_cub("block_merge_sort", "BlockMergeSort<int, 128, 3>", "P.Sort(all, Less())", np.sort, 3)
add_cub(
    "block_exchange",
    "BlockExchange<int, 128, 8>",
    "P.BlockedToStriped(all, all)",
    lambda v: v.reshape(8, 128).T,
    8,
)
add_cub(
    "block_load",
    "BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>",
    "P.Load(own + 1, all, 500, -1)",
    lambda v: [*v[1:501], *[-1] * 12],
    4,
)
add_cub(
    "block_store",
    "BlockStore<int, 128, 2, cub::BLOCK_STORE_TRANSPOSE>",
    "v = -v; P.Store(own, all); __syncthreads(); v = own[255 - 2 * t], all[1] = own[254 - 2 * t]",
    lambda v: (v * np.tile([-1, 1], 128))[::-1],
    2,
)
add_cub(
    "block_discontinuity",
    "BlockDiscontinuity<int, 128>",
    "int flags[2]; P.FlagHeads(flags, all, Less()); v = flags[0], all[1] = flags[1]",
    lambda v: [1, *(v[:-1] < v[1:])],
    2,
)
for algorithm in ("SORT", "ATOMIC"):
    add_cub(
        f"block_histogram_{algorithm.lower()}",
        f"BlockHistogram<int, 128, 2, 128, cub::BLOCK_HISTO_{algorithm}>",
        "__shared__ int counts[128]; P.Histogram(all, counts); __syncthreads(); v = all[1] = counts[t]",
        lambda v: np.bincount(v, minlength=128).repeat(2),
        2,
        128,
    )
