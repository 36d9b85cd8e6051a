"""Devices: the entry point for streams, events and memory."""

cimport cython
from cpython.object cimport PyObject

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_index, out_of_range
from cuda.core._base.errors cimport check, initialize_driver
from cuda.core._base.vectorcall cimport bind_arguments, call_generically, set_constructor
from cuda.core._devices.context cimport Context, primary_context, wrap_context
from cuda.core._devices.event cimport event_flags, new_event
from cuda.core._devices.stream cimport Stream, as_stream, default_stream, new_stream, share_stream, synchronize_context

from cuda.core._base.exceptions import CUDAError


cdef extern from "Python.h":
    PyObject* PyThreadState_GetDict()


# What never changes, by ordinal.
cdef dict uuids = {}, capabilities = {}, archs = {}

include "attributes.pxi"


cdef class Allocator:
    """What a Device needs of a MemoryResource, which belongs to a higher layer."""

    cdef object take(self, object size, object stream):
        return self.allocate(size, stream=stream)


cdef class Device:
    """Device(device_id=None)\n--\n
    A GPU, by ordinal; with none, the current one, or else the first.

    Each thread has one Device object for each GPU. Call `set_current()` before creating
    anything but an Array with it.
    """

    def __init__(self, device_id=None):
        cdef int ordinal = as_device(device_id)._device_id
        if ordinal != self._device_id and any([self is each for each in thread_devices()]):
            raise RuntimeError("a Device cannot become another: call Device() for that one")
        self._device_id = ordinal

    @classmethod
    def get_all_devices(cls):
        """Return every visible device."""
        return thread_devices()

    cdef Context bound_context(self):
        # Threads often share one Device, and each calls set_current() on it.
        with cython.critical_section(self):
            context = self._context
        if context is None:
            raise CUDAError(
                f"Device {self._device_id} has no context in this thread: call its set_current() first"
            )
        return primary_context(self._device_id) if context._closed else context

    def _bound_context(self):
        return self.bound_context()

    def _primary_context(self):
        return primary_context(self._device_id)

    def set_current(self, Context ctx=None):
        """Make the primary context, or `ctx`, current in this thread.

        With `ctx`, return the Context that was current before, if there was one.
        """
        cdef cydriver.CUcontext handle = NULL
        cdef Context previous = None, held
        if ctx is None:
            held = ctx = primary_context(self._device_id)
        else:
            held = ctx.hold()
            if ctx._device_id != self._device_id:
                raise RuntimeError(
                    f"the context belongs to device {ctx._device_id}, not {self._device_id}"
                )
            check(cydriver.cuCtxGetCurrent(&handle), "cuCtxGetCurrent")
            if handle != NULL:
                previous = self.last_set(wrap_context(handle, -1))
        with nogil:
            check(cydriver.cuCtxSetCurrent(ctx._pointer), "cuCtxSetCurrent")
        with cython.critical_section(self):
            self._context, ctx = ctx, self._context
        keep_while_current(held)
        return previous

    cdef Context last_set(self, Context current):
        """The very object that `set_current` was given, if that made this context current."""
        cdef Device device = self if current._device_id == self._device_id else as_device(current._device_id)
        with cython.critical_section(device):
            given = device._context
        return current if given is None or given._closed or given._pointer != current._pointer else given

    def sync(self):
        """Wait until all work in the device's context has finished."""
        synchronize_context(self.bound_context().hold())

    def create_stream(self, obj=None, options=None):
        """Create a Stream with `options`, or wrap `obj`, which has `__cuda_stream__`."""
        cdef Context context = self.bound_context().hold()
        cdef Stream stream
        if obj is None:
            return new_stream(context, options)
        if options is not None:
            raise ValueError("options are for a new stream: leave them out to wrap obj")
        stream = as_stream(obj)
        return stream if stream._owner is obj else share_stream(stream)

    def create_event(self, options=None):
        """Create an Event without recording it."""
        cdef Context context = self.bound_context().hold()
        cdef int flags = event_flags(options)
        if flags & cydriver.CU_EVENT_INTERPROCESS:
            raise TypeError("an event for IPC cannot start unrecorded: make it with Stream.record(options=...)")
        return new_event(context, flags, None)

    def allocate(self, size, *, stream):
        """Allocate a Buffer of `size` bytes from `memory_resource`, in the order of `stream`."""
        if self._context is None:
            self.bound_context()
        with cython.critical_section(self):
            resource = self._memory_resource
        if resource is None:
            resource = self.memory_resource
        return (<Allocator?>resource).take(size, stream)

    def asarray(self, source, dtype=None, *, stream=None):
        """Return an Array on this device with the elements of any library's array, or of a list.

        An array that is on this device already is shared. Any other is copied, in C order.
        """
        return arrays().asarray(self, source, dtype, stream)

    def empty(self, shape, dtype="float64", *, stream=None):
        """Allocate an Array from `memory_resource`, without setting its elements."""
        return arrays().empty(self, shape, dtype, stream)

    def zeros(self, shape, dtype="float64", *, stream=None):
        """Allocate an Array from `memory_resource`, and set it to zero."""
        return arrays().zeros(self, shape, dtype, stream)

    def create_context(self, options=None):
        """Create a green context from the resources in `options`, without making it current."""
        return green().create_context(self, options)

    def create_graph_builder(self):
        """Create a GraphBuilder with a stream of its own."""
        return self.create_stream()._create_graph_builder(True)

    def create_opaque_array(self, options):
        """Allocate an OpaqueArray, for textures and surfaces."""
        return textures().OpaqueArray._create(self, options)

    def create_mipmapped_array(self, options):
        """Allocate a MipmappedArray."""
        return textures().MipmappedArray._create(self, options)

    def create_texture_object(self, *, resource, options=None):
        """Create a TextureObject that samples `resource`."""
        return textures().TextureObject._create(self, resource, options)

    def create_surface_object(self, *, resource):
        """Create a SurfaceObject that reads and writes `resource`."""
        return textures().SurfaceObject._create(self, resource)

    def to_system_device(self):
        """Return the `cuda.core.system.Device` for the same GPU."""
        global SystemDevice
        if SystemDevice is None:
            from cuda.core.system import Device as SystemDevice
        return SystemDevice(uuid=self.uuid)

    def can_access_peer(self, peer):
        """Return whether this device can be given access to the memory of `peer`."""
        cdef int peer_id = as_device(peer)._device_id
        cdef int can = 1
        if peer_id != self._device_id:
            with nogil:
                check(
                    cydriver.cuDeviceCanAccessPeer(&can, self._device_id, peer_id),
                    "cuDeviceCanAccessPeer",
                )
        return can != 0

    @property
    def device_id(self):
        """The device's ordinal."""
        return self._device_id

    @property
    def name(self):
        """The product name."""
        cdef char[256] name
        with nogil:
            check(cydriver.cuDeviceGetName(name, sizeof(name), self._device_id), "cuDeviceGetName")
        return name.decode(errors="replace")

    @property
    def pci_bus_id(self):
        """The PCI address, as `domain:bus:device.function`."""
        cdef char[32] address
        with nogil:
            check(
                cydriver.cuDeviceGetPCIBusId(address, sizeof(address), self._device_id),
                "cuDeviceGetPCIBusId",
            )
        return address.decode()

    @property
    def uuid(self):
        """The UUID of the GPU or MIG instance, without a `GPU-` prefix."""
        if (uuid := uuids.get(self._device_id)) is None:
            from cuda.core._devices.properties import uuid_of

            uuid = uuids[self._device_id] = uuid_of(self._device_id)
        return uuid

    @property
    def properties(self):
        """The device's attributes, such as `properties.multiprocessor_count`."""
        with cython.critical_section(self):
            properties = self._properties
        if properties is None:
            from cuda.core._devices.properties import DeviceProperties

            made = DeviceProperties(self)
            with cython.critical_section(self):
                if self._properties is None:
                    self._properties = made
                properties = self._properties
        return properties

    @property
    def compute_capability(self):
        """The named tuple `(major, minor)`."""
        if (capability := capabilities.get(self._device_id)) is None:
            capability = capabilities[self._device_id] = self.properties._compute_capability()
        return capability

    @property
    def arch(self):
        """The compute capability as it is written after `sm_`, such as "90"."""
        cdef int major = 0, minor = 0
        if (arch := archs.get(self._device_id)) is None:
            # Without `properties`, whose import every compile would wait for.
            with nogil:
                ask_device(&major, cydriver.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, self._device_id)
                ask_device(&minor, cydriver.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, self._device_id)
            arch = archs[self._device_id] = f"{major}{minor}"
        return arch

    @property
    def resources(self):
        """The multiprocessors and work queues that green contexts are made from."""
        if self._resources is None:
            found = green().resources_of_device(self)
            with cython.critical_section(self):
                if self._resources is None:
                    self._resources = found
        return self._resources

    @property
    def context(self):
        """The Context that `set_current()` last made current."""
        return self.bound_context()

    @property
    def default_stream(self):
        """The legacy default stream, unless CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM is 1."""
        return default_stream()

    @property
    def memory_resource(self):
        """The MemoryResource that `allocate` uses: the device's current pool, unless replaced."""
        with cython.critical_section(self):
            resource = self._memory_resource
        if resource is None:
            from cuda.core._memory.pools.pool import default_resource

            made = default_resource(self)
            with cython.critical_section(self):
                if self._memory_resource is None:
                    self._memory_resource = made
                resource = self._memory_resource
        return resource

    @memory_resource.setter
    def memory_resource(self, resource):
        if not isinstance(resource, Allocator):
            raise TypeError(f"expected a MemoryResource, got {type(resource).__name__}")
        with cython.critical_section(self):
            # A swap, so that the old one's destructor runs after the field has changed.
            self._memory_resource, resource = resource, self._memory_resource

    def __int__(self):
        return self._device_id

    def __eq__(self, other):
        if not isinstance(other, Device):
            return NotImplemented
        return self._device_id == (<Device>other)._device_id

    def __hash__(self):
        return self._device_id

    def __repr__(self):
        return f"<Device {self._device_id} ({self.name})>"

    def __reduce__(self):
        from cuda.core._pickles import as_call

        return as_call(Device, self._device_id)


