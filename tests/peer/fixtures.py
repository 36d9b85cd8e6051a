"""The objects that probes may name. Each probe gets new ones, except of those in `_SHARED`."""

import ast
import functools
import importlib
import tempfile

import cuda.core
from cuda.bindings import driver
from peer import sources, tools

_MODULES = ("driver", "runtime", "nvrtc", "nvvm", "nvjitlink", "nvfatbin", "nvml", "cufile")
_HOMES = ("", ".graph", ".texture", ".utils", ".typing")

# Probes that only compile state this, so that they need no device.
ARCH = "sm_80"

# Line information keeps the PTX in a cubin, for the emulator.
_SHARED = {
    "arch": "f'sm_{Device().arch}'",
    "for_device": "ProgramOptions(name='probes.cu', arch=arch, lineinfo=True)",
    "module": "Program(SOURCE, 'c++', for_device).compile('cubin', ['scale<float>'])",
    "echoes": "Program(ECHOES, 'c++', for_device).compile('cubin')",
    "cubin": "Program(SMALL, 'c++', ProgramOptions(arch=ARCH)).compile('cubin')",
    "ptx": "Program(SMALL, 'c++', ProgramOptions(arch='compute_80')).compile('ptx')",
    "relocatable": "ProgramOptions(arch=ARCH, relocatable_device_code=True)",
    "caller": "Program(CALLER, 'c++', relocatable).compile('cubin')",
    "callee": "Program(CALLEE, 'c++', relocatable).compile('cubin')",
    "ltoir": "Program(SMALL, 'c++', ProgramOptions(arch=ARCH, link_time_optimization=True)).compile('ltoir')",
}
_FRESH = {
    "device": "current_device()",
    "stream": "device.create_stream()",
    "second_stream": "device.create_stream()",
    "event": "stream.record()",
    "buffer": "filled(device.allocate(256, stream=stream), bytes(range(256)))",
    "other": "filled(device.allocate(256, stream=stream), bytes(256))",
    "legacy": "device and LegacyPinnedMemoryResource()",
    "pinned": "filled(legacy.allocate(256), bytes(range(255, -1, -1)))",
    "pool": "DeviceMemoryResource(device, DeviceMemoryResourceOptions())",
    "shared_pool": "DeviceMemoryResource(device, DeviceMemoryResourceOptions(ipc_enabled=True, max_size=2**25))",
    "managed_pool": "device and ManagedMemoryResource(ManagedMemoryResourceOptions())",
    "managed": "(managed_pool.allocate(4096, stream=stream), stream.sync())[0]",
    "virtual": "VirtualMemoryResource(device, VirtualMemoryResourceOptions())",
    "recording": "device and Recording()",
    "sms": "device.resources.sm",
    "green": "device.create_context(ContextOptions([sms.split(SMResourceOptions(count=16))[0][0]]))",
    "host": "np.arange(24, dtype='i4').reshape(4, 6)",
    "scratch": "(ctypes.c_char * 2**24).from_buffer(mmap.mmap(-1, 2**24))",
    "at": "ctypes.addressof(scratch)",
    "host_view": "StridedMemoryView.from_dlpack(host, -1)",
    "view": "StridedMemoryView.from_buffer(buffer, (8, 8), dtype=np.dtype('i4'))",
    "Layout": "type(host_view._layout)",
    "config": "LaunchConfig(grid=1, block=4)",
    "single": "LaunchConfig(grid=1, block=1)",
    "kernel": "device and module.get_kernel('add')",
    "nothing": "device and module.get_kernel('nothing')",
    "options": "ProgramOptions(arch=ARCH)",
    "program": "Program(SMALL, 'c++', options)",
    "linker": "Linker(caller, callee, options=LinkerOptions(arch=ARCH))",
    "folder": "new_folder()",
    "calls": "[]",
    "builder": "device.create_graph_builder()",
    "building": "device.create_graph_builder().begin_building()",
    "definition": "device and GraphDefinition()",
    "node": "definition.empty()",
    "child": "device and GraphDefinition().empty().graph",
    "condition": "definition.create_condition(1)",
    "array": "device.create_opaque_array(OpaqueArrayOptions((4, 4), ArrayFormatType.UINT32, 4, True))",
    "mipmap": "device.create_mipmapped_array(MipmappedArrayOptions((8, 8), ArrayFormatType.UINT8, 1, 2))",
    "resource": "ResourceDescriptor.from_opaque_array(array)",
    "gpu": "system.Device(index=0)",
}
_shared = {}
_has_context = False


def current_device():
    global _has_context
    device = cuda.core.Device(0)
    device.set_current()
    _has_context = True
    return device


@functools.cache
def _lasting_names():
    names = {"ARCH": ARCH, "current_device": current_device, "core": cuda.core}
    names["new_folder"] = functools.partial(tempfile.mkdtemp, dir=".")
    for suffix in reversed(_HOMES):
        module = importlib.import_module(f"cuda.core{suffix}")
        names |= {name: getattr(module, name) for name in dir(module) if name[0] != "_"}
    return names | vars(sources) | vars(tools) | tools.PLAIN_NAMES


@functools.cache
def _compiled(recipe):
    names = [node.id for node in ast.walk(ast.parse(recipe)) if isinstance(node, ast.Name)]
    return compile(recipe, "<fixture>", "eval"), names


def _add(name, scope):
    if name in scope:
        return
    if name in _shared:
        scope[name] = _shared[name]
    elif recipe := _FRESH.get(name) or _SHARED.get(name):
        code, names = _compiled(recipe)
        for needed in names:
            _add(needed, scope)
        scope[name] = eval(code, scope)
        if name in _SHARED:
            _shared[name] = scope[name]
    elif name in _MODULES:
        scope[name] = importlib.import_module(f"cuda.bindings.{name}")
    elif name in ("system", "checkpoint"):
        scope[name] = importlib.import_module(f"cuda.core.{name}")
    elif name == "binding_utils":
        scope[name] = importlib.import_module("cuda.bindings.utils")
    elif name in _lasting_names():
        scope[name] = _lasting_names()[name]


def scope_for(names):
    scope = {}
    # A capture forbids much of what makes the others.
    for name in sorted(names, key="building".__eq__):
        _add(name, scope)
    return scope


def settle(scope):
    """Ends what a probe left unfinished, and drops its objects, last made first."""
    for thing in list(scope.values()):
        if type(thing).__name__ == "GraphBuilder":
            tools.attempt(thing.end_building)
    if "device" in scope:
        tools.attempt(scope["device"].set_current)
        driver.cuCtxSynchronize()
    while scope:
        scope.popitem()


def is_spoiled():
    """Whether a fault, or a capture that was left open, would affect the next probe."""
    return _has_context and bool(driver.cuCtxSynchronize()[0])
