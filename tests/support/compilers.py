"""Inputs and short cuts for the tests of nvjitlink, nvvm and nvfatbin."""

import functools

from cuda.bindings import nvfatbin
from cuda.bindings.checked import nvrtc
from support.nvrtc_programs import SCALE, compile_to

NVVM_IR = b"""target triple = "nvptx64-unknown-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-\
f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
define void @empty_kernel() { ret void }
!nvvm.annotations = !{!0}
!0 = !{void ()* @empty_kernel, !"kernel", i32 1}
!nvvmir.version = !{!1}
!1 = !{i32 2, i32 0}
"""


@functools.cache
def image(kind):
    """The kernel `scale` for sm_80, as PTX, CUBIN, LTOIR or FATBIN."""
    if kind == "FATBIN":
        handle = nvfatbin.create([], 0)
        nvfatbin.add_cubin(handle, image("CUBIN"), len(image("CUBIN")), "80", "scale")
        fatbin = fetch(handle, nvfatbin.size, nvfatbin.get)
        nvfatbin.destroy(handle)
        return fatbin
    if kind == "PTX":
        return compile_to(kind)
    program = nvrtc.nvrtcCreateProgram(SCALE, b"kernel.cu", 0, [], [])
    nvrtc.nvrtcCompileProgram(program, 2, ["-arch=sm_80", "-dlto" if kind == "LTOIR" else "-dc"])
    code = fetch(program, getattr(nvrtc, f"nvrtcGet{kind}Size"), getattr(nvrtc, f"nvrtcGet{kind}"))
    nvrtc.nvrtcDestroyProgram(program)
    return code


def fetch(handle, get_size, get):
    """Also checks that the library writes no more than the size that it reports."""
    size = get_size(handle)
    output = bytearray(b"\xaa" * (size + 8))
    get(handle, output)
    assert output[size:] == b"\xaa" * 8
    return bytes(output[:size])
