"""Events: points in a stream's work that can be waited for and timed."""

cimport cython
from libc.stdint cimport uintptr_t
from libc.string cimport memcpy

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_options
from cuda.core._base.errors cimport begin_wait, check, end_wait, initialize_driver
from cuda.core._base.lifetime.atomics cimport replace_pointer, swap_pointer
from cuda.core._base.lifetime.counted cimport (
    Destroyer,
    as_hold,
    close_counted,
    destroy_handle,
    enter,
    is_closed,
    leave,
    open_counted,
)
from cuda.core._base.lifetime.keep_alive cimport release_finished
from cuda.core._devices.context cimport Context, current_context, enter_context, leave_context


cdef object CUevent = None, Device = None, EventOptions = None  # imported on first use


cdef inline int destroy_event(void* handle, bint explicit, Context context) except -1:
    cdef Destroyer destroy = <Destroyer>cydriver.cuEventDestroy
    return destroy_handle(destroy, handle, "cuEventDestroy", explicit, context)


@cython.final
@cython.no_gc
cdef class SpareEvent:
    """A stream's one unused event, which saves `record()` from creating and destroying another."""

    def __dealloc__(self):
        if self._pointer != NULL:
            destroy_event(self._pointer, False, self._context)


@cython.no_gc
cdef class Event(Counted):
    """A point in a stream's work. Get one from `Stream.record` or `Device.create_event`.

    `end - start` is the time in milliseconds between two events that have timing enabled.
    """

    def __init__(self, *args, **kwargs):
        raise RuntimeError("an Event cannot be made directly: use Stream.record()")

    def __dealloc__(self):
        if not self._owned:
            return
        if self._spare is None or not replace_pointer(&self._spare._pointer, NULL, self._pointer):
            destroy_event(self._pointer, False, self._context)

    @staticmethod
    def _borrow(uintptr_t handle, owner=None):
        cdef Event event = Event.__new__(Event)
        event._pointer = <cydriver.CUevent>handle
        event._flags = cydriver.CU_EVENT_DISABLE_TIMING
        event._owner = owner
        open_counted(event)
        return event

    def _hold(self):
        enter(self)
        return as_hold(self, <uintptr_t>self._pointer)

    cdef int destroy(self, bint explicit) except -1:
        try:
            if self._owned:
                self._owned = False
                destroy_event(self._pointer, explicit, self._context)
        finally:
            self._context = self._spare = self._owner = None
        return 0

    def close(self):
        """Destroy the event. Closing it again does nothing."""
        close_counted(self, True)

    def sync(self):
        """Wait until the work before the event has finished."""
        cdef cydriver.CUresult status
        enter(self)
        try:
            begin_wait()
            with nogil:
                status = cydriver.cuEventSynchronize(self._pointer)
            end_wait(status, "cuEventSynchronize")
        finally:
            leave(self)
        release_finished()

    def __await__(self):
        """`await event` is `sync()` that lets other asyncio tasks run meanwhile."""
        from cuda.core._devices.awaiting import until_done

        return until_done(self).__await__()

    @property
    def is_done(self):
        """True if the work before the event has finished."""
        cdef cydriver.CUresult status
        enter(self)
        try:
            with nogil:
                status = cydriver.cuEventQuery(self._pointer)
        finally:
            leave(self)
        if status == cydriver.CUDA_ERROR_NOT_READY:
            return False
        check(status, "cuEventQuery")
        return True

    def __sub__(self, other):
        if not isinstance(other, Event):
            return NotImplemented
        enter(self)
        try:
            return elapsed_since(<Event>other, self)
        finally:
            leave(self)

    @property
    def is_closed(self):
        """True after `close()`."""
        return is_closed(self)

    @property
    def is_timing_enabled(self):
        """True if the event can be subtracted from another."""
        return not self._flags & cydriver.CU_EVENT_DISABLE_TIMING

    @property
    def is_blocking_sync(self):
        """True if `sync()` sleeps instead of spinning."""
        return (self._flags & cydriver.CU_EVENT_BLOCKING_SYNC) != 0

    @property
    def is_ipc_enabled(self):
        """True if the event can be sent to another process."""
        return (self._flags & cydriver.CU_EVENT_INTERPROCESS) != 0

    @property
    def handle(self):
        """The `CUevent`, null once closed."""
        global CUevent
        if CUevent is None:
            from cuda.bindings.driver import CUevent
        return CUevent(0 if self.is_closed else <uintptr_t>self._pointer)

    @property
    def context(self):
        """The event's Context, or None if it was not created through cuda.core."""
        enter(self)
        context = self._context
        leave(self)
        if context is not None:
            context = context.copy()
            context._closed = False  # the wrapper of a primary context is shared with its Device
        return context

    @property
    def device(self):
        """The event's Device, or None if it was not created through cuda.core."""
        global Device
        if Device is None:
            from cuda.core._devices.device import Device
        context = self.context
        return None if context is None else Device(context._device_id)

    @property
    def ipc_descriptor(self):
        """What `from_ipc_descriptor` needs in another process. It can be pickled."""
        cdef cydriver.CUipcEventHandle exported
        if not self._flags & cydriver.CU_EVENT_INTERPROCESS:
            raise RuntimeError("this Event cannot be shared: record it with ipc_enabled=True")
        enter(self)
        try:
            if self._descriptor is None:
                from cuda.core._devices.event_descriptor import IPCEventDescriptor

                with self.context._activate(), nogil:
                    check(
                        cydriver.cuIpcGetEventHandle(&exported, self._pointer),
                        "cuIpcGetEventHandle",
                    )
                made = IPCEventDescriptor(
                    (<char*>&exported)[:sizeof(exported)],
                    self.is_blocking_sync,
                    self._context._device_id,
                )
                with cython.critical_section(self):
                    if self._descriptor is None:
                        self._descriptor = made
            return self._descriptor
        finally:
            leave(self)

    @classmethod
    def from_ipc_descriptor(cls, ipc_descriptor):
        """Open an event of another process, in the current context."""
        from cuda.core._devices.event_descriptor import IPCEventDescriptor

        cdef cydriver.CUipcEventHandle exported
        cdef Event event = Event.__new__(Event)
        if not isinstance(ipc_descriptor, IPCEventDescriptor):
            raise TypeError(
                f"expected an Event's ipc_descriptor, got {type(ipc_descriptor).__name__}"
            )
        cdef bytes data = ipc_descriptor._data
        if len(data) != sizeof(exported):
            raise ValueError(f"ipc_descriptor holds {len(data)} bytes, not {sizeof(exported)}")
        memcpy(&exported, <char*>data, sizeof(exported))
        initialize_driver()
        event._context = current_context()
        with nogil:
            check(cydriver.cuIpcOpenEventHandle(&event._pointer, exported), "cuIpcOpenEventHandle")
        event._owned = True
        open_counted(event)
        event._flags = cydriver.CU_EVENT_INTERPROCESS | cydriver.CU_EVENT_DISABLE_TIMING
        if ipc_descriptor._blocking_sync:
            event._flags |= cydriver.CU_EVENT_BLOCKING_SYNC
        event._descriptor = ipc_descriptor
        return event

    def __reduce__(self):
        from cuda.core._devices.event_descriptor import open_event
        from cuda.core._pickles import as_call

        if not self.is_ipc_enabled:
            raise TypeError("only an Event with ipc_enabled=True can be pickled")
        return as_call(open_event, self.ipc_descriptor)

    def __eq__(self, other):
        if not isinstance(other, Event):
            return NotImplemented
        if self.is_closed or other.is_closed:
            return self is other
        return self._pointer == (<Event>other)._pointer

    def __hash__(self):
        return hash(<uintptr_t>self._pointer)

    def __repr__(self):
        handle = 0 if self.is_closed else <uintptr_t>self._pointer
        return f"<Event handle={handle:#x}>"


