"""Compile and launch a kernel, checking it against NumPy; or list the kernels of a file."""

import argparse
import dataclasses
import io
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import cuda.bindings
import cuda.core
from cuda.bindings.nvjitlink import nvJitLinkError
from cuda.core import CUDAError, Device, NVRTCError, ObjectCode, Program, ProgramOptions
from cuda.core.utils import time_gpu

SAXPY = """
extern "C" __global__ void saxpy(float a, const float* x, const float* y, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a * x[i] + y[i];
}
"""
ELEMENTS = 1 << 22
THREADS_PER_BLOCK = 256
TIMED_LAUNCHES = 11
ARCH_WITHOUT_GPU = "sm_80"
DEVICE_VARIABLE = "CUDA_PYTHON_DEVICE"


def compile_source(source: str | Path, options: ProgramOptions, target: str) -> ObjectCode:
    start = time.perf_counter()
    program = Program(source, options=options)
    code = program.compile(target, logs=sys.stderr)
    milliseconds = (time.perf_counter() - start) * 1000
    print(
        f"Compiled {options.name} for {options.arch} with {program.backend}: "
        f"{len(code.code):,} bytes of {target}, {milliseconds:.0f} ms"
    )
    return code


def run_saxpy(device: Device, code: ObjectCode) -> bool:
    """Launch the kernel, print the timing, and say whether NumPy agrees."""
    device.set_current()
    saxpy = code.get_kernel("saxpy")[ELEMENTS // THREADS_PER_BLOCK, THREADS_PER_BLOCK]
    x, y = np.random.default_rng(0).random((2, ELEMENTS), dtype=np.float32)
    result = device.zeros(ELEMENTS, np.float32)
    arguments = 2.5, device.asarray(x), device.asarray(y), result, ELEMENTS
    timing = time_gpu(saxpy, *arguments, stream=device.default_stream, repeat=TIMED_LAUNCHES)
    print(
        f"Launched saxpy on {ELEMENTS:,} floats: {timing.median * 1e6:.1f} microseconds "
        f"(median of {TIMED_LAUNCHES} launches)"
    )
    out = result.get()
    wrong = np.count_nonzero(~np.isclose(out, 2.5 * x + y, rtol=1e-6))
    print(f"{wrong:,} results DIFFER from NumPy's." if wrong else "The result matches NumPy's.")
    return not wrong


def compile_file(file: Path, options: ProgramOptions) -> ObjectCode:
    """NVRTC is quicker, but only nvcc takes host code."""
    try:
        return compile_source(file, options, "ptx")
    except NVRTCError as refusal:
        print("NVRTC cannot compile it, so nvcc is tried.")
        try:
            return compile_source(file, dataclasses.replace(options, compiler="nvcc"), "ptx")
        except RuntimeError as no_nvcc:
            raise RuntimeError(f"{refusal}\n{no_nvcc}") from None


def list_kernels(file: Path, options: ProgramOptions) -> None:
    is_ptx = file.suffix.lower() == ".ptx"
    code = compile_source(file, options, "cubin") if is_ptx else compile_file(file, options)
    if not code.kernel_names:
        print("It has no kernels. A kernel is __global__, and a template must be instantiated.")
        return
    print("Kernels:")
    signatures = code.signatures
    for name in sorted(code.kernel_names):
        print(f"  {signatures.get(name) or f'{name}: the file does not give its types'}")


def arch_of_ptx(file: Path) -> str | None:
    """PTX for a newer GPU cannot be assembled for an older one."""
    text = file.read_bytes().replace(b"\0", b"")
    target = re.search(rb"(?:^|[\r\n])[ \t]*\.target[ \t]+sm_((\d+)[af]?)", text)
    return f"sm_{target[1].decode()}" if target and int(target[2]) >= 75 else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="CUDA C++, or PTX if *.ptx"
    )
    parser.add_argument(
        "-D", dest="macros", action="append", metavar="NAME[=VALUE]", help="define a macro"
    )
    parser.add_argument(
        "-I", dest="folders", action="append", metavar="FOLDER", help="seek headers there"
    )
    parser.add_argument("--std", help="the C++ standard, such as c++20")
    parser.add_argument("--arch", help=f"default: the GPU's, or {ARCH_WITHOUT_GPU} without one")
    arguments = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name need not be in its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")

    try:
        device = Device()
    except (CUDAError, RuntimeError) as error:
        device, why_no_device = None, str(error)
    if device is None and not arguments.file and DEVICE_VARIABLE not in os.environ:
        print(f"There is no usable GPU: {why_no_device}")
        print(f"So the demo starts again on the emulated device, with {DEVICE_VARIABLE}=cpu.")
        sys.stdout.flush()
        # A process keeps the first driver that it loads.
        emulated = os.environ | {DEVICE_VARIABLE: "cpu"}
        return subprocess.run([sys.executable, *sys.argv], env=emulated).returncode
    print(f"cuda.bindings {cuda.bindings.__version__}, cuda.core {cuda.core.__version__}")
    if device is not None:
        print(f"Device: {device.name} (sm_{device.arch})")
    arch = arguments.arch or (ARCH_WITHOUT_GPU if device is None else f"sm_{device.arch}")

    try:
        if file := arguments.file:
            if file.suffix.lower() == ".ptx":
                arch = arguments.arch or arch_of_ptx(file) or arch
            options = ProgramOptions(
                name=str(file),
                arch=arch,
                define_macro=arguments.macros,
                include_path=arguments.folders,
                std=arguments.std,
            )
            list_kernels(file, options)
            return 0
        code = compile_source(SAXPY, ProgramOptions(name="saxpy.cu", arch=arch), "cubin")
        if device is None:
            print(f"Nothing was launched, because there is no usable device: {why_no_device}")
            return 0
        return 0 if run_saxpy(device, code) else 1
    except (CUDAError, OSError, RuntimeError, ValueError, nvJitLinkError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
