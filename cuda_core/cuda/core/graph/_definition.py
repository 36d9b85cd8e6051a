"""A graph that is built, inspected and edited node by node."""

from __future__ import annotations

import os

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, require
from cuda.core._base.enums import GraphConditionalType
from cuda.core._base.integers import as_integer
from cuda.core._base.lifetime.counted import Handle
from cuda.core._base.options import options_or_default
from cuda.core._devices.context import Context
from cuda.core.graph import _driver
from cuda.core.graph._condition import GraphCondition
from cuda.core.graph._driver import Position
from cuda.core.graph._executable import Graph
from cuda.core.graph._nested_nodes import Branching
from cuda.core.graph._node import GraphNode
from cuda.core.graph._node_source import NodeSource
from cuda.core.graph._options import GraphCompleteOptions, GraphDebugPrintOptions, debug_flags
from cuda.core.graph._records import BothLocked, GraphRecord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuda.core.graph._simple_nodes import EmptyNode


def _own(record: GraphRecord) -> Handle:
    def destroy(handle: int) -> None:
        # The driver has destroyed the graph of a failed capture, and needs that of an open one.
        if record.is_valid and not record.has_capture():
            record.invalidate()
            call(driver.cuGraphDestroy, handle)

    return Handle(record.handle, destroy)


class GraphDefinition(NodeSource):
    """A graph of work. Add nodes to it or to its nodes, then `instantiate` it."""

    _record: GraphRecord
    _outermost: Handle

    def __init__(self) -> None:
        self._record = GraphRecord(int(call(driver.cuGraphCreate, 0)))
        self._outermost = _own(self._record)

    @staticmethod
    def _adopt(handle: int) -> GraphDefinition:
        self = object.__new__(GraphDefinition)
        self._record = GraphRecord(handle)
        self._outermost = _own(self._record)
        return self

    def _nested(self, record: GraphRecord) -> GraphDefinition:
        nested = object.__new__(GraphDefinition)
        nested._record, nested._outermost = record, self._outermost
        return nested

    @property
    def _definition(self) -> GraphDefinition:
        return self

    def _position(self) -> Position:
        return Position([])

    def _node(self, handle: int) -> Any:
        return GraphNode._wrap(self, self._record.node(handle))

    def _handle_of(self, node: object) -> int:
        if not isinstance(node, GraphNode):
            raise TypeError(f"expected a GraphNode, got {type(node).__name__}")
        if node._definition._record is not self._record:
            raise ValueError("the node belongs to another graph")
        with node._record as handle:
            return handle

    def _both_locked(self, child: object) -> BothLocked:
        if not isinstance(child, GraphDefinition):
            raise TypeError(f"child must be a GraphDefinition, got {type(child).__name__}")
        return BothLocked(self._record, child._record)

    def _add_conditional(
        self, after: Position, condition: object, kind: GraphConditionalType, count: int
    ) -> Any:
        if not isinstance(condition, GraphCondition):
            raise TypeError(f"condition must be a GraphCondition, got {type(condition).__name__}")
        if condition._graph_identity not in self._record.lineage:
            raise ValueError("the condition belongs to another graph")
        count = as_integer(count, "count", 1, bits=32)
        if kind == GraphConditionalType.SWITCH or count > 1:
            require(12080, "a switch or if-else graph node")
        parameters = _driver.node_parameters(driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_CONDITIONAL)
        conditional = parameters.conditional
        conditional.handle, conditional.ctx = condition.handle, condition._context.handle
        conditional.type = driver.CUgraphConditionalNodeType[f"CU_GRAPH_COND_TYPE_{kind.name}"]
        conditional.size = count
        with self._record as graph:
            node = self._record.add(
                Branching(condition, kind), lambda: _driver.add_node(graph, after, parameters)
            )
            bodies = parameters.conditional.phGraph_out
            node.subgraphs = [GraphRecord(int(body), self._record) for body in bodies]
            return self._node(node.handle)

    def empty(self) -> EmptyNode:
        """Add a root that does nothing."""
        return self.join()

    def create_condition(self, default_value: int | None = None) -> GraphCondition:
        """Create a condition for one node. Each launch resets it to `default_value`, if given."""
        return GraphCondition._create(self._record, Context._current(), default_value)

    def instantiate(self, options: GraphCompleteOptions | None = None) -> Graph:
        """Return an executable copy, which later changes to this definition do not affect."""
        chosen = options_or_default(GraphCompleteOptions, options)
        with self._record as handle:
            if self._record.has_capture():
                raise RuntimeError("cannot instantiate during a capture: call end_building() first")
            return Graph._instantiate(handle, self._record.ties(), self._record.declared(), chosen)

    def debug_dot_print(
        self, path: str | bytes | os.PathLike[str], options: GraphDebugPrintOptions | None = None
    ) -> None:
        """Write the graph to a file in Graphviz's DOT format."""
        flags, encoded = debug_flags(options), os.fsencode(path)
        with self._record as handle:
            call(driver.cuGraphDebugDotPrint, handle, encoded, flags)

    def nodes(self) -> set[GraphNode]:
        """Return the nodes, without those of nested graphs."""
        with self._record as handle:
            return {self._node(node) for node in _driver.nodes_of(handle)}

    def edges(self) -> set[tuple[GraphNode, GraphNode]]:
        """Return the pairs (earlier node, later node)."""
        with self._record as handle:
            return {(self._node(a), self._node(b)) for a, b in _driver.edges_of(handle)}

    @property
    def handle(self) -> driver.CUgraph:
        """The `CUgraph`, null once invalid."""
        return driver.CUgraph(self._record.handle if self.is_valid else 0)

    @property
    def is_valid(self) -> bool:
        """False for a nested graph whose node was destroyed or replaced, or a failed capture."""
        return self._record.is_valid

    @property
    def id(self) -> int:
        """The number by which DOT files and profilers know the graph."""
        _driver.require_identifiers("GraphDefinition.id")
        with self._record as handle:
            return int(call(driver.cuGraphGetId, handle))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GraphDefinition):
            return NotImplemented
        return self._record is other._record

    def __hash__(self) -> int:
        return hash(self._record)

    def __repr__(self) -> str:
        return f"<GraphDefinition handle={int(self.handle):#x}>"
