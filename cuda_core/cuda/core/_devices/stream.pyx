"""Streams: ordered queues of work for a device."""

cimport cython
from libc.stdint cimport uintptr_t
from libc.stdlib cimport atoi, getenv

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport begin_wait, check, end_wait
from cuda.core._base.lifetime.gate cimport GATE_CLOSED, GATE_OPEN, gate_close, gate_is_closed, gate_join
from cuda.core._base.lifetime.keep_alive cimport (
    Destroyer,
    destroy_handle,
    is_capturing,
    keep_until,
    keep_with_capture,
    release_finished,
)
from cuda.core._base.vectorcall cimport class_defines
from cuda.core._devices.context cimport (
    Context,
    as_priority,
    current_context,
    enter_context,
    leave_context,
    wrap_context,
)
from cuda.core._devices.event cimport Event, SpareEvent, event_flags, new_event

from cuda.core._base.options import as_options


@cython.no_gc_clear
cdef class Stream:
    """A queue of work that runs in order. Get one from `Device.create_stream` or `from_handle`."""

    def __cinit__(self):
        self._gate = GATE_CLOSED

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

    def _keep(self, payload):
        """Keep `payload` until the work queued so far, or the graph being captured, is done."""
        cdef Event finished
        release_finished()
        hold_stream(self)
        try:
            if is_capturing(self._pointer):
                keep_with_capture(payload, self._pointer)
            else:
                finished = self.record_new(cydriver.CU_EVENT_DISABLE_TIMING)
                keep_until((payload, finished), finished._pointer, self._pointer)
        finally:
            release_stream(self)

    cdef int destroy(self, bint explicit) except -1:
        cdef Destroyer destroy = <Destroyer>cydriver.cuStreamDestroy
        try:
            if self._owned:
                self._owned = False
                destroy_handle(destroy, self._pointer, "cuStreamDestroy", explicit, self._context)
        finally:
            if self._holds_owner:
                self._holds_owner = False
                release_stream(<Stream>self._owner)
            self._spare = self._context = self._owner = None
        return 0

    cdef Context get_context(self):
        cdef cydriver.CUcontext handle = NULL
        if self._context is not None:
            return self._context
        if is_default_handle(self._pointer):
            return current_context()
        with nogil:
            check(cydriver.cuStreamGetCtx(self._pointer, &handle), "cuStreamGetCtx")
        context = wrap_context(handle, -1)
        # Written once, because other threads read it without a lock.
        with cython.critical_section(self):
            if self._context is None:
                self._context = context
        return context

    cdef Event record_new(self, unsigned int flags):
        cdef Event event = new_event(self.get_context(), flags, self._spare)
        with nogil:
            check(cydriver.cuEventRecord(event._pointer, self._pointer), "cuEventRecord")
        return event

    def close(self):
        """Destroy the stream, or let go of a borrowed one. Queued work still runs."""
        if self is not legacy and self is not per_thread and gate_close(&self._gate):
            self.destroy(True)

    def sync(self):
        """Wait until the work in the stream has finished."""
        cdef cydriver.CUresult status
        hold_stream(self)
        try:
            begin_wait()
            with nogil:
                status = cydriver.cuStreamSynchronize(self._pointer)
            end_wait(status, "cuStreamSynchronize")
        finally:
            release_stream(self)
        release_finished()

    def record(self, event=None, options=None):
        """Record `event`, or a new Event made with `options`, after the work queued so far."""
        hold_stream(self)
        try:
            if event is None:
                return self.record_new(event_flags(options))
            if not isinstance(event, Event):
                raise TypeError(f"event must be an Event, got {describe_mistake(event)}")
            record_existing(self, <Event>event)
            return event
        finally:
            release_stream(self)

    def wait(self, event_or_stream):
        """Make later work wait for an Event, or for the work now in another stream."""
        hold_stream(self)
        try:
            if isinstance(event_or_stream, Event):
                wait_for_event(self, <Event>event_or_stream)
            else:
                wait_for_stream(self, event_or_stream)
        finally:
            release_stream(self)

    def create_graph_builder(self):
        """Create a GraphBuilder that captures this stream."""
        from cuda.core.graph import GraphBuilder

        return GraphBuilder._create(as_stream(self), False)

    @property
    def is_closed(self):
        """True after `close()`."""
        return gate_is_closed(&self._gate)

    @property
    def handle(self):
        """The `CUstream`, null once closed."""
        global handle_class
        if handle_class is None:
            from cuda.bindings.driver import CUstream

            handle_class = CUstream
        return handle_class(0 if gate_is_closed(&self._gate) else <uintptr_t>self._pointer)

    @property
    def is_nonblocking(self):
        """True if the stream does not synchronise with the legacy default stream."""
        cdef unsigned int flags = 0
        hold_stream(self)
        try:
            with nogil:
                check(cydriver.cuStreamGetFlags(self._pointer, &flags), "cuStreamGetFlags")
        finally:
            release_stream(self)
        return (flags & cydriver.CU_STREAM_NON_BLOCKING) != 0

    @property
    def priority(self):
        """The stream's priority. Lower numbers run sooner."""
        cdef int priority = 0
        hold_stream(self)
        try:
            with nogil:
                check(cydriver.cuStreamGetPriority(self._pointer, &priority), "cuStreamGetPriority")
        finally:
            release_stream(self)
        return priority

    @property
    def context(self):
        """The stream's Context. For a default stream, the current one."""
        hold_stream(self)
        try:
            return self.get_context().copy()
        finally:
            release_stream(self)

    @property
    def device(self):
        """The stream's Device. For a default stream, the current one."""
        from cuda.core._devices.device import Device

        return Device(self.context._device_id)

    @property
    def resources(self):
        """The multiprocessors and work queues that the stream's context may use."""
        return self.context.resources

    def __cuda_stream__(self):
        """Return the protocol's version, 0, and the handle as an integer."""
        if gate_is_closed(&self._gate):
            raise_closed_stream()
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


