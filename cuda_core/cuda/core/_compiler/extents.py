"""Checks that a binary holds all the bytes it claims, since CUDA's parsers read on regardless."""

from __future__ import annotations

from struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ELF_MAGIC = b"\x7fELF"
FATBIN_MAGIC = b"\x50\xed\x55\xba"
ARCHIVE_MAGIC = b"!<arch>\n"
_FATBIN_WRAPPER_MAGIC = b"\xb1\x43\x62\x46"

_ELF_HEADER = Struct("<4xBB26xQQ6xHHHHH")
_SECTION = Struct("<II16xQQI20x")
_SEGMENT = Struct("<8xQ16xQ16x")
_FATBIN_HEADER = Struct("<6xHQ")
_FATBIN_ENTRY = Struct("<4xIQ")
_ARCHIVE_MEMBER = Struct("48x10s2s")

_FIRST_VENDOR_SECTION = 0x70000000
_NO_BITS = 8
# Of CUDA's own section types, these have bytes in the file: attributes, the call graph,
# initialised globals and the constant banks. Others give the size of memory on the device.
_STORED_VENDOR_SECTIONS = {0x70000000, 0x70000001, 0x70000008, *range(0x70000064, 0x70000076)}
_INDEX_IS_ELSEWHERE = 0xFFFF


class _Damaged(Exception):
    pass


def _part(image: memoryview, start: int, size: int, what: str) -> memoryview:
    if start + size > len(image):
        raise _Damaged(f"{what} ends at byte {start + size} of {len(image)}")
    return image[start : start + size]


def _read(image: memoryview, start: int, layout: Struct, what: str) -> tuple[Any, ...]:
    return layout.unpack(_part(image, start, layout.size, what))


def _table(
    image: memoryview, start: int, count: int, stride: int, layout: Struct, what: str
) -> list[tuple[int, ...]]:
    if not count:
        return []
    if stride != layout.size:
        raise _Damaged(f"{what} has entries of {stride} bytes instead of {layout.size}")
    return list(layout.iter_unpack(_part(image, start, count * stride, what)))


def _check_sections(image: memoryview, start: int, count: int, stride: int, names: int) -> None:
    if start and not count:  # With 65,280 sections or more, the first one holds the count.
        count = _read(image, start, _SECTION, "the section table")[3]
    sections = _table(image, start, count, stride, _SECTION, "the section table")
    if sections and names == _INDEX_IS_ELSEWHERE:
        names = sections[0][4]
    if names >= count:
        raise _Damaged(f"the names are in section {names} of {count}")
    for index, (name, kind, offset, size, link) in enumerate(sections):
        if name > sections[names][3] or link >= count:
            raise _Damaged(f"section {index} refers to a name or section that is not there")
        stored = kind < _FIRST_VENDOR_SECTION or kind in _STORED_VENDOR_SECTIONS
        if stored and kind not in (0, _NO_BITS) and size:
            _part(image, offset, size, f"section {index}")


def _check_elf(image: memoryview) -> None:
    header = _read(image, 0, _ELF_HEADER, "the ELF header")
    word_size, byte_order, segments, sections, segment_stride, segment_count = header[:6]
    section_stride, section_count, names = header[6:]
    if (word_size, byte_order) != (2, 1):
        raise _Damaged("it is not 64-bit little-endian ELF")
    _check_sections(image, sections, section_count, section_stride, names)
    table = _table(image, segments, segment_count, segment_stride, _SEGMENT, "the segment table")
    for offset, size in table:
        if size:
            _part(image, offset, size, "a segment")


def _check_fatbin(image: memoryview) -> None:
    header_size, size = _read(image, 0, _FATBIN_HEADER, "the fatbin header")
    if header_size < _FATBIN_HEADER.size:
        raise _Damaged(f"the fatbin header claims {header_size} bytes")
    entries = _part(image, header_size, size, "the fatbin")
    position = 0
    while position < size:
        header_size, payload_size = _read(entries, position, _FATBIN_ENTRY, "a fatbin entry")
        if header_size < _FATBIN_ENTRY.size:
            raise _Damaged(f"a fatbin entry's header claims {header_size} bytes")
        payload = _part(entries, position + header_size, payload_size, "a fatbin entry")
        if payload[:4] == ELF_MAGIC:
            _check_elf(payload)
        position += header_size + payload_size


def _check_archive(image: memoryview) -> None:
    position = len(ARCHIVE_MAGIC)
    while position < len(image):
        digits, end = _read(image, position, _ARCHIVE_MEMBER, "an archive member's header")
        if end != b"`\n" or not digits.strip().isdigit():
            raise _Damaged(f"there is no archive member at byte {position}")
        member = _part(image, position + _ARCHIVE_MEMBER.size, int(digits), "an archive member")
        if member[:4] == ELF_MAGIC:
            _check_elf(member)
        position += _ARCHIVE_MEMBER.size + len(member) + len(member) % 2


def check(image: bytes, what: str) -> None:
    """Raise ValueError if `image` is an ELF file, fatbin or archive that is not all there.

    The format is told by content, as CUDA tells it, whatever the caller took it for.
    """
    try:
        if image.startswith(ELF_MAGIC):
            _check_elf(memoryview(image))
        elif image.startswith(FATBIN_MAGIC):
            _check_fatbin(memoryview(image))
        elif image.startswith(ARCHIVE_MAGIC):
            _check_archive(memoryview(image))
        elif image.startswith(_FATBIN_WRAPPER_MAGIC):
            raise _Damaged("it is a wrapper that holds a fatbin's address, not the fatbin")
        elif not image:
            raise _Damaged("it is empty")
    except _Damaged as fault:
        raise ValueError(f"{what} is truncated or damaged: {fault}") from None
