"""The classes of cuda.core.texture. Each included file holds one topic."""

cimport cython
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from libc.float cimport FLT_MIN
from libc.math cimport isnan
from libc.stdint cimport uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_integer, as_list, as_member, as_options, options_or_default
from cuda.core._base.errors cimport check
from cuda.core._base.lifetime.counted cimport (
    Counted,
    Hold,
    as_hold,
    close_counted,
    destroy_handle,
    enter,
    is_closed,
    open_counted,
)
from cuda.core._devices.context cimport Context, enter_context, leave_context
from cuda.core._devices.device cimport Device, as_device
from cuda.core._devices.ordering cimport Uses, Work, begin_work
from cuda.core._devices.stream cimport Stream, as_stream
from cuda.core._memory.buffer cimport Buffer

from cuda.core._arrays.view import StridedMemoryView
from cuda.core._base.enums import AddressModeType, FilterModeType, ReadModeType
from cuda.core.texture._elements import FORMATS, as_channels, as_format, as_shape, check_items, check_rows, name_of_code
from cuda.core.texture._options import MipmappedArrayOptions, OpaqueArrayOptions, TextureObjectOptions

include "cuda/core/_base/public_path.pxi"
include "_device_object.pxi"
include "_arrays.pxi"
include "_resource.pxi"
include "_sampling.pxi"
include "_objects.pxi"

show_as_from("cuda.core.texture", (MipmappedArray, OpaqueArray, ResourceDescriptor, SurfaceObject, TextureObject))
