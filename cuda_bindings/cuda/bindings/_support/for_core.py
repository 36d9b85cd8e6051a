"""Everything private that cuda.core uses of the bindings. It imports nothing else of `_support`."""

from cuda.bindings._support.errors import FunctionNotFoundError, LibraryNotFoundError
from cuda.bindings._support.loading import loader
from cuda.bindings._support.loading.symbols import driver_is_inherited
from cuda.bindings._support.marshalling import extents
from cuda.bindings._support.marshalling.marshal import expect_callbacks
from cuda.bindings._support.raising.advice import advice_for

__all__ = [
    "FunctionNotFoundError",
    "LibraryNotFoundError",
    "advice_for",
    "callbacks",
    "driver_is_inherited",
    "expect_callbacks",
    "extents",
    "loader",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.bindings._support.threads import callbacks
else:

    def __getattr__(name: str) -> object:
        # On first use, because it registers a handler for the exit.
        if name != "callbacks":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from cuda.bindings._support.threads import callbacks

        return callbacks
