"""Running a function on the host in the order of a stream."""

import sys

cimport cython
from cpython.buffer cimport PyObject_CheckBuffer
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.number cimport PyNumber_Index
from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport refuse_resumable
from cuda.core._base.errors cimport check, count_host_function
from cuda.core._base.lifetime.keep_alive cimport Kept, keep, release_soon
from cuda.core._base.vectorcall cimport Py_IsFinalizing
from cuda.core._devices.ordering cimport Work
from cuda.core._devices.stream cimport Stream, as_stream

from cuda.bindings._support.for_core import callbacks, expect_callbacks

ctypedef void (*HostFunction)(void*) noexcept nogil


cdef struct Call:
    HostFunction function
    void* data
    Kept* kept
    int batch


cdef struct Copy:
    void* target
    const void* source
    size_t size


# The bindings wait at exit for the host functions that these count, and then keep the rest out.
cdef bint (*begin_callback)() noexcept nogil
cdef void (*end_callback)() noexcept nogil
cdef int (*count_queued)() noexcept nogil
cdef void (*count_finished)(int batch) noexcept nogil

cdef uintptr_t[4] guard = callbacks.guard_functions()
begin_callback = <bint (*)() noexcept nogil><void*>guard[0]
end_callback = <void (*)() noexcept nogil><void*>guard[1]
count_queued = <int (*)() noexcept nogil><void*>guard[2]
count_finished = <void (*)(int) noexcept nogil><void*>guard[3]


cdef void copy_on_host(void* data) noexcept nogil:
    cdef Copy copy
    memcpy(&copy, data, sizeof(copy))
    memcpy(copy.target, copy.source, copy.size)


COPY_FUNCTION = <uintptr_t><void*>copy_on_host


cdef void host_callback(void* function) noexcept with gil:
    (<object>function)()


cdef bint begin_call() noexcept nogil:
    if not begin_callback():
        return False
    count_host_function(1)
    return True


cdef void end_call() noexcept nogil:
    count_host_function(-1)
    end_callback()


cdef void call_python(void* function) noexcept nogil:
    if begin_call():
        host_callback(function)
        end_call()


cdef void call_once(void* data) noexcept nogil:
    cdef Call* call = <Call*>data
    if begin_call():
        call.function(call.data)
        release_soon(call.kept)
        end_call()
    count_finished(call.batch)
    free(call)


def python_callable_at(uintptr_t function, uintptr_t data):
    """The Python callable of a live HostCallback with these addresses; None for a C function."""
    return <object><void*>data if function == <uintptr_t><void*>call_python else None


def address_of(memoryview view not None):
    """The address of a view's first byte."""
    return <uintptr_t>PyMemoryView_GET_BUFFER(view).buf


@cython.final
cdef class HostCallback:
    """A checked `fn` and `user_data` as a C function and its argument, valid while this lives."""

    cdef readonly uintptr_t function
    cdef readonly uintptr_t data
    cdef tuple owners
    cdef object user_data

    def __cinit__(self, fn, user_data=None, *, bint is_counted=False):
        expect_callbacks()
        if not is_counted:
            callbacks.expect_uncounted()
        # Another thread may be halfway through importing ctypes.
        if not isinstance(fn, getattr(sys.modules.get("ctypes"), "_CFuncPtr", ())):
            if not callable(fn):
                raise TypeError(f"fn must be callable, got {type(fn).__name__}")
            refuse_resumable(fn, "fn")
            if user_data is not None:
                raise ValueError("a Python function takes no user_data: bind it with functools.partial")
            self.function = <uintptr_t><void*>call_python
            self.data = <uintptr_t><void*>fn
            self.owners = (fn,)
            return

        import ctypes

        if fn.restype is not None or tuple(fn.argtypes or ()) != (ctypes.c_void_p,):
            raise TypeError(
                "a ctypes callback must match CUhostFn, void (*)(void *), but has "
                f"restype={fn.restype!r} and argtypes={fn.argtypes!r}"
            )
        self.function = ctypes.cast(fn, ctypes.c_void_p).value or 0
        if not self.function:
            raise ValueError("fn is a null function pointer")
        copy = None
        if not PyObject_CheckBuffer(user_data) and hasattr(user_data, "__index__"):
            user_data = PyNumber_Index(user_data)
            if not 0 <= user_data < 1 << 64:
                raise OverflowError(f"user_data is not an address: {user_data}")
            self.data = user_data
        elif user_data is not None:
            try:
                copy = bytearray(memoryview(user_data).tobytes())
            except TypeError:
                raise TypeError(
                    f"user_data must be an address or bytes-like, got {type(user_data).__name__}"
                ) from None
            self.data = address_of(memoryview(copy)) if copy else 0
        if self.function == COPY_FUNCTION:
            if not self.data or (copy is not None and len(copy) != sizeof(Copy)):
                raise ValueError("HOST_COPY_FN requires user_data from pack_host_copy_args")
        self.owners = (fn, user_data, copy)
        self.user_data = user_data

    def _used_by(self, Work work not None, bint writes):
        work.hold(self)
        if hasattr(self.user_data, "_used_by"):
            work.use(self.user_data)


cdef int launch_once(Stream stream, HostCallback callback) except -1:
    cdef Kept* kept = keep(callback)
    cdef Call* call = <Call*>malloc(sizeof(Call))
    cdef cydriver.CUresult status = cydriver.CUDA_ERROR_UNKNOWN
    cdef int batch = count_queued()
    try:
        if call == NULL:
            raise MemoryError()
        call[0] = Call(<HostFunction><void*>callback.function, <void*>callback.data, kept, batch)
        with nogil:
            status = cydriver.cuLaunchHostFunc(stream._pointer, <cydriver.CUhostFn>call_once, call)
    finally:
        if status != cydriver.CUDA_SUCCESS:
            count_finished(batch)
            release_soon(kept)
            free(call)
    return check(status, "cuLaunchHostFunc")


def host_launch(stream, fn, *, user_data=None):
    """Run `fn` on a driver thread after the work now in `stream`, and before later work.

    `fn` is a callable without arguments, or a ctypes function of one `void *`. The latter gets
    `user_data`: an address, or a pointer to a copy of a bytes-like object. It must not call CUDA.
    An exception goes to `sys.unraisablehook`. Python's exit waits for `fn`.
    """
    if Py_IsFinalizing():
        raise RuntimeError("Python is shutting down, so a host function could never run")
    cdef Stream target = as_stream(stream)
    cdef HostCallback callback = HostCallback(fn, user_data, is_counted=True)
    cdef cydriver.CUhostFn function = <cydriver.CUhostFn><void*>callback.function
    cdef Work work = Work(target)
    with work:
        work.use(callback)
        if not work.is_captured:
            launch_once(target, callback)
            return
        callbacks.expect_uncounted()
        with nogil:
            check(
                cydriver.cuLaunchHostFunc(target._pointer, function, <void*>callback.data),
                "cuLaunchHostFunc",
            )
