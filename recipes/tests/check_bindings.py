"""Checks an installed cuda.bindings without a GPU. Usage: check_bindings.py VERSION"""

import importlib
import importlib.metadata
import sys
import sysconfig
from pathlib import Path

import cuda.bindings
from cuda.bindings import driver, nvjitlink, nvrtc, nvvm

SOURCE = b'extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }'
MODULES = ["driver", "runtime", "nvrtc", "nvjitlink", "nvvm", "nvfatbin", "nvml"]

version = sys.argv[1]
major, minor, _ = map(int, version.split("."))
assert cuda.bindings.__version__ == version, cuda.bindings.__version__
assert importlib.metadata.version("cuda-bindings") == version
assert major * 1000 + minor * 10 == driver.CUDA_VERSION, driver.CUDA_VERSION
if sys.platform == "linux":
    MODULES.append("cufile")
if sysconfig.get_platform() == "linux-aarch64" and (major, minor) >= (13, 5):
    MODULES.append("cudla")

files = {path.name for folder in cuda.bindings.__path__ for path in Path(folder).iterdir()}
assert "py.typed" in files
for name in MODULES:
    importlib.import_module(f"cuda.bindings.{name}")
    assert {f"{name}.pyi", f"cy{name}.pxd"} <= files, name
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    assert not vars(sys)["_is_gil_enabled"](), "an extension switched the GIL on"

assert nvrtc.nvrtcVersion()[1] == major
assert nvjitlink.version()[0] == major
assert nvvm.version() >= (2, 0)

success = nvrtc.nvrtcResult.NVRTC_SUCCESS
_, program = nvrtc.nvrtcCreateProgram(SOURCE, b"twice.cu", 0, [], [])
assert nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=sm_80"]) == (success,)
cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
assert nvrtc.nvrtcGetCUBIN(program, cubin) == (success,)
assert cubin.startswith(b"\x7fELF") and b"twice" in cubin
print(f"cuda.bindings {version} compiled a {len(cubin)}-byte cubin")
