"""Compile and launch a kernel, checking it against NumPy; or list the kernels of FILE.cu."""

import argparse
import ctypes
import io
import re
import statistics
import sys
import time
from pathlib import Path

import numpy as np

import cuda.bindings
import cuda.core
from cuda.core import (
    CUDAError,
    Device,
    EventOptions,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    ObjectCode,
    Program,
    ProgramOptions,
    launch,
)

SAXPY = """
extern "C" __global__ void saxpy(float a, const float* x, const float* y, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a * x[i] + y[i];
}
"""
ELEMENTS = 1 << 22
THREADS_PER_BLOCK = 256
TIMED_LAUNCHES = 21
ARCH_WITHOUT_GPU = "sm_80"


def compile_source(source: str | bytes, name: str, arch: str, target: str) -> ObjectCode:
    start = time.perf_counter()
    program = Program(source, "c++", ProgramOptions(name=name, arch=arch))
    code = program.compile(target, logs=sys.stderr)
    milliseconds = (time.perf_counter() - start) * 1000
    print(
        f"Compiled {name} for {arch}: {len(code.code):,} bytes of {target}, {milliseconds:.0f} ms"
    )
    return code


def run_saxpy(device: Device, code: ObjectCode) -> bool:
    """Launch the kernel, print the timing, and say whether NumPy agrees."""
    device.set_current()
    stream = device.create_stream()
    kernel = code.get_kernel("saxpy")
    size = ELEMENTS * np.dtype(np.float32).itemsize

    # NumPy reads and writes pinned host buffers in place, through DLPack.
    on_host = [LegacyPinnedMemoryResource().allocate(size) for _ in range(3)]
    x, y, out = (np.from_dlpack(buffer).view(np.float32) for buffer in on_host)
    x[:], y[:] = np.random.default_rng(0).random((2, ELEMENTS), dtype=np.float32)
    out[:] = np.nan
    on_device = [device.allocate(size, stream=stream) for _ in on_host]
    for source, destination in zip(on_host, on_device, strict=True):
        destination.copy_from(source, stream=stream)

    config = LaunchConfig(grid=ELEMENTS // THREADS_PER_BLOCK, block=THREADS_PER_BLOCK)
    timed = EventOptions(timing_enabled=True)
    milliseconds = []
    for _ in range(TIMED_LAUNCHES):
        start = stream.record(options=timed)
        launch(stream, config, kernel, 2.5, *on_device, ELEMENTS)
        end = stream.record(options=timed)
        end.sync()
        milliseconds.append(end - start)
    on_device[2].copy_to(on_host[2], stream=stream)
    stream.sync()

    median = statistics.median(milliseconds)
    print(
        f"Launched saxpy on {ELEMENTS:,} floats: {median * 1000:.1f} microseconds "
        f"(median of {TIMED_LAUNCHES} launches)"
    )
    wrong = np.count_nonzero(~np.isclose(out, 2.5 * x + y, rtol=1e-6))
    print(f"{wrong:,} results DIFFER from NumPy's." if wrong else "The result matches NumPy's.")
    return not wrong


def demangle(symbol: str) -> str:
    """The C++ declaration behind a symbol, by the C++ runtime, which NumPy has loaded."""
    if not symbol.startswith("_Z"):
        return symbol
    runtime = ctypes.CDLL("libstdc++.so.6")
    function = runtime["__cxa_demangle"]
    function.restype = ctypes.c_void_p
    if not (address := function(symbol.encode(), None, None, None)):
        return symbol
    declaration = ctypes.string_at(address).decode()
    runtime.free(ctypes.c_void_p(address))
    return f"{declaration}  [{symbol}]"


def list_kernels(file: Path, arch: str) -> None:
    ptx = compile_source(file.read_bytes(), str(file), arch, "ptx").code
    assert isinstance(ptx, bytes)
    symbols = re.findall(rb"^(?:\.\w+ +)*\.entry +([\w$]+)", ptx, re.MULTILINE)
    if symbols:
        print("Kernels:")
    else:
        print("It has no kernels. A kernel is __global__, and a template must be instantiated.")
    for symbol in dict.fromkeys(symbols):
        print(f"  {demangle(symbol.decode())}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE.cu", help="CUDA C++ source")
    parser.add_argument("--arch", help=f"default: the GPU's, or {ARCH_WITHOUT_GPU} without one")
    arguments = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name need not be in its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")

    print(f"cuda.bindings {cuda.bindings.__version__}, cuda.core {cuda.core.__version__}")
    try:
        device = Device()
        print(f"Device: {device.name} (sm_{device.arch})")
    except (CUDAError, RuntimeError) as error:
        device, why_no_device = None, str(error)
    arch = arguments.arch or (ARCH_WITHOUT_GPU if device is None else f"sm_{device.arch}")

    try:
        if arguments.file:
            list_kernels(arguments.file, arch)
            return 0
        code = compile_source(SAXPY, "saxpy.cu", arch, "cubin")
        if device is None:
            print(f"Nothing was launched, because there is no usable GPU: {why_no_device}")
            return 0
        return 0 if run_saxpy(device, code) else 1
    except (CUDAError, OSError, RuntimeError, ValueError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
