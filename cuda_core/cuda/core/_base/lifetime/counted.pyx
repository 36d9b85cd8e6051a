"""A handle is counted: its owner, its children and each call in progress hold one count.

Whoever gives up the last count destroys the handle, so `close()` can race with any use.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport Py_DECREF, Py_INCREF

from cuda.core._base.errors cimport check, in_host_function, inherited_by_fork, is_already_gone, warn_on_failure
from cuda.core._base.lifetime.keep_alive cimport keep, relax_capture_mode, release_soon, restore_capture_mode
from cuda.core._base.vectorcall cimport Py_IsFinalizing

from warnings import warn

from cuda.core._base.exceptions import CUDAWarning


cdef extern from "Python.h":
    ctypedef int (*PendingCall)(void*) except -1
    int Py_AddPendingCall(PendingCall function, void* data)


cdef extern from "cuda/core/_base/platform.h":
    """static THREAD_LOCAL int destructors_here;"""
    int destructors_here


cdef class Counted:
    """Base of everything that owns a handle."""

    def __cinit__(self):
        self._count = 1

    cdef int destroy(self, bint explicit) except -1:
        return 0

    cdef int refuse_closed(self) except -1:
        raise RuntimeError(f"this {type(self).__name__} has been closed: make another")


@cython.final
@cython.no_gc_clear
cdef class Hold:
    """One count, until this object is dropped."""

    def __del__(self):
        if self.counted is not None and self.counted._destroys_in_python:
            counted, self.counted = self.counted, None
            leave(counted)

    def __dealloc__(self):
        if self.counted is not None:
            leave(self.counted)


cdef Hold as_hold(Counted entered, size_t handle):
    cdef Hold hold = Hold.__new__(Hold)
    hold.counted, hold.handle = entered, handle
    return hold


@cython.no_gc
cdef class Handle(Counted):
    """A handle of a class that is written in Python.

    Destroying it calls `release(value)`, and only then lets go of `needs`, even in a garbage cycle.
    """

    def __init__(self, size_t value, release, *needs):
        parts = release, needs
        Py_INCREF(parts)
        self.value, self.parts, self.label = value, <PyObject*>parts, "the handle"
        open_counted(self)

    def __dealloc__(self):
        destroy_in_python(self.value, &self.parts, self.is_disowned, False)

    cdef int destroy(self, bint explicit) except -1:
        return destroy_in_python(self.value, &self.parts, self.is_disowned, explicit)

    cdef int refuse_closed(self) except -1:
        raise RuntimeError(f"this {self.label} has been closed: make another")

    def hold(self):
        """Return a Hold, or raise if closed."""
        enter(self)
        return as_hold(self, self.value)

    def disown(self):
        """Leave destroying it to someone else."""
        self.is_disowned = True

    def close(self):
        close_counted(self, True)

    @property
    def is_closed(self):
        return is_closed(self)


cdef int destroy_in_python(size_t value, PyObject** slot, bint is_disowned, bint explicit) except -1:
    cdef cydriver.CUstreamCaptureMode mode
    if slot[0] == NULL:
        return 0
    release, needs = parts = <tuple>slot[0]
    slot[0] = NULL
    Py_DECREF(parts)
    if is_disowned or is_left_to_the_process(explicit):
        return 0
    if in_host_function():
        release_soon(keep(Handle(value, release, needs)))
        return 0
    begin_destructor()
    mode = relax_capture_mode()
    try:
        release(value)
    except BaseException as error:
        if explicit:
            raise
        report(error, None)
    finally:
        restore_capture_mode(mode)
        end_destructor()
    return 0


cdef inline bint is_left_to_the_process(bint explicit) noexcept:
    # Exit drops objects in any order, and the driver does not survive that in the middle of a capture.
    return inherited_by_fork() or (not explicit and Py_IsFinalizing())


@cython.final
@cython.internal
@cython.no_gc
cdef class LateDestruction:
    cdef Destroyer destroy
    cdef void* handle
    cdef const char* call
    cdef object needs

    def __dealloc__(self):
        destroy_handle(self.destroy, self.handle, self.call, False, self.needs)


cdef int destroy_handle(
    Destroyer destroy, void* handle, const char* call, bint explicit, object needs
) except -1:
    cdef cydriver.CUresult status
    cdef LateDestruction late
    if is_left_to_the_process(explicit):
        return 0
    if in_host_function():
        late = LateDestruction.__new__(LateDestruction)
        late.destroy, late.handle, late.call, late.needs = destroy, handle, call, needs
        release_soon(keep(late))
        return 0
    cdef cydriver.CUstreamCaptureMode mode = relax_capture_mode()
    try:
        with nogil:
            status = destroy(handle)
    finally:
        restore_capture_mode(mode)
    if explicit:
        return check(status, call)
    warn_on_failure(status, call)
    return 0


# What a signal's handler raised during a destructor. Only the main thread runs handlers.
cdef list interruptions = []


cdef int raise_interruption(void* unused) except -1:
    if interruptions and not destructors_here:
        error = interruptions[0]
        interruptions.clear()
        raise error
    return 0


cdef void begin_destructor() noexcept:
    global destructors_here
    destructors_here += 1
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        interruptions.append(error)


cdef void report(object error, object what) noexcept:
    if not isinstance(error, Exception):
        interruptions.append(error)
    elif not Py_IsFinalizing() and not is_already_gone(getattr(error, "status", None) or 0):
        warn(str(error) if what is None else f"could not free {what}: {error}", CUDAWarning)


cdef void end_destructor() noexcept:
    global destructors_here
    destructors_here -= 1
    if not destructors_here and interruptions:
        Py_AddPendingCall(raise_interruption, NULL)
