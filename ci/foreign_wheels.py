"""Installs wheels into a folder for any platform. pip's settings choose the index."""

from __future__ import annotations

import importlib.metadata
import sys
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from build_support.matrix import load_matrix
from build_support.targets import Target

from .commands import run

_OLDEST_GLIBC = 17


def _platform_tags(target: Target) -> list[str]:
    if target.windows:
        return [f"win_{target.machine}"]
    newest = int(load_matrix().platform(target.name).glibc.removeprefix("2."))
    families = [f"manylinux_2_{minor}" for minor in range(newest, _OLDEST_GLIBC - 1, -1)]
    families += ["manylinux2014", "manylinux2010", "manylinux1", "linux"]
    return [f"{family}_{target.machine}" for family in families]


def install_wheels(target: Target, folder: Path, *arguments: str | Path) -> None:
    platforms = [f"--platform={tag}" for tag in _platform_tags(target)]
    with tempfile.TemporaryDirectory() as scratch:
        run(
            *(sys.executable, "-m", "pip", "install", "--only-binary", ":all:", *platforms),
            *("--target", folder, *arguments),
            log=Path(scratch, "log"),
        )


def components(metapackage: str, target: Target) -> list[str]:
    """What it requires on `target`. pip would read the markers for this machine."""
    machine = {
        "sys_platform": "win32" if target.windows else "linux",
        "platform_system": target.system,
        "platform_machine": target.machine.upper() if target.windows else target.machine,
    }
    with tempfile.TemporaryDirectory() as scratch:
        install_wheels(target, Path(scratch), "--no-deps", metapackage)
        [found] = importlib.metadata.distributions(path=[scratch])
        requirements = [Requirement(text) for text in found.requires or ()]
    return sorted(
        {
            f"{each.name}{each.specifier}"
            for each in requirements
            for extra in Requirement(metapackage).extras
            if each.marker is None or each.marker.evaluate(machine | {"extra": extra})
        }
    )
