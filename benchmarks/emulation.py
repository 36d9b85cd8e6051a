"""Times the emulator beside Numba's simulator, and beside the same loops compiled by LLVM.

Each time is the best of several runs of one launch and its synchronisation, with the result checked.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[0] = str(ROOT)

from benchmarks.emulated_work import WORKLOADS, Workload, best_time  # noqa: E402

LEAST_RATIO = 100
MOST_GROWTH = (
    1.5  # Of the time for each block, from the smallest of the growing grids to the largest.
)
SOURCE = """
extern "C" __global__ void saxpy(const float* x, const float* y, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2 * x[i] + y[i];
}

extern "C" __global__ void matmul(const float* x, const float* y, float* out, int n) {
    __shared__ float left[16][16], right[16][16];
    int i = threadIdx.y, j = threadIdx.x, row = blockIdx.y * 16 + i, column = blockIdx.x * 16 + j;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[i][j] = x[row * n + start + j];
        right[i][j] = y[(start + i) * 16 * gridDim.x + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[i][k] * right[k][j];
        __syncthreads();
    }
    out[row * 16 * gridDim.x + column] = sum;
}
"""


class Emulator:
    def __init__(self) -> None:
        os.environ["CUDA_PYTHON_DEVICE"] = "cpu"
        from cuda.core import Device, Program

        self.device = Device()
        self.device.set_current()
        self.code = Program(SOURCE, "c++").compile("cubin")
        start = time.perf_counter()
        self.kernels = {name: self.code.get_kernel(name) for name in WORKLOADS}
        self.load_time = time.perf_counter() - start

    def time(self, work: Workload) -> float:
        x, y, out = map(self.device.asarray, (work.x, work.y, work.expected * 0))

        def run() -> None:
            self.kernels[work.name][work.grid, work.block](x, y, out, work.n)
            self.device.sync()

        seconds = best_time(run, 7)
        work.check(out.get())
        return seconds


def ask_numba(python: str, side: str) -> dict[str, float]:
    environment = {**os.environ, "NUMBA_ENABLE_CUDASIM": "1"}
    command = [python, "-m", "benchmarks.numba_worker", side]
    worker = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if worker.returncode:
        raise SystemExit(
            f"{worker.stderr}\nerror: Numba failed in {python}; --numba takes a Python that has it."
        )
    figures: dict[str, float] = json.loads(worker.stdout)
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--numba", default=sys.executable, metavar="PYTHON", help="a Python that has Numba"
    )
    python = parser.parse_args().numba
    simulator, llvm, emulator = (
        ask_numba(python, "simulator"),
        ask_numba(python, "llvm"),
        Emulator(),
    )
    missed = []

    print(f"Milliseconds, on {os.cpu_count()} cores\n")
    print(
        "| Kernel, 16 blocks of 256 threads | Emulator | Numba's simulator | Ratio |\n|---|--:|--:|--:|"
    )
    for name, make in WORKLOADS.items():
        ours = emulator.time(make(16))
        print(
            f"| {name} | {ours * 1e3:.2f} | {simulator[name] * 1e3:.0f} | {simulator[name] / ours:.0f} |"
        )
        if simulator[name] / ours < LEAST_RATIO:
            missed.append(f"{name} is not {LEAST_RATIO} times as fast as the simulator")

    sizes = 256, 1024, 4096
    print(
        f"\n| Blocks | {' | '.join(map(str, sizes))} | Growth for each block |\n|---|--:|--:|--:|--:|"
    )
    largest = {}
    for name, make in WORKLOADS.items():
        times = [emulator.time(make(blocks)) for blocks in sizes]
        growth, largest[name] = times[-1] / sizes[-1] / (times[0] / sizes[0]), times[-1]
        print(f"| {name} | {' | '.join(f'{each * 1e3:.1f}' for each in times)} | {growth:.2f} |")
        if growth > MOST_GROWTH:
            missed.append(f"the time of {name} grows faster than its grid")

    print("\n| | Emulator | LLVM, one core, checking bounds alone |\n|---|--:|--:|")
    print(
        f"| Loading both kernels | {emulator.load_time * 1e3:.1f} | {llvm['compile'] * 1e3:.0f} |"
    )
    for name in WORKLOADS:
        print(f"| {name}, 4096 blocks | {largest[name] * 1e3:.1f} | {llvm[name] * 1e3:.1f} |")
    for target in missed:
        print(f"missed: {target}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
