"""How C types look in the exceptions convention: handles and enums are integers, structs records."""

from __future__ import annotations

import re

from .annotations import Annotations, matches
from .model import Api, CType, Enum, Record, Variable
from .naming import Names, shortened
from .type_table import Entry, Item, TypeTable, flags_where

_PLAIN = "IS_PLAIN"


class PlainTypeTable(TypeTable):
    def __init__(self, api: Api, annotations: Annotations) -> None:
        super().__init__(api, annotations)
        self.names = Names(annotations)

    def publish_all(self) -> None:
        api, annotations = self.api, self.annotations
        for enum in api.enums.values():
            if self.is_public(enum.key, enum.header) and not enum.key.startswith("anon_"):
                self._publish_enum(enum)
        self._publish_macro_enums()
        for name in sorted(annotations.newer_members.keys() - self.enum_values.keys()):
            self._add_enum(name, self._short_members(name, {}))
        for record in api.records.values():
            if self.is_public(record.key, record.header) and record.fields and not record.anonymous:
                self.index(CType("record", record.key))
        for constant in api.constants.values():
            if matches(annotations.constants, constant.name):
                name = self.names.bare(constant.name)
                self._add(name, Entry(name, "CONSTANT", "", ["IS_PUBLIC"], f"{constant.value}LL"))
        for name, original in annotations.from_driver.items():
            self._add(name, Entry(name, "ALIAS", flags=["IS_PUBLIC"], base=original))

    def index(self, ctype: CType) -> int:
        plain = ctype.resolved
        if plain.kind == "enum":
            is_signed = max(self.api.enums[plain.name].members.values()) < 2**31
            return super().index(self.named("int" if is_signed else "unsigned"))
        if plain.kind == "pointer" and plain.inner.is_char:
            entry = Entry("string", "STRING", "char *", [_PLAIN], gives="str", takes="Text")
            return self._add("string", entry)
        if plain.kind == "pointer" and plain.inner.resolved.kind == "function":
            return self._address(written=False)
        return super().index(plain if plain.kind == "int" else ctype)

    def class_name(self, ctype: CType) -> str:
        key = ctype.resolved.name
        return self.names.type(self._class_names.get(key, [key])[0])

    def hint_of_items(self, item: CType, numbers: str) -> str:
        entry = self[item]
        if entry.kind != "STRUCT":
            return numbers
        return entry.name if "IS_ARRAY_CLASS" in entry.flags else f"list[{entry.name}]"

    def _publish_enum(self, enum: Enum) -> None:
        name = self.class_name(CType("enum", enum.key))
        members = {self.names.enumerator(name, m): v for m, v in enum.members.items()}
        self._add_enum(name, self._short_members(name, enum.members) | members)

    def _short_members(self, name: str, members: dict[str, int]) -> dict[str, int]:
        if not self.annotations.short_members:
            return {}
        bare = {self.names.bare(member): value for member, value in members.items()}
        return shortened(bare | self.annotations.newer_members.get(name, {}))

    def _publish_macro_enums(self) -> None:
        values = {name: constant.value for name, constant in self.api.constants.items()}
        for enum in self.api.enums.values():
            values |= enum.members
        for name, pattern in self.annotations.macro_enums.items():
            wanted = re.compile(pattern if "(" in pattern else f"{pattern}(.+)")
            members = {
                self.names.macro_member(macro, found[1]): value % 2**64
                for macro, value in values.items()
                if (found := wanted.fullmatch(macro))
            }
            if members and name not in self.enum_values:
                self._add_enum(name, members)

    def _add_enum(self, name: str, members: dict[str, int]) -> None:
        members = members | self.annotations.newer_members.get(name, {})
        first = self.annotations.first_names.get(name, "").split()
        members = {member: members[member] for member in first if member in members} | members
        items = [Item(member, f"{value % 2**64}ULL") for member, value in members.items()]
        flags = flags_where(IS_PUBLIC=True, IS_SIGNED=min(members.values()) < 0)
        self.enum_values[name] = members
        self._add(("ENUM", name), Entry(name, "ENUM", "int", flags, items=items))

    def _class(self, key: str, kind: str, c_type: str) -> tuple[int, Entry]:
        is_anonymous = self.api.records[key].anonymous
        name = f"_{key}" if is_anonymous else self.class_name(CType("record", key))
        entry = Entry(name, kind, c_type, ["IS_PUBLIC", _PLAIN], gives=name, takes=name)
        if matches(self.annotations.array_classes, name):
            entry.flags.append("IS_ARRAY_CLASS")
        index = self._add((kind, key), entry)
        if not is_anonymous:
            dtype = Entry(self.names.dtype(name), "DTYPE", flags=["IS_PUBLIC"], element=index)
            self._add(dtype.name, dtype)
        return index, entry

    def _initial_value(self, record: Record, name: str) -> int:
        """The struct's version, from the macro that has the name of its typedef."""
        macro = self._class_names.get(record.key, [""])[0].removesuffix("_t")
        version = self.api.constants.get(self.annotations.version_macros.get(name, macro))
        return version.value if version else 0

    def _field(self, owner: Entry, member: Variable, members: list[Variable]) -> Item:
        item = super()._field(owner, member, members)
        item.name = self.names.field(owner.name, member.name)
        entry = self.entries[item.type]
        if entry.kind == "LIST":
            entry.flags = [_PLAIN]
            entry.gives = self.hint_of_items(member.type.resolved.inner, "NDArray[Any]")
        return item

    def _array(self, item: CType, count: int) -> int:
        if item.is_char:
            return self._text(count)
        element = self.index(item)
        hints = self.entries[element]
        if hints.name.startswith("_") and "IS_ARRAY_CLASS" not in hints.flags:
            hints.flags.append("IS_ARRAY_CLASS")
        c_type = f"__typeof__({hints.c_type})[{count}]"
        entry = Entry("array", "ARRAY", c_type, [_PLAIN], element=element, count=count)
        entry.gives, entry.takes = self.hint_of_items(item, "NDArray[Any]"), f"Items[{hints.takes}]"
        return self._add(("array", element, count), entry)

    def _text(self, size: int) -> int:
        entry = Entry("text", "TEXT", f"char[{size}]", [_PLAIN], gives="str", takes="Text")
        return self._add(("text", size), entry)

    def _bytes(self, size: int) -> int:
        index = super()._bytes(size)
        self.entries[index].flags = [_PLAIN]
        return index

    def _handle(self, name: str) -> int:
        index = super()._handle(name)
        entry = self.entries[index]
        entry.flags, entry.gives, entry.takes = [_PLAIN], "int", "SupportsInt | None"
        if name in self.annotations.tracked:
            entry.flags.append("IS_TRACKED")
        return index
