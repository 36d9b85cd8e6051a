"""Copies and fills of strided arrays, wherever they are."""

cimport cython
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer
from libc.stdint cimport int64_t, intptr_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport llabs
from libc.string cimport memcmp, memcpy, memset

from cuda.bindings cimport cydriver

from cuda.core._arrays.reader cimport (
    DLPACK_ONLY,
    MAX_DIMENSIONS,
    NO_STREAM,
    ArrayInfo,
    is_empty,
    library_of,
)
from cuda.core._base.arguments cimport as_optional_flag
from cuda.core._base.dlpack cimport DLDevice, kDLCPU, kDLCUDA, kDLCUDAHost
from cuda.core._base.errors cimport check
from cuda.core._base.lifetime.counted cimport is_closed
from cuda.core._base.lifetime.keep_alive cimport relax_capture_mode, restore_capture_mode
from cuda.core._devices.context cimport Context, enter_context, leave_context
from cuda.core._devices.device cimport Allocator, as_device
from cuda.core._devices.ordering cimport Work, begin_work
from cuda.core._devices.stream cimport (
    as_stream,
    default_stream,
    share_stream,
    stream_of_block,
    stream_of_device,
)
from cuda.core._memory.buffer cimport Buffer, MemoryResource, use_host_memory
from cuda.core._memory.staging cimport HostLayout, transfer

import sys

from cuda.core._devices.ordering import stream_being_captured
from cuda.core._memory import staging

include "copy_plan.pxi"
include "copy_launch.pxi"
include "copy_routes.pxi"

cdef object ndarray = None


cdef inline bint is_numpy(object obj) except -1:
    global ndarray
    if ndarray is None:
        ndarray = getattr(sys.modules.get("numpy"), "ndarray", None)
    return type(obj) is ndarray


cdef Stream usual_stream(StridedMemoryView first, StridedMemoryView second):
    cdef StridedMemoryView view
    cdef Stream stream = stream_of_block()
    cdef int device_id = -1
    if stream is not None:
        return stream
    for view in first, second:
        if view is None or view.locate().device_type != kDLCUDA:
            continue
        if device_id < 0:
            device_id = view.info.device.device_id
        if view.buffer is None:
            if (captured := stream_being_captured(view)) is not None:
                return captured
        elif stream is None:
            with cython.critical_section(view.buffer):
                stream = view.buffer.home
    if stream is not None and not is_closed(stream):
        return stream.here()
    return default_stream() if device_id < 0 else stream_of_device(default_stream()._pointer, device_id)


cdef StridedMemoryView view_of_numpy(object array):
    """Several times faster than either protocol."""
    cdef StridedMemoryView view = StridedMemoryView.__new__(StridedMemoryView)
    cdef Py_buffer memory
    cdef int axis
    view.dtype_key = dtype = array.dtype
    if dtype.hasobject:
        raise TypeError(f"dtype {dtype} holds Python objects, which raw memory cannot")
    PyObject_GetBuffer(array, &memory, PyBUF_STRIDES)
    try:
        if memory.itemsize == 0:
            raise ValueError(f"the items of dtype {dtype} have no bytes")
        view.info.address, view.info.readonly = <uintptr_t>memory.buf, memory.readonly
        view.info.itemsize, view.info.ndim, view.info.has_strides = memory.itemsize, memory.ndim, True
        for axis in range(memory.ndim):
            if memory.strides[axis] % memory.itemsize and memory.shape[axis] > 1:
                raise ValueError(
                    f"strides {array.strides} are not divisible by the item size, {memory.itemsize} bytes: "
                    "pass a copy of the array"
                )
            view.info.shape[axis], view.info.strides[axis] = memory.shape[axis], memory.strides[axis] // memory.itemsize
    finally:
        PyBuffer_Release(&memory)
    view.info.device, view.info.stream, view.located = DLDevice(kDLCPU, -1), NO_STREAM, True
    view.exporting_obj = view.keeper = array
    return view


