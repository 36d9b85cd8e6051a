"""`driver`, `runtime` and `nvrtc` with exceptions in place of status tuples.

A function returns None, its one output, or a tuple of its outputs, and raises CudaError on any status
but success.
"""

from cuda.bindings._support.raising.checking import CudaError

__all__ = ["CudaError"]
