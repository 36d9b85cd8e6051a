"""Spells C types in Cython."""

from __future__ import annotations

import keyword
from dataclasses import replace

from ..model import Api, CType

HEADING = "Generated from the CUDA headers and the annotations. Do not edit."
_RESERVED = {
    *keyword.kwlist,
    "include",
    "cdef",
    "cpdef",
    "ctypedef",
    "cimport",
    "exec",
    "print",
    "DEF",
    "IF",
}
_STANDARD_HEADERS = ("/stddef.h", "/stdint.h")


def safe(name: str) -> str:
    return name + "_" if name in _RESERVED else name


def is_standard(api: Api, typedef: str) -> bool:
    is_builtin = typedef == "ssize_t" or typedef not in api.typedefs
    return is_builtin or api.typedefs[typedef].header in _STANDARD_HEADERS


def declare(
    api: Api, ctype: CType, name: str = "", prefix: str = "", keep_const: bool = False
) -> str:
    """Spelled as in the signatures that compiled clients check: an inner `const` moves to the base type."""
    if ctype.kind == "array":
        return declare(api, ctype.inner, f"{name}[{ctype.count}]", prefix)
    if ctype.kind == "function":
        parameters = ", ".join(declare_parameter(api, p, "", prefix) for p in ctype.parameters)
        return f"{declare(api, ctype.inner, '', prefix)} {name}({parameters}) noexcept nogil"
    if ctype.kind == "pointer":
        if ctype.inner.kind in ("function", "array"):
            return declare(api, ctype.inner, f"(*{name})", prefix)
        inner = replace(ctype.inner, const=True) if ctype.const and keep_const else ctype.inner
        return f"{declare(api, inner, '', prefix, keep_const=True)}* {name}".rstrip()
    is_declared = ctype.kind in ("record", "enum") or (
        ctype.kind == "typedef" and not is_standard(api, ctype.name)
    )
    base = "cbool" if ctype.kind == "bool" else ctype.name
    if is_declared or ctype.kind == "bool":
        base = prefix + base
    return f"{'const ' if ctype.const and keep_const else ''}{base} {name}".rstrip()


def is_bare_callback(ctype: CType) -> bool:
    return ctype.kind == "pointer" and ctype.inner.kind == "function"


def declare_parameter(api: Api, ctype: CType, name: str = "", prefix: str = "") -> str:
    """Those signatures also have void* for a callback whose type has no name."""
    return (
        f"void* {name}".rstrip() if is_bare_callback(ctype) else declare(api, ctype, name, prefix)
    )


STANDARD_TYPES = """from libc.stddef cimport ptrdiff_t
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, intptr_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t,
)
"""
