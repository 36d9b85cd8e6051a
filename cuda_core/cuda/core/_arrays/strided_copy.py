"""Copies between strided views, as few driver calls as their layouts allow."""

from __future__ import annotations

import ctypes
from itertools import product
from math import prod
from typing import TYPE_CHECKING

from cuda.bindings import driver
from cuda.core._arrays.view import StridedMemoryView
from cuda.core._base.driver_calls import call
from cuda.core._base.flags import as_optional_flag
from cuda.core._devices.device import Device
from cuda.core._devices.ordering import Work, stream_being_captured, wait_until_unused
from cuda.core._devices.stream import LEGACY_DEFAULT_STREAM, to_stream
from cuda.core._memory.buffer import Buffer, MemoryResource
from cuda.core._memory.pools.graph_resource import GraphMemoryResource

if TYPE_CHECKING:
    from cuda.core._devices.stream import Stream

_DLPACK_CPU, _DLPACK_CUDA = 1, 2
_MAX_PITCH = 2**31 - 1


class _HostMemory(MemoryResource):
    """Pageable memory, aligned as DLPack asks."""

    is_device_accessible = False
    is_host_accessible = True
    device_id = -1
    _allocates_in_order = False

    def allocate(self, size: int, *, stream: object = None) -> Buffer:
        block = ctypes.create_string_buffer(size + 256)
        address = ctypes.addressof(block) + -ctypes.addressof(block) % 256
        return Buffer._init(address, size, self, release=lambda *_, stream, block=block: None)


def allocate_view(
    shape: tuple[int, ...], itemsize: int, device_type: int, device_id: int
) -> StridedMemoryView:
    size = prod(shape) * itemsize
    if device_type == _DLPACK_CPU:
        buffer = _HostMemory().allocate(size)
    elif device_type == _DLPACK_CUDA:
        buffer = Device(device_id).allocate(size, stream=LEGACY_DEFAULT_STREAM)
    else:
        raise ValueError(f"cannot allocate on DLPack device type {device_type}")
    return StridedMemoryView.from_buffer(buffer, shape, itemsize=itemsize)


def _span(view: StridedMemoryView) -> range:
    layout = view._layout
    low, high = (offset - layout.slice_offset for offset in layout.offset_bounds)
    return range(view.ptr + low * layout.itemsize, view.ptr + (high + 1) * layout.itemsize)


def _copy_on_host(dst: StridedMemoryView, src: StridedMemoryView) -> None:
    import numpy as np

    def as_array(view: StridedMemoryView) -> np.ndarray:
        span, layout = _span(view), view._layout
        memory = (ctypes.c_char * len(span)).from_address(span.start)
        strides = layout.strides_in_bytes
        return np.ndarray(view.shape, f"V{layout.itemsize}", memory, view.ptr - span.start, strides)

    np.copyto(as_array(dst), as_array(src))


def _copy_on_stream(dst: StridedMemoryView, src: StridedMemoryView, stream: int) -> None:
    width = itemsize = dst._layout.itemsize
    to, origin = dst.ptr, src.ptr
    axes: list[tuple[int, int, int]] = []  # the two steps in bytes, and the extent
    for extent, *steps in zip(dst.shape, dst._layout._steps, src._layout._steps, strict=True):
        dst_step, src_step = (step * itemsize for step in steps)
        if dst_step < 0:
            to, origin = to + dst_step * (extent - 1), origin + src_step * (extent - 1)
            dst_step, src_step = -dst_step, -src_step
        if extent > 1:
            axes.append((dst_step, src_step, extent))
    merged: list[tuple[int, int, int]] = []
    for dst_step, src_step, extent in sorted(axes):
        if not merged and dst_step == src_step == width:
            width *= extent
        elif merged and (dst_step, src_step) == tuple(n * merged[-1][2] for n in merged[-1][:2]):
            merged[-1] = (*merged[-1][:2], merged[-1][2] * extent)
        else:
            merged.append((dst_step, src_step, extent))

    # The longest axis that the driver can step along gives the rows of each call.
    pitched = [axis for axis in merged if all(width <= step <= _MAX_PITCH for step in axis[:2])]
    rows = None
    if pitched:
        merged.remove(axis := max(pitched, key=lambda axis: axis[2]))
        rows = driver.CUDA_MEMCPY2D()
        rows.dstMemoryType = rows.srcMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_UNIFIED
        rows.dstPitch, rows.srcPitch, rows.Height = axis
        rows.WidthInBytes = width
    for position in product(*(range(axis[2]) for axis in merged)):
        dst_at = to + sum(i * axis[0] for i, axis in zip(position, merged, strict=True))
        src_at = origin + sum(i * axis[1] for i, axis in zip(position, merged, strict=True))
        if rows is None:
            call(driver.cuMemcpyAsync, dst_at, src_at, width, stream)
        else:
            rows.dstDevice, rows.srcDevice = driver.CUdeviceptr(dst_at), driver.CUdeviceptr(src_at)
            call(driver.cuMemcpy2DAsync, rows, stream)


