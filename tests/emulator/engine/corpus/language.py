"""Memory spaces, vectors, control flow and device functions."""

import math

import numpy as np

from .cases import Group, assert_same, integers, whole_floats

group = Group(
    "language",
    """
struct Record { char tag; double weight; short parts[3]; };
struct Many { int values[40]; };
__constant__ float WEIGHTS[2][3] = {{1, -2, 3}, {0.5f}};
__device__ int TABLE[5] = {3, 1, 4, 1, 5};
__device__ int* POINTERS[2] = {TABLE + 2, TABLE + 4};
__device__ const char* WORDS[] = {"zero", "one", "three"};

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ bool is_odd(unsigned n);
__device__ __noinline__ bool is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
__device__ __noinline__ bool is_odd(unsigned n) { return n != 0 && is_even(n - 1); }
__device__ __noinline__ Record changed(Record r, signed char by) { r.weight *= by; r.parts[r.tag] += by; return r; }
__device__ __noinline__ void add_to(int* anywhere, int amount) { *anywhere += amount; }
__device__ __noinline__ int space_of(const void* p) {
    return __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p) + 8 * __isConstant(p);
}
__device__ __noinline__ int pick(const Many* many, int i) { return many->values[i]; }
__device__ __noinline__ int from_neighbour(int value) {
    __shared__ int passed[64];
    passed[threadIdx.x] = value;
    __syncthreads();
    value = passed[63 - threadIdx.x];
    __syncthreads();
    return value;
}
__device__ int twice(int x) { return 2 * x; }
__device__ int squared(int x) { return x * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*FUNCTIONS[])(int) = {twice, squared, negated};
struct Shape { int size; __device__ virtual int area() const = 0; __device__ virtual ~Shape() {} };
struct Square : Shape { __device__ int area() const { return size * size; } };
struct Strip : Shape { __device__ int area() const { return 3 * size; } };
""",
)
kernel = group.kernel
RECORD = np.dtype([("tag", "i1"), ("weight", "f8"), ("parts", "i2", 3)], align=True)


@kernel("""(int* out) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, lane, below;
    asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_lt;" : "=r"(lane), "=r"(below));
    int* own = out + (block * blockDim.x * blockDim.y * blockDim.z + thread) * 3;
    own[0] = block * 1000 + thread, own[1] = lane * warpSize, own[2] = below;
}""")
def indices(launch, random):
    block, thread = np.indices((24, 105))
    expected = np.stack([block * 1000 + thread, thread % 32 * 32, 2 ** (thread % 32) - 1], axis=2)
    assert_same(launch((4, 3, 2), (7, 5, 3), np.zeros((24, 105, 3), "i4")), expected)


@kernel(
    """(signed char a, double b, unsigned short c, long long d, float e, bool f, double* out) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f;
}"""
)
def scalar_parameters(launch, random):
    values = (
        np.int8(-5),
        np.float64(0.1),
        np.uint16(65000),
        np.int64(-(2**40)),
        np.float32(1.5),
        np.True_,
    )
    assert_same(launch(1, 1, *values, np.zeros(6)), values)


@kernel(
    "(Many many, int* out) { many.values[3] = threadIdx.x; out[threadIdx.x] = many.values[39 - threadIdx.x]; }"
)
def struct_parameter(launch, random):
    values = integers(random, 40)
    expected = np.where(np.arange(40) == 36, 36, values[::-1])
    assert_same(launch(1, 40, values.view([("values", "i4", 40)])[0], np.zeros(40, "i4")), expected)


@kernel(
    "(const __grid_constant__ Many many, int* out) { out[threadIdx.x] = pick(&many, 39 - threadIdx.x); }"
)
def address_of_parameter(launch, random):
    values = integers(random, 40)
    assert_same(
        launch(1, 40, values.view([("values", "i4", 40)])[0], np.zeros(40, "i4")), values[::-1]
    )


@kernel(
    "(float* out) { out[threadIdx.x] = WEIGHTS[threadIdx.x / 3][threadIdx.x % 3] + WEIGHTS[0][2]; }"
)
def constant_memory(launch, random):
    assert_same(launch(1, 6, np.zeros(6, "f4")), [4, 1, 6, 3.5, 3, 3])