cdef int ask_device(int* value, cydriver.CUdevice_attribute attribute, int device_id) except -1 nogil:
    return check(cydriver.cuDeviceGetAttribute(value, attribute, device_id), "cuDeviceGetAttribute")


def is_available():
    """Return whether a GPU can be used: there is a driver, it starts, and it shows a device. Never raises."""
    try:
        return len(thread_devices()) > 0
    except Exception:
        return False


# Imported on first use.
cdef object array_module = None, green_module = None, texture_module = None, SystemDevice = None


cdef inline object arrays():
    global array_module
    if array_module is None:
        from cuda.core._arrays import array as array_module
    return array_module


cdef inline object green():
    global green_module
    if green_module is None:
        from cuda.core._devices.green import resources as green_module
    return green_module


cdef inline object textures():
    global texture_module
    if texture_module is None:
        from cuda.core import texture as texture_module
    return texture_module


cdef bint green_was_current = False


cdef int keep_while_current(Context context) except -1:
    """Closing a green context in one thread must not destroy it while it is another's."""
    global green_was_current
    if context._green is not None:
        green_was_current = True
    if green_was_current:
        (<dict>PyThreadState_GetDict())[Context] = context
    return 0


cdef tuple thread_devices():
    cdef dict storage = <dict>PyThreadState_GetDict()
    cdef Device device
    cdef int count = 0
    initialize_driver()
    devices = storage.get(Device)
    if devices is None:
        with nogil:
            check(cydriver.cuDeviceGetCount(&count), "cuDeviceGetCount")
        devices = storage[Device] = tuple([Device.__new__(Device) for _ in range(count)])
        for ordinal, device in enumerate(devices):
            device._device_id = ordinal
    return <tuple>devices


