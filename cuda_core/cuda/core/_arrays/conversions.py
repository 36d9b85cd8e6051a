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
    if (
        not hasattr(values, "shape")
        and not isinstance(values, int)
        and hasattr(values, "__index__")
    ):
        values = operator.index(values)
    if dtype is not None and values is not None and not _holds_numbers(dtype):
        return np.asarray(values, dtype)
    given = np.asarray(values)
    _refuse_masks(values, given.ndim)
    if given.dtype.hasobject:
        _refuse_other_objects(given, dtype)
    if dtype is None or given.dtype == dtype:
        return given
    if not (given.dtype.hasobject or _holds_numbers(given.dtype)):
        raise TypeError(f"an array of {dtype} cannot hold {_first(given)!r}")
    if given.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError(f"an array of {dtype} cannot hold complex numbers")
    if dtype.kind in "biu" and given.dtype.kind == "f" and isinstance(values, (list, tuple)):
        given = np.asarray(values, object)  # A large integer beside a float has been rounded.
    return _converted(given, dtype)


def _holds_numbers(dtype: np.dtype[Any]) -> bool:
    """The types of ml_dtypes are of the kind of records."""
    return dtype.kind in "biufc" or (dtype.kind == "V" and not issubclass(dtype.type, np.void))


def _first(values: NDArray[Any]) -> object:
    return values.item(0) if values.size else values.dtype


def _refuse_masks(values: object, ndim: int) -> None:
    if ndim > 1 and isinstance(values, (list, tuple)) and "numpy.ma" in sys.modules:
        for row in values:
            if hasattr(type(row), "recordmask"):
                raise BufferError("a masked array would lose its mask: pass filled()")
            _refuse_masks(row, ndim - 1)


def _refuse_other_objects(given: NDArray[Any], dtype: np.dtype[Any] | None) -> None:
    for item in given.flat:
        if not isinstance(item, (Number, np.number, np.bool_)) and not hasattr(item, "__index__"):
            holder = "an Array" if dtype is None else f"an array of {dtype}"
            raise TypeError(f"{holder} cannot hold {type(item).__name__} objects: pass numbers")


def _converted(given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            items = given.astype(dtype)
    except OverflowError as error:
        raise OverflowError(f"an array of {dtype} cannot hold one of the values: {error}") from None
    if dtype.kind in "biu":
        if not np.can_cast(given.dtype, dtype) and (changed := np.asarray(items != given)).any():
            value = _first(given[changed])
            kind = OverflowError if isinstance(value, int) else ValueError
            raise kind(f"an array of {dtype} cannot hold {value!r} exactly")
    elif not (is_finite := np.isfinite(items)).all():
        suspects = given[~is_finite]
        lost = suspects[
            np.isfinite(suspects.astype(complex) if given.dtype.hasobject else suspects)
        ]
        if lost.size:
            raise OverflowError(f"an array of {dtype} cannot hold {_first(lost)!r}")
    return items