@kernel("""(int* out) {
    int length = 0;
    while (WORDS[threadIdx.x % 3][length]) length++;
    out[threadIdx.x] = 100 * TABLE[threadIdx.x] + 10 * *POINTERS[threadIdx.x % 2] + length;
}""")
def initialised_globals(launch, random):
    assert_same(launch(1, 5, np.zeros(5, "i4")), [344, 153, 445, 154, 543])


@kernel("""(int* out) {
    extern __shared__ double dynamic[];
    __shared__ char fixed[33];
    short* after = (short*)(dynamic + 33);
    int t = threadIdx.x;
    dynamic[t] = 10000 * t, after[t] = 100 * t, fixed[t] = t;
    __syncthreads();
    out[t] = dynamic[32 - t] + after[(t + 1) % 33] + fixed[(t + 2) % 33];
}""")
def static_and_dynamic_shared(launch, random):
    t = np.arange(33)
    expected = 10000 * (32 - t) + 100 * ((t + 1) % 33) + (t + 2) % 33
    assert_same(launch(1, 33, np.zeros(33, "i4"), shmem_size=330), expected)


@kernel("""(int* out) {
    __shared__ int shared[48];
    int t = threadIdx.x, local = 200;
    shared[t] = 100;
    int* place = t % 3 == 0 ? &out[t] : t % 3 == 1 ? &shared[t] : &local;
    add_to(place, 10);
    out[t] = *place + space_of(place) + 1000 * space_of(t < 24 ? (void*)WEIGHTS : place);
}""")
def generic_pointers(launch, random):
    expected = [8011, 8112, 8214] * 8 + [1011, 2112, 4214] * 8
    assert_same(launch(1, 48, np.zeros(48, "i4")), expected)


@kernel("(float4* x) { float4 v = x[INDEX]; x[INDEX] = make_float4(v.w, v.x + v.y, v.z, -v.x); }")
def float_vectors(launch, random):
    v = random.random((70, 4), "f4")
    x, y, z, w = v.T.copy()
    assert_same(launch(1, 70, v), np.stack([w, x + y, z, -x], axis=1))


@kernel("""(const char4* a, const ushort2* b, const int3* c, longlong2* out) {
    char4 x = a[INDEX];
    ushort2 y = b[INDEX];
    int3 z = c[INDEX];
    out[INDEX] = {x.x * x.w + y.y + z.z, x.y - x.z - (long long)y.x * z.x * z.y};
}""")
def integer_vectors(launch, random):
    a, b, c = (
        integers(random, (50, 4), "i1"),
        integers(random, (50, 2), "u2", 65536),
        integers(random, (50, 3)),
    )
    x, y, z = (each.T.astype("i8") for each in (a, b, c))
    expected = np.stack([x[0] * x[3] + y[1] + z[2], x[1] - x[2] - y[0] * z[0] * z[1]], axis=1)
    assert_same(launch(1, 50, a, b, c, np.zeros((50, 2), "i8")), expected)


