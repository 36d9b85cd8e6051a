"""Pythonic access to CUDA: devices, streams, memory, compilation and kernel launches."""

import sys as _sys

from cuda.core._exports import EXPORTS as _EXPORTS
from cuda.core._exports import SUBMODULES as _SUBMODULES
from cuda.core._version import BINDINGS_VERSION as _BINDINGS_VERSION
from cuda.core._version import REMEDY as _REMEDY
from cuda.core._version import __version__ as __version__


def _check_bindings() -> None:
    """Our extensions call the bindings' C functions, so only the matching build will do."""
    needed = f"cuda.core {__version__} needs cuda-bindings {_BINDINGS_VERSION}"
    try:
        import cuda.bindings as bindings
    except ImportError as error:
        raise ImportError(f"{needed}, which cannot be imported: {error}. {_REMEDY}") from error
    found = getattr(bindings, "__version__", None)
    if found != _BINDINGS_VERSION:
        cause = (
            f"{found} has replaced it" if found else "removing another package deleted its files"
        )
        raise ImportError(f"{needed}, but {cause} in {', '.join(bindings.__path__)}. {_REMEDY}")


_check_bindings()


def _for_freezing_tools() -> None:
    import cuda.core._hidden_imports  # noqa: F401


def _load(module: str) -> object:
    __import__(module)
    return _sys.modules[module]


def _show_methods_as_public(cls: type) -> None:
    for member in vars(cls).values():
        function = member.__func__ if isinstance(member, (staticmethod, classmethod)) else member
        if isinstance(function, type(_load)) and function.__qualname__.startswith(
            f"{cls.__name__}."
        ):
            function.__module__ = cls.__module__


def _lazy_exports(namespace: dict) -> tuple:
    """The `__all__`, `__getattr__` and `__dir__` of a module that loads each name on first use.

    The names are those that the module's stub imports, which the build has listed.
    """
    module = namespace["__name__"]
    homes = _EXPORTS[module]
    submodules = _SUBMODULES if module == __name__ else ()

    def attribute(name: str) -> object:
        if name in submodules:
            return _load(f"{module}.{name}")
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        value = namespace[name] = getattr(_load(homes[name]), name)
        # For help(). A class names its public module itself, since its instances can come first.
        if isinstance(value, (type(_load), type(len))):
            value.__module__ = module
        elif isinstance(value, type):
            _show_methods_as_public(value)
        return value

    return list(homes), attribute, lambda: sorted({*namespace, *homes, *submodules})


__all__, __getattr__, __dir__ = _lazy_exports(globals())
