"""Turns functions that return a status tuple into functions that raise."""

from __future__ import annotations

import functools
from collections.abc import Callable
from enum import IntEnum
from types import BuiltinFunctionType, ModuleType
from typing import Any

from cuda.bindings._support import loader

# The driver and the runtime give these statuses the same numbers.
_OUT_OF_MEMORY = 2
_NOT_INITIALIZED = 3
KERNEL_FAULTS = frozenset({226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721})
HARDWARE_FAULTS = frozenset({214, 220, 810, 911})
_FATAL = KERNEL_FAULTS | HARDWARE_FAULTS


class CudaError(RuntimeError):
    """A CUDA call returned a status other than success.

    `function` is the call's name, `status` its enum member, and `detail` CUDA's description or log.
    """

    __module__ = "cuda.bindings.checked"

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
            raise CudaError(
                function.__name__, result[0], _detail(source, function, result[0], first)
            )
        return result[1] if len(result) == 2 else result[1:] or None

    checked.__module__ = module
    checked.__doc__ = f"{source.__name__}.{function.__name__} without its status; raises CudaError."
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
    return ". ".join(filter(None, [description, _advice(status)]))


def _advice(status: int) -> str:
    if status == _NOT_INITIALIZED and loader.driver_is_inherited():
        return (
            "A process that was forked after CUDA had been initialised cannot use it: "
            "start workers with the 'spawn' or 'forkserver' method of multiprocessing."
        )
    if status == _OUT_OF_MEMORY:
        return "The context is still usable: free some memory and try again."
    return "The context can no longer be used: restart the process." if status in _FATAL else ""
