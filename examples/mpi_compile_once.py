"""An MPI job that integrates for pi. Rank 0 compiles the kernel, and sends it to the others.

mpiexec -n 4 python -m mpi4py mpi_compile_once.py
"""

import numpy as np
from mpi4py import MPI

from cuda.core import Device, ObjectCode, Program, ProgramOptions

SOURCE = """
// The midpoint rule for 4 / (1 + x^2) from 0 to 1. The threads of all ranks take turns.
extern "C" __global__ void integrate(double* sums, int steps, int rank, int ranks) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    double sum = 0;
    for (int step = rank * threads + thread; step < steps; step += ranks * threads) {
        double x = (step + 0.5) / steps;
        sum += 4 / (1 + x * x);
    }
    sums[thread] = sum / steps;
}
"""
STEPS = 10_000_000
GRID = 128
BLOCK = 256


def compile_for_all(world: MPI.Intracomm, arch: str) -> ObjectCode:
    """Rank 0 compiles once for each kind of GPU in the job. An ObjectCode can be pickled."""
    wanted = set(world.allgather(arch))
    codes: dict[str, ObjectCode] = {}
    if world.rank == 0:
        for each in wanted:
            codes[each] = Program(SOURCE, "c++", ProgramOptions(arch=each)).compile("cubin")
    codes = world.bcast(codes, root=0)
    return codes[arch]


def main() -> None:
    world = MPI.COMM_WORLD
    rank_on_host = world.Split_type(MPI.COMM_TYPE_SHARED).rank
    devices = Device.get_all_devices()
    device = devices[rank_on_host % len(devices)]
    device.set_current()
    integrate = compile_for_all(world, f"sm_{device.arch}").get_kernel("integrate")

    sums = device.zeros(GRID * BLOCK)
    integrate[GRID, BLOCK](sums, STEPS, world.rank, world.size)
    pi = world.allreduce(sums.get().sum())

    np.testing.assert_allclose(pi, np.pi, rtol=1e-12)
    if world.rank == 0:
        print(f"{world.size} ranks found pi = {pi:.10f}")


if __name__ == "__main__":
    main()
