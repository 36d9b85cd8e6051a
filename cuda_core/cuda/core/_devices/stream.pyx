"""Streams: ordered queues of work for a device."""

cimport cython
from cpython.contextvars cimport PyContextVar_New, get_value
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.weakref cimport PyWeakref_NewRef
from libc.stdint cimport int64_t, uintptr_t
from libc.stdlib cimport atoi, getenv

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_options
from cuda.core._base.errors cimport (
    begin_wait,
    check,
    end_wait,
    forget_launches,
    initialize_driver,
    refuse_to_wait_in_host_function,
)
from cuda.core._base.lifetime.atomics cimport add_to_counter, read_counter
from cuda.core._base.lifetime.captures cimport RUNNING, capture_state
from cuda.core._base.lifetime.counted cimport Destroyer, close_counted, destroy_handle, join, open_counted
from cuda.core._base.lifetime.keep_alive cimport (
    recall,
    relax_capture_mode,
    release_finished,
    restore_capture_mode,
)
from cuda.core._base.vectorcall cimport class_defines
from cuda.core._devices.context cimport (
    Context,
    as_priority,
    context_of_stream,
    enter_context,
    enter_context_with_gil,
    implied_context,
    is_ours,
    is_primary,
    known_context,
    leave_context,
    primary_context,
)
from cuda.core._devices.event cimport Event, SpareEvent, event_flags, new_event
from cuda.core._devices.marks cimport mark_stream, relay_stream, wait_for_mark


include "foreign_streams.pxi"

cdef int64_t capturing_builders = 0
cdef object Device = None, GraphBuilder = None, StreamOptions = None  # imported on first use


