"""Deprecated: the path that cuda.core had before it was stable. Import from `cuda.core`."""

import warnings

import cuda.core

__all__: list[str] = []

warnings.warn(
    "cuda.core.experimental is deprecated: import from cuda.core", DeprecationWarning, stacklevel=2
)


def __getattr__(name: str) -> object:
    if not name.startswith("_") and name in dir(cuda.core):
        return getattr(cuda.core, name)
    if name in cuda.core.graph.__all__:  # these were at the top level
        return getattr(cuda.core.graph, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
