"""Reads a parameter list that a user has written, such as "const float* x, int n"."""

from __future__ import annotations

import re

from cuda.core._base.platform import INT64
from cuda.core._formats import cpp_types, known_types
from cuda.core._formats.cpp_types import CppType
from cuda.core._formats.signature import Parameter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

MAX_LENGTH = 1 << 20
MAX_POINTERS = 32

BUILTIN_WORDS = frozenset(
    "void bool char short int long float double signed unsigned __int128".split()  # noqa: SIM905
)
QUALIFIERS = frozenset(
    ("const", "volatile", "restrict", "__restrict", "__restrict__", "__grid_constant__")
)
TAGS = frozenset(("struct", "class", "union", "enum"))
_TOKEN = re.compile(r"\w++(?:\s*+::\s*+\w++)*+(?:\s*+<[^<>]*+>)?|\[\s*+\d*+\s*+\]|\S")
_ALIASES = {
    **dict.fromkeys(("size_t", "uintptr_t", "uint64_t"), f"unsigned {INT64}"),
    **dict.fromkeys(("ptrdiff_t", "intptr_t", "ssize_t", "int64_t"), INT64),
    **dict.fromkeys(("CUdeviceptr", "cudaTextureObject_t", "cudaSurfaceObject_t"), "unsigned long long"),
    "int8_t": "signed char", "int16_t": "short", "int32_t": "int",
    "uint8_t": "unsigned char", "uint16_t": "unsigned short", "uint32_t": "unsigned int",
    "uint": "unsigned int", "ulong": "unsigned long", "half": "__half", "half2": "__half2",
    "nv_bfloat16": "__nv_bfloat16", "nv_bfloat162": "__nv_bfloat162",
    "cuComplex": "float2", "cuFloatComplex": "float2", "cuDoubleComplex": "double2",
    "CUtensorMap": "CUtensorMap_st",
    "complex<float>": "cuda::std::complex<float>", "complex<double>": "cuda::std::complex<double>",
}  # fmt: skip


def _builtin(words: list[str]) -> CppType | None:
    sign = [word for word in words if word in ("signed", "unsigned")]
    rest = sorted((word for word in words if word not in sign), key=lambda word: word != "long")
    if "int" in rest and ("short" in rest or "long" in rest):
        rest.remove("int")
    rest = rest or ["int"]
    if sign == ["signed"] and rest[0] in ("short", "int", "long", "__int128"):
        sign = []
    return known_types.named(" ".join(sign + rest))


def _base(words: list[str], others: Mapping[str, CppType]) -> CppType:
    found = None
    if words and BUILTIN_WORDS.issuperset(words):
        found = _builtin(words)
    elif len(words) == 1 or (len(words) == 2 and words[0] in TAGS):
        name = "".join(words[-1].split())
        plain = name.removeprefix("cuda::").removeprefix("std::")
        found = others.get(name) or known_types.named(_ALIASES.get(plain, name))
        if found is None and words[0] in TAGS and name not in TAGS:
            found = CppType("unknown" if words[0] == "enum" else "struct", name, None)
    if found is None:
        raise ValueError(
            f"{' '.join(words)!r} is not a type that is known. "
            "For one of your own, write 'struct Name' or 'enum Name'"
        )
    return found


def _parameter(tokens: list[str], others: Mapping[str, CppType]) -> Parameter:
    if tokens and tokens[-1].startswith("["):
        named = len(tokens) > 2 and tokens[-2].isidentifier() and tokens[-2] not in BUILTIN_WORDS
        tokens = [*tokens[: -1 - named], "*", *tokens[-1 - named : -1]]
    name = None
    words = [token for token in tokens if token not in QUALIFIERS | TAGS]
    if len(words) > 1 and tokens[-1] == words[-1] and words[-1].isidentifier():
        name = None if words[-1] in BUILTIN_WORDS else tokens.pop()
    end = next((i for i, token in enumerate(tokens) if token in "*&"), len(tokens))
    type = _base([token for token in tokens[:end] if token not in QUALIFIERS], others)
    if len(tokens) - end > MAX_POINTERS:
        raise ValueError(f"a type can have at most {MAX_POINTERS} pointers and qualifiers")
    for position, token in enumerate(tokens):
        if token in QUALIFIERS:
            type = cpp_types.qualified(type, const=token == "const", volatile=token == "volatile")
        elif token in "*&":
            type = cpp_types.pointer_to(type, token)
        elif position > end:
            raise ValueError(f"{token!r} is out of place in {' '.join(tokens)!r}")
    if type.kind == "void":
        raise ValueError("a parameter cannot be void")
    return Parameter(name, cpp_types.unqualified(type))


def parameters_of(text: str, others: Mapping[str, CppType]) -> list[Parameter]:
    """`text` is the list, or a declaration with it. `others` has more types by name, unspaced."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has {len(text)} characters, beyond the limit of {MAX_LENGTH}")
    if (text := text.strip().removesuffix(";").rstrip()).endswith(")"):
        text = text[:-1].rpartition("(")[2]
    if (tokens := _TOKEN.findall(text)) in ([], ["void"]):
        return []
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return [_parameter(group, others) for group in groups]
