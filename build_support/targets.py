"""The platform that a build is for, which need not be the one that it runs on."""

from __future__ import annotations

import os
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from .errors import BuildError

TARGET_SETTING = "CUDA_PYTHON_TARGET"
TARGET_PYTHON_SETTING = "CUDA_PYTHON_TARGET_PYTHON"


@dataclass(frozen=True)
class Target:
    name: str  # conda's
    system: str  # CMake's
    machine: str

    @property
    def windows(self) -> bool:
        return self.system == "Windows"

    @property
    def python_platform(self) -> str:
        """What sysconfig.get_platform() says there."""
        return f"{'win' if self.windows else 'linux'}-{self.machine}"

    @property
    def static_runtime(self) -> str:
        return "cudart_static.lib" if self.windows else "libcudart_static.a"


TARGETS = {
    target.name: target
    for target in (
        Target("linux-64", "Linux", "x86_64"),
        Target("linux-aarch64", "Linux", "aarch64"),
        Target("win-64", "Windows", "amd64"),
    )
}


def native_target() -> Target:
    for target in TARGETS.values():
        if target.python_platform == sysconfig.get_platform():
            return target
    raise BuildError(f"the platforms are {', '.join(TARGETS)}, not {sysconfig.get_platform()}.")


def current_target() -> Target:
    name = os.environ.get(TARGET_SETTING)
    if name and name not in TARGETS:
        raise BuildError(f"{TARGET_SETTING} must be one of {', '.join(TARGETS)}, not {name!r}.")
    return TARGETS[name] if name else native_target()


def is_cross_build() -> bool:
    return current_target().python_platform != sysconfig.get_platform()


@dataclass(frozen=True)
class TargetPython:
    extension_suffix: str
    include_dir: Path
    library_dir: Path  # Only Windows links with it.

    @property
    def abi(self) -> str:
        return self.extension_suffix.split(".")[1]


def target_python() -> TargetPython:
    """The running Python or, in a cross build, the target's Python of the same version."""
    if not is_cross_build():
        include = Path(sysconfig.get_path("include"))
        return TargetPython(
            sysconfig.get_config_var("EXT_SUFFIX"), include, include.parent / "libs"
        )
    target = current_target()
    version = (
        f"3.{sys.version_info.minor}{'t' if sysconfig.get_config_var('Py_GIL_DISABLED') else ''}"
    )
    digits = version.replace(".", "")
    prefix = Path(os.environ.get(TARGET_PYTHON_SETTING, "")).resolve()
    if target.windows:
        suffix, include = f".cp{digits}-win_{target.machine}.pyd", prefix / "include"
        evidence = f"libs/python{digits}.lib"
    else:
        suffix = f".cpython-{digits}-{target.machine}-linux-gnu.so"
        include = prefix / f"include/python{version}"
        evidence = f"lib/python{version}/config-{version}-{target.machine}-linux-gnu"
    if not (prefix / evidence).exists():
        raise BuildError(
            f"a build for {target.name} needs {TARGET_PYTHON_SETTING} to name the prefix of "
            f"Python {version} for that platform, but {prefix} has no {evidence}."
        )
    return TargetPython(suffix, include, prefix / "libs")
