"""The parts of a device that green contexts are made from."""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport uintptr_t
from libc.string cimport memset

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_flag, as_integer, as_member, as_options
from cuda.core._base.driver_functions cimport driver_function, require, supports
from cuda.core._base.errors cimport check
from cuda.core._base.lifetime.counted cimport Handle
from cuda.core._devices.context cimport Context, enter_context, leave_context, primary_context
from cuda.core._devices.device cimport Device, as_device

from collections.abc import Iterable, Sequence
from math import gcd

from cuda.core._base.enums import WorkqueueSharingScopeType
from cuda.core._base.exceptions import CUDAError
from cuda.core._devices.green.options import SMResourceOptions, WorkqueueResourceOptions
from cuda.core._devices.options import ContextOptions

ctypedef cydriver.CUdevResource Part


cdef extern from "cuda/core/_devices/green/fields.h":
    ctypedef struct GroupRequest "CU_DEV_SM_RESOURCE_GROUP_PARAMS":
        unsigned int smCount, coscheduledSmCount, preferredCoscheduledSmCount, flags
    ctypedef struct Workqueues "CUdevWorkqueueConfigResource":
        unsigned int wqConcurrencyLimit, sharingScope
    cydriver.CUdevResourceType CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG
    # Each gives 0 if the toolkit or the driver does not say.
    unsigned int smallest_group(Part* part)
    unsigned int group_alignment(Part* part)
    unsigned int group_flags(Part* part)
    Workqueues* workqueues(Part* part)


cdef tuple SCOPES = (WorkqueueSharingScopeType.DEVICE_CTX, WorkqueueSharingScopeType.GREEN_CTX_BALANCED)
cdef dict limits_by_device = {}


cdef inline Part* first_of(bytearray parts) noexcept:
    """Several parts are kept in a bytearray, as the driver takes them."""
    return <Part*><char*>parts


cdef bytearray zeroed(size_t size):
    cdef bytearray memory = PyByteArray_FromStringAndSize(NULL, size)
    memset(<char*>memory, 0, size)
    return memory


cdef tuple usual_limits(int device_id):
    """The smallest group of SMs, and how many sit together."""
    if (limits := limits_by_device.get(device_id)) is None:
        major = as_device(device_id).compute_capability.major
        limits = limits_by_device[device_id] = (8, 8) if major >= 9 else (4 if major == 8 else 2, 2)
    return <tuple>limits


@cython.internal
cdef class Queried:
    cdef int device_id
    cdef object __weakref__

    def __cinit__(self):
        self.device_id = -1

    def __init__(self, *args, **kwargs):
        raise RuntimeError(f"a {type(self).__name__} cannot be made directly: use Device.resources")

    def __reduce__(self):
        raise TypeError(f"a {type(self).__name__} belongs to one process and cannot be pickled")

    cdef bytearray provision(self):
        """The parts to make a context from."""
        raise NotImplementedError


include "contexts.pxi"
include "sm_split.pxi"


cdef class SMResource(Queried):
    """A set of a device's multiprocessors (SMs)."""

    cdef bytearray parts
    cdef GreenHandle origin  # the green context that the parts were queried from, or None
    cdef SMResource known_whole
    cdef unsigned int count, smallest, alignment, group_flags
    cdef bint is_from_split, is_dry_run

    cdef bytearray provision(self):
        if self.is_dry_run:
            raise ValueError("a dry-run SMResource cannot be used: split without dry_run")
        if not self.count:
            raise ValueError("the SMResource is empty")
        return self.parts

    cdef SMResource whole(self):
        """The same SMs as a green context reports them, which is in one part that can be split."""
        if self.known_whole is None:
            green = new_green(self.device_id, self.provision(), self.origin)
            made = resources_of(self.device_id, NULL, green).sm
            # If threads race here, all get the one that is kept: `handle` points into it.
            with cython.critical_section(self):
                if self.known_whole is None:
                    self.known_whole = made
        return self.known_whole

    def split(self, options, *, dry_run=False):
        """Return disjoint groups of these SMs, and the rest. A `dry_run` gives only their sizes."""
        cdef bint is_dry_run = as_flag(dry_run, "dry_run")
        requests = requests_of(as_options(SMResourceOptions, options))
        cdef SMResource made, source = self.whole() if self.is_from_split or self.parts is None else self
        cdef list groups = []
        if supports(STRUCTURED_SPLITS):
            pieces = split_structured(first_of(source.parts), requests)
        else:
            pieces = split_in_units(first_of(source.parts), requests, source.smallest, source.alignment)
        for parts in pieces:
            made = new_sms(self.device_id, parts, source.origin)
            made.is_from_split, made.is_dry_run = True, is_dry_run
            groups.append(made)
        rest = groups.pop()
        return groups, rest

    @property
    def handle(self):
        """The address of the `CUdevResource`, valid while this object lives."""
        cdef bint is_one_part = self.parts is not None and len(self.parts) == sizeof(Part)
        return <uintptr_t>first_of(self.parts if is_one_part else self.whole().parts)

    @property
    def sm_count(self):
        """The number of SMs."""
        return self.count

    @property
    def min_partition_size(self):
        """The fewest SMs that a group can have by default."""
        return self.smallest

    @property
    def coscheduled_alignment(self):
        """The number of SMs that sit together, of which a group's size is a multiple."""
        return self.alignment

    @property
    def flags(self):
        """The driver's `CUdevSmResourceGroup_flags` for the group."""
        return self.group_flags

    def __repr__(self):
        return f"<SMResource sm_count={self.count} device={self.device_id}>"


