"""Reads from a cubin's tables what it is for, its symbols, and where a kernel's parameters are.

A driver before CUDA 12.4 does not tell the latter. One before 13.2 tells where they end only by
failing, which compute-sanitizer and cuda-gdb report as an error in the user's program.
"""

from __future__ import annotations

import struct

from cuda.bindings._support.for_core import binaries, elf

# A record's format, its attribute, then a value or the size of what follows.
_RECORD = struct.Struct("<BBH")
# A parameter's position, its offset, and a word that has its size.
_PARAMETER = struct.Struct("<4xHHI")

_CUDA_MACHINE = 190
_EXECUTABLE = 2
_KNOWN_ABI_VERSIONS = (7, 8)
_ATTRIBUTES_SECTION = 0x70000000
_CONTENT_SECTION = 1
_OBJECTS, _FUNCTION = (1, 13), 2
_ENTRY_FLAG, _SHARED_FLAG = 0x10, 0x40
_SIZED_FORMAT = 4
_PARAMETER_BYTES = 0x19
# The two attributes that describe a parameter, and where in its word each has the size.
_SIZE_SHIFTS = {0x17: 18, 0x45: 0}


def _cubin(image: bytes) -> elf.Elf | None:
    try:
        file = elf.Elf(memoryview(image))
    except binaries.Damaged:
        return None
    return file if file.machine == _CUDA_MACHINE else None


def is_cubin(image: bytes) -> bool:
    return _cubin(image) is not None


def is_linked(image: bytes) -> bool:
    file = _cubin(image)
    return file is not None and file.file_type == _EXECUTABLE


def with_whole_ptx(image: bytes, ptx: bytes) -> bytes:
    """The assembler's copy of the PTX lacks the source lines, which the emulator's errors give."""
    file = elf.Elf(memoryview(image))
    section = file.find_section(b".nv_debug_ptx_txt", _CONTENT_SECTION)
    return image if section is None else file.with_content(section, ptx)


def _attributes(image: bytes, symbol: bytes) -> list[tuple[int, int, bytes]] | None:
    """The attribute, the value and the content of each of a kernel's records."""
    try:
        file = elf.Elf(memoryview(image))
        section = file.find_section(b".nv.info." + symbol, _ATTRIBUTES_SECTION)
        if section is None or file.abi_version not in _KNOWN_ABI_VERSIONS:
            return None
        content, position, records = file.content(section), 0, []
        while position < len(content):
            form, attribute, value = _RECORD.unpack_from(content, position)
            start = position + _RECORD.size
            position = start + value if form == _SIZED_FORMAT else start
            records.append((attribute, value, content[start:position]))
    except (binaries.Damaged, struct.error):
        return None
    return records


def parameter_bytes(image: bytes, symbol: bytes) -> int | None:
    """The offset of the end of the kernel's last parameter, or None if `image` does not tell."""
    if (records := _attributes(image, symbol)) is None:
        return None
    return next((value for attribute, value, _ in records if attribute == _PARAMETER_BYTES), 0)


def parameter_places(image: bytes, symbol: bytes) -> list[tuple[int, int]] | None:
    """The offset and size of each of the kernel's parameters, or None if `image` does not tell."""
    found = {}
    for attribute, _, content in _attributes(image, symbol) or ():
        if attribute in _SIZE_SHIFTS and len(content) >= _PARAMETER.size:  # 13.5 adds a word.
            position, offset, word = _PARAMETER.unpack_from(content)
            found[position] = offset, word >> _SIZE_SHIFTS[attribute] & 0xFFFF
    places = [found.get(position, (0, 0)) for position in range(len(found))]
    end = 0
    for offset, size in places:
        if offset < end or not size:
            return None
        end = offset + size
    return places if end == parameter_bytes(image, symbol) else None


def _symbols(image: bytes) -> list[tuple[str, int, int, int]]:
    """The name, type, flags and section of each. None at all if the tables are damaged."""
    try:
        return elf.Elf(memoryview(image)).symbols()
    except binaries.Damaged:
        return []


def kernels(image: bytes) -> list[str]:
    return [
        name
        for name, kind, flags, section in _symbols(image)
        if kind == _FUNCTION and flags & _ENTRY_FLAG and section
    ]


def variables(image: bytes) -> set[str]:
    """The symbols of the variables in global and constant memory."""
    symbols = _symbols(image)
    parameters = {section for name, _, _, section in symbols if name.startswith(".nv.constant0.")}
    return {
        name
        for name, kind, flags, section in symbols
        if kind in _OBJECTS and section and section not in parameters and flags != _SHARED_FLAG
    }


def is_constant(image: bytes, symbol: str) -> bool:
    """Whether the variable is in constant memory."""
    sections = {name: section for name, _, _, section in _symbols(image)}
    return sections.get(symbol, -1) == sections.get(".nv.constant3")


def undefined(image: bytes) -> list[str]:
    """The functions and variables that a link, or the driver, has to supply."""
    return [
        name
        for name, kind, flags, section in _symbols(image)
        if not section and (kind == _FUNCTION or (kind in _OBJECTS and flags != _SHARED_FLAG))
    ]
