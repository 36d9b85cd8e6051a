"""What this build's toolkit, the running driver and a device have."""

from cuda.core._base.errors cimport check, initialize_driver

cdef int driver_version = 0


cpdef bint supports(int version) except -1:
    """Whether both the toolkit of this build and the running driver are as new as `version`."""
    if version > cydriver.CUDA_VERSION:
        return False
    if driver_version == 0:
        with nogil:
            check(cydriver.cuDriverGetVersion(&driver_version), "cuDriverGetVersion")
    return version <= driver_version


cpdef int require(int version, feature) except -1:
    if supports(version):
        return 0
    if version > cydriver.CUDA_VERSION:
        culprit, found = "this package was built for", <int>cydriver.CUDA_VERSION
    else:
        culprit, found = "the driver supports", driver_version
    raise RuntimeError(f"{feature} needs CUDA {dotted(version)} or later, but {culprit} CUDA {dotted(found)}")


cdef str dotted(int version):
    return f"{version // 1000}.{version % 1000 // 10}"


cdef int device_attribute(int attribute, int device_id) except? -2:
    cdef int value = 0
    initialize_driver()
    with nogil:
        status = cydriver.cuDeviceGetAttribute(&value, <cydriver.CUdevice_attribute>attribute, device_id)
    check(status, "cuDeviceGetAttribute")
    return value