cdef SMResource new_sms(int device_id, bytearray parts, GreenHandle origin):
    cdef SMResource sms = SMResource.__new__(SMResource)
    cdef Part* first = first_of(parts)
    cdef size_t index
    sms.device_id, sms.parts, sms.origin = device_id, parts, origin
    for index in range(len(parts) // sizeof(Part)):
        if first[index].type == cydriver.CU_DEV_RESOURCE_TYPE_SM:
            sms.count += first[index].sm.smCount
    sms.smallest = smallest_group(first) or <unsigned int>usual_limits(device_id)[0]
    sms.alignment = group_alignment(first) or <unsigned int>usual_limits(device_id)[1]
    sms.group_flags = group_flags(first)
    return sms


cdef class WorkqueueResource(Queried):
    """The settings of the hardware queues that a green context submits work to."""

    cdef Part part

    cdef inline Workqueues* settings(self) except NULL:
        if self.device_id < 0:
            raise RuntimeError("this WorkqueueResource is blank: use Device.resources")
        return workqueues(&self.part)

    cdef bytearray provision(self):
        return PyByteArray_FromStringAndSize(<char*>&self.part, sizeof(Part))

    def configure(self, options):
        """Change the settings for the contexts that are made from this object afterwards."""
        options = as_options(WorkqueueResourceOptions, options)
        cdef Workqueues changed = self.settings()[0]
        if (scope := options.sharing_scope) is not None:
            changed.sharingScope = SCOPES.index(as_member(WorkqueueSharingScopeType, scope, "sharing_scope"))
        if (limit := options.concurrency_limit) is not None:
            changed.wqConcurrencyLimit = as_integer(limit, "concurrency_limit", 1, 32)
        self.settings()[0] = changed

    @property
    def handle(self):
        """The address of the `CUdevResource`, valid while this object lives."""
        return <uintptr_t>&self.part

    @property
    def sharing_scope(self):
        """Which contexts share the queues."""
        return SCOPES[self.settings().sharingScope]

    @property
    def concurrency_limit(self):
        """How many streams are expected to be busy at once."""
        return self.settings().wqConcurrencyLimit

    @property
    def device(self):
        """The device that has the queues."""
        return as_device(self.device_id)


DeviceResourcesType = Sequence[SMResource | WorkqueueResource]


cdef class DeviceResources(Queried):
    """What a device, a context or a stream may use. Each attribute is a new object."""

    cdef cydriver.CUcontext context  # NULL for a device
    cdef GreenHandle green

    cdef int ask(self, Part* part, cydriver.CUdevResourceType kind) except -1:
        cdef cydriver.CUgreenCtx green = NULL if self.green is None else <cydriver.CUgreenCtx>self.green.value
        with nogil:
            if green != NULL:
                return check(cydriver.cuGreenCtxGetDevResource(green, part, kind), "cuGreenCtxGetDevResource")
            if self.context != NULL:
                return check(cydriver.cuCtxGetDevResource(self.context, part, kind), "cuCtxGetDevResource")
            return check(cydriver.cuDeviceGetDevResource(self.device_id, part, kind), "cuDeviceGetDevResource")

    @property
    def sm(self):
        """The multiprocessors."""
        require(12040, "SMResource")
        parts = zeroed(sizeof(Part))
        self.ask(first_of(parts), cydriver.CU_DEV_RESOURCE_TYPE_SM)
        return new_sms(self.device_id, parts, self.green)

    @property
    def workqueue(self):
        """The settings of the work queues."""
        require(13010, "WorkqueueResource")
        cdef WorkqueueResource queues = WorkqueueResource.__new__(WorkqueueResource)
        queues.device_id = self.device_id
        self.ask(&queues.part, CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG)
        return queues


cdef DeviceResources resources_of(int device_id, cydriver.CUcontext context, GreenHandle green):
    cdef DeviceResources resources = DeviceResources.__new__(DeviceResources)
    resources.device_id, resources.context, resources.green = device_id, context, green
    return resources


def resources_of_device(Device device not None):
    return resources_of(device._device_id, NULL, None)


def resources_of_context(Context context not None):
    return resources_of(context._device_id, context._pointer, context._green)


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (DeviceResources, SMResource, WorkqueueResource))
