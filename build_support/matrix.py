"""Reads and checks ci/matrix.yaml."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import BuildError
from .targets import TARGETS, Target
from .versions import CudaVersion
from .yaml_files import read_yaml, strict_converter

REPOSITORY = Path(__file__).resolve().parent.parent
MATRIX_FILE = REPOSITORY / "ci/matrix.yaml"
_FORMAT = 1


def _require_form(value: str, what: str, pattern: str, example: str) -> None:
    if not re.fullmatch(pattern, value):
        raise ValueError(f"{what} must look like {example}, not {value!r}")


def _refuse_repeats(values: Sequence[object], what: str) -> None:
    for value in values:
        if values.count(value) > 1:
            raise ValueError(f"{what} lists {value} twice")


@dataclass(frozen=True, order=True)
class ToolkitEntry:
    cuda: CudaVersion
    gcc: str
    wheels: str | None = None  # The version of NVIDIA's wheel that has the headers,
    beside: CudaVersion | None = None  # and conda-forge's toolkit, which then has the rest.

    def __post_init__(self) -> None:
        _require_form(self.gcc, "gcc", "[0-9]+", "14")
        if (self.wheels is None) != (self.beside is None):
            raise ValueError("wheels and beside go together")

    @property
    def conda(self) -> CudaVersion:
        return self.beside or self.cuda


@dataclass(frozen=True)
class Platform:
    name: str
    runner: str
    glibc: str = ""  # The oldest that a package for Linux runs on.
    msvc: str = ""  # The Visual Studio that builds for Windows.

    def __post_init__(self) -> None:
        if self.name not in TARGETS:
            raise ValueError(f"a platform is one of {', '.join(TARGETS)}, not {self.name!r}")
        if self.target.windows:
            _require_form(self.msvc, f"msvc of {self.name}", "20[0-9][0-9]", "2022")
        else:
            _require_form(self.glibc, f"glibc of {self.name}", r"2\.[0-9]+", "2.28")
        _require_form(self.runner, "runner", r"[\w.-]+", "ubuntu-24.04")

    @property
    def target(self) -> Target:
        return TARGETS[self.name]


@dataclass
class Matrix:
    format: int
    toolkits: tuple[ToolkitEntry, ...]
    checked_toolkits: tuple[ToolkitEntry, ...]
    oldest_cuda: CudaVersion
    pythons: tuple[str, ...]
    development_python: str
    platforms: tuple[Platform, ...]

    def __post_init__(self) -> None:
        if self.format != _FORMAT:
            raise ValueError(f"this checkout reads format {_FORMAT}, not {self.format}")
        if not (self.toolkits and self.pythons and self.platforms):
            raise ValueError("toolkits, pythons and platforms each need an entry")
        self.toolkits = self._in_order(self.toolkits, "toolkits")
        self.checked_toolkits = self._in_order(self.checked_toolkits, "checked_toolkits")
        for python in self.pythons:
            _require_form(python, "each of pythons", r"3\.[0-9]+t?", "3.12 or 3.14t")
        _refuse_repeats(self.pythons, "pythons")
        _refuse_repeats([platform.name for platform in self.platforms], "platforms")
        if self.development_python not in self.pythons or self.development_python.endswith("t"):
            raise ValueError("development_python must be one of pythons with a GIL")

    def _in_order(self, entries: Sequence[ToolkitEntry], what: str) -> tuple[ToolkitEntry, ...]:
        _refuse_repeats([entry.cuda for entry in entries], what)
        for entry in entries:
            if entry.cuda < self.oldest_cuda:
                raise ValueError(
                    f"{what} lists {entry.cuda}, but oldest_cuda is {self.oldest_cuda}"
                )
        return tuple(sorted(entries))

    def platform(self, name: str) -> Platform:
        for platform in self.platforms:
            if platform.name == name:
                return platform
        raise BuildError(f"{MATRIX_FILE} does not list the platform {name}.")

    def newest_by_major(self) -> dict[int, ToolkitEntry]:
        return {entry.cuda.major: entry for entry in sorted(self.toolkits)}

    def other_pythons(self) -> dict[str, str]:
        """The pixi environment of each Python that is neither developed with nor free-threaded."""
        return {
            python: f"py{python.replace('.', '')}"
            for python in self.pythons
            if python != self.development_python and not python.endswith("t")
        }

    def environments(self) -> dict[str, ToolkitEntry]:
        """Every toolkit by its pixi environment: cu13 for the newest 13, cu131 for 13.1."""
        newest = self.newest_by_major()
        names = {f"cu{major}": entry for major, entry in newest.items()}
        # A released toolkit comes last, so that its entry wins over a checked one.
        others = {entry.cuda: entry for entry in (*self.checked_toolkits, *self.toolkits)}
        for entry in newest.values():
            del others[entry.cuda]
        return names | {f"cu{cuda.major}{cuda.minor}": others[cuda] for cuda in sorted(others)}


def load_matrix(path: Path = MATRIX_FILE) -> Matrix:
    converter = strict_converter()
    converter.register_structure_hook(CudaVersion, lambda text, _: CudaVersion.parse(str(text)))
    try:
        return read_yaml(path, Matrix, converter)
    except (OSError, ValueError) as error:
        raise BuildError(f"{path}: {error}") from None
