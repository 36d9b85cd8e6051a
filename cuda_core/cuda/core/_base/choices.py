"""Checks of arguments that name a member of an enum."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enum import StrEnum
    from typing import Any, TypeVar

    Choice = TypeVar("Choice", bound=StrEnum)

_members: dict[tuple[type, str], Any] = {}  # Calling an enum takes several times as long.


def as_member(kind: type[Choice], value: Any, name: str) -> Choice:
    """Accept a member of `kind` or its string."""
    member: Choice | None = _members.get((kind, value)) if isinstance(value, str) else None
    if member is not None:
        return member
    try:
        member = kind(value)
        _members[kind, member.value] = member
        return member
    except ValueError:
        choices = ", ".join(repr(choice.value) for choice in kind)
        raise ValueError(f"{name} cannot be {value!r}: choose from {choices}") from None
