"""Contexts, and making one current for the length of a call."""

cimport cython
from libc.stdint cimport uintptr_t

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_index, out_of_range
from cuda.core._base.errors cimport check, warn_on_failure
from cuda.core._base.lifetime.keep_alive cimport recall, remember_weakly


# Handle -> weak reference to its owner, so that a green context met again is known for one.
cdef dict green_owners = {}
cdef object CUcontext = None, Stream = None, resources_of_context = None  # imported on first use
cdef dict resources_of_primaries = {}


@cython.no_gc
cdef class Context:
    """A CUDA context. Get one from `Device.context` or `Device.create_context`."""

    def __cinit__(self):
        self._closed = True

    def __init__(self, *args, **kwargs):
        raise RuntimeError("a Context cannot be made directly: use Device.context")

    @staticmethod
    def _wrap(uintptr_t handle, int device_id, green=None):
        if green is not None:
            remember_weakly(green_owners, handle, green)
        return wrap_context(<cydriver.CUcontext>handle, device_id)

    @staticmethod
    def _current():
        return current_context()

    @staticmethod
    def _implied():
        return implied_context()

    cdef Context copy(self):
        cdef Context twin = Context.__new__(Context)
        twin._pointer = self._pointer
        twin._device_id = self._device_id
        with cython.critical_section(self):
            twin._green, twin._closed = self._green, self._closed
        return twin

    cdef Context hold(self):
        cdef Context held = self
        cdef bint is_green, is_closed
        with cython.critical_section(self):
            is_green, is_closed = self._green is not None, self._closed
        if is_green:
            held = self.copy()
            is_closed = held._closed
        if is_closed:
            raise RuntimeError("this Context has been closed: use Device.context, or make another")
        return held

    def _activate(self):
        return Activation(self.hold())

    @property
    def handle(self):
        """The `CUcontext`, or None once closed."""
        global CUcontext
        if CUcontext is None:
            from cuda.bindings.driver import CUcontext
        return None if self._closed else CUcontext(<uintptr_t>self._pointer)

    @property
    def is_closed(self):
        """True after `close()`."""
        return self._closed

    @property
    def is_green(self):
        """True for a context that was made from a part of the device's resources."""
        return self._green is not None

    @property
    def resources(self):
        """The multiprocessors and work queues that this context may use."""
        global resources_of_context
        if self._green is None and not self._closed:
            if (known := resources_of_primaries.get(<uintptr_t>self._pointer)) is not None:
                return known
        if resources_of_context is None:
            from cuda.core._devices.green.resources import resources_of_context
        cdef Context held = self.hold()
        found = resources_of_context(held)
        if is_primary(held):
            resources_of_primaries[<uintptr_t>held._pointer] = found
        return found

    def create_stream(self, options=None):
        """Create a Stream in this green context, which need not be current."""
        global Stream
        if Stream is None:
            from cuda.core._devices.stream import Stream
        cdef Context held = self.hold()
        if held._green is None:
            raise RuntimeError("this is not a green context: use Device.create_stream()")
        return Stream._create(held, options)

    def close(self):
        """Let go of the context. A green one is destroyed once its streams and events are too."""
        cdef cydriver.CUcontext current = NULL
        if self._closed:
            return
        if cydriver.cuCtxGetCurrent(&current) == cydriver.CUDA_SUCCESS and current == self._pointer:
            raise RuntimeError(
                "cannot close a context while it is current: make another one current first"
            )
        with cython.critical_section(self):
            self._closed = True
            green, self._green = self._green, None
        del green  # outside the critical section, because this may call the driver

    def __eq__(self, other):
        if not isinstance(other, Context):
            return NotImplemented
        return self._pointer == (<Context>other)._pointer

    def __hash__(self):
        return hash(<uintptr_t>self._pointer)

    def __repr__(self):
        handle = 0 if self._closed else <uintptr_t>self._pointer
        return f"<Context handle={handle:#x} device={self._device_id}>"

    def __reduce__(self):
        raise TypeError("a Context belongs to one process and cannot be pickled")


@cython.final
@cython.internal
cdef class Activation:
    cdef Context context
    cdef int pushed

    def __cinit__(self, Context context not None):
        self.context = context

    def __enter__(self):
        with nogil:
            self.pushed = enter_context(self.context._pointer)

    def __exit__(self, *exception):
        with nogil:
            leave_context(self.pushed)


cdef Context wrap_context(cydriver.CUcontext handle, int device_id):
    cdef Context context = Context.__new__(Context)
    cdef cydriver.CUdevice device = device_id
    cdef cydriver.CUresult status
    cdef int pushed
    if device_id < 0:
        with nogil:
            pushed = enter_context(handle)
            status = cydriver.cuCtxGetDevice(&device)
            leave_context(pushed)
        check(status, "cuCtxGetDevice")
    context._pointer = handle
    context._closed = False
    context._device_id = device
    if green_owners:
        context._green = recall(green_owners, <uintptr_t>handle)
    return context


