"""Opaque arrays, and the texture and surface objects through which kernels use them."""

from cuda.core.texture._options import (
    MipmappedArrayOptions,
    OpaqueArrayOptions,
    TextureObjectOptions,
)
from cuda.core.texture._textures import (
    MipmappedArray,
    OpaqueArray,
    ResourceDescriptor,
    SurfaceObject,
    TextureObject,
)

__all__ = [
    "MipmappedArray",
    "MipmappedArrayOptions",
    "OpaqueArray",
    "OpaqueArrayOptions",
    "ResourceDescriptor",
    "SurfaceObject",
    "TextureObject",
    "TextureObjectOptions",
]
