"""CUDA graphs: work that is described once and launched many times."""

from cuda.core.graph._builder import GraphBuilder
from cuda.core.graph._condition import GraphCondition
from cuda.core.graph._definition import GraphDefinition
from cuda.core.graph._executable import Graph
from cuda.core.graph._executable_nodes import (
    ExecutableChildGraphNode,
    ExecutableEventRecordNode,
    ExecutableEventWaitNode,
    ExecutableGraphNode,
    ExecutableHostCallbackNode,
    ExecutableKernelNode,
    ExecutableMemcpyNode,
    ExecutableMemsetNode,
)
from cuda.core.graph._kernel_node import KernelNode
from cuda.core.graph._memory_nodes import AllocNode, FreeNode, MemcpyNode, MemsetNode
from cuda.core.graph._nested_nodes import (
    ChildGraphNode,
    ConditionalNode,
    IfElseNode,
    IfNode,
    SwitchNode,
    WhileNode,
)
from cuda.core.graph._node import GraphNode
from cuda.core.graph._options import GraphCompleteOptions, GraphDebugPrintOptions
from cuda.core.graph._simple_nodes import (
    EmptyNode,
    EventRecordNode,
    EventWaitNode,
    HostCallbackNode,
)

__all__ = [
    "AllocNode",
    "ChildGraphNode",
    "ConditionalNode",
    "EmptyNode",
    "EventRecordNode",
    "EventWaitNode",
    "ExecutableChildGraphNode",
    "ExecutableEventRecordNode",
    "ExecutableEventWaitNode",
    "ExecutableGraphNode",
    "ExecutableHostCallbackNode",
    "ExecutableKernelNode",
    "ExecutableMemcpyNode",
    "ExecutableMemsetNode",
    "FreeNode",
    "Graph",
    "GraphBuilder",
    "GraphCompleteOptions",
    "GraphCondition",
    "GraphDebugPrintOptions",
    "GraphDefinition",
    "GraphNode",
    "HostCallbackNode",
    "IfElseNode",
    "IfNode",
    "KernelNode",
    "MemcpyNode",
    "MemsetNode",
    "SwitchNode",
    "WhileNode",
]
