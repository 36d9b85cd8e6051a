"""Integer arithmetic and bit operations, against Python's integers."""

import operator
from functools import partial

from .cases import Group
from .lanewise import C_TYPES, clamped, instruction, lanewise, width, wrapped

group = Group("integers", options={"device_int128": True})
add, add_ptx = partial(lanewise, group), partial(instruction, group)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def field(value, place, length):
    return value >> place & (1 << length) - 1


def parts(value, kind):
    return [wrapped(value >> at, kind) for at in range(0, 32, width(kind))]


def by_parts(function, kind):
    def reference(*values):
        results = map(function, *(parts(value, kind) for value in values))
        return sum(field(each, 0, width(kind)) << i * width(kind) for i, each in enumerate(results))

    return reference


def add_type(kind):
    size, unary, binary = width(kind), f"{kind} {kind}", f"{kind} {kind} {kind}"
    for name, function in ("add", operator.add), ("sub", operator.sub), ("min", min), ("max", max):
        add_ptx(binary, f"{name}.{kind}", function)
    add_ptx(binary, f"mul.lo.{kind}", operator.mul)
    add_ptx(binary, f"mul.hi.{kind}", lambda a, b: a * b >> size)
    add_ptx(f"{binary} {kind}", f"mad.lo.{kind}", lambda a, b, c: a * b + c)
    add_ptx(f"{binary} {kind}", f"mad.hi.{kind}", lambda a, b, c: (a * b >> size) + c)
    add_ptx(f"{binary} {kind}", f"sad.{kind}", lambda a, b, c: abs(a - b) + c)
    add_ptx(f"{unary} count", f"shr.{kind}", operator.rshift)

    def divisible(a, b):
        return b and quotient(a, b) == wrapped(quotient(a, b), kind)

    add(binary, "a / b", quotient, divisible)
    add(binary, "a % b", lambda a, b: a - quotient(a, b) * b, divisible)
    add(unary, "a / 7", lambda a: quotient(a, 7))
    add(
        f"u32 {unary}",
        "(a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > b) + 16 * (a >= b) + 32 * (a != b)",
        lambda a, b: 35 if a < b else 22 if a == b else 56,
    )
    if kind[0] == "s":
        add_ptx(unary, f"abs.{kind}", abs)
        add_ptx(unary, f"neg.{kind}", operator.neg)
    else:
        add(
            binary,
            "(a & b) + 3 * (a | ~b) + 5 * (a ^ b)",
            lambda a, b: (a & b) + 3 * (a | ~b) + 5 * (a ^ b),
        )
        add_ptx(f"{unary} count", f"shl.b{size}", operator.lshift)
        add_ptx(unary, f"cnot.b{size}", operator.not_)
    if size < 64:
        wide = f"{kind[0]}{2 * size}"
        add_ptx(f"{wide} {unary} {wide}", f"mad.wide.{kind}", lambda a, b, c: a * b + c)
        add_ptx(f"{wide} {unary}", f"mul.wide.{kind}", operator.mul)
    if size >= 32:
        add_bit_fields(kind, size)
    for other in ("s16", "u16", "s32", "u32", "s64", "u64"):
        if clamped(2**64, other) > clamped(2**64, kind) or (other[0], kind[0]) == ("s", "u"):
            add_ptx(f"{kind} {other}", f"cvt.sat.{kind}.{other}", partial(clamped, kind=kind))
    for other in ("s8", "u8", "s16", "u32"):
        add(unary, f"({C_TYPES[other]})(a >> 1)", lambda a, other=other: wrapped(a >> 1, other))


