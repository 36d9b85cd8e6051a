"""The private names of NVIDIA's cuda.core that numba-cuda and cuda-cccl import."""

from __future__ import annotations

from cuda.core._base.exceptions import CUDAError, NVRTCError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["CUDAError", "NVRTCError", "handle_return"]


def handle_return(result: tuple[Any, ...], handle: object = None) -> Any:
    """Return what follows the status in `result` (None, one value or a tuple), or raise CUDAError.

    If `handle` is an NVRTC program, its log is added to the error.
    """
    status = result[0]
    if type(status).__name__ not in ("CUresult", "cudaError_t", "nvrtcResult"):
        raise RuntimeError(
            f"expected a driver, runtime or NVRTC status first in the result, got {status!r}"
        )
    if status:
        from cuda.core._base.error_messages import error_for

        raise error_for(status, None, handle)
    return result[1] if len(result) == 2 else result[1:] or None
