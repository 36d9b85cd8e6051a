"""One sample of each class of cuda.core, for the sweeps that run on the fake driver and NVML."""

import ast
import builtins
import contextlib
import ctypes
import functools
import inspect
import os

import numpy as np

import cuda.core
from cuda.bindings import driver
from cuda.core import checkpoint, graph, system, texture, utils
from cuda.core._base.driver_calls import call
from support.kernels import declared
from support.system import WINDOWS

MAJOR = driver.CUDA_VERSION // 1000

# Each of these makes a new object that owns something, which closing or dropping it must release.
OWNERS = {
    "stream": "device.create_stream()",
    "shared_stream": "device.create_stream(stream)",
    "event": "stream.record()",
    "timed_event": "device.create_event(EventOptions(timing_enabled=True))",
    "opened_event": "Event.from_ipc_descriptor(ipc_event.ipc_descriptor)",
    "green": "device.create_context(ContextOptions(multiprocessors))",
    "green_stream": "green.create_stream()",
    "buffer": "device.allocate(64, stream=stream)",
    "pinned": "legacy_resource.allocate(64, stream=stream)",
    "synchronous": "synchronous_resource.allocate(64, stream=stream)",
    "virtual": "virtual_resource.allocate(64, stream=stream)",
    "managed": "ManagedBuffer.from_handle(managed_address(), 64, synchronous_resource)",
    "imported": "Buffer.from_ipc_descriptor(imported_pool, exported.ipc_descriptor, stream=stream)",
    "pool": "DeviceMemoryResource(device, {})",
    "ipc_pool": "DeviceMemoryResource(device, {'ipc_enabled': True})",
    "imported_pool": "DeviceMemoryResource.from_allocation_handle(0, descriptor)",
    "pinned_pool": "PinnedMemoryResource({})",
    "allocation_handle": "virtual.ipc_descriptor.handles[0]",
    "array": "device.create_opaque_array(OpaqueArrayOptions((4, 4), 'float32', 1, True))",
    "mipmap": "device.create_mipmapped_array(MipmappedArrayOptions((4, 4), 'uint8', 1, 2))",
    "level": "mipmap.get_level(1)",
    "texture": "device.create_texture_object(resource=covered)",
    "surface": "device.create_surface_object(resource=covered)",
    "graphics": "GraphicsResource.from_gl_buffer(1)",
    "mapped_graphics": "with_mapping(GraphicsResource.from_gl_buffer(1), stream)",
    "mapped": "GraphicsResource.from_gl_buffer(1).map(stream=stream)",
    "builder": "device.create_graph_builder().begin_building()",
    "definition": "GraphDefinition()",
    "kernel_node": "definition.launch(config, kernel, buffer)",
    "executable": "kernel_node.graph.instantiate()",
    "kernel": "planned(declared('u64'))",
    "view": "StridedMemoryView.from_buffer(buffer, (4, 4), dtype=np.int32)",
    "elements": "device.empty((4, 4), np.int32, stream=stream)",
    "pinned_elements": "pinned_empty(4)",
    "host_view": "StridedMemoryView.from_dlpack(host)",
    "capsule": "buffer.__dlpack__(max_version=(1, 0))",
    "tensor_map": "view.as_tensor_map((4, 4))",
    "device_events": "gpu.register_events('pstate')",
    "system_events": "system.register_events('bind')",
}
if MAJOR >= 13:
    OWNERS["managed_pool"] = "ManagedMemoryResource({})"

OTHERS = {
    "device": "current(Device(0))",
    "config": "LaunchConfig(grid=1, block=1)",
    "other_stream": "device.create_stream()",
    "other_buffer": "device.allocate(64, stream=stream)",
    "other_view": "StridedMemoryView.from_buffer(other_buffer, (4, 4), dtype=np.int32)",
    "ipc_event": "stream.record(options={'ipc_enabled': True})",
    "multiprocessors": "device.resources.sm",
    "resources": "device.resources",
    "properties": "device.properties",
    "legacy_resource": "LegacyPinnedMemoryResource()",
    "synchronous_resource": "SynchronousDeviceMemoryResource(0)",
    "virtual_resource": "VirtualMemoryResource(device)",
    "graph_resource": "GraphMemoryResource(device)",
    "graph_usage": "graph_resource.attributes",
    "pool_usage": "pool.attributes",
    "peers": "pool.peer_accessible_by",
    "accessors": "managed.accessed_by",
    "exported": "retired(ipc_pool.allocate(64, stream=stream))",
    "descriptor": "int(ipc_pool.allocation_handle)",
    "host": "np.zeros((4, 4), np.int32)",
    "foreign": "Foreign(buffer)",
    "tiling": "TensorMapDescriptorOptions((4, 4))",
    "c_function": "ctypes.CFUNCTYPE(None, ctypes.c_void_p)(nothing)",
    "covered": "ResourceDescriptor.from_opaque_array(array)",
    "kernel_attributes": "kernel.attributes",
    "occupancy": "kernel.occupancy",
    "idle_builder": "device.create_graph_builder()",
    "finished_builder": "device.create_graph_builder().begin_building().end_building()",
    "builder_condition": "builder.create_condition()",
    "branch": "builder.split(2)[1]",
    "condition": "definition.create_condition()",
    "child": "GraphDefinition()",
    "node": "definition.empty()",
    "predecessors": "node.pred",
    "allocation_node": "definition.allocate(64)",
    "memset_node": "definition.memset(buffer, 0, 64)",
    "memcpy_node": "definition.memcpy(buffer, other_buffer, 64)",
    "host_node": "definition.callback(nothing)",
    "record_node": "definition.record(event)",
    "wait_node": "definition.wait(event)",
    "child_node": "definition.embed(child)",
    "loop_node": "definition.while_loop(condition)",
    **{
        f"running_{kind}": f"{kind}_node.graph.instantiate()[{kind}_node]"
        for kind in ("kernel", "memset", "memcpy", "host", "record", "wait", "child")
    },
    "process": "Process(os.getpid())",
    "gpu": "system.Device(index=1)",
    "clock": "gpu.get_clock('sm')",
    "fan": "gpu.get_fan(0)",
    "link": "gpu.get_nvlink(0)",
    "temperature": "gpu.temperature",
    "inforom": "gpu.inforom",
    "pci": "gpu.pci_info",
    "mig": "gpu.mig",
}
if MAJOR >= 13:
    OTHERS["queues"] = "device.resources.workqueue"

