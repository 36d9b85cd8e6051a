"""Views of host memory: allocating one, showing one to NumPy, and copying between two."""

from __future__ import annotations

import ctypes
from math import prod
from typing import TYPE_CHECKING, Any

from cuda.core._arrays.view import StridedMemoryView
from cuda.core._base.arguments import as_optional_flag
from cuda.core._devices.device import Device
from cuda.core._devices.ordering import Work, wait_until_unused
from cuda.core._devices.stream import LEGACY_DEFAULT_STREAM
from cuda.core._memory.buffer import Buffer, MemoryResource

if TYPE_CHECKING:
    import numpy as np

    from cuda.core._devices.stream import Stream

_DLPACK_CPU, _DLPACK_CUDA = 1, 2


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


class _Described:
    """Keeps a view alive as the base of a NumPy array."""

    def __init__(self, view: StridedMemoryView) -> None:
        self.view = view
        self.__array_interface__ = {
            "version": 3,
            "data": (view.ptr, view.readonly),
            "shape": view.shape,
            "strides": view._layout.strides_in_bytes,
            "typestr": f"|V{view._layout.itemsize}",
        }


def untyped_array(view: StridedMemoryView) -> np.ndarray:
    """The view's own memory, once all the work that uses it has finished."""
    import numpy as np

    wait_until_unused(view)
    if not view.size:
        return np.empty(view.shape, f"V{view._layout.itemsize}")
    return np.asarray(_Described(view))


def numpy_array(view: StridedMemoryView, dtype: object, copy: bool | None) -> np.ndarray:
    import numpy as np

    if view.dtype is None:
        raise TypeError("a view without a dtype cannot become a NumPy array")
    array = untyped_array(view).view(view.dtype)
    convert: Any = np.array if as_optional_flag(copy, "copy") else np.asarray
    return convert(array, dtype)  # type: ignore[no-any-return]


def copy_on_host(dst: StridedMemoryView, src: StridedMemoryView, stream: Stream | None) -> None:
    import numpy as np

    holds = Work()
    for view in dst, src:
        holds.use(view)
    if stream is not None:
        with Work(stream) as work:
            if work.is_captured:
                raise RuntimeError("a copy between host arrays cannot be captured: use host_launch")
        stream.sync()
    target, source = untyped_array(dst), untyped_array(src)
    # NumPy's own care fails for one axis with unequal strides.
    np.copyto(target, source.copy() if np.may_share_memory(target, source) else source)
