"""Reads a library's YAML file: what its headers cannot say. docs/annotations.md describes the format."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from .model import GeneratorError
from .yaml_files import read_yaml

T = TypeVar("T")


@dataclass
class Annotations:
    module: str
    headers: list[str]
    status: str
    missing: str  # the status that tells a C caller to look for a Python exception
    convention: str = "tuples"
    static: bool = False  # linked into the _cudart module, not loaded
    per_thread_streams: bool = False
    name_in_cuda_12: str = ""  # a second import path, which NVIDIA dropped with CUDA 13
    eager_classes: bool = False  # built at import, so that the module needs no __getattr__
    # Included by `headers`, and public too.
    included_headers: list[str] = field(default_factory=list)
    # These need a system SDK, so clients never include them.
    graphics_headers: list[str] = field(default_factory=list)
    own_headers: list[str] = field(default_factory=list)  # functions declared in generator/include
    version_headers: list[str] = field(default_factory=list)
    versions: dict[str, int] = field(default_factory=dict)
    borrowed: dict[str, dict[str, str]] = field(default_factory=dict)  # from another library
    skip: dict[str, str] = field(default_factory=dict)
    declared_const: dict[str, str] = field(default_factory=dict)
    private: list[str] = field(default_factory=list)
    keeps_gil: list[str] = field(default_factory=list)
    after_fork_only: list[str] = field(default_factory=list)
    restores_locale: list[str] = field(default_factory=list)
    streams: list[str] = field(default_factory=list)
    extends: dict[str, str] = field(default_factory=dict)
    same_family: dict[str, str] = field(default_factory=dict)
    tracked: dict[str, dict[str, str]] = field(default_factory=dict)
    contexts: dict[str, str] = field(default_factory=dict)  # what creates and destroys them
    initial_values: dict[str, int] = field(default_factory=dict)
    struct_fields: dict[str, str] = field(default_factory=dict)
    struct_buffers: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    functions: dict[str, dict[str, str]] = field(default_factory=dict)
    by_major: dict[int, dict[str, dict[str, Any]]] = field(default_factory=dict)
    platforms: list[str] = field(default_factory=list)  # the only ones that have the library
    by_platform: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The rest are for the exceptions convention.
    prefixes: list[str] = field(default_factory=list)
    error: dict[str, str] = field(default_factory=dict)
    python_names: dict[str, str] = field(default_factory=dict)
    respellings: dict[str, str] = field(default_factory=dict)
    reserved_fields: list[str] = field(default_factory=list)
    member_prefixes: dict[str, str] = field(default_factory=dict)
    symbol_names: bool = False  # nvmlInit_v2, not the nvmlInit that a macro gives it
    short_members: bool = False  # enumerators also go by what follows the words that all share
    class_per_status: bool = False
    newer_members: dict[str, dict[str, int]] = field(default_factory=dict)
    first_names: dict[str, str] = field(default_factory=dict)  # of the names for one value
    newer_functions: dict[str, str] = field(default_factory=dict)  # each with one of its signature
    constants: list[str] = field(default_factory=list)
    macro_enums: dict[str, str] = field(default_factory=dict)
    array_classes: list[str] = field(default_factory=list)
    version_macros: dict[str, str] = field(default_factory=dict)
    needs_driver: list[str] = field(default_factory=list)
    counts_bytes: list[str] = field(default_factory=list)  # negative results are failures
    from_driver: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.module):
            raise ValueError(f"module must be a lower-case ASCII name, not {self.module!r}")

    def for_major(self, major: int) -> Annotations:
        additions = self.by_major.get(major, {})
        merged = {key: getattr(self, key) | entries for key, entries in additions.items()}
        return replace(self, **merged, name_in_cuda_12=self.name_in_cuda_12 if major == 12 else "")

    @property
    def raises(self) -> bool:
        return self.convention == "exceptions"

    @property
    def public_headers(self) -> list[str]:
        own = (f"/{name}" for name in self.own_headers)
        return [*self.headers, *self.included_headers, *self.graphics_headers, *own]

    def roles_of(self, function: str) -> dict[str, str]:
        """Every matching entry applies, and a later one wins."""
        roles: dict[str, str] = {}
        for entry in matching(self.functions, function):
            roles |= {name: role for names, role in entry.items() for name in names.split()}
        return roles


def matches(patterns: str | Iterable[str], name: str) -> bool:
    """Patterns are globs separated by spaces. One for `cuFoo` also covers `cuFoo_v2`."""
    stem, _, version = name.rpartition("_v")
    names = (name, stem) if version.isdigit() else (name,)
    words = (patterns if isinstance(patterns, str) else " ".join(patterns)).split()
    return any(
        word in names or ("*" in word and any(fnmatchcase(n, word) for n in names))
        for word in words
    )


def matching(table: dict[str, T], name: str) -> Iterator[T]:
    return (value for patterns, value in table.items() if matches(patterns, name))


def read_annotations(path: Path) -> Annotations:
    try:
        return read_yaml(path, Annotations)
    except ValueError as error:
        raise GeneratorError(f"{path.name}: {error}") from None