# These need sharing by file descriptor.
NOT_ON_WINDOWS = (
    "imported",
    "ipc_pool",
    "imported_pool",
    "allocation_handle",
    "exported",
    "descriptor",
    "process",  # It needs checkpoints.
)
if WINDOWS:
    OWNERS = {name: OWNERS[name] for name in OWNERS if name not in NOT_ON_WINDOWS}
    OTHERS = {name: OTHERS[name] for name in OTHERS if name not in NOT_ON_WINDOWS}
SAMPLES = OWNERS | OTHERS


def nothing(*_):
    pass


def also(value, *_):
    return value


def anything(value):
    return value


class Foreign:
    """Another library's array."""

    def __init__(self, buffer):
        self.buffer = buffer
        data = buffer.handle, False
        self.__cuda_array_interface__ = {"shape": (4,), "typestr": "<i4", "data": data}


def planned(kernel):
    """Reading the parameters allocates the plan by which arguments are packed."""
    with contextlib.suppress(NotImplementedError):  # from a driver before CUDA 12.4
        _ = kernel.num_arguments
    return kernel


def with_mapping(resource, stream):
    resource.map(stream=stream)
    return resource


def current(device):
    """Undoes what an earlier sample has done to the thread's one Device."""
    device.set_current()
    device.memory_resource = cuda.core.DeviceMemoryResource(device)
    return device


def managed_address():
    return int(call(driver.cuMemAllocManaged, 64, 1))


def retired(buffer):
    """Closes an exported buffer, so that importing its descriptor is like another process's."""

    class Exported:
        ipc_descriptor = buffer.ipc_descriptor

    buffer.close()
    return Exported


@functools.cache
def _constants():
    from cuda.core._memory.synchronous_resources import SynchronousDeviceMemoryResource

    names = {
        name: getattr(module, name)
        for module in (cuda.core, graph, texture, utils, checkpoint)
        for name in module.__all__
    }
    helpers = [nothing, also, anything, Foreign, with_mapping, current, managed_address, retired]
    helpers += [declared, planned, SynchronousDeviceMemoryResource]
    modules = {"np": np, "os": os, "ctypes": ctypes, "system": system}
    return vars(builtins) | names | modules | {helper.__name__: helper for helper in helpers}


@functools.cache
def compiled(source):
    """The code of an expression or an assignment, and the samples that it names."""
    (statement,) = ast.parse(source).body
    names = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
    code = compile(source, source, "eval" if isinstance(statement, ast.Expr) else "exec")
    return code, [name for name in names if name in SAMPLES]


class Samples(dict):
    """A namespace in which each sample is made when it is first named."""

    def __init__(self, **names):
        super().__init__(names)
        self["device"]

    def __missing__(self, name):
        if name not in SAMPLES:
            return _constants()[name]
        self[name] = self.new(name)
        return self[name]

    def new(self, name):
        return self.prepare(SAMPLES[name])()

    def prepare(self, source):
        """Makes the samples that `source` names, and returns a function that runs it."""
        code, names = compiled(source)
        for name in names:
            self[name]
        return functools.partial(eval, code, {}, self)


def closer(sample):
    """The method that releases a sample early, if it has one."""
    return getattr(sample, "close", None) or getattr(sample, "destroy", None)


def public_classes():
    """What the manual lists, apart from the compiler and its caches."""
    return [entry for entry in public_names() if inspect.isclass(entry.value)]


def public_names():
    from ci.docs.core_api import public_api

    return [
        entry
        for entries in public_api().values()
        for entry in entries
        if "._compiler" not in entry.module and "._program_cache" not in entry.module
    ]