@kernel(
    "(uchar4* pixels) { uchar4 p = pixels[INDEX]; pixels[INDEX] = make_uchar4(p.z, p.y, p.x, (p.x + p.y + p.z) / 3); }"
)
def pixels(launch, random):
    image = integers(random, (90, 4), "u1", 256)
    expected = np.column_stack([image[:, 2::-1], image[:, :3].sum(1) // 3])
    assert_same(launch(3, 30, image), expected)


@kernel("""(const float* x, float* out) {
    __shared__ alignas(16) float three[3];
    __shared__ char4 mixed;
    const float* aligned = (const float*)__builtin_assume_aligned(x, 16);
    if (threadIdx.x < 3) three[threadIdx.x] = aligned[0] + aligned[1] + aligned[2] + threadIdx.x;
    if (threadIdx.x == 0) mixed = make_char4(1, 2, 3, 4);
    __syncthreads();
    if (threadIdx.x == 63) mixed.z = *x;
    else out[threadIdx.x] = three[0] + three[1] + three[2] + mixed.x + mixed.y + mixed.w;
    __syncthreads();
    if (threadIdx.x == 63) out[63] = mixed.z;
}""")
def loads_that_the_compiler_widens(launch, random):
    assert_same(launch(1, 64, np.array([5, 6, 7], "f4"), np.zeros(64, "f4")), [64] * 63 + [5])


@kernel(
    """(const int* x, int* out) {
    __stcs(out + INDEX, __ldg(x) + __ldca(x + 1) + __ldcg(x + 2) + __ldcs(x + 3) + __ldcv(x + 4 + INDEX));
}"""
)
def cache_hints(launch, random):
    x = integers(random, 36)
    assert_same(launch(1, 32, x, np.zeros(32, "i4")), x[:4].sum() + x[4:])


@kernel("""(char* rows) {
    char own[21];
    memset(own, 7, 21);
    memcpy(own, rows + 21 * threadIdx.x + 1, threadIdx.x);
    memcpy(rows + 21 * threadIdx.x, own, 21);
}""")
def byte_copies(launch, random):
    rows = integers(random, (20, 21), "i1", 100)
    expected = np.where(np.arange(21) < np.arange(20)[:, None], np.roll(rows, -1, 1), 7)
    assert_same(launch(1, 20, rows), expected)


@kernel("""(int* out) {
    int count = threadIdx.x + 1, *own = (int*)malloc(count * sizeof(int));
    for (int i = 0; i < count; i++) own[i] = i;
    for (int i = 0; i < count; i++) add_to(&out[INDEX], own[count - 1 - i]);
    free(own);
}""")
def heap(launch, random):
    assert_same(launch(3, 40, np.zeros((3, 40), "i4")), np.arange(40).cumsum())


@kernel("""(unsigned* x) {
    unsigned steps = 0;
    for (unsigned n = x[INDEX]; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    x[INDEX] = steps;
}""")
def divergent_loop(launch, random):
    def steps(n):
        return 0 if n == 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

    assert_same(launch(2, 64, np.arange(1, 129, dtype="u4")), [steps(n) for n in range(1, 129)])


@kernel("""(int* out) {
    int n = INDEX, found = -1;
    for (int a = 1; a < n; a++) {
        if (a % 4 == 0) continue;
        for (int b = a; b < n; b++) {
            if (a * a + b * b > n) break;
            if (a * a + b * b == n) { found = 100 * a + b; goto done; }
        }
    }
done:
    out[n] = found;
}""")
def break_continue_goto(launch, random):
    pairs = [(a, b) for a in range(1, 15) if a % 4 for b in range(a, 15)]
    expected = [next((100 * a + b for a, b in pairs if a * a + b * b == n), -1) for n in range(200)]
    assert_same(launch(2, 100, np.zeros(200, "i4")), expected)


@kernel("""(int* x) {
    int v = x[INDEX];
    switch (v % 9) {
    case 0: v += 7; break;
    case 1: v *= 3;
    case 2: v ^= 21; break;
    case 3: return;
    case 4: v = fibonacci(v % 7); break;
    case 5: v /= 5; break;
    case 7: v = -v; break;
    default: v = 0;
    }
    x[INDEX] = v;
}""")
def switch_statement(launch, random):
    v = integers(random, 128)
    small = np.array([0, 1, 1, 2, 3, 5, 8])[v % 7]
    expected = np.choose(v % 9, [v + 7, v * 3 ^ 21, v ^ 21, v, small, v // 5, 0, -v, 0])
    assert_same(launch(1, 128, v), expected)


@kernel("""(int* out) {
    asm("{ T: .branchtargets A, B, C; brx.idx %1, T; A: mov.u32 %0, 10; bra E; B: mov.u32 %0, 20; bra E;"
        "C: mov.u32 %0, 30; E: }" : "=r"(out[threadIdx.x]) : "r"(threadIdx.x % 3));
}""")
def jump_table(launch, random):
    assert_same(launch(1, 36, np.zeros(36, "i4")), [10, 20, 30] * 12)


@kernel("(int* out) { out[threadIdx.x] = fibonacci(threadIdx.x % 10); }")
def recursion(launch, random):
    assert_same(launch(1, 40, np.zeros(40, "i4")), [0, 1, 1, 2, 3, 5, 8, 13, 21, 34] * 4)


@kernel(
    "(bool* out) { out[threadIdx.x] = threadIdx.x < 20 ? is_even(threadIdx.x % 10) : is_odd(threadIdx.x % 10); }"
)
def mutual_recursion(launch, random):
    assert_same(launch(1, 40, np.zeros(40, "?")), [1, 0] * 10 + [0, 1] * 10)


@kernel("""(const Record* records, double* out) {
    Record r = changed(records[INDEX], -3);
    out[INDEX] = r.weight + r.parts[0] + 10 * r.parts[1] + 100 * r.parts[2];
}""")
def struct_by_value(launch, random):
    records = np.zeros(45, RECORD)
    records["tag"], records["weight"] = integers(random, 45, below=3), whole_floats(random, 45)
    records["parts"] = integers(random, (45, 3))
    expected = -3 * records["weight"] + records["parts"] @ [1, 10, 100] - 3 * 10.0 ** records["tag"]
    assert_same(launch(1, 45, records.view("u1"), np.zeros(45)), expected)


@kernel("(int* x) { x[INDEX] = FUNCTIONS[threadIdx.x % 3](x[INDEX]); }")
def function_pointers(launch, random):
    x = integers(random, 60)
    expected = np.choose(np.arange(60) % 3, [2 * x, x * x, -x])
    assert_same(launch(1, 60, x), expected)


@kernel("""(int* x) {
    Shape* shape = x[INDEX] % 2 ? (Shape*)new Square : new Strip;
    shape->size = x[INDEX];
    x[INDEX] = shape->area();
    delete shape;
}""")
def virtual_functions(launch, random):
    x = integers(random, 50)
    assert_same(launch(1, 50, x.copy()), np.where(x % 2, x * x, 3 * x))


@kernel("(int* x) { x[INDEX] = from_neighbour(from_neighbour(x[INDEX]) * threadIdx.x); }")
def barrier_in_a_function(launch, random):
    x = integers(random, (2, 64))
    assert_same(launch(2, 64, x.copy()), x * np.arange(64)[::-1])


@kernel("""(int* x, int n) {
    __shared__ int kept[128];
    if (INDEX >= n) return;
    kept[threadIdx.x] = x[INDEX];
    __syncthreads();
    x[INDEX] += kept[threadIdx.x / 2];
}""")
def return_before_a_barrier(launch, random):
    x, i = integers(random, 170), np.arange(170)
    assert_same(launch(2, 128, x.copy(), 170), x + x[i // 128 * 128 + i % 128 // 2])


@kernel("""(int* x) {
    __shared__ int kept[96];
    kept[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    if (threadIdx.x >= 48) {
        x[threadIdx.x] = -1;
        return;
    }
    kept[threadIdx.x] += kept[threadIdx.x + 48];
    __syncthreads();
    x[threadIdx.x] = kept[47 - threadIdx.x];
}""")
def return_between_barriers(launch, random):
    x = integers(random, 96)
    assert_same(launch(1, 96, x.copy()), [*(x[:48] + x[48:])[::-1], *[-1] * 48])


@kernel("""(unsigned* x) {
    auto gcd = [](unsigned a, unsigned b) { while (b) { unsigned r = a % b; a = b, b = r; } return a; };
    x[INDEX] = gcd(x[INDEX], 5040);
}""")
def lambdas(launch, random):
    x = integers(random, 64, "u4", 10**6)
    assert_same(launch(1, 64, x.copy()), [math.gcd(each, 5040) for each in x])


@kernel("""(int* out) {
    long long start = clock64();
    __nanosleep(1000);
    assert(out != nullptr);
    *out = clock64() > start;
}""")
def clock_advances(launch, random):
    assert_same(launch(1, 1, np.zeros(1, "i4")), 1)


@kernel("""(const int* x, int* out, int n) {
    __shared__ int own;
    int t = threadIdx.x, sum = 0;
    if (t == 0) own = *x;
    __syncwarp();
    out[t] = t < 32 ? own + 1 : 5;
    if (t < 32 && own > 2) out[t] *= 2;
    for (int i = 0; i < n; i++)
        if (t == 1 && x[i]) sum += own;
    out[t] += sum;
}""")
def reads_that_the_compiler_hoists(launch, random):
    out = launch(1, 64, np.array([3, 0, 1], "i4"), np.zeros(64, "i4"), 3)
    assert_same(out, [8, 14] + [8] * 30 + [5] * 32)
