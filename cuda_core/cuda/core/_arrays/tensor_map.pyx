"""Tensor maps: descriptors with which kernels use the tensor memory accelerator."""

cimport cython
from cpython.number cimport PyNumber_Index
from libc.stdint cimport int64_t, uint32_t, uint64_t, uintptr_t

from cuda.bindings cimport cydriver

from cuda.core._arrays.reader cimport ArrayInfo, is_empty
from cuda.core._arrays.view cimport StridedMemoryView
from cuda.core._base.arguments cimport as_options
from cuda.core._base.dlpack cimport DLDevice, kDLCUDA
from cuda.core._base.driver_functions cimport driver_function, require
from cuda.core._base.errors cimport check
from cuda.core._devices.device cimport Device, as_device
from cuda.core._devices.ordering cimport Work

from cuda.core._arrays.tensor_map_options import (
    TensorMapDataType,
    TensorMapDescriptorOptions,
    TensorMapIm2ColWideMode,
    TensorMapInterleave,
    TensorMapL2Promotion,
    TensorMapOOBFill,
    TensorMapSwizzle,
)

include "cuda/core/_base/public_path.pxi"


cdef enum:
    MAP_BYTES = 128  # and its alignment
    MAX_RANK = 5
    MAX_BOX = 256
    MAX_ELEMENT_STRIDE = 8
    ALIGNMENT = 16


# What every kind of map is encoded from. Its lists start with the innermost axis.
cdef struct Tensor:
    cydriver.CUtensorMapDataType data_type
    uint32_t rank
    void* address
    uint64_t extents[MAX_RANK]
    uint64_t strides[MAX_RANK]  # in bytes, from the second axis on
    uint32_t steps[MAX_RANK]
    cydriver.CUtensorMapInterleave interleave
    cydriver.CUtensorMapSwizzle swizzle
    cydriver.CUtensorMapL2promotion promotion
    cydriver.CUtensorMapFloatOOBfill fill


