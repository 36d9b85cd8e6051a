"""What a cross build needs of a platform, and the folders that it sets up for it."""

from __future__ import annotations

import abc
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from build_support.cache import digest
from build_support.errors import BuildError
from build_support.matrix import ToolkitEntry
from build_support.targets import TARGETS

from ..commands import cache_home, locked, run
from ..wheels import environment_build_dir


def _create_environment(prefix: Path, platform: str, packages: Sequence[str], glibc: str) -> None:
    """Unless it is there already, whole and with these packages."""
    stamp, wanted = prefix / "conda-meta/wanted", " ".join(packages)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {wanted} for {platform}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    run(
        *(os.environ["PIXI_EXE"], "exec", "--spec", "micromamba=2.*", "micromamba", "create"),
        *("--yes", "--quiet", "--no-pyc", "--override-channels", "--channel", "conda-forge"),
        *("--prefix", str(prefix), "--platform", platform, *packages),
        env={"CONDA_OVERRIDE_GLIBC": glibc or None},
        log=prefix.with_suffix(".log"),
    )
    stamp.write_text(wanted)


class CrossPlatform(abc.ABC):
    name: ClassVar[str]
    # conda-forge's packages for this machine, in which {gcc} and {glibc} stand for the matrix's.
    compilers: ClassVar[tuple[str, ...]]
    # What running needs and conda-forge lacks: each program with its Debian packages.
    programs: ClassVar[Mapping[str, str]] = {}
    tests: ClassVar[tuple[str, ...]]

    def __init__(self, entry: ToolkitEntry, glibc: str) -> None:
        self.entry, self.glibc, self.target = entry, glibc, TARGETS[self.name]
        self._tools = [each.format(gcc=entry.gcc, glibc=glibc) for each in self.compilers]
        self.tools = cache_home() / "cross" / f"{self.name}-{digest(*self._tools)[:8]}"
        self.root = environment_build_dir() / self.name
        self.prefix = self.root / "python"  # The target's Python, with the packages installed.
        self.python_version = f"3.{sys.version_info.minor}"

    @property
    def site_packages(self) -> Path:
        library = "Lib" if self.target.windows else f"lib/python{self.python_version}"
        return self.prefix / library / "site-packages"

    @abc.abstractmethod
    def build_settings(self) -> dict[str, str]:
        """CC, CXX, and whichever of CFLAGS, CXXFLAGS and LDFLAGS the platform needs."""

    @abc.abstractmethod
    def python_command(self) -> list[str]:
        """Starts the target's Python."""

    @abc.abstractmethod
    def run_settings(self) -> dict[str, str]:
        """The variables that the target's Python needs."""

    def require_programs(self) -> None:
        for program, packages in self.programs.items():
            if not shutil.which(program):
                raise BuildError(
                    f"the tests for {self.name} need {program}; on Debian, install {packages}."
                )

    def set_up(self) -> None:
        with locked(self.tools.parent):
            _create_environment(self.tools, "linux-64", self._tools, self.glibc)
        _create_environment(self.prefix, self.name, [f"python={self.python_version}"], self.glibc)
