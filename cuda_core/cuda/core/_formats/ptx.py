"""Reads kernels' parameter lists from PTX, in time linear in its size.

A parameter list is kept as text such as "p8 i4 f4": for each parameter a kind and a size in bytes.
The kinds are i (integer, or pointer), f (float), p (pointer), b (struct) and ? (untyped).
Pickles and cache entries store this text.
"""

from __future__ import annotations

import re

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


def parameter_lists(ptx: bytes) -> dict[str, str]:
    """Each kernel's parameter list, by its symbol. One that is not understood is left out."""
    if len(ptx) > MAX_PTX_BYTES:
        raise ValueError(f"PTX of {len(ptx)} bytes is beyond the limit of {MAX_PTX_BYTES}")
    return {
        match[1].decode(): parameters
        for match in _ENTRY.finditer(_COMMENT_OR_STRING.sub(b" ", ptx))
        if (parameters := _parameter_list(match[2] or b"")) is not None
    }


def isa_version(ptx: bytes) -> str | None:
    """The version of the PTX language that `ptx` declares."""
    match = _VERSION.search(ptx)
    return f"{int(match[1])}.{int(match[2])}" if match else None
