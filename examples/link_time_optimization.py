"""Compile a kernel once, then link it with different device functions, which LTO inlines."""

import math

import numpy as np

from cuda.core import Device, Linker, LinkerOptions, ObjectCode, Program, ProgramOptions

KERNEL = """
__device__ float transform(float x);  // defined in another unit

extern "C" __global__ void apply(float* values, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] = transform(values[i]);
}
"""
SQUARE = "__device__ float transform(float x) { return x * x; }"
TANH = "__device__ float transform(float x) { return tanhf(x); }"
COUNT = 1000
BLOCK = 256


def compile_unit(source: str) -> ObjectCode:
    return Program(source, "c++", ProgramOptions(link_time_optimization=True)).compile("ltoir")


def main() -> None:
    device = Device()
    inputs = np.linspace(-3, 3, COUNT, dtype=np.float32)

    kernel_unit = compile_unit(KERNEL)
    options = LinkerOptions(link_time_optimization=True)
    for source, on_cpu in (SQUARE, np.square), (TANH, np.tanh):
        code = Linker(kernel_unit, compile_unit(source), options=options).link("cubin")
        on_device = device.asarray(inputs)
        code.get_kernel("apply")[math.ceil(COUNT / BLOCK), BLOCK](on_device, COUNT)
        values = on_device.get()
        np.testing.assert_allclose(values, on_cpu(inputs), rtol=1e-5)
        print(f"Linked with {on_cpu.__name__}: {inputs[-1]} became {values[-1]:.4f}")


if __name__ == "__main__":
    main()
