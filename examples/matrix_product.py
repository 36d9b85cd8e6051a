"""A matrix product in tiles of shared memory, whose size is tuned by timing.

Usage: matrix_product.py [M N K]. On the emulated device, try 100 90 110.
"""

import sys
from math import ceil

import numpy as np
from numpy.typing import NDArray

from cuda.core import Device, Program
from cuda.core.utils import Timing, time_gpu

SOURCE = """
// c (m by n) = a (m by k) times b (k by n), all in row-major order.
template <int TILE>
__global__ void multiply(const float* a, const float* b, float* c, int m, int n, int k) {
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
M, N, K = map(int, sys.argv[1:] or (1000, 900, 1100))
Matrix = NDArray[np.float32]


def tuned_product(a: Matrix, b: Matrix) -> tuple[Matrix, int, Timing]:
    """The product, the best size of tile, and its timing."""
    device, code = Device(), Program(SOURCE, "c++").compile("cubin")
    c = device.zeros((M, N), np.float32)
    args = device.asarray(a), device.asarray(b), c, M, N, K
    kernels = {tile: code.get_kernel(f"multiply<{tile}>") for tile in (8, 16, 32)}
    runs = {t: kernel[(ceil(N / t), ceil(M / t)), (t, t)] for t, kernel in kernels.items()}
    timing, best = min((time_gpu(run, *args), tile) for tile, run in runs.items())
    runs[best](*args)
    return c.get(), best, timing


def main() -> None:
    random = np.random.default_rng(0)
    a, b = random.random((M, K), np.float32), random.random((K, N), np.float32)
    c, tile, timing = tuned_product(a, b)

    np.testing.assert_allclose(c, a @ b, rtol=1e-4)
    speed = f"{timing.median * 1e3:.3f} ms, {2 * M * N * K / timing.median / 1e9:,.0f} GFLOP/s"
    print(f"{M}x{K} times {K}x{N} in tiles of {tile}: {speed}")


if __name__ == "__main__":
    main()
