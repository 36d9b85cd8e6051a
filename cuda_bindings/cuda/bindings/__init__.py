"""The CUDA C APIs for Python and Cython. Importing a module loads no CUDA library; the first call does."""

from cuda.bindings._version import __version__

__all__ = ["__version__"]
