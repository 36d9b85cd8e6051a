"""Turns the status tuples of cuda.bindings into values and exceptions."""

from __future__ import annotations

from cuda.core._base.exceptions import CUDAError, CUDAOutOfMemoryError, CUDAWarning, NVRTCError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__all__ = [
    "CUDAError",
    "CUDAOutOfMemoryError",
    "CUDAWarning",
    "NVRTCError",
    "checked_call",
    "handle_return",
]

_STATUS_TYPES = ("CUresult", "cudaError_t", "nvrtcResult")


def _unpack(result: tuple[Any, ...], call: str | None, program: object) -> Any:
    status = result[0]
    library = type(status).__name__
    if library not in _STATUS_TYPES:
        raise RuntimeError(
            f"expected a driver, runtime or NVRTC status first in the result, got {status!r}"
        )
    if status:
        from cuda.core._base import error_messages

        if library == "nvrtcResult":
            raise error_messages.nvrtc_error(int(status), call, program)
        if library == "cudaError_t":
            raise error_messages.runtime_error(int(status), call)
        raise error_messages.driver_error(int(status), call)
    if len(result) == 2:
        return result[1]
    return result[1:] or None


def handle_return(result: tuple[Any, ...], handle: object = None) -> Any:
    """Return what follows the status in `result` (None, one value or a tuple), or raise CUDAError.

    If `handle` is an NVRTC program, its log is added to the error.
    """
    return _unpack(result, None, handle)


def checked_call(function: Callable[..., tuple[Any, ...]], *args: object) -> Any:
    """Like `handle_return(function(*args))`, with the function's name in the error."""
    return _unpack(function(*args), function.__name__, None)
