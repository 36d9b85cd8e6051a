"""The methods that add nodes, which graphs and nodes share."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.choices import as_member
from cuda.core._base.driver_calls import call, require
from cuda.core._base.enums import GraphConditionalType, GraphMemoryType
from cuda.core._base.integers import as_integer
from cuda.core._base.sequences import as_list
from cuda.core._devices.context import Context
from cuda.core._devices.device import Device
from cuda.core._memory.buffer import as_pattern
from cuda.core._memory.locations import access, location
from cuda.core._pickles import ProcessBound
from cuda.core.graph._driver import Position
from cuda.core.graph._kernel_attributes import DEFAULTS, attributes_of_config, change_attributes
from cuda.core.graph._work import (
    EventWork,
    HostWork,
    KernelWork,
    MemcpyWork,
    MemsetWork,
    Operand,
    as_address,
    as_config,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from cuda.core import Buffer, Event, Kernel, LaunchConfig, graph
    from cuda.core._base.driver_calls import DriverFunction
    from cuda.core.graph._records import Record


class NodeSource(ProcessBound):
    """On a node, each method adds a node that follows it. On a graph, it adds a root."""

    _record: Record

    @property
    def _definition(self) -> graph.GraphDefinition:
        raise NotImplementedError

    def _position(self) -> Position:
        raise NotImplementedError

    def _add(
        self, function: DriverFunction, work: object, *arguments: object, others: Any = ()
    ) -> Any:
        definition = self._definition
        with self._record, definition._record as handle:
            after = [*self._position().nodes, *map(definition._handle_of, others)]
            after = list(dict.fromkeys(after))
            node = definition._record.add(
                work, lambda: call(function, handle, after, len(after), *arguments)
            )
            return definition._node(node.handle)

    def launch(self, config: LaunchConfig, kernel: Kernel, *args: object) -> graph.KernelNode:
        """Add a kernel. Its arguments are checked as by `cuda.core.launch`, and kept alive."""
        attributes = attributes_of_config(as_config(config))
        work = KernelWork(kernel, args, Context._current())
        with self._record:
            node: graph.KernelNode = self._add(
                driver.cuGraphAddKernelNode, work, work.parameters(config)
            )
            try:
                change_attributes(node._record.handle, DEFAULTS, attributes)
            except BaseException:
                node.destroy()
                raise
        return node

    def join(self, *nodes: graph.GraphNode) -> graph.EmptyNode:
        """Add an empty node that also follows `nodes`."""
        node: graph.EmptyNode = self._add(driver.cuGraphAddEmptyNode, None, others=nodes)
        return node

    def allocate(
        self,
        size: int,
        *,
        device: Device | int | None = None,
        memory_type: GraphMemoryType | str = GraphMemoryType.DEVICE,
        peer_access: Iterable[Device | int] | None = None,
    ) -> graph.AllocNode:
        """Add an allocation of `size` bytes. Its address, `dptr`, is the same in every launch."""
        kind = as_member(GraphMemoryType, memory_type, "memory_type")
        parameters = driver.CUDA_MEM_ALLOC_NODE_PARAMS()
        parameters.bytesize = as_integer(size, "size", 1)
        allocation = "PINNED"
        if kind == GraphMemoryType.MANAGED:
            require(13000, "managed memory in a graph")
            allocation = "MANAGED"
        pool = parameters.poolProps
        pool.allocType = driver.CUmemAllocationType[f"CU_MEM_ALLOCATION_TYPE_{allocation}"]
        if kind == GraphMemoryType.HOST:
            pool.location = location("host")
        else:
            pool.location = location("device", Device(device).device_id)
        listed = [] if peer_access is None else as_list(peer_access, "peer_access", "Devices")
        peers = [Device(peer).device_id for peer in listed]
        if peers:
            parameters.accessDescs = [access(location("device", id), "READWRITE") for id in peers]
            parameters.accessDescCount = len(peers)
        node: graph.AllocNode = self._add(driver.cuGraphAddMemAllocNode, None, parameters)
        return node

    def deallocate(self, dptr: int) -> graph.FreeNode:
        """Add a node that frees the memory of an allocation node."""
        node: graph.FreeNode = self._add(
            driver.cuGraphAddMemFreeNode, None, as_address(dptr, "dptr")
        )
        return node

    def memset(
        self,
        dst: Buffer | int,
        value: object,
        width: int,
        height: int = 1,
        pitch: int = 0,
        *,
        dst_owner: object = None,
    ) -> graph.MemsetNode:
        """Add a fill of `height` rows, `pitch` bytes apart, each of `width` copies of `value`.

        `value` is an int from 0 to 255, or an object of 1, 2 or 4 bytes. The graph keeps a Buffer
        alive, or else the `dst_owner` of an address.
        """
        target = Operand(dst, "dst", dst_owner)
        work = MemsetWork(target, as_pattern(value), width, height, pitch, Context._current())
        node: graph.MemsetNode = self._add(
            driver.cuGraphAddMemsetNode, work, work.parameters, work.context.handle
        )
        return node

    def memcpy(
        self,
        dst: Buffer | int,
        src: Buffer | int,
        size: int,
        *,
        dst_owner: object = None,
        src_owner: object = None,
    ) -> graph.MemcpyNode:
        """Add a copy of `size` bytes. The graph keeps Buffers alive, or else the owners given."""
        target, source = Operand(dst, "dst", dst_owner), Operand(src, "src", src_owner)
        work = MemcpyWork(target, source, size, Context._current())
        node: graph.MemcpyNode = self._add(
            driver.cuGraphAddMemcpyNode, work, work.parameters, work.context.handle
        )
        return node

    def embed(self, child: graph.GraphDefinition) -> graph.ChildGraphNode:
        """Add a node that runs a copy of `child`."""
        with self._definition._both_locked(child) as handle:
            node: graph.ChildGraphNode = self._add(driver.cuGraphAddChildGraphNode, None, handle)
            node._record.inherited = child._record.declared()
        return node

    def record(self, event: Event) -> graph.EventRecordNode:
        """Add a node that records `event`."""
        work = EventWork(event)
        node: graph.EventRecordNode = self._add(driver.cuGraphAddEventRecordNode, work, work.handle)
        return node

    def wait(self, event: Event) -> graph.EventWaitNode:
        """Add a node that waits for `event`."""
        work = EventWork(event)
        node: graph.EventWaitNode = self._add(driver.cuGraphAddEventWaitNode, work, work.handle)
        return node

    def callback(
        self, fn: Callable[..., object], *, user_data: object = None
    ) -> graph.HostCallbackNode:
        """Add a call on the host, with the arguments and the rules of `host_launch`."""
        work = HostWork(fn, user_data)
        node: graph.HostCallbackNode = self._add(driver.cuGraphAddHostNode, work, work.parameters)
        return node

    def _branch(self, condition: object, kind: GraphConditionalType, count: int) -> Any:
        with self._record:
            return self._definition._add_conditional(self._position(), condition, kind, count)

    def if_then(self, condition: graph.GraphCondition) -> graph.IfNode:
        """Add a node that runs its graph `then` if the condition is not zero."""
        node: graph.IfNode = self._branch(condition, GraphConditionalType.IF, 1)
        return node

    def if_else(self, condition: graph.GraphCondition) -> graph.IfElseNode:
        """Add a node that runs its graph `then` if the condition is not zero, or else `else_`."""
        node: graph.IfElseNode = self._branch(condition, GraphConditionalType.IF, 2)
        return node

    def while_loop(self, condition: graph.GraphCondition) -> graph.WhileNode:
        """Add a node that repeats its graph `body` until the condition is zero."""
        node: graph.WhileNode = self._branch(condition, GraphConditionalType.WHILE, 1)
        return node

    def switch(self, condition: graph.GraphCondition, count: int) -> graph.SwitchNode:
        """Add a node that runs the one of its `count` branches that the condition names, if any."""
        node: graph.SwitchNode = self._branch(condition, GraphConditionalType.SWITCH, count)
        return node
