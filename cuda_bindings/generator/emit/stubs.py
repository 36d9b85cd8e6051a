"""Type stubs for a module of either convention, and for its twin in cuda.bindings.checked."""

from __future__ import annotations

import keyword
import re

from ..library import Library
from ..type_table import Entry
from . import docstrings, errors
from .spelling import HEADING
from .wrappers import Wrapper

_IMPORTS = """import builtins
from collections.abc import Sequence
from typing import Any, Final, SupportsFloat, SupportsInt

from typing_extensions import Buffer

from cuda.bindings._support.marshalling.enums import CudaEnum
from cuda.bindings._support.marshalling.marshal import (
    Address, CallbackLike, Field, Handle, Items, KernelParams, StreamHandle, Struct, Text,
)
"""
_RAISING_IMPORTS = "from cuda.bindings._support import status_errors\n"
_RECORD_IMPORTS = """from array import array
from collections.abc import Iterable

import numpy
from numpy.typing import NDArray

from cuda.bindings import driver
from cuda.bindings._support.marshalling.records import Column, Record, RecordArray
"""


def emit(library: Library, wrappers: list[Wrapper]) -> str:
    public = [entry for entry in library.types.entries if entry.is_public]
    lines = [f"# {HEADING}", _IMPORTS]
    if library.annotations.extends:
        lines.append("from cuda.bindings import driver")
    lines.append(f"__all__ = {_names(library)}")
    lines += [_declaration(library, entry) for entry in public]
    lines += [_function(wrapper, wrapper.result_hint) for wrapper in wrappers]
    lines.append("def sizeof(objType: type) -> int: ...\n")
    return "\n".join(lines)


def emit_raising(library: Library, wrappers: list[Wrapper]) -> str:
    public = [entry for entry in library.types.entries if entry.is_public]
    error = library.annotations.error["name"]
    declared = {error: f"class {error}(status_errors.{errors.base_class(library)}): ..."}
    for name, *aliases in errors.subclasses(library).values():
        declared[name] = f"class {name}({error}): ..."
        declared |= {alias: f"{alias} = {name}" for alias in aliases}
    for name in errors.status_checks(library):
        declared[name] = f"def {name}(status: SupportsInt) -> int: ..."
    declared |= {entry.name: _declaration(library, entry) for entry in public}
    for wrapper in wrappers:
        declared[wrapper.call.python_name] = _function(wrapper, wrapper.result_hint)
    names = sorted(name for name in declared if not name.startswith("_"))
    imports = (
        _IMPORTS + _RAISING_IMPORTS + _RECORD_IMPORTS * any(e.kind == "STRUCT" for e in public)
    )
    return "\n".join([f"# {HEADING}", imports, f"__all__ = {names}", *declared.values(), ""])


def emit_checked(library: Library, wrappers: list[Wrapper]) -> str:
    shared = [entry.name for entry in library.types.entries if entry.is_public]
    lines = [f"# {HEADING}", _IMPORTS, f"from cuda.bindings.{library.name} import ("]
    lines += [f"    {name} as {name}," for name in [*shared, "sizeof"]]
    lines += [")", f"__all__ = {_names(library)}"]
    for wrapper in wrappers:
        hints = wrapper.output_hints
        result = f"tuple[{', '.join(hints)}]" if hints[1:] else hints[0] if hints else "None"
        lines.append(_function(wrapper, result))
    return "\n".join(lines) + "\n"


def emit_checked_module(library: Library, wrappers: list[Wrapper]) -> str:
    infallible = [wrapper.call.name for wrapper in wrappers if wrapper.is_bare]
    return f'''# {HEADING}
"""cuda.bindings.{library.name}, with functions that return their outputs alone and raise on failure."""
from cuda.bindings import {library.name} as _source
from cuda.bindings._support.raising.checking import module_hooks as _module_hooks

__getattr__, __dir__ = _module_hooks(_source, globals(), {("sizeof", *infallible)!r})
'''


def emit_old_name(library: Library) -> dict[str, str]:
    """The module and the stub that make `name_in_cuda_12` stand for the library's module."""
    old, new = library.annotations.name_in_cuda_12, f"cuda.bindings.{library.name}"
    module = f'''# {HEADING}
"""The old name of {new}."""
import warnings as _warnings

import {new} as _module

_warnings.warn("{old} is deprecated; import {new} instead", DeprecationWarning, stacklevel=2)

def __getattr__(name):
    return getattr(_module, name)

def __dir__():
    return dir(_module)
'''
    path = old.replace(".", "/")
    return {f"{path}.py": module, f"{path}.pyi": f"# {HEADING}\nfrom {new} import *\n"}


def _function(wrapper: Wrapper, result: str) -> str:
    text = docstrings.literal(docstrings.summary(wrapper.call.name))
    return f"def {wrapper.call.python_name}({wrapper.hinted_parameters}) -> {result}: {text}"


def _names(library: Library) -> list[str]:
    return sorted(
        {
            "sizeof",
            *library.calls,
            *(entry.name for entry in library.types.entries if entry.is_public),
        }
    )


def _declaration(library: Library, entry: Entry) -> str:
    entries = library.types.entries
    if entry.kind == "CONSTANT":
        return f"{entry.name}: Final[int]"
    if entry.kind == "DTYPE":
        return f"{entry.name}: numpy.dtype[numpy.void]"
    if entry.kind == "ALIAS" and entry.base:
        return f"{entry.name} = driver.{entry.base}"
    if entry.kind == "ALIAS":
        return f"{entry.name} = {entries[entry.element].name}"
    if entry.kind == "ENUM":
        values = library.types.enum_values[entry.name]
        return f"class {entry.name}(CudaEnum):\n" + "\n".join(
            f"    {name} = {value}" for name, value in values.items()
        )
    if "IS_ARRAY_CLASS" in entry.flags:
        columns = [f"    {item.name}: Column" for item in entry.items]
        return f"class {entry.name}(RecordArray):\n" + "\n".join(columns)
    if entry.kind == "STRUCT":
        # A field may be called `bytes` or `list`, which would hide the builtin from those after it.
        fields = [
            f"    {item.name}: "
            + re.sub(r"\b(bytes|list|int|str)\b", r"builtins.\1", _field(entries[item.type]))
            for item in entry.items
            if not keyword.iskeyword(item.name)
        ]
        if {"dsts", "srcs"} <= {item.name for item in entry.items}:
            takes = {item.name: entries[item.type].takes for item in entry.items}
            parameters = f"dsts: {takes['dsts']}, srcs: {takes['srcs']}"
            fields.append(f"    def set_dsts_srcs(self, {parameters}) -> None: ...")
        base = "Record" if "IS_PLAIN" in entry.flags else "Struct"
        return f"class {entry.name}({base}):\n" + "\n".join(fields)
    base = (
        f"driver.{entry.base}"
        if entry.base
        else "StreamHandle"
        if "IS_STREAM" in entry.flags
        else "Handle"
    )
    return f"class {entry.name}({base}): ..."


def _field(entry: Entry) -> str:
    return f"Field[{entry.gives}, {entry.takes}]"
