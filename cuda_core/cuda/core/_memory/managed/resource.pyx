"""Managed memory from a stream-ordered pool."""

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_index, as_integer, as_member, as_options
from cuda.core._base.driver_functions cimport MANAGED_ALLOCATION, device_attribute, require
from cuda.core._base.errors cimport count_devices
from cuda.core._devices.device cimport Device, as_device
from cuda.core._memory.pools.pool cimport Pool, pool_at

from cuda.core._base.enums import ManagedMemoryLocationType
from cuda.core._memory.managed.buffer import ManagedBuffer
from cuda.core._memory.pools.options import ManagedMemoryResourceOptions

cdef object DEVICE = ManagedMemoryLocationType.DEVICE, HOST = ManagedMemoryLocationType.HOST
cdef object HOST_NUMA = ManagedMemoryLocationType.HOST_NUMA
cdef dict PLACES = {
    DEVICE: cydriver.CU_MEM_LOCATION_TYPE_DEVICE,
    HOST: cydriver.CU_MEM_LOCATION_TYPE_HOST,
    HOST_NUMA: cydriver.CU_MEM_LOCATION_TYPE_HOST_NUMA,
}


cdef tuple preference_of(options):
    """The kind and number of a place, or None."""
    kind, number = options.preferred_location_type, options.preferred_location
    if isinstance(number, Device):
        number = (<Device>number)._device_id
    elif number is not None:
        number = as_index(number, "preferred_location")
    if kind is None:
        if number is None:
            return None
        kind, number = (HOST, None) if number == -1 else (DEVICE, number)
    kind = as_member(ManagedMemoryLocationType, kind, "preferred_location_type")
    if kind is HOST:
        if number is not None:
            raise ValueError(f"preferred_location must be None for the host, not {number}")
        return HOST, None
    if kind is HOST_NUMA and number is None:
        number = device_attribute(cydriver.CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, as_device(None)._device_id)
        if number < 0:
            raise RuntimeError("the current device has no NUMA node: set preferred_location")
    if number is None or number < 0:
        raise ValueError(f"preferred_location must be a {kind} number >= 0, not {number}")
    return kind, as_integer(number, "preferred_location", 0, 31)


cdef class ManagedMemoryResource(Pool):
    """ManagedMemoryResource(options=None)\n--\n
    A pool of managed memory: the current one, or a new one if there are `options`. CUDA 13.
    """

    cdef tuple preference

    def __init__(self, options=None):
        cdef cydriver.CUmemPoolProps properties = pool_at(cydriver.CU_MEM_LOCATION_TYPE_INVALID, 0)
        cdef int device_id
        self.refuse_second_init()
        require(13000, "ManagedMemoryResource")
        preference = None if options is None else preference_of(as_options(ManagedMemoryResourceOptions, options))
        if preference is not None:
            properties = pool_at(PLACES[preference[0]], preference[1] or 0)
        properties.allocType = <cydriver.CUmemAllocationType>MANAGED_ALLOCATION
        for device_id in range(count_devices()):
            if not device_attribute(cydriver.CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, device_id):
                raise RuntimeError(f"managed pools need concurrent managed access, which device {device_id} lacks")
        if options is None:
            self.borrow_current(&properties, ManagedBuffer)
        else:
            self.create_pool(&properties, ManagedBuffer)
        self.preference = preference

    @property
    def preferred_location(self):
        """The kind and number of the place that the memory prefers, or None."""
        return self.preference

    @property
    def device_id(self):
        """The device that the memory prefers, or -1."""
        return self.preference[1] if self.preference is not None and self.preference[0] is DEVICE else -1

    @property
    def is_host_accessible(self):
        """True: the CPU can use the memory."""
        return True

    @property
    def is_managed(self):
        """True: the driver migrates the memory on demand."""
        return True


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (ManagedMemoryResource,))