cdef StridedMemoryView as_view(object obj, Stream stream):
    cdef intptr_t consumer = NO_STREAM
    if isinstance(obj, StridedMemoryView):
        return <StridedMemoryView>obj
    if is_numpy(obj):
        return view_of_numpy(obj)
    if isinstance(obj, Buffer):
        return StridedMemoryView.from_buffer(obj, (obj.size,), dtype="i1")
    has_interface = hasattr(type(obj), "__cuda_array_interface__")
    if hasattr(obj, "__dlpack__") and (has_interface or not hasattr(obj, "__array_interface__")):
        # The other libraries name their stream, and the copy is ordered with that.
        if library_of(obj, kDLCUDA) == DLPACK_ONLY and stream is not None and not stream._is_captured():
            consumer = <intptr_t>stream._pointer
        try:
            return StridedMemoryView.from_dlpack(obj, consumer)
        except BufferError:  # DLPack has no records, dates or strings
            if not hasattr(obj, "__cuda_array_interface__"):
                raise
    if hasattr(obj, "__cuda_array_interface__"):
        return StridedMemoryView.from_cuda_array_interface(obj, consumer)
    if hasattr(obj, "__array_interface__"):
        return StridedMemoryView.from_array_interface(obj)
    if PyObject_CheckBuffer(obj):
        import numpy

        return view_of_numpy(numpy.asarray(memoryview(obj)))
    return None


cdef StridedMemoryView as_operand(object obj, StridedMemoryView other, Stream stream, str name):
    cdef StridedMemoryView view
    if isinstance(obj, Buffer):
        if not obj.is_closed and obj.size != (size := other.size * other.info.itemsize):
            raise ValueError(f"sizes mismatch: the Buffer has {obj.size} bytes, and the array {size}")
        return StridedMemoryView.from_buffer(obj, other.shape, itemsize=other.info.itemsize)
    if (view := as_view(obj, stream)) is None:
        raise TypeError(f"{name} must be an array or a Buffer, not {type(obj).__name__}")
    return view


cdef int check_types(StridedMemoryView dst, StridedMemoryView src) except -1:
    if dst.info.dtype.lanes and src.info.dtype.lanes:
        if memcmp(&dst.info.dtype, &src.info.dtype, sizeof(dst.info.dtype)) == 0:
            return 0
    ours, theirs = dst.dtype, src.dtype
    cdef bint may_match = ours is None or theirs is None or ours is theirs or ours == theirs
    if dst.info.itemsize != src.info.itemsize or not may_match:
        raise ValueError(f"cannot copy dtype {theirs} into dtype {ours}: a copy does not convert")
    return 0


cdef int check_shapes(StridedMemoryView dst, StridedMemoryView src) except -1:
    cdef int axis, extra = dst.info.ndim - src.info.ndim
    for axis in range(src.info.ndim):
        if src.info.shape[axis] != 1 and (axis + extra < 0 or src.info.shape[axis] != dst.info.shape[axis + extra]):
            raise ValueError(f"cannot copy shape {src.shape} into shape {dst.shape}")
    return 0


cdef bint plan_writing(Plan* plan, StridedMemoryView dst, const ArrayInfo* src) except -1:
    """False if there is nothing to write."""
    cdef int axis
    if dst.info.itemsize == 0 or (src != NULL and src.itemsize == 0):
        raise ValueError("this StridedMemoryView views nothing")
    cdef bint is_refused = dst.info.readonly, has_elements = not is_empty(&dst.info)
    if has_elements:
        plan_copy(plan, &dst.info, src)
        is_refused |= may_collide(plan)
        for axis in range(dst.info.ndim if dst.info.has_strides else 0):
            is_refused |= dst.info.strides[axis] == 0 and dst.info.shape[axis] > 1
    if is_refused:
        raise ValueError("the destination is read-only, or its elements may share memory")
    if has_elements and (dst.info.address == 0 or (src != NULL and src.address == 0)):
        raise ValueError("cannot copy to or from a null address")
    return has_elements


cdef inline int use_operand(Work work, StridedMemoryView view, bint writes) except -1:
    if is_numpy(view.exporting_obj):  # A call that waits need not keep it.
        return use_host_memory(work, view.info.address, writes)
    view._used_by(work, writes)
    return 0


