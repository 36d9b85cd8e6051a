"""What is known about a graph and its nodes beyond what the driver can tell.

Records refer only downwards, so that dropping a graph's last wrapper destroys it at once.
"""

from __future__ import annotations

from _thread import RLock
from itertools import count

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.lifetime.captures import attach_to_graph
from cuda.core.graph._driver import nodes_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from cuda.core._devices.ordering import Declared

clock = count(1)


class Record:
    """`with record as handle` locks the outermost graph, and refuses a handle that is gone."""

    _GONE: str

    def __init__(self, handle: int, lock: RLock) -> None:
        self.handle, self.lock = handle, lock
        self.is_valid = True

    def __enter__(self) -> int:
        self.lock.acquire()
        if not self.is_valid:
            self.lock.release()
            raise RuntimeError(self._GONE)
        return self.handle

    def __exit__(self, *exception: object) -> None:
        self.lock.release()


class NodeRecord(Record):
    _GONE = "GraphNode has been destroyed"

    def __init__(self, handle: int, lock: RLock) -> None:
        super().__init__(handle, lock)
        self.work: Any = None  # what the node uses; None for a node that was captured or cloned
        self.user_object = 0  # by which the driver's graph keeps `work` alive
        self.inherited: Declared = []  # from the graph that a child node has a copy of
        self.changed_at = 0  # by `clock`: when its kernel or its configuration last changed
        self.subgraphs: list[GraphRecord] = []
        self.wrapper: Callable[[], Any] = lambda: None

    def has_capture(self) -> bool:
        return any(graph.has_capture() for graph in self.subgraphs)

    def invalidate_subgraphs(self) -> None:
        for graph in self.subgraphs:
            graph.invalidate()
        self.subgraphs = []

    def invalidate(self) -> None:
        self.is_valid, self.work, self.inherited = False, None, []
        self.invalidate_subgraphs()


class GraphRecord(Record):
    _GONE = "GraphDefinition is no longer valid: its node was changed, or its capture failed"

    def __init__(self, handle: int, parent: GraphRecord | None = None) -> None:
        super().__init__(handle, RLock() if parent is None else parent.lock)
        self.identity = object()  # unlike the handle, never reused
        self.lineage: tuple[object, ...] = (self.identity, *(parent.lineage if parent else ()))
        self.nodes: dict[int, NodeRecord] = {}
        self.payloads: dict[int, object] = {}  # by user object
        self.is_captured = False

    def attach(self, payload: object) -> int:
        user_object = attach_to_graph(self.handle, payload)
        self.payloads[user_object] = payload
        return user_object

    def ties(self) -> dict[tuple[int, int], object]:
        """The payload of each (graph, user object), in this graph and those inside it."""
        ties = {(self.handle, user_object): kept for user_object, kept in self.payloads.items()}
        if nesting := {handle for handle, node in self.nodes.items() if node.subgraphs}:
            # The driver is asked, because a node may have been destroyed through its handle.
            for handle in nesting.intersection(nodes_of(self.handle)):
                for graph in self.nodes[handle].subgraphs:
                    ties |= graph.ties()
        return ties

    def declared(self) -> Declared:
        """What the nodes use, here and in the graphs inside, for ordering a launch."""
        found = [use for kept in self.payloads.values() for use in getattr(kept, "declared", ())]
        for node in self.nodes.values():
            found += node.inherited
            for graph in node.subgraphs:
                found += graph.declared()
        return found

    def has_capture(self) -> bool:
        """Whether a stream is capturing into this graph or one inside it."""
        return self.is_captured or any(node.has_capture() for node in self.nodes.values())

    def node(self, handle: int) -> NodeRecord:
        if handle not in self.nodes:
            self.nodes[handle] = NodeRecord(handle, self.lock)
        return self.nodes[handle]

    def add(self, work: object, create: Callable[[], int]) -> NodeRecord:
        """Record the node that `create` makes, and keep its `work` alive."""
        user_object = 0 if work is None else self.attach(work)
        try:
            handle = int(create())
        except BaseException:
            self.release(user_object)
            raise
        if handle in self.nodes:  # destroyed behind our back, and the address reused
            self.nodes.pop(handle).invalidate()
        node = self.node(handle)
        node.work, node.user_object = work, user_object
        return node

    def replace(self, node: NodeRecord, work: object, change: Callable[[], object]) -> None:
        """Call `change`, after which `node` uses `work`."""
        user_object = self.attach(work)
        try:
            change()
            node.work = work
            node.user_object, user_object = user_object, node.user_object
        finally:
            self.release(user_object)

    def remove(self, node: NodeRecord) -> None:
        if self.is_captured or node.has_capture():
            raise RuntimeError("cannot destroy a node during a capture: call end_building() first")
        call(driver.cuGraphDestroyNode, node.handle)
        self.nodes.pop(node.handle).invalidate()
        self.release(node.user_object)

    def release(self, user_object: int) -> None:
        if user_object:
            del self.payloads[user_object]
            call(driver.cuGraphReleaseUserObject, self.handle, user_object, 1)

    def invalidate(self) -> None:
        with self.lock:
            self.is_valid, self.payloads = False, {}
            while self.nodes:
                self.nodes.popitem()[1].invalidate()


class BothLocked:
    """Locks two graphs, in an order that cannot deadlock, and gives the second one's handle."""

    def __init__(self, first: Record, second: Record) -> None:
        self.locks = sorted((first.lock, second.lock), key=id)
        self.second = second

    def __enter__(self) -> int:
        for lock in self.locks:
            lock.acquire()
        try:
            with self.second as handle:
                return handle
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *exception: object) -> None:
        for lock in self.locks:
            lock.release()
