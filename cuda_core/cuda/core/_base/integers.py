"""Checks of integer arguments."""

from __future__ import annotations

from _operator import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def as_index(value: Any, name: str) -> int:
    """Return `value` as an int of any size and sign."""
    try:
        return index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, got {type(value).__name__}") from None


def as_integer(value: Any, name: str, lowest: int = 0, bits: int = 64) -> int:
    """Return `value` as an int that is at least `lowest` and fits an unsigned field of `bits`."""
    number = as_index(value, name)
    if number < lowest:
        raise ValueError(f"{name} must be >= {lowest}, got {number}")
    if number >> bits:
        raise OverflowError(f"{name} must fit {bits} bits, got {number}")
    return number
