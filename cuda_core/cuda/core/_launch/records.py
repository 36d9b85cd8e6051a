"""Compares a C++ type with the items of an array or a record, field by field."""

from __future__ import annotations

import sys
from collections import namedtuple

from cuda.core._arrays.element_names import DLPACK_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from cuda.core._formats.cpp_types import CppType

# `count` adjacent scalars of `size` bytes each. `form` is a float's format, or one of those below.
Run = namedtuple("Run", "offset size count form")
INTEGER, UNTYPED = "integer", "untyped"
_BYTE_LABELS = ("int8", "uint8", "|S", "c_byte", "c_ubyte", "c_char")


class Layout:
    """An item's scalars in order. `names` are those of its fields, if it is a record."""

    def __init__(
        self, label: str, size: int, runs: Iterable[Run], names: Sequence[str | None] | None = None
    ) -> None:
        self.label, self.size, self.names = label, size, names
        self.runs: list[Run] = []
        for run in sorted(runs):
            last = self.runs[-1] if self.runs else None
            if last and (last.size, last.form, _end(last)) == (run.size, run.form, run.offset):
                self.runs[-1] = last._replace(count=last.count + run.count)
            elif run.count:
                self.runs.append(run)

    @property
    def uniform(self) -> Run | None:
        """The one run, if it fills the item."""
        only = self.runs[0] if len(self.runs) == 1 else None
        return only if only and only.size * only.count == self.size else None

    def at(self, offset: int, count: int = 1) -> Iterator[Run]:
        """The runs of `count` such items, the first at `offset`."""
        if run := self.uniform:
            yield run._replace(offset=offset, count=run.count * count)
            return
        for index in range(count):
            for run in self.runs:
                yield run._replace(offset=offset + index * self.size + run.offset)

    def times(self, count: int) -> Layout:
        if count == 1:
            return self
        return Layout(f"{self.label}[{count}]", self.size * count, self.at(0, count))


def _end(run: Run) -> int:
    return int(run.offset + run.size * run.count)


def _scalars(label: str, size: int, form: str, count: int = 1) -> Layout:
    return Layout(label, size * count, [Run(0, size, count, form)])


def _record(label: str, size: int, fields: list[tuple[str | None, Layout, int]]) -> Layout:
    fields.sort(key=lambda field: field[2])
    runs = [run for _, layout, offset in fields for run in layout.at(offset)]
    return Layout(label, size, runs, [name for name, _, _ in fields])


def of_cpp_type(cpp: CppType) -> Layout:
    size = cpp.size or 0
    if cpp.fields is not None:
        return _record(
            cpp.name, size, [(f.name, of_cpp_type(f.type), f.offset) for f in cpp.fields]
        )
    if cpp.element is not None and cpp.count is not None:
        return of_cpp_type(cpp.element).times(cpp.count)
    if cpp.kind in ("bool", "integer", "enum", "pointer"):
        return _scalars(cpp.name, size, INTEGER)
    return (
        _scalars(cpp.name, size, cpp.format) if cpp.format else _scalars(cpp.name, 1, UNTYPED, size)
    )


