"""The C++ type of a kernel's parameter, as far as a launch needs to know it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, TypeAlias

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
    where the code does not tell. `suffix` is the end of `name` that follows a declared variable,
    as "[4]" does. A reference is a pointer. A struct that a field points to has no `fields`, so no
    type contains itself.
    """

    __slots__ = (
        "const", "count", "element", "fields", "format", "kind", "name", "signed", "size", "suffix",
    )  # fmt: skip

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
        suffix: str = "",
    ) -> None:
        self.kind, self.name, self.size, self.const = kind, name, size, const
        self.signed, self.format = signed, format
        self.element, self.count, self.fields = element, count, fields
        self.suffix = suffix

    @property
    def dtype(self) -> Any:
        """The NumPy dtype of one value, or None if the size is not known."""
        from cuda.core._formats.dtypes import dtype_of

        return dtype_of(self)

    def replace(self, **changes: Any) -> CppType:
        """Return a copy with other values for these attributes."""
        return CppType(**{name: getattr(self, name) for name in self.__slots__} | changes)

    def _prefix(self) -> str:
        prefix = self.name.removesuffix(self.suffix)
        if not self.const:
            return prefix
        return f"{prefix} const" if self.kind == "pointer" else f"const {prefix}"

    def declaring(self, variable: str | None) -> str:
        """Return the declaration of a variable of this type."""
        prefix = self._prefix()
        gap = " " if variable and not (self.suffix.startswith(")") and prefix[-1] in "*&") else ""
        return f"{prefix}{gap}{variable or ''}{self.suffix}"

    def __str__(self) -> str:
        return self.declaring(None)

    def __repr__(self) -> str:
        return f"<CppType {self}>"


class Field:
    """A member of a struct, `offset` bytes from its start. `name` is None if it is not known."""

    __slots__ = ("name", "offset", "type")

    def __init__(self, name: str | None, type: CppType, offset: int) -> None:
        self.name, self.type, self.offset = name, type, offset


def pointer_to(element: CppType, symbol: str = "*") -> CppType:
    prefix, suffix = element._prefix(), element.suffix
    if suffix.startswith(("[", "(")):
        prefix, suffix = f"{prefix} (", f"){suffix}"
    return CppType("pointer", prefix + symbol + suffix, 8, element=element, suffix=suffix)


def array_of(element: CppType, count: int | None) -> CppType:
    suffix = f"[{'' if count is None else count}]{element.suffix}"
    size = None if count is None or element.size is None else count * element.size
    # An array is constant when its items are, and says so itself.
    item = element.replace(const=False) if element.const and element.kind != "pointer" else element
    return CppType(
        "array",
        item._prefix() + suffix,
        size,
        const=item is not element,
        element=element,
        count=count,
        suffix=suffix,
    )


def function_of(result: CppType, parameters: list[CppType]) -> CppType:
    suffix = f"({', '.join(map(str, parameters))}){result.suffix}"
    return CppType("unknown", result._prefix() + suffix, None, suffix=suffix)


def qualified(type: CppType, *, const: bool, volatile: bool = False) -> CppType:
    if type.kind == "array" and type.element is not None:
        return array_of(qualified(type.element, const=const, volatile=volatile), type.count)
    name = type.name
    if volatile and type.kind == "pointer":
        name = f"{name.removesuffix(type.suffix)} volatile{type.suffix}"
    elif volatile and not name.startswith("volatile "):
        name = f"volatile {name}"
    return type.replace(name=name, const=const or type.const)


def unqualified(type: CppType) -> CppType:
    """As a parameter: its own `const` and `volatile` say nothing to the caller."""
    if type.kind == "pointer":
        name = type.name.removesuffix(type.suffix).removesuffix(" volatile") + type.suffix
    else:
        name = type.name.removeprefix("volatile ")
    return type.replace(name=name, const=False) if type.const or name != type.name else type


def innermost(type: CppType) -> CppType:
    """What is left without pointers and array bounds."""
    while type.kind in ("pointer", "array") and type.element is not None:
        type = type.element
    return type


def with_innermost(type: CppType, inner: CppType) -> CppType:
    """`type` with `inner` in place of `innermost(type)`, whose qualifiers it takes."""
    if type.kind == "array" and type.element is not None:
        return array_of(with_innermost(type.element, inner), type.count)
    if type.kind == "pointer" and type.element is not None:
        prefix = type.name.removesuffix(type.suffix).removesuffix(" volatile")
        symbol = "&&" if prefix.endswith("&&") else prefix[-1]
        pointer = pointer_to(with_innermost(type.element, inner), symbol)
        return qualified(pointer, const=type.const, volatile=prefix + type.suffix != type.name)
    return qualified(inner, const=type.const, volatile=type.name.startswith("volatile "))
