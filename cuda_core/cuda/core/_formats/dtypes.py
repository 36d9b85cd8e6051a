"""The NumPy dtypes of C++ types."""

from __future__ import annotations

import numpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuda.core._formats.cpp_types import CppType


def _float(format: str) -> Any:
    if hasattr(numpy, format):
        return format
    try:
        return getattr(__import__("ml_dtypes"), format, None)
    except ImportError:
        return None


def _record(type: CppType) -> Any:
    names: dict[str, None] = {}
    for index, field in enumerate(type.fields or ()):
        name = field.name or f"f{index}"
        names[f"{name}_{index}" if name in names else name] = None  # A base may have the name too.
    return {
        "names": list(names),
        "formats": [dtype_of(field.type) for field in type.fields or ()],
        "offsets": [field.offset for field in type.fields or ()],
        "itemsize": type.size,
    }


def _description(type: CppType) -> Any:
    kind, element = type.kind, type.element
    if kind == "bool":
        return "?"
    if kind in ("integer", "enum", "pointer") and type.size != 16:
        return f"{'u' if kind == 'pointer' or type.signed is False else 'i'}{type.size}"
    if kind == "float" and type.format:
        return _float(type.format)
    if kind == "struct" and type.fields is not None:
        return _record(type)
    if element is None:
        return None
    if kind == "array":
        return dtype_of(element), (type.count,)
    if kind == "complex" and element.format in ("float32", "float64"):
        return f"c{type.size}"
    names = ("real", "imag") if kind == "complex" else "xyzw"[: type.count]
    return [(name, dtype_of(element)) for name in names]


def dtype_of(type: CppType) -> numpy.dtype[Any] | None:
    """What NumPy cannot describe is that many plain bytes."""
    if type.size is None:
        return None
    dtype: numpy.dtype[Any] = numpy.dtype(_description(type) or f"V{type.size}")
    return dtype
