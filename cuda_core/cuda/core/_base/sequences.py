"""Checks of arguments that hold several values."""

from __future__ import annotations

from cuda.core._base.exceptions import also

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypeVar

    Item = TypeVar("Item")


def as_list(values: Iterable[Item], name: str, items: str) -> list[Item]:
    """Read `values` once. A string is refused, since its letters are not what was meant."""
    if type(values) is list or type(values) is tuple:
        return list(values)
    try:
        iterator = None if isinstance(values, (str, bytes)) else iter(values)
    except TypeError:
        iterator = None
    if iterator is None:
        got = type(values).__name__
        raise also(TypeError, ValueError)(f"{name} must be a sequence of {items}, got {got}")
    return list(iterator)
