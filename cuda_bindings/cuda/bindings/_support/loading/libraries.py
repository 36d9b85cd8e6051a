"""The CUDA libraries, and the places where each may be installed."""

from __future__ import annotations

import os

from cuda.bindings._support.binaries import Damaged
from cuda.bindings._support.elf import Elf
from cuda.bindings._support.loading import installs, platform, symbols
from cuda.bindings._version import CUDA_MAJOR

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


class Description:
    def __init__(self, file: str, conda: str = "", wheel: str = "") -> None:
        self.file = file
        self.conda = conda
        self.wheel = f"{wheel}-cu12" if CUDA_MAJOR == 12 else wheel

    @property
    def comes_with_driver(self) -> bool:
        return not self.conda

    @property
    def remedy(self) -> str:
        if self.comes_with_driver:
            return "Install NVIDIA's GPU driver; in a container, also pass the GPU through."
        pin = "" if CUDA_MAJOR == 12 or "cufile" in self.wheel else f"=={CUDA_MAJOR}.*"
        return f'Run `conda install {self.conda} cuda-version={CUDA_MAJOR}` or `pip install "{self.wheel}{pin}"`.'


# conda's package and NVIDIA's wheel, for those that do not come with the driver.
_PACKAGES = {
    "cudart": ("cuda-cudart", "nvidia-cuda-runtime"),
    "nvrtc": ("cuda-nvrtc", "nvidia-cuda-nvrtc"),
    "nvjitlink": ("libnvjitlink", "nvidia-nvjitlink"),
    "nvfatbin": ("libnvfatbin", "nvidia-nvfatbin"),
    "nvvm": ("cuda-nvvm-impl", "nvidia-cuda-nvcc" if CUDA_MAJOR == 12 else "nvidia-nvvm"),
    "cufile": ("libcufile", "nvidia-cufile"),
    "cudla": ("libcudla", "nvidia-cudla"),
}
LIBRARIES = {
    name: Description(file.format(major=CUDA_MAJOR), *_PACKAGES.get(name, ()))
    for name, file in platform.FILES.items()
}


def override_variable(name: str) -> str:
    return f"CUDA_PYTHON_{name.upper()}_LIBRARY"


def candidates(library: Description, companions: list[str]) -> Iterator[tuple[str, str]]:
    """What to try opening, best first, each with the name of its place. A bare name asks the system."""
    if not library.comes_with_driver:
        for folder in map(os.path.dirname, companions):
            place = "the folder of the other CUDA libraries"
            for_nvvm = [f"{folder}/{other}" for other in platform.NVVM_FOLDERS]
            yield from _files(library, place, [*for_nvvm, folder])
        yield from _installed(library, [installs.in_environment()])
        yield from _installed(library, installs.in_wheels(CUDA_MAJOR))
        yield from _installed(library, installs.in_variables())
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
        return any(offset + length > size for offset, length in Elf(memoryview(head)).segments())
    except (OSError, Damaged):
        return False  # The system says what is wrong.


def _system_candidates(library: Description) -> Iterator[tuple[str, str]]:
    place = "the system's library path"
    folders = symbols.system_folders()
    for root in platform.SYSTEM_ROOTS:
        folders += installs.Install(place, root).library_folders()
    files = list(_files(library, place, folders))
    if not system_would_search_here(library) and not any(is_cut_off(path) for path, _ in files):
        yield library.file, place
    # The system stops at the first file of that name, which may be a stub or of the other major.
    yield from files
    if library.comes_with_driver:
        for place, folders in platform.DRIVER_FOLDERS.items():
            yield from _files(library, place, folders)
    else:
        yield from _installed(library, installs.in_system())


def _installed(
    library: Description, where: Iterable[installs.Install]
) -> Iterator[tuple[str, str]]:
    for install in where:
        yield from _files(library, install.place, install.library_folders())


def _files(library: Description, place: str, folders: list[str]) -> Iterator[tuple[str, str]]:
    for folder in filter(os.path.isabs, folders):
        path = os.path.normpath(os.path.join(folder, library.file))
        yield path, place
        if other := platform.OTHER_NAMES.get(library.file):
            yield os.path.join(os.path.dirname(path), other), place
