"""Opens CUDA libraries on first use. A failure is never remembered, so a later call tries again."""

from __future__ import annotations

import os

from cuda.bindings._support.errors import (
    FunctionNotFoundError,
    LibraryNotFoundError,
    library_not_found,
)
from cuda.bindings._support.loading import platform, symbols
from cuda.bindings._support.loading.libraries import (
    LIBRARIES,
    candidates,
    is_cut_off,
    override_variable,
    system_would_search_here,
)
from cuda.bindings._version import CUDA_MAJOR, CUDA_MINOR

__all__ = ["FunctionNotFoundError", "Library", "LibraryNotFoundError", "load"]

_DEVICE_VARIABLE = "CUDA_PYTHON_DEVICE"
_STUB_STATUS = 34  # CUDA_ERROR_STUB_LIBRARY
_FIRST_CUFILE_OF_CUDA_13 = 1150


class Library:
    def __init__(self, handle: int, path: str, reason: str) -> None:
        self.handle = handle
        self.path = path
        self.reason = reason

    def symbol(self, name: str) -> int:
        return symbols.find_symbol(self.handle, name.encode())

    def ask(self, getter: str) -> tuple[int, int]:
        """The status and the value from a `status getter(int*)`; the status is -1 if there is none."""
        address = self.symbol(getter)
        return symbols.call_getter(address) if address else (-1, 0)


_loaded: dict[str, Library] = {}


def load(name: str) -> Library:
    if name in _loaded:
        return _loaded[name]
    library = _search(name)
    if name == "nvrtc":
        _load_builtins(library)
    return _loaded.setdefault(name, library)


def is_emulated() -> bool:
    """Whether the emulated device is chosen. That counts only until the driver is loaded."""
    return os.environ.get(_DEVICE_VARIABLE) == "cpu"


def has_loaded_emulator() -> bool:
    return "driver" in _loaded and _loaded["driver"].reason == _DEVICE_VARIABLE


def connect(name: str) -> tuple[int, int, int]:
    """What the C layer needs of a library: its handle, its own lookup function and its version."""
    if name == "runtime":
        return _connect_static_runtime()
    library = load(name)
    if name == "driver":
        return (
            library.handle,
            library.symbol("cuGetProcAddress_v2"),
            library.ask("cuDriverGetVersion")[1],
        )
    return library.handle, 0, 0


def missing_function(name: str, function: str, needed: int, found: int) -> FunctionNotFoundError:
    if name == "runtime":
        return FunctionNotFoundError(f"{function} is not in the CUDA runtime that was built in")
    path = load(name).path
    if needed > found:
        return FunctionNotFoundError(
            f"{function} needs a driver for CUDA {format_version(needed)} or newer, "
            f"but {path} is for CUDA {format_version(found)}. Update NVIDIA's GPU driver."
        )
    update = "NVIDIA's GPU driver" if LIBRARIES[name].comes_with_driver else "that library"
    return FunctionNotFoundError(
        f"{function} is not in {path}. These bindings are for CUDA {CUDA_MAJOR}.{CUDA_MINOR}: update {update}."
    )


def format_version(version: int) -> str:
    return f"{version // 1000}.{version % 1000 // 10}"


def _connect_static_runtime() -> tuple[int, int, int]:
    from cuda.bindings import _cudart

    _refuse_on_emulator("the runtime API")
    # The runtime opens the driver by its file name, which finds a copy that is already loaded.
    try:
        load("driver")
    except LibraryNotFoundError:
        is_chosen = os.environ.get(override_variable("driver"))
        if is_chosen or system_would_search_here(LIBRARIES["driver"]):
            raise
    return _cudart.lookup, _cudart.lookup, 0


def _refuse_on_emulator(what: str) -> None:
    if is_emulated() or has_loaded_emulator():
        raise library_not_found(
            f"The emulated device ({_DEVICE_VARIABLE}=cpu) does not have {what}.",
            "Use cuda.core or cuda.bindings.driver, or run this on a GPU.",
        )


def _open_emulator() -> Library:
    from cuda.bindings import __version__

    try:
        from cuda.emulator import library_path

        return _open("driver", library_path(), _DEVICE_VARIABLE)
    except (ImportError, OSError) as error:
        raise library_not_found(
            f"{_DEVICE_VARIABLE}=cpu chooses the emulated device, which cannot be loaded: {error}.",
            f"Install cuda-emulator {__version__}, from where you installed cuda-bindings.",
        ) from None


