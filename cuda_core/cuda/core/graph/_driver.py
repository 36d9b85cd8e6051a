"""The graph functions whose signatures differ between the majors, and those that return lists."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import as_in_cuda_13, call, require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuda.core._base.driver_calls import DriverFunction

_SET_DEPENDENCIES = 1


class Position:
    """Where a new node goes: the nodes it follows, and the data of those edges."""

    def __init__(self, nodes: list[int], edges: list[Any] | None = None) -> None:
        self.nodes, self.edges = nodes, edges


def require_identifiers(feature: str) -> None:
    try:
        require(13010, feature)
    except RuntimeError as error:
        raise NotImplementedError(str(error)) from None


def _lists(function: DriverFunction, handle: int) -> list[Any]:
    *lists, count = call(function, handle, 0)
    if count:
        *lists, count = call(function, handle, count)
    return [(items or [])[:count] for items in lists]


def nodes_of(graph: int) -> list[int]:
    return [int(node) for node in _lists(driver.cuGraphGetNodes, graph)[0]]


def edges_of(graph: int) -> list[tuple[int, int]]:
    sources, targets, _ = _lists(as_in_cuda_13(driver.cuGraphGetEdges), graph)
    return [(int(source), int(target)) for source, target in zip(sources, targets, strict=True)]


def neighbours_of(node: int, successors: bool) -> list[tuple[int, Any]]:
    """Each neighbour with the data of its edge."""
    function = (
        driver.cuGraphNodeGetDependentNodes if successors else driver.cuGraphNodeGetDependencies
    )
    nodes, edges = _lists(as_in_cuda_13(function), node)
    return list(zip(map(int, nodes), edges, strict=True))


def add_edge(graph: int, source: int, target: int) -> None:
    call(as_in_cuda_13(driver.cuGraphAddDependencies), graph, [source], [target], None, 1)


def remove_edge(graph: int, source: int, target: int, data: driver.CUgraphEdgeData) -> None:
    call(as_in_cuda_13(driver.cuGraphRemoveDependencies), graph, [source], [target], [data], 1)


def node_parameters(kind: driver.CUgraphNodeType) -> driver.CUgraphNodeParams:
    parameters = driver.CUgraphNodeParams()
    parameters.type = kind
    return parameters


def add_node(graph: int, after: Position, parameters: driver.CUgraphNodeParams) -> int:
    function = as_in_cuda_13(driver.cuGraphAddNode)
    return int(call(function, graph, after.nodes, after.edges, len(after.nodes), parameters))


def capture_state(stream: int) -> tuple[int, Position]:
    """The graph that a stream is capturing into, and where its next node goes."""
    function = as_in_cuda_13(driver.cuStreamGetCaptureInfo, "_v3")
    _, _, graph, nodes, edges, _ = call(function, stream)
    return int(graph), Position([int(node) for node in nodes or ()], edges or None)


def continue_capture_after(stream: int, node: int) -> None:
    function = as_in_cuda_13(driver.cuStreamUpdateCaptureDependencies)
    call(function, stream, [node], None, 1, _SET_DEPENDENCIES)
