"""Helpers around handles, PTX and versions."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Sequence
from typing import Any

from cuda.bindings._support.loading import installs, loader
from cuda.bindings._support.marshalling.marshal import Handle
from cuda.bindings._version import CUDA_MAJOR

__all__ = [
    "check_nvvm_compiler_options",
    "envvar_bool",
    "get_cuda_include_dirs",
    "get_cuda_native_handle",
    "get_minimal_required_cuda_ver_from_ptx_ver",
    "get_ptx_ver",
    "warn_if_cuda_major_version_mismatch",
]

# For each major version of PTX, the CUDA version that introduced each minor one.
_CUDA_FOR_PTX: dict[int, tuple[int, ...] | range] = {
    1: (1000, 1010, 2000, 2010, 2020),
    2: (3000, 3010, 3020, 4000),
    3: (4010, 5000, 5050),
    4: (6000, 6050, 7000, 7050),
    5: (8000,),
    6: (9000, 9010, 9020, 10000, 10010, 10020),
    7: (11000, 11010, 11020, 11030, 11040, 11050, 11060, 11070, 11080),
    8: (12000, 12010, 12020, 12030, 12040, 12050, 12070, 12080, 12090),
    9: range(13000, 14000, 10),  # PTX 9.n comes with CUDA 13.n
}
_CUDA_BY_PTX_VERSION = {
    f"{major}.{minor}": cuda
    for major, versions in _CUDA_FOR_PTX.items()
    for minor, cuda in enumerate(versions)
}
_VERSION_DIRECTIVE = re.compile(r"\.version\s+(\d+\.\d+)|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_EMPTY_KERNEL = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-\
f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
define void @empty() {{ ret void }}
!nvvm.annotations = !{{!0}}
!0 = !{{void ()* @empty, !"kernel", i32 1}}
!nvvmir.version = !{{!1}}
!1 = !{{i32 {}, i32 {}, i32 {}, i32 {}}}
"""
_version_was_checked = False


def check_nvvm_compiler_options(options: Sequence[str]) -> bool:
    """Whether the installed NVVM compiles with these options. False if there is no NVVM."""
    from cuda.bindings import nvvm

    try:
        program = nvvm.create_program()
    except loader.LibraryNotFoundError:
        return False
    try:
        source = _EMPTY_KERNEL.format(*nvvm.ir_version()).encode()
        nvvm.add_module_to_program(program, source, len(source), "empty.ll")
        nvvm.compile_program(program, len(options), options)
    except nvvm.nvvmError as error:
        if error.status != nvvm.Result.ERROR_INVALID_OPTION:
            raise
        return False
    finally:
        nvvm.destroy_program(program)
    return True


def envvar_bool(name: str, default: bool = False) -> bool:
    """An environment variable as a switch: zero, `false`, `no` and `off` are off, and empty is `default`."""
    text = os.environ.get(name, "").strip().lower()
    if not text:
        return default
    return text not in ("false", "no", "off") and not re.fullmatch(r"[+-]?(0[box])?0+", text)


def get_cuda_include_dirs() -> list[str]:
    """The folders with the toolkit's headers, for building an extension on the `cy*` modules."""
    for folders in installs.include_folders(installs.everywhere(CUDA_MAJOR), CUDA_MAJOR):
        # The wheels that PyTorch installs have the other headers, but not this one.
        if installs.find(folders, "cudaProfiler.h"):
            return folders
    raise RuntimeError(
        f"The headers of CUDA {CUDA_MAJOR} were not found. "
        "Install conda's cuda-cudart-dev and cuda-profiler-api, or set CUDA_HOME to a toolkit."
    )


def get_cuda_native_handle(obj: Any) -> int:
    """The value of a driver or runtime handle, such as a CUstream, as an integer."""
    if isinstance(obj, Handle):
        return int(obj)
    raise TypeError(f"obj must be a CUDA handle, not {type(obj).__name__}")


def get_ptx_ver(ptx: str | bytes) -> str:
    """The version in PTX's `.version` directive, such as "8.8"."""
    text = ptx.decode("latin-1") if isinstance(ptx, (bytes, bytearray)) else ptx
    found = _VERSION_DIRECTIVE.search(text)
    while found:
        if version := found[1]:
            return version
        found = _VERSION_DIRECTIVE.search(text, found.end())
    raise ValueError("ptx has no .version directive")


def get_minimal_required_cuda_ver_from_ptx_ver(ptx_version: str) -> int:
    """The oldest CUDA whose driver loads a version of PTX, as 1000 * major + 10 * minor."""
    if cuda := _CUDA_BY_PTX_VERSION.get(str(ptx_version)):
        return cuda
    raise ValueError(f"{ptx_version!r} is not a known PTX version")


def warn_if_cuda_major_version_mismatch() -> None:
    """Warn, once, if the driver is for an older major version of CUDA than these bindings."""
    global _version_was_checked
    if _version_was_checked or os.environ.get("CUDA_PYTHON_DISABLE_MAJOR_VERSION_WARNING"):
        return
    _, version = loader.load("driver").ask("cuDriverGetVersion")
    _version_was_checked = True
    if version // 1000 < CUDA_MAJOR:
        warnings.warn(
            f"cuda.bindings was built for CUDA {CUDA_MAJOR}, but the driver is for CUDA "
            f"{loader.format_version(version)}. Update the driver, or install the build for CUDA "
            f"{version // 1000}. CUDA_PYTHON_DISABLE_MAJOR_VERSION_WARNING=1 hides this warning.",
            stacklevel=2,
        )
