"""One C++ template, instantiated from Python for several types and operations."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuda.core import Device, Kernel, Program

SOURCE = """
struct Sum {
    template <class T> __device__ static T combine(T a, T b) { return a + b; }
};
struct Max {
    template <class T> __device__ static T combine(T a, T b) { return a > b ? a : b; }
};

// Writes one result per block. Block, the number of threads, is a power of two.
template <class T, class Operation, int Block>
__global__ void reduce(const T* values, size_t count, T identity, T* results) {
    __shared__ T partial[Block];
    T mine = identity;
    for (size_t i = blockIdx.x * Block + threadIdx.x; i < count; i += gridDim.x * Block)
        mine = Operation::combine(mine, values[i]);
    partial[threadIdx.x] = mine;

    for (int half = Block / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] = Operation::combine(partial[threadIdx.x], partial[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) results[blockIdx.x] = partial[0];
}
"""
GRID = 128
BLOCK = 256


def reduce(kernel: Kernel, values: NDArray[Any], identity: float) -> Any:
    """Reduce `values` to one result per block, then those results to one."""
    device = Device()
    partials, result = device.empty(GRID, values.dtype), device.zeros((), values.dtype)
    # The launch converts `identity` to T, whichever type that is.
    kernel[GRID, BLOCK](device.asarray(values), values.size, identity, partials)
    kernel[1, BLOCK](partials, GRID, identity, result)
    return result.get()


def main() -> None:
    random = np.random.default_rng(0)
    integers = random.integers(1000, size=1_000_003, dtype=np.int32)
    reals = random.random(1_000_003)
    negatives = -1 - reals.astype(np.float32)
    cases: dict[str, tuple[NDArray[Any], float, Any]] = {
        f"reduce<int, Sum, {BLOCK}>": (integers, 0, integers.sum()),
        f"reduce<double, Sum, {BLOCK}>": (reals, 0, reals.sum()),
        f"reduce<float, Max, {BLOCK}>": (negatives, -np.inf, negatives.max()),
    }

    code = Program(SOURCE, "c++").compile("cubin", name_expressions=list(cases))
    for name, (values, identity, expected) in cases.items():
        result = reduce(code.get_kernel(name), values, identity)
        np.testing.assert_allclose(result, expected, rtol=1e-12)
        print(f"{name} = {result}")


if __name__ == "__main__":
    main()
