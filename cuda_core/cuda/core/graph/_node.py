"""What every node of a graph can do."""

from __future__ import annotations

import weakref

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._devices.context import Context
from cuda.core.graph._driver import Position, require_identifiers
from cuda.core.graph._edges import Neighbours
from cuda.core.graph._node_source import NodeSource

TYPE_CHECKING = False
if TYPE_CHECKING:
    import builtins
    from collections.abc import Iterable
    from typing import Any, ClassVar

    from cuda.core._base.driver_calls import DriverFunction
    from cuda.core.graph._definition import GraphDefinition
    from cuda.core.graph._records import NodeRecord

_CLASSES: dict[str, type[GraphNode]] = {}


class GraphNode(NodeSource):
    """A node of a GraphDefinition. Its methods add nodes that run after it."""

    _SHOWN: ClassVar[tuple[str, ...]] = ()

    _record: NodeRecord
    _graph: GraphDefinition
    _type: driver.CUgraphNodeType

    def __init__(self) -> None:
        raise RuntimeError("a GraphNode cannot be made directly: use a GraphDefinition's methods")

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            _CLASSES[f"CU_GRAPH_NODE_TYPE_{kind}"] = cls

    @staticmethod
    def _wrap(graph: GraphDefinition, record: NodeRecord) -> Any:
        node = record.wrapper()
        if node is None:
            kind = call(driver.cuGraphNodeGetType, record.handle)
            node = object.__new__(_CLASSES.get(kind.name, GraphNode)._class_for(graph, record))
            node._graph, node._record, node._type = graph, record, kind
            record.wrapper = weakref.ref(node)
        return node

    @classmethod
    def _class_for(cls, graph: GraphDefinition, record: NodeRecord) -> builtins.type[GraphNode]:
        return cls

    @property
    def _definition(self) -> GraphDefinition:
        return self._graph

    def _position(self) -> Position:
        return Position([self._record.handle])

    def _ask(self, function: DriverFunction) -> Any:
        with self._record as handle:
            return call(function, handle)

    def _context(self) -> Context:
        """The context that the node's work runs in."""
        work = self._record.work
        return Context._current() if work is None else work.context

    def _replace(self, work: object, function: DriverFunction, argument: object) -> None:
        with self._record as handle:
            self._graph._record.replace(
                self._record, work, lambda: call(function, handle, argument)
            )

    def destroy(self) -> None:
        """Remove the node and its edges from the graph. Doing so twice is harmless."""
        with self._record.lock:
            if self._record.is_valid:
                self._graph._record.remove(self._record)

    @property
    def type(self) -> driver.CUgraphNodeType | None:
        """The `CUgraphNodeType`, or None once destroyed."""
        return self._type if self.is_valid else None

    @property
    def graph(self) -> GraphDefinition:
        """The graph that the node belongs to."""
        return self._graph

    @property
    def handle(self) -> driver.CUgraphNode | None:
        """The `CUgraphNode`, or None once destroyed."""
        return driver.CUgraphNode(self._record.handle) if self.is_valid else None

    @property
    def is_valid(self) -> bool:
        """False once the node, or a node around it, has been destroyed."""
        return self._record.is_valid

    @property
    def local_id(self) -> int:
        """The node's number within its graph, as in DOT files."""
        require_identifiers("GraphNode.local_id")
        return int(self._ask(driver.cuGraphNodeGetLocalId))

    @property
    def tools_id(self) -> int:
        """The number by which profilers know the node."""
        require_identifiers("GraphNode.tools_id")
        return int(self._ask(driver.cuGraphNodeGetToolsId))

    @property
    def pred(self) -> Neighbours:
        """The nodes that this one waits for, as a set whose changes edit the graph."""
        return Neighbours(self, successors=False)

    @pred.setter
    def pred(self, nodes: Iterable[GraphNode]) -> None:
        self.pred._assign(nodes)

    @property
    def succ(self) -> Neighbours:
        """The nodes that wait for this one, as a set whose changes edit the graph."""
        return Neighbours(self, successors=True)

    @succ.setter
    def succ(self, nodes: Iterable[GraphNode]) -> None:
        self.succ._assign(nodes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GraphNode):
            return NotImplemented
        return self._record is other._record

    def __hash__(self) -> int:
        return hash(self._record)

    def __repr__(self) -> str:
        with self._record.lock:
            if not self.is_valid:
                return f"<{type(self).__name__} (destroyed)>"
            shown = "".join(f" {name}={getattr(self, name)!r}" for name in self._SHOWN)
        return f"<{type(self).__name__} handle={self._record.handle:#x}{shown}>"
