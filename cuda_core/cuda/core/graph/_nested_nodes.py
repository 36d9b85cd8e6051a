"""Nodes that contain graphs: child graphs and conditionals."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, supports
from cuda.core._base.enums import GraphConditionalType
from cuda.core._devices.context import Context
from cuda.core.graph._condition import GraphCondition
from cuda.core.graph._driver import node_parameters
from cuda.core.graph._node import GraphNode
from cuda.core.graph._records import GraphRecord, NodeRecord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core.graph._definition import GraphDefinition


class ChildGraphNode(GraphNode, kind="GRAPH"):
    """A node that runs its own copy of another graph."""

    @property
    def child_graph(self) -> GraphDefinition:
        """The node's copy. Changing it changes the node."""
        with self._record as handle:
            if not self._record.subgraphs:
                child = int(call(driver.cuGraphChildGraphNodeGetGraph, handle))
                self._record.subgraphs = [GraphRecord(child, self._graph._record)]
            return self._graph._nested(self._record.subgraphs[0])

    def update(self, child: GraphDefinition) -> None:
        """Run a copy of `child` instead. The previous `child_graph` becomes invalid."""
        with self._graph._both_locked(child) as source, self._record as handle:
            # Through a clone, because `child` may be part of what is being replaced.
            parameters = node_parameters(driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_GRAPH)
            parameters.graph.graph = clone = call(driver.cuGraphClone, source)
            try:
                call(driver.cuGraphNodeSetParams, handle, parameters)
                self._record.inherited = child._record.declared()
                self._record.invalidate_subgraphs()
            finally:
                call(driver.cuGraphDestroy, clone)


class Branching:
    def __init__(self, condition: GraphCondition, kind: GraphConditionalType) -> None:
        self.condition, self.kind = condition, kind


def _describe_foreign(graph: GraphRecord, node: NodeRecord) -> None:
    found = call(driver.cuGraphNodeGetParams, node.handle).conditional
    condition = GraphCondition._wrap(int(found.handle), graph, Context._wrap(int(found.ctx), -1))
    node.work = Branching(condition, GraphConditionalType[found.type.name.rpartition("_")[2]])
    node.subgraphs = [GraphRecord(int(body), graph) for body in found.phGraph_out]


class ConditionalNode(GraphNode, kind="CONDITIONAL"):
    """A node that runs one of its graphs, as its condition says.

    Before CUDA 13.2, the driver cannot describe one that another library added. Such a node has
    this class, no `condition`, no `cond_type` and no `branches`.
    """

    _SHOWN = ("condition",)

    @classmethod
    def _class_for(cls, graph: GraphDefinition, record: NodeRecord) -> type[GraphNode]:
        if record.work is None:
            if not supports(13020):
                return ConditionalNode
            _describe_foreign(graph._record, record)
        if record.work.kind == GraphConditionalType.IF:
            return IfNode if len(record.subgraphs) == 1 else IfElseNode
        return WhileNode if record.work.kind == GraphConditionalType.WHILE else SwitchNode

    @property
    def _branching(self) -> Branching | None:
        with self._record:
            work: Branching | None = self._record.work
            return work

    @property
    def condition(self) -> GraphCondition | None:
        """The condition that steers the node."""
        branching = self._branching
        return None if branching is None else branching.condition

    @property
    def cond_type(self) -> GraphConditionalType | None:
        """Whether this is an if, a while or a switch."""
        branching = self._branching
        return None if branching is None else branching.kind

    @property
    def branches(self) -> tuple[GraphDefinition, ...]:
        """The node's graphs, to be filled with work."""
        with self._record:
            return tuple(map(self._graph._nested, self._record.subgraphs))


class IfNode(ConditionalNode):
    """A node that runs `then` if its condition is not zero."""

    @property
    def then(self) -> GraphDefinition:
        """The graph for a condition that is not zero."""
        return self.branches[0]


class IfElseNode(ConditionalNode):
    """A node that runs either `then` or `else_`."""

    @property
    def then(self) -> GraphDefinition:
        """The graph for a condition that is not zero."""
        return self.branches[0]

    @property
    def else_(self) -> GraphDefinition:
        """The graph for a condition of zero."""
        return self.branches[1]


class WhileNode(ConditionalNode):
    """A node that repeats `body` until its condition is zero."""

    @property
    def body(self) -> GraphDefinition:
        """The graph that is repeated."""
        return self.branches[0]


class SwitchNode(ConditionalNode):
    """A node that runs `branches[condition]`, if there is one."""
