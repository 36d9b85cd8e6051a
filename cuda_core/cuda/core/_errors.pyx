"""Raising driver errors from C, initialisation, and what a fork changes."""

from cuda.bindings cimport cydriver

from cuda.core._calls cimport Py_IsFinalizing


cdef extern from "<pthread.h>":
    ctypedef void (*ForkHandler)() noexcept nogil
    int pthread_atfork(ForkHandler prepare, ForkHandler parent, ForkHandler child)


cdef bint initialized = False
cdef bint forked = False
cdef bint inherited = False


cdef void note_fork() noexcept nogil:
    global forked, inherited
    forked = True
    inherited = initialized


pthread_atfork(NULL, NULL, note_fork)


cdef object make_error(cydriver.CUresult status, const char* call):
    from cuda.core._error_messages import driver_error

    return driver_error(<int>status, call.decode())


cdef int raise_driver_error(cydriver.CUresult status, const char* call) except -1 nogil:
    with gil:
        raise make_error(status, call)


cdef void warn(cydriver.CUresult status, const char* call) noexcept:
    import warnings

    from cuda.core._exceptions import CUDAWarning

    warnings.warn(str(make_error(status, call)), CUDAWarning, stacklevel=1)


cdef void warn_on_failure(cydriver.CUresult status, const char* call) noexcept nogil:
    if status == cydriver.CUDA_SUCCESS or Py_IsFinalizing():
        return
    # In these two cases the resource has already gone with its context.
    if status in (cydriver.CUDA_ERROR_DEINITIALIZED, cydriver.CUDA_ERROR_CONTEXT_IS_DESTROYED):
        return
    with gil:
        warn(status, call)


cdef int initialize_driver() except -1:
    global initialized
    if not initialized or inherited:
        with nogil:
            check(cydriver.cuInit(0), "cuInit")
        initialized = True
    return 0


cdef bint inherited_by_fork() noexcept nogil:
    return inherited


def ensure_initialized():
    """Call cuInit, once per process."""
    initialize_driver()


def is_forked_child():
    """True in a child forked after cuda.core had initialised the driver."""
    return inherited


def was_forked():
    """True in any forked child, whoever initialised the driver."""
    return forked
