# Memory in the layout that texture hardware prefers.


cdef class ArrayObject(DeviceObject):
    cdef readonly tuple shape
    """The size in elements: (width,), (width, height) or (width, height, depth)."""
    cdef readonly object format
    """The type of each channel."""
    cdef readonly int num_channels
    """The channels of an element: 1, 2 or 4."""
    cdef readonly bint is_surface_load_store
    """Whether a SurfaceObject can be made for the array."""

    cdef int describe(self, object options, cydriver.CUDA_ARRAY3D_DESCRIPTOR* found) except -1:
        """The fields of `options` may have been assigned since they were checked."""
        self.shape, self.format = as_shape(options.shape), as_format(options.format)
        self.num_channels, self.is_surface_load_store = as_channels(options.num_channels), options.is_surface_load_store
        found.Width, found.Height, found.Depth = self.extent(0, 0), self.extent(1, 0), self.extent(2, 0)
        found.Format, found.NumChannels = FORMATS[self.format][0], self.num_channels
        found.Flags = cydriver.CUDA_ARRAY3D_SURFACE_LDST if self.is_surface_load_store else 0
        return 0

    cdef inline size_t extent(self, int axis, size_t absent) except? 0:
        return self.shape[axis] if axis < len(self.shape) else absent

    cdef str description(self):
        return f"shape={self.shape}, format={self.format.name}, num_channels={self.num_channels}"


cdef class OpaqueArray(ArrayObject):
    """Device memory that kernels reach only through textures and surfaces."""

    cdef readonly size_t element_bytes
    """The bytes of one element, with all its channels."""
    cdef readonly size_t size_bytes
    """The bytes of all elements, without the device's padding."""

    _FACTORY = "Device.create_opaque_array()"

    @staticmethod
    def _create(Device device not None, options):
        cdef OpaqueArray self = OpaqueArray.__new__(OpaqueArray)
        cdef cydriver.CUDA_ARRAY3D_DESCRIPTOR description
        cdef cydriver.CUarray made = NULL
        self.describe(as_options(OpaqueArrayOptions, options), &description)
        cdef Context context = device.bound_context().hold()
        with nogil:
            pushed = enter_context(context._pointer)
            status = cydriver.cuArray3DCreate(&made, &description)
            leave_context(pushed)
        check(status, "cuArray3DCreate")
        self.own(ARRAY, <uintptr_t>made, context, None, Uses.__new__(Uses))
        return self.measured()

    cdef OpaqueArray measured(self):
        self.element_bytes = element_size(self.format, self.num_channels)
        self.size_bytes = self.extent(0, 1) * self.extent(1, 1) * self.extent(2, 1) * self.element_bytes
        return self

    def copy_from(self, src, *, stream):
        """Fill the array from the start of a Buffer or of any contiguous array, row after row.

        Nothing is converted, so an array of numbers must have this array's format, or be bytes.
        """
        self.copy(src, False, stream)

    def copy_to(self, dst, *, stream):
        """Write the array to the start of a Buffer or of any contiguous array, and return that."""
        self.copy(dst, True, stream)
        return dst

    cdef int copy(self, object memory, bint is_target, object stream) except -1:
        cdef Hold array = self._hold(), hold
        cdef Stream queue = as_stream(stream)
        cdef cydriver.CUDA_MEMCPY3D copy
        cdef uintptr_t address
        cdef size_t size, item_size = 1
        cdef str name = "dst" if is_target else "src"
        if isinstance(memory, Buffer):
            hold = (<Buffer>memory).hold(False)
            address, size, item_type = hold.handle, hold.size, None
        # Asked of the class, because an export may wait. PyTorch's host tensors come this way too.
        elif hasattr(type(memory), "__cuda_array_interface__"):
            memory = device_view(memory, name, queue)
            item_type, item_size = memory.dtype, memory._layout.itemsize
            address, size = memory.ptr, memory.size * item_size
        else:
            memory = host_view(memory, name)
            address, size = <uintptr_t>PyMemoryView_GET_BUFFER(memory).buf, memory.nbytes
            item_type, item_size = name_of_code(memory.format, memory.itemsize), memory.itemsize
        if size < self.size_bytes:
            raise ValueError(f"{name} has only {size} bytes, and the array holds {self.size_bytes}")
        if item_type is not None:
            check_items(item_type, self.format, self.num_channels, item_size, name)
            if len(memory.shape) > 1:
                self.check_shape(memory, item_size, name)

        memset(&copy, 0, sizeof(copy))
        copy.WidthInBytes = self.extent(0, 1) * self.element_bytes
        copy.Height, copy.Depth = self.extent(1, 1), self.extent(2, 1)
        if is_target:
            copy.srcMemoryType, copy.srcArray = cydriver.CU_MEMORYTYPE_ARRAY, <cydriver.CUarray>array.handle
            copy.dstMemoryType, copy.dstDevice = cydriver.CU_MEMORYTYPE_UNIFIED, address
            copy.dstPitch, copy.dstHeight = copy.WidthInBytes, copy.Height
        else:
            copy.dstMemoryType, copy.dstArray = cydriver.CU_MEMORYTYPE_ARRAY, <cydriver.CUarray>array.handle
            copy.srcMemoryType, copy.srcDevice = cydriver.CU_MEMORYTYPE_UNIFIED, address
            copy.srcPitch, copy.srcHeight = copy.WidthInBytes, copy.Height
        cdef Work work = begin_work(queue)
        try:
            self._used_by(work, not is_target)
            work.use(memory, is_target)
            with nogil:
                check(cydriver.cuMemcpy3DAsync(&copy, queue._pointer), "cuMemcpy3DAsync")
        except BaseException:
            work.finish_after_failure()
            raise
        return work.finish()

    cdef int check_shape(self, object memory, size_t item_size, str name) except -1:
        try:
            check_rows(memory.shape, item_size, self.shape, FORMATS[self.format][1], self.num_channels, name)
        except ValueError:
            # One value throughout, as in numpy.zeros(array.shape), is right in any shape.
            data = memory.tobytes() if name == "src" and type(memory) is memoryview else None
            if data is None or data[item_size:] != data[:len(data) - item_size]:
                raise
        return 0

    def __repr__(self):
        return f"OpaqueArray({self.description()})"


