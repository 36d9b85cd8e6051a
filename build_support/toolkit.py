"""Finds a CUDA toolkit's headers and static runtime."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .errors import BuildError
from .targets import current_target
from .versions import CudaVersion

VERSION_SETTING = "CUDA_PYTHON_TOOLKIT"
WHEELS_SETTING = "CUDA_PYTHON_TOOLKIT_WHEELS"
SYSTEM_FOLDERS = ("/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr")

# One file of each toolkit component that the bindings are generated from.
REQUIRED_HEADERS = (
    "cuda.h",
    "cuda_runtime_api.h",
    "crt/host_defines.h",
    "cudaProfiler.h",
    "nvrtc.h",
    "nvJitLink.h",
    "nvvm.h",
    "nvFatbin.h",
    "nvml.h",
    "cufile.h",
)
_ONLY_ON_LINUX = ("cufile.h",)


@dataclass(frozen=True)
class Toolkit:
    root: Path
    version: CudaVersion
    include_dirs: tuple[Path, ...]
    static_runtime: Path | None

    def missing_files(self) -> list[str]:
        target = current_target()
        wanted = [
            name for name in REQUIRED_HEADERS if not (target.windows and name in _ONLY_ON_LINUX)
        ]
        missing = [name for name in wanted if not _find(self.include_dirs, name)]
        return missing if self.static_runtime else [*missing, target.static_runtime]


def _find(folders: Iterable[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _toolkit(root: Path, components: list[Path]) -> Toolkit | None:
    includes = [folder / "include" for folder in components]
    includes += [folder / "nvvm/include" for folder in components]
    header = _find(includes, "cuda.h")
    match = header and re.search(rb"#\s*define\s+CUDA_VERSION\s+(\d+)", header.read_bytes())
    if not match:
        return None
    number = int(match[1])
    # A folder with none of CUDA's headers, such as conda's own `include`, would only add clashes.
    useful = (
        folder.resolve()
        for folder in includes
        if any((folder / name).is_file() for name in (*REQUIRED_HEADERS, "nv/target"))
    )
    target = current_target()
    libraries = (folder / name for folder in components for name in target.library_folders)
    return Toolkit(
        root,
        CudaVersion(number // 1000, number % 1000 // 10),
        tuple(dict.fromkeys(useful)),
        _find(libraries, target.static_runtime),
    )


def _roots() -> Iterator[Path]:
    yield Path(sys.prefix)
    for variable in ("CONDA_PREFIX", "CUDA_PATH", "CUDA_HOME"):
        if os.environ.get(variable):
            yield Path(os.environ[variable])
    for pattern in SYSTEM_FOLDERS:
        yield from sorted(Path("/").glob(pattern.lstrip("/")), reverse=True)


def installed_toolkits() -> Iterator[Toolkit]:
    """The toolkits in conda, CUDA_PATH, CUDA_HOME and the system's folders, in that order."""
    folders = current_target().toolkit_folders
    for root in dict.fromkeys(_roots()):
        if toolkit := _toolkit(root, [*(root / name for name in folders), root]):
            yield toolkit


def _wheel_toolkits() -> Iterator[Toolkit]:
    for entry in sys.path:
        root = Path(entry) / "nvidia"
        # CUDA 12 has a folder per wheel; later majors have one each.
        by_major = sorted(root.glob("cu[0-9][0-9]"))
        of_cuda_12 = [path for path in sorted(root.glob("*")) if path not in by_major]
        for folders in (*([folder] for folder in by_major), of_cuda_12):
            if toolkit := _toolkit(root, folders):
                yield toolkit


def wheels_setting() -> bool | None:
    """Whether to use NVIDIA's wheels always, never, or (None) where no installed toolkit will do."""
    value = os.environ.get(WHEELS_SETTING, "")
    if value not in ("", "0", "1"):
        raise BuildError(f"{WHEELS_SETTING} must be 0 or 1, not {value!r}.")
    return value == "1" if value else None


def complete_installed_versions() -> list[CudaVersion]:
    return [toolkit.version for toolkit in installed_toolkits() if not toolkit.missing_files()]


def usable_toolkits() -> list[Toolkit]:
    """Installed toolkits, then those of NVIDIA's wheels on sys.path, as far as the setting allows."""
    setting = wheels_setting()
    installed = [] if setting else installed_toolkits()
    return [*installed, *([] if setting is False else _wheel_toolkits())]


def require_toolkit(version: CudaVersion) -> Toolkit:
    """The complete toolkit of exactly this version, which building a wheel needs."""
    found = usable_toolkits()
    matching = [toolkit for toolkit in found if toolkit.version == version]
    for toolkit in matching:
        if not toolkit.missing_files():
            return toolkit
    if matching:
        problem = f"the one in {matching[0].root} lacks {', '.join(matching[0].missing_files())}"
    elif found:
        problem = f"found CUDA {found[0].version} in {found[0].root}"
    else:
        problem = "found none"
    remedy = {
        None: f"set CUDA_HOME to one, or set {WHEELS_SETTING}=1 and leave build isolation on",
        True: f"leave build isolation on so that its wheels are fetched, or unset {WHEELS_SETTING}",
        False: f"set CUDA_HOME to one, or unset {WHEELS_SETTING} to use NVIDIA's toolkit wheels",
    }[wheels_setting()]
    reason = f" (as {VERSION_SETTING} says)" if os.environ.get(VERSION_SETTING) else ""
    raise BuildError(
        f"this build needs the CUDA {version} toolkit{reason} but {problem}; {remedy}."
    )
