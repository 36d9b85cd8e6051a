"""Reads a kernel's name and parameter types from its C++ symbol (the Itanium mangling).

A symbol names a struct or an enum and tells no more of it, so such a type is of kind "unknown".
Time and memory are linear in the symbol's length.
"""

from __future__ import annotations

from cuda.core._formats import cpp_types, known_types
from cuda.core._formats.cpp_types import CppType
from cuda.core._formats.signature import Parameter, Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias, TypeVar

    Result = TypeVar("Result")

    # One type or template argument, or the several of a parameter pack.
    Pack: TypeAlias = tuple[CppType, ...]

MAX_SYMBOL_LENGTH = 1 << 20
MAX_NESTING = 64
# Back references let a short symbol stand for a name of any length.
MAX_GROWTH = 512

ANONYMOUS = "(anonymous namespace)"
_BUILTINS = {
    "v": "void", "b": "bool", "c": "char", "a": "signed char", "h": "unsigned char",
    "s": "short", "t": "unsigned short", "i": "int", "j": "unsigned int",
    "l": "long", "m": "unsigned long", "x": "long long", "y": "unsigned long long",
    "n": "__int128", "o": "unsigned __int128", "w": "wchar_t",
    "f": "float", "d": "double", "e": "long double", "g": "__float128", "z": "...",
}  # fmt: skip
_LONGER_BUILTINS = {
    "Dn": "decltype(nullptr)", "Du": "char8_t", "Ds": "char16_t", "Di": "char32_t",
    "Dh": "_Float16", "DF16_": "_Float16", "DF16b": "__bf16",
}  # fmt: skip
_INDIRECTIONS = {"P": "*", "R": "&", "O": "&&"}
_ABBREVIATIONS = {
    "St": "std",
    "Sa": "std::allocator",
    "Sb": "std::basic_string",
    "Ss": "std::string",
}
# Inline namespaces that carry a library's version, and that nobody writes.
_VERSIONED: dict[str, str | tuple[str, ...]] = {
    "cuda": "__", "cuda::std": "__", "std": "__cxx11",
    "thrust": ("THRUST_", "_V_"), "cub": ("CUB_", "_V_"),
}  # fmt: skip
_STATIC_PREFIX = "__nv_static_"
_DIGITS = frozenset("0123456789")
_BASE_36 = _DIGITS | frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_HEXADECIMAL = _DIGITS | frozenset("abcdef")
_QUALIFIERS = frozenset("rVK")


class _NotUnderstood(Exception):
    pass


def _named(name: str) -> CppType:
    return known_types.named(name) or CppType("unknown", name, None)


def _inside(scope: str, name: str) -> str:
    if name.startswith("_GLOBAL__N"):
        name = ANONYMOUS
    elif name.startswith("_INTERNAL_") or (
        scope in _VERSIONED and name.startswith(_VERSIONED[scope]) and not name.strip("_").isalpha()
    ):
        return scope
    return f"{scope}::{name}" if scope else name


def _pointer(element: CppType, symbol: str) -> CppType:
    is_reference = element.kind == "pointer" and element.name.endswith("&")
    return element if is_reference else cpp_types.pointer_to(element, symbol)


