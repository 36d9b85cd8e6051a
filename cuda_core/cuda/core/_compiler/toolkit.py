"""Finds the toolkit's headers, libraries and nvcc, preferring those beside the compiler in use."""

from __future__ import annotations

import os

from cuda.bindings._support.for_core import CUDA_MAJOR, installs, loader
from cuda.core._base import platform
from cuda.core._base.driver_calls import call

# The headers come in parts, and PyTorch's wheels bring only the first. By conda's names:
_HEADER_PACKAGES = {
    "cuda-cudart-dev": "cuda_fp16.h",
    "cuda-cccl": "nv/target",
    "cuda-crt": "crt/mma.h",
}
_LIBDEVICE = "libdevice/libdevice.10.bc"

_header_folders: list[str] = []
_identities: dict[str, str] = {}


def nvrtc_version() -> tuple[int, int]:
    from cuda.bindings import nvrtc

    major, minor = call(nvrtc.nvrtcVersion)
    return major, minor


def nvrtc_architectures() -> list[int]:
    from cuda.bindings import nvrtc

    return list(call(nvrtc.nvrtcGetSupportedArchs))


def library_identity(library: str) -> str:
    """Tells apart patch releases, which the libraries' version calls do not report."""
    if library not in _identities:
        path = os.path.realpath(loader.load(library).path)
        size = os.path.getsize(path) if os.path.exists(path) else None
        _identities[library] = f"{os.path.basename(path)} {size}"
    return _identities[library]


def user_cache_folder(name: str) -> str:
    return os.path.join(platform.user_caches(), "cuda-python", name)


def _installs(library: str) -> list[installs.Install]:
    own = installs.around(loader.load(library).path, CUDA_MAJOR)
    return [own, *installs.everywhere(CUDA_MAJOR)]


def _places(library: str) -> str:
    return ", ".join(dict.fromkeys(install.place for install in _installs(library)))


def _find_header_folders() -> list[str]:
    found: list[str] = []
    for folders in installs.include_folders(_installs("nvrtc"), nvrtc_version()[0]):
        found += folders
        if not missing_header_packages(found):
            break
    return list(dict.fromkeys(found))


def has_header(folders: list[str], header: str) -> bool:
    return installs.find(folders, header) is not None


def missing_header_packages(folders: list[str]) -> list[str]:
    return [name for name, header in _HEADER_PACKAGES.items() if not has_header(folders, header)]


def header_folders() -> list[str]:
    """The real paths of the include folders for NVRTC's major version, in search order."""
    if not _header_folders:
        _header_folders[:] = _find_header_folders()
    return _header_folders.copy()


def find_nvcc() -> str:
    """That of the interpreter's environment comes first, as its NVRTC does."""
    import shutil

    if chosen := os.environ.get("CUDA_PYTHON_NVCC"):
        if not (os.path.isabs(chosen) and shutil.which(chosen)):
            raise RuntimeError(f"CUDA_PYTHON_NVCC is not the full path of a program: {chosen!r}")
        return chosen
    folders = installs.in_environment().folders("bin")
    folders += (folder for install in installs.in_variables() for folder in install.folders("bin"))
    folders += filter(os.path.isabs, os.get_exec_path())
    folders += (folder for install in installs.in_system() for folder in install.folders("bin"))
    if found := shutil.which("nvcc", path=os.pathsep.join(folders)):
        return found
    raise RuntimeError(
        "compiler='nvcc' needs nvcc, which is not in this environment, CUDA_HOME, PATH or "
        "/usr/local/cuda. Install conda's cuda-nvcc, or set CUDA_PYTHON_NVCC to its path."
    )


def find_device_runtime() -> str:
    """The library that kernels need to launch kernels."""
    for install in _installs("nvrtc"):
        if path := installs.find(install.library_folders(), platform.DEVICE_RUNTIME):
            return path
    raise RuntimeError(
        f"A kernel that launches kernels needs {platform.DEVICE_RUNTIME}, which is not in "
        f"{_places('nvrtc')}. Install conda's cuda-cudart-static, or set CUDA_HOME to a toolkit."
    )


def read_libdevice() -> bytes:
    """The bitcode of the device math library."""
    for install in _installs("nvvm"):
        if path := installs.find(install.folders("nvvm"), _LIBDEVICE):
            with open(path, "rb") as file:
                return file.read()
    raise RuntimeError(
        f"use_libdevice needs {_LIBDEVICE}, which is not in {_places('nvvm')}. "
        "Install conda's cuda-nvvm-tools, or set CUDA_HOME to a toolkit."
    )
