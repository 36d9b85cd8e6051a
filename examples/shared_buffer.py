"""Two processes use the same device memory: one fills it, and the other's kernel changes it."""

import math
import multiprocessing

import numpy as np

from cuda.core import Buffer, Device, DeviceMemoryResource, DeviceMemoryResourceOptions, Program

SOURCE = """
extern "C" __global__ void square(int* values, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= values[i];
}
"""
COUNT = 10_000
BLOCK = 256


def work(shared: Buffer) -> None:
    """Runs in the second process, where `shared` maps the memory of the first."""
    device = Device(shared.device_id)
    device.set_current()
    stream = device.create_stream()
    square = Program(SOURCE, "c++").compile("cubin").get_kernel("square")
    square[math.ceil(COUNT / BLOCK), BLOCK, stream](shared, COUNT)
    shared.close(stream)
    stream.sync()


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    values = np.arange(COUNT, dtype=np.int32)

    options = DeviceMemoryResourceOptions(ipc_enabled=True, max_size=64 << 20)
    pool = DeviceMemoryResource(device, options)
    # The owner keeps the buffer open until the other process has closed its own.
    with pool.allocate(values.nbytes, stream=stream) as shared:
        shared.copy_from(values, stream=stream)
        stream.sync()  # sending a buffer orders nothing

        # A forked process cannot use CUDA.
        worker = multiprocessing.get_context("spawn").Process(target=work, args=(shared,))
        worker.start()
        worker.join()
        if worker.exitcode:
            raise SystemExit(f"The worker failed with status {worker.exitcode}")
        shared.copy_to(values, stream=stream)  # a copy to a host array waits

    np.testing.assert_array_equal(values, np.arange(COUNT) ** 2)
    print(f"Process {worker.pid} squared this process's values: {values[:5]} ...")


if __name__ == "__main__":
    main()