cdef object elapsed_since(Event start, Event end):
    cdef float milliseconds = 0
    cdef cydriver.CUresult status
    enter(start)
    try:
        with nogil:
            status = cydriver.cuEventElapsedTime(&milliseconds, start._pointer, end._pointer)
    finally:
        leave(start)
    if status == cydriver.CUDA_ERROR_NOT_READY:
        raise RuntimeError("an event has not happened yet: call sync() on both first")
    if status == cydriver.CUDA_ERROR_INVALID_HANDLE:
        if (start._flags | end._flags) & cydriver.CU_EVENT_DISABLE_TIMING:
            raise RuntimeError(
                "only timed events can be subtracted: record both with "
                "EventOptions(timing_enabled=True)"
            )
        raise RuntimeError("to subtract events, first record both, in one context")
    check(status, "cuEventElapsedTime")
    return milliseconds


cdef int event_flags(object options) except -1:
    global EventOptions
    if options is None:
        return cydriver.CU_EVENT_DISABLE_TIMING
    if EventOptions is None:
        from cuda.core._devices.options import EventOptions
    options = as_options(EventOptions, options)
    cdef int flags = 0
    if not options.timing_enabled:
        flags |= cydriver.CU_EVENT_DISABLE_TIMING
    if options.blocking_sync:
        flags |= cydriver.CU_EVENT_BLOCKING_SYNC
    if options.ipc_enabled:
        if options.timing_enabled:
            raise TypeError("an IPC-enabled event cannot have timing enabled")
        flags |= cydriver.CU_EVENT_INTERPROCESS
    return flags


cdef Event new_event(Context context, unsigned int flags, SpareEvent spare):
    """With `spare`, the event may have an earlier recording: the caller must record it at once."""
    cdef Event event = Event.__new__(Event)
    cdef cydriver.CUresult status
    cdef int pushed
    event._context = context if context._green is None else context.copy()
    event._flags = flags
    if spare is not None and flags == cydriver.CU_EVENT_DISABLE_TIMING:
        event._spare = spare
        event._pointer = <cydriver.CUevent>swap_pointer(&spare._pointer, NULL)
    if event._pointer == NULL:
        with nogil:
            pushed = enter_context(context._pointer)
            status = cydriver.cuEventCreate(&event._pointer, flags)
            leave_context(pushed)
        check(status, "cuEventCreate")
    event._owned = True
    open_counted(event)
    return event


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (Event,))
