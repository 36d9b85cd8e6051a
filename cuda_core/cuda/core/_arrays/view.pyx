"""StridedMemoryView: where another library's array lies in memory, and its layout."""

cimport cython
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int32_t, int64_t, intptr_t, uintptr_t

from cuda.bindings cimport cydriver

from cuda.core._arrays.dlpack_export cimport describe, export_capsule, export_tensor
from cuda.core._arrays.loans cimport checked_storage, use_exporter
from cuda.core._arrays.reader cimport (
    NO_STREAM,
    ArrayInfo,
    DescribedArray,
    adopt_tensor,
    is_empty,
    is_tensor,
    read_dlpack,
    read_interface,
    read_layout,
    refuse_hidden_state,
    refuse_interface_mask,
)
from cuda.core._base.arguments cimport as_flag, as_index
from cuda.core._base.dlpack cimport (
    DLPACK_MAJOR,
    DLPACK_MINOR,
    DLDataType,
    DLDevice,
    DLManagedTensorVersioned,
    DLPackExchangeAPI,
    DLPackSetError,
    DLTensor,
    kDLCPU,
    kDLCUDA,
    kDLCUDAHost,
    kDLCUDAManaged,
    kDLComplex,
    kDLInt,
)
from cuda.core._base.vectorcall cimport class_defines
from cuda.core._devices.marks cimport is_default_handle
from cuda.core._devices.ordering cimport (
    Work,
    export_to,
    needs_no_ordering,
    order_after_stream,
    order_after_uses,
    wait_on_host,
)
from cuda.core._devices.stream cimport LEGACY_STREAM, as_stream, stream_of_device
from cuda.core._memory.buffer cimport AddressInfo, Buffer, as_size, describe_address, note_host_export

from warnings import warn

from cuda.core._base.exceptions import also


cdef dict numpy_dtypes = {}  # by DLPack's code, bits and lanes, or by type string
cdef object dtype_type = None
cdef DLPackExchangeAPI exchange_table


cdef intptr_t stream_handle(object stream, str name) except? -2:
    if stream is None:
        raise BufferError(f"{name}=None is ambiguous: pass the consuming stream's handle, or -1")
    if type(stream) is not int:
        if hasattr(stream, "getPtr"):
            stream = int(stream)
        elif not hasattr(stream, "__index__"):
            return <intptr_t>as_stream(stream)._pointer
    return NO_STREAM if stream == -1 else <intptr_t>as_size(stream, name)


cdef object numpy_dtype(object key):
    dtype = numpy_dtypes.get(key)
    if dtype is None:
        from cuda.core._arrays.dlpack_dtypes import np, to_numpy
        dtype = numpy_dtypes[key] = np.dtype(key) if type(key) is str else to_numpy(*key)
    return dtype


cdef object as_dtype(object dtype):
    global dtype_type
    if dtype_type is None:
        import numpy
        dtype_type = numpy.dtype
    if not isinstance(dtype, dtype_type):
        dtype = dtype_type(dtype)
    if dtype.hasobject:
        raise TypeError(f"dtype {dtype} holds Python objects, which raw memory cannot")
    return dtype


cdef tuple to_tuple(const int64_t* values, int count):
    return tuple([values[axis] for axis in range(count)])


cdef object copying = None, layout_module = None, from_numpy = None, TensorMapDescriptor = None  # imported on first use


cdef inline object layouts():
    global layout_module
    if layout_module is None:
        from cuda.core._arrays import layout as layout_module
    return layout_module


cdef int copy_view(dst, src, stream, allocator, blocking) except -1:
    global copying
    if copying is None:
        from cuda.core._arrays import copying
    copying.copy_view(dst, src, stream, allocator, blocking)
    return 0


cdef inline StridedMemoryView new_view(object cls):
    if cls is StridedMemoryView:
        return StridedMemoryView.__new__(StridedMemoryView)
    return cls.__new__(cls)