cdef Device as_device(object device):
    cdef cydriver.CUdevice current = 0
    cdef cydriver.CUcontext context = NULL
    cdef cydriver.CUresult status
    if device is None:
        devices = thread_devices()
        if len(devices) == 1:
            return <Device>devices[0]
        # Asked first, because debuggers report every call that fails.
        check(cydriver.cuCtxGetCurrent(&context), "cuCtxGetCurrent")
        if context != NULL:
            status = cydriver.cuCtxGetDevice(&current)
            if status not in (
                cydriver.CUDA_ERROR_INVALID_CONTEXT, cydriver.CUDA_ERROR_CONTEXT_IS_DESTROYED
            ):
                check(status, "cuCtxGetDevice")
        return <Device>devices[current]
    if isinstance(device, Device):
        return <Device>device
    ordinal = device if type(device) is int else as_index(device, "device_id, unless it is a Device,")
    devices = thread_devices()
    if not 0 <= ordinal < len(devices):
        raise out_of_range(f"there is no device {ordinal}: device_id runs from 0 to {len(devices) - 1}")
    return <Device>devices[ordinal]


cdef tuple PARAMETER_NAMES = ("device_id",)


cdef object construct(object cls, PyObject** arguments, size_t count, PyObject* keywords):
    cdef PyObject* device
    if not bind_arguments(arguments, count, keywords, PARAMETER_NAMES, &device):
        return as_device(int(call_generically(cls, arguments, count, keywords)))
    return as_device(<object>device)


set_constructor(Device, <void*>construct)


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (Device,))