@cython.no_gc_clear
cdef class Stream(Counted):
    """A queue of work that runs in order. Get one from `Device.create_stream` or `from_handle`."""

    def __init__(self, *args, **kwargs):
        raise RuntimeError(
            "a Stream cannot be made directly: use Device.create_stream() or Stream.from_handle()"
        )

    def __dealloc__(self):
        self.destroy(False)

    @staticmethod
    def from_handle(handle):
        """Wrap a stream that something else owns and must keep alive, given as an integer."""
        return borrow_stream(as_handle(handle, "handle"), None)

    @staticmethod
    def _create(Context context not None, options):
        return new_stream(context, options)

    @staticmethod
    def _adopt(uintptr_t handle, Context context not None):
        return adopt_stream(<cydriver.CUstream>handle, context)

    def _share(self):
        return share_stream(self)

    def _is_captured(self):
        cdef cydriver.CUstreamCaptureStatus status = cydriver.CU_STREAM_CAPTURE_STATUS_NONE
        if <size_t>self._pointer > LEGACY_STREAM:
            with nogil:
                check(cydriver.cuStreamIsCapturing(self._pointer, &status), "cuStreamIsCapturing")
        return status != cydriver.CU_STREAM_CAPTURE_STATUS_NONE

    def _expect_capture(self):
        """For a GraphBuilder. Returns the wrappers to call `_end_capture` on."""
        cdef Stream wrapper
        if state_of_stream(self._pointer, None) != RUNNING:
            return []
        start = mark_stream(self._pointer, self.get_context())
        lasting = self.lasting(False)
        wrappers = [self] if lasting is None or lasting is self or is_default_handle(self._pointer) else [self, lasting]
        for wrapper in wrappers:
            wrapper.get_id()  # which the driver may not tell during the capture
            add_to_counter(&capturing_builders, 1)
            with cython.critical_section(wrapper):
                wrapper._capture_start = start
        return wrappers

    def _end_capture(self):
        add_to_counter(&capturing_builders, -1)
        with cython.critical_section(self):
            _start, self._capture_start = self._capture_start, None

    cdef int destroy(self, bint explicit) except -1:
        cdef Destroyer destroy = <Destroyer>cydriver.cuStreamDestroy
        try:
            if self._free_list is not None:
                self._free_list.close()
            if self._owned:
                self._owned = False
                owned_streams.pop(<uintptr_t>self._pointer, None)
                if self._permanent_in:
                    reusable.append(((self._permanent_in, *self._options), <uintptr_t>self._pointer))
                else:
                    destroy_handle(destroy, self._pointer, "cuStreamDestroy", explicit, self._context)
        finally:
            if self._holds_owner:
                self._holds_owner = False
                leave(<Stream>self._owner)
            self._spare = self._context = self._owner = self._lasting = None
        return 0

    cdef Context get_context(self):
        if self._context is not None:
            return self._context
        if is_default_handle(self._pointer):
            return implied_context()
        context = context_of_stream(self._pointer)
        # Written once, because other threads read it without a lock.
        with cython.critical_section(self):
            if self._context is None:
                self._context = context
        return context

    cdef unsigned long long get_id(self) except? 0:
        if is_default_handle(self._pointer):
            return id_of_stream(self._pointer, self._context)
        if self._id == 0:
            self._id = id_of_stream(self._pointer, None)
        return self._id

    cdef Stream lasting(self, bint search):
        return self if self._is_lasting else find_lasting(self, search)

    cdef Stream here(self):
        if self._thread == 0 or self._thread == <unsigned long>PyThread_get_thread_ident():
            return self
        # The legacy stream waits for every thread's own.
        return bound_stream(<cydriver.CUstream><size_t>LEGACY_STREAM, self._context)

    cdef Mark mark_outside_capture(self):
        cdef Stream stream = self.here()
        if state_of_stream(stream._pointer, stream._context) == RUNNING:
            return mark_stream(stream._pointer, stream._context)
        with cython.critical_section(self):
            return self._capture_start

    cdef Event record_new(self, unsigned int flags):
        cdef Event event = new_event(self.get_context(), flags, self._spare)
        with nogil:
            check(cydriver.cuEventRecord(event._pointer, self._pointer), "cuEventRecord")
        return event

    def close(self):
        """Destroy the stream, or let go of a borrowed one. Queued work still runs."""
        if self is not legacy and self is not per_thread:
            close_counted(self, True)

    def sync(self):
        """Wait until the work in the stream has finished."""
        cdef cydriver.CUresult status
        cdef Entry entry
        refuse_to_wait_in_host_function()
        enter_stream(self, &entry)
        try:
            begin_wait()
            with nogil:
                status = cydriver.cuStreamSynchronize(self._pointer)
            end_wait(status, "cuStreamSynchronize")
            forget_launches(entry.key)
            meet(self)
        finally:
            leave_stream(self, &entry)
        release_finished()

    def __await__(self):
        """`await stream` waits for the work queued so far, and lets other asyncio tasks run meanwhile."""
        if self._is_captured():
            raise RuntimeError("a stream that is being captured cannot be awaited: its work does not run yet")
        return self.record().__await__()

    def record(self, event=None, options=None):
        """Record `event`, or a new Event made with `options`, after the work queued so far."""
        cdef Entry entry
        enter_stream(self, &entry)
        try:
            if event is None:
                return self.record_new(event_flags(options))
            if not isinstance(event, Event):
                raise TypeError(f"event must be an Event, got {describe_mistake(event)}")
            record_existing(self, <Event>event)
            return event
        finally:
            leave_stream(self, &entry)

    def wait(self, event_or_stream):
        """Make later work wait for an Event, or for the work now in another stream."""
        cdef Entry entry
        enter_stream(self, &entry)
        try:
            if isinstance(event_or_stream, Event):
                wait_for_event(self, <Event>event_or_stream)
            else:
                wait_for_stream(self, event_or_stream)
        finally:
            leave_stream(self, &entry)

    def create_graph_builder(self):
        """Create a GraphBuilder that captures this stream."""
        return self._create_graph_builder(False)

    def _create_graph_builder(self, bint closes_stream):
        global GraphBuilder
        if GraphBuilder is None:
            from cuda.core.graph import GraphBuilder
        return GraphBuilder._create(as_stream(self), closes_stream)

    @property
    def is_closed(self):
        """True after `close()`."""
        return is_closed(self)

    @property
    def handle(self):
        """The `CUstream`, null once closed."""
        global handle_class
        if handle_class is None:
            from cuda.bindings.driver import CUstream

            handle_class = CUstream
        return handle_class(0 if is_closed(self) else <uintptr_t>self._pointer)

    @property
    def is_nonblocking(self):
        """True if the stream does not synchronise with the legacy default stream."""
        return options_of(self)[0] != 0

    @property
    def priority(self):
        """The stream's priority. Lower numbers run sooner."""
        return options_of(self)[1]

    @property
    def context(self):
        """The stream's Context. For a default stream, the current one."""
        enter(self)
        try:
            return self.get_context().copy()
        finally:
            leave(self)

    @property
    def device(self):
        """The stream's Device. For a default stream, the current one."""
        global Device
        if Device is None:
            from cuda.core._devices.device import Device
        return Device(self.context._device_id)

    @property
    def resources(self):
        """The multiprocessors and work queues that the stream's context may use."""
        return self.context.resources

    def __cuda_stream__(self):
        """Return the protocol's version, 0, and the handle as an integer."""
        if is_closed(self):
            self.refuse_closed()
        return 0, <uintptr_t>self._pointer

    def __eq__(self, other):
        if not isinstance(other, Stream):
            return NotImplemented
        if self.is_closed or other.is_closed:
            return self is other
        return self._pointer == (<Stream>other)._pointer

    def __hash__(self):
        return hash(<uintptr_t>self._pointer)

    def __repr__(self):
        handle = 0 if self.is_closed else <uintptr_t>self._pointer
        return f"<Stream handle={handle:#x}>"

    def __reduce__(self):
        raise TypeError("a Stream belongs to one process and cannot be pickled")


