"""Tensor maps: descriptors with which kernels use the tensor memory accelerator."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from enum import IntEnum
from operator import index
from typing import TYPE_CHECKING, Any, NoReturn

from cuda.bindings import driver
from cuda.core._arrays.view import StridedMemoryView
from cuda.core._base.driver_calls import call, require
from cuda.core._base.sequences import as_list
from cuda.core._devices.device import Device
from cuda.core._memory.buffer import Buffer
from cuda.core._pickles import versioned

if TYPE_CHECKING:
    from collections.abc import Iterable

    from cuda.core._base.driver_calls import DriverFunction
    from cuda.core._devices.ordering import Work

_MAP_BYTES = 128
_MAX_RANK = 5
_MAX_BOX = 256
_MAX_ELEMENT_STRIDE = 8
_ALIGNMENT = 16
_DLPACK_CUDA = 2


@versioned
class TensorMapDataType(IntEnum):
    """How the accelerator reads each element."""

    UINT8 = 0
    UINT16 = 1
    UINT32 = 2
    INT32 = 3
    UINT64 = 4
    INT64 = 5
    FLOAT16 = 6
    FLOAT32 = 7
    FLOAT64 = 8
    BFLOAT16 = 9
    FLOAT32_FTZ = 10
    TFLOAT32 = 11
    TFLOAT32_FTZ = 12


@versioned
class TensorMapInterleave(IntEnum):
    """The interleaving of the tensor in global memory."""

    NONE = 0
    INTERLEAVE_16B = 1
    INTERLEAVE_32B = 2


@versioned
class TensorMapSwizzle(IntEnum):
    """The swizzling of a box in shared memory."""

    NONE = 0
    SWIZZLE_32B = 1
    SWIZZLE_64B = 2
    SWIZZLE_128B = 3


@versioned
class TensorMapL2Promotion(IntEnum):
    """The size of the requests that fill the L2 cache."""

    NONE = 0
    L2_64B = 1
    L2_128B = 2
    L2_256B = 3


@versioned
class TensorMapOOBFill(IntEnum):
    """What elements outside the tensor read as: zero, or a special NaN."""

    NONE = 0
    NAN_REQUEST_ZERO_FMA = 1


@versioned
class TensorMapIm2ColWideMode(IntEnum):
    """Whether a wide im2col load takes `pixels_per_column` pixels or always 128."""

    W = 0
    W128 = 1


_ITEM_SIZES = dict(zip(TensorMapDataType, (1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4), strict=True))
# Keyed by DLPack's (code, bits). Types that the accelerator lacks move as unsigned integers.
_DATA_TYPES = {
    (1, 8): TensorMapDataType.UINT8,
    (1, 16): TensorMapDataType.UINT16,
    (1, 32): TensorMapDataType.UINT32,
    (1, 64): TensorMapDataType.UINT64,
    (0, 32): TensorMapDataType.INT32,
    (0, 64): TensorMapDataType.INT64,
    (2, 16): TensorMapDataType.FLOAT16,
    (2, 32): TensorMapDataType.FLOAT32,
    (2, 64): TensorMapDataType.FLOAT64,
    (4, 16): TensorMapDataType.BFLOAT16,
    (0, 16): TensorMapDataType.UINT16,
    **{(code, 8): TensorMapDataType.UINT8 for code in (0, *range(6, 15))},
}


def _integers(name: str, values: Iterable[int], count: int, limit: int) -> tuple[int, ...]:
    try:
        numbers = tuple(map(index, values))
    except TypeError:
        raise TypeError(f"{name} must be a sequence of integers, not {values!r}") from None
    if len(numbers) != count:
        raise ValueError(f"{name} must have {count} elements, one per dimension, not {numbers}")
    if not all(1 <= number <= limit for number in numbers):
        raise ValueError(f"each element of {name} must be in [1, {limit}], not {numbers}")
    return numbers


@dataclass
class TensorMapDescriptorOptions:
    """The box that one transfer moves, in the tensor's own order of axes, and how it moves.

    `box_dim`: The box's extent along each axis, from 1 to 256.
    `element_strides`: The step between the elements taken along each axis, from 1 to 8.
    `data_type`: The type of an element, if it is not the view's dtype.
    `interleave`: How the tensor is interleaved in global memory.
    `swizzle`: How the box is rearranged in shared memory, to avoid bank conflicts.
    `l2_promotion`: The size of the requests that fill the L2 cache.
    `oob_fill`: What elements outside the tensor read as.
    """

    __module__ = "cuda.core"

    box_dim: tuple[int, ...]
    element_strides: tuple[int, ...] | None = None
    data_type: object = None
    interleave: TensorMapInterleave = TensorMapInterleave.NONE
    swizzle: TensorMapSwizzle = TensorMapSwizzle.NONE
    l2_promotion: TensorMapL2Promotion = TensorMapL2Promotion.NONE
    oob_fill: TensorMapOOBFill = TensorMapOOBFill.NONE

    def __post_init__(self) -> None:
        try:
            self.box_dim = tuple(self.box_dim)
        except TypeError:
            raise TypeError(
                f"box_dim needs an extent for each axis, not {self.box_dim!r}"
            ) from None
        if self.element_strides is not None:
            self.element_strides = tuple(as_list(self.element_strides, "element_strides", "ints"))
        for name, kind in (
            ("interleave", TensorMapInterleave),
            ("swizzle", TensorMapSwizzle),
            ("l2_promotion", TensorMapL2Promotion),
            ("oob_fill", TensorMapOOBFill),
        ):
            if not isinstance(value := getattr(self, name), kind):
                raise TypeError(
                    f"give {name} as a member of {kind.__name__}, not {type(value).__name__}"
                )


def _data_type(view: StridedMemoryView, requested: Any) -> TensorMapDataType:
    if isinstance(requested, TensorMapDataType):
        found: TensorMapDataType | None = requested
    elif requested is None:
        found = _DATA_TYPES.get(view._dlpack_type() or (-1, 0))
    else:
        import numpy as np

        from cuda.core._arrays.dlpack_dtypes import from_numpy

        found = _DATA_TYPES.get(from_numpy(np.dtype(requested)))
    if found is None:
        dtype = view.dtype if requested is None else requested
        raise ValueError(f"a tensor map cannot hold the dtype {dtype}; pass another data_type")
    return found


def _with_items_of(view: StridedMemoryView, data_type: TensorMapDataType) -> StridedMemoryView:
    """Bytes, such as a Buffer's, are taken for items of any type."""
    layout = view._layout
    if (size := _ITEM_SIZES[data_type]) == layout.itemsize:
        return view
    if layout.itemsize != 1:
        raise ValueError(f"{data_type.name} differs in size from the tensor's items")
    return view.view(layout.repacked(size), f"u{size}")


