"""Hand objects of cuda.core to a Cython extension, as integers. Build it first with setup.py."""

import time

import launch_loop
import numpy as np

from cuda.core import Device, LegacyPinnedMemoryResource, Program

SOURCE = 'extern "C" __global__ void add_step(long long* total, int step) { *total += step; }'
STEPS = 10_000


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    kernel = Program(SOURCE, "c++").compile("cubin").get_kernel("add_step")
    buffer = LegacyPinnedMemoryResource().allocate(np.int64().itemsize)
    total = np.from_dlpack(buffer).view(np.int64)
    total[0] = 0

    start = time.perf_counter()
    launch_loop.run_steps(int(stream.handle), int(kernel.handle), int(buffer.handle), STEPS)
    microseconds = (time.perf_counter() - start) * 1e6

    np.testing.assert_equal(total[0], sum(range(STEPS)))
    print(f"{STEPS:,} launches added up to {total[0]:,}, in {microseconds / STEPS:.1f} us each")


if __name__ == "__main__":
    main()
