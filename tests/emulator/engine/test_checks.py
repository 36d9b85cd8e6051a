"""Each check finds a faulty kernel, says where it is, and leaves the device usable."""

import functools
import re

import numpy as np
import pytest

from cuda.bindings.checked import driver
from cuda.core import Device, LaunchConfig, launch
from cuda.core._utils.cuda_utils import CUDAError
from emulator.engine.device import build, run

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("emulator_only")]

PRELUDE = """
__device__ int table[4];
__constant__ int fixed[4];
__device__ __noinline__ int endless(int n) { volatile int kept = n; return endless(n + 1) + kept; }
__device__ __noinline__ void wait_for_all() { __syncthreads(); }
__device__ __noinline__ void store(int* anywhere, int value) { *anywhere = value; }
extern "C" __global__ void healthy(int* x) { x[threadIdx.x] = threadIdx.x; }
"""
BUFFER = r"the device buffer of 400 bytes at 0x\w+"
SHARED = r"the shared variable '\w+::s' of 256 bytes"
SKIPPED = "Only some threads reach the barrier: this thread waits there, but thread"
RACE = "Race in shared memory: this thread"

# The body of a kernel of 2 blocks of 64 threads, where `x` has 100 elements and `n` is 100; what is
# said; and the thread and block. The line that is named ends with "//".
FAULTS = {
    "write_past_the_end": (
        "x[i] = 1; //",
        f"Out-of-bounds write of 4 bytes at byte 400 of {BUFFER}",
        36,
        1,
    ),
    "read_before_the_start": (
        "if (i < n)\nx[i] = x[i - 1]; //",
        f"Out-of-bounds read of 4 bytes at byte -4 of {BUFFER}",
        0,
        0,
    ),
    "vector_across_the_end": (
        "if (t == 3) ((int4*)(x + 4))[n / 4 - 1] = make_int4(n, n, n, n); //",
        f"Out-of-bounds write of 16 bytes at byte 400 of {BUFFER}",
        3,
        0,
    ),
    "atomic_past_the_end": (
        "atomicAdd(x + i, 1); //",
        f"Out-of-bounds atomic update of 4 bytes at byte 400 of {BUFFER}",
        36,
        1,
    ),
    "past_a_variable": (
        "table[t] = 1; //",
        "Out-of-bounds write of 4 bytes at byte 16 of the variable 'table' of 16 bytes",
        4,
        0,
    ),
    "past_a_constant": (
        "x[0] = fixed[t]; //",
        "Out-of-bounds read of 4 bytes at byte 16 of the .*'fixed' of 16 bytes",
        4,
        0,
    ),
    "past_shared": (
        "s[t + 1] = 1; //\n__syncthreads(); x[t] = s[t];",
        f"Out-of-bounds write of 4 bytes at byte 256 of {SHARED}",
        63,
        0,
    ),
    "dynamic_shared_not_given": (
        "extern __shared__ int more[];\nmore[t] = 1; //",
        "Out-of-bounds write of 4 bytes at byte 0 of the dynamic shared memory of 0 bytes",
        0,
        0,
    ),
    "past_local": (
        "volatile int own[8];\nown[t] = 1; //",
        "Out-of-bounds write of 4 bytes at byte 32 of the thread's local memory of 32 bytes",
        8,
        0,
    ),
    "null_pointer": (
        "(*(int**)x)[t] = 1; //",
        "Invalid write of 4 bytes at 0x0, through a null pointer",
        0,
        0,
    ),
    "wild_pointer": (
        "*(int*)(n * 0x1234000000ull) = 1; //",
        "which is in no memory that the device can use",
        0,
        0,
    ),
    "misaligned": (
        "*(int*)((char*)x + t) = 1; //",
        f"Misaligned write of 4 bytes at byte 1 of {BUFFER}: the address must be a multiple of 4",
        1,
        0,
    ),
    "misaligned_vector": (
        "float4 v = *(float4*)(x + t); //\nx[0] = v.x + v.y + v.z;",
        f"Misaligned read of 16 bytes at byte 4 of {BUFFER}",
        1,
        0,
    ),
    "misaligned_shared": (
        "((double*)(s + 1))[t] = n; //\nx[t] = s[n];",
        f"Misaligned write of 8 bytes at byte 4 of {SHARED}",
        0,
        0,
    ),
    "use_after_free_in_a_kernel": (
        "volatile int* p = (int*)malloc(8); *p = 1; free(*(void* volatile*)&p);\nx[0] = *p; //",
        "Use after free: read of 4 bytes at byte 0 of the block from malloc of 8 bytes",
        0,
        0,
    ),
    "second_free": (
        "void* volatile p = malloc(8); free(p);\nfree(p); //",
        r"Second free\(\) of the block from malloc",
        0,
        0,
    ),
    "barrier_in_a_branch": (
        "if (t < 16)\n__syncthreads(); //\nx[t] = 1;",
        rf"{SKIPPED} \(16, 0, 0\) ends without",
        0,
        0,
    ),
    "barrier_on_the_line_of_its_branch": (
        "if (threadIdx.x < 32) __syncthreads(); //\nx[threadIdx.x] = 1;",
        rf"{SKIPPED} \(32, 0, 0\) ends without",
        0,
        0,
    ),
    "barrier_in_an_uneven_loop": (
        "for (int j = t; j < n; j += 64) { x[j] += 1;\n__syncthreads(); //\n}",
        rf"{SKIPPED} \(36, 0, 0\) ends without",
        32,
        0,
    ),
    "two_barriers": (
        "if (t < 32) { atomicAdd(x, 1); __syncthreads(); x[1] = 2; }"
        "else { x[2] = 3;\n__syncthreads(); //\natomicAdd(x, 1); }",
        rf"{SKIPPED} \(0, 0, 0\) waits at a different one, at \S*kernel.cu:\d+",
        32,
        0,
    ),
    "barrier_in_a_function": (
        "if (t < 16) wait_for_all();\nx[t] = 1;",
        rf"{SKIPPED} \(16, 0, 0\) ends without",
        0,
        0,
    ),
    "return_before_filling_shared": (
        "if (i >= n) return;\ns[t] = x[i];\n__syncthreads();\nx[i] = s[63 - t]; //",
        f"the others returned before it, and no thread wrote byte 252 of {SHARED}",
        0,
        1,
    ),
    "barrier_for_too_many": (
        'asm volatile("bar.sync 1, 96;"); //',
        "it is for 96 threads, and no more are left",
        0,
        0,
    ),
    "shuffle_that_some_lanes_miss": (
        "if (t % 32 < 16)\nx[t] = __shfl_sync(~0u, t, 0); //\n__syncthreads();",
        "Only some lanes of the mask 0xffffffff reach the warp function",
        0,
        0,
    ),
    "lane_outside_its_mask": (
        "x[t] = __ballot_sync(0xffff, t); //",
        "Lane 16 calls a warp function with the mask 0xffff",
        16,
        0,
    ),
    "read_after_write": (
        "s[t] = t;\nx[t] = s[t % 32]; //",
        rf"{RACE} reads byte 0 of {SHARED}, which thread \(0, 0, 0\) wrote at \S*kernel.cu:\d+, with no __syncthreads",
        32,
        0,
    ),
    "write_after_read": (
        "s[t] = t; __syncthreads(); int v = s[t ^ 1];\ns[t] = v; //\n__syncthreads(); x[t] = s[0];",
        rf"{RACE} writes byte 128 of {SHARED}, which thread \(33, 0, 0\) read at .*, with no __syncwarp\(\) or",
        32,
        0,
    ),
    "write_after_write": (
        "s[0] = t; //\n__syncthreads(); x[t] = s[n % 2];",
        rf"{RACE} writes byte 0 of {SHARED}, which thread \(0, 0, 0\) wrote",
        1,
        0,
    ),
    "broadcast_without_a_barrier": (
        "if (t == 0)\ns[0] = x[0]; //\nx[t] = s[0];",
        rf"{RACE} writes byte 0 of a part of the shared variable '\w+::s', which thread \(\d+, 0, 0\) read",
        0,
        0,
    ),
    "maximum_read_too_soon": (
        "s[t] = 0; __syncthreads(); atomicMax(s, x[t] + t);\nx[t] = s[0]; //",
        rf"{RACE} reads byte 0 of {SHARED}",
        32,
        0,
    ),
    "syncwarp_between_warps": (
        "s[t] = t; __syncwarp();\nx[t] = s[t % 32]; //",
        rf"{RACE} reads byte 0 of {SHARED}, which thread \(0, 0, 0\) wrote",
        32,
        0,
    ),
    "syncwarp_of_other_lanes": (
        "s[t] = t; __syncwarp(t % 32 < 16 ? 0xffff : 0xffff0000);\nx[t] = s[t ^ 16]; //",
        rf"{RACE} reads byte 64 of {SHARED}, which thread \(16, 0, 0\) wrote",
        0,
        0,
    ),
    "atomic_without_a_barrier": (
        "if (t == 0) s[0] = 0;\n__syncwarp();\natomicAdd(s, x[t]); //\n__syncthreads(); x[t] = s[0];",
        rf"{RACE} writes byte 0 of {SHARED}, which thread \(0, 0, 0\) wrote",
        32,
        0,
    ),
    "race_of_one_byte": (
        "if (t == 0) ((char*)s)[n % 7] = 1;\nif (t == 40) x[0] = s[0]; //",
        rf"{RACE} reads byte 0 of {SHARED}, which thread \(0, 0, 0\) wrote",
        40,
        0,
    ),
    "race_through_a_pointer": ("store(n ? s : x, t);", rf"{RACE} writes byte 0 of {SHARED}", 1, 0),
    "assertion": ("assert(i < n); //", r"Assertion `i < n` failed at \S*kernel.cu:\d+", 36, 1),
    "trap": ("if (i == 70)\n__trap(); //", "The kernel ran a trap instruction", 6, 1),
    "division_by_zero": ("x[0] = n / (t - 5); //", "Integer division by zero", 5, 0),
    "endless_recursion": (
        "x[0] = endless(n);",
        r"Stack overflow in a call of 'endless\(int\)'",
        0,
        0,
    ),
    "call_of_no_function": (
        "((void (*)())(x + n))(); //",
        r"Call of the address 0x\w+, which is no device function",
        0,
        0,
    ),
}
SOURCE = PRELUDE + "".join(
    f"""extern "C" __global__ void {name}(int* x, int n) {{
    __shared__ alignas(16) int s[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    {body}
    }}\n"""
    for name, (body, *_) in FAULTS.items()
)


