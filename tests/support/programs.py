"""Sources and shorthands for the tests of compiling, linking and caching."""

import functools

from cuda.core import Program, ProgramOptions
from cuda.core._formats import notes

SCALE = 'extern "C" __global__ void scale(float* x, float by, int n) { x[n] *= by; }\n'
SCALE_PARAMETERS = "float*, float, int"
FILL = "template <class T> __global__ void fill(T* x, T value) { x[threadIdx.x] = value; }\n"
CALLER = """
extern __device__ float twice(float);
extern "C" __global__ void caller(float* x, float value) { *x = twice(value); }
"""
CALLEE = "__device__ float twice(float value) { return 2 * value; }\n"

_IR_PREAMBLE = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-\
f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
"""
IR_CALLEE = f"""{_IR_PREAMBLE}
define float @square(float %x) {{
  %y = fmul float %x, %x
  ret float %y
}}
"""


def ir_calling(function):
    """NVVM IR for a kernel `apply(float* out, float x)` that stores function(x)."""
    return f"""{_IR_PREAMBLE}
declare float @{function}(float)
define void @apply(float* %out, float %x) {{
  %y = call float @{function}(float %x)
  store float %y, float* %out
  ret void
}}
!nvvm.annotations = !{{!1}}
!1 = !{{void (float*, float)* @apply, !"kernel", i32 1}}
"""


def types_of(code, symbol):
    """The best that the code knows of a kernel's parameters, as text."""
    types = code._parameter_types(symbol)
    return None if types is None else ", ".join(map(str, types))


def without_note(code):
    """The bytes as the compiler gave them, and as another package would save them."""
    return code.partition(notes.MARKER)[0] + (b"\0" if code.startswith(b"//") else b"")


def program(source=SCALE, code_type="c++", **options):
    return Program(source, code_type, ProgramOptions(**{"arch": "sm_80", **options}))


@functools.cache
def compiled(source=SCALE, target="cubin", **options):
    return program(source, **options).compile(target)
