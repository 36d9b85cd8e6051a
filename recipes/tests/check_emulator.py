"""Launches a kernel on an installed emulator. Usage: python -m cuda.emulator check_emulator.py VERSION"""

import sys

import numpy as np

import cuda.emulator
from cuda.core import CUDAError, Device, Program

SOURCE = "__global__ void scale(float* x, float a) { x[threadIdx.x] *= a; }"

assert cuda.emulator.__version__ == sys.argv[1], cuda.emulator.__version__
assert "emulator" in Device().name, Device().name
scale = Program(SOURCE, "c++").compile("cubin", cache=False).get_kernel("scale")
values = Device().asarray(np.arange(4, dtype=np.float32))
scale[1, 4](values, 2.5)
assert values.get().tolist() == [0, 2.5, 5, 7.5], values.get()
try:
    scale[1, 5](values, 1.0)
    Device().sync()
except CUDAError as error:
    assert "thread (4, 0, 0)" in str(error), error
else:
    raise SystemExit("a thread past the end of the array was not noticed")
print(f"cuda.emulator {cuda.emulator.__version__} ran a kernel and caught a faulty launch")
