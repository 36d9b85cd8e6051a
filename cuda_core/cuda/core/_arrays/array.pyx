"""Array: a typed array in device or pinned memory."""

cimport cython
from cpython.number cimport PyNumber_Index
from cpython.slice cimport PySlice_GetIndicesEx
from libc.stdint cimport int64_t, uint32_t

from cuda.bindings cimport cydriver

from cuda.core._arrays.copying cimport as_operand, as_view, copy_elements, fill_elements, usual_stream
from cuda.core._arrays.reader cimport (
    MAX_DIMENSIONS,
    NO_STREAM,
    ArrayInfo,
    is_c_contiguous,
    is_empty,
    read_layout,
)
from cuda.core._arrays.view cimport StridedMemoryView, as_dtype
from cuda.core._base.arguments cimport as_index, as_optional_flag
from cuda.core._base.dlpack cimport DLDataType, DLDevice, kDLCPU, kDLCUDA, kDLCUDAHost
from cuda.core._devices.context cimport known_context
from cuda.core._devices.device cimport Allocator, Device, as_device
from cuda.core._devices.stream cimport Stream, as_stream, default_stream, stream_of_block, stream_of_device
from cuda.core._memory.buffer cimport Buffer

from numbers import Number

import numpy

from cuda.core._arrays.conversions import as_items
from cuda.core._arrays.dlpack_dtypes import from_numpy

include "array_shapes.pxi"


@cython.final
@cython.internal
cdef class ItemType:
    cdef object dtype
    cdef int64_t size
    cdef DLDataType dlpack  # lanes is 0 if DLPack has no name for it


cdef dict item_types = {}  # by what the caller wrote, for DLPack's types


cdef ItemType item_type(object dtype):
    cdef bint is_simple = type(dtype) is str or type(dtype) is type or isinstance(dtype, numpy.dtype)
    cdef ItemType item = item_types.get(dtype) if is_simple else None
    if item is not None:
        return item
    item = ItemType()
    item.dtype = as_dtype(dtype)
    item.size = item.dtype.itemsize
    if item.size == 0 or item.dtype.subdtype is not None:
        raise TypeError(f"dtype {item.dtype} cannot be that of an array: its items have no size, or a shape")
    try:
        code, bits = from_numpy(item.dtype)
    except BufferError:
        return item
    item.dlpack = DLDataType(code, bits, 1)
    if is_simple and item.dtype.metadata is None:
        item_types[dtype] = item
    return item


cdef bint is_one_integer(object obj) except -1:
    """Every NumPy array has `__index__`."""
    return hasattr(obj, "__index__") and (isinstance(obj, numpy.integer) or not hasattr(obj, "shape"))


cdef inline Stream optional_stream(object stream):
    return None if stream is None else as_stream(stream)


