"""Correctly rounded operations and conversions of every float type, against exact fractions."""

import math
import operator
from functools import partial

from . import exact
from .cases import Group
from .exact import TO_INTEGER, fma, product, quotient, root, rounded
from .lanewise import clamped, instruction, lanewise

group = Group("floats", "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n")
add, add_ptx = partial(lanewise, group), partial(instruction, group)
MODES = {"rn": "rn", "rz": "rz", "rm": "rd", "rp": "ru"}  # As PTX and as CUDA C++ name them.
INTEGERS = {"s16": "short", "u16": "ushort", "s32": "int", "u32": "uint", "s64": "ll", "u64": "ull"}


def extreme(choose, *values):
    numbers = [value for value in values if not math.isnan(value)]
    return choose(numbers, key=lambda value: (value, math.copysign(1, value)), default=math.nan)


def saturated(value):
    return min(value, 1.0) if value > 0 else 0.0


def flushed(value):
    return math.copysign(0, value) if abs(value) < 2**-126 else value


def whole(value, mode):
    return math.copysign(TO_INTEGER[mode](value), value) if math.isfinite(value) else value


def as_integer(value, kind, mode, source):
    if math.isnan(value):
        return 2 ** (int(kind[1:]) - 1) if "64" in kind + source else 0
    return int(clamped(whole(value, mode), kind))


