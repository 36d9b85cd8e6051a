"""Decides how each C type looks from Python, and numbers the types for the table that drives the converters."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass, field, replace

from .annotations import Annotations, matches, matching
from .classify import Unclassified, is_opaque
from .model import Api, CType, GeneratorError, Record, Variable
from .struct_buffers import SizedPointer, sized_pointer

_SUFFIXED = re.compile(r"_(st|enum|union|v\d+)$")
_ADDRESS = CType("pointer", size=8, target=CType("void", "void"))
_BYTE = CType("int", "unsigned char", size=1)
_STRING = CType("pointer", size=8, target=CType("int", "char", True, 1, True))


def flags_where(**conditions: bool) -> list[str]:
    return [flag for flag, holds in conditions.items() if holds]


@dataclass
class Item:
    name: str
    value: str  # a C expression
    type: int = -1
    sibling: int = -1
    overlaps: bool = False
    key: str = "0"


@dataclass
class Entry:
    name: str
    kind: str
    c_type: str = ""  # what sizeof is applied to
    flags: list[str] = field(default_factory=list)
    value: str = "0"
    element: int = -1
    count: int = 0
    items: list[Item] = field(default_factory=list)
    base: str = ""
    buffers: list[SizedPointer] = field(default_factory=list)
    gives: str = "int"  # the type hints of a value read and of a value accepted
    takes: str = "SupportsInt"

    @property
    def is_public(self) -> bool:
        return "IS_PUBLIC" in self.flags


class TypeTable:
    def __init__(self, api: Api, annotations: Annotations) -> None:
        self.api, self.annotations = api, annotations
        self.entries: list[Entry] = []
        self.unnamed_types: list[str] = []  # C typedefs for records that have no name of their own
        # Typed pointers, shown as addresses for want of a role.
        self.unannotated_fields: list[str] = []
        self.enum_values: dict[str, dict[str, int]] = {}  # by class, then by member
        self._indices: dict[object, int] = {}
        self._class_names: dict[str, list[str]] = {}
        for typedef in api.typedefs.values():
            if typedef.type.resolved.kind in ("record", "enum"):
                self._class_names.setdefault(typedef.type.resolved.name, []).append(typedef.name)

    def publish_all(self) -> None:
        """Add every type and macro of the public headers, whether or not a function uses it."""
        api = self.api
        for enum in api.enums.values():
            if self.is_public(enum.key, enum.header) and not enum.key.startswith("anon_"):
                self.index(CType("enum", enum.key))
        for record in api.records.values():
            if self.is_public(record.key, record.header) and record.fields and not record.anonymous:
                self.index(CType("record", record.key))
        for typedef in api.typedefs.values():
            plain = typedef.type.resolved
            is_undefined = plain.kind == "record" and not api.records[plain.name].fields
            if (
                self.is_public(typedef.name, typedef.header)
                and plain.kind != "function"
                and not is_undefined
            ):
                self._alias(typedef.name, self.index(self.named(typedef.name)))
        for constant in api.constants.values():
            if self.is_public(constant.name, constant.header):
                entry = Entry(
                    constant.name, "CONSTANT", flags=["IS_PUBLIC"], value=f"{constant.value}LL"
                )
                self._add(constant.name, entry)

    def is_public(self, name: str, header: str) -> bool:
        is_graphics_stand_in = header.startswith("/") and header.count("/") > 1
        listed = header in self.annotations.public_headers or is_graphics_stand_in
        return listed and not name.startswith("_") and not matches(self.annotations.private, name)

    def named(self, name: str) -> CType:
        """The type that an annotation, or a typedef, names."""
        if name in self.api.typedefs:
            target = self.api.typedefs[name].type
            return CType("typedef", name, size=target.size, target=target)
        if name in self.api.enums or name in self.api.records:
            return CType("enum" if name in self.api.enums else "record", name)
        builtin = {
            "int": CType("int", "int", signed=True),
            "unsigned": CType("int", "unsigned int"),
            "uint64": CType("int", "unsigned long long"),
            "float": CType("float", "float"),
            "bool": CType("bool", "bool"),
            "flag": CType("bool", "int"),
            "address": _ADDRESS,
            "string": _STRING,
        }
        if name not in builtin:
            raise GeneratorError(f"{self.annotations.module}.yaml names the unknown type {name!r}")
        return builtin[name]

    def __getitem__(self, ctype: CType) -> Entry:
        return self.entries[self.index(ctype)]

    def class_name(self, ctype: CType) -> str:
        return self[ctype].name

    def index(self, ctype: CType) -> int:
        plain = ctype.resolved
        if plain.kind == "enum":
            return self._enum(plain.name)
        if plain.kind == "record":
            return self._record(self.api.records[plain.name])
        if plain.kind == "array":
            return self._array(plain.inner, plain.count)
        if name := self._handle_name(ctype):
            return self._handle(name)
        if plain.kind == "pointer":
            if plain.inner.resolved.kind == "function":
                family = _family(f"callback {len(plain.inner.resolved.parameters)}")
                return self._add(
                    family,
                    Entry("callback", "CALLBACK", "void *", value=family, takes="CallbackLike"),
                )
            if plain.inner.is_char:
                return self._add(
                    "string", Entry("string", "STRING", "char *", gives="bytes", takes="Text")
                )
            return self._address(written=False)
        if plain.kind == "float":
            return self._add(
                plain.name,
                Entry(plain.name, "FLOAT", plain.name, gives="float", takes="SupportsFloat"),
            )
        if plain.kind == "bool":
            c_type = plain.name.replace("bool", "_Bool")
            return self._add(("flag", c_type), Entry("bool", "FLAG", c_type, gives="bool"))
        return self._add(
            plain.name,
            Entry(plain.name, "INTEGER", plain.name, flags_where(IS_SIGNED=plain.signed)),
        )

    def variant(self, key: CType) -> int:
        """The table of which type goes with which member of an enum."""
        enum = self.api.enums[key.resolved.name]
        name = self[key].name
        if ("variant", name) in self._indices:
            return self._indices["variant", name]
        if name not in self.annotations.values:
            raise Unclassified(f"{name} selects a type, so it needs an entry under `values`")
        chosen = {
            m: words.split()
            for m in enum.members
            for words in matching(self.annotations.values[name], m)
        }
        items = [
            Item(member, member, self._value_type(words[0])) for member, words in chosen.items()
        ]
        for item, (_, *length) in zip(items, chosen.values(), strict=True):
            item.sibling = list(chosen).index(length[0]) if length else -1
        return self._add(
            ("variant", name), Entry(name, "VARIANT", element=self.index(key), items=items)
        )

    def _value_type(self, word: str) -> int:
        if found := re.fullmatch(r"text\[(\d+)\]", word):
            return self._text(int(found[1]))
        if word == "driver.cuuint64_t":  # the runtime has no class of its own for these counters
            return self._add(
                word, Entry("cuuint64_t", "NUMBER_HANDLE", "unsigned long long", base="cuuint64_t")
            )
        return (
            self._array(self.named(word[:-2]), 0)
            if word.endswith("[]")
            else self.index(self.named(word))
        )

    def _add(self, key: object, entry: Entry) -> int:
        if key not in self._indices:
            self._indices[key] = len(self.entries)
            self.entries.append(entry)
        return self._indices[key]

    def _alias(self, name: str, target: int) -> None:
        if self.entries[target].name != name:
            self._add(("alias", name), Entry(name, "ALIAS", flags=["IS_PUBLIC"], element=target))

    def _class(self, key: str, kind: str, c_type: str) -> tuple[int, Entry]:
        """Every name of a record or an enum is the same class, called by the plainest of them."""
        names = [*self._class_names.get(key, []), key]
        name = next((n for n in names if not _SUFFIXED.search(n)), names[0])
        entry = Entry(name, kind, c_type, ["IS_PUBLIC"], gives=name, takes=name)
        index = self._add((kind, key), entry)
        for other in names:
            self._alias(other, index)
        return index, entry

    def _enum(self, key: str) -> int:
        if ("ENUM", key) not in self._indices:
            enum = self.api.enums[key]
            _, entry = self._class(key, "ENUM", f"enum {key}" if enum.tagged else key)
            entry.items = [Item(member, member) for member in enum.members]
            if min(enum.members.values(), default=0) < 0:
                entry.flags.append("IS_SIGNED")
            entry.takes = "int"
            self.enum_values[entry.name] = enum.members
        return self._indices["ENUM", key]

    def _record(self, record: Record, c_type: str = "") -> int:
        if ("STRUCT", record.key) not in self._indices:
            keyword = "union" if record.is_union else "struct"
            c_type = c_type or (f"{keyword} {record.key}" if record.tagged else record.key)
            _, entry = self._class(record.key, "STRUCT", c_type)
            entry.value = str(self._initial_value(record, entry.name))
            if entry.name == "CUuuid":
                entry.flags.append("IS_UUID")
            members = self.api.members(record)
            entry.items = [self._field(entry, member, members) for member in members]
            entry.buffers = [
                sized_pointer(entry.name, path, description)
                for pointers in matching(self.annotations.struct_buffers, _stem(entry.name))
                for path, description in pointers.items()
            ]
        return self._indices["STRUCT", record.key]

    def _initial_value(self, record: Record, name: str) -> int:
        return self.annotations.initial_values.get(name, 0)

    def _field(self, owner: Entry, member: Variable, members: list[Variable]) -> Item:
        item = Item(member.name, f"offsetof({owner.c_type}, {member.name})")
        item.overlaps = any(other is not member and _overlap(member, other) for other in members)
        inner, access = member.type.resolved, member.name
        while inner.kind == "array":
            inner, access = inner.inner.resolved, access + "[0]"
        if inner.kind == "record" and self.api.records[inner.name].anonymous:
            self.unnamed_types.append(
                f"typedef __typeof__((({owner.c_type} *)0)->{access}) {inner.name}_t;"
            )
            self._record(self.api.records[inner.name], f"{inner.name}_t")
        stem = _stem(owner.name)
        role, *details = next(
            matching(self.annotations.struct_fields, f"{stem}.{member.name}"), "plain"
        ).split()
        plain = member.type.resolved
        if role == "list":
            element = self.index(_BYTE if plain.inner.resolved.kind == "void" else plain.inner)
            written = "written" in details
            hints = self.entries[element]
            entry = Entry(
                "list", "LIST", "void *", flags_where(IS_WRITTEN=written), element=element
            )
            entry = replace(entry, gives=f"list[{hints.gives}]", takes=f"Items[{hints.takes}]")
            if hints.kind in ("INTEGER", "ADDRESS"):
                entry.gives, entry.takes = "int", f"{entry.takes} | int"
            item.type = self._add(("list", element, written), entry)
            item.sibling = -1 if details[0] == "1" else [m.name for m in members].index(details[0])
        elif role == "kernel_params":
            item.type = self._add(
                role, Entry(role, "KERNEL_PARAMS", "void *", takes="KernelParams")
            )
        elif role in ("address", "written"):
            item.type = self._address(written=role == "written")
        elif role in ("counted", "bytes"):
            item.type = self._bytes(plain.size) if role == "bytes" else self.index(member.type)
            item.sibling = [m.name for m in members].index(details[0]) if details else -1
        elif role == "when":
            item.type, item.key = self.index(member.type), details[1]
            item.sibling = [m.name for m in members].index(details[0])
        elif role == "text":
            item.type = self._text(plain.count)
        elif role != "plain":
            raise GeneratorError(f"{owner.name}.{member.name}: unknown role {role!r}")
        else:
            is_clear = (
                plain.kind != "pointer" or is_opaque(self.api, member.type) or plain.inner.is_char
            )
            if not is_clear and plain.inner.resolved.kind != "void":
                self.unannotated_fields.append(f"{owner.name}.{member.name}")
            item.type = self.index(member.type)
        return item

    def _address(self, written: bool) -> int:
        entry = Entry(
            "address", "ADDRESS", "void *", flags_where(IS_WRITTEN=written), takes="Address"
        )
        return self._add(("address", written), entry)

    def _text(self, size: int) -> int:
        return self._add(
            ("text", size), Entry("text", "TEXT", f"char[{size}]", gives="bytes", takes="Text")
        )

    def _bytes(self, size: int) -> int:
        entry = Entry(
            "bytes", "BYTES", f"char[{size}]", gives="bytes", takes="Buffer | Sequence[int]"
        )
        return self._add(("bytes", size), entry)

    def _array(self, item: CType, count: int) -> int:
        if item.resolved.kind == "int" and item.resolved.size == 1:
            return self._bytes(count)
        element = self.index(item)
        hints = self.entries[element]
        entry = Entry(
            "array", "ARRAY", f"__typeof__({hints.c_type})[{count}]", element=element, count=count
        )
        return self._add(
            ("array", element, count),
            replace(entry, gives=f"list[{hints.gives}]", takes=f"Items[{hints.takes}]"),
        )

    def _handle_name(self, ctype: CType) -> str:
        """The public typedef that makes a pointer or an integer a class of its own, if there is one."""
        typedefs = self.api.typedefs
        plain = ctype.resolved
        names = [
            n
            for n in ctype.typedef_names
            if n in typedefs and self.is_public(n, typedefs[n].header)
        ]
        if plain.kind == "pointer" and not is_opaque(self.api, ctype):
            return ""
        if not names and plain.kind == "pointer" and plain.inner.resolved.kind == "record":
            names = [
                t.name
                for t in typedefs.values()
                if t.type.shape == plain.shape and self.is_public(t.name, t.header)
            ]
        if not names or plain.kind not in ("pointer", "int"):
            return ""
        stem = re.sub(r"_v\d+$", "", names[0])
        return (
            stem if stem in typedefs and names[0] in typedefs[stem].type.typedef_names else names[0]
        )

    def _handle(self, name: str) -> int:
        plain = self.named(name).resolved
        entry = Entry(name, "HANDLE", name, ["IS_PUBLIC"], gives=name, takes=f"{name} | int | None")
        if plain.kind == "int":
            entry.kind, entry.takes = "NUMBER_HANDLE", "SupportsInt | None"
            entry.flags += flags_where(IS_SIGNED=plain.signed)
        elif plain.inner.resolved.kind == "function":
            entry.kind, entry.takes = "CALLBACK", "CallbackLike"
            entry.value = _family(f"callback {len(plain.inner.resolved.parameters)}")
        else:
            tag = plain.inner.resolved.name if plain.inner.resolved.kind == "record" else name
            entry.value = _family(self.annotations.same_family.get(tag, tag))
            if name in self.annotations.streams:
                entry.flags.append("IS_STREAM")
            entry.base = self.annotations.extends.get(name, "")
        return self._add(("handle", name), entry)


def _stem(name: str) -> str:
    return re.sub(r"(_v|V)\d+$", "", name)


def _family(name: str) -> str:
    """Handles of one family stand in for each other, also across libraries."""
    return str(zlib.crc32(name.encode()) >> 1)


def _overlap(first: Variable, second: Variable) -> bool:
    return (
        first.offset < second.offset + second.type.size
        and second.offset < first.offset + first.type.size
    )
