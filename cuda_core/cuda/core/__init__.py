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
    "Buffer": "_memory._buffer",
    "CUDAError": "_exceptions",
    "CUDAOutOfMemoryError": "_exceptions",
    "CUDAWarning": "_exceptions",
    "Context": "_context",
    "ContextOptions": "_options",
    "Device": "_device",
    "DeviceMemoryResource": "_memory._device_resource",
    "DeviceMemoryResourceOptions": "_memory._device_resource",
    "DeviceResources": "_device_resources",
    "Event": "_event",
    "EventOptions": "_options",
    "GraphMemoryResource": "_memory._graph_resource",
    "GraphicsResource": "_graphics",
    "HOST_COPY_FN": "_host_copy",
    "Host": "_host",
    "Kernel": "_kernel",
    "LEGACY_DEFAULT_STREAM": "_stream",
    "LaunchConfig": "_launch_config",
    "LegacyPinnedMemoryResource": "_memory._synchronous_resources",
    "Linker": "_compiler.linker",
    "LinkerOptions": "_compiler.linker_options",
    "ManagedBuffer": "_memory._managed_buffer",
    "ManagedMemoryResource": "_memory._managed_resource",
    "ManagedMemoryResourceOptions": "_memory._managed_resource",
    "MemoryResource": "_memory._buffer",
    "NVRTCError": "_exceptions",
    "ObjectCode": "_compiler.object_code",
    "PER_THREAD_DEFAULT_STREAM": "_stream",
    "PinnedMemoryResource": "_memory._pinned_resource",
    "PinnedMemoryResourceOptions": "_memory._pinned_resource",
    "Program": "_compiler.program",
    "ProgramOptions": "_compiler.program_options",
    "SMResource": "_device_resources",
    "SMResourceOptions": "_device_resources",
    "Stream": "_stream",
    "StreamOptions": "_options",
    "TensorMapDescriptor": "_tensor_map",
    "TensorMapDescriptorOptions": "_tensor_map",
    "VirtualMemoryBuffer": "_memory._virtual_resource",
    "VirtualMemoryResource": "_memory._virtual_resource",
    "VirtualMemoryResourceOptions": "_memory._virtual_options",
    "WorkqueueResource": "_device_resources",
    "WorkqueueResourceOptions": "_device_resources",
    "host_launch": "_host_launch",
    "launch": "_launch",
    "pack_host_copy_args": "_host_copy",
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
