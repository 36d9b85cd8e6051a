"""The sides of the emulator's benchmark that need Numba. It prints its figures as JSON."""

import json
import sys
import time
from functools import partial

import numba
from llvmlite import binding as llvm
from numba import cuda

from benchmarks.emulated_work import WORKLOADS, Floats, best_time


def saxpy_kernel(x: Floats, y: Floats, out: Floats, n: int) -> None:
    i = cuda.grid(1)
    if i < n:
        out[i] = 2 * x[i] + y[i]


def matmul_kernel(x: Floats, y: Floats, out: Floats, n: int) -> None:
    left = cuda.shared.array((16, 16), numba.float32)
    right = cuda.shared.array((16, 16), numba.float32)
    i, j = cuda.threadIdx.y, cuda.threadIdx.x
    column, row = cuda.grid(2)
    total = 0.0
    for start in range(0, n, 16):
        left[i, j] = x[row, start + j]
        right[i, j] = y[start + i, column]
        cuda.syncthreads()
        for k in range(16):
            total += left[i, k] * right[k, j]
        cuda.syncthreads()
    out[row, column] = total


def saxpy_loop(x: Floats, y: Floats, out: Floats, n: int) -> None:
    for i in range(n):
        out[i] = 2 * x[i] + y[i]


def matmul_loop(x: Floats, y: Floats, out: Floats, n: int) -> None:
    for row in range(out.shape[0]):
        out[row] = 0
        for k in range(n):
            for column in range(out.shape[1]):
                out[row, column] += x[row, k] * y[k, column]


def simulate() -> dict[str, float]:
    figures = {}
    for name, kernel in ("saxpy", saxpy_kernel), ("matmul", matmul_kernel):
        work = WORKLOADS[name](16)
        x, y, out = map(cuda.to_device, (work.x, work.y, work.expected * 0))
        figures[name] = best_time(
            partial(cuda.jit(kernel)[work.grid, work.block], x, y, out, work.n), 2
        )
        work.check(out.copy_to_host())
    return figures


def compile_by_llvm() -> dict[str, float]:
    """A bound on what translating PTX for LLVM could give: these loops have no threads, barriers or races."""
    figures = {"compile": 0.0}
    for name, loop in ("saxpy", saxpy_loop), ("matmul", matmul_loop):
        work = WORKLOADS[name](4096)
        out = work.expected * 0
        function = numba.njit(boundscheck=True, no_cfunc_wrapper=True)(loop)
        figures[name] = best_time(partial(function, work.x, work.y, out, work.n), 7)
        work.check(out)

        # LLVM's share alone: Numba's own passes are left out, and so is the wrapper that Python calls.
        (text,) = function.inspect_llvm().values()
        machine = llvm.Target.from_default_triple().create_target_machine()
        module = llvm.parse_assembly(text)
        for each in module.functions:
            if not each.is_declaration and not each.name.startswith("_ZN8__main__"):
                each.linkage = "internal"
        start = time.perf_counter()
        builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(2))
        builder.getModulePassManager().run(module, builder)
        machine.emit_object(module)
        figures["compile"] += time.perf_counter() - start
    return figures


if __name__ == "__main__":
    print(json.dumps({"simulator": simulate, "llvm": compile_by_llvm}[sys.argv[1]]()))
