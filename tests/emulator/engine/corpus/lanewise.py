"""Makes a case from an expression of `a`, `b`, `c` and `d`, and a Python function of the same."""

import itertools
import math
import re

import numpy as np

from .cases import assert_same
from .exact import FORMATS, rounded

COUNT = 384
C_TYPES = {
    "s8": "signed char",
    "s16": "short",
    "s32": "int",
    "s64": "long long",
    "u8": "unsigned char",
    "u16": "unsigned short",
    "u32": "unsigned",
    "u64": "unsigned long long",
    "f32": "float",
    "f64": "double",
    "f16": "__half",
    "bf16": "__nv_bfloat16",
    "count": "unsigned",
}


def width(kind):
    return 32 if kind == "count" else int(kind.lstrip("subf"))


def wrapped(value, kind):
    half = 2 ** (width(kind) - 1)
    return (value + half) % (2 * half) - half if kind[0] == "s" else value % (2 * half)


def clamped(value, kind):
    least = -(2 ** (width(kind) - 1)) if kind[0] == "s" else 0
    return max(least, min(value, least + 2 ** width(kind) - 1))


def edges(kind):
    if kind == "count":
        return [0, 1, 8, 31, 32, 33, 63, 64, 255]
    if kind not in FORMATS:
        top = 2 ** (width(kind) - 1)
        return [wrapped(value, kind) for value in (0, 1, -1, 2, top - 1, top, top + 1)]
    digits, largest = FORMATS[kind]
    tiny, huge = 2.0 ** (2 - largest - digits), rounded(10**400, kind, "rz")
    return [0.0, -0.0, 1.0, -1.0, 2.5, tiny, -huge, huge, math.inf, -math.inf, math.nan]


def any_value(random, kind):
    if kind == "count":
        return int(random.integers(70))
    if kind not in FORMATS:
        bits = int.from_bytes(random.bytes(8)) >> int(random.choice([0, random.integers(64)]))
        return wrapped(bits * int(random.choice([-1, 1])), kind)
    digits, largest = FORMATS[kind]
    exponent = random.integers(-largest - digits, largest) if random.random() < 0.2 else 0
    exponent = exponent or random.integers(-3, random.choice([4, min(largest, 66)]))
    # Short significands make ties.
    length = int(random.choice([3, 9, 12, 25, 53]))
    return rounded(
        math.ldexp(random.integers(-(2**length), 2**length), int(exponent) - length), kind
    )


def samples(random, kinds):
    """Rows of operands: combinations of edge values, and then random ones."""
    rows = list(itertools.product(*map(edges, kinds)))
    rows = [rows[i] for i in random.permutation(len(rows))[: COUNT // 2]]
    return rows + [[any_value(random, kind) for kind in kinds] for _ in range(COUNT - len(rows))]


def to_array(values, kind):
    """NumPy has no bfloat16, so that one travels as a float."""
    if kind in FORMATS:
        return np.array(values, "f4" if kind == "bf16" else f"f{width(kind) // 8}")
    dtype = f"{'i' if kind[0] == 's' else 'u'}{width(kind) // 8}"
    return np.array([wrapped(int(value), kind) for value in values], dtype)


def lanewise(group, signature, expression, reference, where=lambda *row: True):
    """`signature` names the result's type and then the operands'. `where` says which are defined."""
    result, *kinds = signature.split()
    stored = {**C_TYPES, "bf16": "float"}
    letters = "abcd"[: len(kinds)]
    parameters = reads = ""
    for letter, kind in zip(letters, kinds, strict=True):
        parameters += f"const {stored[kind]}* all_{letter}, "
        reads += f"{C_TYPES[kind]} {letter} = all_{letter}[INDEX]; "
    body = expression if ";" in expression else f"r = {expression};"
    text = f"""({parameters}{stored[result]}* out, int n) {{
        if (INDEX >= n) return;
        {reads}{C_TYPES[result]} r;
        {body}
        out[INDEX] = r;
    }}"""
    words = re.findall(r"[a-zA-Z0-9]+", f"{expression.replace('asm', '')[:40]} {signature}")

    @group.kernel(text, name="_".join([*words, str(len(group.cases))]))
    def check(launch, random):
        rows = [row for row in samples(random, kinds) if where(*row)]
        assert len(rows) > 32
        columns = map(to_array, zip(*rows, strict=True), kinds)
        out = launch(COUNT // 128, 128, *columns, to_array([0] * len(rows), result), len(rows))
        assert_same(out, to_array([reference(*row) for row in rows], result))


def instruction(group, signature, opcode, reference, where=lambda *row: True):
    """The same for one PTX instruction that no C++ reliably compiles to."""
    constraints = [
        {"f32": "f", "f64": "d"}.get(kind) or {16: "h", 32: "r", 64: "l"}[width(kind)]
        for kind in signature.split()
    ]
    operands = ", ".join(f"%{i}" for i in range(len(constraints)))
    sources = ", ".join(f'"{how}"({x})' for how, x in zip(constraints[1:], "abcd", strict=False))
    statement = f'asm("{opcode} {operands};" : "={constraints[0]}"(r) : {sources});'
    lanewise(group, signature, statement, reference, where)
