"""Checks that a binary holds all that its headers and tables claim: CUDA's parsers trust them.

The time is linear in the size, since parts that are looked into never overlap.
"""

from __future__ import annotations

from struct import Struct

from cuda.bindings._support import elf
from cuda.bindings._support.binaries import Damaged, check_count, part, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FATBIN_MAGIC = b"\x50\xed\x55\xba"
FATBIN_WRAPPER_MAGIC = b"\xb1\x43\x62\x46"
ARCHIVE_MAGIC = b"!<arch>\n"
LTOIR_MAGIC = b"\xed\x43\x4e\x7f"
WRAPPED_BITCODE_MAGIC = b"\xde\xc0\x17\x0b"

_FATBIN_HEADER = Struct("<6xHQ")
_FATBIN_WRAPPER = Struct("24x")
_FATBIN_ENTRY = Struct("<4xIQII8xII")
_FATBIN_OPTIONS = Struct("<II")
_ARCHIVE_MEMBER = Struct("48x10s2s")
_LTOIR_HEADER = Struct("<16xH2xI")
_BITCODE_WRAPPER = Struct("<8xII4x")

_STRING_TABLE = 3
_NO_BITS = 8
_FIRST_VENDOR_SECTION = 0x70000000
# Of CUDA's own section types, these have bytes in the file: attributes, the call graph,
# initialised globals and the constant banks. Others give the size of memory on the device.
_STORED_VENDOR_SECTIONS = {0x70000000, 0x70000001, 0x70000008, *range(0x70000064, 0x70000076)}
# Symbols, and relocations with and without addends.
_ENTRY_SIZES = {2: 24, 4: 24, 9: 16}
# Relocations and CUDA's attributes name the section that they are about, as does this flag.
_ABOUT_A_SECTION = {4, 9, 0x70000000}
_ABOUT_A_SECTION_FLAG = 0x40


def _check_sections(image: memoryview, file: elf.Elf) -> None:
    sections = file.sections()
    count, names = len(sections), file.section_of_names()
    if names >= count or sections[names][1] != _STRING_TABLE or sections[0][1]:
        raise Damaged("the section table does not start empty, or leads to no names")
    names_size = sections[names][4]
    for index in range(1, count):
        name, kind, flags, offset, size, link, subject, alignment, entry_size = sections[index]
        has_subject = kind in _ABOUT_A_SECTION or flags & _ABOUT_A_SECTION_FLAG
        if name > names_size or link >= count or (has_subject and subject >= count):
            raise Damaged(f"section {index} refers to a name or section that is not there")
        if alignment & (alignment - 1) or entry_size != _ENTRY_SIZES.get(kind, entry_size):
            raise Damaged(f"section {index} has an impossible alignment or size of entries")
        stored = kind < _FIRST_VENDOR_SECTION or kind in _STORED_VENDOR_SECTIONS
        if offset + size > len(image) and stored and kind not in (0, _NO_BITS) and size:
            raise Damaged(f"section {index} ends at byte {offset + size} of {len(image)}")


def _check_elf(image: memoryview) -> None:
    file = elf.Elf(image)
    _check_sections(image, file)
    for offset, size in file.segments():
        if size:
            part(image, offset, size, "a segment")


def _check_fatbin_entry(entry: memoryview) -> int:
    """Gives its size."""
    fields = read(entry, 0, _FATBIN_ENTRY, "an entry")
    header_size, payload_size, compressed_size, options, name, name_size = fields
    if header_size < _FATBIN_ENTRY.size:
        raise Damaged(f"an entry's header claims {header_size} bytes")
    payload = part(entry, header_size, payload_size, "an entry")
    part(payload, 0, compressed_size, "an entry's compressed code")
    header = entry[:header_size]
    part(header, name, name_size, "an entry's name")
    if options:
        start, size = read(header, options, _FATBIN_OPTIONS, "an entry's table of options")
        part(header, start, size, "an entry's text of options")
    if payload[:4] == elf.MAGIC:
        _check_elf(payload)
    return header_size + len(payload)  # type: ignore[no-any-return]


def _check_fatbin(image: memoryview) -> None:
    header_size, size = read(image, 0, _FATBIN_HEADER, "the header")
    if header_size < _FATBIN_HEADER.size:
        raise Damaged(f"the header claims {header_size} bytes")
    entries, count = part(image, header_size, size, "it"), 0
    while entries:
        check_count(count := count + 1, "it")
        entries = entries[_check_fatbin_entry(entries) :]


def _check_fatbin_wrapper(image: memoryview) -> None:
    read(image, 0, _FATBIN_WRAPPER, "it")


def _check_archive(image: memoryview) -> None:
    position, count = len(part(image, 0, len(ARCHIVE_MAGIC), "the header")), 0
    while any(image[position : position + 2]):  # Callers may add a NUL.
        check_count(count := count + 1, "it")
        digits, end = read(image, position, _ARCHIVE_MEMBER, "a member's header")
        if end != b"`\n" or not digits.strip().isdigit():
            raise Damaged(f"there is no member at byte {position}")
        member = part(image, position + _ARCHIVE_MEMBER.size, int(digits), "a member")
        if member[:4] == elf.MAGIC:
            _check_elf(member)
        position += _ARCHIVE_MEMBER.size + len(member) + len(member) % 2


def _check_ltoir(image: memoryview) -> None:
    """It does not state the size of the code that follows its header."""
    part(image, 0, max(read(image, 0, _LTOIR_HEADER, "the header")), "the header")


def _check_wrapped_bitcode(image: memoryview) -> None:
    start, size = read(image, 0, _BITCODE_WRAPPER, "the header")
    part(image, start, size, "the bitcode")


_FORMATS: dict[bytes, tuple[str, Callable[[memoryview], None]]] = {
    elf.MAGIC: ("cubin", _check_elf),
    FATBIN_MAGIC: ("fatbin", _check_fatbin),
    FATBIN_WRAPPER_MAGIC: ("fatbin wrapper", _check_fatbin_wrapper),
    ARCHIVE_MAGIC[:4]: ("archive", _check_archive),
    LTOIR_MAGIC: ("LTO IR module", _check_ltoir),
    WRAPPED_BITCODE_MAGIC: ("bitcode module", _check_wrapped_bitcode),
}


def damage(image: bytes | memoryview) -> str | None:
    """What is wrong with `image`: "" if nothing, and None if its format states no extents.

    The format is told by content, as CUDA tells it, whatever the caller took it for. Nothing is
    raised, so that no traceback keeps a view of borrowed memory.
    """
    if (known := _FORMATS.get(bytes(image[:4]))) is None:
        return None
    try:
        known[1](memoryview(image))
    except Damaged as fault:
        return f"a cut-off or damaged {known[0]} of {len(image)} bytes: {fault}"
    return ""
