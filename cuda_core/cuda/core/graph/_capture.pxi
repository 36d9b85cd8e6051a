# One stream capture, from its beginning to its end.


cdef dict CAPTURE_MODES = {
    "global": cydriver.CU_STREAM_CAPTURE_MODE_GLOBAL,
    "thread_local": cydriver.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
    "relaxed": cydriver.CU_STREAM_CAPTURE_MODE_RELAXED,
}
cdef list never_ended = []  # streams; destroying one would end its capture


@cython.final
@cython.internal
@cython.no_gc
cdef class Capture:
    """Captures a stream into a new graph, or into a body, which belongs to the `outer` capture.

    Its builders and the captures inside it keep it. It is abandoned when the last of them goes.
    """

    cdef Stream stream  # a share, so that the capture can be ended even if the stream is closed
    cdef unsigned long long number
    cdef GraphDefinition definition
    cdef Capture outer
    cdef list inner  # weak references; None if there are none
    cdef list users  # the wrappers of streams that have been told of it
    cdef bint is_open, has_failed
    cdef int unjoined
    cdef object __weakref__

    def __del__(self):
        if self.is_open:
            abandon_in_destructor(self)

    cdef int begin(self, Stream stream, object mode, GraphDefinition body, Capture outer) except -1:
        native_mode = CAPTURE_MODES.get(mode) if isinstance(mode, str) else None
        if native_mode is None:
            raise ValueError(f"mode must be one of {', '.join(map(repr, CAPTURE_MODES))}, got {mode!r}")
        self.stream, self.outer, self.users = share_stream(stream), outer, []
        cdef Context context = stream.get_context()
        self.include_stream(stream)
        try:
            self.begin_in_driver(<cydriver.CUstreamCaptureMode><int>native_mode, body)
        except BaseException:
            self.release_streams()
            raise
        self.is_open = self.definition.graph_record.is_captured = True
        note_builders_capture(self.number, self.stream)
        if outer is not None:
            outer.inner = [*(outer.inner or ()), PyWeakref_NewRef(self, None)]
        if context._green is not None:
            self.definition.graph_record.attach(context.copy())
        return 0

    cdef int begin_in_driver(self, cydriver.CUstreamCaptureMode mode, GraphDefinition body) except -1:
        cdef cydriver.CUstream stream = self.stream._pointer
        cdef cydriver.CUgraph graph = NULL
        if body is None:
            with nogil:
                check(cydriver.cuStreamBeginCapture(stream, mode), "cuStreamBeginCapture")
        else:
            with body.graph_record:
                graph = <cydriver.CUgraph>body.graph_record.handle
                with nogil:
                    status = cydriver.cuStreamBeginCaptureToGraph(stream, graph, NULL, NULL, 0, mode)
                check(status, "cuStreamBeginCaptureToGraph")
        try:
            self.number = current_capture(stream, &graph)
            self.definition = adopt_graph(<uintptr_t>graph) if body is None else body
        except BaseException:
            with nogil:
                if cydriver.cuStreamEndCapture(stream, &graph) == cydriver.CUDA_SUCCESS and body is None:
                    cydriver.cuGraphDestroy(graph)
            raise
        return 0

    cdef int include_stream(self, Stream stream) except -1:
        """Call this before `stream` is captured, so that its earlier work can still be waited for."""
        self.users += stream._expect_capture()
        return 0

    cdef cydriver.CUstreamCaptureStatus status(self) except *:
        cdef cydriver.CUstreamCaptureStatus status
        with nogil:
            if cydriver.cuStreamIsCapturing(self.stream._pointer, &status) != cydriver.CUDA_SUCCESS:
                return cydriver.CU_STREAM_CAPTURE_STATUS_NONE  # A context that is lost has no captures.
        return status

    cdef list open_inner(self):
        captures = [reference() for reference in self.inner or ()]
        return [capture for capture in captures if capture is not None and (<Capture>capture).is_open]

    cdef int end(self) except -1:
        cdef GraphRecord record = self.definition.graph_record
        cdef cydriver.CUgraph graph
        record.lock.acquire()
        try:
            if not self.is_open:
                return 0
            if self.inner is not None:
                self.check_branches()
            if has_last_steps(self.number) and self.status() == cydriver.CU_STREAM_CAPTURE_STATUS_ACTIVE:
                for step in take_last_steps(self.number):
                    step(self.stream)
            with nogil:
                result = cydriver.cuStreamEndCapture(self.stream._pointer, &graph)
            # From the wrong thread, the capture goes on.
            if result != cydriver.CUDA_SUCCESS and self.status() == cydriver.CU_STREAM_CAPTURE_STATUS_NONE:
                self.finish()
                self.fail()
            check(result, "cuStreamEndCapture")
            if (payloads := payloads_of_capture(self.number)) is not None:
                record.payloads[payloads.user_object] = payloads
            return self.finish()
        finally:
            record.lock.release()

    cdef int check_branches(self) except -1:
        cdef bint is_invalidated = self.status() == cydriver.CU_STREAM_CAPTURE_STATUS_INVALIDATED
        if is_invalidated:
            self.abandon_inner()
        # Failing would destroy the graph that such a branch is being captured into.
        if self.unjoined and self.open_inner():
            raise RuntimeError("join the split builders, or end the open branches, first")
        if self.has_failed and (is_invalidated or self.unjoined):
            never_ended.append(share_stream(self.stream))
            self.finish()
            raise RuntimeError(
                "the captures of a graph and of one of its branches have both failed, and CUDA cannot end the "
                "outer one: its stream and Device.sync() stay unusable until the process is restarted"
            )
        return 0

    cdef int fail(self) except -1:
        """The driver has destroyed the graph. If that was a branch, it crashes when it destroys the
        graph around it, so that one is given up without being destroyed."""
        self.has_failed = True
        self.definition.graph_record.invalidate()
        return 0 if self.outer is None else self.outer.fail()

    cdef int finish(self) except -1:
        self.is_open = self.definition.graph_record.is_captured = False
        self.release_streams()
        self.stream = None
        for step in take_last_steps(self.number):
            step(None)
        return 0

    cdef int release_streams(self) except -1:
        while self.users:
            self.users.pop()._end_capture()
        return 0

    cdef int abandon_inner(self) except -1:
        cdef Capture capture
        for reference in self.inner or ():
            if (capture := reference()) is not None:
                capture.abandon()
        return 0

    cdef int abandon(self) except -1:
        """End this capture and those inside it. A graph that nobody wants need not be whole."""
        self.abandon_inner()
        try:
            self.end()
        except (CUDAError, RuntimeError):
            if self.is_open:
                raise
        return 0


cdef int abandon_in_destructor(Capture capture) except -1:
    """A Handle knows what a destructor may do, and when."""
    Handle(0, lambda _: capture.abandon())
    return 0
