"""The exceptions and the warning of cuda.core."""


class CUDAError(Exception):
    """A call to the CUDA driver, or to another CUDA library, failed."""

    __module__ = "cuda.core"


class CUDAOutOfMemoryError(CUDAError, MemoryError):
    """CUDA could not allocate memory. The context is still usable."""

    __module__ = "cuda.core"


class NVRTCError(CUDAError):
    """NVRTC failed. The message ends with the compiler's log, if there is one."""

    __module__ = "cuda.core"


class CUDAWarning(RuntimeWarning):
    """A CUDA call failed where no exception can be raised, such as in a destructor."""

    __module__ = "cuda.core"
