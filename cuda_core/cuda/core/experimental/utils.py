"""Deprecated: import from `cuda.core.utils`."""

import cuda.core.utils

__all__: list[str] = []


def __getattr__(name: str) -> object:
    if name.startswith("_") or name not in dir(cuda.core.utils):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(cuda.core.utils, name)
