"""A node's edges as a mutable set."""

from __future__ import annotations

from collections.abc import MutableSet

from cuda.core._base.sequences import as_list
from cuda.core.graph._driver import add_edge, neighbours_of, remove_edge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from cuda.core.graph._node import GraphNode


class Neighbours(MutableSet["GraphNode"]):
    """The nodes on one side of a node. Adding and removing them adds and removes edges."""

    def __init__(self, node: GraphNode, successors: bool) -> None:
        self._node, self._successors = node, successors

    @classmethod
    def _from_iterable(cls, nodes: Iterable[Any]) -> set[Any]:
        return set(nodes)

    def _edges(self) -> list[tuple[int, Any]]:
        record = self._node._record
        with record.lock:
            return neighbours_of(record.handle, self._successors) if record.is_valid else []

    def _ends(self, other: int) -> tuple[int, int, int]:
        graph, node = self._node.graph._record.handle, self._node._record.handle
        return (graph, node, other) if self._successors else (graph, other, node)

    def _checked(self, nodes: Iterable[GraphNode]) -> dict[int, None]:
        handles = dict.fromkeys(map(self._node.graph._handle_of, nodes))
        if self._node._record.handle in handles:
            raise ValueError("a node cannot depend on itself")
        return handles

    def _assign(self, nodes: Iterable[GraphNode]) -> None:
        listed = as_list(nodes, "succ" if self._successors else "pred", "GraphNodes")
        with self._node._record:
            wanted = self._checked(listed)
            for other, data in self._edges():
                if other not in wanted:
                    remove_edge(*self._ends(other), data)
            self.update(listed)

    def update(self, *groups: Iterable[GraphNode]) -> None:
        """Add the nodes of each group. If one is refused, none is added."""
        listed = [node for group in groups for node in as_list(group, "a group", "GraphNodes")]
        with self._node._record:
            present = dict(self._edges())
            for other in self._checked(listed):
                if other not in present:
                    add_edge(*self._ends(other))

    def add(self, value: GraphNode) -> None:
        """Add the edge between the node and `value`, unless it exists."""
        self.update([value])

    def discard(self, value: GraphNode) -> None:
        """Remove the edge between the node and `value`, if it exists."""
        with self._node._record.lock:
            if value in self:
                for other, data in self._edges():
                    if other == value._record.handle:
                        remove_edge(*self._ends(other), data)

    def clear(self) -> None:
        """Remove every edge on this side of the node."""
        with self._node._record.lock:
            for other, data in self._edges():
                remove_edge(*self._ends(other), data)

    def _nodes(self) -> list[GraphNode]:
        with self._node._record.lock:
            return [self._node.graph._node(other) for other in dict(self._edges())]

    def __contains__(self, value: object) -> bool:
        return any(node is value for node in self._nodes())

    def __iter__(self) -> Iterator[GraphNode]:
        return iter(self._nodes())

    def __len__(self) -> int:
        return len(dict(self._edges()))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}"