@functools.cache
def code():
    return build(SOURCE)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_and_placed(name):
    body, what, thread, block = FAULTS[name]
    with pytest.raises(CUDAError) as caught:
        run(code(), name, 2, 64, np.zeros(100, "i4"), 100)
    message = str(caught.value)
    assert re.search(what, message)
    assert f"thread ({thread}, 0, 0) of block ({block}, 0, 0)" in message
    line = (
        SOURCE[: SOURCE.index(" //", SOURCE.index(f"void {name}("))].count("\n") + 1
        if "//" in body
        else r"\d+"
    )
    assert re.search(rf"In kernel '{name}' at \S*kernel.cu:{line}\b", message)

    x = np.zeros(64, "i4")
    run(code(), "healthy", 1, 64, x)
    assert x.tolist() == list(range(64))


def test_use_of_a_freed_buffer():
    kernel, stream = code().get_kernel("healthy"), Device().default_stream
    address = int(driver.cuMemAlloc(256))
    driver.cuMemFree(address)
    launch(stream, LaunchConfig(grid=1, block=64), kernel, address)
    with pytest.raises(
        CUDAError,
        match=f"Use after free: write of 4 bytes at byte 0 of the .* of 256 bytes at {address:#x}",
    ):
        stream.sync()


def test_the_first_faulty_block_is_named_however_many_cores_run():
    source = """extern "C" __global__ void k(int* x) {
        for (volatile int i = 0; i < 200; i = i + 1) {}
        x[blockIdx.x] = 1;
    }"""
    with pytest.raises(CUDAError, match=r"of block \(300, 0, 0\)"):
        run(build(source), "k", 600, 32, np.zeros(300, "i4"))


