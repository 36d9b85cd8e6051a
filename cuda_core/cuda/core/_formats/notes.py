"""The note that carries kernels' signatures with their code.

It is one line: a marker, then JSON. In PTX it is a comment. After a cubin it lies beyond the ELF
file's end, where CUDA does not look, so the machine code is the compiler's, byte for byte.

    {"types": [{"kind": "float", "name": "float", ...}, {"kind": "pointer", "element": 0, ...}],
     "kernels": {symbol: [name, [[parameter's name, index of its type], ...]]}}

A type refers only to earlier ones. Every later release must read version 1.
"""

from __future__ import annotations

from cuda.core._formats.cpp_types import CppType, Field
from cuda.core._formats.signature import Parameter, Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

MARKER = b"\n// cuda-python signatures 1 "
MAX_NESTING = 64
# A type can hold another twice, so a short note could describe more fields than can be walked.
MAX_FIELDS = 1 << 20

_ATTRIBUTES: dict[str, type] = {
    "kind": str, "name": str, "size": int, "const": bool, "signed": bool,
    "format": str, "count": int, "suffix": str,
}  # fmt: skip
_REQUIRED = {
    "void": (), "unknown": (), "struct": (), "bool": ("size",), "integer": ("size",),
    "enum": ("size",), "float": ("size", "format"), "pointer": ("size", "element"),
    "array": ("element",), "vector": ("size", "element", "count"),
    "complex": ("size", "element", "count"),
}  # fmt: skip


def write(signatures: Mapping[str, Signature]) -> bytes:
    """The note, which is empty if there are no signatures."""
    import json

    rows: dict[str, int] = {}
    indices: dict[CppType, int] = {}

    def index(type: CppType) -> int:
        if type not in indices:
            row: dict[str, Any] = {
                name: value
                for name in _ATTRIBUTES
                if (value := getattr(type, name)) is not None
                and (value or name not in ("const", "suffix"))
            }
            if type.element is not None:
                row["element"] = index(type.element)
            if type.fields is not None:
                row["fields"] = [(f.name, index(f.type), f.offset) for f in type.fields]
            indices[type] = rows.setdefault(json.dumps(row), len(rows))
        return indices[type]

    kernels = {
        symbol: (signature.name, [(p.name, index(p.type)) for p in signature.parameters])
        for symbol, signature in signatures.items()
    }
    if not kernels:
        return b""
    return MARKER + f'{{"types": [{", ".join(rows)}], "kernels": {json.dumps(kernels)}}}\n'.encode()


def _checked(value: Any, expected: type, *, optional: bool = False) -> Any:
    is_negative = isinstance(value, int) and value < 0
    if (type(value) is not expected or is_negative) and not (optional and value is None):
        raise ValueError
    return value


def _types(rows: list[dict[str, Any]]) -> list[CppType]:
    types: list[CppType] = []
    extents: dict[CppType, tuple[int, int]] = {}
    for row in rows:
        values = {
            name: _checked(row.get(name), kind, optional=True) for name, kind in _ATTRIBUTES.items()
        }
        if not values["name"] or any(row.get(name) is None for name in _REQUIRED[values["kind"]]):
            raise ValueError
        values.update(const=bool(values["const"]), suffix=values["suffix"] or "")
        parts = []
        if "element" in row:
            values["element"] = types[_checked(row["element"], int)]
            parts.append(values["element"])
        if "fields" in row:
            values["fields"] = tuple(
                Field(
                    _checked(name, str, optional=True),
                    types[_checked(index, int)],
                    _checked(offset, int),
                )
                for name, index, offset in row["fields"]
            )
            if any(f.offset + f.type.size > values["size"] for f in values["fields"]):
                raise ValueError
            parts += [field.type for field in values["fields"]]
        depth = 1 + max((extents[part][0] for part in parts), default=0)
        fields = 1 + sum(extents[part][1] for part in parts)
        if depth > MAX_NESTING or fields > MAX_FIELDS:
            raise ValueError
        types.append(CppType(**values))
        extents[types[-1]] = depth, fields
    return types


def _signatures(text: bytes) -> dict[str, Signature]:
    import json  # It takes milliseconds, which code without a note is spared.

    try:
        note = json.loads(text)
        types = _types(note["types"])
        return {
            symbol: Signature(
                _checked(name, str),
                [
                    Parameter(_checked(label, str, optional=True), types[_checked(index, int)])
                    for label, index in parameters
                ],
            )
            for symbol, (name, parameters) in note["kernels"].items()
        }
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return {}


def agreed(tables: Iterable[Mapping[str, Signature]]) -> dict[str, Signature]:
    """The tables as one, without the symbols that they disagree on."""
    merged: dict[str, Signature] = {}
    disputed = set()
    for table in tables:
        for symbol, signature in table.items():
            first = merged.setdefault(symbol, signature)
            if first is not signature and first._overload != signature._overload:
                disputed.add(symbol)
    return {symbol: merged[symbol] for symbol in merged if symbol not in disputed}


def read(code: bytes) -> dict[str, Signature]:
    """The signatures in all of the code's notes, by symbol. A damaged note tells nothing."""
    lines = (part.partition(b"\n")[0].rstrip(b"\0") for part in code.split(MARKER)[1:])
    return agreed(map(_signatures, lines))


def is_cut_off(code: bytes) -> bool:
    start = code.rfind(MARKER)
    return start >= 0 and code.find(b"}}", start) < 0


def attached(code: bytes, code_type: str, note: bytes) -> bytes:
    """The code with the note. LTO IR has no room for one."""
    if note in code or code_type not in ("cubin", "ptx"):
        return code
    if code_type == "ptx":
        text = code.rstrip(b"\0")
        return text + note + code[len(text) :]
    return code + note + bytes(-(len(code) + len(note)) % 8)
