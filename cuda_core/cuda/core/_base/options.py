"""Checks of arguments that hold options."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Options = TypeVar("Options")


def as_options(kind: type[Options], options: object) -> Options:
    """Accept an instance of `kind` or a dict of its fields."""
    if isinstance(options, kind):
        return options
    if isinstance(options, dict):
        return kind(**options)
    raise TypeError(f"options must be {kind.__name__} or a dict, got {type(options).__name__}")


def options_or_default(kind: type[Options], options: object) -> Options:
    """As `as_options`, and None gives the defaults."""
    return kind() if options is None else as_options(kind, options)
