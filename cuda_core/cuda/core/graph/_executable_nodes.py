"""Changing one node of an executable graph."""

from __future__ import annotations

from copy import copy

from cuda.bindings import driver
from cuda.core._memory.buffer import as_pattern
from cuda.core.graph._kernel_attributes import attributes_of_config, attributes_of_node
from cuda.core.graph._node import GraphNode
from cuda.core.graph._work import (
    ChildWork,
    EventWork,
    HostWork,
    KernelWork,
    MemcpyWork,
    MemsetWork,
    Operand,
    as_config,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from cuda.core import Buffer, Event, Kernel, LaunchConfig
    from cuda.core.graph._definition import GraphDefinition
    from cuda.core.graph._executable import Graph
    from cuda.core.graph._kernel_node import KernelNode

_CLASSES: dict[str, type[ExecutableGraphNode]] = {}


class ExecutableGraphNode:
    """What `graph[node]` gives. Changes affect later launches, and not the definition."""

    _graph: Graph
    _node: GraphNode

    def __init__(self) -> None:
        raise RuntimeError("an executable node cannot be made directly: use graph[node]")

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            _CLASSES[f"CU_GRAPH_NODE_TYPE_{kind}"] = cls

    @staticmethod
    def _create(graph: Graph, node: object) -> ExecutableGraphNode:
        if not isinstance(node, GraphNode):
            raise TypeError(f"a Graph is indexed by a GraphNode, got {type(node).__name__}")
        if node._type.name not in _CLASSES:
            raise TypeError(f"a {type(node).__name__} cannot be changed in an executable graph")
        with node._record:
            self = object.__new__(_CLASSES[node._type.name])
        self._graph, self._node = graph, node
        return self

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        with self._node._record as handle:
            return self._graph._call(function, handle, *arguments)

    def _replace(self, work: object, function: Callable[..., Any], *arguments: object) -> None:
        with self._node._record as handle:
            self._graph._replace(handle, work, function, arguments)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._node!r}>"


class _Switchable(ExecutableGraphNode):
    @property
    def is_enabled(self) -> bool:
        """False if the node is skipped."""
        return bool(self._call(driver.cuGraphNodeGetEnabled))

    def enable(self) -> None:
        """Run the node again."""
        self._call(driver.cuGraphNodeSetEnabled, 1)

    def disable(self) -> None:
        """Skip the node. It still orders the nodes around it."""
        self._call(driver.cuGraphNodeSetEnabled, 0)


class ExecutableKernelNode(_Switchable, kind="KERNEL"):
    """A kernel node of an executable graph."""

    _node: KernelNode

    def _launch(self) -> tuple[LaunchConfig, Kernel]:
        """What the executable's node runs now, which the driver does not tell."""
        record = self._node._record
        if (work := self._graph._replacement(record.handle)) is not None:
            return work.config, work.kernel
        if self._graph._was_updated or record.changed_at > self._graph._made_at:
            raise ValueError(
                "the graph or its definition has been updated since it was instantiated: "
                "give config and kernel too"
            )
        return self._node.config, self._node.kernel

    def update(
        self,
        *,
        args: Iterable[object],
        config: LaunchConfig | None = None,
        kernel: Kernel | None = None,
    ) -> None:
        """Replace the arguments, and the rest if given. Its cluster and whether it is cooperative cannot change."""
        if config is None or kernel is None:
            present_config, present_kernel = self._launch()
            config = present_config if config is None else config
            kernel = present_kernel if kernel is None else kernel
        wanted = attributes_of_config(as_config(config))
        with self._node._record as handle:
            present, context = attributes_of_node(handle), self._node._context()
        for name in ("CLUSTER_DIMENSION", "COOPERATIVE"):
            if wanted[name] != present[name]:
                raise ValueError(
                    f"{name.lower().replace('_', ' ')} is {present[name]} and cannot become "
                    f"{wanted[name]} in an executable graph: instantiate it again"
                )
        work = KernelWork(kernel, args, context)
        work.config = copy(config)
        self._replace(work, driver.cuGraphExecKernelNodeSetParams, work.parameters(config))


class ExecutableMemsetNode(_Switchable, kind="MEMSET"):
    """A memset node of an executable graph."""

    def update(
        self, *, dst: Buffer | int, value: object, width: int, height: int = 1, pitch: int = 0
    ) -> None:
        """Replace the fill."""
        context = self._node._context()
        work = MemsetWork(Operand(dst, "dst"), as_pattern(value), width, height, pitch, context)
        self._replace(work, driver.cuGraphExecMemsetNodeSetParams, work.parameters, context.handle)


class ExecutableMemcpyNode(_Switchable, kind="MEMCPY"):
    """A memcpy node of an executable graph."""

    def update(self, *, dst: Buffer | int, src: Buffer | int, size: int) -> None:
        """Replace the copy. Each side must stay the same kind of memory, on the same device."""
        context = self._node._context()
        work = MemcpyWork(Operand(dst, "dst"), Operand(src, "src"), size, context)
        self._replace(work, driver.cuGraphExecMemcpyNodeSetParams, work.parameters, context.handle)


class ExecutableHostCallbackNode(ExecutableGraphNode, kind="HOST"):
    """A host callback of an executable graph."""

    def update(self, fn: Callable[..., object], *, user_data: object = None) -> None:
        """Call another function."""
        work = HostWork(fn, user_data)
        self._replace(work, driver.cuGraphExecHostNodeSetParams, work.parameters)


class ExecutableEventRecordNode(ExecutableGraphNode, kind="EVENT_RECORD"):
    """An event record node of an executable graph."""

    def update(self, event: Event) -> None:
        """Record another event."""
        work = EventWork(event)
        self._replace(work, driver.cuGraphExecEventRecordNodeSetEvent, work.handle)


class ExecutableEventWaitNode(ExecutableGraphNode, kind="WAIT_EVENT"):
    """An event wait node of an executable graph."""

    def update(self, event: Event) -> None:
        """Wait for another event."""
        work = EventWork(event)
        self._replace(work, driver.cuGraphExecEventWaitNodeSetEvent, work.handle)


class ExecutableChildGraphNode(ExecutableGraphNode, kind="GRAPH"):
    """A child graph node of an executable graph."""

    def update(self, child: GraphDefinition) -> None:
        """Take the parameters of `child`, which has the same nodes, added in the same order."""
        with self._node.graph._both_locked(child) as source:
            self._replace(ChildWork(child), driver.cuGraphExecChildGraphNodeSetParams, source)
