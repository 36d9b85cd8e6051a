# Where a Buffer's memory is. Its resource knows that; without one, the driver does.


cdef AddressInfo describe_address(cydriver.CUdeviceptr address) except *:
    cdef unsigned int kind = 0, managed = 0
    cdef int device = -1
    cdef cydriver.CUpointer_attribute[3] names = [
        cydriver.CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        cydriver.CU_POINTER_ATTRIBUTE_IS_MANAGED,
        cydriver.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
    ]
    cdef void* values[3]
    values[0], values[1], values[2] = &kind, &managed, &device
    cdef cydriver.CUresult status
    initialize_driver()
    with nogil:
        status = cydriver.cuPointerGetAttributes(3, names, values, address)
    check(status, "cuPointerGetAttributes")
    if kind == 0:
        return AddressInfo(is_device_accessible=False, is_host_accessible=True, is_managed=False, device_id=-1)
    return AddressInfo(
        is_device_accessible=True,
        is_host_accessible=managed != 0 or kind == cydriver.CU_MEMORYTYPE_HOST,
        is_managed=managed != 0,
        device_id=device,
    )


cdef inline bint is_device_memory(Buffer buffer) noexcept:
    """True if that is known without asking."""
    return buffer.pooled and buffer.home_device >= 0 and not buffer.closed


cdef inline MemoryResource resource_if_open(Buffer buffer):
    resource = buffer.get_resource()
    check_open(buffer)
    return resource
