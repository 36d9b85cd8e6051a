"""Views of other libraries' arrays, batched memory operations and program caches."""

import sys as _sys

# Public name -> the module that defines it, imported on first use. __init__.pyi repeats this.
_HOMES = {
    "FileStreamProgramCache": "utils._program_cache.on_disk",
    "InMemoryProgramCache": "utils._program_cache.in_memory",
    "ProgramCacheResource": "utils._program_cache.resource",
    "make_program_cache_key": "utils._program_cache.keys",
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
