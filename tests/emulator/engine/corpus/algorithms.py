"""Whole kernels of the kinds that people write."""

import numpy as np

from .cases import Group, Tolerance, assert_near, assert_same, integers, whole_floats

group = Group("algorithms")
kernel = group.kernel


@kernel("""(float a, const float* x, float* y, int n) {
    if (INDEX < n) y[INDEX] += a * x[INDEX];
}""")
def saxpy(launch, random):
    x, y = random.random((2, 100_003), "f4")
    expected = x.astype(np.longdouble) * 2.5 + y
    assert_same(launch(391, 256, np.float32(2.5), x, y, len(x)), expected)


@kernel("""(const double* x, double* y, long long n) {
    for (long long i = INDEX; i < n; i += gridDim.x * blockDim.x) y[i] = x[n - 1 - i] / 3;
}""")
def grid_stride(launch, random):
    x = random.random(5001)
    assert_same(launch(3, 100, x, np.zeros_like(x), np.int64(len(x))), x[::-1] / 3)


@kernel("""(const float* a, const float* b, float* c, int m, int n, int k) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = INDEX;
    if (row >= m || column >= n) return;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}""")
def naive_matmul(launch, random):
    a, b = whole_floats(random, (21, 13)), whole_floats(random, (13, 19))
    assert_same(launch((3, 3), (8, 8), a, b, np.zeros((21, 19), "f4"), 21, 19, 13), a @ b + 0)


@kernel("""(const float* a, const float* b, float* c, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int t = 0; t < n; t += 16) {
        left[y][x] = row < n && t + x < n ? a[row * n + t + x] : 0;
        right[y][x] = column < n && t + y < n ? b[(t + y) * n + column] : 0;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < n && column < n) c[row * n + column] = sum;
}""")
def tiled_matmul(launch, random):
    a, b = random.random((2, 50, 50), "f4")
    expected = np.zeros_like(a)
    for k in range(50):
        expected = (np.outer(a[:, k].astype(np.longdouble), b[k]) + expected).astype("f4")
    assert_same(launch((4, 4), (16, 16), a, b, np.zeros_like(a), 50), expected)


@kernel("""(const int* in, int* out, int n) {
    __shared__ int tile[32][33];
    for (int j = threadIdx.y; j < 32; j += 8)
        tile[j][threadIdx.x] = in[(blockIdx.y * 32 + j) * n + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int j = threadIdx.y; j < 32; j += 8)
        out[(blockIdx.x * 32 + j) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][j];
}""")
def transpose(launch, random):
    x = integers(random, (96, 96))
    assert_same(launch((3, 3), (32, 8), x, np.zeros_like(x), 96), x.T)


@kernel("""(const float* x, float* out) {
    extern __shared__ float partial[];
    partial[threadIdx.x] = x[INDEX];
    for (int step = blockDim.x / 2; step; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}""")
def tree_reduction(launch, random):
    x = expected = random.random((5, 1024), "f4")
    while expected.shape[1] > 1:
        expected = np.add(*np.split(expected, 2, axis=1))
    assert_same(launch(5, 1024, x, np.zeros((5, 1), "f4"), shmem_size=4096), expected)


@kernel("""(const int* x, int* out) {
    __shared__ int partial[64];
    partial[threadIdx.x] = x[INDEX];
    __syncthreads();
    if (threadIdx.x < 32)
        for (int step = 32; step; step /= 2) {
            int sum = partial[threadIdx.x] + partial[threadIdx.x + step];
            __syncwarp();
            partial[threadIdx.x] = sum;
            __syncwarp();
        }
    if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}""")
def syncwarp_reduction(launch, random):
    x = integers(random, (4, 64))
    assert_same(launch(4, 64, x, np.zeros(4, "i4")), x.sum(1))


@kernel(
    """(const float* x, float* total) {
    float sum = x[INDEX];
    for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}""",
    tolerance=Tolerance(ulps=64),
)
def shuffle_reduction(launch, random):
    x = random.random(2048, "f4")
    assert_near(launch(8, 256, x, np.zeros(1, "f4")), [x.sum(dtype="f8")], Tolerance(ulps=32))


