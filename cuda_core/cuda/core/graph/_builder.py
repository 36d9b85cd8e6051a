"""Building a graph by capturing the work that is queued on streams."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.enums import GraphConditionalType
from cuda.core._base.integers import as_integer
from cuda.core._base.lifetime.counted import Handle
from cuda.core._devices.host_launch import host_launch
from cuda.core._devices.stream import Stream, builder_of_block
from cuda.core._pickles import ProcessBound
from cuda.core.graph import _driver
from cuda.core.graph._capture import Capture
from cuda.core.graph._condition import GraphCondition
from cuda.core.graph._definition import GraphDefinition

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Callable
    from contextvars import Token
    from typing import Any, Self

    from cuda.core.graph._executable import Graph
    from cuda.core.graph._options import GraphCompleteOptions, GraphDebugPrintOptions

_Status = driver.CUstreamCaptureStatus


class GraphBuilder(ProcessBound):
    """Records the work queued on its stream as a graph, without running it.

    Get one from `Device.create_graph_builder` or `Stream.create_graph_builder`, and pass it
    wherever a stream is expected. A `with` block begins and ends the capture, and inside it the
    builder is the stream of every call that is given none.
    """

    _stream: Stream | None
    _owns_stream: bool
    _is_fork = False
    _block: Token[GraphBuilder] | None = None
    _capture: Capture | None = None
    _guard: Handle | None = None  # ends the capture when its last builder is dropped
    _body: GraphDefinition | None = None  # of a conditional node of the outer capture
    _outer: Capture | None = None
    _outer_guard: Handle | None = None

    def __init__(self) -> None:
        raise NotImplementedError(
            "a GraphBuilder cannot be made directly: use Device.create_graph_builder() "
            "or Stream.create_graph_builder()"
        )

    @classmethod
    def _create(cls, stream: Stream, owns_stream: bool) -> GraphBuilder:
        self = object.__new__(cls)
        self._stream, self._owns_stream = stream, owns_stream
        return self

    def _as_stream(self) -> Stream:
        stream = self._stream
        if stream is None:
            raise RuntimeError("GraphBuilder has been closed")
        return stream

    def __cuda_stream__(self) -> tuple[int, int]:
        """Return the protocol's version, 0, and the handle of the builder's stream."""
        return self._as_stream().__cuda_stream__()

    @property
    def _handle(self) -> int:
        return self.__cuda_stream__()[1]

    def _sibling(self) -> GraphBuilder:
        return GraphBuilder._create(Stream._create(self._as_stream().context, None), True)

    def _open_capture(self) -> Capture:
        capture = self._capture
        if not self.is_building or capture is None or not capture.is_open:
            raise RuntimeError("Graph builder is not building: call begin_building() first")
        return capture

    @property
    def stream(self) -> Stream:
        """The stream that is captured."""
        return self._as_stream()

    @property
    def is_closed(self) -> bool:
        """True after `close()`, and for a builder that `join` has merged into another."""
        return self._stream is None

    @property
    def is_join_required(self) -> bool:
        """True for a builder that `split` added."""
        return self._is_fork

    @property
    def is_building(self) -> bool:
        """True while the stream is being captured."""
        status = call(driver.cuStreamIsCapturing, self._handle)
        if status == _Status.CU_STREAM_CAPTURE_STATUS_INVALIDATED:
            raise RuntimeError(
                "the capture has been invalidated by a call that cannot be captured: "
                "close this builder and start again"
            )
        return bool(status)

    @property
    def graph_definition(self) -> GraphDefinition:
        """The graph, from `begin_building()` on, for inspecting and editing its nodes."""
        self._as_stream()
        if self._is_fork:
            raise RuntimeError("a builder from split() has no graph of its own: ask the first one")
        if self._body is not None:
            return self._body
        if self._capture is None:
            raise RuntimeError("there is no graph yet: call begin_building() first")
        return self._capture.definition

    def close(self) -> None:
        """End any capture and release the stream and the graph. Graphs made from it still work."""
        capture = self._capture
        if capture is not None and not self._is_fork:
            capture.abandon()
        stream, self._stream = self._stream, None
        self._capture = self._guard = self._body = self._outer = self._outer_guard = None
        if stream is not None and self._owns_stream:
            stream.close()

    def begin_building(self, mode: str | None = "relaxed") -> GraphBuilder:
        """Start capturing, and return this builder.

        `mode` says whose calls to CUDA may not be unsafe meanwhile: every thread's ("global"),
        this one's ("thread_local") or nobody's ("relaxed").
        """
        stream = self._as_stream()
        if self._capture is not None:
            if self._capture.is_open:
                raise RuntimeError("Graph builder is already building")
            raise RuntimeError("Cannot resume building after building has ended")
        capture = Capture(stream, "relaxed" if mode is None else mode, self._body, self._outer)
        self._guard = Handle(self._handle, lambda _: capture.abandon(), self._outer_guard)
        self._capture = capture
        return self

    def end_building(self) -> GraphBuilder:
        """Stop capturing, and return this builder."""
        self._as_stream()
        if self._is_fork:
            raise RuntimeError("a builder from split() cannot end the capture: join it instead")
        if self._capture is None or not self._capture.is_open:
            raise RuntimeError("Graph builder is not building")
        self._capture.end()
        return self

    def __enter__(self) -> Self:
        if self._block is not None:
            raise RuntimeError("this builder is in a with block already")
        if self._capture is None or not self._capture.is_open:
            self.begin_building()
        self._block = builder_of_block.set(self)
        return self

    def __exit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        """A builder from `split` goes on until it is joined. After an error the builder is closed."""
        block, self._block = self._block, None
        if block is not None:
            builder_of_block.reset(block)
        if self._is_fork or self._capture is None:
            return
        if exc_type is not None:
            self.close()
        elif self._capture.is_open:
            self.end_building()

    @property
    def last_node(self) -> Any:
        """The node that has just been captured, which `graph[node]` can change later."""
        definition = self._open_capture().definition
        nodes = _driver.capture_state(self._handle)[1].nodes
        if len(nodes) != 1:
            raise RuntimeError(f"the capture now ends in {len(nodes)} nodes, not in one")
        with definition._record:
            return definition._node(int(nodes[0]))

    def _finished(self, error: type[Exception]) -> GraphDefinition:
        self._as_stream()
        capture = self._capture
        if capture is None or capture.is_open:
            raise error("Graph has not finished building: call end_building() first")
        if capture.has_failed:
            raise error("the capture of the graph, or of one of its branches, failed")
        return capture.definition

    def complete(self, options: GraphCompleteOptions | None = None) -> Graph:
        """Return an executable of the graph, after `end_building()`."""
        return self._finished(RuntimeError).instantiate(options)

    def debug_dot_print(
        self, path: str | bytes | os.PathLike[str], options: GraphDebugPrintOptions | None = None
    ) -> None:
        """Write the finished graph to a file in Graphviz's DOT format."""
        self._finished(RuntimeError).debug_dot_print(path, options)

    def split(self, count: int) -> tuple[GraphBuilder, ...]:
        """Return `count` builders, this one first, whose work may overlap. `join` them later."""
        count = as_integer(count, "count", 2)
        capture = self._open_capture()
        forks = [self._sibling() for _ in range(count - 1)]
        here = self.stream.record()
        for fork in forks:
            fork._is_fork, fork._capture, fork._guard = True, capture, self._guard
            capture.include(fork.stream)
            fork.stream.wait(here)
        capture.unjoined += len(forks)
        here.close()
        return (self, *forks)

    @staticmethod
    def join(*graph_builders: GraphBuilder) -> GraphBuilder:
        """Merge builders into the one that needs no join, or else the first; close the others."""
        if not all(isinstance(builder, GraphBuilder) for builder in graph_builders):
            raise TypeError("All arguments must be GraphBuilder instances")
        builders = list(dict.fromkeys(graph_builders))
        if len(builders) < 2:
            raise ValueError("Must join with at least two graph builders")
        if len({builder._open_capture() for builder in builders}) > 1:
            raise ValueError("only builders that were split from the same one can be joined")
        root, *forks = sorted(builders, key=lambda builder: builder._is_fork)
        for fork in forks:
            root.stream.wait(fork.stream)
            fork._open_capture().unjoined -= 1
            fork.close()
        return root

    def create_condition(self, default_value: int | None = None) -> GraphCondition:
        """Create a condition for one node. Each launch resets it to `default_value`, if given."""
        record = self._open_capture().definition._record
        return GraphCondition._create(record, self.stream.context, default_value)

    def _branch(
        self, condition: GraphCondition, kind: GraphConditionalType, count: int
    ) -> tuple[GraphBuilder, ...]:
        capture = self._open_capture()
        _, after = _driver.capture_state(self._handle)
        node = capture.definition._add_conditional(after, condition, kind, count)
        _driver.continue_capture_after(self._handle, node._record.handle)
        builders = tuple(self._sibling() for _ in node.branches)
        for builder, body in zip(builders, node.branches, strict=True):
            builder._body, builder._outer, builder._outer_guard = body, capture, self._guard
        return builders

    def if_then(self, condition: GraphCondition) -> GraphBuilder:
        """Return a builder for work that runs here if the condition is not zero."""
        return self._branch(condition, GraphConditionalType.IF, 1)[0]

    def if_else(self, condition: GraphCondition) -> tuple[GraphBuilder, GraphBuilder]:
        """Return builders for a condition that is not zero and for one that is."""
        then, otherwise = self._branch(condition, GraphConditionalType.IF, 2)
        return then, otherwise

    def switch(self, condition: GraphCondition, count: int) -> tuple[GraphBuilder, ...]:
        """Return a builder for each value of the condition below `count`."""
        return self._branch(condition, GraphConditionalType.SWITCH, count)

    def while_loop(self, condition: GraphCondition) -> GraphBuilder:
        """Return a builder for work that is repeated here until the condition is zero."""
        return self._branch(condition, GraphConditionalType.WHILE, 1)[0]

    def embed(self, child: GraphBuilder | GraphDefinition) -> None:
        """Run a copy of a finished builder's graph, or of a GraphDefinition, here."""
        source = finished_definition(child, "child")
        if not self.is_building:
            raise ValueError("Parent graph is not being built")
        definition = self._open_capture().definition
        graph, after = _driver.capture_state(self._handle)
        parameters = _driver.node_parameters(driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_GRAPH)
        with definition._both_locked(source) as parameters.graph.graph:
            node = _driver.add_node(graph, after, parameters)
            definition._record.node(node).inherited = source._record.declared()
        _driver.continue_capture_after(self._handle, node)

    def callback(self, fn: Callable[..., object], *, user_data: object = None) -> None:
        """Call `fn` on the host here, with the arguments and the rules of `host_launch`."""
        if not self.is_building:
            raise RuntimeError("Graph builder is not building: call begin_building() first")
        host_launch(self, fn, user_data=user_data)


def finished_definition(source: object, name: str) -> GraphDefinition:
    if isinstance(source, GraphBuilder):
        return source._finished(ValueError)
    if not isinstance(source, GraphDefinition):
        got = type(source).__name__
        raise TypeError(f"{name} must be a GraphBuilder or a GraphDefinition, got {got}")
    return source
