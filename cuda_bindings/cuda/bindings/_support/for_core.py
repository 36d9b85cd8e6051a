"""Everything private that cuda.core uses of the bindings. It imports nothing else of `_support`."""

import sys

from cuda.bindings._support import binaries, elf
from cuda.bindings._support.errors import FunctionNotFoundError, LibraryNotFoundError, also
from cuda.bindings._support.loading import installs, loader
from cuda.bindings._support.loading.platform import for_c_library
from cuda.bindings._support.loading.symbols import driver_is_inherited
from cuda.bindings._version import CUDA_MAJOR

__all__ = [
    "CUDA_MAJOR",
    "FunctionNotFoundError",
    "LibraryNotFoundError",
    "also",
    "binaries",
    "driver_is_inherited",
    "elf",
    "for_c_library",
    "installs",
    "loader",
]

# Loaded on first use, to keep the import of cuda.core short.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.bindings._support.marshalling import extents as extents
    from cuda.bindings._support.marshalling.marshal import expect_callbacks as expect_callbacks
    from cuda.bindings._support.raising.advice import advice_for as advice_for
    from cuda.bindings._support.threads import callbacks as callbacks
else:
    _HOMES = {
        "advice_for": "raising.advice",
        "callbacks": "threads.callbacks",
        "expect_callbacks": "marshalling.marshal",
        "extents": "marshalling.extents",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        # Not through its package, to which another thread that imports it may not have added it yet.
        __import__(path := f"{__package__}.{_HOMES[name]}")
        home = sys.modules[path]
        return globals().setdefault(name, home if path.endswith(name) else getattr(home, name))
