"""The old name of cuda.bindings.driver."""

from cuda.bindings._support.old_names import forward

__getattr__, __dir__ = forward(__name__, "cuda.bindings.driver")
