"""The format, channels and shape of texture memory."""

from __future__ import annotations

import re
from functools import lru_cache
from math import prod

from cuda.core._base.arguments import as_integer, as_member
from cuda.core._base.enums import ArrayFormatType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The CUarray_format of each format, and its bytes.
FORMATS = {
    ArrayFormatType.UINT8: (0x01, 1),
    ArrayFormatType.UINT16: (0x02, 2),
    ArrayFormatType.UINT32: (0x03, 4),
    ArrayFormatType.INT8: (0x08, 1),
    ArrayFormatType.INT16: (0x09, 2),
    ArrayFormatType.INT32: (0x0A, 4),
    ArrayFormatType.FLOAT16: (0x10, 2),
    ArrayFormatType.FLOAT32: (0x20, 4),
}
_BY_NAME: dict[str, ArrayFormatType] = {format: format for format in FORMATS}


def as_format(value: Any) -> ArrayFormatType:
    """Accept an ArrayFormatType, its string, or anything else that NumPy takes for a dtype."""
    if isinstance(value, str) and value in _BY_NAME:
        return _BY_NAME[value]
    if value is not None:
        import numpy

        try:
            value = str(numpy.dtype(value))  # which names a foreign byte order, unlike `name`
        except (TypeError, ValueError):
            pass
    return as_member(ArrayFormatType, value, "format")


def as_channels(value: object) -> int:
    if type(value) is int and value in (1, 2, 4):
        return value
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
    for size in sizes:
        if type(size) is not int or size < 1 or size >> 64:
            return tuple(as_integer(size, f"shape[{axis}]", 1) for axis, size in enumerate(sizes))
    return sizes


@lru_cache(64)
def name_of_code(code: str, itemsize: int) -> str:
    """NumPy's name for a memoryview's format, if that is a plain number."""
    letter = code.lstrip("@=<>!")
    if letter not in tuple("efdhilqHILQ"):
        return code
    order = "big-endian " if code[0] in ">!" else ""
    kind = "float" if letter in "efd" else "uint" if letter.isupper() else "int"
    return f"{order}{kind}{8 * itemsize}"


@lru_cache(64)
def check_items(
    item_type: object, format: ArrayFormatType, channels: int, size: int, name: str
) -> None:
    """Bytes always pass. So do integers of a channel's size, and an integer or a record of an element's."""
    text, channel_size = str(item_type), FORMATS[format][1]
    if re.fullmatch(r"u?int\d+", text):
        fits = "int" in format and size in (channel_size, channel_size * channels)
    elif text in ("complex64", "Zf"):
        fits = format == "float32" and channels > 1
    else:
        is_record = re.match(r"T\{|\d+[xs]$", text) or getattr(item_type, "char", None) == "V"
        fits = text == format or (is_record and size == channel_size * channels)
    if size != 1 and not fits:
        raise TypeError(
            f"{name} holds {item_type}, and the array's format is {format}: "
            f"convert {name}, or view it as uint8 to copy its bytes"
        )


@lru_cache(64)
def check_rows(
    given: tuple[int, ...],
    size: int,
    shape: tuple[int, ...],
    channel_size: int,
    channels: int,
    name: str,
) -> None:
    """Memory with axes of its own must be cut into rows and planes where the array is."""
    element = channel_size * channels
    steps = [prod(given[axis:]) * size for axis in range(len(given) + 1)]
    if len(given) == len(shape) + 1 and given[-1] == channels > 1 and size > channel_size:
        fits = False
    elif len(shape) < 2 or all(step <= element or step == steps[0] for step in steps):
        fits = True
    else:
        row = shape[0] * element
        has_planes = len(shape) == 3 and len(given) > 2 and steps[1] > row
        fits = row in steps and (not has_planes or row * shape[1] in steps)
    if not fits:
        wanted = (*reversed(shape), channels) if channels > 1 else tuple(reversed(shape))
        raise ValueError(
            f"{name} has shape {given}, where {wanted} with items of {channel_size} bytes is needed: "
            f"the array's shape, {shape}, starts with the width. Flatten {name} to copy it as it is"
        )