@kernel("""(const int* x, volatile int* partial, unsigned* done, int* total) {
    __shared__ int sum;
    __shared__ bool last;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, x[INDEX]);
    __syncthreads();
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (last && threadIdx.x < gridDim.x) atomicAdd(total, partial[threadIdx.x]);
}""")
def last_block_reduction(launch, random):
    x = integers(random, 100 * 128)
    assert_same(
        launch(100, 128, x, np.zeros(100, "i4"), np.zeros(1, "u4"), np.zeros(1, "i4")), x.sum()
    )


@kernel("""(const float* x, int* where, int n) {
    __shared__ float best[128];
    __shared__ int place[128];
    int t = threadIdx.x, own = t;
    for (int i = t; i < n; i += 128)
        if (x[i] > x[own]) own = i;
    best[t] = x[own], place[t] = own;
    for (int step = 1; step < 128; step *= 2) {
        __syncthreads();
        if (t % (2 * step) == 0 && best[t + step] > best[t]) best[t] = best[t + step], place[t] = place[t + step];
    }
    if (t == 0) *where = place[0];
}""")
def argmax(launch, random):
    x = random.permutation(3001).astype("f4")
    assert_same(launch(1, 128, x, np.zeros(1, "i4"), len(x)), x.argmax())


@kernel("""(int* x) {
    __shared__ int buffers[2][256];
    int t = threadIdx.x, side = 0;
    buffers[0][t] = x[INDEX];
    for (int step = 1; step < 256; step *= 2, side ^= 1) {
        __syncthreads();
        buffers[side ^ 1][t] = buffers[side][t] + (t >= step ? buffers[side][t - step] : 0);
    }
    x[INDEX] = buffers[side][t];
}""")
def hillis_steele_scan(launch, random):
    x = integers(random, (3, 256))
    assert_same(launch(3, 256, x.copy()), x.cumsum(1))


@kernel("""(int* x) {
    __shared__ int tree[256];
    int t = threadIdx.x;
    tree[t] = x[t], tree[t + 128] = x[t + 128];
    for (int step = 1; step < 256; step *= 2) {
        __syncthreads();
        int i = (t + 1) * 2 * step - 1;
        if (i < 256) tree[i] += tree[i - step];
    }
    if (t == 0) tree[255] = 0;
    for (int step = 128; step; step /= 2) {
        __syncthreads();
        int i = (t + 1) * 2 * step - 1;
        if (i < 256) {
            int left = tree[i - step];
            tree[i - step] = tree[i], tree[i] += left;
        }
    }
    __syncthreads();
    x[t] = tree[t], x[t + 128] = tree[t + 128];
}""")
def blelloch_scan(launch, random):
    x = integers(random, 256)
    assert_same(launch(1, 128, x.copy()), x.cumsum() - x)


@kernel("""(unsigned* tickets, volatile long long* totals, int* x) {
    unsigned tile = __shfl_sync(~0u, threadIdx.x ? 0 : atomicAdd(tickets, 1), 0);
    int sum = x[tile * 32 + threadIdx.x];
    for (int step = 1; step < 32; step *= 2) {
        int other = __shfl_up_sync(~0u, sum, step);
        if (threadIdx.x >= step) sum += other;
    }
    long long before = 0;
    if (tile) while ((before = totals[tile - 1]) < 0) {}
    if (threadIdx.x == 31) totals[tile] = before + sum;
    x[tile * 32 + threadIdx.x] = before + sum;
}""")
def chained_scan(launch, random):
    x = integers(random, 300 * 32)
    assert_same(launch(300, 32, np.zeros(1, "u4"), np.full(300, -1, "i8"), x.copy()), x.cumsum())


@kernel("""(const unsigned char* x, unsigned* counts, int n) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = INDEX; i < n; i += gridDim.x * 256) atomicAdd(&own[x[i]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}""")
def histogram(launch, random):
    x = integers(random, 50_000, "u1", 256)
    assert_same(launch(16, 256, x, np.zeros(256, "u4"), len(x)), np.bincount(x, minlength=256))


