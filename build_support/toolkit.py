"""Finds a CUDA toolkit's headers and static runtime."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .errors import BuildError
from .search import installs
from .targets import current_target
from .versions import CudaVersion

VERSION_SETTING = "CUDA_PYTHON_TOOLKIT"
WHEELS_SETTING = "CUDA_PYTHON_TOOLKIT_WHEELS"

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
_WHEEL_MAJORS = range(12, 20)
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


def _find(folders: Iterable[Path], name: str) -> str | None:
    return installs.find(map(str, folders), name)


def _toolkits(found: Iterable[installs.Install]) -> Iterator[Toolkit]:
    for install in found:
        if (number := install.version()) is None:
            continue
        # A folder with none of CUDA's headers, such as conda's own `include`, would only add clashes.
        useful = (
            Path(folder).resolve()
            for folder in (*install.folders("include"), *install.folders("nvvm/include"))
            if any(installs.find([folder], name) for name in (*REQUIRED_HEADERS, "nv/target"))
        )
        runtime = installs.find(install.library_folders(), current_target().static_runtime)
        yield Toolkit(
            Path(install.root),
            CudaVersion(number // 1000, number % 1000 // 10),
            tuple(dict.fromkeys(useful)),
            Path(runtime) if runtime else None,
        )


def installed_toolkits() -> Iterator[Toolkit]:
    """The toolkits in conda, CUDA_PATH, CUDA_HOME and the system's folders, in that order."""
    machine = current_target().machine
    yield from _toolkits([installs.in_environment(machine)])
    # pip may build in a virtual environment on top of conda's.
    yield from _toolkits(installs.in_variables(("CONDA_PREFIX", *installs.VARIABLES), machine))
    yield from _toolkits(installs.in_system(machine))


def _wheel_toolkits() -> Iterator[Toolkit]:
    for major in _WHEEL_MAJORS:
        yield from _toolkits(installs.in_wheels(major, current_target().machine))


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
