"""Shuffles, votes, and barriers that count or that join only some warps."""

import numpy as np

from .cases import Group, assert_same, integers

group = Group("warps", "#define LANE (threadIdx.x % 32)\n")
kernel = group.kernel
LANE = np.arange(32)


def add(name, statement, reference, c_type="int", below=8):
    """`reference` gets one warp's values, and `statement` changes each lane's `v`."""

    @kernel(f"({c_type}* x) {{ {c_type} v = x[INDEX]; {statement}; x[INDEX] = v; }}", name=name)
    def check(launch, random):
        x = integers(random, (6, 32), {"int": "i4", "double": "f8"}[c_type], below)
        x[1], x[2] = 0, 3
        assert_same(launch(2, 96, x.copy()), [np.broadcast_to(reference(v), 32) for v in x])


def mask(lanes):
    return (lanes.astype("i8") << LANE).sum()


def add_shuffles(width):
    first, place = LANE // width * width, LANE % width
    for name, given, source in [
        ("shfl", "LANE * 5 + 3", first + (LANE * 5 + 3) % width),
        ("shfl_up", "3", np.where(place >= 3, LANE - 3, LANE)),
        ("shfl_down", "LANE % 4", np.where(place + LANE % 4 < width, LANE + LANE % 4, LANE)),
        ("shfl_xor", "9", np.where(first + width > (LANE ^ 9), LANE ^ 9, LANE)),
    ]:
        statement = f"v = __{name}_sync(~0u, v, {given}, {width})"
        add(f"{name}_{width}", statement, lambda v, source=source: v[source], below=10**6)


add_shuffles(32)
add_shuffles(8)
add("shuffle_double", "v = __shfl_xor_sync(~0u, v / 3, 31)", lambda v: v[::-1] / 3, "double")
add(
    "shuffle_from_two_branches",
    "if (LANE % 2) v = __shfl_xor_sync(~0u, v * 2, 1) + 1; else v = 5 * __shfl_xor_sync(~0u, v, 1)",
    lambda v: np.where(LANE % 2, v[LANE ^ 1] + 1, 10 * v[LANE ^ 1]),
)
add(
    "shuffle_in_halves",
    "v = __shfl_sync(LANE < 16 ? 0xFFFF : 0xFFFF0000, v, LANE | 15)",
    lambda v: v[LANE | 15],
)
add(
    "shuffle_predicate",
    """asm("{.reg .pred p; shfl.sync.up.b32 %0|p, %0, 2, 0, -1; @!p mov.u32 %0, -1;}" : "+r"(v))""",
    lambda v: [-1, -1, *v[:-2]],
)
add("vote_all", "v = __all_sync(~0u, v)", np.all)
add("vote_any", "v = __any_sync(~0u, v)", np.any)
add("vote_uniform", "v = __uni_sync(~0u, v)", lambda v: v.all() or not v.any())
add("ballot", "v = __ballot_sync(~0u, v > 2)", lambda v: mask(v > 2))
add(
    "ballot_of_some",
    "unsigned odd = __ballot_sync(~0u, v % 2); if (v % 2) v = __ballot_sync(odd, v > 2)",
    lambda v: np.where(v % 2, mask((v % 2 == 1) & (v > 2)), v),
)
add(
    "ballot_after_exits",
    "if (LANE >= 20) return; v = __ballot_sync(~0u, 1)",
    lambda v: np.where(LANE < 20, 2**20 - 1, v),
)
add("active_mask", "if (v > 3) v = __activemask()", lambda v: np.where(v > 3, mask(v > 3), v))
add(
    "lanes_rejoin_after_a_loop",
    "for (volatile int i = 0; i < v; i = i + 1) {} v = __activemask()",
    lambda v: -1,
)
add("match_any", "v = __match_any_sync(~0u, v)", lambda v: [mask(v == each) for each in v])
add(
    "match_any_64",
    "v = __match_any_sync(~0u, (long long)v << 40)",
    lambda v: [mask(v == each) for each in v],
)
add(
    "match_all",
    "int same; v = __match_all_sync(~0u, v, &same); v += 5 * same",
    lambda v: 4 * (v == v[0]).all(),
)
add("reduce_add", "v = __reduce_add_sync(~0u, v - 4)", lambda v: (v - 4).sum())
add("reduce_min", "v = __reduce_min_sync(~0u, v - 4)", lambda v: (v - 4).min())
add("reduce_max", "v = __reduce_max_sync(~0u, v - 4)", lambda v: (v - 4).max())
add("reduce_min_unsigned", "v = __reduce_min_sync(~0u, v - 4u)", lambda v: (v - 4).view("u4").min())
add("reduce_max_unsigned", "v = __reduce_max_sync(~0u, v - 4u)", lambda v: (v - 4).view("u4").max())
for operation in ("and", "or", "xor"):
    reference = getattr(np, f"bitwise_{operation}").reduce
    add(f"reduce_{operation}", f"v = __reduce_{operation}_sync(~0u, v)", reference)


@kernel("""(int* x) {
    int v = x[INDEX];
    x[INDEX] = 4 * __syncthreads_count(v > 1) + 2 * __syncthreads_and(v) + __syncthreads_or(v);
}""")
def counting_barriers(launch, random):
    x = integers(random, (3, 75), below=4)
    x[0], x[1] = 0, 1
    expected = 4 * (x > 1).sum(1) + 2 * x.all(1) + x.any(1)
    assert_same(launch(3, 75, x), expected[:, None])


@kernel("""(int* x) {
    __shared__ int slot[32];
    for (int round = 0; round < 4; round++) {
        if (threadIdx.x < 32) {
            slot[LANE] = x[round * 32 + LANE];
            asm volatile("bar.arrive 1, 64;" ::: "memory");
            asm volatile("bar.sync 2, 64;" ::: "memory");
        } else if (threadIdx.x < 64) {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            x[round * 32 + LANE] = slot[31 - LANE];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}""")
def producer_and_consumer(launch, random):
    x = integers(random, (4, 32))
    assert_same(launch(1, 96, x.copy()), x[:, ::-1])
