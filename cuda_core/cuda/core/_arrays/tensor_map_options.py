"""The settings of a tensor map."""

from __future__ import annotations

from enum import IntEnum

from cuda.core._base.arguments import as_list
from cuda.core._base.light_dataclass import dataclass
from cuda.core._pickles import versioned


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


_SETTINGS = (
    ("interleave", TensorMapInterleave),
    ("swizzle", TensorMapSwizzle),
    ("l2_promotion", TensorMapL2Promotion),
    ("oob_fill", TensorMapOOBFill),
)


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
        for name, kind in _SETTINGS:
            if not isinstance(value := getattr(self, name), kind):
                raise TypeError(
                    f"give {name} as a member of {kind.__name__}, not {type(value).__name__}"
                )
