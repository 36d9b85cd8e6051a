"""How a texture turns coordinates into values."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.choices import as_member
from cuda.core._base.enums import AddressModeType, FilterModeType, ReadModeType
from cuda.core._base.integers import as_integer
from cuda.core._base.light_dataclass import dataclass_with_flags
from cuda.core._base.sequences import as_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@dataclass_with_flags
class TextureObjectOptions:
    """How a texture is sampled.

    `address_mode`: What a read outside gives: one mode, or one for each axis, of which the last
        repeats. "wrap" and "mirror" act as "clamp" without `normalized_coords`.
    `border_color`: Four numbers, for the address mode "border".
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
        self.filter_mode = as_member(FilterModeType, self.filter_mode, "filter_mode")
        self.read_mode = as_member(ReadModeType, self.read_mode, "read_mode")
        self.mipmap_filter_mode = as_member(
            FilterModeType, self.mipmap_filter_mode, "mipmap_filter_mode"
        )


def _address_modes(given: Any) -> list[Any]:
    try:
        modes = [given] if isinstance(given, str) else list(given)
    except TypeError:
        got = type(given).__name__
        raise TypeError(
            f"address_mode takes one mode, or a tuple with one for each axis, not {got}"
        ) from None
    if not 1 <= len(modes) <= 3:
        raise ValueError(f"address_mode must have 1, 2 or 3 entries, got {len(modes)}")
    modes += modes[-1:] * (3 - len(modes))
    names = [as_member(AddressModeType, mode, "address_mode").name for mode in modes]
    return [driver.CUaddress_mode[f"CU_TR_ADDRESS_MODE_{name}"] for name in names]


def _real(value: Any, name: str) -> float:
    if not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, got {type(value).__name__}")
    return float(value)


def _filter(mode: str) -> Any:
    return driver.CUfilter_mode[f"CU_TR_FILTER_MODE_{mode.upper()}"]


def describe_sampling(options: TextureObjectOptions) -> driver.CUDA_TEXTURE_DESC:
    options.__post_init__()
    description = driver.CUDA_TEXTURE_DESC()
    description.addressMode = _address_modes(options.address_mode)
    description.filterMode = _filter(options.filter_mode)
    description.mipmapFilterMode = _filter(options.mipmap_filter_mode)
    flags = {
        driver.CU_TRSF_READ_AS_INTEGER: options.read_mode == ReadModeType.ELEMENT_TYPE,
        driver.CU_TRSF_NORMALIZED_COORDINATES: options.normalized_coords,
        driver.CU_TRSF_SRGB: options.srgb,
        driver.CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION: options.disable_trilinear_optimization,
        driver.CU_TRSF_SEAMLESS_CUBEMAP: options.seamless_cubemap,
    }
    description.flags = sum(flag for flag, chosen in flags.items() if chosen)
    description.maxAnisotropy = as_integer(options.max_anisotropy, "max_anisotropy", bits=32)
    for field, name in {
        "mipmapLevelBias": "mipmap_level_bias",
        "minMipmapLevelClamp": "min_mipmap_level_clamp",
        "maxMipmapLevelClamp": "max_mipmap_level_clamp",
    }.items():
        setattr(description, field, _real(getattr(options, name), name))
    if options.border_color is not None:
        channels = as_list(options.border_color, "border_color", "numbers")
        color = [_real(channel, "border_color") for channel in channels]
        if len(color) != 4:
            raise ValueError(f"border_color is (red, green, blue, alpha), not {len(color)} numbers")
        description.borderColor = color
    return description
