# The handles through which kernels read and write texture memory.


cdef ResourceDescriptor as_resource(object resource):
    if not isinstance(resource, ResourceDescriptor):
        raise TypeError(f"resource cannot be {type(resource).__name__}: use a from_ method of ResourceDescriptor")
    return <ResourceDescriptor>resource


cdef class _KernelObject(DeviceObject):
    cdef ResourceDescriptor covered

    @property
    def _kernel_argument(self):
        return self._hold().handle

    @property
    def resource(self):
        """The memory that is covered; None once closed."""
        with cython.critical_section(self):
            return self.covered

    cpdef close(self):
        """Release the object. Launches and graphs that were given it keep it until they end."""
        with cython.critical_section(self):
            _covered, self.covered = self.covered, None
        DeviceObject.close(self)

    def __repr__(self):
        return f"{type(self).__name__}(handle={self.handle:#x})"


cdef class TextureObject(_KernelObject):
    """Pass this to a kernel as a `cudaTextureObject_t`. It keeps its memory allocated."""

    cdef readonly object options
    """The options that the texture was created with."""

    _FACTORY = "Device.create_texture_object()"

    @staticmethod
    def _create(Device device not None, resource, options):
        cdef TextureObject self = TextureObject.__new__(TextureObject)
        cdef cydriver.CUDA_RESOURCE_DESC memory
        cdef cydriver.CUDA_TEXTURE_DESC sampling
        cdef cydriver.CUtexObject made = 0
        self.covered, self.options = as_resource(resource), options_or_default(TextureObjectOptions, options)
        hold = self.covered.describe(device, &memory)
        describe_sampling(self.options, self.covered, &sampling)
        cdef Context context = device.bound_context().hold()
        with nogil:
            pushed = enter_context(context._pointer)
            status = cydriver.cuTexObjectCreate(&made, &memory, &sampling, NULL)
            leave_context(pushed)
        check(status, "cuTexObjectCreate")
        self.own(TEXTURE, made, context, hold, self.covered.memory())
        return self

    cpdef _used_by(self, Work work, bint writes):
        DeviceObject._used_by(self, work, False)


cdef class SurfaceObject(_KernelObject):
    """Pass this to a kernel as a `cudaSurfaceObject_t`. It keeps its array allocated."""

    _FACTORY = "Device.create_surface_object()"

    @staticmethod
    def _create(Device device not None, resource):
        cdef SurfaceObject self = SurfaceObject.__new__(SurfaceObject)
        cdef cydriver.CUDA_RESOURCE_DESC memory
        cdef cydriver.CUsurfObject made = 0
        self.covered = as_resource(resource)
        if self.covered.kind != "array":
            raise ValueError(f"a SurfaceObject needs an array-backed ResourceDescriptor, got {self.covered.kind!r}")
        if not self.covered.source.is_surface_load_store:
            raise ValueError("a SurfaceObject needs an array made with is_surface_load_store=True")
        hold = self.covered.describe(device, &memory)
        cdef Context context = device.bound_context().hold()
        with nogil:
            pushed = enter_context(context._pointer)
            status = cydriver.cuSurfObjectCreate(&made, &memory)
            leave_context(pushed)
        check(status, "cuSurfObjectCreate")
        self.own(SURFACE, made, context, hold, self.covered.memory())
        return self
