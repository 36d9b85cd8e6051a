"""Checks an installed cuda.core without a GPU. Usage: check_core.py VERSION"""

import importlib
import pkgutil
import sys
import sysconfig
from pathlib import Path

import cuda.core
from cuda.bindings import driver, nvjitlink, nvrtc
from cuda.core import Linker, LinkerOptions, Program, ProgramOptions

SOURCE = """
#include <cuda_fp16.h>
extern "C" __global__ void twice(__half *x) { x[threadIdx.x] += x[threadIdx.x]; }
"""

assert cuda.core.__version__ == sys.argv[1], cuda.core.__version__
assert Path(cuda.core.__file__).with_name("py.typed").exists()
for module in pkgutil.walk_packages(cuda.core.__path__, "cuda.core."):
    importlib.import_module(module.name)
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    assert not vars(sys)["_is_gil_enabled"](), "an extension switched the GIL on"

options = ProgramOptions(arch="sm_80", relocatable_device_code=True)
ptx = Program(SOURCE, "c++", options).compile("ptx")
cubin = Linker(ptx, options=LinkerOptions(arch="sm_80")).link("cubin").code
assert isinstance(cubin, bytes) and cubin.startswith(b"\x7fELF") and b"twice" in cubin

if nvrtc.nvrtcVersion()[1:] >= (13, 3):
    bundled = ProgramOptions(arch="sm_80", use_bundled_headers=True)
    assert b"twice" in Program(SOURCE, "c++", bundled).compile("cubin", cache=False).code
if driver.CUDA_VERSION >= 13030 and tuple(nvjitlink.version()) >= (13, 3):
    lto = {"arch": "sm_80", "link_time_optimization": True}
    ltoir = Program(SOURCE, "c++", ProgramOptions(**lto)).compile("ltoir")
    merged = Linker(ltoir, options=LinkerOptions(**lto)).link("ltoir")
    assert b"twice" in Linker(merged, options=LinkerOptions(**lto)).link("cubin").code
print(f"cuda.core {cuda.core.__version__} compiled a {len(cubin)}-byte cubin")