def add_bit_fields(kind, size):
    def highest(a):
        return (~a if a < 0 else a).bit_length() - 1

    def extracted(a, place, length):
        return length and wrapped(a >> place, f"{kind[0]}{length}")

    def inserted(a, b, place, length):
        return b ^ (field(b, place, length) ^ field(a, 0, length)) << place

    add_ptx(f"{kind} {kind} count count", f"bfe.{kind}", extracted)
    add_ptx(f"u32 {kind}", f"bfind.{kind}", highest)
    add_ptx(
        f"u32 {kind}",
        f"bfind.shiftamt.{kind}",
        lambda a: -1 if a in (0, -1) else size - 1 - highest(a),
    )
    if kind[0] == "u":
        ll = "ll" if size == 64 else ""
        add_ptx(f"{kind} {kind} {kind} count count", f"bfi.b{size}", inserted)
        add(f"u32 {kind}", f"__popc{ll}(a)", int.bit_count)
        add(f"u32 {kind}", f"__clz{ll}(a)", lambda a: size - a.bit_length())
        add(f"u32 {kind}", f"__ffs{ll}(a)", lambda a: (a & -a).bit_length())
        add(f"{kind} {kind}", f"__brev{ll}(a)", lambda a: int(f"{a:0{size}b}"[::-1], 2))


for kind in ("s16", "u16", "s32", "u32", "s64", "u64"):
    add_type(kind)


