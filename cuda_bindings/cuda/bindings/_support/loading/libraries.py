"""The CUDA libraries, and the places where each may be installed. All platform knowledge is here."""

from __future__ import annotations

import os
import sys

from cuda.bindings._support.loading import symbols
from cuda.bindings._version import CUDA_MAJOR

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from collections.abc import Iterator

_WSL_DRIVER_FOLDER = "/usr/lib/wsl/lib"
_SYSTEM_FOLDERS = ("/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib")
_TOOLKIT_FOLDERS = ("lib", "lib64", "targets/x86_64-linux/lib", "nvvm/lib64")


class Description:
    def __init__(self, file: str, conda: str = "", wheel: str = "", wheel_folder: str = "") -> None:
        self.file = file
        self.conda = conda
        self.wheel = f"{wheel}-cu12" if CUDA_MAJOR == 12 else wheel
        self.wheel_folder = wheel_folder if CUDA_MAJOR == 12 else f"cu{CUDA_MAJOR}/lib"

    @property
    def comes_with_driver(self) -> bool:
        return not self.conda

    @property
    def remedy(self) -> str:
        if self.comes_with_driver:
            return "Install NVIDIA's GPU driver; in a container, also pass the GPU through."
        pin = "" if CUDA_MAJOR == 12 or "cufile" in self.wheel else f"=={CUDA_MAJOR}.*"
        return f"Run `conda install {self.conda} cuda-version={CUDA_MAJOR}` or `pip install '{self.wheel}{pin}'`."


LIBRARIES = {
    "driver": Description("libcuda.so.1"),
    "nvml": Description("libnvidia-ml.so.1"),
    "cudart": Description(
        f"libcudart.so.{CUDA_MAJOR}", "cuda-cudart", "nvidia-cuda-runtime", "cuda_runtime/lib"
    ),
    "nvrtc": Description(
        f"libnvrtc.so.{CUDA_MAJOR}", "cuda-nvrtc", "nvidia-cuda-nvrtc", "cuda_nvrtc/lib"
    ),
    "nvjitlink": Description(
        f"libnvJitLink.so.{CUDA_MAJOR}", "libnvjitlink", "nvidia-nvjitlink", "nvjitlink/lib"
    ),
    "nvfatbin": Description(
        f"libnvfatbin.so.{CUDA_MAJOR}", "libnvfatbin", "nvidia-nvfatbin", "nvfatbin/lib"
    ),
    "nvvm": Description(
        "libnvvm.so.4",
        "cuda-nvvm-impl",
        "nvidia-cuda-nvcc" if CUDA_MAJOR == 12 else "nvidia-nvvm",
        "cuda_nvcc/nvvm/lib64",
    ),
    "cufile": Description("libcufile.so.0", "libcufile", "nvidia-cufile", "cufile/lib"),
}


def override_variable(name: str) -> str:
    return f"CUDA_PYTHON_{name.upper()}_LIBRARY"


def candidates(library: Description, companions: list[str]) -> Iterator[tuple[str, str]]:
    """What to try opening, best first, each with the name of its place. A bare name asks the system."""
    if not library.comes_with_driver:
        for companion in companions:
            folder = os.path.dirname(companion)
            yield from _files(
                library, "the folder of the other CUDA libraries", folder, "../nvvm/lib64", ""
            )
        yield from _files(library, "this Python's environment", sys.prefix, *_TOOLKIT_FOLDERS)
        for entry in sys.path:
            if isinstance(entry, str) and (entry.endswith("-packages") or not _is_here(entry)):
                yield from _files(
                    library, "NVIDIA's wheels", entry, f"nvidia/{library.wheel_folder}"
                )
        for variable in ("CUDA_PATH", "CUDA_HOME"):
            yield from _files(library, variable, os.environ.get(variable, ""), *_TOOLKIT_FOLDERS)
    yield from _system_candidates(library)


def system_would_search_here(library: Description) -> bool:
    """Whether the system would take the library from the working directory, or from below it.

    An empty entry, which `LD_LIBRARY_PATH=x:$LD_LIBRARY_PATH` often leaves, means the working directory.
    """
    relative = [folder for folder in symbols.system_folders() if not os.path.isabs(folder)]
    return any(os.path.exists(os.path.join(folder, library.file)) for folder in relative)


def is_cut_off(path: str) -> bool:
    """The system would crash on what an interrupted download left: ELF segments beyond the end of the file."""
    try:
        with open(path, "rb") as file:
            head, size = file.read(4096), os.fstat(file.fileno()).st_size
    except OSError:
        return False

    def number(offset: int, length: int = 8) -> int:
        return int.from_bytes(head[offset : offset + length], "little")

    segments = range(number(32), number(32) + 56 * number(56, 2), 56)
    is_elf64 = head.startswith(b"\x7fELF\2")
    return is_elf64 and any(number(entry + 8) + number(entry + 32) > size for entry in segments)


def _is_here(folder: str) -> bool:
    try:
        return os.path.samefile(folder, ".")
    except (OSError, ValueError):
        return False


def _system_candidates(library: Description) -> Iterator[tuple[str, str]]:
    place = "the system's library path"
    folders = (*symbols.system_folders(), *_SYSTEM_FOLDERS)
    files = [found for folder in folders for found in _files(library, place, folder, "")]
    if not system_would_search_here(library) and not any(is_cut_off(path) for path, _ in files):
        yield library.file, place
    # The system stops at the first file of that name, which may be a stub or of the other major.
    yield from files
    if library.comes_with_driver:
        yield from _files(library, "WSL's driver folder", _WSL_DRIVER_FOLDER, "")
    else:
        yield from _files(library, "/usr/local/cuda", "/usr/local/cuda", *_TOOLKIT_FOLDERS)


def _files(library: Description, place: str, root: str, *folders: str) -> Iterator[tuple[str, str]]:
    if os.path.isabs(root):
        for folder in folders:
            path = os.path.normpath(os.path.join(root, folder, library.file))
            yield path, place
            if library.file == "libnvvm.so.4":  # CUDA 12's wheel has only the unversioned name
                yield path.removesuffix(".4"), place