def _check_memory(view: StridedMemoryView) -> None:
    if isinstance(view.exporting_obj, Buffer):
        view.exporting_obj._hold(for_view=True)
    if not view.is_device_accessible:
        raise ValueError("the tensor is in host memory: copy it to the device first")
    if view.ptr % _ALIGNMENT:
        raise ValueError(f"the tensor's address {view.ptr:#x} must be 16-byte aligned")


def _geometry(view: StridedMemoryView) -> tuple[list[int], list[int]]:
    """The extents and byte strides, innermost first; the innermost stride is implied."""
    layout = view._layout
    if not 1 <= layout.ndim <= _MAX_RANK:
        raise ValueError(f"the tensor's rank must be from 1 to {_MAX_RANK}, not {layout.ndim}")
    if not layout.volume:
        raise ValueError(f"the tensor of shape {layout.shape} is empty")
    (width, step), *outer = reversed(layout._axes)
    if width > 1 and step != 1:
        raise ValueError(f"the tensor's last axis must be contiguous, but its stride is {step}")
    strides, span = [], width * layout.itemsize
    for extent, step in outer:
        # Producers put anything in the stride of an axis of one element.
        stride = step * layout.itemsize if extent > 1 else span + -span % _ALIGNMENT
        if stride < 0 or stride % _ALIGNMENT:
            raise ValueError(f"strides must be positive multiples of 16 bytes, not {stride}")
        strides.append(stride)
        span = max(span, stride * extent)
    return list(reversed(layout.shape)), strides


