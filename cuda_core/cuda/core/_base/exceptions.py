"""The exceptions and the warning of cuda.core."""

from __future__ import annotations

from cuda.bindings import Error
from cuda.bindings._support.for_core import also as also

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enum import IntEnum


class CUDAError(Error):
    """A call to the CUDA driver, or to another CUDA library, failed.

    `status` is the library's result, such as `CUresult.CUDA_ERROR_OUT_OF_MEMORY`, and `function`
    the name of the C function. Each is None where no call returned the error.
    """

    __module__ = "cuda.core"

    status: IntEnum | None = None
    function: str | None = None

    def __init__(
        self, *args: object, status: IntEnum | None = None, function: str | None = None
    ) -> None:
        super().__init__(*args)
        self.status, self.function = status, function


class CUDAOutOfMemoryError(CUDAError, MemoryError):
    """CUDA could not allocate memory. The context is still usable."""

    __module__ = "cuda.core"


class NVRTCError(CUDAError):
    """NVRTC failed. The message ends with the compiler's log, if there is one."""

    __module__ = "cuda.core"


class CUDAWarning(RuntimeWarning):
    """A CUDA call failed where no exception can be raised, such as in a destructor."""

    __module__ = "cuda.core"


def add_explanation(error: Exception, explanation: str, separator: str = " ") -> None:
    """Extend the message in place, so that the error keeps its class, status and function."""
    error.args = (f"{error}{separator}{explanation}".rstrip(),)