cdef int copy_elements(
    StridedMemoryView dst, StridedMemoryView src, Stream stream, object allocator, object blocking
) except -1:
    cdef Plan plan
    check_shapes(dst, src)
    check_types(dst, src)
    if not plan_writing(&plan, dst, &src.info):
        return 0
    cdef int dst_type = dst.locate().device_type, src_type = src.locate().device_type
    stream = stream or stream_of_block()
    cdef bint is_for_cpu = dst_type == kDLCPU and src_type == kDLCPU
    if plan.ndim and blocking is not False and dst_type in (kDLCPU, kDLCUDAHost) and src_type in (kDLCPU, kDLCUDAHost):
        is_for_cpu |= stream is None or not stream._is_captured()
    if is_for_cpu:
        from cuda.core._arrays.host_arrays import copy_on_host

        copy_on_host(dst, src, stream)
        return 0
    stream = share_stream(stream or usual_stream(dst, src))
    cdef Work work = begin_work(stream)
    cdef bint waits = blocking is True or (blocking is None and (dst_type != kDLCUDA or src_type != kDLCUDA))
    try:
        use_operand(work, src, False)
        use_operand(work, dst, True)
        if work.is_captured:
            if blocking:
                raise RuntimeError(
                    "a copy that is being captured cannot block, because it runs only when the graph is launched"
                )
            waits = False
        for array in () if waits else (dst.exporting_obj, src.exporting_obj):
            if is_numpy(array):
                work.keep(array)
        context = stream.get_context()
        route(work, &plan, place_of(dst, context), place_of(src, context), allocator)
    except BaseException:
        work.keep((dst.exporting_obj, src.exporting_obj))
        work.finish_after_failure()
        raise
    work.finish()
    if waits:
        stream.sync()
    return 0


cdef int fill_elements(StridedMemoryView dst, StridedMemoryView item, Stream stream) except -1:
    cdef const char* pattern = <const char*>item.info.address
    cdef int64_t size = item.info.itemsize, period = 1
    cdef uint64_t value[2]
    cdef Plan plan
    cdef int index
    if not plan_writing(&plan, dst, NULL):
        return 0
    while period < size and (size % period or memcmp(pattern, pattern + period, size - period)):
        period *= 2
    if period > min(size, 16) or dst.info.address % period or dst.locate().device_type != kDLCUDA:
        return copy_elements(dst, item, stream, None, None)
    for index in range(16 // period):
        memcpy(<char*>value + index * period, pattern, period)
    # Neighbouring elements make one run, which the kernel writes in the widest words that fit.
    if plan.ndim and plan.axes[0].dst == plan.width:
        plan.axes[0].src = plan.width
        simplify(&plan)
    stream = stream or usual_stream(dst, None)
    if stream.get_context()._device_id != dst.info.device.device_id:
        return copy_elements(dst, item, stream, None, None)
    cdef Work work = begin_work(stream)
    try:
        dst._used_by(work, True)
        if plan.ndim == 0 and period <= 4:
            set_run(stream, plan.dst, <uint32_t>value[0], period, plan.width)
        else:
            run_kernel(stream, &plan, value)
    except BaseException:
        work.finish_after_failure()
        raise
    return work.finish()


def copy_view(dst, src, stream, allocator, blocking):
    """`copy_from` and `copy_to` of a view or a Buffer, which is one of the two sides."""
    cdef StridedMemoryView target, source
    blocking = as_optional_flag(blocking, "blocking")
    if allocator is not None and not isinstance(allocator, MemoryResource):
        raise TypeError(f"allocator must be a MemoryResource, not {type(allocator).__name__}")
    cdef Stream queue = None if stream is None else as_stream(stream)
    cdef bint is_led_by_source = isinstance(dst, Buffer) or (
        isinstance(src, StridedMemoryView) and not isinstance(dst, StridedMemoryView)
    )
    leader, follower = (src, dst) if is_led_by_source else (dst, src)
    if (source := as_view(leader, queue)) is None:
        raise TypeError(f"can only copy to or from an array or a Buffer, not {type(leader).__name__}")
    if queue is None and not isinstance(follower, StridedMemoryView) and library_of(follower, kDLCUDA) == DLPACK_ONLY:
        queue = usual_stream(source, None)
    target = as_operand(follower, source, queue, "the other side of a copy")
    if not is_led_by_source:
        source, target = target, source
    if target.shape != source.shape:
        raise ValueError(f"cannot copy shape {source.shape} into shape {target.shape}")
    # Without a stream the caller has nothing to wait for.
    if stream is None and blocking is None and (target.is_device_accessible or source.is_device_accessible):
        queue = queue or usual_stream(target, source)
        blocking = None if queue._is_captured() else True
    copy_elements(target, source, queue, allocator, blocking)