class TensorMapDescriptor:
    """A tensor map, made by `StridedMemoryView.as_tensor_map` and passed to `launch` by value."""

    __module__ = "cuda.core"
    __slots__ = ("__weakref__", "_device", "_kind", "_map", "_span", "_view")
    _device: Device
    _kind: str
    _map: driver.CUtensorMap
    _span: int
    _view: StridedMemoryView

    def __init__(self) -> None:
        raise RuntimeError("make a TensorMapDescriptor with StridedMemoryView.as_tensor_map()")

    @classmethod
    def _encode(
        cls,
        encoder: DriverFunction,
        view: StridedMemoryView,
        options: TensorMapDescriptorOptions,
        window: Iterable[object],
        mode: Iterable[object] = (),
    ) -> TensorMapDescriptor:
        _check_memory(view)
        data_type = _data_type(view, options.data_type)
        view = _with_items_of(view, data_type)
        extents, strides = _geometry(view)
        steps = (1,) * len(extents) if options.element_strides is None else options.element_strides
        steps = _integers("element_strides", steps, len(extents), _MAX_ELEMENT_STRIDE)
        self = cls.__new__(cls)
        self._map = call(
            encoder,
            driver.CUtensorMapDataType(data_type),
            len(extents),
            view.ptr,
            [driver.cuuint64_t(extent) for extent in extents],
            # The driver refuses a null list even where, at rank 1, it reads nothing.
            [driver.cuuint64_t(stride) for stride in strides or [0]],
            *window,
            [driver.cuuint32_t(step) for step in reversed(steps)],
            driver.CUtensorMapInterleave(options.interleave),
            *mode,
            driver.CUtensorMapSwizzle(options.swizzle),
            driver.CUtensorMapL2promotion(options.l2_promotion),
            driver.CUtensorMapFloatOOBfill(options.oob_fill),
        )
        self._kind = encoder.__name__.removeprefix("cuTensorMapEncode")
        self._view, self._device = view, Device()
        self._span = view._layout.required_size_in_bytes()
        self._check_device(view)
        return self

    @classmethod
    def _from_tiled(
        cls,
        view: StridedMemoryView,
        box_dim: tuple[int, ...] | None = None,
        *,
        options: TensorMapDescriptorOptions | dict[str, Any] | None = None,
        **fields: Any,
    ) -> TensorMapDescriptor:
        fields = {name: value for name, value in fields.items() if value is not None}
        if options is None:
            if box_dim is None:
                raise TypeError("pass box_dim or options")
            options = TensorMapDescriptorOptions(box_dim, **fields)
        elif fields or box_dim is not None:
            raise TypeError("pass either options or the single settings, not both")
        elif isinstance(options, dict):
            options = TensorMapDescriptorOptions(**options)
        elif not isinstance(options, TensorMapDescriptorOptions):
            raise TypeError(f"options must be TensorMapDescriptorOptions, not {options!r}")
        box = _integers("box_dim", options.box_dim, len(view.shape), _MAX_BOX)
        row = box[-1] * _ITEM_SIZES[_data_type(view, options.data_type)] if box else 0
        if options.interleave is TensorMapInterleave.NONE and row % _ALIGNMENT:
            raise ValueError(f"box_dim[-1] spans {row} bytes, which is not a multiple of 16")
        return cls._encode(
            driver.cuTensorMapEncodeTiled,
            view,
            options,
            [[driver.cuuint32_t(n) for n in reversed(box)]],
        )

    @classmethod
    def _from_im2col(
        cls,
        view: StridedMemoryView,
        pixel_box_lower_corner: Iterable[int],
        pixel_box_upper_corner: Iterable[int],
        channels_per_pixel: int,
        pixels_per_column: int,
        **fields: Any,
    ) -> TensorMapDescriptor:
        corners = [list(pixel_box_lower_corner)[::-1], list(pixel_box_upper_corner)[::-1]]
        if any(not corner or len(corner) != len(view.shape) - 2 for corner in corners):
            raise ValueError("im2col needs rank 3 to 5, and corners of two elements fewer")
        window = [*corners, channels_per_pixel, pixels_per_column]
        return cls._encode(
            driver.cuTensorMapEncodeIm2col, view, TensorMapDescriptorOptions((), **fields), window
        )

    @classmethod
    def _from_im2col_wide(
        cls,
        view: StridedMemoryView,
        pixel_box_lower_corner_width: int,
        pixel_box_upper_corner_width: int,
        channels_per_pixel: int,
        pixels_per_column: int,
        *,
        mode: TensorMapIm2ColWideMode = TensorMapIm2ColWideMode.W,
        swizzle: TensorMapSwizzle = TensorMapSwizzle.SWIZZLE_128B,
        **fields: Any,
    ) -> TensorMapDescriptor:
        require(12080, "a wide im2col tensor map")
        window = (
            pixel_box_lower_corner_width,
            pixel_box_upper_corner_width,
            channels_per_pixel,
            pixels_per_column,
        )
        options = TensorMapDescriptorOptions((), swizzle=swizzle, **fields)
        modes = [driver.CUtensorMapIm2ColWideMode(mode)]
        return cls._encode(driver.cuTensorMapEncodeIm2colWide, view, options, window, modes)

    def _check_device(self, view: StridedMemoryView) -> None:
        device_type, device_id = view.__dlpack_device__()
        if device_type == _DLPACK_CUDA and device_id != self._device.device_id:
            raise ValueError(
                f"the tensor is on device {device_id}, the map on device {self._device.device_id}"
            )

    @property
    def device(self) -> Device:
        """The device that was current when the map was made."""
        return self._device

    def replace_address(self, tensor: object) -> None:
        """Point the map at `tensor`, keeping the shape and strides that it was made with."""
        view = tensor
        if not isinstance(view, StridedMemoryView):
            view = StridedMemoryView.from_any_interface(tensor, stream_ptr=-1)
        _check_memory(view)
        self._check_device(view)
        needed, offered = self._span, view._layout.max_offset + 1
        if offered * view._layout.itemsize < needed:
            raise ValueError(f"the map spans {needed} bytes, more than the new tensor holds")
        call(driver.cuTensorMapReplaceAddress, self._map, view.ptr)
        self._view = view

    @property
    def _kernel_argument(self) -> bytes:
        return ctypes.string_at(self._map.getPtr(), _MAP_BYTES)

    def _used_by(self, work: Work, writes: bool) -> None:
        work.use(self._view, writes and not self._view.readonly)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a TensorMapDescriptor cannot be copied or pickled: make another")

    def __repr__(self) -> str:
        return f"TensorMapDescriptor({self._kind.lower()}, rank={len(self._view.shape)})"
