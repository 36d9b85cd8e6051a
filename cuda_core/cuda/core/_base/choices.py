"""Checks of arguments that name a member of an enum."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enum import StrEnum
    from typing import Any, TypeVar

    Choice = TypeVar("Choice", bound=StrEnum)


def as_member(kind: type[Choice], value: Any, name: str) -> Choice:
    """Accept a member of `kind` or its string."""
    try:
        return kind(value)
    except ValueError:
        choices = ", ".join(repr(choice.value) for choice in kind)
        raise ValueError(f"{name} cannot be {value!r}: choose from {choices}") from None
