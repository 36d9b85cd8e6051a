"""The math library and the approximate intrinsics, against NumPy in a wider type."""

import math

import numpy as np

from .cases import Group, Tolerance, assert_near

group = Group("math", "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n")
DTYPES = {"__half": "f2", "float": "f4", "double": "f8"}


def add(c_type, call, reference, low, high, ulps, absolute=0.0, specials=()):
    text = f"""(const {c_type}* x, const {c_type}* y, {c_type}* out) {{
        {c_type} a = x[INDEX], b = y[INDEX];
        out[INDEX] = {call};
    }}"""
    name = f"{call.partition('(')[0]}_{c_type}_{len(group.cases)}".replace("__", "x_")

    # Each of two devices may be off by the bound, in opposite directions.
    @group.kernel(text, name=name, tolerance=Tolerance(2 * ulps, 2 * absolute))
    def check(launch, random):
        a, b = random.uniform(low, high, (2, 256)).astype(DTYPES[c_type])
        a[: len(specials)] = specials
        operands = [each.astype(np.longdouble) for each in (a, b)[: 1 + ("b)" in call)]]
        out = launch(2, 128, a, b, np.zeros_like(a))
        assert_near(out, reference(*operands), Tolerance(ulps, absolute))


def from_python(function):
    return lambda a: np.array([function(float(each)) for each in a])


PI = 4 * np.arctan(np.longdouble(1))
SPECIALS = (0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 1e-40, 1e30)

# The range of the operands, and the error allowed, in ulps of the exact value.
for call, reference, low, high, ulps in [
    ("sin(a)", np.sin, -10, 10, 3),
    ("cos(a)", np.cos, -1e6, 1e6, 3),
    ("tan(a)", np.tan, -10, 10, 5),
    ("asin(a)", np.arcsin, -1, 1, 3),
    ("acos(a)", np.arccos, -1, 1, 3),
    ("atan(a)", np.arctan, -20, 20, 3),
    ("atan2(a, b)", np.arctan2, -5, 5, 4),
    ("sinh(a)", np.sinh, -20, 20, 4),
    ("cosh(a)", np.cosh, -20, 20, 3),
    ("tanh(a)", np.tanh, -5, 5, 3),
    ("asinh(a)", np.arcsinh, -50, 50, 4),
    ("acosh(a)", np.arccosh, 1, 50, 5),
    ("atanh(a)", np.arctanh, -1, 1, 4),
    ("exp(a)", np.exp, -100, 85, 3),
    ("exp2(a)", np.exp2, -140, 120, 3),
    ("exp10(a)", lambda a: 10**a, -30, 30, 3),
    ("expm1(a)", np.expm1, -2, 2, 2),
    ("log(a)", np.log, 0, 100, 2),
    ("log2(a)", np.log2, 0, 100, 2),
    ("log10(a)", np.log10, 0, 100, 3),
    ("log1p(a)", np.log1p, -1, 3, 2),
    ("pow(a, b)", np.power, 0, 12, 5),
    ("cbrt(a)", np.cbrt, -100, 100, 2),
    ("rsqrt(a)", lambda a: 1 / np.sqrt(a), 0, 100, 3),
    ("hypot(a, b)", np.hypot, -100, 100, 4),
]:
    add("float", call, reference, low, high, ulps, specials=SPECIALS)
    add("double", call, reference, low, high, ulps, specials=SPECIALS)

# Python's own versions of these are off by a few ulps of a double.
for c_type, slack in ("float", 0), ("double", 8):
    add(c_type, "erf(a)", from_python(math.erf), -4, 4, 3 + slack)
    add(c_type, "erfc(a)", from_python(math.erfc), -3, 8, 5 + slack)
    add(c_type, "tgamma(a)", from_python(math.gamma), 0.1, 20, 6 + 2 * slack)
    add(c_type, "lgamma(a)", from_python(math.lgamma), 4, 50, 7 + slack)
    add(
        c_type,
        "sinpi(a)",
        lambda a: np.sin(PI * np.where(abs(a) > 0.5, np.sign(a) - a, a)),
        -0.9,
        0.9,
        3,
    )

add("float", "__sinf(a)", np.sin, -3.14, 3.14, 0, 2**-21.41)
add("float", "__cosf(a)", np.cos, -3.14, 3.14, 0, 2**-21.19)
add("float", "__logf(a)", np.log, 0.5, 2, 0, 2**-21.41)
add("float", "__log2f(a)", np.log2, 2, 1000, 3)
add("float", "__expf(a)", np.exp, -4, 4, 7)
add("float", "__fdividef(a, b)", np.divide, -100, 100, 3)
for opcode, reference, ulps in [
    ("sqrt.approx.ftz", np.sqrt, 3),
    ("rcp.approx", np.reciprocal, 2),
    ("tanh.approx", np.tanh, 2**13),
]:
    function = opcode.replace(".", "_")
    group.source += f"""
    __device__ float {function}(float a) {{ asm("{opcode}.f32 %0, %0;" : "+f"(a)); return a; }}"""
    add("float", f"{function}(a)", reference, 0.01, 5, ulps)

add("__half", "hsin(a)", np.sin, -3, 3, 1)
add("__half", "hexp(a)", np.exp, -8, 8, 1)
add("__half", "hlog(a)", np.log, 0.01, 100, 1)
add("__half", "hsqrt(a)", np.sqrt, 0, 1000, 1)
add("__half", "__hdiv(a, b)", np.divide, 0.1, 100, 1)