def _of_number(name: str, size: int) -> Layout:
    """By NumPy's name for the type."""
    if name.startswith("complex"):
        return _scalars(name, size // 2, f"float{4 * size}", 2)
    is_integer = name.startswith(("bool", "int", "uint", "datetime", "timedelta"))
    return _scalars(name, size, INTEGER if is_integer else name)


def _of_dtype(dtype: Any) -> Layout:
    if dtype.names is not None:
        fields = [(name, *dtype.fields[name][:2]) for name in dtype.names]
        return _record(str(dtype), dtype.itemsize, [(n, _of_dtype(t), at) for n, t, at in fields])
    if dtype.subdtype is not None:
        return _of_dtype(dtype.base).times(dtype.itemsize // max(dtype.base.itemsize, 1))
    if not dtype.isnative:
        label = f"big-endian {dtype.name}"
        return _scalars(label, dtype.itemsize, label)
    if dtype.name.startswith("void"):
        return _scalars(str(dtype), 1, UNTYPED, dtype.itemsize)
    if dtype.kind in "SU":
        size = 1 if dtype.kind == "S" else 4
        return _scalars(str(dtype), size, INTEGER, dtype.itemsize // size)
    return _of_number(dtype.name, dtype.itemsize)


def _of_ctypes(cls: Any) -> Layout:
    ctypes = sys.modules["ctypes"]
    label, size = cls.__name__, ctypes.sizeof(cls)
    if issubclass(cls, ctypes.Array):
        return _of_ctypes(cls._type_).times(cls._length_)
    if issubclass(cls, ctypes.Structure):
        listed = [field for base in cls.__mro__ for field in vars(base).get("_fields_", ())]
        if all(len(field) == 2 for field in listed):  # A third item makes it a bit field.
            fields = [(name, _of_ctypes(kind), getattr(cls, name).offset) for name, kind in listed]
            return _record(label, size, fields)
    if issubclass(cls, (ctypes.Structure, ctypes.Union)):
        return _scalars(label, 1, UNTYPED, size)
    if size > 1 and getattr(cls, "__ctype_be__", None) is cls:
        return _scalars(label, size, "big-endian")
    is_float = getattr(cls, "_type_", None) in ("f", "d", "g")
    return _scalars(label, size, f"float{8 * size}" if is_float else INTEGER)


def of_key(key: Any) -> Layout:
    """`key` is a dtype, a ctypes class, DLPack's type as one word, or a pair with a count."""
    if isinstance(key, tuple):
        return of_key(key[0]).times(key[1])
    if isinstance(key, type):
        return _of_ctypes(key)
    if not isinstance(key, int):
        return _of_dtype(key)
    code, bits, lanes = key & 0xFF, key >> 8 & 0xFF, key >> 16
    if (name := DLPACK_NAMES.get((code, bits))) is None:
        return _of_number(f"DLPack's type {code} of {bits} bits", bits * lanes // 8)
    return _of_number(name, bits // 8).times(lanes)


def _is_bytes(layout: Layout) -> bool:
    run = layout.uniform
    if run is None or run.size != 1 or layout.names is not None:
        return False
    return run.form == UNTYPED or layout.label.startswith(_BYTE_LABELS)


def names_differ(wanted: Sequence[str | None] | None, given: Sequence[str | None] | None) -> str:
    """Fields of one type can be told apart only by their names."""
    if not wanted or not given or list(wanted) == list(given) or set(wanted) != set(given):
        return ""
    return f"its fields are in the order {', '.join(map(str, given))}, not {', '.join(map(str, wanted))}"


def _difference(wanted: Layout, given: Layout) -> str:
    """The first scalar of `wanted` that `given` lacks. What lies in padding does not matter."""
    runs = iter(given.runs)
    have = next(runs, None)
    for want in wanted.runs:
        position = want.offset
        while want.form != UNTYPED and position < _end(want):
            while have and _end(have) <= position:
                have = next(runs, None)
            if have is None or have.offset > position or (position - have.offset) % have.size:
                return f"it has no field at byte {position}, where {_spelled(want)} is needed"
            if have.form != UNTYPED and (have.form, have.size) != (want.form, want.size):
                return (
                    f"it has {_spelled(have)} at byte {position}, where {_spelled(want)} is needed"
                )
            position = _end(have)
    return names_differ(wanted.names, given.names)


def _spelled(run: Run) -> str:
    return f"an integer of {8 * run.size} bits" if run.form == INTEGER else f"a {run.form}"


def _wraps_bits(wanted: Layout, given: Layout) -> bool:
    """Libraries declare a narrow float as a struct of one integer, as `cutlass::half_t` is."""
    is_wrapper = wanted.names is not None and wanted.runs == [Run(0, wanted.size, 1, INTEGER)]
    is_number = given.names is None and given.uniform and given.uniform.count == 1
    return bool(is_wrapper and is_number and given.size == wanted.size <= 2)


def why_not_value(cpp: CppType | None, size: int, given: Layout) -> str:
    """Why a record cannot be a parameter of `size` bytes, or "". It may lack the final padding."""
    wanted = _scalars("", 1, UNTYPED, size) if cpp is None or not cpp.size else of_cpp_type(cpp)
    least = _end(wanted.runs[-1]) if wanted.runs else 0
    if given.size != size and (given.names is None or not least <= given.size < size):
        return f"it has {given.size} bytes, not {size}"
    return "" if _is_bytes(given) or _wraps_bits(wanted, given) else _difference(wanted, given)


def why_not_elements(cpp: CppType, given: Layout) -> str | None:
    """Why a pointer to `cpp` cannot take an array of `given`; "" if they are just other numbers."""
    while cpp.kind == "array" and cpp.element is not None:
        cpp = cpp.element
    if not cpp.size or (given.size == 1 and _is_bytes(given)):
        return None
    wanted = of_cpp_type(cpp)
    have = given.uniform
    if _wraps_bits(wanted, given):
        return None
    if given.names is not None or (have and have.form == UNTYPED):
        if given.size != wanted.size:
            return f"its items have {given.size} bytes, not {wanted.size}"
        return _difference(wanted, given) or None
    if cpp.kind == "struct" and cpp.fields is None:
        return None
    if cpp.kind == "vector" and cpp.element is not None and have and have.count == 1:
        wanted = of_cpp_type(cpp.element)
    return None if (wanted.size, wanted.runs) == (given.size, given.runs) else ""


def fills_rows(cpp: CppType, given: Layout, shape: Sequence[int]) -> bool:
    """Whether the last axes of an array make a struct whose fields all have the array's type."""
    wanted, count = of_cpp_type(cpp), 1
    for extent in reversed(shape) if cpp.kind == "struct" else ():
        count *= extent
        if count * given.size == wanted.size:
            return given.times(count).runs == wanted.runs
    return False


def is_pair_of_floats(cpp: CppType) -> bool:
    run = of_cpp_type(cpp).uniform
    return run is not None and run.count == 2 and run.form not in (INTEGER, UNTYPED)


def dtype_name(cpp: CppType) -> str:
    """What an array for a pointer to `cpp` should hold, in NumPy's words."""
    while cpp.kind in ("array", "vector") and cpp.element is not None:
        cpp = cpp.element
    bits = 8 * (cpp.size or 0)
    if cpp.kind in ("integer", "enum", "pointer"):
        return f"int{bits}" if cpp.signed else f"uint{bits}"
    names = {"bool": "bool", "complex": f"complex{bits}"}
    return cpp.format or names.get(cpp.kind, f"records with the fields of {cpp.name}")
