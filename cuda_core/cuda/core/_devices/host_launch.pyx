"""Running a function on the host in the order of a stream."""

import atexit
import sys

cimport cython
from cpython.buffer cimport PyObject_CheckBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.number cimport PyNumber_Index
from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy
from posix.unistd cimport usleep

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport check, count_host_function, inherited_by_fork
from cuda.core._base.lifetime.gate cimport add_to_counter, read_counter
from cuda.core._base.lifetime.keep_alive cimport (
    Kept,
    is_capturing,
    keep,
    keep_with_capture,
    release_finished,
    release_soon,
)
from cuda.core._base.vectorcall cimport Py_IsFinalizing
from cuda.core._devices.stream cimport Stream, as_stream, hold_stream, release_stream

from cuda.bindings._support.marshal import expect_callbacks

ctypedef void (*HostFunction)(void*) noexcept nogil


cdef struct Call:
    HostFunction function
    void* data
    Kept* kept


cdef struct Copy:
    void* target
    const void* source
    size_t size


cdef enum:
    EXIT_PATIENCE_MS = 2000

cdef long queued = 0
cdef long running = 0
cdef long exiting = 0


cdef void copy_on_host(void* data) noexcept nogil:
    cdef Copy copy
    memcpy(&copy, data, sizeof(copy))
    memcpy(copy.target, copy.source, copy.size)


COPY_FUNCTION = <uintptr_t><void*>copy_on_host


cdef void host_callback(void* function) noexcept with gil:
    (<object>function)()


cdef bint begin_call() noexcept nogil:
    # Asking for the GIL during shutdown would end or hang the driver's thread.
    add_to_counter(&running, 1)
    if read_counter(&exiting) or Py_IsFinalizing():
        add_to_counter(&running, -1)
        return False
    count_host_function(1)
    return True


cdef void end_call() noexcept nogil:
    count_host_function(-1)
    add_to_counter(&running, -1)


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
    free(call)
    add_to_counter(&queued, -1)


cdef int finish_callbacks(int patience_ms) except -1:
    """Let running callbacks end, and give queued ones a moment: they may never start."""
    while not inherited_by_fork() and (
        read_counter(&running) or (read_counter(&queued) and patience_ms > 0)
    ):
        with nogil:
            usleep(1000)
        patience_ms -= patience_ms > 0
        PyErr_CheckSignals()
    return 0


@cython.final
@cython.internal
cdef class ExitHandler:
    """atexit drops its handlers once all have run, so the later ones can still queue callbacks."""

    cdef bint has_run

    def __call__(self):
        finish_callbacks(EXIT_PATIENCE_MS)
        self.has_run = True

    def __del__(self):
        if self.has_run:
            add_to_counter(&exiting, 1)
            finish_callbacks(0)


atexit.register(ExitHandler())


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

    def __cinit__(self, fn, user_data=None):
        expect_callbacks()
        # Another thread may be halfway through importing ctypes.
        if not isinstance(fn, getattr(sys.modules.get("_ctypes"), "CFuncPtr", ())):
            if not callable(fn):
                raise TypeError(f"fn must be callable, got {type(fn).__name__}")
            if user_data is not None:
                raise ValueError("user_data is only supported with ctypes function pointers")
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


cdef int launch_once(Stream stream, HostCallback callback) except -1:
    cdef Kept* kept = keep(callback)
    cdef Call* call = <Call*>malloc(sizeof(Call))
    cdef cydriver.CUresult status = cydriver.CUDA_ERROR_UNKNOWN
    add_to_counter(&queued, 1)
    try:
        if call == NULL:
            raise MemoryError()
        call[0] = Call(<HostFunction><void*>callback.function, <void*>callback.data, kept)
        with nogil:
            status = cydriver.cuLaunchHostFunc(stream._pointer, <cydriver.CUhostFn>call_once, call)
    finally:
        if status != cydriver.CUDA_SUCCESS:
            add_to_counter(&queued, -1)
            release_soon(kept)
            free(call)
    return check(status, "cuLaunchHostFunc")


def host_launch(stream, fn, *, user_data=None):
    """Run `fn` on a driver thread after the work now in `stream`, and before later work.

    `fn` is a callable without arguments, or a ctypes function of one `void *`. The latter gets
    `user_data`: an address, or a pointer to a copy of a bytes-like object. It must not call CUDA.
    An exception goes to `sys.unraisablehook`.
    """
    cdef Stream target = as_stream(stream)
    cdef HostCallback callback = HostCallback(fn, user_data)
    cdef cydriver.CUhostFn function = <cydriver.CUhostFn><void*>callback.function
    release_finished()
    hold_stream(target)
    try:
        if not is_capturing(target._pointer):
            launch_once(target, callback)
            return
        keep_with_capture(callback, target._pointer)
        with nogil:
            check(
                cydriver.cuLaunchHostFunc(target._pointer, function, <void*>callback.data),
                "cuLaunchHostFunc",
            )
    finally:
        release_stream(target)