cdef class Array(StridedMemoryView):
    """A typed array in device or pinned memory, for kernels to compute with.

    Get one from `Device.asarray`, `Device.empty`, `Device.zeros` or `pinned_empty`. Its slices
    share its memory, which lives until the last is gone and all work on it is done. Work on it is
    ordered across streams. Where `stream` is left out, it is the one that the array was made on.
    """

    def __init__(self, *args, **kwargs):
        raise RuntimeError("an Array cannot be made directly: use Device.asarray() or Device.empty()")

    @classmethod
    def from_buffer(cls, buffer, shape, strides=None, *, itemsize=None, dtype=None, is_readonly=False):
        """View a Buffer as an Array. `strides` count items, and None means C order."""
        dtype = None if dtype is None else item_type(dtype).dtype
        view = StridedMemoryView.from_buffer(
            buffer, one_sequence((shape,)), strides, itemsize=itemsize, dtype=dtype, is_readonly=is_readonly
        )
        return finished(alias(view))

    @property
    def ndim(self):
        """The number of axes."""
        return self.info.ndim

    @property
    def strides(self):
        """The step of each axis, in items."""
        cdef ArrayInfo info = self.info
        spell_out_strides(&info)
        return tuple([info.strides[axis] for axis in range(info.ndim)])

    @property
    def itemsize(self):
        """The size of an element in bytes."""
        return self.info.itemsize

    @property
    def nbytes(self):
        """The size of all the elements in bytes."""
        return byte_count(&self.info)

    @property
    def is_contiguous(self):
        """Whether the elements lie in C order without gaps, as a kernel's pointer needs them."""
        return is_c_contiguous(&self.info)

    def __len__(self):
        if self.info.ndim == 0:
            raise TypeError("an Array without axes has no length")
        return self.info.shape[0]

    def __iter__(self):
        return map(self.__getitem__, range(len(self)))

    def __bool__(self):
        raise TypeError("an Array has no truth value: call get() for its elements")

    def __contains__(self, value):
        raise TypeError("an Array cannot be searched: call get() for its elements")

    def __eq__(self, other):
        if other is not self and (hasattr(other, "shape") or isinstance(other, (int, float, complex, list, tuple))):
            raise TypeError("an Array cannot be compared: call get() for its elements")
        return NotImplemented

    def __array_function__(self, function, types, args, kwargs):
        """NumPy's comparisons would take the error of `__array__` to mean that the arrays differ."""
        if function is numpy.array_equal or function is numpy.array_equiv:
            self.__array__()
        return numpy.empty(0).__array_function__(function, (numpy.ndarray,), args, kwargs)

    def __hash__(self):
        return object.__hash__(self)

    def __getitem__(self, key):
        cdef Array part = alias(self)
        select(&part.info, key)
        return finished(part)

    def __setitem__(self, key, value):
        self[key].set(value)

    @property
    def T(self):
        """The same memory with the axes reversed."""
        return self.transpose()

    def transpose(self, *axes):
        """Return the same memory with the axes in this order, or reversed."""
        cdef Array turned = alias(self)
        permute(&turned.info, one_sequence(axes) if axes else range(self.info.ndim - 1, -1, -1))
        return finished(turned)

    def reshape(self, *shape):
        """Return the same memory under another shape, in which one extent may be -1. It never copies."""
        cdef Array shaped = alias(self)
        extents, strides = complete_shape(one_sequence(shape), self.size), None
        if not is_c_contiguous(&self.info):
            try:
                strides = self._layout.reshaped(extents).strides
            except ValueError as error:
                raise ValueError(f"{error}: use copy() first") from None
        read_layout(extents, strides, 1, &shaped.info)
        return finished(shaped)

    def view(self, dtype):
        """Return the same bytes as another type. If its size differs, the last axis changes."""
        cdef ItemType item = item_type(dtype)
        cdef Array other = alias(self)
        resize_items(&other.info, item.size)
        other.dtype_key, other.info.dtype = item.dtype, item.dlpack
        return finished(other)

    def get(self, out=None, *, stream=None, blocking=None):
        """Copy the elements to a new NumPy array, or to the array `out`, and return that.

        It waits for the copy. With `blocking=False` and a pinned `out`, it only queues it.
        """
        cdef Stream queue = optional_stream(stream)
        blocking = as_optional_flag(blocking, "blocking")
        if out is None:
            if blocking is False:
                raise ValueError("blocking=False needs out, an array to copy to")
            out, blocking = numpy.empty(self.shape, dtype_of(self)), True
        if queue is None and type(out) is not numpy.ndarray:
            queue = usual_stream(self, None)
        cdef StridedMemoryView target = as_operand(out, self, queue, "out")
        if target.shape != self.shape:
            raise ValueError(f"out has shape {target.shape}, but the array has shape {self.shape}")
        copy_elements(target, self, queue, None, blocking)
        return out

    def set(self, source, *, stream=None, blocking=None):
        """Copy in the elements of any library's array of the same dtype, or of a list. They are broadcast.

        It waits for a copy from host memory, unless `blocking` is False.
        """
        cdef Stream queue = optional_stream(stream)
        cdef StridedMemoryView view
        blocking = as_optional_flag(blocking, "blocking")
        if is_number_or_list(source):
            view = as_view(as_items(source, dtype_of(self)), None)
            if view.info.ndim == 0 and not blocking:
                fill_elements(self, view, queue)
                return
        elif isinstance(source, numpy.ndarray):
            view = as_view(with_whole_strides(plain_array(source)), None)
        elif isinstance(source, StridedMemoryView):
            view = source
        elif hasattr(source, "__array__") and not offers_memory(source):
            view = as_view(with_whole_strides(as_items(source, None)), None)
        else:
            view = as_operand(source, self, queue or usual_stream(self, None), "source")
            queue = queue or usual_stream(self, view)
        copy_elements(self, view, queue, None, blocking)

    def fill(self, value, *, stream=None):
        """Set every element to `value`. A record's is a tuple."""
        cdef Stream queue = optional_stream(stream)
        cdef StridedMemoryView item = as_view(as_items(value, dtype_of(self)), None)
        if item.info.ndim:
            raise ValueError(f"value must be one element, but has shape {item.shape}: use set()")
        fill_elements(self, item, queue)

    def copy(self, *, stream=None):
        """Return a new C-contiguous Array with the same elements, on the stream's device. A pinned one's is pinned."""
        cdef Stream queue = optional_stream(stream) or usual_stream(self, None)
        cdef Array made = like(self)
        if self.locate().device_type in (kDLCUDAHost, kDLCPU):
            allocate_pinned(made)
        else:
            allocate(made, as_device(queue.get_context()._device_id), queue)
        copy_elements(made, self, queue, None, None)
        return made

    def __reduce__(self):
        raise TypeError("an Array cannot be pickled, or copied by the copy module: use its get() or copy()")

    def __repr__(self):
        if self.keeper is None:
            return "<Array of nothing>"
        cdef DLDevice device = self.locate()
        place = {<int>kDLCPU: "host", <int>kDLCUDAHost: "pinned"}.get(device.device_type, "managed")
        where = f"on device {device.device_id}" if device.device_type == kDLCUDA else f"in {place} memory"
        strides = "" if is_c_contiguous(&self.info) else f" strides={self.strides}"
        return f"<Array shape={self.shape} dtype={self._type_name()}{strides} {where}>"


