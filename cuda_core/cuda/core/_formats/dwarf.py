"""Reads functions' parameter types from the debug information in PTX that we had compiled for it.

It is the compiler's own account of each struct: the names, types and offsets of its members.
"""

from __future__ import annotations

import re
from collections import Counter

from cuda.core._formats import cpp_types, known_types, mangling
from cuda.core._formats.cpp_types import CppType, Field
from cuda.core._formats.signature import Parameter, Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator, Mapping
    from typing import Any

MAX_NESTING = 48

_DATA = re.compile(rb"^[ \t]*+\.b(8|16|32|64)[ \t]++([^\n/]*+)", re.MULTILINE)

# The numbers of the DWARF standard: tags, attributes, then the sizes of forms.
_ARRAY, _CLASS, _ENUM, _PARAMETER, _MEMBER, _POINTER, _REFERENCE = 1, 2, 4, 5, 0xD, 0xF, 0x10
_STRUCT, _FUNCTION_TYPE, _TYPEDEF, _UNION, _BASE_CLASS, _BOUND = 0x13, 0x15, 0x16, 0x17, 0x1C, 0x21
_CONST, _FUNCTION, _VOLATILE, _RESTRICT, _RVALUE = 0x26, 0x2E, 0x35, 0x37, 0x42
_NAME, _SIZE, _BITS, _LAST, _COUNT = 3, 0xB, 0xD, 0x2F, 0x37
_OFFSET, _DECLARATION, _TYPE, _SYMBOL, _MIPS_SYMBOL = 0x38, 0x3C, 0x49, 0x6E, 0x2007
_FIXED_FORMS = {
    1: 8, 5: 2, 6: 4, 7: 8, 0xB: 1, 0xC: 1, 0xE: 4, 0x10: 4, 0x11: 1, 0x12: 2, 0x13: 4, 0x14: 8, 0x17: 4,
}  # fmt: skip
_BLOCK_FORMS = {0xA: 1, 3: 2, 4: 4}
_STRING, _BLOCK, _SIGNED, _UNSIGNED, _EXPRESSION, _PRESENT = 8, 9, 0xD, 0xF, 0x18, 0x19
_PLUS_CONSTANT = b"\x23"
_INDIRECTIONS = {_POINTER: "*", _REFERENCE: "&", _RVALUE: "&&"}
# The compiler turns a base class into a member with such a name.
_BASE_MEMBER = "__b_"


def _section(ptx: bytes, name: bytes) -> bytes:
    """Labels count as zero: they stand for addresses, which types do not have."""
    data = bytearray()
    if start := re.search(rb"\.section\s++\.debug_%s\s*+\{" % name, ptx):
        for bits, items in _DATA.findall(ptx, start.end(), ptx.index(b"}", start.end())):
            size = int(bits) // 8
            for item in items.split(b","):
                number = int(item) if item.strip(b" -").isdigit() else 0
                data += (number % (1 << 8 * size)).to_bytes(size, "little")
    return bytes(data)


class _Reader:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data, self.position = data, position

    def take(self, size: int) -> bytes:
        self.position += size
        return self.data[self.position - size : self.position]

    def number(self, *, signed: bool = False) -> int:
        value = shift = 0
        while True:
            byte = self.data[self.position]
            self.position += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80 or shift > 128:
                return value - (1 << shift) if signed and byte & 0x40 else value

    def value(self, form: int) -> Any:
        if form in _FIXED_FORMS:
            return int.from_bytes(self.take(_FIXED_FORMS[form]), "little")
        if form == _STRING:
            size = self.data.index(0, self.position) + 1 - self.position
            return self.take(size)[:-1].decode(errors="replace")
        if form in _BLOCK_FORMS:
            return self.take(int.from_bytes(self.take(_BLOCK_FORMS[form]), "little"))
        if form in (_BLOCK, _EXPRESSION):
            return self.take(self.number())
        if form in (_SIGNED, _UNSIGNED):
            return self.number(signed=form == _SIGNED)
        if form == _PRESENT:
            return 1
        raise ValueError(f"DWARF form {form}")


class _Entry(dict[int, "Any"]):
    """An entry's attributes."""

    __slots__ = ("children", "tag")
    children: list[_Entry]
    tag: int

    def having(self, *tags: int) -> list[_Entry]:
        return [child for child in self.children if child.tag in tags]


def _entries(ptx: bytes) -> dict[int, _Entry]:
    """By their offset in the one compilation unit."""
    reader, shapes = _Reader(_section(ptx, b"abbrev")), {}
    while code := reader.number():
        tag, has_children, forms = reader.number(), reader.number(), []
        while (pair := (reader.number(), reader.number())) != (0, 0):
            forms.append(pair)
        shapes[code] = tag, has_children, forms
    reader = _Reader(_section(ptx, b"info"), position=11)
    entries: dict[int, _Entry] = {}
    open_lists: list[list[_Entry]] = [[]]
    while (offset := reader.position) < len(reader.data) and open_lists:
        if not (code := reader.number()):
            open_lists.pop()
            continue
        tag, has_children, forms = shapes[code]
        entry = entries[offset] = _Entry((name, reader.value(form)) for name, form in forms)
        entry.tag, entry.children = tag, []
        open_lists[-1].append(entry)
        if has_children:
            open_lists.append(entry.children)
    return entries


