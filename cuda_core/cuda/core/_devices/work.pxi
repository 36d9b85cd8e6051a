# One operation on a stream, from declaring what it uses until it has been queued.
#
# Memory of ours has a Uses. Another library's memory has a peer: a function that names the
# streams on which that library works now. The two streams wait for each other.


@cython.final
@cython.freelist(8)
cdef class Work:
    """In `with Work(stream) as work:`, declare what the operation uses, then queue it.

    Without a stream it only collects, for a graph's node: whoever keeps the Work keeps the things,
    and the graph's launches are ordered by `declared`.
    """

    def __init__(self, stream=None):
        if stream is not None:
            self.stream = as_stream(stream)

    def __enter__(self):
        open_work(self)
        return self

    def __exit__(self, exc_type, exc_val, exc_tb):
        if exc_type is None:
            self.finish()
        else:
            self.finish_after_failure()

    @property
    def handle(self):
        """The stream, as the driver takes it."""
        return <uintptr_t>self.stream._pointer

    cpdef int use(self, object thing, bint writes=True) except -1:
        """A thing's `_used_by` declares its parts. Any other object is just kept."""
        if class_defines(thing, "_used_by"):
            thing._used_by(self, writes)
            return 0
        return self.keep(thing)

    cpdef int hold(self, object thing) except -1:
        """Keep `thing` until the work is queued, or for as long as the graph that the work is in."""
        if self.held is None:
            self.held = []
        self.held.append(thing)
        return 0

    cpdef int keep(self, object thing) except -1:
        """Keep `thing` until the work has finished."""
        if self.kept is None:
            self.kept = []
        self.kept.append(thing)
        return 0

    cdef bint take_familiar(self, Counted thing, Uses uses, bint writes) noexcept:
        if self.familiar_count >= self.familiar_room or not needs_no_ordering(uses, self.entry.key, writes):
            return False
        Py_INCREF(thing)
        self.familiar[self.familiar_count] = Familiar(<PyObject*>thing, <PyObject*>uses, writes)
        self.familiar_count += 1
        return True

    cdef bint is_for_graph(self) noexcept:
        return self.is_captured or self.stream is None

    cdef int declare(self, object party, bint writes) except -1:
        if self.declared is None:
            self.declared = []
        self.declared.append((party, writes))
        return 0

    cpdef int order(self, object party, bint writes) except -1:
        """Order the work with a Uses, with a peer, or with what a thing's `_used_by` now declares."""
        cdef Uses uses
        cdef dict seen = None
        self.declare(party, writes)
        if self.stream is None:
            return 0
        if type(party) is not Uses:
            if class_defines(party, "_used_by"):
                return self.use(party, writes)
            for handle, device_id in party():
                self.exchange(handle, device_id, writes)
            return 0
        uses = <Uses>party
        if not needs_no_ordering(uses, self.entry.key, writes):
            with cython.critical_section(uses):
                peers = uses.peers
            for peer in peers or ():
                for handle, device_id in peer():
                    self.exchange(handle, device_id, writes)
            # A graph cannot depend on work outside it. Its launches are ordered instead.
            if not self.is_captured:
                seen = wait_for_uses(self, uses, writes)
        if self.used is None:
            self.used = []
        self.used.append((uses, writes, seen))
        return 0

    cdef int exchange(self, intptr_t handle, int device_id, bint writes) except -1:
        """Wait for another library's stream, which will in turn wait for this work."""
        cdef cydriver.CUstream stream = <cydriver.CUstream>handle
        if handle == HIDDEN_STREAM:
            self.host_must_wait |= writes
        elif is_default_handle(stream):
            for context in contexts_with_default_stream(self.stream.get_context(), device_id):
                exchange_with(self, stream, context)
        elif stream != self.stream._pointer:
            exchange_with(self, stream, context_of_stream(stream))
        return 0

    cdef unsigned long long get_stream_id(self) except? 0:
        if self.stream_id == 0:
            self.stream_id = self.stream.get_id()
        return self.stream_id

    cdef Mark get_mark(self):
        """The point after the work, once that has been queued."""
        if self.mark is None:
            self.mark = mark_stream(self.stream._pointer, self.stream.get_context())
            if not self.is_captured:
                self.mark = lasting(self.mark)
        return self.mark

    cdef int record(self) except -1:
        cdef Mark mark
        cdef Familiar each
        self.familiar_room = 0
        for each in self.familiar[:self.familiar_count]:
            # The work may have joined a capture since, or another thread may have taken the memory elsewhere.
            if self.is_captured or not needs_no_ordering(<Uses>each.uses, self.entry.key, each.writes):
                self.use(<object>each.thing, each.writes)
        for handle, context in self.exchanges or ():
            wait_for_mark(<cydriver.CUstream><intptr_t>handle, context, self.get_mark())
        if self.is_captured:
            self.mark = None
            if self.held or self.kept or self.declared:
                keep_with_capture((self.held, self.kept), self.declared or (), self.stream._pointer)
            return 0
        for uses, writes, seen in self.used or ():
            if not needs_no_ordering(<Uses>uses, self.entry.key, writes):
                (<Uses>uses).note(self, writes, seen)
        if self.host_must_wait:
            self.get_mark().sync()
        elif self.kept is not None:
            mark = self.get_mark()
            keep_until((self.kept, mark), mark.event, self.get_stream_id())
        return 0

    cdef int finish(self) except -1:
        if not self.is_open:
            return 0
        self.is_open = False
        release_some()
        try:
            if not self.only_waits:
                self.record()
        finally:
            self.used = self.exchanges = self.declared = self.held = self.kept = None
            self.familiar_room = 0
            while self.familiar_count:
                self.familiar_count -= 1
                leave(<Counted>self.familiar[self.familiar_count].thing)
                Py_XDECREF(self.familiar[self.familiar_count].thing)
            leave_stream(self.stream, &self.entry)
            self.stream = None
        return 0

    cdef int finish_after_failure(self) noexcept:
        """A part of the work may have been queued. The first error is the one that is raised."""
        self.host_must_wait = False
        try:
            self.finish()
        except Exception:
            pass
        return 0


