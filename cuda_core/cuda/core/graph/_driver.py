"""The graph functions whose signatures differ between the majors, and those that return lists."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# CUDA 12 keeps the forms without edge data under the plain names.
_OLD_MAJOR = driver.CUDA_VERSION < 13000
_EDGE_DATA = "_v2" if _OLD_MAJOR else ""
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


def _lists(function: str, handle: int) -> list[Any]:
    *lists, count = call(function, handle, 0)
    if count:
        *lists, count = call(function, handle, count)
    return [(items or [])[:count] for items in lists]


def nodes_of(graph: int) -> list[int]:
    return [int(node) for node in _lists("cuGraphGetNodes", graph)[0]]


def edges_of(graph: int) -> list[tuple[int, int]]:
    sources, targets, _ = _lists(f"cuGraphGetEdges{_EDGE_DATA}", graph)
    return [(int(source), int(target)) for source, target in zip(sources, targets, strict=True)]


def neighbours_of(node: int, successors: bool) -> list[tuple[int, Any]]:
    """Each neighbour with the data of its edge."""
    function = "cuGraphNodeGetDependentNodes" if successors else "cuGraphNodeGetDependencies"
    nodes, edges = _lists(function + _EDGE_DATA, node)
    return list(zip(map(int, nodes), edges, strict=True))


def add_edge(graph: int, source: int, target: int) -> None:
    call(f"cuGraphAddDependencies{_EDGE_DATA}", graph, [source], [target], None, 1)


def remove_edge(graph: int, source: int, target: int, data: object) -> None:
    call(f"cuGraphRemoveDependencies{_EDGE_DATA}", graph, [source], [target], [data], 1)


def node_parameters(kind: str) -> Any:
    parameters = driver.CUgraphNodeParams()
    parameters.type = getattr(driver.CUgraphNodeType, f"CU_GRAPH_NODE_TYPE_{kind}")
    return parameters


def add_node(graph: int, after: Position, parameters: object) -> int:
    function = f"cuGraphAddNode{_EDGE_DATA}"
    return int(call(function, graph, after.nodes, after.edges, len(after.nodes), parameters))


def capture_state(stream: int) -> tuple[int, Position]:
    """The graph that a stream is capturing into, and where its next node goes."""
    function = "cuStreamGetCaptureInfo_v3" if _OLD_MAJOR else "cuStreamGetCaptureInfo"
    _, _, graph, nodes, edges, _ = call(function, stream)
    return int(graph), Position([int(node) for node in nodes or ()], edges or None)


def continue_capture_after(stream: int, node: int) -> None:
    function = f"cuStreamUpdateCaptureDependencies{_EDGE_DATA}"
    call(function, stream, [node], None, 1, _SET_DEPENDENCIES)