def permuted(a, b, selectors):
    pool = (b << 32 | a).to_bytes(8, "little")
    nibbles = [field(selectors, 4 * i, 4) for i in range(4)]
    return int.from_bytes(
        [pool[n] if n < 8 else pool[n - 8] // 128 * 255 for n in nibbles], "little"
    )


def nth_set(mask, base, offset):
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [place for place in places if mask >> place & 1][max(abs(offset) - 1, 0) :]
    return found[0] if found else -1


U3, S2 = "u32 u32 u32 u32", "s32 s32 s32"
add_ptx(S2, "add.sat.s32", lambda a, b: clamped(a + b, "s32"))
add_ptx(S2, "sub.sat.s32", lambda a, b: clamped(a - b, "s32"))
add(S2, "__mul24(a, b)", lambda a, b: wrapped(a, "s24") * wrapped(b, "s24"))
add_ptx(U3, "mad24.hi.u32", lambda a, b, c: (a % 2**24 * (b % 2**24) >> 16) + c)
add(S2, "__rhadd(a, b)", lambda a, b: (a + b + 1) >> 1)
add(U3, "__funnelshift_l(a, b, c)", lambda a, b, c: (b << 32 | a) << c % 32 >> 32)
add(U3, "__funnelshift_r(a, b, c)", lambda a, b, c: (b << 32 | a) >> c % 32)
add(
    "u32 u32 u32 count",
    "__funnelshift_lc(a, b, c)",
    lambda a, b, c: (b << 32 | a) << min(c, 32) >> 32,
)
add("u32 u32 u32 count", "__funnelshift_rc(a, b, c)", lambda a, b, c: (b << 32 | a) >> min(c, 32))
add("u64 u64 count", "a << b % 64 | a >> -b % 64", lambda a, b: a << b % 64 | a >> -b % 64)
add_ptx(U3, "prmt.b32", permuted)
for mode, byte in {
    "f4e": lambda c, i: c + i,
    "b4e": lambda c, i: (c - i) % 8,
    "rc8": lambda c, i: c,
    "ecl": max,
    "ecr": min,
    "rc16": lambda c, i: c % 2 * 2 + i % 2,
}.items():
    add_ptx(
        U3,
        f"prmt.b32.{mode}",
        lambda a, b, c, byte=byte: permuted(a, b, sum(byte(c % 4, i) << 4 * i for i in range(4))),
    )
add(
    U3,
    'asm("lop3.b32 %0, %1, %2, %3, 0xCA;" : "=r"(r) : "r"(a), "r"(b), "r"(c));',
    lambda a, b, c: a & b | ~a & c,
)
add(
    "u32 u32 count count",
    "__fns(a, b % 32, c % 9 - 4)",
    lambda a, b, c: nth_set(a, b % 32, c % 9 - 4),
)
add_ptx("u32 count count", "bmsk.clamp.b32", lambda a, b: (1 << b) - 1 << a)
add_ptx("u32 count count", "bmsk.wrap.b32", lambda a, b: (1 << b % 32) - 1 << a % 32)
add_ptx("s32 s32 count", "szext.clamp.s32", lambda a, b: b and wrapped(a, f"s{b}"))
add_ptx("u32 u32 count", "szext.wrap.u32", lambda a, b: field(a, 0, b % 32))
add_ptx("u32 u32 u32 s32", "slct.u32.s32", lambda a, b, c: a if c >= 0 else b)
add_ptx(S2, "set.lt.s32.s32", lambda a, b: -(a < b))
add_ptx(
    S2, "cvt.pack.sat.s16.s32", lambda a, b: clamped(a, "s16") << 16 | clamped(b, "s16") % 2**16
)
add_ptx(
    f"{S2} u32",
    "cvt.pack.sat.u8.s32.b32",
    lambda a, b, c: c << 16 | clamped(a, "u8") << 8 | clamped(b, "u8"),
)
add_ptx(U3, "vadd.u32.u32.u32.add", lambda a, b, c: a + b + c)
add_ptx("u32 u32 count u32", "vshl.u32.u32.u32.clamp.add", lambda a, b, c: (a << b) + c)
add_ptx("u32 u32 count u32", "vshr.u32.u32.u32.clamp.add", lambda a, b, c: (a >> b) + c)
add(
    "u32 s32 s32 count",
    """asm("{.reg .pred p, q, s; setp.lt.u32 s, %3, 30; setp.gt.xor.s32 p|q, %1, %2, !s;"
           "selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2;}" : "=&r"(r) : "r"(a), "r"(b), "r"(c));""",
    lambda a, b, c: 1 if (a > b) != (c >= 30) else 2,
)

for sign in "su":
    for call, first, skipped in ("dp4a", 8, 0), ("dp2a_lo", 16, 0), ("dp2a_hi", 16, 2):

        def dot(a, b, c, sign=sign, first=first, skipped=skipped):
            return c + sum(
                map(operator.mul, parts(a, f"{sign}{first}"), parts(b, f"{sign}8")[skipped:])
            )

        add(f"{sign}32 " * 4, f"__{call}(a, b, c)", dot)

for count, size in (2, 16), (4, 8):
    signed, unsigned, U2 = f"s{size}", f"u{size}", "u32 u32 u32"
    add(U2, f"__vabsdiffs{count}(a, b)", by_parts(lambda a, b: abs(a - b), signed))
    add(U2, f"__vabsdiffu{count}(a, b)", by_parts(lambda a, b: abs(a - b), unsigned))
    add(
        U2,
        f"__vaddss{count}(a, b)",
        by_parts(lambda a, b, kind=signed: clamped(a + b, kind), signed),
    )
    add(U2, f"__vmaxu{count}(a, b)", by_parts(max, unsigned))
    add(U2, f"__vcmplts{count}(a, b)", by_parts(lambda a, b: -(a < b), signed))
    add(
        U2,
        f"__vsadu{count}(a, b)",
        lambda a, b, kind=unsigned: sum(
            map(abs, map(operator.sub, parts(a, kind), parts(b, kind)))
        ),
    )

U4, X, Y = (
    "u64 u64 u64 u64 u64",
    "((unsigned __int128)a << 64 | b)",
    "((unsigned __int128)c << 64 | d)",
)
for symbol, function in ("+", operator.add), ("-", operator.sub), ("*", operator.mul):
    add(
        U4,
        f"({X} {symbol} {Y}) >> 40",
        lambda a, b, c, d, function=function: function(a << 64 | b, c << 64 | d) >> 40,
    )
add(U4, f"{X} / {Y}", lambda a, b, c, d: (a << 64 | b) // (c << 64 | d), lambda a, b, c, d: c or d)
add(
    U3,
    """asm("{.reg .u32 t; mad.lo.cc.u32 t, %1, %2, %3; madc.hi.cc.u32 t, %1, %2, %3; addc.u32 %0, t, 0;}"
           : "=r"(r) : "r"(a), "r"(b), "r"(c));""",
    lambda a, b, c: sum(divmod(a * b + (c << 32 | c) >> 32, 2**32)),
)
add(
    U3,
    """asm("{.reg .u32 t; sub.cc.u32 t, %1, %2; subc.cc.u32 t, %2, %3; subc.u32 %0, %3, %1;}"
           : "=r"(r) : "r"(a), "r"(b), "r"(c));""",
    lambda a, b, c: (c << 64 | b << 32 | a) - (a << 64 | c << 32 | b) >> 64,
)
