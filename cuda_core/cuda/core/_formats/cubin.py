"""Reads from a cubin's tables what it is for, its symbols, and where a kernel's parameters end.

A driver before CUDA 13.2 tells the latter only by failing, which compute-sanitizer and cuda-gdb
report as an error in the user's program.
"""

from __future__ import annotations

import struct

from cuda.bindings._support.for_core import binaries, elf

# A record's format, its attribute, then a value or the size of what follows.
_RECORD = struct.Struct("<BBH")

_CUDA_MACHINE = 190
_EXECUTABLE = 2
_KNOWN_ABI_VERSIONS = (7, 8)
_ATTRIBUTES_SECTION = 0x70000000
_CONTENT_SECTION = 1
_OBJECTS, _FUNCTION = (1, 13), 2
_ENTRY_FLAG, _SHARED_FLAG = 0x10, 0x40
_SIZED_FORMAT = 4
_PARAMETER_BYTES = 0x19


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


def _attributes(image: bytes, symbol: bytes) -> bytes | None:
    file = elf.Elf(memoryview(image))
    if file.abi_version not in _KNOWN_ABI_VERSIONS:
        return None
    section = file.find_section(b".nv.info." + symbol, _ATTRIBUTES_SECTION)
    return None if section is None else file.content(section)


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
    except (binaries.Damaged, struct.error):
        return None
    return 0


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
    return {
        name
        for name, kind, flags, section in _symbols(image)
        if kind in _OBJECTS and section and flags != _SHARED_FLAG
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
