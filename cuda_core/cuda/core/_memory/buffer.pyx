"""Buffer, a range of memory, and the rules for when it is freed."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo, PyObject_CheckBuffer
from cpython.exc cimport PyErr_SetInterrupt
from cpython.number cimport PyNumber_Index
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport uint8_t, uint16_t, uint32_t

from cuda.core._base.dlpack cimport kDLCPU, kDLCUDA, kDLCUDAHost, kDLCUDAManaged
from cuda.core._base.errors cimport check, in_host_function, inherited_by_fork, initialize_driver
from cuda.core._base.lifetime.gate cimport (
    GATE_CLOSED,
    GATE_OPEN,
    gate_close,
    gate_enter,
    gate_is_closed,
    gate_join,
    gate_leave,
)
from cuda.core._base.lifetime.keep_alive cimport is_capturing as is_being_captured
from cuda.core._base.lifetime.keep_alive cimport (
    keep,
    keep_with_capture,
    relax_capture_mode,
    release_soon,
    restore_capture_mode,
)
from cuda.core._devices.context cimport enter_context_with_gil, hold_if_green, leave_context_with_gil
from cuda.core._devices.ordering cimport LEGACY_STREAM, PER_THREAD_STREAM, is_capturing, order_streams
from cuda.core._devices.stream cimport (
    as_stream,
    borrow_stream,
    default_stream,
    hold_stream,
    release_stream,
    reopen_stream,
)

import sys
from _warnings import warn

from cuda.core._base.exceptions import CUDAWarning
from cuda.core._base.flags import as_optional_flag

include "resource.pxi"
include "transfers.pxi"

cdef object is_finalizing = sys.is_finalizing
cdef object view_of_bytes = None  # from _memoryview, which imports this module


cdef size_t as_size(object value, str name) except? 0:
    try:
        return <size_t>(value if type(value) is int else PyNumber_Index(value))
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    except OverflowError:
        raise OverflowError(f"{name} must be from 0 to 2**64 - 1, not {value}") from None


cdef size_t as_address(object ptr) except? 0:
    # The bindings' handles need not have __index__, and int() alone would also take 1.5 or "16".
    if type(ptr) is not int and hasattr(ptr, "getPtr"):
        ptr = int(ptr)
    return 0 if ptr is None else as_size(ptr, "ptr")


cdef tuple describe_address(cydriver.CUdeviceptr address):
    cdef unsigned int kind = 0, managed = 0
    cdef int device = -1
    cdef cydriver.CUpointer_attribute[3] names = [
        cydriver.CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        cydriver.CU_POINTER_ATTRIBUTE_IS_MANAGED,
        cydriver.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
    ]
    cdef void* values[3]
    values[0], values[1], values[2] = &kind, &managed, &device
    cdef cydriver.CUresult status
    initialize_driver()
    with nogil:
        status = cydriver.cuPointerGetAttributes(3, names, values, address)
    check(status, "cuPointerGetAttributes")
    if kind == 0:
        return False, True, False, -1
    return True, managed != 0 or kind == cydriver.CU_MEMORYTYPE_HOST, managed != 0, device


@cython.final
cdef class BufferHold:
    """While this object lives, closing `buffer` does not free its memory."""

    cdef Buffer buffer
    # Unlike the buffer's own, these do not become 0 when another thread closes it.
    cdef readonly cydriver.CUdeviceptr handle
    cdef readonly size_t size

    # A finaliser, because by deallocation the collector may have cleared the buffer's fields.
    def __del__(self):
        buffer, self.buffer = self.buffer, None
        if buffer is not None:
            buffer.leave()


@cython.final
@cython.internal
cdef class PostponedFree:
    """Frees `buffer` when dropped, which a capturing stream or a host function cannot do."""

    cdef Buffer buffer

    def __cinit__(self, Buffer buffer not None):
        self.buffer = buffer

    def __del__(self):
        if self.buffer is not None:
            self.buffer.free_quietly()


cdef inline int check_open(Buffer buffer) except -1:
    if buffer.closed:
        raise RuntimeError("Buffer has been closed")
    return 0


cdef int choose_stream(Buffer entered, Stream stream) except -1:
    try:
        if entered.resource is not None:
            entered.bind(stream)
            entered.stream_chosen = True
    finally:
        entered.leave()
    return 0


cdef class Buffer:
    """A range of memory. One from a memory resource is freed when it is closed or dropped."""

    def __cinit__(self):
        self.closed, self.gate = True, GATE_CLOSED

    def __init__(self, *args, **kwargs):
        raise RuntimeError("get a Buffer from a memory resource, or from Buffer.from_handle()")

    def __del__(self):
        self.closed = True
        if gate_close(&self.gate):
            self.free_quietly()

    @classmethod
    def _init(
        cls, ptr, size, mr=None, ipc_descriptor=None, owner=None, *, stream=None, release=None
    ):
        if mr is not None and not isinstance(mr, MemoryResource):
            raise TypeError(f"mr must be a MemoryResource, not {type(mr).__name__}")
        if mr is not None and owner is not None:
            raise ValueError("a Buffer takes an owner or a memory resource, not both")
        if mr is None and stream is not None:
            raise ValueError("stream is where mr frees the buffer, so it needs a memory resource")
        cdef Buffer self = Buffer.__new__(cls)
        self.address = as_address(ptr)
        self.nbytes = as_size(size, "size")
        if mr is not None:
            self.bind(default_stream() if stream is None else as_stream(stream))
        self.resource, self.keeper, self.release = mr, owner, release
        self._descriptor, self.mapped = ipc_descriptor, ipc_descriptor is not None
        self.closed, self.gate = False, GATE_OPEN
        return self

    @staticmethod
    def from_handle(ptr, size, mr=None, owner=None, *, stream=None):
        """Wrap existing memory. `mr` frees it, on `stream`; or else `owner` is kept alive."""
        return Buffer._init(ptr, size, mr, None, owner, stream=stream)

    @classmethod
    def from_ipc_descriptor(cls, mr, ipc_descriptor, *, stream):
        """Map a buffer that another process exported from the resource that `mr` mirrors."""
        from cuda.core._memory.pools.ipc import import_buffer
        return import_buffer(mr, ipc_descriptor, as_stream(stream))

    cdef MemoryResource get_resource(self):
        with cython.critical_section(self):
            return self.resource

    cdef int bind(self, Stream stream) except -1:
        cdef cydriver.CUcontext context = NULL
        try:
            cydriver.cuCtxGetCurrent(&context)
        except RuntimeError:  # a resource of host memory works without a driver
            context = NULL
        green = hold_if_green(context)
        hold_stream(stream)
        if stream._builds_graph:
            self.in_graph = True
        with cython.critical_section(self):
            previous, self.stream = self.stream, stream
            if self.recent is None and previous is not stream:
                previous, self.recent = None, previous
            self.latest = <void*>(stream if self.recent is None else self.recent)
            self.thread = PyThread_get_thread_ident()
            if context != NULL:
                self.context = context
                green, self.green = self.green, green
        if previous is not None:
            release_stream(previous)
        return 0

    cdef int record_use(self, Stream stream) except -1:
        # A bare handle's owner may destroy it at any time, and a per-thread one changes meaning.
        if stream is not self.stream and not (
            stream._owned or stream._owner is not None or <size_t>stream._pointer <= LEGACY_STREAM
        ):
            return 0
        if not gate_enter(&stream._gate):
            return 0
        with cython.critical_section(self):
            previous = stream
            if not self.is_freed():
                previous, self.recent = self.recent, stream
                self.latest = <void*>stream
        if previous is not None:
            release_stream(previous)
        return 0

    cdef int tie_to_graph(self, Stream stream) except -1:
        # Holding the graph's own memory would keep its free node out of the capture.
        if self.in_graph or gate_is_closed(&self.gate) or not is_being_captured(stream._pointer):
            return 0
        return keep_with_capture(self._hold(), stream._pointer)

    cdef int enter(self) except -1:
        if not gate_enter(&self.gate):
            raise RuntimeError("Buffer has been closed")
        return 1

    cdef void leave(self) noexcept:
        if gate_leave(&self.gate):
            self.free_quietly()

    cdef int free(self) except -1:
        cdef Stream stream, recent, target
        cdef int pushed = 0
        cdef bint captured
        if self.resource is not None and in_host_function():
            release_soon(keep(PostponedFree(self)))
            return 0
        stream = self.stream
        if inherited_by_fork():
            stream = None
        if stream is not None and stream._builds_graph and not self.in_graph:
            if is_being_captured(stream._pointer):
                return keep_with_capture(PostponedFree(self), stream._pointer)
        with cython.critical_section(self):
            stream, recent, resource = self.stream, self.recent, self.resource
            self.stream = self.recent = self.resource = None
            self.latest = NULL
        try:
            if resource is None or inherited_by_fork():
                return 0
            target = stream
            if self.context != NULL:
                pushed = enter_context_with_gil(self.context)
            if (
                <size_t>stream._pointer == PER_THREAD_STREAM
                and self.thread != <unsigned long>PyThread_get_thread_ident()
            ):
                # The legacy stream waits for every thread's own.
                target = borrow_stream(<cydriver.CUstream><size_t>LEGACY_STREAM, None)
            try:
                if recent is not None and recent is not stream and not self.stream_chosen:
                    with nogil:
                        captured = is_capturing(target._pointer)
                    if not captured:
                        order_streams(target._pointer, recent._pointer, -1)
            finally:
                resource.give_back(self, target)
        finally:
            with cython.critical_section(self):
                owners = [self.keeper, self._descriptor]
                self.keeper = self._descriptor = None
            del owners  # outside the critical section, because this may run any code
            self.release = None
            leave_context_with_gil(pushed)
            self.green = None
            if stream is not None:
                release_stream(stream)
            if recent is not None:
                release_stream(recent)
        return 0

    cdef void free_quietly(self) noexcept:
        cdef bint has_driver = self.context != NULL and not inherited_by_fork()
        cdef cydriver.CUstreamCaptureMode mode = cydriver.CU_STREAM_CAPTURE_MODE_RELAXED
        if has_driver:
            mode = relax_capture_mode()
        try:
            self.free()
        except KeyboardInterrupt:
            PyErr_SetInterrupt()  # so that the next statement raises what a destructor cannot
        except Exception as error:
            if not is_finalizing():
                warn(f"could not free the Buffer at {self.address:#x}: {error}", CUDAWarning)
        finally:
            if has_driver:
                restore_capture_mode(mode)

    def close(self, stream=None):
        """Free the memory, after the work now on `stream` or else on the deallocation stream."""
        if self.closed:
            return
        if stream is not None:
            queue = as_stream(stream)
            if gate_enter(&self.gate):
                choose_stream(self, queue)
        self.closed = True
        if gate_close(&self.gate):
            self.free()

    def set_deallocation_stream(self, stream):
        """Free the memory on `stream` when the time comes. Nothing is ordered or synchronised."""
        queue = as_stream(stream)
        self.enter()
        choose_stream(self, queue)

    def __enter__(self):
        return self

    def __exit__(self, exc_type, exc_val, exc_tb):
        self.close()

    def _hold(self, bint for_view=False):
        """Return an object that keeps the memory allocated, even if the buffer is closed.

        A view may go on using a closed buffer for as long as its memory has not been freed.
        """
        cdef BufferHold hold = BufferHold.__new__(BufferHold)
        if not (for_view and gate_join(&self.gate)):
            self.enter()
        hold.buffer, hold.handle, hold.size = self, self.address, self.nbytes
        return hold

    def _deallocation_stream(self):
        """The deallocation stream, or None if that has been closed."""
        with cython.critical_section(self):
            stream = self.stream
        return None if stream is None or gate_is_closed(&stream._gate) else stream

    def _note_use(self, stream):
        note_use(self, as_stream(stream))

    cdef object export_hold(self):
        resource = self.get_resource()
        check_open(self)
        if resource is None or (resource._frees_late and not self.mapped):
            return self._hold()
        return self

    cdef int order_before(self, cydriver.CUstream consumer) except -1:
        cdef Stream producer
        with cython.critical_section(self):
            producer = self.stream if self.recent is None else self.recent
            if producer is None or not gate_join(&producer._gate):
                return 0
        try:
            return order_streams(consumer, producer._pointer, -1 if self.closed else self.device_id)
        finally:
            release_stream(producer)

    def copy_to(self, dst=None, *, stream, options=None):
        """Copy to `dst`, or to a new buffer from the same resource, and return it."""
        if dst is None:
            resource = self.get_resource()
            check_open(self)
            if resource is None:
                raise ValueError("pass a destination: this buffer has no memory resource")
            dst = resource.take(self.nbytes, as_stream(stream))
        copy(dst, self, stream, options)
        return dst

    def copy_from(self, src, *, stream, options=None):
        """Copy from `src`, a Buffer of the same size."""
        copy(self, src, stream, options)

    def fill(self, value, *, stream):
        """Repeat `value`: an int from 0 to 255, or an object of 1, 2 or 4 bytes."""
        cdef uint32_t pattern
        cdef cydriver.CUresult status
        check_open(self)
        cdef Stream queue = as_stream(stream)
        cdef size_t width = read_pattern(value, &pattern), count = self.nbytes // width
        if self.nbytes % width or self.address % width:
            raise ValueError(f"the size and address of {self!r} must be divisible by {width}")
        if count == 0:
            return
        _hold = self._hold()
        hold_stream(queue)
        try:
            with nogil:
                if width == 1:
                    status = cydriver.cuMemsetD8Async(
                        self.address, <uint8_t>pattern, count, queue._pointer
                    )
                elif width == 2:
                    status = cydriver.cuMemsetD16Async(
                        self.address, <uint16_t>pattern, count, queue._pointer
                    )
                else:
                    status = cydriver.cuMemsetD32Async(self.address, pattern, count, queue._pointer)
            check(status, "cuMemsetAsync")
            note_use(self, queue)
        finally:
            release_stream(queue)

    cdef bint is_freed(self) noexcept:
        return self.gate == GATE_CLOSED

    cdef bint is_host_only(self) except -1:
        if self.reach == 0:
            try:
                self.reach = 1 if self.resource is None or self.is_device_accessible else -1
            except (TypeError, NotImplementedError):  # a resource that does not say
                self.reach = 1
        return self.reach < 0

    cdef tuple locate(self):
        """The buffer's DLPack device type and id."""
        on_device, on_host = self.is_device_accessible, self.is_host_accessible
        if on_device and on_host:
            return <int>(kDLCUDAManaged if self.is_managed else kDLCUDAHost), 0
        if on_device:
            return <int>kDLCUDA, self.device_id
        if on_host:
            return <int>kDLCPU, 0
        raise BufferError("the buffer is accessible to neither a device nor the host")

    @property
    def handle(self):
        """The address, as an int; 0 once closed."""
        return 0 if self.closed else self.address

    @property
    def size(self):
        """The size in bytes; 0 once closed."""
        return 0 if self.closed else self.nbytes

    @property
    def is_closed(self):
        """Whether `close` has been called."""
        return self.closed

    @property
    def is_mapped(self):
        """Whether the memory was imported from another process."""
        return self.mapped

    @property
    def memory_resource(self):
        """The resource that frees the memory, or None."""
        return None if self.closed else self.get_resource()

    @property
    def owner(self):
        """The object given to `from_handle` to be kept alive, or None."""
        with cython.critical_section(self):
            return None if self.closed else self.keeper

    @property
    def is_device_accessible(self):
        """Whether kernels can use the memory."""
        return ask(self, "is_device_accessible", 0)

    @property
    def is_host_accessible(self):
        """Whether the CPU can use the memory."""
        return ask(self, "is_host_accessible", 1)

    @property
    def is_managed(self):
        """Whether the driver migrates the memory on demand."""
        if ask(self, "is_managed", 2):
            return True
        return self.is_device_accessible and describe_address(self.address)[2]

    @property
    def device_id(self):
        """The device that holds the memory, or -1."""
        return ask(self, "device_id", 3)

    @property
    def ipc_descriptor(self):
        """A picklable description from which another process can map the buffer."""
        _hold = self._hold()
        if self._descriptor is None:
            from cuda.core._memory.pools.ipc import export_buffer
            made = export_buffer(self)
            with cython.critical_section(self):
                if self._descriptor is None:
                    self._descriptor = made
        return self._descriptor

    def __reduce__(self):
        from cuda.core._memory.pools.ipc import rebuild_buffer
        from cuda.core._pickles import as_call

        return as_call(rebuild_buffer, self.memory_resource, self.ipc_descriptor)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        """Export the bytes as int8. `stream` is made to wait for the last stream to use them."""
        global view_of_bytes
        if view_of_bytes is None:
            import cuda.core._arrays.view
            view_of_bytes = cuda.core._arrays.view.view_of_bytes
        return view_of_bytes(self).__dlpack__(
            stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )

    def __dlpack_device__(self):
        """Return DLPack's device type and id."""
        return self.locate()

    def __array__(self, dtype=None, copy=None):
        """NumPy comes here if the CPU cannot use the memory, and would else wrap the object."""
        import numpy
        return (numpy.array if as_optional_flag(copy, "copy") else numpy.asarray)(memoryview(self), dtype)

    def __getbuffer__(self, Py_buffer* view, int flags):
        if not self.is_host_accessible:
            raise BufferError("the CPU cannot use this memory; copy it to a pinned buffer first")
        if self.nbytes > PY_SSIZE_T_MAX or (self.nbytes and not self.address):
            raise BufferError(f"{self!r} does not describe memory")
        hold = self.export_hold()
        readonly = getattr(self.get_resource(), "_read_only", False)
        PyBuffer_FillInfo(view, self, <void*>self.address, self.nbytes, readonly, flags)
        Py_INCREF(hold)
        view.internal = <void*>hold

    def __releasebuffer__(self, Py_buffer* view):
        Py_DECREF(<object>view.internal)

    def __eq__(self, other):
        if not isinstance(other, Buffer):
            return NotImplemented
        cdef Buffer that = <Buffer>other
        if self.closed or that.closed:  # the address may be in use again
            return self is that
        return self.address == that.address and self.nbytes == that.nbytes

    def __hash__(self):
        return hash((self.address, self.nbytes))

    def __repr__(self):
        mapped = " is_mapped=True" if self.mapped else ""
        return f"<Buffer ptr={self.handle:#x} size={self.size}{mapped}>"


cdef object ask(Buffer buffer, str name, int position):
    """A buffer's resource knows where its memory is; without one, the driver does."""
    resource = buffer.get_resource()
    check_open(buffer)
    if resource is None:
        return describe_address(buffer.address)[position]
    return getattr(resource, name)