def relations(a, b):
    return (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * (not a > b) + 32 * (a >= b)


RELATIONS = "(a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * !(a > b) + 32 * (a >= b)"


def add_rounded(kind, mode):
    how = {"kind": kind, "mode": mode}
    add_ptx(f"{kind} " * 3, f"add.{mode}.{kind}", lambda a, b: fma(a, 1.0, b, **how))
    add_ptx(f"{kind} " * 3, f"sub.{mode}.{kind}", lambda a, b: fma(a, 1.0, -b, **how))
    add_ptx(f"{kind} " * 3, f"mul.{mode}.{kind}", partial(product, **how))
    add_ptx(f"{kind} " * 4, f"fma.{mode}.{kind}", partial(fma, **how))
    add_ptx(f"{kind} " * 3, f"div.{mode}.{kind}", partial(quotient, **how))
    add_ptx(f"{kind} " * 2, f"rcp.{mode}.{kind}", partial(quotient, 1.0, **how))
    add_ptx(f"{kind} " * 2, f"sqrt.{mode}.{kind}", partial(root, **how))
    add_ptx(f"{kind} " * 2, f"cvt.{mode}i.{kind}.{kind}", partial(whole, mode=mode))
    for integer in ("s32", "u32", "s64", "u64"):
        add_ptx(f"{kind} {integer}", f"cvt.{mode}.{kind}.{integer}", partial(rounded, **how))
        add_ptx(
            f"{integer} {kind}",
            f"cvt.{mode}i.{integer}.{kind}",
            partial(as_integer, kind=integer, mode=mode, source=kind),
        )


def add_full_width(kind):
    unary, binary = f"{kind} " * 2, f"{kind} " * 3
    for mode in MODES:
        add_rounded(kind, mode)
    add(unary, "-a", operator.neg)
    add(unary, "fabs(a)", abs)
    add(binary, "fmin(a, b)", partial(extreme, min))
    add(binary, "fmax(a, b)", partial(extreme, max))
    add(binary, "copysign(a, b)", math.copysign, lambda a, b: not math.isnan(b))
    add(binary, "fmod(a, b)", math.fmod, lambda a, b: b and math.isfinite(a))
    add(f"u32 {unary}", RELATIONS, relations)
    add(
        f"u32 {kind}",
        "isnan(a) + 2 * isinf(a) + 4 * isfinite(a)",
        lambda a: math.isnan(a) + 2 * math.isinf(a) + 4 * math.isfinite(a),
    )
    smallest = 2.0 ** (1 - exact.FORMATS[kind][1])
    for test, reference in {
        "finite": math.isfinite,
        "infinite": math.isinf,
        "number": lambda a: a == a,
        "notanumber": math.isnan,
        "normal": lambda a: not a or smallest <= abs(a) < math.inf,
        "subnormal": lambda a: 0 < abs(a) < smallest,
    }.items():
        text = f"{{.reg .pred p; testp.{test}.{kind} p, %1; selp.u32 %0, 1, 0, p;}}"
        add(
            f"u32 {kind}",
            f'asm("{text}" : "=r"(r) : "{"f" if kind == "f32" else "d"}"(a));',
            reference,
        )


def add_half(kind, name, pair):
    unary, binary, ternary = f"{kind} " * 2, f"{kind} " * 3, f"{kind} " * 4
    add(binary, "a + b", lambda a, b: fma(a, 1.0, b, kind))
    add(binary, "a - b", lambda a, b: fma(a, 1.0, -b, kind))
    add(binary, "a * b", partial(product, kind=kind))
    add(ternary, "__hfma(a, b, c)", partial(fma, kind=kind))
    add(
        ternary,
        "__hfma_sat(a, b, c)",
        lambda *row: saturated(fma(*row, kind)),
        lambda *row: fma(*row, kind),
    )
    add(
        ternary,
        "__hfma_relu(a, b, c)",
        lambda *row: max(fma(*row, kind), 0.0),
        lambda *row: fma(*row, kind),
    )
    add(unary, "__hneg(a)", operator.neg)
    add(unary, "__habs(a)", abs)
    add(unary, "hrint(a)", partial(whole, mode="rn"))
    add(unary, "hfloor(a)", partial(whole, mode="rm"))
    add(binary, "__hmin(a, b)", partial(extreme, min))
    add(
        binary,
        "__hmax_nan(a, b)",
        lambda a, b: extreme(max, a, b) if a == a and b == b else math.nan,
    )
    add(f"u32 {unary}", RELATIONS, relations)
    add(f"{kind} f64", f"__double2{name}(a)", partial(rounded, kind=kind))
    add(f"f32 {kind}", "float(a)", float)
    for mode, suffix in MODES.items():
        add(f"{kind} f32", f"__float2{name}_{suffix}(a)", partial(rounded, kind=kind, mode=mode))
        for integer in ("u16", "s32", "u64"):
            word = INTEGERS[integer]
            add(
                f"{kind} {integer}",
                f"__{word}2{name}_{suffix}(a)",
                partial(rounded, kind=kind, mode=mode),
            )
            add(
                f"{integer} {kind}",
                f"__{name}2{word}_{suffix}(a)",
                partial(as_integer, kind=integer, mode=mode, source=kind),
                lambda a: a == a,
            )
    ab, bc, ca = (f"{pair}({x}, {y})" for x, y in ("ab", "bc", "ca"))
    add(ternary, f"__hfma2({ab}, {bc}, {ca}).x", partial(fma, kind=kind))
    add(ternary, f"__hfma2({ab}, {bc}, {ca}).y", lambda a, b, c: fma(b, c, a, kind))
    add(ternary, f"__hmax2({ab}, {bc}).y", lambda a, b, c: extreme(max, b, c))
    add(ternary, f"__hlt2({ab}, {bc}).y", lambda a, b, c: b < c)
    add(
        f"u32 {binary}",
        f"__hgeu2_mask({ab}, {bc})",
        lambda a, b, c: 0xFFFF * (not a < b) + 0xFFFF0000 * (not b < c),
    )
    add(f"u32 {binary}", f"__hble2({ab}, {bc})", lambda a, b, c: a <= b <= c)
    add(
        f"{kind} f32 f32",
        f"__floats2{pair.strip('_').removeprefix('nv_')}_rn(a, b).y",
        lambda a, b: rounded(b, kind),
    )


add_full_width("f32")
add_full_width("f64")
add_half("f16", "half", "__half2")
add_half("bf16", "bfloat16", "__nv_bfloat162")

F2 = "f32 f32 f32"
for mode in MODES:
    add_ptx("f32 f64", f"cvt.{mode}.f32.f64", partial(rounded, kind="f32", mode=mode))
add("f64 f32", "a", float)
add("f32 f32", "__saturatef(a)", saturated)
add_ptx(F2, "add.sat.f32", lambda a, b: saturated(fma(a, 1.0, b, "f32")))
add_ptx(F2, "mul.ftz.f32", lambda a, b: flushed(product(flushed(a), flushed(b), "f32")))
add_ptx(F2, "min.NaN.f32", lambda a, b: extreme(min, a, b) if a == a and b == b else math.nan)
add_ptx(F2, "set.gt.ftz.f32.f32", lambda a, b: flushed(a) > flushed(b))
add_ptx("f64 f32", "cvt.ftz.f64.f32", flushed)
add_ptx("s32 f32", "cvt.rpi.ftz.s32.f32", lambda a: as_integer(flushed(a), "s32", "rp", "f32"))


def add_fused(kind):
    """What ptxas makes of products and sums that name no rounding."""
    fused, times = partial(fma, kind=kind), partial(product, kind=kind)
    letter = "f" if kind == "f32" else "d"
    for steps, reference in {
        "mul m,A,B; sub R,m,C": lambda a, b, c, d: fused(a, b, -c),
        "mul m,A,B; sub R,C,m": lambda a, b, c, d: fused(-a, b, c),
        "mul m,A,B; neg n,m; sub R,n,C": lambda a, b, c, d: fused(-a, b, -c),
        "mul n,C,D; mul m,A,B; sub R,m,n": lambda a, b, c, d: fused(a, b, -times(c, d)),
        "mul m,A,B; add n,m,C; sub R,n,m": lambda a, b, c, d: fused(-a, b, fused(a, b, c)),
        "mul m,A,B; mul n,C,D; sub o,m,n; add R,o,m": lambda a, b, c, d: fused(
            fused(-c, d, times(a, b)), 1.0, times(a, b)
        ),
        "mul m,A,B; add n,m,C; mul R,n,m": lambda a, b, c, d: times(
            fused(times(a, b), 1.0, c), times(a, b)
        ),
        "mul m,A,B; add.rn R,m,C": lambda a, b, c, d: fused(times(a, b), 1.0, c),
    }.items():
        text = " ".join(step.strip().replace(" ", f".{kind} ") + ";" for step in steps.split(";"))
        text = text.translate({ord(name): f"%{i}" for i, name in enumerate("RABCD")})
        sources = ", ".join(f'"{letter}"({name})' for name in "abcd")
        add(
            f"{kind} " * 5,
            f'asm("{{.reg .{kind} m, n, o; {text}}}" : "={letter}"(r) : {sources});',
            reference,
        )


add_fused("f32")
add_fused("f64")
add("f16 f16 f16 f16", "a * b + c", partial(fma, kind="f16"))

unoptimised = Group("floats_debug", options={"debug": True})
lanewise(
    unoptimised,
    "f32 f32 f32 f32",
    'asm("{.reg .f32 m; mul.f32 m, %1, %2; add.f32 %0, m, %3;}" : "=f"(r) : "f"(a), "f"(b), "f"(c));',
    lambda a, b, c: fma(product(a, b, "f32"), 1.0, c, "f32"),
)