cdef inline size_t element_size(object format, int channels) except 0:
    return <size_t>FORMATS[format][1] * channels


cdef object device_view(object memory, str name, Stream stream):
    if not isinstance(view := memory, StridedMemoryView):
        view = StridedMemoryView.from_any_interface(memory, -1 if stream._is_captured() else stream)
    return usable(view, view._layout.is_contiguous_c, name)


cdef object host_view(object memory, str name):
    try:
        view = memoryview(memory)
    except TypeError:
        got = type(memory).__name__
        raise TypeError(f"{name} must be a Buffer, an array or have the buffer protocol, got {got}") from None
    return usable(view, view.c_contiguous, name)


cdef object usable(object view, bint is_contiguous, str name):
    if not is_contiguous:
        raise ValueError(f"{name} must be C-contiguous")
    if name == "dst" and view.readonly:
        raise BufferError("dst is not writable")
    return view


cdef class MipmappedArray(ArrayObject):
    """Levels of detail for a texture. Fill each through `get_level`."""

    cdef readonly unsigned int num_levels
    """The number of levels: as many as were asked for, or as reach a single element."""

    _FACTORY = "Device.create_mipmapped_array()"

    @staticmethod
    def _create(Device device not None, options):
        cdef MipmappedArray self = MipmappedArray.__new__(MipmappedArray)
        cdef cydriver.CUDA_ARRAY3D_DESCRIPTOR description
        cdef cydriver.CUmipmappedArray made = NULL
        options = as_options(MipmappedArrayOptions, options)
        self.describe(options, &description)
        self.num_levels = min(as_integer(options.num_levels, "num_levels", 1), max(self.shape).bit_length())
        cdef Context context = device.bound_context().hold()
        with nogil:
            pushed = enter_context(context._pointer)
            status = cydriver.cuMipmappedArrayCreate(&made, &description, self.num_levels)
            leave_context(pushed)
        check(status, "cuMipmappedArrayCreate")
        self.own(MIPMAPPED_ARRAY, <uintptr_t>made, context, None, Uses.__new__(Uses))
        return self

    def get_level(self, level):
        """Return one level, which keeps the whole allocated."""
        cdef Hold whole = self._hold()
        cdef size_t size, number = as_integer(level, "level", 0)
        cdef cydriver.CUarray found = NULL
        if number >= self.num_levels:
            raise ValueError(f"there is no level {number}: num_levels is {self.num_levels}, and they start at 0")
        with nogil:
            status = cydriver.cuMipmappedArrayGetLevel(&found, <cydriver.CUmipmappedArray>whole.handle, number)
        check(status, "cuMipmappedArrayGetLevel")
        cdef OpaqueArray array = OpaqueArray.__new__(OpaqueArray)
        array.own(LEVEL, <uintptr_t>found, self.native.context, whole, self.native.memory)
        array.shape = tuple([size >> number or 1 for size in self.shape])
        array.format, array.num_channels = self.format, self.num_channels
        array.is_surface_load_store = self.is_surface_load_store
        return array.measured()

    def __repr__(self):
        return f"MipmappedArray({self.description()}, num_levels={self.num_levels})"
