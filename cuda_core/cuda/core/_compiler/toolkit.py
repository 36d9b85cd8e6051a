"""Finds the toolkit's headers, libraries and nvcc, preferring those beside the compiler in use."""

from __future__ import annotations

import os
import sys

from cuda.bindings._support.for_core import loader
from cuda.core._base.driver_calls import call

# For CUDA 12, each of NVIDIA's wheels has its own folder beside the compiler's.
_HEADER_WHEELS = ("cuda_runtime", "cuda_cccl", "cuda_nvcc")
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
    home = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(home):
        home = os.path.expanduser("~/.cache")
    return os.path.join(home, "cuda-python", name)


def _prefix_of(library: str) -> str:
    return os.path.dirname(os.path.dirname(os.path.realpath(loader.load(library).path)))


def _other_prefixes() -> list[str]:
    stated = [os.environ.get(variable, "") for variable in ("CUDA_PATH", "CUDA_HOME")]
    return [sys.prefix, *filter(os.path.isabs, stated), "/usr/local/cuda", "/usr"]


def _major_of_headers(folder: str) -> int | None:
    try:
        with open(os.path.join(folder, "cuda_runtime_api.h"), "rb") as header:
            for line in header:
                if line.startswith(b"#define CUDART_VERSION"):
                    return int(line.split()[2]) // 1000
    except (OSError, ValueError, IndexError):
        pass
    return None


def _find_header_folders() -> list[str]:
    beside = _prefix_of("nvrtc")
    target = f"targets/{os.uname().machine}-linux"
    layouts = [[f"{beside}/include"]]
    layouts.append([f"{os.path.dirname(beside)}/{wheel}/include" for wheel in _HEADER_WHEELS])
    for prefix in _other_prefixes():
        layouts += [[f"{prefix}/{target}/include"], [f"{prefix}/include"]]
    major = nvrtc_version()[0]
    found: list[str] = []
    for folders in layouts:
        if _major_of_headers(folders[0]) == major:
            found += map(os.path.realpath, filter(os.path.isdir, [*folders, f"{folders[0]}/cccl"]))
            if not missing_header_packages(found):
                break
    return list(dict.fromkeys(found))


def has_header(folders: list[str], header: str) -> bool:
    return any(os.path.isfile(f"{folder}/{header}") for folder in folders)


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
    *stated, usual, system = _other_prefixes()
    on_path = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    folders = [*(f"{prefix}/bin" for prefix in stated), *on_path, f"{usual}/bin", f"{system}/bin"]
    if found := shutil.which("nvcc", path=os.pathsep.join(folders)):
        return found
    raise RuntimeError(
        "compiler='nvcc' needs nvcc, which is not in this environment, CUDA_HOME, PATH or "
        "/usr/local/cuda. Install conda's cuda-nvcc, or set CUDA_PYTHON_NVCC to its path."
    )


def find_device_runtime() -> str:
    """The library that kernels need to launch kernels."""
    beside = _prefix_of("nvrtc")
    prefixes = [beside, f"{os.path.dirname(beside)}/cuda_runtime", *_other_prefixes()]
    machine = os.uname().machine
    for prefix in prefixes:
        for folder in "lib", "lib64", f"targets/{machine}-linux/lib", f"lib/{machine}-linux-gnu":
            if os.path.isfile(path := f"{prefix}/{folder}/libcudadevrt.a"):
                return path
    raise RuntimeError(
        f"A kernel that launches kernels needs libcudadevrt.a, which is not in {', '.join(prefixes)}. "
        "Install conda's cuda-cudart-static, or set CUDA_HOME to a toolkit."
    )


def read_libdevice() -> bytes:
    """The bitcode of the device math library."""
    beside = _prefix_of("nvvm")
    folders = [beside, *(f"{prefix}/nvvm" for prefix in (beside, *_other_prefixes()))]
    for folder in folders:
        if os.path.isfile(path := f"{folder}/{_LIBDEVICE}"):
            with open(path, "rb") as file:
                return file.read()
    raise RuntimeError(
        f"use_libdevice needs {_LIBDEVICE}, which is not in {', '.join(folders)}. "
        "Install conda's cuda-nvvm-tools, or set CUDA_HOME to a toolkit."
    )
