"""Derives the lists of imports that would otherwise be kept by hand."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping

_HEADING = '"""Written by the build. {}"""\n\n'
_CYTHON_IMPORT = re.compile(rb"^\s*(?:from (\S+) import|import ([\w.]+))", re.MULTILINE)


def _module_of(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")


def _modules(files: Mapping[str, bytes]) -> set[str]:
    return {_module_of(path) for path in files if path.endswith((".py", ".pyx"))}


def _reexports(stub: bytes) -> dict[str, str]:
    """The module of each name that a stub imports as `from module import name as name`."""
    homes = {
        alias.name: node.module
        for node in ast.parse(stub).body
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
        if alias.asname == alias.name
    }
    return dict(sorted(homes.items()))


def exports_module(files: Mapping[str, bytes], package: str) -> bytes:
    """The table for the Python modules that load the names in their stubs on first use."""
    exports = {
        _module_of(path): _reexports(files[f"{path}i"])
        for path in sorted(files)
        if path.endswith(".py") and f"{path}i" in files
    }
    children = (module.rpartition(".") for module in sorted(_modules(files)))
    submodules = [name for parent, _, name in children if parent == package and name[0] != "_"]
    heading = _HEADING.format("Where each public name is defined.")
    return f"{heading}EXPORTS = {exports!r}\nSUBMODULES = {submodules!r}\n".encode()


def hidden_imports_module(files: Mapping[str, bytes], folder: str) -> bytes:
    """Imports each module in `folder`, and what extensions import, for tools that freeze applications.

    Such tools read Python's import statements, and cannot see an extension's or a lazy name's.
    """
    files = {path: source for path, source in files.items() if path.startswith(folder)}
    modules = {module for module in _modules(files) if not module.endswith(".__main__")}
    for path, source in files.items():
        if path.endswith((".pyx", ".pxi")):
            found = _CYTHON_IMPORT.findall(source)
            modules.update((first or second).decode() for first, second in found)
    statements = "".join(f"import {module}\n" for module in sorted(modules) if module[0] != ".")
    return (
        _HEADING.format("It is read by tools that freeze applications, and never run.") + statements
    ).encode()