class _Parser:
    def __init__(self, symbol: str) -> None:
        if len(symbol) > MAX_SYMBOL_LENGTH:
            raise _NotUnderstood
        self._symbol = symbol
        self._position = self._depth = 0
        self._budget = MAX_GROWTH * (len(symbol) + 8)
        # What S_, S0_, ... and T_, T0_, ... refer back to.
        self._substitutions: list[Pack] = []
        self.template_arguments: list[Pack] | None = None
        self.last_function: list[CppType] = []
        self.tagged = False

    def _peek(self) -> str:
        return self._symbol[self._position : self._position + 1]

    def _take(self, text: str) -> bool:
        if found := self._symbol.startswith(text, self._position):
            self._position += len(text)
        return found

    def _expect(self, text: str) -> None:
        if not self._take(text):
            raise _NotUnderstood

    def _run_of(self, letters: frozenset[str]) -> str:
        start = self._position
        while self._peek() in letters:
            self._position += 1
        if self._position - start > 40:
            raise _NotUnderstood
        return self._symbol[start : self._position]

    def _spend(self, pack: Pack) -> Pack:
        self._budget -= sum(len(type.name) for type in pack)
        if self._budget < 0:
            raise _NotUnderstood
        return pack

    def _remember(self, pack: Pack) -> Pack:
        self._substitutions.append(self._spend(pack))
        return pack

    def _reference(self, table: list[Pack] | None, base: int) -> Pack:
        digits = self._run_of(_BASE_36 if base == 36 else _DIGITS)
        self._expect("_")
        index = int(digits, base) + 1 if digits else 0
        if index >= len(table or ()):
            raise _NotUnderstood
        assert table is not None
        return self._spend(table[index])

    def _one(self, pack: Pack) -> CppType:
        if len(pack) != 1:
            raise _NotUnderstood
        return pack[0]

    def _counted_text(self) -> str:
        length = int(self._run_of(_DIGITS) or 0)
        self._position += length
        if not length or self._position > len(self._symbol):
            raise _NotUnderstood
        return self._symbol[self._position - length : self._position]

    def _identifier(self) -> str:
        self._take("L")  # Internal linkage.
        if self._take("Ut"):
            name = "(unnamed)"
        elif self._take("Ul"):
            name = f"(lambda of {', '.join(map(str, self._types_until_end()))})"
        else:
            name = self._counted_text()
            while self._take("B"):
                self._counted_text()
                self.tagged = self.tagged or not self._depth
            return name
        self._run_of(_DIGITS)
        self._expect("_")
        return name

    def _literal(self) -> CppType:
        if self._take("_Z") or self._take("Z"):
            name = self._inner_function()
        else:
            type = self._one(self._type())
            sign = "-" if self._take("n") else ""
            name = sign + self._run_of(_HEXADECIMAL)
            if type.kind == "bool":
                name = "false" if name == "0" else "true"
            elif type.kind != "integer":
                name = f"({type}){name}"
            self._expect("E")
        return CppType("unknown", name, None)

    def _inner_function(self) -> str:
        """The name of a function that is an argument, or a local type's home; then its end."""
        outer = self.template_arguments
        name, arguments = self._nested(self._name)
        self.template_arguments = arguments or outer
        self._types_until_end()
        self.template_arguments = outer
        return name

    def _expression(self) -> Pack:
        """Only a literal, a template parameter or an address."""
        self._take("ad")
        if self._take("L"):
            return (self._literal(),)
        self._take("sp")
        self._expect("T")
        return self._reference(self.template_arguments, 10)

    def _argument(self) -> Pack:
        if self._take("L"):
            return (self._literal(),)
        if self._take("J"):
            return tuple(type for pack in self._nested(self._arguments) for type in pack)
        if self._take("X"):
            pack = self._expression()
            self._expect("E")
            return pack
        return self._type()

    def _arguments(self) -> list[Pack]:
        arguments = []
        while not self._take("E"):
            arguments.append(self._argument())
        return arguments

    def _instance(self, template: str) -> tuple[str, list[Pack]]:
        arguments = self._nested(self._arguments)
        return (
            f"{template}<{', '.join(str(type) for pack in arguments for type in pack)}>",
            arguments,
        )

    def _earlier_name(self) -> str | None:
        if (abbreviation := self._symbol[self._position : self._position + 2]) in _ABBREVIATIONS:
            self._position += 2
            return _ABBREVIATIONS[abbreviation]
        if self._take("S"):
            return self._one(self._reference(self._substitutions, 36)).name
        if self._take("T"):
            return self._one(self._remember(self._reference(self.template_arguments, 10))).name
        return None

    def _name(self) -> tuple[str, list[Pack] | None]:
        """A name, and the template arguments that end it, if any do."""
        if self._take("Z"):
            home = self._inner_function()
            name, arguments = self._nested(self._name)
            if self._take("_"):
                self._run_of(_DIGITS)
            return f"{home}::{name}", arguments
        if not self._take("N"):
            name = _inside("std" if self._take("St") else "", self._identifier())
            if not self._take("I"):
                return name, None
            self._remember((_named(name),))
            return self._instance(name)
        self._run_of(_QUALIFIERS)
        name = self._earlier_name() or ""
        while True:
            if self._take("I"):
                name, arguments = self._instance(name)
            else:
                name, arguments = _inside(name, self._identifier()), None
            if self._take("E"):
                return name, arguments
            self._remember((CppType("unknown", name, None),))

    def _nested(self, read: Callable[[], Result]) -> Result:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise _NotUnderstood
        result = read()
        self._depth -= 1
        return result

    def _types_until_end(self) -> list[CppType]:
        types: list[CppType] = []
        while not self._take("E"):
            types += self._type()
        return types

    def _type(self) -> Pack:
        if builtin := _BUILTINS.get(self._peek()):
            self._position += 1
            return (_named(builtin),)
        return self._nested(self._compound_type)

    def _compound_type(self) -> Pack:
        letter = self._peek()
        if letter in _INDIRECTIONS:
            self._position += 1
            return self._remember(tuple(_pointer(t, _INDIRECTIONS[letter]) for t in self._type()))
        if qualifiers := self._run_of(_QUALIFIERS):
            const, volatile = "K" in qualifiers, "V" in qualifiers
            return self._remember(
                tuple(cpp_types.qualified(t, const=const, volatile=volatile) for t in self._type())
            )
        if self._take("Dp"):
            return self._remember(self._type())
        if letter == "D" and not self._take("Do"):
            for code, builtin in _LONGER_BUILTINS.items():
                if self._take(code):
                    return (_named(builtin),)
            raise _NotUnderstood
        if self._take("A"):
            count = (
                self._one(self._expression()).name if self._peek() == "T" else self._run_of(_DIGITS)
            )
            self._expect("_")
            bound = int(count) if count.isdecimal() else None
            return self._remember(tuple(cpp_types.array_of(t, bound) for t in self._type()))
        if self._take("F"):
            self._take("Y")
            result = self._one(self._type())
            self.last_function = [t for t in self._types_until_end() if t.kind != "void"]
            return self._remember((cpp_types.function_of(result, self.last_function),))
        if self._take("M"):
            owner, member = self._one(self._type()), self._one(self._type())
            return self._remember((CppType("unknown", f"{member} {owner}::*", None),))
        if self._take("T"):
            pack = self._remember(self._reference(self.template_arguments, 10))
        elif letter != "S" or self._symbol.startswith("St", self._position):
            return self._remember((_named(self._name()[0]),))
        elif self._symbol[self._position : self._position + 2] in _ABBREVIATIONS:
            pack = (_named(self._earlier_name() or ""),)
        else:
            self._position += 1
            pack = self._reference(self._substitutions, 36)
        if self._take("I"):
            return self._remember((_named(self._instance(self._one(pack).name)[0]),))
        return pack

    def function_name(self) -> str:
        if self._take(_STATIC_PREFIX):  # With relocatable code, a mark of the file comes first.
            length = int(self._run_of(_DIGITS) or 0)
            self._position += length + 2
        self._expect("_Z")
        name, self.template_arguments = self._name()
        return name

    def parameters(self) -> list[CppType]:
        if self.template_arguments is not None:
            self._type()  # A template's symbol has its return type too.
        types = list(self._type())
        while self._peek():
            types += self._type()
        if types == [known_types.VOID]:
            return []
        if any(type.kind == "void" for type in types):
            raise _NotUnderstood
        return [_as_parameter(type) for type in types]


