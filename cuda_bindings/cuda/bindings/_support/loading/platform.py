"""All that the bindings' Python needs to know of the operating system. platform.h is the part in C.

Like installs.py, it imports nothing of ours. A `machine` is the one that a toolkit is for.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable

_WINDOWS_MACHINE = "amd64"  # Linux calls it x86_64.


def toolkit_parts(root: str, machine: str) -> list[str]:
    """The folders of an install that may each hold a `bin`, an `include` and so on."""
    if machine == _WINDOWS_MACHINE:
        return [os.path.join(root, "Library"), root]
    targets = ("sbsa", machine) if machine == "aarch64" else (machine,)  # Servers, then Jetson.
    parts = [os.path.join(root, "targets", f"{target}-linux") for target in targets]
    # The root's own folders are for the machine that the toolkit is installed on.
    return [root, *parts] if machine == MACHINE else [*parts, root]


def library_folders(machine: str) -> tuple[str, ...]:
    """Below such a part, for shared libraries and for static ones."""
    if machine == _WINDOWS_MACHINE:
        return "bin/x86_64", "bin/x64", "bin", "nvvm/bin/x64", "nvvm/bin", "lib/x64", "lib"
    return "lib", "lib64", f"lib/{machine}-linux-gnu", "nvvm/lib64"


if sys.platform == "win32":
    MACHINE = _WINDOWS_MACHINE
    _PROGRAMS = os.environ.get("PROGRAMFILES", r"C:\Program Files")

    FILES = {
        "driver": "nvcuda.dll",
        "nvml": "nvml.dll",
        "cudart": "cudart64_{major}.dll",
        "nvrtc": "nvrtc64_{major}0_0.dll",
        "nvjitlink": "nvJitLink_{major}0_0.dll",
        "nvfatbin": "nvfatbin_{major}0_0.dll",
        "nvvm": "nvvm64_40_0.dll",
    }
    OTHER_NAMES: dict[str, str] = {}
    NVRTC_BUILTINS = "nvrtc-builtins64_{major}"
    NVVM_FOLDERS = ("../nvvm/bin", "../../nvvm/bin/x64")
    SYSTEM_TOOLKITS = (rf"{_PROGRAMS}\NVIDIA GPU Computing Toolkit\CUDA\v*",)
    SYSTEM_ROOTS: tuple[str, ...] = ()
    DRIVER_FOLDERS = {"the driver's own folder": [rf"{_PROGRAMS}\NVIDIA Corporation\NVSMI"]}

    def register_at_fork(**handlers: Callable[[], object]) -> None:
        pass

    def for_c_library(path: bytes) -> bytes:
        if path.isascii():
            return path
        import ctypes

        text, short = os.path.abspath(os.fsdecode(path)), ctypes.create_unicode_buffer(1 << 15)
        spellings = [text]
        # Most drives give each name a second one in ASCII. A file to be written has none yet.
        for start, rest in (text, ""), os.path.split(text):
            if ctypes.WinDLL("kernel32").GetShortPathNameW(start, short, len(short)):
                spellings.append(os.path.join(short.value, rest) if rest else short.value)
        for spelling in spellings:
            try:
                return spelling.encode("mbcs")
            except UnicodeEncodeError:
                continue
        return path

else:
    MACHINE = os.uname().machine

    FILES = {
        "driver": "libcuda.so.1",
        "nvml": "libnvidia-ml.so.1",
        "cudart": "libcudart.so.{major}",
        "nvrtc": "libnvrtc.so.{major}",
        "nvjitlink": "libnvJitLink.so.{major}",
        "nvfatbin": "libnvfatbin.so.{major}",
        "nvvm": "libnvvm.so.4",
        "cufile": "libcufile.so.0",
    }
    OTHER_NAMES = {"libnvvm.so.4": "libnvvm.so"}  # CUDA 12's wheel has only the second.
    NVRTC_BUILTINS = "libnvrtc-builtins.so.{major}."  # how the file's name starts
    NVVM_FOLDERS = ("../nvvm/lib64",)  # from the folder of a toolkit's other libraries
    # A star at the end stands for all folders that start so, the last by name first.
    SYSTEM_TOOLKITS = ("/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr")
    SYSTEM_ROOTS = ("/usr",)  # whose libraries the system finds by name
    DRIVER_FOLDERS = {"WSL's driver folder": ["/usr/lib/wsl/lib"]}
    if MACHINE == "aarch64":
        FILES["cudla"] = "libcudla.so.1"
        DRIVER_FOLDERS["Jetson's driver folders"] = [
            f"/usr/lib/aarch64-linux-gnu/{name}" for name in ("nvidia", "tegra")
        ]

    register_at_fork = os.register_at_fork

    def for_c_library(path: bytes) -> bytes:
        """As NVIDIA's libraries can open it: on Windows they read paths in the system's code page."""
        return path


def version_in_name(path: str) -> str | None:
    """The whole version, where a library's real name has it."""
    return os.path.basename(os.path.realpath(path)).partition(".so.")[2] or None