cdef object handle_class = None
cdef Stream legacy = borrow_stream(<cydriver.CUstream><uintptr_t>1, None)
cdef Stream per_thread = borrow_stream(<cydriver.CUstream><uintptr_t>2, None)
LEGACY_DEFAULT_STREAM = legacy
PER_THREAD_DEFAULT_STREAM = per_thread


cdef Stream default_stream():
    cdef const char* setting = getenv("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM")
    return per_thread if setting != NULL and atoi(setting) else legacy


cdef int raise_closed_stream() except -1:
    raise RuntimeError("Stream has been closed")


cdef bint is_handle_like(object handle) except -1:
    if hasattr(handle, "getPtr"):
        return type(handle).__name__ in ("CUstream", "cudaStream_t")
    # int() alone would also cut the fraction off a number.
    return hasattr(handle, "__index__") or (
        hasattr(handle, "__int__") and not hasattr(handle, "__float__")
    )


cdef cydriver.CUstream as_handle(object handle, str name) except? NULL:
    if type(handle) is not int:
        if not is_handle_like(handle):
            raise TypeError(f"{name} must be an integer, got {type(handle).__name__}")
        handle = int(handle)
    try:
        return <cydriver.CUstream><uintptr_t>handle
    except OverflowError:
        raise OverflowError(f"{name} is not an address: {handle}") from None


cdef Stream borrow_stream(cydriver.CUstream handle, object owner):
    cdef Stream stream = Stream.__new__(Stream)
    stream._pointer = handle
    stream._owner = owner
    stream._gate = GATE_OPEN
    return stream


cdef Stream share_stream(Stream stream):
    if gate_is_closed(&stream._gate):
        raise_closed_stream()
    return reopen_stream(stream)


cdef Stream reopen_stream(Stream stream):
    cdef Stream twin = borrow_stream(stream._pointer, stream)
    if not gate_join(&stream._gate):
        raise_closed_stream()
    twin._holds_owner = True
    twin._context = stream._context
    twin._builds_graph = stream._builds_graph
    return twin


cdef Stream adopt_stream(cydriver.CUstream handle, Context context):
    cdef Stream stream = borrow_stream(handle, None)
    stream._owned = True
    stream._context = context.copy()
    stream._context._closed = False  # a primary context that another thread has just closed
    stream._spare = SpareEvent.__new__(SpareEvent)
    stream._spare._context = stream._context
    return stream


