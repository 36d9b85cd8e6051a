"""Calls to the driver and NVRTC from Python.

`driver` is imported on first use: it is slow to import, and a program that only compiles needs none.
"""

from __future__ import annotations

from functools import cache

from cuda.core._base.checked_call import checked_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from enum import IntEnum
    from typing import (
        Any,
        NoReturn,
        ParamSpec,
        Protocol,
        TypeAlias,
        TypeVar,
        TypeVarTuple,
        overload,
    )

    P = ParamSpec("P")
    First = TypeVar("First")
    Second = TypeVar("Second")
    Rest = TypeVarTuple("Rest")
    Function = TypeVar("Function", bound=Callable[..., object])

    # For a function that is chosen at run time.
    DriverFunction: TypeAlias = Callable[..., Any]

    class _Call(Protocol):
        # Only a DriverFunction, whose result is unknown, matches the first form.
        @overload
        def __call__(
            self, function: Callable[P, NoReturn], /, *args: P.args, **kwargs: P.kwargs
        ) -> Any: ...
        @overload
        def __call__(
            self, function: Callable[P, tuple[IntEnum]], /, *args: P.args, **kwargs: P.kwargs
        ) -> None: ...
        @overload
        def __call__(
            self, function: Callable[P, tuple[IntEnum, First]], /, *args: P.args, **kwargs: P.kwargs
        ) -> First: ...
        @overload
        def __call__(
            self,
            function: Callable[P, tuple[IntEnum, First, Second, *Rest]],
            /,
            *args: P.args,
            **kwargs: P.kwargs,
        ) -> tuple[First, Second, *Rest]: ...


call: _Call = checked_call


@cache
def as_in_cuda_13(function: Function, suffix: str = "_v2") -> Function:
    """CUDA 12 keeps an older form under the plain name, and CUDA 13's under `suffix`."""
    from cuda.bindings import driver

    if driver.CUDA_VERSION >= 13000:
        return function
    revised: Function = getattr(driver, function.__name__ + suffix)
    return revised
