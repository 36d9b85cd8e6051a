"""Views of other libraries' arrays, batched memory operations and program caches."""

import sys as _sys

# Public name -> the module that defines it, imported on first use. __init__.pyi repeats this.
_HOMES = {
    "CopyOptions": "_memory._copy",
    "FileStreamProgramCache": "utils._program_cache.on_disk",
    "InMemoryProgramCache": "utils._program_cache.in_memory",
    "MemcpyOverlapMode": "_memory._copy",
    "MemcpySrcAccessOrder": "_memory._copy",
    "ProgramCacheResource": "utils._program_cache.resource",
    "StridedMemoryView": "_memoryview",
    "args_viewable_as_strided_memory": "_viewable_args",
    "copy_batch": "_memory._copy",
    "discard_batch": "_memory._managed_batch",
    "discard_prefetch_batch": "_memory._managed_batch",
    "make_program_cache_key": "utils._program_cache.keys",
    "prefetch_batch": "_memory._managed_batch",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = f"cuda.core.{_HOMES[name]}"
    __import__(home)
    value = globals()[name] = getattr(_sys.modules[home], name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