cdef Stream new_stream(Context context, object options):
    cdef unsigned int flags = cydriver.CU_STREAM_NON_BLOCKING
    cdef int priority = 0
    cdef cydriver.CUstream handle = NULL
    cdef cydriver.CUresult status
    cdef int pushed
    if options is not None:
        from cuda.core._devices.options import StreamOptions

        options = as_options(StreamOptions, options)
        if not options.nonblocking:
            flags = cydriver.CU_STREAM_DEFAULT
        if options.priority is not None:
            with context._activate():
                priority = as_priority(options.priority)
    green = context._green
    if green is not None:
        if flags != cydriver.CU_STREAM_NON_BLOCKING:
            raise ValueError("a green context's streams must be nonblocking")
        return Stream._adopt(green.create_stream(flags, priority), context)
    with nogil:
        pushed = enter_context(context._pointer)
        status = cydriver.cuStreamCreateWithPriority(&handle, flags, priority)
        leave_context(pushed)
    check(status, "cuStreamCreateWithPriority")
    return adopt_stream(handle, context)


cdef bint is_stream_like(object obj) except -1:
    return class_defines(obj, "_as_stream") or hasattr(obj, "__cuda_stream__")


cdef str describe_mistake(object obj):
    name = type(obj).__name__
    is_options = name in ("dict", "StreamOptions", "EventOptions")
    return f"{name}: pass options as options=" if is_options else name


cdef Stream convert_stream(object obj):
    if isinstance(obj, Stream):
        if gate_is_closed(&(<Stream>obj)._gate):
            raise_closed_stream()
        return <Stream>obj
    if obj is None:
        raise TypeError("stream must not be None: pass Device().default_stream to use that one")
    if not is_stream_like(obj):
        raise TypeError(
            "stream must be a Stream, a GraphBuilder or have __cuda_stream__, "
            f"got {describe_mistake(obj)}"
        )
    if class_defines(obj, "_as_stream"):
        return as_stream(obj._as_stream())
    answer = obj.__cuda_stream__
    if callable(answer):
        answer = answer()
    if not isinstance(answer, (tuple, list)) or len(answer) != 2 or answer[0] != 0:
        raise RuntimeError(
            f"{type(obj).__name__}.__cuda_stream__ must return (0, handle), got {answer!r}"
        )
    return borrow_stream(as_handle(answer[1], "the handle from __cuda_stream__"), obj)


def to_stream(obj):
    """Return the open Stream for a Stream, a GraphBuilder or an object with `__cuda_stream__`."""
    return as_stream(obj)


cdef int record_existing(Stream stream, Event event) except -1:
    event.hold()
    try:
        with nogil:
            check(cydriver.cuEventRecord(event._pointer, stream._pointer), "cuEventRecord")
    finally:
        event.release()
    return 0


cdef int wait_for_event(Stream stream, Event event) except -1:
    event.hold()
    try:
        with nogil:
            check(
                cydriver.cuStreamWaitEvent(stream._pointer, event._pointer, 0), "cuStreamWaitEvent"
            )
    finally:
        event.release()
    return 0


cdef int wait_for_stream(Stream stream, object other) except -1:
    if not is_stream_like(other):
        raise ValueError(
            "only an Event, a Stream or an object with __cuda_stream__ can be waited for, "
            f"got {type(other).__name__}"
        )
    cdef Stream producer = as_stream(other)
    hold_stream(producer)
    try:
        return order_after(stream, producer._pointer, producer.get_context())
    finally:
        release_stream(producer)


cdef int order_after(Stream consumer, cydriver.CUstream producer, Context context) except -1:
    cdef SpareEvent spare = consumer._spare
    if spare is not None and spare._context._pointer != context._pointer:
        spare = None
    cdef Event event = new_event(context, cydriver.CU_EVENT_DISABLE_TIMING, spare)
    cdef cydriver.CUresult status
    cdef int pushed = 0
    with nogil:
        if is_default_handle(producer):
            pushed = enter_context(context._pointer)
        status = cydriver.cuEventRecord(event._pointer, producer)
        leave_context(pushed)
        check(status, "cuEventRecord")
        check(cydriver.cuStreamWaitEvent(consumer._pointer, event._pointer, 0), "cuStreamWaitEvent")
    return 0
