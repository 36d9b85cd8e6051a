"""Code loaded into the driver."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.errors import ensure_initialized
from cuda.core._base.exceptions import CUDAError, add_explanation
from cuda.core._base.lifetime.counted import Handle
from cuda.core._compiler.text import decode, decode_log

_LOG_BYTES = 1 << 16


def _assembler_log(ptx: bytes) -> str:
    """Assembles `ptx` again, as a module: a library is loaded lazily, and keeps no log."""
    log = bytearray(_LOG_BYTES)
    options = [
        driver.CUjit_option.CU_JIT_ERROR_LOG_BUFFER,
        driver.CUjit_option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ]
    status, module = driver.cuModuleLoadDataEx(ptx, len(options), options, [log, len(log)])
    if not status:
        driver.cuModuleUnload(module)
    return decode_log(log)


def explain_newer_ptx(ptx: bytes) -> str:
    from cuda.core._formats.ptx import isa_version

    major, minor = divmod(call(driver.cuDriverGetVersion) // 10, 100)
    declared = isa_version(ptx)
    return (
        f"The code is PTX{f' {declared}' if declared else ''} from a toolkit newer than this "
        f"driver, which is for CUDA {major}.{minor}. A cubin from any CUDA {major} toolkit loads."
    )


class Library:
    """Owns a CUlibrary."""

    __slots__ = ("_image", "_owned", "handle")

    def __init__(self, image: bytes) -> None:
        self._image = image
        ensure_initialized()
        result = driver.cuLibraryLoadData(image, [], [], 0, [], [], 0)
        self._check(result[0], "cuLibraryLoadData")
        self.handle = int(result[1])
        self._owned = Handle(self.handle, lambda handle: call(driver.cuLibraryUnload, handle))

    def hand_out(self) -> driver.CUlibrary:
        """Numba unloads the handles it is given, and a second unload crashes the driver."""
        self._owned.disown()
        return driver.CUlibrary(self.handle)

    def kernel(self, symbol: bytes) -> int | None:
        status, kernel = driver.cuLibraryGetKernel(self.handle, symbol)
        if status == driver.CUresult.CUDA_ERROR_NOT_FOUND:
            return None
        self._check(status, "cuLibraryGetKernel")
        return int(kernel)

    def module(self) -> driver.CUmodule:
        status, module = driver.cuLibraryGetModule(self.handle)
        self._check(status, "cuLibraryGetModule")
        return module

    def symbols(self) -> list[str]:
        try:
            count = call(driver.cuLibraryGetKernelCount, self.handle)
            kernels = call(driver.cuLibraryEnumerateKernels, count, self.handle)
            return [decode(call(driver.cuKernelGetName, kernel)) for kernel in kernels]
        except (CUDAError, RuntimeError):  # Drivers before 12.4 cannot list kernels.
            return []

    def _check(self, status: driver.CUresult, function: str) -> None:
        if not status:
            return
        from cuda.core._base.error_messages import error_for

        error = error_for(status, function, None)
        if status == driver.CUresult.CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
            add_explanation(error, explain_newer_ptx(self._image))
        elif status == driver.CUresult.CUDA_ERROR_INVALID_PTX:
            add_explanation(error, log := _assembler_log(self._image), "\n")
            if "Unresolved extern" in log:
                add_explanation(error, "Link it with the code that defines that first.", "\n")
        raise error
