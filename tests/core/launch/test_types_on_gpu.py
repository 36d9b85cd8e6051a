"""What kernels really see of other libraries' arrays and of converted values."""

import numpy as np
import pytest

from cuda.bindings.checked import driver
from cuda.core import (
    Device,
    Kernel,
    Linker,
    LinkerOptions,
    ObjectCode,
    Program,
    ProgramOptions,
    launch,
    raw,
)
from support.arrays import pinned, read_only
from support.kernels import compiled, ready

pytestmark = pytest.mark.gpu

SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda/std/complex>
struct P { int n; float a; };
struct Q { P p; double w[2]; };
struct Span { const float* data; int n; };
typedef float real;
#define SEE(name, parameter, value) \\
    extern "C" __global__ void name(float* out, parameter) { *out = (float)(value); }
SEE(floats, const real* __restrict__ x, *x)
SEE(written, float* x, *x = 1)
SEE(ints, const int* x, x[1])
SEE(halves, const __half* x, *x)
SEE(brains, const __nv_bfloat16* x, *x)
SEE(vectors, const float4* x, x->w)
SEE(bytes, const void* x, *(const unsigned char*)x)
SEE(records, const P* x, x->a)
SEE(optional, const float* x, x ? 1 : 2)
SEE(u32, unsigned v, v)
SEE(i32, int v, v)
SEE(i64, long long v, v)
SEE(bf16, __nv_bfloat16 v, v)
SEE(e4m3, __nv_fp8_e4m3 v, v)
SEE(c64, cuda::std::complex<float> v, v.real() + 10 * v.imag())
SEE(f2, float2 v, v.x)
SEE(f3, float3 v, v.z)
SEE(record, P v, v.a)
SEE(nested, Q v, v.p.a + v.w[1])
SEE(span, Span v, v.data[v.n])
"""
SMALL = 'extern "C" __global__ void k(float* out, float a, const float* x) { *out = a + *x; }'


def tensor(*values, **options):
    return pytest.importorskip("torch").tensor(values, device="cuda", **options)


def cupy_array(*values, dtype):
    return pytest.importorskip("cupy").array(values, dtype)


RIGHT = {
    "tensor": ("floats", lambda: tensor(3.0), 3),
    "cupy": ("floats", lambda: cupy_array(3, dtype="f4"), 3),
    "read-only for const": ("floats", lambda: read_only(pinned([7])), 7),
    "bfloat16 tensor": ("brains", lambda: tensor(1.5).bfloat16(), 1.5),
    "scalars for vectors": ("vectors", lambda: pinned([1, 2, 3, 4]), 4),
    "anything for void": ("bytes", lambda: pinned([5], "i8"), 5),
    "records": ("records", lambda: pinned([(1, 2.5)], "i4,f4"), 2.5),
    "raw": ("ints", lambda: raw(tensor(3 + (4 << 32))), 4),
    "raw reversed": ("floats", lambda: raw(cupy_array(1, 2, dtype="f4")[::-1]), 2),
    "None": ("optional", lambda: None, 2),
    "float for bfloat16": ("bf16", lambda: 1.5, 1.5),
    "float16 for bfloat16": ("bf16", lambda: np.float16(1.5), 1.5),
    "bfloat16 for float8": ("e4m3", lambda: pytest.importorskip("ml_dtypes").bfloat16(-3.5), -3.5),
    "real for complex": ("c64", lambda: 1.0, 1),
    "tuple": ("f3", lambda: (1, 2, 3), 3),
    "nested tuple": ("nested", lambda: ((1, 2), (3, 4)), 6),
    "tensor in a struct": ("span", lambda: (tensor(1.0, 2.0), 1), 2),
}
WRONG = {
    "float64 for float*": ("floats", lambda: cupy_array(1, dtype="f8"), TypeError),
    "int64 for int*": ("ints", lambda: tensor(1, 2), TypeError),
    "bfloat16 for __half*": ("halves", lambda: tensor(1.5).bfloat16(), TypeError),
    "byte-swapped": ("floats", lambda: pinned([2], ">f4"), TypeError),
    "transposed": ("floats", lambda: tensor([1.0, 2.0], [3.0, 4.0]).T, ValueError),
    "transposed cupy": ("floats", lambda: cupy_array([1, 2], [3, 4], dtype="f4").T, ValueError),
    "lazy negation": ("floats", lambda: tensor(1 + 2j).conj().imag, ValueError),
    "lazy conjugate": ("bytes", lambda: tensor(1 + 2j).conj(), ValueError),
    "read-only written": ("written", lambda: read_only(pinned([0])), ValueError),
    "-1 for unsigned": ("u32", lambda: -1, OverflowError),
    "3e9 for int": ("i32", lambda: 3_000_000_000, OverflowError),
    "tensor for a count": ("i64", lambda: tensor(1, 2).sum(), TypeError),
    "count for a pointer": ("optional", lambda: 4, ValueError),
    "real for float2": ("f2", lambda: 2.0, TypeError),
    "fields in another order": ("record", lambda: np.array((1.5, 3), "f4,i4"), TypeError),
}


@pytest.fixture(scope="module")
def code():
    Device().set_current()
    return compiled(SOURCE)


def seen(kernel, *arguments):
    stream, config = ready()
    out = pinned([0])
    launch(stream, config, kernel, out, *arguments)
    stream.sync()
    return out[0]


@pytest.mark.parametrize(("name", "make", "expected"), RIGHT.values(), ids=RIGHT)
def test_the_kernel_sees_the_value(code, name, make, expected):
    assert seen(code.get_kernel(name), make()) == expected


@pytest.mark.parametrize(("name", "make", "error"), WRONG.values(), ids=WRONG)
def test_the_mistake_is_refused(code, name, make, error):
    with pytest.raises(error, match=f"kernel '{name}': argument 2 of 2"):
        seen(code.get_kernel(name), make())


def saved():
    return ObjectCode.from_cubin(compiled(SMALL).code).get_kernel("k")


def optimized_at_link_time():
    options = {"link_time_optimization": True}
    part = Program(SMALL, "c++", ProgramOptions(**options)).compile("ltoir")
    return Linker(part, options=LinkerOptions(**options)).link("cubin").get_kernel("k")


def by_handle():
    first = saved()
    return Kernel.from_handle(int(first.handle))


def by_function():
    first = saved()
    return Kernel.from_handle(int(driver.cuKernelGetFunction(first.handle)))


@pytest.mark.parametrize("make", [saved, optimized_at_link_time, by_handle, by_function])
def test_types_reach_the_launch(make):
    Device().set_current()
    kernel = make()
    assert seen(kernel, 2, pinned([1])) == 3
    with pytest.raises(TypeError, match="float64"):
        seen(kernel, 2.0, pinned([1], "f8"))
