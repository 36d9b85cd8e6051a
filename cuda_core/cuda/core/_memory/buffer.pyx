"""Buffer, a range of memory."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo, PyObject_CheckBuffer
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.number cimport PyNumber_Index
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport uint8_t, uint16_t, uint32_t

from cuda.core._base.arguments cimport as_integer, as_optional_flag
from cuda.core._base.dlpack cimport kDLCPU, kDLCUDA, kDLCUDAHost, kDLCUDAManaged
from cuda.core._base.errors cimport check, in_host_function, inherited_by_fork, initialize_driver
from cuda.core._base.lifetime.atomics cimport count_close
from cuda.core._base.lifetime.captures cimport (
    CAPTURING,
    FROZEN,
    RUNNING,
    CaptureState,
    call_at_end_of_capture,
    capture_id,
    capture_state,
    first_stream_of,
    has_allocation_node,
    keep_with_capture,
)
from cuda.core._base.lifetime.counted cimport (
    as_hold,
    begin_destructor,
    close_counted,
    end_destructor,
    enter,
    is_closed,
    is_destroyed,
    is_held,
    join,
    leave,
    open_counted,
    report,
)
from cuda.core._base.lifetime.keep_alive cimport relax_capture_mode, restore_capture_mode, try_later, when_dropped
from cuda.core._devices.context cimport (
    enter_context,
    enter_context_with_gil,
    is_ours,
    leave_context_with_gil,
    primary_context,
)
from cuda.core._devices.marks cimport is_default_handle, mark_stream, relay_stream, wait_for_mark
from cuda.core._devices.ordering cimport begin_work, needs_no_ordering, order_after_uses, uses_from, wait_on_host
from cuda.core._devices.stream cimport (
    LEGACY_STREAM,
    Entry,
    as_stream,
    bound_stream,
    call_at_next_meeting,
    default_stream,
    enter_stream,
    leave_stream,
    reopen_stream,
    share_stream,
    state_of_stream,
)

import sys
from bisect import bisect_left, bisect_right
from functools import partial
from weakref import ref


include "freeing.pxi"
include "lent_memory.pxi"
include "location.pxi"
include "resource.pxi"
include "transfers.pxi"

cdef object export_bytes = None  # from _arrays, which imports this module


cdef size_t as_size(object value, str name) except? 0:
    cdef int overflow
    cdef long long size = PyLong_AsLongLongAndOverflow(value, &overflow) if type(value) is int else -1
    return <size_t>size if size >= 0 else as_unusual_size(value, name)


cdef size_t as_unusual_size(object value, str name) except? 0:
    try:
        return <size_t>PyNumber_Index(value)
    except (TypeError, OverflowError):
        pass
    return as_integer(value, name)


cdef size_t as_address(object ptr) except? 0:
    # The bindings' handles need not have __index__, and int() alone would also take 1.5 or "16".
    if type(ptr) is not int and hasattr(ptr, "getPtr"):
        ptr = int(ptr)
    return 0 if ptr is None else as_size(ptr, "ptr")


def checked_range(ptr, size):
    """An address and a size as ints, for a resource that is written in Python."""
    return as_address(ptr), as_size(size, "size")


cdef inline int check_open(Buffer buffer) except -1:
    if buffer.closed:
        raise RuntimeError("this Buffer has been closed: make another")
    return 0


cdef class Buffer(Counted):
    """A range of memory. One from a memory resource is freed when it is closed or dropped."""

    def __cinit__(self):
        self.closed = self._destroys_in_python = True
        self.home_device = -1

    def __init__(self, *args, **kwargs):
        raise RuntimeError("get a Buffer from a memory resource, or from Buffer.from_handle()")

    def __del__(self):
        self.closed = True
        self.exports = None
        close_counted(self, False)

    @classmethod
    def _init(
        cls, ptr, size, mr=None, ipc_descriptor=None, owner=None, *, stream=None, release=None, Hold alias_of=None
    ):
        """`alias_of` holds a buffer of the same memory, with which this one is then ordered."""
        if mr is not None and not isinstance(mr, MemoryResource):
            raise TypeError(f"mr must be a MemoryResource, not {type(mr).__name__}")
        if mr is not None and owner is not None:
            raise ValueError("a Buffer takes an owner or a memory resource, not both")
        if mr is None and stream is not None:
            raise ValueError("stream is where mr frees the buffer, so it needs a memory resource")
        cdef Buffer self = blank_buffer(HostBuffer if cls is Buffer and is_for_host(mr, owner) else cls)
        self.address = as_address(ptr)
        self.nbytes = as_size(size, "size")
        if alias_of is not None:
            self.uses = (<Buffer?>alias_of.counted).uses
        if mr is not None:
            queue = default_stream() if stream is None else as_stream(stream)
            try:
                bind_new(self, mr, queue) if alias_of is None else bind(self, queue)
            except BaseException:
                forget(self)
                raise
        if self.uses is None:
            self.uses = Uses.__new__(Uses)
        self.resource, self.keeper, self.release = mr, owner, release
        self._descriptor, self.mapped = ipc_descriptor, ipc_descriptor is not None
        self.closed = False
        open_counted(self)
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

    cdef int destroy(self, bint explicit) except -1:
        if not is_recycled(self):
            free_quietly(self, None)
        return 0

    cdef int refuse_closed(self) except -1:
        raise RuntimeError("this Buffer has been closed: make another")

    def _free(self, Stream lent=None):
        """Try again a free that had to wait."""
        free_quietly(self, lent)

    def close(self, stream=None):
        """Free the memory after all its uses, on `stream` or else on the deallocation stream."""
        cdef Stream queue = None
        if self.closed:
            return
        if stream is not None:
            queue = as_stream(stream)
            if join(self):
                try:
                    if self.resource is not None:
                        bind(self, queue)
                finally:
                    leave(self)
        resource = self.get_resource()
        self.closed = True
        if resource is not None and resource._is_shared and resource._linger(self):
            return
        if self.in_graph or (resource is not None and resource._is_borrowed):
            if (is_held(self) or self.exports is not None) and take_back(self, queue):
                return
        # An array made from the CUDA array interface can only be known to be gone when this object is.
        if self.exports is None and count_close(&self._count) and not is_recycled(self):
            free(self, queue)

    def _stop_lingering(self):
        close_counted(self, False)

    def set_deallocation_stream(self, stream):
        """Free the memory on `stream` when the time comes."""
        queue = as_stream(stream)
        _hold = self.hold(False)
        if self.resource is not None:
            bind(self, queue)

    def __enter__(self):
        return self

    def __exit__(self, exc_type, exc_val, exc_tb):
        self.close()

    cdef Hold hold(self, bint for_view):
        if not (for_view and not self.is_handed_back and join(self)):
            check_open(self)
            enter(self)
        cdef Hold hold = as_hold(self, self.address)
        hold.size = self.nbytes
        return hold

    def _hold(self, bint for_view=False):
        """Return an object that keeps the memory allocated, even if the buffer is closed."""
        return self.hold(for_view)

    def _deallocation_stream(self):
        """The deallocation stream, or None if that has been closed or may be gone."""
        with cython.critical_section(self):
            stream, home = self.stream, self.home
        return None if home is None or is_closed(stream) else stream

    cdef int used_by(self, Work work, bint writes, bint for_view) except -1:
        if not self.closed and join(self):
            if work.take_familiar(self, self.uses, writes):
                return 0
            leave(self)
        hold = self.hold(for_view)
        work.order(self.uses, writes)
        return note_use_in_capture(self, work.stream) if self.in_graph and work.is_captured else work.hold(hold)

    def _used_by(self, Work work not None, bint writes):
        self.used_by(work, writes, True)

    cdef object export_hold(self):
        hold = self.hold(False)
        self.is_exposed = True
        return hold

    def copy_to(self, dst=None, *, stream, options=None):
        """Copy to `dst`, a Buffer or an array, or to a new buffer from the same resource, and return it."""
        if dst is None:
            resource = self.get_resource()
            check_open(self)
            if resource is None or resource._is_private:
                raise ValueError("pass a destination: this buffer has no memory resource")
            dst = resource.take(self.nbytes, as_stream(stream))
        copy_any(dst, self, stream, options)
        return dst

    def copy_from(self, src, *, stream, options=None):
        """Copy from `src`, a Buffer or any library's array of the same size in bytes."""
        copy_any(self, src, stream, options)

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
        cdef Work work = begin_work(queue)
        try:
            self.used_by(work, True, False)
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
        except BaseException:
            work.finish_after_failure()
            raise
        work.finish()

    cdef bint is_host_only(self) except -1:
        if self.reach == 0:
            try:
                if self.resource is not None and not self.is_device_accessible:
                    self.reach = -1
                    return True
                if self.resource is not None and not self.is_host_accessible:
                    self.home_device = self.device_id
            except (TypeError, NotImplementedError):  # a resource that does not say
                pass
            self.reach = 1
        return self.reach < 0

    cdef tuple locate(self):
        """The buffer's DLPack device type and id."""
        if is_device_memory(self):
            return <int>kDLCUDA, self.home_device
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
        self.is_exposed = True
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
        resource = self.get_resource()
        return None if self.closed or resource is None or resource._is_private else resource

    @property
    def owner(self):
        """The object given to `from_handle` to be kept alive, or None."""
        with cython.critical_section(self):
            return None if self.closed else self.keeper

    @property
    def is_device_accessible(self):
        """Whether kernels can use the memory."""
        if is_device_memory(self):
            return True
        resource = resource_if_open(self)
        if resource is None:
            return describe_address(self.address).is_device_accessible
        return resource.is_device_accessible

    @property
    def is_host_accessible(self):
        """Whether the CPU can use the memory."""
        if is_device_memory(self):
            return False
        resource = resource_if_open(self)
        if resource is None:
            return describe_address(self.address).is_host_accessible
        return resource.is_host_accessible

    @property
    def is_managed(self):
        """Whether the driver migrates the memory on demand."""
        if is_device_memory(self):
            return False
        resource = resource_if_open(self)
        if resource is not None and resource.is_managed:
            return True
        # A user's resource may allocate managed memory without saying so.
        return (resource is None or resource.is_device_accessible) and describe_address(self.address).is_managed

    @property
    def device_id(self):
        """The device that holds the memory, or -1."""
        if is_device_memory(self):
            return self.home_device
        resource = resource_if_open(self)
        return describe_address(self.address).device_id if resource is None else resource.device_id

    @property
    def ipc_descriptor(self):
        """A picklable description from which another process can map the buffer."""
        check_open(self)
        return self._shared()[1]

    def _is_shared(self):
        resource = self.get_resource()
        return resource is not None and resource._is_shared

    def _shared(self):
        """The resource, the descriptor and a Hold; also of a buffer whose close() still lingers."""
        enter(self)
        cdef Hold hold = as_hold(self, self.address)
        hold.size = self.nbytes
        if self._descriptor is None:
            from cuda.core._memory.pools.ipc import export_buffer
            made = export_buffer(self, self.resource, hold)
            with cython.critical_section(self):
                if self._descriptor is None:
                    self._descriptor = made
        return self.resource, self._descriptor, hold

    def __reduce__(self):
        from cuda.core._memory.pools.ipc import finish_uses, rebuild_buffer
        from cuda.core._pickles import as_call

        descriptor = self.ipc_descriptor
        finish_uses(self)
        return as_call(rebuild_buffer, self.memory_resource, descriptor)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        """Export the bytes as int8. `stream` or else the host waits for all their uses."""
        global export_bytes
        if export_bytes is None:
            from cuda.core._arrays.view import export_bytes
        return export_bytes(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self):
        """Return DLPack's device type and id."""
        return self.locate()

    @property
    def __cuda_array_interface__(self):
        """The bytes as int8, for device and managed memory. Asking for it waits for all their uses."""
        from cuda.core._arrays.array_interface import interface_of
        from cuda.core._arrays.view import view_of_bytes

        if self.closed or self.is_host_only() or self.locate()[0] not in (kDLCUDA, kDLCUDAManaged):
            raise AttributeError("__cuda_array_interface__ is only for an open Buffer of device or managed memory")
        with cython.critical_section(self):
            if self.exports is None:
                self.exports = {}
        return interface_of(view_of_bytes(self), self.exports)

    def __jax_array__(self):
        """What `jax.numpy.asarray` calls."""
        from cuda.core._arrays.array_interface import jax_array

        return jax_array(self)

    def __array__(self, dtype=None, copy=None):
        """NumPy comes here if the class lacks the buffer protocol, and would else wrap the object."""
        import numpy
        memory = memoryview(HostBytes(self))
        return (numpy.array if as_optional_flag(copy, "copy") else numpy.asarray)(memory, dtype)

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
        return f"<Buffer ptr={0 if self.closed else self.address:#x} size={self.size}{mapped}>"


include "host_bytes.pxi"
include "host_exports.pxi"


cdef int copy_any(object dst, object src, object stream, object options) except -1:
    if isinstance(dst, Buffer) and isinstance(src, Buffer):
        return copy(<Buffer>dst, <Buffer>src, stream, options)
    if options is not None:
        raise TypeError("options are only for a copy between two Buffers")
    from cuda.core._arrays.copying import copy_view

    copy_view(dst, src, as_stream(stream), None, None)
    return 0


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (Buffer, MemoryResource))
