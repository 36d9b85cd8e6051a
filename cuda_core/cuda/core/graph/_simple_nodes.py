"""Empty nodes, event nodes and host callbacks."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._devices.event import Event
from cuda.core._devices.host_launch import python_callable_at
from cuda.core.graph._node import GraphNode
from cuda.core.graph._work import EventWork, HostWork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cuda.core._base.driver_calls import DriverFunction


class EmptyNode(GraphNode, kind="EMPTY"):
    """A node that only orders others."""


def _event_of(node: GraphNode, function: DriverFunction) -> Event:
    with node._record:
        work: EventWork | None = node._record.work
        if work is not None and not work.event.is_closed:
            return work.event
        return Event._borrow(int(node._ask(function)), node if work is None else work)


class EventRecordNode(GraphNode, kind="EVENT_RECORD"):
    """A node that records an event."""

    _SHOWN = ("event",)

    @property
    def event(self) -> Event:
        """The event that is recorded."""
        return _event_of(self, driver.cuGraphEventRecordNodeGetEvent)

    def update(self, event: Event) -> None:
        """Record another event."""
        work = EventWork(event)
        self._replace(work, driver.cuGraphEventRecordNodeSetEvent, work.handle)


class EventWaitNode(GraphNode, kind="WAIT_EVENT"):
    """A node that waits for an event."""

    _SHOWN = ("event",)

    @property
    def event(self) -> Event:
        """The event that is waited for."""
        return _event_of(self, driver.cuGraphEventWaitNodeGetEvent)

    def update(self, event: Event) -> None:
        """Wait for another event."""
        work = EventWork(event)
        self._replace(work, driver.cuGraphEventWaitNodeSetEvent, work.handle)


class HostCallbackNode(GraphNode, kind="HOST"):
    """A node that calls a function on the host."""

    _SHOWN = ("callback",)

    @property
    def callback(self) -> Callable[[], object] | None:  # type: ignore[override]
        """The Python callable, or None for a C function. This hides `GraphNode.callback`."""
        with self._record:
            parameters = self._ask(driver.cuGraphHostNodeGetParams)
            return python_callable_at(int(parameters.fn), parameters.userData)

    def update(self, fn: Callable[..., object], *, user_data: object = None) -> None:
        """Call another function."""
        work = HostWork(fn, user_data)
        self._replace(work, driver.cuGraphHostNodeSetParams, work.parameters)
