"""Options for creating arrays and textures."""

from __future__ import annotations

from cuda.core._base.arguments import as_integer, as_member
from cuda.core._base.enums import AddressModeType, FilterModeType, ReadModeType
from cuda.core._base.light_dataclass import dataclass_with_flags
from cuda.core.texture._elements import as_channels, as_format, as_shape

_MODES = (
    ("filter_mode", FilterModeType),
    ("read_mode", ReadModeType),
    ("mipmap_filter_mode", FilterModeType),
)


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


@dataclass_with_flags
class TextureObjectOptions:
    """How a texture is sampled.

    `address_mode`: What a read outside gives: one mode, or one for each axis, of which the last
        repeats. "wrap" and "mirror" act as "clamp" without `normalized_coords`.
    `border_color`: Four numbers, for the address mode "border". Where the texture is read as
        integers, they must fit its format.
    `filter_mode`: "point" takes the nearest element, and "linear" interpolates.
    `read_mode`: "element_type" gives integers as stored, and "normalized_float" scales them.
    `normalized_coords`: Whether coordinates run from 0 to 1, not over the size.
    `srgb`: Convert from sRGB to linear values.
    `seamless_cubemap`: Filter across the edges of a cubemap's faces.
    `max_anisotropy`: The greatest ratio for anisotropic filtering.
    `mipmap_filter_mode`: As `filter_mode`, between levels of detail.
    `mipmap_level_bias`: What is added to the level of detail.
    `min_mipmap_level_clamp`, `max_mipmap_level_clamp`: The range of levels that is used. Both start
        at 0, so a mipmapped texture needs the second.
    `disable_trilinear_optimization`: Allow no shortcuts when filtering between levels.
    """

    __module__ = "cuda.core.texture"

    address_mode: AddressModeType | str | tuple[AddressModeType | str, ...] = AddressModeType.CLAMP
    filter_mode: FilterModeType | str = FilterModeType.POINT
    read_mode: ReadModeType | str = ReadModeType.ELEMENT_TYPE
    normalized_coords: bool = False
    srgb: bool = False
    disable_trilinear_optimization: bool = False
    seamless_cubemap: bool = False
    max_anisotropy: int = 0
    mipmap_filter_mode: FilterModeType | str = FilterModeType.POINT
    mipmap_level_bias: float = 0.0
    min_mipmap_level_clamp: float = 0.0
    max_mipmap_level_clamp: float = 0.0
    border_color: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        for name, kind in _MODES:
            if type(value := getattr(self, name)) is not kind:
                setattr(self, name, as_member(kind, value, name))
