"""The memory behind a texture or a surface."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import device_attribute
from cuda.core._base.integers import as_integer
from cuda.core._memory.buffer import Buffer
from cuda.core.texture._array import OpaqueArray
from cuda.core.texture._elements import as_channels, as_format, element_bytes, native_format
from cuda.core.texture._mipmapped_array import MipmappedArray

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuda.core._base.enums import ArrayFormatType


def _check_source(source: Any, kind: type, name: str) -> None:
    if not isinstance(source, kind):
        raise TypeError(f"{name} must be {kind.__name__}, got {type(source).__name__}")
    source._hold()  # type: ignore[attr-defined]


class ResourceDescriptor:
    """Says which memory a texture or a surface covers. Make one with a `from_` method."""

    __module__ = "cuda.core.texture"

    _kind: str
    _source: Any
    _fields: dict[str, Any]

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise RuntimeError("a ResourceDescriptor cannot be made directly: use a from_ method")

    @classmethod
    def _create(cls, kind: str, source: object, **fields: object) -> ResourceDescriptor:
        self = object.__new__(cls)
        self._kind, self._source, self._fields = kind, source, fields
        return self

    @classmethod
    def from_opaque_array(cls, array: OpaqueArray) -> ResourceDescriptor:
        """Cover an array."""
        _check_source(array, OpaqueArray, "array")
        return cls._create("array", array)

    @classmethod
    def from_mipmapped_array(cls, mipmapped_array: MipmappedArray) -> ResourceDescriptor:
        """Cover all levels of a mipmapped array, for a texture."""
        _check_source(mipmapped_array, MipmappedArray, "mipmapped_array")
        return cls._create("mipmapped_array", mipmapped_array)

    @classmethod
    def from_linear(
        cls, buffer: Buffer, *, format: object, num_channels: int, size_bytes: int | None = None
    ) -> ResourceDescriptor:
        """Cover a Buffer, or its first `size_bytes`, for a texture that is fetched by index."""
        _check_source(buffer, Buffer, "buffer")
        kind, channels = as_format(format), as_channels(num_channels)
        element = element_bytes(kind, channels)
        size = as_integer(buffer.size if size_bytes is None else size_bytes, "size_bytes", element)
        if size > buffer.size:
            raise ValueError(f"size_bytes is {size}, but the buffer has only {buffer.size}")
        if size % element:
            raise ValueError(
                f"size_bytes is {size}, which is no whole number of {element}-byte elements"
            )
        return cls._create("linear", buffer, format=kind, num_channels=channels, size_bytes=size)

    @classmethod
    def from_pitch2d(
        cls,
        buffer: Buffer,
        *,
        format: object,
        num_channels: int,
        width: int,
        height: int,
        pitch_bytes: int,
    ) -> ResourceDescriptor:
        """Cover `height` rows of `width` elements in a Buffer, `pitch_bytes` apart, for a texture."""
        _check_source(buffer, Buffer, "buffer")
        kind, channels = as_format(format), as_channels(num_channels)
        width, height = as_integer(width, "width", 1), as_integer(height, "height", 1)
        pitch = as_integer(pitch_bytes, "pitch_bytes", width * element_bytes(kind, channels))
        if height * pitch > buffer.size:
            raise ValueError(
                f"height * pitch_bytes is {height * pitch}, but the buffer has only {buffer.size}"
            )
        shape = {"width": width, "height": height, "pitch_bytes": pitch}
        return cls._create("pitch2d", buffer, format=kind, num_channels=channels, **shape)

    @property
    def _memory(self) -> object:
        return self._source if isinstance(self._source, Buffer) else self._source._memory

    def _describe(self, device_id: int) -> tuple[driver.CUDA_RESOURCE_DESC, object]:
        """The driver's struct, and a hold on the memory."""
        source, hold = self._source, self._source._hold()
        description = driver.CUDA_RESOURCE_DESC()
        description.resType = driver.CUresourcetype[f"CU_RESOURCE_TYPE_{self._kind.upper()}"]
        if isinstance(source, Buffer):
            self._describe_buffer(description.res, hold.handle, device_id)
        elif source._device_id != device_id:
            raise ValueError(f"the array belongs to device {source._device_id}, not {device_id}")
        elif self._kind == "array":
            description.res.array.hArray = hold.handle
        else:
            description.res.mipmap.hMipmappedArray = hold.handle
        return description, hold

    def _describe_buffer(self, union: Any, address: int, device_id: int) -> None:
        buffer, fields = self._source, self._fields
        if not buffer.is_device_accessible:
            raise ValueError("the buffer is in host memory that the device cannot reach")
        if not buffer.is_host_accessible and buffer.device_id != device_id:
            raise ValueError(f"the buffer belongs to device {buffer.device_id}, not {device_id}")
        _check_alignment(address, "the buffer's address", "TEXTURE_ALIGNMENT", device_id)
        if self._kind == "linear":
            target = union.linear
            target.sizeInBytes = fields["size_bytes"]
        else:
            target = union.pitch2D
            target.width, target.height = fields["width"], fields["height"]
            target.pitchInBytes = fields["pitch_bytes"]
            _check_alignment(
                target.pitchInBytes, "pitch_bytes", "TEXTURE_PITCH_ALIGNMENT", device_id
            )
        target.devPtr, target.numChannels = address, fields["num_channels"]
        target.format = native_format(fields["format"])

    @property
    def kind(self) -> str:
        """One of "array", "mipmapped_array", "linear" and "pitch2d"."""
        return self._kind

    @property
    def source(self) -> OpaqueArray | MipmappedArray | Buffer:
        """The array or the buffer."""
        source: OpaqueArray | MipmappedArray | Buffer = self._source
        return source

    @property
    def format(self) -> ArrayFormatType | None:
        """The type of a buffer's channels; None for an array, which has its own."""
        return self._fields.get("format")

    @property
    def num_channels(self) -> int | None:
        """The channels of a buffer's elements; None for an array."""
        return self._fields.get("num_channels")

    @property
    def size_bytes(self) -> int | None:
        """The bytes that a linear resource covers; otherwise None."""
        return self._fields.get("size_bytes")

    @property
    def width(self) -> int | None:
        """The elements in a row of a pitched resource; otherwise None."""
        return self._fields.get("width")

    @property
    def height(self) -> int | None:
        """The rows of a pitched resource; otherwise None."""
        return self._fields.get("height")

    @property
    def pitch_bytes(self) -> int | None:
        """The bytes between the rows of a pitched resource; otherwise None."""
        return self._fields.get("pitch_bytes")

    def __repr__(self) -> str:
        shown = [
            f", {name}={getattr(value, 'name', value)}" for name, value in self._fields.items()
        ]
        return f"ResourceDescriptor(kind={self._kind!r}{''.join(shown)})"


def _check_alignment(value: int, name: str, attribute: str, device_id: int) -> None:
    alignment = device_attribute(
        driver.CUdevice_attribute[f"CU_DEVICE_ATTRIBUTE_{attribute}"], device_id
    )
    if alignment and value % alignment:
        raise ValueError(
            f"{name} ({value}) must be a multiple of {alignment}, the device's {attribute.lower()}"
        )
