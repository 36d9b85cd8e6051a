"""Memory in the layout that texture hardware prefers."""

from __future__ import annotations

import math

from cuda.bindings import driver
from cuda.core._arrays.view import StridedMemoryView
from cuda.core._base.driver_calls import call
from cuda.core._base.light_dataclass import dataclass_with_flags
from cuda.core._base.options import as_options
from cuda.core._devices.host_launch import address_of
from cuda.core._devices.ordering import Work
from cuda.core._devices.stream import Stream, to_stream
from cuda.core._memory.buffer import Buffer
from cuda.core.texture._device_object import ArrayObject
from cuda.core.texture._elements import Layout, as_channels, as_format, as_shape, element_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from cuda.core._base.type_aliases import IsStreamType
    from cuda.core._devices.device import Device

    Target = TypeVar("Target")


@dataclass_with_flags
class OpaqueArrayOptions:
    """An array of `shape`, width first, whose elements have `num_channels` numbers of `format`.

    `format` is an ArrayFormatType, its string or a NumPy dtype. Surfaces need
    `is_surface_load_store`.
    """

    __module__ = "cuda.core.texture"

    shape: tuple[int, ...]
    format: object
    num_channels: int
    is_surface_load_store: bool = False

    def __post_init__(self) -> None:
        self.format, self.num_channels = as_format(self.format), as_channels(self.num_channels)
        self.shape = as_shape(self.shape)


class OpaqueArray(ArrayObject):
    """Device memory that kernels reach only through textures and surfaces."""

    __module__ = "cuda.core.texture"

    _FACTORY = "Device.create_opaque_array()"
    _CREATE = driver.cuArray3DCreate
    _DESTROY = driver.cuArrayDestroy

    @classmethod
    def _create(cls, device: Device, options: object) -> OpaqueArray:
        chosen = as_options(OpaqueArrayOptions, options)
        layout = Layout(
            chosen.shape, chosen.format, chosen.num_channels, chosen.is_surface_load_store
        )
        self = cls._make(device, (layout.descriptor(),))
        self._layout = layout
        return self

    @property
    def element_bytes(self) -> int:
        """The bytes of one element, with all its channels."""
        return element_bytes(self.format, self.num_channels)

    @property
    def size_bytes(self) -> int:
        """The bytes of all elements, without the device's padding."""
        return math.prod(self.shape) * self.element_bytes

    def copy_from(self, src: object, *, stream: IsStreamType) -> None:
        """Fill the array from the start of a Buffer or of any contiguous array, row after row.

        Nothing is converted, so an array of numbers must have this array's format, or be bytes.
        """
        self._copy(src, "src", "dst", stream)

    def copy_to(self, dst: Target, *, stream: IsStreamType) -> Target:
        """Write the array to the start of a Buffer or of any contiguous array, and return that."""
        self._copy(dst, "dst", "src", stream)
        return dst

    def _copy(self, memory: Any, its_side: str, my_side: str, stream: IsStreamType) -> None:
        array, queue = self._hold(), to_stream(stream)
        if isinstance(memory, Buffer):
            hold = memory._hold()
            address, size = hold.handle, hold.size
        elif _is_device_array(memory):
            memory = _device_view(memory, its_side, queue)
            address, size = memory.ptr, memory.size * memory._layout.itemsize
        else:
            memory = _host_view(memory, its_side)
            address, size = address_of(memory), memory.nbytes
        if not isinstance(memory, Buffer):
            self._layout.check_items(_item_type(memory), its_side)
        if size < self.size_bytes:
            raise ValueError(
                f"{its_side} has only {size} bytes, and the array holds {self.size_bytes}"
            )

        copy = driver.CUDA_MEMCPY3D()
        width, copy.Height, copy.Depth = (*self.shape, 1, 1)[:3]
        copy.WidthInBytes = width * self.element_bytes
        for field, value in {
            f"{my_side}MemoryType": driver.CUmemorytype.CU_MEMORYTYPE_ARRAY,
            f"{my_side}Array": array.handle,
            f"{its_side}MemoryType": driver.CUmemorytype.CU_MEMORYTYPE_UNIFIED,
            f"{its_side}Device": address,
            f"{its_side}Pitch": copy.WidthInBytes,
            f"{its_side}Height": copy.Height,
        }.items():
            setattr(copy, field, value)
        with Work(queue) as work:
            work.use(self, my_side == "dst")
            work.use(memory, its_side == "dst")
            call(driver.cuMemcpy3DAsync, copy, work.handle)

    def __repr__(self) -> str:
        return f"OpaqueArray({self._layout})"


def _item_type(view: memoryview | StridedMemoryView) -> str:
    """As NumPy names it, for plain numbers."""
    if isinstance(view, StridedMemoryView):
        return str(view.dtype)
    code = view.format.lstrip("@=<>!")
    if code not in tuple("efdhilqHILQ"):
        return view.format
    order = "big-endian " if view.format[0] in ">!" else ""
    kind = "float" if code in "efd" else "uint" if code.isupper() else "int"
    return f"{order}{kind}{8 * view.itemsize}"


def _is_device_array(memory: object) -> bool:
    """Asked of the class, because an export may wait. PyTorch's host tensors come this way too."""
    return hasattr(type(memory), "__cuda_array_interface__")


def _device_view(memory: object, name: str, stream: Stream) -> StridedMemoryView:
    if not isinstance(view := memory, StridedMemoryView):
        view = StridedMemoryView.from_any_interface(memory, -1 if stream._is_captured() else stream)
    if not view._layout.is_contiguous_c:
        raise ValueError(f"{name} must be C-contiguous")
    if name == "dst" and view.readonly:
        raise BufferError("dst is not writable")
    return view


def _host_view(memory: Any, name: str) -> memoryview:
    try:
        view = memoryview(memory)
    except TypeError:
        got = type(memory).__name__
        raise TypeError(
            f"{name} must be a Buffer, an array or have the buffer protocol, got {got}"
        ) from None
    if not view.c_contiguous:
        raise ValueError(f"{name} must be C-contiguous")
    if name == "dst" and view.readonly:
        raise BufferError("dst is not writable")
    return view
