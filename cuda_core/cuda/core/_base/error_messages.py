"""Turns a failed status into an exception that says what failed and what can be done next."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.bindings._support.checking import HARDWARE_FAULTS, KERNEL_FAULTS
from cuda.core._base.errors import is_in_host_function, was_forked
from cuda.core._base.exceptions import CUDAError, CUDAOutOfMemoryError, NVRTCError

# The driver and the runtime give these statuses the same numbers.
_OUT_OF_MEMORY = 2
_NOT_INITIALIZED = 3
_NOT_PERMITTED = 800

_UNUSABLE = "The context can no longer be used: restart the process."
_ADVICE = {
    _OUT_OF_MEMORY: "The context is still usable: free some memory and try again.",
    34: "This libcuda is the toolkit's link stub: take its folder off the library path.",
    100: "Check that a GPU is attached and that CUDA_VISIBLE_DEVICES does not hide it.",
    201: "Make a context current in this thread first, with Device().set_current().",
    209: "Compile for this GPU's architecture, Device().arch.",
    222: "The PTX is newer than the driver: compile to cubin, or update the driver.",
    709: "The context was destroyed: call Device().set_current() and create the object again.",
    **dict.fromkeys(KERNEL_FAULTS, f"A kernel failed, perhaps an earlier one. {_UNUSABLE}"),
    **dict.fromkeys(HARDWARE_FAULTS, _UNUSABLE),
}

FORK_ADVICE = (
    "This process was forked after CUDA had been initialised, so it cannot use CUDA: "
    "start workers with the 'spawn' or 'forkserver' method of multiprocessing."
)


def _text(result: tuple[object, bytes | None], fallback: str) -> str:
    return result[1].decode(errors="replace") if result[1] else fallback


def _error(code: int, name: str, description: str, call: str | None) -> CUDAError:
    message = f"{name}: {description} (in {call})." if call else f"{name}: {description}."
    advice = FORK_ADVICE if code == _NOT_INITIALIZED and was_forked() else _ADVICE.get(code)
    if code == _NOT_PERMITTED and is_in_host_function():
        advice = "A host function must not call CUDA: hand the work to another thread."
    kind = CUDAOutOfMemoryError if code == _OUT_OF_MEMORY else CUDAError
    return kind(f"{message} {advice}" if advice else message)


def driver_error(code: int, call: str | None) -> CUDAError:
    """The exception for a driver status."""
    try:
        status = driver.CUresult(code)
    except ValueError:
        return _error(code, f"CUDA error {code}", "a status newer than this build", call)
    name = _text(driver.cuGetErrorName(status), status.name)
    return _error(code, name, _text(driver.cuGetErrorString(status), "no description"), call)


def runtime_error(code: int, call: str | None) -> CUDAError:
    """The exception for a runtime status."""
    from cuda.bindings import runtime

    status = runtime.cudaError_t(code)
    name = _text(runtime.cudaGetErrorName(status), f"CUDA error {code}")
    return _error(code, name, _text(runtime.cudaGetErrorString(status), "no description"), call)


def nvrtc_error(code: int, call: str | None, program: object) -> NVRTCError:
    """The exception for an NVRTC status, with the log of `program` unless that is None."""
    from cuda.bindings import nvrtc

    message = _text(nvrtc.nvrtcGetErrorString(nvrtc.nvrtcResult(code)), f"NVRTC error {code}")
    if call:
        message += f" (in {call})"
    if isinstance(program, (nvrtc.nvrtcProgram, int)):
        status, size = nvrtc.nvrtcGetProgramLogSize(program)
        if not status and size > 1:
            log = bytearray(size)
            nvrtc.nvrtcGetProgramLog(program, log)
            text = log.rstrip(b"\0").decode(errors="replace")
            message += f", compilation log:\n\n{text}"
    return NVRTCError(message)
