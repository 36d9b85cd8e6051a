"""A decorator for functions that take arrays from any library."""

from __future__ import annotations

from functools import wraps

from cuda.core._arrays.view import _StridedMemoryViewProxy
from cuda.core._base.arguments import as_index, as_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    Result = TypeVar("Result")


def args_viewable_as_strided_memory(
    arg_indices: Iterable[int],
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Replace the positional arguments at `arg_indices` by objects with `view(stream_ptr)`."""
    positions = {
        as_index(each, "an index") for each in as_list(arg_indices, "arg_indices", "integers")
    }

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        @wraps(function)
        def wrapper(*args: object, **kwargs: object) -> Result:
            proxied = list(args)
            for position in positions:
                if not -len(args) <= position < len(args):
                    raise TypeError(f"{function.__name__}() needs argument {position} by position")
                proxied[position] = _StridedMemoryViewProxy(args[position])
            return function(*proxied, **kwargs)

        return wrapper

    return decorate
