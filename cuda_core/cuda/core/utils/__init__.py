"""Views of other libraries' arrays, batched memory operations and program caches."""

from cuda.core import _lazy_exports

__all__, __getattr__, __dir__ = _lazy_exports(globals())