def _copy_on_host_in_order(
    dst: StridedMemoryView, src: StridedMemoryView, stream: Stream | None
) -> None:
    holds = Work()
    for view in dst, src:
        holds.use(view)
    if stream is not None:
        with Work(stream) as work:
            if work.is_captured:
                raise RuntimeError("a copy between host arrays cannot be captured: use host_launch")
        to_stream(stream).sync()
    for view in dst, src:
        wait_until_unused(view)
    _copy_on_host(dst, src)


def _staging(
    like: StridedMemoryView, allocator: MemoryResource | None, stream: Stream, is_captured: bool
) -> StridedMemoryView:
    if allocator is None:
        device = stream.device
        allocator = GraphMemoryResource(device) if is_captured else device.memory_resource
    itemsize = like._layout.itemsize
    buffer = allocator.allocate(like.size * itemsize, stream=stream)
    return StridedMemoryView.from_buffer(buffer, like.shape, itemsize=itemsize)


def copy_view(
    dst: StridedMemoryView,
    src: StridedMemoryView,
    stream: Stream | None,
    allocator: MemoryResource | None,
    blocking: bool | None,
) -> None:
    blocking = as_optional_flag(blocking, "blocking")
    for view in dst, src:
        if not isinstance(view, StridedMemoryView):
            raise TypeError(f"can only copy between StridedMemoryViews, not {type(view).__name__}")
    if allocator is not None and not isinstance(allocator, MemoryResource):
        raise TypeError(f"allocator must be a MemoryResource, not {type(allocator).__name__}")
    if dst.shape != src.shape:
        raise ValueError(f"cannot copy shape {src.shape} into shape {dst.shape}")
    typed = dst.dtype is not None and src.dtype is not None
    if dst._layout.itemsize != src._layout.itemsize or (typed and dst.dtype != src.dtype):
        raise ValueError(f"cannot copy dtype {src.dtype} into dtype {dst.dtype}")
    if dst.readonly or not dst._layout.is_unique:
        raise ValueError("the destination is read-only, or its elements may share memory")
    if not dst.size:
        return
    if not dst.ptr or not src.ptr:
        raise ValueError("cannot copy to or from a null address")
    if not dst.is_device_accessible and not src.is_device_accessible:
        _copy_on_host_in_order(dst, src, stream)
        return
    queue = (LEGACY_DEFAULT_STREAM if stream is None else to_stream(stream))._share()
    if stream is None and not blocking:
        queue = stream_being_captured(dst, src) or queue
    with Work(queue) as work:
        work.use(src, False)
        work.use(dst, True)
        if blocking and work.is_captured:
            raise RuntimeError("a copy that is being captured cannot block: drop blocking=True")
        source, target = _span(src), _span(dst)
        if source.start < target.stop and target.start < source.stop:
            staged = _staging(src, allocator, queue, work.is_captured)
            work.use(staged)
            _copy_on_stream(staged, src, work.handle)
            _copy_on_stream(dst, staged, work.handle)
        else:
            _copy_on_stream(dst, src, work.handle)
    if blocking is None and not work.is_captured:
        on_host = any(view.__dlpack_device__()[0] != _DLPACK_CUDA for view in (dst, src))
        blocking = on_host or stream is None
    if blocking:
        queue.sync()
