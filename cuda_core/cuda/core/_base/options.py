"""Options for creating streams, events and contexts."""

from __future__ import annotations

from cuda.core._base.light_dataclass import dataclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Options = TypeVar("Options")


@dataclass
class StreamOptions:
    """How to create a Stream.

    A `nonblocking` stream does not synchronise with the legacy default stream. A lower
    `priority` number runs sooner; None is the lowest priority.
    """

    __module__ = "cuda.core"

    nonblocking: bool = True
    priority: int | None = None


@dataclass
class EventOptions:
    """How to create an Event.

    `timing_enabled` lets events be subtracted. With `blocking_sync`, `sync()` sleeps instead of
    spinning. `ipc_enabled` lets the event be sent to another process, and excludes timing.
    """

    __module__ = "cuda.core"

    timing_enabled: bool | None = False
    blocking_sync: bool | None = False
    ipc_enabled: bool | None = False


@dataclass
class ContextOptions:
    """How to create a green context: `resources` is one device resource or a sequence of them."""

    __module__ = "cuda.core"

    resources: Any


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
