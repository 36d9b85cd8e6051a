"""Turns functions that return a status tuple into functions that raise."""

from __future__ import annotations

import functools
from collections.abc import Callable
from enum import IntEnum
from types import BuiltinFunctionType, ModuleType
from typing import Any

from cuda.bindings import Error
from cuda.bindings._support.raising.advice import advice_for


class CudaError(Error, RuntimeError):
    """A CUDA call returned a status other than success.

    `function` is the call's name, `status` its enum member, and `detail` CUDA's description or log.
    """

    __module__ = "cuda.bindings.checked"

    status: IntEnum
    function: str

    def __init__(self, function: str, status: IntEnum, detail: str = "") -> None:
        super().__init__(function, status, detail)
        self.function, self.status, self.detail = function, status, detail

    def __str__(self) -> str:
        summary = f"{self.function} failed with {self.status.name} ({int(self.status)})"
        return f"{summary}: {self.detail}" if self.detail else summary


def module_hooks(
    source: ModuleType, namespace: dict[str, Any], infallible: tuple[str, ...]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The __getattr__ and __dir__ of a module that mirrors `source`."""

    def attribute(name: str) -> Any:
        value = getattr(source, name)
        if isinstance(value, BuiltinFunctionType) and name not in infallible:
            value = _raising(source, value, namespace["__name__"])
        return namespace.setdefault(name, value)

    return attribute, lambda: dir(source)


def _raising(source: ModuleType, function: Callable[..., Any], module: str) -> Callable[..., Any]:
    @functools.wraps(function, assigned=("__name__", "__qualname__"))
    def checked(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if result[0]:
            first = args[0] if args else kwargs.get("prog")
            error = CudaError(
                function.__name__, result[0], _detail(source, function, result[0], first)
            )
            if len(result) == 2 and result[1] is not None:  # a graph update says why it failed
                error.add_note(str(result[1]))
            raise error
        return result[1] if len(result) == 2 else result[1:] or None

    checked.__module__ = module
    summary = str(function.__doc__).partition("\n")[0]
    checked.__doc__ = (
        f"{summary}\n\n{source.__name__}.{function.__name__} without its status; raises CudaError."
    )
    return checked


def _detail(
    source: ModuleType, function: Callable[..., Any], status: IntEnum, first_argument: Any
) -> str:
    if function.__name__ == "nvrtcCompileProgram":
        log = bytearray(source.nvrtcGetProgramLogSize(first_argument)[1] or 0)
        source.nvrtcGetProgramLog(first_argument, log)
        return log.rstrip(b"\0\n").decode(errors="replace")
    describe = getattr(source, "cuGetErrorString", None) or getattr(
        source, "cudaGetErrorString", None
    )
    if describe is None:
        return ""
    description = (describe(status)[1] or b"").decode(errors="replace")
    return ". ".join(filter(None, [description, advice_for(status, function.__name__)]))
