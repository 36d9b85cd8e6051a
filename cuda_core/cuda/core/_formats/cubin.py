"""Reads from a cubin's tables what it is for, its symbols, and where a kernel's parameters end.

A driver before CUDA 13.2 tells the latter only by failing, which compute-sanitizer and cuda-gdb
report as an error in the user's program.
"""

from __future__ import annotations

import struct

_HEADER = struct.Struct("<8sB31xQ10xHHH")
_SECTION = struct.Struct("<24xQQ24x")
_SECTION_START = struct.Struct("<II")
# A section's type, offset, size and the section with its names.
_TABLE = struct.Struct("<4xI16xQQI20x")
# A symbol's name, its binding and type, CUDA's flags, and its section.
_SYMBOL = struct.Struct("<IBBH16x")
# A record's format, its attribute, then a value or the size of what follows.
_RECORD = struct.Struct("<BBH")

_ELF_64 = b"\x7fELF\x02\x01"
_CUDA_MACHINE = (190).to_bytes(2, "little")
_EXECUTABLE = (2).to_bytes(2, "little")
_KNOWN_ABI_VERSIONS = (7, 8)
_ATTRIBUTES_SECTION = 0x70000000
_CONTENT_SECTION, _SYMBOLS_SECTION = 1, 2
_OBJECTS, _FUNCTION = (1, 13), 2
_ENTRY_FLAG, _SHARED_FLAG = 0x10, 0x40
_MAX_SYMBOL_BYTES = 1 << 16
_SIZED_FORMAT = 4
_PARAMETER_BYTES = 0x19


def is_cubin(image: bytes) -> bool:
    return image.startswith(_ELF_64) and image[18:20] == _CUDA_MACHINE


def is_linked(image: bytes) -> bool:
    return is_cubin(image) and image[16:18] == _EXECUTABLE


def _section_named(image: bytes, section_name: bytes, kind: int) -> int | None:
    """Where its header is."""
    magic, version, table, stride, count, names = _HEADER.unpack_from(image)
    if magic[:6] != _ELF_64 or version not in _KNOWN_ABI_VERSIONS or stride != _SECTION.size:
        return None
    start, size = _SECTION.unpack_from(image, table + names * stride)
    name = image.find(b"\0" + section_name + b"\0", start, start + size)
    if name < 0:
        return None
    wanted = _SECTION_START.pack(name + 1 - start, kind)
    section = image.find(wanted, table, table + count * stride)
    return None if section < 0 or (section - table) % stride else section


def with_whole_ptx(image: bytes, ptx: bytes) -> bytes:
    """The assembler's copy of the PTX lacks the source lines, which the emulator's errors give."""
    if (section := _section_named(image, b".nv_debug_ptx_txt", _CONTENT_SECTION)) is None:
        return image
    changed = bytearray(image + ptx + bytes(-len(ptx) % 8))
    struct.pack_into("<QQ", changed, section + 24, len(image), len(ptx))
    return bytes(changed)


def _attributes(image: bytes, symbol: bytes) -> bytes | None:
    if (section := _section_named(image, b".nv.info." + symbol, _ATTRIBUTES_SECTION)) is None:
        return None
    start, size = _SECTION.unpack_from(image, section)
    return image[start : start + size] if start + size <= len(image) else None


def parameter_bytes(image: bytes, symbol: bytes) -> int | None:
    """The offset of the end of the kernel's last parameter, or None if `image` does not tell."""
    try:
        if (records := _attributes(image, symbol)) is None:
            return None
        position = 0
        while position < len(records):
            form, attribute, value = _RECORD.unpack_from(records, position)
            if attribute == _PARAMETER_BYTES:
                return int(value)
            position += _RECORD.size + (value if form == _SIZED_FORMAT else 0)
    except (struct.error, OverflowError):
        return None
    return 0


def _symbols(image: bytes) -> list[tuple[str, int, int, int]]:
    """The name, type, flags and section of each. None at all if the tables are damaged."""
    try:
        _, _, table, stride, count, _ = _HEADER.unpack_from(image)
        sections = [_TABLE.unpack_from(image, table + index * stride) for index in range(count)]
        _, start, size, link = next(row for row in sections if row[0] == _SYMBOLS_SECTION)
        symbols, budget = [], 4 * len(image)  # Names may overlap.
        for name, info, flags, section in _SYMBOL.iter_unpack(image[start : start + size]):
            first = sections[link][1] + name
            text = image[first : image.index(0, first, first + min(budget, _MAX_SYMBOL_BYTES))]
            budget -= len(text)
            symbols.append((text.decode(errors="replace"), info & 15, flags, section))
    except (IndexError, OverflowError, StopIteration, ValueError, struct.error):
        return []
    return symbols


def kernels(image: bytes) -> list[str]:
    return [
        name
        for name, kind, flags, section in _symbols(image)
        if kind == _FUNCTION and flags & _ENTRY_FLAG and section
    ]


def variables(image: bytes) -> set[str]:
    """The symbols of the variables in global and constant memory."""
    return {
        name
        for name, kind, flags, section in _symbols(image)
        if kind in _OBJECTS and section and flags != _SHARED_FLAG
    }


def undefined(image: bytes) -> list[str]:
    """The functions and variables that a link, or the driver, has to supply."""
    return [
        name
        for name, kind, flags, section in _symbols(image)
        if not section and (kind == _FUNCTION or (kind in _OBJECTS and flags != _SHARED_FLAG))
    ]
