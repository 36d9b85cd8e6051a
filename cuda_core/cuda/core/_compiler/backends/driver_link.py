"""One link by the driver, for machines without a usable nvJitLink."""

from __future__ import annotations

import ctypes
import sys

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.errors import ensure_initialized, is_forked_child
from cuda.core._base.exceptions import CUDAError, add_explanation
from cuda.core._compiler.diagnostics import warn, with_cpp_names
from cuda.core._compiler.library import explain_newer_ptx
from cuda.core._compiler.options.option_kinds import items, natural
from cuda.core._compiler.text import c_path, decode_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from cuda.core._compiler.object_code import ObjectCode
    from cuda.core._compiler.options.linker_options import LinkerOptions

_LOG_BYTES = 1 << 18
_SWITCHES = {
    "verbose": "CU_JIT_LOG_VERBOSE",
    "debug": "CU_JIT_GENERATE_DEBUG_INFO",
    "lineinfo": "CU_JIT_GENERATE_LINE_INFO",
}
_NUMBERS = {
    "max_register_count": "CU_JIT_MAX_REGISTERS",
    "optimization_level": "CU_JIT_OPTIMIZATION_LEVEL",
}
_NVJITLINK_ONLY = (
    *("time", "link_time_optimization", "ptx", "ptxas_options"),
    *("split_compile", "split_compile_extended", "incremental"),
)
# These tune link-time optimization, so without it they change nothing under either linker.
_LTO_TUNING = (
    *("ftz", "prec_div", "prec_sqrt", "fma"),
    *("kernels_used", "variables_used", "optimize_unused_variables"),
)
_REMEDY = "nvJitLink 12.3 or newer (conda's libnvjitlink); the driver's linker cannot do it"


def _target(arch: str) -> driver.CUjit_target:
    number = arch.removeprefix("sm_").upper()
    name = f"CU_TARGET_COMPUTE_{number if number.isdigit() else f'{number[:-1]}_{number[-1:]}'}"
    if name not in driver.CUjit_target.__members__:
        raise ValueError(f"The driver's linker has no arch={arch!r}")
    return driver.CUjit_target[name]


def _settings(options: LinkerOptions) -> dict[str, Any]:
    options.as_bytes()  # Checks every value.
    if refused := [f for f in _NVJITLINK_ONLY if any(items(getattr(options, f)))]:
        raise ValueError(f"{', '.join(refused)} needs {_REMEDY}")
    if idle := [field for field in _LTO_TUNING if getattr(options, field) is not None]:
        message = f"{', '.join(idle)} cannot change a link by the driver"
        warn(message)
    settings: dict[str, Any] = {
        option: 1 for field, option in _SWITCHES.items() if getattr(options, field)
    }
    for field, option in _NUMBERS.items():
        if (value := getattr(options, field)) is not None:
            settings[option] = natural(field, value)
    if options.arch is not None:
        settings["CU_JIT_TARGET"] = _target(options.arch)
    if options.no_cache:
        settings["CU_JIT_CACHE_MODE"] = driver.CUjit_cacheMode.CU_JIT_CACHE_OPTION_NONE
    return settings


class DriverLink:
    backend = "driver"

    def __init__(self, options: LinkerOptions) -> None:
        self.handle = driver.CUlinkState()
        self._info, self._errors = bytearray(_LOG_BYTES), bytearray(_LOG_BYTES)
        self._cubin: bytes | None = None
        self._failure: str | None = None
        settings = {
            "CU_JIT_INFO_LOG_BUFFER": self._info,
            "CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES": _LOG_BYTES,
            "CU_JIT_ERROR_LOG_BUFFER": self._errors,
            "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES": _LOG_BYTES,
            **_settings(options),
        }
        ensure_initialized()
        keys = [driver.CUjit_option[name] for name in settings]
        self.handle = call(driver.cuLinkCreate, len(keys), keys, list(settings.values()))

    @property
    def info_log(self) -> str:
        return decode_log(self._info.partition(b"\0")[0])

    @property
    def error_log(self) -> str:
        return decode_log(self._errors.partition(b"\0")[0])

    def add(self, code: ObjectCode) -> None:
        if code.code_type == "ltoir":
            raise ValueError(f"Linking LTO IR needs {_REMEDY}")
        name = "FATBINARY" if code.code_type == "fatbin" else code.code_type.upper()
        kind, image = driver.CUjitInputType[f"CU_JIT_INPUT_{name}"], code._image()
        label = c_path(code.name or "", "name")
        try:
            self._call(driver.cuLinkAddData, kind, image, len(image), label, 0, [], [])
        except CUDAError as error:
            if error.status == driver.CUresult.CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
                add_explanation(error, explain_newer_ptx(image), "\n")
            raise

    def finish(self, target: str) -> bytes:
        if target != "cubin":
            raise ValueError(f"Linking to {target!r} needs {_REMEDY}")
        if self._failure is not None:
            raise RuntimeError(f"This link has failed already: {self._failure}")
        if self._cubin is None:
            address, size = self._call(driver.cuLinkComplete)
            self._cubin = ctypes.string_at(int(address), size)
        return self._cubin

    def _call(self, function: Callable[..., tuple[Any, ...]], *arguments: object) -> Any:
        try:
            return call(function, self.handle, *arguments)
        except CUDAError as error:
            self._failure = f"{error}\nLinker error log: {with_cpp_names(self.error_log)}"
            error.args = (self._failure,)
            raise

    def close(self) -> None:
        handle, self.handle = self.handle, driver.CUlinkState()
        if int(handle) and not is_forked_child():
            call(driver.cuLinkDestroy, handle)

    def __del__(self, is_finalizing=sys.is_finalizing) -> None:  # type: ignore[no-untyped-def]
        if not is_finalizing():
            self.close()