cdef tuple options_of(Stream stream):
    """Its flags and its priority."""
    cdef unsigned int flags = 0
    cdef int priority = 0
    if stream._options is not None and not is_closed(stream):
        return stream._options
    enter(stream)
    try:
        with nogil:
            check(cydriver.cuStreamGetFlags(stream._pointer, &flags), "cuStreamGetFlags")
            check(cydriver.cuStreamGetPriority(stream._pointer, &priority), "cuStreamGetPriority")
    finally:
        leave(stream)
    options = flags & cydriver.CU_STREAM_NON_BLOCKING, priority
    # Written once, because other threads read it without a lock.
    with cython.critical_section(stream):
        if stream._options is None:
            stream._options = options
    return options


cdef object handle_class = None
cdef Stream legacy = borrow_stream(<cydriver.CUstream><uintptr_t>1, None)
cdef Stream per_thread = borrow_stream(<cydriver.CUstream><uintptr_t>2, None)
LEGACY_DEFAULT_STREAM = legacy
PER_THREAD_DEFAULT_STREAM = per_thread


cdef Stream default_stream():
    cdef const char* setting = getenv("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM")
    return per_thread if setting != NULL and atoi(setting) else legacy


# Holds the GraphBuilder. Unlike a thread's variable, it is right in coroutines too.
cdef object block_variable = PyContextVar_New("cuda.core.graph_builder", NULL)
builder_of_block = block_variable


cdef Stream stream_of_block():
    if not any_builder_is_capturing():
        return None
    builder = get_value(block_variable)
    # A task that was started in the block keeps the value after the block has ended.
    return None if builder is None or builder._block is None else as_stream(builder)


cdef bint null_is_per_thread = default_stream() is per_thread


cdef inline bint is_per_thread(cydriver.CUstream handle) noexcept:
    return <size_t>handle == PER_THREAD_STREAM or (handle == NULL and null_is_per_thread)


include "stream_makers.pxi"


cdef int record_existing(Stream stream, Event event) except -1:
    enter(event)
    try:
        with nogil:
            check(cydriver.cuEventRecord(event._pointer, stream._pointer), "cuEventRecord")
    finally:
        leave(event)
    return 0


cdef int wait_for_event(Stream stream, Event event) except -1:
    enter(event)
    try:
        with nogil:
            check(
                cydriver.cuStreamWaitEvent(stream._pointer, event._pointer, 0), "cuStreamWaitEvent"
            )
    finally:
        leave(event)
    return 0


cdef int wait_for_stream(Stream stream, object other) except -1:
    if not is_stream_like(other):
        raise ValueError(
            "only an Event, a Stream or an object with __cuda_stream__ can be waited for, "
            f"got {type(other).__name__}"
        )
    cdef Stream producer = as_stream(other)
    enter(producer)
    try:
        mark = mark_stream(producer._pointer, producer.get_context())
        return wait_for_mark(stream._pointer, stream.get_context(), mark)
    finally:
        leave(producer)


cdef int provide_context(Stream stream, Entry* entry) except -1:
    cdef Context context
    try:
        context = stream.get_context()
        entry.pushed = enter_context_with_gil(context._pointer)
    except BaseException:
        leave(stream)
        raise
    if is_default_handle(stream._pointer):
        entry.key = <void*>NO_KEY if is_per_thread(stream._pointer) else <void*>context._pointer
    return 0


cdef CaptureState state_of_stream(cydriver.CUstream handle, Context context) except FAILED:
    cdef int pushed = 0
    cdef CaptureState state
    cdef bint needs_context = context is not None and is_default_handle(handle)
    with nogil:
        if needs_context:
            pushed = enter_context(context._pointer)
        state = capture_state(handle)
        leave_context(pushed)
    return state


cdef unsigned long long id_of_stream(cydriver.CUstream handle, Context context) except? 0:
    cdef int pushed = 0
    cdef unsigned long long number = 0
    cdef cydriver.CUresult status
    cdef bint needs_context = context is not None and is_default_handle(handle)
    with nogil:
        if needs_context:
            pushed = enter_context(context._pointer)
        status = cydriver.cuStreamGetId(handle, &number)
        leave_context(pushed)
    check(status, "cuStreamGetId")
    return number + 1  # 0 stands for none


cpdef bint any_builder_is_capturing() noexcept:
    return read_counter(&capturing_builders) != 0


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (Stream,))
