# The memory behind a texture or a surface.


cdef class ResourceDescriptor:
    """Says which memory a texture or a surface covers. Make one with a `from_` method."""

    cdef readonly str kind
    """One of "array", "mipmapped_array", "linear" and "pitch2d"."""
    cdef readonly object source
    """The array or the buffer."""
    cdef readonly object format
    """The type of a buffer's channels; None for an array, which has its own."""
    cdef readonly object num_channels
    """The channels of a buffer's elements; None for an array."""
    cdef readonly object size_bytes
    """The bytes that a linear resource covers; otherwise None."""
    cdef readonly object width
    """The elements in a row of a pitched resource; otherwise None."""
    cdef readonly object height
    """The rows of a pitched resource; otherwise None."""
    cdef readonly object pitch_bytes
    """The bytes between the rows of a pitched resource; otherwise None."""
    cdef object __weakref__

    def __init__(self, *args, **kwargs):
        raise RuntimeError("a ResourceDescriptor cannot be made directly: use a from_ method")

    @classmethod
    def from_opaque_array(cls, array):
        """Cover an array."""
        return covering(cls, "array", array, OpaqueArray, "array")

    @classmethod
    def from_mipmapped_array(cls, mipmapped_array):
        """Cover all levels of a mipmapped array, for a texture."""
        return covering(cls, "mipmapped_array", mipmapped_array, MipmappedArray, "mipmapped_array")

    @classmethod
    def from_linear(cls, buffer, *, format, num_channels, size_bytes=None):
        """Cover a Buffer, or its first `size_bytes`, for a texture that is fetched by index."""
        cdef ResourceDescriptor self = covering(cls, "linear", buffer, Buffer, "buffer")
        element, available = self.set_elements(format, num_channels), buffer.size
        self.size_bytes = size = as_integer(available if size_bytes is None else size_bytes, "size_bytes", element)
        if size > available:
            raise ValueError(f"size_bytes is {size}, but the buffer has only {available}")
        if size % element:
            raise ValueError(f"size_bytes is {size}, which is no whole number of {element}-byte elements")
        return self

    @classmethod
    def from_pitch2d(cls, buffer, *, format, num_channels, width, height, pitch_bytes):
        """Cover `height` rows of `width` elements in a Buffer, `pitch_bytes` apart, for a texture."""
        cdef ResourceDescriptor self = covering(cls, "pitch2d", buffer, Buffer, "buffer")
        element = self.set_elements(format, num_channels)
        self.width, self.height = as_integer(width, "width", 1), as_integer(height, "height", 1)
        self.pitch_bytes = as_integer(pitch_bytes, "pitch_bytes", self.width * element)
        if (size := self.height * self.pitch_bytes) > buffer.size:
            raise ValueError(f"height * pitch_bytes is {size}, but the buffer has only {buffer.size}")
        return self

    cdef object set_elements(self, object format, object num_channels):
        """Returns the bytes of one."""
        self.format, self.num_channels = as_format(format), as_channels(num_channels)
        return element_size(self.format, self.num_channels)

    cdef object memory(self):
        return self.source if isinstance(self.source, Buffer) else (<DeviceObject>self.source).native.memory

    cdef Hold describe(self, Device device, cydriver.CUDA_RESOURCE_DESC* found):
        """Returns a hold on the memory."""
        cdef Hold hold = self.source._hold()
        memset(found, 0, sizeof(found[0]))
        if isinstance(self.source, Buffer):
            self.describe_buffer(device, hold.handle, found)
        elif (home := (<DeviceObject>self.source).device_id) != device._device_id:
            raise ValueError(f"the array belongs to device {home}, not {device._device_id}")
        elif self.kind == "array":
            found.resType, found.res.array.hArray = cydriver.CU_RESOURCE_TYPE_ARRAY, <cydriver.CUarray>hold.handle
        else:
            found.resType = cydriver.CU_RESOURCE_TYPE_MIPMAPPED_ARRAY
            found.res.mipmap.hMipmappedArray = <cydriver.CUmipmappedArray>hold.handle
        return hold

    cdef int describe_buffer(self, Device device, uintptr_t address, cydriver.CUDA_RESOURCE_DESC* found) except -1:
        buffer = self.source
        if not buffer.is_device_accessible:
            raise ValueError("the buffer is in host memory that the device cannot reach")
        if not buffer.is_host_accessible and buffer.device_id != device._device_id:
            raise ValueError(f"the buffer belongs to device {buffer.device_id}, not {device._device_id}")
        check_alignment(address, "the buffer's address", device, False)
        if self.kind == "linear":
            found.resType, found.res.linear.devPtr = cydriver.CU_RESOURCE_TYPE_LINEAR, address
            found.res.linear.format, found.res.linear.numChannels = FORMATS[self.format][0], self.num_channels
            found.res.linear.sizeInBytes = self.size_bytes
            return 0
        found.resType, found.res.pitch2D.devPtr = cydriver.CU_RESOURCE_TYPE_PITCH2D, address
        found.res.pitch2D.format, found.res.pitch2D.numChannels = FORMATS[self.format][0], self.num_channels
        found.res.pitch2D.width, found.res.pitch2D.height = self.width, self.height
        found.res.pitch2D.pitchInBytes = self.pitch_bytes
        return check_alignment(self.pitch_bytes, "pitch_bytes", device, True)

    def __repr__(self):
        names = "format", "num_channels", "size_bytes", "width", "height", "pitch_bytes"
        given = [(name, value) for name in names if (value := getattr(self, name)) is not None]
        shown = "".join([f", {name}={getattr(value, 'name', value)}" for name, value in given])
        return f"ResourceDescriptor(kind={self.kind!r}{shown})"


cdef ResourceDescriptor covering(object cls, str kind, object source, type wanted, str name):
    if not isinstance(source, wanted):
        raise TypeError(f"{name} must be {wanted.__name__}, got {type(source).__name__}")
    source._hold()
    cdef ResourceDescriptor made = ResourceDescriptor.__new__(cls)
    made.kind, made.source = kind, source
    return made


cdef int check_alignment(size_t value, str name, Device device, bint is_pitch) except -1:
    cdef int alignment = 0
    cdef cydriver.CUdevice_attribute attribute = (
        cydriver.CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT
        if is_pitch else cydriver.CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT
    )
    check(cydriver.cuDeviceGetAttribute(&alignment, attribute, device._device_id), "cuDeviceGetAttribute")
    if alignment and value % alignment:
        limit = "texture_pitch_alignment" if is_pitch else "texture_alignment"
        raise ValueError(f"{name} ({value}) must be a multiple of {alignment}, the device's {limit}")
    return 0
