"""A captured graph that repeats Newton's method until the GPU finds that it has converged."""

import math

import numpy as np

from cuda.core import Device, Program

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


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    code = Program(SOURCE, "c++").compile("cubin")
    refine, decide = code.get_kernel("refine"), code.get_kernel("decide")
    roots, squares = device.empty(COUNT), device.empty(COUNT)
    progress = device.empty(2, np.int32)

    # In a builder's block, work is recorded and not run.
    with device.create_graph_builder() as builder:
        roots.fill(1)
        progress.fill(0)
        again = builder.create_condition(default_value=1)
        with builder.while_loop(again):
            refine[math.ceil(COUNT / BLOCK), BLOCK](roots, squares, COUNT, progress)
            decide[1, 1](again, progress, MAX_STEPS)
    graph = builder.complete()

    # The same graph takes as many steps as its data needs, with no call from the host between them.
    for largest in (1e2, 1e12):
        inputs = np.linspace(1, largest, COUNT)
        squares.set(inputs)
        graph.launch(stream)
        np.testing.assert_allclose(roots.get(), np.sqrt(inputs), rtol=1e-12)
        print(f"Square roots up to {largest:g} took {progress[0].get()} steps")


if __name__ == "__main__":
    main()
