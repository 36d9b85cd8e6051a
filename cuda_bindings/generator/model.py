"""What the headers declare, as plain data. Nothing here knows about the parser or about Python."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal[
    "void", "bool", "int", "float", "enum", "record", "pointer", "array", "function", "typedef"
]


class GeneratorError(Exception):
    """The headers or the annotations cannot be turned into bindings; the message says why."""


@dataclass(frozen=True)
class CType:
    kind: Kind
    name: str = ""  # the builtin's spelling, the typedef's name, or the key of a record or an enum
    const: bool = False
    size: int = 0
    signed: bool = False
    target: CType | None = None  # what is pointed to, repeated, returned or renamed
    count: int = 0
    parameters: tuple[CType, ...] = ()

    @property
    def inner(self) -> CType:
        assert self.target is not None, self
        return self.target

    @property
    def resolved(self) -> CType:
        """This type with the typedefs at its top removed."""
        return self.inner.resolved if self.kind == "typedef" else self

    @property
    def typedef_names(self) -> list[str]:
        """The names this type goes by, outermost first."""
        return [self.name, *self.inner.typedef_names] if self.kind == "typedef" else []

    @property
    def is_const(self) -> bool:
        return self.const or (self.kind == "typedef" and self.inner.is_const)

    @property
    def is_char(self) -> bool:
        return self.resolved.name == "char"

    @property
    def shape(self) -> tuple[object, ...]:
        """Equal for two types that are spelled differently but are the same to the linker."""
        plain = self.resolved
        return (
            plain.kind,
            plain.name,
            plain.target and plain.target.shape,
            *(p.shape for p in plain.parameters),
        )


@dataclass(frozen=True)
class Variable:
    name: str  # empty for an anonymous member
    type: CType
    offset: int = 0


@dataclass
class Record:
    key: str  # the tag; without one, the typedef's name, else anon_struct1, anon_union2 and so on
    header: str
    is_union: bool
    tagged: bool
    anonymous: bool  # declared inside another record, with no name in C
    size: int = 0
    fields: list[Variable] | None = None  # None while only declared


@dataclass
class Enum:
    key: str
    header: str
    tagged: bool
    members: dict[str, int]


@dataclass
class Typedef:
    name: str
    header: str
    type: CType


@dataclass
class Function:
    name: str  # what callers write: cuMemAlloc
    symbol: str  # what the linker sees: cuMemAlloc_v2
    header: str
    result: CType
    parameters: list[Variable]
    inline: bool = False
    variadic: bool = False
    per_thread_symbol: str = ""  # the symbol under per-thread default streams, where it differs
    older_symbol: str = ""  # what to try in a library that lacks `symbol`

    @property
    def type(self) -> CType:
        return CType(
            "function", target=self.result, parameters=tuple(p.type for p in self.parameters)
        )


@dataclass
class Constant:
    name: str
    header: str
    value: int


@dataclass
class Api:
    """Everything that one library's headers declare, each table in order of declaration."""

    functions: dict[str, Function] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    enums: dict[str, Enum] = field(default_factory=dict)
    typedefs: dict[str, Typedef] = field(default_factory=dict)
    constants: dict[str, Constant] = field(default_factory=dict)

    def members(self, record: Record) -> list[Variable]:
        """A record's fields, with those of anonymous members lifted into it as C does."""
        found: list[Variable] = []
        for member in record.fields or []:
            if member.name:
                found.append(member)
            else:
                lifted = self.members(self.records[member.type.resolved.name])
                found += [Variable(m.name, m.type, member.offset + m.offset) for m in lifted]
        return found
