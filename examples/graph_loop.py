"""A captured graph that repeats Newton's method until the GPU finds that it has converged."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, launch

SOURCE = """
// The driver supplies this function when it loads the code.
extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned);

struct Progress { int steps, unsettled; };

extern "C" __global__ void refine(double* roots, const double* squares, int count, Progress* progress) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    double better = (roots[i] + squares[i] / roots[i]) / 2;
    if (fabs(better - roots[i]) > 1e-12 * better) progress->unsettled = 1;
    roots[i] = better;
}

extern "C" __global__ void decide(cudaGraphConditionalHandle again, Progress* progress, int max_steps) {
    progress->steps += 1;
    cudaGraphSetConditional(again, progress->unsettled && progress->steps < max_steps);
    progress->unsettled = 0;
}
"""
COUNT = 1000
BLOCK = 256
MAX_STEPS = 100


def pinned(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array in host memory that kernels can use too."""
    buffer = LegacyPinnedMemoryResource().allocate(count * np.dtype(dtype).itemsize)
    return np.from_dlpack(buffer).view(dtype)


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    code = Program(SOURCE, "c++").compile("cubin")
    refine, decide = code.get_kernel("refine"), code.get_kernel("decide")
    roots, squares = pinned(COUNT, np.float64), pinned(COUNT, np.float64)
    progress = pinned(2, np.int32)

    # Launches on a builder are recorded, not run.
    builder = device.create_graph_builder().begin_building()
    again = builder.create_condition(default_value=1)
    body = builder.while_loop(again).begin_building()
    config = LaunchConfig(grid=math.ceil(COUNT / BLOCK), block=BLOCK)
    launch(body, config, refine, roots, squares, COUNT, progress)
    launch(body, LaunchConfig(grid=1, block=1), decide, again, progress, MAX_STEPS)
    body.end_building()
    graph = builder.end_building().complete()

    # The same graph takes as many steps as its data needs, with no call from the host between them.
    for largest in (1e2, 1e12):
        squares[:] = np.linspace(1, largest, COUNT)
        roots[:] = 1
        progress[:] = 0
        graph.launch(stream)
        stream.sync()
        np.testing.assert_allclose(roots, np.sqrt(squares), rtol=1e-12)
        print(f"Square roots up to {largest:g} took {progress[0]} steps")


if __name__ == "__main__":
    main()