def _as_parameter(type: CppType) -> CppType:
    """A template's argument can be what a parameter cannot."""
    if type.kind == "array" and type.element is not None:
        return cpp_types.pointer_to(type.element)
    return cpp_types.unqualified(type)


def is_mangled(symbol: str) -> bool:
    return symbol.startswith(("_Z", _STATIC_PREFIX))


def cpp_name(symbol: str) -> str:
    """The name in the source, or the symbol itself if it is not mangled or not understood."""
    try:
        return _Parser(symbol).function_name() if is_mangled(symbol) else symbol
    except _NotUnderstood:
        return symbol


def as_written(name: str) -> str:
    """A name from `cpp_name`, as source after its definition can write it."""
    return name.replace(f"{ANONYMOUS}::", "")


def is_local(symbol: str) -> bool:
    """Whether it is declared inside a function."""
    return symbol.startswith("_ZZ")


def signature_of(symbol: str) -> Signature | None:
    """What the symbol tells, or None if it is not mangled or cannot be trusted."""
    try:
        parser = _Parser(symbol)
        name = parser.function_name()
        if parser.tagged:  # As Numba's are, whose parameters are not those of the symbol.
            return None
        return Signature(name, [Parameter(None, type) for type in parser.parameters()])
    except _NotUnderstood:
        return None


def lasting_name(symbol: str) -> str:
    """Stands for a kernel whose symbol may differ from one compile to the next, as a static one's."""
    signature = signature_of(symbol)
    return symbol if signature is None else signature._overload


def listed_types(symbol: str) -> list[CppType] | None:
    """A, B, ... from the symbol of a template's instance `f<..., void(A, B, ...)>`."""
    try:
        parser = _Parser(symbol)
        parser.function_name()
    except _NotUnderstood:
        return None
    return parser.last_function
