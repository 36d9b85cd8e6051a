"""The CUDA C APIs for Python and Cython. Importing a module loads no CUDA library; the first call does."""

from cuda.bindings._version import __version__

__all__ = ["__version__"]


def _imported_by_extensions() -> None:
    """Never called. Tools that freeze applications read Python's imports, and cannot see an extension's."""
    import array  # noqa: F401
    import ctypes  # noqa: F401
    import mmap  # noqa: F401

    from cuda.bindings import (  # type: ignore[attr-defined]  # noqa: F401
        _cudart,
        cycufile,
        cydriver,
        cynvfatbin,
        cynvjitlink,
        cynvml,
        cynvrtc,
        cynvvm,
        cyruntime,
        driver,
    )
    from cuda.bindings._support import (  # noqa: F401
        callbacks,
        enums,
        extents,
        loader,
        marshal,
        nvrtc_options,
        records,
        status_errors,
    )