@kernel("""(float* x) {
    __shared__ float keys[512];
    unsigned t = threadIdx.x;
    keys[t] = x[INDEX];
    __syncthreads();
    for (unsigned size = 2; size <= 512; size *= 2)
        for (unsigned step = size / 2; step; step /= 2) {
            unsigned other = t ^ step;
            if (other > t && (keys[t] > keys[other]) == !(t & size)) {
                float kept = keys[t];
                keys[t] = keys[other], keys[other] = kept;
            }
            __syncthreads();
        }
    x[INDEX] = keys[t];
}""")
def bitonic_sort(launch, random):
    x = random.standard_normal((2, 512), "f4")
    assert_same(launch(2, 512, x.copy()), np.sort(x))


@kernel("""(unsigned short* x) {
    __shared__ unsigned short keys[32];
    unsigned key = x[INDEX], below = (1u << threadIdx.x) - 1;
    for (int bit = 0; bit < 16; bit++) {
        unsigned ones = __ballot_sync(~0u, key >> bit & 1);
        keys[key >> bit & 1 ? __popc(~ones) + __popc(ones & below) : __popc(~ones & below)] = key;
        __syncwarp();
        key = keys[threadIdx.x];
        __syncwarp();
    }
    x[INDEX] = key;
}""")
def radix_sort(launch, random):
    x = integers(random, (4, 32), "u2", 65536)
    assert_same(launch(4, 32, x.copy()), np.sort(x))


@kernel("""(short* x) {
    short own[23];
    for (int i = 0; i < 23; i++) {
        short key = x[INDEX * 23 + i];
        int j = i;
        for (; j && own[j - 1] > key; j--) own[j] = own[j - 1];
        own[j] = key;
    }
    for (int i = 0; i < 23; i++) x[INDEX * 23 + i] = own[i];
}""")
def insertion_sort(launch, random):
    x = integers(random, (70, 23), "i2") - 500
    assert_same(launch(2, 35, x.copy()), np.sort(x))


@kernel("""(const int* x, int* out) {
    __shared__ int window[128 + 6];
    window[threadIdx.x + 3] = x[INDEX + 3];
    if (threadIdx.x < 3) window[threadIdx.x] = x[INDEX], window[threadIdx.x + 131] = x[INDEX + 131];
    __syncthreads();
    int sum = 0;
    for (int i = 0; i < 7; i++) sum += (i + 1) * window[threadIdx.x + i];
    out[INDEX] = sum;
}""")
def stencil_1d(launch, random):
    x = integers(random, 512 + 6)
    assert_same(launch(4, 128, x, np.zeros(512, "i4")), np.correlate(x, np.arange(1, 8)))


@kernel("""(const double* u, double* out, int n) {
    int x = INDEX + 1, y = blockIdx.y * blockDim.y + threadIdx.y + 1, z = blockIdx.z * blockDim.z + threadIdx.z + 1;
    if (max(x, max(y, z)) >= n - 1) return;
    int i = (z * n + y) * n + x;
    out[i] = (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]) / 6;
}""")
def stencil_3d(launch, random):
    u = random.random((13, 13, 13))
    expected = sum(np.roll(u, step, axis) for axis in (2, 1, 0) for step in (1, -1)) / 6
    out = launch((3, 4, 6), (5, 3, 2), u, np.zeros_like(u), 13)
    assert_same(out, np.pad(expected[1:-1, 1:-1, 1:-1], 1))


@kernel("""(unsigned char* board) {
    __shared__ unsigned char cells[16][16];
    int x = threadIdx.x, y = threadIdx.y, alive = board[y * 16 + x];
    for (int step = 0; step < 5; step++) {
        cells[y][x] = alive;
        __syncthreads();
        int around = -alive;
        for (int i = 0; i < 9; i++) around += cells[(y + i / 3 + 15) % 16][(x + i % 3 + 15) % 16];
        alive = around == 3 || (alive && around == 2);
        __syncthreads();
    }
    board[y * 16 + x] = alive;
}""")
def game_of_life(launch, random):
    board = start = integers(random, (16, 16), "u1", 2)
    for _ in range(5):
        around = sum(np.roll(board, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1)) - board
        board = ((around == 3) | (board == 1) & (around == 2)).astype("u1")
    assert_same(launch(1, (16, 16), start), board)