cdef int open_work(Work work) except -1:
    enter_stream(work.stream, &work.entry)
    work.is_open = True
    if <size_t>work.stream._pointer != LEGACY_STREAM:
        try:
            work.is_captured = state_of_stream(work.stream._pointer, None) == CAPTURING
        except BaseException:
            work.finish_after_failure()
            raise
    work.familiar_room = 0 if work.is_captured else MOST_FAMILIAR
    return 0


cdef Work begin_work(Stream stream):
    cdef Work work = Work.__new__(Work)
    work.stream = stream
    if stream is not None:
        open_work(work)
    return work


cdef dict wait_for_uses(Work work, Uses uses, bint writes):
    """A write waits for all earlier uses, and a read for the writes. Returns the marks seen."""
    cdef void* key = work.entry.key
    cdef Mark mark
    if uses.pending_key != NULL and (uses.pending_key != key or key == <void*>NO_KEY):
        if (writes or uses.pending_writes) and not uses.settle():
            work.missed = True
    with cython.critical_section(uses):
        marks = uses.marks
    if marks is None:
        return None
    cdef unsigned long long own_id = work.get_stream_id()
    for (stream_id, wrote), mark in marks.items():
        if (writes or wrote) and stream_id != own_id and mark.last_waiter != own_id:
            wait_for_mark(work.stream._pointer, work.stream.get_context(), mark)
            mark.last_waiter = own_id
    return marks


cdef list contexts_with_default_stream(Context own, int device_id):
    """A library's default stream is that of whichever context was current when it queued work."""
    cdef cydriver.CUcontext handle = NULL
    cdef Context context
    cdef list found = []
    cydriver.cuCtxGetCurrent(&handle)
    if device_id < 0:
        device_id = own._device_id
    for context in own, None if handle == NULL else known_context(handle), retained_primary(device_id):
        if context is not None and context._device_id == device_id and context not in found:
            found.append(context)
    return found or [primary_context(device_id)]


cdef int exchange_with(Work work, cydriver.CUstream other, Context context) except -1:
    cdef cydriver.CUstream own = work.stream._pointer
    cdef Context own_context = work.stream.get_context()
    if other == own and context._pointer == own_context._pointer:
        return 0
    if work.exchanges is not None and (<intptr_t>other, context) in work.exchanges:
        return 0
    cdef CaptureState state = state_of_stream(other, context)
    if work.is_captured:
        if state != CAPTURING or capture_id(other) != capture_id(own):
            return 0
    elif state != RUNNING and work.only_waits:
        work.missed = True
        return 0
    elif state == FROZEN or (state == CAPTURING and <size_t>own == LEGACY_STREAM):
        raise RuntimeError(
            "a stream capture forbids ordering this work with the stream of one of its arrays: "
            "queue the work on the stream that is being captured, or end the capture first"
        )
    # Waiting for a stream that is being captured makes this one join the capture.
    wait_for_mark(own, own_context, mark_stream(other, context))
    work.is_captured = state == CAPTURING
    if work.exchanges is None:
        work.exchanges = []
    work.exchanges.append((<intptr_t>other, context))
    return 0


cdef bint order_after_uses(Stream stream, object thing) except -1:
    cdef Work work = begin_work(stream)
    work.only_waits = True
    try:
        work.use(thing, True)
    finally:
        work.finish()
    return not work.missed


cdef int order_after_stream(Stream stream, intptr_t handle, int device_id) except -1:
    cdef Work work = begin_work(stream)
    work.only_waits = True
    try:
        return work.exchange(handle, device_id, False)
    finally:
        work.finish()


cdef int wait_on_host(object thing) except -1:
    # A host function already runs in the order of its stream.
    if in_host_function() or inherited_by_fork():
        return 0
    cdef Work work = begin_work(None)
    work.use(thing, True)
    for party, _ in work.declared or ():
        peers = (party,)
        if type(party) is Uses:
            (<Uses>party).wait_on_host(0)
            peers = (<Uses>party).peers or ()
        for stream, context, state in streams_of(peers):
            if state == RUNNING:
                mark_stream(<cydriver.CUstream><intptr_t>stream, context).sync()
    return 0


cdef list streams_of(object peers):
    """The handle, the context and the capture state of each stream that `peers` name."""
    cdef cydriver.CUstream stream
    cdef Context context
    found = []
    for handle, device_id in {named for peer in peers for named in peer() if named[0] != HIDDEN_STREAM}:
        stream = <cydriver.CUstream><intptr_t>handle
        contexts = [context_of_stream(stream)] if not is_default_handle(stream) else (
            contexts_with_default_stream(primary_context(max(device_id, 0)), device_id)
        )
        for context in contexts:
            found.append((handle, context, <int>state_of_stream(stream, context)))
    return found


def wait_until_unused(thing):
    """Wait on the host for all the work that uses `thing`."""
    wait_on_host(thing)


def stream_being_captured(*things):
    """The stream of one of the things' libraries, if that is being captured; otherwise None."""
    cdef Work work = begin_work(None)
    for thing in things:
        work.use(thing, True)
    for handle, _, state in streams_of([party for party, _ in work.declared or () if type(party) is not Uses]):
        if state == CAPTURING:
            return Stream.from_handle(handle)
    return None
