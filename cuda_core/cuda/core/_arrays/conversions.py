"""Host values as the elements of an Array. NumPy alone would wrap 300 to 44, and cut 1.5 down to 1."""

from __future__ import annotations

import operator
import sys
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


def as_items(values: object, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """Floats are rounded. Any other change to a value raises."""
    if values is None:
        raise TypeError(f"{_holder(dtype)} cannot hold None")
    if dtype is not None and dtype.names is not None:
        return _as_records(values, dtype)
    given = _unchanged(values)
    if dtype is not None and not _holds_numbers(dtype):
        return _as_text_or_times(given, dtype)
    if given.dtype.hasobject:
        _refuse_other_objects(given, dtype)
    if dtype is None:
        dtype = _common_type(given) if given.dtype.hasobject else given.dtype
    if given.dtype == dtype:
        return given
    if not (given.dtype.hasobject or _holds_numbers(given.dtype)):
        raise TypeError(f"{_holder(dtype)} cannot hold {_first(given)!r}")
    if given.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError(f"{_holder(dtype)} cannot hold complex numbers")
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            return _as_integers(given, dtype) if _is_exact(dtype) else _as_floats(given, dtype)
    except _Changed as changed:
        value = changed.args[0]
        kind = ValueError if _is_exact(dtype) and not isinstance(value, int) else OverflowError
        exactly = " exactly" if kind is ValueError else ""
        raise kind(f"{_holder(dtype)} cannot hold {value!r}{exactly}") from None
    except OverflowError:
        value = max(given.flat, key=lambda item: (dtype.kind == "u" and item < 0, abs(item)))
        raise OverflowError(f"{_holder(dtype)} cannot hold the value {value!r:.80}") from None


class _Changed(Exception):
    """Its argument is the first value that a conversion has changed."""


def _holder(dtype: np.dtype[Any] | None) -> str:
    return "an Array" if dtype is None else f"an array of {dtype}"


def _holds_numbers(dtype: np.dtype[Any]) -> bool:
    """The types of ml_dtypes are of the kind of records."""
    return dtype.kind in "biufc" or (dtype.kind == "V" and not issubclass(dtype.type, np.void))


def _is_exact(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biu" or (dtype.kind == "V" and "int" in dtype.name)


def _first(values: NDArray[Any]) -> object:
    return values.item(0) if values.size else values.dtype


def _unchanged(values: object) -> NDArray[Any]:
    """An array of objects, if no other holds the values."""
    if not hasattr(values, "shape") and hasattr(values, "__index__") and type(values) is not bool:
        values = operator.index(values)
    given = np.asanyarray(values)
    _refuse_masks(given, 0)
    if isinstance(values, (list, tuple, range)):
        _refuse_masks(values, given.ndim)
        if given.dtype == np.float64 and (is_large := _may_be_rounded(given)).any():
            objects = np.asarray(values, object)
            if any(isinstance(item, (int, np.integer)) for item in objects[is_large]):
                return objects
    return np.asarray(given)


def _may_be_rounded(floats: NDArray[Any]) -> NDArray[Any]:
    """Whether each may have been an integer that a float cannot hold."""
    sizes = np.abs(floats)
    return np.asarray((sizes >= 2.0**53) & (sizes <= 2.0**64))


def _refuse_masks(values: object, ndim: int) -> None:
    if hasattr(type(values), "recordmask"):
        raise BufferError("a masked array would lose its mask: pass filled()")
    if ndim > 1 and isinstance(values, (list, tuple)) and "numpy.ma" in sys.modules:
        for row in values:
            _refuse_masks(row, ndim - 1)


def _refuse_other_objects(given: NDArray[Any], dtype: np.dtype[Any] | None) -> None:
    for item in given.flat:
        if not isinstance(item, Number) and not (
            _holds_numbers(item.dtype)
            if isinstance(item, np.generic)
            else hasattr(item, "__index__")
        ):
            raise TypeError(f"{_holder(dtype)} cannot hold {type(item).__name__} objects")


def _common_type(numbers: NDArray[Any]) -> np.dtype[Any]:
    if any(np.iscomplexobj(item) for item in numbers.flat):
        return np.dtype(np.complex128)
    if not all(isinstance(item, (int, np.integer)) for item in numbers.flat):
        return np.dtype(np.float64)
    return np.dtype(np.uint64 if max(numbers.flat, default=0) >= 1 << 63 else np.int64)


def _as_integers(given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    items = given.astype(dtype)
    is_numpys = dtype.kind != "V"
    if not (is_numpys and np.can_cast(given.dtype, dtype)):
        changed = np.asarray((items if is_numpys else items.astype(np.int64)) != given)
        if changed.any():
            raise _Changed(_first(given[changed]))
    return items


def _as_floats(given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    wide = np.complex128 if dtype.kind == "c" else np.float64
    numbers = given.astype(wide) if given.dtype.kind in "OV" else given
    items = numbers.astype(dtype)
    is_suspect = ~np.isfinite(items)
    if dtype.itemsize == 1:  # Some of the types of ml_dtypes stop at their largest value.
        limits = sys.modules["ml_dtypes"].finfo(dtype)
        limit = float(limits.max) * (1 + float(limits.eps) / 2)
        is_suspect |= ~((-limit <= numbers) & (numbers <= limit))
    given, rounded = given[is_suspect], items[is_suspect].astype(wide)
    changed = (given != rounded) & ~(np.isnan(numbers[is_suspect]) & np.isnan(rounded))
    if changed.any():
        raise _Changed(_first(given[changed]))
    return items


def _as_text_or_times(given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    is_text = dtype.kind in "SU"
    if given.dtype.hasobject:
        given = np.array(given.tolist(), dtype.char if dtype.kind in "mM" else None)
    if is_text and given.size and given.dtype.kind not in "SU":
        raise TypeError(f"{_holder(dtype)} cannot hold {_first(given)!r}")
    if dtype.kind in "mM" and given.dtype.kind == "f":
        given = as_items(given, np.dtype(np.int64))
    items = given.astype(dtype, copy=False)
    if is_text or (dtype.kind in "mM" and given.dtype.kind in "mMSU"):
        whole = given.astype(dtype.char)  # of whatever length or unit the values need
        if (changed := np.asarray((items != whole) & (whole == whole))).any():
            raise ValueError(f"{_holder(dtype)} cannot hold {_first(whole[changed])!r} exactly")
    return items


def _with_objects(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Records of the same shape, whose fields can hold anything."""
    if dtype.names is None:
        return np.dtype(object)
    return np.dtype([(n, _with_objects(dtype[n].base), dtype[n].shape) for n in dtype.names])


def _as_records(values: object, dtype: np.dtype[Any]) -> NDArray[Any]:
    _refuse_masks(values, 0)
    first = values
    while isinstance(first, list) and first:
        first = first[0]
    has_fields = getattr(getattr(first, "dtype", None), "names", None) is not None
    given = np.asarray(values, None if has_fields else _with_objects(dtype))
    if given.dtype == dtype:
        return given
    ours, theirs = dtype.names or (), given.dtype.names or ()
    if len(ours) != len(theirs) or any(
        a != b and b in ours for a, b in zip(ours, theirs, strict=True)
    ):
        raise TypeError(f"records with the fields {ours} cannot hold those with {theirs}")
    items = np.zeros(given.shape, dtype)
    for name, source in zip(ours, theirs, strict=True):
        items[name] = as_items(given[source], dtype[name].base)
    return items
