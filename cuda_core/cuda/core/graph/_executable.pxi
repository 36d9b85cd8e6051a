# The executable form of a graph.


# By CUgraphInstantiateResult and CUgraphExecUpdateResult.
cdef dict WHY_NOT_INSTANTIATED = {
    2: "its structure is invalid, as with a cycle",
    3: "it has a node that a conditional body or a device launch does not allow",
    4: "its nodes belong to several contexts",
    5: "one of its conditions is used by no node",
}
cdef dict WHY_NOT_UPDATED = {
    2: "the topology changed",
    3: "the type of a node changed",
    4: "the function of a kernel node changed",
    5: "the parameters of a node changed in a way that is not supported",
    6: "one of the nodes cannot be updated",
    7: "the function of a kernel node changed in a way that is not supported",
    8: "the attributes of a node changed in a way that is not supported",
}


class GraphError(CUDAError, RuntimeError):
    """The driver refused a graph for a reason that it could name."""


@cython.no_gc_clear
cdef class Graph(Counted):
    """A graph that can be launched. Get one from `complete()` or `instantiate()`."""

    cdef cydriver.CUgraphExec _pointer
    cdef Executable _executable
    cdef GraphLock _lock  # between updates; launches do without it until a node has been replaced
    # The driver ties objects to an executable only through its source, so what updates of single
    # nodes use goes into this dict, which is tied to it beforehand, or held directly.
    cdef dict _replacements
    cdef bint _has_replacements
    cdef list _declared_by_source
    cdef list _declared  # with those of the replacements; None when that is out of date
    cdef Event _last_launch
    cdef bint _launched_elsewhere
    cdef bint _was_updated
    cdef Py_ssize_t _made_at
    cdef Py_ssize_t _noted_version  # as in Kernel
    cdef void* _noted_key
    cdef object __weakref__

    def __init__(self, *args, **kwargs):
        raise RuntimeError(
            "a Graph cannot be made directly: use GraphBuilder.complete() "
            "or GraphDefinition.instantiate()"
        )

    def __dealloc__(self):
        self.destroy(False)

    cdef int instantiate(
        self, uintptr_t source, cydriver.CUDA_GRAPH_INSTANTIATE_PARAMS* parameters
    ) except -1:
        cdef cydriver.CUgraphExec made = NULL
        cdef cydriver.CUresult status
        with nogil:
            status = cydriver.cuGraphInstantiateWithParams(
                &made, <cydriver.CUgraph>source, parameters
            )
        if status != cydriver.CUDA_SUCCESS:
            reason = WHY_NOT_INSTANTIATED.get(<int>parameters.result_out)
            explain(status, "cuGraphInstantiateWithParams", "instantiated", reason)
        self._pointer = self._executable.hold.executable = made
        self._executable.hold.was_used = parameters.hUploadStream != NULL
        open_counted(self)
        return 0

    cdef int destroy(self, bint explicit) except -1:
        cdef Executable executable = self._executable
        if self._pointer == NULL:
            return 0
        self._pointer = NULL
        try:
            destroy_handle(
                let_go_and_destroy, &executable.hold, "cuGraphExecDestroy", explicit, executable
            )
        finally:
            self._replacements = self._last_launch = self._declared = self._declared_by_source = None
        return 0

    def close(self):
        """Destroy the executable. Launches that were queued still run."""
        close_counted(self, True)

    def launch(self, stream):
        """Queue the graph on `stream`, in order with the other work on its buffers and arrays.

        Launches of one Graph never overlap.
        """
        cdef Stream target = as_stream(stream)
        cdef Entry entry
        enter_stream(target, &entry)
        try:
            enter(self)
            try:
                if self._has_replacements:
                    with self._lock:
                        self.submit_in_order(target)
                        self._last_launch = target.record_new(cydriver.CU_EVENT_DISABLE_TIMING)
                else:
                    self.submit_in_order(target)
                if self._noted_version != (version := launch_history_version()) or self._noted_key != entry.key:
                    self._noted_version, self._noted_key = version, entry.key
                    note_launch(entry.key, ("the kernels of a graph", str))
            finally:
                leave(self)
        finally:
            leave_stream(target, &entry)

    cdef inline int submit_in_order(self, Stream stream) except -1:
        cdef Work work
        with cython.critical_section(self):
            declared = self._declared
        if declared is None:
            with self._lock:
                parts = [(<NodeWork>each).declared for each in self._replacements.values() if each is not None]
                self._declared = declared = merged([self._declared_by_source, *parts])
        if not declared:
            self.submit(stream)
            release_some()
            return 0
        work = begin_work(stream)
        try:
            for party, writes in declared:
                work.order(party, writes)
            self.submit(stream)
        except BaseException:
            work.finish_after_failure()
            raise
        return work.finish()

    cdef inline int submit(self, Stream stream) except -1:
        cdef cydriver.CUresult status
        self._executable.hold.was_used = True
        with nogil:
            status = cydriver.cuGraphLaunch(self._pointer, stream._pointer)
        return check(status, "cuGraphLaunch")

    def upload(self, stream):
        """Prepare the graph on the device, in the order of `stream`, to speed up its launch."""
        cdef Stream target = as_stream(stream)
        enter(target)
        try:
            enter(self)
            try:
                self._executable.hold.was_used = True
                with nogil:
                    check(cydriver.cuGraphUpload(self._pointer, target._pointer), "cuGraphUpload")
            finally:
                leave(self)
        finally:
            leave(target)

    def update(self, source):
        """Take the parameters of a finished GraphBuilder or a GraphDefinition of the same shape."""
        cdef GraphRecord graph = finished_definition(source, "source").graph_record
        graph.take()
        try:
            self.take()
            try:
                self.update_from(graph.handle)
                self.declare(graph.declared())
            finally:
                self.give_back()
        finally:
            graph.lock.release()

    cdef inline int take(self) except -1:
        enter(self)
        self._lock.acquire()
        return 0

    cdef inline void give_back(self) noexcept:
        self._lock.release()
        leave(self)

    cdef int update_from(self, uintptr_t source) except -1:
        cdef cydriver.CUgraphExecUpdateResultInfo outcome
        cdef cydriver.CUresult status
        memset(&outcome, 0, sizeof(outcome))
        replacements = {}
        tie = attach_to_graph(source, replacements)
        try:
            with nogil:
                status = cydriver.cuGraphExecUpdate(
                    self._pointer, <cydriver.CUgraph>source, &outcome
                )
            if status != cydriver.CUDA_SUCCESS:
                reason = WHY_NOT_UPDATED.get(<int>outcome.result)
                explain(status, "cuGraphExecUpdate", "updated", reason)
            self._replacements, self._has_replacements, self._was_updated = replacements, False, True
            # From here on the driver does the holding: `let_go` is too slow for every update.
            with nogil:
                let_go(&self._executable.hold)
        finally:
            untie(source, tie)
        return 0

    cdef int declare(self, list by_source) except -1:
        with cython.critical_section(self):
            _old = self._declared, self._declared_by_source
            self._declared, self._declared_by_source = None, by_source
        return 0

    cdef int switch(self, uintptr_t node, int wanted) except -1:
        """Enable or disable a node, unless `wanted` is negative. Returns whether it is enabled."""
        cdef unsigned int enabled = wanted
        self.take()
        try:
            with nogil:
                if wanted < 0:
                    status = cydriver.cuGraphNodeGetEnabled(self._pointer, <cydriver.CUgraphNode>node, &enabled)
                    check(status, "cuGraphNodeGetEnabled")
                else:
                    status = cydriver.cuGraphNodeSetEnabled(self._pointer, <cydriver.CUgraphNode>node, enabled)
                    check(status, "cuGraphNodeSetEnabled")
            return enabled != 0
        finally:
            self.give_back()

    cdef NodeWork replacement(self, uintptr_t node):
        self.take()
        try:
            return self._replacements.get(node)
        finally:
            self.give_back()

    cdef int replace(self, uintptr_t node, NodeWork work) except -1:
        cdef NodeWork previous
        self.take()
        try:
            self._has_replacements = True
            work.assign_in(self._pointer, <cydriver.CUgraphNode>node)
            key = <object>node
            previous = self._replacements.get(key)
            self._replacements[key] = work
            if previous is None or previous.declared != work.declared:
                self.declare(self._declared_by_source)
            return 0 if previous is None else self.retire(previous)
        finally:
            self.give_back()

    cdef int retire(self, object work) except -1:
        """Let go of `work` after the launches that may use it."""
        cdef Event event = self._last_launch
        if self._launched_elsewhere:
            self._replacements[work] = None
        elif event is not None:
            # The executable stands in for a stream: its launches also finish in order.
            keep_until((work, event), event._pointer, <uintptr_t>self._pointer)
        return 0

    def __getitem__(self, node):
        """Return the changeable counterpart of a node of the graph this was instantiated from."""
        enter(self)
        leave(self)
        return executable_node(self, node)

    @property
    def is_closed(self):
        """True after `close()`."""
        return is_closed(self)

    @property
    def handle(self):
        """The `CUgraphExec`, null once closed."""
        self._launched_elsewhere = True
        if self._executable is not None:
            self._executable.hold.was_used = True
        return driver.CUgraphExec(0 if self.is_closed else <uintptr_t>self._pointer)

    @property
    def id(self):
        """The number by which profilers know the executable."""
        require_identifiers("Graph.id")
        self.take()
        try:
            return read_id(get_executable_id, <uintptr_t>self._pointer, "cuGraphExecGetId")
        finally:
            self.give_back()

    def __repr__(self):
        return f"<Graph handle={0 if self.is_closed else <uintptr_t>self._pointer:#x}>"

    def __reduce__(self):
        refuse_pickling(self)


