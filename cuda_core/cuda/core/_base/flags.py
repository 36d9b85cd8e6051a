"""The check of arguments that are true or false."""

from __future__ import annotations

import sys


def as_flag(value: object, name: str) -> bool:
    """Accept a bool, NumPy's bool, 0 or 1. Not any truth value, because "false" is true."""
    if value is True or value is False:
        return value
    numpy = sys.modules.get("numpy")
    whole = (int,) if numpy is None else (int, numpy.bool_, numpy.integer)
    if isinstance(value, whole) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, got {value!r}")


def as_optional_flag(value: object, name: str) -> bool | None:
    """For a flag whose documented default is None."""
    return None if value is None else as_flag(value, name)
