"""The processes that compiling.py times. Each imports its package only once the clock runs.

Usage: compile_worker.py ours|cupy|no-gpu [KERNELS.cubin]    prints two times, in ms
       compile_worker.py serve                               compiles each line of JSON it reads
"""

import ctypes
import json
import sys
import time
from collections.abc import Callable

from benchmarks.first_use import start_driver

THREADS = 128
CUB = """#include <cub/block/block_reduce.cuh>

extern "C" __global__ void total(float* out) {
    using Reduce = cub::BlockReduce<float, 128>;
    __shared__ Reduce::TempStorage storage;
    float sum = Reduce(storage).Sum(threadIdx.x * FACTOR.f);
    if (threadIdx.x == 0) *out = sum;
}
"""
ARCH_WITHOUT_GPU = "sm_80"

Runner = Callable[[str], float | None]


def ours() -> Runner:
    from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, launch

    device = Device()
    device.set_current()
    stream = device.create_stream()
    out = LegacyPinnedMemoryResource().allocate(4)

    def run(source: str) -> float:
        kernel = Program(source, "c++").compile("cubin").get_kernel("total")
        launch(stream, LaunchConfig(grid=1, block=THREADS), kernel, out)
        stream.sync()
        return ctypes.c_float.from_address(int(out.handle)).value

    return run


def ours_without_gpu() -> Runner:
    from cuda.core import Program

    def run(source: str) -> None:
        Program(source, "c++", {"arch": ARCH_WITHOUT_GPU}).compile("cubin")

    return run


def theirs() -> Runner:
    cupy = __import__("cupy")
    out = cupy.empty(1, "float32")

    def run(source: str) -> float:
        cupy.RawKernel(source, "total", options=("-std=c++17",))((1,), (THREADS,), (out,))
        return float(out.get()[0])

    return run


def time_kernels(side: str, cubin: str = "") -> None:
    """From the import to the first result; then for a kernel that no cache has seen."""
    if cubin:
        with open(cubin, "rb") as file:
            start_driver(file.read())
    start, times = time.perf_counter(), []
    run = {"ours": ours, "no-gpu": ours_without_gpu, "cupy": theirs}[side]()
    for factor in [1, 2] if sys.stdin.read() == "edit" else [1]:
        result = run(CUB.replace("FACTOR", str(factor)))
        times.append((time.perf_counter() - start) * 1e3)
        if result not in (None, factor * sum(range(THREADS))):
            raise SystemExit(f"{side} computed {result}")
        start = time.perf_counter()
    print(json.dumps(times))


def serve() -> None:
    """Answers with the processor time of each compile, in ms."""
    from cuda.core import Program

    for line in sys.stdin:
        source, names = json.loads(line)
        start = time.process_time()
        Program(source, "c++", {"arch": ARCH_WITHOUT_GPU}).compile("cubin", names)
        print((time.process_time() - start) * 1e3, flush=True)


if __name__ == "__main__":
    serve() if sys.argv[1] == "serve" else time_kernels(*sys.argv[1:])