cdef object dtype_of(StridedMemoryView view):
    if (dtype := view.dtype) is None:
        raise TypeError("the array was made without a dtype: give it one with view()")
    return dtype


cdef inline bint is_number_or_list(object obj) except -1:
    if type(obj) is numpy.ndarray:
        return False
    return obj is None or isinstance(obj, (int, float, list, tuple, range, str, numpy.generic, Number))


cdef bint offers_memory(object obj) except -1:
    return hasattr(obj, "__dlpack__") or hasattr(obj, "__cuda_array_interface__") or hasattr(obj, "__array_interface__")


cdef inline object plain_array(object array):
    return array if type(array) is numpy.ndarray else as_items(array, None)


cdef object with_whole_strides(object array):
    """A field of packed records has steps that a view cannot describe."""
    if not array.flags.c_contiguous and any([step % array.itemsize for step in array.strides]):
        return array.copy()
    return array


cdef inline object one_sequence(tuple given):
    return given[0] if len(given) == 1 and hasattr(given[0], "__len__") and getattr(given[0], "ndim", 1) else given


cdef int64_t byte_count(const ArrayInfo* info) noexcept:
    cdef int64_t count = info.itemsize
    cdef int axis
    for axis in range(info.ndim):
        count *= info.shape[axis]
    return count


cdef Array alias(StridedMemoryView source):
    """Change the result's description, and then give it to `finished`."""
    cdef Array array = Array.__new__(Array)
    if source.keeper is None:
        raise ValueError("this StridedMemoryView views nothing")
    source.locate()
    array.info, array.located, array.dtype_key = source.info, True, source.dtype_key
    array.keeper, array.exporting_obj, array.buffer = source.keeper, source.exporting_obj, source.buffer
    if source.buffer is None:
        array.bounds = source.bounds or (source.info.address, *source.extent())
    return array


cdef inline Array finished(Array array):
    cdef DLDataType dtype = array.info.dtype
    if is_c_contiguous(&array.info):
        array.info.has_strides = False
        if dtype.lanes and array.buffer is not None and not array.info.readonly:
            array.plain_element = dtype.code | dtype.bits << 8 | <uint32_t>dtype.lanes << 16
    return array


cdef Array described(object shape, object dtype):
    """An Array that has no memory yet."""
    cdef ItemType item = item_type(dtype)
    cdef Array array = Array.__new__(Array)
    array.dtype_key, array.info.dtype, array.info.itemsize = item.dtype, item.dlpack, item.size
    if type(shape) is int or (type(shape) is not tuple and is_one_integer(shape)):
        shape = (shape,)
    read_layout(shape, None, 1, &array.info)
    return array


