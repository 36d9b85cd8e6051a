"""One C++ template, instantiated from Python for several types and operations."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuda.core import Buffer, Device, Kernel, LaunchConfig, Program, Stream, launch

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


def as_buffer(array: NDArray[Any]) -> Buffer:
    """The memory of a contiguous array, for copies."""
    return Buffer.from_handle(array.ctypes.data, array.nbytes, owner=array)


def reduce(stream: Stream, kernel: Kernel, values: NDArray[Any], identity: float) -> Any:
    """Reduce `values` to one result per block, then those results to one."""
    result = np.zeros(1, values.dtype)
    with (
        stream.device.allocate(values.nbytes, stream=stream) as inputs,
        stream.device.allocate(GRID * values.itemsize, stream=stream) as partials,
        stream.device.allocate(values.itemsize, stream=stream) as output,
    ):
        inputs.copy_from(as_buffer(values), stream=stream)
        # launch converts `identity` to T, whichever type that is.
        many, one = LaunchConfig(grid=GRID, block=BLOCK), LaunchConfig(grid=1, block=BLOCK)
        launch(stream, many, kernel, inputs, values.size, identity, partials)
        launch(stream, one, kernel, partials, GRID, identity, output)
        output.copy_to(as_buffer(result), stream=stream)
    stream.sync()
    return result[0]


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()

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
        result = reduce(stream, code.get_kernel(name), values, identity)
        np.testing.assert_allclose(result, expected, rtol=1e-12)
        print(f"{name} = {result}")


if __name__ == "__main__":
    main()
