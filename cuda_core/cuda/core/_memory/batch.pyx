"""Copying, prefetching and discarding several buffers at once, and the advice for managed memory."""

cimport cython
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from cuda.bindings cimport cydriver

from cuda.core._base.driver_functions cimport driver_function, function_of_cuda_13, require, supports
from cuda.core._base.errors cimport check, count_devices
from cuda.core._base.lifetime.counted cimport Hold
from cuda.core._devices.device cimport Device, as_device
from cuda.core._devices.ordering cimport Work, begin_work
from cuda.core._devices.stream cimport LEGACY_STREAM, Stream, as_stream, reopen_stream
from cuda.core._memory.buffer cimport Buffer

from cuda.core._base.exceptions import CUDAError, also
from cuda.core._devices.host import Host
from cuda.core._memory.copies import CopyOptions

ctypedef cydriver.CUdeviceptr Address
ctypedef cydriver.CUmemLocation Location


# A CUmemcpyAttributes, which older toolkits lack.
cdef struct CopyAttributes:
    int access_order
    Location source_hint
    Location target_hint
    unsigned int flags


@cython.final
@cython.internal
cdef class Batch:
    """The lists that the driver's batch functions take. They leave out empty buffers."""

    cdef size_t count
    cdef Address* targets
    cdef Address* sources
    cdef size_t* sizes
    cdef size_t* starts  # where each of the places, or of the attributes, begins to apply
    cdef Location* places
    cdef CopyAttributes* attributes

    def __dealloc__(self):
        free(self.targets)


cdef Batch new_batch(size_t room):
    cdef Batch batch = Batch.__new__(Batch)
    batch.targets = <Address*>calloc(room, 2 * sizeof(Address) + 2 * sizeof(size_t) + sizeof(CopyAttributes))
    if batch.targets == NULL:
        raise MemoryError()
    batch.sources = batch.targets + room
    batch.sizes = <size_t*>(batch.sources + room)
    batch.starts = batch.sizes + room
    batch.attributes = <CopyAttributes*>(batch.starts + room)
    batch.places = <Location*>batch.attributes
    return batch


cdef Location as_location(object place, str name) except *:
    cdef Location location
    memset(&location, 0, sizeof(location))
    if isinstance(place, Device):
        location.type, location.id = cydriver.CU_MEM_LOCATION_TYPE_DEVICE, (<Device>place)._device_id
    elif not isinstance(place, Host):
        raise also(TypeError, ValueError)(f"{name} must be a Device or a Host, not {type(place).__name__}")
    elif place.numa_id is not None:
        location.type, location.id = cydriver.CU_MEM_LOCATION_TYPE_HOST_NUMA, place.numa_id
    elif place.is_numa_current:
        location.type = cydriver.CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT
    else:
        location.type = cydriver.CU_MEM_LOCATION_TYPE_HOST
    return location


cdef list as_buffers(object buffers, str name):
    if not hasattr(buffers, "__iter__"):
        raise TypeError(f"{name} takes a list of Buffers, not {type(buffers).__name__}")
    cdef list listed = list(buffers)
    if not listed:
        raise ValueError(f"{name} is empty")
    for position, buffer in enumerate(listed):
        if not isinstance(buffer, Buffer):
            raise TypeError(f"{name}[{position}] must be a Buffer, not {type(buffer).__name__}")
        if (<Buffer>buffer).closed:
            raise RuntimeError(f"{name}[{position}]: Buffer has been closed")
    return listed


cdef list one_per_buffer(object values, Py_ssize_t count, str name):
    cdef list listed = list(values) if hasattr(values, "__iter__") else [values] * count
    if len(listed) != count:
        raise also(ValueError, TypeError)(f"the length of {name}, {len(listed)}, does not match {count} buffers")
    return listed


cdef inline bint is_legacy(Stream stream) noexcept:
    return <size_t>stream._pointer <= LEGACY_STREAM


cdef bint takes_batches(Work work) except -1:
    """The batch functions came with CUDA 13, and refuse the legacy stream and stream capture."""
    return not is_legacy(work.stream) and not work.is_captured and supports(13000)


include "batch_copies.pxi"
include "managed/migration.pxi"