def test_what_was_never_written_is_a_nan():
    source = """extern "C" __global__ void k(float* x) {
        __shared__ volatile float shared[2];
        volatile float local[2];
        shared[0] = local[0] = 1;
        x[0] = shared[1], x[1] = local[(int)x[1] + 1], x[2] = __shfl_down_sync(1, 1.f, 1);
    }"""
    x = np.zeros(3, "f4")
    run(build(source), "k", 1, 1, x)
    assert np.isnan(x).all()


def test_a_function_of_another_module_is_not_taken_for_one_of_this():
    source = """__device__ int own() { return VALUE; }
    extern "C" __global__ void give(int (**f)()) { *f = own; }
    extern "C" __global__ void call(int (**f)(), int* x) { *x = (*f)(); }"""
    first, second = (build(source.replace("VALUE", value)) for value in "12")
    pointer, x = np.zeros(1, "u8"), np.zeros(1, "i4")
    run(first, "give", 1, 1, pointer)
    run(first, "call", 1, 1, pointer, x)
    assert x[0] == 1
    with pytest.raises(CUDAError, match="which is no device function of this module"):
        run(second, "call", 1, 1, pointer, x)


@pytest.mark.parametrize("result", ["{}", "3 * {}", "abs({})", "max({}, 3)"])
def test_a_return_whose_store_the_compiler_shares_is_no_skipped_barrier(result):
    source = f"""extern "C" __global__ void k(int* out, const int* x, int n) {{
        __shared__ int s[64];
        int t = threadIdx.x;
        if (t >= n) {{
            out[t] = {result.format("x[t]")};
            return;
        }}
        s[t] = x[t];
        __syncthreads();
        out[t] = {result.format("s[n - 1 - t]")};
    }}"""
    x, out = np.arange(64, dtype="i4"), np.zeros(64, "i4")
    run(build(source), "k", 1, 64, out, x, 40)
    assert out.tolist() == [eval(result.format(v)) for v in [*range(39, -1, -1), *range(40, 64)]]
