"""Reads the tables of a 64-bit little-endian ELF file: a cubin or a shared library."""

from __future__ import annotations

from struct import Struct

from cuda.bindings._support.binaries import Damaged, part, read, table

MAGIC = b"\x7fELF"
IDENTITY = MAGIC + b"\2\1"  # with the word size and the byte order

_HEADER = Struct("<6s2xB7xHH12xQQ6xHHHHH")
_SECTION = Struct("<IIQ8xQQIIQQ")
_SECTION_KEY = Struct("<II")
_SECTION_EXTENT = Struct("<QQ")
_SECTION_EXTENT_AT = 24
_SEGMENT = Struct("<8xQ16xQ16x")
_SYMBOL = Struct("<IBBH16x")

_SYMBOL_TABLE = 2
_INDEX_IS_ELSEWHERE = 0xFFFF
_MAX_SYMBOL_BYTES = 1 << 16


class Elf:
    """Whatever is not in the file raises `Damaged`. A section is named by its index."""

    def __init__(self, image: memoryview) -> None:
        self._image = image
        (
            identity, self.abi_version, self.file_type, self.machine,
            self._segments, self._sections, self._segment_stride, self._segment_count,
            self._section_stride, self._section_count, self._names,
        ) = read(image, 0, _HEADER, "the ELF header")  # fmt: skip
        if identity != IDENTITY:
            raise Damaged("it is not 64-bit little-endian ELF")

    def segments(self) -> list[tuple[int, ...]]:
        """The offset and size of each."""
        extent = self._segments, self._segment_count, self._segment_stride
        return table(self._image, *extent, _SEGMENT, "the segment table")

    def sections(self) -> list[tuple[int, ...]]:
        """The name, type, flags, offset, size, link, info, alignment and entry size of each."""
        extent = self._sections, self.section_count(), self._section_stride
        return table(self._image, *extent, _SECTION, "the section table")

    def _section(self, index: int) -> tuple[int, int, int]:
        """Its offset, size and link."""
        start = self._sections + index * _SECTION.size
        _, _, _, offset, size, link, *_ = read(self._image, start, _SECTION, "the section table")
        return offset, size, link

    def section_count(self) -> int:
        if self._section_count or not self._sections:
            return int(self._section_count)
        _, count, _ = self._section(0)  # With 65,280 sections or more, the first holds the count.
        return count

    def section_of_names(self) -> int:
        if self._names != _INDEX_IS_ELSEWHERE:
            return int(self._names)
        _, _, link = self._section(0)
        return link

    def content(self, section: int) -> bytes:
        offset, size, _ = self._section(section)
        return bytes(part(self._image, offset, size, f"section {section}"))

    def find_section(self, name: bytes, kind: int) -> int | None:
        """It searches the bytes: to unpack the table for each kernel would be slow."""
        name_at = self.content(self.section_of_names()).find(b"\0" + name + b"\0") + 1
        if not name_at or self._section_stride != _SECTION.size:
            return None
        size = self.section_count() * _SECTION.size
        headers = bytes(part(self._image, self._sections, size, "the section table"))
        index, rest = divmod(headers.find(_SECTION_KEY.pack(name_at, kind)), _SECTION.size)
        return None if rest else index

    def with_content(self, section: int, content: bytes) -> bytes:
        """A copy of the file, with the section's new content at its end."""
        changed = bytearray(self._image) + content + bytes(-len(content) % 8)
        place = self._sections + section * _SECTION.size + _SECTION_EXTENT_AT
        _SECTION_EXTENT.pack_into(changed, place, len(self._image), len(content))
        return bytes(changed)

    def symbols(self) -> list[tuple[str, int, int, int]]:
        """The name, type, flags and section of each."""
        for _, kind, _, offset, size, link, *_ in self.sections():
            if kind == _SYMBOL_TABLE:
                stride = _SYMBOL.size
                rows = table(self._image, offset, size // stride, stride, _SYMBOL, "the symbols")
                return self._with_names(rows, self.content(link))
        return []

    def _with_names(
        self, rows: list[tuple[int, ...]], names: bytes
    ) -> list[tuple[str, int, int, int]]:
        symbols, budget = [], 4 * len(self._image)  # Names may overlap.
        for start, info, flags, section in rows:
            end = names.find(0, start, start + min(budget, _MAX_SYMBOL_BYTES))
            if end < 0:
                raise Damaged("a symbol's name has no end")
            budget -= end - start
            symbols.append((names[start:end].decode(errors="replace"), info & 15, flags, section))
        return symbols
