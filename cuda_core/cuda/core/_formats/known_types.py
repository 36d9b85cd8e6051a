"""The types that their name alone describes: those of C++, and the numbers of CUDA's libraries."""

from __future__ import annotations

from cuda.core._base.platform import LONG_BYTES, WCHAR_BYTES
from cuda.core._formats.cpp_types import CppType

# Whether plain char and wchar_t are signed depends on the processor.
_INTEGERS = {
    "char": (1, None), "signed char": (1, True), "unsigned char": (1, False),
    "short": (2, True), "unsigned short": (2, False),
    "int": (4, True), "unsigned int": (4, False),
    "long": (LONG_BYTES, True), "unsigned long": (LONG_BYTES, False),
    "long long": (8, True), "unsigned long long": (8, False),
    "__int128": (16, True), "unsigned __int128": (16, False),
    "wchar_t": (WCHAR_BYTES, None), "char8_t": (1, False), "char16_t": (2, False), "char32_t": (4, False),
}  # fmt: skip
_FLOATS = {
    "float32": (4, "float"),
    "float64": (8, "double"),
    "float16": (2, "__half __half_raw _Float16 c10::Half cutlass::half_t"),
    "bfloat16": (2, "__nv_bfloat16 __nv_bfloat16_raw __bf16 c10::BFloat16 cutlass::bfloat16_t"),
    "float8_e4m3fn": (1, "__nv_fp8_e4m3 c10::Float8_e4m3fn cutlass::float_e4m3_t"),
    "float8_e5m2": (1, "__nv_fp8_e5m2 c10::Float8_e5m2 cutlass::float_e5m2_t"),
    "float8_e8m0fnu": (1, "__nv_fp8_e8m0"),
}
_VECTOR_ITEMS = {
    "char": "signed char", "uchar": "unsigned char", "short": "short", "ushort": "unsigned short",
    "int": "int", "uint": "unsigned int", "long": "long", "ulong": "unsigned long",
    "longlong": "long long", "ulonglong": "unsigned long long", "float": "float", "double": "double",
}  # fmt: skip
_OTHER_VECTORS = {
    "dim3": ("unsigned int", 3),
    "__half2": ("__half", 2),
    "__half2_raw": ("__half", 2),
    "__nv_bfloat162": ("__nv_bfloat16", 2),
    "__nv_bfloat162_raw": ("__nv_bfloat16", 2),
    **{
        f"__nv_fp8x{count}_{layout}": (f"__nv_fp8_{layout}", count)
        for count in (2, 4)
        for layout in ("e4m3", "e5m2", "e8m0")
    },
}
_COMPLEX_TEMPLATES = ("cuda::std::complex", "std::complex", "thrust::complex", "c10::complex")

VOID = CppType("void", "void", None)
_SCALARS = {
    "void": VOID,
    "bool": CppType("bool", "bool", 1),
    "decltype(nullptr)": CppType("pointer", "decltype(nullptr)", 8, element=VOID),
    "__float128": CppType("struct", "__float128", 16),
    "long double": CppType("float", "long double", 8, format="float64"),  # On the device.
    "CUtensorMap_st": CppType("struct", "CUtensorMap", 128),
    **{
        name: CppType("integer", name, size, signed=sign)
        for name, (size, sign) in _INTEGERS.items()
    },
    **{
        name: CppType("float", name, size, format=format)
        for format, (size, names) in _FLOATS.items()
        for name in names.split()
    },
}


def _several(name: str, element: CppType, count: int, *, complex: bool = False) -> CppType:
    size = count * (element.size or 0)
    return CppType("complex" if complex else "vector", name, size, element=element, count=count)


def named(name: str) -> CppType | None:
    """The type with this fully qualified name, if it is one of those known."""
    if name in _SCALARS:
        return _SCALARS[name]
    if name in _OTHER_VECTORS:
        item, count = _OTHER_VECTORS[name]
        return _several(name, _SCALARS[item], count)
    stem = name.removesuffix("_16a").removesuffix("_32a")
    if stem[:-1] in _VECTOR_ITEMS and stem[-1] in "1234":
        return _several(name, _SCALARS[_VECTOR_ITEMS[stem[:-1]]], int(stem[-1]))
    template, _, argument = name.removesuffix(">").partition("<")
    part = _SCALARS.get(argument)
    if template in _COMPLEX_TEMPLATES and part is not None and part.kind == "float":
        return _several(name, part, 2, complex=True)
    return None