cdef Array like(StridedMemoryView model):
    if model.keeper is None:
        raise ValueError("this StridedMemoryView views nothing")
    if model.dtype_key is not None:
        return described(model.shape, model.dtype)
    # NumPy may have no name for the type.
    cdef Array array = Array.__new__(Array)
    array.info = model.info
    array.info.has_strides = array.info.readonly = False
    return array


cdef Array adopt(Array array, Buffer buffer):
    array.keeper = buffer.hold(False)
    array.exporting_obj = array.buffer = buffer
    array.info.address, array.info.stream, array.located = buffer.address, NO_STREAM, True
    return finished(array)


cdef Array allocate(Array array, Device device, Stream stream):
    with cython.critical_section(device):
        resource = device._memory_resource
    if resource is None:
        resource = device.memory_resource
    cdef Buffer buffer = (<Allocator?>resource).take(byte_count(&array.info), stream)
    if buffer.is_in_device_pool:
        array.info.device = DLDevice(kDLCUDA, resource._device_id)
    else:
        array.cover(buffer)
    return adopt(array, buffer)


cdef Array allocate_pinned(Array array):
    from cuda.core._memory.synchronous_resources import LegacyPinnedMemoryResource

    stream_on(as_device(None), None)
    array.info.device = DLDevice(kDLCUDAHost, -1)
    return adopt(array, LegacyPinnedMemoryResource().allocate(byte_count(&array.info)))


cdef Stream stream_on(Device device, object stream):
    """The stream to make an array on. Like the runtime API, this gives a thread its first context."""
    cdef cydriver.CUcontext current = NULL
    cdef Stream queue = stream_of_block() if stream is None else as_stream(stream)
    if queue is None:
        cydriver.cuCtxGetCurrent(&current)
        if current == NULL:
            device.set_current()
        elif known_context(current)._device_id != device._device_id:
            return stream_of_device(default_stream()._pointer, device._device_id)
        queue = default_stream()
        # The wrapper that knows its context spares each later step from asking.
        return queue.lasting(False) or queue
    if (actual := queue.get_context()._device_id) != device._device_id:
        raise ValueError(f"the stream is on device {actual}, not on device {device._device_id}")
    return queue


def empty(Device device not None, shape, dtype, stream):
    return allocate(described(shape, dtype), device, stream_on(device, stream))


def zeros(Device device not None, shape, dtype, stream):
    cdef Stream queue = stream_on(device, stream)
    cdef Array array = allocate(described(shape, dtype), device, queue)
    fill_elements(array, as_view(numpy.zeros((), array.dtype_key), None), queue)
    return array


def asarray(Device device not None, source, dtype, stream):
    cdef Stream queue = stream_on(device, stream)
    cdef StridedMemoryView view = None
    cdef Array array
    if dtype is not None:
        dtype = item_type(dtype).dtype
    if not isinstance(source, numpy.ndarray) and not is_number_or_list(source):
        view = as_view(source, queue)
    if view is not None and dtype is not None and view.dtype != dtype:
        if view.locate().device_type == kDLCUDA:
            raise TypeError(
                f"cannot convert {view.dtype} to {dtype} on the device: copy it to the host first, "
                "as in asarray(asarray(source).get(), dtype)"
            )
        source, view = view, None
    if view is None:
        is_ready = type(source) is numpy.ndarray and dtype is None
        values = source if is_ready else as_items(source, dtype)
        # A kernel would misread the other byte order.
        if not values.dtype.isnative or values.dtype.names is not None:
            values = values.astype(values.dtype.newbyteorder("="), copy=False)
        view = as_view(with_whole_strides(values), None)
    elif view.locate().device_type == kDLCUDA and view.info.device.device_id == device._device_id:
        return view if type(view) is Array else finished(alias(view))
    array = allocate(like(view), device, queue)
    copy_elements(array, view, queue, None, None)
    return array


def pinned_empty(shape, dtype="float64"):
    """Return an Array in page-locked host memory, whose elements are not set.

    Copies to and from it are the fastest, and can overlap with kernels. `numpy.asarray` gives its
    memory to NumPy, after waiting for the work that uses it.
    """
    return allocate_pinned(described(shape, dtype))


def array_over(Buffer buffer not None, shape, dtype):
    cdef Array array = described(shape, dtype)
    array.cover(buffer)
    array.locate()
    array.check_bounds()
    return finished(array)


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (Array,))