def _spelling(name: str) -> str:
    return mangling.cpp_name(name) if name.startswith("_Z") else re.sub(r", ?", ", ", name)


class _Types:
    def __init__(self, entries: dict[int, _Entry], signs: Mapping[str, bool | None]) -> None:
        self._entries, self._signs = entries, signs
        self._made: dict[tuple[int, bool], CppType] = {}
        self.unsure_enums: set[str] = set()

    def of(self, owner: _Entry, depth: int = 0, *, opened: bool = True) -> CppType:
        """The type of a parameter, member or the like. Structs have fields only if `opened`."""
        if _TYPE not in owner:
            return known_types.VOID
        if depth > MAX_NESTING:
            raise ValueError("types are nested too deeply")
        if (key := (owner[_TYPE], opened)) not in self._made:
            self._made[key] = self._make(self._entries[key[0]], depth + 1, opened)
        return self._made[key]

    def _make(self, entry: _Entry, depth: int, opened: bool) -> CppType:
        tag, name = entry.tag, _spelling(entry.get(_NAME, "(unnamed)"))
        if tag in (_TYPEDEF, _RESTRICT, _CONST, _VOLATILE):
            inner = self.of(entry, depth, opened=opened)
            return cpp_types.qualified(inner, const=tag == _CONST, volatile=tag == _VOLATILE)
        if tag in _INDIRECTIONS:
            return cpp_types.pointer_to(self.of(entry, depth, opened=opened), _INDIRECTIONS[tag])
        if tag == _ARRAY:
            array = self.of(entry, depth, opened=opened)
            for bound in reversed(entry.having(_BOUND)):
                array = cpp_types.array_of(array, bound.get(_COUNT, bound.get(_LAST, -1) + 1))
            return array
        if tag == _FUNCTION_TYPE:
            parameters = [self.of(p, depth, opened=False) for p in entry.having(_PARAMETER)]
            return cpp_types.function_of(self.of(entry, depth, opened=False), parameters)
        size = entry.get(_SIZE) or None
        if tag == _ENUM:
            signed = self._signs.get(name)
            if signed is None:
                self.unsure_enums.add(name)
            return CppType("enum", name, size, signed=signed)
        # Debug information leaves out a struct's namespace.
        for scope in ("", "std::", "c10::", "cutlass::"):
            if (known := known_types.named(scope + name)) is not None and known.size == size:
                return known.replace(name=name) if scope else known
        if tag not in (_STRUCT, _CLASS, _UNION):
            return CppType("unknown", name, size)
        fields = self._fields(entry, depth) if opened and size and tag != _UNION else None
        return CppType("struct", name, size, fields=fields)

    def _members(self, struct: _Entry, depth: int) -> Iterator[Field | None]:
        """None for a member that has no place of its own."""
        for member in struct.having(_MEMBER, _BASE_CLASS):
            if _DECLARATION in member:  # Static.
                continue
            offset = member.get(_OFFSET)
            if isinstance(offset, bytes):
                offset = _Reader(offset, 1).number() if offset[:1] == _PLUS_CONSTANT else None
            type = self.of(member, depth, opened=False)
            if not self._points(type):
                type = self.of(member, depth)
            if _BITS in member or offset is None or type.size is None:
                yield None
            elif member.tag == _MEMBER and not member.get(_NAME, "").startswith(_BASE_MEMBER):
                yield Field(member.get(_NAME), type, offset)
            elif type.fields is not None:
                yield from (Field(f.name, f.type, offset + f.offset) for f in type.fields)
            else:
                yield Field(None, type, offset)

    @staticmethod
    def _points(type: CppType) -> bool:
        while type.kind == "array" and type.element is not None:
            type = type.element
        return type.kind == "pointer"

    def _fields(self, struct: _Entry, depth: int) -> tuple[Field, ...] | None:
        fields, end = [], 0
        for field in self._members(struct, depth):
            if field is None or field.offset < end:
                return None
            fields.append(field)
            end = field.offset + (field.type.size or 0)
        return tuple(fields) if end <= struct[_SIZE] else None


class DebugInformation:
    """What one PTX text says of its functions. Nothing, if it cannot be read."""

    def __init__(self, ptx: bytes) -> None:
        try:
            self._entries = _entries(ptx)
        except (LookupError, ValueError):
            self._entries = {}

    def signatures(
        self, symbols: Container[str], signs: Mapping[str, bool | None]
    ) -> tuple[dict[str, Signature], set[str]]:
        """The signatures, and the names of their enums of which not even `signs` has the sign."""
        types, found = _Types(self._entries, signs), {}
        for entry in self._entries.values():
            if entry.tag != _FUNCTION:
                continue
            symbol = entry.get(_MIPS_SYMBOL, entry.get(_SYMBOL, entry.get(_NAME, "")))
            if symbol in symbols:
                listed = entry.having(_PARAMETER)
                uses = Counter(parameter.get(_NAME) for parameter in listed)  # Of a pack's name.
                try:
                    parameters = [
                        Parameter(
                            p.get(_NAME) if uses[p.get(_NAME)] == 1 else None,
                            cpp_types.unqualified(types.of(p)),
                        )
                        for p in listed
                    ]
                except (LookupError, ValueError):
                    continue
                found[symbol] = Signature(_spelling(entry.get(_NAME, symbol)), parameters)
        return found, types.unsure_enums
