"""The format, channels and shape of texture memory."""

from __future__ import annotations

import re

from cuda.bindings import driver
from cuda.core._base.choices import as_member
from cuda.core._base.enums import ArrayFormatType
from cuda.core._base.integers import as_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The driver's name for each format, and its bytes.
_FORMATS = {
    ArrayFormatType.UINT8: ("UNSIGNED_INT8", 1),
    ArrayFormatType.UINT16: ("UNSIGNED_INT16", 2),
    ArrayFormatType.UINT32: ("UNSIGNED_INT32", 4),
    ArrayFormatType.INT8: ("SIGNED_INT8", 1),
    ArrayFormatType.INT16: ("SIGNED_INT16", 2),
    ArrayFormatType.INT32: ("SIGNED_INT32", 4),
    ArrayFormatType.FLOAT16: ("HALF", 2),
    ArrayFormatType.FLOAT32: ("FLOAT", 4),
}


def as_format(value: Any) -> ArrayFormatType:
    """Accept an ArrayFormatType, its string, or anything else that NumPy takes for a dtype."""
    if not (value is None or (isinstance(value, str) and value in _FORMATS)):
        import numpy

        try:
            value = str(numpy.dtype(value))  # which names a foreign byte order, unlike `name`
        except (TypeError, ValueError):
            pass
    return as_member(ArrayFormatType, value, "format")


def as_channels(value: object) -> int:
    count = value.__index__() if hasattr(value, "__index__") else value
    if isinstance(value, bool) or count not in (1, 2, 4):
        raise ValueError(
            f"a texel has one, two or four channels, so num_channels cannot be {value!r}"
        )
    return as_integer(value, "num_channels")


def as_shape(value: Any) -> tuple[int, ...]:
    try:
        sizes = tuple(value)
    except TypeError:
        raise TypeError(
            f"give shape as (width, height) or the like, not {type(value).__name__}"
        ) from None
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"shape must have 1, 2 or 3 dimensions, got {len(sizes)}")
    return tuple(as_integer(size, f"shape[{axis}]", 1) for axis, size in enumerate(sizes))


def native_format(format: ArrayFormatType) -> Any:
    return driver.CUarray_format[f"CU_AD_FORMAT_{_FORMATS[format][0]}"]


def element_bytes(format: ArrayFormatType, channels: int) -> int:
    return _FORMATS[format][1] * channels


class Layout:
    """The checked description of an array, or of the first level of a mipmapped one."""

    def __init__(self, shape: object, format: object, channels: object, surface: object) -> None:
        self.shape, self.format = as_shape(shape), as_format(format)
        self.channels, self.surface = as_channels(channels), bool(surface)

    def level(self, level: int) -> Layout:
        shape = [max(1, size >> level) for size in self.shape]
        return Layout(shape, self.format, self.channels, self.surface)

    def check_items(self, item_type: str, name: str) -> None:
        """Integers pass for integers of a channel's or a whole element's size. Bytes always pass."""
        if not re.fullmatch(r"(big-endian )?(u?int|b?float)(16|32|64)|>[iuf]\d", item_type):
            return
        fitting = {str(self.format)}
        if "int" in self.format:
            sizes = element_bytes(self.format, 1), element_bytes(self.format, self.channels)
            fitting = {f"{kind}{8 * size}" for kind in ("int", "uint") for size in sizes}
        if item_type not in fitting:
            raise TypeError(
                f"{name} holds {item_type}, and the array's format is {self.format}: "
                f"convert {name}, or view it as uint8 to copy its bytes"
            )

    def descriptor(self) -> driver.CUDA_ARRAY3D_DESCRIPTOR:
        descriptor = driver.CUDA_ARRAY3D_DESCRIPTOR()
        descriptor.Width, descriptor.Height, descriptor.Depth = (*self.shape, 0, 0)[:3]
        descriptor.Format, descriptor.NumChannels = native_format(self.format), self.channels
        descriptor.Flags = driver.CUDA_ARRAY3D_SURFACE_LDST if self.surface else 0
        return descriptor

    def __str__(self) -> str:
        return f"shape={self.shape}, format={self.format.name}, num_channels={self.channels}"
