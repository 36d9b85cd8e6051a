"""Checks of integer arguments."""

from __future__ import annotations

from operator import index

from cuda.core._base.exceptions import CUDAError, also

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LARGEST_EXACT_FLOAT = 1 << 53


def as_index(value: Any, name: str) -> int:
    """Return `value` as an int of any size and sign. A float may be whole, as `n / 2` often is."""
    try:
        return index(value)
    except TypeError:
        if (
            hasattr(value, "is_integer")
            and value.is_integer()
            and abs(value) <= _LARGEST_EXACT_FLOAT
        ):
            return int(value)
    got = repr(value) if isinstance(value, float) else type(value).__name__
    raise also(TypeError, ValueError)(f"{name} must be an integer, not {got}")


def as_integer(value: Any, name: str, lowest: int = 0, bits: int = 64) -> int:
    """Return `value` as an int that is at least `lowest` and fits an unsigned field of `bits`."""
    number = value if type(value) is int else as_index(value, name)
    if number < lowest:
        raise out_of_range(f"{name} must be {lowest} or more, not {number}")
    if number >> bits:
        raise out_of_range(f"{name} must fit {bits} bits, got {number}")
    return number


def as_natural(value: Any, name: str) -> int:
    """For a C int that cannot be negative, where a bool would be a mistake."""
    if isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    return as_integer(value, name, bits=31)


def out_of_range(message: str) -> Exception:
    """NVIDIA's packages raise any of these, as they, Cython or the driver find the fault."""
    return also(ValueError, OverflowError, CUDAError)(message)
