"""The executable form of a graph."""

cimport cython
from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport check, launch_history_version, note_launch
from cuda.core._base.lifetime.counted cimport (
    Counted,
    close_counted,
    destroy_handle,
    enter,
    is_closed,
    leave,
    open_counted,
)
from cuda.core._base.lifetime.keep_alive cimport Kept, keep, keep_until, release_some, release_soon
from cuda.core._devices.context cimport leave_context, wrap_context
from cuda.core._devices.event cimport Event
from cuda.core._devices.ordering cimport Work, begin_work
from cuda.core._devices.stream cimport Entry, Stream, as_stream, enter_stream, leave_stream

from _thread import RLock

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.exceptions import CUDAError
from cuda.core._base.lifetime.captures import attach_to_graph
from cuda.core.graph._driver import require_identifiers
from cuda.core.graph._records import clock

include "_direct_hold.pxi"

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
    cdef object _lock  # between updates; launches do without it until a node has been replaced
    # The driver ties objects to an executable only through its source, so what updates of single
    # nodes use goes into this dict, which is tied to it beforehand, or held directly.
    cdef dict _replacements
    cdef bint _has_replacements
    cdef list _declared_by_source
    cdef list _declared  # with those of the replacements; None when that is out of date
    cdef Event _last_launch
    cdef bint _launched_elsewhere
    cdef readonly bint _was_updated
    cdef readonly object _made_at
    cdef long _noted_version  # as in Kernel
    cdef void* _noted_key
    cdef object __weakref__

    def __init__(self, *args, **kwargs):
        raise RuntimeError(
            "a Graph cannot be made directly: use GraphBuilder.complete() "
            "or GraphDefinition.instantiate()"
        )

    def __dealloc__(self):
        self.destroy(False)

    @staticmethod
    def _instantiate(uintptr_t source, dict ties, list declared, options):
        """`ties` has the payload of each (graph, user object) of `source` and its branches."""
        cdef Graph self = Graph.__new__(Graph)
        cdef cydriver.CUDA_GRAPH_INSTANTIATE_PARAMS parameters
        cdef cydriver.CUcontext context = NULL
        cdef Stream stream = None
        memset(&parameters, 0, sizeof(parameters))
        if options.auto_free_on_launch:
            parameters.flags |= cydriver.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH
        if options.use_node_priority:
            parameters.flags |= cydriver.CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY
        if options.device_launch:
            parameters.flags |= cydriver.CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH
            self._launched_elsewhere = True
        if options.upload_stream is not None:
            stream = as_stream(options.upload_stream)._share()
            parameters.flags |= cydriver.CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD
            parameters.hUploadStream = stream._pointer
        self._lock, self._replacements, self._executable = RLock(), {}, Executable()
        self._declared_by_source, self._made_at = merged(declared), next(clock)
        cdef DirectHold* hold = &self._executable.hold
        cydriver.cuCtxGetCurrent(&context)
        if context == NULL or options.device_launch or not can_hold_directly(<cydriver.CUgraph>source):
            tie = attach_to_graph(source, self._replacements)
            try:
                self.instantiate(source, &parameters)
            finally:
                untie(source, tie)
            return self

        payloads = wrap_context(context, -1), self._replacements, list(ties.values())
        taken = [(graph, user_object) for graph, user_object in ties if take_off(graph, user_object)]
        try:
            self.instantiate(source, &parameters)
        finally:
            for graph, user_object in taken:
                put_back(graph, user_object)
        hold.context, hold.kept = context, keep(payloads)
        return self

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
            explain(status, "cuGraphInstantiateWithParams", "instantiation", reason)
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
                parts = [getattr(each, "declared", ()) for each in self._replacements.values()]
                self._declared = declared = merged(self._declared_by_source, *parts)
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
        cdef Stream target = as_stream(stream)._share()
        enter(self)
        try:
            self._executable.hold.was_used = True
            with nogil:
                check(cydriver.cuGraphUpload(self._pointer, target._pointer), "cuGraphUpload")
        finally:
            leave(self)

    def update(self, source):
        """Take the parameters of a finished GraphBuilder or a GraphDefinition of the same shape."""
        from cuda.core.graph._builder import finished_definition

        definition = finished_definition(source, "source")
        enter(self)
        try:
            with definition._record as handle, self._lock:
                self.update_from(handle)
                self.declare(merged(definition._record.declared()))
        finally:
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
                explain(status, "cuGraphExecUpdate", "update", reason)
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

    def _call(self, function, *arguments):
        enter(self)
        try:
            with self._lock:
                return call(function, <uintptr_t>self._pointer, *arguments)
        finally:
            leave(self)

    def _replacement(self, node):
        enter(self)
        try:
            with self._lock:
                return self._replacements.get(node)
        finally:
            leave(self)

    def _replace(self, node, work, function, tuple arguments):
        enter(self)
        try:
            with self._lock:
                self._has_replacements = True
                call(function, <uintptr_t>self._pointer, node, *arguments)
                previous = self._replacements.get(node)
                self._replacements[node] = work
                self.declare(self._declared_by_source)
                if previous is not None:
                    self.retire(previous)
        finally:
            leave(self)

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
        from cuda.core.graph._executable_nodes import ExecutableGraphNode

        enter(self)
        leave(self)
        return ExecutableGraphNode._create(self, node)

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
        return self._call(driver.cuGraphExecGetId)

    def __repr__(self):
        return f"<Graph handle={0 if self.is_closed else <uintptr_t>self._pointer:#x}>"

    def __reduce__(self):
        raise TypeError("a Graph belongs to one process and cannot be pickled")


def merged(*declarations):
    """Each party once, as written if any node writes it."""
    writes_by_party = {}
    for declared in declarations:
        for party, writes in declared:
            writes_by_party[party] = writes or writes_by_party.get(party, False)
    return list(writes_by_party.items())


cdef int untie(uintptr_t graph, uintptr_t user_object) except -1:
    cdef cydriver.CUresult status
    with nogil:
        status = cydriver.cuGraphReleaseUserObject(
            <cydriver.CUgraph>graph, <cydriver.CUuserObject>user_object, 1
        )
    return check(status, "cuGraphReleaseUserObject")


cdef int explain(cydriver.CUresult status, const char* function, str action, reason) except -1:
    try:
        return check(status, function)
    except CUDAError as error:
        if reason is None:
            raise
        message = f"Graph {action} failed: {reason}. {error}"
        raise GraphError(message, status=error.status, function=error.function) from None
