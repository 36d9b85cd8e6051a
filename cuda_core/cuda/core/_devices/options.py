"""Options for creating streams, events and contexts."""

from __future__ import annotations

from cuda.core._base.light_dataclass import dataclass, dataclass_with_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@dataclass_with_flags(slots=True)
class StreamOptions:
    """How to create a Stream.

    A `nonblocking` stream does not synchronise with the legacy default stream. A lower
    `priority` number runs sooner; None is the lowest priority.
    """

    __module__ = "cuda.core"

    nonblocking: bool = True
    priority: int | None = None


@dataclass_with_flags(slots=True)
class EventOptions:
    """How to create an Event.

    `timing_enabled` lets events be subtracted. With `blocking_sync`, `sync()` sleeps instead of
    spinning. `ipc_enabled` lets the event be sent to another process, and excludes timing.
    """

    __module__ = "cuda.core"

    timing_enabled: bool | None = False
    blocking_sync: bool | None = False
    ipc_enabled: bool | None = False


@dataclass(slots=True)
class ContextOptions:
    """How to create a green context: `resources` is one device resource or a sequence of them."""

    __module__ = "cuda.core"

    resources: Any
