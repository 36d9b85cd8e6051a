"""Compile a kernel, copy data to the GPU, launch the kernel, and copy the result back."""

import math

import numpy as np

from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, launch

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
    device.set_current()
    stream = device.create_stream()
    scale = Program(SOURCE, "c++").compile("cubin").get_kernel("scale")

    # NumPy uses pinned host memory in place, and the GPU copies it asynchronously.
    on_host = LegacyPinnedMemoryResource().allocate(COUNT * np.float32().itemsize)
    values = np.from_dlpack(on_host).view(np.float32)
    values[:] = np.arange(COUNT)

    with device.allocate(on_host.size, stream=stream) as on_device:
        on_device.copy_from(on_host, stream=stream)
        config = LaunchConfig(grid=math.ceil(COUNT / BLOCK), block=BLOCK)
        launch(stream, config, scale, on_device, 2.5, COUNT)
        on_device.copy_to(on_host, stream=stream)
    stream.sync()  # everything above was only queued

    np.testing.assert_array_equal(values, 2.5 * np.arange(COUNT))
    print(f"{device.name} scaled {COUNT:,} values: {values[:4]} ...")


if __name__ == "__main__":
    main()