@kernel(
    """(float* rows, int n) {
    float* row = rows + blockIdx.x * n;
    float top = -1e30f, sum = 0;
    for (int i = threadIdx.x; i < n; i += 32) top = fmaxf(top, row[i]);
    for (int step = 16; step; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
    for (int i = threadIdx.x; i < n; i += 32) sum += expf(row[i] - top);
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    for (int i = threadIdx.x; i < n; i += 32) row[i] = expf(row[i] - top) / sum;
}""",
    tolerance=Tolerance(ulps=16),
)
def softmax(launch, random):
    x = random.standard_normal((6, 100), "f4")
    powers = np.exp((x - x.max(1, keepdims=True)).astype("f8"))
    assert_near(launch(6, 32, x, 100), powers / powers.sum(1, keepdims=True), Tolerance(ulps=8))


@kernel("""(float* x) {
    __shared__ float sums[2][4];
    float value = x[INDEX], sum = value, squares = value * value;
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step), squares += __shfl_down_sync(~0u, squares, step);
    if (threadIdx.x % 32 == 0) sums[0][threadIdx.x / 32] = sum, sums[1][threadIdx.x / 32] = squares;
    __syncthreads();
    float mean = (sums[0][0] + sums[0][1] + sums[0][2] + sums[0][3]) / 128;
    x[INDEX] = (value - mean) / sqrtf((sums[1][0] + sums[1][1] + sums[1][2] + sums[1][3]) / 128 - mean * mean);
}""")
def layer_norm(launch, random):
    x = random.standard_normal((3, 128), "f4")
    expected = (x - x.mean(1, "f8", keepdims=True)) / x.std(1, "f8", keepdims=True)
    assert_near(launch(3, 128, x), expected, Tolerance(absolute=2e-6))


@kernel(
    """(const float4* bodies, float3* pull) {
    __shared__ float4 tile[64];
    float4 own = tile[threadIdx.x] = bodies[threadIdx.x];
    __syncthreads();
    float3 sum = {};
    for (float4 other : tile) {
        float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
        float inverse = rsqrtf(x * x + y * y + z * z + 0.25f), scale = other.w * inverse * inverse * inverse;
        sum.x += x * scale, sum.y += y * scale, sum.z += z * scale;
    }
    pull[threadIdx.x] = sum;
}""",
    tolerance=Tolerance(absolute=1e-4),
)
def n_body(launch, random):
    bodies = random.random((64, 4), "f4")
    apart = bodies[None, :, :3].astype("f8") - bodies[:, None, :3]
    scale = bodies[:, 3] * ((apart**2).sum(2) + 0.25) ** -1.5
    out = launch(1, 64, bodies, np.zeros((64, 3), "f4"))
    assert_near(out, (apart * scale[..., None]).sum(1), Tolerance(absolute=5e-5))


@kernel("""(const double2* twiddles, double2* x) {
    __shared__ double2 data[128];
    int t = threadIdx.x;
    data[__brev(t) >> 25] = x[t], data[__brev(t + 64) >> 25] = x[t + 64];
    for (int span = 1; span < 128; span *= 2) {
        __syncthreads();
        int i = t / span * 2 * span + t % span;
        double2 w = twiddles[t % span * (64 / span)], a = data[i], b = data[i + span];
        double2 c = {w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x};
        data[i] = {a.x + c.x, a.y + c.y}, data[i + span] = {a.x - c.x, a.y - c.y};
    }
    __syncthreads();
    x[t] = data[t], x[t + 64] = data[t + 64];
}""")
def fft(launch, random):
    x, twiddles = random.random(256), np.exp(-2j * np.pi * np.arange(64) / 128).view("f8")
    expected = np.fft.fft(x.view("c16")).view("f8")
    assert_near(launch(1, 64, twiddles, x), expected, Tolerance(absolute=1e-13))


