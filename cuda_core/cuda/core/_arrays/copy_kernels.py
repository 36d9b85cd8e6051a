"""The kernels of strided copies and fills. They are PTX, so that they need only the driver.

All take `dst`, `src`, `count` and `extra`, and then five values for each axis, from the innermost:
its extent, the multiplier and the shift that divide by that, and its two steps in bytes.
"""

from __future__ import annotations

THREADS = 256
WORDS_PER_THREAD = 4

_COMMON = {"dst": "u64", "src": "u64", "count": "u32", "extra": "u64"}
_PER_AXIS = {"extent": "u32", "magic": "u32", "shift": "u32", "dst_step": "u64", "src_step": "u64"}


def tile_side(word: int) -> int:
    return 64 if word <= 4 else 32


def _load(space: str, word: int, address: str, value: int) -> str:
    if word == 16:
        return f"ld.{space}.v2.u64 {{low{value}, high{value}}}, [{address}]"
    return f"ld.{space}.u{8 * word} low{value}, [{address}]"


def _store(space: str, word: int, address: str, value: int) -> str:
    if word == 16:
        return f"st.{space}.v2.u64 [{address}], {{low{value}, high{value}}}"
    return f"st.{space}.u{8 * word} [{address}], low{value}"


def _split(ndim: int) -> list[str]:
    """Turns the flat number in `rest` into one `index` for each axis."""
    lines = []
    for axis in range(ndim - 1):
        lines += [
            f"mul.hi.u32 quotient, rest, magic{axis}",
            "add.u32 quotient, quotient, rest",
            f"shr.u32 quotient, quotient, shift{axis}",
            f"mul.lo.u32 index{axis}, quotient, extent{axis}",
            f"sub.u32 index{axis}, rest, index{axis}",
            "mov.u32 rest, quotient",
        ]
    return [*lines, f"mov.u32 index{ndim - 1}, rest"]


def _address(target: str, side: str, indices: list[str]) -> list[str]:
    lines = [f"mov.u64 {target}, {side}"]
    for axis, index in enumerate(indices):
        lines += [
            f"cvt.u64.u32 wide, {index}",
            f"mad.lo.u64 {target}, wide, {side}_step{axis}, {target}",
        ]
    return lines


def _each_word(word: int, ndim: int, *, fills: bool) -> list[str]:
    """`count` is the number of words. A fill has its value in `src` and `extra`."""
    indices = [f"index{axis}" for axis in range(ndim)]
    lines = [f"mad.lo.u32 first, block, {THREADS * WORDS_PER_THREAD}, thread"]
    stores = []
    for n in range(WORDS_PER_THREAD):
        lines += [f"add.u32 rest, first, {n * THREADS}", f"setp.lt.u32 inside{n}, rest, count"]
        lines += _split(ndim) + _address(f"to{n}", "dst", indices)
        if fills:
            lines += [f"mov.u64 low{n}, src", f"mov.u64 high{n}, extra"]
        else:
            lines += _address("from", "src", indices)
            lines.append(f"@inside{n} {_load('global', word, 'from', n)}")
        stores.append(f"@inside{n} {_store('global', word, f'to{n}', n)}")
    return lines + stores


def _tile_pitch(word: int) -> int:
    """The padding puts the words of a column in different banks."""
    return tile_side(word) * word + max(word, 4)


def _through_tile(word: int, ndim: int) -> list[str]:
    """A block reads a tile along axis 1 and writes it along axis 0.

    The extents of these two axes count tiles, and `count` and `extra` are those in words.
    """
    side, pitch = tile_side(word), _tile_pitch(word)
    rows = THREADS // side
    passes = range(side // rows)
    indices = ["at0", "at1", *(f"index{axis}" for axis in range(2, ndim))]
    lines = [
        "mov.u32 rest, block",
        *_split(ndim),
        f"and.b32 across, thread, {side - 1}",
        f"shr.u32 down, thread, {side.bit_length() - 1}",
        "mov.u32 limit0, count",
        "cvt.u32.u64 limit1, extra",
    ]

    def enter(along: int, name: str) -> list[str]:
        """Neighbouring threads take neighbouring words of axis `along`."""
        other = 1 - along
        steps = (pitch, word)
        return [
            f"mad.lo.u32 at{along}, index{along}, {side}, across",
            f"mad.lo.u32 at{other}, index{other}, {side}, down",
            *_address("from", name, indices),
            "mov.u32 cell, tile",
            f"mad.lo.u32 cell, across, {steps[along]}, cell",
            f"mad.lo.u32 cell, down, {steps[other]}, cell",
            f"setp.lt.u32 in_line, at{along}, limit{along}",
        ]

    def step(other: int, name: str, access: str) -> list[str]:
        return [
            f"setp.lt.and.u32 inside0, at{other}, limit{other}, in_line",
            f"@inside0 {access}",
            f"add.u32 at{other}, at{other}, {rows}",
            f"mad.lo.u64 from, {name}_step{other}, {rows}, from",
        ]

    lines += enter(1, "src")
    for n in passes:
        lines += step(0, "src", _load("global", word, "from", n))
    lines += [_store("shared", word, f"cell+{n * rows * pitch}", n) for n in passes]
    lines += ["bar.sync 0", *enter(0, "dst")]
    lines += [_load("shared", word, f"cell+{n * rows * word}", n) for n in passes]
    for n in passes:
        lines += step(1, "dst", _store("global", word, "from", n))
    return lines


def kernel_text(kind: str, word: int, ndim: int) -> bytes:
    """The kernel "copy", "fill" or "transpose" for words of 1 to 16 bytes, named array_`kind`."""
    parameters = _COMMON | {
        f"{name}{axis}": size for axis in range(ndim) for name, size in _PER_AXIS.items()
    }
    lines = [
        ".reg .pred in_line, inside<4>",
        ".reg .u32 block, thread, first, rest, quotient, across, down, cell",
        f".reg .u32 at<2>, limit<2>, index<{ndim}>",
        ".reg .u64 wide, from, to<4>, low<16>, high<16>",
        *(f".reg .{size} {name}" for name, size in parameters.items()),
        *(f"ld.param.{size} {name}, [{name}_in]" for name, size in parameters.items()),
        "mov.u32 block, %ctaid.x",
        "mov.u32 thread, %tid.x",
    ]
    if kind == "transpose":
        lines.insert(0, f".shared .align 16 .b8 tile[{tile_side(word) * _tile_pitch(word)}]")
        lines += _through_tile(word, ndim)
    else:
        lines += _each_word(word, ndim, fills=kind == "fill")
    declared = ", ".join(f".param .{size} {name}_in" for name, size in parameters.items())
    body = "".join(f"    {line};\n" for line in [*lines, "ret"])
    return (
        ".version 6.0\n.target sm_50\n.address_size 64\n"
        f".visible .entry array_{kind}({declared})\n{{\n{body}}}\n"
    ).encode()
