"""How C types look in the exceptions convention: handles and enums are plain integers."""

from __future__ import annotations

from .annotations import Annotations
from .model import Api, CType, Enum
from .naming import Names
from .type_table import Entry, Item, TypeTable


class PlainTypeTable(TypeTable):
    def __init__(self, api: Api, annotations: Annotations) -> None:
        super().__init__(api, annotations)
        self.names = Names(annotations)

    def publish_all(self) -> None:
        for enum in self.api.enums.values():
            if self.is_public(enum.key, enum.header) and not enum.key.startswith("anon_"):
                self._publish_enum(enum)

    def index(self, ctype: CType) -> int:
        plain = ctype.resolved
        if plain.kind == "enum":
            is_signed = max(self.api.enums[plain.name].members.values()) < 2**31
            return super().index(self.named("int" if is_signed else "unsigned"))
        if plain.kind == "pointer" and plain.inner.is_char:
            entry = Entry("string", "STRING", "char *", ["IS_PLAIN"], gives="str", takes="Text")
            return self._add("string", entry)
        return super().index(plain if plain.kind == "int" else ctype)

    def class_name(self, ctype: CType) -> str:
        key = ctype.resolved.name
        return self.names.type(self._class_names.get(key, [key])[0])

    def _publish_enum(self, enum: Enum) -> None:
        name = self.class_name(CType("enum", enum.key))
        members = self.names.members(name, enum.members)
        self._add_enum(name, {members[member]: value for member, value in enum.members.items()})

    def _add_enum(self, name: str, members: dict[str, int]) -> None:
        items = [Item(member, f"{value}LL") for member, value in members.items()]
        self.enum_values[name] = members
        self._add(("ENUM", name), Entry(name, "ENUM", "int", ["IS_PUBLIC"], items=items))

    def _handle(self, name: str) -> int:
        index = super()._handle(name)
        entry = self.entries[index]
        entry.flags, entry.gives, entry.takes = ["IS_PLAIN"], "int", "SupportsInt | None"
        return index
