"""A matrix product in tiles of shared memory, timed with events."""

import math
import statistics

import numpy as np

from cuda.core import Device, EventOptions, LaunchConfig, Program, ProgramOptions, launch
from cuda.core.utils import StridedMemoryView

SOURCE = """
// c (m by n) = a (m by k) times b (k by n), all in row-major order.
extern "C" __global__ void multiply(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
"""
TILE = 16
M, N, K = 1000, 900, 1100
REPEATS = 11


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    options = ProgramOptions(define_macro=("TILE", str(TILE)))
    multiply = Program(SOURCE, "c++", options).compile("cubin").get_kernel("multiply")

    random = np.random.default_rng(0)
    a, b = random.random((M, K), np.float32), random.random((K, N), np.float32)
    c = np.zeros((M, N), np.float32)

    # A view gives a buffer a shape and a dtype, which copies then check.
    a_gpu, b_gpu, c_gpu = (
        StridedMemoryView.from_buffer(
            device.allocate(matrix.nbytes, stream=stream), matrix.shape, dtype=matrix.dtype
        )
        for matrix in (a, b, c)
    )
    a_gpu.copy_from(StridedMemoryView.from_dlpack(a), stream)
    b_gpu.copy_from(StridedMemoryView.from_dlpack(b), stream)

    config = LaunchConfig(grid=(math.ceil(N / TILE), math.ceil(M / TILE)), block=(TILE, TILE))
    timed = EventOptions(timing_enabled=True)
    milliseconds = []
    for _ in range(REPEATS):
        start = stream.record(options=timed)
        launch(stream, config, multiply, a_gpu, b_gpu, c_gpu, M, N, K)
        end = stream.record(options=timed)
        end.sync()
        milliseconds.append(end - start)
    c_gpu.copy_to(StridedMemoryView.from_dlpack(c), stream)  # a copy to the host waits

    np.testing.assert_allclose(c, a @ b, rtol=1e-4)
    median = statistics.median(milliseconds)  # not the mean: the first launch loads the kernel
    print(f"{M}x{K} times {K}x{N}: {median:.3f} ms, {2 * M * N * K / median / 1e6:,.0f} GFLOP/s")


if __name__ == "__main__":
    main()
