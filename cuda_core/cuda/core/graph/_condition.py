"""The value that steers a conditional node."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, require
from cuda.core._base.integers import as_integer
from cuda.core._pickles import ProcessBound

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._devices.context import Context
    from cuda.core.graph._records import GraphRecord


class GraphCondition(ProcessBound):
    """A variable of a graph. Pass it to a kernel that calls `cudaGraphSetConditional`."""

    _kernel_argument: int = 0
    _context: Context
    _graph_identity: object

    def __init__(self) -> None:
        raise RuntimeError("a GraphCondition cannot be made directly: use create_condition()")

    @classmethod
    def _create(cls, graph: GraphRecord, context: Context, default: int | None) -> GraphCondition:
        require(12040, "a conditional graph node")
        value = 0 if default is None else as_integer(default, "default_value", bits=32)
        flags = 0 if default is None else driver.CU_GRAPH_COND_ASSIGN_DEFAULT
        with graph as handle:
            made = call(driver.cuGraphConditionalHandleCreate, handle, context.handle, value, flags)
        return cls._wrap(int(made), graph, context)

    @classmethod
    def _wrap(cls, handle: int, graph: GraphRecord, context: Context) -> GraphCondition:
        self = object.__new__(cls)
        self._kernel_argument, self._context, self._graph_identity = handle, context, graph.identity
        return self

    @property
    def handle(self) -> int:
        """The `CUgraphConditionalHandle`, as an int."""
        return self._kernel_argument

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GraphCondition):
            return NotImplemented
        # Each graph numbers its own conditions.
        return (self.handle, self._graph_identity) == (other.handle, other._graph_identity)

    def __hash__(self) -> int:
        return hash(self._kernel_argument)

    def __repr__(self) -> str:
        return f"<GraphCondition handle={self._kernel_argument:#x}>"
