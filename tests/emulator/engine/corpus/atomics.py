"""Atomic operations in global and shared memory, and locks built from them."""

import functools
import operator

import numpy as np

from .cases import Group, assert_same, integers, whole_floats

group = Group("atomics", "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n")
kernel = group.kernel
DTYPES = {
    "int": "i4",
    "unsigned": "u4",
    "long long": "i8",
    "unsigned long long": "u8",
    "float": "f4",
    "double": "f8",
    "__half": "f2",
}


def add(name, c_type, reference, operand="x[INDEX]"):
    """All blocks update the first 8 places, and each block 8 more in its shared memory."""
    text = f"""(const {c_type}* x, {c_type}* out) {{
        __shared__ {c_type} own[8];
        {c_type}* kept = out + 8 + blockIdx.x * 8;
        if (threadIdx.x < 8) own[threadIdx.x] = kept[threadIdx.x];
        __syncthreads();
        {name}(&out[threadIdx.x % 8], {operand});
        {name}(&own[threadIdx.x % 8], {operand});
        __syncthreads();
        if (threadIdx.x < 8) kept[threadIdx.x] = own[threadIdx.x];
    }}"""

    @kernel(text, name=f"{name}_{DTYPES[c_type]}")
    def check(launch, random):
        dtype = np.dtype(DTYPES[c_type])
        if dtype.kind == "f":
            values = whole_floats(random, (21, 5, 8), dtype)
        else:
            values = np.frombuffer(random.bytes(840 * dtype.itemsize), dtype).reshape(21, 5, 8)
        x, start = values[1:].copy(), values[0, 0]
        expected = [functools.reduce(reference, rows, start) for rows in [x.reshape(-1, 8), *x]]
        assert_same(launch(20, 40, x, np.tile(start, (21, 1))), expected)


for c_type in ("int", "unsigned long long", "float", "double", "__half"):
    add("atomicAdd", c_type, operator.add)
for c_type in ("int", "unsigned", "long long", "unsigned long long"):
    add("atomicMin", c_type, np.minimum)
    add("atomicMax", c_type, np.maximum)
for c_type in ("unsigned", "unsigned long long"):
    add("atomicAnd", c_type, operator.and_)
    add("atomicOr", c_type, operator.or_)
    add("atomicXor", c_type, operator.xor)
add("atomicSub", "int", operator.sub)
add("atomicInc", "unsigned", lambda old, _: np.where(old >= 6, 0, old + 1), "6")
add("atomicDec", "unsigned", lambda old, _: np.where((old == 0) | (old > 6), 6, old - 1), "6")


@kernel("(unsigned* next, int* taken) { taken[atomicAdd(next, 1)] += 1; }")
def tickets_are_unique(launch, random):
    assert_same(launch(400, 256, np.zeros(1, "u4"), np.zeros(400 * 256, "i4")), 1)


@kernel("""(unsigned long long* place, int* seen) {
    atomicAdd(&seen[atomicExch(place, INDEX + 1ull)], 1);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(&seen[atomicExch(place, 0)], 1);
}""")
def exchange(launch, random):
    assert_same(launch(1, 200, np.zeros(1, "u8"), np.zeros(201, "i4")), 1)


@kernel("""(const float* x, float* top) {
    int old = *(volatile int*)top, assumed;
    do {
        assumed = old;
        old = atomicCAS((int*)top, assumed, __float_as_int(fmaxf(x[INDEX], __int_as_float(assumed))));
    } while (old != assumed);
}""")
def maximum_by_compare_and_swap(launch, random):
    x = random.random(3000, "f4")
    assert_same(launch(30, 100, x, np.zeros(1, "f4")), x.max())


@kernel("""(unsigned short* counts) {
    unsigned short seen = 0, assumed;
    do assumed = seen, seen = atomicCAS(&counts[threadIdx.x % 3], assumed, (unsigned short)(assumed + 1));
    while (seen != assumed);
}""")
def compare_and_swap_16(launch, random):
    assert_same(launch(4, 30, np.zeros(4, "u2")), [40, 40, 40, 0])


@kernel("""(__half2* halves, __nv_bfloat162* brains) {
    atomicAdd(halves, __half2(1, -2));
    atomicAdd(brains, __nv_bfloat162(1, -2));
}""")
def packed_sums(launch, random):
    halves = np.zeros(2, "f2")
    brains = launch(2, 50, halves, np.zeros(2, "u2"))
    assert_same(halves, [100, -200])
    assert_same((brains.astype("u4") << 16).view("f4"), [100, -200])


@kernel("""(int* lock, volatile int* count) {
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}""")
def global_lock(launch, random):
    assert_same(launch(6, 40, np.zeros(1, "i4"), np.zeros(1, "i4")), 240)


@kernel("""(int* out) {
    __shared__ int lock, count;
    if (threadIdx.x == 0) lock = count = 0;
    __syncthreads();
    while (atomicExch(&lock, 1)) {}
    __threadfence_block();
    count += threadIdx.x;
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    *out = count;
}""")
def shared_lock(launch, random):
    assert_same(launch(1, 70, np.zeros(1, "i4")), sum(range(70)))


@kernel("""(const int* x, int* out) {
    __shared__ int message;
    __shared__ volatile int ready;
    if (threadIdx.x == 0) ready = 0;
    __syncthreads();
    if (threadIdx.x == 63) {
        message = *x;
        __threadfence_block();
        ready = 1;
    }
    while (!ready) {}
    __threadfence_block();
    out[threadIdx.x] = message;
}""")
def flag_in_shared_memory(launch, random):
    x = integers(random, 1)
    assert_same(launch(1, 64, x, np.zeros(64, "i4")), x)


@kernel("""(const int* x, int* out) {
    __shared__ int sum, tops[4];
    if (threadIdx.x < 4) tops[threadIdx.x] = sum = 0;
    __syncthreads();
    int value = x[threadIdx.x], old = sum, assumed;
    do assumed = old, old = atomicCAS(&sum, assumed, assumed + value);
    while (old != assumed);
    if (value > tops[threadIdx.x % 4]) atomicMax(&tops[threadIdx.x % 4], value);
    __syncthreads();
    if (threadIdx.x < 4) out[threadIdx.x] = sum + tops[threadIdx.x];
}""")
def plain_reads_before_atomics(launch, random):
    x = integers(random, (24, 4))
    assert_same(launch(1, 96, x, np.zeros(4, "i4")), x.sum() + x.max(0))
