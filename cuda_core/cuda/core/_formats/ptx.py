"""Reads kernels' parameter lists from PTX, in time linear in its size.

A parameter list is kept as text such as "p8 i4 f4": for each parameter a kind and a size in bytes.
The kinds are i (integer, or pointer), f (float), p (pointer), b (struct) and ? (untyped).
Pickles and cache entries store this text.
"""

from __future__ import annotations

import re

from cuda.core._formats.cpp_types import CppType

# A launch carries at most 32,764 bytes of arguments.
MAX_PARAMETERS = 32_764
MAX_PTX_BYTES = 2**31

# An unclosed comment or string runs to its natural end, so that no text is scanned twice.
_COMMENT_OR_STRING = re.compile(
    rb'//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|"(?:[^"\\\n]++|\\.)*+"?'
)
_ENTRY = re.compile(rb"\.entry\s++([\w$%]++)\s*+(?:\(([^()]*+)\)|(?![(]))")
_PARAMETER = re.compile(
    rb"\s*+\.param\s*+(?:\.align\s++\w++\s*+)?\.([usfb])(8|16|32|64|128)\b\s*+"
    rb"(\.ptr\s*+(?:\.(?:global|const|local|shared)\s*+)?)?(?:\.align\s++\w++\s*+)?"
    rb"[\w$%]++\s*+(?:\[\s*+([1-9]\d{0,8})\s*+\]\s*+)?"
)
_VERSION = re.compile(rb"^[ \t]*+\.version[ \t]++(\d{1,4})\.(\d{1,4})", re.MULTILINE)
_VARIABLE = re.compile(
    rb"^(?:\.\w++ ++)?\.(?:global|const) ++(?:\.align ++\d++ ++|\.[\w().]++ ++){1,8}+([\w$]++)",
    re.MULTILINE,
)
_FLOATS = {2: "__half", 4: "float", 8: "double"}
_KINDS = {b"u": "i", b"s": "i", b"f": "f", b"b": "?"}


def _parameter_list(declarations: bytes) -> str | None:
    if not declarations.strip():
        return ""
    if declarations.count(b",") >= MAX_PARAMETERS:
        return None
    parameters = []
    for declaration in declarations.split(b","):
        if not (match := _PARAMETER.fullmatch(declaration)):
            return None
        letter, bits, pointer, count = match.groups()
        kind = "b" if count else "p" if pointer else _KINDS[letter]
        parameters.append(f"{kind}{int(bits) // 8 * int(count or 1)}")
    return " ".join(parameters)


def _without_comments(ptx: bytes) -> bytes:
    if len(ptx) > MAX_PTX_BYTES:
        raise ValueError(f"PTX of {len(ptx)} bytes is beyond the limit of {MAX_PTX_BYTES}")
    return _COMMENT_OR_STRING.sub(b" ", ptx)


def kernels(ptx: bytes) -> dict[str, str | None]:
    """Each kernel's parameter list, or None if it is not understood, by the kernel's symbol."""
    return {
        match[1].decode(): _parameter_list(match[2] or b"")
        for match in _ENTRY.finditer(_without_comments(ptx))
    }


def parameter_lists(ptx: bytes) -> dict[str, str]:
    """Like `kernels`, without those that are not understood."""
    return {symbol: listed for symbol, listed in kernels(ptx).items() if listed is not None}


def _type(kind: str, size: int) -> CppType:
    if kind == "f" and size in _FLOATS:
        return CppType("float", _FLOATS[size], size, format=f"float{8 * size}")
    if kind == "p":
        return CppType("pointer", "pointer", size, element=CppType("unknown", "?", None))
    if kind == "b":
        return CppType("struct", f"struct of {size} bytes", size)
    if kind == "i":  # One of 8 bytes may be a pointer.
        return CppType("integer", f"{8 * size}-bit integer", size)
    return CppType("unknown", f"{8 * size}-bit value", size)


def types_of(parameter_list: str) -> tuple[CppType, ...]:
    return tuple(_type(word[0], int(word[1:])) for word in parameter_list.split())


def can_have(parameter_list: str, types: tuple[CppType, ...]) -> bool:
    """Whether parameters of these types could have been compiled to this list."""
    words = parameter_list.split()
    return len(words) == len(types) and all(
        type.size in (None, int(word[1:]))
        and not (word[0] == "f" and type.kind in ("bool", "integer", "enum", "pointer"))
        and not (word[0] in "ip" and type.name in ("float", "double"))
        for word, type in zip(words, types, strict=True)
    )


def variables(ptx: bytes) -> set[str]:
    """The symbols of the variables in global and constant memory."""
    return {name.decode() for name in _VARIABLE.findall(_without_comments(ptx))}


def is_constant(ptx: bytes, symbol: str) -> bool:
    """Whether the variable is in constant memory."""
    declaration = rb"(?m)^(?:\.\w+ )?\.const [^;=]*? %b\b" % re.escape(symbol.encode())
    return re.search(declaration, ptx) is not None


def isa_version(ptx: bytes) -> str | None:
    """The version of the PTX language that `ptx` declares."""
    match = _VERSION.search(ptx)
    return f"{int(match[1])}.{int(match[2])}" if match else None
