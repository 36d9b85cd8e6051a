"""The C++ type of a kernel's parameter, as far as a launch needs to know it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypeAlias

    Kind: TypeAlias = Literal[
        "void", "bool", "integer", "enum", "float", "complex",
        "pointer", "array", "vector", "struct", "unknown",
    ]  # fmt: skip


class CppType:
    """A type, which never changes once made. An attribute that does not apply is None.

    | `kind` | Also has |
    |---|---|
    | integer, enum | `signed`, which is None for `char` and where the code does not tell |
    | float | `format`: the name of its dtype in NumPy or ml_dtypes, such as "bfloat16" |
    | pointer | `element`, the type pointed to |
    | complex, vector, array | `count` items of the type `element`, with no gaps |
    | struct | `fields`, unless the compiler cannot list them, as for a union |
    | unknown | Nothing: a mangled name does not say whether a name is a struct's or an enum's |

    `name` is the C++ spelling, without a `const` of the type itself. `size` is in bytes, and None
    where the code does not tell.
    """

    __slots__ = ("const", "count", "element", "fields", "format", "kind", "name", "signed", "size")

    def __init__(
        self,
        kind: Kind,
        name: str,
        size: int | None,
        *,
        const: bool = False,
        signed: bool | None = None,
        format: str | None = None,
        element: CppType | None = None,
        count: int | None = None,
        fields: tuple[Field, ...] | None = None,
    ) -> None:
        self.kind, self.name, self.size, self.const = kind, name, size, const
        self.signed, self.format = signed, format
        self.element, self.count, self.fields = element, count, fields

    def __str__(self) -> str:
        if not self.const:
            return self.name
        return f"{self.name} const" if self.kind == "pointer" else f"const {self.name}"

    def __repr__(self) -> str:
        return f"<CppType {self}>"


class Field:
    """A member of a struct, `offset` bytes from its start. `name` is None if it is not known."""

    __slots__ = ("name", "offset", "type")

    def __init__(self, name: str | None, type: CppType, offset: int) -> None:
        self.name, self.type, self.offset = name, type, offset