ctypedef cydriver.CUresult (*EncodeWide)(
    void*, int, uint32_t, void*, uint64_t*, uint64_t*, int, int, uint32_t, uint32_t, uint32_t*, int, int, int, int, int
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil

cdef dict ITEM_SIZES = dict(zip(TensorMapDataType, (1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4), strict=True))
# Keyed by DLPack's (code, bits). Types that the accelerator lacks move as unsigned integers.
cdef dict DATA_TYPES = {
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
    **dict.fromkeys([(code, 8) for code in (0, *range(6, 15))], TensorMapDataType.UINT8),
}


cdef int read_counts(str name, object values, uint32_t* found, int count, int limit) except -1:
    """Stores them in reverse."""
    cdef int position
    try:
        numbers = tuple([PyNumber_Index(value) for value in values])
    except TypeError:
        raise TypeError(f"{name} must be a sequence of integers, not {values!r}") from None
    if len(numbers) != count:
        raise ValueError(f"{name} must have {count} elements, one per dimension, not {numbers}")
    for position, number in enumerate(numbers):
        if not 1 <= number <= limit:
            raise ValueError(f"each element of {name} must be in [1, {limit}], not {numbers}")
        found[count - 1 - position] = number
    return 0


cdef object data_type_of(StridedMemoryView view, object requested):
    if requested is None:
        found = DATA_TYPES.get(view._dlpack_type())
    elif isinstance(requested, TensorMapDataType):
        found = requested
    else:
        from cuda.core._arrays.dlpack_dtypes import from_numpy, np

        found = DATA_TYPES.get(from_numpy(np.dtype(requested)))
    if found is None:
        dtype = view.dtype if requested is None else requested
        raise ValueError(f"a tensor map cannot hold the dtype {dtype}; pass another data_type")
    return found


cdef StridedMemoryView with_items_of(StridedMemoryView view, object data_type):
    """Bytes, such as a Buffer's, are taken for items of any type."""
    if (size := ITEM_SIZES[data_type]) == view.info.itemsize:
        return view
    if view.info.itemsize != 1:
        raise ValueError(f"{data_type.name} differs in size from the tensor's items")
    return StridedMemoryView.view(view, view._layout.repacked(size), f"u{size}")


cdef int check_memory(StridedMemoryView view, Device device) except -1:
    if view.buffer is not None:
        view.buffer.hold(True)
    if not view.is_device_accessible:
        raise ValueError("the tensor is in host memory: copy it to the device first")
    if view.ptr % ALIGNMENT:
        raise ValueError(f"the tensor's address {view.info.address:#x} must be 16-byte aligned")
    cdef DLDevice home = view.locate()
    if home.device_type == kDLCUDA and home.device_id != device._device_id:
        raise ValueError(f"the tensor is on device {home.device_id}, the map on device {device._device_id}")
    return 0


cdef int read_geometry(StridedMemoryView view, Tensor* tensor) except -1:
    cdef const ArrayInfo* info = &view.info
    cdef int64_t extent, stride, span = info.itemsize, dense = 1
    cdef int axis
    if not 1 <= info.ndim <= MAX_RANK:
        raise ValueError(f"the tensor's rank must be from 1 to {<int>MAX_RANK}, not {info.ndim}")
    if is_empty(info):
        raise ValueError(f"the tensor of shape {view.shape} is empty")
    tensor.rank, tensor.address = info.ndim, <void*>info.address
    for axis in range(info.ndim):
        extent = info.shape[info.ndim - 1 - axis]
        stride = info.strides[info.ndim - 1 - axis] if info.has_strides else dense
        tensor.extents[axis], tensor.steps[axis], dense = extent, 1, dense * extent
        if axis == 0:
            if extent > 1 and stride != 1:
                raise ValueError(f"the tensor's last axis must be contiguous, but its stride is {stride}")
            span *= extent
            continue
        # Producers put anything in the stride of an axis of one element.
        stride = stride * info.itemsize if extent > 1 else span + -span % ALIGNMENT
        if stride < 0 or stride % ALIGNMENT:
            raise ValueError(f"strides must be positive multiples of 16 bytes, not {stride}")
        tensor.strides[axis - 1], span = stride, max(span, stride * extent)
    return 0


cdef inline int setting(object kind, object value) except -1:
    return value if type(value) is kind else kind(value)


cdef class TensorMapDescriptor:
    """A tensor map, made by `StridedMemoryView.as_tensor_map` and passed to `launch` by value."""

    cdef readonly Device device
    """The device that was current when the map was made."""
    cdef str kind
    cdef StridedMemoryView view
    cdef int64_t span
    cdef char room[2 * MAP_BYTES]
    cdef object __weakref__

    def __init__(self):
        raise RuntimeError("make a TensorMapDescriptor with StridedMemoryView.as_tensor_map()")

    cdef inline cydriver.CUtensorMap* map(self) noexcept nogil:
        return <cydriver.CUtensorMap*>(<uintptr_t>self.room + MAP_BYTES - <uintptr_t>self.room % MAP_BYTES)

    cdef StridedMemoryView get_view(self):
        with cython.critical_section(self):
            view = self.view
        if view is None:
            raise RuntimeError("make a TensorMapDescriptor with StridedMemoryView.as_tensor_map()")
        return view

    @staticmethod
    def _from_tiled(StridedMemoryView view not None, box_dim=None, *, options=None, **fields):
        cdef Tensor tensor
        cdef uint32_t box[MAX_RANK]
        fields = {name: value for name, value in fields.items() if value is not None}
        if options is None:
            if box_dim is None:
                raise TypeError("pass box_dim or options")
            options = TensorMapDescriptorOptions(box_dim, **fields)
        elif fields or box_dim is not None:
            raise TypeError("pass either options or the single settings, not both")
        options = as_options(TensorMapDescriptorOptions, options)
        cdef TensorMapDescriptor self = described("tiled", view, options, &tensor)
        read_counts("box_dim", options.box_dim, box, tensor.rank, MAX_BOX)
        row = box[0] * self.view.info.itemsize
        if tensor.interleave == cydriver.CU_TENSOR_MAP_INTERLEAVE_NONE and row % ALIGNMENT:
            raise ValueError(f"box_dim[-1] spans {row} bytes, which is not a multiple of 16")
        with nogil:
            status = cydriver.cuTensorMapEncodeTiled(
                self.map(), tensor.data_type, tensor.rank, tensor.address, tensor.extents, tensor.strides,
                box, tensor.steps, tensor.interleave, tensor.swizzle, tensor.promotion, tensor.fill,
            )
        check(status, "cuTensorMapEncodeTiled")
        return self

    @staticmethod
    def _from_im2col(
        StridedMemoryView view not None,
        pixel_box_lower_corner,
        pixel_box_upper_corner,
        uint32_t channels_per_pixel,
        uint32_t pixels_per_column,
        **fields,
    ):
        cdef Tensor tensor
        cdef int lower[MAX_RANK]
        cdef int upper[MAX_RANK]
        cdef int axis
        starts, ends = list(pixel_box_lower_corner)[::-1], list(pixel_box_upper_corner)[::-1]
        if not 0 < len(starts) == len(ends) == view.info.ndim - 2:
            raise ValueError("im2col needs rank 3 to 5, and corners of two elements fewer")
        cdef TensorMapDescriptor self = described("im2col", view, TensorMapDescriptorOptions((), **fields), &tensor)
        for axis in range(len(starts)):
            lower[axis], upper[axis] = starts[axis], ends[axis]
        with nogil:
            status = cydriver.cuTensorMapEncodeIm2col(
                self.map(), tensor.data_type, tensor.rank, tensor.address, tensor.extents, tensor.strides,
                lower, upper, channels_per_pixel, pixels_per_column,
                tensor.steps, tensor.interleave, tensor.swizzle, tensor.promotion, tensor.fill,
            )
        check(status, "cuTensorMapEncodeIm2col")
        return self

    @staticmethod
    def _from_im2col_wide(
        StridedMemoryView view not None,
        int pixel_box_lower_corner_width,
        int pixel_box_upper_corner_width,
        uint32_t channels_per_pixel,
        uint32_t pixels_per_column,
        *,
        mode=TensorMapIm2ColWideMode.W,
        swizzle=TensorMapSwizzle.SWIZZLE_128B,
        **fields,
    ):
        cdef Tensor tensor
        require(12080, "a wide im2col tensor map")
        cdef EncodeWide encode = <EncodeWide>driver_function("cuTensorMapEncodeIm2colWide")
        cdef int chosen = setting(TensorMapIm2ColWideMode, mode)
        options = TensorMapDescriptorOptions((), swizzle=swizzle, **fields)
        cdef TensorMapDescriptor self = described("im2colwide", view, options, &tensor)
        with nogil:
            status = encode(
                self.map(), tensor.data_type, tensor.rank, tensor.address, tensor.extents, tensor.strides,
                pixel_box_lower_corner_width, pixel_box_upper_corner_width, channels_per_pixel, pixels_per_column,
                tensor.steps, tensor.interleave, chosen, tensor.swizzle, tensor.promotion, tensor.fill,
            )
        check(status, "cuTensorMapEncodeIm2colWide")
        return self

    def replace_address(self, tensor):
        """Point the map at `tensor`, keeping the shape and strides that it was made with."""
        _previous = self.get_view()
        if not isinstance(tensor, StridedMemoryView):
            tensor = StridedMemoryView.from_any_interface(tensor, -1)
        cdef StridedMemoryView view = tensor
        check_memory(view, self.device)
        if view.extent()[1] - view.info.address < self.span:
            raise ValueError(f"the map spans {self.span} bytes, more than the new tensor holds")
        with nogil:
            check(cydriver.cuTensorMapReplaceAddress(self.map(), <void*>view.info.address), "cuTensorMapReplaceAddress")
        with cython.critical_section(self):
            self.view = view

    @property
    def _kernel_argument(self):
        return (<char*>self.map())[:MAP_BYTES]

    def _used_by(self, Work work not None, bint writes):
        cdef StridedMemoryView view = self.get_view()
        work.use(view, writes and not view.info.readonly)

    def __reduce__(self):
        raise TypeError("a TensorMapDescriptor cannot be copied or pickled: make another")

    def __repr__(self):
        return f"TensorMapDescriptor({self.kind}, rank={self.get_view().info.ndim})"


cdef TensorMapDescriptor described(str kind, StridedMemoryView view, object options, Tensor* tensor):
    """A descriptor that is yet to be encoded from `tensor`."""
    cdef TensorMapDescriptor made = TensorMapDescriptor.__new__(TensorMapDescriptor)
    made.kind, made.device = kind, as_device(None)
    check_memory(view, made.device)
    tensor.data_type = data_type = data_type_of(view, options.data_type)
    made.view = view = with_items_of(view, data_type)
    read_geometry(view, tensor)
    made.span = view.extent()[1] - view.info.address
    if options.element_strides is not None:
        read_counts("element_strides", options.element_strides, tensor.steps, tensor.rank, MAX_ELEMENT_STRIDE)
    tensor.interleave = <cydriver.CUtensorMapInterleave>setting(TensorMapInterleave, options.interleave)
    tensor.swizzle = <cydriver.CUtensorMapSwizzle>setting(TensorMapSwizzle, options.swizzle)
    tensor.promotion = <cydriver.CUtensorMapL2promotion>setting(TensorMapL2Promotion, options.l2_promotion)
    tensor.fill = <cydriver.CUtensorMapFloatOOBfill>setting(TensorMapOOBFill, options.oob_fill)
    return made


show_as_from("cuda.core", (TensorMapDescriptor,))
