"""Pythonic access to CUDA: devices, streams, memory, compilation and kernel launches."""

import sys as _sys

from cuda.core._version import BINDINGS_VERSION as _BINDINGS_VERSION
from cuda.core._version import __version__ as __version__


def _check_bindings() -> None:
    """Our extensions call the bindings' C functions, so only the matching build will do."""
    needed = f"cuda.core {__version__} needs cuda-bindings {_BINDINGS_VERSION} from its own channel"
    try:
        import cuda.bindings
    except ImportError as error:
        raise ImportError(f"{needed}, but cuda.bindings cannot be imported: {error}") from error
    found = getattr(cuda.bindings, "__version__", "an unknown version")
    if found != _BINDINGS_VERSION:
        raise ImportError(f"{needed}, but found {found} in {', '.join(cuda.bindings.__path__)}")


_check_bindings()

# The module of each public name, loaded on first use. __init__.pyi repeats this for type checkers.
_HOMES = {
    "Buffer": "_memory.buffer",
    "CUDAError": "_base.exceptions",
    "CUDAOutOfMemoryError": "_base.exceptions",
    "CUDAWarning": "_base.exceptions",
    "Context": "_devices.context",
    "ContextOptions": "_base.options",
    "Device": "_devices.device",
    "DeviceMemoryResource": "_memory.pools.device_resource",
    "DeviceMemoryResourceOptions": "_memory.pools.device_resource",
    "DeviceResources": "_devices.green.resources",
    "Event": "_devices.event",
    "EventOptions": "_base.options",
    "GraphMemoryResource": "_memory.pools.graph_resource",
    "GraphicsResource": "_memory.graphics",
    "HOST_COPY_FN": "_memory.host_copy",
    "Host": "_devices.host",
    "Kernel": "_launch.kernel",
    "LEGACY_DEFAULT_STREAM": "_devices.stream",
    "LaunchConfig": "_launch.config",
    "LegacyPinnedMemoryResource": "_memory.synchronous_resources",
    "Linker": "_compiler.linker",
    "LinkerOptions": "_compiler.options.linker_options",
    "ManagedBuffer": "_memory.managed.buffer",
    "ManagedMemoryResource": "_memory.managed.resource",
    "ManagedMemoryResourceOptions": "_memory.managed.resource",
    "MemoryResource": "_memory.buffer",
    "NVRTCError": "_base.exceptions",
    "ObjectCode": "_compiler.object_code",
    "PER_THREAD_DEFAULT_STREAM": "_devices.stream",
    "PinnedMemoryResource": "_memory.pools.pinned_resource",
    "PinnedMemoryResourceOptions": "_memory.pools.pinned_resource",
    "Program": "_compiler.program",
    "ProgramOptions": "_compiler.options.program_options",
    "SMResource": "_devices.green.resources",
    "SMResourceOptions": "_devices.green.resources",
    "Stream": "_devices.stream",
    "StreamOptions": "_base.options",
    "TensorMapDescriptor": "_arrays.tensor_map",
    "TensorMapDescriptorOptions": "_arrays.tensor_map",
    "VirtualMemoryBuffer": "_memory.virtual.resource",
    "VirtualMemoryResource": "_memory.virtual.resource",
    "VirtualMemoryResourceOptions": "_memory.virtual.options",
    "WorkqueueResource": "_devices.green.resources",
    "WorkqueueResourceOptions": "_devices.green.resources",
    "host_launch": "_devices.host_launch",
    "launch": "_launch.launch",
    "pack_host_copy_args": "_memory.host_copy",
}
_SUBMODULES = ("checkpoint", "graph", "system", "texture", "typing", "utils")

__all__ = list(_HOMES)


def _for_freezing_tools() -> None:
    import cuda.core._hidden_imports  # noqa: F401


def _load(module: str) -> object:
    name = f"{__name__}.{module}"
    __import__(name)
    return _sys.modules[name]


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return _load(name)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(_load(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_SUBMODULES})
