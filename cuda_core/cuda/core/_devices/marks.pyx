"""Marks: the events with which cuda.core orders streams. Users never see them."""

cimport cython
from libc.stdint cimport uintptr_t

from cuda.core._base.errors cimport begin_wait, check, end_wait
from cuda.core._base.lifetime.counted cimport Destroyer, destroy_handle
from cuda.core._base.lifetime.keep_alive cimport relax_capture_mode, restore_capture_mode
from cuda.core._devices.context cimport enter_context, is_ours, is_primary, leave_context, primary_context

cdef dict supplies_by_device = {}
cdef object record_context = None  # cuCtxRecordEvent, or False before CUDA 12.5


@cython.final
@cython.no_gc
cdef class Supplies:
    """The spare events and the relay stream of a primary context. A reset destroys them."""


cdef inline bint has_survived(cydriver.CUcontext context, unsigned long long known) except -1 nogil:
    cdef unsigned long long present = 0
    return context == NULL or (cydriver.cuCtxGetId(context, &present) == cydriver.CUDA_SUCCESS and present == known)


cdef Supplies supplies_of(Context primary):
    cdef unsigned long long present = 0
    cdef Supplies supplies
    with nogil:
        check(cydriver.cuCtxGetId(primary._pointer, &present), "cuCtxGetId")
    # Looked up only now, so that threads that come first together do not each make one.
    with cython.critical_section(supplies_by_device):
        supplies = supplies_by_device.get(primary._device_id)
        if supplies is None or supplies.context_id != present:
            supplies = Supplies.__new__(Supplies)
            supplies.context, supplies.context_id = primary, present
            supplies_by_device[primary._device_id] = supplies
    return supplies


def spare_event_count():
    """How many events are kept for reuse, and so are no leak."""
    return sum([(<Supplies>supplies).event_count for supplies in supplies_by_device.values()])


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Mark:
    """A point in a stream's work."""

    def __dealloc__(self):
        cdef Supplies supplies = self.supplies
        if self.event == NULL:
            return
        if supplies is not None:
            with cython.critical_section(supplies):
                if supplies.event_count < SPARE_EVENTS:
                    supplies.events[supplies.event_count] = self.event
                    supplies.event_count += 1
                    return
            if supplies is not supplies_by_device.get(supplies.context._device_id):
                return
        destroy_handle(<Destroyer>cydriver.cuEventDestroy, self.event, "cuEventDestroy", False, self.context)

    cdef bint is_done(self) except -1:
        cdef cydriver.CUcontext context = NULL
        cdef unsigned long long known = origin(self, &context)
        cdef bint done = True
        with nogil:
            mode = relax_capture_mode()
            if has_survived(context, known):
                done = cydriver.cuEventQuery(self.event) != cydriver.CUDA_ERROR_NOT_READY
            restore_capture_mode(mode)
        return done

    cdef int sync(self) except -1:
        cdef cydriver.CUcontext context = NULL
        cdef unsigned long long known = origin(self, &context)
        cdef cydriver.CUresult status = cydriver.CUDA_SUCCESS
        begin_wait()
        with nogil:
            mode = relax_capture_mode()
            if has_survived(context, known):
                status = cydriver.cuEventSynchronize(self.event)
            restore_capture_mode(mode)
        return end_wait(status, "cuEventSynchronize")


cdef inline unsigned long long origin(Mark mark, cydriver.CUcontext* context) noexcept:
    """The primary context whose reset would destroy the mark's event, and its id."""
    if mark.supplies is None:
        return 0
    context[0] = mark.context._pointer
    return mark.supplies.context_id


cdef Mark new_mark(Context context):
    cdef Mark mark = Mark.__new__(Mark)
    cdef Supplies supplies
    cdef cydriver.CUresult status
    cdef int pushed
    mark.context = context if context._green is None else context.copy()
    if is_primary(context):
        mark.supplies = supplies = supplies_of(context)
        with cython.critical_section(supplies):
            if supplies.event_count:
                supplies.event_count -= 1
                mark.event = supplies.events[supplies.event_count]
                return mark
    with nogil:
        pushed = enter_context(context._pointer)
        status = cydriver.cuEventCreate(&mark.event, cydriver.CU_EVENT_DISABLE_TIMING)
        leave_context(pushed)
    check(status, "cuEventCreate")
    return mark


cdef Mark mark_stream(cydriver.CUstream stream, Context context):
    cdef Mark mark = new_mark(context)
    cdef cydriver.CUresult status
    cdef int pushed = 0
    with nogil:
        if is_default_handle(stream):
            pushed = enter_context(context._pointer)
        status = cydriver.cuEventRecord(mark.event, stream)
        leave_context(pushed)
    check(status, "cuEventRecord")
    return mark


cdef int wait_for_mark(cydriver.CUstream stream, Context context, Mark mark) except -1:
    cdef cydriver.CUcontext marked = NULL
    cdef unsigned long long known = origin(mark, &marked)
    cdef cydriver.CUresult status = cydriver.CUDA_SUCCESS
    cdef int pushed = 0
    with nogil:
        if has_survived(marked, known):
            if is_default_handle(stream):
                pushed = enter_context(context._pointer)
            status = cydriver.cuStreamWaitEvent(stream, mark.event, 0)
            leave_context(pushed)
    return check(status, "cuStreamWaitEvent")


cdef cydriver.CUstream relay_stream(Context primary) except NULL:
    cdef Supplies supplies = supplies_of(primary)
    cdef cydriver.CUstream made = NULL
    cdef cydriver.CUresult status
    cdef int pushed
    if supplies.relay == NULL:
        with nogil:
            pushed = enter_context(primary._pointer)
            status = cydriver.cuStreamCreate(&made, cydriver.CU_STREAM_NON_BLOCKING)
            leave_context(pushed)
        check(status, "cuStreamCreate")
        with cython.critical_section(supplies):
            if supplies.relay == NULL:
                supplies.relay, made = made, NULL
        if made != NULL:
            destroy_handle(<Destroyer>cydriver.cuStreamDestroy, made, "cuStreamDestroy", False, None)
    return supplies.relay


cdef Mark lasting(Mark mark):
    if mark.supplies is not None or is_ours(mark.context):
        return mark
    cdef Context primary = primary_context(mark.context._device_id)
    cdef cydriver.CUstream relay = relay_stream(primary)
    wait_for_mark(relay, primary, mark)
    return mark_stream(relay, primary)


cdef Mark mark_device(int device_id):
    global record_context
    if record_context is None:
        from cuda.bindings import driver
        from cuda.core._base.driver_functions import supports

        record_context = supports(12050) and driver.cuCtxRecordEvent
    cdef Context primary = primary_context(device_id)
    cdef Mark mark = new_mark(primary)
    if record_context:
        check(record_context(<uintptr_t>primary._pointer, <uintptr_t>mark.event)[0], "cuCtxRecordEvent")
    else:
        with primary._activate(), nogil:
            check(cydriver.cuCtxSynchronize(), "cuCtxSynchronize")
    return mark
