"""What can be done after a failed driver or runtime call. The two number their statuses alike."""

from __future__ import annotations

from cuda.bindings._support.loading.loader import has_loaded_emulator
from cuda.bindings._support.loading.symbols import driver_is_inherited

_OUT_OF_MEMORY = 2
_NOT_INITIALIZED = 3
_KERNEL_FAULTS = frozenset({226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721})
_HARDWARE_FAULTS = frozenset({214, 220, 810, 911})
FATAL = _KERNEL_FAULTS | _HARDWARE_FAULTS

_UNUSABLE = "The context can no longer be used: restart the process."
_FORKED = (
    "process was forked after CUDA had been initialised, {}it cannot use CUDA: "
    "start workers with the 'spawn' or 'forkserver' method of multiprocessing."
)
_ADVICE = {
    _OUT_OF_MEMORY: "The context is still usable: free some memory and try again.",
    34: "This libcuda is the toolkit's link stub: take its folder off the library path.",
    100: "Check that a GPU is attached and that CUDA_VISIBLE_DEVICES does not hide it.",
    222: "The PTX is newer than the driver: compile to cubin, or update the driver.",
    **dict.fromkeys(_KERNEL_FAULTS, f"A kernel failed, perhaps an earlier one. {_UNUSABLE}"),
    **dict.fromkeys(_HARDWARE_FAULTS, _UNUSABLE),
}


def advice_for(status: int, function: str | None) -> str:
    if status == _NOT_INITIALIZED and driver_is_inherited():
        return "This " + _FORKED.format("so ")
    if status == _NOT_INITIALIZED and function == "cuInit":
        # A fork that came before the bindings were imported shows only in this way.
        return "If this " + _FORKED.format("")
    if status in _KERNEL_FAULTS and has_loaded_emulator():
        return "The emulated device is still usable."
    return _ADVICE.get(status, "")
