# The driver's numbered attributes of a device, a kernel or a pool, as attributes of a class.


cdef class AttributeSource:
    """Base of a class with Attributes, which it reads and writes for them."""

    cdef object read(self, Attribute attribute):
        raise NotImplementedError

    cdef int write(self, Attribute attribute, object value) except -1:
        raise NotImplementedError


cdef class Attribute:
    """Holds the number, not the enum member, which older toolkits may lack.

    `unknown` is the value where the driver lacks it. One that `changes` is never remembered.
    """

    def __init__(self, int number, doc=None, *, bint writable=False, bint changes=False, int unknown=0):
        self.__doc__ = doc
        self.number, self.writable, self.changes, self.unknown = number, writable, changes, unknown

    def __set_name__(self, owner, str name):
        self.name = name

    def __get__(self, source, owner):
        if source is None:
            return self
        value = (<AttributeSource?>source).read(self)
        return value != 0 if self.is_flag else value

    def __set__(self, AttributeSource source not None, value):
        if not self.writable:
            raise AttributeError(f"{self.name} is read-only")
        source.write(self, value)


cdef class Number(Attribute):
    pass


cdef class Flag(Attribute):
    def __cinit__(self):
        self.is_flag = True


cdef class DeviceAttributes(AttributeSource):
    cdef int device_id
    cdef dict known

    def __cinit__(self, Device device not None):
        self.device_id, self.known = device._device_id, {}

    cdef object read(self, Attribute attribute):
        cdef int value = 0
        cdef cydriver.CUresult status
        if not attribute.changes and (known := self.known.get(attribute.number)) is not None:
            return known
        with nogil:
            status = cydriver.cuDeviceGetAttribute(
                &value, <cydriver.CUdevice_attribute>attribute.number, self.device_id
            )
        if status == cydriver.CUDA_ERROR_INVALID_VALUE:
            value = attribute.unknown
        else:
            check(status, "cuDeviceGetAttribute")
        self.known[attribute.number] = value
        return value

    def __reduce__(self):
        return type(self), (as_device(self.device_id),)
