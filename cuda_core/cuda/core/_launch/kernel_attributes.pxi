# Reading and writing a kernel's attributes. `Kernel.from_handle` also takes a CUfunction.


cdef class KernelAttributeSource(AttributeSource):
    cdef Kernel kernel
    cdef Device device  # None for the current one
    cdef dict known  # the attributes that cannot be set, by device and number
    cdef object __weakref__

    def __cinit__(self, Kernel kernel not None, Device device):
        self.kernel, self.device, self.known = kernel, device, {}

    def __getitem__(self, device):
        """The attributes on `device`, whichever is current."""
        return type(self)(self.kernel, as_device(device))

    cpdef int _read(self, int number) except? -1:
        cdef cydriver.CUfunction_attribute name = <cydriver.CUfunction_attribute>number
        cdef int value = 0, device_id = as_device(self.device)._device_id
        with nogil:
            status = cydriver.cuKernelGetAttribute(&value, name, self.kernel._pointer, device_id)
            if status == cydriver.CUDA_ERROR_INVALID_HANDLE:
                status = cydriver.cuFuncGetAttribute(&value, name, <cydriver.CUfunction>self.kernel._pointer)
        check(status, "cuKernelGetAttribute")
        return value

    cdef object read(self, Attribute attribute):
        if attribute.writable:
            return self._read(attribute.number)
        key = <object>(as_device(self.device)._device_id << 8 | attribute.number)
        if (value := self.known.get(key)) is None:
            value = self.known[key] = self._read(attribute.number)
        return value

    cdef int write(self, Attribute attribute, object value) except -1:
        cdef cydriver.CUfunction_attribute name = <cydriver.CUfunction_attribute>attribute.number
        cdef int number = as_flag(value, attribute.name) if attribute.is_flag else as_int(value, attribute.name)
        cdef int device_id = as_device(self.device)._device_id
        with nogil:
            status = cydriver.cuKernelSetAttribute(name, number, self.kernel._pointer, device_id)
            if status == cydriver.CUDA_ERROR_INVALID_HANDLE:
                status = cydriver.cuFuncSetAttribute(<cydriver.CUfunction>self.kernel._pointer, name, number)
        try:
            check(status, "cuKernelSetAttribute")
        except CUDAError as error:
            add_explanation(error, f"Setting {attribute.name} to {value} failed.")
            raise
        add_to_counter(&limits_version, 1)
        return 0

    def __copy__(self):
        return type(self)(self.kernel, self.device)


cdef int as_int(object value, str name) except? -1:
    number = value if type(value) is int else as_index(value, name)
    if not -0x7FFFFFFF <= number <= 0x7FFFFFFF:
        raise out_of_range(f"{name} must fit 32 bits, got {number}")
    return number