cdef Context current_context():
    cdef cydriver.CUcontext handle = NULL
    cdef cydriver.CUdevice device = 0
    check(cydriver.cuCtxGetDevice(&device), "cuCtxGetDevice")
    check(cydriver.cuCtxGetCurrent(&handle), "cuCtxGetCurrent")
    return wrap_context(handle, device)


cdef dict primaries_by_device = {}
cdef dict primaries_by_handle = {}


cdef bint is_active(int device_id) except -1:
    cdef unsigned int flags
    cdef int active = 0
    with nogil:
        check(cydriver.cuDevicePrimaryCtxGetState(device_id, &flags, &active), "cuDevicePrimaryCtxGetState")
    return active


cdef Context primary_context(int device_id):
    cdef cydriver.CUcontext handle = NULL
    cdef Context retained = primaries_by_device.get(device_id)
    # Another library may have reset it, or released our reference as if it were its own.
    if retained is None or not is_active(device_id):
        with nogil:
            check(cydriver.cuDevicePrimaryCtxRetain(&handle, device_id), "cuDevicePrimaryCtxRetain")
        retained = wrap_context(handle, device_id)
        primaries_by_device[device_id] = primaries_by_handle[<uintptr_t>handle] = retained
    return retained.copy()


cdef Context retained_primary(int device_id):
    return primaries_by_device.get(device_id)


cdef bint is_primary(Context context) except -1:
    cdef Context primary = primaries_by_device.get(context._device_id)
    if primary is None and is_active(context._device_id):
        primary = primary_context(context._device_id)
    return primary is not None and primary._pointer == context._pointer


cdef bint is_ours(Context context) except -1:
    return context._green is not None or is_primary(context)


cdef Context known_context(cydriver.CUcontext handle):
    return primaries_by_handle.get(<uintptr_t>handle) or wrap_context(handle, -1)


cdef Context context_of_stream(cydriver.CUstream stream):
    cdef cydriver.CUcontext handle = NULL
    with nogil:
        check(cydriver.cuStreamGetCtx(stream, &handle), "cuStreamGetCtx")
    return known_context(handle)


cdef Context default_primary():
    devices = list(primaries_by_device)
    if len(devices) == 1:
        return primary_context(devices[0])
    return primary_context(0) if is_active(0) else None


cdef Context implied_context():
    cdef cydriver.CUcontext handle = NULL
    if cydriver.cuCtxGetCurrent(&handle) != cydriver.CUDA_SUCCESS:
        return current_context()
    return known_context(handle) if handle != NULL else default_primary() or current_context()


cdef int enter_implied_context() except -1:
    cdef cydriver.CUcontext handle = NULL
    check(cydriver.cuCtxGetCurrent(&handle), "cuCtxGetCurrent")
    cdef Context context = None if handle != NULL else default_primary()
    return 0 if context is None else enter_context_with_gil(context._pointer)


cdef int enter_context(cydriver.CUcontext handle) except -1 nogil:
    cdef cydriver.CUcontext current = NULL
    check(cydriver.cuCtxGetCurrent(&current), "cuCtxGetCurrent")
    if current == handle:
        return 0
    check(cydriver.cuCtxPushCurrent(handle), "cuCtxPushCurrent")
    return 1


cdef void leave_context(int pushed) noexcept nogil:
    cdef cydriver.CUcontext popped
    if pushed:
        warn_on_failure(cydriver.cuCtxPopCurrent(&popped), "cuCtxPopCurrent")


cdef int enter_context_with_gil(cydriver.CUcontext handle) except -1:
    cdef cydriver.CUcontext current = NULL
    check(cydriver.cuCtxGetCurrent(&current), "cuCtxGetCurrent")
    if current == handle:
        return 0
    with nogil:
        return enter_context(handle)


cdef void leave_context_with_gil(int pushed) noexcept:
    if pushed:
        with nogil:
            leave_context(pushed)


cdef int as_priority(object priority) except? 1:
    cdef int least = 0, greatest = 0
    if type(priority) is not int:
        priority = as_index(priority, "priority")
    with nogil:
        check(
            cydriver.cuCtxGetStreamPriorityRange(&least, &greatest), "cuCtxGetStreamPriorityRange"
        )
    if not greatest <= priority <= least:
        raise out_of_range(f"priority runs from {greatest}, the highest, to {least}, so it cannot be {priority}")
    return priority


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (Context,))
