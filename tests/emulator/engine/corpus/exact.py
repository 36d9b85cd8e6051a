"""Floats as fractions, so that a reference rounds once and in any direction."""

import math
from fractions import Fraction

# Digits of the significand, and the exponent of the largest numbers.
FORMATS = {"f16": (11, 15), "bf16": (8, 127), "f32": (24, 127), "f64": (53, 1023)}
TO_INTEGER = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}


def rounded(value, kind, mode="rn"):
    """`value` is a fraction, an integer or a float. The result is a float that `kind` holds."""
    if isinstance(value, float) and not (value and math.isfinite(value)):
        return value
    digits, largest = FORMATS[kind]
    value = Fraction(value)
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, 1 - largest) - digits + 1)
    size = abs(TO_INTEGER[mode](value / step) * step)
    if size >= 2 ** (largest + 1):
        overflows = mode in ("rn", "rp" if value > 0 else "rm")
        size = math.inf if overflows else (2**digits - 1) * 2 ** (largest + 1 - digits)
    return -float(size) if value < 0 else float(size)


def fma(a, b, c, kind, mode="rn"):
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    if total := Fraction(a) * Fraction(b) + Fraction(c):
        return rounded(total, kind, mode)
    signs = math.copysign(1, a) * math.copysign(1, b), math.copysign(1, c)
    return math.copysign(0, min(signs) if mode == "rm" else max(signs))


def product(a, b, kind, mode="rn"):
    finite = a and b and math.isfinite(a) and math.isfinite(b)
    return rounded(Fraction(a) * Fraction(b), kind, mode) if finite else a * b


def quotient(a, b, kind, mode="rn"):
    if not b:
        return a * math.copysign(math.inf, b)
    finite = a and math.isfinite(a) and math.isfinite(b)
    return rounded(Fraction(a) / Fraction(b), kind, mode) if finite else a / b


def root(a, kind, mode="rn"):
    if not 0 < a < math.inf:
        return math.nan if a < 0 else a
    square = int(Fraction(a) * 4**700)
    low = math.isqrt(square)
    return rounded(Fraction(2 * low + (low * low != square), 2**701), kind, mode)
