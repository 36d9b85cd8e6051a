"""Reads and checks ci/matrix.yaml."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from .errors import BuildError
from .versions import CudaVersion

REPOSITORY = Path(__file__).resolve().parent.parent
MATRIX_FILE = REPOSITORY / "ci/matrix.yaml"
_FORMAT = "1"


@dataclass(frozen=True, order=True)
class ToolkitEntry:
    cuda: CudaVersion
    gcc: str
    wheels: str | None = None  # The version of NVIDIA's wheel that has the headers,
    beside: CudaVersion | None = None  # and conda-forge's toolkit, which then has the rest.

    @property
    def conda(self) -> CudaVersion:
        return self.beside or self.cuda


@dataclass(frozen=True)
class Platform:
    name: str
    glibc: str
    runner: str


@dataclass(frozen=True)
class Matrix:
    toolkits: tuple[ToolkitEntry, ...]
    checked_toolkits: tuple[ToolkitEntry, ...]
    oldest_cuda: CudaVersion
    pythons: tuple[str, ...]
    development_python: str
    platforms: tuple[Platform, ...]

    def newest_by_major(self) -> dict[int, ToolkitEntry]:
        return {entry.cuda.major: entry for entry in sorted(self.toolkits)}

    def environments(self) -> dict[str, ToolkitEntry]:
        """Every toolkit by its pixi environment: cu13 for the newest 13, cu131 for 13.1."""
        newest = self.newest_by_major()
        names = {f"cu{major}": entry for major, entry in newest.items()}
        # A released toolkit comes last, so that its entry wins over a checked one.
        others = {entry.cuda: entry for entry in (*self.checked_toolkits, *self.toolkits)}
        for entry in newest.values():
            del others[entry.cuda]
        return names | {f"cu{cuda.major}{cuda.minor}": others[cuda] for cuda in sorted(others)}


def _fields(value: Any, what: str, *keys: str) -> list[Any]:
    if not isinstance(value, dict) or value.keys() != set(keys):
        found = ", ".join(value) if isinstance(value, dict) else repr(value)
        raise ValueError(f"{what} must have the keys {', '.join(keys)}; found {found}")
    return [value[key] for key in keys]


def _text(value: Any, what: str, pattern: str, example: str) -> str:
    if not isinstance(value, str) or not re.fullmatch(pattern, value):
        raise ValueError(f"{what} must look like {example}, not {value!r}")
    return value


def _list(value: Any, what: str, *, may_be_empty: bool = False) -> list[Any]:
    if not isinstance(value, list) or not (value or may_be_empty):
        raise ValueError(f"{what} must be a list{'' if may_be_empty else ' with an entry'}")
    return value


def _refuse_repeats(values: Sequence[object], what: str) -> None:
    for value in values:
        if values.count(value) > 1:
            raise ValueError(f"{what} lists {value} twice")


def _cuda(value: Any, what: str) -> CudaVersion:
    return CudaVersion.parse(_text(value, what, r"[0-9]+\.[0-9]+", "13.2"))


def _toolkits(values: list[Any], what: str, oldest: CudaVersion) -> tuple[ToolkitEntry, ...]:
    entries = []
    for value in values:
        extra = ("wheels", "beside") if "wheels" in value else ()
        cuda, gcc, *rest = _fields(value, f"each of {what}", "cuda", "gcc", *extra)
        entry = ToolkitEntry(_cuda(cuda, "cuda"), _text(gcc, "gcc", "[0-9]+", "14"))
        if rest:
            entry = ToolkitEntry(entry.cuda, entry.gcc, rest[0], _cuda(rest[1], "beside"))
        if entry.cuda < oldest:
            raise ValueError(f"{what} lists {entry.cuda}, but oldest_cuda is {oldest}")
        entries.append(entry)
    _refuse_repeats([entry.cuda for entry in entries], what)
    return tuple(sorted(entries))


def _platform(value: Any) -> Platform:
    name, glibc, runner = _fields(value, "each of platforms", "name", "glibc", "runner")
    return Platform(
        _text(name, "a platform's name", r"linux-\w+", "linux-64"),
        _text(glibc, "glibc", r"2\.[0-9]+", "2.28"),
        _text(runner, "runner", r"[\w.-]+", "ubuntu-24.04"),
    )


def _parse(data: Any) -> Matrix:
    if isinstance(data, dict) and data.get("format", _FORMAT) != _FORMAT:
        raise ValueError(f"this checkout reads format {_FORMAT}, not {data['format']}")
    keys = ("toolkits", "checked_toolkits", "oldest_cuda", "pythons", "development_python")
    _, toolkits, checked, oldest, pythons, development, platforms = _fields(
        data, "the file", "format", *keys, "platforms"
    )
    oldest = _cuda(oldest, "oldest_cuda")
    for python in _list(pythons, "pythons"):
        _text(python, "each of pythons", r"3\.[0-9]+t?", "3.12 or 3.14t")
    _refuse_repeats(pythons, "pythons")
    if development not in pythons or development.endswith("t"):
        raise ValueError(
            f"development_python must be one of pythons with a GIL, not {development!r}"
        )
    platforms = tuple(map(_platform, _list(platforms, "platforms")))
    _refuse_repeats([platform.name for platform in platforms], "platforms")
    checked = _list(checked, "checked_toolkits", may_be_empty=True)
    return Matrix(
        _toolkits(_list(toolkits, "toolkits"), "toolkits", oldest),
        _toolkits(checked, "checked_toolkits", oldest),
        oldest,
        tuple(pythons),
        development,
        platforms,
    )


class _TextLoader(yaml.BaseLoader):
    """Keeps every scalar as text, so an unquoted 3.10 does not become 3.1."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _refuse_repeats([key.value for key, _ in node.value], "the file")
        return super().construct_mapping(node, deep)


def _read(data: bytes) -> Any:
    for number, line in enumerate(data.splitlines(), 1):
        if "\N{NO-BREAK SPACE}".encode() in line.partition(b"#")[0]:
            raise ValueError(f"line {number} has a no-break space")
    return yaml.load(data, _TextLoader)


def load_matrix(path: Path = MATRIX_FILE) -> Matrix:
    try:
        return _parse(_read(path.read_bytes()))
    except yaml.reader.ReaderError:
        raise BuildError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise BuildError(f"{path}: {error}") from None