@kernel("""(const int* starts, const int* columns, const float* values, const float* x, float* y) {
    float sum = 0;
    for (int i = starts[INDEX]; i < starts[INDEX + 1]; i++) sum += values[i] * __ldg(&x[columns[i]]);
    y[INDEX] = sum;
}""")
def sparse_product(launch, random):
    dense, x = (
        whole_floats(random, (96, 80)) * (random.random((96, 80)) < 0.2),
        whole_floats(random, 80),
    )
    rows, columns = np.nonzero(dense)
    starts = np.searchsorted(rows, np.arange(97)).astype("i4")
    out = launch(2, 48, starts, columns.astype("i4"), dense[rows, columns], x, np.zeros(96, "f4"))
    assert_same(out, dense @ x + 0)


@kernel("""(const int* sorted, int n, int* keys) {
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < keys[INDEX]) low = middle + 1;
        else high = middle;
    }
    keys[INDEX] = low;
}""")
def binary_search(launch, random):
    ordered, keys = np.sort(integers(random, 777)), integers(random, 200)
    assert_same(launch(2, 100, ordered, 777, keys.copy()), np.searchsorted(ordered, keys))


@kernel("""(const int* x, int* out) {
    __shared__ int counts[8];
    int value = x[threadIdx.x], lane = threadIdx.x % 32;
    unsigned kept = __ballot_sync(~0u, value % 3 == 0);
    if (lane == 0) counts[threadIdx.x / 32] = __popc(kept);
    __syncthreads();
    int place = __popc(kept & ((1u << lane) - 1));
    for (int warp = 0; warp < threadIdx.x / 32; warp++) place += counts[warp];
    if (value % 3 == 0) out[place] = value;
}""")
def compaction(launch, random):
    x = integers(random, 256)
    assert_same(launch(1, 256, x, np.zeros_like(x[x % 3 == 0])), x[x % 3 == 0])


@kernel("""(int* steps) {
    double real = -2 + threadIdx.x / 16., imaginary = -1 + blockIdx.x / 8., x = 0, y = 0;
    int count = 0;
    for (; count < 60 && fma(x, x, __dmul_rn(y, y)) < 4.01; count++) {
        double next = x * x - y * y + real;
        y = 2 * x * y + imaginary, x = next;
    }
    steps[INDEX] = count;
}""")
def mandelbrot(launch, random):
    c = (-2 + np.arange(48) / 16) + 1j * (-1 + np.arange(16) / 8)[:, None]
    z, inside, steps = np.zeros_like(c), np.ones(c.shape, bool), np.zeros(c.shape, "i4")
    for _ in range(60):
        inside &= abs(z) ** 2 < 4.01
        steps += inside
        z = z * z + c
    assert_same(launch(16, 48, np.zeros_like(steps)), steps)


@kernel("""(const bool* edges, int* depths) {
    __shared__ bool changed;
    int t = threadIdx.x;
    for (int depth = 0;; depth++) {
        if (t == 0) changed = false;
        bool reached = false;
        for (int from = 0; from < 64; from++) reached |= depths[from] == depth && edges[from * 64 + t];
        __syncthreads();
        if (reached && depths[t] < 0) depths[t] = depth + 1, changed = true;
        __syncthreads();
        if (!changed) break;
        __syncthreads();
    }
}""")
def breadth_first_search(launch, random):
    edges, depths = random.random((64, 64)) < 0.06, np.array([0] + [-1] * 63, "i4")
    expected = depths.copy()
    for depth in range(64):
        expected[edges[expected == depth].any(0) & (expected < 0)] = depth + 1
    assert expected.max() > 2
    assert_same(launch(1, 64, edges, depths), expected)


@kernel("""(unsigned long long* x) {
    unsigned long long state = x[INDEX];
    for (int i = 0; i < 9; i++) {
        state += 0x9E3779B97F4A7C15;
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9;
        state ^= state << 13 | state >> 51;
    }
    x[INDEX] = state;
}""")
def hashing(launch, random):
    start = x = random.integers(0, 2**64, 99, "u8")
    for _ in range(9):
        x = x + 0x9E3779B97F4A7C15
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9
        x = x ^ (x << 13 | x >> 51)
    assert_same(launch(1, 99, start), x)