cdef Graph new_executable(GraphRecord source, object options):
    cdef Graph graph = Graph.__new__(Graph)
    cdef cydriver.CUDA_GRAPH_INSTANTIATE_PARAMS parameters
    cdef cydriver.CUcontext context = NULL
    cdef Stream stream = None
    memset(&parameters, 0, sizeof(parameters))
    if options is not None:
        if options.auto_free_on_launch:
            parameters.flags |= cydriver.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH
        if options.use_node_priority:
            parameters.flags |= cydriver.CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY
        if options.device_launch:
            parameters.flags |= cydriver.CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH
            graph._launched_elsewhere = True
        if options.upload_stream is not None:
            stream = share_stream(as_stream(options.upload_stream))
            parameters.flags |= cydriver.CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD
            parameters.hUploadStream = stream._pointer
    graph._lock, graph._replacements = GraphLock.__new__(GraphLock), {}
    graph._executable = Executable.__new__(Executable)
    graph._declared_by_source, graph._made_at = source.declared(), next(clock)
    cydriver.cuCtxGetCurrent(&context)
    if context == NULL or graph._launched_elsewhere or not can_hold_directly(source.handle):
        user_object = attach_to_graph(source.handle, graph._replacements)
        try:
            graph.instantiate(source.handle, &parameters)
        finally:
            untie(source.handle, user_object)
        return graph

    ties = source.ties()
    payloads = known_context(context), graph._replacements, ties
    taken = [tie for tie in ties if take_off(tie[0], tie[1])]
    try:
        graph.instantiate(source.handle, &parameters)
    finally:
        for holder, user_object, _ in taken:
            put_back(holder, user_object)
    graph._executable.hold.context, graph._executable.hold.kept = context, keep(payloads)
    return graph


cdef list merged(list declarations):
    """Each party once, as written if any node writes it."""
    writes_by_party = {}
    for declared in declarations:
        for party, writes in declared or ():
            writes_by_party[party] = writes or writes_by_party.get(party, False)
    return list(writes_by_party.items())


cdef int explain(cydriver.CUresult status, const char* function, str action, reason) except -1:
    try:
        return check(status, function)
    except CUDAError as error:
        if reason is None:
            raise
        message = f"the graph could not be {action}, because {reason}. {error}"
        raise GraphError(message, status=error.status, function=error.function) from None
