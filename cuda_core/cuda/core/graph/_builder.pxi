# Building a graph by capturing the work that is queued on streams.


cdef class GraphBuilder:
    """Records the work queued on its stream as a graph, without running it.

    Get one from `Device.create_graph_builder` or `Stream.create_graph_builder`, and pass it
    wherever a stream is expected. A `with` block begins and ends the capture, and inside it the
    builder is the stream of every call that is given none.
    """

    cdef Stream own_stream  # None once closed
    cdef bint owns_stream, is_fork
    cdef readonly object _block  # the token of its `with` block
    cdef Capture capture
    cdef GraphDefinition body  # of a conditional node of the outer capture
    cdef Capture outer
    cdef object __weakref__

    def __init__(self, *args, **kwargs):
        raise NotImplementedError(
            "a GraphBuilder cannot be made directly: use Device.create_graph_builder() or Stream.create_graph_builder()"
        )

    @staticmethod
    def _create(Stream stream not None, bint owns_stream):
        return new_builder(stream, owns_stream)

    cpdef Stream _as_stream(self):
        with cython.critical_section(self):
            stream = self.own_stream
        if stream is None:
            raise RuntimeError("this GraphBuilder is closed: create another")
        return stream

    cdef inline Capture get_capture(self):
        with cython.critical_section(self):
            return self.capture

    def __cuda_stream__(self):
        """Return the protocol's version, 0, and the handle of the builder's stream."""
        return self._as_stream().__cuda_stream__()

    cdef inline uintptr_t stream_handle(self) except? 0:
        return <uintptr_t>as_stream(self._as_stream())._pointer

    cdef GraphBuilder sibling(self):
        return new_builder(new_stream(self._as_stream().context, None), True)

    cdef bint is_capturing(self) except -1:
        cdef cydriver.CUstream stream = <cydriver.CUstream>self.stream_handle()
        cdef cydriver.CUstreamCaptureStatus status
        with nogil:
            check(cydriver.cuStreamIsCapturing(stream, &status), "cuStreamIsCapturing")
        if status == cydriver.CU_STREAM_CAPTURE_STATUS_INVALIDATED:
            raise RuntimeError(
                "the capture has been invalidated by a call that cannot be captured: close this builder and start again"
            )
        return status != cydriver.CU_STREAM_CAPTURE_STATUS_NONE

    cdef Capture open_capture(self):
        cdef Capture capture = self.get_capture()
        if not self.is_capturing() or capture is None or not capture.is_open:
            raise RuntimeError(NOT_BUILDING)
        return capture

    @property
    def stream(self):
        """The stream that is captured."""
        return self._as_stream()

    @property
    def is_closed(self):
        """True after `close()`, and for a builder that `join` has merged into another."""
        return self.own_stream is None

    @property
    def is_join_required(self):
        """True for a builder that `split` added."""
        return self.is_fork

    @property
    def is_building(self):
        """True while the stream is being captured."""
        return self.is_capturing()

    @property
    def graph_definition(self):
        """The graph, from `begin_building()` on, for inspecting and editing its nodes."""
        cdef Capture capture
        self._as_stream()
        if self.is_fork:
            raise RuntimeError("a builder from split() has no graph of its own: ask the first one")
        with cython.critical_section(self):
            body, capture = self.body, self.capture
        if body is None and capture is None:
            raise RuntimeError("there is no graph yet: call begin_building() first")
        return capture.definition if body is None else body

    cpdef close(self):
        """End any capture and release the stream and the graph. Graphs made from it still work."""
        cdef Capture capture = self.get_capture()
        if capture is not None and not self.is_fork:
            capture.abandon()
        with cython.critical_section(self):
            stream, _rest = self.own_stream, (self.body, self.outer)
            self.own_stream = self.capture = self.body = self.outer = None
        if stream is not None and self.owns_stream:
            close_counted(stream, True)

    cpdef begin_building(self, mode="relaxed"):
        """Start capturing, and return this builder.

        `mode` says whose calls to CUDA may not be unsafe meanwhile: every thread's ("global"),
        this one's ("thread_local") or nobody's ("relaxed").
        """
        cdef Stream stream = self._as_stream()
        cdef Capture capture
        with cython.critical_section(self):
            capture, body, outer = self.capture, self.body, self.outer
        if capture is not None:
            if capture.is_open:
                raise RuntimeError("this builder is already building: call end_building() when its work is queued")
            raise RuntimeError("this builder has ended its capture, and cannot begin again: create another")
        capture = Capture.__new__(Capture)
        capture.begin(stream, "relaxed" if mode is None else mode, body, outer)
        with cython.critical_section(self):
            self.capture = capture
        return self

    cpdef end_building(self):
        """Stop capturing, and return this builder."""
        cdef Capture capture = self.get_capture()
        self._as_stream()
        if self.is_fork:
            raise RuntimeError("a builder from split() cannot end the capture: join it instead")
        if capture is None or not capture.is_open:
            raise RuntimeError(NOT_BUILDING)
        capture.end()
        return self

    def __enter__(self):
        cdef Capture capture = self.get_capture()
        if self._block is not None:
            raise RuntimeError("this builder is in a with block already")
        if capture is None or not capture.is_open:
            self.begin_building()
        self._block = builder_of_block.set(self)
        return self

    def __exit__(self, exc_type, exc_val, exc_tb):
        """A builder from `split` goes on until it is joined. After an error the builder is closed."""
        cdef Capture capture = self.get_capture()
        block, self._block = self._block, None
        if block is not None:
            builder_of_block.reset(block)
        if self.is_fork or capture is None:
            return
        if exc_type is not None:
            self.close()
        elif capture.is_open:
            self.end_building()

    @property
    def last_node(self):
        """The node that has just been captured, which `graph[node]` can change later."""
        cdef GraphDefinition definition = self.open_capture().definition
        cdef NodeList last = end_of_capture(self.stream_handle())
        if last.count != 1:
            raise RuntimeError(f"the capture now ends in {last.count} nodes, not in one")
        with definition.graph_record:
            return definition.node(last.nodes[0])

    cdef GraphDefinition finished(self, type error):
        cdef Capture capture = self.get_capture()
        self._as_stream()
        if capture is None or capture.is_open:
            raise error("the builder's graph is not finished: call end_building() first")
        if capture.has_failed:
            raise error("the capture of the graph, or of one of its branches, failed")
        return capture.definition

    def complete(self, options=None):
        """Return an executable of the graph, after `end_building()`."""
        return self.finished(RuntimeError).instantiate(options)

    def debug_dot_print(self, path, options=None):
        """Write the finished graph to a file in Graphviz's DOT format."""
        self.finished(RuntimeError).debug_dot_print(path, options)

    def split(self, count):
        """Return `count` builders, this one first, whose work may overlap. `join` them later."""
        cdef size_t total = as_integer(count, "count", 2)
        cdef Capture capture = self.open_capture()
        cdef Stream stream = self._as_stream()
        cdef GraphBuilder fork
        forks = [self.sibling() for _ in range(total - 1)]
        cdef Event here = stream.record()
        for fork in forks:
            fork.is_fork, fork.capture = True, capture
            capture.include_stream(fork.own_stream)
            fork.own_stream.wait(here)
        capture.unjoined += len(forks)
        here.close()
        return (self, *forks)

    @staticmethod
    def join(*graph_builders):
        """Merge builders into the one that needs no join, or else the first; close the others."""
        cdef GraphBuilder root, builder
        for each in graph_builders:
            if not isinstance(each, GraphBuilder):
                raise TypeError(f"join takes only GraphBuilders, got {type(each).__name__}")
        builders = list(dict.fromkeys(graph_builders))
        if len(builders) < 2:
            raise ValueError(f"join needs two or more different builders, got {len(builders)}")
        root = builders[0]
        cdef Capture capture = root.open_capture()
        for builder in builders[1:]:
            if builder.open_capture() is not capture:
                raise ValueError("only builders that were split from the same one can be joined")
            if not builder.is_fork:
                root = builder
        for builder in builders:
            if builder is not root:
                root._as_stream().wait(builder._as_stream())
                capture.unjoined -= 1
                builder.close()
        return root

    def create_condition(self, default_value=None):
        """Create a condition for one node. Each launch resets it to `default_value`, if given."""
        return new_condition(self.open_capture().definition.graph_record, self._as_stream().context, default_value)

    cdef tuple branch(self, object condition, int form, object count):
        cdef Capture capture = self.open_capture()
        cdef uintptr_t stream = self.stream_handle()
        cdef GraphNode node = add_conditional(capture.definition, end_of_capture(stream), condition, form, count)
        cdef GraphBuilder builder
        continue_capture_after(stream, node.node_record.handle)
        builders = []
        for body in node.branches:
            builder = self.sibling()
            builder.body, builder.outer = body, capture
            builders.append(builder)
        return tuple(builders)

    def if_then(self, condition):
        """Return a builder for work that runs here if the condition is not zero."""
        return self.branch(condition, IF_FORM, 1)[0]

    def if_else(self, condition):
        """Return builders for a condition that is not zero and for one that is."""
        return self.branch(condition, IF_FORM, 2)

    def switch(self, condition, count):
        """Return a builder for each value of the condition below `count`."""
        return self.branch(condition, SWITCH_FORM, count)

    def while_loop(self, condition):
        """Return a builder for work that is repeated here until the condition is zero."""
        return self.branch(condition, WHILE_FORM, 1)[0]

    def embed(self, child):
        """Run a copy of a finished builder's graph, or of a GraphDefinition, here."""
        cdef GraphDefinition source = finished_definition(child, "child")
        if not self.is_capturing():
            raise ValueError(NOT_BUILDING)
        cdef GraphDefinition definition = self.open_capture().definition
        cdef GraphRecord graph = definition.graph_record
        cdef uintptr_t node, stream = self.stream_handle()
        cdef cydriver.CUgraphNodeParams parameters
        start_parameters(&parameters, cydriver.CU_GRAPH_NODE_TYPE_GRAPH)
        with definition.locked_to_embed(source):
            parameters.graph.graph = <cydriver.CUgraph>source.graph_record.handle
            node = add_node(graph.handle, end_of_capture(stream), &parameters)
            graph.inherit(graph.node(node), source.graph_record)
        continue_capture_after(stream, node)

    def callback(self, fn, *, user_data=None):
        """Call `fn` on the host here, with the arguments and the rules of `host_launch`."""
        if not self.is_capturing():
            raise RuntimeError(NOT_BUILDING)
        host_launch(self, fn, user_data=user_data)

    def __reduce__(self):
        refuse_pickling(self)


cdef str NOT_BUILDING = "this builder is not building: call begin_building() first"


cdef GraphBuilder new_builder(Stream stream, bint owns_stream):
    cdef GraphBuilder builder = GraphBuilder.__new__(GraphBuilder)
    builder.own_stream, builder.owns_stream = stream, owns_stream
    return builder


cdef GraphDefinition finished_definition(object source, str name):
    if isinstance(source, GraphBuilder):
        return (<GraphBuilder>source).finished(ValueError)
    if not isinstance(source, GraphDefinition):
        raise TypeError(f"{name} must be a GraphBuilder or a GraphDefinition, got {type(source).__name__}")
    return <GraphDefinition>source
