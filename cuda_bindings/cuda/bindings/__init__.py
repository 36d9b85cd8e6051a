"""The CUDA C APIs for Python and Cython. Importing a module loads no CUDA library; the first call does."""

from cuda.bindings._version import __version__

__all__ = ["Error", "__version__"]


class Error(Exception):
    """A CUDA library returned a failure: the base of all such errors, here and in cuda.core.

    `status` is the library's result, and `function` the name of the C function.
    """

    status: int | None
    function: str | None


def _for_freezing_tools() -> None:
    import cuda.bindings._hidden_imports  # noqa: F401
