"""Turns a failed status into an exception that says what failed and what can be done next."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.bindings._support.for_core import advice_for, loader
from cuda.core._base.errors import is_in_host_function, unfinished_kernels
from cuda.core._base.exceptions import CUDAError, CUDAOutOfMemoryError, NVRTCError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enum import IntEnum
    from typing import Any

# The driver and the runtime give these statuses the same numbers.
_OUT_OF_MEMORY = 2
_NOT_PERMITTED = 800
_KERNEL_FAULTS = (226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721)

# Where cuda.core has a remedy of its own.
_ADVICE = {
    201: "Make a context current in this thread first, with Device().set_current().",
    209: "Compile for this GPU's architecture, Device().arch.",
    213: "An OpenGL image has no Buffer: map its `handle` with cuda.bindings.driver.",
    709: "The context was destroyed: call Device().set_current() and create the object again.",
}


def _text(result: tuple[object, bytes | None], fallback: str) -> str:
    return result[1].decode(errors="replace") if result[1] else fallback


def _suspects() -> str:
    if not (names := [spell(symbol) for symbol, spell in unfinished_kernels()]):
        return ""
    return (
        f"Launched through cuda.core since the last successful wait: {', '.join(names)}. "
        "To get the line, compile with ProgramOptions(lineinfo=True) and run "
        "`compute-sanitizer python your_script.py`."
    )


def _error(status: IntEnum, name: str, description: str, function: str | None) -> CUDAError:
    message = f"{name}: {description} (in {function})." if function else f"{name}: {description}."
    advice = _ADVICE.get(status) or advice_for(status, function)
    if status == _NOT_PERMITTED and is_in_host_function():
        advice = "A host function must not call CUDA: hand the work to another thread."
    # The emulator names the kernel itself.
    if status in _KERNEL_FAULTS and not loader.has_loaded_emulator() and (suspects := _suspects()):
        advice = f"{advice} {suspects}".lstrip()
    kind = CUDAOutOfMemoryError if status == _OUT_OF_MEMORY else CUDAError
    return kind(f"{message} {advice}" if advice else message, status=status, function=function)


def driver_error(code: int, function: str | None) -> CUDAError:
    try:
        status = driver.CUresult(code)
    except ValueError:
        unlisted = driver.CUresult._unlisted(code)
        return _error(unlisted, f"CUDA error {code}", "a status newer than this build", function)
    name = _text(driver.cuGetErrorName(status), status.name)
    return _error(status, name, _text(driver.cuGetErrorString(status), "no description"), function)


def _runtime_error(status: Any, function: str | None) -> CUDAError:
    from cuda.bindings import runtime

    name = _text(runtime.cudaGetErrorName(status), f"CUDA error {int(status)}")
    description = _text(runtime.cudaGetErrorString(status), "no description")
    return _error(status, name, description, function)


def _nvrtc_error(status: Any, function: str | None, program: object) -> NVRTCError:
    from cuda.bindings import nvrtc

    message = _text(nvrtc.nvrtcGetErrorString(status), f"NVRTC error {int(status)}")
    if function:
        message += f" (in {function})"
    if isinstance(program, (nvrtc.nvrtcProgram, int)):
        failed, size = nvrtc.nvrtcGetProgramLogSize(program)
        if not failed and size > 1:
            log = bytearray(size)
            nvrtc.nvrtcGetProgramLog(program, log)
            text = log.rstrip(b"\0").decode(errors="replace")
            message += f", compilation log:\n\n{text}"
    return NVRTCError(message, status=status, function=function)


def error_for(status: IntEnum, function: str | None, program: object = None) -> CUDAError:
    """The exception for a driver, runtime or NVRTC status, with the log of an NVRTC `program`."""
    library = type(status).__name__
    if library == "nvrtcResult":
        return _nvrtc_error(status, function, program)
    if library == "cudaError_t":
        return _runtime_error(status, function)
    return driver_error(int(status), function)
