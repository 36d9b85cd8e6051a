"""The check of arguments that are true or false."""

from __future__ import annotations

import sys

from cuda.core._base.exceptions import also


def as_flag(value: object, name: str) -> bool:
    """Accept a bool, an integer or None. Not any truth value, because "false" is true."""
    if value is True or value is False:
        return value
    numpy = sys.modules.get("numpy")
    whole = (int,) if numpy is None else (int, numpy.bool_, numpy.integer)
    if value is None or isinstance(value, whole):
        return bool(value)
    raise also(TypeError, ValueError)(f"{name} must be True or False, got {value!r}")


def as_optional_flag(value: object, name: str) -> bool | None:
    """For a flag whose documented default is None."""
    return None if value is None else as_flag(value, name)
