"""Views of other libraries' arrays, batched memory operations and program caches."""

import sys as _sys

# Public name -> the module that defines it, imported on first use. __init__.pyi repeats this.
_HOMES = {
    "CopyOptions": "_memory.copies",
    "FileStreamProgramCache": "_compiler.cache.on_disk",
    "InMemoryProgramCache": "_compiler.cache.in_memory",
    "MemcpyOverlapMode": "_memory.copies",
    "MemcpySrcAccessOrder": "_memory.copies",
    "ProgramCacheResource": "_compiler.cache.resource",
    "StridedMemoryView": "_arrays.view",
    "args_viewable_as_strided_memory": "_arrays.viewable_args",
    "copy_batch": "_memory.copies",
    "discard_batch": "_memory.managed.batch",
    "discard_prefetch_batch": "_memory.managed.batch",
    "make_program_cache_key": "_compiler.cache.keys",
    "prefetch_batch": "_memory.managed.batch",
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