cdef class StridedMemoryView(DescribedArray):
    """The address, shape, strides and type of an array, whose memory it keeps alive."""

    def __init__(self, obj=None, stream_ptr=None):
        warn(
            "calling StridedMemoryView is deprecated; use StridedMemoryView.from_any_interface",
            DeprecationWarning,
            1,
        )
        if self.keeper is not None:
            raise RuntimeError("a StridedMemoryView cannot be initialised twice")
        if obj is not None:
            view_any(self, obj, stream_ptr)
            self.known_shape = None

    def _used_by(self, Work work not None, bint writes):
        if self.buffer is not None:
            self.buffer.used_by(work, writes, True)
        elif class_defines(self.exporting_obj, "_used_by"):
            work.use(self.exporting_obj, writes)
        else:
            origin = self.info.address if self.bounds is None else self.bounds[0]
            use_exporter(work, self.exporting_obj, self.keeper, origin, self.info.device.device_type, writes)

    @classmethod
    def from_dlpack(cls, obj, stream_ptr=None):
        """View a DLPack array, ready for use on the stream `stream_ptr`; -1 orders nothing."""
        cdef StridedMemoryView view = new_view(cls)
        try:
            view_dlpack(view, obj, stream_ptr)
        except AttributeError:
            offered(obj, "__dlpack__")
            raise
        return view

    @classmethod
    def from_cuda_array_interface(cls, obj, stream_ptr=None):
        """View an object with `__cuda_array_interface__`; `stream_ptr` is as in `from_dlpack`."""
        cdef StridedMemoryView view = new_view(cls)
        view_interface(view, obj, offered(obj, "__cuda_array_interface__"), True, stream_ptr)
        return view

    @classmethod
    def from_array_interface(cls, obj):
        """View a host array with NumPy's `__array_interface__`."""
        cdef StridedMemoryView view = new_view(cls)
        view_interface(view, obj, offered(obj, "__array_interface__"), False, None)
        return view

    @classmethod
    def from_any_interface(cls, obj, stream_ptr=None):
        """View `obj` through DLPack if it offers that, else through the CUDA array interface."""
        cdef StridedMemoryView view = new_view(cls)
        view_any(view, obj, stream_ptr)
        return view

    @classmethod
    def from_buffer(
        cls, buffer, shape, strides=None, *, itemsize=None, dtype=None, is_readonly=False
    ):
        """View a Buffer as an array. `strides` count items, and None means C order."""
        cdef StridedMemoryView view = new_view(cls)
        if not isinstance(buffer, Buffer):
            raise TypeError(f"buffer must be a Buffer, not {type(buffer).__name__}")
        if itemsize is not None:
            if (itemsize := as_index(itemsize, "itemsize")) >= 1 << 31:
                raise OverflowError(f"itemsize is too large: {itemsize}")
        if dtype is not None:
            view.dtype_key = dtype = as_dtype(dtype)
            if itemsize is not None and itemsize != dtype.itemsize:
                raise ValueError(f"itemsize ({itemsize}) does not match the dtype {dtype}")
            itemsize = dtype.itemsize
        if itemsize is None or itemsize <= 0:
            raise ValueError("pass a dtype or a positive itemsize")
        view.info.itemsize = itemsize
        read_layout(shape, strides, 1, &view.info)
        view.cover(buffer)
        view.info.readonly |= as_flag(is_readonly, "is_readonly")
        view.check_bounds()
        return view

    cdef int cover(self, Buffer buffer) except -1:
        resource = buffer.get_resource()
        self.keeper = buffer.export_hold()
        self.exporting_obj = self.buffer = buffer
        self.info.address, self.info.stream = buffer.address, NO_STREAM
        self.bounds = buffer.address, buffer.address, buffer.address + buffer.nbytes
        if resource is None:
            # Like any raw address, this one is not inspected until someone asks.
            self.info.device = DLDevice(kDLCUDA, -1)
            if buffer.nbytes == 0 and buffer.address != 0:  # of unknown size
                self.bounds = buffer.address, 0, <uintptr_t>-1
        else:
            self.info.device.device_type, self.info.device.device_id = buffer.locate()
            if self.info.device.device_type in (kDLCUDAHost, kDLCUDAManaged):
                self.info.device.device_id = buffer.device_id
            self.info.readonly = resource._read_only
            self.located = True
        return 0

    cdef tuple extent(self):
        """The addresses of the first byte in use and of the one after the last."""
        cdef int64_t low = 0, high = 0, step = 1, reach
        cdef const ArrayInfo* info = &self.info
        cdef int axis
        address = int(info.address)
        if is_empty(info):
            return address, address
        for axis in range(info.ndim - 1, -1, -1):
            reach = (info.strides[axis] if info.has_strides else step) * (info.shape[axis] - 1)
            low, high, step = low + min(reach, 0), high + max(reach, 0), step * info.shape[axis]
        return <object>address + low * info.itemsize, <object>address + (high + 1) * info.itemsize

    cdef int check_bounds(self) except -1:
        if is_empty(&self.info):
            return 0
        first, end = self.extent()
        _, start, limit = self.bounds
        if first < start:
            raise ValueError(f"the layout reaches {start - first} bytes before its memory")
        if end > limit:
            raise ValueError(
                f"the layout needs {end - start} bytes, but its memory has only {limit - start}"
            )
        return 0

    def view(self, layout=None, dtype=None):
        """View the same memory with another layout or dtype, within the original's bounds."""
        if layout is None and dtype is None:
            return self
        cdef StridedMemoryView view = new_view(type(self))
        current = self._layout
        layout = current if layout is None else layout
        if not isinstance(layout, layouts()._StridedLayout):
            raise TypeError(f"layout must be a strided layout, not {type(layout).__name__}")
        if not layout.itemsize:
            raise ValueError("the layout is empty: its __init__ has not run")
        view.info = self.info
        view.dtype_key = self.dtype_key
        if dtype is not None:
            view.dtype_key, view.info.dtype.lanes = as_dtype(dtype), 0
        if dtype is not None or self.dtype_key is not None or self.info.dtype.lanes:
            itemsize = self.info.itemsize if dtype is None else view.dtype_key.itemsize
            if itemsize != layout.itemsize:
                raise ValueError(
                    f"the dtype has items of {itemsize} bytes, and the layout of {layout.itemsize}: "
                    "pass a layout that is repacked for the dtype"
                )
        view.info.itemsize = layout.itemsize
        read_layout(layout.shape, layout.strides, 1, &view.info)
        view.bounds = self.bounds or (self.info.address, *self.extent())
        view.info.address = view.bounds[0] + layout.slice_offset_in_bytes
        view.check_bounds()
        view.keeper, view.exporting_obj, view.buffer = self.keeper, self.exporting_obj, self.buffer
        view.layout, view.located = layout, self.located
        return view

    cdef DLDevice locate(self) except *:
        cdef cydriver.CUdevice current = 0
        cdef AddressInfo place
        if not self.located:
            place = describe_address(self.info.address)
            if self.info.address == 0:
                cydriver.cuCtxGetDevice(&current)
                self.info.device = DLDevice(kDLCUDA, current)
            elif not place.is_device_accessible:
                self.info.device = DLDevice(kDLCPU, 0)
            elif place.is_host_accessible:
                self.info.device = DLDevice(
                    kDLCUDAManaged if place.is_managed else kDLCUDAHost, max(place.device_id, 0)
                )
            else:
                self.info.device = DLDevice(kDLCUDA, place.device_id)
            self.located = True
        return self.info.device

    @property
    def ptr(self):
        """The address of the element at index zero."""
        if self.buffer is not None:
            self.buffer.is_exposed = True
        return self.info.address

    @property
    def shape(self):
        """The extent of each axis."""
        with cython.critical_section(self):
            if self.known_shape is None:
                self.known_shape = to_tuple(self.info.shape, self.info.ndim)
            return self.known_shape

    @property
    def strides(self):
        """The step of each axis, in items, or None for C order."""
        with cython.critical_section(self):
            if self.known_strides is None and self.info.has_strides:
                self.known_strides = to_tuple(self.info.strides, self.info.ndim)
            return self.known_strides

    @property
    def size(self):
        """The number of elements."""
        cdef int64_t count = 1
        cdef int axis
        for axis in range(self.info.ndim):
            count *= self.info.shape[axis]
        return count

    @property
    def dtype(self):
        """The NumPy dtype, or None if the view was made with an item size alone."""
        cdef DLDataType dtype = self.info.dtype
        with cython.critical_section(self):
            if self.known_dtype is not None:
                return self.known_dtype
        if self.dtype_key is None:
            found = numpy_dtype((dtype.code, dtype.bits, dtype.lanes)) if dtype.lanes else None
        else:
            found = numpy_dtype(self.dtype_key) if type(self.dtype_key) is str else self.dtype_key
        with cython.critical_section(self):
            self.known_dtype = found
        return found

    @property
    def device_id(self):
        """The device that holds the memory, or -1."""
        cdef DLDevice device = self.locate()
        return -1 if device.device_type == kDLCPU else device.device_id

    @property
    def is_device_accessible(self):
        """Whether kernels can use the memory."""
        return self.keeper is not None and self.locate().device_type != kDLCPU

    @property
    def readonly(self):
        """Whether the exporter forbids writing."""
        return self.info.readonly

    @property
    def _layout(self):
        with cython.critical_section(self):
            if self.layout is not None:
                return self.layout
        if self.keeper is None:
            raise ValueError("this StridedMemoryView views nothing, so it has no layout")
        layout = layouts().layout_of(self)
        with cython.critical_section(self):
            if self.layout is None:
                self.layout = layout
            return self.layout

    def _dlpack_type(self):
        """DLPack's code and bits, or None if there is no dtype."""
        if self.info.dtype.lanes:
            return self.info.dtype.code, self.info.dtype.bits * self.info.dtype.lanes
        if self.dtype_key is None:
            return None
        global from_numpy
        if from_numpy is None:
            from cuda.core._arrays.dlpack_dtypes import from_numpy
        return from_numpy(self.dtype)

    def as_tensor_map(
        self,
        box_dim=None,
        *,
        options=None,
        element_strides=None,
        data_type=None,
        interleave=None,
        swizzle=None,
        l2_promotion=None,
        oob_fill=None,
    ):
        """Return a tiled TensorMapDescriptor, from `options` or from the single settings."""
        global TensorMapDescriptor
        if TensorMapDescriptor is None:
            from cuda.core._arrays.tensor_map import TensorMapDescriptor
        return TensorMapDescriptor._from_tiled(
            self,
            box_dim,
            options=options,
            element_strides=element_strides,
            data_type=data_type,
            interleave=interleave,
            swizzle=swizzle,
            l2_promotion=l2_promotion,
            oob_fill=oob_fill,
        )

    def copy_from(self, other, stream=None, allocator=None, blocking=None):
        """Copy in the elements of `other`: any library's array of the same shape and dtype, or a Buffer."""
        copy_view(self, other, stream, allocator, blocking)

    def copy_to(self, other, stream=None, allocator=None, blocking=None):
        """Copy the elements into `other`: any library's array of the same shape and dtype, or a Buffer."""
        copy_view(other, self, stream, allocator, blocking)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        """Export the view. `stream`, or else the host, waits for all the work that uses it."""
        return export_view(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self):
        """Return DLPack's device type and id."""
        cdef DLDevice device = exported_device(self.locate())
        return device.device_type, device.device_id

    __dlpack_c_exchange_api__ = PyCapsule_New(&exchange_table, "dlpack_exchange_api", NULL)

    @property
    def __cuda_array_interface__(self):
        """For device and managed memory. Asking for it waits for all the work that uses the memory."""
        from cuda.core._arrays.array_interface import interface_of

        if self.buffer is not None and self.buffer.is_handed_back:
            self.buffer.refuse_closed()
        with cython.critical_section(self):
            if self.exports is None:
                self.exports = {}
        return interface_of(self, self.exports)

    def _lend(self, intptr_t consumer):
        """Until the result is dropped, the memory is ordered with the library that works on that stream."""
        if self.buffer is None:
            return None
        stream = stream_of_device(<cydriver.CUstream>consumer, self.locate().device_id)
        # The exporter keeps the result, which so must not keep the exporter.
        return export_to(stream, self.buffer.uses, None if self.exports is None else self.keeper)

    def __jax_array__(self):
        """What `jax.numpy.asarray` calls."""
        from cuda.core._arrays.array_interface import jax_array

        return jax_array(self)

    def __array__(self, dtype=None, copy=None):
        """Give NumPy memory that the CPU can use, after waiting for the work on it."""
        from cuda.core._arrays.host_arrays import numpy_array

        if self.locate().device_type == kDLCUDA:
            raise TypeError(
                "NumPy cannot use device memory: copy it to the host with an Array's get(), "
                "as in Device().asarray(x).get()"
            )
        if self.buffer is not None:
            note_host_export(self.buffer)
        return numpy_array(self, dtype, copy)

    def _type_name(self):
        try:
            return str(self.dtype)
        except (TypeError, NotImplementedError):
            return str(self._dlpack_type())

    def __repr__(self):
        exporter = type(self.exporting_obj)
        return (
            f"StridedMemoryView(ptr={self.ptr}, shape={self.shape}, strides={self.strides}, "
            f"itemsize={self.info.itemsize}, dtype={self._type_name()}, readonly={self.readonly}, "
            f"exporting_obj={exporter.__module__}.{exporter.__name__})"
        )


include "view_import.pxi"
include "view_export.pxi"
include "exchange_table.pxi"
include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core.utils", (StridedMemoryView,))
