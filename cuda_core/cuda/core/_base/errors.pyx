"""Raising driver errors from C, initialisation, and what forks, waits and host functions change."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport PyThread_get_thread_ident
from libc.stdint cimport int64_t

from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.atomics cimport add_to_counter, read_counter
from cuda.core._base.vectorcall cimport Py_IsFinalizing

import sys
import warnings

from cuda.core._base.exceptions import CUDAWarning
from cuda.core._base.platform import register_at_fork

include "launch_history.pxi"


cdef extern from "cuda/core/_base/interrupts.h":
    void watch_interrupts(unsigned long main_thread_id)
    void set_waiting(bint waiting)


cdef extern from * nogil:
    """static THREAD_LOCAL int host_functions_here;"""
    int host_functions_here


cdef extern from "cuda/core/_base/platform.h":
    void after_fork_in_child(void (*handler)() noexcept nogil)


cdef bint initialized = False
cdef object for_core = None
cdef int64_t host_functions = 0  # in all threads; cheaper to read than the count of this one


cdef void note_fork() noexcept nogil:
    global inherited
    inherited |= initialized


def _before_fork():
    """An import in the child could wait for the lock of a thread that the child lacks."""
    global for_core
    from cuda.bindings._support import for_core


def _after_fork():
    """For a driver that another library initialised. `note_fork` runs sooner, before any destructor."""
    global inherited
    inherited |= <bint>for_core.driver_is_inherited()


after_fork_in_child(note_fork)
register_at_fork(before=_before_fork, after_in_child=_after_fork)


cdef int device_count = 0


cdef int count_devices() except -1:
    if device_count == 0:
        initialize_driver()
        with nogil:
            check(cydriver.cuDeviceGetCount(&device_count), "cuDeviceGetCount")
    return device_count


cdef object make_error(cydriver.CUresult status, const char* call):
    from cuda.core._base.error_messages import driver_error

    return driver_error(<int>status, call.decode())


cdef int raise_driver_error(cydriver.CUresult status, const char* call) except -1 nogil:
    with gil:
        raise make_error(status, call)


cdef void warn(cydriver.CUresult status, const char* call) noexcept:
    warnings.warn(str(make_error(status, call)), CUDAWarning, stacklevel=1)


cdef bint is_already_gone(int status) noexcept nogil:
    return status in (cydriver.CUDA_ERROR_DEINITIALIZED, cydriver.CUDA_ERROR_CONTEXT_IS_DESTROYED)


cdef void warn_on_failure(cydriver.CUresult status, const char* call) noexcept nogil:
    if status == cydriver.CUDA_SUCCESS or Py_IsFinalizing() or is_already_gone(status):
        return
    with gil:
        warn(status, call)


cdef int initialize_driver() except -1:
    global initialized
    if not initialized or inherited:
        with nogil:
            check(cydriver.cuInit(0), "cuInit")
        initialized = True
        watch_interrupts(main_thread_id())
    return 0


cdef unsigned long main_thread_id() except? 0:
    main_thread = getattr(sys.modules.get("threading"), "main_thread", None)
    return <unsigned long>PyThread_get_thread_ident() if main_thread is None else main_thread().ident


cdef bint in_host_function() noexcept nogil:
    return read_counter(&host_functions) != 0 and host_functions_here != 0


cdef void count_host_function(int change) noexcept nogil:
    global host_functions_here
    add_to_counter(&host_functions, change)
    host_functions_here += change


cdef int refuse_to_wait_in_host_function() except -1:
    if in_host_function():
        raise RuntimeError("a host function cannot wait for the GPU, which is waiting for it")
    return 0


cdef int begin_wait() except -1:
    refuse_to_wait_in_host_function()
    set_waiting(True)
    return 0


cdef int end_wait(cydriver.CUresult status, const char* call) except -1:
    set_waiting(False)
    # Here, because a destructor that ran first would swallow the KeyboardInterrupt.
    PyErr_CheckSignals()
    return check(status, call)


def ensure_initialized():
    """Call cuInit, once per process."""
    initialize_driver()


def is_forked_child():
    """True in a child forked after the driver had been initialised."""
    return inherited


def is_in_host_function():
    """True on the driver's thread while it runs a function from `host_launch` or a graph."""
    return in_host_function()
