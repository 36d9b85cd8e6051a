"""An array together with smaller copies of itself."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.integers import as_integer
from cuda.core._base.light_dataclass import dataclass_with_flags
from cuda.core._base.options import as_options
from cuda.core.texture._array import OpaqueArray
from cuda.core.texture._device_object import ArrayObject
from cuda.core.texture._elements import Layout, as_channels, as_format, as_shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._devices.device import Device


@dataclass_with_flags
class MipmappedArrayOptions:
    """A series of arrays, each half the size of the one before.

    `shape`, `format`, `num_channels`, `is_surface_load_store`: As in OpaqueArrayOptions, for the
        first level.
    `num_levels`: How many levels to make.
    """

    __module__ = "cuda.core.texture"

    shape: tuple[int, ...]
    format: object
    num_channels: int
    num_levels: int
    is_surface_load_store: bool = False

    def __post_init__(self) -> None:
        self.format, self.num_channels = as_format(self.format), as_channels(self.num_channels)
        self.shape = as_shape(self.shape)
        self.num_levels = as_integer(self.num_levels, "num_levels", 1, bits=32)


class MipmappedArray(ArrayObject):
    """Levels of detail for a texture. Fill each through `get_level`."""

    __module__ = "cuda.core.texture"

    _FACTORY = "Device.create_mipmapped_array()"
    _CREATE = driver.cuMipmappedArrayCreate
    _DESTROY = driver.cuMipmappedArrayDestroy

    _levels: int

    @classmethod
    def _create(cls, device: Device, options: object) -> MipmappedArray:
        chosen = as_options(MipmappedArrayOptions, options)
        layout = Layout(
            chosen.shape, chosen.format, chosen.num_channels, chosen.is_surface_load_store
        )
        levels = min(as_integer(chosen.num_levels, "num_levels", 1), max(layout.shape).bit_length())
        self = cls._make(device, (layout.descriptor(), levels))
        self._layout, self._levels = layout, levels
        return self

    @property
    def num_levels(self) -> int:
        """The number of levels: as many as were asked for, or as reach a single element."""
        return self._levels

    def get_level(self, level: int) -> OpaqueArray:
        """Return one level, which keeps the whole allocated."""
        whole = self._hold()
        level = as_integer(level, "level")
        if level >= self._levels:
            raise ValueError(
                f"there is no level {level}: num_levels is {self._levels}, and they start at 0"
            )
        handle = int(call(driver.cuMipmappedArrayGetLevel, whole.handle, level))
        array = object.__new__(OpaqueArray)
        array._own(handle, lambda _: None, whole)
        array._memory = self._memory
        array._device_id, array._layout = self._device_id, self._layout.level(level)
        return array

    def __repr__(self) -> str:
        return f"MipmappedArray({self._layout}, num_levels={self._levels})"
