"""Compile a kernel, copy data to the GPU, launch the kernel, and copy the result back."""

import math

import numpy as np

from cuda.core import Device, Program

SOURCE = """
extern "C" __global__ void scale(float* values, float factor, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= factor;
}
"""
COUNT = 100_000
BLOCK = 256


def main() -> None:
    device = Device()
    scale = Program(SOURCE, "c++").compile("cubin").get_kernel("scale")

    on_device = device.asarray(np.arange(COUNT, dtype=np.float32))
    scale[math.ceil(COUNT / BLOCK), BLOCK](on_device, 2.5, COUNT)  # only queued
    values = on_device.get()  # waits for the kernel

    np.testing.assert_array_equal(values, 2.5 * np.arange(COUNT))
    print(f"{device.name} scaled {COUNT:,} values: {values[:4]} ...")


if __name__ == "__main__":
    main()