def _search(name: str) -> Library:
    if name == "driver" and is_emulated():
        return _open_emulator()
    if name == "driver" and (device := os.environ.get(_DEVICE_VARIABLE, "")) not in ("", "gpu"):
        raise library_not_found(
            f"{_DEVICE_VARIABLE} is {device!r}.", "Set it to cpu or gpu, or unset it."
        )
    if name == "cufile":
        _refuse_on_emulator("cuFile")
    description, variable = LIBRARIES[name], override_variable(name)
    if chosen := os.environ.get(variable):
        try:
            if not os.path.isabs(chosen):
                raise OSError(f"{chosen} is not an absolute path")
            return _open(name, chosen, variable)
        except OSError as error:
            raise library_not_found(
                f"{variable} names a library that cannot be used: {error}.", "Correct or unset it."
            ) from None
    companions = [
        found.path
        for other, found in list(_loaded.items())
        if not LIBRARIES[other].comes_with_driver
    ]
    places: dict[str, None] = {}
    problem = ""
    try:
        return _open(name, description.file, "already loaded", only_if_loaded=True)
    except OSError:
        pass
    for path, place in candidates(description, companions):
        places[place] = None
        if path == description.file or os.path.exists(path):
            try:
                return _open(name, path, place)
            except OSError as error:
                if not str(error).startswith(f"{description.file}: cannot open"):
                    problem = problem or f" Passed over {error}."
    remedy = f"{description.remedy} To choose a file, set {variable}."
    if name == "driver":
        remedy += f" Without a GPU, set {_DEVICE_VARIABLE}=cpu to run kernels on the emulator."
    raise library_not_found(
        f"No usable {description.file} was found in {', '.join(places)}.{problem}", remedy
    )


def _open(name: str, path: str, reason: str, only_if_loaded: bool = False) -> Library:
    if os.path.isabs(path) and is_cut_off(path):
        raise OSError(f"{path}: the file is cut off; install it again")
    library = Library(*symbols.open_library(path, only_if_loaded), reason)
    if fault := _fault(name, library):
        symbols.close_library(library.handle)
        raise OSError(f"{library.path}: {fault}")
    return library


def _fault(name: str, library: Library) -> str:
    if name == "driver":
        status, version = library.ask("cuDriverGetVersion")
        if status == _STUB_STATUS:
            return "it is the toolkit's stub, which is only for linking; take its folder off LD_LIBRARY_PATH"
        if status:
            return "it does not answer as a CUDA driver"
        if not library.symbol("cuGetProcAddress_v2"):
            return f"it is a driver for CUDA {format_version(version)}, and 12.0 or newer is needed"
    elif (major := _major_of(name, library)) not in (None, CUDA_MAJOR):
        return f"it is from CUDA {major}, and these bindings are for CUDA {CUDA_MAJOR}"
    return ""


def _major_of(name: str, library: Library) -> int | None:
    """NVVM and cuFile keep one file name across majors, and an override may name any file."""
    if name == "cufile":
        status, version = library.ask("cuFileGetVersion")
        return None if status else 13 if version >= _FIRST_CUFILE_OF_CUDA_13 else 12
    if name == "nvvm":
        return _release_named_in(library.path)
    start, has_major, _ = platform.FILES.get(name, "").partition("{major}")
    file = os.path.basename(os.path.realpath(library.path))
    major = file[len(start) :][:2]
    return int(major) if has_major and file.startswith(start) and major.isdigit() else None


def _release_named_in(path: str) -> int | None:
    """NVVM reports one version in both majors, but holds the banner that it writes into PTX."""
    import mmap

    marker = b"Cuda compilation tools, release "
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.rfind(marker)
        digits = content[start + len(marker) : start + len(marker) + 2]
    return int(digits) if start >= 0 and digits.isdigit() else None


def _load_builtins(nvrtc: Library) -> None:
    """NVRTC opens its builtins by file name, which fails outside the system's path unless they are loaded."""
    folder = os.path.dirname(os.path.realpath(nvrtc.path))
    for file in os.listdir(folder) if os.path.isdir(folder) else ():
        if file.startswith(platform.NVRTC_BUILTINS.format(major=CUDA_MAJOR)):
            try:
                symbols.open_library(os.path.join(folder, file))
            except OSError:
                continue  # NVRTC names the file in its log if it needed this one
